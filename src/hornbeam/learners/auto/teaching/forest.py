"""The teacher's trees: a random forest whose least leaf fits the table's noise."""

from dataclasses import replace
from itertools import product
from math import isqrt

import numpy as np

from hornbeam.data.matrix import take_rows
from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.objective import has_rare_event
from hornbeam.learners.auto.problem import criterion_of, labels_of, rows_at, thinned
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.runtime.threads import map_on_threads

# Whether thresholds are random, and the share of the columns that a node draws if that is more than their root.
_KINDS_FOR_CLASSES = ((False, 0.0), (False, 0.33), (True, 0.25), (True, 0.5))
_KINDS_FOR_EVENTS = ((False, 0.33),) * 4  # Random thresholds blur the few steps that a rare event's risk has.
_KINDS_FOR_NUMBERS = ((False, 0.33), (False, 0.66), (True, 0.5), (True, 1.0))
_FEWEST_DRAWN = 2  # A node that draws one column has no choice, and splits on noise as readily as on a real effect.
PARTS = 4  # A tree leaves out one of this many parts of the rows, so every row is out of bag equally often.
TREES_A_ROUND = len(_KINDS_FOR_CLASSES) * PARTS
_ROWS_A_PILOT_TREE = 6000
_LEAF_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)
_CELLS_SCORED = 30_000
_VARIANCE_WEIGHT = 2  # A row's label comes from only some of the trees, so their variance counts for more.


def random_parts(units: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's part. `units` are codes from 0 up, and the rows of one unit stay together."""
    return random.permutation(units.max() + 1)[units] % PARTS


def grow_forest(
    sample: Sample, units: np.ndarray, n_trees: int, leaf_size: int, rows_a_tree: int, seed: int, threads: int
) -> tuple[list[Tree], np.ndarray]:
    """The trees, and as (trees, rows) the rows that each may not be asked about. Random ones come last."""
    n_columns = len(sample.table.columns)
    if sample.target.ndim == 2:
        kinds = _KINDS_FOR_NUMBERS
    else:
        kinds = _KINDS_FOR_EVENTS if has_rare_event(sample) else _KINDS_FOR_CLASSES

    def grow_kind(kind: int) -> tuple[list[Tree], np.ndarray]:
        is_random, share = kinds[kind]
        limits = GrowthLimits(
            criterion_of(sample),
            min_rows_leaf=leaf_size,
            columns_drawn=max(isqrt(n_columns), round(share * n_columns), min(_FEWEST_DRAWN, n_columns)),
            level_penalties=(1.0,) * n_columns,
            random_splits=is_random,
            redraws_constants=True,
        )
        random = np.random.default_rng([seed, kind])
        parts = [random_parts(units, random) for _ in range(n_trees // TREES_A_ROUND)]
        in_bag = np.array([part != left_out for part, left_out in product(parts, range(PARTS))])
        bags = (_bag(rows_at(sample, np.flatnonzero(members)), rows_a_tree, random) for members in in_bag)
        return grow_each(sample, ((bag, int(random.integers(2**62))) for bag in bags), limits), in_bag

    grown = map_on_threads(grow_kind, range(len(kinds)), threads)
    return [tree for trees, _ in grown for tree in trees], np.vstack([in_bag for _, in_bag in grown])


def _bag(sample: Sample, most: int, random: np.random.Generator) -> Sample:
    places, weights = thinned(sample, most, random)
    return replace(sample, rows=sample.rows[places], weights=weights)


def scored_rows(sample: Sample, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Enough rows to choose a setting by: their places, labels and weights."""
    places, weights = thinned(sample, _CELLS_SCORED // max(sample.width, 2), np.random.default_rng(seed))
    return places, labels_of(rows_at(sample, places)), weights


def best_leaf_size(sample: Sample, units: np.ndarray, n_trees: int, rows_a_tree: int, seed: int, threads: int) -> int:
    """The least leaf that gives the best out-of-bag Brier score or squared error, judged from one small forest.

    A larger leaf is imitated by stopping each row at its last node of that size. The product of two different trees'
    errors estimates the error of an endless forest, without the variance that would favour large leaves in a small one.
    """
    trees, in_bag = grow_forest(
        sample, units, TREES_A_ROUND, 1, min(rows_a_tree // 2, _ROWS_A_PILOT_TREE), seed, threads
    )
    places, labels, weights = scored_rows(sample, seed)
    all_ends = Predictor(trees).ends(take_rows(sample.table.values, sample.rows[places]))
    sums, squares = np.zeros((len(_LEAF_SIZES), *labels.shape)), np.zeros(len(_LEAF_SIZES))
    for tree, ends, is_drawn in zip(trees, all_ends, in_bag[:, places], strict=True):
        (asked,) = np.nonzero(~is_drawn)
        ends, own_labels, own_weights = ends[asked], labels[asked], weights[asked]
        for step, size in enumerate(_LEAF_SIZES):
            while (is_small := (tree.n_rows[ends] < size) & (ends > 0)).any():
                ends[is_small] = tree.parent[ends[is_small]]
            errors = tree.value[ends] - own_labels
            sums[step, asked] += errors
            squares[step] += np.einsum("r,rk,rk", own_weights, errors, errors)
    n_asked = TREES_A_ROUND // PARTS
    endless = (np.einsum("r,srk,srk->s", weights, sums, sums) - squares) / (n_asked * (n_asked - 1))
    variance = squares / n_asked - endless
    return _LEAF_SIZES[int(np.argmin(endless + variance * _VARIANCE_WEIGHT / n_trees))]
