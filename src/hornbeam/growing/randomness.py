"""Random numbers that depend only on a tree's seed and a node's path from the root (the SplitMix64 generator)."""

import numpy as np

from hornbeam.runtime.jit import at, kernel, routine

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@routine
def scramble(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * _FIRST_FACTOR
    state = (state ^ state >> np.uint64(27)) * _SECOND_FACTOR
    return state ^ state >> np.uint64(31)


@routine
def next_random(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state, and a number in [0, 1)."""
    state += _STEP
    return state, float(scramble(state) >> np.uint64(11)) * 2.0**-53


@kernel
def draw_rows(
    seed: int, size: int, limits: np.ndarray, candidates: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> int:
    """Draw with replacement: evenly, or by the running sums of weight in `limits` if there are any.

    Leaves the drawn candidates in `rows`, and how often in `counts`, which starts as zeros. Returns their number.
    """
    state = scramble(~np.uint64(seed))
    for _ in range(size):
        state, pick = next_random(state)
        place, span = 0 if len(limits) else int(pick * len(candidates)), len(limits)
        while span > 1:
            place += (span >> 1) * (limits[at(place + (span >> 1) - 1)] <= pick * limits[-1])
            span -= span >> 1
        counts[at(place)] += 1.0
    kept = 0
    for place in range(len(candidates)):
        count = counts[place]
        rows[at(kept)], counts[at(kept)] = candidates[place], count
        kept += count > 0.0
    return kept
