"""A tree as indented text."""

from collections.abc import Iterable, Iterator
from typing import Any

from hornbeam.model.conditions import Condition, IsMissing, LevelSet, levels_of
from hornbeam.model.model import model_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView, Visit, check_count
from hornbeam.views.fallbacks import fallbacks_of, rule_words
from hornbeam.views.figures import Figures
from hornbeam.views.wording import Wording, counted, percentage, row_count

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

    Returns
    -------
    str
    """
    check_count("spacing", spacing, 1)
    model = model_of(decision_tree)
    view = TreeView(model, tree)
    visits = list(view.walk(max_depth=max_depth, max_leaves=max_leaves))
    wording = Wording(model, feature_names, class_names, max_levels)
    page = _Page(view, visits, wording, Figures(view, wording, decimals, positive))
    heading = [f"Tree {tree} of {len(model.trees)}, counting from 0."] if len(model.trees) > 1 else []
    body = list(page.body(spacing, show_surrogates, show_weights))
    notes = list(page.notes())
    return "\n".join([*heading, *body, *([""] if notes else []), *notes, ""])


class _Page:
    def __init__(self, view: TreeView, visits: list[Visit], wording: Wording, figures: Figures) -> None:
        self._visits, self._wording, self._figures = visits, wording, figures
        self._folded = {visit.node.index: view.count_leaves(visit.node.index) for visit in visits if visit.folded}
        opened = (visit.node for visit in visits if visit.node.branches and not visit.folded)
        self._fallbacks = fallbacks_of(opened, weighted=figures.weighted)
        self._long_lists: dict[tuple[str, ...], int] = {}

    def body(self, spacing: int, show_surrogates: bool, show_classes: bool) -> Iterator[str]:
        indent, twig, figures = "|" + " " * spacing, "|" + "-" * spacing, self._figures
        for visit in self._visits:
            node, is_end = visit.node, visit.folded or not visit.node.branches
            if is_end:
                ending = f": {self._answer(node)}{self._classes(node) if show_classes else ''}"
            elif figures.event is not None:
                ending = f" ({figures.details(node)})"
            else:
                ending = f" ({', '.join([counted(node.rows, 'row', 'rows'), *figures.weight(node)])})"
            if visit.folded:
                ending += f" ... {self._folded[node.index]:,} leaves folded"
            if visit.parent:
                yield f"{indent * (visit.depth - 1)}{twig} {self._branch(visit.parent, visit.branch)}{ending}"
            elif is_end or figures.event is not None:
                yield f"all rows{ending}"
            if not is_end:
                yield from (f"{indent * visit.depth}| ({remark})" for remark in self._remarks(node, show_surrogates))

    def notes(self) -> Iterator[str]:
        """Call this after `body`, which finds the long lists."""
        if self._folded:
            hidden = sum(self._folded.values())
            total = hidden + sum(not visit.node.branches for visit in self._visits)
            subtrees = counted(len(self._folded), "subtree", "subtrees")
            yield f"Folded: {hidden:,} of {total:,} leaves, in {subtrees}."
        yield from self._figures.notes()
        if self._fallbacks.sentence:
            yield self._fallbacks.sentence
        for levels, number in self._long_lists.items():
            yield from _wrapped(f"List {number}:", levels)

    def _answer(self, node: Node) -> str:
        return f"{self._figures.answer(node)} ({self._figures.details(node)})"

    def _classes(self, node: Node) -> str:
        if node.choice is None or not node.weight:
            return ""
        # A version 1 file may have only weights.
        amounts = node.counts or [node.weight * share for share in node.values]
        pairs = zip(self._wording.classes, amounts, strict=True)
        return f" [{', '.join(f'{name}: {row_count(amount)}' for name, amount in pairs)}]"

    def _branch(self, node: Node, branch: int) -> str:
        condition = node.branches[branch].condition
        if isinstance(condition, LevelSet) and condition.unlisted:
            text = self._with_unlisted(node, branch)
        else:
            text = self._condition(condition)
        if isinstance(condition, IsMissing) and condition.is_missing:
            return text
        shows_missing = node.index in self._fallbacks.show_missing and not node.surrogates
        return f"{text} or missing" if condition.missing and shows_missing else text

    def _with_unlisted(self, node: Node, branch: int) -> str:
        """A branch that takes all but a few levels is worded by those that it does not take."""
        own, other = node.branches[branch].condition, node.branches[branch - 1].condition
        n_excluded = len(levels_of(other))
        if len(node.branches) == 2 and n_excluded and len(levels_of(own)) > max(n_excluded, _LEVELS_BEFORE_NOT_IN):
            negation = "!" if n_excluded == 1 else "not "
            return f"{self._wording.columns[own.position]} {negation}{self._values(other)}"
        return self._condition(own) + (" or unlisted" if node.index in self._fallbacks.show_unlisted else "")

    def _condition(self, condition: Condition) -> str:
        return f"{self._wording.columns[condition.position]} {self._values(condition)}"

    def _values(self, condition: Condition) -> str:
        levels = self._wording.levels(condition)
        fits_line = len(levels) <= 3 or sum(len(level) + 2 for level in levels) <= _LEVELS_WIDTH
        if fits_line or self._wording.max_levels is not None:
            return self._wording.answer(condition)
        number = self._long_lists.setdefault(tuple(levels), len(self._long_lists) + 1)
        return f"in {{{', '.join(levels[:3])}, ... {len(levels) - 3:,} more in list {number}}}"

    def _remarks(self, node: Node, show_surrogates: bool) -> Iterator[str]:
        """The ways that cannot be written on a branch."""
        name = self._wording.columns[node.branches[0].condition.position]
        if node.index in self._fallbacks.show_unlisted and node.unlisted < 0:
            yield f"an unlisted {name} {rule_words(node.unlisted)}"
        if node.index in self._fallbacks.show_missing and (node.surrogates or node.missing < 0):
            if node.missing >= 0:
                last = f"takes the {('first', 'second')[node.missing]} branch"
            else:
                last = f"gives {self._answer(node)}" if node.missing == STOP else rule_words(node.missing)
            stand_ins = (self._wording.columns[surrogate.conditions[0].position] for surrogate in node.surrogates)
            first = f"goes by {', then '.join(stand_ins)}, or failing that " if node.surrogates else ""
            yield f"a missing {name} {first}{last}"
        for surrogate in node.surrogates if show_surrogates else ():
            one, other = map(self._condition, surrogate.conditions)
            agreement = percentage(surrogate.agreement)
            yield f"surrogate: first branch if {one}, second if {other}; {agreement} agree"


def _wrapped(heading: str, items: tuple[str, ...]) -> Iterator[str]:
    """Lines break only between items, which textwrap cannot promise."""
    line = f"{heading} {items[0]}"
    for item in items[1:]:
        if len(line) + len(item) + 3 > _PAGE_WIDTH:
            yield f"{line},"
            line = f"  {item}"
        else:
            line += f", {item}"
    yield line
