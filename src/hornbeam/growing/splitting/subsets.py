"""Parting a category's levels in two. Each search marks the groups of one side in `branch`."""

import numpy as np

from hornbeam.growing.randomness import next_random, scramble
from hornbeam.growing.records import (
    GROUP_BRANCH,
    GROUP_ORDER,
    LEFT,
    ROWS,
    SQUARED_ERROR,
    SUMS,
    TRIAL,
    WEIGHT,
    Record,
    Scratch,
)
from hornbeam.growing.splitting.criteria import is_allowed, keep, side_costs
from hornbeam.growing.splitting.level_order import keys_by_main_axis, sort_by_key
from hornbeam.growing.splitting.thresholds import scan_groups
from hornbeam.runtime.jit import at, routine

MAX_LEVELS_ENUMERATED = 12


@routine
def _try_every_subset(
    cut: Record, groups: np.ndarray, n: int, left: np.ndarray, total: np.ndarray, n_log_n: np.ndarray
) -> int:
    """The best subset as a bit mask, or 0. In Gray-code order each differs from the last by one level."""
    width = cut.width
    cost = side_costs(cut.criterion, width, total, total, n_log_n)[0]
    for k in range(width):
        left[k] = 0.0
    best = members = 0
    for count in range(1, 1 << (n - 1)):
        group = 0
        while not count >> group & 1:
            group += 1
        members ^= 1 << group
        sign = 1.0 if members >> group & 1 else -1.0
        for k in range(width):
            left[k] += sign * groups[at(group * width + k)]
        left_cost, right_cost = side_costs(cut.criterion, width, left, total, n_log_n)
        gain = cost - (left_cost + right_cost)
        if gain > cut.bar and is_allowed(cut, left, total):
            keep(cut, gain, left[WEIGHT])
            best = members
    return best


@routine
def _fill_smallest_leaf(cut: Record, scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray) -> bool:
    """Search the subsets that only a minimum leaf size can make best.

    Gain is convex in a side's totals, so moving a level to the side that its mean belongs on never hurts. A best
    split that is not a cut of the order therefore has a side that needs its last level to reach the minimum. For
    each smaller count of rows, a knapsack keeps the most extreme set of the levels before it.
    """
    width, minimum = cut.width, cut.min_rows
    groups, order, branch = scratch.groups, scratch.levels[GROUP_ORDER], scratch.levels[GROUP_BRANCH]
    left = scratch.sides[LEFT]
    cost = side_costs(cut.criterion, width, total, total, n_log_n)[0]
    mean = total[width - 1] / total[WEIGHT]
    # The spare room after the groups holds each count's totals, then the level that last improved each count.
    sets, took = n * width, (n + minimum) * width
    improved = False
    for direction in range(-1, 2, 2):
        for place in range(minimum * width):
            groups[at(sets + place)] = 0.0
        best_step = best_count = -1
        for step in range(n):
            level = order[step if direction < 0 else n - 1 - step] * width
            for count in range(minimum - 1, -1, -1):
                groups[at(took + step * minimum + count)] = 0.0
            for count in range(minimum - 1, -1, -1):
                if groups[at(sets + count * width + ROWS)] != count:
                    continue
                for k in range(width):
                    left[k] = groups[at(sets + count * width + k)] + groups[at(level + k)]
                grown = int(left[ROWS])
                if grown < minimum:
                    rival = sets + grown * width
                    lead = left[width - 1] - groups[rival + width - 1]
                    lead -= mean * (left[WEIGHT] - groups[rival + WEIGHT])
                    if groups[rival + ROWS] != grown or lead * direction > 0.0:
                        for k in range(width):
                            groups[at(rival + k)] = left[k]
                        groups[at(took + step * minimum + grown)] = 1.0
                elif is_allowed(cut, left, total):
                    left_cost, right_cost = side_costs(cut.criterion, width, left, total, n_log_n)
                    if cost - (left_cost + right_cost) > cut.bar:
                        keep(cut, cost - (left_cost + right_cost), left[WEIGHT])
                        best_step, best_count = step, count
        if best_step >= 0:
            improved = True
            for step in range(n - 1, -1, -1):
                group = order[step if direction < 0 else n - 1 - step]
                branch[group] = step == best_step
                if step < best_step and groups[at(took + step * minimum + best_count)]:
                    branch[group] = 1
                    best_count -= int(groups[group * width + ROWS])
    return improved


@routine
def search_subsets(
    cut: Record, scratch: Scratch, n: int, total: np.ndarray, n_log_n: np.ndarray, at_random: bool, seed: np.uint64
) -> bool:
    """Part the first `n` groups: `at_random`, by the best cut of a random order. False if none beats `cut.bar`."""
    width, groups, keys = cut.width, scratch.groups, scratch.level_keys
    order, branch, left = scratch.levels[GROUP_ORDER], scratch.levels[GROUP_BRANCH], scratch.sides[LEFT]
    # With one number a row, or two classes, some cut of the levels in the order of their means is best.
    has_order = width == SUMS + (1 if cut.criterion >= SQUARED_ERROR else 2)
    has_small_level = False
    for group in range(n):
        order[group] = group
        keys[group] = groups[at(group * width + width - 1)] / max(groups[at(group * width + WEIGHT)], 1e-300)
        has_small_level |= groups[at(group * width + ROWS)] < cut.min_rows
        has_small_level |= groups[at(group * width + WEIGHT)] < cut.min_weight
    for group in range(n if at_random else 0):
        seed, keys[group] = next_random(scramble(seed))
        has_order, has_small_level = True, False

    if n <= MAX_LEVELS_ENUMERATED and (not has_order or (has_small_level and cut.weighted)):
        members = _try_every_subset(cut, groups, n, left, total, n_log_n)
        for group in range(n):
            branch[group] = members >> group & 1
        return members != 0

    if not has_order:
        keys_by_main_axis(groups, n, width, total, scratch.sides[TRIAL], keys)
    sort_by_key(order, n, keys)
    for k in range(width):
        left[k] = 0.0
    minimum, has_room = cut.min_rows, (n + cut.min_rows) * width + n * cut.min_rows <= len(groups)
    if has_order and has_small_level and has_room:
        # Unless the best cut of the order has too small a side, no other subset can win.
        bar, cut.min_rows = cut.bar, 1
        unlimited = scan_groups(cut, groups, order, n, left, total, n_log_n)
        cut.bar, cut.min_rows, rows = bar, minimum, 0.0
        for i in range(unlimited):
            rows += groups[at(order[i] * width + ROWS)]
        has_small_level = unlimited > 0 and (min(rows, total[ROWS] - rows) < minimum or cut.min_weight > 0.0)
        for k in range(width):
            left[k] = 0.0
    found = scan_groups(cut, groups, order, n, left, total, n_log_n)
    for i in range(n):
        branch[at(order[i])] = i < found
    if has_order and has_small_level and has_room:
        return _fill_smallest_leaf(cut, scratch, n, total, n_log_n) or found > 0
    return found > 0
