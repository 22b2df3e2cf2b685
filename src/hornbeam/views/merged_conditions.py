"""What leads to each node of a tree, with the conditions on each column merged into one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from hornbeam.data.schema import Level
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, levels_of
from hornbeam.model.tree import AS_MISSING
from hornbeam.model.view import Node, TreeView, Visit


class Span(NamedTuple):
    """The values of one column that reach a node."""

    asked: Condition  # any test of the column, for its name and kind
    above: Threshold | None = None
    at_most: Threshold | None = None
    among: tuple[Level, ...] | None = None  # None allows every level, unseen ones too, that is not excluded
    excluded: tuple[Level, ...] = ()
    present: bool = True  # whether any value that is not missing does
    missing: bool = True
    # For a missing value, each node whose surrogates decide, and the branch that they must choose.
    surrogates: tuple[tuple[int, int], ...] = ()


class Rule(NamedTuple):
    """A node, and what a row must meet to reach it."""

    node: Node
    spans: dict[int, Span]  # by the column's position, in the order of their first tests
    # Level tests whose surrogates also place unlisted levels, so that they do not merge; and the branch taken.
    unmerged: tuple[tuple[Node, int], ...]


class Rules:
    """The rule of each node, by its number. One is merged when it is asked for, since most views show only a few."""

    def __init__(self, view: TreeView, visits: Iterable[Visit] | None = None) -> None:
        """`visits` is a walk of the whole tree, if the caller has made one already."""
        self.view = view
        self._visits = {visit.node.index: visit for visit in visits or view.walk()}
        self.nodes = [visit.node for visit in self._visits.values()]  # each before its subtree
        self._merged = {0: Rule(self.nodes[0], {}, ())}

    def __iter__(self) -> Iterator[Rule]:
        return (self[node.index] for node in self.nodes)

    def __getitem__(self, index: int) -> Rule:
        path = []
        while index not in self._merged:
            visit = self._visits[index]
            assert visit.parent is not None
            path.append(visit)
            index = visit.parent.index
        rule = self._merged[index]
        for visit in reversed(path):
            rule = self._merged[visit.node.index] = _extended(rule, visit)
        return rule


def _extended(rule: Rule, child: Visit) -> Rule:
    parent, spans, unmerged = rule
    if parent.surrogates and parent.unlisted == AS_MISSING:
        return Rule(child.node, spans, (*unmerged, (parent, child.branch)))
    condition = parent.branches[child.branch].condition
    span = spans.get(condition.position) or Span(condition)
    return Rule(child.node, spans | {condition.position: _narrowed(span, parent, child.branch)}, unmerged)


def _narrowed(span: Span, node: Node, branch: int) -> Span:
    condition = node.branches[branch].condition
    if node.surrogates:
        span = span._replace(surrogates=(*span.surrogates, (node.index, branch)))
    elif not condition.missing:
        span = span._replace(missing=False)
    match condition:
        case Threshold(is_above=True):
            span = span._replace(above=max(condition, span.above or condition, key=_threshold))
        case Threshold():
            span = span._replace(at_most=min(condition, span.at_most or condition, key=_threshold))
        case LevelSet():
            span = _with_levels(span, node, condition)
        case IsMissing():
            span = span._replace(present=span.present and not condition.is_missing)
        case _:
            assert_never(condition)
    is_crossed = span.above and span.at_most and span.above.threshold >= span.at_most.threshold
    return span._replace(present=False) if is_crossed or span.among == () else span


def _threshold(condition: Threshold) -> float:
    return condition.threshold


def _with_levels(span: Span, node: Node, condition: LevelSet) -> Span:
    if not (condition.unlisted or (node.unlisted == AS_MISSING and condition.missing)):
        own, excluded = condition.levels, set(span.excluded)
        kept = set(own) - excluded if span.among is None else set(span.among)
        return span._replace(among=tuple(level for level in own if level in kept), excluded=())
    others = [level for other in node.conditions if other is not condition for level in levels_of(other)]
    if span.among is None:
        return span._replace(excluded=tuple(dict.fromkeys((*span.excluded, *others))))
    excluded = set(others)
    return span._replace(among=tuple(level for level in span.among if level not in excluded))
