"""Absolute error, whose best answer is a median, so that running totals cannot score it.

This is the least absolute deviation tree of Breiman and others (1984). The rows are linked in the order of their
targets. Unlinking them one by one, in the order of a column, moves the median a step at a time, and so gives the cost
of every side in one pass from each end.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import learn_schema
from hornbeam.data.ranking import rank_table
from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF, sort_entries
from hornbeam.growing.ordering.columns import Ordering
from hornbeam.growing.records import NO_COLUMN_SPLIT, NONE, ColumnSplit, Problem, Record, Scratch, Slots
from hornbeam.growing.splitting.draws import Draws, draw_threshold
from hornbeam.growing.splitting.level_order import sort_by_key
from hornbeam.growing.splitting.scans import NOT_FOUND, Found, is_in_bounds
from hornbeam.growing.splitting.subsets import draw_keys, split_of_subset
from hornbeam.runtime.jit import at, inlined, routine, wide

_LEFT, _RIGHT = range(2)

PLACED = np.dtype([("start", np.int64), ("n_rows", np.int64), ("scale", np.float64)], align=True)


class Medians(NamedTuple):
    """One thread's buffers. A node's rows have *places* from 1 up, in the order of each output."""

    ranks: np.ndarray  # uint32 (outputs, table rows): of the targets
    placed: np.ndarray  # one PLACED: the node that the places are of
    place: np.ndarray  # int64 (outputs, rows), by slot less the node's first
    target: np.ndarray  # float64 (outputs, places): less the median, and scaled
    weight: np.ndarray  # float64 (outputs, places)
    before: np.ndarray  # int64 by place: the nearest places that are still linked
    after: np.ndarray
    sequence: np.ndarray  # int64: entries in the order that is being tried
    side_cost: np.ndarray  # float64 (2, rows): of the rows on the left and on the right of each split of the sequence
    side_median: np.ndarray
    level_start: np.ndarray  # int64 by level: its first sorted entry


def make_medians(target: np.ndarray, n_rows: int) -> Medians:
    shape = target.shape[1], n_rows + 1
    return Medians(
        ranks=rank_table(*learn_schema(target), 1).ranks,
        placed=np.zeros(1, PLACED),
        place=np.empty(shape, np.int64),
        target=np.empty(shape),
        weight=np.empty(shape),
        before=np.empty(n_rows + 2, np.int64),
        after=np.empty(n_rows + 2, np.int64),
        sequence=np.empty(n_rows, np.int64),
        side_cost=np.empty((2, n_rows)),
        side_median=np.empty((2, n_rows)),
        level_start=np.empty(n_rows + 1, np.int64),
    )


@routine
def place_rows(
    problem: Problem, slots: Slots, scratch: Scratch, start: int, n: int, scale: float, value: np.ndarray
) -> float:
    """Order a node's rows by target. Writes their medians to `value`, if it has room, and returns their cost."""
    medians = scratch.medians
    placed, entries = medians.placed[0], medians.sequence
    placed.start = start
    placed.n_rows = n
    placed.scale = scale
    cost = 0.0
    for k in range(len(medians.ranks)):
        target, weight = medians.target[k], medians.weight[k]
        for i in range(n):
            entries[i] = (wide(medians.ranks[k, slots.row[start + i]]) << KEY_SHIFT) | i
        sort_entries(entries, n, 0, medians.ranks.shape[1], scratch.spare, scratch.buckets)
        total = 0.0
        for place in range(1, n + 1):
            i = entries[place - 1] & LOWER_HALF
            medians.place[k, i] = place
            target[place] = problem.vectors[slots.row[start + i], k]
            weight[place] = slots.weight[start + i] if problem.limits[0].weighted else 1.0
            total += weight[place]
        middle = 1
        up_to_middle = weight[1]
        while up_to_middle < total * (0.5 - 1e-12):
            middle += 1
            up_to_middle += weight[middle]
        median = target[middle]
        if up_to_middle <= total * (0.5 + 1e-12):  # Exactly half: any value up to the next is as good.
            median += (target[middle + 1] - median) / 2
        if len(value):
            value[k] = median
        for place in range(1, n + 1):
            target[place] = (target[place] - median) * scale
            cost += weight[place] * abs(target[place])
    return cost


