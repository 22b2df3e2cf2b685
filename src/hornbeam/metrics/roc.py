"""The ROC curve and the area under it."""

import warnings
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import listed
from hornbeam.data.weights import row_weights
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.metrics.counts import mean_of_defined
from hornbeam.metrics.inputs import (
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
    falling = -scores
    order = None if weights is None else falling.argsort()
    ranked = np.sort(falling) if order is None else falling[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(ranked) - 1)
    if weights is None:
        # Sorting values twice is faster than sorting their positions once.
        steps = ranked[ends].searchsorted(np.sort(falling.compress(is_positive)))
        tp = np.bincount(steps, minlength=len(ends)).cumsum()
        fp = ends + 1 - tp
    else:
        weights = weights[order]
        positive_weights = weights * is_positive[order]
        tp, fp = positive_weights.cumsum()[ends], (weights - positive_weights).cumsum()[ends]
    return Curve(np.append(np.inf, -ranked[ends]), np.append(0, tp), np.append(0, fp))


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
    """The chance that a positive row scores above a negative one, a tie counting half.

    For two classes, `y_score` is any score for the second in sorted order, or a column for each. For more it
    has a column of probabilities a class, and `multi_class` is "ovr" (each against the rest) or "ovo" (every
    pair). Without rows on both sides the area is NaN, with a warning.
    """
    check_choice("average", average, ("macro", "weighted", "micro", None))
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (isinstance(max_fpr, Real) and 0 < float(max_fpr) <= 1):
        raise SettingError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}.")
    classes, codes = class_labels(y_true, "y_true")
    scores = number_columns(y_score, "y_score")
    check_same_rows(len(codes), len(scores), "y_score")
    weights = row_weights(sample_weight, len(codes))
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
        area = (_one_against_rest if multi_class == "ovr" else _pairwise)(columns, scores, weights, average)
    if np.isnan(area).any():
        message = "ROC AUC is NaN: it needs rows of y_true both in and outside each class."
        warnings.warn(message, HornbeamWarning, stacklevel=2)
    return area


def _one_against_rest(columns: np.ndarray, scores: np.ndarray, weights: np.ndarray | None, average: str | None) -> Any:
    n_classes = scores.shape[1]
    if average == "micro":
        is_positive = columns[:, None] == np.arange(n_classes)
        shares = None if weights is None else np.repeat(weights / weights.max(), n_classes)
        return threshold_curve(is_positive.ravel(), scores.ravel(), shares).area()
    areas = np.array([threshold_curve(columns == k, scores[:, k], weights).area() for k in range(n_classes)])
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
