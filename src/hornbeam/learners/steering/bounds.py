"""`monotonic_cst` for a tree that is put together from parts.

As in growth, a split on a constrained column puts a bound between its children, and every answer below keeps to its
side. The answer that is bounded is the number, or the probability of the second class.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import prune_to


def node_bounds(tree: Tree, directions: Sequence[int], lower: float = -np.inf, upper: float = np.inf) -> np.ndarray:
    """The lowest and highest answer of each node, as (nodes, 2). Each bound lies midway between two siblings."""
    bounds = np.tile([lower, upper], (tree.n_nodes, 1))
    if not any(directions):
        return bounds
    for children in tree.levels()[1:]:
        parents = tree.parent[children]
        first = tree.first_child[parents]
        middle = np.clip(tree.value[first, -1] / 2 + tree.value[first + 1, -1] / 2, *bounds[parents].T)
        side = np.asarray(directions)[tree.tests.column[parents]] * np.where(children == first, -1, 1)
        bounds[children, 0] = np.where(side > 0, middle, bounds[parents, 0])
        bounds[children, 1] = np.where(side < 0, middle, bounds[parents, 1])
    return bounds


def room_at(tree: Tree, node: int, directions: Sequence[int]) -> tuple[float, float]:
    """The lowest and highest answer that new nodes at `node` may give while all others keep theirs."""
    lower, upper = -np.inf, np.inf
    if not any(directions):
        return lower, upper
    lowest, highest = _answer_ranges(tree)
    for ancestor, branch in tree.path_to(node):
        sibling = tree.first_child[ancestor] + 1 - branch
        side = directions[tree.tests.column[ancestor]] * (1 if branch else -1)
        if side > 0:
            lower = max(lower, highest[sibling])
        elif side < 0:
            upper = min(upper, lowest[sibling])
    return lower, upper


def _answer_ranges(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest answer among the leaves below each node."""
    is_leaf, answers = tree.n_children == 0, tree.value[:, -1]
    lowest, highest = np.where(is_leaf, answers, np.inf), np.where(is_leaf, answers, -np.inf)
    for children in reversed(tree.levels()[1:]):
        np.minimum.at(lowest, tree.parent[children], lowest[children])
        np.maximum.at(highest, tree.parent[children], highest[children])
    return lowest, highest


def clipped(tree: Tree, lower: float | np.ndarray, upper: float | np.ndarray) -> Tree:
    """The tree with its answers within bounds, which are given for all nodes or for each."""
    answers = np.clip(tree.value[:, -1], lower, upper)
    is_moved = answers != tree.value[:, -1]
    if not is_moved.any():
        return tree
    value = tree.value.copy()
    value[is_moved, 0] = 1.0 - answers[is_moved]  # A number has one column, which the next line fills.
    value[:, -1] = answers
    return replace(tree, value=value)


def confined(tree: Tree, lower: float, upper: float) -> Tree:
    """A subtree that grew without these bounds, within them, and without the splits that they make pointless."""
    if lower == -np.inf and upper == np.inf:
        return tree
    lowest, highest = _answer_ranges(tree)
    return clipped(prune_to(tree, (highest > lower) & (lowest < upper)), lower, upper)
