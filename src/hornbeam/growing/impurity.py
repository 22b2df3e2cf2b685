"""The criteria, as costs of totals."""

from functools import lru_cache

import numpy as np

from hornbeam.growing.records import ENTROPY, GINI, ROWS, SUMS, WEIGHT, Record
from hornbeam.jit import at, inlined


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
def is_allowed(cut: Record, left: np.ndarray, total: np.ndarray) -> bool:
    """Whether both sides of a split are large enough."""
    return (
        min(left[ROWS], total[ROWS] - left[ROWS]) >= cut.min_rows
        and min(left[WEIGHT], total[WEIGHT] - left[WEIGHT]) >= cut.min_weight
    )


@inlined
def keep(cut: Record, gain: float, left_weight: float) -> None:
    """Take a split as the column's best so far. A later one must beat it by more than the tolerance."""
    cut.gain = gain
    cut.bar = gain + cut.tolerance
    cut.left_weight = left_weight
