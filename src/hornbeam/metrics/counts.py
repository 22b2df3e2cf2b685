"""The counts from which every score of predicted classes follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import label_positions
from hornbeam.data.weights import row_weights
from hornbeam.metrics.inputs import check_same_rows, united


class Outcomes(NamedTuple):
    """Rows, or their weight, with each class in turn taken as positive."""

    tp: np.ndarray
    tn: np.ndarray
    fp: np.ndarray
    fn: np.ndarray

    @property
    def support(self) -> np.ndarray:
        """The rows that truly belong to each class."""
        return self.tp + self.fn

    def pooled(self) -> "Outcomes":
        """All classes as one, for a micro average."""
        return Outcomes(*(amounts.sum(keepdims=True) for amounts in self))

    def fbeta(self, beta: float) -> np.ndarray:
        """F of each class, NaN where it is 0/0. Beta 0 gives precision, and infinity recall."""
        support, predicted, square = self.support, self.tp + self.fp, beta * beta
        # F = (1 + b²) tp / (b² support + predicted). Scaling by a power of two is exact, and avoids overflow.
        scale = 0.5 ** int(np.frexp(1 + square)[1])
        of_support, of_predicted = (1.0, 0.0) if square == np.inf else (square * scale, scale)
        defined = ((support > 0) & (beta > 0)) | ((predicted > 0) & (beta < np.inf))
        scores = np.where(defined, 0.0, np.nan)
        denominator = of_support * support + of_predicted * predicted
        return np.divide((of_support + of_predicted) * self.tp, denominator, out=scores, where=self.tp > 0)


@dataclass(frozen=True, eq=False)
class Counts:
    """The occupied cells of a confusion matrix, so memory never grows with the square of the classes.

    Everything else is a sum over cells: the counts of several folds or partitions are their cells together.
    """

    classes: np.ndarray
    true: np.ndarray  # each cell's true class, as a position
    predicted: np.ndarray
    amounts: np.ndarray  # rows as int64, or their weight as float64

    @property
    def correct(self) -> float:
        """The rows whose predicted class is the true one."""
        return float(self.amounts[self.true == self.predicted].sum())

    @property
    def accuracy(self) -> float:
        """The share of the rows that are correct."""
        return self.correct / float(self.amounts.sum())

    def with_classes(self, classes: np.ndarray) -> "Counts":
        """The same cells among more classes."""
        positions = label_positions(self.classes, classes)
        return Counts(classes, positions[self.true], positions[self.predicted], self.amounts)

    def merge(self, other: "Counts") -> "Counts":
        """The counts of both sets of rows."""
        classes = united(self.classes, other.classes, "another part of it")
        both = self.with_classes(classes), other.with_classes(classes)
        keys = np.concatenate([part.true * len(classes) + part.predicted for part in both])
        cells, places = np.unique(keys, return_inverse=True)
        amounts = np.bincount(places, np.append(self.amounts, other.amounts)).astype(self.amounts.dtype)
        return Counts(classes, cells // len(classes), cells % len(classes), amounts)

    def outcomes(self, positions: np.ndarray) -> Outcomes:
        """The outcomes of the classes at these positions; -1 stands for a class that never occurs."""
        return Outcomes(*self._outcomes[:, positions])

    def matrix(self, positions: np.ndarray) -> np.ndarray:
        """The confusion matrix, true by predicted, of the classes at these positions."""
        places = np.full(len(self.classes) + 1, -1)
        places[positions] = np.arange(len(positions))
        rows, columns = places[self.true], places[self.predicted]
        wanted = (rows >= 0) & (columns >= 0)
        matrix = np.zeros((len(positions), len(positions)), dtype=self.amounts.dtype)
        np.add.at(matrix, (rows[wanted], columns[wanted]), self.amounts[wanted])
        return matrix

    @cached_property
    def _outcomes(self) -> np.ndarray:
        size = len(self.classes) + 1
        hits = self.amounts * (self.true == self.predicted)
        tp = np.bincount(self.true, hits, size)
        fn = np.bincount(self.true, self.amounts - hits, size)
        fp = np.bincount(self.predicted, self.amounts - hits, size)
        # Subtracting from the total instead would lose light rows beside heavy ones.
        tn = _sum_of_others(tp) + np.maximum(_sum_of_others(fp) - fn, 0)
        return np.array([tp, tn, fp, fn], dtype=self.amounts.dtype)


def count(true: tuple[np.ndarray, np.ndarray], predicted: tuple[np.ndarray, np.ndarray], sample_weight: Any) -> Counts:
    """Count pairs of labels, each side given as `encode_labels` returns it."""
    (true_classes, true_codes), (predicted_classes, predicted_codes) = true, predicted
    check_same_rows(len(true_codes), len(predicted_codes), "y_pred")
    weights = row_weights(sample_weight, len(true_codes))
    classes = united(true_classes, predicted_classes, "y_pred")
    width = len(predicted_classes)
    keys = np.multiply(true_codes, width, dtype=np.int64)
    keys += predicted_codes
    if len(true_classes) * width <= max(len(keys), 4096):
        amounts = np.bincount(keys, weights)
        cells = np.flatnonzero(amounts)
        amounts = amounts[cells]
    else:
        cells, keys = np.unique(keys, return_inverse=True)
        amounts = np.bincount(keys, weights)
    rows = label_positions(true_classes, classes)[cells // width]
    return Counts(classes, rows, label_positions(predicted_classes, classes)[cells % width], amounts)


def mean_of_defined(scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean of the scores that are not NaN, unweighted if those have no weight."""
    defined = ~np.isnan(scores)
    if not defined.any():
        return np.nan
    if weights is None or not weights[defined].any():
        return float(scores[defined].mean())
    return float((scores[defined] * weights[defined]).sum() / weights[defined].sum())


def _sum_of_others(amounts: np.ndarray) -> np.ndarray:
    others = np.zeros(len(amounts))
    others[1:] += amounts[:-1].cumsum()
    others[:-1] += amounts[:0:-1].cumsum()[::-1]
    return others
