"""Which nodes of a tree a picture shows, and which of them a row passes."""

import heapq
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.errors import InputError, SettingError
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.model.view import Node, TreeView, Visit
from hornbeam.views.pictures.options import Options


class Selection(NamedTuple):
    """The part of a tree that a picture shows."""

    visits: list[Visit]  # each node before its subtree
    left_out: list[int]  # the first node's branches for which there is no room


def select(view: TreeView, options: Options, lit: frozenset[int]) -> Selection:
    """The nodes that the limits allow, and beyond those limits whatever is lit."""
    if options.node >= view.tree.n_nodes:
        raise SettingError(f"node must be from 0 to {view.tree.n_nodes - 1:,}, not {options.node!r}.")
    start, most = view.node(int(options.node)), options.most_ends(view.count_leaves(options.node))
    deepest = math.inf if options.max_depth is None else options.max_depth
    opened = _most_telling(view.tree, start.index, deepest, most or math.inf) | lit
    left_out: list[int] = []
    if most is not None and 1 < most < len(start.branches) and deepest:
        opened.add(start.index)
        left_out = _lightest_branches(start, most - 1, lit)

    visits, waiting, skipped = [], [Visit(start, 0, None, -1, False)], set(left_out)
    while waiting:
        visit = waiting.pop()
        node = visit.node
        if node.branches and node.index not in opened:
            visits.append(replace(visit, folded=True))
            continue
        visits.append(visit)
        for at, branch in reversed(list(enumerate(node.branches))):
            if node is not start or at not in skipped:
                waiting.append(Visit(view.node(branch.child), visit.depth + 1, node, at, False))
    return Selection(visits, left_out)


def _most_telling(tree: Tree, start: int, deepest: float, most_ends: float) -> set[int]:
    """Opens first the tests that lower impurity most for each end that they add.

    Opening the heaviest instead would fill a small picture with tests whose branches all give one answer.
    """
    opened, spare, candidates = set(), most_ends - 1, [(0.0, start, 0)]
    while candidates and spare:
        _, index, depth = heapq.heappop(candidates)
        if depth < deepest and 0 < tree.n_children[index] - 1 <= spare:
            opened.add(index)
            spare -= int(tree.n_children[index]) - 1
            for child in _children(tree, index):
                if below := _children(tree, child):
                    gain = tree.cost[child] - tree.cost[below.start : below.stop].sum()
                    heapq.heappush(candidates, (-gain / (len(below) - 1), child, depth + 1))
    return opened


def _children(tree: Tree, index: int) -> range:
    return range(tree.first_child[index], tree.first_child[index] + tree.n_children[index])


def _lightest_branches(node: Node, kept: int, lit: frozenset[int]) -> list[int]:
    def rank(at: int) -> tuple[bool, bool, float]:
        branch = node.branches[at]
        return branch.child not in lit, at != node.missing, -branch.weight

    return sorted(sorted(range(len(node.branches)), key=rank)[kept:])


def nodes_passed(view: TreeView, row: Any) -> frozenset[int]:
    """Every node that one row reaches, whole or in part."""
    if row is None:
        return frozenset()
    alone = replace(view.model, trees=(view.tree,))
    columns = alone.encode(_as_table(row))
    if len(columns[0]) != 1:
        raise InputError(f"row must be one row, not {len(columns[0]):,}.")
    return nodes_reached(alone, columns)


def nodes_reached(alone: Model, columns: Columns) -> frozenset[int]:
    """The same for a row that is encoded already, and a model of one tree."""
    shares = alone.predictor.class_weights_by_end(columns, np.zeros(1, np.int64), np.ones(1), 1)
    passed = set()
    for node in np.flatnonzero(shares).tolist():
        while node >= 0 and node not in passed:
            passed.add(node)
            node = int(alone.trees[0].parent[node])
    return frozenset(passed)


def _as_table(row: Any) -> Any:
    if hasattr(row, "to_frame") and hasattr(row, "index"):  # A row of a pandas table is a Series.
        return row.to_frame().T.infer_objects()
    if isinstance(row, Mapping):
        return [row]
    if isinstance(row, np.ndarray):
        return np.atleast_2d(row)
    if isinstance(row, list | tuple) and not (row and isinstance(row[0], list | tuple | Mapping | np.ndarray)):
        return [row]
    return row
