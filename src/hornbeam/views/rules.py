"""A tree as rules, one for each leaf, with the conditions on each column merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from hornbeam.data.schema import Level
from hornbeam.model.conditions import Condition, Relation
from hornbeam.model.model import model_of
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node, TreeView, check_count
from hornbeam.views.wording import Wording, counted, percentage, rounded_number

_SIDES = ("left", "right")
_SHARING = (
    "Where no rule places a value that is {}, the row is shared among the test's branches by their support, "
    "and its answer comes from the rules that it reaches."
)


@dataclass(frozen=True)
class Span:
    """The values of one column that reach a node."""

    asked: Condition  # any test of the column, for its name and kind
    above: Condition | None = None
    at_most: Condition | None = None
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
    if condition.relation is Relation.ABSENT:
        return replace(span, present=False)
    if condition.relation is Relation.AT_MOST:
        span = replace(span, at_most=min(condition, span.at_most or condition, key=_threshold))
    elif condition.relation is Relation.ABOVE:
        span = replace(span, above=max(condition, span.above or condition, key=_threshold))
    elif condition.relation is Relation.AMONG:
        span = _with_levels(span, node, branch)
    is_crossed = span.above and span.at_most and _threshold(span.above) >= _threshold(span.at_most)
    return replace(span, present=False) if is_crossed or span.among == () else span


def _threshold(condition: Condition) -> float:
    return condition.threshold or 0.0


def _with_levels(span: Span, node: Node, branch: int) -> Span:
    condition = node.branches[branch].condition
    if not (condition.unlisted or (node.unlisted == AS_MISSING and condition.missing)):
        own, excluded = condition.levels, set(span.excluded)
        kept = set(own) - excluded if span.among is None else set(span.among)
        return replace(span, among=tuple(level for level in own if level in kept), excluded=())
    others = [level for at, way in enumerate(node.branches) if at != branch for level in way.condition.levels]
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
    max_levels: int | None = None,
) -> str:
    """A line for each leaf: its conditions, its answer, its support and its confidence or spread.

    Args:
        model: a fitted estimator or search.
        feature_names, class_names: other names, in the model's order or as a mapping from the old ones.
        decimals: the decimal places of means and percentages. Thresholds are always exact.
        tree: one tree of a forest, instead of all.
        max_levels: name at most this many levels of a list, and count the rest.
    """
    if decimals is not None:
        check_count("decimals", decimals, 0)
    model = model_of(model)
    wording, count = Wording(model, feature_names, class_names, max_levels), len(model.trees)
    parts = [f"The forest's answer comes from the average of its {count:,} trees."] * (count > 1 and tree is None)
    for number in range(count) if tree is None else [tree]:
        heading = [f"Tree {number} of {count}, counting from 0."] * (count > 1)
        parts.append("\n".join([*heading, *RuleWords(TreeView(model, number), wording, decimals).lines()]))
    return "\n\n".join(parts) + "\n"


class RuleWords:
    def __init__(self, view: TreeView, wording: Wording, decimals: int | None = None) -> None:
        self._wording, self._decimals = wording, decimals
        self.rules = list(rules_of(view))
        self._root = self.rules[0].node
        self._tests = [rule.node for rule in self.rules if rule.node.branches]
        with_surrogates = (node.index for node in self._tests if node.surrogates)
        self._names = {index: f"S{number}" for number, index in enumerate(with_surrogates, 1)}

    def lines(self) -> Iterator[str]:
        for rule in self.rules:
            if not rule.node.branches:
                yield f"IF {self.premise(rule)} THEN {self.conclusion(rule.node)}"
        for note in (self._stops(), self._sharing(), self._surrogates()):
            yield from ["", *note] if note else ()

    def premise(self, rule: Rule) -> str:
        terms = [self._span(span) for span in rule.spans]
        for node, branch in rule.unmerged:
            terms.append(
                f"({self._wording.condition(node.branches[branch].condition)} or {self._side(node.index, branch)})"
            )
        return " AND ".join(terms) or "true"

    def conclusion(self, node: Node) -> str:
        decimals = self._decimals
        if node.choice is None:
            answer = ", ".join(rounded_number(mean, decimals, self._root.spread or 0) for mean in node.values)
            quality = "" if node.spread is None else f"; sd {rounded_number(node.spread, decimals)}"
        else:
            answer = self._wording.classes[node.choice]
            quality = f"; confidence {percentage(node.shares[node.choice], decimals)}"
        support = f"{percentage(node.weight / self._root.weight, decimals)}, {counted(node.rows, 'row', 'rows')}"
        return f"{answer} (support {support}{quality if node.weight else ''})"

    def _side(self, index: int, branch: int) -> str:
        return f"{self._names[index]} = {_SIDES[branch]}"

    def _span(self, span: Span) -> str:
        name = self._wording.columns[span.asked.position]
        provided = "".join(f" and {self._side(*choice)}" for choice in span.surrogates)
        if not span.present:
            return f"{name} is missing{provided}" if span.missing else "false"
        test, *others = self._values(span, name)
        if span.missing:
            others.append(f"missing{provided}")
        return f"({' or '.join([test, *others])})" if others else test

    def _values(self, span: Span, name: str) -> list[str]:
        """Alternatives that cover the span's present values."""
        wording, column = self._wording, span.asked.column
        listing = replace(span.asked, relation=Relation.AMONG)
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
        by_level = node.branches[0].condition.threshold is None
        unlisted = node.missing if node.unlisted == AS_MISSING else node.unlisted
        return ["missing"] * (node.missing == way) + ["unlisted"] * (by_level and unlisted == way)

    def _surrogates(self) -> list[str]:
        lines = []
        for node in (node for node in self._tests if node.surrogates):
            asked = [branch.condition for branch in node.branches]
            where = f"{self._wording.columns[asked[0].position]} is missing"
            if node.unlisted == AS_MISSING:
                listed = self._wording.levels(replace(asked[0], levels=asked[0].levels + asked[1].levels))
                where += f" or not in {{{', '.join(listed)}}}"
            cases = [
                f"{side} if {self._wording.condition(condition)}"
                for surrogate in node.surrogates
                for side, condition in zip(_SIDES, surrogate.conditions, strict=True)
                if condition.relation is not Relation.ABSENT
            ]
            last = _SIDES[node.missing] if node.missing >= 0 else "neither"
            lines.append(f"  {self._names[node.index]}, where {where}: {'; '.join(cases)}; else {last}")
        return ["Surrogates, of which the first that applies decides:", *lines] if lines else []
