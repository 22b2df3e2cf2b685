"""The first reading of a partitioned table: the Schema and classes that the whole would get, and its cut points."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hornbeam.data.encoding import chosen_positions, learn_schema, naming_column
from hornbeam.data.labels import encode_labels, numeric_target, target_name
from hornbeam.data.limits import check_shape
from hornbeam.data.reading.cells import CellError
from hornbeam.data.reading.tables import open_table
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.data.weights import row_weights
from hornbeam.distributed.tasks import PartitionList, each, in_partition, merged, numbers_of
from hornbeam.distributed.values import LEFT_OUT, Bins, Contents
from hornbeam.errors import InputError
from hornbeam.learners.targets import class_target, number_target
from hornbeam.learners.training import check_length


@dataclass(frozen=True, eq=False)
class Survey:
    """What a table in partitions is: the `Table` that settings ask about, and how its values become ranks."""

    schema: Schema
    target_name: str | None
    classes: np.ndarray | None
    bins: list[Bins]  # by column
    sizes: list[int]  # by partition
    target_range: tuple[float, float]
    heaviest: float | None  # None without weights
    label_sets: tuple[np.ndarray, ...] = ()  # There is only one target.

    @property
    def width(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    @property
    def level_counts(self) -> np.ndarray:
        return np.array([len(column.levels) if column.kind is Kind.CATEGORY else 0 for column in self.schema.columns])

    @cached_property
    def first_rows(self) -> list[int]:
        """Each partition's place in the whole table."""
        return np.cumsum([0, *self.sizes[:-1]]).tolist()

    def without(self, names: list[str]) -> "Survey":
        """With these columns taken for identifiers."""
        columns = [Column(each.name, Kind.IDENTIFIER) if each.name in names else each for each in self.schema.columns]
        bins = [LEFT_OUT if name in names else own for name, own in zip(self.schema.names, self.bins, strict=True)]
        return replace(self, schema=replace(self.schema, columns=tuple(columns)), bins=bins)


class _Findings(NamedTuple):
    outline: Schema  # only its names count
    target_name: str | None
    contents: list[Contents]
    targets: np.ndarray  # the classes, or the lowest and highest numbers
    sizes: dict[int, int]
    heaviest: float | None


def partition_weights(sample_weight: object, n_rows: int, name: str = "sample_weight") -> np.ndarray | None:
    """`row_weights` for a part of the rows, which may well have no weight at all."""
    if sample_weight is None:
        return None
    weights = numeric_target(sample_weight, name)
    check_length(weights, name, n_rows)
    return row_weights(weights, n_rows, name) if weights.any() else weights


@contextmanager
def _in_column(name: str) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise naming_column(name, error) from None


def _survey(
    number: int,
    X: pd.DataFrame,
    y: pd.Series,
    sample_weight: pd.Series | None,
    classify: bool,
    categorical_features: Iterable[str | int] | None,
    max_bins: int,
) -> _Findings | None:
    if not len(X) and not len(y):
        return None
    with in_partition(number):
        table, outline = open_table(X), learn_schema(X.iloc[:1])[0]
        targets = class_target(y)[0] if classify else number_target([y])
        check_length(y, "y", len(X))
        weights = partition_weights(sample_weight, len(X))
    chosen, contents = chosen_positions(categorical_features, outline.names), []
    for position, name in enumerate(outline.names):
        with in_partition(number), _in_column(name):
            contents.append(Contents.of(name, table.read(position), position in chosen, max_bins))
    targets = targets if classify else np.array([targets.min(), targets.max()])
    heaviest = None if weights is None else float(weights.max())
    return _Findings(outline, target_name(y), contents, targets, {number: len(X)}, heaviest)


def take_survey(
    partitions: Sequence[PartitionList], classify: bool, categorical_features: Iterable[str | int] | None, max_bins: int
) -> Survey:
    """`partitions` are those of X, y and the weights."""

    def merge(first: _Findings, second: _Findings) -> _Findings:
        if first.outline.names != second.outline.names:
            raise InputError("The partitions of X do not all have the same columns in the same order.")
        contents = []
        for one, other in zip(first.contents, second.contents, strict=True):
            with _in_column(one.column.name):
                contents.append(one.merge(other))
        kinds = {first.targets.dtype.kind, second.targets.dtype.kind}
        is_alike = len(kinds) == 1 or kinds <= set("iuf")
        targets = np.concatenate((first.targets, second.targets), dtype=None if is_alike else object)
        return first._replace(
            contents=contents,
            targets=class_target(targets)[0] if classify else encode_labels(targets)[0][[0, -1]],
            sizes=first.sizes | second.sizes,
            heaviest=max(first.heaviest, second.heaviest or 0.0) if first.heaviest is not None else None,
        )

    numbers = numbers_of(partitions[0])
    categorical = None if categorical_features is None else tuple(categorical_features)
    found = merged(merge, each(_survey, numbers, *partitions, classify, categorical, max_bins))
    n_rows = sum(found.sizes.values()) if found else 0
    check_shape(n_rows, len(found.contents) if found else 1)
    if found.heaviest is not None:
        row_weights([found.heaviest], 1)
    chosen, columns, bins = chosen_positions(categorical, found.outline.names), [], []
    for position, contents in enumerate(found.contents):
        with _in_column(contents.column.name):
            column, column_bins = contents.settled(n_rows, position in chosen)
        columns.append(column)
        bins.append(column_bins)
    return Survey(
        schema=Schema(tuple(columns), found.outline.named, found.outline.numbered),
        target_name=found.target_name,
        classes=found.targets if classify else None,
        bins=bins,
        sizes=[found.sizes.get(number, 0) for number in numbers],
        target_range=(0.0, 0.0) if classify else tuple(found.targets.tolist()),
        heaviest=found.heaviest,
    )
