"""Sending binned rows down a candidate tree, and pruning and grafting it.

A test is one look-up in `branches`, whether its column is ordered or a category, so the kernels have no cases to tell.
"""

import numpy as np

from hornbeam.growing.builders.binned.records import LEAF, BinnedRows, Candidate
from hornbeam.runtime.jit import at, inlined, kernel, routine, wide


@inlined
def leaf_of(tree: Candidate, node: int, bins: np.ndarray) -> int:
    while tree.nodes[at(node)].column != LEAF:
        record = tree.nodes[at(node)]
        node = record.child + wide(tree.branches[at(node), bins[at(record.column)]])
    return node


@routine
def partition(bins: np.ndarray, column: int, branches: np.ndarray, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows of branch 0 to the front, keeping their order, and count them."""
    n_first = n_second = 0
    for place in range(len(rows)):
        row = rows[place]
        branch = wide(branches[bins[at(row), at(column)]])
        # Writing the row to both lists, and counting it in one, avoids a jump that cannot be predicted.
        rows[at(n_first)] = row
        spare[at(n_second)] = row
        n_first += 1 - branch
        n_second += branch
    for place in range(n_second):
        rows[at(n_first + place)] = spare[place]
    return n_first


@kernel
def _route(data: BinnedRows, tree: Candidate, leaves: np.ndarray, totals: np.ndarray) -> None:
    for row in range(len(leaves)):
        leaves[row] = leaf_of(tree, wide(0), data.bins[row])
        for k in range(totals.shape[1]):
            totals[at(leaves[row]), k] += data.totals[row, k]
    for index in range(len(totals) - 1, -1, -1):
        node = tree.nodes[index]
        if node.column != LEAF:
            for k in range(totals.shape[1]):
                totals[index, k] = totals[node.child, k] + totals[node.child + 1, k]


def route(data: BinnedRows, tree: Candidate) -> tuple[np.ndarray, np.ndarray]:
    """Each row's leaf, and the totals of the rows that reach each node."""
    leaves, totals = np.empty(len(data.bins), np.int64), np.zeros((len(tree.nodes), data.totals.shape[1]))
    _route(data, tree, leaves, totals)
    return leaves, totals


def rows_by_branch(data: BinnedRows, tree: Candidate, node: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    branch = tree.branches[node][data.bins[rows, tree.nodes["column"][node]]]
    return rows[branch == 0], rows[branch == 1]


def pruned(tree: Candidate, is_split: np.ndarray) -> Candidate:
    """The tree in which only the marked nodes are split, numbered breadth first."""
    nodes = tree.nodes.copy()
    nodes["column"][~is_split] = LEAF
    levels = [np.zeros(1, np.int64)]
    while len(levels[-1]):
        level = nodes[levels[-1]]
        levels.append((level["child"][level["column"] != LEAF, None] + np.arange(2)).ravel())
    order = np.concatenate(levels)
    nodes = nodes[order]
    nodes["child"] = 2 * np.cumsum(nodes["column"] != LEAF) - 1
    return Candidate(nodes, tree.branches[order])


def grafted(tree: Candidate, subtrees: dict[int, Candidate]) -> Candidate:
    """The tree with other subtrees at some of its nodes. The old nodes keep their numbers, until it is `pruned`."""
    parts = [tree, *subtrees.values()]
    nodes = np.concatenate([part.nodes for part in parts], dtype=tree.nodes.dtype)
    branches = np.concatenate([part.branches for part in parts])
    start = len(tree.nodes)
    for node, subtree in subtrees.items():
        nodes["child"][start : start + len(subtree.nodes)] += start
        nodes[node] = nodes[start]
        branches[node] = branches[start]
        start += len(subtree.nodes)
    return Candidate(nodes, branches)
