"""Writing a table as CSV, TSV, Excel or Parquet."""

import codecs
import gzip
import io
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from hornbeam.data.reading.date_text import duration_text
from hornbeam.data.reading.forks import require_polars
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.runtime.atomic import atomic_write
from hornbeam.tables.layout import Notify

_SHEET_DIGITS = 15
_FIRST_SHEET_DAY = (1900, 3, 1)  # Excel has no dates before 1900, and takes that year for a leap year.
_CHUNK_ROWS = 100_000
_SHEET_SHAPE = 1_048_575, 16_384
_SHEET_CELL_CHARACTERS = 32_767
# A spreadsheet would run these. Signed numbers and bare signs, such as the labels + and -, are harmless.
_FORMULA = r"^\s*[=+\-@＝＋－＠](?s:.)"
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"
_HARMLESS = r"^[+-](?:[+\-/]*|\p{Sc}?[0-9.,' ]+(?:[eE][+-]?[0-9]+)? ?[%\p{Sc}]?|inf)$"


def write_table(frame: pl.DataFrame, path: Path, notify: Notify, verbatim: bool = False, bom: bool = False) -> None:
    """Writes atomically, in the format that the extension names; CSV if it names none.

    With `bom`, text starts with a byte-order mark, without which Excel does not read it as UTF-8.
    """
    require_polars("Writing a table file")
    if not has_types(path):
        write_pieces([frame], path, notify, verbatim, bom)
        return
    with atomic_write(path) as stream:
        # These writers would hide a full disk behind errors of their own.
        whole = io.BytesIO()
        if path.suffix.lower() == ".xlsx":
            _write_workbook(frame, whole)
        else:
            frame.write_parquet(whole)
        stream.write(whole.getbuffer())


def write_pieces(
    pieces: Iterable[pl.DataFrame], path: Path, notify: Notify, verbatim: bool = False, bom: bool = False
) -> None:
    """`write_table` for a table that comes a piece at a time, as text or Parquet."""
    name = path.name.lower()
    if name.endswith(".xlsx"):
        raise InputError("A table in partitions cannot be written to a sheet. Write CSV or Parquet.")
    with atomic_write(path) as stream, ExitStack() as stack:
        if has_types(path):
            from pyarrow.parquet import ParquetWriter

            writer = None
            for table in (piece.to_arrow() for piece in pieces):
                writer = writer or stack.enter_context(ParquetWriter(stream, table.schema, compression="zstd"))
                writer.write_table(table.cast(writer.schema))
            return
        text = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, 0)) if name.endswith(".gz") else stream
        separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
        notify = once(notify)
        if bom:
            text.write(codecs.BOM_UTF8)
        for number, piece in enumerate(pieces):
            write_csv(piece if verbatim else without_formulas(piece, notify), text, separator, header=not number)


def once(notify: Notify) -> Notify:
    """Passes on only the first notice."""
    pending = [notify]
    return lambda text: pending.pop()(text) if pending else None


def has_types(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".xlsx")


def as_plain_numbers(cells: pl.Series) -> pl.Series:
    """Text as numbers, if all of it is numbers that a spreadsheet holds without loss."""
    if cells.dtype != pl.String or not cells.str.contains(_PLAIN_NUMBER).all():
        return cells
    return cells.cast(float if cells.str.contains("[.eE]").any() else int)


def write_csv(frame: pl.DataFrame, stream: BinaryIO | gzip.GzipFile, separator: str = ",", header: bool = True) -> None:
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise InputError(f"Column {nested[0]!r} cannot be written as text. Write a .parquet file.")
    frame = frame.with_columns(pl.col(pl.Duration).dt.to_string())
    for start in range(0, frame.height, _CHUNK_ROWS):
        chunk = io.BytesIO()
        frame.slice(start, _CHUNK_ROWS).write_csv(chunk, include_header=header and not start, separator=separator)
        stream.write(chunk.getbuffer())


def without_formulas(frame: pl.DataFrame, notify: Notify) -> pl.DataFrame:
    """With an apostrophe before any name or text that a spreadsheet would take for a formula."""
    changed: list[str] = []

    def guarded(text: pl.Series) -> pl.Series:
        is_risky = text.str.contains(_FORMULA)
        if not is_risky.any() or not (is_risky := (is_risky & ~text.str.contains(_HARMLESS)).fill_null(False)).any():
            return text
        changed.append(text.filter(is_risky)[0])
        return ("'" + text).zip_with(is_risky, text).alias(text.name)

    frame = frame.with_columns(guarded(c.cast(pl.String)) for c in frame if c.dtype in (pl.String, pl.Enum))
    frame.columns = guarded(pl.Series(frame.columns)).to_list()
    if changed:
        notify(
            tr(
                "Text such as {text} got a leading apostrophe, so that a spreadsheet does not run it. "
                "--verbatim, .xlsx and .parquet keep it as it is.",
                text=repr(changed[0][:40]),
            )
        )
    return frame


def _write_workbook(frame: pl.DataFrame, stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    if frame.height > _SHEET_SHAPE[0] or frame.width > _SHEET_SHAPE[1]:
        raise InputError(
            f"{frame.height:,} rows of {frame.width:,} columns do not fit on a sheet. Write CSV or Parquet."
        )
    options = {"in_memory": True, "nan_inf_to_errors": True}
    with Workbook(stream, options) as book:
        sheet = book.add_worksheet()
        for position, column in enumerate(frame):
            sheet.write_string(0, position, column.name)
            style = None
            if column.dtype == pl.Date:
                style = book.add_format({"num_format": "yyyy-mm-dd"})
            elif column.dtype == pl.Datetime:
                style = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
                column = column.dt.replace_time_zone(None)
            for row, cell in enumerate(column, 1):
                if _fits_a_cell(cell):
                    sheet.write(row, position, cell, style)
                elif sheet.write_string(
                    row, position, duration_text(cell) if isinstance(cell, timedelta) else str(cell)
                ):
                    raise InputError(
                        f"Column {column.name!r} has more than {_SHEET_CELL_CHARACTERS:,} characters in a cell, "
                        "which a sheet cannot hold. Write CSV or Parquet."
                    )


def _fits_a_cell(value: Any) -> bool:
    """Whether a sheet holds the value as a number or date without loss. Any other is written as text."""
    if isinstance(value, date):
        return (value.year, value.month, value.day) >= _FIRST_SHEET_DAY
    if isinstance(value, int | Decimal):
        return abs(value) < 10**_SHEET_DIGITS and Decimal(f"{float(value):.{_SHEET_DIGITS}g}") == value
    return value is None or isinstance(value, float)
