"""A table's columns in SQL: read as prediction reads them, and asked the tree's questions."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import assert_never

import numpy as np

from hornbeam.data.reading.dates import DAY, wall_clock_to_utc
from hornbeam.data.schema import Column, Kind
from hornbeam.exports.outline import Line
from hornbeam.exports.sql.dialects import Dialect
from hornbeam.exports.sql.levels import NumberLevels, TextLevels, has_text_levels
from hornbeam.exports.values import (
    all_tests,
    levels_meeting,
    missing_numbers,
    missing_words,
    shares_rows,
    tested_positions,
)
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold
from hornbeam.model.model import Model
from hornbeam.model.tree import TestKind

_YEARS_9999 = 3e17  # in microseconds; no stored date is further from 1970


def case_of(lines: Iterable[Line], indent: str = "    ") -> str:
    """An outline as a CASE expression."""
    text = ["CASE"]
    for depth, question, answer in lines:
        margin = indent + "  " * depth
        if question is not None:
            text.append(f"{margin}  WHEN {question} THEN {'CASE' if answer is None else answer}")
        elif len(text) == 1:
            return str(answer)
        else:
            text.append(f"{margin}  ELSE {answer} END")
    return "\n".join(text)


class SqlColumns:
    """The questions about the tested columns.

    An ordinary tree asks them of the table itself, so that its CASE stands alone. Other models ask them of a first
    step, which selects `readings` from the table `t` and so reads each column once.
    """

    def __init__(self, model: Model, names: list[str], dialect: Dialect, prefix: str) -> None:
        self._model = model
        self._dialect = dialect
        self._prefix = prefix
        columns = {position: model.schema.columns[position] for position in tested_positions(model)}
        uses = Counter(map(dialect.identity, names))
        for position in columns:
            if uses[dialect.identity(names[position])] > 1:
                raise dialect.refusal(
                    f"it cannot tell the column name {names[position]!r} from another. "
                    "Give other names with feature_names"
                )
        self.is_one_case = len(model.trees) == 1 and not shares_rows(model)
        has_zones = any(column.zone for column in columns.values())
        self.reads_in_place = self.is_one_case and dialect.has_typed_columns and not has_zones
        self.readings: dict[str, str] = {}  # each expression by its name in the first step
        self._values: dict[int, str] = {}  # NULL where the value is missing, except in `_may_be_nan`
        self._may_be_nan: set[int] = set()
        self._levels: dict[int, NumberLevels | TextLevels] = {}
        for position, column in columns.items():
            self._add(position, column, names[position])

    def _add(self, position: int, column: Column, name: str) -> None:
        dialect, quoted = self._dialect, self._dialect.name(name)
        if self.reads_in_place and column.kind is Kind.NUMBER and not (column.is_duration or column.missing):
            self._values[position] = quoted
            if dialect.nan:
                self._may_be_nan.add(position)
            return
        # Unqualified, SQLite would take an absent column for text.
        value = reading = self._read(position, quoted if self.reads_in_place else f"t.{quoted}")
        if not self.reads_in_place:
            # A date changes its unit here. SQLite renames a column that is called true, and MySQL drops a first space.
            keeps_name = column.kind is not Kind.DATE and name.lower() not in ("true", "false") and name[:1] > " "
            value = quoted if keeps_name else f"{self._prefix}column_{position}"
            self.readings[value] = reading
        self._values[position] = value
        if has_text_levels(column):
            lowered = f"lower(trim({value}))"
            if not self.is_one_case:
                lowered = f"{self._prefix}lowered_{position}"
                self.readings[lowered] = f"lower(trim({reading}))"
            self._levels[position] = TextLevels(column, dialect, value, lowered)
        elif column.levels:
            self._levels[position] = NumberLevels(column, dialect, value)

    def _read(self, position: int, source: str) -> str:
        """Text as it is. Anything else is NULL where it held what stood for missing in the training file."""
        dialect, column = self._dialect, self._model.schema.columns[position]
        if has_text_levels(column):
            return dialect.read_text(source)
        value = self._typed(position, source)
        if not column.missing:
            return value
        words = ", ".join(map(dialect.text, missing_words(column)))
        is_missing = f"WHEN {dialect.exactly(f'trim({dialect.read_text(source)})')} IN ({words}) THEN NULL"
        if numbers := missing_numbers(column):
            is_missing += f" WHEN {dialect.read_number(source)} IN ({', '.join(map(dialect.bound, numbers))}) THEN NULL"
        return f"CASE {is_missing} ELSE {value} END"

    def _typed(self, position: int, source: str) -> str:
        dialect, column = self._dialect, self._model.schema.columns[position]
        if self._has_date_literals(column):
            return source
        if column.kind is Kind.DATE:
            return f"CAST({self._instant(position, source)} AS {dialect.double})"
        if column.kind is Kind.BOOLEAN or {type(level) for level in column.levels} == {bool}:
            return dialect.read_boolean(source)
        if any(isinstance(level, int) and 2**53 <= abs(level) < 2**64 for level in column.levels):
            return source  # A float64 would merge them.
        return dialect.read_duration(source) if column.is_duration else dialect.read_number(source)

    def _has_date_literals(self, column: Column) -> bool:
        return column.kind is Kind.DATE and column.zone is None and self._dialect.has_date_literals

    def meets(self, condition: Condition) -> str:
        position, dialect = condition.position, self._dialect
        value, levels = self._values[position], self._levels.get(position)
        # Where there is NaN, it is above every number and equal to itself.
        is_not_nan = f" AND {value} <> {dialect.nan}" if position in self._may_be_nan else ""
        is_nan = f" OR {value} = {dialect.nan}" if position in self._may_be_nan else ""
        match condition:
            case IsMissing(is_missing=True):
                return levels.is_missing() if levels else f"{value} IS NULL{is_nan}"
            case IsMissing() if condition.column.kind is Kind.ORDERED:
                return self._levels[position].among(condition.column.levels)
            case IsMissing():
                return levels.outside(()) if levels else f"{value} IS NOT NULL{is_not_nan}"
            case Threshold() if not levels:
                return f"{value} {self._comparison(condition)}{is_not_nan if condition.is_above else ''}"
            case Threshold() | LevelSet():
                listed = levels_meeting(condition)
                return self._levels[position].among(listed) if listed else "1 = 0"
            case _:
                assert_never(condition)

    def _comparison(self, condition: Threshold) -> str:
        column = condition.column
        if column.kind is Kind.BOOLEAN:
            return f"= {int(condition.is_above)}"
        if self._has_date_literals(column):
            return f"{condition.operator} {self._dialect.label(column.datetime_at(condition.threshold))}"
        remark = f" /* {condition.bound} */" if column.kind is Kind.DATE else ""
        return f"{condition.operator} {self._dialect.bound(condition.threshold)}{remark}"

    def outside(self, condition: LevelSet) -> str:
        return self._levels[condition.position].outside(condition.levels)

    def any_of(self, questions: list[str]) -> str:
        return " OR ".join(questions)

    def all_of(self, questions: list[str]) -> str:
        return questions[0] if len(questions) == 1 else " AND ".join(f"({question})" for question in questions)

    def first_is(self, cases: list[tuple[str, int]], otherwise: int, wanted: int) -> str:
        whens = "".join(f"WHEN {question} THEN {way} " for question, way in cases)
        return f"CASE {whens}ELSE {otherwise} END = {wanted}"

    def _instant(self, position: int, source: str) -> str:
        zone, count = self._model.schema.columns[position].zone, self._dialect.microseconds(source)
        if zone is None:
            return count
        thresholds = [
            tests.threshold[(tests.column == position) & (tests.kinds == TestKind.THRESHOLD)]
            for tests in all_tests(self._model)
        ]
        changes, last = _clock_changes(zone, np.concatenate([[0.0], *thresholds]))
        whens = "".join(f" WHEN {count} < {wall} THEN {offset}" for wall, offset in changes)
        return f"{count} - CASE WHEN {self._dialect.has_zone(source)} THEN 0{whens} ELSE {last} END"


def _clock_changes(zone: str, thresholds: np.ndarray) -> tuple[list[tuple[int, int]], int]:
    """Clock times at which the zone's offset changes, each with the offset before it; and the offset after them all.

    The offsets are right within two days of every threshold. Further off, an error moves no time across one.
    """

    def offset_at(wall: int) -> int:
        return wall - int(wall_clock_to_utc(np.array([wall]), zone)[0])

    near = np.clip(thresholds, -_YEARS_9999, _YEARS_9999).astype(np.int64)
    probes = np.unique(np.concatenate((near - 2 * DAY, near + 2 * DAY)))
    offsets = (probes - wall_clock_to_utc(probes, zone)).tolist()
    changes = []
    for (start, before), (stop, after) in pairwise(zip(probes.tolist(), offsets, strict=True)):
        if before != after:
            first = bisect_left(range(start, stop), True, key=lambda wall: offset_at(wall) == after)
            changes.append((start + first, before))
    return changes, offsets[-1]
