"""AutoTree's settings, which are only limits."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hornbeam.errors import InputError
from hornbeam.growing.limits import UNLIMITED
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.finishing import finish_classes, finish_numbers
from hornbeam.learners.auto.learning import learn
from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import HeldOut

_FOLDS = 5
_FEWEST_ROWS_FOLDED = 20
# Every row of the pool, and every code at every node, has a number for each class.
_MOST_CLASSES, _MOST_CLASS_CELLS = 64, 1 << 25


@dataclass(frozen=True, kw_only=True)
class AutoSettings(Settings):
    algorithm: ClassVar[str] = "auto"

    max_depth: int | None = None
    max_leaf_nodes: int | None = None

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        sample = self.sample(training, rows)
        tree = self._tree(training, rows, sample, threads)
        if not self.classifies:
            return self.model(training, self.with_real_rows([finish_numbers(tree, sample)], training, rows))
        return self.model(training, self.with_real_rows([finish_classes(tree, sample)[0]], training, rows))

    def _tree(self, training: Training, rows: np.ndarray, sample: Sample, threads: int) -> Tree:
        target, seed = sample.target[sample.rows], self.draw_seed(when_unset=0)
        folds = training.folding.folds(sample.rows, _FOLDS, seed) if len(target) >= _FEWEST_ROWS_FOLDED else []
        if not folds and len(target) >= _FEWEST_ROWS_FOLDED:
            raise InputError(f"AutoTree chooses its size by folds, but {training.folding.obstacle}.")
        is_too_wide = sample.width > _MOST_CLASSES or sample.width * len(target) > _MOST_CLASS_CELLS
        if is_too_wide or target.min() == target.max() or not _has_a_varying_column(sample):
            cart = CartClassification if self.classifies else CartRegression
            pruning = {"prune": "cv", "cv": _FOLDS} if folds and is_too_wide else {}
            return cart.named(vars(self) | {"random_state": seed} | pruning).fit(training, rows, threads).trees[0]
        max_depth, max_leaves = (
            int(min(limit or UNLIMITED, UNLIMITED)) for limit in (self.max_depth, self.max_leaf_nodes)
        )
        return learn(sample, folds, max_depth, max_leaves, seed, threads)


def _has_a_varying_column(sample: Sample) -> bool:
    table = sample.table
    return any(np.ptp(table.ranks[column, sample.rows]) for column in np.flatnonzero(~table.columns["is_left_out"]))


@dataclass(frozen=True, kw_only=True)
class AutoRegression(AutoSettings):
    classifies: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class AutoClassification(AutoSettings):
    classifies: ClassVar[bool] = True

    class_weight: Any = None
