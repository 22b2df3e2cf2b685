"""CSV and its kin as a sheet of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from hornbeam.errors import InputError, SettingError
from hornbeam.files.layout import HEAD_ROWS, PADDING, Row, Sheet, column_names, table_start

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_SNIFFED_BYTES = 20_000
_CHUNK_BYTES = 2**18
_QUOTE, _LINE_FEED = b'"\n'
_PLAIN_NUMBERS = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)?\n)*")
_SURE_DECIMAL = re.compile(r"\.(?![0-9]{3}\n)|^-?0\.", re.MULTILINE)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]")


def read_delimited(
    data: bytes, source: str, separator: str | None, has_header: bool, as_text: Callable[[str], bool]
) -> Sheet:
    """`data` is UTF-8 with line feeds. Columns of plain decimals come as floats, unless `as_text` of their name."""
    sample = data[:_SNIFFED_BYTES]
    if len(_BINARY.findall(sample)) > max(2, len(sample) // 4):
        raise InputError("it is not a CSV, TSV, Excel or Parquet table. If it is text, give its --encoding.")
    separator = _sniffed(sample.decode(errors="ignore")) if separator is None else _checked(separator)
    records = list(islice(_records(data, separator), HEAD_ROWS))
    head = [[cell.strip(PADDING) for cell in row] for row, _, _ in records]
    start = table_start(head, has_header)
    first = start + has_header
    rows = [row for row in head[first:] if any(row)]
    if not rows and len(head) < HEAD_ROWS:
        raise InputError("it has a header but no rows.")
    width = _width(head[start], rows)
    names = column_names(head[start] if has_header else None, width)

    _, n_lines, offset = records[first - 1] if first else ([], 0, 0)
    if not _is_regular(data, offset, separator, width):
        data, n_lines = _made_regular(data, first, separator, width), 0
    types: dict[str, type[pl.DataType]] = dict.fromkeys(names, pl.String)
    if len(head) == HEAD_ROWS:
        # Parsing straight to floats takes half the time and a third of the memory. The last column is often labels.
        columns = zip(names[:-1], *(row for row in rows if len(row) == width), strict=False)
        types |= {name: pl.Float64 for name, *cells in columns if _are_decimals(cells) and not as_text(name)}
    frame = _parsed(data, n_lines, separator, types)
    return Sheet(source, frame, np.arange(first + 1, first + 1 + frame.height), separator, has_header)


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


def _records(data: bytes, separator: str) -> Iterator[tuple[list[str], int, int]]:
    """Each record, with the lines and bytes up to its end."""
    stream = io.BytesIO(data)
    is_past_end = False

    def lines() -> Iterator[str]:
        nonlocal is_past_end
        yield from map(bytes.decode, stream)
        is_past_end = True

    csv.field_size_limit(2**31 - 1)
    reader, n_lines = csv.reader(lines(), delimiter=separator, skipinitialspace=True), 0
    for row in reader:
        if is_past_end:
            raise InputError(f"line {n_lines + 1} opens a quote that is never closed.")
        n_lines = reader.line_num
        yield row, n_lines, stream.tell()


def _width(header: Row, rows: Sequence[Row]) -> int:
    """The header's width, unless it or all the rows just end in more separators."""
    widths = set(map(len, rows))
    if len(widths) == 1 and not any(header[min(widths) :]) and not any(any(row[len(header) :]) for row in rows):
        return widths.pop()
    return len(header)


def _is_regular(data: bytes, start: int, separator: str, width: int) -> bool:
    """Whether quotes only surround whole cells, and each record from `start` on has `width` cells.

    Polars pads short rows, and loses its place after a quote such as that in `3" pipe`.
    """
    text, mark = np.frombuffer(data, np.uint8), ord(separator)
    has_quotes = data.find(b'"', start) >= 0
    beside_quotes = np.isin(np.arange(256), (mark, _QUOTE, _LINE_FEED))
    n_quotes = n_marks = n_records = 0
    for begin in range(start, len(text), _CHUNK_BYTES):
        chunk = text[begin : begin + _CHUNK_BYTES]
        is_mark, is_end = chunk == mark, chunk == _LINE_FEED
        if has_quotes:
            quotes = np.flatnonzero(is_quote := chunk == _QUOTE) + begin
            outer = np.concatenate((quotes[n_quotes % 2 :: 2] - 1, quotes[1 - n_quotes % 2 :: 2] + 1))
            if not beside_quotes[text.take(outer, mode="clip")].all():
                return False
            is_outside = np.logical_xor.accumulate(is_quote) == n_quotes % 2
            is_mark, is_end, n_quotes = is_mark & is_outside, is_end & is_outside, n_quotes + len(quotes)
        ends = np.flatnonzero(is_end)
        marks_before = n_marks + _counts_before(is_mark, ends)
        if (marks_before != (width - 1) * (n_records + np.arange(1, len(ends) + 1))).any():
            return False
        n_marks, n_records = n_marks + int(np.count_nonzero(is_mark)), n_records + len(ends)
    return n_quotes % 2 == 0 and n_marks == (width - 1) * (n_records + (not data.endswith(b"\n")))


def _counts_before(flags: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`flags.cumsum()` just before the positions, summed 64 at a time."""
    packed = np.packbits(flags, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
    word, bit = positions >> 6, (positions & 63).astype(np.uint64)
    return np.bitwise_count(words).cumsum(dtype=np.int64)[word] - np.bitwise_count(words[word] >> bit)


def _made_regular(data: bytes, first: int, separator: str, width: int) -> bytes:
    """The records from `first` on, quoted by the book and with blank lines filled. A ragged one is refused."""
    written = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(written, delimiter=separator, lineterminator="\n")
    line = 1
    for position, (row, n_lines, _) in enumerate(_records(data, separator)):
        if position >= first:
            if len(row) != width and "".join(row).strip(PADDING):
                raise InputError(
                    f"line {line} has {len(row):,} cell{'s' * (len(row) != 1)} where the table has {width:,}. "
                    f"Correct it, or give the --separator if it is not {separator!r}."
                )
            writer.writerow(row if len(row) == width else [""] * width)
        line = n_lines + 1
    return written.detach().getvalue()


def _are_decimals(cells: list[str]) -> bool:
    """Whether these are measurements, with a point that cannot be a thousands separator."""
    lines = "\n".join(cells) + "\n"
    return bool(2 * len(set(cells)) > len(cells) and _PLAIN_NUMBERS.fullmatch(lines) and _SURE_DECIMAL.search(lines))


def _parsed(data: bytes, n_lines: int, separator: str, types: dict[str, type[pl.DataType]]) -> pl.DataFrame:
    try:
        return pl.read_csv(
            data, has_header=False, separator=separator, skip_lines=n_lines, schema=types, raise_if_empty=False
        )
    except pl.exceptions.PolarsError as error:
        if pl.Float64 not in types.values():
            raise InputError(str(error).partition("\n")[0]) from None
    return _parsed(data, n_lines, separator, dict.fromkeys(types, pl.String))  # A later cell is not a plain number.
