"""What a model knows about its columns."""

import math
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from hornbeam.data.limits import MAX_COLUMNS, MAX_LEVELS
from hornbeam.data.pickling import fields_only
from hornbeam.data.reading.date_text import DATE_ORDERS
from hornbeam.data.reading.dates import to_datetime, zone_named
from hornbeam.data.reading.matching import Level, LevelIndex
from hornbeam.data.reading.missing_words import PANDAS_MISSING_WORDS
from hornbeam.data.reading.number_text import DECIMAL_MARKS
from hornbeam.errors import ModelFileError

__all__ = ["Column", "Kind", "Level", "Schema"]

REMEMBERED_OPTIONS = ("encoding", "separator", "sheet")


class Kind(StrEnum):
    """What a column holds, and so how it is encoded as numbers. Missing is NaN in every kind."""

    NUMBER = "number"
    BOOLEAN = "boolean"  # 0 and 1
    DATE = "date"  # microseconds since 1970 in UTC
    ORDERED = "ordered"  # the level's position; tested by threshold
    CATEGORY = "category"  # the level's position, or len(levels) for an unseen one; tested by level
    IDENTIFIER = "identifier"  # left out: never tested, and not needed at prediction


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    zone: str | None = None  # a date column's time zone
    has_time: bool = False  # whether a date column held anything but midnights, in its zone
    is_duration: bool = False  # whether a number column holds durations, as seconds
    # What reading the training file decided.
    spelling: str | None = None  # its decimal mark or date order, which settles a doubt in later text
    is_percent: bool = False  # whether a number column was written with percent signs
    missing: tuple[str, ...] = ()  # the text that stands for a missing value, beside the usual words among numbers
    variants: tuple[str, ...] = ()  # other spellings of the levels, such as GRAZ for Graz, that were merged into them
    nan_level: str | None = None  # the one level that pandas would read as NaN, if training had no missing value

    @property
    def contents(self) -> str:
        """What a column without levels holds, for messages."""
        if self.kind is Kind.NUMBER:
            return "durations" if self.is_duration else "numbers"
        return "dates" if self.kind is Kind.DATE else "true and false"

    @cached_property
    def level_index(self) -> LevelIndex:
        return LevelIndex(self.levels)

    @cached_property
    def pandas_missing_levels(self) -> list[str]:
        """The levels that pandas would read as NaN."""
        return sorted(PANDAS_MISSING_WORDS.intersection(self.levels))

    def datetime_at(self, microseconds: float) -> datetime:
        """An encoded date or threshold as a datetime in the column's zone; naive if it has none."""
        return to_datetime(microseconds, self.zone)


@dataclass(frozen=True)
class Schema:
    """Every column of the training table, in its order."""

    columns: tuple[Column, ...]
    named: bool  # False if the table had no names, and the columns are called x0, x1, ...
    numbered: bool = False  # True if, without names, it was a frame with the labels 0, 1, ...
    file_options: tuple[tuple[str, str], ...] = ()  # those of REMEMBERED_OPTIONS that were given for the training file

    __getstate__ = fields_only

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """The names of the columns that were left out."""
        return frozenset(column.name for column in self.columns if column.kind is Kind.IDENTIFIER)

    @cached_property
    def all_numbers(self) -> bool:
        """Whether an array of numbers needs no encoding."""
        return all(column.kind is Kind.NUMBER and not (column.is_duration or column.missing) for column in self.columns)

    def file_option(self, name: str) -> str | None:
        return dict(self.file_options).get(name)

    def to_plain(self) -> dict[str, Any]:
        """The schema as strict JSON. A plain number column is its name alone, and defaults are left out."""
        plain: dict[str, Any] = {"named": self.named, "columns": [_column_to_plain(column) for column in self.columns]}
        if self.numbered:
            plain["numbered"] = True
        if self.file_options:
            plain["file_options"] = dict(self.file_options)
        return plain

    @classmethod
    def from_plain(cls, plain: object) -> "Schema":
        """The inverse of `to_plain`. Raises ModelFileError for anything that it could not have written."""
        fields = _fields(
            plain, {"named": bool, "columns": list}, {"numbered": bool, "file_options": dict}, "the schema"
        )
        options = _fields(fields.get("file_options", {}), {}, dict.fromkeys(REMEMBERED_OPTIONS, str), "file_options")
        fields["file_options"] = tuple(sorted(options.items()))
        if not 0 < len(fields["columns"]) <= MAX_COLUMNS:
            raise _damaged(f"the schema has {len(fields['columns']):,} columns")
        schema = cls(tuple(map(_column_from_plain, fields.pop("columns"))), **fields)
        if len(set(schema.names)) < len(schema.names):
            raise _damaged("two columns have the same name")
        if schema.named and schema.numbered:
            raise _damaged("the columns are both named and numbered")
        return schema


