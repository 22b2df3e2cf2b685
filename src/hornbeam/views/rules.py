"""A tree as rules, one for each leaf, with the conditions on each column merged."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from hornbeam.analysis.constant import constant_notice
from hornbeam.language import in_language, joined, tr, tr_context, tr_later, with_semicolons
from hornbeam.model.conditions import LevelSet, is_only_for_missing, levels_of
from hornbeam.model.model import model_of
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node, TreeView
from hornbeam.views.fallbacks import fallbacks_of
from hornbeam.views.figures import Figures, with_details
from hornbeam.views.merged_conditions import Rules, Span
from hornbeam.views.wording import Wording, among, or_missing, percentage, tree_heading

_SIDES = (tr_later("left"), tr_later("right"))


def export_rules(
    model: object,
    *,
    feature_names: Iterable | None = None,
    class_names: Iterable | None = None,
    decimals: int | None = None,
    tree: int | None = None,
    positive: Any = None,
    max_levels: int | None = None,
    language: str | None = None,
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
    language : {"en", "zh"}, default=None
        The language of the words. By default it is English.

    Returns
    -------
    str
    """
    model = model_of(model)
    n_trees, parts = len(model.trees), []
    with in_language(language):
        wording = Wording(model, feature_names, class_names, max_levels)
        if n_trees > 1 and tree is None:
            parts.append(tr("The forest's answer comes from the average of its {count} trees.", count=f"{n_trees:,}"))
        for number in range(n_trees) if tree is None else [tree]:
            lines = [tree_heading(number, n_trees)] if n_trees > 1 else []
            lines += RuleWords(Rules(TreeView(model, number)), wording, decimals, positive).lines()
            parts.append("\n".join(lines))
        if notice := constant_notice(model):
            parts.append(tr(notice))
    return "\n\n".join(parts) + "\n"


