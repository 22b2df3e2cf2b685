"""Whether a target holds classes or a quantity."""

from typing import Any

import numpy as np

from hornbeam.data.labels.classes import encode_labels
from hornbeam.data.labels.vectors import numeric_target
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr

FEW_WHOLE_NUMBERS = 20  # A target with more distinct numbers than this is a quantity.


def is_classification(y: Any, task: str | None = None) -> bool:
    """Whether `task` says so; without one, whether the target is text or a few whole numbers that repeat."""
    if task not in (None, "classification", "regression"):
        raise SettingError(f"task must be 'classification', 'regression' or None, not {task!r}.")
    if task is not None:
        return task == "classification"
    classes, codes = encode_labels(y)
    try:
        numbers = numeric_target(classes)
    except InputError:
        return True
    return why_not_classes(numbers, len(codes)) is None


def why_not_classes(distinct: np.ndarray, n_rows: int) -> str | None:
    """Why a target with these distinct numbers is a quantity; None if they are classes."""
    if len(distinct) > FEW_WHOLE_NUMBERS or not (np.isfinite(distinct) & (distinct == np.floor(distinct))).all():
        return tr("it holds fractions or more than {most} numbers", most=FEW_WHOLE_NUMBERS)
    # In a handful of rows, even real classes may occur only once.
    if len(distinct) == n_rows > 3 or len(distinct) > max(4, n_rows / 2):
        return tr("its numbers hardly repeat")
    return None
