"""What leads to each node of a tree, with the conditions on each column merged into one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import assert_never

from hornbeam.data.schema import Level
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, levels_of
from hornbeam.model.tree import AS_MISSING
from hornbeam.model.view import Node, TreeView


@dataclass(frozen=True)
class Span:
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


@dataclass(frozen=True)
class Rule:
    """A node, and what a row must meet to reach it."""

    node: Node
    spans: tuple[Span, ...]
    # Level tests whose surrogates also place unlisted levels, so that they do not merge; and the branch taken.
    unmerged: tuple[tuple[Node, int], ...]


def rules_of(view: TreeView) -> Iterator[Rule]:
    """What leads to every node, each before its subtree."""
    path: list[tuple[dict[int, Span], tuple[tuple[Node, int], ...]]] = []
    for visit in view.walk():
        del path[visit.depth :]
        spans, unmerged = path[-1] if path else ({}, ())
        if parent := visit.parent:
            condition = parent.branches[visit.branch].condition
            if parent.surrogates and parent.unlisted == AS_MISSING:
                unmerged = (*unmerged, (parent, visit.branch))
            else:
                span = spans.get(condition.position) or Span(condition)
                spans = spans | {condition.position: _narrowed(span, parent, visit.branch)}
        path.append((spans, unmerged))
        yield Rule(visit.node, tuple(spans.values()), unmerged)


def _narrowed(span: Span, node: Node, branch: int) -> Span:
    condition = node.branches[branch].condition
    if node.surrogates:
        span = replace(span, surrogates=(*span.surrogates, (node.index, branch)))
    elif not condition.missing:
        span = replace(span, missing=False)
    match condition:
        case Threshold(is_above=True):
            span = replace(span, above=max(condition, span.above or condition, key=_threshold))
        case Threshold():
            span = replace(span, at_most=min(condition, span.at_most or condition, key=_threshold))
        case LevelSet():
            span = _with_levels(span, node, condition)
        case IsMissing():
            span = replace(span, present=span.present and not condition.is_missing)
        case _:
            assert_never(condition)
    is_crossed = span.above and span.at_most and span.above.threshold >= span.at_most.threshold
    return replace(span, present=False) if is_crossed or span.among == () else span


def _threshold(condition: Threshold) -> float:
    return condition.threshold


def _with_levels(span: Span, node: Node, condition: LevelSet) -> Span:
    if not (condition.unlisted or (node.unlisted == AS_MISSING and condition.missing)):
        own, excluded = condition.levels, set(span.excluded)
        kept = set(own) - excluded if span.among is None else set(span.among)
        return replace(span, among=tuple(level for level in own if level in kept), excluded=())
    others = [level for other in node.conditions if other is not condition for level in levels_of(other)]
    if span.among is None:
        return replace(span, excluded=tuple(dict.fromkeys((*span.excluded, *others))))
    excluded = set(others)
    return replace(span, among=tuple(level for level in span.among if level not in excluded))
