"""Scores of predicted classes, one a call."""

import warnings
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.labels import label_positions
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.language import tr
from hornbeam.metrics.counts import Counts, count, mean_of_defined
from hornbeam.metrics.inputs import binary_position, check_choice, checked_beta, class_labels, distinct_labels, united
from hornbeam.metrics.tables import label_list


def accuracy_score(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of rows whose class is predicted right.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    normalize : bool, default=True
        If false, give the number of such rows.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.

    Returns
    -------
    float
    """
    counts = _counts(y_true, y_pred, sample_weight)
    return counts.accuracy if normalize else counts.correct


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> np.ndarray:
    """Count the rows by true class and predicted class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    labels : array-like, default=None
        The classes to count, in order. By default all of them, sorted.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    normalize : {"true", "pred", "all"}, default=None
        Divide by the sum of each true class, of each predicted class, or of all. An empty sum gives 0.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        True classes run down, and predicted ones across.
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
    """Of the rows predicted positive, the share that are: TP / (TP + FP).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    labels, pos_label, average, sample_weight, zero_division
        As in `fbeta_score`.

    Returns
    -------
    float, or an ndarray if `average` is None
    """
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
    """Of the positive rows, the share that are predicted so: TP / (TP + FN).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    labels, pos_label, average, sample_weight, zero_division
        As in `fbeta_score`.

    Returns
    -------
    float, or an ndarray if `average` is None
    """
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
    """The harmonic mean of precision and recall.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    labels, pos_label, average, sample_weight, zero_division
        As in `fbeta_score`.

    Returns
    -------
    float, or an ndarray if `average` is None
    """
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
    """The F score, in which recall is `beta` times as important as precision.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes.
    beta : float
        From 0, which gives precision, to infinity, which gives recall.
    labels : array-like, default=None
        The classes to average over. By default, all that occur.
    pos_label : label, default=1
        The positive class, when `average` is "binary".
    average : {"binary", "micro", "macro", "weighted"} or None, default="binary"
        Score `pos_label` alone, pool the counts of all classes, take the mean of their scores, or weigh that mean by
        their rows. None gives a score for each class.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    zero_division : {"warn", 0, 1, NaN}, default="warn"
        What a score of 0/0 becomes. "warn" gives 0 with a warning. Averages leave NaN out.

    Returns
    -------
    float, or an ndarray if `average` is None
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
        if len(counts.classes) > 2:
            raise InputError(
                f"Target is multiclass ({len(counts.classes):,} classes) but average='binary'. "
                "Set average to 'micro', 'macro', 'weighted' or None."
            )
        positions = np.array([binary_position(pos_label, counts.classes)])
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
    names = label_list(labels)
    if beta == 0:
        return tr("Precision is 0/0 and counts as 0 where a class is never predicted: {classes}.", classes=names)
    if beta == np.inf:
        return tr("Recall is 0/0 and counts as 0 where a class is never the true class: {classes}.", classes=names)
    return tr("F is 0/0 and counts as 0 where a class is neither predicted nor true: {classes}.", classes=names)


def _substitute(zero_division: Any) -> float:
    if isinstance(zero_division, str) and zero_division == "warn":
        return 0.0
    if isinstance(zero_division, Real) and (zero_division in (0, 1) or zero_division != zero_division):
        return float(zero_division)
    raise SettingError(f"zero_division must be 'warn', 0, 1 or NaN, not {zero_division!r}.")
