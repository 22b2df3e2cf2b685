"""Bringing a draft back into order after its tests have changed."""

from typing import NamedTuple

import numpy as np

from hornbeam.learners.auto.records import LEAF, REAL, Draft, Pool, leaf_of, make_leaf, split_if_it_pays
from hornbeam.runtime.jit import at, kernel


class Tidy(NamedTuple):
    """A draft in breadth-first order, with real rows in every leaf, and no split that fails to pay its price."""

    draft: Draft
    sums: np.ndarray  # of each node's rows

    @property
    def n_leaves(self) -> int:
        return (len(self.sums) + 1) // 2

    @property
    def cost(self) -> float:
        return float(self.draft.nodes["cost"][0])


@kernel
def _add_rows(pool: Pool, draft: Draft, sums: np.ndarray) -> None:
    for row in range(len(pool.codes)):
        leaf = leaf_of(draft, 0, pool.codes[row])
        for k in range(sums.shape[1]):
            sums[at(leaf), k] += pool.sums[row, k]
    for index in range(len(sums) - 1, -1, -1):
        node = draft.nodes[index]
        for k in range(sums.shape[1] if node.column != LEAF else 0):
            sums[index, k] = sums[node.child, k] + sums[node.child + 1, k]


def node_sums(pool: Pool, draft: Draft) -> np.ndarray:
    """The sums of the rows that reach each node."""
    sums = np.zeros((len(draft.nodes), pool.sums.shape[1]))
    _add_rows(pool, draft, sums)
    return sums


@kernel
def _tidy(pool: Pool, draft: Draft, price: float, sums: np.ndarray, order: np.ndarray) -> tuple[int, bool]:
    """Returns the number of nodes put in `order`, and whether rows have moved, so that the sums are out of date."""
    nodes = draft.nodes
    have_moved = False
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        column = node.column
        make_leaf(pool, node, sums[index], price)
        if column == LEAF:
            continue
        if min(sums[node.child, REAL], sums[node.child + 1, REAL]) == 0.0:
            heir = node.child + (sums[node.child, REAL] == 0.0)
            have_moved |= sums[index, REAL] > 0.0
            node.column, node.child, node.cost = nodes[heir].column, nodes[heir].child, nodes[heir].cost
            node.answer = nodes[heir].answer
            for code in range(draft.branches.shape[1]):
                draft.branches[index, code] = draft.branches[heir, code]
        else:
            split_if_it_pays(node, column, nodes[node.child], nodes[node.child + 1])
    order[0], n_placed, place = 0, 1, 0
    while place < n_placed:
        node = nodes[order[place]]
        if node.column != LEAF:
            order[n_placed], order[n_placed + 1] = node.child, node.child + 1
            node.child, n_placed = n_placed, n_placed + 2
        place += 1
    return n_placed, have_moved


def tidy(pool: Pool, draft: Draft, price: float) -> Tidy:
    """A branch without real rows gives way to its sibling. Children must come after their parents."""
    draft = Draft(draft.nodes.copy(), draft.branches.copy())
    while True:
        sums, order = node_sums(pool, draft), np.empty(len(draft.nodes), np.int64)
        n_nodes, have_moved = _tidy(pool, draft, price, sums, order)
        draft = Draft(draft.nodes[order[:n_nodes]], draft.branches[order[:n_nodes]])
        if not have_moved:
            return Tidy(draft, sums[order[:n_nodes]])
