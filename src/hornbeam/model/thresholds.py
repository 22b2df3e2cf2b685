"""Thresholds that divide the rows in the same way in single and in double precision."""

import numpy as np


def holding_in_float32(thresholds: np.ndarray, next_values: np.ndarray) -> np.ndarray:
    """For thresholds that are training values themselves, each with the next larger value.

    Rows that hold exactly 0.3 pass a test of <= 0.3, and must still pass if they come back in single precision. So a
    short decimal is raised to its float32, if that is larger and stays below the next value.
    """
    with np.errstate(over="ignore"):
        singles = thresholds.astype(np.float32).astype(np.float64)
    distinct, positions = np.unique(thresholds, return_inverse=True)
    is_short = np.array([float(f"{number:.6g}") == number for number in distinct.tolist()], bool)[positions]
    is_raised = is_short & (thresholds % 1 > 0) & (thresholds < singles) & (singles < next_values)
    return np.where(is_raised, singles, thresholds)
