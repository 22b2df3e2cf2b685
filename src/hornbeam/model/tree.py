"""One tree of any algorithm, as flat arrays.

Nodes are numbered breadth first from the root, 0. A node's children are therefore adjacent and come after it,
and a loop over the numbers, forwards or backwards, replaces recursion.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

# Amounts that differ by less than this share of their node's own are equal, and the first one found stays.
TIE_TOLERANCE = 1e-11

# Where a row goes when a test has no branch for its value: a branch number, or one of these.
STOP = -1  # It takes this node's own answer.
SHARES = -2  # It goes down every branch, in proportion to the children's training weights.
AS_MISSING = -3  # For an unlisted level only: it is treated as a missing value.


class Tests(NamedTuple):
    """Questions about one column each.

    A threshold test sends `value <= threshold` down branch 0 and larger values down branch 1; an infinite
    threshold therefore asks whether the value is missing. A level test has a NaN threshold and lists, in
    ascending order, the codes of the levels that training saw there, each with its branch.
    """

    column: np.ndarray  # int32, a position in Schema.columns; -1 at a leaf
    threshold: np.ndarray  # float64
    level_start: np.ndarray  # int64, one longer: test i owns levels[level_start[i] : level_start[i + 1]]
    levels: np.ndarray  # int32
    level_branch: np.ndarray  # int32


class Surrogates(NamedTuple):
    """Two-way tests that stand in, best first, for a node's test when its value is missing.

    A surrogate is passed over when its own value is missing or is a level that it does not list.
    """

    start: np.ndarray  # int64: node i owns the surrogates start[i] : start[i + 1]
    tests: Tests
    flipped: np.ndarray  # bool: the test's branch 0 leads to the node's branch 1, and the reverse
    agreement: np.ndarray  # float64: the share of weight that it sends the same way as the node's test
    adjusted: np.ndarray  # float64: the same, rescaled so that following the majority scores 0


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree. Every array has one entry a node."""

    n_children: np.ndarray  # int32; 0 at a leaf
    tests: Tests
    missing: np.ndarray  # int32: a branch, STOP or SHARES, once no surrogate has answered; STOP at a leaf
    unlisted: np.ndarray  # int32: a branch, STOP or AS_MISSING for a level not listed; STOP if no level test
    missing_seen: np.ndarray  # bool: some training row lacked the tested value here
    value: np.ndarray  # float64 (nodes, width): class shares that sum to 1, or the mean of each output
    weight: np.ndarray  # float64: training weight; 0 at an empty branch, which repeats its parent's value
    n_rows: np.ndarray  # int64: training rows that arrived, whole or in part
    impurity: np.ndarray  # float64: Gini, entropy in bits, or the mean of a number's criterion
    surrogates: Surrogates | None = None

    @property
    def n_nodes(self) -> int:
        return len(self.n_children)

    @property
    def n_leaves(self) -> int:
        return self.n_nodes - int(np.count_nonzero(self.n_children))

    @cached_property
    def first_child(self) -> np.ndarray:
        """Branch b of node i leads to node first_child[i] + b."""
        return np.cumsum(self.n_children, dtype=np.int64) - self.n_children + 1

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent; -1 for the root."""
        return np.concatenate(([-1], np.repeat(np.arange(self.n_nodes), self.n_children)))

    @cached_property
    def node_depth(self) -> np.ndarray:
        starts = [0, 1]
        while starts[-1] < self.n_nodes:
            starts.append(int(self.first_child[starts[-1]]))
        return np.repeat(np.arange(len(starts) - 1), np.diff(starts))

    @property
    def depth(self) -> int:
        return int(self.node_depth[-1])

    @cached_property
    def cost(self) -> np.ndarray:
        """Each node's impurity times its share of the training weight."""
        return self.weight / self.weight[0] * self.impurity

    def drop_in(self, amount: np.ndarray) -> np.ndarray:
        """How much each node's split lowers an amount, such as `cost`; 0 at a leaf and for mere rounding."""
        drop = amount - np.bincount(self.parent[1:], amount[1:], self.n_nodes)
        return np.where((self.n_children > 0) & (drop > TIE_TOLERANCE * amount), drop, 0.0)

    def __getstate__(self) -> dict[str, Any]:
        """Pickles leave out what is cached."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