# The optional fields of each kind of column, with their types in JSON.
_FIELDS_OF_KIND: dict[str, dict[str, type]] = {
    Kind.NUMBER: {"is_duration": bool, "spelling": str, "is_percent": bool, "missing": list},
    Kind.BOOLEAN: {"missing": list},
    Kind.DATE: {"zone": str, "has_time": bool, "spelling": str, "missing": list},
    Kind.ORDERED: {"levels": list, "missing": list, "variants": list, "nan_level": str},
    Kind.CATEGORY: {"levels": list, "missing": list, "variants": list, "nan_level": str},
    Kind.IDENTIFIER: {},
}


def _column_to_plain(column: Column) -> str | dict[str, Any]:
    details = {
        field: json_type(value)
        for field, json_type in _FIELDS_OF_KIND[column.kind].items()
        if (value := getattr(column, field))
    }
    if column.kind is Kind.NUMBER and not details:
        return column.name
    return {"name": column.name, "kind": column.kind.value, **details}


def _column_from_plain(plain: object) -> Column:
    if isinstance(plain, str):
        return Column(plain, Kind.NUMBER)
    kind = plain.get("kind") if isinstance(plain, dict) else None
    if not isinstance(kind, str) or kind not in _FIELDS_OF_KIND:
        raise _damaged("a column is of no known kind")
    fields = _fields(plain, {"name": str, "kind": str}, _FIELDS_OF_KIND[kind], "a column")
    fields["missing"] = tuple(fields.get("missing", ()))
    fields["variants"] = tuple(fields.get("variants", ()))
    column = Column(fields.pop("name"), Kind(fields.pop("kind")), tuple(fields.pop("levels", ())), **fields)
    if len(column.levels) > MAX_LEVELS or not all(map(_is_level, column.levels)):
        raise _damaged(f"column {column.name!r} has too many levels, or one that is not text or a number")
    if len(set(column.levels)) < len(column.levels):
        raise _damaged(f"column {column.name!r} has a level twice")
    if column.spelling not in (None, *(DATE_ORDERS if column.kind is Kind.DATE else DECIMAL_MARKS)):
        raise _damaged(f"column {column.name!r} has an unknown spelling")
    if not all(isinstance(word, str) for word in column.missing):
        raise _damaged(f"column {column.name!r} has a word for missing that is not text")
    if not all(isinstance(text, str) and column.level_index.find(text) is not None for text in column.variants):
        raise _damaged(f"column {column.name!r} has a variant of no level")
    if column.nan_level is not None and column.nan_level not in column.levels:
        raise _damaged(f"column {column.name!r} has a nan_level that is not one of its levels")
    if column.zone is not None:
        try:
            zone_named(column.zone)
        except ValueError:
            raise ModelFileError(
                f"The model's column {column.name!r} has the unknown time zone {column.zone!r}. "
                "This machine's zone data may be absent or old: pip install --upgrade tzdata"
            ) from None
    return column


def _is_level(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int)


def _fields(plain: object, required: dict[str, type], optional: dict[str, type], what: str) -> dict[str, Any]:
    if not isinstance(plain, dict):
        raise _damaged(f"{what} is not an object")
    for field in required:
        if field not in plain:
            raise _damaged(f"{what} lacks the field {field!r}")
    types = required | optional
    for field, value in plain.items():
        if field not in types:
            raise _damaged(f"{what} has the unknown field {field!r}")
        if not isinstance(value, types[field]):
            raise _damaged(f"the field {field!r} of {what} has the wrong type")
    return dict(plain)


def _damaged(reason: str) -> ModelFileError:
    return ModelFileError(f"The model file is damaged: {reason}.")
