"""A model as a Python module that needs only the standard library."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import cache
from typing import Any, assert_never

from hornbeam.analysis.constant import constant_notice, warn_if_constant
from hornbeam.data.reading import level_index
from hornbeam.data.reading.dates import zone_named
from hornbeam.data.schema import Column, Kind
from hornbeam.exports import standalone
from hornbeam.exports.decision import decision_of
from hornbeam.exports.outline import Line, Outline, shared_parts
from hornbeam.exports.values import missing_numbers, missing_words, plain_labels, shares_rows, tested_positions
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold
from hornbeam.model.model import Model, model_of
from hornbeam.model.tree import SHARES, STOP, TIE_TOLERANCE
from hornbeam.model.view import Node

_HEADING = '''"""A model exported by hornbeam. Call predict(row) with a dict by column name, and None for missing."""
{notice}
{imports}

MISSING = float("nan")  # It is neither above nor below any threshold.'''
_MODULES = ("datetime", "decimal", "re", "zoneinfo")
_IMPORT = re.compile(r"^(?:import|from) \w.*$", re.MULTILINE)
_source_of = cache(inspect.getsource)  # Finding the helpers' source takes longer than writing a small tree.


def export_python(model: object) -> str:
    """Write a model as the source of a Python module that needs only the standard library.

    The module defines `predict(row)`, `leaf(row)` and, for classes, `predict_proba(row)` and `CLASSES`. A row is a dict
    by column name, with None for a missing value.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.

    Returns
    -------
    str
    """
    model = model_of(model)
    labels = [_literal(label) for label in plain_labels(model, "Python")]
    columns = [model.schema.columns[position] for position in tested_positions(model)]
    readers = {column: _reader(column) for column in columns}
    listed = "".join(_entry(column, function.__name__ + call) for column, (function, call) in readers.items())
    constants = [
        f"READERS = {{\n{listed}}}",
        f"NAN_LEVELS = { {column.name: column.nan_level for column in columns if column.nan_level is not None} }",
        f"TREES = [{', '.join(f'tree_{at}' for at in range(len(model.trees)))}]",
    ]
    if labels:
        constants.append(f"CLASSES = [{', '.join(labels)}]")

    helpers = _helpers(model, columns, [function for function, _ in readers.values()])
    matching = _source_of(level_index)
    imports = {f"import {name}" for name in _MODULES if any(f"{name}." in text for text in [*helpers, *labels])}
    imports |= {*_IMPORT.findall(matching), "from typing import Any"}
    matching = _IMPORT.split(matching)[-1].strip()  # what follows its docstring and imports

    warn_if_constant(model)
    notice = f"\n# {sentence}\n" if (sentence := constant_notice(model)) else ""
    heading = _HEADING.format(notice=notice, imports="\n".join(sorted(imports)))
    trees = (function for tree in range(len(model.trees)) for function in _functions(model, tree, labels))
    return "\n\n\n".join([heading, *_entry_points(model), *trees, *helpers, matching, "\n".join(constants)]) + "\n"


def _helpers(model: Model, columns: list[Column], readers: list[Callable[..., Any]]) -> list[str]:
    """The source of each function in `standalone` that this model needs."""
    helpers: list[Callable[..., Any]] = [standalone.is_missing, standalone.read_number, *readers]
    helpers += [standalone.read_row, standalone.follow, standalone.average]
    if any(column.missing for column in columns):
        helpers.append(standalone.or_missing)
    if shares_rows(model):
        helpers.append(standalone.with_exact_ties)
    if model.costs is not None:
        helpers.append(standalone.cheapest)
    return [_source_of(function).rstrip() for function in dict.fromkeys(helpers)]


def _entry_points(model: Model) -> Iterator[str]:
    values = f"average(TREES, read_row(row, READERS, NAN_LEVELS), {model.width})"
    if shares_rows(model):
        values = f"with_exact_ties({values}, {1 - TIE_TOLERANCE})"
    if model.classifies:
        yield "\n    ".join(["def predict(row):", "shares = predict_proba(row)", *_decision(model)])
        yield f'def predict_proba(row):\n    """The probability of each of CLASSES."""\n    return {values}'
    else:
        yield f"def predict(row):\n    return {values}{'[0]' if model.width == 1 else ''}"
    if len(model.trees) == 1:
        about, nodes = "The number of the node", "follow(tree_0, row)[0]"
    else:
        about, nodes = "For each tree, the number of the node", "[follow(tree, row)[0] for tree in TREES]"
    body = [f'"""{about} at which the row ends."""', "row = read_row(row, READERS, NAN_LEVELS)", f"return {nodes}"]
    yield "\n    ".join(["def leaf(row):", *body])


def _decision(model: Model) -> Iterator[str]:
    cutoff, candidates, costs = decision_of(model)
    if cutoff is not None:
        event, least = cutoff
        yield f"if shares[{event}] >= {least!r}:  # the cut-off"
        yield f"    return CLASSES[{event}]"
    if len(candidates) == 1:
        yield f"return CLASSES[{candidates[0]}]"
    elif costs is None:
        yield f"return CLASSES[max({candidates}, key=shares.__getitem__)]"
    else:
        yield f"candidates = {candidates}"
        yield f"return CLASSES[candidates[cheapest(shares, {costs.tolist()}, {1 + TIE_TOLERANCE})]]"


def _functions(model: Model, tree: int, labels: list[str]) -> Iterator[str]:
    """One function for a tree, or one for each test if a row may have to enter the tree at several."""
    outline = Outline(model, tree, _Syntax())

    def name(node: Node) -> str:
        return f"tree_{tree}_node_{node.index}" if node.index else f"tree_{tree}"

    def ending(node: Node, way: int) -> str:
        if way != SHARES:
            remark = "" if node.choice is None else f"  # {labels[node.choice]}"
            return f"{node.index}, {node.values}{remark}"
        parts = [(outline.nodes[child], weight, total) for child, weight, total in shared_parts(node)]
        listed = (
            f"({name(to) if to.branches else (to.index, to.values)}, {weight}, {total})" for to, weight, total in parts
        )
        return f"{node.index}, [{', '.join(listed)}]"

    def onward(node: Node) -> str:
        return name(node) if node.branches else ending(node, STOP)

    if SHARES in model.trees[tree].missing:
        for node in outline.nodes:
            if node.branches:
                yield _function(name(node), outline.step(node, onward, ending))
    else:
        yield _function(f"tree_{tree}", outline.lines(ending))


def _function(name: str, lines: Iterable[Line]) -> str:
    text = [f"def {name}(row):"]
    for depth, question, answer in lines:
        indent = "    " * (depth + 1)
        if question is not None:
            text.append(f"{indent}if {question}:")
            indent += "    "
        if answer is not None:
            text.append(f"{indent}return {answer}")
    return "\n".join(text)


def _reader(column: Column) -> tuple[Callable[..., Any], str]:
    """A function that reads the column, or one that makes it and its arguments."""
    if column.kind is Kind.DATE:
        clock = zone_named(column.zone) if column.zone else None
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
        value = f"row[{condition.column.name!r}]"
        match condition:
            case Threshold() if condition.column.kind is Kind.BOOLEAN:
                return f"{value} == {int(condition.is_above)}"
            case Threshold():
                return f"{value} {condition.operator} {condition.threshold!r}"
            case LevelSet() if len(condition.levels) == 1:
                return f"{value} == {_listed(condition.levels)}"
            case LevelSet():
                return f"{value} in {{{_listed(condition.levels)}}}"
            case IsMissing():
                return f"{value} is MISSING" if condition.is_missing else f"{value} is not MISSING"
            case _:
                assert_never(condition)

    def outside(self, condition: LevelSet) -> str:
        value = f"row[{condition.column.name!r}]"
        return f"({value} not in {{{_listed(condition.levels)}}} and {value} is not MISSING)"

    def any_of(self, questions: list[str]) -> str:
        return " or ".join(questions)

    def all_of(self, questions: list[str]) -> str:
        return questions[0] if len(questions) == 1 else " and ".join(f"({question})" for question in questions)

    def first_is(self, cases: list[tuple[str, int]], otherwise: int, wanted: int) -> str:
        return f"({''.join(f'{way} if {question} else ' for question, way in cases)}{otherwise}) == {wanted}"
