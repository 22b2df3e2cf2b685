"""AutoTree's settings, and the steps of its fit."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.data.matrix import take_rows
from hornbeam.errors import InputError
from hornbeam.growing.limits import UNLIMITED
from hornbeam.growing.sample import Sample
from hornbeam.learners.allowed import ALLOWED, NONE, one_of
from hornbeam.learners.auto.distillation import Problem
from hornbeam.learners.auto.learning import Request, default_min_rows, learn, learn_without_teacher
from hornbeam.learners.auto.leaves import estimate_leaves
from hornbeam.learners.auto.monotonic import MOST_MONOTONIC_LEAVES
from hornbeam.learners.auto.rounding import with_round_thresholds
from hornbeam.learners.auto.sizing import Trial, size_table
from hornbeam.learners.binary import count_of
from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.directions import directions_of
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.pruning.held_out import HeldOut

_FOLDS = 5
_FEWEST_ROWS_FOLDED = 20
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
    monotonic_cst: Any = None

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        sample = self.unweighted_by_class().sample(training, rows)
        training = training.with_repeats(sample.rows)
        request, seed = self._request(training, len(sample.rows)), self.draw_seed(when_unset=0)
        folds = _folds(training, sample.rows, seed)
        positions = _varying_columns(sample)
        target = sample.target[sample.rows]
        is_trivial = target.min() == target.max() or not len(positions)
        trials: list[Trial] = []
        scale = 1.0
        if is_trivial or sample.width > _MOST_CLASSES or sample.width * len(target) > _MOST_CLASS_CELLS:
            tree = (
                self._cart(request, len(target), seed, bool(folds) and not is_trivial)
                .fit(training, rows, threads)
                .trees[0]
            )
        else:
            standard, centre, scale = _standardised(sample)
            problem = Problem(training.schema, standard, _units(training, sample.rows), positions, seed)
            if folds:
                tree, trials = learn(problem, request, folds, threads)
            else:
                tree = learn_without_teacher(problem, request, threads)
            tree = replace(tree, value=tree.value * scale + centre)
        tree = _finished(tree, training, sample, request.directions, threads)
        findings = Findings(sizes=size_table(trials, tree.n_leaves, scale) if trials else None)
        trees = self.with_real_rows([tree], training, rows, threads)
        return self.model(training, trees, findings, self._class_costs(training, rows))

    def unweighted_by_class(self) -> Self:
        return self

    def _class_costs(self, training: Training, rows: np.ndarray) -> np.ndarray | None:
        """Class weights as the costs of missing each class: they move the decision, and not the probabilities."""
        factors = self.class_factors(training, rows)
        return None if factors is None else factors[:, None] * (1 - np.eye(len(factors)))

    def _request(self, training: Training, n_rows: int) -> Request:
        directions = () if self.monotonic_cst is None else directions_of(self.monotonic_cst, training)
        cap = UNLIMITED
        if self.size == "compact":
            cap = _COMPACT_LEAVES_A_CLASS * training.width if self.classifies else _COMPACT_LEAVES_OF_A_NUMBER
        return Request(
            is_compact=self.size == "compact",
            max_leaves=int(min(self.max_leaf_nodes or cap, MOST_MONOTONIC_LEAVES if directions else UNLIMITED)),
            max_depth=int(min(self.max_depth or UNLIMITED, UNLIMITED)),
            min_rows=None if self.min_samples_leaf is None else count_of(self.min_samples_leaf, n_rows),
            directions=directions,
        )

    def _cart(self, request: Request, n_rows: int, seed: int, by_folds: bool) -> Settings:
        """CART under the same limits, for a table of too many classes or with nothing to learn."""
        shared: dict[str, object] = {
            "max_depth": self.max_depth,
            "max_leaf_nodes": None if request.max_leaves == UNLIMITED else request.max_leaves,
            "min_samples_leaf": request.min_rows or default_min_rows(n_rows, 0.0),
            "level_penalty": 1.0,
            "random_state": seed,
        }
        if by_folds:
            shared |= {"prune": "cv_1se" if request.is_compact else "cv", "cv": _FOLDS}
        if self.classifies:
            return CartClassification.named(shared | {"criterion": "entropy"})
        return CartRegression.named(shared)


def _folds(training: Training, rows: np.ndarray, seed: int) -> list[Fold]:
    if len(rows) < _FEWEST_ROWS_FOLDED:
        return []
    folds = training.folding.folds(rows, _FOLDS, seed)
    if not folds:
        raise InputError(f"AutoTree chooses its size by folds, but {training.folding.obstacle}.")
    return folds


def _varying_columns(sample: Sample) -> np.ndarray:
    table = sample.table
    ranks = table.ranks if len(sample.rows) == table.n_rows else table.ranks[:, sample.rows]
    return np.flatnonzero((ranks.min(axis=1) < ranks.max(axis=1)) & ~table.columns["is_left_out"])


def _units(training: Training, rows: np.ndarray) -> np.ndarray:
    """For each row, a code that it shares with the others of its group, or with its copies."""
    for codes in (training.folding.groups, training.folding.repeats):
        if codes is not None:
            return codes[rows]
    return rows


def _standardised(sample: Sample) -> tuple[Sample, float, float]:
    """The sample with a mean weight of 1 and a standardised number, and that number's centre and scale."""
    if sample.weights is not None:
        # Rounding to single precision drops the last digits, which a common factor on the weights would change.
        relative = (sample.weights / sample.weights.max()).astype(np.float32).astype(np.float64)
        sample = replace(sample, weights=np.maximum(relative / relative.mean(), 1e-9))
    if sample.target.ndim == 1:
        return sample, 0.0, 1.0
    numbers = sample.target[sample.rows, 0]
    low, span = float(numbers.min()), float(np.ptp(numbers))
    numbers = (numbers - low) / span  # Squares of these neither overflow nor vanish.
    mean = float(np.average(numbers, weights=sample.weights))
    spread = float(np.average((numbers - mean) ** 2, weights=sample.weights)) ** 0.5
    target = np.zeros_like(sample.target)
    target[sample.rows, 0] = (numbers - mean) / spread
    return replace(sample, target=target), low + mean * span, spread * span


def _finished(tree: Tree, training: Training, sample: Sample, directions: tuple[int, ...], threads: int) -> Tree:
    columns = training.table.values
    own_columns = columns if len(sample.rows) == training.n_rows else take_rows(columns, sample.rows)
    ends = Predictor([tree]).ends(own_columns, threads)[0]
    tree = with_round_thresholds(tree, training.schema, columns, sample.rows, ends)
    return estimate_leaves(tree, sample, ends, directions)


@dataclass(frozen=True, kw_only=True)
class AutoRegression(AutoSettings):
    classifies: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class AutoClassification(AutoSettings):
    classifies: ClassVar[bool] = True

    class_weight: Any = None

    def unweighted_by_class(self) -> Self:
        return replace(self, class_weight=None)
