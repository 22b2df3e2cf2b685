"""The bootstrap samples, or bags, that a forest's trees learn from when the table is in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.data.weights import class_weights
from hornbeam.errors import InputError
from hornbeam.growing.randomness import draw_rows
from hornbeam.growing.sample import Sample
from hornbeam.learners.fitting.in_memory import size_of
from hornbeam.learners.training import Training
from hornbeam.model.criteria import CRITERIA
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import read_only

if TYPE_CHECKING:
    from hornbeam.learners.forest import ForestSettings

_TREE_BITS = 20  # room for a tree's number beside the forest's seed


@dataclass(frozen=True, eq=False)
class Draws:
    """Each tree's draw of rows, which depends only on the forest's seed and the tree's number."""

    seed: int
    candidates: np.ndarray  # table rows, or the numbers of sets of copies
    size: int | None  # None to take every row once
    limits: np.ndarray  # running sums of weight, if any: as in scikit-learn, a row's weight is its chance to be drawn

    def counted(self, tree: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a tree drew, ascending, and how often."""
        if self.size is None:
            return self.candidates, np.ones(len(self.candidates))
        rows, counts = np.empty(len(self.candidates), np.int64), np.zeros(len(self.candidates))
        seed = (self.seed << _TREE_BITS) | tree
        n_drawn = draw_rows(seed, self.size, self.limits, read_only(self.candidates), rows, counts)
        return rows[:n_drawn], counts[:n_drawn]

    def rows(self, tree: int) -> np.ndarray:
        rows, counts = self.counted(tree)
        return rows.repeat(counts.astype(np.intp))


class _Copies:
    """Sets of repeated rows. A set is drawn as one, so that no row is out of a bag that holds its copy."""

    def __init__(self, sample: Sample, repeats: np.ndarray) -> None:
        self._rows = sample.rows
        _, self._set_of_row, sizes = np.unique(repeats[sample.rows], return_inverse=True, return_counts=True)
        self.mean_weights = np.bincount(self._set_of_row, sample.weights) / sizes
        self._shares = sample.weights_or_ones / self.mean_weights[self._set_of_row]

    def rows_of(self, sets: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the sets that were drawn so many times, and their weights in the bag."""
        weights = np.bincount(sets, counts, len(self.mean_weights))[self._set_of_row] * self._shares
        return self._rows[weights > 0], weights[weights > 0]


class Bags:
    """The samples that a forest's trees learn from."""

    def __init__(self, settings: "ForestSettings", training: Training, rows: np.ndarray, seed: int) -> None:
        self.settings = settings
        whole = self.whole = settings.sample(training, rows)
        candidates, weights, self._copies = whole.rows, whole.weights, None
        if settings.bootstrap and training.folding.repeats is not None:
            self._copies = _Copies(whole, training.folding.repeats)
            candidates, weights = np.arange(len(self._copies.mean_weights)), self._copies.mean_weights
        n_draws = max(1, int(settings.bag_weight(size_of(whole))) * len(candidates) // len(whole.rows))
        limits = np.empty(0) if weights is None else weights.cumsum()
        self.draws = Draws(seed, candidates, n_draws if settings.bootstrap else None, limits)

    def sample(self, tree: int) -> Sample:
        if not self.settings.bootstrap:
            return self.whole
        whole = self.whole
        rows, counts = self.draws.counted(tree)
        if self._copies is not None:
            rows, counts = self._copies.rows_of(rows, counts)
        sample = Sample(whole.table, whole.target, whole.width, rows, counts, whole.n_targets)
        is_balanced = self.settings.class_weight == "balanced_subsample"
        return _balanced(sample) if is_balanced and sample.n_targets == 1 else sample

    def members(self, trees: Sequence[Tree], n_rows: int) -> np.ndarray:
        """Whether each of the forest's trees learnt from each row of the table."""
        answers_means = not CRITERIA[self.settings.criterion].uses_medians
        members = np.zeros((len(trees), n_rows), bool)
        for position, tree in enumerate(trees):
            sample = self.sample(position)
            members[position, sample.rows] = True
            if len(sample.rows) != tree.n_rows[0] or (answers_means and not _has_mean(sample, tree)):
                raise InputError(
                    "Out-of-bag results need the very rows, order and weights that the forest was fitted on."
                )
        return members


def _has_mean(sample: Sample, tree: Tree) -> bool:
    target, weights = sample.target[sample.rows], sample.weights_or_ones
    sums = weights @ target if target.ndim == 2 else np.bincount(target, weights, sample.width)
    return np.allclose(sums / weights.sum(), tree.value[0], rtol=1e-9, atol=1e-9 * np.sqrt(tree.impurity[0]))


def _balanced(sample: Sample) -> Sample:
    labels = sample.target[sample.rows]
    weights = np.bincount(labels, sample.weights)
    return sample.scaled(class_weights("balanced", np.arange(len(weights)), weights)[labels])
