"""The criteria, as costs of totals."""

import numpy as np

from hornbeam.growing.records import ROWS, WEIGHT, Record
from hornbeam.model.criteria import n_log_n_table, side_costs, split_information, x_log_x  # noqa: F401
from hornbeam.runtime.jit import at, inlined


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
