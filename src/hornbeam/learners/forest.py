"""Random forests: many trees on one ranked table, each on its own draw of the rows."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hornbeam.data.weights import ClassWeight, class_weights
from hornbeam.errors import SettingError
from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.limits import GrowthLimits
from hornbeam.learners.allowed import ALLOWED, one_of
from hornbeam.learners.binary import CLASS_CRITERIA, NUMBER_CRITERIA, BinaryGrowth
from hornbeam.learners.fitting.bags import Bags
from hornbeam.learners.fitting.in_memory import MemoryRows, size_of
from hornbeam.learners.fitting.level_penalties import penalties_of
from hornbeam.learners.fitting.memory_limit import check_memory
from hornbeam.learners.fitting.rows import Size
from hornbeam.learners.fitting.steps import fit_forest
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.model.real_rows import with_row_counts
from hornbeam.model.tree import Tree
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.held_out import HeldOut
from hornbeam.runtime.progress import count_places, map_portable
from hornbeam.runtime.threads import even_ranges

_MAX_DRAWS = 2**31
_ROWS_PER_BATCH = 1 << 15
_VALUES_PER_BATCH = 1 << 19  # A batch's values exist twice while its trees are assembled.
_MIN_ROWS_COUNTED_BY_BAG = 1 << 12


def tree_seed(forest_seed: int, number: int) -> int:
    """The `random_state` with which a single tree on the same rows draws the same columns."""
    return zlib.crc32(f"{forest_seed} {number}".encode())


@dataclass(frozen=True, kw_only=True)
class ForestSettings(BinaryGrowth):
    algorithm: ClassVar[str] = "forest"

    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: float | None = None
    redraw_constants: bool = False
    ccp_alpha: float = 0.0
    oob_score: bool | Callable[[np.ndarray, np.ndarray], float] = False
    warm_start: bool = False
    verbose: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.bootstrap and (self.max_samples is not None or self.oob_score):
            raise SettingError(f"{'oob_score' if self.oob_score else 'max_samples'} needs bootstrap=True.")

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        return self.add_trees((), self.draw_seed(), training, rows, threads)

    def add_trees(
        self, trees: tuple[Tree, ...], seed: int, training: Training, rows: np.ndarray, threads: int
    ) -> Model:
        return fit_forest(self, MemoryRows(self, training, rows, threads), seed, trees)

    @property
    def has_automatic_penalties(self) -> bool:
        return self.level_penalty in (None, "auto")

    def bag_weight(self, size: Size) -> float:
        """The mean weight of one tree's sample. With a bootstrap, that is the number of draws."""
        wanted = self.max_samples
        if not self.bootstrap:
            return size.weight
        if wanted is None or isinstance(wanted, int | np.integer):
            n_draws = int(wanted or size.n_rows)
        else:
            n_draws = max(1, int(wanted * size.weight / size.row_weight))
        if n_draws > _MAX_DRAWS:
            raise SettingError(f"max_samples={wanted!r} asks for {n_draws:,} rows a tree; the limit is {_MAX_DRAWS:,}.")
        return n_draws

    def limits(self, size: Size, alpha: float, find_penalties: Callable[[], tuple[float, ...]]) -> GrowthLimits:
        limits = super().limits(size._replace(weight=self.bag_weight(size)), alpha, find_penalties)
        # Drawing even all columns puts them in a random order, which breaks ties at random.
        columns_drawn = limits.columns_drawn or size.n_columns
        return replace(limits, columns_drawn=columns_drawn, redraws_constants=self.redraw_constants)

    def pruned(self, tree: Tree) -> Tree:
        return Complexity(tree, tree.cost).pruned_at(self.ccp_alpha) if self.ccp_alpha else tree

    def grow(self, training: Training, rows: np.ndarray, seed: int, numbers: range, threads: int) -> list[Tree]:
        """The trees with these numbers, grown in memory and pruned at `ccp_alpha`."""

        def count_nodes(some: np.ndarray) -> int:
            return self._batch_grower(Bags(self, training, some, seed), seed)(numbers[:1])[0].n_nodes

        remedy = f"Lower n_estimators from {self.n_estimators:,}, or set min_samples_leaf, max_depth or max_samples."
        check_memory(training, rows, len(numbers), count_nodes, remedy)
        places = count_places(threads)
        rows_a_batch = min(_ROWS_PER_BATCH, _VALUES_PER_BATCH // training.width + 1)
        n_batches = places * (1 + len(numbers) * len(rows) // (rows_a_batch * places))
        batches = [numbers[first:last] for first, last in even_ranges(len(numbers), n_batches)] if numbers else []
        bags = Bags(self, training, rows, seed)
        grown = map_portable("Growing trees", self._batch_grower(bags, seed), batches, threads)
        trees = [tree for batch in grown for tree in batch]
        if not self._bags_help_to_count(trees, training, rows):
            return trees
        labels = training.target[:, None] if self.classifies else np.zeros((len(rows), 1), np.int32)
        n_classes = training.width if self.classifies else 1
        values = training.table.values
        return list(
            with_row_counts(trees, values, labels, n_classes, threads, lambda at: bags.sample(numbers[at]).rows)
        )

    def _bags_help_to_count(self, trees: list[Tree], training: Training, rows: np.ndarray) -> bool:
        """Whether every row of a large table counts, and each leaf knows the class of the rows that it grew on."""
        if len(trees) < 2 or not _MIN_ROWS_COUNTED_BY_BAG <= len(training.folding.weighty(rows)) == training.n_rows:
            return False
        if not self.classifies:
            return True
        if training.classes is None or self.monotonic_cst is not None:
            return False
        return not any(tree.impurity[tree.n_children == 0].any() for tree in trees)

    def _batch_grower(self, bags: Bags, seed: int) -> Callable[[range], list[Tree]]:
        limits = self.limits(size_of(bags.whole), self.ccp_alpha, lambda: penalties_of(bags.whole))

        def grow_batch(numbers: range) -> list[Tree]:
            samples = ((bags.sample(number), tree_seed(seed, number)) for number in numbers)
            return [self.pruned(tree) for tree in grow_each(bags.whole, samples, limits)]

        return grow_batch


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
    class_weight: ClassWeight = None

    def factors_from_totals(self, classes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """As in scikit-learn, a forest balances the classes' weights, and given weights keep their scale."""
        if self.class_weight == "balanced_subsample" and self.bootstrap:
            return None  # Each bag is balanced once it is drawn.
        return class_weights(self.class_weight, classes, weights)
