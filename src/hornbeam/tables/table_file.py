"""A table file of any format, as cells or as a typed frame."""

import io
import os
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from hornbeam.data.reading.matching import LevelIndex, fold
from hornbeam.errors import HornbeamWarning, InputError, SettingError, did_you_mean
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.delimited import read_delimited
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import (
    HEAD_ROWS,
    Notify,
    Sheet,
    column_names,
    is_unnamed,
    looks_like_data,
    trimmed,
    without_padding,
)
from hornbeam.tables.sources import Format, as_utf8, encoding_of, format_of, read_bytes, source_name


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    na: str | Sequence[str] | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: str | Sequence[str] = (),
) -> pl.DataFrame:
    """A CSV, TSV, Excel or Parquet file as a typed Polars frame, read as the command line reads it.

    The keywords are the command line's options of the same names, and its notices come as HornbeamWarning.
    """
    notices: list[str] = []
    options = FileOptions(sheet, encoding, separator, header, None if na is None else _listed(na), decimal, date_order)
    cells = read_sheet(path, options, notices.append, as_text=_listed(categorical))
    as_text = {find_column(cells, name, "categorical") for name in _listed(categorical)}
    frame = ColumnTyper(cells, options, notices.append).inferred(cells.frame.columns, as_text)
    for notice in notices:
        warnings.warn(notice, HornbeamWarning, stacklevel=2)
    return frame


def read_sheet(
    path: str | os.PathLike[str],
    options: FileOptions,
    notify: Notify,
    as_text: Collection[str] | None = (),
    as_numbers: Collection[str] = (),
) -> Sheet:
    """The cells of a file. The columns named in `as_text`, or all if that is None, keep their spelling.

    Those in `as_numbers` are known to be numbers, which makes them faster to read.
    """
    source = source_name(path)
    types = {fold(name): float for name in as_numbers} | {fold(name): str for name in as_text or ()}
    try:
        sheet = _read(path, options, notify, lambda name: str if as_text is None else types.get(fold(name)))
        if sheet.is_typed:
            return sheet
        header_row = sheet.rows[0] - 1
        sheet = trimmed(sheet, notify)
    except InputError as error:
        raise type(error)(f"Cannot read {source}: {error}") from None
    names = sheet.frame.columns
    is_odd = header_row > 1 or any(map(is_unnamed, names[1:]))
    if sheet.has_names and ((is_data := looks_like_data(names, sheet.frame.head(HEAD_ROWS).rows())) or is_odd):
        listed = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
        notify(
            f"Took row {header_row} of {source} as the header: {listed}" + " (--no-header takes it as data)" * is_data
        )
    return sheet


def find_column(sheet: Sheet, name: str, option: str) -> str:
    """The column that a user means by a name."""
    names = sheet.frame.columns
    position = LevelIndex(names).find(name)
    if position is None:
        hint = (
            did_you_mean(name, names) or f" It has {', '.join(map(repr, names[:10]))}{' and more' * (len(names) > 10)}."
        )
        raise SettingError(f"{option} names {name!r}, which is not a column of {sheet.source}.{hint}")
    return names[position]


def _read(
    path: str | os.PathLike[str], options: FileOptions, notify: Notify, wanted: Callable[[str], type | None]
) -> Sheet:
    data, source = read_bytes(path), source_name(path)
    file_format = format_of(data)
    if file_format is Format.WORKBOOK:
        from hornbeam.tables.workbook import read_workbook

        return read_workbook(bytes(data), source, options.sheet, options.header, notify)
    if file_format is Format.PARQUET:
        return _read_parquet(bytes(data), source)
    if os.fspath(path).lower().endswith(".parquet"):
        raise InputError("it is named as a Parquet file, but is not one.")
    encoding = options.encoding or encoding_of(data)
    if encoding and not options.encoding and not encoding.lower().startswith("utf"):
        notify(f"Read {source} as {encoding} text. If names look garbled, give its --encoding.")
    data = as_utf8(data, encoding)
    sheet = read_delimited(data, source, options.separator, options.header, wanted)
    return sheet if sheet.frame.width > 1 else replace(sheet, separator=None)


def _read_parquet(data: bytes, source: str) -> Sheet:
    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"it is a damaged or truncated Parquet file ({str(error).splitlines()[0]}).") from None
    frame = frame.drop("__index_level_0__", strict=False)  # pandas' row labels
    if frame.is_empty():
        raise InputError("it has no rows.")
    frame.columns = column_names(frame.columns, frame.width)
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String), pl.selectors.float().fill_nan(None))
    frame = without_padding(frame)
    return Sheet(source, frame, np.arange(1, frame.height + 1), is_typed=True)


def _listed(words: str | Sequence[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(map(str, words))
