"""What a default fit does about tables that would otherwise mislead."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbeam
from hornbeam import cli
from hornbeam.workflow.assessment import scores

CART = {"algorithm": "cart", "max_depth": 3, "prune": None}


def noise(n_rows, seed=0, **more):
    columns = np.random.default_rng(seed).random((3, n_rows))
    return pl.DataFrame({"a": columns[0], "b": columns[1], "c": columns[2], **more})


def notices_with(result, words):
    return [notice for notice in result.notices if words in notice]


@pytest.mark.parametrize("options", [{}, {"prune": None}, {"algorithm": "forest", "n_estimators": 20}])
def test_copied_rows_do_not_flatter_the_scores(options):
    coins = noise(100, y=np.random.default_rng(1).integers(0, 2, 100))
    result = hornbeam.fit(pl.concat([coins] * 4).with_row_index("id"), **options)
    assert result.scores.accuracy < 0.65
    assert notices_with(result, "300 of the 400 rows repeat")


def test_natural_repeats_get_no_notice():
    flags = np.random.default_rng(0).integers(0, 2, (3, 400))
    result = hornbeam.fit({"a": flags[0], "b": flags[1], "c": flags[2], "y": flags[0] & flags[1]}, **CART)
    assert result.scores.accuracy == 1 and not notices_with(result, "repeat an earlier")


def leaks():
    random = np.random.default_rng(2)
    event, amount = random.random(2000) < 0.05, random.lognormal(0, 2, 2000)
    kind = random.integers(0, 4, 2000)
    yield random.poisson(np.where(event, 4, 0.05)), event
    yield np.where(event, random.random(2000), np.nan), event
    yield np.where(event, "written off", random.choice(["open", "repaid"], 2000)), event
    yield amount * random.normal(0.2, 0.002, 2000), amount
    yield kind + random.random(2000), kind


@pytest.mark.parametrize(("column", "y"), list(leaks()))
@pytest.mark.parametrize("options", [CART, {"algorithm": "forest", "n_estimators": 5}])
def test_a_leak_is_named_and_stays(column, y, options):
    result = hornbeam.fit(noise(2000, after=column, y=y), cv=0, **options)
    (notice,) = notices_with(result, "gives the target away")
    assert notice.endswith("--ignore after") and result.model.feature_importances_.argmax() == 3


def test_strong_columns_and_many_levels_are_no_leaks():
    random = np.random.default_rng(3)
    signal = random.normal(size=2000)
    table = noise(2000, signal=signal, code=random.integers(0, 1500, 2000), y=signal + random.normal(0, 0.6, 2000) > 1)
    assert not notices_with(hornbeam.fit(table, categorical="code", cv=0, **CART), "gives the target away")
    iris = Path(cli.__file__).with_name("iris.csv")
    assert not notices_with(hornbeam.fit(iris, cv=0, **CART), "gives the target away")


def test_the_time_is_a_feature_only_when_asked_or_alone():
    table = noise(200, day=np.arange(200) + 100, y=np.arange(200) % 50 > 20)
    result = hornbeam.fit(table, time="day", **CART)
    assert list(result.model.feature_names_in_) == ["a", "b", "c"] and "earlier day" in result.scores_from
    assert notices_with(result, "left out of the features unless --use")
    assert "day" in hornbeam.fit(table, time="day", use="day", **CART).model.feature_names_in_
    alone = table.select("day", "y").with_row_index("id")
    assert hornbeam.fit(alone, time="day", **CART).to_dict()["columns"] == {"id": "identifier", "day": "number"}


@pytest.mark.parametrize("weighting", [{"class_weight": "balanced", "ignore": "w"}, {"weight": "w"}])
def test_a_forest_whose_bags_all_hold_the_events_is_judged_by_folds(weighting):
    table = noise(2000)
    event = (table["b"].rank() > 1920) & (table["b"].rank() % 4 == 0)
    table = table.with_columns(w=1 + 98 * event.cast(int), y=event)
    result = hornbeam.fit(table, algorithm="forest", n_estimators=30, **weighting)
    assert "cross-validation" in result.scores_from and result.scores.n_rows == 2000
    assert result.scores.roc_auc > 0.85 and result.importances.importances_mean.argmax() == 1


def test_the_importances_of_a_rare_event_do_not_depend_on_calling_it():
    table = noise(3000)
    event = np.random.default_rng(1).random(3000) < np.where(table["c"] > 0.8, 0.2, 0.005)
    result = hornbeam.fit(table.with_columns(y=event), algorithm="forest", n_estimators=30, min_samples_leaf=50)
    assert result.scores.recall == 0 and "out-of-bag" in result.scores_from
    assert result.importances.importances_mean[2] > 0.2


@pytest.mark.parametrize("n_events", [10, 33, 49, 50, 51])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("algorithm", ["auto", "cart", "c45"])
def test_the_scores_of_one_leaf_are_those_of_its_answer(algorithm, class_weight, n_events):
    y = np.arange(100) < n_events
    table = pl.DataFrame({"x": np.ones(100), "y": y})
    result = hornbeam.fit(table, algorithm=algorithm, class_weight=class_weight)
    assert result.scores.accuracy == np.mean(result.model.predict(table) == y) and result.scores.roc_auc == 0.5


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (noise(40, y=["a"] * 40), {}, "only one class"),
        (noise(40, y=[0.5] * 40), {}, "same value in every row"),
        (pl.DataFrame({"x": [1] * 40, "y": [0, 1] * 20}), {}, "no feature varies"),
        (noise(40, y=[0, 1] * 20), {"algorithm": "cart", "min_samples_leaf": 30}, "under min_samples_leaf=30"),
        (pl.DataFrame({"x": [0, 0, 1, 1] * 50, "y": [0, 1] * 100}), {}, "--algorithm forest"),
        (noise(200, y=np.arange(200) < 3), {"algorithm": "c45"}, "only 3 rows outside the commonest class"),
    ],
)
def test_one_leaf_comes_with_its_reason(table, options, words):
    result = hornbeam.fit(table, cv=0, **options)
    assert result.model.get_n_leaves() == 1 and words in result.notices[-1]


@pytest.mark.parametrize("options", [CART, {"algorithm": "forest", "n_estimators": 10}])
def test_scores_that_are_tallied_in_blocks_equal_those_of_all_rows(monkeypatch, tmp_path, options):
    table = noise(500, w=np.arange(500) % 3).with_columns(y=(pl.col("a") * 3 + pl.col("b")).cast(int))
    expected = hornbeam.fit(table, weight="w", **options).scores
    monkeypatch.setattr(scores, "_MOST_VALUES_KEPT", 100)
    monkeypatch.setattr(scores, "_VALUES_IN_A_BLOCK", 100)
    found = hornbeam.fit(table, weight="w", report=tmp_path / "r.html", **options).scores
    assert found.confusion_matrix.tolist() == expected.confusion_matrix.tolist()
    assert (found.roc_auc, found.log_loss) == pytest.approx((expected.roc_auc, expected.log_loss))
    assert "Confusion matrix" in (tmp_path / "r.html").read_text("utf-8")
