"""A test's branches in the terms of its column: numbers, levels and dates instead of codes."""

import math
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from hornbeam.data.schema import Column, Kind, Level, Schema
from hornbeam.model.tree import STOP, TestKind, Tests


class Relation(StrEnum):
    """Which values meet a condition, missing ones aside."""

    AT_MOST = "<="  # those up to `bound`
    ABOVE = ">"  # those after `bound`
    AMONG = "in"  # those in `levels`
    PRESENT = "is not missing"  # all
    ABSENT = "is missing"  # none


@dataclass(frozen=True)
class Condition:
    """What sends a row down one branch."""

    column: Column
    position: int  # the column's position in the schema
    relation: Relation
    threshold: float | None = None  # as stored, to compare with encoded values; None in a level test
    # The threshold as a number, an ordered level, a datetime, or a date if the column holds only days.
    bound: Level | date | None = None
    levels: tuple[Level, ...] = ()  # for a boolean column, (False,) or (True,)
    missing: bool = False  # a missing value comes this way, once no surrogate has answered
    unlisted: bool = False  # a level that no branch lists, seen elsewhere or never, comes this way


class Ways(NamedTuple):
    """A test's number of branches, and its rules as in Tree."""

    n_branches: int = 2
    missing: int = STOP
    unlisted: int = STOP


def conditions_of(schema: Schema, tests: Tests, index: int, ways: Ways) -> tuple[Condition, ...]:
    """One condition for each branch of a test."""
    position, threshold = int(tests.column[index]), float(tests.threshold[index])
    column = schema.columns[position]
    levels: list[list[Level]] = [[] for _ in range(ways.n_branches)]
    relations, bound = [Relation.AMONG] * ways.n_branches, None
    kind = tests.kind(index)
    if kind is TestKind.LEVEL_SET:
        span = slice(*tests.level_start[index : index + 2].tolist())
        for code, branch in zip(tests.levels[span].tolist(), tests.level_branch[span].tolist(), strict=True):
            levels[branch].append(column.levels[code])
    elif kind is TestKind.IS_MISSING:
        relations = [Relation.PRESENT, Relation.ABSENT]
    elif column.kind is Kind.BOOLEAN:
        levels = [[False], [True]]
    else:
        relations, bound = [Relation.AT_MOST, Relation.ABOVE], _bound(column, threshold)
    return tuple(
        Condition(
            column,
            position,
            relation,
            threshold=None if kind is TestKind.LEVEL_SET else threshold,
            bound=bound,
            levels=tuple(levels[branch]),
            missing=ways.missing == branch,
            unlisted=ways.unlisted == branch,
        )
        for branch, relation in enumerate(relations)
    )


def _bound(column: Column, threshold: float) -> Level | date:
    """Levels, days and microseconds come in steps, so the last step at or below the threshold is exact."""
    if column.kind is Kind.ORDERED:
        return column.levels[math.floor(threshold)]
    if column.kind is Kind.DATE:
        moment = column.datetime_at(threshold)
        return moment if column.has_time else moment.date()
    return threshold
