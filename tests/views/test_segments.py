import json
import re

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from scipy.stats import binomtest

import hornbeam as hb
from hornbeam.errors import InputError
from tests.storage.saved.write_version_1 import HERE


def loans(n_rows, seed, young_risk=0.25, channels=("app", "shop", "agent")):
    random = np.random.default_rng(seed)
    X = pl.DataFrame(
        {"age": random.integers(18, 60, n_rows), "debt": random.random(n_rows), "渠道": random.choice(channels, n_rows)}
    )
    risk = np.where(X["age"] < 25, young_risk, 0.03) + 0.1 * (X["debt"].to_numpy() > 0.7)
    return X, np.where(random.random(n_rows) < risk, "bad", "good")


X, Y = loans(4000, 0)
NEW_X, NEW_Y = loans(1500, 1)


@pytest.fixture(scope="module")
def tree():
    return hb.DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=6, min_samples_leaf=50).fit(X, Y)


@pytest.mark.parametrize(
    "estimator",
    [
        hb.DecisionTreeClassifier(max_leaf_nodes=6),
        hb.DecisionTreeClassifier(max_leaf_nodes=6, class_weight="balanced"),
        hb.DecisionTreeClassifier(max_leaf_nodes=6, cost_matrix=[[0, 9], [1, 0]]),
        hb.AutoTreeClassifier(),
    ],
    ids=repr,
)
def test_every_figure_equals_a_count_of_the_rows(estimator):
    estimator.fit(X, Y)
    table = hb.segments(estimator, NEW_X, NEW_Y)
    leaves, new_leaves, probability = estimator.apply(X), estimator.apply(NEW_X), estimator.predict_proba(X)[:, 0]
    rows, psi, rows_above, events_above = table.to_frame().to_dicts(), 0, 0, 0
    assert table.positive == "bad" and sorted(row["node"] for row in rows) == sorted(set(leaves))
    assert (np.diff(table["estimate"]) <= 0).all()
    for row in rows:
        bad, new_bad = Y[leaves == row["node"]] == "bad", NEW_Y[new_leaves == row["node"]] == "bad"
        rows_above, events_above = rows_above + len(bad), events_above + bad.sum()
        interval = binomtest(int(bad.sum()), len(bad)).proportion_ci(method="wilson")
        expected = {
            "estimate": probability[leaves == row["node"]][0],
            "rows": len(bad),
            "share": len(bad) / len(Y),
            "events": bad.sum(),
            "rate": bad.mean(),
            "rate_low": interval.low,
            "rate_high": interval.high,
            "lift": bad.mean() / (Y == "bad").mean(),
            "cumulative_share": rows_above / len(Y),
            "capture": events_above / (Y == "bad").sum(),
            "new_rows": len(new_bad),
            "new_share": len(new_bad) / len(NEW_Y),
            "new_events": new_bad.sum(),
        }
        if len(new_bad):
            expected |= {"new_rate": new_bad.mean(), "new_lift": new_bad.mean() / (NEW_Y == "bad").mean()}
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-12)
        share, new_share = expected["share"], (len(new_bad) or 0.5) / len(NEW_Y)
        psi += (new_share - share) * np.log(new_share / share)
    assert table.psi == pytest.approx(psi)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_a_number_has_its_mean_spread_and_percentiles(criterion):
    random = np.random.default_rng(0)
    y, new_y = (rows["age"].to_numpy() // 10 + random.exponential(size=len(rows)) for rows in (X, NEW_X))
    fitted = hb.DecisionTreeRegressor(criterion=criterion, max_leaf_nodes=4).fit(X, y)
    for row in hb.segments(fitted, NEW_X, new_y).to_frame().to_dicts():
        own, new = y[fitted.apply(X) == row["node"]], new_y[fitted.apply(NEW_X) == row["node"]]
        expected = [own.mean(), own.std(), new.mean(), *np.percentile(new, [10, 50, 90])]
        assert [row[name] for name in ("mean", "sd", "new_mean", "new_p10", "new_median", "new_p90")] == pytest.approx(
            expected
        )
        assert not row["changed"]
    assert hb.segments(fitted, NEW_X, new_y + 1)["changed"].all()


@pytest.mark.parametrize("target", ["classes", "number"])
def test_a_weight_counts_as_that_many_rows(tree, target):
    weights = np.random.default_rng(0).integers(0, 4, len(NEW_Y))
    repeated, y = np.repeat(np.arange(len(NEW_Y)), weights), NEW_Y
    if target == "number":
        tree, y = hb.DecisionTreeRegressor(max_depth=2).fit(X, X["debt"]), NEW_X["debt"].to_numpy()
    weighted, plain = (
        hb.segments(tree, NEW_X, y, sample_weight=weights),
        hb.segments(tree, NEW_X[repeated], y[repeated]),
    )
    for name in set(plain.columns) - {"rule"}:
        np.testing.assert_allclose(weighted[name], plain[name], err_msg=name)


def test_a_moved_rate_is_marked_and_chance_hardly_ever_is(tree):
    moved = hb.segments(tree, *loans(3000, 2, young_risk=0.5))
    marked = moved["rule"][moved["changed"]]
    assert len(marked) and all(re.search(r"age <= 2[0-4]", rule) for rule in marked)
    assert sum(hb.segments(tree, *loans(3000, seed))["changed"].sum() for seed in range(10, 40)) <= 2


def test_without_a_target_it_shows_the_shift_and_names_unseen_levels(tree):
    later = loans(2000, 3, channels=("app", "直播"))[0].filter(pl.col("age") < 30)
    table = hb.segments(tree, later)
    assert table.psi > 0.25 > 0.02 > hb.segments(tree, NEW_X).psi
    assert table.unseen == {"渠道": {"直播": (later["渠道"] == "直播").sum()}}
    assert table.columns[-2:] == ["new_rows", "new_share"] and "直播" in str(table)
    assert json.loads(json.dumps(table.to_dict(), allow_nan=False))["psi"] == table.psi


def test_no_new_row_is_lost_where_rows_stop_or_are_shared():
    rows = pl.DataFrame({"colour": ["red", "blue"] * 5})
    later = pl.DataFrame({"colour": ["red", None, "green", "blue"]})
    for learner in (hb.ID3Classifier, hb.C45Classifier):
        table = hb.segments(learner().fit(rows, [1, 0] * 5), later, [1, 1, 0, 0])
        assert (table["rows"].sum(), table["new_rows"].sum(), table["new_events"].sum()) == (10, 4, 2)
        assert "IF colour = red" in str(table)


def test_one_of_several_classes_stands_against_the_rest():
    y = np.where(X["debt"] > 0.5, Y, "cash")
    fitted = hb.DecisionTreeClassifier(max_depth=3).fit(X, y)
    assert hb.segments(fitted, positive="good")["events"].sum() == (y == "good").sum()
    with pytest.raises(InputError, match="Name the positive class"):
        hb.segments(fitted)


def test_a_tree_of_a_forest_counts_every_training_row():
    forest = hb.RandomForestClassifier(3, max_depth=2, random_state=0).fit(X, Y)
    table = hb.segments(forest, X, Y, tree=2)
    assert table["rows"].tolist() == table["new_rows"].tolist() and table["rows"].sum() == len(Y)
    with pytest.raises(InputError, match="number of a tree, from 0 to 2"):
        hb.segments(forest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positive": "awful"}, "'awful' is not among"),
        ({"X": NEW_X.drop("age")}, "age"),
        ({"X": NEW_X, "y": NEW_Y[1:]}, "1,500 and 1,499"),
        ({"X": NEW_X, "y": np.where(NEW_Y == "bad", "Bad!", NEW_Y)}, "holds .*Bad!"),
        ({"y": NEW_Y}, "need X"),
    ],
)
def test_bad_input_is_named(tree, arguments, message):
    with pytest.raises(InputError, match=message):
        hb.segments(tree, **arguments)


def test_a_version_1_model_without_counts_says_so():
    text = str(hb.segments(hb.load(HERE / "v1-fitted-cart-balanced.hornbeam")))
    assert "no counts of real rows" in text and "weight" in text.splitlines()[1]


def test_files_hold_whole_rules_as_text(tmp_path):
    levels = [f"=city{number}" for number in range(40)]
    rows = pl.DataFrame({"+1+cmd": levels * 5})
    table = hb.segments(hb.DecisionTreeClassifier().fit(rows, [0, 1] * 100), rows, [0, 1] * 100)
    assert "more" in str(table) and not any("more" in rule for rule in table["rule"])
    table.save(tmp_path / "segments.xlsx")
    title, _, headings, *cells = (
        CalamineWorkbook.from_path(tmp_path / "segments.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert title[0].startswith("Segments by the rate of 1")
    assert [row[headings.index("Rule")] for row in cells[:2]] == table["rule"].tolist()
    assert [row[headings.index("Rate")] for row in cells[:2]] == [1, 0]
    with pytest.warns(UserWarning, match="apostrophe"):
        table.save(tmp_path / "segments.csv")
    assert pl.read_csv(tmp_path / "segments.csv")["events"].to_list() == [100, 0]
