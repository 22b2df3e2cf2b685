"""The one plain view of a tree that text, rules, pictures and exports read, so that they cannot disagree.

A row at a node takes the branch whose condition its value meets. Otherwise:

- A level that no branch lists follows `Node.unlisted`: a branch, STOP or AS_MISSING.
- A missing value asks each of `Node.surrogates` in turn, and then follows `Node.missing`: a branch, STOP or
  SHARES. A surrogate is passed over when the row meets neither of its conditions.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.errors import InputError, SettingError
from hornbeam.model.conditions import Condition, Ways, conditions_of
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree


# These three are made for every node, and a frozen dataclass takes three times as long to make.
@dataclass(slots=True)
class Branch:
    condition: Condition
    child: int
    rows: float  # the child's
    weight: float  # the child's; under SHARES, a row is divided in proportion to these


@dataclass(frozen=True)
class Surrogate:
    conditions: tuple[Condition, ...]  # one for each of the node's two branches, in their order
    agreement: float
    adjusted: float


@dataclass(slots=True)
class Node:
    index: int
    branches: tuple[Branch, ...]  # none at a leaf
    surrogates: tuple[Surrogate, ...]
    missing: int
    unlisted: int
    missing_seen: bool
    # What the model predicts here.
    values: tuple[float, ...]  # the probability of each class, or a number for each output
    choice: int | None  # the answer's position among the classes; None in regression
    answer: Any  # the class, the mean, or a tuple of several outputs' means
    # The real training rows that reach the node. One that lacks a value may count in part, as in C4.5.
    rows: float
    counts: tuple[float, ...] | None  # by class; None for numbers, and where a version 1 file lacks them
    mean: float | None  # of a single numeric target, where `values` may differ from it
    spread: float | None  # the standard deviation of a single numeric target
    # What the tree grew on.
    weight: float
    impurity: float

    @property
    def shares(self) -> tuple[float, ...]:
        """The real rows' own class shares, or failing those the predicted ones."""
        return tuple(count / self.rows for count in self.counts) if self.counts and self.rows else self.values

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(branch.condition for branch in self.branches)


@dataclass(slots=True)
class Visit:
    """A node as a walk meets it."""

    node: Node
    depth: int  # below the start of the walk
    parent: Node | None
    branch: int  # which of the parent's branches led here; -1 at the start
    folded: bool  # it has branches, but the walk leaves them out


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number, at least {least}, not {value!r}.")


