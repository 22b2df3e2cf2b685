"""Absolute error, whose best answer is a median, so that running totals cannot score it.

The rows are linked in the order of their targets. Unlinking them one by one, in the order of a column, moves the
median a step at a time and gives the cost of every side in one pass from each end.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import learn_schema
from hornbeam.data.ranking import rank_table
from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF, sort_entries
from hornbeam.growing.randomness import next_random
from hornbeam.growing.records import (
    CURRENT,
    GROUP_BRANCH,
    GROUP_ORDER,
    GROUP_RANK,
    NONE,
    Problem,
    Record,
    Scratch,
    Slots,
)
from hornbeam.growing.splitting.criteria import is_in_bounds, keep
from hornbeam.growing.splitting.subsets import sort_by_key
from hornbeam.runtime.jit import at, routine


class Medians(NamedTuple):
    """One thread's buffers. A node's rows have *places*, in the order of each output."""

    ranks: np.ndarray  # uint32 (outputs, table rows): of the targets
    place: np.ndarray  # int64 (outputs, rows), by slot less the node's first
    target: np.ndarray  # float64 (outputs, rows), by place: less the median, and scaled as the node's moments are
    weight: np.ndarray  # likewise
    links: np.ndarray  # int64 (2, rows + 2): the places before and after, each plus 1
    sides: np.ndarray  # float64 (4, rows): the cost, then the median, of the rows before and after each cut
    sequence: np.ndarray  # int64: entries in the order that is being tried
    node: np.ndarray  # one int64: the first slot and the size of the node that the places are of


def target_ranks(target: np.ndarray) -> np.ndarray:
    return rank_table(*learn_schema(target), 1).ranks


def make_medians(ranks: np.ndarray, n_rows: int) -> Medians:
    shape = len(ranks), n_rows
    links, sides = np.empty((2, n_rows + 2), np.int64), np.empty((4, n_rows))
    sequence, node = np.empty(n_rows, np.int64), np.zeros(1, np.int64)
    return Medians(ranks, np.empty(shape, np.int64), np.empty(shape), np.empty(shape), links, sides, sequence, node)


@routine
def place_rows(
    problem: Problem, slots: Slots, scratch: Scratch, medians: Medians, focus: Record, value: np.ndarray
) -> float:
    """Order the node's rows by target. Writes their medians to `value`, if it has room, and returns their cost."""
    start, n, entries = focus.start, focus.n_rows, medians.sequence
    medians.node[0] = start << KEY_SHIFT | n
    cost = 0.0
    for k in range(len(medians.ranks)):
        target, weight = medians.target[k], medians.weight[k]
        for i in range(n):
            entries[i] = np.int64(medians.ranks[k, slots.row[start + i]]) << KEY_SHIFT | i
        sort_entries(entries, n, 0, medians.ranks.shape[1], scratch.spare, scratch.buckets)
        total = 0.0
        for place in range(n):
            i = entries[place] & LOWER_HALF
            medians.place[k, i], target[place] = place, problem.vectors[slots.row[start + i], k]
            weight[place] = slots.weight[start + i] if problem.rules[0].weighted else 1.0
            total += weight[place]
        middle, below = 0, weight[0]
        while below < total * (0.5 - 1e-12):
            middle += 1
            below += weight[middle]
        median = target[middle]
        if below <= total * (0.5 + 1e-12):  # Exactly half: any value up to the next is as good, so take the middle.
            median += (target[middle + 1] - median) / 2
        if len(value):
            value[k] = median
        for place in range(n):
            target[place] = (target[place] - median) * focus.scale
            cost += weight[place] * abs(target[place])
    return cost


@routine
def _unlink_all(medians: Medians, k: int, start: int, n: int, side: int) -> None:
    """Add output k's cost of the rows before (side 0) or after (side 1) each cut of the sequence."""
    target, weight, before, after = medians.target[k], medians.weight[k], medians.links[0], medians.links[1]
    total = moment = 0.0
    for place in range(n):
        before[place + 1], after[place + 1] = place, place + 2
        total, moment = total + weight[place], moment + weight[place] * target[place]
    # The median is at `middle - 1`, and the rows below it have these sums.
    middle, below, below_moment = 1, 0.0, 0.0
    for step in range(n - 1):
        gone = medians.place[k, at((medians.sequence[step if side else n - 1 - step] & LOWER_HALF) - start)]
        if gone + 1 == middle:
            middle = after[at(middle)] if after[at(middle)] <= n else before[at(middle)]
            if middle <= gone:
                below, below_moment = below - weight[middle - 1], below_moment - weight[middle - 1] * target[middle - 1]
        else:
            was_below = weight[at(gone)] * (gone < middle)
            below, below_moment = below - was_below, below_moment - was_below * target[at(gone)]
        total, moment = total - weight[at(gone)], moment - weight[at(gone)] * target[at(gone)]
        previous, following = before[at(gone + 1)], after[at(gone + 1)]
        after[at(previous)], before[at(following)] = following, previous
        while 2.0 * (below + weight[at(middle - 1)]) < total and after[at(middle)] <= n:
            below += weight[at(middle - 1)]
            below_moment += weight[at(middle - 1)] * target[at(middle - 1)]
            middle = after[at(middle)]
        while 2.0 * below >= total and before[at(middle)]:
            middle = before[at(middle)]
            below -= weight[at(middle - 1)]
            below_moment -= weight[at(middle - 1)] * target[at(middle - 1)]
        median, position = target[at(middle - 1)], at(step if side else n - 2 - step)
        medians.sides[side, position] += moment - 2.0 * below_moment + median * (2.0 * below - total)
        if 2.0 * (below + weight[at(middle - 1)]) == total and after[at(middle)] <= n:
            median = (median + target[after[middle] - 1]) / 2
        medians.sides[2 + side, position] = median


