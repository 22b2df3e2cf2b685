"""`forced_splits`: the tree starts as the user wishes, and is otherwise the learner's own."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_matrix
from sklearn.base import clone

import hornbeam as hb
from hornbeam import AutoTreeClassifier, AutoTreeRegressor, DecisionTreeClassifier, DecisionTreeRegressor
from tests.steering.loans import answers, assert_monotonic_in_debt, assert_ordinary, column_at, loans, reaches, tree_of

X, BAD, LOSS = loans()
WISH = [("age", 25), "region"]


def target_for(model):
    return BAD if hasattr(model, "predict_proba") else LOSS


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=4),
        DecisionTreeClassifier(ccp_alpha=1),
        DecisionTreeClassifier(cp=1, missing="surrogate"),
        DecisionTreeClassifier(max_leaf_nodes=4, class_weight="balanced"),
        DecisionTreeClassifier(prune="cv_1se", cv=3, cost_matrix=[[0, 3], [1, 0]]),
        *(
            DecisionTreeClassifier(prune=how)
            for how in ("validation", "pre_validation", "reduced_error", "pessimistic")
        ),
        DecisionTreeRegressor(prune="cv", cv=3, min_samples_leaf=200),
        DecisionTreeRegressor(criterion="absolute_error", max_depth=3),
        AutoTreeClassifier(),
        AutoTreeRegressor(),
    ],
    ids=repr,
)
def test_the_top_is_as_wished_however_the_tree_is_pruned(model, tmp_path):
    y = target_for(model)
    fitted = clone(model).set_params(forced_splits=WISH).fit(X, y)
    assert [column_at(fitted, node) for node in range(3)] == ["age", "region", "region"]
    assert tree_of(fitted).tests.threshold[0] == 25
    assert_ordinary(fitted, X, y, tmp_path)
    assert np.array_equal(answers(clone(hb.load(tmp_path / "model.hornbeam")).fit(X, y), X), answers(fitted, X))


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_leaf_nodes=9),
        DecisionTreeClassifier(min_samples_leaf=0.05, min_impurity_decrease=0.002, criterion="entropy"),
        DecisionTreeClassifier(max_depth=3, missing="surrogate"),
        DecisionTreeClassifier(max_depth=4, cost_matrix=[[0, 3], [1, 0]], class_weight={"bad": 2, "good": 1}),
        DecisionTreeClassifier(cp=0.01),
        DecisionTreeRegressor(ccp_alpha=0.005),
        DecisionTreeRegressor(max_depth=3, criterion="poisson"),
    ],
    ids=repr,
)
def test_forcing_the_trees_own_first_split_changes_nothing(model):
    y, weights = target_for(model), 1.0 + np.arange(len(X)) % 3
    free = clone(model).fit(X, y, weights)
    assert column_at(free, 0) == "debt"
    for wish in ("debt", ("debt", tree_of(free).tests.threshold[0])):
        forced = clone(model).set_params(forced_splits=[wish]).fit(X, y, weights)
        assert hb.export_text(forced) == hb.export_text(free)
        assert forced.feature_importances_ == pytest.approx(free.feature_importances_)


def test_below_a_forced_split_grows_the_tree_of_each_side():
    rows, y, _ = loans(missing=0)
    forced = DecisionTreeClassifier(forced_splits=[("age", 40)], max_depth=4).fit(rows, y)
    for side in (rows["age"] <= 40, rows["age"] > 40):
        own = DecisionTreeClassifier(max_depth=3).fit(rows.filter(side), y[side])
        assert answers(forced, rows.filter(side)) == pytest.approx(answers(own, rows.filter(side)))


@pytest.mark.parametrize(
    ("wish", "goes_first"),
    [
        (("age", 25), pl.col("age") <= 25),
        ("age=25.5", pl.col("age") <= 25),
        ((0, 0.5), pl.col("debt") <= 0.5),
        (("region", ["north", "south"]), pl.col("region").is_in(["north", "south"])),
        ("region＝West，east", pl.col("region").is_in(["west", "east"])),
        (("region", "south"), pl.col("region") == "south"),
        (("grade", "B"), pl.col("grade").is_in(["A", "B"])),
        (("grade", ["D"]), pl.col("grade") != "D"),
        (("applied", date(2025, 2, 1)), pl.col("applied") <= date(2025, 2, 1)),
        (("applied", np.datetime64("2025-02-01", "ns")), pl.col("applied") <= date(2025, 2, 1)),
        (("applied", pd.Timestamp("2025-02-01")), pl.col("applied") <= date(2025, 2, 1)),
        ("applied=2025-02-01", pl.col("applied") <= date(2025, 2, 1)),
        (("owner", True), ~pl.col("owner")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_kind_of_value(wish, goes_first, tmp_path):
    rows, y, _ = loans(missing=0)
    model = DecisionTreeClassifier(forced_splits=[wish], max_depth=1).fit(rows, y)
    hb.save(model, tmp_path / "model.hornbeam")
    for fitted in (model, hb.load(tmp_path / "model.hornbeam").fit(rows, y)):
        assert np.array_equal(fitted.apply(rows) == 1, rows.select(goes_first).to_series())


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_day_includes_all_its_hours(zone):
    """In Berlin, this day has 23."""
    moments = pl.Series("at", [datetime(2025, 3, day, hour) for day in (29, 30, 31) for hour in (0, 9, 23)])
    rows = moments.dt.replace_time_zone(zone).to_frame()
    for at, n_first in (("2025-03-30", 6), (date(2025, 3, 30), 6), ("2025-03-30 00:00", 4)):
        model = DecisionTreeRegressor(forced_splits=[("at", at)], max_depth=1).fit(rows, np.arange(9))
        assert tree_of(model).n_rows[1] == n_first


def test_a_level_that_was_not_named_goes_with_the_rest():
    model = DecisionTreeClassifier(forced_splits=[("region", ["east", "north", "west"])], max_depth=1).fit(X, BAD)
    assert model.apply(X[:1].with_columns(region=pl.lit("abroad"))).tolist() == [2]


def test_missing_values_go_where_they_fit():
    values = [1, 2, 3, 7, 8, 9, 9, 9, np.nan, np.nan]
    for label, leaf in (("low", 1), ("high", 2)):
        y = ["low"] * 3 + ["high"] * 5 + [label] * 2
        model = DecisionTreeClassifier(forced_splits=[(0, 5)]).fit(np.c_[values], y)
        assert model.apply([[np.nan]]).tolist() == [leaf]


@pytest.mark.parametrize("wish", [("age", 40), ("region", ["west"]), ("region", ["east"])])
def test_a_forced_split_has_surrogates(wish):
    rows = X.with_columns(branch=pl.col("region").str.to_uppercase(), years_at_work=pl.col("age") + 1)
    model = DecisionTreeClassifier(forced_splits=[wish], missing="surrogate", max_depth=1).fit(rows, BAD)
    known = rows.drop_nulls()
    assert np.array_equal(model.apply(known.with_columns(pl.lit(None).alias(wish[0]))), model.apply(known))


def test_a_split_passes_over_a_node_where_a_side_would_be_empty():
    rows, y, _ = loans(missing=0)
    model = DecisionTreeClassifier(forced_splits=[("age", 25), ("age", 50), "owner"], ccp_alpha=1).fit(rows, y)
    assert [column_at(model, node) for node in range(7)] == ["age", "owner", "age", None, None, "owner", "owner"]


@pytest.mark.parametrize("wish", [[("debt", 0.5), "region"], ["region", ("debt", 0.3), ("debt", 0.7)]])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_monotonic_constraints_hold_even_against_the_wish(kind, direction, wish):
    model = kind(forced_splits=wish, monotonic_cst={"debt": direction}, max_depth=6)
    assert_monotonic_in_debt(model.fit(X, target_for(model)), X, direction)


def test_the_pruning_table_starts_at_the_forced_top():
    model = DecisionTreeRegressor(forced_splits=WISH, prune="cv", cv=3).fit(X, LOSS)
    table = model.pruning_table_
    assert table["leaves"][0] == 4 and table["leaves"][table["chosen"]] == model.get_n_leaves()
    assert np.isfinite(table["ccp_alpha"]).all()
    assert model.cost_complexity_pruning_path(X, LOSS).n_leaves[-1] == 4


def test_scores_show_what_the_wish_costs():
    """A column's best test is chosen anew in each fold, so that noise scores as noise."""
    random = np.random.default_rng(0)
    table = X.with_columns(noise=pl.Series(random.integers(0, 150, len(X))).cast(str), bad=pl.Series(BAD))
    options = {"algorithm": "cart", "max_depth": 1, "categorical": "noise"}
    assert hb.fit(table, first="noise", **options).scores.roc_auc < 0.57
    assert hb.fit(table, **options).scores.roc_auc > 0.65


