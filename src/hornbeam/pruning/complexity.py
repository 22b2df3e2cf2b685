"""Cost-complexity pruning: for each alpha, the subtree with the least risk + alpha * leaves.

The subtrees are nested, so one number a node describes them all: the alpha from which it is a leaf. Pruning the weakest
link again and again finds these in quadratic time. Here one pass from the leaves does, with mergeable heaps.

See Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees" (1984), chapter 3.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import prune_to
from hornbeam.runtime.jit import kernel, routine

# Alphas this close are one alpha: equal ones are reached through different sums.
_SAME_ALPHA = 1 + 1e-9
_NONE = -1
# A node's links: its two children in a skew heap, and the heap of the splits below it that it has not absorbed.
_LEFT, _RIGHT, _BELOW = range(3)


@routine
def _meld(first: int, second: int, alpha: np.ndarray, links: np.ndarray) -> int:
    """Join two skew heaps that have the highest alpha on top."""
    top = last = _NONE
    while first != _NONE or second != _NONE:
        if first == _NONE or (second != _NONE and alpha[second] > alpha[first]):
            first, second = second, first
        if last == _NONE:
            top = first
        else:
            links[last, _LEFT] = first
        if second == _NONE:
            break
        last = first
        first = links[last, _RIGHT]
        links[last, _RIGHT] = links[last, _LEFT]
        links[last, _LEFT] = _NONE
    return top


@kernel
def _weakest_links(
    parent: np.ndarray, saved: np.ndarray, added: np.ndarray, links: np.ndarray, alpha: np.ndarray
) -> None:
    """From the bottom up, a split absorbs those below it that save more a leaf, since they can only go with it."""
    for node in range(len(parent) - 1, -1, -1):
        if added[node] == 0:
            alpha[node] = -np.inf
            continue
        below = links[node, _BELOW]
        while below != _NONE and alpha[below] >= saved[node] / added[node]:
            saved[node] += saved[below]
            added[node] += added[below]
            below = _meld(links[below, _LEFT], links[below, _RIGHT], alpha, links)
        alpha[node] = saved[node] / added[node]
        if node > 0:
            links[node, _LEFT] = below  # Every alpha left there is lower.
            links[parent[node], _BELOW] = _meld(links[parent[node], _BELOW], node, alpha, links)
    for node in range(1, len(parent)):
        alpha[node] = min(alpha[node], alpha[parent[node]])


def node_alphas(parent: np.ndarray, saved: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The smallest alpha at which each node is pruned to a leaf; minus infinity for one that is a leaf already.

    Parents come before their children. Each node's split saves the risk `saved` and adds `added` leaves.
    """
    alphas, links = np.empty(len(parent)), np.full((len(parent), 3), _NONE, np.int64)
    _weakest_links(parent, saved.astype(float), added.astype(float), links, alphas)
    return alphas


def steps_split(by_node: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """For each node: under how many of the ascending `alphas` it is still split."""
    return np.searchsorted(alphas * _SAME_ALPHA, by_node)


@dataclass(frozen=True, eq=False)
class Complexity:
    """The nested subtrees of a tree under one measure of risk."""

    tree: Tree
    risk: np.ndarray  # by node, as if it were a leaf

    @cached_property
    def _added(self) -> np.ndarray:
        return np.maximum(self.tree.n_children - 1.0, 0.0)

    @cached_property
    def _saved(self) -> np.ndarray:
        return self.tree.drop_in(self.risk)

    @cached_property
    def alpha(self) -> np.ndarray:
        """The smallest alpha at which each node is a leaf. No alpha prunes a forced split."""
        saved = self._saved if self.tree.forced is None else np.where(self.tree.forced, np.inf, self._saved)
        return node_alphas(self.tree.parent, saved, self._added)

    def pruned_at(self, alpha: float) -> Tree:
        return prune_to(self.tree, self.splits_at(alpha))

    def splits_at(self, alpha: float) -> np.ndarray:
        return self.alpha > alpha * _SAME_ALPHA

    def path(self, lowest: float = 0.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct alphas from `lowest` up at which the best subtree changes, with its risk and its leaves."""
        finite = self.alpha[self.alpha < np.inf]
        alphas = np.concatenate(([lowest], np.sort(finite[finite > lowest * _SAME_ALPHA])))
        alphas = alphas[np.concatenate(([True], alphas[1:] > alphas[:-1] * _SAME_ALPHA))]
        if alphas[-1] * _SAME_ALPHA < finite.max():  # the end of a chain of nearly equal alphas
            alphas[-1] = finite.max()
        steps = steps_split(self.alpha, alphas)
        lost = np.bincount(steps, self._saved, len(alphas) + 1)[:-1].cumsum()
        leaves = self.tree.n_leaves - np.bincount(steps, self._added, len(alphas) + 1)[:-1].cumsum()
        return alphas, self.risk[self.tree.n_children == 0].sum() + lost, leaves.astype(np.int64)
