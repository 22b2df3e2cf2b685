"""Dividing a category's levels in two.

For a number or two classes, the best subset is a prefix of the levels in the order of their means (Breiman and others,
1984), so one scan does the work of trying them all. With more classes, few levels are enumerated, and many are ordered
as level_order.py explains. Missing values count as one more level.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT
from hornbeam.growing.ordering.columns import Ordering
from hornbeam.growing.randomness import next_random, scramble
from hornbeam.growing.records import NO_COLUMN_SPLIT, NONE, ColumnSplit, Record, Scratch
from hornbeam.growing.splitting.draws import Draws
from hornbeam.growing.splitting.level_order import keys_by_main_axis, keys_by_mean, sort_by_key
from hornbeam.growing.splitting.scans import NOT_FOUND, Found, is_allowed, scan_bins
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT, node_cost, side_costs
from hornbeam.runtime.jit import at, inlined, routine

MAX_LEVELS_ENUMERATED = 12
_MAX_KNAPSACK_STEPS = 1 << 24


class SubsetBuffers(NamedTuple):
    """One thread's buffers."""

    keys: np.ndarray  # float64 by bin: what the levels are ordered by
    is_chosen: np.ndarray  # bool by bin: whether the level is in the best subset
    knapsack: np.ndarray  # float64: for each count of rows below the minimum, the totals of its best subset so far
    was_taken: np.ndarray  # bool (steps * counts): whether that step's level joined that count's subset


