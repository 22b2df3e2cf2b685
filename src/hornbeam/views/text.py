"""A tree as indented text."""

from collections.abc import Iterable, Iterator
from typing import Any

from hornbeam.language import in_language, joined, tr, tr_plural, with_commas
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, levels_of
from hornbeam.model.model import model_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView, Visit, check_count
from hornbeam.views.fallbacks import fallbacks_of, rule_words
from hornbeam.views.figures import Figures, with_details
from hornbeam.views.wording import Wording, among, or_missing, percentage, row_count, rows_text, tree_heading

_LEVELS_WIDTH = 60  # A longer list of levels moves below the tree.
_PAGE_WIDTH = 100
_LEVELS_BEFORE_NOT_IN = 6


def export_text(
    decision_tree: object,
    *,
    feature_names: Iterable | None = None,
    class_names: Iterable | None = None,
    max_depth: int | None = None,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    max_leaves: int | None = None,
    tree: int = 0,
    show_surrogates: bool = False,
    positive: Any = None,
    max_levels: int | None = None,
    node_ids: bool = False,
    language: str | None = None,
) -> str:
    """Write a fitted tree as indented text, with a line for each branch. Thresholds are always exact.

    A leaf gives its answer and predicted probability, and then its real training rows.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    feature_names, class_names : list or dict, default=None
        Other names for the columns and classes, in the model's order or as a mapping from the old names.
    max_depth : int, default=None
        Show this many tests on a path, and fold what lies below.
    spacing : int, default=3
        The width of an indent.
    decimals : int, default=None
        The decimal places of means, percentages and weights.
    show_weights : bool, default=False
        List the real rows of each class at the leaves.
    max_leaves : int, default=None
        Fold the lightest subtrees, until the text has at most this many ends.
    tree : int, default=0
        Which tree of a forest.
    show_surrogates : bool, default=False
        List every surrogate test.
    positive : label, default=None
        The event class, whose probability is shown. By default it is the model's own, or the usual one of two classes.
    max_levels : int, default=None
        Name at most this many levels of a list, and count the rest.
    node_ids : bool, default=False
        Start each line with its node's number in square brackets. It is the number that `apply` gives.
    language : {"en", "zh"}, default=None
        The language of the words. By default it is English.

    Returns
    -------
    str
    """
    check_count("spacing", spacing, 1)
    model = model_of(decision_tree)
    view = TreeView(model, tree)
    visits = list(view.walk(max_depth=max_depth, max_leaves=max_leaves))
    with in_language(language):
        wording = Wording(model, feature_names, class_names, max_levels)
        page = _Page(view, visits, wording, Figures(view, wording, decimals, positive))
        lines = [tree_heading(tree, len(model.trees))] if len(model.trees) > 1 else []
        lines += page.body(spacing, show_surrogates, show_weights, node_ids)
        if notes := list(page.notes()):
            lines += ["", *notes]
    return "\n".join(lines) + "\n"


