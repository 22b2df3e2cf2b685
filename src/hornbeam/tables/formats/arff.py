"""Weka's ARFF as a sheet."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from hornbeam.data.reading.frames import with_listed_levels
from hornbeam.tables.formats.typed import (
    POLARS_ERRORS,
    damaged,
    may_be_rounded,
    require_extra,
    typed_sheet,
    whole_if_possible,
)
from hornbeam.tables.layout import Sheet

_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute[ \t]+('[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]*(.*)""", re.IGNORECASE | re.MULTILINE
)
_DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)
_NUMERIC = ("numeric", "real", "integer")  # Weka reads all three as real numbers.
# The fields of a date's format, in Java's notation and in strptime's.
_DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'T'": "T"}


def read_arff(data: bytes, source: str) -> Sheet:
    """A nominal attribute is a category, even if its levels are numbers, and they keep their declared order."""
    require_extra("arff", "ARFF", "arff")
    import arff

    text = data.decode()
    header_end = found.start() if (found := _DATA.search(text)) else len(text)
    kinds = [kind for _, kind in _ATTRIBUTE.findall(text[:header_end])]
    try:
        content = arff.loads(_ATTRIBUTE.sub(_as_text, text[:header_end]) + text[header_end:])
        cells = zip(*content["data"], strict=True) if content["data"] else [()] * len(kinds)
        attributes = zip(content["attributes"], kinds, cells, strict=True)
        columns = [_column(name, levels, kind, values) for (name, levels), kind, values in attributes]
    except arff.ArffException as error:  # Its own str() fails if the line holds a percent sign.
        raise damaged("ARFF", error.message.replace("%d", str(error.line))) from None
    except (ValueError, TypeError, IndexError, *POLARS_ERRORS) as error:
        raise damaged("ARFF", error) from None
    is_string = [kind.lower().startswith("string") for kind in kinds]
    untyped = {
        column.name for column, stays in zip(columns, is_string, strict=True) if column.dtype == pl.String and not stays
    }
    return typed_sheet(columns, source, untyped)


def _as_text(attribute: re.Match[str]) -> str:
    """The declaration with numbers and dates as strings, since liac-arff cuts 2.7 to an integer and has no dates."""
    name, kind = attribute.groups()
    return f"@attribute {name} {'string' if kind.lower().startswith((*_NUMERIC, 'date')) else kind}"


def _column(name: str, levels: Any, kind: str, cells: Sequence[str | None]) -> pl.Series:
    text = pl.Series(name, cells, pl.String)
    if isinstance(levels, list):
        return with_listed_levels(text, levels)
    if kind.lower().startswith(_NUMERIC):
        numbers = text.str.strip_chars().cast(float)
        return text if may_be_rounded(numbers) else whole_if_possible(numbers)
    if kind.lower().startswith("date"):
        return _dates(text, kind[len("date") :].strip().strip("'\""))
    return text


def _dates(text: pl.Series, java_format: str) -> pl.Series:
    """The text stays as it is if its format has other fields than the usual ones."""
    if not re.fullmatch(rf"(?:{'|'.join(_DATE_FIELDS)}|[-/.: ])+", java_format) or "dd" not in java_format:
        return text
    form = re.sub("|".join(_DATE_FIELDS), lambda field: _DATE_FIELDS[field[0]], java_format)
    return text.str.to_datetime(form, time_unit="us") if "%H" in form else text.str.to_date(form)
