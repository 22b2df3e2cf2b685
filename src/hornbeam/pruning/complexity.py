"""Cost-complexity pruning: for each price of a leaf, the subtree whose risk plus price is least."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import cut
from hornbeam.runtime.jit import kernel, routine

# Prices this close are one price: equal ones are reached through different sums.
_SAME_PRICE = 1 + 1e-9
_NONE = -1


@routine
def _meld(first: int, second: int, price: np.ndarray, links: np.ndarray) -> int:
    """Join two skew heaps that have the highest price on top."""
    top = last = _NONE
    while first != _NONE or second != _NONE:
        if first == _NONE or (second != _NONE and price[second] > price[first]):
            first, second = second, first
        if last == _NONE:
            top = first
        else:
            links[last, 0] = first
        if second == _NONE:
            break
        last = first
        first = links[last, 1]
        links[last, 1], links[last, 0] = links[last, 0], _NONE
    return top


@kernel
def _weakest_links(
    parent: np.ndarray, saved: np.ndarray, added: np.ndarray, links: np.ndarray, price: np.ndarray
) -> None:
    """The price at which each split goes, given the risk that it saves and the leaves that it adds.

    From the bottom up, a split absorbs those below it that pay better than it does, since they can only go with it.
    `links` holds each node's two heap children and the heap of the splits below it that it has not absorbed.
    """
    for node in range(len(parent) - 1, -1, -1):
        if added[node] == 0:
            price[node] = -np.inf
            continue
        below = links[node, 2]
        while below != _NONE and price[below] >= saved[node] / added[node]:
            saved[node] += saved[below]
            added[node] += added[below]
            below = _meld(links[below, 0], links[below, 1], price, links)
        price[node] = saved[node] / added[node]
        if node:
            links[node, 0] = below  # Every price left there is lower.
            links[parent[node], 2] = _meld(links[parent[node], 2], node, price, links)
    for node in range(1, len(parent)):
        price[node] = min(price[node], price[parent[node]])


def steps_split(node_prices: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """For each node: under how many of the ascending `prices` it is still split."""
    return np.searchsorted(prices * _SAME_PRICE, node_prices)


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
    def price(self) -> np.ndarray:
        """By node: the price of a leaf from which it is no longer split; minus infinity at a leaf."""
        n = self.tree.n_nodes
        price = np.empty(n)
        links = np.full((n, 3), _NONE, np.int64)
        _weakest_links(self.tree.parent, self._saved.copy(), self._added.copy(), links, price)
        return price

    def cut_at(self, price: float) -> Tree:
        return cut(self.tree, self.splits_at(price))

    def splits_at(self, price: float) -> np.ndarray:
        return self.price > price * _SAME_PRICE

    def path(self, lowest: float = 0.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct prices from `lowest` up at which the best subtree changes, with its risk and its leaves."""
        prices = np.concatenate(([lowest], np.sort(self.price[self.price > lowest * _SAME_PRICE])))
        prices = prices[np.concatenate(([True], prices[1:] > prices[:-1] * _SAME_PRICE))]
        if prices[-1] * _SAME_PRICE < self.price[0]:  # the end of a chain of nearly equal prices
            prices[-1] = self.price[0]
        steps = steps_split(self.price, prices)
        lost = np.bincount(steps, self._saved, len(prices) + 1)[:-1].cumsum()
        leaves = self.tree.n_leaves - np.bincount(steps, self._added, len(prices) + 1)[:-1].cumsum()
        return prices, self.risk[self.tree.n_children == 0].sum() + lost, leaves.astype(np.int64)
