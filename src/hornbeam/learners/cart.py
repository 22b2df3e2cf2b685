"""CART: two-way splits, for classes or numbers."""

from dataclasses import dataclass, replace
from math import ceil, isqrt, log2
from typing import Any, ClassVar, Self

import numpy as np

from hornbeam.errors import InputError, SettingError
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.records import ABSOLUTE_ERROR, ENTROPY, GINI, POISSON, SQUARED_ERROR
from hornbeam.growing.sample import Sample
from hornbeam.learners.allowed import one_of
from hornbeam.learners.directions import directions_of
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.training import Training
from hornbeam.model.tree import Tree

_CRITERIA = {
    "gini": GINI,
    "entropy": ENTROPY,
    "log_loss": ENTROPY,
    "gain_ratio": ENTROPY,
    "squared_error": SQUARED_ERROR,
    "friedman_mse": SQUARED_ERROR,
    "absolute_error": ABSOLUTE_ERROR,
    "poisson": POISSON,
}
CLASS_CRITERIA = one_of("gini", "entropy", "log_loss", "gain_ratio")
NUMBER_CRITERIA = one_of("squared_error", "friedman_mse", "absolute_error", "poisson")

_LEVEL_PENALTIES = (0.0, 1.0)
_MANY_LEVELS = 6


@dataclass(frozen=True, kw_only=True)
class BinaryGrowth:
    """The settings that shape a tree of two-way splits, alone or in a forest."""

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
    level_penalty: float | None = None
    max_bins: int = 1024  # read only for a table in partitions
    monotonic_cst: Any = None

    def suited_to(self, training: Training) -> Self:
        """The settings, checked against a table, with `monotonic_cst` as one direction for each column."""
        if self.criterion == "poisson" and training.target.min() < 0:
            raise InputError("Some value(s) of y are negative which is not allowed for Poisson regression.")
        if self.criterion == "poisson" and not training.target.any():
            raise InputError("Sum of y is not positive which is necessary for Poisson regression.")
        if self.monotonic_cst is None:
            return self
        if getattr(self, "missing", None) == "surrogate":
            raise SettingError(
                "monotonic_cst cannot hold for rows that surrogates send elsewhere: use missing='learn'."
            )
        return replace(self, monotonic_cst=directions_of(self.monotonic_cst, training))

    def columns_searched(self, n_columns: int) -> int:
        """`max_features` as a count."""
        if isinstance(self.max_features, str):
            return max(1, isqrt(n_columns) if self.max_features == "sqrt" else int(log2(n_columns)))
        if isinstance(self.max_features, int | np.integer):
            return min(int(self.max_features), n_columns)
        return n_columns if self.max_features is None else max(1, int(self.max_features * n_columns))

    def rules(self, n_columns: int, n_rows: int, weight: float, price: float) -> GrowthLimits:
        """The rules for a sample of this size and weight."""
        searched = self.columns_searched(n_columns)
        return GrowthLimits(
            criterion=_CRITERIA[self.criterion],
            max_depth=min(self.max_depth or UNLIMITED, UNLIMITED),
            min_rows_split=count_of(self.min_samples_split, n_rows),
            min_rows_leaf=count_of(self.min_samples_leaf, n_rows),
            min_weight_leaf=self.min_weight_fraction_leaf * weight,
            min_gain=self.min_impurity_decrease * weight,
            # Gini and entropy are never below the share of errors, so this holds for either kind of risk.
            min_cost=price * weight,
            max_leaves=min(self.max_leaf_nodes or 0, UNLIMITED),
            columns_drawn=searched if searched < n_columns else 0,
            level_penalty=self.level_penalty or 0.0,
            by_ratio=self.criterion == "gain_ratio",
            random_cuts=self.splitter == "random",
            directions=self.monotonic_cst or (),
        )


def count_of(size: float, n_rows: int) -> int:
    """A size that is a count or a share, as a count."""
    return min(int(size), n_rows + 1) if isinstance(size, int | np.integer) else ceil(size * n_rows)


