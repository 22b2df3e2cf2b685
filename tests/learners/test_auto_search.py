"""AutoTree's kernels, against slow and obvious versions."""

from itertools import product

import numpy as np
import pytest

from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import ENTROPY, GINI
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.effort import Effort
from hornbeam.learners.auto.growth import grow
from hornbeam.learners.auto.lesson import Lesson, standardised
from hornbeam.learners.auto.records import LEAF, REAL, WEIGHT
from hornbeam.learners.auto.search import Search
from hornbeam.learners.auto.sizing import best_subtree
from hornbeam.learners.auto.tidying import node_sums, tidy
from hornbeam.learners.training import prepare
from tests import naive


def training_of(seed, n_classes):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, 150, 5)
    return prepare(frame, naive.random_target(random, matrix, n_classes or 5), classify=n_classes > 0), matrix


def pool_of(seed, n_classes):
    training, _ = training_of(seed, n_classes)
    sample = standardised(Sample(training.table, training.target, training.width, training.all_rows(), None))[0]
    return Lesson.of(sample, sample.rows, Effort.of(sample)._replace(n_extra=400), seed, 1).pool


def purity(sums, classifies):
    total = sums[:, WEIGHT:].sum(axis=0)
    return total[total > 0] @ np.log(total[total > 0] / total.sum()) if classifies else total[1] ** 2 / total[0]


@pytest.mark.parametrize(("seed", "n_classes"), list(product(range(4), (0, 2, 3))))
def test_each_ordered_columns_split_is_the_best(seed, n_classes):
    pool = pool_of(seed, n_classes)
    found = grow(pool, np.arange(len(pool.codes)), 1e-6, 1).purities
    for column in np.flatnonzero(~pool.is_category):
        codes = pool.codes[:, column]
        values = np.where(codes == np.diff(pool.first_cell)[column] - 1, np.nan, codes)
        best = max(
            purity(pool.sums[side], pool.classifies) + purity(pool.sums[~side], pool.classifies)
            for side in naive.partitions(values, False)
            if pool.sums[side, REAL].any() and pool.sums[~side, REAL].any()
        )
        assert found[column] == pytest.approx(best)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_search_lowers_the_cost_and_leaves_real_rows_in_every_leaf(n_classes):
    gains = []
    for seed in range(5):
        search = Search(pool_of(seed, n_classes), 100, 1e7, 1)
        greedy = search.greedy(0.002)
        better = search.improved(greedy, 0.002)
        gains.append(greedy.cost - better.cost)
        np.testing.assert_array_equal(better.sums, node_sums(search.pool, better.draft))
        assert better.sums[:, REAL].min() >= 1
    assert min(gains) > -1e-12 and max(gains) > 0


@pytest.mark.parametrize("seed", range(4))
def test_the_leaves_under_a_limit_are_the_best_of_all_subtrees(seed):
    pool = pool_of(seed, 0)
    tree = Search(pool, 4, 0, 1).greedy(1e-4)
    nodes, subtrees = tree.draft.nodes, {}
    for index, node in reversed(list(enumerate(nodes))):
        pairs = () if node["column"] == LEAF else product(subtrees[node["child"]], subtrees[node["child"] + 1])
        subtrees[index] = [(1, node["risk"]), *((a[0] + b[0], a[1] + b[1]) for a, b in pairs)]
    for limit in range(2, 10):
        found = tidy(pool, best_subtree(tree, limit), 0.0)
        assert found.n_leaves <= limit
        assert found.cost == pytest.approx(min(risk for leaves, risk in subtrees[0] if leaves <= limit))


@pytest.mark.parametrize(("seed", "criterion"), list(product(range(3), (GINI, ENTROPY))))
def test_the_main_engine_takes_soft_labels_as_weighted_copies_of_a_row(seed, criterion):
    random = np.random.default_rng(seed)
    X, shares = random.normal(size=(60, 3)), random.dirichlet(np.ones(3), 60)
    table = prepare(X, np.zeros(60), classify=False).table
    tree = grow_binary(Sample(table, shares, 3, np.arange(60), None), GrowthLimits(criterion, max_depth=1))
    labels, name = np.tile(np.arange(3), 60), "gini" if criterion == GINI else "entropy"

    def gain(side):
        return naive.gain(labels, shares.ravel(), side.repeat(3), name)

    best = max(gain(column <= value) for column in X.T for value in np.sort(column)[:-1])
    assert gain(X[:, tree.tests.column[0]] <= tree.tests.threshold[0]) == pytest.approx(best)
