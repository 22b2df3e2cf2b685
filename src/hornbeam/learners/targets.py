"""A user's `y` as the engine's target: class codes, numbers, or the indicators of several targets' classes."""

from typing import Any

import numpy as np

from hornbeam.data.labels import as_array, encode_labels, numeric_target
from hornbeam.data.sparse import is_sparse
from hornbeam.errors import InputError, InputTypeError

MAX_CLASSES = 10_000
MAX_TARGET = 1e150  # A variance must fit in a float.
# A full tree on noise has about two nodes a row, each with a float for every class.
_MANY_CLASSES, _MAX_CLASS_CELLS = 1000, 200_000_000


def target_columns(y: Any) -> list[Any]:
    """Each column of a `y` that has several; otherwise `y` alone."""
    if is_sparse(y):
        raise InputTypeError("A sparse y is not supported: pass y.toarray().")
    if isinstance(y, list | tuple) and len(y) and np.ndim(y[0]) == 1:
        y = as_array(y) if len(set(map(len, y))) == 1 else np.array(y, dtype=object)
    elif not hasattr(y, "shape") and hasattr(y, "__array__"):
        y = np.asarray(y)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return [y]
    if hasattr(y, "iloc"):
        return [y.iloc[:, position] for position in range(shape[1])]
    return y.columns if hasattr(y, "num_columns") else [y[:, position] for position in range(shape[1])]


def class_target(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's code."""
    classes, codes = encode_labels(y)
    if classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
        raise InputError(
            f"Unknown label type: continuous. The target holds fractions such as "
            f"{classes[classes != np.floor(classes)][0]}: use regression, or give the classes as text."
        )
    check_class_count(len(classes), len(codes), "The target", "use regression")
    return classes, codes


def check_class_count(n_classes: int, n_rows: int, subject: str, remedy: str) -> None:
    if n_classes > MAX_CLASSES:
        excess = f"classes, and the limit is {MAX_CLASSES:,}"
    elif n_classes > _MANY_CLASSES and n_classes * n_rows > _MAX_CLASS_CELLS:
        excess = f"classes in {n_rows:,} rows, and the limit of their product is {_MAX_CLASS_CELLS:,}"
    else:
        return
    raise InputError(f"{subject} has {n_classes:,} {excess}. If it is a quantity, {remedy}.")


def indicator_target(columns: list[Any]) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Each target's classes; and for each row a cell a class, which is 1 over the number of targets for its own."""
    label_sets, codes = zip(*map(class_target, columns), strict=True)
    if any(labels.dtype.kind not in "biufUO" for labels in label_sets):
        raise InputError("The classes of several targets must be numbers, booleans or text.")
    sizes, n_rows = np.array([len(labels) for labels in label_sets]), len(codes[0])
    check_class_count(int(sizes.sum()), n_rows, "y", "use regression")
    indicators = np.zeros((n_rows, sizes.sum()))
    indicators[np.arange(n_rows)[:, None], np.column_stack(codes) + sizes.cumsum() - sizes] = 1 / len(columns)
    return label_sets, indicators


def number_target(columns: list[Any], name: str = "y") -> np.ndarray:
    """As (rows, outputs)."""
    outputs = [numeric_target(column, name) for column in columns]
    target = outputs[0][:, None] if len(outputs) == 1 else np.column_stack(outputs)
    if max(target.max(), -target.min()) > MAX_TARGET:
        largest = target.flat[np.abs(target).argmax()]
        raise InputError(f"{name} holds {largest:g}, and the limit is {MAX_TARGET:g}: rescale it.")
    return target
