"""CART: two-way splits, for classes or numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from hornbeam.data.weights import ClassWeight, class_weights
from hornbeam.errors import SettingError
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.binary import CLASS_CRITERIA, NUMBER_CRITERIA, BinaryGrowth, count_of  # noqa: F401
from hornbeam.learners.fitting.in_memory import size_of
from hornbeam.learners.fitting.level_penalties import penalties_of
from hornbeam.learners.fitting.rows import Size, Table
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.steering.bounds import clipped, node_bounds
from hornbeam.learners.steering.forced_splits import ForcedSplits, read_forced_splits
from hornbeam.learners.steering.forced_top import forced_top, grow_forced
from hornbeam.learners.steering.site import Site
from hornbeam.learners.training import Training
from hornbeam.model.criteria import CRITERIA, SQUARED_ERROR
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.curve import PruningTable
from hornbeam.pruning.held_out import HeldOut

# Without a level_penalty, cross-validation tries these where a category has so many levels.
_PENALTIES_TRIED = (0.0, 1.0)
_MANY_LEVELS = 6


def altered_priors(costs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A factor for each class, in proportion to what its errors cost, that keeps the total weight.

    Under these, splits heed the costs. See Breiman et al., "Classification and Regression Trees", section 4.4.
    """
    factors = costs.sum(axis=1) if len(costs) > 1 else np.ones(1)
    return factors / np.average(factors, weights=weights)


def unweighted(tree: Tree, factors: np.ndarray) -> Tree:
    """A tree that grew with each class's weight multiplied, in the true weights."""
    weights = tree.value * tree.weight[:, None] / factors
    weight = weights.sum(axis=1)
    divisor = np.where(weight > 0, weight, 1.0)
    value = np.where(weight[:, None] > 0, weights / divisor[:, None], tree.value)  # A refresh may leave a node no rows.
    return replace(tree, value=value, weight=weight, impurity=tree.impurity * tree.weight / divisor)


@dataclass(frozen=True, kw_only=True)
class CartSettings(BinaryGrowth, TreeSettings):
    algorithm: ClassVar[str] = "cart"

    missing: str = "learn"
    forced_splits: ForcedSplits | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.missing == "surrogate" and CRITERIA[self.criterion].uses_medians:
            raise SettingError(f"criterion={self.criterion!r} works only with missing='learn'.")
        if self.missing == "surrogate" and self.monotonic_cst is not None:
            raise SettingError(
                "monotonic_cst cannot hold for rows that surrogates send elsewhere: use missing='learn'."
            )

    def suited_to(self, table: Table) -> Self:
        suited = super().suited_to(table)
        if not self.forced_splits:
            return suited
        if not isinstance(table, Training):
            raise SettingError("forced_splits needs a table in memory, not one in partitions.")
        return replace(suited, forced_splits=read_forced_splits(self.forced_splits, table.schema))

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        if self.forced_splits and len(rows) == training.n_rows:
            suited, sample = self.suited_to(training), self.sample(training, rows)
            splits = read_forced_splits(self.forced_splits, training.schema)
            top = forced_top(splits, suited.as_grown(sample, sample), suited.limits_for(sample, 0.0))
            top.check(self.max_depth, self.max_leaf_nodes)
        return super().fit(training, rows, threads, validation)

    def limits(self, size: Size, alpha: float, find_penalties: Callable[[], tuple[float, ...]]) -> GrowthLimits:
        limits = super().limits(size, alpha, find_penalties)
        if self.cp is not None and self.classifies:
            limits = replace(limits, min_errors=limits.min_cost)
        return replace(limits, known_only=True) if self.missing == "surrogate" else limits

    def limits_for(self, sample: Sample, alpha: float) -> GrowthLimits:
        return self.limits(size_of(sample), alpha, lambda: penalties_of(sample))

    def grow(self, sample: Sample, threads: int, seed: int, alpha: float) -> Tree:
        return self._grow(sample, self.limits_for(sample, alpha), seed, threads)

    def grow_for_fold(self, sample: Sample, seed: int, alpha: float) -> Tree:
        """Where no training row lacks a value, hardly a held-out row does, so surrogates are not worth their time."""
        return self._grow(sample, replace(self.limits_for(sample, alpha), all_surrogates=False), seed, 1)

    def _grow(self, sample: Sample, limits: GrowthLimits, seed: int, threads: int) -> Tree:
        grown_on = self.as_grown(sample, sample)
        if self.forced_splits:
            tree = grow_forced(list(self.forced_splits), grown_on, limits, seed, threads)
        else:
            tree = grow_binary(grown_on, limits, seed, threads)
        return self.in_true_weights(tree, sample)

    def grow_part(self, site: Site, max_depth: int | None, max_leaves: int | None, alpha: float) -> Tree:
        penalty = site.model.findings.level_penalty if self.level_penalty is None else self.level_penalty
        limits = replace(self, level_penalty=penalty).limits_for(site.whole, alpha)
        limits = replace(limits, max_depth=max_depth or UNLIMITED, max_leaves=min(max_leaves or 0, UNLIMITED))
        tree = grow_binary(self.as_grown(site.sample, site.whole), limits, self.growth_seed(), site.threads)
        return self.in_true_weights(tree, site.whole)

    def estimates(self, tree: Tree, site: Site) -> np.ndarray:
        return clipped(tree, *node_bounds(tree, tuple(map(int, self.monotonic_cst or ()))).T).value

    def as_grown(self, sample: Sample, whole: Sample) -> Sample:
        """Some rows of the `whole` sample, with the weights by which splits are chosen."""
        return sample

    def in_true_weights(self, tree: Tree, whole: Sample) -> Tree:
        """A tree that grew on the weights of `as_grown`, in those of the sample."""
        return tree

    def growth_seed(self) -> int:
        return 0 if self.max_features is None and self.splitter == "best" else self.draw_seed()

    def rivals(self, table: Table) -> list[Self]:
        if self.level_penalty is None and self.cp is None and table.level_counts.max() >= _MANY_LEVELS:
            return [replace(self, level_penalty=penalty) for penalty in _PENALTIES_TRIED]
        return [self]

    def findings(self, pruning: PruningTable | None) -> Findings:
        if self.has_automatic_penalties or not self.level_penalty:
            return Findings(pruning=pruning)
        return Findings(pruning=pruning, level_penalty=float(self.level_penalty))

    @property
    def compares_nodes(self) -> bool:
        return super().compares_nodes or self.cp is not None or self.prune is not None

    @property
    def keeps_real_rows(self) -> bool:
        has_variance = self.classifies or CRITERIA[self.criterion].code == SQUARED_ERROR
        return super().keeps_real_rows and has_variance and self.monotonic_cst is None


