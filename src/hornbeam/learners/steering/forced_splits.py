"""A split that a user asks for, read against the columns of a table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.data.encoding import encode
from hornbeam.data.reading.matching import LevelIndex
from hornbeam.data.reading.objects import as_level
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import InputError, SettingError, did_you_mean

# As the user gives them. Each is a column, a pair of a column and a value, or the text "COLUMN=VALUE".
ForcedSplits = Iterable[Any]

_LEVEL_SEPARATORS = re.compile("[,，、]")
_EQUALS = re.compile("[=＝]")
_LEVELS_NAMED = 8


@dataclass(frozen=True)
class ForcedSplit:
    """With neither a threshold nor levels, it stands for the column's best test."""

    position: int  # in Schema.columns
    column: Column
    threshold: float | None = None  # encoded values up to this take the first branch
    levels: tuple[int, ...] = ()  # the codes of the levels that take the first branch, ascending
    at: str = ""  # the value as it was given, for messages

    @property
    def is_column_alone(self) -> bool:
        return self.threshold is None and not self.levels

    @property
    def fault(self) -> str:
        """What a refusal says of a split that does not divide its rows."""
        if self.is_column_alone:
            return "finds no test, since the rows have only one value of it or of the target"
        return "leaves one side without rows"

    def __str__(self) -> str:
        return repr(self.column.name) + (f" at {self.at}" if self.at else "")


def read_forced_splits(given: ForcedSplits | None, schema: Schema) -> tuple[ForcedSplit, ...]:
    """The setting `forced_splits`. Splits that have been read already pass through."""
    return tuple(_read_entry(entry, schema) for entry in (() if given is None else given))


def _read_entry(entry: Any, schema: Schema) -> ForcedSplit:
    if isinstance(entry, ForcedSplit):
        return entry
    if not isinstance(entry, list | tuple):
        return read_split(schema, entry)
    if len(entry) != 2:
        raise SettingError(f"A forced split is a column, or a pair of a column and a value; not {entry!r}.")
    return read_split(schema, *entry)


def read_split(schema: Schema, column: Any, at: Any = None) -> ForcedSplit:
    """A split on a column, given by name or position. Text is read as it would be in a cell of that column."""
    if at is None and isinstance(column, str):
        column, at = _name_and_value(column, schema)
    position = _position_of(column, schema)
    found = schema.columns[position]
    if found.kind is Kind.IDENTIFIER:
        raise SettingError(f"Column {found.name!r} was left out as an identifier, so it cannot be split.")
    if at is None:
        return ForcedSplit(position, found)
    if found.kind not in (Kind.CATEGORY, Kind.ORDERED):
        return ForcedSplit(position, found, _threshold(found, at), at=str(at))
    codes = _level_codes(found, at)
    named = ", ".join(str(found.levels[code]) for code in codes)
    if found.kind is Kind.CATEGORY:
        return ForcedSplit(position, found, levels=codes, at=named)
    return ForcedSplit(position, found, _last_level_below(found, codes, _is_list(at)) + 0.5, at=named)


def _name_and_value(text: str, schema: Schema) -> tuple[str, str | None]:
    """A name may itself hold "=", so the longest start of the text that names a column is taken."""
    index = LevelIndex(schema.names)
    signs = [sign.start() for sign in _EQUALS.finditer(text)]
    if not signs or index.find(text) is not None:
        return text, None
    end = max((sign for sign in signs if index.find(text[:sign]) is not None), default=signs[0])
    return text[:end], text[end + 1 :]


def _position_of(column: Any, schema: Schema) -> int:
    position = None
    if isinstance(column, str):
        position = LevelIndex(schema.names).find(column)
    elif isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(schema.names):
        position = int(column)
    if position is None:
        hint = did_you_mean(column, schema.names) or " It must be one of the model's features."
        raise SettingError(f"There is no column {column!r} to split on.{hint}")
    return position


def _is_list(at: Any) -> bool:
    return isinstance(at, Iterable) and not isinstance(at, str | bytes | Mapping)


def _threshold(column: Column, at: Any) -> float:
    is_truth_for_number = isinstance(at, bool | np.bool_) and column.kind is not Kind.BOOLEAN
    value = np.nan if _is_list(at) or is_truth_for_number else _encoded(column, at)
    if not np.isfinite(value):
        raise SettingError(f"Column {column.name!r} holds {column.contents}, so it cannot be split at {at!r}.")
    if column.kind is Kind.BOOLEAN:
        return 0.5
    if column.kind is Kind.DATE and _is_whole_day(column, at, value):
        # The test reads "up to this day", so it must hold all that day, however many hours that has in its zone.
        return _encoded(column, column.datetime_at(value) + timedelta(days=1)) - 1
    return value


def _encoded(column: Column, at: Any) -> float:
    """NaN for a value that the column could not hold."""
    try:
        return float(encode(Schema((column,), named=False), [[at]])[0][0])
    except InputError:
        return np.nan


def _is_whole_day(column: Column, at: Any, value: float) -> bool:
    moment = column.datetime_at(value)
    is_midnight = moment.time() == moment.min.time()
    return is_midnight and (not column.has_time or ":" not in str(at))


def _level_codes(column: Column, at: Any) -> tuple[int, ...]:
    given = list(at) if _is_list(at) else [at]
    if isinstance(at, str) and column.level_index.find(at) is None:
        given = _LEVEL_SEPARATORS.split(at)
    if not given:
        raise SettingError(f"A split on {column.name!r} needs at least one level.")
    return tuple(sorted({_level_code(column, value) for value in given}))


def _level_code(column: Column, value: Any) -> int:
    level = None if _is_list(value) or isinstance(value, Mapping) else as_level(value)
    code = None if level is None else column.level_index.find(level)
    if code is None:
        some = ", ".join(map(repr, column.levels[:_LEVELS_NAMED]))
        hint = did_you_mean(value, column.levels) or f" Its levels include {some}."
        raise SettingError(f"Column {column.name!r} has no level {value!r}.{hint}")
    return code


def _last_level_below(column: Column, codes: tuple[int, ...], is_list: bool) -> int:
    """Ordered levels are split after one level, or between a run at either end and the rest."""
    if (len(codes) == 1 and not is_list) or codes[-1] == len(codes) - 1:
        return codes[-1]
    if codes[0] == len(column.levels) - len(codes):
        return codes[0] - 1
    raise SettingError(
        f"The levels of {column.name!r} are ordered, so give the last level of the first branch, not a choice of them."
    )
