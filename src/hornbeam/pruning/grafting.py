"""Putting subtrees in the place of nodes."""

from collections.abc import Mapping

import numpy as np

from hornbeam.model.stack import NODE_ARRAYS, SURROGATE_ARRAYS, places_in_runs, stacked, starts_of
from hornbeam.model.tree import Surrogates, Tests, Tree


def grafted(tree: Tree, subtrees: Mapping[int, Tree]) -> Tree:
    """The tree with each of these nodes, and all below it, replaced by a subtree.

    Nodes are numbered anew, breadth first. The counts of real rows are not carried over.
    """
    stack = stacked([tree, *subtrees.values()])
    nodes, branching = stack.nodes, stack.branching
    stand_in = np.arange(nodes.n_nodes)
    stand_in[list(subtrees)] = branching.roots[1:]
    levels = [stand_in[:1]]
    while len(levels[-1]):
        levels.append(stand_in[_runs(branching.first_child[levels[-1]], nodes.n_children[levels[-1]])])
    order = np.concatenate(levels)
    return Tree(
        tests=_taken_tests(nodes.tests, order),
        surrogates=nodes.surrogates and _taken_surrogates(nodes.surrogates, order),
        **{name: getattr(nodes, name)[order] for name in NODE_ARRAYS},
    )


def _runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions in some runs, end to end."""
    return np.repeat(starts, lengths) + places_in_runs(lengths)


def _taken_tests(tests: Tests, order: np.ndarray) -> Tests:
    n_levels = np.diff(tests.level_start)[order]
    listed = _runs(tests.level_start[order], n_levels)
    return Tests(
        tests.column[order],
        tests.threshold[order],
        starts_of(n_levels),
        tests.levels[listed],
        tests.level_branch[listed],
    )


def _taken_surrogates(surrogates: Surrogates, order: np.ndarray) -> Surrogates:
    counts = np.diff(surrogates.start)[order]
    used = _runs(surrogates.start[order], counts)
    arrays = {name: getattr(surrogates, name)[used] for name in SURROGATE_ARRAYS}
    return Surrogates(start=starts_of(counts), tests=_taken_tests(surrogates.tests, used), **arrays)
