"""What AutoTree promises: it finds a rare event, stays readable, and is not fooled by chance."""

import datetime

import numpy as np
import polars as pl
import pytest

import hornbeam
from hornbeam import AutoTreeClassifier, AutoTreeRegressor, export_text
from hornbeam.errors import HornbeamWarning, SettingError
from hornbeam.metrics import roc_auc_score

KINDS = [AutoTreeClassifier, AutoTreeRegressor]


def pocket(n_rows, seed):
    """30% events where the first column is over 0.9, and 0.5% elsewhere."""
    random = np.random.default_rng(seed)
    X = random.random((n_rows, 4))
    return X, (random.random(n_rows) < np.where(X[:, 0] > 0.9, 0.3, 0.005)).astype(int)


def loans(n_rows, seed):
    """About one in eight is bad. The city is noise."""
    random = np.random.default_rng(seed)
    age, debt, calls = random.integers(18, 70, n_rows), random.random(n_rows), random.poisson(3, n_rows)
    log_odds = -3.8 + 1.2 * (age <= 25) + 2 * debt + 0.15 * calls
    X = pl.DataFrame({"age": age, "debt": debt, "calls": calls, "city": random.integers(120, size=n_rows).astype(str)})
    return X, (random.random(n_rows) < 1 / (1 + np.exp(-log_odds))).astype(int)


def tree_of(fitted):
    return fitted.model_.trees[0]


def auc(fitted, X, y):
    return roc_auc_score(y, fitted.predict_proba(X)[:, 1])


@pytest.mark.parametrize(("n_rows", "seed"), [(3000, 0), (1000, 2)])
def test_a_pocket_of_risk_is_found_though_no_leaf_predicts_the_event(n_rows, seed):
    X, y = pocket(n_rows, seed)
    plain, balanced = (AutoTreeClassifier(class_weight=weight).fit(X, y) for weight in (None, "balanced"))
    tests = tree_of(plain).tests
    assert tests.column[0] == 0 and tests.threshold[0] == pytest.approx(0.9, abs=0.02) and plain.get_n_leaves() <= 8
    np.testing.assert_array_equal(balanced.predict_proba(X), plain.predict_proba(X))
    assert list(balanced.predict([[0.95, 0.5, 0.5, 0.5], [0.5, 0.5, 0.5, 0.5]])) == [1, 0]


def test_a_rare_event_is_found_in_a_table_that_the_teacher_only_samples():
    random = np.random.default_rng(0)
    X = random.random((60_000, 3))
    fitted = AutoTreeClassifier().fit(X, random.random(len(X)) < np.where(X[:, 1] > 0.97, 0.05, 0.0003))
    tests = tree_of(fitted).tests
    assert (tests.column[0], tests.threshold[0]) == (1, 0.97) and fitted.get_n_leaves() <= 4


def test_a_column_of_many_noisy_levels_costs_nothing():
    (X, y), (X_new, y_new) = loans(6000, 0), loans(30_000, 1)
    fitted, without = AutoTreeClassifier().fit(X, y), AutoTreeClassifier().fit(X.drop("city"), y)
    assert auc(fitted, X_new, y_new) > auc(without, X_new.drop("city"), y_new) - 0.01 > 0.65
    assert "city" not in export_text(fitted)


def test_the_few_levels_that_matter_are_listed():
    random = np.random.default_rng(0)
    city = random.integers(100, size=10_000)
    y = random.random(len(city)) < np.where(city < 4, 0.5, 0.05)
    fitted = AutoTreeClassifier().fit(pl.DataFrame({"city": city.astype(str)}), y)
    assert fitted.get_n_leaves() == 2 and sorted(
        city[fitted.predict_proba(city.astype(str)[:, None])[:, 1] > 0.3]
    ) == sorted(city[city < 4])


def test_a_ticket_number_is_not_learnt():
    X, y = loans(890, 0)
    tickets = np.random.default_rng(0).integers(1500, size=len(y)).astype(str)
    assert "ticket" not in export_text(AutoTreeClassifier().fit(X.with_columns(ticket=tickets), y))


