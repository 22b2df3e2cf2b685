"""Inputs on which other tree libraries are silently wrong."""

import pickle
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pytest

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, export_text

CLASSIFIERS = {
    "cart": DecisionTreeClassifier,
    "surrogates": partial(DecisionTreeClassifier, missing="surrogate"),
    "auto": hornbeam.AutoTreeClassifier,
    "id3": hornbeam.ID3Classifier,
    "c45": hornbeam.C45Classifier,
}


@pytest.fixture(params=CLASSIFIERS.values(), ids=CLASSIFIERS)
def fit(request):
    """Fits a classifier on each row ten times over, since some learners split nothing smaller."""

    def fit(X, y, weights=None):
        rows = np.repeat(np.arange(len(y)), 10)
        X = X.iloc[rows] if isinstance(X, pd.DataFrame) else np.asarray(X)[rows]
        return request.param().fit(X, np.asarray(y)[rows], weights and np.asarray(weights)[rows])

    return fit


def column(*values):
    return np.array(values)[:, None]


@pytest.mark.parametrize(
    "x",
    [
        (1800000001, 1800000002, 1800000003, 1800000004),
        (20260304, 20260305),
        (1e-9, 2e-9, 8e-9, 9e-9),
        (1.5e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (1 + 2**-52, 1 + 2**-51),
        (0.0, 5e-324),
        (-5e-324, -0.0),
    ],
)
def test_close_or_extreme_values_are_parted(fit, x):
    half = len(x) // 2
    y = [0] * half + [1] * half
    fitted = fit(column(*x), y)
    assert fitted.get_n_leaves() == 2 and list(fitted.predict(column(*x))) == y
    assert x[half - 1] <= fitted.model_.trees[0].tests.threshold[0] < x[half]


def test_integers_that_a_float_would_merge_are_refused(fit):
    with pytest.raises(HornbeamError, match="'serial'"):
        fit(pd.DataFrame({"serial": [2**53, 2**53 + 1]}), [0, 1])


@pytest.mark.parametrize(
    ("y", "n_leaves"),
    [([1e-9, 1e-9, 5e-9, 5e-9], 2), ([1e9, 1e9, 1e9 + 1, 1e9 + 1], 2), ([1000.1] * 30, 1), ([1e-9, 5e-9, 1e9], 3)],
)
def test_targets_have_no_absolute_tolerance(y, n_leaves):
    X = column(*range(len(y)))
    fitted = DecisionTreeRegressor().fit(X, y)
    assert fitted.get_n_leaves() == n_leaves and list(fitted.predict(X)) == y


def test_prediction_keeps_every_digit(fit):
    assert list(fit(column(1, 2), [0, 1]).predict(column(1.50000001, np.inf, -np.inf))) == [1, 1, 0]


@pytest.mark.parametrize(("x", "printed"), [((0.001, 0.003), "0.002"), ((0.1, 0.2), "0.15"), ((-0.1, 0.3), "0.1")])
def test_thresholds_print_short_and_true(x, printed):
    assert f"<= {printed}" in export_text(DecisionTreeClassifier().fit(column(*x), [0, 1])).replace(":", " ")
    assert DecisionTreeClassifier().fit(column(*x), [0, 1]).model_.trees[0].tests.threshold[0] == float(printed)


def test_missing_values_go_where_they_did_best():
    fitted = DecisionTreeClassifier().fit(column(1, 2, 8, 9, np.nan), [0, 0, 1, 1, 0])
    assert fitted.predict(column(np.nan)) == 0
    assert list(fitted.decision_path(column(np.nan)).indices) == [0, 1]
    assert any("<= 5" in line and "missing" in line for line in export_text(fitted).splitlines())


def test_missing_values_follow_their_like_in_every_algorithm(fit):
    fitted = fit(column(1, 2, 2, 8, 9, np.nan), [0, 0, 0, 1, 1, 0])
    assert fitted.predict(column(np.nan)) == 0 and "missing" in export_text(fitted)
    assert fit(np.column_stack((np.full(2, np.nan), [1, 2])), [0, 1]).feature_importances_[0] == 0


@pytest.mark.parametrize("name", ["cart", "surrogates", "id3", "c45"])
def test_an_alternating_target_in_every_classic_algorithm(name, tmp_path):
    X, y = np.repeat(np.arange(1500), 30)[:, None], np.repeat(np.arange(1500) % 2, 30)
    fitted = CLASSIFIERS[name]().fit(X, y)
    hornbeam.save(pickle.loads(pickle.dumps(fitted)), tmp_path / "deep")
    assert hornbeam.load(tmp_path / "deep").score(X, y) == 1 and fitted.get_n_leaves() == 1500


def test_an_alternating_target_in_the_best_autotree():
    """Fewer values than above, since every tree of the teacher is as deep as they are many."""
    X, y = np.repeat(np.arange(300), 30)[:, None], np.repeat(np.arange(300) % 2, 30)
    fitted = hornbeam.AutoTreeClassifier(size="best").fit(X, y)
    assert fitted.score(X, y) == 1 and fitted.get_n_leaves() == 300


def test_being_missing_is_a_split_and_an_empty_column_is_not():
    X = np.column_stack((np.full(4, np.nan), [5, 5, np.nan, np.nan]))
    fitted = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    assert list(fitted.predict([[1, 5], [1, np.inf], [1, np.nan]])) == [0, 0, 1]
    assert list(fitted.feature_importances_) == [0, 1] and "inf" not in export_text(fitted)


def test_a_category_can_be_split_on_being_missing_too():
    fitted = DecisionTreeClassifier().fit(pd.DataFrame({"k": ["a", "b", None, None, None]}), [0, 0, 1, 1, 1])
    assert "k is missing" in export_text(fitted)
    assert list(fitted.predict(pd.DataFrame({"k": ["a", "new", None]}))) == [0, 0, 1]


def test_a_tree_1500_deep(tmp_path):
    X, y = column(*range(1500)), np.arange(1500) % 2
    fitted = DecisionTreeClassifier().fit(X, y)
    hornbeam.save(pickle.loads(pickle.dumps(fitted)), tmp_path / "deep")
    loaded = hornbeam.load(tmp_path / "deep")
    assert loaded.get_depth() == 1499 and loaded.score(X, y) == 1
    assert loaded.decision_path(X).sum(axis=1).max() == 1500 and len(export_text(loaded).splitlines()) >= 2998


def test_levels_come_from_the_model(fit):
    fitted = fit(pd.DataFrame({"tree": ["ash", "ash", "elm"]}), ["A", "A", "B"])
    unseen = pd.DataFrame({"tree": ["oak"]})
    assert fitted.predict(unseen) == "A" and fitted.predict_proba(unseen).sum() == pytest.approx(1)
    assert fitted.predict(pd.DataFrame({"tree": pd.Categorical(["elm"])})) == "B"


def test_labels_do_not_depend_on_row_order(fit):
    assert export_text(fit(column(1, 2), ["yes", "no"])) == export_text(fit(column(2, 1), ["no", "yes"]))


def test_columns_are_matched_by_name(fit):
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": [9, 8, 8, 9]})
    assert list(fit(frame, [0, 0, 1, 1]).predict(frame[["b", "a"]].assign(extra="x"))) == [0, 0, 1, 1]


def test_ties_xor_and_contradictions(fit):
    first, again = (fit([[0, 0], [1, 1]], [0, 1]) for _ in range(2))
    assert list(first.feature_importances_) == list(again.feature_importances_)
    if not isinstance(first, hornbeam.AutoTreeClassifier):  # Its made-up rows break the tie.
        assert list(first.feature_importances_) == [1, 0]
    assert fit([[1, 1], [1, 1]], [0, 1]).get_n_leaves() == 1
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_rows_without_weight_do_not_count(fit):
    X, y, weights = column(*range(6)), [7, 9, 9, 9, 9, 9], [1, 0, 0, 0, 0, 0]
    assert set(fit(X, y, weights).predict(X)) == set(DecisionTreeRegressor().fit(X, y, weights).predict(X)) == {7}


def test_pruning_alphas_can_be_passed_back():
    X, y = [(1, 2), (2, 0), (0, 1), (2, 2), (1, 2), (2, 2), (2, 2), (2, 2)], [0, 0, 0.2, 0.1, 0.2, 0.1, 0.2, 0]
    path = DecisionTreeRegressor().cost_complexity_pruning_path(X, y)
    sizes = [DecisionTreeRegressor(ccp_alpha=alpha).fit(X, y).get_n_leaves() for alpha in path.ccp_alphas]
    assert path.ccp_alphas.min() == 0 and sizes == list(path.n_leaves) and sizes[-1] == 1


@pytest.mark.parametrize("kind", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_an_identifier_is_left_out(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"row{row % 2990}" for row in range(3000)], "x": random.normal(size=3000)})
    y = frame["x"] + random.normal(size=3000) > 0
    assert list(kind().fit(frame, y).feature_importances_) == [0, 1]