@inlined
def summarise_medians(
    medians: Medians | None, problem: Problem, slots: Slots, scratch: Scratch, active: Record, value: np.ndarray
) -> None:
    """Replace the active node's means and squared error by its medians and absolute error."""
    if medians is not None and active.cost > 0.0:
        active.cost = place_rows(problem, slots, scratch, active.start, active.n_rows, active.scale, value)
        active.pivot = value[0]
        active.centre_from_pivot = 0.0


@routine
def _add_side_costs(medians: Medians, k: int, start: int, n: int, side: int) -> None:
    """Add output k's cost of the rows on one side of each split of the sequence."""
    target, weight, before, after = medians.target[k], medians.weight[k], medians.before, medians.after
    total = moment = 0.0
    for place in range(1, n + 1):
        before[place] = place - 1
        after[place] = place + 1
        total += weight[place]
        moment += weight[place] * target[place]
    middle = 1  # the place of the median
    below = below_moment = 0.0  # of the rows before it
    for step in range(n - 1):
        entry = medians.sequence[step if side == _RIGHT else n - 1 - step]
        gone = medians.place[k, at((entry & LOWER_HALF) - start)]
        if gone != middle:
            was_below = weight[at(gone)] * (gone < middle)  # No branch to mispredict.
            below -= was_below
            below_moment -= was_below * target[at(gone)]
        elif after[at(middle)] <= n:
            middle = after[at(middle)]
        else:
            middle = before[at(middle)]
            below -= weight[middle]
            below_moment -= weight[middle] * target[middle]
        total -= weight[at(gone)]
        moment -= weight[at(gone)] * target[at(gone)]
        after[at(before[at(gone)])] = after[at(gone)]
        before[at(after[at(gone)])] = before[at(gone)]

        while 2.0 * (below + weight[at(middle)]) < total and after[at(middle)] <= n:
            below += weight[at(middle)]
            below_moment += weight[at(middle)] * target[at(middle)]
            middle = after[at(middle)]
        while 2.0 * below >= total and before[at(middle)]:
            middle = before[at(middle)]
            below -= weight[at(middle)]
            below_moment -= weight[at(middle)] * target[at(middle)]
        median = target[at(middle)]
        position = at(step if side == _RIGHT else n - 2 - step)
        medians.side_cost[side, position] += moment - 2.0 * below_moment + median * (2.0 * below - total)
        if 2.0 * (below + weight[at(middle)]) == total and after[at(middle)] <= n:
            median = (median + target[after[middle]]) / 2
        medians.side_median[side, position] = median


@routine
def _scan_sequence(slots: Slots, scratch: Scratch, cost: float, first: int, last: int, to_beat: float) -> Found:
    """The best of the splits with `first..last` rows on the left."""
    terms, medians = scratch.terms[0], scratch.medians
    n, sequence, side_cost, side_median = terms.n_rows, medians.sequence, medians.side_cost, medians.side_median
    weight = 0.0
    for i in range(n):
        side_cost[_LEFT, i] = side_cost[_RIGHT, i] = 0.0
        weight += medians.weight[0, i + 1]
    for k in range(len(medians.ranks)):
        for side in range(2):
            _add_side_costs(medians, k, terms.start, n, side)
    found = NOT_FOUND
    left_weight = 0.0
    for i in range(min(last, n - terms.min_rows)):
        left_weight += slots.weight[sequence[i] & LOWER_HALF] if terms.weighted else 1.0
        gain = cost - (side_cost[_LEFT, i] + side_cost[_RIGHT, i])
        if not gain > to_beat or sequence[i] >> KEY_SHIFT == sequence[i + 1] >> KEY_SHIFT:
            continue
        if i + 1 < max(first, terms.min_rows) or min(left_weight, weight - left_weight) < terms.min_weight:
            continue
        if terms.direction == 0.0 or is_in_bounds(terms, side_median[_LEFT, i], side_median[_RIGHT, i]):
            found = Found(i + 1, gain, left_weight)
            to_beat = gain + terms.tolerance
    return found


