"""Every split scores as well as a brute-force search."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from tests import naive

TASKS = [("gini", 2), ("gini", 5), ("entropy", 2), ("entropy", 4), ("squared_error", None)]


def tree_for(criterion, **settings):
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return kind(criterion=criterion, **settings)


def check_every_node(estimator, frame, matrix, kinds, y, weights):
    criterion, tree = estimator.criterion, estimator.model_.trees[0]
    min_weight = estimator.min_weight_fraction_leaf * weights.sum()
    reached = naive.rows_by_node(estimator, frame)
    for node, rows in enumerate(reached):
        target, weight = y[rows], weights[rows]
        cost = naive.cost(target, weight, criterion)
        assert tree.n_rows[node] == rows.sum()
        assert tree.weight[node] == pytest.approx(weight.sum())
        assert tree.impurity[node] * weight.sum() == pytest.approx(cost, abs=1e-9)
        if tree.node_depth[node] == estimator.max_depth:
            continue
        gains = [
            naive.gain(target, weight, left, criterion)
            for column, is_category in enumerate(kinds)
            for left in naive.partitions(matrix[rows, column], is_category)
            if min(left.sum(), (~left).sum()) >= estimator.min_samples_leaf
            and min(weight[left].sum(), weight[~left].sum()) >= min_weight * (1 - 1e-12)
        ]
        if tree.n_children[node]:
            chosen = naive.gain(target, weight, reached[tree.first_child[node]][rows], criterion)
            assert chosen == pytest.approx(max(gains), abs=1e-9 * cost)
        else:
            assert not gains or len(set(target)) == 1


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([2, 7, 30, 90]),
    weighted=st.booleans(),
    min_rows=st.sampled_from([1, 1, 2, 6]),
    min_share=st.sampled_from([0.0, 0.0, 0.05]),
)
def test_small_tables(criterion, n_classes, seed, n_rows, weighted, min_rows, min_share):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, n_rows, 3, max_levels=5)
    y = naive.random_target(random, matrix, n_classes)
    weights = random.uniform(0.1, 3, n_rows) if weighted else np.ones(n_rows)
    estimator = tree_for(criterion, min_samples_leaf=min_rows, min_weight_fraction_leaf=min_share, max_depth=5)
    estimator.fit(frame, y, weights if weighted else None)
    check_every_node(estimator, frame, matrix, kinds, y, weights)


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("seed", range(4))
def test_nodes_large_enough_to_leap_through(criterion, n_classes, seed):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, 700, 5)
    y = naive.random_target(random, matrix, n_classes)
    weights = random.lognormal(size=700) if seed % 2 else np.ones(700)
    estimator = tree_for(criterion, max_depth=3, min_samples_leaf=1 + 20 * (seed // 2))
    check_every_node(estimator.fit(frame, y, weights if seed % 2 else None), frame, matrix, kinds, y, weights)


@pytest.mark.parametrize(("criterion", "n_classes"), [("gini", 2), ("entropy", 2), ("squared_error", None)])
@pytest.mark.parametrize("seed", range(12))
def test_many_levels_stay_exact_under_a_minimum_leaf(criterion, n_classes, seed):
    random = np.random.default_rng(seed)
    levels = np.repeat(np.arange(14), random.choice([1, 1, 2, 3, 9], 14))
    y = random.standard_cauchy(14)[levels] + random.normal(size=len(levels))
    y = y if n_classes is None else (y > np.quantile(y, 0.8)).astype(int)
    minimum = int(random.integers(2, len(y) // 2))
    tree = tree_for(criterion, max_depth=1, min_samples_leaf=minimum, categorical_features=[0])
    left = tree.fit(levels[:, None], y).apply(levels[:, None]) == 1

    sides = (np.arange(1, 1 << 13)[:, None] >> levels & 1).astype(bool)
    sides = sides[np.minimum(sides.sum(axis=1), (~sides).sum(axis=1)) >= minimum]
    ones = np.ones(len(y))
    # Gain is convex in a side's sum, so for each size only the extreme sums can be best.
    sums, sizes = sides @ y, sides.sum(axis=1)
    extremes = [
        sides[sizes == size][pick(sums[sizes == size])] for size in set(sizes) for pick in (np.argmin, np.argmax)
    ]
    best = max(naive.gain(y, ones, side, criterion) for side in extremes)
    assert naive.gain(y, ones, left, criterion) == pytest.approx(best)


@pytest.mark.parametrize(("criterion", "n_classes"), [("gini", 2), ("squared_error", None)])
@pytest.mark.parametrize("seed", range(8))
def test_screening_a_drawn_column_finds_the_same_cuts_as_its_list(criterion, n_classes, seed):
    random = np.random.default_rng(seed)
    X = np.zeros((5000, 6))
    X[:, 0] = random.normal(size=5000).round(2 + seed % 3)
    y = naive.random_target(random, X * 3, n_classes) if seed < 6 else random.random(5000) < 0.03
    weights = random.lognormal(size=5000) if seed % 2 else None
    limits = {"min_samples_leaf": 1 + 30 * (seed // 2 % 2), "min_weight_fraction_leaf": 0.002 * (seed % 3 == 0)}
    drawn, listed = (tree_for(criterion, max_features=count, **limits).fit(X, y, weights) for count in (1, None))
    assert naive.same_tree(drawn.model_.trees[0], listed.model_.trees[0])


@pytest.mark.parametrize("n_rows", [31, 32, 33, 64, 257, 9000])
@pytest.mark.parametrize("place", [1, 16, -1])
def test_screening_finds_a_cut_at_either_end_of_a_column_and_between_two_blocks(n_rows, place):
    X = np.zeros((n_rows, 6))
    X[:, 0] = np.random.default_rng(0).permutation(n_rows)
    n_left = place % n_rows
    tree = DecisionTreeClassifier(max_features=1, random_state=0).fit(X, X[:, 0] < n_left).model_.trees[0]
    assert tree.n_leaves == 2 and tree.tests.threshold[0] == n_left - 0.5


def test_twelve_levels_and_many_classes_are_enumerated():
    random = np.random.default_rng(0)
    levels, y = random.integers(0, 12, 150), random.integers(0, 5, 150)
    matrix = levels[:, None].astype(float)
    tree = DecisionTreeClassifier(max_depth=1, categorical_features=[0]).fit(matrix, y)
    check_every_node(tree, matrix, matrix, [True], y, np.ones(150))


def test_many_levels_and_many_classes_find_the_real_grouping():
    random = np.random.default_rng(0)
    levels = random.integers(0, 300, 9000)
    family = random.permutation(300) % 2
    y = np.where(family[levels], random.choice([0, 2, 4], 9000), random.choice([1, 3, 5], 9000))
    frame = pl.DataFrame({"town": [f"t{level}" for level in levels]})
    left = DecisionTreeClassifier(max_depth=1).fit(frame, y).apply(frame) == 1
    assert len(set(zip(left, family[levels], strict=True))) == 2


@pytest.mark.parametrize("seed", range(10))
def test_gain_ratio_cuts_by_gain_and_picks_the_column_by_ratio(seed):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(80, 5))
    y, ones = naive.random_target(random, matrix, 3), np.ones(80)
    ratios = []
    for column in matrix.T:
        left = max(naive.partitions(column, False), key=lambda side: naive.gain(y, ones, side, "entropy"))
        ratios.append(naive.gain(y, ones, left, "entropy") / naive.cost(left.astype(int), ones, "entropy"))
    tree = DecisionTreeClassifier(criterion="gain_ratio", max_depth=1).fit(matrix, y)
    assert tree.feature_importances_.argmax() == np.argmax(ratios)
