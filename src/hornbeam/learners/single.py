"""What every single tree shares: growing it, then cutting it back in the way that `prune` names."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.errors import SettingError
from hornbeam.growing.sample import Sample
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.tree import SHARES, Tree
from hornbeam.pruning.bottom_up import prune_pessimistic, prune_reduced_error
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.curve import Curve, Trial
from hornbeam.pruning.held_out import HeldOut, Loss, class_losses, node_losses
from hornbeam.runtime.progress import map_counted

_BY_FOLDS = ("cv", "cv_1se")
_BY_VALIDATION = ("validation", "reduced_error")


@dataclass(frozen=True, kw_only=True)
class TreeSettings(Settings):
    max_depth: int | None = None
    prune: str | None = None
    ccp_alpha: float = 0.0
    cp: float | None = None
    cv: Any = 10
    validation_fraction: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cp is not None and self.ccp_alpha:
            raise SettingError("ccp_alpha and cp both set the price of a leaf. Give only one of them.")
        if self.prune == "pessimistic" and not self.classifies:
            raise SettingError("prune='pessimistic' counts misclassified rows, so it has no meaning in regression.")

    @abstractmethod
    def grow(self, sample: Sample, threads: int, seed: int, price: float) -> Tree:
        """The unpruned tree. It may lack splits that a leaf's `price` would remove in any case."""

    def rivals(self, training: Training) -> list[Self]:
        """Ways to grow, among which cross-validation chooses along with the price."""
        return [self]

    def findings(self) -> dict[str, Any]:
        """What this way to grow adds to a model's findings."""
        return {}

    def growth_seed(self) -> int:
        return 0

    def prune_by_estimate(self, tree: Tree, sample: Sample) -> Tree:
        return prune_pessimistic(tree, vars(self)["confidence"], sample.row_weight)

    def after_limit(self, tree: Tree) -> Tree:
        """A grown tree that was cut to a smaller depth, as it would have come from `grow`."""
        return tree

    def finish(self, tree: Tree, training: Training) -> Tree:
        """The pruned tree as it is shown and kept."""
        return tree

    def grow_for_fold(self, sample: Sample, seed: int, price: float) -> Tree:
        """A tree that only serves to judge a size."""
        return self.grow(sample, 1, seed, price)

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        if validation is not None and self.prune not in _BY_VALIDATION:
            raise SettingError(
                f"X_val and y_val serve only prune='validation' and 'reduced_error', not {self.prune!r}."
            )
        fit = _Fit(self.suited_to(training), training, rows)
        if self.prune in _BY_FOLDS:
            tree, findings = fit.by_folds(threads)
        elif self.prune in _BY_VALIDATION:
            tree, findings = fit.by_validation(threads, validation)
        else:
            tree, findings = fit.on_all_rows(threads)
        tree = self.finish(tree, training)
        is_unweighted = training.weights is None and self.keeps_real_rows and tree.n_rows[0] == len(rows)
        if training.classes is not None and (not is_unweighted or fit.costs is not None or SHARES in tree.missing):
            tree = replace(tree, value=with_exact_ties(tree.value))
        trees = (
            (replace(tree, is_unweighted=True),)
            if is_unweighted
            else self.with_real_rows([tree], training, rows, threads)
        )
        return self.model(training, trees, Findings(**findings), fit.costs)

    @property
    def keeps_real_rows(self) -> bool:
        """Whether a node's weight, value and variance are those of its rows, if the rows have no weights."""
        return getattr(self, "class_weight", None) is None

    def root_impurity(self, sample: Sample) -> float:
        """Of a numeric target, for the learners that take one."""
        raise NotImplementedError

    def lowest_price(self, sample: Sample, costs: np.ndarray | None) -> float:
        """What `ccp_alpha` or `cp` charges for a leaf. `cp` is a share of the root's risk."""
        if not self.cp:
            return float(self.ccp_alpha)
        if sample.target.ndim == 2:
            return self.cp * self.root_impurity(sample)
        shares = np.bincount(sample.target[sample.rows], sample.weights, sample.width)[None] / sample.total_weight
        return self.cp * float(class_losses(shares, shares, costs)[0, 0])

    def complexity(self, tree: Tree, costs: np.ndarray | None) -> Complexity:
        """A tree's subtrees by impurity, as in scikit-learn; with `cp` by training loss, as in rpart."""
        if self.cp is None or not self.classifies:
            return Complexity(tree, tree.cost)
        return Complexity(tree, class_losses(tree.value, tree.value, costs)[:, 0] * (tree.weight / tree.weight[0]))