class TreeView:
    """One tree of a model. Nodes are made when they are asked for."""

    def __init__(self, model: Model, tree: int = 0) -> None:
        if not isinstance(tree, Integral) or not 0 <= tree < len(model.trees):
            raise SettingError(f"tree must be a whole number from 0 to {len(model.trees) - 1}, not {tree!r}.")
        if model.label_sets:
            raise InputError("A model of several targets of classes cannot be shown or exported. Fit one for each.")
        self.model: Model = model
        self.tree: Tree = model.trees[int(tree)]
        self._number: int = int(tree)

    @cached_property
    def rows(self) -> np.ndarray:
        """The real training rows that reach each node; for a version 1 file, those that the tree grew on."""
        tree = self.tree
        if tree.counts is None:
            return tree.weight if tree.is_unweighted else tree.n_rows
        cells, rows, n_classes = tree.counts
        return tree.add_to_ancestors(np.bincount(cells // n_classes, rows, tree.n_nodes))

    @cached_property
    def _counts(self) -> np.ndarray | None:
        return self.model.real_rows(self._number) if self.model.classifies else None

    @cached_property
    def _choices(self) -> np.ndarray:
        return self.model.decide(self.tree.value)

    @cached_property
    def _spreads(self) -> np.ndarray | None:
        """In a forest, these are of the rows that the tree drew."""
        tree = self.tree
        if self.model.classifies or self.model.width > 1:
            return None
        if tree.moments is not None:
            return tree.moments.sd
        if not tree.is_unweighted and not self.model.impurity_is_variance:
            return None
        return np.sqrt(np.maximum(tree.impurity, 0))

    @property
    def impurity_name(self) -> str:
        from hornbeam.model.criteria import CRITERIA  # It imports Numba, which most views can do without.

        by_default = "entropy" if self.model.classifies else "squared_error"
        name = self.model.settings.get("criterion", by_default)
        if name == "gain":  # ID3's word for it
            name = "entropy"
        return CRITERIA[name].label if isinstance(name, str) and name in CRITERIA else "impurity"

    def node(self, index: int) -> Node:
        model, tree = self.model, self.tree
        values, impurity = tuple(tree.value[index].tolist()), tree.impurity.item(index)
        ways = Ways(tree.n_children.item(index), tree.missing.item(index), tree.unlisted.item(index))
        choice = None
        if (classes := model.classes) is not None:
            choice = self._choices.item(index)
            answer = classes[choice]
        else:
            answer = values[0] if len(values) == 1 else values
        return Node(
            index=index,
            branches=self._branches(index, ways) if ways.n_branches else (),
            surrogates=self._surrogates(index),
            missing=ways.missing,
            unlisted=ways.unlisted,
            missing_seen=bool(tree.missing_seen[index]),
            values=values,
            choice=choice,
            answer=answer,
            rows=self._rows_at(index),
            counts=None if self._counts is None else tuple(self._counts[index].tolist()),
            mean=None if tree.moments is None else float(tree.moments.mean[index]),
            spread=None if self._spreads is None else float(self._spreads[index]),
            weight=float(tree.weight[index]),
            impurity=impurity,
        )

    def walk(self, start: int = 0, *, max_depth: int | None = None, max_leaves: int | None = None) -> Iterator[Visit]:
        """Each node before its subtree, branches in order.

        Nodes at `max_depth` are folded. Under `max_leaves`, the heaviest nodes are opened for as long as
        leaves and folded nodes together stay within it.
        """
        for name, limit, least in (("max_depth", max_depth, 0), ("max_leaves", max_leaves, 1)):
            if limit is not None:
                check_count(name, limit, least)
        deepest = math.inf if max_depth is None else max_depth
        opened = None if max_leaves is None else self._heaviest(start, deepest, max_leaves)
        waiting: list[tuple[int, int, Node | None, int]] = [(start, 0, None, -1)]
        while waiting:
            index, depth, parent, branch = waiting.pop()
            node = self.node(index)
            is_open = depth < deepest if opened is None else index in opened
            yield Visit(node, depth, parent, branch, folded=bool(node.branches) and not is_open)
            if is_open:
                waiting += reversed([(way.child, depth + 1, node, at) for at, way in enumerate(node.branches)])

    def count_leaves(self, index: int) -> int:
        """The leaves in a node's subtree, which on each level is a run of adjacent nodes."""
        tree, start, stop, leaves = self.tree, index, index + 1, 0
        while start < stop:
            leaves += int((tree.n_children[start:stop] == 0).sum())
            start, stop = tree.first_child[start], tree.first_child[stop - 1] + tree.n_children[stop - 1]
        return leaves

    def _rows_at(self, index: int) -> float:
        """An int, unless some rows count in part."""
        rows = self.rows.item(index)
        return round(rows) if math.isclose(rows, round(rows)) else rows

    def _children(self, index: int) -> range:
        first = int(self.tree.first_child[index])
        return range(first, first + int(self.tree.n_children[index]))

    def _branches(self, index: int, ways: Ways) -> tuple[Branch, ...]:
        tree = self.tree
        conditions = conditions_of(self.model.schema, tree.tests, index, ways)
        return tuple(
            Branch(condition, child, self._rows_at(child), float(tree.weight[child]))
            for condition, child in zip(conditions, self._children(index), strict=True)
        )

    def _surrogates(self, index: int) -> tuple[Surrogate, ...]:
        stored = self.tree.surrogates
        if stored is None:
            return ()
        return tuple(
            Surrogate(
                conditions_of(self.model.schema, stored.tests, at, Ways())[:: -1 if stored.flipped[at] else 1],
                float(stored.agreement[at]),
                float(stored.adjusted[at]),
            )
            for at in range(stored.start[index], stored.start[index + 1])
        )

    def _heaviest(self, start: int, deepest: float, max_leaves: int) -> set[int]:
        opened, spare, candidates = set(), max_leaves - 1, [(0.0, start, 0)]
        while candidates and spare:
            _, index, depth = heapq.heappop(candidates)
            children = self._children(index)
            if depth < deepest and 0 < len(children) - 1 <= spare:
                opened.add(index)
                spare -= len(children) - 1
                for child in children:
                    heapq.heappush(candidates, (-float(self.tree.weight[child]), child, depth + 1))
        return opened
