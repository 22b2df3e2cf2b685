"""Sorting entries: 64-bit integers with a key in the upper half and a row or slot in the lower.

This is a radix sort from the lowest digit up (Knuth, "The Art of Computer Programming", volume 3). Keys are ranks in a
known range, so one to three passes suffice.
"""

import numpy as np

from hornbeam.runtime.jit import at, inlined, routine

KEY_SHIFT = 32
LOWER_HALF = (1 << KEY_SHIFT) - 1

_MAX_DIGIT_BITS = 12
N_BUCKETS = 1 << _MAX_DIGIT_BITS
# Up to here, comparing every pair costs less than clearing and summing buckets.
_FEW = 40


@inlined
def bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits


@routine
def sort_entries(
    entries: np.ndarray, n: int, lowest: int, highest: int, spare: np.ndarray, buckets: np.ndarray
) -> None:
    """Sort `entries[:n]` by their keys, which lie in `lowest..highest`. No two entries are equal."""
    source, target = entries, spare
    passes = 1
    if n <= _FEW:
        for i in range(n):
            entry = entries[i]
            smaller = 0
            for j in range(n):
                smaller += entries[j] < entry
            spare[at(smaller)] = entry
        source = spare
    else:
        bits = bit_length(highest - lowest)
        widest = min(bit_length(n) + 1, _MAX_DIGIT_BITS)
        passes = (bits + widest - 1) // widest
        digit_bits = (bits + passes - 1) // max(passes, 1)
        mask = (1 << digit_bits) - 1
        base = lowest << KEY_SHIFT
        for digit in range(passes):
            shift = KEY_SHIFT + digit * digit_bits
            for bucket in range(mask + 1):
                buckets[bucket] = 0
            for i in range(n):
                buckets[at(((source[i] - base) >> shift) & mask)] += 1
            before = 0
            for bucket in range(mask + 1):
                size = buckets[bucket]
                buckets[bucket] = before
                before += size
            for i in range(n):
                entry = source[i]
                place = at(((entry - base) >> shift) & mask)
                position = buckets[place]
                buckets[place] = position + 1
                target[position] = entry
            source, target = target, source
    if passes & 1:
        for i in range(n):
            entries[i] = source[i]