@dataclass(frozen=True, kw_only=True)
class CartRegression(CartSettings):
    classifies: ClassVar[bool] = False
    allowed: ClassVar = {"criterion": NUMBER_CRITERIA}

    criterion: str = "squared_error"


@dataclass(frozen=True, kw_only=True)
class CartClassification(CartSettings):
    classifies: ClassVar[bool] = True
    allowed: ClassVar = {"criterion": CLASS_CRITERIA}

    class_weight: ClassWeight = None
    cost_matrix: ArrayLike | None = None
    confidence: float = 0.25

    def suited_to(self, table: Table) -> Self:
        if table.label_sets and (self.prune == "pessimistic" or self.cp is not None or self.cost_matrix is not None):
            raise SettingError("cp, cost_matrix and prune='pessimistic' need a single target of classes.")
        return super().suited_to(table)

    def factors_from_totals(self, classes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """As in scikit-learn, "balanced" counts rows, and given weights keep their scale.

        Pessimistic pruning reads weights as numbers of rows, so there the scale must not count.
        """
        factors = class_weights(self.class_weight, classes, weights, rows if self.class_weight == "balanced" else None)
        return factors * (weights.sum() / (factors @ weights)) if self.prune == "pessimistic" else factors

    def costs(self, table: Table) -> np.ndarray | None:
        return None if self.cost_matrix is None else self._costs(table.width)

    def limits(self, size: Size, alpha: float, find_penalties: Callable[[], tuple[float, ...]]) -> GrowthLimits:
        """Under altered priors, a node's impurity does not tell whether pruning will remove its split."""
        return super().limits(size, alpha if self.cost_matrix is None else 0.0, find_penalties)

    def as_grown(self, sample: Sample, whole: Sample) -> Sample:
        if self.cost_matrix is None:
            return sample
        return sample.scaled(self._altered_priors(whole)[sample.target[sample.rows]])

    def in_true_weights(self, tree: Tree, whole: Sample) -> Tree:
        return tree if self.cost_matrix is None else unweighted(tree, self._altered_priors(whole))

    def _altered_priors(self, whole: Sample) -> np.ndarray:
        weights = np.bincount(whole.target[whole.rows], whole.weights, whole.width)
        return altered_priors(self._costs(whole.width), weights)

    def _costs(self, n_classes: int) -> np.ndarray:
        try:
            costs = np.array(self.cost_matrix, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise SettingError(f"cost_matrix must be a square table of numbers: {error}") from None
        if costs.shape != (n_classes, n_classes):
            raise SettingError(
                f"cost_matrix has the shape {costs.shape}, but {n_classes} classes need a row and a column each."
            )
        if not ((costs >= 0) & (costs < 1e30)).all() or costs.diagonal().any():
            raise SettingError("cost_matrix must hold finite numbers from 0 up, with 0 on its diagonal.")
        if n_classes > 1 and not costs.any(axis=1).all():
            raise SettingError("cost_matrix has a row of zeros: some mistake must cost something for each class.")
        return costs
