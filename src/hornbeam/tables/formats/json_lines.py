"""JSON Lines, one object a line, as a sheet."""

import io
import json
import re
from collections.abc import Iterable, Iterator

import polars as pl

from hornbeam.data.reading.date_text import read_date
from hornbeam.tables.formats.typed import POLARS_ERRORS, damaged, may_be_rounded, typed_sheet
from hornbeam.tables.layout import Sheet

_OPENING_COMMENTS = re.compile(rb"(?:\s*(?:#|//)[^\n]*)*")
_STRING_OR_CONSTANT = re.compile(rb'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity')
_CONSTANTS = {b"NaN": b"null", b"Infinity": b'"inf"', b"-Infinity": b'"-inf"'}


def read_json_lines(data: bytes, source: str) -> Sheet:
    """A string stays text, unless its column holds dates, for which JSON has no type, or numbers too."""
    data = _as_strict_json(data)
    try:
        frame = pl.read_ndjson(io.BytesIO(data), infer_schema_length=None)
        if large := {column.name: pl.String() for column in frame if may_be_rounded(column)}:
            frame = pl.read_ndjson(io.BytesIO(data), schema=frame.schema | large)
    except POLARS_ERRORS as error:
        raise damaged("JSON Lines", error) from None
    columns = list(_flattened(frame))
    texts = [column for column in columns if column.dtype == pl.String and column.count()]
    untyped = {text.name for text in texts if read_date(text.drop_nulls()[0]) or _has_bare_numbers(text, data)}
    return typed_sheet(columns, source, untyped)


def _as_strict_json(data: bytes) -> bytes:
    """Without comments at the top, or the NaN and Infinity that Python's json module writes."""
    data = _OPENING_COMMENTS.sub(b"", data, count=1)
    if b"NaN" not in data and b"Infinity" not in data:
        return data
    return _STRING_OR_CONSTANT.sub(lambda found: _CONSTANTS.get(found[0], found[0]), data)


def _flattened(columns: Iterable[pl.Series]) -> Iterator[pl.Series]:
    """The fields of a nested object become columns such as address.city."""
    for column in columns:
        if column.dtype == pl.Struct:
            yield from _flattened(field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest())
        else:
            yield column


def _has_bare_numbers(text: pl.Series, data: bytes) -> bool:
    """Polars makes text of a column that mixes numbers with strings such as "n/a"."""
    if not text.cast(float, strict=False).count():
        return False
    keys = {
        json.dumps(key, ensure_ascii=escaped)
        for key in (text.name, text.name.rpartition(".")[2])
        for escaped in (True, False)
    }
    return any(re.search(re.escape(key.encode()) + rb" *: *-?[0-9]", data) for key in keys)
