"""Which class counts as positive."""

from typing import Any

import numpy as np

from hornbeam.data.labels import label_positions, listed
from hornbeam.errors import InputError
from hornbeam.language import tr, tr_later
from hornbeam.metrics.inputs import distinct_labels, united

AS_ASKED = tr_later("as asked")
_MEANS_YES = ("1", "true", "yes", "是")


def with_second_class(classes: np.ndarray, positive: Any) -> np.ndarray:
    """A lone class with its opposite, if known, so that a batch without positives keeps its meaning."""
    if len(classes) > 1:
        return classes
    if classes.dtype.kind in "biuf" and classes[0] in (0, 1):
        return np.array([0, 1], dtype=classes.dtype)
    if positive is None or _position(positive, classes) >= 0:
        return classes
    return united(classes, distinct_labels([positive], "positive"), "positive")


def choose_positive(classes: np.ndarray, support: np.ndarray, positive: Any) -> tuple[int | None, str | None]:
    """The positive class's position and the reason for it; None and None if no class is singled out."""
    if positive is not None:
        position = _position(positive, classes)
        if position < 0:
            raise InputError(f"The positive class {positive!r} is not among the classes {listed(classes)}.")
        return position, tr(AS_ASKED)
    if len(classes) > 2:
        return None, None
    means_yes = [_means_yes(label) for label in classes]
    if sum(means_yes) == 1:
        return means_yes.index(True), tr("it means yes")
    if len(classes) == 1:
        return None, None
    if support[0] == support[1]:
        return 1, tr("the later of two equally common classes")
    return int(support.argmin()), tr("the rarer class")


def _means_yes(label: Any) -> bool:
    if isinstance(label, str):
        return label.strip().casefold() in _MEANS_YES
    return bool(label == 1)


def _position(label: Any, classes: np.ndarray) -> int:
    position = int(label_positions(distinct_labels([label], "positive"), classes)[0])
    if position < 0 and isinstance(label, str) and not isinstance(classes[0], str):
        # A command line can only spell a number, boolean or date.
        spellings = [str(known).casefold().removesuffix(".0") for known in classes]
        spelled = label.casefold().removesuffix(".0")
        return spellings.index(spelled) if spelled in spellings else -1
    return position
