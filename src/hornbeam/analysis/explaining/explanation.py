"""The way that one row takes down a tree, and what decided each step of it."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import column_sources
from hornbeam.data.reading.conversion import find_levels
from hornbeam.data.reading.objects import as_level
from hornbeam.data.reading.tables import open_table
from hornbeam.data.schema import Kind, Level
from hornbeam.model.model import Model
from hornbeam.model.prediction.routing import branch_in_full
from hornbeam.model.tree import AS_MISSING, SHARES, STOP, TestKind, Tests


class Cause(StrEnum):
    """What chose a row's branch."""

    VALUE = "value"
    UNLISTED = "unlisted"  # the node's rule for a level that its test does not list
    SURROGATE = "surrogate"
    MISSING = "missing"  # the node's rule for missing values
    SHARED = "shared"  # the same, where the rule is to take every branch in part


class Step(NamedTuple):
    """A row, or a part of it, passing one test."""

    node: int
    branch: int  # STOP if the row ends at this test
    cause: Cause
    surrogate: int | None  # its place among the node's surrogates
    share: float  # how much of the row takes this step


class Trace(NamedTuple):
    """The whole way of one row."""

    steps: list[Step]  # each before those that follow from it
    ends: dict[int, float]  # how much of the row ends at each node


def trace(model: Model, row: np.ndarray, tree: int = 0) -> Trace:
    """Follow an encoded row, by the very function that prediction compiles. Nodes are numbered within the tree."""
    routes, nodes = model.predictor.routes, model.trees[tree]
    root = int(routes.roots[tree])
    result = Trace([], {})
    waiting: list[tuple[int, float, Step | None]] = [(0, 1.0, None)]
    while waiting:
        node, share, arrival = waiting.pop()
        if arrival:
            result.steps.append(arrival)
        if not nodes.n_children[node]:
            result.ends[node] = share
            continue
        branch, first = int(branch_in_full(routes, root + node, row, 0, 1)), int(nodes.first_child[node])
        cause, surrogate = _cause(model, tree, node, row)
        weights = nodes.weight[first : first + nodes.n_children[node]]
        if branch >= 0:
            waiting.append((first + branch, share, Step(node, branch, cause, surrogate, share)))
        elif branch == SHARES and weights.any():
            parts = (share * weights / weights.sum()).tolist()
            for way in np.flatnonzero(weights)[::-1].tolist():
                waiting.append((first + way, parts[way], Step(node, way, Cause.SHARED, None, parts[way])))
        else:
            result.steps.append(Step(node, STOP, cause, None, share))
            result.ends[node] = share
    return result


def _cause(model: Model, tree: int, node: int, row: np.ndarray) -> tuple[Cause, int | None]:
    nodes = model.trees[tree]
    if _has_branch(nodes.tests, node, row):
        return Cause.VALUE, None
    if not np.isnan(row[nodes.tests.column[node]]) and nodes.unlisted[node] != AS_MISSING:
        return Cause.UNLISTED, None
    if surrogates := nodes.surrogates:
        for place, test in enumerate(range(surrogates.start[node], surrogates.start[node + 1])):
            if _has_branch(surrogates.tests, test, row):
                return Cause.SURROGATE, place
    return Cause.MISSING, None


def _has_branch(tests: Tests, test: int, row: np.ndarray) -> bool:
    value, listed = row[tests.column[test]], tests.levels[tests.level_start[test] : tests.level_start[test + 1]]
    return not np.isnan(value) and (tests.kind(test) is not TestKind.LEVEL_SET or value in listed)


class Rows:
    """A table's rows as a model reads them. It keeps a copy, so that later changes to the table do not show."""

    def __init__(self, model: Model, X: object) -> None:
        columns, tested, self._schema = model.encode(X), model.predictor.tested_columns, model.schema
        self._length = len(columns[0])
        self._columns = {position: np.array(columns[position]) for position in tested}
        # Encoding forgets what an unseen level was called. By column: each row's code, and the unseen ones' names.
        self._unseen: dict[int, tuple[np.ndarray, dict[int, Level | None]]] = {}
        if with_levels := [at for at in tested if model.schema.columns[at].kind in (Kind.CATEGORY, Kind.ORDERED)]:
            table = open_table(X)
            sources = column_sources(model.schema, table, "the model")
            for position in with_levels:
                column = model.schema.columns[position]
                coded, found = find_levels(column, table.read(sources[position]))
                codes = (code for code, level in enumerate(found) if level == len(column.levels))
                if names := {code: as_level(coded.values[code]) for code in codes}:
                    self._unseen[position] = coded.codes.copy(), names

    def __len__(self) -> int:
        return self._length

    def encoded(self, row: int) -> np.ndarray:
        """A row as the predictor reads it. Columns that no test reads hold 0."""
        cells = np.zeros(len(self._schema.columns))
        for position, column in self._columns.items():
            cells[position] = column[row]
        return cells

    def unseen_level(self, row: int, position: int) -> Level | None:
        """The cell's level if training never saw it, and otherwise None."""
        if position not in self._unseen:
            return None
        codes, names = self._unseen[position]
        return names.get(int(codes[row]))

    def value(self, row: int, position: int) -> object:
        """A tested column's cell as a level, number, truth value, date or datetime; None if it is missing."""
        if (level := self.unseen_level(row, position)) is not None:
            return level
        column, number = self._schema.columns[position], float(self._columns[position][row])
        if np.isnan(number):
            return None
        if column.kind is Kind.DATE:
            moment = column.datetime_at(number)
            is_day = not column.has_time and moment.time() == moment.time().min
            return moment.date() if is_day else moment
        if column.kind is Kind.BOOLEAN:
            return bool(number)
        return column.levels[int(number)] if column.levels else number
