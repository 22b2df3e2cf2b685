"""The top of a tree that `forced_splits` lay down, and CART's growth below it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.errors import SettingError
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.steering.bounds import clipped, confined, node_bounds
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.learners.steering.stumps import binary_stump, ends_of, rows_where
from hornbeam.model.tree import Tree
from hornbeam.pruning.grafting import grafted
from hornbeam.pruning.subtrees import best_first


class ForcedTop(NamedTuple):
    tree: Tree  # of the forced splits alone, with the plain figures of the rows
    samples: dict[int, Sample]  # by leaf
    unused: list[ForcedSplit]  # those that divide the rows of no node

    def check(self, max_depth: int | None, max_leaves: int | None) -> None:
        """Refuse a wish that is not met. Call it only for a whole table: a fold may lack the rows of one side."""
        for split in self.unused:
            raise SettingError(f"The forced split on {split} {split.fault}.")
        if max_depth and self.tree.depth > max_depth:
            raise SettingError(f"The forced splits need a depth of {self.tree.depth}, but max_depth is {max_depth}.")
        if max_leaves and self.tree.n_leaves > max_leaves:
            raise SettingError(
                f"The forced splits make {self.tree.n_leaves} leaves, but max_leaf_nodes is {max_leaves}."
            )

    def grafted(self, subtrees: dict[int, Tree]) -> Tree:
        """The top with a subtree at some of its leaves, and with the forced splits marked for pruning to keep."""
        top, tree = self.tree, grafted(self.tree, subtrees)
        number, forced = np.zeros(top.n_nodes, np.int64), np.zeros(tree.n_nodes, bool)
        for node in np.flatnonzero(top.n_children):
            forced[number[node]] = True
            number[top.first_child[node] + np.arange(2)] = tree.first_child[number[node]] + np.arange(2)
        return replace(tree, forced=forced)


def forced_top(splits: Sequence[ForcedSplit], sample: Sample, limits: GrowthLimits) -> ForcedTop:
    """Each split in turn divides every leaf so far. It passes over a leaf where it would leave a side empty."""
    tree = None
    samples, unused = {0: sample}, []
    for split in splits:
        stumps = {leaf: stump for leaf, own in samples.items() if (stump := binary_stump(split, own, limits))}
        if not stumps:
            unused.append(split)
            continue
        tree = stumps[0] if tree is None else grafted(tree, stumps)
        ends = ends_of(tree, sample)
        samples = {leaf: rows_where(sample, ends == leaf) for leaf in np.flatnonzero(tree.n_children == 0).tolist()}
    return ForcedTop(tree or grow_binary(sample, GrowthLimits(limits.criterion, max_depth=0)), samples, unused)


def grow_forced(splits: Sequence[ForcedSplit], sample: Sample, limits: GrowthLimits, seed: int, threads: int) -> Tree:
    """A CART tree that starts with these splits. The limits hold for the tree as a whole."""
    top = forced_top(splits, sample, limits)
    bounds = node_bounds(top.tree, limits.directions)
    top = top._replace(tree=clipped(top.tree, *bounds.T))
    spare_leaves = limits.max_leaves - top.tree.n_leaves
    subtrees = {}
    for leaf, own in top.samples.items():
        below = replace(limits, max_depth=max(limits.max_depth - int(top.tree.node_depth[leaf]), 0))
        if limits.max_leaves:
            below = replace(below, max_leaves=max(spare_leaves, 0) + 1)
        subtrees[leaf] = confined(grow_binary(own, below, seed + leaf, threads), *bounds[leaf])
    tree = top.grafted(subtrees)
    # Each subtree could have taken all the spare leaves, so they now compete for them.
    return best_first(tree, limits.max_leaves) if limits.max_leaves else tree