def test_copied_rows_do_not_flatter_the_size_table():
    random = np.random.default_rng(0)
    X, y = random.random((100, 5)).repeat(4, axis=0), random.integers(2, size=100).repeat(4)
    fitted = AutoTreeClassifier(size="best").fit(X, y)
    assert fitted.size_table_["roc_auc"].max() < 0.7 and fitted.get_n_leaves() == 1


def test_a_counter_is_left_out_and_named():
    X = pl.DataFrame({"id": np.arange(1, 61), "x": np.arange(60) % 7})
    with pytest.warns(HornbeamWarning, match="'id'"):
        fitted = AutoTreeClassifier().fit(X, np.arange(60) >= 30)
    assert 0 not in tree_of(fitted).tests.column


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1e-9, 1 / 3, 1e12])
def test_only_the_ratios_of_weights_count(kind, scale):
    X, y = loans(600, 0)
    weights = np.random.default_rng(0).integers(1, 5, len(y))
    one, other = (tree_of(kind().fit(X, y, weights * factor)) for factor in (1, scale))
    np.testing.assert_array_equal(one.tests.threshold, other.tests.threshold)
    np.testing.assert_allclose(one.value, other.value)
    assert one.n_leaves > 1


def test_the_two_sizes_and_their_table():
    random = np.random.default_rng(0)
    X = random.random((4000, 3))
    y = np.sin(9 * X).sum(axis=1) + random.normal(0, 0.1, len(X))
    compact, best, larger = (
        AutoTreeRegressor(**settings).fit(X[:3000], y[:3000])
        for settings in ({}, {"size": "best"}, {"max_leaf_nodes": 90})
    )
    assert 32 < compact.get_n_leaves() <= 64 < larger.get_n_leaves() <= 90 < best.get_n_leaves()
    assert compact.score(X[3000:], y[3000:]) < best.score(X[3000:], y[3000:])
    table = compact.size_table_
    assert list(table["leaves"][table["chosen"]]) == [compact.get_n_leaves()] and np.isnan(table["leaves"][-1])
    assert table["r2"][table["chosen"]] == pytest.approx(compact.score(X[3000:], y[3000:]), abs=0.06)
    assert table["r2"].argmax() == len(table["r2"]) - 1


def test_the_least_leaf_grows_with_the_table_unless_it_is_given():
    X, y = loans(10_000, 0)
    assert tree_of(AutoTreeClassifier().fit(X, y)).n_rows.min() >= 20
    assert tree_of(AutoTreeClassifier(min_samples_leaf=900).fit(X, y)).n_rows.min() >= 900
    assert tree_of(AutoTreeClassifier(min_samples_leaf=0.2).fit(X, y)).n_rows.min() >= 2000


@pytest.mark.interpreted
def test_a_textbook_table_gets_its_tree():
    days = "shf- sht- ohf+ rhf+ rnf+ rnt- ont+ shf- snf+ rnf+ snt+ oht+ onf+ rht-".split()  # noqa: SIM905
    X = pl.DataFrame([list(day[:3]) for day in days], ["outlook", "humidity", "windy"], orient="row")
    y = [day[3] for day in days]
    fitted = AutoTreeClassifier().fit(X, y)
    assert fitted.score(X, y) == 1 and fitted.get_n_leaves() <= 7


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", ["compact", "best"])
def test_answers_obey_monotonic_constraints(kind, size):
    random = np.random.default_rng(0)
    X = random.random((2500, 3))
    y = (X[:, 0] + 0.4 * np.sin(14 * X[:, 0]) - X[:, 1] + np.sin(6 * X[:, 2]) + random.normal(0, 0.3, 2500) > 0) * 1
    fitted = kind(size=size, monotonic_cst=[1, -1, 0]).fit(X, y)
    answer = fitted.predict if kind is AutoTreeRegressor else lambda rows: fitted.predict_proba(rows)[:, 1]
    for step in (0.02, 0.1, 0.4):
        assert (answer(X + np.array([step, 0, 0])) >= answer(X)).all()
        assert (answer(X + np.array([0, step, 0])) <= answer(X)).all()
    assert roc_auc_score(y, answer(X)) > 0.9


