"""A tree as indented text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hornbeam.model.conditions import Condition, Relation
from hornbeam.model.model import model_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView, Visit, check_count
from hornbeam.views.fallbacks import fallbacks_of, rule_words
from hornbeam.views.wording import Wording, counted, percentage, rounded_number

_LEVELS_WIDTH = 60  # A longer list of levels moves below the tree.
_PAGE_WIDTH = 100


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
    max_levels: int | None = None,
) -> str:
    """A fitted tree as text, with a line for each branch. Thresholds are always exact.

    Args:
        decision_tree: a fitted estimator or search, or a Model.
        feature_names, class_names: other names, in the model's order or as a mapping from the old ones.
        max_depth: show this many tests on a path, and fold what lies below.
        spacing: the width of an indent.
        decimals: the decimal places of means, percentages and weights.
        show_weights: give each class's weight at the leaves.
        max_leaves: fold the lightest subtrees, until the text has at most this many ends.
        tree: which tree of a forest.
        show_surrogates: list every surrogate test.
        max_levels: name at most this many levels of a list, and count the rest.
    """
    check_count("spacing", spacing, 1)
    if decimals is not None:
        check_count("decimals", decimals, 0)
    model = model_of(decision_tree)
    view = TreeView(model, tree)
    visits = list(view.walk(max_depth=max_depth, max_leaves=max_leaves))
    wording = Wording(model, feature_names, class_names, max_levels)
    page = _Page(view, visits, wording, _Figures(visits, wording, decimals, show_weights))
    heading = [f"Tree {tree} of {len(model.trees)}, counting from 0."] if len(model.trees) > 1 else []
    body = list(page.body(spacing, show_surrogates))
    notes = list(page.notes())
    return "\n".join([*heading, *body, *([""] if notes else []), *notes, ""])


class _Figures:
    """What a node answers, and how much stands behind it."""

    def __init__(self, visits: list[Visit], wording: Wording, decimals: int | None, by_class: bool) -> None:
        self.weighted = any(visit.node.weight != visit.node.rows for visit in visits)
        self._classes, self._decimals, self._by_class = wording.classes, decimals, by_class
        self._scale = visits[0].node.spread or 0

    def size(self, node: Node) -> str:
        rows = counted(node.rows, "row", "rows")
        return f"{rows}, weight {rounded_number(node.weight, self._decimals)}" if self.weighted else rows

    def answer(self, node: Node) -> str:
        if node.choice is None:
            answer = ", ".join(rounded_number(mean, self._decimals, self._scale) for mean in node.values)
            quality = "" if node.spread is None else f"sd {rounded_number(node.spread, self._decimals)}, "
        else:
            answer = self._classes[node.choice]
            quality = f"{percentage(node.shares[node.choice], self._decimals)}, "
        if node.weight == 0:
            return f"{answer} (no rows)"
        weights = f" [{self._class_weights(node)}]" if self._by_class and self._classes else ""
        return f"{answer} ({quality}{self.size(node)}){weights}"

    def _class_weights(self, node: Node) -> str:
        pairs = zip(self._classes, node.shares, strict=True)
        return ", ".join(f"{name}: {rounded_number(node.weight * share, self._decimals)}" for name, share in pairs)


class _Page:
    def __init__(self, view: TreeView, visits: list[Visit], wording: Wording, figures: _Figures) -> None:
        self._visits, self._wording, self._figures = visits, wording, figures
        self._folded = {visit.node.index: view.count_leaves(visit.node.index) for visit in visits if visit.folded}
        opened = (visit.node for visit in visits if visit.node.branches and not visit.folded)
        self._fallbacks = fallbacks_of(opened, weighted=figures.weighted)
        self._long_lists: dict[tuple[str, ...], int] = {}

    def body(self, spacing: int, show_surrogates: bool) -> Iterator[str]:
        indent, twig = "|" + " " * spacing, "|" + "-" * spacing
        for visit in self._visits:
            node, is_end = visit.node, visit.folded or not visit.node.branches
            ending = f": {self._figures.answer(node)}" if is_end else f" ({self._figures.size(node)})"
            if visit.folded:
                ending += f" ... {self._folded[node.index]:,} leaves folded"
            if visit.parent:
                yield f"{indent * (visit.depth - 1)}{twig} {self._branch(visit.parent, visit.branch)}{ending}"
            elif is_end:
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
        if self._fallbacks.sentence:
            yield self._fallbacks.sentence
        for levels, number in self._long_lists.items():
            yield from _wrapped(f"List {number}:", levels)

    def _branch(self, node: Node, branch: int) -> str:
        condition = node.branches[branch].condition
        text = self._condition(condition)
        if condition.unlisted and node.index in self._fallbacks.show_unlisted:
            text += " or unlisted"
        if condition.relation is Relation.ABSENT:
            return text
        shows_missing = node.index in self._fallbacks.show_missing and not node.surrogates
        return f"{text} or missing" if condition.missing and shows_missing else text

    def _condition(self, condition: Condition) -> str:
        levels = self._wording.levels(condition)
        fits_line = len(levels) <= 3 or sum(len(level) + 2 for level in levels) <= _LEVELS_WIDTH
        if fits_line or self._wording.max_levels is not None:
            return self._wording.condition(condition)
        number = self._long_lists.setdefault(tuple(levels), len(self._long_lists) + 1)
        first = self._wording.condition(replace(condition, levels=condition.levels[:3])).removesuffix("}")
        return f"{first}, ... {len(levels) - 3:,} more in list {number}}}"

    def _remarks(self, node: Node, show_surrogates: bool) -> Iterator[str]:
        """The ways that cannot be written on a branch."""
        name = self._wording.columns[node.branches[0].condition.position]
        if node.index in self._fallbacks.show_unlisted and node.unlisted < 0:
            yield f"an unlisted {name} {rule_words(node.unlisted)}"
        if node.index in self._fallbacks.show_missing and (node.surrogates or node.missing < 0):
            if node.missing >= 0:
                last = f"takes the {('first', 'second')[node.missing]} branch"
            else:
                last = f"gives {self._figures.answer(node)}" if node.missing == STOP else rule_words(node.missing)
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
