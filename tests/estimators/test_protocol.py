import pickle
from contextlib import suppress
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError
from tests import naive

TREES = [DecisionTreeClassifier, DecisionTreeRegressor, hornbeam.ID3Classifier, hornbeam.C45Classifier]
TREES += [hornbeam.ExtraTreeClassifier, hornbeam.ExtraTreeRegressor]
FORESTS = [hornbeam.RandomForestClassifier, hornbeam.RandomForestRegressor]
FORESTS += [hornbeam.ExtraTreesClassifier, hornbeam.ExtraTreesRegressor]
AUTO = [hornbeam.AutoTreeClassifier, hornbeam.AutoTreeRegressor]
ESTIMATORS = [*TREES, *FORESTS, *AUTO]


def excused(estimator):
    """As for scikit-learn's own forests."""
    reason = "A draw by weight is not the same draw as one from repeated rows."
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if type(estimator) in FORESTS + AUTO else {}


@parametrize_with_checks(
    [
        *(kind() for kind in TREES + AUTO),
        *(kind(10) for kind in FORESTS),
        DecisionTreeClassifier(prune="cv"),
        DecisionTreeRegressor(missing="surrogate"),
    ],
    expected_failed_checks=excused,
)
def test_scikit_learns_checks(estimator, check):
    # scikit-learn skips what does not apply: the array API, and a decision function, which trees do not have.
    with suppress(SkipTest):
        check(estimator)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_estimators_parameters_are_its_learners_settings(kind):
    assert kind().get_params() == kind.learner.defaults()


def test_versicolor_against_the_rest():
    X, y = load_iris(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, (y == 1).astype(int), test_size=0.2, random_state=42)
    answers = DecisionTreeClassifier(criterion="gini", max_depth=5).fit(X, y).predict(X_test)
    scores = hornbeam.evaluate(y_test, answers).to_dict()
    assert [scores[name] for name in ("accuracy", "precision", "recall", "f1")] == [1, 1, 1, 1]


def test_in_a_pipeline_in_a_search_on_two_processes():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier())
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [1, 3]}, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"decisiontreeclassifier__max_depth": 3} and search.best_score_ > 0.9


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_pickles_and_files_give_back_the_estimator(kind, tmp_path):
    random = np.random.default_rng(0)
    frame, matrix, _ = naive.random_table(random, 200, 8)
    y = naive.random_target(random, matrix, 3)
    fitted = kind(max_depth=np.int64(6), categorical_features=["c1"], random_state=0).fit(frame, y)
    hornbeam.save(fitted, tmp_path / "model")
    for copy in (hornbeam.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert type(copy) is kind and copy.get_params() == fitted.get_params()
        assert list(copy.feature_names_in_) == frame.columns
        np.testing.assert_array_equal(copy.predict(frame), fitted.predict(frame))
        np.testing.assert_array_equal(clone(copy).fit(frame, y).apply(frame), fitted.apply(frame))


def test_class_weights_survive_a_file_and_a_lost_splitter_is_not_silently_replaced(tmp_path):
    X, y = load_iris(return_X_y=True)
    hornbeam.save(DecisionTreeClassifier(class_weight={1: 2.5}, prune="cv", cv=KFold(3)).fit(X, y), tmp_path / "model")
    loaded = hornbeam.load(tmp_path / "model")
    assert loaded.class_weight == {1: 2.5}
    with pytest.raises(HornbeamError, match=r"'cv'.*KFold"):
        loaded.fit(X, y)


@pytest.mark.parametrize(
    ("settings", "X", "y", "weights", "cause"),
    [
        ({}, np.empty((0, 2)), [], None, "no rows"),
        ({}, [[1], [2]], [0, 1, 1], None, "2 and 3 rows"),
        ({}, [[1], [2]], [0, np.nan], None, "NaN"),
        ({}, [[1], [2]], [0, np.inf], None, "infinity"),
        ({}, pd.DataFrame({"a": [1, 2], "rate": [1, -np.inf]}), [0, 1], None, "'rate' contains infinity"),
        ({}, [[1], [2]], [0, 1], [1, -1], "Negative"),
        ({}, [[1], [2]], [0, 1], [1, np.nan], "sample_weight"),
        ({}, [[1], [2]], [0, 1], [0, 0], "zero"),
        ({"criterion": "ginny"}, [[1], [2]], [0, 1], None, "'criterion' must be .*'ginny'"),
        ({"max_depth": 0}, [[1], [2]], [0, 1], None, "'max_depth'"),
        ({"max_depth": 2.5}, [[1], [2]], [0, 1], None, "'max_depth'"),
        ({"min_samples_split": 1}, [[1], [2]], [0, 1], None, "'min_samples_split'"),
        ({"ccp_alpha": np.nan}, [[1], [2]], [0, 1], None, "'ccp_alpha'"),
        ({"ccp_alpha": 0.1, "cp": 0.1}, [[1], [2]], [0, 1], None, "only one"),
    ],
)
@pytest.mark.parametrize("kind", TREES[:2])
def test_refusals_name_the_cause(kind, settings, X, y, weights, cause):
    with pytest.raises(HornbeamError, match=cause) as refusal:
        kind(**settings).fit(X, y, weights)
    assert isinstance(refusal.value, ValueError)


def test_a_quantity_is_not_taken_for_classes():
    with pytest.raises(HornbeamError, match="continuous"):
        DecisionTreeClassifier().fit([[1], [2]], [0.5, 1])
    with pytest.raises(HornbeamError, match="100,000 classes"):
        DecisionTreeClassifier().fit(np.zeros((100_000, 1)), np.arange(100_000))


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError, match="not fitted") as refusal:
        DecisionTreeClassifier().predict([[1]])
    assert isinstance(refusal.value, HornbeamError)
