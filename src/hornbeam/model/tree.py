"""One tree of any algorithm, as flat arrays.

Nodes are numbered breadth first from the root, 0. A node's children are therefore adjacent and come after it,
and a loop over the numbers, forwards or backwards, replaces recursion.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.pickling import fields_only

# Amounts that differ by less than this share of their node's own are equal, and the first one found stays.
TIE_TOLERANCE = 1e-11

# Where a row goes when a test has no branch for its value: a branch number, or one of these.
STOP = -1  # It takes this node's own answer.
SHARES = -2  # It goes down every branch, in proportion to the children's training weights.
AS_MISSING = -3  # For an unlisted level only: it is treated as a missing value.


class TestKind(IntEnum):
    NONE = 0  # at a leaf
    THRESHOLD = 1  # `value <= threshold` goes down branch 0, and larger values down branch 1
    LEVEL_SET = 2  # the codes of the levels that training saw here are listed, ascending, each with its branch
    IS_MISSING = 3  # every value goes down branch 0, and a missing value down branch 1


class Tests(NamedTuple):
    """Questions about one column each.

    So that kernels can route any test by one comparison, a LEVEL_SET has the threshold NaN and an IS_MISSING has
    infinity. All other code asks `kinds` or `kind`.
    """

    column: np.ndarray  # int32, a position in Schema.columns; -1 at a leaf
    threshold: np.ndarray  # float64
    level_start: np.ndarray  # int64, one longer: test i owns levels[level_start[i] : level_start[i + 1]]
    levels: np.ndarray  # int32
    level_branch: np.ndarray  # int32

    @property
    def kinds(self) -> np.ndarray:
        """The TestKind of each test."""
        by_threshold = np.where(self.threshold == np.inf, TestKind.IS_MISSING, TestKind.THRESHOLD)
        kinds = np.where(np.isnan(self.threshold), TestKind.LEVEL_SET, by_threshold)
        return np.where(self.column < 0, TestKind.NONE, kinds)

    def kind(self, index: int) -> TestKind:
        """One entry of `kinds`. Views ask at every node, and NumPy would take ten times as long."""
        if self.column.item(index) < 0:
            return TestKind.NONE
        threshold = self.threshold.item(index)
        if math.isnan(threshold):
            return TestKind.LEVEL_SET
        return TestKind.IS_MISSING if threshold == math.inf else TestKind.THRESHOLD


class Surrogates(NamedTuple):
    """Two-way tests that stand in, best first, for a node's test when its value is missing.

    A surrogate is passed over when its own value is missing or is a level that it does not list.
    """

    start: np.ndarray  # int64: node i owns the surrogates start[i] : start[i + 1]
    tests: Tests
    flipped: np.ndarray  # bool: the test's branch 0 leads to the node's branch 1, and the reverse
    agreement: np.ndarray  # float64: the share of weight that it sends the same way as the node's test
    adjusted: np.ndarray  # float64: the same, rescaled so that following the majority scores 0


class RowCounts(NamedTuple):
    """The real training rows that end at each node, by class. A number is one class. Zeros are left out."""

    cells: np.ndarray  # int64, ascending: node * n_classes + class
    rows: np.ndarray  # float64, since a row that lacks a value may be shared among branches
    n_classes: int

    @classmethod
    def of(cls, table: np.ndarray, n_classes: int) -> Self:
        """From a full table of nodes by classes, flat or not."""
        cells = np.flatnonzero(table)
        return cls(cells, table.ravel()[cells].astype(np.float64), n_classes)

    def totals(self) -> np.ndarray:
        """The rows of each class in the whole tree."""
        return np.bincount(self.cells % self.n_classes, self.rows, self.n_classes)

    def moved(self, new_node: np.ndarray) -> Self:
        """The counts when the rows of each node end at `new_node[node]` instead."""
        node, label = np.divmod(self.cells, self.n_classes)
        cells, place = np.unique(new_node[node] * self.n_classes + label, return_inverse=True)
        return self._replace(cells=cells, rows=np.bincount(place, self.rows))


class Moments(NamedTuple):
    """The mean and standard deviation of a number among each node's real training rows."""

    mean: np.ndarray
    sd: np.ndarray


# What pruning decided at a node. RAISED is C4.5's replacement of a node by its largest branch.
KEPT, PRUNED, RAISED, FORCED = range(4)


class PruningRecord(NamedTuple):
    """The decisions of a method of pruning that judges one node at a time, in the order in which it made them."""

    grown: "Tree"  # the tree before pruning; of a large one, only its top
    nodes: np.ndarray  # int64: the node of `grown` that each decision is about
    # Without and with the change that was weighed: the whole tree's mean held-out loss, or the node's estimated errors.
    before: np.ndarray
    after: np.ndarray
    decisions: np.ndarray  # int64
    n_decisions: int  # with those below the top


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
    n_rows: np.ndarray  # int64: the rows that it grew on and that arrived here, whole or in part
    impurity: np.ndarray  # float64: Gini, entropy in bits, or the mean of a number's criterion
    surrogates: Surrogates | None = None
    # The real training rows, which no weight, cost, draw or teacher has changed. Read them through `Model.real_rows`.
    is_unweighted: bool = False  # `weight`, `value` and a number's variance in `impurity` are those of the real rows
    counts: RowCounts | None = None  # otherwise these; a tree from a version 1 file may have neither
    moments: Moments | None = None  # with `counts`, in a single tree of one number
    forced: np.ndarray | None = None  # bool, only during a fit: the user's own splits, which pruning must keep
    pruning: PruningRecord | None = None  # how a single tree was pruned, until it is edited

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

    def levels(self) -> list[np.ndarray]:
        """The nodes at each depth, from the root down."""
        starts = np.searchsorted(self.node_depth, np.arange(self.depth + 2))
        return [np.arange(start, stop) for start, stop in pairwise(starts)]

    def path_to(self, node: int) -> list[tuple[int, int]]:
        """Each of a node's ancestors from the root down, with the branch that leads on."""
        path = []
        while node:
            parent = int(self.parent[node])
            path.append((parent, node - int(self.first_child[parent])))
            node = parent
        return path[::-1]

    def add_to_ancestors(self, amounts: np.ndarray) -> np.ndarray:
        """Turns the amounts that end at each node into those that pass through it, in place."""
        for nodes in reversed(self.levels()[1:]):
            np.add.at(amounts, self.parent[nodes], amounts[nodes])
        return amounts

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

    __getstate__ = fields_only
