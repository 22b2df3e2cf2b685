"""`hornbeam edit`, `fit --first` and `fit --like`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from tests.random_trees import exact_content
from tests.steering.loans import column_at, loans

X, BAD, LOSS = loans()


def table(seed, n_rows=600):
    rows, bad, _ = loans(n_rows, seed)
    return rows.with_columns(bad=pl.Series(bad))


@pytest.fixture
def model(hornbeam):
    table(0).write_csv("t.csv")
    table(1, 500).write_csv("later.csv")
    hornbeam("fit t.csv --algorithm cart --set max_depth=3 --set prune=none --cv 0 --out m")
    return hb.load("m")


@pytest.mark.parametrize("algorithm", ["", "--algorithm cart"])
def test_first(hornbeam, model, algorithm):
    result = hornbeam(f"fit t.csv {algorithm} --first age=25 --first region=north,south --cv 2 --out f --json").json
    assert "age <= 25" in result["tree"] and result["tree"].count("region in {north, south}") >= 2
    assert result["scores"]["roc_auc"] > 0.5
    assert column_at(hb.load("f"), 0) == "age"


def test_node_numbers_are_those_of_the_given_model(hornbeam, model):
    rows, before = hb.read_table("t.csv"), Path("m").read_bytes()
    assert "[6] " in hornbeam("show m --node-ids").out
    printed = hornbeam(
        "edit m t.csv --prune 1 --split 5:applied=2025-02-10 --grow 14:3 --cutoff 0.3 --test later.csv --out e"
    ).out
    expected = hb.split_node(hb.grow_node(model, rows, BAD, 14, 3), rows, BAD, 5, "applied", "2025-02-10")
    assert hb.export_text(hb.load("e")) == hb.export_text(hb.with_cutoff(hb.prune_node(expected, 1), 0.3))
    assert Path("m").read_bytes() == before
    for text in (
        "Pruned node 1 (",
        "Split node 5 (",
        "by applied <= 2025-02-10",
        "Grew node 14 (",
        "New segments:",
        "are gone",
    ):
        assert text in printed
    assert "Scores from the 500 rows of 'later.csv'.\n" in printed
    assert "3. Pruned node 1" in hornbeam("show e").out


def test_the_changed_segments_and_the_scores(hornbeam, model):
    result, later = hornbeam("edit m --prune 3 --test later.csv --out e --json").json, hb.read_table("later.csv")
    assert [[leaf["node"] for leaf in result["segments"][kind]] for kind in ("gone", "new", "moved")] == [
        [7, 8],
        [3],
        [],
    ]
    for when, each in (("before", model), ("after", hb.load("e"))):
        log_loss = hb.metrics.log_loss(later["bad"], each.predict_proba(later))
        assert result["scores"][when]["log_loss"] == pytest.approx(log_loss)
    assert result["scores"]["training_rows"] is False
    moved = hornbeam("edit m later.csv --refresh --out r --json").json["segments"]["moved"]
    assert len(moved) == model.get_n_leaves() and sum(leaf["after"]["rows"] for leaf in moved) == 500


@pytest.mark.parametrize(
    "edit", ["t.csv --split 1:age", "t.csv --prune 1", "--prune 1 --test t.csv", "later.csv --refresh --test later.csv"]
)
def test_scores_on_training_rows_are_labelled(hornbeam, model, edit):
    assert "training rows, which the model learnt from" in hornbeam(f"edit m {edit} --out e").out


def test_to_split_and_grow_a_node_grows_below_the_new_test(hornbeam, model):
    hornbeam("edit m t.csv --split 0:age=40 --grow 0 --out e")
    hornbeam("fit t.csv --like m --first age=40 --cv 0 --out f")
    assert hb.export_text(hb.load("e")) == hb.export_text(hb.load("f"))


def test_an_edit_after_which_no_row_is_an_event_says_so(hornbeam, model):
    assert (
        "No row would be called an event"
        in hornbeam("edit m t.csv --prune 1 --cutoff 1 --positive bad --prune 2 --out e").err
    )


def test_an_edit_weighs_rows_as_the_fit_did(hornbeam):
    table(0).with_columns(size=pl.Series(1 + 4 * (BAD == "bad"))).write_csv("t.csv")
    hornbeam("fit t.csv --target bad --weight size --set max_depth=2 --set prune=none --cv 0 --out m")
    assert "No segment changed." in hornbeam("edit m t.csv --refresh --out e").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("edit m --out e", "nothing to do"),
        ("edit m --prune 99 --out e", "no node 99"),
        ("edit m --prune 1 --out m", "also an input"),
        ("edit m t.csv --refresh --out t.csv", "also an input"),
        ("edit m --split 1:age --out e", "need rows to learn from"),
        ("edit m t.csv --split age=25 --out e", "--split takes NODE:COLUMN"),
        ("edit m t.csv --grow 1:1 --out e", "--grow takes NODE or NODE:LEAVES"),
        ("edit m t.csv --split 1:aeg --out e", "Did you mean 'age'"),
        ("edit m t.csv --split 1:age=old --out e", "holds numbers"),
        ("edit m t.csv --split 1:age= --out e", "holds numbers"),
        ("edit m t.csv --split 1:age=5 --prune 2 --out e", "leaves one side without rows"),
        ("edit m t.csv --prune 1 --split 3:age --out e", "Node 3 lies under node 1"),
        ("edit m t.csv --prune 1 --grow 1 --out e", "edited twice"),
        ("edit m --cutoff f1 --out e", "as a probability"),
        ("edit forest --prune 1 --out e", "A forest cannot be edited"),
        ("fit t.csv --first age=99 --out e", "leaves one side without rows"),
        ("fit t.csv --first age --algorithm c45 --out e", "need --algorithm auto or cart"),
        ("fit later.csv --like m --out m", "also an input"),
        ("fit later.csv --like t.csv --out e", "not a hornbeam model"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(hornbeam, model, line, message):
    hb.save(hb.RandomForestClassifier(2, max_depth=1).fit(X, BAD), "forest")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = hornbeam(line, status=1)
    assert outcome.out == "" and message in outcome.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def monthly(seed):
    """A table whose columns need many options."""
    rows, number = table(seed), pl.int_range(600)
    return rows.with_columns(
        id=pl.format("L{}-{}", seed, number),
        branch=number % 5,
        calls=(pl.col("bad") == "bad").cast(int),
        size=1 + number % 3,
        customer=number // 2,
        years_at_work=pl.when(number % 9 > 0).then("years_at_work").otherwise(-99),
    )


ROLES = (
    "--target bad --ignore calls --categorical branch --weight size --group customer --na -99 --ordered grade=A,B,C,D"
)


@pytest.mark.parametrize(
    "options",
    [
        "--first age=25 --cutoff top=10% --positive good",
        "--algorithm cart --set max_depth=3 --set prune=none --first branch=1,2 --cutoff 0.4 --time applied",
        '--set monotonic_cst={"debt":-1} --set class_weight={"bad":3,"good":1} --set cv=3 --cutoff recall=0.8',
        "--algorithm c45 --set confidence=0.1",
        "--algorithm forest --set n_estimators=5",
    ],
)
def test_like_is_the_same_options_typed_again(hornbeam, options):
    monthly(0).write_csv("t.csv")
    monthly(1).write_csv("next.csv")
    hornbeam(f"fit t.csv {ROLES} {options} --cv 0 --out m")
    hornbeam(f"fit next.csv {ROLES} {options} --cv 0 --out typed")
    hornbeam("fit next.csv --like m --cv 0 --out like")
    assert exact_content(hb.load("like").model_) == exact_content(hb.load("typed").model_)


def test_like_with_other_columns_and_options(hornbeam, model):
    later = table(1)
    later.with_columns(outcome="bad").write_csv("more.csv")
    later.drop("age").write_csv("fewer.csv")
    assert "Ignored: outcome" in hornbeam("fit more.csv --like m --set max_depth=1 --cv 0 --out n").err
    assert hb.load("n").get_params() == model.get_params() | {"max_depth": 1}
    assert "lacks the column 'age'" in hornbeam("fit fewer.csv --like m", status=1).err
    result = hornbeam("fit fewer.csv --like m --ignore age --algorithm id3 --cv 0 --json").json
    assert (result["algorithm"], result["settings"]["max_depth"]) == ("id3", 3)


def test_like_an_edited_model(hornbeam, model):
    hornbeam("fit t.csv --like m --cutoff top=10% --cv 0 --out ruled")
    assert "rule top=10%" in hornbeam("edit ruled --prune 1 --out stale").err
    hornbeam("edit ruled --prune 1 --cutoff 0.25 --out e")
    assert "edit is not repeated" in hornbeam("fit later.csv --like e --cv 0 --out n").err
    assert (hb.load("n").model_.outcome.cutoff, hb.load("n").model_.edits) == (0.25, ())


def test_like_an_estimator_from_python():
    model = hb.DecisionTreeRegressor(max_depth=3, monotonic_cst=[1, 0, 0, 0, 0, 0, 0], forced_splits=[(1, 30)])
    model.fit(X, pl.Series("loss", LOSS))
    shuffled = X.select(reversed(X.columns)).with_columns(loss=LOSS, extra=LOSS)
    assert np.allclose(hb.fit(shuffled, like=model, cv=0).model.predict(X), model.predict(X))
