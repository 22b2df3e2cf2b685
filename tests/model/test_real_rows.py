"""Every tree knows the real rows of its nodes, whatever it grew on."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.pruning.subtrees import prune_to

RANDOM = np.random.default_rng(0)
X = RANDOM.random((400, 3))
CLASSES = (RANDOM.random(400) < X[:, 0] / 2).astype(int) + (X[:, 1] > 0.9)
NUMBERS = 1e9 + 5 * X[:, 0] + RANDOM.exponential(size=400)
WEIGHTS = RANDOM.integers(0, 4, 400) * 0.7


def passing(estimator, rows):
    """Whether each row passes each node, as (nodes, rows)."""
    return estimator.decision_path(rows).toarray().T


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "estimator",
    [
        hb.DecisionTreeClassifier(max_depth=4),
        hb.DecisionTreeClassifier(max_depth=4, class_weight="balanced"),
        hb.DecisionTreeClassifier(max_depth=4, cost_matrix=[[0, 1, 1], [7, 0, 3], [2, 2, 0]]),
        hb.DecisionTreeClassifier(prune="validation"),
        hb.C45Classifier(),
        hb.AutoTreeClassifier(),
        hb.RandomForestClassifier(3, max_depth=4, class_weight="balanced", random_state=0),
    ],
    ids=repr,
)
def test_counts_by_class_are_those_of_the_rows_that_pass(estimator, weights, tmp_path):
    hb.save(estimator.fit(X, CLASSES, weights), tmp_path / "model")
    loaded = hb.load(tmp_path / "model")
    present = slice(None) if weights is None else weights > 0
    for number, tree in enumerate(getattr(loaded, "estimators_", [loaded])):
        expected = passing(tree, X[present]) @ np.eye(3)[CLASSES[present]]
        np.testing.assert_array_equal(loaded.model_.real_rows(number), expected)


@pytest.mark.parametrize(
    "estimator",
    [
        hb.DecisionTreeRegressor(max_depth=3),
        hb.DecisionTreeRegressor(max_depth=3, criterion="absolute_error"),
        hb.AutoTreeRegressor(),
    ],
    ids=repr,
)
def test_a_number_has_the_mean_and_spread_of_its_real_rows(estimator, tmp_path):
    hb.save(estimator.fit(X, NUMBERS, WEIGHTS), tmp_path / "model")
    model, present = hb.load(tmp_path / "model").model_, WEIGHTS > 0
    groups = [NUMBERS[present][rows > 0] for rows in passing(estimator, X[present])]
    np.testing.assert_array_equal(model.real_rows()[:, 0], [len(group) for group in groups])
    np.testing.assert_allclose(model.trees[0].moments.mean, [group.mean() for group in groups], rtol=1e-15)
    np.testing.assert_allclose(model.trees[0].moments.sd, [group.std() for group in groups], rtol=1e-5, atol=1e-6)


def test_a_row_that_lacks_a_value_counts_in_parts():
    rows, labels = [[1], [1], [1], [2], [np.nan]] * 4, ["a", "a", "a", "b", "b"] * 4
    for weights in (None, np.full(20, 3.0)):
        counts = hb.C45Classifier(prune=None).fit(rows, labels, weights).model_.real_rows()
        np.testing.assert_allclose(counts, [[12, 8], [12, 3], [0, 5]])


def test_several_targets_are_each_counted():
    y = np.column_stack((CLASSES, X[:, 2] > 0.5))
    expected = [*np.bincount(CLASSES), *np.bincount(y[:, 1])]
    for estimator in (hb.DecisionTreeClassifier(), hb.RandomForestClassifier(2)):
        np.testing.assert_array_equal(estimator.fit(X, y).model_.real_rows()[0], expected)


def test_pruning_carries_the_counts_along():
    model = hb.DecisionTreeClassifier(max_depth=5).fit(X, CLASSES, WEIGHTS).model_
    tree = model.trees[0]
    pruned = prune_to(tree, tree.node_depth < 2)
    ending = np.zeros((pruned.n_nodes, 3))
    ending.ravel()[pruned.counts.cells] = pruned.counts.rows
    np.testing.assert_array_equal(pruned.add_to_ancestors(ending), model.real_rows()[tree.node_depth <= 2])


@pytest.mark.parametrize("scale", [1, 0.1, 1 / 3])
def test_rounding_does_not_settle_a_tie_between_classes(scale):
    tree = hb.DecisionTreeClassifier().fit([[0]] * 3, ["a", "b", "b"], np.array([3, 1, 2]) * scale)
    first, second = tree.predict_proba([[0]])[0]
    assert first == second
    assert tree.predict([[0]]) == ["a"]


def test_a_forest_of_many_classes_averages_its_trees_without_a_copy_of_their_values():
    labels = (X[:, 0] * 40).astype(int)
    forest = hb.RandomForestClassifier(7, min_samples_leaf=3, oob_score=False, random_state=0).fit(X, labels)
    expected = np.mean([tree.predict_proba(X) for tree in forest.estimators_], axis=0)
    np.testing.assert_allclose(forest.predict_proba(X), expected)
    assert forest.model_.predictor.nodes.value.size == 0


def test_predictions_in_blocks_are_those_made_at_once(monkeypatch):
    forest = hb.RandomForestClassifier(5, random_state=0).fit(X, CLASSES)
    at_once = forest.predict(X)
    monkeypatch.setattr("hornbeam.model.model._VALUES_AT_ONCE", 100)
    assert len(list(forest.model_.values_in_blocks(forest.model_.encode(X)))) == 13
    np.testing.assert_array_equal(forest.predict(X), at_once)
