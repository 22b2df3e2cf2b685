"""The best threshold of gathered rows that carry one number, sorting only those near a possible winner.

The rows are summed in bins of ranks. The cuts between bins show what gain is within reach, and the bound of
`scan_moments` then rules out most bins whole. This serves forests, which would otherwise sort each drawn column
at each node, or keep lists of columns that they mostly do not read.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF, bit_length, sort_entries
from hornbeam.growing.records import GINI, LEFT, ROWS, WEIGHT, Record, Scratch, Slots
from hornbeam.growing.splitting.thresholds import is_hopeless, scan_moments
from hornbeam.runtime.jit import at, routine

MIN_ROWS_SCREENED = 64
_BIN_BITS = 9
_ROWS_PER_BIN_BITS = 4
_NET, _GROSS, _WIDTH = 2, 3, 4
BIN_CELLS = _WIDTH << _BIN_BITS


@routine
def screen_threshold(cut: Record, slots: Slots, scratch: Scratch, n: int, total: np.ndarray) -> bool:
    """Search `scratch.entries[:n]`, whose ranks lie between those in the cut and include no missing one."""
    entries, bins, left, is_alive = scratch.entries, scratch.groups, scratch.sides[LEFT], scratch.buckets
    lowest, highest, weight, weighted = cut.low_rank, cut.high_rank, total[WEIGHT], cut.weighted
    shift = KEY_SHIFT + max(0, bit_length(highest - lowest) - min(bit_length(n) - _ROWS_PER_BIN_BITS, _BIN_BITS))
    base = lowest << KEY_SHIFT
    n_bins = ((highest << KEY_SHIFT) - base >> shift) + 1
    for place in range(n_bins * _WIDTH):
        bins[place] = 0.0
    for i in range(n):
        slot, place = entries[i] & LOWER_HALF, (entries[i] - base >> shift) * _WIDTH
        row_weight, moment = slots.weight[slot] if weighted else 1.0, slots.moment[slot]
        bins[at(place + ROWS)] += 1.0
        bins[at(place + WEIGHT)] += row_weight
        bins[at(place + _NET)] += moment
        bins[at(place + _GROSS)] += abs(moment)

    factor = 2.0 * weight if cut.criterion == GINI else weight
    reached = rows = left_weight = moment = 0.0
    for place in range(0, n_bins * _WIDTH, _WIDTH):
        rows, left_weight = rows + bins[at(place + ROWS)], left_weight + bins[at(place + WEIGHT)]
        moment += bins[at(place + _NET)]
        smaller = min(left_weight, weight - left_weight)
        is_allowed = (min(rows, n - rows) >= cut.min_rows) & (smaller > max(cut.min_weight, 1e-9 * weight))
        reached = max(reached, moment * moment / (left_weight * (weight - left_weight)) if is_allowed else 0.0)
    cut.bar = max(cut.bar, factor * reached * (1 - 1e-6) - 2 * cut.tolerance)

    left_weight = moment = 0.0
    any_alive = False
    for position in range(n_bins):
        place = position * _WIDTH
        net, added = bins[at(place + _NET)], bins[at(place + WEIGHT)]
        hopeless = is_hopeless(cut.bar / factor, weight, left_weight, added, moment, net, bins[at(place + _GROSS)])
        is_alive[position] = not hopeless
        any_alive |= not hopeless
        left_weight, moment = left_weight + added, moment + net
    if not any_alive:
        return False
    kept, n_kept = scratch.spare, 0
    for i in range(n):
        kept[at(n_kept)] = entries[i]
        n_kept += is_alive[at(entries[i] - base >> shift)]
    for position in range(n_bins):  # Sorting needs the buckets back.
        bins[at(position * _WIDTH + _GROSS)] = is_alive[position]
    sort_entries(kept, n_kept, lowest, highest, kept[n_kept + 1 :], scratch.buckets)
    kept[n_kept] = highest + 1 << KEY_SHIFT

    rows = left_weight = moment = 0.0
    found, start, run = False, 0, 0
    for place in range(0, (n_bins + 1) * _WIDTH, _WIDTH):
        if place < n_bins * _WIDTH and bins[at(place + _GROSS)]:
            if run == 0:
                left[ROWS], left[WEIGHT], left[_NET] = rows, left_weight, moment
            run += int(bins[at(place + ROWS)])
        elif run:
            size = scan_moments(cut, slots, kept[start:], run, left, total, left[_NET], 0.0)
            if size:
                found, cut.low_rank = True, kept[start + size - 1] >> KEY_SHIFT
            start, run = start + run, 0
        if place < n_bins * _WIDTH:
            rows, left_weight = rows + bins[at(place + ROWS)], left_weight + bins[at(place + WEIGHT)]
            moment += bins[at(place + _NET)]
    low, high = cut.low_rank, highest
    for i in range(n if found else 0):
        high = min(high, entries[i] >> KEY_SHIFT if entries[i] >> KEY_SHIFT > low else highest)
    cut.high_rank = high
    return found
