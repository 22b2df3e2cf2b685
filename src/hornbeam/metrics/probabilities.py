"""Predicted probabilities: their checks, which class each column is for, and log loss."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import label_positions, listed
from hornbeam.data.weights import row_weights
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.metrics.inputs import check_same_rows, class_labels, distinct_labels, number_columns


class Probabilities(NamedTuple):
    table: np.ndarray  # rows by classes
    epsilon: float  # the precision of the type they came in

    @property
    def sum_to_one(self) -> bool:
        sums = np.einsum("ij->i", self.table)
        return bool(max(sums.max() - 1, 1 - sums.min()) <= max(self.epsilon**0.5, 1e-5))

    def with_complement(self) -> "Probabilities":
        """Two columns from the second class's alone."""
        return Probabilities(np.hstack([1 - self.table, self.table]), self.epsilon)

    def log_loss(self, columns: np.ndarray, weights: np.ndarray | None, normalize: bool = True) -> float:
        """`columns` holds each row's true class, or -1 for one without a column, whose probability is 0."""
        chances = self.table[np.arange(len(columns)), columns]
        chances[columns < 0] = 0
        losses = np.log(chances.clip(self.epsilon, 1 - self.epsilon, out=chances), out=chances)
        if weights is None:
            return -float(losses.mean() if normalize else losses.sum())
        return -float((losses * (weights / weights.sum() if normalize else weights)).sum())


def read_probabilities(values: Any, n_rows: int, name: str) -> Probabilities:
    table = number_columns(values, name)
    check_same_rows(n_rows, len(table), name)
    given = np.asarray(values[:1] if isinstance(values, list | tuple) else values).dtype
    epsilon = float(np.finfo(given if given in (np.float16, np.float32) else np.float64).eps)
    # A sum of shares may round to just above 1.
    ceiling = 1 + 8 * epsilon
    if table.min() < 0 or table.max() > ceiling:
        row, column = np.argwhere((table < 0) | (table > ceiling))[0]
        raise InputError(f"{name} must hold probabilities from 0 to 1, but row {row} has {table[row, column]}.")
    return Probabilities(table, epsilon)


def column_of_class(classes: np.ndarray, labels: np.ndarray, n_columns: int, name: str) -> np.ndarray:
    """The column for each class of y_true, where `labels` are the classes of all columns."""
    if len(labels) != n_columns:
        raise InputError(
            f"{name} is for {n_columns:,} classes, but the classes are {listed(labels)}. "
            "Name the class of each column with `labels`."
        )
    columns = label_positions(classes, labels)
    if columns.min() < 0:
        raise InputError(f"y_true holds {listed(classes[columns < 0])}, which `labels` lacks.")
    return columns


def log_loss(
    y_true: Any, y_proba: Any, *, normalize: bool = True, sample_weight: Any = None, labels: Any = None
) -> float:
    """The mean of -ln(probability of the true class), or the sum if `normalize` is false.

    `y_proba` has one column a class in sorted order, or for two classes only the second's. `labels` lists the
    classes when y_true lacks some. Probabilities are clipped to their type's epsilon, so the loss is finite.
    """
    classes, codes = class_labels(y_true, "y_true")
    probabilities = read_probabilities(y_proba, len(codes), "y_proba")
    if probabilities.table.shape[1] == 1:
        probabilities = probabilities.with_complement()
    elif not probabilities.sum_to_one:
        warnings.warn("The rows of y_proba do not sum to one.", HornbeamWarning, stacklevel=2)
    given = classes if labels is None else distinct_labels(labels, "labels")
    labels = np.sort(given)
    if (labels != given).any():
        message = f"labels is not sorted, but the columns of y_proba are taken in the order {listed(labels)}."
        warnings.warn(message, HornbeamWarning, stacklevel=2)
    columns = column_of_class(classes, labels, probabilities.table.shape[1], "y_proba")
    return probabilities.log_loss(columns.take(codes), row_weights(sample_weight, len(codes)), normalize)
