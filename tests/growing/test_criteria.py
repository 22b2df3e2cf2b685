"""Absolute error, Poisson deviance, several outputs, monotonic constraints and sparse matrices."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import tree as sk

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, RandomForestRegressor
from tests import naive
from tests.versions import differs_in_old_scikit_learn


def twins(classify, **settings):
    name = "DecisionTreeClassifier" if classify else "DecisionTreeRegressor"
    return getattr(hornbeam, name)(**settings), getattr(sk, name)(**settings)


def numbers(seed=0, n_rows=500):
    random = np.random.default_rng(seed)
    return random, random.normal(size=(n_rows, 4)).astype(np.float32), random.integers(2**19, 2**21, n_rows) / 2**20


def absolute_cost(y, weights):
    return min(weights @ np.abs(y - median) for median in y)


@given(seed=st.integers(0, 10**6), weighted=st.booleans(), min_rows=st.sampled_from([1, 4]))
def test_absolute_error_finds_the_best_threshold(seed, weighted, min_rows):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, 30, 3)
    y, weights = naive.random_target(random, matrix).round(1), random.lognormal(size=30) if weighted else np.ones(30)
    fitted = DecisionTreeRegressor(criterion="absolute_error", max_depth=2, min_samples_leaf=min_rows)
    tree = fitted.fit(frame, y, weights if weighted else None).model_.trees[0]
    for node, rows in enumerate(naive.rows_by_node(fitted, frame)):
        cost = absolute_cost(y[rows], weights[rows])
        assert tree.n_rows[node] == rows.sum() and tree.impurity[node] * tree.weight[node] == pytest.approx(cost)
        assert weights[rows] @ np.abs(y[rows] - tree.value[node]) == pytest.approx(cost)
        for column in np.flatnonzero(~np.array(kinds)) if tree.n_children[node] else ():
            for left in naive.partitions(matrix[rows, column], False):
                if min(left.sum(), (~left).sum()) >= min_rows:
                    sides = sum(absolute_cost(y[rows][side], weights[rows][side]) for side in (left, ~left))
                    assert (tree.impurity * tree.weight)[tree.parent == node].sum() <= sides + 1e-9


def test_absolute_error_parts_levels_by_their_medians_despite_an_outlier():
    X, y = [[level] for level in "abcd" * 5], np.tile([1.0, 9, 1, 9], 5)
    y[0] = 1e6
    assert list(DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(X, y).predict(X[:4])) == [1, 9, 1, 9]


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize(
    "criterion", ["squared_error", pytest.param("absolute_error", marks=differs_in_old_scikit_learn), "poisson"]
)
def test_regression_is_scikit_learns(criterion, n_outputs):
    random, X, weights = numbers()
    y = np.exp([naive.random_target(random, X) for _ in range(n_outputs)]).T.squeeze()
    ours, theirs = (tree.fit(X, y, weights) for tree in twins(False, criterion=criterion, min_samples_leaf=15))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(np.sort(ours.tree_.impurity), np.sort(theirs.tree_.impurity))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_counts_with_many_zeros_are_scikit_learns_and_never_predicted_as_zero():
    random, X, weights = numbers()
    y = random.poisson(np.exp(X[:, 0] - 1))
    ours, theirs = (tree.fit(X, y, weights) for tree in twins(False, criterion="poisson", min_samples_split=25))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    assert ours.predict(X).min() > 0


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("class_weight", [None, "balanced", [{"0": 2, "1": 1}, {"0": 1, "1": 1, "2": 4}]], ids=str)
def test_several_targets_of_classes_are_scikit_learns(criterion, class_weight, tmp_path):
    random, X, weights = numbers(1)
    y = np.column_stack([naive.random_target(random, X, n) for n in (2, 3)]).astype(str).astype(object)
    settings = {"criterion": criterion, "min_impurity_decrease": 0.004, "min_samples_leaf": 10}
    ours, theirs = twins(True, **settings, class_weight=class_weight)
    if isinstance(class_weight, list):
        theirs.set_params(class_weight=None).fit(X, y, weights * (1 + (y[:, 0] == "0")) * (1 + 3 * (y[:, 1] == "2")))
    else:
        theirs.fit(X, y, weights)
    hornbeam.save(ours.fit(X, y, weights), tmp_path / "model")
    loaded = hornbeam.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(X), theirs.predict(X))
    np.testing.assert_allclose(np.hstack(loaded.predict_proba(X)), np.hstack(theirs.predict_proba(X)), atol=1e-12)
    np.testing.assert_allclose(np.sort(loaded.tree_.impurity), np.sort(theirs.tree_.impurity), atol=1e-12)
    assert loaded.n_classes_ == [2, 3] and loaded.class_weight == class_weight


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
def test_monotonic_trees_are_scikit_learns(criterion):
    random, X, weights = numbers(2)
    classify = criterion in ("gini", "entropy")
    y = X[:, 0] - X[:, 1] + np.sin(3 * X[:, 2]) + random.normal(size=500)
    settings = {
        "criterion": criterion,
        "monotonic_cst": [1, -1, 1, 0],
        "min_samples_leaf": 20,
        "min_impurity_decrease": 1e-9,
    }
    ours, theirs = (tree.fit(X, y > 0 if classify else np.exp(y / 3), weights) for tree in twins(classify, **settings))
    answer = "predict_proba" if classify else "predict"
    np.testing.assert_allclose(getattr(ours, answer)(X), getattr(theirs, answer)(X), atol=1e-12)


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeRegressor(),
        DecisionTreeRegressor(criterion="absolute_error", max_leaf_nodes=40),
        DecisionTreeRegressor(splitter="random"),
        DecisionTreeClassifier(prune="cv"),
        RandomForestRegressor(5, max_features=1),
    ],
    ids=repr,
)
def test_answers_never_fall_as_a_constrained_column_rises(estimator):
    random = np.random.default_rng(3)
    frame, matrix, _ = naive.random_table(random, 3000, 6)
    x = random.normal(size=3000)
    y = naive.random_target(random, np.column_stack((matrix, 3 * x))) + x
    frame = frame.with_columns(x=x)
    classifies = isinstance(estimator, DecisionTreeClassifier)
    estimator.set_params(monotonic_cst={"x": 1}, random_state=0).fit(frame, y > 0 if classifies else y)
    answer = (lambda X: estimator.predict_proba(X)[:, 1]) if classifies else estimator.predict
    answers = [answer(frame.with_columns(x=np.full(3000, value))) for value in np.linspace(-3, 3, 40)]
    assert np.diff(answers, axis=0).min() >= 0 < np.diff(answers, axis=0).max()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"criterion": "absolute_error"},
        {"splitter": "random"},
        {"max_features": 4},
        {"missing": "surrogate"},
        {"prune": "cv"},
        {"criterion": "entropy"},
    ],
    ids=str,
)
@pytest.mark.parametrize("decimals", [0, 5])
def test_a_sparse_matrix_gives_the_dense_tree(settings, decimals):
    random = np.random.default_rng(4)
    X = random.normal(size=(900, 14)).round(decimals) * (random.random((900, 14)) < np.linspace(0, 1, 14))
    X[random.random(X.shape) < 0.01] = np.nan
    classify = settings.get("criterion") == "entropy"
    y = naive.random_target(random, X, 3 if classify else None)
    kind = DecisionTreeClassifier if classify else DecisionTreeRegressor
    dense = kind(random_state=0, **settings).fit(X, y)
    for form in (sparse.csr_array, sparse.csc_matrix, sparse.coo_array):
        fitted = kind(random_state=0, **settings).fit(form(X), y)
        assert naive.same_tree(fitted.model_.trees[0], dense.model_.trees[0])
        np.testing.assert_array_equal(fitted.apply(form(X)), dense.apply(X))


def test_a_sparse_matrix_is_never_made_dense():
    random = np.random.default_rng(0)
    cells = random.integers(20_000, size=200_000), random.integers(50_000, size=200_000)
    X = sparse.csr_array((random.random(200_000), cells), (20_000, 50_000))
    y = X[:, :5000].sum(axis=1)
    forest = RandomForestRegressor(2, max_depth=8, oob_score=False)
    forest.fit(X[:50, :50], y[:50]).predict(X[:50, :50])  # Compiling allocates too.
    tracemalloc.start()
    score = forest.fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0 and peak < 20_000 * 50_000 / 5


@pytest.mark.parametrize(
    ("settings", "y", "cause"),
    [
        ({"criterion": "poisson"}, [1, -1], "negative"),
        ({"criterion": "absolute_error", "missing": "surrogate"}, [1, 2], "only with missing='learn'"),
        ({"monotonic_cst": [1]}, [1, 2], "has shape 1"),
        ({"monotonic_cst": [2, 0]}, [1, 2], "-1, 0 or 1"),
        ({"monotonic_cst": [0, 1]}, [1, 2], "no order"),
        ({"monotonic_cst": [1, 0]}, [[1, 2], [3, 4]], "multiple outputs"),
    ],
)
def test_refusals_name_the_cause(settings, y, cause):
    with pytest.raises(HornbeamError, match=cause):
        DecisionTreeRegressor(**settings).fit([[1, "a"], [2, "b"]], y)