def test_a_search_keeps_the_wish():
    search = hb.TreeSearchCV(DecisionTreeClassifier(forced_splits=WISH), {"max_depth": [2, 4], "ccp_alpha": [0.01, 1]})
    assert column_at(search.fit(X, BAD).best_estimator_, 2) == "region"


def test_a_sparse_table_and_several_targets():
    numbers = np.random.default_rng(0).poisson(0.7, (200, 3)).astype(float)
    y = np.c_[numbers[:, 0] > 0, numbers[:, 1] > 1]
    dense, sparse = (
        DecisionTreeClassifier(forced_splits=[(2, 1)]).fit(rows, y) for rows in (numbers, csr_matrix(numbers))
    )
    assert np.array_equal(dense.apply(numbers), sparse.apply(numbers)) and np.array_equal(dense.predict(numbers), y)
    assert np.array_equal(reaches(dense, numbers, 1), numbers[:, 2] <= 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"forced_splits": ["agee"]}, "no column 'agee' to split on. Did you mean 'age'"),
        ({"forced_splits": [("age", "young")]}, "holds numbers, so it cannot be split at 'young'"),
        ({"forced_splits": [("age", [20, 30])]}, "holds numbers"),
        ({"forced_splits": [("age", True)]}, "holds numbers"),
        ({"forced_splits": [("age", np.nan)]}, "holds numbers"),
        ({"forced_splits": [("age", date(2025, 1, 1))]}, "holds numbers"),
        ({"forced_splits": [("applied", 25)]}, "holds dates"),
        ({"forced_splits": [("region", 25)]}, "no level 25"),
        ({"forced_splits": [("region", ["nort"])]}, "Did you mean 'north'"),
        ({"forced_splits": [("region", [])]}, "at least one level"),
        ({"forced_splits": [("grade", ["A", "C"])]}, "are ordered"),
        ({"forced_splits": [("age", 99)]}, "'age' at 99 leaves one side without rows"),
        ({"forced_splits": [("age", 25), ("age", 25)]}, "leaves one side without rows"),
        ({"forced_splits": [("region", ["east", "north", "south", "west"])]}, "leaves one side without rows"),
        ({"forced_splits": [("age", 25, 30)]}, "a pair of a column and a value"),
        ({"forced_splits": "age"}, "must be None, or a list"),
        ({"forced_splits": WISH, "max_depth": 1}, "need a depth of 2"),
        ({"forced_splits": WISH, "max_leaf_nodes": 3}, "make 4 leaves"),
    ],
)
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, AutoTreeClassifier])
def test_refusals(kind, settings, message):
    with pytest.raises(hb.HornbeamError, match=message):
        kind(**settings).fit(X, BAD)
