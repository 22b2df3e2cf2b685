"""Permutation importance and SHAP values."""

from itertools import combinations
from math import comb

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble, inspection

import hornbeam
from hornbeam import C45Classifier, DecisionTreeClassifier, HornbeamError, ID3Classifier, RandomForestClassifier
from hornbeam.analysis.explaining.shapley import shap_of
from hornbeam.model.prediction.routing import branch_in_full
from hornbeam.model.tree import SHARES, STOP
from tests import naive
from tests.model.test_prediction import encoded_rows
from tests.random_trees import from_scikit_learn, models


@pytest.fixture(scope="module")
def signal_and_noise():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 4000))
    frame = pl.DataFrame({"x": x, "noise": noise, "town": random.integers(0, 200, 4000).astype(str)})
    y = x + random.normal(scale=0.7, size=4000) > 0
    return RandomForestClassifier(50, random_state=0).fit(frame[:2000], y[:2000]), frame, y


def test_noise_and_many_random_levels_matter_little(signal_and_noise):
    forest, frame, y = signal_and_noise
    assert forest.feature_importances_[1:].min() > 0.1
    for result in (
        hornbeam.permutation_importance(forest, frame[2000:], y[2000:], random_state=0),
        hornbeam.permutation_importance(forest, frame[:2000], y[:2000], random_state=0, out_of_bag=True),
    ):
        assert result.importances.shape == (3, 5) and str(result).splitlines()[1].startswith("x ")
        assert result.importances_mean[0] > 0.15 and np.abs(result["importances_mean"][1:]).max() < 0.015


def test_out_of_bag_needs_the_training_rows(signal_and_noise):
    forest, frame, y = signal_and_noise
    with pytest.raises(HornbeamError, match="very rows"):
        hornbeam.permutation_importance(forest, frame[2000:], y[2000:], out_of_bag=True)


def test_importances_are_scikit_learns_within_chance():
    random = np.random.default_rng(1)
    X = random.normal(size=(3000, 4))
    y = X @ [2, 1, 0.5, 0]
    tree = hornbeam.DecisionTreeRegressor(max_depth=6).fit(X, y)
    options = {"n_repeats": 10, "random_state": 0, "scoring": "neg_mean_absolute_error"}
    ours, theirs = (library.permutation_importance(tree, X, y, **options) for library in (hornbeam, inspection))
    np.testing.assert_allclose(ours.importances_mean, theirs.importances_mean, rtol=0.05)


def expectation(model, row, known, node):
    """The answer if only the `known` columns steer the row, and the others follow the training weights."""
    nodes, routes = model.predictor.nodes, model.predictor.routes
    if not nodes.n_children[node]:
        return nodes.value[node]
    branch = branch_in_full(routes, node, row, 0, 1) if nodes.tests.column[node] in known else SHARES
    children = routes.first_child[node] + np.arange(nodes.n_children[node])
    if branch == SHARES:
        return np.average(
            [expectation(model, row, known, child) for child in children], axis=0, weights=nodes.weight[children]
        )
    return nodes.value[node] if branch == STOP else expectation(model, row, known, children[branch])


@given(models(max_trees=2), st.integers(0, 1000))
def test_shap_values_are_shapleys_on_any_model(model, seed):
    rows, n = encoded_rows(model, np.random.default_rng(seed), 3), len(model.schema.columns)
    values, expected_value = shap_of(model, rows.T, 1)
    tolerance = 1e-9 * max(np.abs(tree.value).max() for tree in model.trees) + 1e-300
    for row, found in zip(rows, values, strict=True):
        worth = {
            frozenset(known): np.mean(
                [expectation(model, row, known, root) for root in model.predictor.routes.roots], axis=0
            )
            for size in range(n + 1)
            for known in combinations(range(n), size)
        }
        shapley = [
            sum((worth[known | {i}] - worth[known]) / n / comb(n - 1, len(known)) for known in worth if i not in known)
            for i in range(n)
        ]
        np.testing.assert_allclose(found, shapley, atol=tolerance)
        np.testing.assert_allclose(expected_value, worth[frozenset()], atol=tolerance)


@pytest.mark.parametrize(
    "estimator",
    [DecisionTreeClassifier(missing="surrogate"), ID3Classifier(), C45Classifier(), RandomForestClassifier(5)],
    ids=repr,
)
def test_shap_values_sum_to_the_prediction(estimator):
    random = np.random.default_rng(2)
    frame, matrix, _ = naive.random_table(random, 900, 12, max_levels=12)
    values = hornbeam.shap_values(estimator.fit(frame[:500], naive.random_target(random, matrix, 3)[:500]), frame)
    np.testing.assert_allclose(values.expected_value + values.sum(axis=1), estimator.predict_proba(frame), atol=1e-9)


def test_shap_values_of_a_tree_1500_deep():
    X, y = np.arange(1500.0)[:, None], np.arange(1500) % 2 + 1e9
    values = hornbeam.shap_values(hornbeam.DecisionTreeRegressor().fit(X, y), X)
    np.testing.assert_allclose(values[:, 0], y - y.mean(), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "n_classes"), [(ensemble.RandomForestRegressor, None), (ensemble.RandomForestClassifier, 3)]
)
def test_shap_values_are_those_of_the_shap_package(kind, n_classes):
    shap = pytest.importorskip("shap")
    X = np.random.default_rng(3).normal(size=(400, 12)).astype(np.float32)
    forest = kind(5, random_state=0).fit(X, naive.random_target(np.random.default_rng(4), X, n_classes))
    ours, explainer = hornbeam.shap_values(from_scikit_learn(forest), X), shap.TreeExplainer(forest)
    np.testing.assert_allclose(ours, explainer.shap_values(X), atol=1e-9)
    np.testing.assert_allclose(ours.expected_value, explainer.expected_value)
