"""The records of delimited text: reading them one by one, and checking that all have the same width."""

import csv
import importlib.util
import io
from collections.abc import Iterator
from types import ModuleType

import numpy as np

from hornbeam.errors import InputError
from hornbeam.tables.layout import PADDING
from hornbeam.tables.sources import CHUNK_BYTES, Bytes

_QUOTE, _LINE_FEED = b'"\n'


def _private_csv_module() -> ModuleType:
    """A second instance of the csv module's parser, whose limit on a cell's size is not shared with the program."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_CSV = _private_csv_module()


def records(data: Bytes, separator: str) -> Iterator[tuple[list[str], int, int]]:
    """Each record, with the lines and bytes up to its end."""
    offset = 0
    is_past_end = False

    def lines() -> Iterator[str]:
        nonlocal offset, is_past_end
        while offset < len(data):
            begin = offset
            offset = data.find(b"\n", offset) + 1 or len(data)
            yield data[begin:offset].decode()
        is_past_end = True

    reader = _CSV.reader(lines(), delimiter=separator, skipinitialspace=separator != " ")
    n_lines = 0
    for row in reader:
        if is_past_end:
            raise InputError(f"line {n_lines + 1} opens a quote that is never closed.")
        n_lines = reader.line_num
        yield row, n_lines, offset


def blocks_of_records(data: Bytes, start: int, size: int) -> Iterator[tuple[slice, int]]:
    """Regular text in spans of about `size` bytes, each with the number of its records."""
    text = np.frombuffer(data, np.uint8)
    has_quotes = data.find(b'"', start) >= 0
    n_records = 0
    is_quoted = False
    begin = start
    while begin < len(data):
        end = data.find(b"\n", begin + min(size, CHUNK_BYTES)) + 1 or len(data)
        is_end = text[begin:end] == _LINE_FEED
        if has_quotes:
            is_inside = np.logical_xor.accumulate(text[begin:end] == _QUOTE) ^ is_quoted
            is_end &= ~is_inside
            is_quoted = is_inside[-1]
        n_records += int(np.count_nonzero(is_end))
        begin = end
        if end == len(data) or (end - start >= size and not is_quoted):
            yield slice(start, end), n_records if is_end[-1] else n_records + 1
            start = end
            n_records = 0


def is_regular(data: Bytes, start: int, separator: str, width: int) -> bool:
    """Whether quotes only surround whole cells, and each record from `start` on has `width` cells.

    Polars pads short rows, and loses its place after a quote such as that in `3" pipe`.
    """
    text = np.frombuffer(data, np.uint8)
    mark = ord(separator)
    has_quotes = data.find(b'"', start) >= 0
    beside_quotes = np.isin(np.arange(256), (mark, _QUOTE, _LINE_FEED))
    n_quotes = n_marks = n_records = 0
    for begin in range(start, len(text), CHUNK_BYTES):
        chunk = text[begin : begin + CHUNK_BYTES]
        is_mark = chunk == mark
        is_end = chunk == _LINE_FEED
        if has_quotes:
            quotes = np.flatnonzero(is_quote := chunk == _QUOTE) + begin
            # Quotes open and close in turn. These are the bytes before the opening ones and after the closing ones.
            outer = np.concatenate((quotes[n_quotes % 2 :: 2] - 1, quotes[1 - n_quotes % 2 :: 2] + 1))
            if not beside_quotes[text.take(outer, mode="clip")].all():
                return False
            is_outside = np.logical_xor.accumulate(is_quote) == n_quotes % 2
            is_mark &= is_outside
            is_end &= is_outside
            n_quotes += len(quotes)
        ends = np.flatnonzero(is_end)
        marks_before = n_marks + _counts_before(is_mark, ends)
        if (marks_before != (width - 1) * (n_records + np.arange(1, len(ends) + 1))).any():
            return False
        n_marks += int(np.count_nonzero(is_mark))
        n_records += len(ends)
    if data[-1] != _LINE_FEED:
        n_records += 1
    return n_quotes % 2 == 0 and n_marks == (width - 1) * n_records


def _counts_before(flags: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`flags.cumsum()` just before the positions, summed 64 at a time."""
    packed = np.packbits(flags, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
    word = positions >> 6
    bit = (positions & 63).astype(np.uint64)
    return np.bitwise_count(words).cumsum(dtype=np.int64)[word] - np.bitwise_count(words[word] >> bit)


def made_regular(data: Bytes, first: int, separator: str, width: int) -> bytes:
    """The records from `first` on, quoted as RFC 4180 says and with blank lines filled. A ragged one is refused."""
    written = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(written, delimiter=separator, lineterminator="\n")
    line = 1
    for position, (row, n_lines, _) in enumerate(records(data, separator)):
        if position >= first:
            if len(row) != width and "".join(row).strip(PADDING):
                cells = "1 cell" if len(row) == 1 else f"{len(row):,} cells"
                raise InputError(
                    f"line {line} has {cells} where the table has {width:,}. "
                    f"Correct it, or give the --separator if it is not {separator!r}."
                )
            writer.writerow(row if len(row) == width else [""] * width)
        line = n_lines + 1
    return written.detach().getvalue()
