"""What the steps of a fit need from the training rows, wherever those are kept.

`in_memory.MemoryRows` and `distributed.rows.PartitionedRows` implement `Rows`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from hornbeam.data.folds import CrossValidation
from hornbeam.data.schema import Schema
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import Loss, NodeLosses

if TYPE_CHECKING:
    from hornbeam.learners.forest import ForestSettings
    from hornbeam.learners.single import TreeSettings

# Held-out rows, as the function that gives each node's loss on them.
Validation = Callable[[Tree, Loss], NodeLosses]


class Table(Protocol):
    """What settings may ask about a table: a `Training` in memory, or a `Survey` of partitions."""

    @property
    def schema(self) -> Schema: ...

    @property
    def target_name(self) -> str | None: ...

    @property
    def classes(self) -> np.ndarray | None:
        """None for numbers, and for several targets of classes."""

    @property
    def label_sets(self) -> tuple[np.ndarray, ...]:
        """The classes of each of several targets."""

    @property
    def width(self) -> int:
        """The number of classes or outputs."""

    @property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each column that is a category, and 0 for the others."""

    @property
    def target_range(self) -> tuple[float, float]:
        """The lowest and highest value of a numeric target."""


class Size(NamedTuple):
    """How much a tree has to learn from. Limits that are given as shares are shares of this."""

    n_rows: int
    n_columns: int
    weight: float

    @property
    def row_weight(self) -> float:
        """What counts as one row where weights are read as counts: 1, or the mean weight if that is less."""
        return min(self.weight / self.n_rows, 1.0)


class Rows(Protocol):
    """Some rows of a table, weighted by row and by class as one learner's settings ask."""

    @property
    def table(self) -> Table: ...

    @property
    def size(self) -> Size: ...

    @property
    def target_range(self) -> tuple[float, float]: ...

    @property
    def are_unweighted(self) -> bool:
        """Whether the table came without row weights."""

    @property
    def threads(self) -> int:
        """How many trees are worth growing at once."""

    def class_shares(self) -> np.ndarray: ...

    def impurity(self) -> float:
        """The impurity of all the rows together, for a numeric target."""

    def grow_tree(self, settings: "TreeSettings", seed: int, alpha: float) -> Tree:
        """The unpruned tree. It may lack splits that pruning at `alpha` would remove in any case."""

    def grow_forest(self, settings: "ForestSettings", seed: int, numbers: range) -> list[Tree]:
        """The trees with these numbers, each pruned at `ccp_alpha`."""

    def prune_by_estimate(self, settings: "TreeSettings", tree: Tree) -> Tree: ...

    def folds(self, cv: CrossValidation, seed: int) -> Sequence[tuple[Self, Validation]]:
        """For each fold, the rows to grow on and the rows to judge by. There are none if there is only one row."""

    def hold_out(self, fraction: float, seed: int) -> tuple[Self, Validation]: ...

    def with_real_rows(self, trees: Sequence[Tree]) -> tuple[Tree, ...]:
        """The trees with each node's count of these rows."""
