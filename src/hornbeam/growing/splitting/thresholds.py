"""Finding the best cut in a sequence of rows, or of groups of rows.

Each scan moves the sequence, from its start, onto the totals in `left`. It returns how many items the best cut has
on its left, or 0 if no cut beats `cut.bar`.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.totals import pool_rows
from hornbeam.growing.records import GINI, ROWS, SQUARED_ERROR, SUMS, WEIGHT, Record, Slots
from hornbeam.growing.splitting.criteria import is_allowed, is_in_bounds, keep, side_costs
from hornbeam.runtime.jit import at, inlined, routine

_BLOCK = 16
_ROUNDING_ALLOWED = 1e-10


@inlined
def is_hopeless(bar: float, weight: float, left: float, added: float, moment: float, net: float, gross: float) -> bool:
    """Whether m^2 / (a b) stays below `bar` while some rows join the left side, in whatever order.

    The moment m moves no further than the sum of their positive or of their negative moments, which follow from the
    `net` and `gross` sums; and the product of the sides' weights is least at the start or at the end.
    """
    reach, after = abs(moment + net / 2) + gross / 2, left + added
    return reach * reach < bar * min(left * (weight - left), after * (weight - after))


@inlined
def scan_moments(
    cut: Record,
    slots: Slots,
    entries: np.ndarray,
    n: int,
    left: np.ndarray,
    total: np.ndarray,
    moment: float,
    mean: float,
) -> int:
    """Scan sorted rows that carry one number: a target, or under Gini one of two classes as 0 or 1.

    If the left side has weight a and `moment` m about the `mean`, and the right side weight b, the gain is
    m^2 (a + b) / (a b), and twice that for Gini. Two sums rule out most blocks of rows whole.
    """
    weight, left_weight = total[WEIGHT], left[WEIGHT]
    factor = 2.0 * weight if cut.criterion == GINI else weight
    bar = max(cut.bar / factor, -1.0)
    least = max(weight * 1e-16, 1e-300)  # what rounding may leave of a right side
    first = cut.min_rows - int(left[ROWS])
    end = min(n, int(total[ROWS] - left[ROWS]) - cut.min_rows)
    weighted, moments = cut.weighted, slots.moment
    found = 0
    for block in range(0, end, _BLOCK):
        if block and block + _BLOCK <= end:
            net = gross = 0.0
            for i in range(0, _BLOCK, 2):
                one, other = (
                    moments[entries[at(block + i)] & LOWER_HALF],
                    moments[entries[at(block + i + 1)] & LOWER_HALF],
                )
                net += one + other
                gross += abs(one) + abs(other)
            added = float(_BLOCK)
            if weighted:
                added = 0.0
                for i in range(_BLOCK):
                    added += slots.weight[entries[at(block + i)] & LOWER_HALF]
            net -= mean * added
            hopeless = is_hopeless(bar, weight, left_weight, added, moment, net, gross + abs(mean) * added)
            if hopeless or entries[at(block)] >> KEY_SHIFT == entries[at(block + _BLOCK)] >> KEY_SHIFT:
                moment, left_weight = moment + net, left_weight + added
                continue
        for i in range(block, min(block + _BLOCK, end)):
            entry = entries[at(i)]
            row_weight = slots.weight[entry & LOWER_HALF] if weighted else 1.0
            left_weight += row_weight
            moment += moments[entry & LOWER_HALF] - mean * row_weight
            if moment * moment > bar * (left_weight * (weight - left_weight)):
                if i + 1 < first or entry >> KEY_SHIFT == entries[at(i + 1)] >> KEY_SHIFT:
                    continue
                gain = factor * moment * moment / (left_weight * max(weight - left_weight, least))
                if cut.bounded:
                    whole = total[cut.width - 1] / weight
                    if not is_in_bounds(cut, whole + moment / left_weight, whole - moment / (weight - left_weight)):
                        continue
                if gain > cut.bar and min(left_weight, weight - left_weight) >= cut.min_weight:
                    keep(cut, gain, left_weight)
                    bar = cut.bar / factor
                    found = i + 1
    return found


@routine
def scan_squares(
    cut: Record, slots: Slots, entries: np.ndarray, n: int, left: np.ndarray, total: np.ndarray, n_log_n: np.ndarray
) -> int:
    """Scan sorted rows of several classes under Gini.

    The gain is that of `scan_moments` summed over the classes, and sum((left - a share)^2) expands into two sums
    that a row updates in one step. The expansion loses digits, so it only picks the cuts to score in full.
    """
    width, weight, left_weight = cut.width, total[WEIGHT], left[WEIGHT]
    squares = products = share_squares = 0.0
    for k in range(SUMS, width):
        squares += left[k] * left[k]
        products += left[k] * total[k]
        share_squares += total[k] * total[k]
    cost = weight - share_squares / weight
    share_squares = share_squares / (weight * weight) + _ROUNDING_ALLOWED
    bar, twice_inverse = max(cut.bar / weight, -1.0), 2.0 / weight
    rows_before, weighted = left[ROWS], cut.weighted
    found = 0
    for i in range(min(n, int(total[ROWS] - rows_before) - cut.min_rows)):
        slot = entries[i] & LOWER_HALF
        k = at(SUMS + slots.label[slot])
        row_weight = slots.weight[slot] if weighted else 1.0
        before = left[k]
        left[k] = before + row_weight
        squares += row_weight * (2.0 * before + row_weight)
        products += row_weight * total[k]
        left_weight += row_weight
        if squares > left_weight * (
            products * twice_inverse - left_weight * share_squares + bar * (weight - left_weight)
        ):
            left[ROWS], left[WEIGHT] = rows_before + i + 1, left_weight
            if entries[i] >> KEY_SHIFT != entries[i + 1] >> KEY_SHIFT and is_allowed(cut, left, total):
                left_cost, right_cost = side_costs(GINI, width, left, total, n_log_n)
                if cost - (left_cost + right_cost) > cut.bar:
                    keep(cut, cost - (left_cost + right_cost), left_weight)
                    bar = cut.bar / weight
                    found = i + 1
    return found


@routine
def scan_rows(
    cut: Record,
    slots: Slots,
    entries: np.ndarray,
    n: int,
    left: np.ndarray,
    trial: np.ndarray,
    total: np.ndarray,
    n_log_n: np.ndarray,
) -> int:
    """Scan sorted rows under any criterion, leaping over stretches that cannot hold a winner.

    A side's cost in classes never falls as rows join it. So no cut between two others costs less than the left
    side of the first plus the right side of the second, and if that is too much they need no look.
    """
    width, criterion = cut.width, cut.criterion
    cost = side_costs(criterion, width, total, total, n_log_n)[0]
    rows_per_cost = 0.0 if criterion >= SQUARED_ERROR else 0.6 * total[ROWS] / max(cost, 1e-300)
    end = min(n, int(total[ROWS] - left[ROWS]) - cut.min_rows)
    left_cost = 0.0
    found = position = leap = 0
    while position < end:
        landing = min(position + 1 + leap, end)
        rank = entries[at(landing - 1)] >> KEY_SHIFT
        while landing < n and entries[at(landing)] >> KEY_SHIFT == rank:
            landing += 1
        for k in range(width):
            trial[k] = left[k]
        pool_rows(cut, slots, entries, position, landing, trial)
        trial_cost, right_cost = side_costs(criterion, width, trial, total, n_log_n)
        passed_a_cut = entries[at(position)] >> KEY_SHIFT != rank
        if passed_a_cut and cost - left_cost - right_cost > cut.bar - cut.tolerance:
            leap //= 3
            continue
        left, trial = trial, left
        position, left_cost = landing, trial_cost
        gain = cost - (left_cost + right_cost)
        if gain > cut.bar and is_allowed(cut, left, total):
            keep(cut, gain, left[WEIGHT])
            found = position
        leap = int(min(max((cut.bar - gain) * rows_per_cost, 0.0), n)) if rows_per_cost else 0
    return found


@routine
def scan_groups(
    cut: Record,
    groups: np.ndarray,
    order: np.ndarray,
    n: int,
    left: np.ndarray,
    total: np.ndarray,
    n_log_n: np.ndarray,
) -> int:
    """Scan the totals of the groups `order[:n]`."""
    width, criterion = cut.width, cut.criterion
    cost = side_costs(criterion, width, total, total, n_log_n)[0]
    found = 0
    for i in range(n):
        place = order[i] * width
        for k in range(width):
            left[k] += groups[at(place + k)]
        if is_allowed(cut, left, total):
            left_cost, right_cost = side_costs(criterion, width, left, total, n_log_n)
            gain = cost - (left_cost + right_cost)
            if gain > cut.bar:
                keep(cut, gain, left[WEIGHT])
                found = i + 1
    return found


@inlined
def carries_one_number(cut: Record) -> bool:
    """Whether `scan_moments` applies."""
    if cut.criterion == GINI:
        return cut.width == SUMS + 2 and not cut.has_vectors
    return cut.criterion == SQUARED_ERROR and cut.width == SUMS + 1