def altered_priors(costs: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """A factor for each class, in proportion to what its errors cost, that keeps the total weight."""
    factors = costs.sum(axis=1) if len(costs) > 1 else np.ones(1)
    return factors / np.average(factors, weights=class_weights)


def unweighted(tree: Tree, factors: np.ndarray) -> Tree:
    """A tree that grew with each class's weight multiplied, in the true weights."""
    weights = tree.value * tree.weight[:, None] / factors
    weight = weights.sum(axis=1)
    return replace(tree, value=weights / weight[:, None], weight=weight, impurity=tree.impurity * tree.weight / weight)


@dataclass(frozen=True, kw_only=True)
class CartSettings(BinaryGrowth, TreeSettings):
    algorithm: ClassVar[str] = "cart"

    missing: str = "learn"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.missing == "surrogate" and self.criterion == "absolute_error":
            raise SettingError("criterion='absolute_error' works only with missing='learn'.")

    def grow(self, sample: Sample, threads: int, seed: int, price: float) -> Tree:
        return self._grow(sample, threads, seed, price, all_surrogates=True)

    def grow_for_fold(self, sample: Sample, seed: int, price: float) -> Tree:
        """Where no training row lacks a value, hardly a held-out row does, so surrogates are not worth their time."""
        return self._grow(sample, 1, seed, price, all_surrogates=False)

    def _grow(self, sample: Sample, threads: int, seed: int, price: float, all_surrogates: bool) -> Tree:
        rules = self.rules(len(sample.table.columns), len(sample.rows), sample.total_weight, price)
        if self.cp is not None and self.classifies:
            rules = replace(rules, min_errors=rules.min_cost)
        if self.missing == "surrogate":
            rules = replace(rules, known_only=True, all_surrogates=all_surrogates)
        return grow_binary(sample, rules, seed, threads)

    def root_impurity(self, sample: Sample) -> float:
        return float(grow_binary(sample, GrowthLimits(_CRITERIA[self.criterion], max_depth=0)).impurity[0])

    @property
    def keeps_real_rows(self) -> bool:
        has_variance = self.classifies or self.criterion in ("squared_error", "friedman_mse")
        return super().keeps_real_rows and has_variance and self.monotonic_cst is None

    def growth_seed(self) -> int:
        return 0 if self.max_features is None and self.splitter == "best" else self.draw_seed()

    def rivals(self, training: Training) -> list[Self]:
        columns = training.table.columns
        has_many_levels = (columns["is_category"] & (columns["n_values"] >= _MANY_LEVELS)).any()
        if self.level_penalty is None and self.cp is None and has_many_levels:
            return [replace(self, level_penalty=penalty) for penalty in _LEVEL_PENALTIES]
        return [self]

    def findings(self) -> dict[str, Any]:
        return {"level_penalty": float(self.level_penalty)} if self.level_penalty else {}


@dataclass(frozen=True, kw_only=True)
class CartRegression(CartSettings):
    classifies: ClassVar[bool] = False
    allowed: ClassVar = {"criterion": NUMBER_CRITERIA}

    criterion: str = "squared_error"


@dataclass(frozen=True, kw_only=True)
class CartClassification(CartSettings):
    classifies: ClassVar[bool] = True
    allowed: ClassVar = {"criterion": CLASS_CRITERIA}

    class_weight: Any = None
    cost_matrix: Any = None
    confidence: float = 0.25

    def suited_to(self, training: Training) -> Self:
        if training.label_sets and (self.prune == "pessimistic" or self.cp is not None or self.cost_matrix is not None):
            raise SettingError("cp, cost_matrix and prune='pessimistic' need a single target of classes.")
        return super().suited_to(training)

    def costs(self, training: Training) -> np.ndarray | None:
        return None if self.cost_matrix is None else self._costs(training.width)

    def _grow(self, sample: Sample, threads: int, seed: int, price: float, all_surrogates: bool) -> Tree:
        """With costs, splits are chosen as if each class weighed what its errors cost: Breiman's altered priors."""
        if self.cost_matrix is None:
            return super()._grow(sample, threads, seed, price, all_surrogates)
        labels = sample.target[sample.rows]
        factors = altered_priors(self._costs(sample.width), np.bincount(labels, sample.weights, sample.width))
        return unweighted(super()._grow(sample.scaled(factors[labels]), threads, seed, 0.0, all_surrogates), factors)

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
