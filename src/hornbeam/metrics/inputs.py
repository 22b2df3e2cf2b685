"""Checks and conversions that the scores share."""

from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.labels import encode_labels, label_positions, listed, numeric_target
from hornbeam.errors import InputError, SettingError


def check_choice(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    """Refuse a value of the option `name` that is not among its choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def checked_beta(beta: Any) -> float:
    """The beta of an F score, if it is a number from 0 up."""
    if not isinstance(beta, Real) or not float(beta) >= 0:
        raise SettingError(f"beta must be a number from 0 to infinity, not {beta!r}.")
    return float(beta)


def check_same_rows(n_true: int, n_other: int, name: str) -> None:
    """Refuse the argument `name` if it has another number of rows than y_true."""
    if n_true != n_other:
        raise InputError(f"y_true has {n_true:,} rows, but {name} has {n_other:,}.")


def has_fractions(values: np.ndarray) -> bool:
    """Whether any value is a number that is not whole."""
    if values.dtype.kind == "O":
        return any(hasattr(value, "__floor__") and value % 1 != 0 for value in values)
    return values.dtype.kind == "f" and bool((values != np.floor(values)).any())


def class_labels(y: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """`encode_labels`, refusing fractions: those are probabilities or amounts given by mistake."""
    classes, codes = encode_labels(y, name)
    if has_fractions(classes):
        raise InputError(f"{name} holds continuous values, {listed(classes)}, but this score needs classes.")
    return classes, codes


def distinct_labels(labels: Any, name: str) -> np.ndarray:
    """The labels in the order given."""
    classes, codes = encode_labels(labels, name)
    if len(classes) != len(codes):
        raise InputError(f"{name} must be unique, but repeats {listed(classes[np.bincount(codes) > 1])}.")
    return classes[codes]


def binary_position(pos_label: Any, classes: np.ndarray) -> int:
    """The position of `pos_label` among one or two classes; -1 if the only class is another."""
    label = distinct_labels([pos_label], "pos_label")
    position = int(label_positions(label, classes)[0])
    if position < 0 and len(classes) == 2:
        raise InputError(f"pos_label={listed(label)[1:-1]} is not a valid label: set it to one of {listed(classes)}.")
    return position


def united(classes: np.ndarray, others: np.ndarray, name: str) -> np.ndarray:
    """The sorted classes of y_true, with those of the argument `name` added."""
    added = others[label_positions(others, classes) < 0]
    if not len(added):
        return classes
    kinds = {classes.dtype.kind, added.dtype.kind}
    alike = len(kinds) == 1 or kinds <= set("biuf")
    try:
        return encode_labels(np.concatenate([classes, added], dtype=None if alike else object))[0]
    except InputError:
        raise InputError(
            f"y_true and {name} hold labels of different types: {listed(classes)} and {listed(others)}."
        ) from None


def number_columns(values: Any, name: str) -> np.ndarray:
    """A vector or table of finite numbers as a float64 matrix, rows by columns."""
    if isinstance(values, list | tuple) and values and np.ndim(values[0]):
        values = np.array(values, dtype=object)
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return numeric_target(values, name)[:, None]
    table = np.asanyarray(values)
    if table.ndim != 2:
        raise InputError(f"{name} must be a dense table, not {type(values).__name__}.")
    is_numeric = type(table) is np.ndarray and len(table) and table.dtype.kind in "biuf"
    if is_numeric and np.isfinite([table.min(), table.max()]).all():
        return table.astype(np.float64, copy=False)
    return np.column_stack([numeric_target(column, name) for column in table.T])
