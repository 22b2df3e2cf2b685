"""The separator of delimited text."""

import io
import re
from collections import Counter
from itertools import islice

from hornbeam.data.reading.level_index import spelt_value
from hornbeam.errors import InputError, SettingError
from hornbeam.tables.formats.records import is_regular
from hornbeam.tables.sources import Bytes

_SEPARATORS = ",;\t|"
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
SNIFFED_BYTES = 20_000
_FEW_LINES = 5
_QUOTED = re.compile(r'"[^"]*"')
_NUMBERS_BETWEEN_SPACES = re.compile(r"(?:^|\s)-?[0-9.]+ +-?[0-9.]+ +-?[0-9]")


def named_separator(name: str) -> str:
    """The character that a user means."""
    separator = _SEPARATOR_NAMES.get(name.lower(), name)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise SettingError(f"the separator must be one ASCII character, or tab, not {separator!r}.")
    return separator


def find_separator(data: Bytes, trained: str | None) -> str:
    """`trained` is the separator that was given for a model's training file."""
    sample = data[:SNIFFED_BYTES].decode(errors="ignore")
    has_long_lines = len(data) > SNIFFED_BYTES and sample.count("\n") < _FEW_LINES
    if has_long_lines:
        stream = io.BytesIO(data) if isinstance(data, bytes) else data
        stream.seek(0)
        sample = b"".join(islice(iter(stream.readline, b""), _FEW_LINES)).decode(errors="ignore")
    elif len(data) > SNIFFED_BYTES:
        sample = sample[: sample.rfind("\n") + 1]
    lines = [line for line in _QUOTED.sub("x", sample).split("\n") if line.strip()]
    if trained and 2 * sum(named_separator(trained) in line for line in lines) > len(lines):
        return named_separator(trained)
    if _are_separated_by_spaces(lines):
        return " "
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:
        return "".join(present) or ","
    if (position := sample.rstrip("\0\n").find("\0")) >= 0:
        line = 1 + sample.count("\n", 0, position)
        raise InputError(f"line {line} holds a NUL byte, which text does not. Remove it, or give the --separator.")
    if has_long_lines:
        # CleverCSV would take minutes over such lines. Commas come last, since names and numbers hold them too.
        counts = {mark: [line.count(mark) for line in lines[-2:]] or [0] for mark in present}
        return max(present, key=lambda mark: (min(counts[mark]) == max(counts[mark]) > 0, mark != ","))
    from clevercsv.detect import Detector  # Its import takes as long as a small fit.

    dialect = Detector().detect(sample.rstrip("\0\n") + "\n", delimiters=present)
    return (dialect and dialect.delimiter) or ","


def with_single_spaces(data: Bytes) -> Bytes:
    """Text whose columns are lined up by runs of spaces or tabs, with one space between cells."""
    first_line = data[: data.find(b"\n") + 1 or len(data)].rstrip(b"\r\n")
    cells = re.sub(rb'"[^"]*"', b"x", first_line).split(b" ")
    if all(cells) and b"\t" not in first_line and is_regular(data, 0, " ", len(cells)):
        return data  # Here two spaces in a row surround an empty cell.
    pieces = bytes(data).split(b'"')
    for position in range(0, len(pieces), 2):  # those outside quotes
        spaced = re.sub(rb"  +", b" ", pieces[position].replace(b"\t", b" ").replace(b"\r", b""))
        pieces[position] = spaced.replace(b" \n", b"\n").replace(b"\n ", b"\n")
    return b'"'.join(pieces).strip(b" ")


def _are_separated_by_spaces(lines: list[str]) -> bool:
    """Whether nearly all lines have as many words as each other, and nothing else could separate their cells."""
    text = "\n".join(lines)
    if " " not in text or re.search("[;|]|[^0-9],|,[^0-9]", text):
        return False
    if ("\t" in text or "," in lines[0]) and not _NUMBERS_BETWEEN_SPACES.search(lines[0].replace(",", ".")):
        return False
    for rows in ([line.split() for line in lines], [line.split(" ") for line in lines]):
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if width > 1 and 10 * count >= 9 * len(rows) and len(rows[0]) == width:
            # Two words a line may be one column of names, or of dates with their times.
            return width > 2 or any(spelt_value(cell) is not None for cell in rows[-1])
    return False
