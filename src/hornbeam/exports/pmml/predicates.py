"""The predicate of each branch of a test.

No predicate relies on a scorer's strategy for missing values. At most one branch's is true, and a row for which
none is true ends at the node.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, assert_never
from xml.sax.saxutils import escape

from hornbeam.data.schema import Kind, Level
from hornbeam.exports.pmml.dates import DateFields, day_and_clock
from hornbeam.exports.pmml.fields import Fields
from hornbeam.exports.pmml.markup import Xml, element, quoted, spelt
from hornbeam.exports.values import levels_meeting
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, levels_of
from hornbeam.model.tree import AS_MISSING
from hornbeam.model.view import Node

TRUE, FALSE = element("True"), element("False")

# Scorers disagree on quotes, backslashes and runs of spaces in an Array.
_SUITS_AN_ARRAY = re.compile(r'[^\s"\\]+( [^\s"\\]+)*')


class _Test(NamedTuple):
    ways: dict[int, Xml]  # the predicate of each way that the test can send a row
    undecided: Xml  # true of the rows that it leaves to the next surrogate


def predicates_of(node: Node, fields: Fields) -> dict[int, Xml]:
    """What is true of the rows that go each way: a branch, or else STOP or SHARES where the node has those."""
    tests = [_test(node.conditions, node.unlisted, fields)]
    tests += [_surrogate(surrogate.conditions, fields) for surrogate in node.surrogates]
    predicates = {}
    for way in dict.fromkeys([*tests[0].ways, node.missing]):
        predicate = TRUE if node.missing == way else FALSE
        for test in reversed(tests):
            predicate = _any(test.ways.get(way, FALSE), _both(test.undecided, predicate))
        predicates[way] = predicate
    return predicates


def compare(name: str, operator: str, value: object = None) -> Xml:
    compared = "" if value is None else f" value={quoted(value)}"
    return f'<SimplePredicate field={quoted(name)} operator="{operator}"{compared}/>'


def _test(conditions: Sequence[Condition], unlisted: int, fields: Fields) -> _Test:
    first = conditions[0]
    name = fields.read_by([first.position])[0]
    ways = {way: _meets(condition, name, fields) for way, condition in enumerate(conditions)}
    undecided = FALSE if isinstance(first, IsMissing) else compare(name, "isMissing")
    if isinstance(first, LevelSet):
        others = [level for way, other in enumerate(conditions) if way != unlisted for level in levels_of(other)]
        is_outside = _outside(name, [seen for level in others for seen in fields.spellings[first.position][level]])
        if unlisted == AS_MISSING:
            undecided = _any(undecided, is_outside)
        else:
            ways[unlisted] = is_outside
    return _Test(ways, undecided)


def _surrogate(conditions: Sequence[Condition], fields: Fields) -> _Test:
    """A surrogate is passed over where its own value is missing or unlisted."""
    first = conditions[0]
    if isinstance(first, IsMissing):
        name = fields.read_by([first.position])[0]
        return _Test({int(first.is_missing): compare(name, "isNotMissing")}, compare(name, "isMissing"))
    return _test(conditions, AS_MISSING, fields)


def _meets(condition: Condition, name: str, fields: Fields) -> Xml:
    kind = condition.column.kind
    match condition:
        case Threshold() if kind is Kind.NUMBER:
            return compare(name, _operator(condition), condition.threshold)
        case Threshold() if kind is Kind.BOOLEAN:
            return _among(name, fields.spellings[condition.position][condition.is_above])
        case Threshold() if kind is Kind.DATE:
            return _compare_dates(condition, fields.dates[condition.position])
        case Threshold() | LevelSet():
            spellings = fields.spellings[condition.position]
            return _among(name, [seen for level in levels_meeting(condition) for seen in spellings[level]])
        case IsMissing():
            return compare(name, "isMissing" if condition.is_missing else "isNotMissing")
        case _:
            assert_never(condition)


def _operator(condition: Threshold) -> str:
    return "greaterThan" if condition.is_above else "lessOrEqual"


def _compare_dates(condition: Threshold, fields: DateFields) -> Xml:
    day, clock = day_and_clock(condition.threshold)
    if clock is None:
        return compare(fields.day, _operator(condition), day)
    on_another_day = compare(fields.day, "greaterThan" if condition.is_above else "lessThan", day)
    on_the_day = _both(compare(fields.day, "equal", day), compare(fields.clock, _operator(condition), clock))
    return _any(on_another_day, on_the_day)


def _among(name: str, levels: Sequence[Level]) -> Xml:
    return _any(*_level_tests(name, levels, "isIn", "equal"))


def _outside(name: str, levels: Sequence[Level]) -> Xml:
    """The value is present, and is none of the levels."""
    return _compound("and", _level_tests(name, levels, "isNotIn", "notEqual") or [compare(name, "isNotMissing")])


def _level_tests(name: str, levels: Sequence[Level], of_set: str, of_one: str) -> list[Xml]:
    """One test of the levels that suit an Array, and one for each of the rest."""
    texts = [spelt(level) for level in levels]
    plain = [text for text in texts if _SUITS_AN_ARRAY.fullmatch(text)]
    if len(plain) < 2:
        return [compare(name, of_one, text) for text in texts]
    if any(isinstance(level, str) for level in levels):
        array = '<Array type="string">' + " ".join(f'"{escape(text)}"' for text in plain) + "</Array>"
    else:
        array = f'<Array type="real">{" ".join(plain)}</Array>'
    listed = element("SimpleSetPredicate", array, field=name, booleanOperator=of_set)
    return [listed, *(compare(name, of_one, text) for text in texts if not _SUITS_AN_ARRAY.fullmatch(text))]


def _any(*predicates: Xml) -> Xml:
    return _compound("or", [predicate for predicate in predicates if predicate != FALSE] or [FALSE])


def _both(first: Xml, second: Xml) -> Xml:
    if FALSE in (first, second):
        return FALSE
    return first if second == TRUE else _compound("and", [first, second])


def _compound(operator: str, predicates: list[Xml]) -> Xml:
    return (
        predicates[0] if len(predicates) == 1 else element("CompoundPredicate", *predicates, booleanOperator=operator)
    )
