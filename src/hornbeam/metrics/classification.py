"""Scores of predicted classes, one a call."""

import warnings
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.labels import label_positions, listed
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.metrics.counts import Counts, count, mean_of_defined
from hornbeam.metrics.inputs import check_choice, checked_beta, class_labels, distinct_labels, united


def accuracy_score(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of rows predicted right, or their number if `normalize` is false."""
    counts = _counts(y_true, y_pred, sample_weight)
    return counts.accuracy if normalize else counts.correct


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> np.ndarray:
    """Rows by true class (down) and predicted class (across), sorted or in the order of `labels`.

    `normalize` divides by the sums over "true" classes, "pred"icted classes or "all"; an empty sum gives 0.
    """
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    counts = _counts(y_true, y_pred, sample_weight)
    labels = counts.classes if labels is None else distinct_labels(labels, "labels")
    matrix = counts.matrix(_positions(labels, counts))
    if normalize is None:
        whole = sample_weight is not None and np.asarray(sample_weight).dtype.kind in "biu"
        return matrix.astype(np.int64) if whole and matrix.max() < 2**53 else matrix
    sums = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    return np.divide(matrix, sums, out=np.zeros(matrix.shape), where=sums > 0)


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """TP / (TP + FP). The options are those of `fbeta_score`."""
    return _score(_counts(y_true, y_pred, sample_weight), 0.0, labels, pos_label, average, zero_division)


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """TP / (TP + FN). The options are those of `fbeta_score`."""
    return _score(_counts(y_true, y_pred, sample_weight), np.inf, labels, pos_label, average, zero_division)


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The harmonic mean of precision and recall. The options are those of `fbeta_score`."""
    return _score(_counts(y_true, y_pred, sample_weight), 1.0, labels, pos_label, average, zero_division)


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """F with recall `beta` times as important as precision: 0 gives precision, and infinity recall.

    `average` is "binary" (the class `pos_label`), "micro", "macro" or "weighted" over `labels`, or None for
    one score a label. A score of 0/0 becomes `zero_division`: 0, 1, NaN (which averages leave out), or
    "warn" for 0 with a warning.
    """
    counts = _counts(y_true, y_pred, sample_weight)
    return _score(counts, checked_beta(beta), labels, pos_label, average, zero_division)


def _counts(y_true: Any, y_pred: Any, sample_weight: Any) -> Counts:
    return count(class_labels(y_true, "y_true"), class_labels(y_pred, "y_pred"), sample_weight)


def _positions(labels: np.ndarray, counts: Counts) -> np.ndarray:
    united(counts.classes, labels, "labels")  # Refuses labels of another type, which could only score 0.
    return label_positions(labels, counts.classes)


def _score(counts: Counts, beta: float, labels: Any, pos_label: Any, average: str | None, zero_division: Any) -> Any:
    check_choice("average", average, ("binary", "micro", "macro", "weighted", None))
    substitute = _substitute(zero_division)
    if average == "binary":
        labels = distinct_labels([pos_label], "pos_label")
        positions = _binary_position(labels, counts.classes)
    else:
        if pos_label not in (None, 1):
            message = f"pos_label is ignored with average={average!r}; labels=[{pos_label!r}] picks one class."
            warnings.warn(message, HornbeamWarning, stacklevel=3)
        labels = counts.classes if labels is None else distinct_labels(labels, "labels")
        positions = _positions(labels, counts)
    outcomes = counts.outcomes(positions)
    scores = (outcomes.pooled() if average == "micro" else outcomes).fbeta(beta)
    undefined = np.isnan(scores)
    if zero_division == "warn" and undefined.any():
        message = undefined_note(beta, labels if average == "micro" else labels[undefined])
        warnings.warn(f"{message} zero_division sets another value.", HornbeamWarning, stacklevel=3)
    scores[undefined] = substitute
    if average is None:
        return scores
    return mean_of_defined(scores, outcomes.support if average == "weighted" else None)


def undefined_note(beta: float, labels: np.ndarray) -> str:
    """Why the F score with this beta is 0/0 for these classes."""
    score, reason = {0.0: ("Precision", "never predicted"), np.inf: ("Recall", "never the true class")}.get(
        beta, ("F", "neither predicted nor true")
    )
    return f"{score} is 0/0 and counts as 0 for {listed(labels)}: {reason}."


def _substitute(zero_division: Any) -> float:
    if isinstance(zero_division, str) and zero_division == "warn":
        return 0.0
    if isinstance(zero_division, Real) and (zero_division in (0, 1) or zero_division != zero_division):
        return float(zero_division)
    raise SettingError(f"zero_division must be 'warn', 0, 1 or NaN, not {zero_division!r}.")


def _binary_position(pos_label: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if len(classes) > 2:
        raise InputError(
            f"Target is multiclass ({len(classes):,} classes) but average='binary'. "
            "Set average to 'micro', 'macro', 'weighted' or None."
        )
    position = label_positions(pos_label, classes)
    if position[0] < 0 and len(classes) == 2:
        raise InputError(
            f"pos_label={listed(pos_label)[1:-1]} is not a valid label: set it to one of {listed(classes)}."
        )
    return position
