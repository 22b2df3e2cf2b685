"""AutoTree's kernels, against slow and obvious versions."""

from itertools import product

import numpy as np
import pytest

from hornbeam.growing.builders.binned.candidates import route
from hornbeam.growing.builders.binned.growth import grow
from hornbeam.growing.builders.binned.lookahead import look_ahead
from hornbeam.growing.builders.binned.records import LEAF, BinnedLimits, BinnedRows
from hornbeam.growing.builders.binned.refitting import refit
from hornbeam.learners.auto.greedy import pruning_paths
from hornbeam.model.criteria import ENTROPY, ROWS, SQUARED_ERROR, SUMS, WEIGHT
from tests import naive

pytestmark = pytest.mark.interpreted

N_BINS = np.array([7, 2, 5, 4])
IS_CATEGORY = np.array([False, False, False, True])
CASES = list(product(range(2), (0, 2, 3)))


def soft_rows(seed, n_classes, n_rows=120):
    """Rows with missing values and soft labels in sixteenths, so that sums are exact. A third are made up."""
    random = np.random.default_rng(seed)
    bins = random.integers(N_BINS + 1, size=(n_rows, len(N_BINS))).astype(np.uint16)
    signal = np.sin(bins * random.normal(size=len(N_BINS))).sum(axis=1) + random.normal(0, 0.5, n_rows)
    labels = np.rint(signal * 16)[:, None] / 16
    if n_classes:
        odds = np.exp(np.outer(signal, np.arange(n_classes)))
        labels = random.multinomial(16, odds / odds.sum(axis=1, keepdims=True)) / 16
    totals = np.column_stack((np.arange(n_rows) % 3 > 0, np.ones(n_rows), labels))
    first_cell = np.append(0, (N_BINS + 1).cumsum())
    return BinnedRows(bins, totals, first_cell, IS_CATEGORY, ENTROPY if n_classes else SQUARED_ERROR)


def limits(max_depth=9, min_rows=3, directions=(0, 0, 0, 0)):
    return BinnedLimits(max_depth, min_rows, np.array(directions, np.int64), 0.0)


def grown(data, alpha, **settings):
    return grow(data, limits(**settings), np.arange(len(data.bins)), alpha)


def cost(data, rows):
    total = data.totals[rows].sum(axis=0)
    if data.criterion == SQUARED_ERROR:
        return -(total[SUMS] ** 2) / total[WEIGHT]
    sums = total[SUMS:][total[SUMS:] > 0]
    return -sums @ np.log2(sums / total[WEIGHT])


def cost_of_tree(data, tree):
    leaves = route(data, tree)[0]
    return sum(cost(data, leaves == leaf) for leaf in np.unique(leaves))


@pytest.mark.parametrize(("seed", "n_classes"), CASES)
def test_each_columns_split_is_the_best_that_leaves_enough_real_rows(seed, n_classes):
    data = soft_rows(seed, n_classes)
    found = grown(data, 1e-6, max_depth=1, min_rows=15).root_gains
    for column in np.flatnonzero(~IS_CATEGORY):
        values = np.where(data.bins[:, column] == N_BINS[column], np.nan, data.bins[:, column])
        sides = [side for side in naive.partitions(values, False) if 15 <= data.totals[side, ROWS].sum() <= 80 - 15]
        best = min(cost(data, side) + cost(data, ~side) for side in sides)
        assert found[column] == pytest.approx(cost(data, slice(None)) - best)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_set_of_few_levels_is_the_best_of_all_sets(n_classes):
    data = soft_rows(0, n_classes)
    sides = naive.partitions(data.bins[:, 3].astype(float), True)
    best = min(cost(data, side) + cost(data, ~side) for side in sides if 0 < side.sum() < len(side))
    assert grown(data, 1e-6, max_depth=1, min_rows=1).root_gains[3] == pytest.approx(cost(data, slice(None)) - best)


@pytest.mark.parametrize(("seed", "n_classes"), CASES)
def test_costs_from_subtracted_histograms_are_those_of_the_rows(seed, n_classes):
    data = soft_rows(seed, n_classes)
    tree = grown(data, 0.3).tree
    assert tree.n_leaves > 3 and tree.cost == pytest.approx(cost_of_tree(data, tree))
    assert route(data, tree)[1][:, ROWS].min() >= 3


def test_a_split_that_gains_nothing_stays_if_its_children_gain():
    data = soft_rows(0, 2, 64)
    data.bins[:] = 0
    data.bins[:, :2] = list(product((0, 1), (0, 1))) * 16
    data.totals[:, SUMS:] = np.eye(2)[data.bins[:, 0] ^ data.bins[:, 1]]
    assert grown(data, 1.0).tree.n_leaves == 4


@pytest.mark.parametrize("direction", [-1, 1])
def test_a_constrained_column_splits_only_its_own_way(direction):
    data = soft_rows(0, 0)
    data.bins[:, 0] %= 7
    data.totals[:, SUMS] = data.bins[:, 0]
    gain = grown(data, 1.0, max_depth=1, directions=(direction, 0, 0, 0)).root_gains[0]
    assert gain > 0 if direction == 1 else gain == -np.inf


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_lookahead_lowers_the_cost_and_keeps_the_least_leaf(n_classes):
    gains = []
    for seed in range(8):
        data = soft_rows(seed, n_classes)
        greedy, better = grown(data, 1.0, max_depth=3).tree, look_ahead(data, limits(max_depth=3), 1.0, 1)
        gains.append(cost_of_tree(data, greedy) + greedy.n_leaves - cost_of_tree(data, better) - better.n_leaves)
        assert route(data, better)[1][:, ROWS].min() >= 3
    assert min(gains) > -1e-9 and max(gains) > 0


def test_refitting_moves_a_threshold_back_unless_a_leaf_would_be_too_small_or_a_rounder_one_is_cheap():
    data = soft_rows(0, 0)
    data.bins[:, 0] %= 7
    data.totals[:, SUMS] = data.bins[:, 0] > 3
    tree = grown(data, 1.0).tree
    tree.branches[0, :7] = np.arange(7) > 1

    def threshold(min_rows, costs=None):
        return np.count_nonzero(refit(data, limits(min_rows=min_rows), tree, costs).branches[0, :7] == 0)

    costs = np.where(np.arange(data.first_cell[-1]) == 3, 0.0, 100.0)
    assert (threshold(3), threshold(50), threshold(3, costs)) == (4, 2, 3)


def test_the_segments_compete_for_the_leaves():
    trees = [grown(soft_rows(seed, 2), 0.3).tree for seed in range(3)]
    paths = pruning_paths(trees)
    for n_leaves in range(3, 12):
        assert sum(path.subtree(n_leaves).n_leaves for path in paths) == n_leaves
        alphas, sizes = (np.concatenate([getattr(path, name) for path in paths]) for name in ("alphas", "sizes"))
        assert alphas[sizes <= n_leaves].min(initial=np.inf) >= alphas[sizes > n_leaves].max()
    assert all((path.subtree(10**6).nodes["column"] == LEAF).sum() == path.tree.n_leaves for path in paths)
