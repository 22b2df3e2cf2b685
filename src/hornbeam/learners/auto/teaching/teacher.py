"""The model that AutoTree learns from: a calibrated forest, with an additive correction where that helps."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.matrix import take_rows
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.objective import has_rare_event
from hornbeam.learners.auto.problem import Problem, labels_of
from hornbeam.learners.auto.teaching.additive import Additive
from hornbeam.learners.auto.teaching.columns import useful_columns
from hornbeam.learners.auto.teaching.effort import Effort
from hornbeam.learners.auto.teaching.forest import best_leaf_size, grow_forest, random_parts, scored_rows
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree

_STANDARD_ERRORS = 2.0
_SHARPNESSES = (0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0)


class Calibration(NamedTuple):
    """An average of trees is too timid on a clean table, and too bold on noise. This corrects it."""

    sharpness: float  # the power of class shares, or the factor on a centred number
    factors: np.ndarray | None  # by class: they keep its share of the whole

    @classmethod
    def of(cls, sample: Sample, out_of_bag: np.ndarray, seed: int) -> Self:
        """The one with the least Brier score or squared error."""
        places, labels, weights = scored_rows(sample, seed)
        values = np.asfortranarray(out_of_bag[places])  # Sums over a few classes are faster by columns.
        tried = [
            cls(sharpness, _factors(values**sharpness, labels, weights) if sample.target.ndim == 1 else None)
            for sharpness in _SHARPNESSES
        ]
        return min(tried, key=lambda one: _squared_error(one.apply(values), labels, weights))

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.factors is None:
            return values * self.sharpness
        shares = values**self.sharpness * self.factors
        return shares / np.einsum("rk->r", shares)[:, None]


def _factors(powers: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By iterative proportional fitting. Half a row of each class keeps a class without rows finite."""
    wanted, factors = np.einsum("r,rk->k", weights, labels) + 0.5, np.ones(labels.shape[1])
    for _ in range(5):
        factors = wanted / (np.einsum("r,rk->k", weights / (powers * factors).sum(axis=1), powers) + 0.5 / factors)
    return factors


def _squared_error(answers: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    return float(np.einsum("r,rk->", weights, (answers - labels) ** 2))


@dataclass(frozen=True, eq=False)
class Teacher:
    binning: Binning  # of all the problem's rows
    trees: list[Tree]  # on the bins
    leaf_size: int
    predictor: Predictor
    calibration: Calibration
    additive: Additive | None
    out_of_bag: np.ndarray  # by place: its answer, from those of its parts that did not learn from the row
    noise: float  # the share of the target's variance, or Brier score, that it cannot explain

    @classmethod
    def of(cls, problem: Problem, places: np.ndarray, effort: Effort, threads: int, leaf_size: int = 0) -> Self:
        """The teacher of some of a problem's rows. The others get bins and answers, and their targets are not read."""
        sample, seed = problem.part(places), problem.seed
        units = np.unique(problem.units[places], return_inverse=True)[1]
        if not units.any():
            units = np.arange(len(places))
        positions = useful_columns(sample, units, problem.positions, seed, threads)
        binning = Binning.of(problem, sample, positions, effort.guide_leaves, threads)
        binned = replace(sample, table=binning.ranked(), target=sample.target[problem.sample.rows], rows=places)

        leaf_size = leaf_size or best_leaf_size(binned, units, effort.n_trees, effort.rows_a_tree, seed, threads)
        trees, in_bag = grow_forest(binned, units, effort.n_trees, leaf_size, effort.rows_a_tree, seed, threads)
        predictor, values = _best_trees(binned, trees, in_bag, threads)
        calibration = Calibration.of(binned, values, seed)
        values, additive = calibration.apply(values), None
        if sample.width <= 2:
            random = np.random.default_rng(seed)
            parts = random_parts(units, random)
            if additive := Additive.of(binning, binned, parts, values, random):
                values = additive.corrected(values, binning.bins[places], parts)

        labels, weights = labels_of(sample), sample.weights_or_ones
        variance = _squared_error(np.average(labels, axis=0, weights=weights), labels, weights)
        noise = min(_squared_error(values, labels, weights) / variance, 1.0) if variance > 0 else 0.0
        out_of_bag = np.full((problem.n_rows, sample.width), np.nan)
        teacher = cls(binning, trees, leaf_size, predictor, calibration, additive, out_of_bag, noise)
        out_of_bag[places] = values
        if len(others := np.flatnonzero(np.isnan(out_of_bag[:, 0]))):
            out_of_bag[others] = teacher.answers(binning.bins[others], threads)
        return teacher

    def answers(self, bins: np.ndarray, threads: int) -> np.ndarray:
        """For binned rows that it did not learn from."""
        values = self.calibration.apply(self.predictor.values(self.binning.as_values(bins), threads))
        return self.additive.corrected(values, bins) if self.additive else values


def _best_trees(sample: Sample, trees: list[Tree], in_bag: np.ndarray, threads: int) -> tuple[Predictor, np.ndarray]:
    """The whole forest, or its half with exact thresholds if that is clearly better, and its out-of-bag answers.

    Random thresholds suit smooth effects. They blur a sharp step, which the tree would then copy as a staircase.
    """
    forest, columns = Predictor(trees), take_rows(sample.table.values, sample.rows)
    # A rare event's forest has no random half. With more classes, the exact half often wins only by being bolder,
    # which calibration mends.
    if sample.width > 2 or has_rare_event(sample):
        return forest, forest.values(columns, threads, without=in_bag)
    half = len(trees) // 2
    exact_trees = Predictor(trees[:half])
    exact = exact_trees.values(columns, threads, without=in_bag[:half])
    both = (exact + Predictor(trees[half:]).values(columns, threads, without=in_bag[half:])) / 2
    labels, weights = labels_of(sample), sample.weights_or_ones
    gains = weights * np.einsum("rk->r", (both - labels) ** 2 - (exact - labels) ** 2)
    if gains.sum() > _STANDARD_ERRORS * np.sqrt((gains**2).sum()):
        return exact_trees, exact
    return forest, both
