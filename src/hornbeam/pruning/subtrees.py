"""Turning inner nodes into leaves.

Nodes are numbered breadth first, and dropping whole subtrees keeps that order. So pruning is one mask over each array.
"""

import heapq

import numpy as np

from hornbeam.model.stack import starts_of
from hornbeam.model.tree import STOP, Moments, Surrogates, Tests, Tree
from hornbeam.runtime.jit import kernel


def _kept_tests(tests: Tests, kept: np.ndarray, asked: np.ndarray) -> Tests:
    """The tests in `kept`; those not also in `asked` become a leaf's."""
    n_levels = np.diff(tests.level_start)
    levels = np.repeat(asked, n_levels)
    return Tests(
        np.where(asked, tests.column, -1)[kept],
        np.where(asked, tests.threshold, np.nan)[kept],
        starts_of((n_levels * asked)[kept]),
        tests.levels[levels],
        tests.level_branch[levels],
    )


def _kept_surrogates(surrogates: Surrogates, kept: np.ndarray, splits: np.ndarray) -> Surrogates:
    counts = np.diff(surrogates.start)
    used = np.repeat(splits, counts)
    return Surrogates(
        starts_of((counts * splits)[kept]),
        _kept_tests(surrogates.tests, used, used),
        surrogates.flipped[used],
        surrogates.agreement[used],
        surrogates.adjusted[used],
    )


def prune_to(tree: Tree, splits: np.ndarray) -> Tree:
    """The tree with only the marked nodes still split. A marked node's ancestors must be marked too.

    Forced splits stay whether or not they are marked.
    """
    if tree.forced is not None:
        splits = splits | tree.forced
    splits = splits & (tree.n_children > 0)
    kept = splits[tree.parent]
    kept[0] = True
    return Tree(
        n_children=(tree.n_children * splits)[kept],
        tests=_kept_tests(tree.tests, kept, splits),
        missing=np.where(splits, tree.missing, STOP)[kept],
        unlisted=np.where(splits, tree.unlisted, STOP)[kept],
        missing_seen=(tree.missing_seen & splits)[kept],
        value=tree.value[kept],
        weight=tree.weight[kept],
        n_rows=tree.n_rows[kept],
        impurity=tree.impurity[kept],
        surrogates=tree.surrogates and _kept_surrogates(tree.surrogates, kept, splits),
        is_unweighted=tree.is_unweighted,
        counts=tree.counts and tree.counts.moved((kept.cumsum() - 1)[ends_after_pruning(tree, splits)]),
        moments=tree.moments and Moments(tree.moments.mean[kept], tree.moments.sd[kept]),
        forced=None if tree.forced is None else tree.forced[kept],
    )


def nodes_below(tree: Tree, node: int) -> np.ndarray:
    """Whether each node descends from this one. On each level, those that do are adjacent."""
    is_below, start, stop = np.zeros(tree.n_nodes, bool), node, node + 1
    while start < stop:
        start, stop = tree.first_child[start], tree.first_child[stop - 1] + tree.n_children[stop - 1]
        is_below[start:stop] = True
    return is_below


def best_first(tree: Tree, max_leaves: int) -> Tree:
    """The subtree that growth reaches within `max_leaves` if it always makes the split that gains most."""
    gains = tree.drop_in(tree.cost)
    if tree.forced is not None:
        gains[tree.forced] = np.inf
    splits, spare_leaves, candidates = np.zeros(tree.n_nodes, bool), max_leaves - 1, [(-gains[0], 0)]
    while candidates and spare_leaves:
        _, node = heapq.heappop(candidates)
        first, n_children = int(tree.first_child[node]), int(tree.n_children[node])
        if 0 < n_children - 1 <= spare_leaves:
            splits[node] = True
            spare_leaves -= n_children - 1
            for child in range(first, first + n_children):
                heapq.heappush(candidates, (-gains[child], child))
    return prune_to(tree, splits)


@kernel
def _inherit(parent: np.ndarray, splits: np.ndarray, stand_in: np.ndarray) -> None:
    stand_in[0] = 0
    for node in range(1, len(parent)):
        above = parent[node]
        stand_in[node] = node if splits[above] and stand_in[above] == above else stand_in[above]


def ends_after_pruning(tree: Tree, splits: np.ndarray) -> np.ndarray:
    """For each node, the one at which its rows would end after `prune_to`: itself, or an ancestor."""
    stand_in = np.empty(tree.n_nodes, np.int64)
    _inherit(tree.parent, splits, stand_in)
    return stand_in
