"""Every export, run by its own engine, against predict. Numbers must agree in every bit."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import hornbeam
from hornbeam import export_pmml
from hornbeam.analysis.constant import constant_notice
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.model.tree import SHARES
from tests.corpus import corpus_table
from tests.exports.conftest import EXPORTS, SPARK
from tests.exports.engines import comparable, predictions, python_module, telling_rows
from tests.naive import random_table, random_target
from tests.random_trees import AWKWARD_TEXT, build_model, chain, leaf, mean_leaf, models, split

pytestmark = pytest.mark.filterwarnings("ignore:This model gives every row")

# Spark takes seconds to plan a large query.
without_spark = pytest.mark.parametrize("run", [name for name in EXPORTS if name is not SPARK], indirect=True)


def dialect_of(run):
    return getattr(run, "dialect", None)


def check(run, model, rows):
    rows = run.storable(model, rows) if dialect_of(run) else rows
    assert comparable(run(model, rows)) == comparable(predictions(model, rows))


def staircase(thresholds, column):
    """A tree that gives the number of thresholds below a value."""
    node = mean_leaf(len(thresholds), 1)
    for at, threshold in reversed(list(enumerate(thresholds))):
        node = split(0, threshold, mean_leaf(at, 1), node)
    return build_model(node, columns=[column], classes=None)


def one_branch_a_level(levels, name="c"):
    root = split(
        0, {at: at for at in range(len(levels))}, *(mean_leaf(at, 1) for at in range(len(levels))), unlisted=-1
    )
    return build_model(root, columns=[Column(name, Kind.CATEGORY, tuple(levels))], classes=None)


def suited(model, run):
    if dialect := dialect_of(run):
        columns = tuple(replace(column, name=re.sub("(?<= )$|^$", "_", column.name)) for column in model.schema.columns)
        model = replace(model, schema=replace(model.schema, columns=columns))
        # PostgreSQL raises an error where a product underflows to zero.
        assume(
            dialect != "postgresql" or not any(((t.value != 0) & (abs(t.value) < 1e-300)).any() for t in model.trees)
        )
    return model


def with_any_cutoff(model, seed):
    """The cut-off is a probability that some row gets, so that equality is tried."""
    if not model.classifies or model.width < 2:
        return model
    event = seed % model.width
    cutoff = float(model.predictor.values(model.encode(telling_rows(model, seed)))[seed, event])
    return replace(model, outcome=replace(model.outcome, event=event, cutoff=cutoff))


def on_random_models(run, test):
    @settings(max_examples={"spark": 12, "mysql": 40}.get(dialect_of(run), settings().max_examples))
    @given(models(), st.integers(0, 9), st.booleans())
    def each(model, seed, has_cutoff):
        test(suited(with_any_cutoff(model, seed) if has_cutoff else model, run), seed)

    each()


def test_random_models(run):
    on_random_models(run, lambda model, seed: check(run, model, telling_rows(model, seed)))


def test_probabilities_and_leaves_in_sql(db):
    def test(model, seed):
        # A label is a part of its column's name, and MySQL's names cannot hold emoji.
        assume(db.dialect != "mysql" or not model.classifies or "🌳" not in str(model.classes.tolist()))
        rows = db.storable(model, telling_rows(model, seed, 20))
        columns, found = model.encode(rows), db(model, rows, proba=model.classifies, leaf=True)
        values, n_trees = model.predictor.values(columns), len(model.trees)
        assert [row[-n_trees:] for row in found] == model.predictor.ends(columns).T.tolist()
        assert [row[-n_trees - model.width : -n_trees] for row in found] == values.tolist()
        if model.classifies:
            assert comparable(row[0] for row in found) == comparable(predictions(model, rows))

    on_random_models(db, test)


@given(models(), st.integers(0, 9))
def test_leaves_in_python(model, seed):
    rows, leaf_of = telling_rows(model, seed, 20), python_module(model)["leaf"]
    found = [leaf_of(dict(zip(rows, record, strict=True))) for record in zip(*rows.values(), strict=True)]
    ends = model.predictor.ends(model.encode(rows))
    assert found == (ends[0] if len(model.trees) == 1 else ends.T).tolist()


@pytest.mark.parametrize("n_trees", [1, 2])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("has_costs", [False, True])
def test_the_cutoff_is_obeyed(run, n_trees, n_classes, has_costs):
    others = [0] * (n_classes - 2)
    root = split(0, 0.5, leaf(1, 15, *others), split(0, 1.5, leaf(2, 14, *others), leaf(4, 12, *others)))
    options = {"costs": 1 - np.eye(n_classes) if has_costs else None, "classes": list("abc")[:n_classes]}
    model = build_model(*[root] * n_trees, event=0, cutoff=0.125, **options)
    assert run(model, {"x": [0.0, 1.0, 2.0]}) == list("baa")


@given(models(), st.integers(0, 9), st.booleans())
def test_a_model_that_is_called_constant_is(model, seed, has_cutoff):
    model = with_any_cutoff(model, seed) if has_cutoff else model
    if constant_notice(model):
        answers = model.predict(model.encode(telling_rows(model, seed)))
        assert (answers == answers[0]).all() if model.classifies else np.allclose(answers, answers[0])


@pytest.mark.parametrize("export", [hornbeam.export_sql, hornbeam.export_python, hornbeam.export_onnx, export_pmml])
@pytest.mark.filterwarnings("error::hornbeam.errors.HornbeamWarning")
def test_a_constant_answer_is_announced(export):
    rare, outvoted = split(0, 0.5, leaf(98, 2), leaf(7, 3)), split(0, 0.5, leaf(9, 1), leaf(4, 6))
    for model in (build_model(rare), build_model(rare, outvoted), build_model(mean_leaf(1, 3), classes=None)):
        with pytest.warns(HornbeamWarning, match="same prediction"):
            assert "same prediction" in str(export(model))
        assert "same prediction" in hornbeam.export_rules(model)
    assert "same prediction" not in str(export(build_model(rare, event=1, cutoff=0.1)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("DecisionTreeClassifier", {}),
        (
            "DecisionTreeClassifier",
            {"missing": "surrogate", "max_depth": 5, "cost_matrix": (1 - np.eye(3)) * [1, 3, 2]},
        ),
        ("DecisionTreeRegressor", {"missing": "surrogate"}),
        ("ID3Classifier", {}),
        ("C45Classifier", {"prune": None}),
        ("RandomForestClassifier", {"n_estimators": 6, "random_state": 0}),
        ("RandomForestRegressor", {"n_estimators": 6, "random_state": 0}),
    ],
)
def test_fitted_models(run, name, options):
    random = np.random.default_rng(3)
    X, matrix, _ = random_table(random, 200, n_columns=8)
    model = getattr(hornbeam, name)(**options).fit(X, random_target(random, matrix, 3 if "Class" in name else None))
    check(run, model, telling_rows(model.model_, n_rows=60 if dialect_of(run) == "spark" else 300))


@pytest.mark.parametrize("name", ["soybean", "colic", "watermelon-2.0-alpha"])
@without_spark
def test_c45_on_tables_with_missing_values(run, name):
    X, y = corpus_table(name)
    check(run, hornbeam.C45Classifier().fit(X, y), X.to_dict(as_series=False))


@without_spark
def test_depth_1500(run):
    rows = {"x": [None, *np.arange(-1.0, 1502, 7).tolist()]}
    check(run, build_model(chain(1500)), rows)
    node = leaf(1, 0)
    for x in range(1500):
        node = split(0, x + 0.5, node, leaf(x % 2, 1 - x % 2), missing=SHARES)
    if dialect_of(run) == "mysql":
        with pytest.raises(InputError, match="Use a smaller model"):
            run(build_model(node), rows)
    else:
        check(run, build_model(node), {"x": [None, 0.0, 701.0, 702.0]})


@without_spark
def test_a_full_tree_that_nests_past_sqlites_limit(run):
    level = [leaf(at % 2, 1 - at % 2) for at in range(2**12)]
    for height in range(12):
        pairs = enumerate(zip(level[::2], level[1::2], strict=True))
        level = [split(0, (2 * at + 1) * 2**height - 0.5, *pair) for at, pair in pairs]
    check(run, build_model(*level), {"x": [None, *np.arange(0.0, 2**12, 13).tolist()]})


@without_spark
def test_1200_trees_and_300_classes(run):
    random = np.random.default_rng(0)
    stumps = [split(0, at % 9, *(mean_leaf(mean, 1) for mean in random.normal(size=2))) for at in range(1200)]
    rows = {"x": [None, *map(float, range(10))]}
    check(run, build_model(*stumps, classes=None), rows)
    stumps = [split(0, at, *(leaf(*counts) for counts in random.integers(0, 3, (2, 300)))) for at in range(3)]
    check(run, build_model(*stumps, classes=np.arange(300)), rows)


@without_spark
def test_a_node_of_2000_branches(run):
    levels = [f"level {at:04}" for at in range(2000)]
    check(run, one_branch_a_level(levels), {"c": [*levels[::17], None, "other"]})


def test_c45_gives_its_training_answers_on_single_precision(run):
    x, y = [0.1, 0.2, 0.3, 0.4, 0.7, 0.9], [0, 0, 0, 1, 1, 1]
    model, rows = hornbeam.C45Classifier().fit({"x": x * 5}, y * 5), {"x": np.float32(x).tolist()}
    types = [{"x": "FLOAT" if dialect_of(run) == "mysql" else "REAL"}] if dialect_of(run) else []
    assert run(model, rows, *types) == run(model, {"x": x}) == y


def test_thresholds_and_answers_keep_every_bit(run):
    random = np.random.default_rng(0)
    anywhere = random.integers(0, 2**63 - 2**52, 150).view(float) * random.choice([-1, 1], 150)
    short = [float(f"{value:.{digits}g}") for digits in range(1, 18) for value in random.normal(size=15) * 100]
    numbers = sorted({*anywhere.tolist(), *short, 5e-324, 1.6e308, 1 + 2**-52, 2.0**53, 0.002})
    model = staircase(numbers, "x")
    check(run, model, {"x": [*numbers, *np.nextafter(numbers, np.inf).tolist()]})
    tree = staircase(np.arange(len(numbers) - 1.0), "x").trees[0]
    tree.value[tree.n_children == 0, 0] = numbers
    assert run(build_model(tree, classes=None), {"x": list(map(float, range(len(numbers))))}) == numbers


@pytest.mark.parametrize(
    "name",
    [
        "dose (mg)",
        'pipe 3" wide',
        "size\\N",
        "樹高",
        "x\\",
        "prediction",
        "True",
        "rowid",
        "a:1",
        "hb_input",
        "a\n*/--",
    ],
)
def test_names_and_levels_stay_text(run, name):
    levels = sorted({*AWKWARD_TEXT, "A", "'); DROP TABLE data; --", "%s ? $1 :a {0}", "\\'"})
    check(run, one_branch_a_level(levels, name), {name: [*levels, None, "other"]})


@pytest.mark.parametrize("levels", [(2**53, 2**53 + 1, 2**62), (False, True), (-1.5, 0.1, 2)])
def test_levels_that_are_not_text(run, levels):
    check(run, one_branch_a_level(levels), {"c": [*levels, None]})


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe", "+05:45"])
def test_times_around_a_change_of_the_clocks(run, zone):
    starts = [datetime(2025, 3, 9), datetime(2025, 4, 5, 12), datetime(2025, 10, 4, 12), datetime(2025, 11, 2)]
    clock = [start + timedelta(minutes=20 * step) for start in starts for step in range(48)]
    model = staircase(
        [moment.replace(tzinfo=UTC).timestamp() * 1e6 for moment in clock], Column("t", Kind.DATE, zone=zone)
    )
    check(run, model, {"t": clock})
    check(run, model, {"t": [moment.replace(tzinfo=UTC) for moment in clock]})


def test_days_and_durations(run):
    days = [date(1, 1, 9), date(1969, 12, 31), date(2025, 3, 9), date(2025, 3, 10), date(9999, 12, 1)]
    model = hornbeam.DecisionTreeRegressor().fit({"day": days}, range(5))
    assert run(model, {"day": days}) == [0, 1, 2, 3, 4]
    check(run, model, {"day": [datetime(2025, 3, 9, 23, 59, 59, 999_999), datetime(2025, 3, 10), None]})
    spans = [timedelta(microseconds=count) for count in (-1_100_000, 0, 1_100_000, 1_100_001, 10**12)]
    assert run(hornbeam.DecisionTreeRegressor().fit(pl.DataFrame({"d": spans}), range(5)), {"d": spans}) == [*range(5)]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (Column("x", Kind.NUMBER, missing=("-999", "?")), [-999.0, 0.0, 1.0]),
        (Column("x", Kind.ORDERED, ("a", "b"), missing=("-999", "?")), ["?", "a", "b", "-999", "#N/A"]),
        (Column("x", Kind.CATEGORY, (1, 2), missing=("-999",)), [-999.0, 1.0, 2.0, 5.0]),
        (Column("x", Kind.CATEGORY, ("a", "b"), missing=("?",)), ["?", "a", "b", "c"]),
        (Column("x", Kind.CATEGORY, ("a", "öl"), missing=("?",), variants=("ÖＬ",)), ["?", "a", "ÖＬ", "öl"]),
    ],
)
def test_what_stood_for_missing_in_the_training_file(run, column, values):
    test, unlisted = ({0: 0, 1: 1}, 0) if column.kind is Kind.CATEGORY else (0.5, -1)
    root = split(0, test, mean_leaf(0, 1), mean_leaf(2, 1), missing=-1, unlisted=unlisted)
    model = build_model(root, columns=[column], classes=None)
    assert run(model, {"x": values})[:3] == [1, 0, 2]
    check(run, model, {"x": values})


def test_ties_go_to_the_first_class(run):
    ends = leaf(1, 2, 0), leaf(2, 1, 0)
    rows = {"x": [None, 0.0, 1.0]}
    assert run(build_model(split(0, 0.5, *ends, missing=SHARES), classes=list("abc")), rows) == list("aba")
    assert run(build_model(*ends, classes=list("abc")), rows) == list("aaa")


def test_rounding_does_not_decide_a_tie_among_shared_branches(run):
    for ends in ([leaf(1, 2), leaf(4, 3)], [leaf(1, 4), leaf(9, 6)], [leaf(4, 3), leaf(1, 2)]):
        model = build_model(split(0, 0.5, *ends, missing=SHARES), classes=list("ab"))
        assert run(model, {"x": [None, 0.0]})[0] == predictions(model, {"x": [None, 0.0]})[0] == "a"


def test_rounding_does_not_decide_a_tie_of_costs(run):
    trees = [split(0, 0.5, leaf(*shares), leaf(1, 0)) for shares in [(3, 7), (2, 1), (8, 7)]]
    for costs in ([[0, 1 + 1e-13], [1, 0]], [[0, 1], [1 + 1e-13, 0]]):
        model = build_model(*trees, classes=list("ab"), costs=np.array(costs))
        assert run(model, {"x": [0.0]}) == predictions(model, {"x": [0.0]}) == ["a"]


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["2024-02-29T01:02:03.000004", "2025-01-01"], "M8[ns]"),
        np.array([Decimal("0.25"), Decimal("10.75")], object),
        np.array([-(2**63), 2**63 - 1]),
    ],
)
def test_other_labels(run, labels):
    answers = run(build_model(split(0, 0.5, leaf(1, 0), leaf(0, 1)), classes=labels), {"x": [0.0, 1.0]})
    wanted = labels.astype("M8[us]") if labels.dtype.kind == "M" else labels
    assert list(map(str, answers)) == list(map(str, wanted.tolist()))