@inlined
def _order_levels(scratch: Scratch, draws: Draws, is_random: bool) -> int:
    """Fill the sequence with a category's rows, level by level, in the order of their mean places or at random.

    Returns the number of levels, counting missing as one.
    """
    terms, medians = scratch.terms[0], scratch.medians
    n, entries, level_start = terms.n_rows, scratch.entries, medians.level_start
    keys, order = scratch.subsets.keys, scratch.bin_order
    n_levels = end = level_start[0] = 0
    while end < n:
        rank = entries[end] >> KEY_SHIFT
        places = 0.0
        while end < n and entries[end] >> KEY_SHIFT == rank:
            places += medians.place[0, (entries[end] & LOWER_HALF) - terms.start] - 1
            end += 1
        keys[n_levels] = places / (end - level_start[n_levels])
        order[n_levels] = n_levels
        scratch.bin_ranks[n_levels] = rank
        n_levels += 1
        level_start[n_levels] = end
    if is_random:
        draw_keys(draws, n_levels, keys)
    sort_by_key(order, n_levels, keys)
    n_filled = 0
    for position in range(n_levels):
        for i in range(level_start[order[position]], level_start[order[position] + 1]):
            medians.sequence[n_filled] = (position << KEY_SHIFT) | (entries[i] & LOWER_HALF)
            n_filled += 1
    return n_levels


@routine
def search_by_medians(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    draws: Draws,
    active: Record,
    column: int,
    ordering: Ordering,
    to_beat: float,
) -> ColumnSplit:
    """Search one column's sorted entries."""
    medians, is_random = scratch.medians, problem.limits[0].random_splits
    start, n, n_known = active.start, active.n_rows, ordering.n_known
    placed, sequence = medians.placed[0], medians.sequence
    if placed.start != start or placed.n_rows != n or placed.scale != active.scale:  # Another thread opened it.
        place_rows(problem, slots, scratch, start, n, active.scale, scratch.left[:0])

    if problem.columns[column].is_category:
        n_levels = _order_levels(scratch, draws, is_random)
        found = _scan_sequence(slots, scratch, active.cost, 1, n, to_beat)
        for position in range(n_levels):
            scratch.subsets.is_chosen[scratch.bin_order[position]] = position < sequence[found.n_left] >> KEY_SHIFT
        levels = Ordering(ordering.form, n_levels, n_levels - 1 if n_known < n else n_levels, sequence)
        return split_of_subset(scratch, levels, found, problem.columns[column].n_values)

    entries = ordering.entries
    first, last = 1, n_known
    if is_random:
        values = draws.values[draws.value_start[column] :]
        threshold = draw_threshold(draws, values[entries[0] >> KEY_SHIFT], values[entries[n_known - 1] >> KEY_SHIFT])
        while first < n_known and values[entries[first] >> KEY_SHIFT] <= threshold:
            first += 1
        last = first
    best = NO_COLUMN_SPLIT
    for missing_go_left in range(2 if n_known < n else 1):
        n_moved = n - n_known if missing_go_left else 0
        for i in range(n):
            sequence[i] = entries[i - n_moved if i >= n_moved else n_known + i]
        found = _scan_sequence(slots, scratch, active.cost, first + n_moved, last + n_moved, to_beat)
        if found.n_left:
            low_rank = sequence[found.n_left - 1] >> KEY_SHIFT
            high_rank = sequence[found.n_left] >> KEY_SHIFT
            missing_branch = 1 - missing_go_left if n_known < n else NONE
            best = ColumnSplit(found.gain, found.left_weight, low_rank, high_rank, missing_branch, 0)
            to_beat = found.gain + scratch.terms[0].tolerance
    return best
