"""TreeSearchCV against GridSearchCV over the same estimator."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.base import is_classifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

import hornbeam
from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    TreeSearchCV,
)
from tests import naive
from tests.versions import IS_OLDEST_SCIKIT_LEARN

CUTS = {"max_depth": [2, 5, None], "min_samples_split": [2, 0.1], "ccp_alpha": [0.0, 0.004, 0.02]}


def table(n_classes):
    random = np.random.default_rng(0)
    frame, matrix, _ = naive.random_table(random, 400, 7, max_levels=15)
    return frame, naive.random_target(random, matrix, n_classes)


def compare(estimator, grid, n_classes=3, fit=None, data=None, **options):
    frame, y = data or table(n_classes if is_classifier(estimator) else None)
    ours, theirs = (
        kind(estimator, grid, **options).fit(frame, y, **(fit or {})) for kind in (TreeSearchCV, GridSearchCV)
    )
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    for name, expected in theirs.cv_results_.items():
        if "_test_" in name or "_train_" in name:
            np.testing.assert_allclose(ours.cv_results_[name], expected, atol=1e-12, err_msg=name)
        elif name.startswith("param"):
            assert list(map(str, ours.cv_results_[name])) == list(map(str, expected))
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, pytest.approx(theirs.best_score_))
    np.testing.assert_array_equal(ours.predict(frame), theirs.predict(frame))
    assert ours.score(frame, y) == pytest.approx(theirs.score(frame, y))


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (DecisionTreeClassifier(), CUTS | {"min_samples_leaf": [1, 5], "criterion": ["gini", "entropy"]}),
        (DecisionTreeRegressor(max_features=3, random_state=0), CUTS),
        (DecisionTreeRegressor(splitter="random", random_state=np.random.RandomState(0)), CUTS),
        (DecisionTreeClassifier(max_leaf_nodes=12, class_weight="balanced"), CUTS),
        (DecisionTreeClassifier(missing="surrogate"), {"cp": [None, 0, 0.01, 0.05], "max_depth": [3, None]}),
        (DecisionTreeClassifier(cost_matrix=[[0, 1, 4], [1, 0, 1], [2, 2, 0]]), CUTS),
        (DecisionTreeClassifier(), [{"prune": ["cv", "pessimistic", None]}, {"min_impurity_decrease": [0.01]}]),
        (ID3Classifier(), {"max_depth": [1, 3, None], "ccp_alpha": [0, 0.01]}),
        (C45Classifier(), {"confidence": [0.05, 0.25], "max_depth": [3, None], "prune": [None, "pessimistic"]}),
        (RandomForestClassifier(random_state=0), CUTS | {"n_estimators": [1, 6]}),
        (
            RandomForestRegressor(random_state=0),
            {"n_estimators": [3, 8], "max_features": [2, 1.0], "max_depth": [3, 6]},
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_scores_are_the_same(estimator, grid):
    compare(estimator, grid, cv=3)


def test_splitters_weights_and_several_scores():
    random = np.random.default_rng(1)
    scoring = ["accuracy", "balanced_accuracy", "f1", "f1_macro", "precision_weighted", "roc_auc", "neg_log_loss"]
    fit = {"groups": random.integers(0, 12, 400), "sample_weight": random.uniform(1, 3, 400)}
    if IS_OLDEST_SCIKIT_LEARN:  # Its GridSearchCV does not weigh the scores.
        del fit["sample_weight"]
    grid = {"max_depth": [2, 4]}
    compare(
        DecisionTreeClassifier(), grid, 2, fit, cv=GroupKFold(3), scoring=scoring, refit="f1", return_train_score=True
    )
    compare(DecisionTreeClassifier(), grid, scoring="roc_auc_ovr")
    compare(DecisionTreeRegressor(), grid, cv=TimeSeriesSplit(3), scoring="neg_root_mean_squared_error")


def test_what_cannot_be_shared_is_refitted():
    compare(make_pipeline(DecisionTreeRegressor()), {"decisiontreeregressor__max_depth": [2, 4]}, scoring="r2")
    compare(DecisionTreeClassifier(), {"max_depth": [2, 4]}, scoring="matthews_corrcoef")
    frame, y = table(3)
    nearly_unique = frame.with_columns(pl.Series("id", (np.arange(400) % 356).astype(str)))
    compare(DecisionTreeClassifier(), {"max_depth": [2, 4]}, data=(nearly_unique, y))


def test_our_metrics_serve_as_scores():
    frame, y = table(2)
    y, grid = np.array(["no", "yes"])[y], {"max_depth": [1, 3]}
    theirs = GridSearchCV(DecisionTreeClassifier(), grid, scoring=make_scorer(fbeta_score, beta=2, pos_label="yes"))
    for scoring in ("f2", partial(hornbeam.metrics.fbeta_score, beta=2, pos_label="yes")):
        ours = TreeSearchCV(DecisionTreeClassifier(), grid, scoring=scoring).fit(frame, y)
        assert ours.best_score_ == pytest.approx(theirs.fit(frame, y).best_score_)
    loss = TreeSearchCV(DecisionTreeRegressor(), grid, scoring=hornbeam.metrics.mean_absolute_error).fit(*table(None))
    assert loss.best_params_ == {"max_depth": 3} and loss.best_score_ < 0


def test_groups_hold_even_if_cv_is_a_number():
    random = np.random.default_rng(2)
    customers = random.permutation(np.repeat(np.arange(60), 5))
    X, y = random.normal(size=(60, 3))[customers], random.normal(size=60)[customers]
    search = TreeSearchCV(DecisionTreeRegressor(), {"max_depth": [None]})
    assert search.fit(X, y).best_score_ > 0.9 and search.fit(X, y, groups=customers).best_score_ < 0


def test_a_bad_grid_is_refused_at_once():
    with pytest.raises(HornbeamError, match="Did you mean 'max_depth'"):
        TreeSearchCV(DecisionTreeClassifier(), {"maxdepth": [1]}).fit(*table(2))
    with pytest.raises(HornbeamError, match="f1_macro"):
        TreeSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}, scoring="f1").fit(*table(3))
