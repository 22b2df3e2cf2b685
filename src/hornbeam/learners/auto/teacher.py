"""The forest that AutoTree learns from. Its leaves and the sharpness of its answers fit the table's noise."""

from dataclasses import dataclass, replace
from itertools import product
from math import isqrt
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.matrix import take_rows
from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.model.criteria import ENTROPY, SQUARED_ERROR
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.runtime.threads import map_on_threads

# Whether thresholds are random, and the share of the columns that a node draws if that is more than their root.
_KINDS_FOR_CLASSES = ((False, 0.0), (True, 0.25), (False, 0.33), (True, 0.5))
_KINDS_FOR_NUMBERS = ((False, 0.33), (True, 0.5), (False, 0.66), (True, 1.0))
_PARTS = 4  # A tree leaves out one of this many parts of the rows, so every row is out of bag equally often.
TREES_A_ROUND = len(_KINDS_FOR_CLASSES) * _PARTS
_ROWS_A_TREE = 30_000
_ROWS_A_PILOT_TREE = 6000
_LEAF_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)
_SHARPNESSES = (0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0)
_CELLS_SCORED = 50_000
_VARIANCE_WEIGHT = 2


def labels_of(sample: Sample, places: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The targets as a model's values: for classes, a 1 in the row's own class."""
    target = sample.target[sample.rows[places]]
    return np.eye(sample.width)[target] if target.ndim == 1 else target


def grow_forest(
    sample: Sample, units: np.ndarray, n_trees: int, leaf_size: int, rows_a_tree: int, seed: int, threads: int
) -> tuple[list[Tree], np.ndarray]:
    """The trees, and as (trees, rows) the rows that each may not be asked about. Rows of one unit stay together."""
    n_rows, n_columns = len(sample.rows), len(sample.table.columns)
    classifies = sample.target.ndim == 1
    units = np.unique(units, return_inverse=True)[1]
    if not units.any():
        units = np.arange(n_rows)

    def grow_kind(kind: int) -> tuple[list[Tree], np.ndarray]:
        random_cuts, share = (_KINDS_FOR_CLASSES if classifies else _KINDS_FOR_NUMBERS)[kind]
        limits = GrowthLimits(
            ENTROPY if classifies else SQUARED_ERROR,
            min_rows_leaf=leaf_size,
            columns_drawn=max(isqrt(n_columns), round(share * n_columns)),
            level_penalty=1.0,
            random_cuts=random_cuts,
        )
        random = np.random.default_rng([seed, kind])
        parts = [random.permutation(units.max() + 1)[units] % _PARTS for _ in range(n_trees // TREES_A_ROUND)]
        in_bag = np.array([part != left_out for part, left_out in product(parts, range(_PARTS))])
        bags = (_thinned(sample, members, rows_a_tree, random) for members in in_bag)
        return grow_each(sample, ((bag, int(random.integers(2**62))) for bag in bags), limits), in_bag

    kinds = map_on_threads(grow_kind, range(len(_KINDS_FOR_CLASSES)), threads)
    return [tree for trees, _ in kinds for tree in trees], np.vstack([in_bag for _, in_bag in kinds])


def _thinned(sample: Sample, members: np.ndarray, most: int, random: np.random.Generator) -> Sample:
    (places,) = members.nonzero()
    if len(places) > most:
        places = np.sort(random.choice(places, most, replace=False))
    return replace(sample, rows=sample.rows[places], weights=sample.weights_or_ones[places])


def _scored_places(sample: Sample, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(sample.rows))[: _CELLS_SCORED // max(sample.width, 2)]


def best_leaf_size(sample: Sample, units: np.ndarray, n_trees: int, seed: int, threads: int) -> int:
    """The least leaf that gives the best out-of-bag Brier score or squared error, judged from one small forest.

    A larger leaf is imitated by stopping each row at its last node of that size. The product of two different trees'
    errors estimates the error of an endless forest, without the variance that would favour large leaves in a small one.
    """
    trees, in_bag = grow_forest(sample, units, TREES_A_ROUND, 1, _ROWS_A_PILOT_TREE, seed, threads)
    places = _scored_places(sample, seed)
    labels, weights = labels_of(sample, places), sample.weights_or_ones[places]
    all_ends = Predictor(trees).ends(take_rows(sample.table.values, sample.rows[places]))
    sums, squares = np.zeros((len(_LEAF_SIZES), *labels.shape)), np.zeros(len(_LEAF_SIZES))
    for tree, ends, is_asked in zip(trees, all_ends, ~in_bag[:, places], strict=True):
        ends, own_labels = ends[is_asked], labels[is_asked]
        for step, size in enumerate(_LEAF_SIZES):
            while (is_small := (tree.n_rows[ends] < size) & (ends > 0)).any():
                ends[is_small] = tree.parent[ends[is_small]]
            errors = tree.value[ends] - own_labels
            sums[step, is_asked] += errors
            squares[step] += np.einsum("r,rk,rk", weights[is_asked], errors, errors)
    n_asked = TREES_A_ROUND // _PARTS
    endless = (np.einsum("r,srk,srk->s", weights, sums, sums) - squares) / (n_asked * (n_asked - 1))
    variance = squares / n_asked - endless
    return _LEAF_SIZES[int(np.argmin(endless + variance * _VARIANCE_WEIGHT / n_trees))]


class Calibration(NamedTuple):
    """An average of trees is too timid on a clean table, and too bold on noise. This corrects it."""

    sharpness: float  # the power of class shares, or the factor on a centred number
    factors: np.ndarray | None  # by class: they keep its share of the whole

    @classmethod
    def of(
        cls, sharpness: float, values: np.ndarray, labels: np.ndarray, weights: np.ndarray, classifies: bool
    ) -> Self:
        if not classifies:
            return cls(sharpness, None)
        powers, wanted = values**sharpness, np.einsum("r,rk->k", weights, labels) + 0.5
        factors = np.ones(len(wanted))
        for _ in range(5):  # iterative proportional fitting
            factors = wanted / (np.einsum("r,rk->k", weights / (powers * factors).sum(axis=1), powers) + 0.5 / factors)
        return cls(sharpness, factors)

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.factors is None:
            return values * self.sharpness
        shares = values**self.sharpness * self.factors
        return shares / shares.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Teacher:
    trees: list[Tree]
    predictor: Predictor
    calibration: Calibration
    out_of_bag: np.ndarray  # its answer for each row of its sample, by the trees that did not draw the row
    noise: float  # the share of the target's variance, or Brier score, that it cannot explain

    @classmethod
    def of(cls, sample: Sample, units: np.ndarray, n_trees: int, leaf_size: int, seed: int, threads: int) -> Self:
        trees, in_bag = grow_forest(sample, units, n_trees, leaf_size, _ROWS_A_TREE, seed, threads)
        predictor = Predictor(trees)
        values = predictor.values(take_rows(sample.table.values, sample.rows), threads, without=in_bag)
        places = _scored_places(sample, seed)
        scored, labels, weights = values[places], labels_of(sample, places), sample.weights_or_ones[places]
        tried = [Calibration.of(one, scored, labels, weights, sample.target.ndim == 1) for one in _SHARPNESSES]
        losses = np.array([np.einsum("r,rk->", weights, (one.apply(scored) - labels) ** 2) for one in tried])
        calibration = tried[int(losses.argmin())]
        noise = float(losses.min() / losses[0]) if losses[0] > 0 else 0.0
        return cls(trees, predictor, calibration, calibration.apply(values), noise)

    def answers(self, columns: Columns, threads: int) -> np.ndarray:
        return self.calibration.apply(self.predictor.values(columns, threads))
