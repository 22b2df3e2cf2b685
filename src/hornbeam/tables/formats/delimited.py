"""CSV and its kin as a sheet of cells."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl

from hornbeam.data.reading.level_index import fold
from hornbeam.data.reading.missing_words import MISSING_WORDS
from hornbeam.data.reading.number_text import SURE_DECIMAL
from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import InputError
from hornbeam.runtime.threads import count_threads, map_on_threads
from hornbeam.tables.file_options import FileOptions, possible_names
from hornbeam.tables.formats.records import blocks_of_records, is_regular, made_regular, records
from hornbeam.tables.formats.separators import SNIFFED_BYTES, find_separator, named_separator, with_single_spaces
from hornbeam.tables.header import find_header
from hornbeam.tables.layout import HEAD_ROWS, PADDING, Row, Sheet, column_names
from hornbeam.tables.sources import NOT_A_TABLE, Bytes
from hornbeam.tables.text.numbers import EXACT_INTEGERS
from hornbeam.tables.text.readings import without_words

_BLOCK_BYTES = 2**22
_BLOCKS_AT_ONCE = 4  # Polars has threads of its own; these only keep them fed.
_MANY_VALUES = 20  # more than labels such as 0.5 and 1.0 would have
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?\n)*")
_WHOLE_NUMBERS = re.compile(r"[-0-9\n]*")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]")


def read_delimited(
    data: Bytes, source: str, options: FileOptions, schema: Schema | None, as_text: Collection[str] | None
) -> Sheet:
    """`data` is UTF-8 with line feeds.

    Plain decimals may come as floats unless `as_text` names their column, and whole numbers only if the `schema`
    knows them for numbers.
    """
    sample = data[:SNIFFED_BYTES]
    if len(_BINARY.findall(sample)) > max(2, len(sample) // 4):
        raise InputError(NOT_A_TABLE)
    if options.separator is None:
        separator = find_separator(data, schema.file_option("separator") if schema else None)
    else:
        separator = named_separator(options.separator)
    if separator == " ":
        data = with_single_spaces(data)
    first_records = list(islice(records(data, separator), HEAD_ROWS))
    head = [[cell.strip(PADDING) for cell in row] for row, _, _ in first_records]
    start, has_header = find_header(head, options.header, schema)
    first = start + 1 if has_header else start
    rows = [row for row in head[first:] if any(row)]
    width = _width(head[start], rows)
    names = column_names(head[start] if has_header else None, width)

    floats = _float_columns(names, rows, separator, _wanted_types(as_text, schema)) if len(head) == HEAD_ROWS else {}
    offset = first_records[first - 1][2] if first else 0
    if offset == len(data):
        raise InputError("it has a header but no rows.")
    frame = None
    if data.find(b'"', offset) < 0:
        # Polars refuses a long row, and a short one would show as a missing value in the last column.
        frame = _parsed(data, offset, separator, names, floats)
        if frame is not None and frame[names[-1]].has_nulls() and not is_regular(data, offset, separator, width):
            frame = None
    elif is_regular(data, offset, separator, width):
        frame = _parsed(data, offset, separator, names, floats)
    if frame is None:
        frame = _parsed(made_regular(data, first, separator, width), 0, separator, names, floats)
    if frame is None:
        raise InputError("its quotes cannot be matched.")
    decimals = {name: mark for name, mark in floats.items() if mark and frame[name].dtype.is_float()}
    row_numbers = np.arange(first + 1, first + 1 + frame.height)
    return Sheet(source, frame, row_numbers, separator if width > 1 else None, has_header, decimals)


def _wanted_types(as_text: Collection[str] | None, schema: Schema | None) -> Callable[[str], type | None]:
    """For a column's name: str if its spelling matters, float if it is known to hold numbers, and otherwise None."""
    columns = schema.columns if schema else ()
    if as_text is None or (schema and not schema.named and any(column.levels for column in columns)):
        return lambda name: str
    types: dict[str, type] = {fold(column.name): float for column in columns if column.kind is Kind.NUMBER}
    for position, column in enumerate(columns):
        if column.levels:
            types[fold(column.name)] = types[f"x{position}"] = str  # Without a header, columns go by position.
    types |= {fold(name): str for name in possible_names(as_text)}
    return lambda name: types.get(fold(name))


