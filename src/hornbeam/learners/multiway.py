"""ID3 and C4.5: one branch a level, and rows that lack a value shared among the branches."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from hornbeam.errors import InputError
from hornbeam.growing.builders.multiway import MultiwayLimits, c45_limits, grow_multiway
from hornbeam.growing.limits import UNLIMITED
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.multiway_search import GAIN, GAIN_RATIO
from hornbeam.learners.allowed import one_of, whole
from hornbeam.learners.fitting.rows import Table
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.training import Training
from hornbeam.model.criteria import ENTROPY, GINI
from hornbeam.model.multiway_nodes import with_empty_branches
from hornbeam.model.tree import Tree
from hornbeam.pruning.bottom_up import collapse
from hornbeam.pruning.raising import prune_and_raise

# Beyond this ratio of one class's weight to the others', a node's entropy is lost in rounding.
_MAX_CLASS_RATIO = 1e13


@dataclass(frozen=True, kw_only=True)
class MultiwaySettings(TreeSettings):
    classifies: ClassVar[bool] = True

    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    class_weight: Any = None
    confidence: float = 0.25

    def sample(self, training: Training, rows: np.ndarray) -> Sample:
        sample = super().sample(training, rows)
        if sample.weights is not None and training.classes is not None:
            *others, heaviest = np.sort(np.bincount(sample.target[sample.rows], sample.weights))
            if 0 < _MAX_CLASS_RATIO * sum(others) < heaviest:
                raise InputError(
                    f"One class weighs {heaviest / sum(others):.0e} times as much as all the others, which is too "
                    "much for information gain to tell splits apart. Use less extreme weights."
                )
        return sample

    def finish(self, tree: Tree, table: Table) -> Tree:
        return with_empty_branches(tree, table.level_counts)

    def _min_weight(self, sample: Sample, row_weight: float) -> float:
        return max(self.min_samples_leaf * row_weight, self.min_weight_fraction_leaf * sample.total_weight)

    @property
    def _depth_limit(self) -> int:
        return min(self.max_depth or UNLIMITED, UNLIMITED)


@dataclass(frozen=True, kw_only=True)
class Id3Settings(MultiwaySettings):
    algorithm: ClassVar[str] = "id3"
    allowed: ClassVar = {"criterion": one_of("gain", "gain_ratio", "gini"), "min_samples_leaf": whole(1)}

    criterion: str = "gain"
    min_impurity_decrease: float = 0.0

    def limits(self, sample: Sample) -> MultiwayLimits:
        # Parts of rows could be split without end, so two branches must each weigh as much as the lightest row.
        lightest = 1.0 if sample.weights is None else min(float(sample.weights.min()), 1.0)
        return MultiwayLimits(
            method=GAIN_RATIO if self.criterion == "gain_ratio" else GAIN,
            min_weight=self._min_weight(sample, lightest),
            max_depth=self._depth_limit,
            criterion=GINI if self.criterion == "gini" else ENTROPY,
            min_gain=self.min_impurity_decrease * sample.total_weight,
        )

    def grow(self, sample: Sample, threads: int, seed: int, alpha: float) -> Tree:
        return self._in_own_impurity(grow_multiway(sample, self.limits(sample)))

    def finish(self, tree: Tree, table: Table) -> Tree:
        return self._in_own_impurity(super().finish(tree, table))

    def _in_own_impurity(self, tree: Tree) -> Tree:
        """Multiway trees are built with their entropy."""
        return replace(tree, impurity=1.0 - (tree.value**2).sum(axis=1)) if self.criterion == "gini" else tree


@dataclass(frozen=True, kw_only=True)
class C45Settings(MultiwaySettings):
    algorithm: ClassVar[str] = "c45"
    allowed: ClassVar = {"min_samples_leaf": whole(1)}

    min_samples_leaf: int = 2
    prune: str | None = "pessimistic"
    subtree_raising: bool = True

    def sample(self, training: Training, rows: np.ndarray) -> Sample:
        """C4.5 counts rows by weight, so weights that average less than 1 are scaled up to that."""
        sample = super().sample(training, rows)
        return sample if sample.row_weight == 1 else replace(sample, weights=sample.weights_or_ones / sample.row_weight)

    def limits(self, sample: Sample) -> MultiwayLimits:
        return c45_limits(sample, self._min_weight(sample, 1.0), self._depth_limit)

    def grow(self, sample: Sample, threads: int, seed: int, alpha: float) -> Tree:
        return collapse(grow_multiway(sample, self.limits(sample)))

    def after_limit(self, tree: Tree) -> Tree:
        return collapse(tree)

    def prune_by_estimate(self, tree: Tree, sample: Sample) -> Tree:
        if not self.subtree_raising:
            return super().prune_by_estimate(tree, sample)
        return prune_and_raise(tree, sample.table, sample.target, sample.rows, sample.weights_or_ones, self.confidence)
