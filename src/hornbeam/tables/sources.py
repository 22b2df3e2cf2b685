"""From a path to its bytes, and from those to UTF-8."""

import codecs
import gzip
import io
import mmap
import os
import re
import sys
import zlib
from enum import Enum, auto
from itertools import islice
from pathlib import Path

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr
from hornbeam.tables.layout import Notify

Bytes = bytes | mmap.mmap

STANDARD_INPUT = "-"
NOT_A_TABLE = "it is not a CSV file, or a table in another known format. If it is text, give its --encoding."
MAX_UNPACKED_BYTES = 8 * 2**30

CHUNK_BYTES = 2**18  # what a scan looks at in one step, so that its temporaries stay in the cache
_MAPPED_BYTES = 2**24  # Copying a larger file would take a third as long as parsing it.
_TELLING_LINES = 2000  # Only lines that are not ASCII show the encoding, and they may come late.
# Letters, bytes beyond ASCII, and the control bytes that show a file to be binary. Digits count only inside a
# four-byte character of GB18030.
_WORD = re.compile(rb"(?:[\x81-\xfe][0-9][\x81-\xfe][0-9]|[\0-\x08\x0e-\x19@-\xff])+")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_ENCODINGS = (*_UNICODE, "gb18030", "cp1252", "big5hkscs", "cp932", "cp949", "cp1251")


class Format(Enum):
    TEXT = auto()
    PARQUET = auto()
    WORKBOOK = auto()
    JSON_LINES = auto()
    ARFF = auto()
    SPSS = auto()
    STATA = auto()
    SAS = auto()
    SAS_TRANSPORT = auto()


# How the files of each format begin.
_FORMATS = {
    Format.PARQUET: rb"PAR1",
    Format.WORKBOOK: rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    Format.SPSS: rb"\$FL[23]",
    Format.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    Format.SAS: rb"\0{12}\xc2\xea\x81\x60",
    Format.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
}
_TEXT_FORMATS = {
    Format.JSON_LINES: rb'(?:\s|(?:#|//|```)[^\n]*+)*+\{ *"',
    Format.ARFF: rb"(?:\s|%[^\n]*+)*+(?i:@relation)\s",
}
_OTHER_FILES = {
    b"\x89hornbeam": "a hornbeam model",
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
    **dict.fromkeys((b"[{", b"{\n", b"[\n", b"{\r", b"[\r"), "JSON"),
}


def source_name(path: str | os.PathLike[str]) -> str:
    """What messages call a file."""
    return "standard input" if os.fspath(path) == STANDARD_INPUT else repr(os.fspath(path))


def read_bytes(path: str | os.PathLike[str]) -> Bytes:
    """The content of a file or of standard input, unpacked if it is gzip."""
    try:
        data = sys.stdin.buffer.read() if os.fspath(path) == STANDARD_INPUT else _content(Path(path))
        return _unpacked(data) if data[:2] == b"\x1f\x8b" else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("it is a damaged or truncated gzip file.") from None
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def format_of(data: Bytes) -> Format:
    """By the content, since extensions are often wrong."""
    if not data:
        raise InputError("it is empty.")
    head = data[:32]
    for start, what in _OTHER_FILES.items():
        if head.startswith(start):
            raise InputError(f"it is {what}, not a table in a format that can be read, such as CSV or Excel.")
    return next((found for found, start in _FORMATS.items() if re.match(start, head)), Format.TEXT)


def format_of_text(text: Bytes) -> Format:
    """Tells the text formats apart, which is possible only once they are UTF-8."""
    return next((found for found, start in _TEXT_FORMATS.items() if re.match(start, text[:CHUNK_BYTES])), Format.TEXT)


def encoding_of(data: Bytes, source: str, schema: Schema | None, notify: Notify) -> str | None:
    """None for ASCII, which needs no decoding. The `schema` may know the encoding of a training file."""
    if np.frombuffer(data, np.uint8).max(initial=0) <= 0x7F:
        return None
    encoding = _detected(data, schema.file_option("encoding") if schema else None)
    if not encoding.lower().startswith("utf"):
        notify(
            tr(
                "Read {source} as {encoding} text. If names look garbled, give its --encoding.",
                source=source,
                encoding=encoding,
            )
        )
    return encoding


def as_utf8(data: Bytes, encoding: str | None) -> Bytes:
    """The text in UTF-8 without a byte-order mark, with a line feed in every line end and no return in a cell."""
    if encoding:
        data = _recoded(data, encoding)
    if data.find(b"\r") < 0 or (data.find(b'"') < 0 and not _has_lone_returns(data)):
        return data
    return bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _has_lone_returns(data: Bytes) -> bool:
    text = np.frombuffer(data, np.uint8)
    chunks = (text[begin : begin + CHUNK_BYTES + 1] for begin in range(0, len(text), CHUNK_BYTES))
    return text[-1] == ord("\r") or any(
        ((chunk[:-1] == ord("\r")) & (chunk[1:] != ord("\n"))).any() for chunk in chunks
    )


def _content(path: Path) -> Bytes:
    with path.open("rb") as stream:
        is_large = os.fstat(stream.fileno()).st_size > _MAPPED_BYTES
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if is_large else stream.read()


def _unpacked(data: Bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while unpacked.write(stream.read(2**24)):
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GiB.")
    return unpacked.getvalue()


def _detected(data: Bytes, trained: str | None) -> str:
    import chardet
    from chardet.registry import lookup_encoding

    lines = iter((io.BytesIO(data) if isinstance(data, bytes) else data).readline, b"")
    telling = b"".join(islice((line for line in lines if not line.isascii()), _TELLING_LINES))
    # The detector knows languages, so it is shown each word once, and no numbers. A column that repeats 是 and 否
    # looks like no language at all, and £ beside a digit, space or comma looks like Russian. No language favours *.
    words = (word for word in dict.fromkeys(_WORD.findall(telling)) if not word.isascii())
    likely = _ENCODINGS if trained is None or not lookup_encoding(trained) else (*_UNICODE, trained)
    found = chardet.detect(b"".join(word + b"*" for word in words), prefer_superset=True, include_encodings=likely)
    if found["encoding"] is None:
        raise InputError(NOT_A_TABLE)
    return found["encoding"]


def _recoded(data: Bytes, encoding: str) -> Bytes:
    """By chunks, since the whole text as a string could be four times the file's size."""
    try:
        "".encode(encoding)  # This refuses codecs that are not for text, too.
    except LookupError:
        raise SettingError(f"there is no encoding {encoding!r}. Try utf-8, gb18030, utf-16 or cp1252.") from None
    is_utf8 = codecs.lookup(encoding).name == "utf-8" and data[:3] != codecs.BOM_UTF8
    decoder = codecs.getincrementaldecoder(encoding)()
    recoded = io.BytesIO()
    for begin in range(0, len(data), CHUNK_BYTES):
        try:
            text = decoder.decode(data[begin : begin + CHUNK_BYTES], begin + CHUNK_BYTES >= len(data))
        except UnicodeError as error:
            line = 1 + data[: begin + getattr(error, "start", 0)].count(b"\n")
            raise InputError(f"line {line} is not {encoding} text. Give the file's --encoding.") from None
        if not is_utf8:
            recoded.write((text if begin else text.removeprefix("\ufeff")).encode())
    return data if is_utf8 else recoded.getvalue()