def _width(header: Row, rows: Sequence[Row]) -> int:
    """The header's width, unless it or all the rows just end in more separators."""
    widths = set(map(len, rows))
    if len(widths) == 1 and not any(header[min(widths) :]) and not any(any(row[len(header) :]) for row in rows):
        return widths.pop()
    return len(header)


def _float_columns(
    names: list[str], rows: Sequence[Row], separator: str, wanted: Callable[[str], type | None]
) -> dict[str, str]:
    """The columns to parse straight to floats, which takes half the time and a third of the memory.

    Each has its decimal mark, or "" for whole numbers. The last column is left out, since it often holds labels.
    """
    floats = {}
    for name, *cells in zip(names[:-1], *(row for row in rows if len(row) == len(names)), strict=False):
        if wanted(name) is not str and (mark := _decimal_mark(cells)):
            floats[name] = mark
        elif wanted(name) is float and separator == "," and _WHOLE_NUMBERS.fullmatch("\n".join(cells)):
            floats[name] = ""
    return floats


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark of plain measurements, if it cannot be a thousands separator."""
    distinct = {cell for cell in cells if cell.lower() not in MISSING_WORDS}
    lines = "\n".join(distinct) + "\n"
    mark = "." if "." in lines else ","
    lines = lines.replace(mark, ".")
    are_plain = len(distinct) > _MANY_VALUES and _PLAIN_NUMBERS.fullmatch(lines) and SURE_DECIMAL.search(lines)
    return mark if are_plain else None


def _parsed(data: Bytes, start: int, separator: str, names: list[str], floats: dict[str, str]) -> pl.DataFrame | None:
    """The records from `start` on; None if one is too long. Going by blocks spares a second copy of the floats."""
    blocks = list(blocks_of_records(data, start, _BLOCK_BYTES))
    ends = np.cumsum([n_records for _, n_records in blocks]).tolist()
    numbers = {name: np.empty(ends[-1]) for name in floats}
    header = separator.join(["x"] * len(names)).encode() + b"\n"  # Without one, Polars skips leading blank lines.

    def parse(position: int) -> list[pl.Series] | None:
        span, n_records = blocks[position]
        last_line_feed = b"" if data[span.stop - 1] == ord("\n") else b"\n"
        frame = _parsed_block(b"".join((header, memoryview(data)[span], last_line_feed)), separator, names, floats)
        if frame is None or frame.height != n_records:
            return None
        for name, values in numbers.items():
            block = frame[name].to_numpy()
            if np.fmax.reduce(np.abs(block)) >= EXACT_INTEGERS:
                return None  # Only the text can show whether a whole number was rounded.
            values[ends[position] - n_records : ends[position]] = block
        return [column for column in frame if column.name not in floats]

    texts = map_on_threads(parse, range(len(blocks)), min(count_threads(None), _BLOCKS_AT_ONCE))
    if None in texts:
        return _parsed(data, start, separator, names, {}) if floats else None
    text = pl.concat(map(pl.DataFrame, texts))
    return pl.DataFrame(
        [pl.Series(name, numbers[name], nan_to_null=True) if name in floats else text[name] for name in names]
    )


def _parsed_block(block: bytes, separator: str, names: list[str], floats: dict[str, str]) -> pl.DataFrame | None:
    """None if a record is too long, or a column of floats holds anything else that does not mean missing."""
    types = {name: pl.Float64 if floats.get(name) in (".", "") else pl.String for name in names}
    for schema in (types, dict.fromkeys(names, pl.String)):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(block, separator=separator, schema=schema, new_columns=names)
            break
    else:
        return None
    unread = {name: pl.col(name).str.strip_chars(PADDING) for name in floats if schema[name] is pl.String}
    if not unread:
        return frame
    swapped = (
        text.str.replace_many([".", ","], ["x", "."]) if floats[name] == "," else text for name, text in unread.items()
    )
    read = frame.with_columns(text.cast(pl.Float64, strict=False) for text in swapped)
    others = (
        frame[name].filter(read[name].is_null())
        for name in unread
        if read[name].null_count() > frame[name].null_count()
    )
    are_words = (
        without_words(cells.str.strip_chars(PADDING), MISSING_WORDS, any_case=True).count() for cells in others
    )
    return None if any(are_words) else read
