"""A model as a Python module that needs only the standard library."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any

from hornbeam.data.reading.dates import zone_named
from hornbeam.data.schema import Column, Kind
from hornbeam.exports import standalone
from hornbeam.exports.outline import Line, Outline, shared_parts
from hornbeam.exports.values import missing_numbers, missing_words, plain_labels, tested_positions
from hornbeam.model.conditions import Condition, Relation
from hornbeam.model.model import Model, model_of
from hornbeam.model.tree import SHARES, STOP, TIE_TOLERANCE
from hornbeam.model.view import Node

_HEADING = '''"""A model exported by hornbeam. Call predict(row) with a dict by column name, and None for missing."""

{imports}

MISSING = float("nan")  # It is neither above nor below any threshold.'''
_MODULES = ("datetime", "decimal", "re", "struct", "unicodedata", "zoneinfo")


def export_python(model: object) -> str:
    """The source of a module that defines `predict(row)` and, for classes, `predict_proba(row)`.

    `row` is a dict by column name, with None for missing.
    """
    model = model_of(model)
    labels = [_literal(label) for label in plain_labels(model, "Python")]
    columns = [model.schema.columns[position] for position in tested_positions(model)]
    readers = {column: _reader(column) for column in columns}
    helpers: list[Callable[..., Any]] = [standalone.is_missing, standalone.spelt_number, standalone.read_number]
    helpers += [*(function for function, _ in readers.values()), standalone.read_row, standalone.average]
    helpers += [standalone.or_missing] * any(column.missing for column in columns)
    helpers += [standalone.cheapest] * (model.costs is not None)
    sources = [inspect.getsource(function).rstrip() for function in dict.fromkeys(helpers)]
    listed = "".join(_entry(column, function.__name__ + call) for column, (function, call) in readers.items())
    constants = [f"READERS = {{\n{listed}}}", f"TREES = [{', '.join(f'tree_{at}' for at in range(len(model.trees)))}]"]
    constants += [f"CLASSES = [{', '.join(labels)}]"] * bool(labels)
    constants += [] if model.costs is None else [f"COSTS = {model.costs.tolist()}"]
    used = "".join([*sources, *labels])
    imports = [f"import {name}" for name in _MODULES if f"{name}." in used]
    trees = (function for tree in range(len(model.trees)) for function in _functions(model, tree, labels))
    heading = _HEADING.format(imports="\n".join([*imports, "from typing import Any"]))
    return "\n\n\n".join([heading, *_entry_points(model), *trees, *sources, "\n".join(constants)]) + "\n"


def _entry_points(model: Model) -> Iterator[str]:
    width = model.trees[0].value.shape[1]
    values = f"average(TREES, read_row(row, READERS), {width})"
    if model.classes is None:
        yield f"def predict(row):\n    return {values}{'[0]' * (width == 1)}"
        return
    choice = "shares.index(max(shares))" if model.costs is None else f"cheapest(shares, COSTS, {1 + TIE_TOLERANCE})"
    yield f"def predict(row):\n    shares = predict_proba(row)\n    return CLASSES[{choice}]"
    yield f'def predict_proba(row):\n    """The probability of each of CLASSES."""\n    return {values}'


def _functions(model: Model, tree: int, labels: list[str]) -> Iterator[str]:
    """One function for a tree, or one for each test if a row may have to enter the tree at several."""
    outline = Outline(model, tree, _Syntax())

    def name(node: Node) -> str:
        return f"tree_{tree}_node_{node.index}" if node.index else f"tree_{tree}"

    def ending(node: Node, way: int) -> str:
        if way != SHARES:
            return f"{node.values}" if node.choice is None else f"{node.values}  # {labels[node.choice]}"
        parts = [(outline.nodes[child], weight, total) for child, weight, total in shared_parts(node)]
        listed = (f"({name(to) if to.branches else to.values}, {weight}, {total})" for to, weight, total in parts)
        return f"[{', '.join(listed)}]"

    def onward(node: Node) -> str:
        return name(node) if node.branches else ending(node, STOP)

    if SHARES in model.trees[tree].missing:
        yield from (_function(name(n), outline.step(n, onward, ending)) for n in outline.nodes if n.branches)
    else:
        yield _function(f"tree_{tree}", outline.lines(ending))


def _function(name: str, lines: Iterable[Line]) -> str:
    text = [f"def {name}(row):"]
    for depth, question, answer in lines:
        indent = "    " * (depth + 1)
        if question is not None:
            text.append(f"{indent}if {question}:")
        if answer is not None:
            text.append(f"{indent}{'    ' * (question is not None)}return {answer}")
    return "\n".join(text)


def _reader(column: Column) -> tuple[Callable[..., Any], str]:
    """A function that reads the column, or one that makes it and its arguments."""
    if column.kind is Kind.DATE:
        clock = column.zone and zone_named(column.zone)
        zone = int(clock.utcoffset(None).total_seconds()) if isinstance(clock, timezone) else column.zone
        return standalone.date_reader, f"({zone!r})"
    if column.levels:
        return standalone.level_reader, f"([{_listed(column.levels)}], ordered={column.kind is Kind.ORDERED})"
    if column.kind is Kind.BOOLEAN:
        return standalone.read_boolean, ""
    return standalone.read_duration if column.is_duration else standalone.read_number, ""


def _entry(column: Column, reader: str) -> str:
    if column.missing:
        reader = f"or_missing({reader}, {missing_words(column)}, [{_listed(missing_numbers(column))}])"
    return f"    {column.name!r}: {reader},\n"


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(_literal, values))


def _literal(value: Any) -> str:
    for kind in (datetime, date, time):
        if isinstance(value, kind):
            return f"datetime.{kind.__name__}.fromisoformat({value.isoformat()!r})"
    if isinstance(value, Decimal):
        return f"decimal.Decimal({str(value)!r})"
    if isinstance(value, timedelta):
        return f"datetime.timedelta({value.days}, {value.seconds}, {value.microseconds})"
    return f"float({str(value)!r})" if isinstance(value, float) and math.isinf(value) else repr(value)


class _Syntax:
    def meets(self, condition: Condition) -> str:
        value, column = f"row[{condition.column.name!r}]", condition.column
        if condition.relation in (Relation.PRESENT, Relation.ABSENT):
            return f"{value} is {'not ' * (condition.relation is Relation.PRESENT)}MISSING"
        if condition.relation is not Relation.AMONG:
            return f"{value} {condition.relation.value} {condition.threshold!r}"
        if len(condition.levels) > 1:
            return f"{value} in {{{_listed(condition.levels)}}}"
        (level,) = condition.levels
        return f"{value} == {_literal(int(level) if column.kind is Kind.BOOLEAN else level)}"

    def outside(self, condition: Condition) -> str:
        value = f"row[{condition.column.name!r}]"
        return f"({value} not in {{{_listed(condition.levels)}}} and {value} is not MISSING)"

    def any_of(self, questions: list[str]) -> str:
        return " or ".join(questions)

    def all_of(self, questions: list[str]) -> str:
        return questions[0] if len(questions) == 1 else " and ".join(f"({question})" for question in questions)

    def first_is(self, cases: list[tuple[str, int]], otherwise: int, wanted: int) -> str:
        return f"({''.join(f'{way} if {question} else ' for question, way in cases)}{otherwise}) == {wanted}"
