"""AutoTree's settings, and the steps of its fit."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.errors import InputError
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.allowed import ALLOWED, NONE, one_of
from hornbeam.learners.auto.greedy import default_min_rows
from hornbeam.learners.auto.learning import Learnt, learn, learn_without_teacher, teacher_means
from hornbeam.learners.auto.leaves import estimate_leaves, steadied_values
from hornbeam.learners.auto.monotonic import MOST_MONOTONIC_LEAVES, with_monotonic_values
from hornbeam.learners.auto.objective import Objective
from hornbeam.learners.auto.problem import Problem, Request, criterion_of
from hornbeam.learners.auto.rounding import with_round_thresholds
from hornbeam.learners.auto.sizing import size_table
from hornbeam.learners.binary import count_of
from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.directions import Constraints, directions_of
from hornbeam.learners.settings import Settings
from hornbeam.learners.steering.forced_splits import ForcedSplits, read_forced_splits
from hornbeam.learners.steering.forced_top import forced_top
from hornbeam.learners.steering.site import Site
from hornbeam.learners.steering.stumps import ends_of
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import HeldOut

_FOLDS = 5
_FEWEST_ROWS_TAUGHT = 20
_COMPACT_LEAVES_A_CLASS = 32
_COMPACT_LEAVES_OF_A_NUMBER = 64
# Every row of the distillation set, and every bin at every node, has a number for each class.
_MOST_CLASSES = 64
_MOST_CLASS_CELLS = 1 << 25


@dataclass(frozen=True, kw_only=True)
class AutoSettings(Settings):
    algorithm: ClassVar[str] = "auto"
    allowed: ClassVar = {"size": one_of("compact", "best"), "min_samples_leaf": NONE | ALLOWED["min_samples_leaf"]}

    size: str = "compact"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float | None = None
    monotonic_cst: Constraints | None = None
    forced_splits: ForcedSplits | None = None

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        sample = self.unweighted_by_class().sample(training, rows)
        training = training.with_repeats(sample.rows)
        request, seed = self._request(training, sample), self.draw_seed(when_unset=0)
        if request.forced_splits and len(rows) == training.n_rows:
            top = forced_top(request.forced_splits, sample, GrowthLimits(criterion_of(sample)))
            top.check(self.max_depth, self.max_leaf_nodes)
        folds = _folds(training, sample, seed)
        if not folds and len(sample.rows) >= _FEWEST_ROWS_TAUGHT:
            raise InputError(f"AutoTree chooses its size by folds, but {training.folding.obstacle}.")
        tree, findings = self._grow(training, sample, request, folds, seed, threads)
        trees = self.with_real_rows([tree], training, rows, threads)
        return self.model(training, trees, findings, self.decision_costs(training, rows))

    def grow_below(self, site: Site, max_depth: int | None, max_leaves: int | None, *, prunes: bool) -> Tree:
        """A new leaf must be as large, and with `prunes` gain as much, as the least of the whole fit's."""
        own = replace(self, max_depth=max_depth, max_leaf_nodes=max_leaves, forced_splits=None)
        request, seed = own._request(site.training, site.whole), self.draw_seed(when_unset=0)
        training, alpha = site.training.with_repeats(site.sample.rows), site.model.findings.chosen_alpha
        folds = _folds(training, site.sample, seed) if prunes and alpha is None else []
        if prunes and alpha is not None:
            request = replace(request, alpha=alpha / site.share)
        if request.min_rows is None:
            usual = default_min_rows(len(site.whole.rows), training.width, 1.0, request.is_compact)
            request = replace(request, min_rows=int(np.clip(site.model.trees[0].n_rows.min(), 1, usual)))
        return own._grow(training, site.sample, request, folds, seed, site.threads)[0]

    def estimates(self, tree: Tree, site: Site) -> np.ndarray:
        ends, seed = ends_of(tree, site.sample), self.draw_seed(when_unset=0)
        problem = Problem.of(site.training, site.sample, seed)
        if problem is not None and _suits_a_teacher(site.sample) and problem.n_rows >= _FEWEST_ROWS_TAUGHT:
            tree = replace(tree, value=teacher_means(problem, tree, ends, site.threads))
        value = steadied_values(tree, site.sample, ends)
        return with_monotonic_values(replace(tree, value=value), self._directions(site.training)).value

    def _grow(
        self, training: Training, sample: Sample, request: Request, folds: list[Fold], seed: int, threads: int
    ) -> tuple[Tree, Findings]:
        problem = Problem.of(training, sample, seed)
        if problem is None or not _suits_a_teacher(sample):
            cart = self._cart(request, sample, seed, by_folds=bool(folds) and problem is not None)
            tree = cart.fit(training, sample.rows, threads).trees[0]
            # CART has forgotten which splits were forced. They are the top, so their depth tells.
            learnt = Learnt(replace(tree, forced=tree.node_depth < len(request.forced_splits)), [])
        elif problem.n_rows < _FEWEST_ROWS_TAUGHT:
            learnt = learn_without_teacher(problem, request, threads)
        else:
            learnt = learn(problem, request, folds, threads)
        ends = ends_of(learnt.tree, sample)
        tree = with_round_thresholds(learnt.tree, training.schema, sample, ends, request.forced_splits)
        tree = replace(estimate_leaves(tree, sample, ends, request.directions), forced=None)
        sizes = size_table(learnt.trials, tree.n_leaves, problem.scale) if problem and learnt.trials else None
        return tree, Findings(sizes=sizes, alpha=learnt.alpha)

    def unweighted_by_class(self) -> Self:
        return self

    def decision_costs(self, training: Training, rows: np.ndarray) -> np.ndarray | None:
        """Class weights as the costs of missing each class: they move the decision, and not the probabilities."""
        factors = self.class_factors(training, rows)
        return None if factors is None else factors[:, None] * (1 - np.eye(len(factors)))

    def _directions(self, training: Training) -> tuple[int, ...]:
        return () if self.monotonic_cst is None else directions_of(self.monotonic_cst, training)

    def _request(self, training: Training, sample: Sample) -> Request:
        directions = self._directions(training)
        cap = UNLIMITED
        if self.size == "compact":
            cap = _COMPACT_LEAVES_A_CLASS * training.width if self.classifies else _COMPACT_LEAVES_OF_A_NUMBER
        return Request(
            objective=Objective.of(sample),
            is_compact=self.size == "compact",
            max_leaves=int(min(self.max_leaf_nodes or cap, MOST_MONOTONIC_LEAVES if directions else UNLIMITED)),
            max_depth=int(min(self.max_depth or UNLIMITED, UNLIMITED)),
            min_rows=None if self.min_samples_leaf is None else count_of(self.min_samples_leaf, len(sample.rows)),
            directions=directions,
            forced_splits=read_forced_splits(self.forced_splits, training.schema),
        )

    def _cart(self, request: Request, sample: Sample, seed: int, by_folds: bool) -> Settings:
        """CART under the same limits, for a table of too many classes or with nothing to learn."""
        shared: dict[str, object] = {
            "max_depth": self.max_depth,
            "max_leaf_nodes": None if request.max_leaves == UNLIMITED else request.max_leaves,
            "min_samples_leaf": request.min_rows
            or default_min_rows(len(sample.rows), sample.width, 0.0, request.is_compact),
            "level_penalty": 1.0,
            "forced_splits": request.forced_splits or None,
            "random_state": seed,
        }
        if by_folds:
            shared |= {"prune": "cv_1se" if request.is_compact else "cv", "cv": _FOLDS}
        if self.classifies:
            return CartClassification.named(shared | {"criterion": "entropy"})
        return CartRegression.named(shared)


def _folds(training: Training, sample: Sample, seed: int) -> list[Fold]:
    return training.folding.folds(sample.rows, _FOLDS, seed) if len(sample.rows) >= _FEWEST_ROWS_TAUGHT else []


def _suits_a_teacher(sample: Sample) -> bool:
    return sample.width <= _MOST_CLASSES and sample.width * len(sample.rows) <= _MOST_CLASS_CELLS


@dataclass(frozen=True, kw_only=True)
class AutoRegression(AutoSettings):
    classifies: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class AutoClassification(AutoSettings):
    classifies: ClassVar[bool] = True

    class_weight: Any = None

    def unweighted_by_class(self) -> Self:
        return replace(self, class_weight=None)
