"""Trees with one branch a level, in the form that kernels build and rearrange: each node knows its own level."""

import numpy as np

from hornbeam.model.fractional_rows import BY_LEVEL
from hornbeam.model.stack import places_in_runs, starts_of
from hornbeam.model.tree import SHARES, STOP, Tests, Tree
from hornbeam.runtime.jit import kernel

MULTIWAY_NODE = np.dtype(
    [
        ("key", np.int64),  # the level that leads here; or 0 and 1 for the sides of a threshold
        ("first_child", np.int64),
        ("n_children", np.int64),
        ("column", np.int64),
        ("low_rank", np.int64),  # the highest rank that takes branch 0, or BY_LEVEL
        ("high_rank", np.int64),
        ("threshold", np.float64),
        ("n_rows", np.int64),
        ("charge", np.float64),  # the subtree's estimated errors
        ("missing_seen", np.bool_),
    ],
    align=True,
)

# Branches that no row took change no answer, so they are left out of a tree that would have more than this.
MAX_EMPTY_BRANCHES = 200_000


@kernel
def _breadth_first(first_child: np.ndarray, n_children: np.ndarray, order: np.ndarray) -> int:
    order[0] = position = 0
    n_placed = 1
    while position < n_placed:
        for branch in range(n_children[order[position]]):
            order[n_placed] = first_child[order[position]] + branch
            n_placed += 1
        position += 1
    return n_placed


def tree_from_nodes(nodes: np.ndarray, class_weights: np.ndarray) -> Tree:
    """The tree under node 0. Missing values are shared out, and a level without a branch stops."""
    order = np.empty(len(nodes), np.int64)
    order = order[: _breadth_first(nodes["first_child"].copy(), nodes["n_children"].copy(), order)]
    nodes, class_weights = nodes[order], class_weights[order]
    n_children = nodes["n_children"].astype(np.int32)
    splits = n_children > 0
    by_level = splits & (nodes["low_rank"] == BY_LEVEL)
    parent = np.repeat(np.arange(len(nodes)), n_children)
    weight = class_weights.sum(axis=1)
    value = class_weights / np.where(weight > 0, weight, 1)[:, None]
    (empty,) = (weight == 0).nonzero()
    value[empty] = value[parent[empty - 1]]
    tests = Tests(
        column=np.where(splits, nodes["column"], -1).astype(np.int32),
        threshold=np.where(splits & ~by_level, nodes["threshold"], np.nan),
        level_start=starts_of(np.where(by_level, n_children, 0)),
        levels=nodes["key"][1:][by_level[parent]].astype(np.int32),
        level_branch=places_in_runs(n_children[by_level]).astype(np.int32),
    )
    return Tree(
        n_children=n_children,
        tests=tests,
        missing=np.where(splits, SHARES, STOP).astype(np.int32),
        unlisted=np.full(len(nodes), STOP, np.int32),
        missing_seen=nodes["missing_seen"] & splits,
        value=value,
        weight=weight,
        n_rows=nodes["n_rows"].copy(),
        impurity=0.0 - (value * np.log2(np.where(value > 0, value, 1))).sum(axis=1),
    )


def nodes_from_tree(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `tree_from_nodes`, except that a threshold's rank is left 0."""
    nodes = np.zeros(tree.n_nodes, MULTIWAY_NODE)
    by_level = np.diff(tree.tests.level_start) > 0
    keys = places_in_runs(tree.n_children)
    keys[by_level[tree.parent[1:]]] = tree.tests.levels
    nodes["key"][1:], nodes["low_rank"][by_level] = keys, BY_LEVEL
    nodes["column"], nodes["threshold"] = tree.tests.column, tree.tests.threshold
    for name in ("first_child", "n_children", "n_rows", "missing_seen"):
        nodes[name] = getattr(tree, name)
    return nodes, tree.value * tree.weight[:, None]


def with_empty_branches(tree: Tree, n_levels: np.ndarray) -> Tree:
    """The tree with a branch for each of its columns' `n_levels`, whether or not a training row took it."""
    (tests,) = np.diff(tree.tests.level_start).nonzero()
    widths = n_levels[tree.tests.column[tests]]
    if not 0 < widths.sum() - len(tree.tests.levels) <= MAX_EMPTY_BRANCHES:
        return tree
    nodes, class_weights = nodes_from_tree(tree)
    # Each level test gets a full set of children at the end, and those that it had take their places there.
    first = tree.n_nodes + starts_of(widths)[:-1]
    added = np.zeros(widths.sum(), MULTIWAY_NODE)
    added["key"] = places_in_runs(widths)
    nodes["first_child"][tests], nodes["n_children"][tests] = first, widths
    nodes = np.concatenate((nodes, added))
    class_weights = np.concatenate((class_weights, np.zeros((len(added), class_weights.shape[1]))))
    (moved,) = np.isin(tree.parent, tests).nonzero()
    places = np.repeat(first, tree.n_children[tests]) + tree.tests.levels
    nodes[places], class_weights[places] = nodes[moved], class_weights[moved]
    return tree_from_nodes(nodes, class_weights)
