"""A table file of any format, as cells or as a typed frame."""

import codecs
import os
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from hornbeam.data.reading.forks import require_polars
from hornbeam.data.reading.level_index import fold
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.language import tr
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions, split_names
from hornbeam.tables.formats.arff import read_arff
from hornbeam.tables.formats.delimited import read_delimited
from hornbeam.tables.formats.json_lines import read_json_lines
from hornbeam.tables.formats.parquet import read_parquet
from hornbeam.tables.formats.statistics import STATISTICS_FORMATS, read_statistics_file
from hornbeam.tables.header import looks_like_data
from hornbeam.tables.layout import Notify, Sheet, find_column, first_few, is_unnamed, trimmed
from hornbeam.tables.noted_frame import with_notes
from hornbeam.tables.sources import Format, as_utf8, encoding_of, format_of, format_of_text, read_bytes, source_name

__all__ = ["find_column", "find_columns", "read_sheet", "read_table"]

_ROWS_COMPARED = 20  # with a header that may be data


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    na: str | Sequence[str] | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: str | Sequence[str] = (),
    ordered: Mapping[str, Sequence[str]] | None = None,
) -> pl.DataFrame:
    """Read a table file into a typed Polars frame, as the command line reads it.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, Excel, Parquet, JSON Lines, ARFF, SPSS, Stata or SAS file, which may be compressed with gzip.
        The content decides the format. "-" is standard input.
    sheet : str or int, optional
        An Excel sheet's name, or its number from 1. By default the first visible sheet that has a table.
    encoding : str, optional
        The text encoding, such as "gb18030". By default it is detected.
    separator : str, optional
        One ASCII character, "tab" or "space". By default it is detected.
    header : bool, optional
        Whether the first row holds the column names. By default it does, unless it is like the rows below it.
        Without a header the columns are called x0, x1, and so on.
    na : str or list of str, optional
        Cells that mean a missing value, such as "-999". In text columns these replace the default, "?".
    decimal : {".", ","}, optional
        The decimal mark, for a column such as 1,234 that fits both.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, for a column such as 01/02/2025 that fits several.
    categorical : str or list of str, optional
        Columns to keep as text, even if they look like numbers or dates.
    ordered : dict, optional
        For each ordered column, its levels from lowest to highest, as in ``{"size": ["S", "M", "L"]}``.

    Returns
    -------
    polars.DataFrame
        Numbers, dates, durations, booleans and text, with null for missing values. A model that is fitted on the
        frame, or on rows and columns selected from it, remembers how the file was read, such as its `na`. It
        cannot after a step that builds a new table, such as `frame.lazy()`, `group_by` or `polars.concat`.

    Raises
    ------
    InputError
        If the file cannot be read, or can be read in two ways. The message names the row, and the option to give.

    Warns
    -----
    HornbeamWarning
        For each thing that was skipped or assumed, such as a total row or an encoding.

    Examples
    --------
    >>> frame = hornbeam.read_table("sales.xlsx", sheet="2025", na="-999")  # doctest: +SKIP
    """
    notices: list[str] = []
    missing = None if na is None else _listed(na)
    options = FileOptions(sheet, encoding, separator, header, missing, decimal, date_order)
    cells = read_sheet(path, options, notices.append, as_text=[*_listed(categorical), *(ordered or ())])
    typer = ColumnTyper(cells, options, notices.append)
    orders = {find_column(cells, name, "ordered"): levels for name, levels in (ordered or {}).items()}
    frame = typer.inferred(cells.frame.columns, find_columns(cells, _listed(categorical), "categorical"), orders)
    for notice in notices:
        warnings.warn(notice, HornbeamWarning, stacklevel=2)
    return with_notes(frame, typer, options)


def read_sheet(
    path: str | os.PathLike[str],
    options: FileOptions,
    notify: Notify,
    as_text: Collection[str] | None = (),
    schema: Schema | None = None,
) -> Sheet:
    """The cells of a file. The columns named in `as_text`, or all if that is None, keep their spelling.

    With the `schema` of the model that the rows are for, the file is read as the training file was.
    """
    require_polars("Reading a table file")
    source = source_name(path)
    try:
        sheet = _read(path, options, schema, notify, as_text)
        if sheet.is_typed:
            return sheet
        first_row = sheet.rows[0]
        sheet = trimmed(sheet, notify)
    except InputError as error:
        raise type(error)(f"Cannot read {source}: {error}") from None
    if sheet.separator == " " and options.separator is None:
        notify(
            tr("Took spaces as the separator of {source}. If it has one column, pass --separator comma.", source=source)
        )
    if sheet.has_names:
        _report_header(sheet, first_row - 1, options.header is None, notify)
    elif options.header is None:
        notify(
            tr(
                "{source} seems to have no header, so row {row} is read as data and the columns are {names} "
                "(--header takes it as names)",
                source=source,
                row=first_row,
                names=first_few(sheet.frame.columns, 2),
            )
        )
    return sheet


def find_columns(sheet: Sheet, entries: Iterable[str] | None, option: str) -> tuple[str, ...]:
    """The columns of a repeatable option. An entry that is not itself a name may list several, with commas."""
    known = set(map(fold, sheet.frame.columns)) if entries else set()
    names = (name for entry in entries or () for name in ([entry] if fold(entry) in known else split_names(entry)))
    return tuple(dict.fromkeys(find_column(sheet, name, option) for name in names))


def _report_header(sheet: Sheet, header_row: int, was_detected: bool, notify: Notify) -> None:
    """Says which row gave the names, unless that is plain."""
    names = sheet.frame.columns
    values = {"row": header_row, "source": sheet.source, "names": first_few(names, 4)}
    if was_detected and looks_like_data(names, sheet.frame.head(_ROWS_COMPARED).rows()):
        notify(tr("Took row {row} of {source} as the header: {names} (--no-header takes it as data)", **values))
    elif header_row > 1 or any(map(is_unnamed, names[1:])):
        notify(tr("Took row {row} of {source} as the header: {names}", **values))


def _read(
    path: str | os.PathLike[str],
    options: FileOptions,
    schema: Schema | None,
    notify: Notify,
    as_text: Collection[str] | None,
) -> Sheet:
    data = read_bytes(path)
    source = source_name(path)
    file_format = format_of(data)
    if file_format is Format.WORKBOOK:
        from hornbeam.tables.formats.workbook import read_workbook

        return read_workbook(bytes(data), source, options, schema, notify)
    if file_format is Format.PARQUET:
        return read_parquet(bytes(data), source, notify)
    if file_format in STATISTICS_FORMATS:
        return read_statistics_file(bytes(data), Path(path), file_format, options.encoding, schema, notify)
    if os.fspath(path).lower().endswith(".parquet"):
        raise InputError("it is named as a Parquet file, but is not one.")

    encoding = options.encoding or encoding_of(data, source, schema, notify)
    text = as_utf8(data, encoding)
    file_format = format_of_text(text)
    if file_format is Format.JSON_LINES:
        return read_json_lines(bytes(text), source)
    if file_format is Format.ARFF:
        return read_arff(bytes(text), source)
    is_plain_utf8 = codecs.lookup(encoding or "utf-8").name in ("utf-8", "ascii") and data[:3] != codecs.BOM_UTF8
    return replace(read_delimited(text, source, options, schema, as_text), needs_bom=not is_plain_utf8)


def _listed(words: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(map(str, words)) if isinstance(words, Iterable) and not isinstance(words, str) else (str(words),)