@routine
def _scan_sequence(cut: Record, slots: Slots, medians: Medians, focus: Record, first: int, last: int) -> int:
    """The best of the cuts with `first..last` rows on the left, or 0."""
    n, sequence, sides = focus.n_rows, medians.sequence, medians.sides
    weight = 0.0
    for i in range(n):
        sides[0, i] = sides[1, i] = 0.0
        weight += medians.weight[0, i]
    for k in range(len(medians.ranks)):
        for side in range(2):
            _unlink_all(medians, k, focus.start, n, side)
    found, left_weight = 0, 0.0
    for i in range(min(last, n - cut.min_rows)):
        left_weight += slots.weight[sequence[i] & LOWER_HALF] if cut.weighted else 1.0
        gain = focus.cost - (sides[0, i] + sides[1, i])
        if (
            gain > cut.bar
            and i + 1 >= max(first, cut.min_rows)
            and sequence[i] >> KEY_SHIFT != sequence[i + 1] >> KEY_SHIFT
        ):
            is_heavy = min(left_weight, weight - left_weight) >= cut.min_weight
            if is_heavy and (not cut.bounded or is_in_bounds(cut, sides[2, i], sides[3, i])):
                keep(cut, gain, left_weight)
                found = i + 1
    return found


@routine
def median_threshold(
    slots: Slots, scratch: Scratch, medians: Medians, focus: Record, entries: np.ndarray, n_known: int, draw: float
) -> bool:
    """Search sorted entries. With a `draw` in [0, 1), only the cut above a random row is tried."""
    cut, n = scratch.cuts[CURRENT], focus.n_rows
    first, last = 1, n_known
    if draw >= 0.0:
        first = int(draw * (n_known - 1)) + 1
        while first < n and entries[first] >> KEY_SHIFT == entries[first - 1] >> KEY_SHIFT:
            first += 1
        while first == n or entries[first] >> KEY_SHIFT == entries[first - 1] >> KEY_SHIFT:
            first -= 1
        last = first
    found = 0
    for missing_left in range(1 + (n_known < n)):
        moved = (n - n_known) * missing_left
        for i in range(n):
            medians.sequence[at(i + moved - n * (i + moved >= n))] = entries[i]
        size = _scan_sequence(cut, slots, medians, focus, first + moved, last + moved)
        if size:
            found, cut.missing_branch = size - moved, 1 - missing_left if n_known < n else NONE
    if found:
        cut.low_rank, cut.high_rank = entries[found - 1] >> KEY_SHIFT, entries[found] >> KEY_SHIFT
    return found > 0


@routine
def median_subsets(slots: Slots, scratch: Scratch, medians: Medians, focus: Record, draw: float) -> tuple[bool, int]:
    """Search a category's sorted entries in the order of its levels' mean places, or in a random one.

    Returns whether a cut was found, and the number of groups, whose ranks and branches it fills in.
    """
    n, entries, keys = focus.n_rows, scratch.entries, scratch.level_keys
    order, branch = scratch.levels[GROUP_ORDER], scratch.levels[GROUP_BRANCH]
    seed, n_groups, end = np.uint64(abs(draw) * 2.0**53), 0, 0
    while end < n:
        branch[n_groups], first, places = end, end, 0.0  # where the group starts, for now
        while end < n and entries[end] >> KEY_SHIFT == entries[first] >> KEY_SHIFT:
            places += medians.place[0, (entries[end] & LOWER_HALF) - focus.start]
            end += 1
        seed, key = next_random(seed)
        keys[n_groups], order[n_groups] = key if draw >= 0.0 else places / (end - first), n_groups
        scratch.levels[GROUP_RANK, n_groups] = entries[first] >> KEY_SHIFT
        n_groups += 1
    sort_by_key(order, n_groups, keys)
    filled = 0
    for position in range(n_groups):
        group = order[position]
        for i in range(branch[group], branch[group + 1] if group + 1 < n_groups else n):
            medians.sequence[filled] = position << KEY_SHIFT | entries[i] & LOWER_HALF
            filled += 1
    size = _scan_sequence(scratch.cuts[CURRENT], slots, medians, focus, 1, n)
    for position in range(n_groups):
        branch[order[position]] = position < medians.sequence[size] >> KEY_SHIFT
    return size > 0, n_groups
