import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris

import hornbeam
from hornbeam import DecisionTreeClassifier, to_sklearn
from hornbeam.errors import HornbeamWarning, InputError
from tests.random_trees import build_model, chain, mean_leaf, split

NAMES = ["DecisionTreeClassifier", "DecisionTreeRegressor", "RandomForestClassifier", "RandomForestRegressor"]


def fitted(name, **settings):
    X, y = (load_iris if "Class" in name else load_diabetes)(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < settings.pop("gaps", 0.1))
    y = np.array(["ash", "elm", "oak"])[y] if settings.pop("text", "Class" in name) else y
    settings |= {"n_estimators": 7} if "Forest" in name else {}
    return getattr(hornbeam, name)(random_state=0, **settings).fit(X, y), X, y


@pytest.mark.parametrize("name", NAMES)
def test_the_exported_is_scikit_learns_own_and_answers_alike(name):
    model, X, _ = fitted(name)
    exported = pickle.loads(pickle.dumps(to_sklearn(model, X)))
    assert (type(exported).__name__, type(exported).__module__.partition(".")[0]) == (name, "sklearn")
    assert exported.predict(X).tolist() == model.predict(X).tolist()
    if "Class" in name:
        assert exported.predict_proba(X).tolist() == model.predict_proba(X).tolist()
    np.testing.assert_allclose(exported.feature_importances_, model.feature_importances_, atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_without_rows_a_value_on_a_threshold_still_goes_left():
    X = np.arange(200)[:, None] / 10
    model = DecisionTreeClassifier().fit(X, np.arange(200) % 2)
    rows = np.arange(400)[:, None] / 20
    assert to_sklearn(model).predict(rows).tolist() == model.predict(rows).tolist()


def test_without_rows_fine_thresholds_bring_a_warning():
    with pytest.warns(HornbeamWarning, match="float32"):
        to_sklearn(fitted("DecisionTreeRegressor")[0])


def test_depth_1500_and_several_outputs():
    rows = pd.DataFrame({"x": np.arange(1501.0)})
    assert to_sklearn(build_model(chain(1500), classes=[0, 1])).predict(rows).tolist() == [x % 2 for x in range(1501)]
    pairs = build_model(split(0, 0.5, mean_leaf((1, 2), 1), mean_leaf((3, 4), 1)), classes=None)
    assert to_sklearn(pairs).predict(rows[:2]).tolist() == [[1, 2], [3, 4]]


def test_neighbours_in_float32_stay_apart():
    X = (np.float32(1) + np.arange(8, dtype=np.float32) * np.spacing(np.float32(1)))[:, None]
    assert to_sklearn(DecisionTreeClassifier().fit(X, [0, 1] * 4)).predict(X).tolist() == [0, 1] * 4


@pytest.mark.parametrize(
    "values",
    [range(1800000001, 1800000005), range(20260303, 20260307), 1 + np.arange(4) * 1e-12, np.arange(1, 5) * 1e300],
)
def test_what_float32_merges_is_refused(values):
    X = np.array(values, float)[:, None]
    model = DecisionTreeClassifier().fit(X, [0, 1, 0, 1])
    for rows in (None, X):
        with pytest.raises(InputError, match=r"float32.*'x0' <= "):
            to_sklearn(model, rows)


def test_given_rows_settle_the_doubt():
    X = [[1800000001], [1900000002]]
    assert to_sklearn(DecisionTreeClassifier().fit(X, [0, 1]), X).predict(X).tolist() == [0, 1]
    model = DecisionTreeClassifier().fit([[1], [2]], [0, 1])
    assert to_sklearn(model, [[1.50000001]]).predict([[1.50000001]]).tolist() == [1]
    with pytest.raises(InputError, match=r"'x0' <= 1\.5\. Row 0"):
        to_sklearn(model, [[1.5], [1.50000001]])


@pytest.mark.parametrize(
    ("estimator", "column", "reason"),
    [
        (DecisionTreeClassifier(), list("aaaabbbb"), "'x' holds categories"),
        (DecisionTreeClassifier(), np.arange(8).astype("M8[D]"), "'x' holds dates"),
        (DecisionTreeClassifier(missing="surrogate"), range(8), "surrogate"),
        (DecisionTreeClassifier(cost_matrix=[[0, 1], [5, 0]]), range(8), "cost matrix"),
        (hornbeam.C45Classifier(), range(8), "shares it"),
    ],
)
def test_refusals(estimator, column, reason):
    with pytest.raises(InputError, match=reason):
        to_sklearn(estimator.fit({"x": list(column), "copy": list(column)}, [0] * 4 + [1] * 4))


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "RandomForestClassifier"])
def test_several_targets_of_classes_give_a_classifier(name):
    X = np.random.default_rng(0).integers(0, 9, (60, 3))
    y = np.column_stack([np.where(X[:, 0] > 4, "a", "b"), np.array(["low", "middling", "high"])[X[:, 1] // 3]])
    model = getattr(hornbeam, name)(max_depth=3, random_state=0).fit(X, y)
    exported = hornbeam.to_sklearn(model, X)
    assert type(exported).__name__ == name
    assert exported.predict(X).tolist() == model.predict(X).tolist()
    for theirs, ours in zip(exported.predict_proba(X), model.predict_proba(X), strict=True):
        np.testing.assert_allclose(theirs, ours)


@pytest.mark.parametrize("event", ["a", "b"])
def test_the_cutoff_is_obeyed(event):
    X, other = np.repeat([[0], [1], [2]], 8, axis=0), "b" if event == "a" else "a"
    y = np.where(np.tile(np.arange(8), 3) < X[:, 0], event, other)
    model = hornbeam.with_cutoff(DecisionTreeClassifier().fit(X, y), 0.125, event)
    assert to_sklearn(model).predict([[0], [1], [2]]).tolist() == [other, event, event]