def make_subset_buffers(n_levels: int, width: int, min_rows: int) -> SubsetBuffers:
    n_counts = min(min_rows, _MAX_KNAPSACK_STEPS // width) if n_levels else 0
    return SubsetBuffers(
        keys=np.empty(n_levels),
        is_chosen=np.empty(n_levels, bool),
        knapsack=np.empty(n_counts * width),
        was_taken=np.empty(min(n_counts * n_levels, _MAX_KNAPSACK_STEPS), bool),
    )


@inlined
def _try_every_subset(scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, to_beat: float) -> Found:
    """In Gray-code order, each subset differs from the last by one level. Subsets are bit masks."""
    terms, left, cells = scratch.terms[0], scratch.left, scratch.histogram
    width = terms.width
    cost = node_cost(terms.criterion, width, total, n_log_n)
    found = NOT_FOUND
    best_members = members = n_members = 0
    for count in range(1, 1 << (n - 1)):
        level = 0
        while not (count >> level) & 1:
            level += 1
        members ^= 1 << level
        change = 1 if (members >> level) & 1 else -1
        n_members += change
        for k in range(width):
            left[k] += change * cells[at(level * width + k)]
        left_cost, right_cost = side_costs(terms.criterion, width, left, total, n_log_n)
        gain = cost - (left_cost + right_cost)
        if gain > to_beat and is_allowed(terms, left, total):
            found = Found(n_members, gain, left[WEIGHT])
            to_beat = gain + terms.tolerance
            best_members = members
    for level in range(n):
        scratch.subsets.is_chosen[level] = (best_members >> level) & 1
    return found


@inlined
def _fill_smallest_leaf(scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, to_beat: float) -> Found:
    """Search the subsets that only a minimum leaf size can make best.

    Gain is convex in a side's totals, so moving a level to the side that its mean belongs on never hurts. A best
    split that is not a prefix of the order therefore has a side that needs its last level to reach the minimum. For
    each smaller count of rows, a knapsack keeps the most extreme subset of the levels before that one.
    """
    terms, left, cells, order = scratch.terms[0], scratch.left, scratch.histogram, scratch.bin_order
    knapsack, was_taken, is_chosen = scratch.subsets.knapsack, scratch.subsets.was_taken, scratch.subsets.is_chosen
    width, minimum = terms.width, terms.min_rows
    cost = node_cost(terms.criterion, width, total, n_log_n)
    mean = total[width - 1] / total[WEIGHT]
    found = NOT_FOUND
    for sign in range(-1, 2, 2):  # First the side of low means, then that of high ones.
        for place in range(minimum * width):
            knapsack[place] = 0.0
        for place in range(n * minimum):
            was_taken[place] = False
        best_step = best_count = NONE
        for step in range(n):
            level = order[step if sign < 0 else n - 1 - step]
            for count in range(minimum - 1, -1, -1):
                if knapsack[at(count * width + ROWS)] != count:
                    continue  # No subset has so many rows yet.
                for k in range(width):
                    left[k] = knapsack[at(count * width + k)] + cells[at(level * width + k)]
                grown = int(left[ROWS])
                if grown < minimum:
                    rival = knapsack[grown * width :]
                    lead = left[width - 1] - rival[width - 1] - mean * (left[WEIGHT] - rival[WEIGHT])
                    if rival[ROWS] != grown or lead * sign > 0.0:
                        for k in range(width):
                            rival[k] = left[k]
                        was_taken[at(step * minimum + grown)] = True
                elif is_allowed(terms, left, total):
                    left_cost, right_cost = side_costs(terms.criterion, width, left, total, n_log_n)
                    gain = cost - (left_cost + right_cost)
                    if gain > to_beat:
                        found = Found(step + 1, gain, left[WEIGHT])
                        to_beat = gain + terms.tolerance
                        best_step = step
                        best_count = count
        if best_step == NONE:
            continue
        for step in range(n - 1, -1, -1):
            level = order[step if sign < 0 else n - 1 - step]
            is_chosen[level] = step == best_step
            if step < best_step and was_taken[at(step * minimum + best_count)]:
                is_chosen[level] = True
                best_count -= int(cells[level * width + ROWS])
    return found


@inlined
def _has_small_level(terms: Record, cells: np.ndarray, n: int) -> bool:
    for place in range(0, n * terms.width, terms.width):
        if cells[at(place + ROWS)] < terms.min_rows or cells[at(place + WEIGHT)] < terms.min_weight:
            return True
    return False


@inlined
def _scan_levels(scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, to_beat: float) -> Found:
    for k in range(scratch.terms[0].width):
        scratch.left[k] = 0.0
    return scan_bins(scratch.terms[0], scratch.histogram, scratch.bin_order[:n], scratch.left, total, n_log_n, to_beat)


@inlined
def _may_need_knapsack(scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, to_beat: float) -> bool:
    """Unless the best prefix of any size has too small a side, no other subset can win."""
    terms, buffers = scratch.terms[0], scratch.subsets
    minimum = terms.min_rows
    if n * minimum > len(buffers.was_taken) or minimum * terms.width > len(buffers.knapsack):
        return False
    terms.min_rows = 1
    n_left = _scan_levels(scratch, n, total, n_log_n, to_beat).n_left
    terms.min_rows = minimum
    rows = 0.0
    for i in range(n_left):
        rows += scratch.histogram[at(scratch.bin_order[i] * terms.width + ROWS)]
    return n_left > 0 and (min(rows, total[ROWS] - rows) < minimum or terms.min_weight > 0.0)


@inlined
def draw_keys(draws: Draws, n: int, keys: np.ndarray) -> None:
    """Put the levels in a random order."""
    state = draws.state[0]
    for level in range(n):
        state, keys[level] = next_random(scramble(state))


@routine
def search_subsets(
    scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, has_keys: bool, to_beat: float
) -> Found:
    """Choose among the first `n` bins. If the levels already have keys, only the prefixes of that order are tried."""
    terms, cells, order = scratch.terms[0], scratch.histogram, scratch.bin_order
    width, keys = terms.width, scratch.subsets.keys
    has_order = has_keys or width == SUMS + (2 if terms.classifies else 1)
    has_small_level = not has_keys and _has_small_level(terms, cells, n)
    if n <= MAX_LEVELS_ENUMERATED and (not has_order or (has_small_level and terms.weighted)):
        for k in range(width):
            scratch.left[k] = 0.0
        return _try_every_subset(scratch, n, total, n_log_n, to_beat)

    if not has_order:
        keys_by_main_axis(cells, n, width, total, scratch.spare.view(np.float64), keys)
    elif not has_keys:
        keys_by_mean(cells, n, width, keys)
    for level in range(n):
        order[level] = level
    sort_by_key(order, n, keys)
    found = _scan_levels(scratch, n, total, n_log_n, to_beat)
    for i in range(n):
        scratch.subsets.is_chosen[at(order[i])] = i < found.n_left
    if has_order and has_small_level and _may_need_knapsack(scratch, n, total, n_log_n, to_beat):
        better = _fill_smallest_leaf(scratch, n, total, n_log_n, max(to_beat, found.gain + terms.tolerance))
        if better.n_left:
            return better
    return found


@inlined
def split_of_subset(scratch: Scratch, ordering: Ordering, found: Found, missing_rank: int) -> ColumnSplit:
    """The chosen subset as a split, in which the first level takes branch 0."""
    if not found.n_left:
        return NO_COLUMN_SPLIT
    is_chosen, n_known = scratch.subsets.is_chosen, ordering.n_known
    missing_branch = NONE
    if n_known < ordering.n_items:
        missing_branch = 0 if is_chosen[n_known] == is_chosen[0] else 1
    for level in range(n_known):
        if is_chosen[level] != is_chosen[0]:
            return ColumnSplit(found.gain, found.left_weight, NONE, NONE, missing_branch, n_known)
    # With every level on one side, the test only asks whether the value is missing.
    return ColumnSplit(found.gain, found.left_weight, scratch.bin_ranks[n_known - 1], missing_rank, missing_branch, 0)


@inlined
def keep_levels(scratch: Scratch, n_levels: int) -> None:
    """Copy the chosen subset to `scratch.best_levels`."""
    is_chosen = scratch.subsets.is_chosen
    for level in range(n_levels):
        branch = 0 if is_chosen[level] == is_chosen[0] else 1
        scratch.best_levels[level] = (scratch.bin_ranks[level] << KEY_SHIFT) | branch
