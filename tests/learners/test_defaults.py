"""Weights, scales and many-level columns must not change a model in ways that its user cannot foresee."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from hornbeam.errors import InputError
from hornbeam.metrics import roc_auc_score

RANDOM = np.random.default_rng(1)
X = RANDOM.random((200, 3))
AMOUNT = X[:, 0] + RANDOM.normal(0, 0.3, 200)
Y = AMOUNT > 0.5


def assert_same_splits(one, other):
    assert one.get_n_leaves() > 1
    np.testing.assert_array_equal(one.apply(X), other.apply(X))


@pytest.mark.parametrize("scale", [1 / 200, 200, 1e-40])
@pytest.mark.parametrize("prune", ["cv", "cv_1se", "validation", "reduced_error"])
@pytest.mark.parametrize(("learner", "y"), [(DecisionTreeClassifier, Y), (DecisionTreeRegressor, AMOUNT)])
def test_the_scale_of_the_weights_does_not_change_pruning(learner, y, prune, scale):
    scaled, plain = learner(prune=prune).fit(X, y, np.full(200, scale)), learner(prune=prune).fit(X, y)
    assert_same_splits(scaled, plain)
    if prune != "reduced_error":
        assert min(scaled.pruning_table_["standard_error"]) == pytest.approx(
            min(plain.pruning_table_["standard_error"]), rel=0.1
        )


@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(),
        ID3Classifier(min_samples_leaf=5, prune="pessimistic"),
        DecisionTreeClassifier(prune="pessimistic"),
    ],
    ids=repr,
)
def test_only_the_ratio_of_class_weights_counts(estimator):
    trees = [clone(estimator).set_params(class_weight={False: low, True: 3 * low}).fit(X, Y) for low in (0.25, 1, 25)]
    assert_same_splits(trees[0], trees[1])
    assert_same_splits(trees[0], trees[2])


@pytest.mark.parametrize(
    ("estimator", "answer"),
    [
        (C45Classifier(class_weight="balanced"), "yes"),
        (ID3Classifier(class_weight="balanced"), "yes"),
        (RandomForestClassifier(3, class_weight="balanced", bootstrap=False), "yes"),
        (DecisionTreeClassifier(class_weight="balanced_weights"), "yes"),
        (DecisionTreeClassifier(class_weight="balanced"), "no"),  # scikit-learn's rule
    ],
    ids=repr,
)
def test_balancing_a_table_of_counts(estimator, answer):
    kinds = pd.DataFrame({"kind": list("aabb")})
    estimator.fit(kinds, ["no", "yes", "no", "yes"], [900, 10, 80, 20])
    assert list(estimator.predict(kinds)) == ["no", "no", answer, answer]


@pytest.mark.parametrize("settings", [{"prune": "cv"}, {"prune": "reduced_error"}, {"cp": 0.01}, {"max_leaf_nodes": 5}])
def test_a_tiny_target_gives_the_same_tree_or_a_refusal(settings):
    plain = DecisionTreeRegressor(**settings).fit(X, AMOUNT)
    for scale in (1e-144, 1e140):
        assert_same_splits(clone(plain).fit(X, AMOUNT * scale), plain)
    with pytest.raises(InputError, match="rescale it"):
        clone(plain).fit(X, AMOUNT * 1e-170)
    plain.set_params(criterion="absolute_error").fit(X, AMOUNT)
    assert_same_splits(clone(plain).fit(X, AMOUNT * 1e-170), plain)


def test_one_very_heavy_row_leaves_the_other_splits_to_pessimistic_pruning():
    weights = np.r_[1e12, np.ones(199)]
    assert DecisionTreeClassifier(prune="pessimistic").fit(X, Y, weights).score(X, Y) > 0.75


def test_validation_targets_must_suit_the_criterion():
    with pytest.raises(InputError, match="negative"):
        DecisionTreeRegressor(criterion="poisson", prune="validation").fit(X, abs(AMOUNT), X_val=X, y_val=-abs(AMOUNT))


def with_levels(n_rows, n_levels, effect):
    """Training and test rows with three numbers, and a category whose levels shift the log odds by about `effect`."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((n_rows + 5000, 3)), columns=list("abc"))
    codes = random.integers(n_levels, size=len(frame))
    log_odds = 3 * frame["a"] - 3 + effect * random.normal(size=n_levels)[codes]
    y = random.random(len(frame)) < 1 / (1 + np.exp(-log_odds))
    frame["level"] = [f"L{code}" for code in codes]
    return frame[:n_rows], y[:n_rows], frame[n_rows:], y[n_rows:]


def gain_from_levels(estimator, X, y, X_new, y_new):
    """The AUC that the category adds, and the mean number of levels that a tree lists."""
    scores = [
        roc_auc_score(y_new, estimator.fit(X[columns], y).predict_proba(X_new[columns])[:, 1])
        for columns in (list("abc"), list(X))
    ]
    return scores[1] - scores[0], np.mean([len(tree.tests.levels) for tree in estimator.model_.trees])


GUARDED = [
    RandomForestClassifier(40, min_samples_leaf=10, random_state=0),
    DecisionTreeClassifier(max_leaf_nodes=12, min_samples_leaf=30, level_penalty="auto"),
]


@pytest.mark.parametrize("estimator", GUARDED, ids=repr)
@pytest.mark.parametrize(("n_rows", "n_levels"), [(3000, 120), (890, 1500)])
def test_a_noise_column_of_many_levels_costs_nothing(estimator, n_rows, n_levels):
    table = with_levels(n_rows, n_levels, effect=0)
    gain, n_listed = gain_from_levels(clone(estimator), *table)
    assert gain > -0.01
    assert n_listed < 60
    assert gain_from_levels(clone(estimator).set_params(level_penalty=0), *table)[0] < -0.01


@pytest.mark.parametrize("estimator", GUARDED, ids=repr)
def test_an_informative_column_of_many_levels_is_still_used(estimator):
    assert gain_from_levels(clone(estimator), *with_levels(3000, 100, effect=1.5))[0] > 0.04


def test_columns_of_few_levels_pay_no_penalty():
    X, y, *_ = with_levels(500, 10, effect=0.3)
    automatic, without = (RandomForestRegressor(3, random_state=0, level_penalty=p).fit(X, y) for p in (None, 0))
    np.testing.assert_array_equal(automatic.apply(X), without.apply(X))
