"""What must be known about a sheet before calamine reads it.

calamine sets aside 32 bytes for every cell between the first and the last, filled or not, and it gives a formula
without a stored value as an empty cell. So the XML of an .xlsx sheet is searched first.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from hornbeam.errors import InputError

MAX_CELLS = 100_000_000
MAX_SPARSE_CELLS = 5_000_000  # in a sheet that is nearly empty
_SPARSE = 10  # A sheet is nearly empty if it has fewer than one cell in this many.

_CHUNK_BYTES = 2**22
_COLUMN = re.compile(rb' r="([A-Z]{1,3})[0-9]')
_ROW = re.compile(rb'row r="([0-9]{1,7})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>')
# A formula whose result is empty text has the type "str".
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?r="(\w+)"[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def check_span(sheet: str, n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(f"its sheet {sheet!r} spans more than the limit of {MAX_CELLS:,} cells.")


def check_xlsx_sheet(data: bytes, sheet: str) -> None:
    """Refuses a sheet that is too large, or whose formulas have no values. Other formats than .xlsx pass."""
    columns: set[bytes] = set()
    n_rows = n_cells = 0
    for chunk in _sheet_xml(data, sheet):
        if b"<f" in chunk and (formula := _FORMULA_WITHOUT_VALUE.search(chunk)):
            raise InputError(
                f"cell {formula[1].decode()} of its sheet {sheet!r} has a formula with no stored value. "
                "Open the file in a spreadsheet program and save it, so that the values are stored."
            )
        columns.update(_COLUMN.findall(chunk))
        n_rows = max([n_rows, *map(int, _ROW.findall(chunk))])
        n_cells += chunk.count(b"</c>")
    if n_rows * max(map(_column_number, columns), default=0) > min(MAX_CELLS, max(MAX_SPARSE_CELLS, _SPARSE * n_cells)):
        _check_filled_cells(data, sheet)


def _check_filled_cells(data: bytes, sheet: str) -> None:
    """A slower look that leaves out cells which only have a format, as calamine does."""
    last_column = b"A"
    n_rows = 0
    n_cells = 0
    for chunk in _sheet_xml(data, sheet):
        cells = _FILLED_CELL.findall(chunk)
        last_column = max({last_column, *(column for column, _ in cells)}, key=_column_number)
        n_rows = max([n_rows, *(int(row) for _, row in cells)])
        n_cells += len(cells)
    n_columns = _column_number(last_column)
    if n_rows * n_columns > max(MAX_SPARSE_CELLS, _SPARSE * n_cells):
        raise InputError(
            f"its sheet {sheet!r} has only {n_cells:,} filled cells, but they reach row {n_rows:,} and column "
            f"{last_column.decode()}. The limit for a nearly empty sheet is {MAX_SPARSE_CELLS:,} cells. "
            "Delete the stray cells, which Ctrl+End finds, or save the table as CSV."
        )
    check_span(sheet, n_rows, n_columns)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum(26**power * (letter - ord("A") + 1) for power, letter in enumerate(reversed(letters)))


def _sheet_xml(data: bytes, sheet: str) -> Iterator[bytes]:
    """The sheet's XML in pieces that end between tags; nothing if calamine will have to judge the file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(_sheet_path(archive, sheet)) as stream:
            rest = b""
            while chunk := stream.read(_CHUNK_BYTES):
                whole_rows, end, rest = (rest[-_CHUNK_BYTES:] + chunk).rpartition(b"row>")
                yield whole_rows + end
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError, EOFError, RuntimeError, ValueError):
        return


def _sheet_path(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {entry.get("name"): link for entry in sheets for key, link in entry.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {entry.get("Id"): entry.attrib["Target"] for entry in relations}[links[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
