"""A table and its target, checked, encoded and ranked once for any number of fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.data.encoding import encode, learn_schema
from hornbeam.data.folds import Folding
from hornbeam.data.labels import encode_labels, label_positions, numeric_target, target_name
from hornbeam.data.matrix import take_rows
from hornbeam.data.ranking import RankedTable, rank_table
from hornbeam.data.schema import Schema
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError
from hornbeam.pruning.held_out import HeldOut

MAX_CLASSES = 10_000
MAX_TARGET = 1e150  # A variance must fit in a float.
# Sums of weights are squared, so weights beyond these are all scaled by one power of two.
_WEIGHT_RANGE = 1e-30, 1e30


@dataclass(frozen=True, eq=False)
class Training:
    schema: Schema
    table: RankedTable
    target_name: str | None
    classes: np.ndarray | None  # None in regression
    target: np.ndarray  # int32 class codes, or float64 (rows, outputs)
    weights: np.ndarray | None
    folding: Folding

    @property
    def width(self) -> int:
        """The number of classes or outputs."""
        return self.target.shape[1] if self.classes is None else len(self.classes)

    def all_rows(self) -> np.ndarray:
        return np.arange(len(self.target))

    def held_out(self, rows: np.ndarray) -> HeldOut:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        return HeldOut(take_rows(self.table.values, rows), self.target[rows], weights)

    def other_rows(self, X: Any, y: Any, sample_weight: Any = None) -> HeldOut:
        """Validation rows from another table."""
        columns = encode(self.schema, X)
        if self.classes is None:
            target = _numbers(y, "y_val")
        else:
            labels, codes = encode_labels(y, "y_val")
            positions = label_positions(labels, self.classes)
            if positions.max() < 0:
                raise InputError("y_val holds none of the classes in y.")
            target = np.where(positions < 0, len(self.classes), positions)[codes]
        check_length(target, "y_val", len(columns[0]), "X_val")
        weights = row_weights(sample_weight, len(target), "sample_weight_val")
        return HeldOut(columns, target, np.ones(len(target)) if weights is None else weights.copy())


def prepare(
    X: Any,
    y: Any,
    *,
    classify: bool,
    sample_weight: Any = None,
    categorical_features: Any = None,
    groups: Any = None,
    times: Any = None,
    threads: int = 1,
    schema: Schema | None = None,
) -> Training:
    """`groups` and `times` have a value for each row, of any type that sorts; see Folding.

    With a model's `schema`, the columns are read as that model reads them, and a level that is new to it is missing.
    """
    schema, columns = learn_schema(X, categorical_features) if schema is None else (schema, encode(schema, X))
    n_rows = len(columns[0])
    classes, target = _classes(y) if classify else (None, _numbers(y, "y"))
    check_length(target, "y", n_rows)
    weights = row_weights(sample_weight, n_rows)
    if weights is not None and not _WEIGHT_RANGE[0] < weights.max() < _WEIGHT_RANGE[1]:
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    folding = Folding(
        target if classify else None,
        _codes(groups, "groups", n_rows),
        _codes(times, "times", n_rows),
        weights,
    )
    return Training(schema, rank_table(schema, columns, threads), target_name(y), classes, target, weights, folding)


def _classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    classes, codes = encode_labels(y)
    if classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
        raise InputError(
            f"Unknown label type: continuous. The target holds fractions such as "
            f"{classes[classes != np.floor(classes)][0]}: use regression, or give the classes as text."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The target has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, use regression."
        )
    return classes, codes


def _numbers(y: Any, name: str) -> np.ndarray:
    target = numeric_target(y, name)
    if max(target.max(), -target.min()) > MAX_TARGET:
        raise InputError(
            f"{name} holds {target[np.abs(target).argmax()]:g}, and the limit is {MAX_TARGET:g}: rescale it."
        )
    return target[:, None]


def _codes(values: Any, name: str, n_rows: int) -> np.ndarray | None:
    if values is None:
        return None
    codes = encode_labels(values, name)[1]
    check_length(codes, name, n_rows)
    return codes


def check_length(values: np.ndarray, name: str, n_rows: int, table: str = "X") -> None:
    if len(values) != n_rows:
        raise InputError(
            f"{table} and {name} have inconsistent numbers of samples: {n_rows:,} and {len(values):,} rows."
        )
