"""One sheet of an Excel workbook as a sheet of cells."""

import io
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hornbeam.data.reading.date_text import duration_text
from hornbeam.data.reading.matching import LevelIndex
from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, did_you_mean
from hornbeam.language import joined, tr
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.formats.workbook_checks import check_span, check_xlsx_sheet
from hornbeam.tables.header import find_header
from hornbeam.tables.layout import HEAD_ROWS, PADDING, Notify, Sheet, column_names


def read_workbook(data: bytes, source: str, options: FileOptions, schema: Schema | None, notify: Notify) -> Sheet:
    """Reads the sheet that was given, or that the model was trained on, or the first visible one that has a table."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        trained = schema.file_option("sheet") if schema else None
        rows = _rows(book, data, source, options.sheet, trained, notify)
    except CalamineError as error:
        raise InputError(f"it is not an Excel workbook that can be read ({error}).") from None
    head = [[_text(cell).strip(PADDING) for cell in row] for row in rows[:HEAD_ROWS]]
    start, has_header = find_header(head, options.header, schema)
    first = start + 1 if has_header else start
    if first == len(rows):
        raise InputError("it has a header but no rows.")
    names = column_names(head[start] if has_header else None, len(head[start]))
    frame = pl.DataFrame(list(map(_column, names, zip(*rows[first:], strict=True))))
    needs_bom = not all(cell.isascii() for row in head for cell in row)
    return Sheet(source, frame, np.arange(first + 1, len(rows) + 1), has_names=has_header, needs_bom=needs_bom)


def _rows(
    book: CalamineWorkbook, data: bytes, source: str, sheet: str | int | None, trained: str | None, notify: Notify
) -> list[list[Any]]:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None:
        name = _sheet_named(str(sheet), [entry.name for entry in sheets])
        return _cells(_opened(book, data, name))
    names = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
    if trained and (position := _sheet_position(trained, names)) is not None:
        names.insert(0, names.pop(position))
    filled = []
    for candidate in (_opened(book, data, name) for name in names):
        if min(candidate.height, candidate.width) > 1:  # More than a cover or a note.
            filled = [candidate]
            break
        if candidate.height:
            filled.append(candidate)
    if not filled:
        return []
    if others := [name for name in names if name != filled[0].name]:
        notify(
            tr(
                "Read the sheet {sheet} of {source}. --sheet picks another: {others}.",
                sheet=repr(filled[0].name),
                source=source,
                others=joined(others[:8]),
            )
        )
    return _cells(filled[0])


def _opened(book: CalamineWorkbook, data: bytes, name: str) -> CalamineSheet:
    check_xlsx_sheet(data, name)
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """The rows from the sheet's first. A cell merged down a column gives its value to each row that it spans."""
    last_row, last_column = sheet.end or (0, 0)
    check_span(sheet.name, last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left == right <= last_column else ():
                row[left] = rows[top][left]
    return rows


def _sheet_position(wanted: str, names: list[str]) -> int | None:
    """`wanted` is a name, or a number from 1."""
    position = LevelIndex(names).find(wanted)
    if position is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    return position


def _sheet_named(wanted: str, names: list[str]) -> str:
    position = _sheet_position(wanted, names)
    if position is None:
        hint = did_you_mean(wanted, names) or f" It has {', '.join(map(repr, names[:8]))}."
        raise InputError(f"it has no sheet {wanted!r}.{hint}")
    return names[position]


def _column(name: str, cells: tuple[Any, ...]) -> pl.Series:
    """Fractions stay floats, so that 1.234 is never in doubt. All else is typed as the text of a CSV file is."""
    filled = [cell for cell in cells if cell != ""]
    if set(map(type, filled)) <= {float, int} and any(cell % 1 for cell in filled):
        return pl.Series(name, [None if cell == "" else float(cell) for cell in cells], pl.Float64)
    return pl.Series(name, list(map(_text, cells)), pl.String)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e20 else repr(cell)
    if isinstance(cell, timedelta):
        return duration_text(cell)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
