"""`Rows` for a table in this process's memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from hornbeam.data.folds import CrossValidation
from hornbeam.errors import SettingError
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.fitting.rows import Size, Validation
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.criteria import CRITERIA
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import HeldOut, Loss, NodeLosses, node_losses

if TYPE_CHECKING:
    from hornbeam.learners.forest import ForestSettings
    from hornbeam.learners.single import TreeSettings


def size_of(sample: Sample) -> Size:
    return Size(len(sample.rows), len(sample.table.columns), sample.total_weight)


@dataclass(frozen=True, eq=False)
class MemoryRows:
    settings: Settings  # which say how the rows are weighted
    table: Training
    rows: np.ndarray  # ascending
    max_threads: int
    is_fold: bool = False  # its tree only serves to judge a size

    @cached_property
    def sample(self) -> Sample:
        return self.settings.sample(self.table, self.rows)

    @property
    def size(self) -> Size:
        return size_of(self.sample)

    @property
    def target_range(self) -> tuple[float, float]:
        target = self.table.target[self.sample.rows]
        return float(target.min()), float(target.max())

    @property
    def are_unweighted(self) -> bool:
        return self.table.weights is None

    @property
    def threads(self) -> int:
        return self.max_threads if self.sample.is_worth_threads else 1

    def class_shares(self) -> np.ndarray:
        sample = self.sample
        return np.bincount(sample.target[sample.rows], sample.weights, sample.width) / sample.total_weight

    def impurity(self) -> float:
        root_only = GrowthLimits(CRITERIA[self.settings.criterion].code, max_depth=0)
        return float(grow_binary(self.sample, root_only).impurity[0])

    def grow_tree(self, settings: "TreeSettings", seed: int, alpha: float) -> Tree:
        if self.is_fold:
            # Not the cached sample, which would stay in memory until all the folds are done.
            return settings.grow_for_fold(self.settings.sample(self.table, self.rows), seed, alpha)
        return settings.grow(self.sample, self.max_threads, seed, alpha)

    def grow_forest(self, settings: "ForestSettings", seed: int, numbers: range) -> list[Tree]:
        return settings.grow(self.table, self.rows, seed, numbers, self.max_threads)

    def prune_by_estimate(self, settings: "TreeSettings", tree: Tree) -> Tree:
        return settings.prune_by_estimate(tree, self.sample)

    def folds(self, cv: CrossValidation, seed: int) -> list[tuple[Self, Validation]]:
        folds = self.table.folding.folds(self.rows, cv, seed)
        if not folds and len(self.sample.rows) > 1:
            raise SettingError(f"Pruning by cross-validation needs folds, but {self.table.folding.obstacle}.")
        return [(replace(self, rows=learnt, is_fold=True), self.validation(held)) for learnt, held in folds]

    def hold_out(self, fraction: float, seed: int) -> tuple[Self, Validation]:
        learnt, held = self.table.folding.hold_out(self.rows, fraction, seed)
        return replace(self, rows=learnt), self.validation(held)

    def validation(self, held: np.ndarray | HeldOut) -> Validation:
        """Rows of this table by position, or rows from another, under the class weights of these rows."""

        def losses(tree: Tree, loss: Loss) -> NodeLosses:
            held_out = held if isinstance(held, HeldOut) else self.table.held_out(held)
            return node_losses(tree, held_out.weighted_by_class(self._class_factors), loss)

        return losses

    @cached_property
    def _class_factors(self) -> np.ndarray | None:
        return self.settings.class_factors(self.table, self.rows)

    def with_real_rows(self, trees: Sequence[Tree]) -> tuple[Tree, ...]:
        if trees[0].counts is not None:  # A large forest is counted with the help of its bags.
            return tuple(trees)
        return self.settings.with_real_rows(trees, self.table, self.rows, self.max_threads)
