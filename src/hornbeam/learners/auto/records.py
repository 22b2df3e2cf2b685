"""What the kernels of the search work on."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.records import Record
from hornbeam.runtime.jit import at, inlined, routine, wide

# A row's sums are REAL (1 for a row of the table, 0 for an extra one), then its weight in each class; or, for a
# number, its WEIGHT and its weight times the number.
REAL, WEIGHT, MOMENT = range(3)
LEAF = MIXED = -1
# Sums of whole multiples of this are exact, so a side that has no rows has no weight either.
QUANTUM = 2.0**-44
TIE = 1e-13  # of risks, which are about 1 at the root

NODE = np.dtype(
    [
        ("column", np.int64),  # or LEAF
        ("child", np.int64),  # the first of two adjacent ones
        ("risk", np.float64),  # as a leaf
        ("cost", np.float64),  # the risk of its subtree's leaves, plus their price
        ("answer", np.int64),  # the class of all its subtree's leaves, or MIXED
        # The rest serves one call of a kernel.
        ("start", np.int64),
        ("end", np.int64),
        ("depth", np.int64),
        ("page", np.int64),
        ("debt", np.float64),
    ],
    align=True,
)


class Pool(NamedTuple):
    """The real and the extra rows. Weights add up to 1, and a number has mean 0 and variance about 1."""

    codes: np.ndarray  # uint16 (rows, columns)
    sums: np.ndarray  # float64 (rows, width), on so coarse a scale that adding and subtracting them is exact
    first_cell: np.ndarray  # int64: column c has the cells first_cell[c] : first_cell[c + 1], the last for missing
    is_category: np.ndarray
    classifies: bool


class Draft(NamedTuple):
    """A tree that is being searched for. Node 0 is the root, and nodes that it does not lead to are waste."""

    nodes: np.ndarray  # NODE
    branches: np.ndarray  # uint8 (nodes, codes): where each code of the node's column goes


@inlined
def weight_of(sums: np.ndarray, classifies: bool) -> float:
    weight = sums[WEIGHT]
    for k in range(WEIGHT + 1, len(sums) if classifies else 0):
        weight += sums[at(k)]
    return weight


@routine
def risk_of(sums: np.ndarray, classifies: bool) -> float:
    """A leaf's errors plus its Gini impurity; or its squared error, less the squares that no split changes."""
    weight = weight_of(sums, classifies)
    if weight <= 0.0:
        return 0.0
    if not classifies:
        return -(sums[MOMENT] ** 2) / weight
    most = squares = 0.0
    for k in range(WEIGHT, len(sums)):
        most, squares = max(most, sums[at(k)]), squares + sums[at(k)] ** 2
    return (weight - most) + (weight - squares / weight)


@routine
def make_leaf(pool: Pool, node: Record, sums: np.ndarray, price: float) -> None:
    node.column, node.risk, node.answer = LEAF, risk_of(sums, pool.classifies), MIXED
    node.cost = node.risk + price
    for k in range(WEIGHT, len(sums) if pool.classifies else 0):
        if node.answer == MIXED or sums[k] > sums[node.answer]:
            node.answer = k


@routine
def split_if_it_pays(node: Record, column: int, first: Record, second: Record) -> bool:
    """Give a leaf its finished children back, unless they cost more than it does or all say the same."""
    if first.cost + second.cost >= node.cost - TIE or first.answer == second.answer != MIXED:
        return False
    node.column, node.cost, node.answer = column, first.cost + second.cost, MIXED
    return True


@inlined
def leaf_of(draft: Draft, node: int, codes: np.ndarray) -> int:
    while draft.nodes[at(node)].column != LEAF:
        node = draft.nodes[at(node)].child + draft.branches[at(node), codes[at(draft.nodes[at(node)].column)]]
    return node


@routine
def part(codes: np.ndarray, column: int, branches: np.ndarray, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows of branch 0 to the front, keeping their order, and count them."""
    n_first = n_second = 0
    for i in range(len(rows)):
        row = rows[i]
        branch = wide(branches[codes[at(row), at(column)]])
        rows[at(n_first)] = spare[at(n_second)] = row
        n_first, n_second = n_first + 1 - branch, n_second + branch
    for i in range(n_second):
        rows[at(n_first + i)] = spare[i]
    return n_first
