"""Finding the best cut in a sequence of rows, or of groups of rows.

Each scan moves the sequence, from its start, onto the totals in `left`. It returns how many items the best cut has
on its left, or 0 if no cut beats `cut.bar`.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.impurity import is_allowed, keep, side_costs
from hornbeam.growing.records import GINI, ROWS, SQUARED_ERROR, SUMS, WEIGHT, Record, Slots
from hornbeam.growing.totals import add_rows
from hornbeam.jit import at, inlined, routine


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
    m^2 (a + b) / (a b), and twice that for Gini. The loop compares without dividing, and looks at the other
    conditions only when a cut would win.
    """
    weight, left_weight = total[WEIGHT], left[WEIGHT]
    factor = 2.0 * weight if cut.criterion == GINI else weight
    bar = max(cut.bar / factor, -1.0)
    least = max(weight * 1e-16, 1e-300)  # what rounding may leave of a right side
    first = cut.min_rows - int(left[ROWS])
    weighted = cut.weighted
    found = 0
    for i in range(min(n, int(total[ROWS] - left[ROWS]) - cut.min_rows)):
        slot = entries[i] & LOWER_HALF
        row_weight = slots.weight[slot] if weighted else 1.0
        left_weight += row_weight
        moment += slots.moment[slot] - mean * row_weight
        if moment * moment > bar * (left_weight * (weight - left_weight)):
            if i + 1 < first or entries[i] >> KEY_SHIFT == entries[i + 1] >> KEY_SHIFT:
                continue
            gain = factor * moment * moment / (left_weight * max(weight - left_weight, least))
            if gain > cut.bar and min(left_weight, weight - left_weight) >= cut.min_weight:
                keep(cut, gain, left_weight)
                bar = cut.bar / factor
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
    rows_per_cost = 0.0 if criterion == SQUARED_ERROR else 0.6 * total[ROWS] / max(cost, 1e-300)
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
        add_rows(cut, slots, entries, position, landing, 0, trial)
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
        leap = int(min(max((cut.bar - gain) * rows_per_cost, 0.0), n))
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
        return cut.width == SUMS + 2
    return cut.criterion == SQUARED_ERROR and cut.width == SUMS + 1