def test_a_forest_ignores_rows_without_weight():
    X, y, weights = column(*range(6)), [7, 9, 9, 9, 9, 9], [1, 0, 0, 0, 0, 0]
    for kind in (hornbeam.RandomForestClassifier, hornbeam.RandomForestRegressor):
        assert set(kind(10).fit(X, y, weights).predict(X)) == {7}


def test_a_test_on_days_holds_all_day(fit):
    fitted = fit(pd.DataFrame({"day": [date(2025, 1, 1), date(2025, 1, 2)]}), [0, 1])
    assert "day <= 2025-01-01" in export_text(fitted)
    assert list(fitted.predict(pd.DataFrame({"day": pd.to_datetime(["2025-01-01 23:59", "2025-01-02 00:00"])}))) == [
        0,
        1,
    ]


def test_dates_in_any_unit(fit):
    days = pd.to_datetime(["2025-01-01", "2025-01-02", "2025-01-03", "2025-01-04"])
    fitted = fit(pd.DataFrame({"day": days.as_unit("ns")}), [0, 0, 1, 1])
    for same in (days.as_unit("us"), days.as_unit("s"), [date(2025, 1, day) for day in (1, 2, 3, 4)]):
        assert list(fitted.predict(pd.DataFrame({"day": same}))) == [0, 0, 1, 1]
