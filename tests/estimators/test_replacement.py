"""The estimators in the places where scikit-learn's own are used."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.sparse import csr_matrix
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence
from sklearn.model_selection import cross_validate

import hornbeam
from tests import naive

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 5)).astype(np.float32)
NUMBERS = 2 * X[:, 0] - X[:, 1] ** 2 + RANDOM.normal(size=400)
CLASSES = (NUMBERS > -1).astype(int)


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize(
    ("name", "home"),
    [("DecisionTree", tree), ("ExtraTree", tree), ("RandomForest", ensemble), ("ExtraTrees", ensemble)],
)
def test_every_parameter_default_and_attribute_is_there(name, home, task):
    ours, theirs = getattr(hornbeam, name + task)(), getattr(home, name + task)()
    assert isinstance(ours, type(theirs))
    assert theirs.get_params().items() <= ours.get_params().items()
    ours.fit(X, CLASSES), theirs.fit(X, CLASSES)
    absent = {name for name in dir(theirs) if name[0] != "_" and hasattr(theirs, name) and not hasattr(ours, name)}
    assert absent <= {"estimator_params"}  # which its base class stores, and no parameter sets


@pytest.mark.parametrize(
    ("wrap", "name", "y"),
    [
        (lambda base: ensemble.AdaBoostClassifier(base, n_estimators=8, random_state=0), "Classifier", CLASSES),
        (lambda base: ensemble.AdaBoostRegressor(base, n_estimators=3, random_state=0), "Regressor", NUMBERS),
        (lambda base: ensemble.BaggingRegressor(base, random_state=0), "Regressor", NUMBERS),
        (lambda base: CalibratedClassifierCV(base, cv=3), "Classifier", CLASSES),
    ],
    ids=["AdaBoostClassifier", "AdaBoostRegressor", "Bagging", "Calibrated"],
)
def test_ensembles_answer_as_with_scikit_learns_trees(wrap, name, y):
    bases = (getattr(home, f"DecisionTree{name}")(max_depth=2, min_samples_leaf=30) for home in (hornbeam, tree))
    ours, theirs = (wrap(base).fit(X, y) for base in bases)
    answer = "predict_proba" if name == "Classifier" else "predict"
    np.testing.assert_allclose(getattr(ours, answer)(X), getattr(theirs, answer)(X))


def test_selection_and_partial_dependence():
    forest = hornbeam.RandomForestRegressor(20, random_state=0)
    assert list(SelectFromModel(forest).fit(X, NUMBERS).get_support(indices=True)) == [0, 1]
    curve = partial_dependence(forest.fit(X, NUMBERS), X, [0], grid_resolution=5)["average"][0]
    assert (np.diff(curve) > 0).all()


def test_metadata_routing_brings_the_weights():
    weights = np.where(CLASSES, 1.0, 0.0)
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = hornbeam.DecisionTreeClassifier().set_fit_request(sample_weight=True)
        estimator.set_score_request(sample_weight=False)
        scores = cross_validate(estimator, X, CLASSES, params={"sample_weight": weights})["test_score"]
    assert scores.mean() == pytest.approx(CLASSES.mean())


def test_walking_tree_arrays_gives_apply_and_predict():
    data = np.where(RANDOM.random(X.shape) < 0.1, np.nan, X)
    fitted = hornbeam.DecisionTreeClassifier(max_depth=5).fit(data, CLASSES)
    arrays, nodes = fitted.tree_, np.zeros(400, int)
    for _ in range(arrays.max_depth):
        values = data[np.arange(400), arrays.feature[nodes]]
        left = np.where(np.isnan(values), arrays.missing_go_to_left[nodes], values <= arrays.threshold[nodes])
        nodes = np.maximum(np.where(left, arrays.children_left[nodes], arrays.children_right[nodes]), nodes)
    np.testing.assert_array_equal(nodes, fitted.apply(data))
    np.testing.assert_array_equal(arrays.value[nodes, 0], fitted.predict_proba(data))
    with pytest.raises(ValueError, match="read-only"):
        arrays.threshold[0] = 0


def test_a_forests_member_can_be_refitted_on_its_draw():
    forest = hornbeam.RandomForestRegressor(3, max_features=2, max_depth=4, random_state=0).fit(X, NUMBERS)
    weights = np.bincount(forest.estimators_samples_[2], minlength=400)
    assert naive.same_tree(clone(forest[2]).fit(X, NUMBERS, weights).model_.trees[0], forest.model_.trees[2])


@pytest.mark.parametrize("kind", [hornbeam.ExtraTreesClassifier, hornbeam.ExtraTreesRegressor])
def test_extra_trees_are_as_accurate_as_scikit_learns(kind):
    y = CLASSES if "Class" in kind.__name__ else NUMBERS
    pair = kind(random_state=0), getattr(ensemble, kind.__name__)(random_state=0)
    ours, theirs = (cross_validate(each, X, y, cv=3)["test_score"].mean() for each in pair)
    assert ours > theirs - 0.02


@pytest.mark.filterwarnings("error")
def test_a_file_keeps_extra_trees_apart_from_a_forest_with_the_same_settings(tmp_path):
    settings = {"n_estimators": 2, "splitter": "random", "bootstrap": True}
    for kind in (hornbeam.ExtraTreesRegressor, hornbeam.RandomForestRegressor):
        forest = kind(**settings).fit(X, NUMBERS)
        for fitted in (forest, forest[0]):
            hornbeam.save(fitted, tmp_path / "model")
            assert type(hornbeam.load(tmp_path / "model")) is type(fitted)


@pytest.mark.parametrize("kind", [hornbeam.DecisionTreeRegressor, hornbeam.RandomForestRegressor])
def test_from_dtype_takes_categorical_columns_without_their_order(kind):
    sizes, levels, y = list("SML") * 9, list("SML"), [0, 1, 0] * 9
    for frame in (
        pd.DataFrame({"n": 0, "size": pd.Categorical(sizes, levels, ordered=True)}),
        pl.DataFrame({"n": 0, "size": pl.Series(sizes, dtype=pl.Enum(levels))}),
    ):
        fitted = kind(max_depth=1, categorical_features="from_dtype", random_state=0).fit(frame, y)
        assert fitted.is_categorical_.tolist() == [False, True]
        assert fitted.predict(frame).tolist() == y
    for numbers in (X, csr_matrix(X), pd.DataFrame(X)):
        assert kind(max_depth=1, categorical_features="from_dtype").fit(numbers, NUMBERS).is_categorical_ is None


@pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")
@pytest.mark.parametrize("kind", [hornbeam.ExtraTreeRegressor, hornbeam.ExtraTreesRegressor])
def test_extra_trees_export(kind):
    fitted, program = kind(max_depth=3, random_state=0).fit(X, NUMBERS), {}
    exec(hornbeam.export_python(fitted), program)
    rows = [dict(zip(fitted.model_.schema.names, row, strict=True)) for row in X.tolist()]
    np.testing.assert_allclose([program["predict"](row) for row in rows], fitted.predict(X))
    np.testing.assert_allclose(hornbeam.to_sklearn(fitted).predict(X), fitted.predict(X))
