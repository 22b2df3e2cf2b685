"""From a path to its bytes, and from those to UTF-8."""

import gzip
import io
import os
import sys
import zlib
from enum import Enum, auto
from pathlib import Path

from hornbeam.errors import InputError, SettingError
from hornbeam.files.model_file import MAGIC

STANDARD_INPUT = "-"
MAX_UNPACKED_BYTES = 8 * 2**30

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252", "big5hkscs", "cp932", "cp949", "cp1251")


class Format(Enum):
    TEXT = auto()
    PARQUET = auto()
    WORKBOOK = auto()


_FORMATS = {b"PAR1": Format.PARQUET, b"PK\x03\x04": Format.WORKBOOK, b"\xd0\xcf\x11\xe0": Format.WORKBOOK}
_OTHER_FILES = {
    MAGIC: "a hornbeam model",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF89a": "a picture",
    b"SQLite format 3": "a database",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"ARROW1": "an Arrow file",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    **dict.fromkeys((b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"), "a web page or XML"),
    **dict.fromkeys((b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"), "JSON"),
    **dict.fromkeys((b"@relation", b"@RELATION"), "an ARFF file"),
}


def source_name(path: str | os.PathLike[str]) -> str:
    """What messages call a file."""
    return "standard input" if path == STANDARD_INPUT else repr(os.fspath(path))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzip."""
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
        return _unpacked(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("it is a damaged or truncated gzip file.") from None
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def format_of(data: bytes) -> Format:
    """By the content, since extensions are often wrong."""
    if not data or data.isspace():
        raise InputError("it is empty.")
    for start, what in _OTHER_FILES.items():
        if data.startswith(start):
            raise InputError(f"it is {what}, not a CSV, TSV, Excel or Parquet table.")
    return next((found for start, found in _FORMATS.items() if data.startswith(start)), Format.TEXT)


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, without a byte-order mark, and with a line feed for every line end."""
    if encoding or not data.isascii():
        data = _decoded(data, encoding or _detected(data)).removeprefix("\ufeff").encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _unpacked(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while unpacked.write(stream.read(2**24)):
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GiB.")
    return unpacked.getvalue()


def _detected(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), prefer_superset=True, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError("it is not a CSV, TSV, Excel or Parquet table. If it is text, give its --encoding.")
    return found["encoding"]


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise SettingError(f"there is no encoding {encoding!r}. Try utf-8, gb18030, utf-16 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {encoding} text. Give the file's --encoding.") from None
