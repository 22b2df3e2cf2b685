"""Whole trees: against scikit-learn's, and under changes that must not matter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import tree as sk

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.growing.builders import workspace
from tests import naive
from tests.versions import differs_in_old_scikit_learn

LIMITS = [
    {"max_depth": 4},
    {"min_samples_leaf": 12},
    {"min_samples_leaf": 0.04},
    {"min_samples_split": 60},
    {"min_samples_split": 0.2},
    {"min_weight_fraction_leaf": 0.03},
    {"max_leaf_nodes": 13},
    {"max_leaf_nodes": 9, "max_depth": 4},
    {"min_impurity_decrease": 0.006},
    {"ccp_alpha": 0.008},
]


def grown(kind, X, y, weights=None, **settings):
    return kind(**settings).fit(X, y, weights).model_.trees[0]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_the_tree_is_scikit_learns_where_nothing_ties(criterion, limits):
    random = np.random.default_rng(1)
    X = random.normal(size=(600, 5)).astype(np.float32)
    is_number = criterion == "squared_error"
    y = naive.random_target(random, X, None if is_number else 3)
    # Sums of these weights are exact. With others, scikit-learn's rounding makes it split pure nodes.
    weights = random.integers(2**19, 2**21, 600) / 2**20
    ours, theirs = (
        kind(criterion=criterion, **limits).fit(X, y, weights)
        for kind in (
            (DecisionTreeRegressor, sk.DecisionTreeRegressor)
            if is_number
            else (DecisionTreeClassifier, sk.DecisionTreeClassifier)
        )
    )
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    answer = "predict" if is_number else "predict_proba"
    np.testing.assert_allclose(getattr(ours, answer)(X), getattr(theirs, answer)(X), atol=1e-12)
    np.testing.assert_array_equal(ours.decision_path(X).sum(axis=1), theirs.decision_path(X).sum(axis=1))


@differs_in_old_scikit_learn
def test_thresholds_importances_and_missing_values_are_scikit_learns():
    random = np.random.default_rng(2)
    X, fresh = random.normal(size=(2, 2000, 6)).astype(np.float32)
    X[:, :3][random.random((2000, 3)) < 0.1] = np.nan
    fresh[random.random(fresh.shape) < 0.1] = np.nan
    y = naive.random_target(random, X)
    ours = DecisionTreeRegressor(min_samples_leaf=25).fit(X, y)
    theirs = sk.DecisionTreeRegressor(min_samples_leaf=25).fit(X, y)
    np.testing.assert_allclose(ours.predict(fresh), theirs.predict(fresh))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.5, 2: 0.25}])
def test_class_weights_are_scikit_learns(class_weight):
    random = np.random.default_rng(3)
    X = random.normal(size=(500, 4)).astype(np.float32)
    y, weights = np.minimum(naive.random_target(random, X, 5), 2), random.uniform(1, 2, 500)
    ours, theirs = (
        kind(class_weight=class_weight, max_depth=3).fit(X, y, weights).predict_proba(X)
        for kind in (DecisionTreeClassifier, sk.DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    "settings", [{}, {"max_features": 3}, {"max_leaf_nodes": 300}, {"min_samples_leaf": 4}], ids=str
)
@pytest.mark.parametrize("n_classes", [None, 4])
def test_threads_change_nothing(settings, n_classes):
    random = np.random.default_rng(4)
    frame, matrix, _ = naive.random_table(random, 50_000, 12, max_levels=20)
    y, weights = naive.random_target(random, matrix, n_classes), random.lognormal(sigma=4, size=50_000)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    alone, *shared = (grown(kind, frame, y, weights, n_jobs=n, random_state=0, **settings) for n in (1, 2, 5))
    assert all(naive.same_tree(alone, tree) for tree in shared)


@pytest.mark.parametrize("n_classes", [None, 2, 3])
@given(seed=st.integers(0, 10**6))
def test_weights_are_repeats_in_any_order(n_classes, seed):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, 70)
    y, repeats = naive.random_target(random, matrix, n_classes), random.integers(1, 4, 70)
    rows = random.permutation(np.repeat(np.arange(70), repeats))
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    weighted, repeated = kind().fit(frame, y, repeats * 0.1), kind().fit(frame[rows], y[rows])
    np.testing.assert_array_equal(weighted.model_.trees[0].tests.threshold, repeated.model_.trees[0].tests.threshold)
    np.testing.assert_array_equal(weighted.apply(frame), repeated.apply(frame))


@given(seed=st.integers(0, 10**6), x_scale=st.sampled_from([1e-300, 1e300]), y_scale=st.sampled_from([1e-200, 1e140]))
def test_units_change_nothing(seed, x_scale, y_scale):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 3))
    y, weights = naive.random_target(random, X), random.uniform(1, 2, 60)
    plain = DecisionTreeRegressor(max_depth=4).fit(X, y, weights)
    scaled = DecisionTreeRegressor(max_depth=4).fit(X * x_scale, y * y_scale, weights * x_scale)
    np.testing.assert_allclose(scaled.predict(X * x_scale) / y_scale, plain.predict(X))


@pytest.mark.parametrize(
    "settings", [{}, {"max_leaf_nodes": 60}, {"missing": "surrogate", "min_samples_leaf": 3}], ids=str
)
@pytest.mark.parametrize("n_classes", [None, 2, 9])
def test_totals_by_subtraction_give_the_same_tree(settings, n_classes, monkeypatch):
    random = np.random.default_rng(7)
    frame, matrix, _ = naive.random_table(random, 20_000, 11, max_levels=9)
    y, weights = naive.random_target(random, matrix, n_classes), random.integers(1, 4, 20_000)
    if n_classes is None:  # A huge offset, and a spread that shrinks by many digits on the way down.
        y = 1e9 + y * np.where(np.nan_to_num(matrix[:, 0]) > 0, 1e-4, 1e4)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    subtracted = [grown(kind, frame, y, given, **settings) for given in (None, weights)]
    monkeypatch.setattr(workspace, "_MIN_ROWS_SUBTRACTED", 10**9)
    assert all(
        map(naive.same_tree, subtracted, [grown(kind, frame, y, given, **settings) for given in (None, weights)])
    )


def test_without_weights_the_least_share_of_a_leaf_holds_to_the_last_digit():
    X, y = np.arange(30)[:, None], np.arange(30) < 9
    sizes = [grown(DecisionTreeClassifier, X, y, min_weight_fraction_leaf=share).n_rows[1] for share in (0.3, 0.1 * 3)]
    assert sizes == [9, 10]


def test_of_equal_columns_the_first_wins():
    random = np.random.default_rng(5)
    x = random.normal(size=3000)
    tree = grown(DecisionTreeRegressor, np.column_stack((x, -x, np.exp(x))), np.sin(3 * x) + random.normal(size=3000))
    assert set(tree.tests.column) == {-1, 0}


def test_a_depth_limit_does_not_change_the_columns_drawn_above_it():
    random = np.random.default_rng(6)
    X = random.normal(size=(400, 30))
    y = naive.random_target(random, X, 2)
    short, tall, other = (
        grown(DecisionTreeClassifier, X, y, max_features=2, max_depth=depth, random_state=seed)
        for depth, seed in ((3, 0), (None, 0), (3, 1))
    )
    inner = np.flatnonzero(short.n_children)
    np.testing.assert_array_equal(short.tests.threshold[inner], tall.tests.threshold[inner])
    assert not naive.same_tree(short, other)


def test_every_column_is_drawn_about_equally_often():
    X = np.tile(np.arange(40.0)[:, None], 5)
    roots = [
        grown(DecisionTreeClassifier, X, X[:, 0] > 20, max_features=2, random_state=seed).tests.column[0]
        for seed in range(500)
    ]
    assert np.bincount(roots).min() > 70


def test_drawing_goes_on_past_constant_columns():
    X = np.zeros((30, 50))
    X[:, 37] = np.arange(30)
    y = np.arange(30) % 3
    assert DecisionTreeClassifier(max_features=1).fit(X, y).score(X, y) == 1
