"""The criteria, as costs of totals."""

from functools import lru_cache

import numpy as np

from hornbeam.growing.records import ENTROPY, GINI, POISSON, ROWS, SUMS, WEIGHT, Record
from hornbeam.runtime.jit import at, inlined


@lru_cache(maxsize=2)
def n_log_n_table(size: int) -> np.ndarray:
    table = np.arange(size, dtype=np.float64)
    table[1:] *= np.log2(table[1:])
    return table


@inlined
def x_log_x(x: float, n_log_n: np.ndarray) -> float:
    if x <= 0.0:
        return 0.0
    if x < len(n_log_n) and int(x) == x:
        return n_log_n[at(int(x))]
    return x * np.log2(x)


@inlined
def _poisson_cost(amount: float, weight: float, whole_amount: float, whole_weight: float) -> float:
    """Half the deviance, less that of the whole's mean. A side whose mean is 0 could predict nothing else."""
    if weight <= 0.0 or whole_amount <= 0.0:
        return 0.0
    if amount <= 1e-12 * whole_amount:
        return np.inf
    return -amount * np.log(amount * whole_weight / (weight * whole_amount))


@inlined
def side_costs(
    criterion: int, width: int, left: np.ndarray, total: np.ndarray, n_log_n: np.ndarray
) -> tuple[float, float]:
    """The costs of `left` and of the rest of `total`.

    With sums s and weight w, entropy costs w log w - sum(s log s) and Gini w - sum(s^2) / w. Squared error is
    Gini's formula with the targets' sum of squares for w; that term cancels from every gain and is left out.
    """
    left_weight = left[WEIGHT]
    right_weight = total[WEIGHT] - left_weight
    left_sum = right_sum = 0.0
    if criterion == ENTROPY:
        for k in range(SUMS, width):
            left_sum += x_log_x(left[k], n_log_n)
            right_sum += x_log_x(total[k] - left[k], n_log_n)
        return x_log_x(left_weight, n_log_n) - left_sum, x_log_x(right_weight, n_log_n) - right_sum
    if criterion == POISSON:
        for k in range(SUMS, width):
            left_sum += _poisson_cost(left[k], left_weight, total[k], total[WEIGHT])
            right_sum += _poisson_cost(total[k] - left[k], right_weight, total[k], total[WEIGHT])
        return left_sum, right_sum
    for k in range(SUMS, width):
        right = total[k] - left[k]
        left_sum += left[k] * left[k]
        right_sum += right * right
    left_cost = -left_sum / left_weight if left_weight > 0.0 else 0.0
    right_cost = -right_sum / right_weight if right_weight > 0.0 else 0.0
    if criterion == GINI:
        return left_weight + left_cost, right_weight + right_cost
    return left_cost, right_cost


@inlined
def split_information(weight: float, known: float, left: float, n_log_n: np.ndarray) -> float:
    """The entropy cost of a two-way split's own sizes, with the rows that lack a value as a third branch."""
    branches = x_log_x(left, n_log_n) + x_log_x(known - left, n_log_n) + x_log_x(weight - known, n_log_n)
    return x_log_x(weight, n_log_n) - branches


@inlined
def is_in_bounds(cut: Record, left: float, right: float) -> bool:
    """Whether two sides' answers respect the monotonic constraints."""
    return cut.lower <= min(left, right) and max(left, right) <= cut.upper and (right - left) * cut.direction >= 0.0


@inlined
def is_allowed(cut: Record, left: np.ndarray, total: np.ndarray) -> bool:
    """Whether both sides of a split are large enough, and within any bounds."""
    right_weight, last = total[WEIGHT] - left[WEIGHT], at(cut.width - 1)
    if min(left[ROWS], total[ROWS] - left[ROWS]) < cut.min_rows or min(left[WEIGHT], right_weight) < cut.min_weight:
        return False
    return not cut.bounded or is_in_bounds(cut, left[last] / left[WEIGHT], (total[last] - left[last]) / right_weight)


@inlined
def keep(cut: Record, gain: float, left_weight: float) -> None:
    """Take a split as the column's best so far. A later one must beat it by more than the tolerance."""
    cut.gain = gain
    cut.bar = gain + cut.tolerance
    cut.left_weight = left_weight
