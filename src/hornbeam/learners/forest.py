"""Random forests: many trees on one ranked table, each on its own draw of the rows."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from hornbeam.errors import InputError, SettingError
from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.randomness import draw_rows
from hornbeam.growing.sample import Sample
from hornbeam.learners.allowed import ALLOWED, one_of
from hornbeam.learners.cart import CLASS_CRITERIA, NUMBER_CRITERIA, BinaryGrowth
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.held_out import HeldOut
from hornbeam.runtime.jit import read_only
from hornbeam.runtime.progress import count_places, map_portable
from hornbeam.runtime.threads import even_ranges

_MAX_DRAWS = 2**31
_ROWS_PER_BATCH = 1 << 15


def tree_seed(forest_seed: int, number: int) -> int:
    """The `random_state` with which a single tree on the same rows draws the same columns."""
    return zlib.crc32(f"{forest_seed} {number}".encode())


@dataclass(frozen=True, eq=False)
class Draws:
    """Each tree's draw of rows, which depends only on the forest's seed and the tree's number."""

    seed: int
    candidates: np.ndarray  # table rows
    size: int | None  # None to take every row once
    limits: np.ndarray  # running sums of weight, if any: as in scikit-learn, a row's weight is its chance to be drawn

    def counted(self, tree: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a tree drew, ascending, and how often."""
        if self.size is None:
            return self.candidates, np.ones(len(self.candidates))
        rows, counts = np.empty(len(self.candidates), np.int64), np.zeros(len(self.candidates))
        n_drawn = draw_rows(self.seed << 20 | tree, self.size, self.limits, read_only(self.candidates), rows, counts)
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
        wanted = settings.max_samples
        if wanted is None or isinstance(wanted, Integral):
            size = int(wanted or len(whole.rows))
        else:
            size = max(1, int(wanted * whole.total_weight / whole.row_weight))
        if size > _MAX_DRAWS:
            raise SettingError(f"max_samples={wanted!r} asks for {size:,} rows a tree; the limit is {_MAX_DRAWS:,}.")
        candidates, weights, self._copies = whole.rows, whole.weights, None
        if settings.bootstrap and training.folding.repeats is not None:
            self._copies = _Copies(whole, training.folding.repeats)
            candidates, weights = np.arange(len(self._copies.mean_weights)), self._copies.mean_weights
        self.weight = size if settings.bootstrap else whole.total_weight  # of one bag, on average
        n_draws = max(1, size * len(candidates) // len(whole.rows))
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
        is_balanced = getattr(self.settings, "class_weight", None) == "balanced_subsample"
        return _balanced(sample) if is_balanced and sample.n_targets == 1 else sample

    def members(self, trees: Sequence[Tree], n_rows: int) -> np.ndarray:
        """Whether each of the forest's trees learnt from each row of the table."""
        members = np.zeros((len(trees), n_rows), bool)
        for position, tree in enumerate(trees):
            sample = self.sample(position)
            members[position, sample.rows] = True
            if len(sample.rows) != tree.n_rows[0] or not (
                self.settings.criterion == "absolute_error" or _has_mean(sample, tree)
            ):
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
    class_weights = np.bincount(labels, sample.weights)
    return sample.scaled(sample.total_weight / np.count_nonzero(class_weights) / class_weights[labels])


@dataclass(frozen=True, kw_only=True)
class ForestSettings(BinaryGrowth, Settings):
    algorithm: ClassVar[str] = "forest"

    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: float | None = None
    ccp_alpha: float = 0.0
    oob_score: Any = False
    warm_start: bool = False
    verbose: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.bootstrap and (self.max_samples is not None or self.oob_score):
            raise SettingError(f"{'oob_score' if self.oob_score else 'max_samples'} needs bootstrap=True.")

    def grow(self, bags: Bags, numbers: range, threads: int) -> list[Tree]:
        """The trees with these numbers, before `ccp_alpha` cuts them."""
        whole = bags.whole
        n_columns = len(whole.table.columns)
        rules = self.rules(n_columns, len(whole.rows), bags.weight, self.ccp_alpha)
        # Drawing even all columns puts them in a random order, which breaks ties at random.
        rules = replace(rules, columns_drawn=rules.columns_drawn or n_columns)

        def grow_batch(batch: tuple[int, int]) -> list[Tree]:
            samples = ((bags.sample(number), tree_seed(bags.draws.seed, number)) for number in numbers[slice(*batch)])
            return grow_each(whole, samples, rules)

        places = count_places(threads)
        n_batches = places * (1 + len(numbers) * len(whole.rows) // (_ROWS_PER_BATCH * places))
        batches = even_ranges(len(numbers), n_batches) if numbers else []
        return [tree for batch in map_portable("Growing trees", grow_batch, batches, threads) for tree in batch]

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        return self.add_trees((), self.draw_seed(), training, rows, threads)

    def add_trees(
        self, trees: tuple[Tree, ...], seed: int, training: Training, rows: np.ndarray, threads: int
    ) -> Model:
        added = self.suited_to(training).grow(
            Bags(self, training, rows, seed), range(len(trees), self.n_estimators), threads
        )
        if self.ccp_alpha:
            added = [Complexity(tree, tree.cost).pruned_at(self.ccp_alpha) for tree in added]
        counted = self.with_real_rows(added, training, rows, threads) if added else ()
        return self.model(training, (*trees, *counted), seed=seed)


@dataclass(frozen=True, kw_only=True)
class ForestRegression(ForestSettings):
    classifies: ClassVar[bool] = False
    allowed: ClassVar = {"criterion": NUMBER_CRITERIA}

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0


@dataclass(frozen=True, kw_only=True)
class ForestClassification(ForestSettings):
    classifies: ClassVar[bool] = True
    allowed: ClassVar = {
        "criterion": CLASS_CRITERIA,
        "class_weight": ALLOWED["class_weight"] | one_of("balanced_subsample"),
    }

    max_features: float | str | None = "sqrt"
    class_weight: Any = None

    def class_factors(self, training: Training, rows: np.ndarray) -> np.ndarray | None:
        return None if isinstance(self.class_weight, str) else super().class_factors(training, rows)

    def sample(self, training: Training, rows: np.ndarray) -> Sample:
        """Unlike a single tree, and as in scikit-learn, a forest balances the classes' weights, not their rows."""
        sample = super().sample(training, rows)
        is_balanced = self.class_weight == "balanced" or (
            self.class_weight == "balanced_subsample" and not self.bootstrap
        )
        return _balanced(sample) if is_balanced and sample.n_targets == 1 else sample
