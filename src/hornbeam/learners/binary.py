"""The settings that shape a tree of two-way splits, alone or in a forest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, isqrt, log2
from typing import ClassVar, Self

import numpy as np

from hornbeam.errors import InputError
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.learners.allowed import one_of
from hornbeam.learners.directions import Constraints, directions_of
from hornbeam.learners.fitting.rows import Size, Table
from hornbeam.learners.settings import Settings
from hornbeam.model.criteria import CRITERIA, criterion_names

CLASS_CRITERIA = one_of(*criterion_names(classifies=True))
NUMBER_CRITERIA = one_of(*criterion_names(classifies=False))

# Below this impurity at the root, those of small nodes would round to 0.
_SMALLEST_IMPURITY = 1e-290


@dataclass(frozen=True, kw_only=True)
class BinaryGrowth(Settings):
    takes_several_targets: ClassVar[bool] = True
    takes_sparse: ClassVar[bool] = True

    criterion: str = "gini"
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    level_penalty: float | str | None = None
    max_bins: int = 1024  # read only for a table in partitions
    monotonic_cst: Constraints | None = None

    def suited_to(self, table: Table) -> Self:
        """The settings, checked against a table, with `monotonic_cst` as one direction for each column."""
        # A criterion that centres the target takes any numbers, so the usual fit need not look for their range.
        if not self.classifies and (self.compares_nodes or not CRITERIA[self.criterion].is_centred):
            self._check_target(*table.target_range)
        if self.monotonic_cst is None:
            return self
        return replace(self, monotonic_cst=directions_of(self.monotonic_cst, table))

    def _check_target(self, low: float, high: float) -> None:
        criterion = CRITERIA[self.criterion]
        criterion.check_target(np.array([low, high]))
        if self.compares_nodes and 0 < high - low < 1 and (high - low) ** criterion.degree < _SMALLEST_IMPURITY:
            raise InputError(
                f"y spans only {high - low:g}, which is too little to compare the {criterion.label} of nodes, as "
                "pruning and max_leaf_nodes must: rescale it."
            )

    @property
    def compares_nodes(self) -> bool:
        """Whether the gains of different nodes are weighed against each other."""
        return self.max_leaf_nodes is not None

    @property
    def has_automatic_penalties(self) -> bool:
        return self.level_penalty == "auto"

    def columns_searched(self, n_columns: int) -> int:
        return columns_searched(self.max_features, n_columns)

    def limits(self, size: Size, alpha: float, find_penalties: Callable[[], tuple[float, ...]]) -> GrowthLimits:
        """The growth limits for a sample of this size, whose automatic level penalties are found only if needed."""
        criterion, searched = CRITERIA[self.criterion], columns_searched(self.max_features, size.n_columns)
        penalties: tuple[float, ...] = ()
        if self.has_automatic_penalties:
            penalties = find_penalties()
        elif self.level_penalty:
            penalties = (float(self.level_penalty),) * size.n_columns
        return GrowthLimits(
            criterion=criterion.code,
            max_depth=min(self.max_depth or UNLIMITED, UNLIMITED),
            min_rows_split=count_of(self.min_samples_split, size.n_rows),
            min_rows_leaf=count_of(self.min_samples_leaf, size.n_rows),
            min_weight_leaf=self.min_weight_fraction_leaf * size.weight,
            min_gain=self.min_impurity_decrease * size.weight,
            # Gini and entropy are never below the share of errors, so this holds for either kind of risk.
            # Under a limit on leaves, a split that pruning will remove must still use up its leaf.
            min_cost=0.0 if self.max_leaf_nodes else alpha * size.weight,
            max_leaves=min(self.max_leaf_nodes or 0, UNLIMITED),
            columns_drawn=searched if searched < size.n_columns else 0,
            level_penalties=penalties,
            by_ratio=criterion.by_ratio,
            random_splits=self.splitter == "random",
            directions=tuple(map(int, self.monotonic_cst or ())),
        )


def columns_searched(max_features: float | str | None, n_columns: int) -> int:
    """`max_features` as a count."""
    if isinstance(max_features, str):
        return max(1, isqrt(n_columns) if max_features == "sqrt" else int(log2(n_columns)))
    if isinstance(max_features, int | np.integer):
        return min(int(max_features), n_columns)
    return n_columns if max_features is None else max(1, int(max_features * n_columns))


def count_of(size: float, n_rows: int) -> int:
    """A size that is a count or a share, as a count."""
    return min(int(size), n_rows + 1) if isinstance(size, int | np.integer) else ceil(size * n_rows)
