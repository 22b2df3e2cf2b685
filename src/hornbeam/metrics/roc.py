"""Scores of how well rows are ranked: ROC AUC, KS and average precision. Rows that tie always move together."""

import warnings
from collections.abc import Callable
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import listed
from hornbeam.data.weights import row_weights
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.metrics.counts import mean_of_defined
from hornbeam.metrics.inputs import (
    binary_position,
    check_choice,
    check_same_rows,
    class_labels,
    distinct_labels,
    number_columns,
)
from hornbeam.metrics.probabilities import column_of_class, read_probabilities


class Curve(NamedTuple):
    """TP and FP when rows that score at least the threshold are called positive.

    Thresholds fall from infinity through every distinct score, so TP and FP end at the two totals.
    """

    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray

    @property
    def called(self) -> np.ndarray:
        """The rows that are called positive at each threshold."""
        return self.tp + self.fp

    def events_among_top(self, rows: Any) -> Any:
        """The positive rows among so many of the highest. Rows that tie share their positives in proportion."""
        return np.interp(rows, self.called, self.tp)

    def capture(self, share: float) -> float:
        """The share of all positive rows that lie in this share of the rows, from the top."""
        return float(self.events_among_top(share * (self.tp[-1] + self.fp[-1])) / self.tp[-1])

    def ks(self) -> float:
        """The widest distance between the true and the false positive rate, NaN without rows on both sides."""
        if not (self.tp[-1] and self.fp[-1]):
            return np.nan
        return float(np.abs(self.tp / self.tp[-1] - self.fp / self.fp[-1]).max())

    def average_precision(self) -> float:
        """The precision at each threshold, weighted by its rise in recall. NaN without positive rows."""
        if not self.tp[-1]:
            return np.nan
        rises = np.flatnonzero(np.diff(self.tp)) + 1
        tp = self.tp[rises]
        return float((np.diff(tp, prepend=0) / tp[-1] * (tp / (tp + self.fp[rises]))).sum())

    def area(self, max_fpr: float = 1.0) -> float:
        """The area under the ROC curve, NaN without rows on both sides; a part of it is standardised."""
        if not (self.tp[-1] and self.fp[-1]):
            return np.nan
        tpr, fpr = self.tp / self.tp[-1], self.fp / self.fp[-1]
        if max_fpr == 1:
            return float(np.trapezoid(tpr, fpr))
        stop = fpr.searchsorted(max_fpr, "right")
        last = np.interp(max_fpr, fpr[stop - 1 : stop + 1], tpr[stop - 1 : stop + 1])
        share = np.trapezoid(np.append(tpr[:stop], last), np.append(fpr[:stop], max_fpr)) / max_fpr
        # McClish's correction: chance gives 0.5 and a perfect order 1, as for the whole curve.
        return float(0.5 + 0.5 * (share - max_fpr / 2) / (1 - max_fpr / 2))