def test_thresholds_are_those_that_a_person_would_write():
    random = np.random.default_rng(0)
    counts, ratio, days = random.integers(15, size=5000), random.random(5000), random.integers(365, size=5000)
    dates = [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in days]
    y = 3.0 * (counts > 7) + 2 * (ratio > 0.6) + (days >= 91) + random.normal(0, 1, 5000)
    text = export_text(AutoTreeRegressor().fit(pl.DataFrame({"count": counts, "ratio": ratio, "day": dates}), y))
    assert text.count("count <= 7 ") == 1 and text.count("ratio <= 0.6 ") == 2 and "2024-03-31" in text


@pytest.mark.parametrize(("learnt", "asked"), [(np.float64, np.float32), (np.float32, np.float64)])
def test_a_round_threshold_holds_in_either_precision(learnt, asked):
    X, y = np.tile([0.1, 0.2, 0.3, 0.4, 0.7, 0.9], 5)[:, None], np.tile([0, 0, 0, 1, 1, 1], 5)
    assert list(AutoTreeClassifier().fit(X.astype(learnt), y).predict(X.astype(asked))) == list(y)


def test_no_probability_is_at_odds_with_the_rows_beside_it():
    X, y = loans(500, 0)
    fitted = AutoTreeClassifier(size="best", min_samples_leaf=1).fit(X, y)
    rows, likely = fitted.model_.real_rows(), tree_of(fitted).value[:, 1]
    n_rows = rows.sum(axis=1)
    assert fitted.get_n_leaves() > 10
    assert (np.abs(rows[:, 1] - n_rows * likely) <= 2 * np.sqrt(n_rows * likely * (1 - likely)) + 0.5).all()


@pytest.mark.parametrize("kind", KINDS)
def test_forced_splits_stay_though_they_gain_nothing(kind):
    X, y = loans(3000, 0)
    fitted = kind(forced_splits=[("debt", 0.0137), ("city", list(map(str, range(40))))], max_leaf_nodes=7).fit(X, y)
    tree = tree_of(fitted)
    assert list(tree.tests.column[:3]) == [1, 3, 3] and tree.tests.threshold[0] == 0.0137 and 4 < tree.n_leaves <= 7
    assert fitted.size_table_["leaves"][0] == 4
    noise = np.random.default_rng(1).integers(2, size=len(y))
    assert kind(forced_splits=["calls"]).fit(X, noise).get_n_leaves() == 2
    with pytest.raises(SettingError, match="without rows"):
        kind(forced_splits=[("age", 99)]).fit(X, y)


def test_the_held_out_scores_show_what_a_forced_split_costs():
    X, y = pocket(3000, 0)
    free, forced = (AutoTreeClassifier(forced_splits=splits).fit(X, y).size_table_ for splits in (None, [1]))
    assert forced["roc_auc"][forced["leaves"] == 2] < 0.6 < 0.85 < free["roc_auc"][free["leaves"] == 2]


def test_a_large_table_is_scored_on_one_part_and_says_so():
    X, y = loans(50_000, 0)
    result = hornbeam.fit(X.with_columns(y=y), "y")
    assert "one held-out part of 10,000 rows" in result.scores_from
    assert result.scores.roc_auc == pytest.approx(auc(result.model, *loans(50_000, 1)), abs=0.03)


def test_a_fit_of_one_leaf_says_why_and_what_to_try():
    X, _ = loans(500, 0)
    notice = hornbeam.fit(X.with_columns(y=np.arange(500) % 2), "y").notices[-1]
    assert "one leaf" in notice and "chance" in notice and "--algorithm forest" in notice
