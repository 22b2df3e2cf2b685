"""A test's branches in the terms of its column: numbers, levels and dates instead of codes.

A condition is a Threshold, a LevelSet or an IsMissing. Match all three, and end with `assert_never`.
"""

import math
from dataclasses import KW_ONLY, dataclass
from datetime import date
from typing import NamedTuple, assert_never

import numpy as np

from hornbeam.data.schema import Column, Kind, Level, Schema
from hornbeam.model.tree import STOP, TestKind, Tests


@dataclass(frozen=True)
class _OnColumn:
    column: Column
    position: int  # the column's position in the schema
    _: KW_ONLY
    missing: bool = False  # a missing value comes this way, once no surrogate has answered


@dataclass(frozen=True)
class Threshold(_OnColumn):
    """The value is above a threshold, or at most that. In a boolean column, true is above and false is not."""

    threshold: float  # as stored, to compare with encoded values
    is_above: bool

    @property
    def operator(self) -> str:
        """The comparison, as it is written."""
        return ">" if self.is_above else "<="

    @property
    def bound(self) -> Level | date:
        """The threshold as a number, an ordered level, a datetime, or a date if the column holds only days.

        Levels, days and microseconds come in steps, so the last step at or below the threshold is exact.
        """
        if self.column.kind is Kind.ORDERED:
            return self.column.levels[math.floor(self.threshold)]
        if self.column.kind is Kind.DATE:
            moment = self.column.datetime_at(self.threshold)
            return moment if self.column.has_time else moment.date()
        # C4.5 raises a short decimal, such as 0.3, to its float32. Float32 data has such values too.
        short = float(f"{self.threshold:.6g}")
        is_raised = self.threshold % 1 > 0 and float(np.float32(short)) == self.threshold
        return short if is_raised else self.threshold


@dataclass(frozen=True)
class LevelSet(_OnColumn):
    """The value is one of these levels. There may be none, on a branch that only missing values take."""

    levels: tuple[Level, ...]
    unlisted: bool = False  # a level that no branch lists, seen elsewhere or never, comes this way


@dataclass(frozen=True)
class IsMissing(_OnColumn):
    """The value is missing, or it is anything else."""

    is_missing: bool


Condition = Threshold | LevelSet | IsMissing


def is_only_for_missing(condition: Condition) -> bool:
    """Whether no value that is present meets the condition."""
    match condition:
        case Threshold():
            return False
        case LevelSet():
            return not condition.levels
        case IsMissing():
            return condition.is_missing
        case _:
            assert_never(condition)


def levels_of(condition: Condition) -> tuple[Level, ...]:
    """The levels that a condition lists; none unless it is a LevelSet."""
    return condition.levels if isinstance(condition, LevelSet) else ()


class Ways(NamedTuple):
    """A test's number of branches, and its rules as in Tree."""

    n_branches: int = 2
    missing: int = STOP
    unlisted: int = STOP


def conditions_of(schema: Schema, tests: Tests, index: int, ways: Ways) -> tuple[Condition, ...]:
    """One condition for each branch of a test."""
    position, kind = int(tests.column[index]), tests.kind(index)
    column, branches = schema.columns[position], range(ways.n_branches)
    match kind:
        case TestKind.THRESHOLD:
            threshold = float(tests.threshold[index])
            return tuple(Threshold(column, position, threshold, at == 1, missing=ways.missing == at) for at in branches)
        case TestKind.LEVEL_SET:
            levels: list[list[Level]] = [[] for _ in branches]
            span = slice(*tests.level_start[index : index + 2].tolist())
            for code, branch in zip(tests.levels[span].tolist(), tests.level_branch[span].tolist(), strict=True):
                levels[branch].append(column.levels[code])
            return tuple(
                LevelSet(column, position, tuple(levels[at]), ways.unlisted == at, missing=ways.missing == at)
                for at in branches
            )
        case TestKind.IS_MISSING:
            return tuple(IsMissing(column, position, at == 1, missing=ways.missing == at) for at in branches)
        case TestKind.NONE:
            return ()
        case _:
            assert_never(kind)