def threshold_curve(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Curve:
    """The counts behind a ROC or precision-recall curve."""
    if weights is None:
        return _unweighted_curve(is_positive, scores)
    order = (-scores).argsort()
    ranked, weights = scores[order], weights[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(ranked) - 1)
    positive_weights = weights * is_positive[order]
    tp, fp = positive_weights.cumsum()[ends], (weights - positive_weights).cumsum()[ends]
    return Curve(np.append(np.inf, ranked[ends]), np.append(0, tp), np.append(0, fp))


def _unweighted_curve(is_positive: np.ndarray, scores: np.ndarray) -> Curve:
    """Sorting the values twice is faster than sorting their positions once. Arrays are reused for the same reason."""
    ranked = np.append(np.inf, scores)
    np.negative(ranked, out=ranked)
    ranked.sort()
    # Infinity comes first, so the position of a score's last row is also the number of rows down to it.
    called = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    thresholds = ranked if len(called) == len(ranked) else ranked[called]
    tp = np.bincount(thresholds.searchsorted(np.sort(-scores.compress(is_positive))), minlength=len(called))
    tp.cumsum(out=tp)
    return Curve(np.negative(thresholds, out=thresholds), tp, np.subtract(called, tp, out=called))


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The area under the ROC curve (AUC): the chance that a positive row scores above a negative one.

    A tie counts half. Without rows on both sides the area is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true classes.
    y_score : array-like of shape (n_rows,) or (n_rows, n_classes)
        For two classes, any score for the second in sorted order, or a column for each. For more classes, a column
        of probabilities for each.
    average : {"macro", "weighted", "micro"} or None, default="macro"
        With more than two classes: the mean of their scores, that mean weighted by their rows, the score of all
        cells pooled, or a score for each class.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    max_fpr : float, default=None
        For two classes: use only the curve up to this false positive rate, standardised so that chance is 0.5.
    multi_class : {"raise", "ovr", "ovo"}, default="raise"
        More than two classes need "ovr" (each against the rest) or "ovo" (every pair).
    labels : array-like, default=None
        The classes of all the columns, for when y_true lacks some.

    Returns
    -------
    float, or an ndarray if `average` is None
    """
    check_choice("average", average, ("macro", "weighted", "micro", None))
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (isinstance(max_fpr, Real) and 0 < float(max_fpr) <= 1):
        raise SettingError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}.")
    classes, codes, scores, weights = _read_scores(y_true, y_score, sample_weight)
    if len(classes) <= 2 and scores.shape[1] <= 2:
        area = threshold_curve(codes == 1, scores[:, -1], weights).area(max_fpr or 1.0)
    else:
        if max_fpr not in (None, 1):
            raise SettingError("max_fpr is for two classes only.")
        if multi_class == "raise":
            raise SettingError("With more than two classes, multi_class must be 'ovr' or 'ovo'.")
        labels = classes if labels is None else distinct_labels(labels, "labels")
        if (labels != np.sort(labels)).any():
            raise InputError(f"labels must be ordered, as the columns of y_score are, not {listed(labels)}.")
        columns = column_of_class(classes, labels, scores.shape[1], "y_score").take(codes)
        if not read_probabilities(y_score, len(codes), "y_score").sum_to_one:
            raise InputError("With more than two classes, each row of y_score must sum to one.")
        if multi_class == "ovr":
            area = _one_against_rest(Curve.area, columns, scores, weights, average)
        else:
            area = _pairwise(columns, scores, weights, average)
    if np.isnan(area).any():
        message = "ROC AUC is NaN: it needs rows of y_true both in and outside each class."
        warnings.warn(message, HornbeamWarning, stacklevel=2)
    return area


def ks_score(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """The Kolmogorov-Smirnov statistic (KS): the widest distance between two classes' cumulative shares.

    It runs from 0, where the classes score alike, to 1, where one threshold separates them. Without rows of both
    classes it is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true classes.
    y_score : array-like of shape (n_rows,) or (n_rows, 2)
        Any score for either class, or a column for each.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.

    Returns
    -------
    float
    """
    classes, codes, scores, weights = _read_scores(y_true, y_score, sample_weight)
    if len(classes) > 2 or scores.shape[1] > 2:
        raise InputError("KS is for two classes. For one class against the rest, pass y_true == label and its column.")
    ks = threshold_curve(codes == 1, scores[:, -1], weights).ks()
    if np.isnan(ks):
        warnings.warn("KS is NaN: it needs rows of y_true in both classes.", HornbeamWarning, stacklevel=2)
    return ks


def average_precision_score(
    y_true: Any, y_score: Any, *, average: str | None = "macro", pos_label: Any = 1, sample_weight: Any = None
) -> Any:
    """The area under the precision-recall curve: the precision at each threshold, weighted by its rise in recall.

    Chance gives the share of positive rows. Without positive rows the score is 0, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true classes.
    y_score : array-like of shape (n_rows,) or (n_rows, n_classes)
        Any score for `pos_label`, or a column for each class in sorted order.
    average : {"macro", "weighted", "micro"} or None, default="macro"
        With more than two classes: the mean of their scores, that mean weighted by their rows, the score of all
        cells pooled, or a score for each class.
    pos_label : label, default=1
        The positive one of two classes.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.

    Returns
    -------
    float, or an ndarray if `average` is None
    """
    check_choice("average", average, ("macro", "weighted", "micro", None))
    classes, codes, scores, weights = _read_scores(y_true, y_score, sample_weight)

    def score(curve: Curve) -> float:
        if curve.tp[-1]:
            return curve.average_precision()
        warnings.warn("Average precision counts as 0: y_true has no positive rows.", HornbeamWarning, stacklevel=3)
        return 0.0

    if len(classes) <= 2 and scores.shape[1] <= 2:
        positive = binary_position(pos_label, classes)
        column = 0 if positive == 0 and len(classes) == 2 else -1
        return score(threshold_curve(codes == positive, scores[:, column], weights))
    if pos_label != 1:
        raise SettingError("pos_label is for two classes only. average=None gives the score of each class.")
    if scores.shape[1] != len(classes):
        raise InputError(f"y_score needs a column for each of the classes {listed(classes)}, not {scores.shape[1]:,}.")
    return _one_against_rest(score, codes, scores, weights, average)


def _read_scores(
    y_true: Any, y_score: Any, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """The classes, each row's position among them, the scores as a table, and the weights."""
    classes, codes = class_labels(y_true, "y_true")
    scores = number_columns(y_score, "y_score")
    check_same_rows(len(codes), len(scores), "y_score")
    return classes, codes, scores, row_weights(sample_weight, len(codes))


def _one_against_rest(
    score: Callable[[Curve], float],
    columns: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None,
    average: str | None,
) -> Any:
    n_classes = scores.shape[1]
    if average == "micro":
        is_positive = columns[:, None] == np.arange(n_classes)
        shares = None if weights is None else np.repeat(weights / weights.max(), n_classes)
        return score(threshold_curve(is_positive.ravel(), scores.ravel(), shares))
    areas = np.array([score(threshold_curve(columns == k, scores[:, k], weights)) for k in range(n_classes)])
    if average == "weighted":
        return mean_of_defined(areas, np.bincount(columns, weights, n_classes))
    return areas if average is None else float(areas.mean())


def _pairwise(columns: np.ndarray, scores: np.ndarray, weights: np.ndarray | None, average: str | None) -> float:
    """Hand and Till's mean over the pairs of classes that occur."""
    check_choice("With multi_class='ovo', average", average, ("macro", "weighted"))
    support = np.bincount(columns, weights)
    rows_of = {k: np.flatnonzero(columns == k) for k in np.flatnonzero(support)}
    areas, sizes = [], []
    for pair in combinations(rows_of, 2):
        rows = np.concatenate([rows_of[k] for k in pair])
        pair_weights = None if weights is None else weights[rows]
        for k in pair:
            areas.append(threshold_curve(columns[rows] == k, scores[rows, k], pair_weights).area())
            sizes.append(support[list(pair)].sum() / support.sum())
    return mean_of_defined(np.array(areas), np.array(sizes) if average == "weighted" else None)
