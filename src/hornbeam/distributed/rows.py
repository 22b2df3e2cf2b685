"""`Rows` for a table in partitions. Workers keep the rows, and each question about them is one round of tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from operator import add
from typing import Self

import numpy as np

from hornbeam.data.folds import CrossValidation
from hornbeam.distributed.growth import Growth, NoRowsError
from hornbeam.distributed.partition import Ranked, Share, Weighing, count_classes
from hornbeam.distributed.rereading import Selection, count_rows_in_nodes, held_out_losses
from hornbeam.distributed.survey import Survey
from hornbeam.distributed.tasks import PartitionList, each, merged
from hornbeam.errors import InputError, SettingError
from hornbeam.growing.limits import GrowthLimits
from hornbeam.learners.binary import BinaryGrowth
from hornbeam.learners.cart import CartSettings, altered_priors, unweighted
from hornbeam.learners.fitting.level_penalties import level_penalties, level_sums
from hornbeam.learners.fitting.rows import Size, Validation
from hornbeam.learners.forest import ForestSettings, tree_seed
from hornbeam.learners.single import TreeSettings
from hornbeam.model.criteria import CRITERIA
from hornbeam.model.tree import Tree
from hornbeam.pruning.bottom_up import prune_pessimistic
from hornbeam.pruning.held_out import Loss, NodeLosses
from hornbeam.runtime.progress import map_counted

# While the driver searches one tree's histograms, the workers add up another's.
_TREES_AT_ONCE = 3
_TOO_FEW = "No rows can be held out: there are too few."


@dataclass(frozen=True, eq=False)
class PartitionedRows:
    settings: BinaryGrowth  # which say how the rows are weighted
    table: Survey
    partitions: Sequence[PartitionList]  # X, y and the weights, as the user gave them
    ranked: PartitionList
    without: tuple[Share, ...] = ()
    threads: int = 1

    @cached_property
    def _weighing(self) -> Weighing:
        weighing, classes = Weighing(self.without), self.table.classes
        if self.settings.class_weight is None or classes is None:
            return weighing
        rows, weights = merged(add, each(count_classes, self.ranked, weighing, len(classes)))
        return replace(weighing, class_factors=self.settings.factors_from_totals(classes, rows, weights))

    @cached_property
    def _root(self) -> Tree:
        """A tree of one node, which tells the size, weight and impurity of the rows."""
        try:
            return self._grow(self._weighing, GrowthLimits(CRITERIA[self.settings.criterion].code, max_depth=0), 0)
        except NoRowsError:
            raise InputError(_TOO_FEW) from None

    @property
    def size(self) -> Size:
        return Size(int(self._root.n_rows[0]), len(self.table.bins), float(self._root.weight[0]))

    @property
    def target_range(self) -> tuple[float, float]:
        return self.table.target_range

    @property
    def are_unweighted(self) -> bool:
        return self.table.heaviest is None

    def class_shares(self) -> np.ndarray:
        return self._root.value[0]

    def impurity(self) -> float:
        return float(self._root.impurity[0])

    def grow_tree(self, settings: TreeSettings, seed: int, alpha: float) -> Tree:
        assert isinstance(settings, CartSettings)
        limits, costs = settings.limits(self.size, alpha, self._level_penalties), settings.costs(self.table)
        if costs is None:
            return self._grow(self._weighing, limits, seed)
        factors = altered_priors(costs, self.class_shares())
        return unweighted(self._grow(self._weighing.scaled(factors), limits, seed), factors)

    def grow_forest(self, settings: ForestSettings, seed: int, numbers: range) -> list[Tree]:
        limits = settings.limits(self.size, settings.ccp_alpha, self._level_penalties)
        draws_per_weight = settings.bag_weight(self.size) / self.size.weight

        def grow(number: int) -> Tree:
            for attempt in count():
                draws = ((seed << 32) | (attempt << 17) | number, draws_per_weight) if settings.bootstrap else None
                growth = Growth(self.table, self.ranked, replace(self._weighing, draws=draws), True, limits)
                try:
                    tree = growth.grow(tree_seed(seed, number))
                except NoRowsError:
                    continue  # A draw from a handful of rows may be empty.
                break
            return settings.pruned(tree)

        return map_counted("Growing trees", grow, numbers, _TREES_AT_ONCE)

    def _grow(self, weighing: Weighing, limits: GrowthLimits, seed: int) -> Tree:
        weighted = not self.are_unweighted or weighing.class_factors is not None
        return Growth(self.table, self.ranked, weighing, weighted, limits).grow(seed)

    def _level_penalties(self) -> tuple[float, ...]:
        def sums_of(column: int) -> np.ndarray:
            return merged(add, each(_sum_levels, self.ranked, self._weighing, self.table, column))

        return level_penalties(self.table.level_counts, sums_of)

    def prune_by_estimate(self, settings: TreeSettings, tree: Tree) -> Tree:
        return prune_pessimistic(tree, settings.confidence, self.size.row_weight)

    def folds(self, cv: CrossValidation, seed: int) -> list[tuple[Self, Validation]]:
        raise SettingError("A table in partitions has no folds for pruning. Use prune='validation'.")

    def hold_out(self, fraction: float, seed: int) -> tuple[Self, Validation]:
        held = Share(seed, 0.0, fraction)
        return replace(self, without=(*self.without, held)), self.validation(self.partitions, held)

    def validation(self, partitions: Sequence[PartitionList], held: Share | None = None) -> Validation:
        """The `held` share of this table's partitions, or all of another's, under the class weights of these rows."""

        def losses(tree: Tree, loss: Loss) -> NodeLosses:
            selection = Selection(self.table, self._weighing, held, is_other_table=held is None)
            found = held_out_losses(tree, loss, partitions, selection)
            if found is None:
                raise InputError("X_val has no rows with any weight." if held is None else _TOO_FEW)
            return found

        return losses

    def with_real_rows(self, trees: Sequence[Tree]) -> tuple[Tree, ...]:
        return count_rows_in_nodes(trees, self.partitions, Selection(self.table, Weighing(self.without)))


def _sum_levels(part: Ranked, weighing: Weighing, survey: Survey, column: int) -> np.ndarray:
    weights = weighing.of(part)
    rows = slice(None) if weights is None else weights > 0
    target = part.target[rows]
    if survey.classes is None:
        low, high = survey.target_range
        target = (target[:, None] - low) / (high - low or 1.0)
    return level_sums(part.ranks[rows, column], survey.level_counts[column], target)