class RuleWords:
    """The words of one tree's rules. `premise` leaves to `notes` the values that training never saw."""

    def __init__(self, rules: Rules, wording: Wording, decimals: int | None = None, positive: Any = None) -> None:
        self._wording, self._decimals = wording, decimals
        self._figures = Figures(rules.view, wording, decimals, positive)
        self._rules = rules
        self._span_words: dict[int, str] = {}  # by identity, since the rules below a node share its spans
        self._tests = [node for node in rules.nodes if node.branches]
        self._fallbacks = fallbacks_of(self._tests, weighted=self._figures.weighted)
        self._with_missing = {_position(node) for node in self._tests if node.index in self._fallbacks.show_missing}
        self._with_unseen = {_position(node) for node in self._tests if node.index in self._fallbacks.show_unlisted}
        named = [
            node.index
            for node in self._tests
            if node.surrogates and (_position(node) in self._with_missing or node.unlisted == AS_MISSING)
        ]
        self._names = {index: f"S{number}" for number, index in enumerate(named, 1)}

    def lines(self) -> Iterator[str]:
        """A rule for each leaf, and then the notes."""
        yield from (self.line(node.index) for node in self._rules.nodes if not node.branches)
        for note in ([*self._figures.notes(), *self.notes()], self._stops(), self.sharing(), self.surrogates()):
            if note:
                yield from ["", *note]

    def line(self, index: int) -> str:
        """The whole rule of the node with this number."""
        conclusion = self.conclusion(self._rules[index].node)
        # A message keeps its parts alive, and thousands of those would keep the garbage collector busy.
        return str(tr("IF {premise} THEN {conclusion}", premise=self.premise(index), conclusion=conclusion))

    def notes(self) -> list[str]:
        """Where missing values and unseen levels go, for the columns whose conditions do not say."""
        return [*self._missing_note(), *self._unseen_note()]

    def _unseen_note(self) -> list[str]:
        spans = (
            self._rules[branch.child].spans.get(_position(node))
            for node in self._tests
            if _is_by_level(node) and _position(node) not in self._with_unseen
            for branch in node.branches
        )
        if not any(span and _lists_the_rest(span) for span in spans):
            return []
        return [
            tr(
                "Where no rule says otherwise, a level that training never saw {rule}.",
                rule=self._fallbacks.unlisted_rule,
            )
        ]

    def _missing_note(self) -> list[str]:
        quiet = [node for node in self._tests if _position(node) not in self._with_missing]
        if not any(node.missing >= 0 or node.surrogates for node in quiet):
            return []
        note = tr(
            "No training row lacked {columns} at a test. There, a missing value {rule}.",
            columns=joined(self._wording.columns[position] for position in sorted(set(map(_position, quiet)))),
            rule=self._fallbacks.missing_rule,
        )
        return [note]

    def premise(self, index: int) -> str:
        """The conditions that lead to a node, joined by AND."""
        return tr(" AND ").join(self.terms(index)) or tr_context("a rule without conditions", "true")

    def terms(self, index: int) -> list[str]:
        """The conditions that lead to a node, one for each column."""
        rule = self._rules[index]
        for span in rule.spans.values():
            if id(span) not in self._span_words:
                self._span_words[id(span)] = self._span(span)
        terms = [self._span_words[id(span)] for span in rule.spans.values()]
        for node, branch in rule.unmerged:
            condition = self._wording.condition(node.branches[branch].condition)
            terms.append(tr("({condition} or {choice})", condition=condition, choice=self._side(node.index, branch)))
        return terms

    def conclusion(self, node: Node) -> str:
        """The answer with its figures, the rule's support and the node's number."""
        figures = self._figures
        details = figures.details(node)
        if node.choice is not None and figures.event is None and node.weight:
            details = tr("confidence {details}", details=details)
        support = tr("support {share}", share=percentage(node.rows / figures.root.rows, self._decimals))
        number = tr("node {node}", node=node.index)
        return with_details(figures.answer(node), with_semicolons([details, support, number]))

    def _side(self, index: int, branch: int) -> str:
        return f"{self._names[index]} = {tr(_SIDES[branch])}"

    def _span(self, span: Span) -> str:
        name = self._wording.columns[span.asked.position]
        shows_missing = span.asked.position in self._with_missing
        if not span.present:
            if not span.missing:
                return tr_context("a rule that no row meets", "false")
            text = f"{name} {tr('is missing')}"
            return self._with_surrogates(text, span) if shows_missing else text
        text = test = self._values(span, name)
        if _lists_the_rest(span) and span.asked.position in self._with_unseen:
            text = tr("{condition} or unseen", condition=text)
        if span.missing and shows_missing:
            text = self._with_surrogates(or_missing(text), span)
        return test if text == test else tr("({text})", text=text)

    def _with_surrogates(self, text: str, span: Span) -> str:
        for choice in span.surrogates:
            text = tr("{condition} and {choice}", condition=text, choice=self._side(*choice))
        return text

    def _values(self, span: Span, name: str) -> str:
        """The condition on the span's values that are not missing."""
        wording, column = self._wording, span.asked.column
        listing = partial(LevelSet, column, span.asked.position)
        if span.among is not None:
            return wording.condition(listing(span.among))
        if _lists_the_rest(span):
            excluded = set(span.excluded)
            rest = tuple(level for level in column.levels if level not in excluded)
            return wording.condition(listing(rest))
        if span.excluded:
            return f"{name} {among(wording.levels(listing(span.excluded)), negated=True)}"
        if span.above and span.at_most:
            return f"{wording.bound(span.above)} < {wording.condition(span.at_most)}"
        bound = span.above or span.at_most
        return wording.condition(bound) if bound else f"{name} {tr('is not missing')}"

    def _stops(self) -> list[str]:
        """Children come before their parents, so that the first line that a row meets is where it stops."""
        lines = [
            "  " + tr("{condition}: {answer}", condition=self.premise(node.index), answer=self.conclusion(node))
            for node in reversed(self._tests)
            if self._causes(node, STOP)
        ]
        return [tr("A row that meets no rule takes the first of these that it meets:"), *lines] if lines else []

    def sharing(self) -> list[str]:
        """The note on rows that go down every branch in part, if any can."""
        causes = sorted({cause for node in self._tests for cause in self._causes(node, SHARES)})
        if not causes:
            return []
        note = tr(
            "Where no rule places a value that is {cause}, the row is shared among the test's branches by their "
            "training weight, and its answer comes from the rules that it reaches.",
            cause=tr(causes[0]) if len(causes) == 1 else tr("missing or unlisted"),
        )
        return [note]

    def _causes(self, node: Node, way: int) -> list[str]:
        """The values that go this way."""
        unlisted = node.missing if node.unlisted == AS_MISSING else node.unlisted
        causes = [tr_later("missing")] if node.missing == way else []
        return [*causes, tr_later("unlisted")] if unlisted == way and _is_by_level(node) else causes

    def surrogates(self) -> list[str]:
        """The lines that define S1, S2 and so on, if the rules name any."""
        lines = [f"  {self._surrogates_of(node)}" for node in self._tests if node.index in self._names]
        return [tr("Surrogates, of which the first that applies decides:"), *lines] if lines else []

    def _surrogates_of(self, node: Node) -> str:
        first, second = node.conditions
        where = f"{self._wording.columns[first.position]} {tr('is missing')}"
        if node.unlisted == AS_MISSING:
            listed = self._wording.levels(LevelSet(first.column, first.position, levels_of(first) + levels_of(second)))
            where = tr("{missing} or {unlisted}", missing=where, unlisted=among(listed, negated=True))
        cases = [
            tr("{side} if {condition}", side=tr(side), condition=self._wording.condition(condition))
            for surrogate in node.surrogates
            for side, condition in zip(_SIDES, surrogate.conditions, strict=True)
            if not is_only_for_missing(condition)
        ]
        return tr(
            "{name}, where {condition}: {cases}; else {side}",
            name=self._names[node.index],
            condition=where,
            cases=with_semicolons(cases),
            side=tr(_SIDES[node.missing]) if node.missing >= 0 else tr("neither"),
        )


def _lists_the_rest(span: Span) -> bool:
    """Whether the levels that a span allows make a shorter list than those that it excludes."""
    n_excluded, n_levels = len(span.excluded), len(span.asked.column.levels)
    return span.among is None and n_levels / 2 <= n_excluded < n_levels


def _is_by_level(node: Node) -> bool:
    return isinstance(node.branches[0].condition, LevelSet)


def _position(node: Node) -> int:
    """Of the column that a node tests."""
    return node.branches[0].condition.position