class _Page:
    def __init__(self, view: TreeView, visits: list[Visit], wording: Wording, figures: Figures) -> None:
        self._visits, self._wording, self._figures = visits, wording, figures
        self._folded = {visit.node.index: view.count_leaves(visit.node.index) for visit in visits if visit.folded}
        opened = (visit.node for visit in visits if visit.node.branches and not visit.folded)
        self._fallbacks = fallbacks_of(opened, weighted=figures.weighted)
        self._long_lists: dict[tuple[str, ...], int] = {}

    def body(self, spacing: int, show_surrogates: bool, show_classes: bool, node_ids: bool) -> Iterator[str]:
        indent, twig = "|" + " " * spacing, "|" + "-" * spacing
        for visit in self._visits:
            node, is_end = visit.node, visit.folded or not visit.node.branches
            number = f"[{node.index}] " if node_ids else ""
            if visit.parent:
                line = self._line(visit, self._branch(visit.parent, visit.branch), show_classes)
                yield f"{indent * (visit.depth - 1)}{twig} {number}{line}"
            elif is_end or node_ids or self._figures.event is not None:
                yield number + self._line(visit, tr("all rows"), show_classes)
            if not is_end:
                for remark in self._remarks(node, show_surrogates):
                    yield f"{indent * visit.depth}| " + tr("({text})", text=remark)

    def notes(self) -> Iterator[str]:
        """Call this after `body`, which finds the long lists."""
        if self._folded:
            hidden = sum(self._folded.values())
            total = hidden + sum(not visit.node.branches for visit in self._visits)
            yield tr_plural(
                "Folded: {hidden} of {total} leaves, in {count} subtree.",
                "Folded: {hidden} of {total} leaves, in {count} subtrees.",
                len(self._folded),
                hidden=f"{hidden:,}",
                total=f"{total:,}",
            )
        yield from self._figures.notes()
        if self._fallbacks.sentence:
            yield self._fallbacks.sentence
        for levels, number in self._long_lists.items():
            yield from _wrapped(tr("List {number}: {levels}", number=number, levels=levels[0]), levels[1:])

    def _line(self, visit: Visit, condition: str, show_classes: bool) -> str:
        node, figures = visit.node, self._figures
        if node.branches and not visit.folded:
            if figures.event is not None:
                return with_details(condition, figures.details(node))
            return with_details(condition, with_commas([rows_text(node.rows), *figures.weight(node)]))
        line = tr("{condition}: {answer}", condition=condition, answer=self._answer(node))
        if show_classes:
            line += self._classes(node)
        if visit.folded:
            line = tr("{line} ... {count} leaves folded", line=line, count=f"{self._folded[node.index]:,}")
        return line

    def _answer(self, node: Node) -> str:
        return with_details(self._figures.answer(node), self._figures.details(node))

    def _classes(self, node: Node) -> str:
        if node.choice is None or not node.weight:
            return ""
        # A version 1 file may have only weights.
        amounts = node.counts or [node.weight * share for share in node.values]
        pairs = zip(self._wording.classes, map(row_count, amounts), strict=True)
        return f" [{with_commas(tr('{name}: {count}', name=name, count=count) for name, count in pairs)}]"

    def _branch(self, node: Node, branch: int) -> str:
        condition = node.branches[branch].condition
        if isinstance(condition, LevelSet) and condition.unlisted:
            text = self._with_unlisted(node, branch)
        else:
            text = self._condition(condition)
        if isinstance(condition, IsMissing) and condition.is_missing:
            return text
        shows_missing = node.index in self._fallbacks.show_missing and not node.surrogates
        return or_missing(text) if condition.missing and shows_missing else text

    def _with_unlisted(self, node: Node, branch: int) -> str:
        """A branch that takes all but a few levels is worded by those that it does not take."""
        own, other = node.branches[branch].condition, node.branches[branch - 1].condition
        n_excluded = len(levels_of(other))
        if len(node.branches) == 2 and n_excluded and len(levels_of(own)) > max(n_excluded, _LEVELS_BEFORE_NOT_IN):
            return f"{self._wording.columns[own.position]} {among(self._levels(other), negated=True)}"
        if node.index in self._fallbacks.show_unlisted:
            return tr("{condition} or unlisted", condition=self._condition(own))
        return self._condition(own)

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, LevelSet):
            return f"{self._wording.columns[condition.position]} {among(self._levels(condition))}"
        return self._wording.condition(condition)

    def _levels(self, condition: Condition) -> list[str]:
        """Those that stand on the line. A long list goes on below the tree."""
        levels = self._wording.levels(condition)
        fits_line = len(levels) <= 3 or sum(len(level) + 2 for level in levels) <= _LEVELS_WIDTH
        if fits_line or self._wording.max_levels is not None:
            return levels
        number = self._long_lists.setdefault(tuple(levels), len(self._long_lists) + 1)
        return [*levels[:3], tr("... {count} more in list {number}", count=f"{len(levels) - 3:,}", number=number)]

    def _remarks(self, node: Node, show_surrogates: bool) -> Iterator[str]:
        """The ways that cannot be written on a branch."""
        name = self._wording.columns[node.branches[0].condition.position]
        if node.index in self._fallbacks.show_unlisted and node.unlisted < 0:
            yield tr("an unlisted {column} {rule}", column=name, rule=rule_words(node.unlisted))
        if node.index in self._fallbacks.show_missing and (node.surrogates or node.missing < 0):
            yield tr("a missing {column} {rule}", column=name, rule=self._missing_rule(node))
        for surrogate in node.surrogates if show_surrogates else ():
            first, second = map(self._condition, surrogate.conditions)
            yield tr(
                "surrogate: first branch if {first}, second if {second}; {share} agree",
                first=first,
                second=second,
                share=percentage(surrogate.agreement),
            )

    def _missing_rule(self, node: Node) -> str:
        if node.missing >= 0:
            rule = tr("takes the first branch") if node.missing == 0 else tr("takes the second branch")
        elif node.missing == STOP:
            rule = tr("gives {answer}", answer=self._answer(node))
        else:
            rule = rule_words(node.missing)
        if not node.surrogates:
            return rule
        columns = [self._wording.columns[surrogate.conditions[0].position] for surrogate in node.surrogates]
        return tr("goes by {columns}, or failing that {rule}", columns=tr(", then ").join(columns), rule=rule)


def _wrapped(line: str, items: tuple[str, ...]) -> Iterator[str]:
    """The items, added to a line that has begun their list. It breaks only between them, unlike textwrap."""
    for item in items:
        if len(line) + len(item) + 3 > _PAGE_WIDTH:
            yield joined([line, ""]).rstrip()
            line = f"  {item}"
        else:
            line = str(joined([line, item]))
    yield line
