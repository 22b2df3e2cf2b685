"""A Polars frame that carries notes on how its file was written; see data/file_notes.py."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import polars as pl

from hornbeam.data.file_notes import file_notes
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions

# The methods that lead from a table to the X that is fitted.
_SELECTING_METHODS = (
    *("__getitem__", "cast", "clone", "drop", "drop_nans", "drop_nulls", "fill_nan", "fill_null", "filter"),
    *("gather_every", "head", "hstack", "join", "limit", "rechunk", "remove", "rename", "reverse", "sample"),
    *("select", "slice", "sort", "tail", "to_pandas", "unique", "vstack", "with_columns", "with_row_index"),
)


class NotedFrame(pl.DataFrame):
    """Polars has no place for a frame's metadata, so this adds the `attrs` that pandas has."""

    attrs: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _noted, (pl.DataFrame(self.get_columns()), getattr(self, "attrs", {}))


def with_notes(frame: pl.DataFrame, typer: ColumnTyper, options: FileOptions) -> pl.DataFrame:
    """A plain frame, unless the user gave options that later files will need."""
    if options.na is None and not (options.decimal or options.date_order or options.remembered):
        return frame
    columns = tuple(typer.with_decisions(Column(name, _kind(dtype))) for name, dtype in frame.schema.items())
    return _noted(frame, file_notes(Schema(columns, named=True, file_options=options.remembered)))


def _kind(dtype: pl.DataType) -> Kind:
    if dtype in (pl.String, pl.Enum):
        return Kind.CATEGORY
    if dtype in (pl.Date, pl.Datetime):
        return Kind.DATE
    return Kind.BOOLEAN if dtype == pl.Boolean else Kind.NUMBER


def _noted(result: Any, attrs: dict[str, Any]) -> Any:
    """A Polars or pandas frame with the notes; anything else as it is."""
    if isinstance(result, pl.DataFrame):
        result = NotedFrame(result)
    elif not hasattr(result, "attrs"):
        return result
    result.attrs = attrs
    return result


def _keeping_notes(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def keeping(self: NotedFrame, *arguments: Any, **keywords: Any) -> Any:
        return _noted(method(self, *arguments, **keywords), getattr(self, "attrs", {}))

    return keeping


for _name in _SELECTING_METHODS:
    setattr(NotedFrame, _name, _keeping_notes(getattr(pl.DataFrame, _name)))