class _Fit:
    """One fit of a single tree."""

    def __init__(self, settings: TreeSettings, training: Training, rows: np.ndarray) -> None:
        self.settings, self.training, self.rows = settings, training, rows
        self.costs = settings.costs(training)
        self.seed = settings.growth_seed()

    def on_all_rows(self, threads: int) -> tuple[Tree, dict[str, Any]]:
        settings = self.settings
        sample = settings.sample(self.training, self.rows)
        price = settings.lowest_price(sample, self.costs)
        tree = self._grow(settings, sample, threads, price)
        findings = settings.findings()
        if settings.cp is not None:
            findings["pruning"] = Curve.of(settings.complexity(tree, self.costs), price).to_plain("cp", 0)
        return settings.prune_by_estimate(tree, sample) if settings.prune else tree, findings

    def by_folds(self, threads: int) -> tuple[Tree, dict[str, Any]]:
        settings = self.settings
        folds = self.training.folding.folds(self.rows, settings.cv, settings.draw_seed(when_unset=0))
        sample = settings.sample(self.training, self.rows)
        price = settings.lowest_price(sample, self.costs)
        if not folds:
            if len(sample.rows) > 1:
                raise SettingError(f"prune={settings.prune!r} needs folds, but {self.training.folding.obstacle}.")
            return self._grow(settings, sample, threads, price), settings.findings()
        tried = self._cross_validated(settings.rivals(self.training), sample, folds, threads, price)
        curve, rival = min(tried, key=lambda pair: pair[0].least_loss)
        return self._cut(curve, rival)

    def by_validation(self, threads: int, validation: HeldOut | None) -> tuple[Tree, dict[str, Any]]:
        settings, rows = self.settings, self.rows
        if validation is None:
            seed = settings.draw_seed(when_unset=0)
            rows, held = self.training.folding.hold_out(rows, settings.validation_fraction, seed)
            validation = self.training.held_out(held)
        sample = settings.sample(self.training, rows)
        price = settings.lowest_price(sample, self.costs)
        tree = self._grow(settings, sample, threads, price)
        losses = node_losses(
            tree,
            self._weighted(validation),
            Loss.of(sample.target[sample.rows], getattr(self.settings, "criterion", ""), self.costs),
        )
        if settings.prune == "reduced_error":
            return prune_reduced_error(tree, losses), settings.findings()
        complexity = settings.complexity(tree, self.costs)
        return self._cut(
            Curve.of(complexity, price).tested([Trial.of(complexity, losses)], self.costs, sample.target.ndim == 1),
            settings,
        )

    def _cross_validated(
        self, rivals: list[TreeSettings], sample: Sample, folds: list[Fold], threads: int, price: float
    ) -> list[tuple[Curve, TreeSettings]]:
        loss = Loss.of(sample.target[sample.rows], getattr(self.settings, "criterion", ""), self.costs)

        def run(job: tuple[TreeSettings, Fold | None]) -> Any:
            rival, fold = job
            if fold is None:
                return Curve.of(rival.complexity(self._grow(rival, sample, 1, price), self.costs), price)
            tree = self._cut_at(
                rival, rival.grow_for_fold(rival.sample(self.training, fold[0]), self.seed, price), price
            )
            held_out = self._weighted(self.training.held_out(fold[1]))
            return Trial.of(rival.complexity(tree, self.costs), node_losses(tree, held_out, loss))

        jobs = [(rival, fold) for rival in rivals for fold in (None, *folds)]
        results = iter(map_counted("Choosing the size", run, jobs, threads if sample.is_worth_threads else 1))
        return [
            (next(results).tested(list(islice(results, len(folds))), self.costs, sample.target.ndim == 1), rival)
            for rival in rivals
        ]

    def _cut(self, curve: Curve, rival: TreeSettings) -> tuple[Tree, dict[str, Any]]:
        step = curve.best_step(standard_errors=self.settings.prune == "cv_1se")
        table = curve.to_plain("ccp_alpha" if self.settings.cp is None else "cp", step)
        return curve.complexity.pruned_at(curve.prices[step]), rival.findings() | {"pruning": table}

    def _grow(self, settings: TreeSettings, sample: Sample, threads: int, price: float) -> Tree:
        return self._cut_at(settings, settings.grow(sample, threads, self.seed, price), price)

    def _cut_at(self, settings: TreeSettings, tree: Tree, price: float) -> Tree:
        return settings.complexity(tree, self.costs).pruned_at(price) if price or settings.cp is not None else tree

    def _weighted(self, held_out: HeldOut) -> HeldOut:
        factors = self.settings.class_factors(self.training, self.rows)
        if factors is None:
            return held_out
        return held_out._replace(weights=held_out.weights * np.append(factors, 1.0)[held_out.target])
