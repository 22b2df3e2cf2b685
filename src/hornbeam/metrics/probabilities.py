"""Predicted probabilities: their checks, which class each column is for, log loss and the Brier score."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import label_positions, listed
from hornbeam.data.weights import row_weights
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.language import tr
from hornbeam.metrics.inputs import binary_position, check_same_rows, class_labels, distinct_labels, number_columns

_CELLS_A_BLOCK = 1 << 18


class Probabilities(NamedTuple):
    """Predicted probabilities that have passed the checks."""

    table: np.ndarray  # rows by classes
    epsilon: float  # the precision of the type they came in

    @property
    def sum_to_one(self) -> bool:
        """Whether every row does, within rounding."""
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

    def brier(self, columns: np.ndarray, weights: np.ndarray | None, halved: bool | None = None) -> float:
        """The mean over the rows of the sum of squared errors. By default it is halved for two classes."""
        errors = (columns < 0).astype(float)
        step = max(1, _CELLS_A_BLOCK // self.table.shape[1])
        for first in range(0, len(columns), step):  # By blocks, so that thousands of classes need no second table.
            block = slice(first, first + step)
            misses = self.table[block] - (columns[block, None] == np.arange(self.table.shape[1]))
            errors[block] += np.einsum("ij,ij->i", misses, misses)
        if halved is None:
            halved = self.table.shape[1] <= 2
        return float(np.average(errors, weights=weights)) / (2 if halved else 1)


def read_probabilities(values: Any, n_rows: int, name: str) -> Probabilities:
    """The argument `name` as a table, if it has `n_rows` rows of numbers from 0 to 1."""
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


def named_columns(
    probabilities: Probabilities,
    named: np.ndarray | None,
    true_classes: np.ndarray,
    classes: np.ndarray,
    asked: int | None,
    notes: list[str],
) -> tuple[Probabilities, np.ndarray]:
    """The probabilities with a column for each of the model's classes, and those classes."""
    n_columns = probabilities.table.shape[1]
    if named is None:
        named = true_classes if len(true_classes) == n_columns > 1 else classes
    if n_columns == 1 and len(named) == 2:
        if asked is not None and label_positions(classes[[asked]], named)[0] == 0:
            named = named[::-1]
        notes.append(tr("The one column of proba is taken as the probability of {label}.", label=str(named[1])))
        return probabilities.with_complement(), named
    if n_columns != len(named):
        raise InputError(
            f"proba has {n_columns:,} columns, but the classes are {listed(named)}. "
            "Name the class of each column with `classes`, such as the model's `classes_`."
        )
    if not probabilities.sum_to_one:
        notes.append(tr("The rows of proba do not sum to one."))
    return probabilities, named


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
    """The mean of -ln(probability of the true class), also called cross-entropy. Lower is better.

    Probabilities are clipped to the epsilon of their type, so the loss is finite.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true classes.
    y_proba : array-like of shape (n_rows, n_classes) or (n_rows,)
        A column for each class in sorted order. For two classes, the second's column is enough.
    normalize : bool, default=True
        If false, give the sum over the rows.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    labels : array-like, default=None
        The classes of all the columns, for when y_true lacks some.

    Returns
    -------
    float
    """
    classes, codes = class_labels(y_true, "y_true")
    probabilities = read_probabilities(y_proba, len(codes), "y_proba")
    if probabilities.table.shape[1] == 1:
        probabilities = probabilities.with_complement()
    columns = _sorted_columns(probabilities, classes, labels)
    return probabilities.log_loss(columns.take(codes), row_weights(sample_weight, len(codes)), normalize)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The Brier score: the mean squared error of the probabilities. Lower is better.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true classes.
    y_proba : array-like of shape (n_rows, n_classes) or (n_rows,)
        A column for each class in sorted order. For two classes, the column of `pos_label` is enough.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    pos_label : label, default=None
        The class of a single column. By default it is the larger number; classes that are text need it.
    labels : array-like, default=None
        The classes of all the columns, for when y_true lacks some.
    scale_by_half : bool or "auto", default="auto"
        Whether to halve the sum over the classes, so that it runs from 0 to 1. "auto" does so for two classes.

    Returns
    -------
    float
    """
    if scale_by_half not in (True, False, "auto"):
        raise SettingError(f"scale_by_half must be True, False or 'auto', not {scale_by_half!r}.")
    classes, codes = class_labels(y_true, "y_true")
    probabilities = read_probabilities(y_proba, len(codes), "y_proba")
    if probabilities.table.shape[1] > 1:
        columns = _sorted_columns(probabilities, classes, labels)
    elif len(classes) > 2:
        raise InputError(f"y_proba has one column, but y_true has {len(classes):,} classes.")
    else:
        if pos_label is None:
            is_larger_number = classes.dtype.kind in "iuf" and classes[-1] not in (-1, 0)
            pos_label = classes[-1] if is_larger_number else 1
        columns = (np.arange(len(classes)) == binary_position(pos_label, classes)).astype(int)
        probabilities = probabilities.with_complement()
    halved = None if scale_by_half == "auto" else bool(scale_by_half)
    return probabilities.brier(columns.take(codes), row_weights(sample_weight, len(codes)), halved)


def _sorted_columns(probabilities: Probabilities, classes: np.ndarray, labels: Any) -> np.ndarray:
    """The column for each class of y_true. As in scikit-learn, the columns are in sorted order whatever `labels` is."""
    if not probabilities.sum_to_one:
        warnings.warn("The rows of y_proba do not sum to one.", HornbeamWarning, stacklevel=3)
    given = classes if labels is None else distinct_labels(labels, "labels")
    labels = np.sort(given)
    if (labels != given).any():
        message = f"labels is not sorted, but the columns of y_proba are taken in the order {listed(labels)}."
        warnings.warn(message, HornbeamWarning, stacklevel=3)
    return column_of_class(classes, labels, probabilities.table.shape[1], "y_proba")
