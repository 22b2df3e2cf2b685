"""What a model knows about its columns."""

from dataclasses import dataclass
from enum import StrEnum

Level = str | int | float | bool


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


@dataclass(frozen=True)
class Schema:
    """Every column of the training table, in its order."""

    columns: tuple[Column, ...]
    named: bool  # False if the table had no names, and the columns are called x0, x1, ...
