"""Surrogates, costs, the level penalty and random cuts."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from hornbeam.model.validation import validate_model
from tests import naive


@pytest.mark.parametrize(
    "settings",
    [{"missing": "surrogate"}, {"missing": "surrogate", "max_leaf_nodes": 9}, {"splitter": "random"}],
    ids=str,
)
@given(seed=st.integers(0, 10**6), n_classes=st.sampled_from([None, 3]), weighted=st.booleans())
def test_training_rows_are_predicted_where_they_were_counted(settings, seed, n_classes, weighted):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, 200, 6, missing=0.3)
    y = naive.random_target(random, matrix, n_classes)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    fitted = kind(random_state=0, **settings).fit(frame, y, random.uniform(1, 3, 200) if weighted else None)
    validate_model(fitted.model_)
    np.testing.assert_array_equal(naive.rows_by_node(fitted, frame).sum(axis=1), fitted.model_.trees[0].n_rows)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@given(seed=st.integers(0, 10**6))
def test_with_surrogates_a_column_is_scored_on_the_rows_that_have_it(criterion, seed):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, 120, 4, missing=0.4)
    y = naive.random_target(random, matrix, None if criterion == "squared_error" else 2)
    best = []
    for values, is_category in zip(matrix.T, kinds, strict=True):
        known = ~np.isnan(values)
        sides = naive.partitions(values[known], is_category)
        best.append(max((naive.gain(y[known], np.ones(known.sum()), side, criterion) for side in sides), default=0))
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    fitted = kind(criterion=criterion, missing="surrogate", max_depth=1).fit(frame, y)
    known = ~np.isnan(matrix[:, fitted.model_.trees[0].tests.column[0]])
    assert naive.gain(y[known], np.ones(known.sum()), fitted.apply(frame)[known] == 1, criterion) == pytest.approx(
        max(best)
    )


def test_a_perfect_surrogate_answers_for_a_missing_or_new_value():
    x = np.arange(40.0)
    frame = pl.DataFrame({"size": np.where(x < 15, "small", "large"), "twin": np.where(x < 15, "p", "q"), "minus": -x})
    fitted = DecisionTreeClassifier(missing="surrogate").fit(frame, x < 15)
    new = pl.DataFrame(
        {"size": [None, "huge", None, None], "twin": ["p", "p", None, None], "minus": [-30, -30, -3, None]}
    )
    assert list(fitted.predict(new)) == [True, True, True, False]


def test_surrogates_do_not_depend_on_threads():
    random = np.random.default_rng(0)
    frame, matrix, _ = naive.random_table(random, 30_000, 10)
    y = naive.random_target(random, matrix)
    alone, shared = (DecisionTreeRegressor(missing="surrogate", n_jobs=n).fit(frame, y).model_.trees[0] for n in (1, 3))
    assert naive.same_tree(alone, shared)
    np.testing.assert_array_equal(alone.surrogates.tests.threshold, shared.surrogates.tests.threshold)
    np.testing.assert_array_equal(alone.surrogates.tests.levels, shared.surrogates.tests.levels)


def test_costs_weigh_the_splits_and_the_answers_but_not_the_probabilities():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 3))
    y = (X[:, 0] + random.normal(size=500) > 1).astype(int)
    costly = DecisionTreeClassifier(cost_matrix=[[0, 1], [6, 0]], max_depth=3).fit(X, y)
    weighted = DecisionTreeClassifier(class_weight={0: 1, 1: 6}, max_depth=3).fit(X, y)
    np.testing.assert_array_equal(costly.apply(X), weighted.apply(X))
    np.testing.assert_array_equal(costly.predict(X), weighted.predict(X))
    leaves = costly.apply(X)
    np.testing.assert_allclose(costly.predict_proba(X)[:, 1], [y[leaves == leaf].mean() for leaf in leaves])


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        ([[0, 1]], "shape"),
        ([[0, -1], [1, 0]], "from 0 up"),
        ([[1, 1], [1, 0]], "diagonal"),
        ([[0, 0], [1, 0]], "zeros"),
    ],
)
def test_bad_costs_are_refused(costs, cause):
    with pytest.raises(HornbeamError, match=cause):
        DecisionTreeClassifier(cost_matrix=costs).fit([[1], [2]], [0, 1])


def test_cross_validation_penalises_a_column_of_many_random_levels():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"noise": random.integers(0, 150, 500).astype(str), "x": random.normal(size=500)})
    y = frame["x"].to_numpy() + random.normal(scale=2.5, size=500)
    plain, pruned = DecisionTreeRegressor(max_depth=1).fit(frame, y), DecisionTreeRegressor(prune="cv").fit(frame, y)
    assert plain.level_penalty_ == 0 and plain.feature_importances_[0] == 1
    assert pruned.level_penalty_ > 0 and pruned.feature_importances_[0] == 0 < pruned.feature_importances_[1]


def test_random_splits_vary_with_the_seed_and_still_reach_purity():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = X[:, 0] > 0
    fits = [DecisionTreeClassifier(splitter="random", random_state=seed).fit(X, y) for seed in range(20)]
    assert all(fitted.score(X, y) == 1 for fitted in fits)
    assert len({fitted.model_.trees[0].tests.threshold[0] for fitted in fits}) > 15
