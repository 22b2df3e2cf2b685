"""Making a tree's answers obey `monotonic_cst`, with as little change as can be found quickly.

Two leaves constrain each other only if a row can move from one to the other by a change in one constrained column.
Bounding whole subtrees, as CART does while it grows, would also tie leaves that no such change connects, and so lose
much of the ranking. The answers are an isotonic regression on that partial order, by the generalised pooling of
adjacent violators in Burdakov, Sysoev, Grimvall and Hussian, "An O(n^2) algorithm for isotonic regression" (2006).
"""

from dataclasses import replace

import numpy as np

from hornbeam.model.tree import TestKind, Tree

MOST_MONOTONIC_LEAVES = 2048  # Every pair of leaves is compared.
_EMPTY_SHARE = 1e-12  # After a refresh a leaf may have no rows. It then gives way to all others.


def with_monotonic_values(tree: Tree, directions: tuple[int, ...]) -> Tree:
    """The tree with leaves that obey the directions, and with each other node's answer within those of its leaves."""
    if not directions:
        return tree
    low, high = range_by_node(tree, np.flatnonzero(tree.n_children == 0), monotonic_values(tree, directions))
    answers = tree.value[:, -1].clip(low, high)
    return replace(
        tree, value=np.column_stack((1 - answers, answers)) if tree.value.shape[1] == 2 else answers[:, None]
    )


def range_by_node(tree: Tree, ends: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of the numbers that end at or below each node."""
    low, high = np.full(tree.n_nodes, np.inf), np.full(tree.n_nodes, -np.inf)
    for bound, combine in ((low, np.minimum), (high, np.maximum)):
        combine.at(bound, ends, numbers.astype(np.float64))
        for level in reversed(tree.levels()[1:]):
            combine.at(bound, tree.parent[level], bound[level])
    return low, high


def monotonic_values(tree: Tree, directions: tuple[int, ...]) -> np.ndarray:
    """For each leaf, in the order of the nodes: its mean, or its share of the last class, after pooling."""
    (leaves,) = np.nonzero(tree.n_children == 0)
    is_below = _partial_order(tree, directions, leaves)
    value, weight = tree.value[leaves, -1], np.maximum(tree.weight[leaves], _EMPTY_SHARE * tree.weight[0])
    block = np.arange(len(leaves))  # by leaf: the one that stands for all those pooled with it
    for leaf in np.argsort(_places(tree, directions)[leaves]):
        while True:
            lower = block[is_below[:, leaf]]
            lower = lower[value[lower] > value[leaf]]
            if not len(lower):
                break
            highest = lower[value[lower].argmax()]
            weight[leaf] += weight[highest]
            pooled = value[leaf] + (value[highest] - value[leaf]) * (weight[highest] / weight[leaf])
            value[leaf] = min(pooled, value[highest])  # Rounding must not lift it above the leaves that follow.
            is_below[:, leaf] |= is_below[:, highest]
            block[block == highest] = leaf
    return value[block]


def room_of_leaf(tree: Tree, directions: tuple[int, ...], leaf: int) -> tuple[float, float]:
    """The lowest and highest answer that a leaf may give while all others keep theirs. The first may be the higher."""
    (leaves,) = np.nonzero(tree.n_children == 0)
    is_below, answers = _partial_order(tree, directions, leaves), tree.value[leaves, -1]
    own = np.searchsorted(leaves, leaf)
    return answers[is_below[:, own]].max(initial=-np.inf), answers[is_below[own]].min(initial=np.inf)


def _places(tree: Tree, directions: tuple[int, ...]) -> np.ndarray:
    """Each node's first place in a walk that takes the branch of the lower answers first."""
    n_leaves = tree.add_to_ancestors((tree.n_children == 0).astype(np.int64))
    places = np.zeros(tree.n_nodes, np.int64)
    for node in np.flatnonzero(tree.n_children):
        lower, higher = tree.first_child[node], tree.first_child[node] + 1
        if directions[tree.tests.column[node]] < 0:
            lower, higher = higher, lower
        places[lower] = places[node]
        places[higher] = places[node] + n_leaves[lower]
    return places


def _partial_order(tree: Tree, directions: tuple[int, ...], leaves: np.ndarray) -> np.ndarray:
    """For each pair of leaves, whether the first one's answer may not exceed the second one's."""
    n_columns_apart = np.zeros((len(leaves), len(leaves)), np.int32)
    is_below = np.zeros(n_columns_apart.shape, bool)
    for column in np.unique(tree.tests.column[tree.n_children > 0]):
        reaches = _cases_reaching(tree, column)[leaves]
        is_apart = reaches.astype(np.float32) @ reaches.T.astype(np.float32) == 0
        n_columns_apart += is_apart
        if directions[column]:
            has_value = reaches[:, :-1].any(axis=1)
            start = directions[column] * reaches.argmax(axis=1)
            is_below |= is_apart & np.outer(has_value, has_value) & (start[:, None] < start)
    return is_below & (n_columns_apart == 1)


def _cases_reaching(tree: Tree, column: int) -> np.ndarray:
    """By node: which cases of a column can reach it. They are its intervals or levels, ascending, and then missing."""
    tests = tree.tests
    (asking,) = np.nonzero(tests.column == column)
    is_category = tests.kind(asking[0]) is TestKind.LEVEL_SET
    if is_category:
        cases = np.unique(tests.levels[np.repeat(tests.column == column, np.diff(tests.level_start))])
    else:
        cases = np.unique(tests.threshold[asking])
    # One more case is a level that no test lists, or the values above every threshold.
    cases = np.append(cases, np.inf)
    reaches = np.ones((tree.n_nodes, len(cases) + 1), bool)
    for node in np.flatnonzero(tree.n_children):
        children = slice(tree.first_child[node], tree.first_child[node] + 2)
        reaches[children] = reaches[node]
        if tests.column[node] != column:
            continue
        if is_category:
            listed = slice(tests.level_start[node], tests.level_start[node + 1])
            branch = np.full(len(cases), tree.unlisted[node])
            branch[np.searchsorted(cases, tests.levels[listed])] = tests.level_branch[listed]
        else:
            branch = cases > tests.threshold[node]
        reaches[children] &= np.append(branch, tree.missing[node]) == np.arange(2)[:, None]
    return reaches
