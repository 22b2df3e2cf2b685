"""One column at one node: putting its rows in order, and finding its best threshold.

The order is a sequence of *items*, with missing values last: either the sorted entries themselves, or, if it is
*grouped*, the totals of each rank in `scratch.groups`.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF, sort_entries
from hornbeam.growing.ordering.histograms import read_page
from hornbeam.growing.ordering.screening import MIN_ROWS_SCREENED
from hornbeam.growing.ordering.sorted_lists import gather_entries
from hornbeam.growing.ordering.totals import pool_rows, total_by_rank
from hornbeam.growing.records import (
    ABSENT,
    ABSOLUTE_ERROR,
    CURRENT,
    GINI,
    GROUP_ORDER,
    GROUP_RANK,
    LEFT,
    NONE,
    TRIAL,
    WEIGHT,
    Ledger,
    Problem,
    Record,
    Scratch,
    Slots,
)
from hornbeam.growing.splitting.thresholds import carries_one_number, scan_groups, scan_moments, scan_rows, scan_squares
from hornbeam.runtime.jit import at, inlined, routine

# Totals for every rank beat sorting while they take no more than this many cells a row.
CELLS_PER_ROW = 2
FREE_CELLS = 32
UNSORTED = -1


@routine
def _part_at_random(entries: np.ndarray, n: int, missing_rank: int, draw: float, ranks: np.ndarray) -> None:
    """Give the entries ranks 0 and 1, below and above a random row's value, and 2 if missing.

    `ranks` gets the true ranks next to the cut, and the missing one.
    """
    pivot = entries[at(int(draw * n))] >> KEY_SHIFT
    low, high, below = NONE, missing_rank, NONE
    for i in range(n if pivot == missing_rank else 0):
        pivot = entries[at((int(draw * n) + i) % n)] >> KEY_SHIFT
        if pivot != missing_rank:
            break
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        high, below = min(high, rank if rank > pivot else missing_rank), max(below, rank if rank < pivot else NONE)
    low, high = (below, pivot) if high == missing_rank and below != NONE else (pivot, high)
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        entries[i] = ((rank > low) + (rank == missing_rank)) << KEY_SHIFT | entries[i] & LOWER_HALF
    ranks[0], ranks[1], ranks[2] = low, high, missing_rank


@inlined
def order_column(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    ledger: Ledger | None,
    focus: Record,
    total: np.ndarray,
    column: int,
    draw: float | None,
) -> tuple[int, int, bool]:
    """Returns the number of items, 0 if the column is constant; how many are known; and whether they are grouped.

    The totals of the missing rows go to `scratch.sides[ABSENT]`. Where columns or cuts are drawn, `draw` is a random
    number in [0, 1). A random cut makes just two groups of the known values; and rows that can be screened are left
    unsorted, with UNSORTED for the number known.
    """
    cut, record = scratch.cuts[CURRENT], problem.columns[at(column)]
    start, n, width, missing_rank = focus.start, focus.n_rows, cut.width, record.n_values
    entries, group_rank, absent = scratch.entries, scratch.levels[GROUP_RANK], scratch.sides[ABSENT]
    n_groups = 0
    if ledger is not None and focus.page != NONE and ledger.start[at(column)] != NONE:
        n_groups = read_page(ledger, focus, column, missing_rank + 1, scratch, group_rank)
        if n_groups == 1:
            return 0, 0, False
    elif slots.list_of[at(column)] != NONE:
        entries = slots.lists[at(slots.list_of[at(column)])][start:]
        if entries[0] >> KEY_SHIFT == entries[at(n - 1)] >> KEY_SHIFT:
            return 0, 0, False
    else:
        constant = scratch.constant_in[at(column)]
        if constant[0] <= start and start + n <= constant[1]:
            return 0, 0, False
        by_rows = cut.criterion == ABSOLUTE_ERROR
        at_random = False
        if draw is not None:
            at_random = problem.rules[0].random_cuts and not (record.is_category or by_rows)
        by_totals = (missing_rank + 1) * width <= CELLS_PER_ROW * n + FREE_CELLS and not (at_random or by_rows)
        thin = by_totals or (len(slots.slot_of) > 0 and not (at_random or by_rows))
        n_entries, omitted = gather_entries(problem, slots, column, start, n, thin, entries)
        lowest = highest = entries[0] >> KEY_SHIFT
        for i in range(0 if by_totals and n_entries < n else n_entries):
            lowest, highest = min(lowest, entries[i] >> KEY_SHIFT), max(highest, entries[i] >> KEY_SHIFT)
        if n_entries == 0 or (lowest == highest and n_entries == n):
            constant[0], constant[1] = start, start + n
            return 0, 0, False
        n_ranks = missing_rank + 1 if by_totals else 0
        if draw is not None:
            if at_random:
                _part_at_random(entries, n, missing_rank, draw, scratch.spare)
                n_ranks = 3
            elif n >= MIN_ROWS_SCREENED and carries_one_number(cut) and not (thin or record.is_category or cut.bounded):
                cut.low_rank, cut.high_rank = lowest, highest
                if highest != missing_rank:
                    return n, UNSORTED, False
        if n_ranks == 0:
            sort_entries(entries, n_entries, lowest, highest, scratch.spare, scratch.buckets)
        if n_ranks or thin or (record.is_category and not by_rows):
            n_groups = total_by_rank(
                cut, slots, entries, n_entries, n_ranks, omitted, total, scratch.groups, group_rank
            )
        for group in range(n_groups if at_random else 0):
            group_rank[group] = scratch.spare[group_rank[group]]

    for k in range(width):
        absent[k] = 0.0
    if n_groups:
        if group_rank[at(n_groups - 1)] != missing_rank:
            return n_groups, n_groups, True
        for k in range(width):
            absent[k] = scratch.groups[at((n_groups - 1) * width + k)]
        return n_groups, n_groups - 1, True
    n_known = n
    while entries[at(n_known - 1)] >> KEY_SHIFT == missing_rank:
        n_known -= 1
    if n_known < n:
        pool_rows(cut, slots, entries, n_known, n, absent)
    return n, n_known, False


@inlined
def best_threshold(
    slots: Slots,
    scratch: Scratch,
    focus: Record,
    total: np.ndarray,
    parted: np.ndarray,
    column: int,
    n_known: int,
    grouped: bool,
    places_missing: bool,
    n_log_n: np.ndarray,
) -> bool:
    """Search an ordered column, and fill the current cut. False if nothing beats its bar.

    `parted` is the node's `total` if the cut `places_missing` rows too, and otherwise that of the known rows.
    """
    cut, left, width = scratch.cuts[CURRENT], scratch.sides[LEFT], focus.width
    entries = scratch.entries
    if slots.list_of[at(column)] != NONE:
        entries = slots.lists[at(slots.list_of[at(column)])][focus.start :]
    found = 0
    for missing_left in range(1 + places_missing):
        for k in range(width):
            left[k] = scratch.sides[ABSENT, k] * missing_left
        if grouped:
            order = scratch.levels[GROUP_ORDER]
            for group in range(n_known):
                order[group] = group
            size = scan_groups(cut, scratch.groups, order, n_known, left, parted, n_log_n)
        elif carries_one_number(cut):
            # Slots hold moments about the whole node's mean; totals of classes hold plain sums.
            mean = parted[width - 1] / parted[WEIGHT]
            moment = left[width - 1] - mean * left[WEIGHT]
            if cut.criterion == GINI:
                mean -= total[width - 1] / total[WEIGHT]
            size = scan_moments(cut, slots, entries, n_known, left, parted, moment, mean)
        elif cut.criterion == GINI and not cut.has_vectors:
            size = scan_squares(cut, slots, entries, n_known, left, parted, n_log_n)
        else:
            size = scan_rows(cut, slots, entries, n_known, left, scratch.sides[TRIAL], parted, n_log_n)
        if size:
            found = size
            cut.missing_branch = 1 - missing_left if places_missing else NONE
    if found and grouped:
        cut.low_rank, cut.high_rank = scratch.levels[GROUP_RANK, found - 1], scratch.levels[GROUP_RANK, found]
    elif found:
        cut.low_rank, cut.high_rank = entries[found - 1] >> KEY_SHIFT, entries[found] >> KEY_SHIFT
    return found > 0
