"""CSV and its kin as a sheet of cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import polars as pl

from hornbeam.data.reading.number_text import SURE_DECIMAL
from hornbeam.data.reading.readings import MISSING_WORDS, without_words
from hornbeam.errors import InputError, SettingError
from hornbeam.runtime.threads import count_threads, map_on_threads
from hornbeam.tables.layout import HEAD_ROWS, PADDING, Row, Sheet, column_names, table_start
from hornbeam.tables.records import blocks_of_records, is_regular, made_regular, records
from hornbeam.tables.sources import NOT_A_TABLE, Bytes

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_SNIFFED_BYTES = 20_000
_BLOCK_BYTES = 2**22
_BLOCKS_AT_ONCE = 4  # Polars has threads of its own; these only keep them fed.
_MANY_VALUES = 20  # more than labels such as 0.5 and 1.0 would have
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?\n)*")
_WHOLE_NUMBERS = re.compile(r"[-0-9\n]*")
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]")


def read_delimited(
    data: Bytes, source: str, separator: str | None, has_header: bool, wanted: Callable[[str], type | None]
) -> Sheet:
    """`data` is UTF-8 with line feeds. `wanted` gives str, float or None for a column's name.

    Columns of plain decimals may come as floats unless text is wanted, and whole numbers only if floats are.
    """
    sample = data[:_SNIFFED_BYTES]
    if len(_BINARY.findall(sample)) > max(2, len(sample) // 4):
        raise InputError(NOT_A_TABLE)
    separator = _sniffed(sample.decode(errors="ignore")) if separator is None else _checked(separator)
    first_records = list(islice(records(data, separator), HEAD_ROWS))
    head = [[cell.strip(PADDING) for cell in row] for row, _, _ in first_records]
    start = table_start(head, has_header)
    first = start + has_header
    rows = [row for row in head[first:] if any(row)]
    width = _width(head[start], rows)
    names = column_names(head[start] if has_header else None, width)

    floats = {}
    if len(head) == HEAD_ROWS:
        # Parsing straight to floats takes half the time and a third of the memory. The last column is often labels.
        columns = zip(names[:-1], *(row for row in rows if len(row) == width), strict=False)
        for name, *cells in columns:
            if wanted(name) is not str and (mark := _decimal_mark(cells)):
                floats[name] = mark
            elif wanted(name) is float and separator == "," and _WHOLE_NUMBERS.fullmatch("\n".join(cells)):
                floats[name] = ""
    offset = first_records[first - 1][2] if first else 0
    if offset == len(data):
        raise InputError("it has a header but no rows.")
    frame = None
    if data.find(b'"', offset) < 0:
        # Polars refuses a long row, and a short one would show as a gap in the last column.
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
    return Sheet(source, frame, np.arange(first + 1, first + 1 + frame.height), separator, has_header, decimals)


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise SettingError(f"the separator must be one ASCII character, or tab, not {separator!r}.")
    return separator


def _sniffed(sample: str) -> str:
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:
        return "".join(present) or ","
    from clevercsv.detect import Detector  # Its import takes as long as a small fit.

    dialect = Detector().detect(sample[: sample.rfind("\n") + 1 or None], delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _width(header: Row, rows: Sequence[Row]) -> int:
    """The header's width, unless it or all the rows just end in more separators."""
    widths = set(map(len, rows))
    if len(widths) == 1 and not any(header[min(widths) :]) and not any(any(row[len(header) :]) for row in rows):
        return widths.pop()
    return len(header)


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
        last_line_feed = b"\n" * (data[span.stop - 1] != ord("\n"))
        frame = _parsed_block(b"".join((header, memoryview(data)[span], last_line_feed)), separator, names, floats)
        if frame is None or frame.height != n_records:
            return None
        for name, values in numbers.items():
            values[ends[position] - n_records : ends[position]] = frame[name].to_numpy()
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
