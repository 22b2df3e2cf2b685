"""A table and its target, checked, encoded and ranked once for any number of fits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.encoding import encode, learn_schema
from hornbeam.data.folds import Folding
from hornbeam.data.labels import check_index, encode_labels, label_positions, target_name
from hornbeam.data.matrix import count_rows, take_rows
from hornbeam.data.ranking import RankedTable, rank_table
from hornbeam.data.repeats import find_repeats
from hornbeam.data.schema import Schema
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError
from hornbeam.learners.targets import class_target, indicator_target, number_target, target_columns
from hornbeam.pruning.held_out import HeldOut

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
    label_sets: tuple[np.ndarray, ...] = ()  # the classes of several targets, whose indicators are then the outputs

    @property
    def width(self) -> int:
        """The number of classes or outputs."""
        return self.target.shape[1] if self.classes is None else len(self.classes)

    @property
    def n_rows(self) -> int:
        return len(self.target)

    @property
    def level_counts(self) -> np.ndarray:
        return level_counts(self.table)

    @cached_property
    def target_range(self) -> tuple[float, float]:
        target = self.target if self.weights is None else self.target[self.weights > 0]
        return float(target.min()), float(target.max())

    def all_rows(self) -> np.ndarray:
        return np.arange(len(self.target))

    def with_repeats(self, rows: np.ndarray | None = None) -> "Training":
        """The same table, with any copies among `rows` kept in one fold and in one bag of a forest."""
        if self.folding.repeats is not None:
            return self
        return replace(self, folding=replace(self.folding, repeats=find_repeats(self.table, self.target, rows)))

    def held_out(self, rows: np.ndarray) -> HeldOut:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        return HeldOut(take_rows(self.table.values, rows), self.target[rows], weights)

    def other_rows(self, X: Any, y: Any, sample_weight: Any = None) -> HeldOut:
        """Validation rows from another table."""
        if self.label_sets:
            raise InputError("X_val needs a single target of classes. With several, use validation_fraction.")
        check_index(X, y_val=y, sample_weight_val=sample_weight)
        columns = encode(self.schema, X)
        if self.classes is None:
            target = number_target(target_columns(y), "y_val")
        else:
            labels, codes = encode_labels(y, "y_val")
            positions = label_positions(labels, self.classes)
            if positions.max() < 0:
                raise InputError("y_val holds none of the classes in y.")
            target = np.where(positions < 0, len(self.classes), positions)[codes]
        if target.shape[1:] != self.target.shape[1:]:
            raise InputError("y_val must have as many columns as y.")
        check_length(target, "y_val", count_rows(columns), "X_val")
        weights = row_weights(sample_weight, len(target), "sample_weight_val")
        return HeldOut(columns, target, np.ones(len(target)) if weights is None else weights.copy())


def level_counts(table: RankedTable) -> np.ndarray:
    """The number of levels of each column that is a category, and 0 for the others."""
    return np.where(table.columns["is_category"], table.columns["n_values"], 0)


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
    several_targets: bool = False,
) -> Training:
    """`groups` and `times` have a value for each row, of any type that sorts; see Folding.

    With a model's `schema`, the columns are read as that model reads them, and a level that is new to it is missing.
    """
    check_index(X, y=y, sample_weight=sample_weight, groups=groups)
    schema, columns = learn_schema(X, categorical_features) if schema is None else (schema, encode(schema, X))
    n_rows, targets = count_rows(columns), target_columns(y) if several_targets else [y]
    classes = None
    label_sets: tuple[np.ndarray, ...] = ()
    if not classify:
        target = number_target(targets)
    elif len(targets) == 1:
        classes, target = class_target(targets[0])
    else:
        label_sets, target = indicator_target(targets)
    check_length(target, "y", n_rows)
    weights = row_weights(sample_weight, n_rows)
    if weights is not None and (exponent := weight_exponent(weights.max())):
        weights = np.ldexp(weights, -exponent)
    folding = Folding(
        None if classes is None else target,
        _codes(groups, "groups", n_rows),
        _codes(times, "times", n_rows),
        weights,
    )
    return Training(
        schema, rank_table(schema, columns, threads), target_name(y), classes, target, weights, folding, label_sets
    )


def weight_exponent(heaviest: float) -> int:
    """The power of two that all weights are divided by."""
    return 0 if _WEIGHT_RANGE[0] < heaviest < _WEIGHT_RANGE[1] else int(np.frexp(heaviest)[1])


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
