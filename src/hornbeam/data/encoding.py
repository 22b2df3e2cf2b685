"""From a user's table to columns of numbers: `learn_schema` in training, `encode` at prediction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from hornbeam.data.file_notes import with_file_notes
from hornbeam.data.inference import learn_column, may_round
from hornbeam.data.limits import MAX_ROWS
from hornbeam.data.reading.cells import NATIVE_REALS, CellError, CellTypeError
from hornbeam.data.reading.conversion import convert_column, unseen_in_column
from hornbeam.data.reading.matching import LevelIndex, match_names
from hornbeam.data.reading.tables import Table, open_table
from hornbeam.data.schema import Column, Kind, Level, Schema
from hornbeam.data.sparse import SparseColumns, is_sparse
from hornbeam.errors import InputError, InputTypeError, SettingError, did_you_mean

# One 1-D array for each column of a Schema: the transposed view of a 2-D array, a list, or a sparse matrix. They have
# any native real dtype but float16, and may be strided, read-only or the user's own memory. Missing is NaN.
# A column that is not needed may be all zeros.
Columns: TypeAlias = np.ndarray | list[np.ndarray] | SparseColumns

_ZERO = bytes(8)


def learn_schema(X: Any, categorical_features: Any = None) -> tuple[Schema, Columns]:
    """What the columns of a training table are, and their encoding. Floats are not searched for infinity."""
    if is_sparse(X):
        if categorical_features is not None:
            raise SettingError("categorical_features needs a dense table: a sparse matrix holds only numbers.")
        sparse = SparseColumns(X)
        return _plain_schema(len(sparse), Kind.NUMBER), sparse
    table = open_table(X)
    array = table.array
    if array is not None and categorical_features is None and array.dtype in NATIVE_REALS and not may_round(array):
        return _plain_schema(table.n_columns, Kind.BOOLEAN if array.dtype == bool else Kind.NUMBER), array.T

    named = table.names is not None and not table.numbered
    names = table.names if table.names and named else _plain_schema(table.n_columns, Kind.NUMBER).names
    if len(set(names)) < len(names):
        raise InputError(f"X has more than one column named {Counter(names).most_common(1)[0][0]!r}.")
    chosen = chosen_positions(categorical_features, names)
    columns = []
    encoded = []
    for position, name in enumerate(names):
        try:
            column, values = learn_column(name, table.read(position), position in chosen)
        except CellError as error:
            raise naming_column(name, error) from None
        if len(column.pandas_missing_levels) == 1 and values is not None and not np.isnan(values).any():
            column = replace(column, nan_level=column.pandas_missing_levels[0])
        columns.append(column)
        encoded.append(_zeros(table.n_rows) if values is None else values)
    return with_file_notes(Schema(tuple(columns), named, table.numbered), X, encoded), encoded


def encode(schema: Schema, X: Any, needed: Iterable[int] | None = None, *, owner: str = "the model") -> Columns:
    """New rows, encoded as the training table was.

    Only the `needed` positions are converted, but every column except identifiers must be there.
    `owner` is what an error calls the model.
    """
    if (
        type(X) is np.ndarray
        and schema.all_numbers
        and X.shape[1:] == (len(schema.columns),)
        and X.dtype in NATIVE_REALS
        and 0 < len(X) <= MAX_ROWS
    ):
        return X.T
    if is_sparse(X):
        sparse = SparseColumns(X)
        if not schema.all_numbers and any(column.kind not in (Kind.NUMBER, Kind.BOOLEAN) for column in schema.columns):
            raise InputError(f"A sparse matrix holds only numbers, and {owner} was fitted on other kinds of column.")
        _check_width(len(sparse), len(schema.columns), owner)
        return sparse

    table = open_table(X)
    sources = column_sources(schema, table, owner)
    if table.array is not None and schema.all_numbers and table.array.dtype in NATIVE_REALS:
        return table.array.T
    encoded = [_zeros(table.n_rows)] * len(sources)
    for position in range(len(sources)) if needed is None else needed:
        column = schema.columns[position]
        if column.kind is not Kind.IDENTIFIER:
            try:
                encoded[position] = convert_column(column, table.read(sources[position]))
            except CellError as error:
                raise naming_column(column.name, error) from None
    return encoded


def unseen_levels(schema: Schema, X: Any, needed: Iterable[int] | None = None) -> dict[str, dict[Level, int]]:
    """By column name, the levels that training never saw, commonest first, with their numbers of rows."""
    table = open_table(X)
    sources = column_sources(schema, table, "the model")
    found = {}
    for position in range(len(sources)) if needed is None else needed:
        column = schema.columns[position]
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            try:
                found[column.name] = unseen_in_column(column, table.read(sources[position]))
            except CellError as error:
                raise naming_column(column.name, error) from None
    return {name: levels for name, levels in found.items() if levels}


def count_unseen(schema: Schema, X: Any, needed: Iterable[int] | None = None) -> dict[str, int]:
    """By column name, how many rows hold a level that training never saw. Columns with none are left out."""
    return {name: sum(levels.values()) for name, levels in unseen_levels(schema, X, needed).items()}


@lru_cache(maxsize=16)
def _plain_schema(n_columns: int, kind: Kind) -> Schema:
    return Schema(tuple(Column(f"x{position}", kind) for position in range(n_columns)), named=False)


def _zeros(n_rows: int) -> np.ndarray:
    return np.ndarray(n_rows, np.float64, _ZERO, strides=(0,))


def naming_column(name: str, error: CellError) -> InputError:
    return (InputTypeError if isinstance(error, CellTypeError) else InputError)(f"Column {name!r} {error}")


def column_sources(schema: Schema, table: Table, owner: str) -> Sequence[int]:
    """Where each column of the schema is in the table."""
    n_columns = len(schema.columns)
    if table.names is not None and table.names != schema.names:
        if schema.named and (not table.numbered or not set(table.names).isdisjoint(schema.names)):
            return match_names(schema.names, table.names, schema.identifiers)
        if schema.numbered and not table.numbered:
            labels = [str(position) for position in range(n_columns)]
            if not set(labels).isdisjoint(table.names):
                left_out = (
                    label for label, name in zip(labels, schema.names, strict=True) if name in schema.identifiers
                )
                return match_names(labels, table.names, frozenset(left_out))
    _check_width(table.n_columns, n_columns, owner)
    return range(n_columns)


def _check_width(found: int, expected: int, owner: str) -> None:
    if found != expected:
        raise InputError(f"X has {found} features, but {owner} is expecting {expected} features as input.")


def chosen_positions(choice: Any, names: Sequence[str]) -> set[int]:
    """The columns that `categorical_features` picks."""
    if choice is None:
        return set()
    if isinstance(choice, str | bytes | dict) or not isinstance(choice, Iterable):
        raise SettingError(f"categorical_features must be a list of names, positions or booleans, not {choice!r}.")
    entries = list(choice)
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != len(names):
            raise SettingError(
                f"categorical_features is a mask of {len(entries)} booleans, but X has {len(names)} columns."
            )
        return {position for position, entry in enumerate(entries) if entry}
    index = LevelIndex(names)
    return {_chosen_position(entry, names, index) for entry in entries}


def _chosen_position(entry: Any, names: Sequence[str], index: LevelIndex) -> int:
    if isinstance(entry, str):
        position = index.find(entry)
        if position is None:
            raise SettingError(
                f"categorical_features names {str(entry)!r}, which is not a column of X." + did_you_mean(entry, names)
            )
        return position
    if isinstance(entry, bool) or not isinstance(entry, Integral):
        raise SettingError(f"categorical_features holds {entry!r}, which is neither a name nor a position.")
    if not -len(names) <= int(entry) < len(names):
        raise SettingError(f"categorical_features holds position {entry}, but X has {len(names)} columns.")
    return int(entry) % len(names)
