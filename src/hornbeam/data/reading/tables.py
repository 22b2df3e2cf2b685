"""Any X as a table whose columns are read one at a time."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from hornbeam.data.limits import check_shape
from hornbeam.data.reading.cells import Cells
from hornbeam.data.reading.forks import require_polars
from hornbeam.data.reading.frames import from_arrow, from_pandas, from_polars
from hornbeam.data.reading.objects import from_numpy, from_objects
from hornbeam.data.sparse import is_sparse
from hornbeam.errors import InputError, InputTypeError

_RESHAPE = "Reshape your data: X.reshape(1, -1) or [row] for a single row, X.reshape(-1, 1) for a single column."


@dataclass(slots=True)
class Table:
    n_rows: int
    n_columns: int
    read: Callable[[int], Cells]  # the column at a position
    names: tuple[str, ...] | None = None
    numbered: bool = False  # whether the names are only pandas' default labels 0, 1, ...
    array: np.ndarray | None = None  # the whole table, if it is one unmasked 2-D array

    def __post_init__(self) -> None:
        check_shape(self.n_rows, self.n_columns)


def open_table(X: Any) -> Table:
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if isinstance(X, list | tuple):
        return _from_rows(X)
    if _is_instance(X, "pandas", "DataFrame"):
        return _from_pandas(X)
    if _is_instance(X, "polars", "DataFrame"):
        return Table(X.height, X.width, lambda position: from_polars(X.to_series(position)), tuple(X.columns))
    if _is_instance(X, "pyarrow", "Table") or _is_instance(X, "pyarrow", "RecordBatch"):
        names = tuple(X.schema.names)
        return Table(X.num_rows, len(names), lambda position: from_arrow(X.column(position)), names)
    if _is_instance(X, "polars", "LazyFrame"):
        require_polars("Collecting a LazyFrame")
        return open_table(X.collect())
    if is_sparse(X):
        raise InputTypeError("X is a sparse matrix, which this call does not take. Pass X.toarray().")
    if isinstance(X, Mapping):
        return _from_named_columns(X)
    return _from_other(X)


def _is_instance(X: Any, library: str, class_name: str) -> bool:
    return isinstance(X, getattr(sys.modules.get(library), class_name, ()))


def _from_other(X: Any) -> Table:
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        is_known = frame.implementation.is_pandas() or frame.implementation.is_polars()
        return open_table(frame.to_native() if is_known else frame.to_arrow())
    if hasattr(X, "__array__"):
        return _from_array(np.asarray(X))
    if isinstance(X, Sequence) and not isinstance(X, str | bytes):
        return _from_rows(list(X))
    raise InputTypeError(
        f"X must be an array, a list of rows, or a pandas, Polars or Arrow table, not {type(X).__name__}."
    )


def _from_array(X: np.ndarray) -> Table:
    if X.dtype.names is not None and X.ndim == 1:
        return _from_named_columns({name: X[name] for name in X.dtype.names})
    if X.ndim != 2:
        raise InputError(f"X must have 2 dimensions, rows and columns, but its shape is {X.shape}. {_RESHAPE}")
    if type(X) is not np.ndarray and isinstance(X, np.ma.MaskedArray):
        return Table(X.shape[0], X.shape[1], lambda position: from_numpy(X[:, position]))
    array = np.asarray(X)
    return Table(X.shape[0], X.shape[1], lambda position: from_numpy(array[:, position]), array=array)


def _from_pandas(X: Any) -> Table:
    labels = X.columns.tolist()
    numbered = bool(labels) and type(labels[0]) is int and labels == list(range(len(labels)))
    # The private accessor takes 0.4 µs, where making a Series takes 7.
    get_array = getattr(X, "_get_column_array", lambda position: X.iloc[:, position].array)
    names = tuple(map(str, labels))
    return Table(len(X), len(names), lambda position: from_pandas(get_array(position)), names, numbered)


def _from_rows(rows: Sequence[Any]) -> Table:
    check_shape(len(rows), 1 if rows else 0)
    row_types = set(map(type, rows))
    if all(issubclass(row_type, Mapping) for row_type in row_types):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return Table(
            len(rows),
            len(keys),
            lambda position: from_objects([row.get(keys[position]) for row in rows]),
            tuple(map(str, keys)),
        )
    if all(_is_instance(row, "pandas", "Series") for row in rows):
        return _from_pandas(sys.modules["pandas"].DataFrame(list(rows)))
    if not row_types <= {list, tuple}:
        for number, row in enumerate(rows):
            if not _is_line(row):
                raise InputError(f"Row {number} of X is a {type(row).__name__}, not a list of cells. {_RESHAPE}")
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        number = next(number for number, row in enumerate(rows) if len(row) != width)
        raise InputError(f"Row {number} of X has {len(rows[number])} cells, but row 0 has {width}.")
    if row_types == {np.ndarray} and len({row.dtype for row in rows}) == 1:
        return _from_array(np.array(rows))
    if set(map(type, chain.from_iterable(rows))) <= {float, int}:
        array = np.array(rows)
        # Larger integers may have been rounded beside floats, and are read column by column.
        if array.dtype.kind != "O" and not (np.abs(array) >= 2**53).any():
            return _from_array(array)
    columns = list(zip(*rows, strict=True))
    return Table(len(rows), width, lambda position: from_objects(columns[position]))


def _from_named_columns(X: Mapping[Any, Any]) -> Table:
    names = tuple(map(str, X))
    columns = list(X.values())
    for name, column in zip(names, columns, strict=True):
        if not _is_line(column):
            raise InputError(f"Column {name!r} is not a list of cells. Pass a single row as [row].")
        if len(column) != len(columns[0]):
            raise InputError(f"Column {name!r} has {len(column)} rows, but {names[0]!r} has {len(columns[0])}.")
    n_rows = len(columns[0]) if columns else 0
    return Table(n_rows, len(names), lambda position: _from_line(columns[position]), names)


def _is_line(value: Any) -> bool:
    """Whether the value is a row or column of cells."""
    if isinstance(value, str | bytes | Mapping):
        return False
    return isinstance(value, Sequence) or (hasattr(value, "__array__") and np.ndim(value) == 1)


def _from_line(column: Any) -> Cells:
    if _is_instance(column, "pandas", "Series"):
        return from_pandas(column.array)
    if _is_instance(column, "polars", "Series"):
        return from_polars(column)
    if _is_instance(column, "pyarrow", "Array") or _is_instance(column, "pyarrow", "ChunkedArray"):
        return from_arrow(column)
    return from_numpy(column) if isinstance(column, np.ndarray) else from_objects(list(column))
