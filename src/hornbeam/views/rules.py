"""A tree as rules, one for each leaf, with the conditions on each column merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, assert_never

from hornbeam.analysis.constant import constant_notice
from hornbeam.data.schema import Level
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, is_only_for_missing, levels_of
from hornbeam.model.model import model_of
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node, TreeView
from hornbeam.views.fallbacks import fallbacks_of
from hornbeam.views.figures import Figures
from hornbeam.views.wording import Wording, percentage

_SIDES = ("left", "right")
_SHARING = (
    "Where no rule places a value that is {}, the row is shared among the test's branches by their training weight, "
    "and its answer comes from the rules that it reaches."
)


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


def export_rules(
    model: object,
    *,
    feature_names: Iterable | None = None,
    class_names: Iterable | None = None,
    decimals: int | None = None,
    tree: int | None = None,
    positive: Any = None,
    max_levels: int | None = None,
) -> str:
    """Write a tree as IF ... THEN rules, one for each leaf.

    A rule gives its conditions, its answer and predicted probability, its real training rows, their share of all rows
    (the support), and the number of its node.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    feature_names, class_names : list or dict, default=None
        Other names for the columns and classes, in the model's order or as a mapping from the old names.
    decimals : int, default=None
        The decimal places of means and percentages. Thresholds are always exact.
    tree : int, default=None
        One tree of a forest, instead of all.
    positive : label, default=None
        The event class, whose probability is shown. By default it is the model's own, or the usual one of two classes.
    max_levels : int, default=None
        Name at most this many levels of a list, and count the rest.

    Returns
    -------
    str
    """
    model = model_of(model)
    wording, count = Wording(model, feature_names, class_names, max_levels), len(model.trees)
    parts = []
    if count > 1 and tree is None:
        parts.append(f"The forest's answer comes from the average of its {count:,} trees.")
    for number in range(count) if tree is None else [tree]:
        heading = [f"Tree {number} of {count}, counting from 0."] if count > 1 else []
        parts.append("\n".join([*heading, *RuleWords(TreeView(model, number), wording, decimals, positive).lines()]))
    if notice := constant_notice(model):
        parts.append(notice)
    return "\n\n".join(parts) + "\n"


class RuleWords:
    """The words of one tree's rules. `premise` leaves to `notes` the missing values that training never saw."""

    def __init__(self, view: TreeView, wording: Wording, decimals: int | None = None, positive: Any = None) -> None:
        self._wording, self._decimals = wording, decimals
        self._figures = Figures(view, wording, decimals, positive)
        self.rules = list(rules_of(view))
        self._tests = [rule.node for rule in self.rules if rule.node.branches]
        self._fallbacks = fallbacks_of(self._tests, weighted=self._figures.weighted)
        self._with_missing = {_position(node) for node in self._tests if node.index in self._fallbacks.show_missing}
        named = [
            node.index
            for node in self._tests
            if node.surrogates and (_position(node) in self._with_missing or node.unlisted == AS_MISSING)
        ]
        self._names = {index: f"S{number}" for number, index in enumerate(named, 1)}

    def lines(self) -> Iterator[str]:
        for rule in self.rules:
            if not rule.node.branches:
                yield f"IF {self.premise(rule)} THEN {self.conclusion(rule.node)}"
        for note in ([*self._figures.notes(), *self.notes()], self._stops(), self._sharing(), self._surrogates()):
            if note:
                yield from ["", *note]

    def notes(self) -> list[str]:
        """The one note on the columns whose conditions say nothing of missing values."""
        quiet = [node for node in self._tests if _position(node) not in self._with_missing]
        if not any(node.missing >= 0 or node.surrogates for node in quiet):
            return []
        names = ", ".join(self._wording.columns[position] for position in sorted(set(map(_position, quiet))))
        return [f"No training row lacked {names} at a test. There, a missing value {self._fallbacks.missing_rule}."]

    def premise(self, rule: Rule) -> str:
        terms = [self._span(span) for span in rule.spans]
        for node, branch in rule.unmerged:
            terms.append(
                f"({self._wording.condition(node.branches[branch].condition)} or {self._side(node.index, branch)})"
            )
        return " AND ".join(terms) or "true"

    def conclusion(self, node: Node) -> str:
        figures = self._figures
        details = figures.details(node)
        if node.choice is not None and figures.event is None and node.weight:
            details = f"confidence {details}"
        support = percentage(node.rows / figures.root.rows, self._decimals)
        return f"{figures.answer(node)} ({details}; support {support}; node {node.index})"

    def _side(self, index: int, branch: int) -> str:
        return f"{self._names[index]} = {_SIDES[branch]}"

    def _span(self, span: Span) -> str:
        name = self._wording.columns[span.asked.position]
        shows_missing = span.asked.position in self._with_missing
        provided = "".join(f" and {self._side(*choice)}" for choice in span.surrogates if shows_missing)
        if not span.present:
            return f"{name} is missing{provided}" if span.missing else "false"
        test, *others = self._values(span, name)
        if span.missing and shows_missing:
            others.append(f"missing{provided}")
        return f"({' or '.join([test, *others])})" if others else test

    def _values(self, span: Span, name: str) -> list[str]:
        """Alternatives that cover the span's present values."""
        wording, column = self._wording, span.asked.column
        listing = LevelSet(column, span.asked.position, ())
        if span.among is not None:
            return [wording.condition(replace(listing, levels=span.among))]
        if span.excluded and len(column.levels) <= 2 * len(span.excluded) < 2 * len(column.levels):
            excluded = set(span.excluded)
            rest = tuple(level for level in column.levels if level not in excluded)
            return [wording.condition(replace(listing, levels=rest)), "unseen"]
        if span.excluded:
            listed = wording.answer(replace(listing, levels=span.excluded))
            return [f"{name} {'!' if len(span.excluded) == 1 else 'not '}{listed}"]
        if span.above and span.at_most:
            return [f"{wording.answer(span.above).removeprefix('> ')} < {wording.condition(span.at_most)}"]
        bound = span.above or span.at_most
        return [wording.condition(bound) if bound else f"{name} is not missing"]

    def _stops(self) -> list[str]:
        """Children come before their parents, so that the first line that a row meets is where it stops."""
        stops = [rule for rule in reversed(self.rules) if rule.node.branches and self._causes(rule.node, STOP)]
        lines = [f"  {self.premise(rule)}: {self.conclusion(rule.node)}" for rule in stops]
        return ["A row that meets no rule takes the first of these that it meets:", *lines] if lines else []

    def _sharing(self) -> list[str]:
        causes = sorted({cause for node in self._tests for cause in self._causes(node, SHARES)})
        return [_SHARING.format(" or ".join(causes))] if causes else []

    def _causes(self, node: Node, way: int) -> list[str]:
        """The values that go this way."""
        by_level = isinstance(node.conditions[0], LevelSet)
        unlisted = node.missing if node.unlisted == AS_MISSING else node.unlisted
        causes = ["missing"] if node.missing == way else []
        return [*causes, "unlisted"] if by_level and unlisted == way else causes

    def _surrogates(self) -> list[str]:
        lines = []
        for node in (node for node in self._tests if node.index in self._names):
            first, second = node.conditions
            where = f"{self._wording.columns[first.position]} is missing"
            if node.unlisted == AS_MISSING:
                listed = self._wording.levels(
                    LevelSet(first.column, first.position, levels_of(first) + levels_of(second))
                )
                where += f" or not in {{{', '.join(listed)}}}"
            cases = [
                f"{side} if {self._wording.condition(condition)}"
                for surrogate in node.surrogates
                for side, condition in zip(_SIDES, surrogate.conditions, strict=True)
                if not is_only_for_missing(condition)
            ]
            last = _SIDES[node.missing] if node.missing >= 0 else "neither"
            lines.append(f"  {self._names[node.index]}, where {where}: {'; '.join(cases)}; else {last}")
        return ["Surrogates, of which the first that applies decides:", *lines] if lines else []


def _position(node: Node) -> int:
    """Of the column that a node tests."""
    return node.branches[0].condition.position
