"""A table's columns in SQL: read as prediction reads them, and asked the tree's questions."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import assert_never

import numpy as np

from hornbeam.data.reading.dates import DAY, wall_clock_to_utc
from hornbeam.data.reading.matching import fold
from hornbeam.data.schema import Column, Kind, Level
from hornbeam.exports.outline import Line
from hornbeam.exports.sql.dialects import Dialect
from hornbeam.exports.values import all_tests, missing_numbers, missing_words, tested_positions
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
    """The tested columns. After `read`, a missing value is NULL, and an ordered level or a date is a number."""

    def __init__(self, model: Model, names: list[str], dialect: Dialect, prefix: str) -> None:
        self._model, self._dialect = model, dialect
        positions = tested_positions(model)
        uses = Counter(map(dialect.identity, names))
        for position in positions:
            if uses[dialect.identity(names[position])] > 1:
                raise dialect.refusal(
                    f"it cannot tell the column name {names[position]!r} from another. "
                    "Give other names with feature_names"
                )
        self._sources = {position: dialect.name(names[position]) for position in positions}
        # SQLite renames a step's column that is called true or false.
        self.names = {
            position: f"{prefix}column_{position}" if name.lower() in ('"true"', '"false"') else name
            for position, name in self._sources.items()
        }
        self._levels = {position: self._level_literals(model.schema.columns[position]) for position in positions}

    def read(self, position: int, table: str) -> str:
        dialect, column = self._dialect, self._model.schema.columns[position]
        source = f"{table}.{self._sources[position]}"  # Unqualified, SQLite would take an absent column for text.
        value = self._typed(position, source)
        if not column.missing:
            return value
        words = ", ".join(map(dialect.text, missing_words(column)))
        is_missing = f"WHEN trim(CAST({source} AS TEXT)) IN ({words}) THEN NULL"
        if (numbers := missing_numbers(column)) and not any(isinstance(level, str) for level in column.levels):
            number = dialect.read_number(source) if column.levels else value
            is_missing += f" WHEN {number} IN ({', '.join(map(dialect.bound, numbers))}) THEN NULL"
        return f"CASE {is_missing} ELSE {value} END"

    def _typed(self, position: int, source: str) -> str:
        dialect, column = self._dialect, self._model.schema.columns[position]
        if column.kind is Kind.DATE:
            return f"CAST({self._instant(position, source)} AS {dialect.double})"
        if column.kind is Kind.BOOLEAN:
            return dialect.read_boolean(source)
        if column.kind is Kind.NUMBER:
            return dialect.read_duration(source) if column.is_duration else dialect.read_number(source)
        return self._level(column, self._levels[position], source)

    def meets(self, condition: Condition) -> str:
        name = self.names[condition.position]
        match condition:
            case Threshold() if condition.column.kind is Kind.BOOLEAN:
                return f"{name} = {int(condition.is_above)}"
            case Threshold():
                remark = f" /* {condition.bound} */" if condition.column.kind is Kind.DATE else ""
                return f"{name} {condition.operator} {self._dialect.bound(condition.threshold)}{remark}"
            case LevelSet():
                listed = self._listed(condition)
                return f"{name} = {listed}" if len(condition.levels) == 1 else f"{name} IN ({listed})"
            case IsMissing():
                return f"{name} IS NULL" if condition.is_missing else f"{name} IS NOT NULL"
            case _:
                assert_never(condition)

    def outside(self, condition: LevelSet) -> str:
        return f"{self.names[condition.position]} NOT IN ({self._listed(condition)})"

    def any_of(self, questions: list[str]) -> str:
        return " OR ".join(questions)

    def all_of(self, questions: list[str]) -> str:
        return questions[0] if len(questions) == 1 else " AND ".join(f"({question})" for question in questions)

    def first_is(self, cases: list[tuple[str, int]], otherwise: int, wanted: int) -> str:
        whens = "".join(f"WHEN {question} THEN {way} " for question, way in cases)
        return f"CASE {whens}ELSE {otherwise} END = {wanted}"

    def _listed(self, condition: LevelSet) -> str:
        return ", ".join(map(self._levels[condition.position].__getitem__, condition.levels))

    def _level_literals(self, column: Column) -> dict[Level, str]:
        dialect, levels = self._dialect, column.levels
        if not any(isinstance(level, str) for level in levels):
            return {
                level: dialect.bound(level) if isinstance(level, float) else dialect.label(int(level))
                for level in levels
            }
        literals = {level: dialect.text(str(level)) for level in levels}
        if len(set(literals.values())) < len(levels):
            raise dialect.refusal(f"column {column.name!r} has one level as both text and a number")
        return literals

    def _level(self, column: Column, literals: dict[Level, str], source: str) -> str:
        dialect, levels, is_ordered = self._dialect, column.levels, column.kind is Kind.ORDERED
        is_text = any(isinstance(level, str) for level in levels)
        if is_text:
            value = f"CAST({source} AS TEXT) COLLATE {dialect.binary_order}"
        elif all(isinstance(level, bool) for level in levels):
            value = dialect.read_boolean(source)
        elif any(isinstance(level, int) and 2**53 <= abs(level) < 2**64 for level in levels):
            value = dialect.read_whole_number(source)
        else:
            value = dialect.read_number(source)
        results = [str(at) if is_ordered else literal for at, literal in enumerate(literals.values())]
        loose = "".join(f" WHEN {dialect.text(text)} THEN {results[at]}" for text, at in _spellings(column).items())
        otherwise = "NULL" if is_ordered else value
        if loose:
            otherwise = f"CASE lower(trim({value})){loose} ELSE {otherwise} END"
        if is_ordered:
            exact = "".join(f" WHEN {literal} THEN {at}" for at, literal in enumerate(literals.values()))
            return f"CASE {value}{exact} ELSE {otherwise} END"
        if loose:
            return f"CASE WHEN {value} IN ({', '.join(literals.values())}) THEN {value} ELSE {otherwise} END"
        return value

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


def _spellings(column: Column) -> dict[str, int]:
    """Trimmed lower-case text that stands for one level, with that level's position."""
    folded = [fold(level) for level in column.levels if isinstance(level, str)]
    wholes = [text.removesuffix(".0") for text in folded if re.fullmatch(r"[+-]?[0-9]+(\.0)?", text)]
    # A spelling that is itself a level is tried with a space, so that only the loose match can find it.
    found = {text: column.level_index.find(f"{text}\u2003") for text in (*folded, *wholes, *(f"{w}.0" for w in wholes))}
    return {text: position for text, position in found.items() if position is not None}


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
