"""A model's edits in words, and the segments that they changed."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.language import tr, tr_plural
from hornbeam.model.history import Edit
from hornbeam.model.model import Model
from hornbeam.model.view import TreeView
from hornbeam.runtime.terminal import printable
from hornbeam.views.merged_conditions import Rules
from hornbeam.views.rules import RuleWords
from hornbeam.views.wording import Wording

_SHOWN = 12  # segments of each kind
_LEVELS_SHOWN = 6


def conditions_to(view: TreeView, wording: Wording, node: int) -> str:
    """The conditions on the way to one node, unmerged. Unlike a rule, they need no walk over the whole tree."""
    conditions = (view.node(ancestor).conditions[branch] for ancestor, branch in view.tree.path_to(node))
    return tr(" AND ").join(map(wording.condition, conditions))


def edit_lines(model: Model) -> list[str]:
    """A sentence for each edit, oldest first."""
    return [edit_line(edit) for edit in model.edits]


def edit_line(edit: Edit) -> str:
    if edit.action == "refresh":
        return tr("Estimated the leaves anew from {rows} rows.", rows=f"{edit.rows:,}")
    values = {
        "node": edit.node,
        "rule": edit.rule or tr("all rows"),
        "before": f"{edit.leaves_before:,}",
        "after": f"{edit.leaves_after:,}",
    }
    if edit.action == "split":
        return tr("Split node {node} ({rule}) by {test}. Leaves: {before} → {after}.", test=edit.test, **values)
    if edit.action == "prune":
        return tr("Pruned node {node} ({rule}). Leaves: {before} → {after}.", **values)
    return tr("Grew node {node} ({rule}). Leaves: {before} → {after}.", **values)


@dataclass(frozen=True)
class Changes:
    """The leaves in which two models differ, by their node numbers."""

    before: Model
    after: Model
    gone: list[int]  # of `before`
    new: list[int]  # of `after`
    moved: list[tuple[int, int]]  # leaves of both, whose estimate or answer differs

    def __str__(self) -> str:
        if not (self.gone or self.new or self.moved):
            return tr("No segment changed.")
        before, after = self._leaves
        sections = {
            tr("Segments that are gone, with their old node numbers:"): [before.line(n) for n in self.gone[:_SHOWN]],
            tr("New segments:"): [after.line(node) for node in self.new[:_SHOWN]],
            tr("Segments with a new estimate or answer:"): [
                tr(
                    "  IF {rule}\n    before: {before}\n    after:  {after}",
                    rule=after.premise(new),
                    before=before.conclusion(old),
                    after=after.conclusion(new),
                )
                for old, new in self.moved[:_SHOWN]
            ],
        }
        parts = []
        for (heading, lines), count in zip(
            sections.items(), (len(self.gone), len(self.new), len(self.moved)), strict=True
        ):
            if count > _SHOWN:
                lines.append("  " + tr_plural("... and {count} more.", "... and {count} more.", count - _SHOWN))
            if lines:
                parts.append("\n".join([heading, *lines]))
        return "\n\n".join(parts)

    def to_dict(self) -> dict[str, object]:
        before, after = self._leaves
        return {
            "gone": list(map(before.fields, self.gone)),
            "new": list(map(after.fields, self.new)),
            "moved": [{"before": before.fields(old), "after": after.fields(new)} for old, new in self.moved],
        }

    @cached_property
    def _leaves(self) -> tuple["_Leaves", "_Leaves"]:
        return _Leaves(self.before), _Leaves(self.after)


class _Leaves:
    """The words for some of a model's leaves."""

    def __init__(self, model: Model) -> None:
        self._rules = Rules(TreeView(model))
        self._words = RuleWords(self._rules, Wording(model, max_levels=_LEVELS_SHOWN))

    def premise(self, node: int) -> str:
        return printable(self._words.premise(node))

    def conclusion(self, node: int) -> str:
        return printable(self._words.conclusion(self._rules[node].node))

    def line(self, node: int) -> str:
        return "  " + printable(self._words.line(node))

    def fields(self, node: int) -> dict[str, object]:
        own = self._rules[node].node
        return {"node": node, "rule": self._words.premise(node), "values": own.values, "rows": own.rows}


def changes_between(before: Model, after: Model, edited: Collection[int]) -> Changes:
    """`edited` holds the nodes of `before` whose subtrees were replaced. The largest moves come first."""
    old, new = before.trees[0], after.trees[0]
    number = np.full(old.n_nodes, -1)  # in `after`, of each node that is still there
    number[0] = 0
    is_kept = ~np.isin(np.arange(old.n_nodes), list(edited))
    for nodes in old.levels()[1:]:
        nodes = nodes[(number[old.parent[nodes]] >= 0) & is_kept[old.parent[nodes]]]
        parents = old.parent[nodes]
        number[nodes] = new.first_child[number[parents]] + nodes - old.first_child[parents]
    (same,) = np.nonzero((old.n_children == 0) & (number >= 0) & is_kept)
    gone = np.setdiff1d(np.flatnonzero(old.n_children == 0), same)
    added = np.setdiff1d(np.flatnonzero(new.n_children == 0), number[same])

    old_values, new_values = old.value[same], new.value[number[same]]
    has_moved = ~np.isclose(old_values, new_values, rtol=1e-9, atol=0).all(axis=1)
    if before.classifies:
        has_moved |= before.decide(old_values) != after.decide(new_values)
    by_distance = np.argsort(-np.abs(new_values - old_values).max(axis=1, initial=0), kind="stable")
    moved = [(node, int(number[node])) for node in same[by_distance][has_moved[by_distance]].tolist()]
    return Changes(before, after, gone.tolist(), added.tolist(), moved)
