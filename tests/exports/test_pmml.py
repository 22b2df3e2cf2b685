"""PMML against its schema, and against predict in two scorers."""

from dataclasses import replace
from datetime import UTC, date, datetime
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam
from hornbeam import RandomForestClassifier, export_pmml
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.exports.values import shares_rows
from hornbeam.model.model import model_of
from hornbeam.model.tree import SHARES
from tests.exports.engines import comparable, predictions, telling_rows
from tests.exports.scorers import schema, scorer
from tests.exports.test_answers import one_branch_a_level, staircase, with_any_cutoff
from tests.naive import random_table, random_target
from tests.random_trees import AWKWARD_TEXT, build_model, chain, leaf, mean_leaf, models, split

pytestmark = [pytest.mark.slow_program, pytest.mark.filterwarnings("ignore:This model gives every row")]


@pytest.fixture(scope="module", params=["pypmml", "jpmml"])
def engine(request):
    with scorer(request.param) as started:
        yield started


def check(engine, model, rows):
    """Every result must agree in every bit, except that JPMML rescales a leaf's probabilities to a sum of 1."""
    model = model_of(model)
    results, columns = engine.results(model, rows), model.encode(rows)

    def found(name):
        while name in model.schema.names and f"_{name}" in results[0]:
            name = f"_{name}"
        return [result[name] for result in results]

    if model.classifies:
        names = [f"proba_{label}" for label in model.classes.tolist()]
        probabilities = np.transpose([found(name) for name in names])
        tolerance = 1e-15 if engine.name == "jpmml" else 0
        np.testing.assert_allclose(probabilities, model.predictor.values(columns), rtol=tolerance)
    wanted = comparable(predictions(model, rows))
    if model.classifies and 2**62 in model.classes.tolist():  # Only text holds it.
        wanted = list(map(str, wanted))
    assert found("prediction") == wanted
    if len(model.trees) == 1 and not shares_rows(model):
        assert list(map(int, found("leaf"))) == model.predictor.ends(columns)[0].tolist()


def expressible(model):
    """The model without the empty name and the escape character."""

    def suited(text):
        return text.replace("\x1b", "^") if isinstance(text, str) else text

    columns = tuple(
        replace(column, name=suited(column.name) or "unnamed", levels=tuple(map(suited, column.levels)))
        for column in model.schema.columns
    )
    return replace(model, target=suited(model.target), schema=replace(model.schema, columns=columns))


def is_exported(model):
    """Several outputs are refused, and so is a forest of one class."""
    return (model.width > 1 or len(model.trees) == 1) if model.classifies else model.width == 1


one_target = models().filter(is_exported).map(expressible)


@settings(max_examples=20)
@given(one_target, st.integers(0, 9), st.booleans())
def test_documents_follow_the_schema(model, seed, has_cutoff):
    schema().validate(export_pmml(with_any_cutoff(model, seed) if has_cutoff else model))


@settings(max_examples=40)
@given(one_target, st.integers(0, 9), st.booleans())
def test_random_models(engine, model, seed, has_cutoff):
    model = with_any_cutoff(model, seed) if has_cutoff else model
    check(engine, model, telling_rows(model, seed, 20))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("DecisionTreeClassifier", {"missing": "surrogate", "cost_matrix": (1 - np.eye(3)) * [1, 3, 2]}),
        ("DecisionTreeRegressor", {}),
        ("ID3Classifier", {}),
        ("C45Classifier", {"prune": None}),
        ("AutoTreeClassifier", {}),
        ("RandomForestClassifier", {"n_estimators": 6, "random_state": 0}),
        ("RandomForestRegressor", {"n_estimators": 6, "random_state": 0}),
    ],
)
def test_fitted_models(engine, name, options):
    random = np.random.default_rng(3)
    X, matrix, _ = random_table(random, 200, n_columns=8)
    model = getattr(hornbeam, name)(**options).fit(X, random_target(random, matrix, 3 if "Class" in name else None))
    check(engine, model, telling_rows(model.model_, n_rows=100))


@pytest.mark.parametrize("name", ['pipe 3" wide', "R&D <5", "樹高", "prediction", "y", "hb_best", " a\n\t"])
def test_names_and_levels_stay_text(engine, name):
    levels = sorted({*AWKWARD_TEXT, "A", "]]>", "a  b", "\\'", "\r", "a\tb", "1.0", "NaN"} - {"\x1b[2J"})
    rows = {name: [*levels, None, "other"]}
    check(engine, one_branch_a_level(levels, name), rows)
    root = split(0, {at: at % 2 for at in range(len(levels))}, leaf(1, 0), leaf(0, 2), missing=-1)
    check(engine, build_model(root, columns=[Column(name, Kind.CATEGORY, tuple(levels))]), rows)


@pytest.mark.parametrize("missing", [None, SHARES])
def test_ties_go_to_the_first_class(engine, missing):
    trees = split(0, 0.5, leaf(1, 2, 0), leaf(2, 1, 0), missing=missing), split(0, 0.5, leaf(2, 1, 0), leaf(0, 1, 2))
    check(engine, build_model(*trees, classes=list("cba")), {"x": [None, 0.0, 1.0]})


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (Column("x", Kind.NUMBER, missing=("-999", "?")), [-999.0, 0.0, 1.0, np.nan]),
        (Column("x", Kind.ORDERED, ("a", "b"), missing=("", "?"), variants=("Ｂ",)), ["?", "a", "b", "", "c", "Ｂ"]),
        (Column("x", Kind.CATEGORY, (1, 2), missing=("-999",)), [-999.0, 1.0, 2.0, 5.0]),
        (Column("x", Kind.CATEGORY, ("a", "b"), missing=("", "?"), variants=("Ｂ",)), ["?", "a", "b", "", "c", "Ｂ"]),
    ],
)
def test_how_the_training_file_spelt_values(engine, column, values):
    test, unlisted = ({0: 0, 1: 1}, 0) if column.kind is Kind.CATEGORY else (0.5, -1)
    root = split(0, test, mean_leaf(0, 1), mean_leaf(2, 1), missing=-1, unlisted=unlisted)
    check(engine, build_model(root, columns=[column], classes=None), {"x": values})


def test_ways_to_write_a_boolean(engine):
    root = split(0, 0.5, mean_leaf(0, 1), mean_leaf(2, 1), missing=-1)
    model = build_model(root, columns=[Column("x", Kind.BOOLEAN)], classes=None)
    for values in ([False, True], [0, 1], [0.0, 1.0], ["False", "TRUE"]):
        assert [result["prediction"] for result in engine.results(model, {"x": [*values, None]})] == [0, 2, 1]


def test_ways_to_write_a_date(engine):
    noon = datetime(2025, 3, 9, 12, 30, tzinfo=UTC).timestamp() * 1e6
    model = staircase([noon - 1, noon, noon + 6e7], Column("t", Kind.DATE, has_time=True))
    texts = ["2025-03-09", "2025-03-09 12:30", "2025-03-09T12:30:00.000000999", "2025-03-09T12:31:00.5", None]
    check(engine, model, {"t": texts})
    days = [date(1, 1, 9), date(1969, 12, 31), date(2025, 3, 9), date(9999, 12, 1)]
    check(engine, hornbeam.DecisionTreeRegressor().fit({"day": days}, range(4)), {"day": days})


def test_depth_1500(engine):
    check(engine, build_model(chain(1500)), {"x": [None, 0.0, 701.0, 1500.0]})


@settings(max_examples=15)
@given(one_target.filter(lambda model: not shares_rows(model)), st.integers(0, 9))
def test_flattening_changes_no_answer(engine, model, seed):
    with patch("hornbeam.exports.pmml.trees._DEEPEST_NESTING", 0):
        check(engine, model, telling_rows(model, seed, 20))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (build_model(mean_leaf([1, 2], 1), classes=None), "several targets"),
        (build_model(leaf(1, 2), classes=[b"a", b"b"]), "bytes"),
        (one_branch_a_level(["a", "b\0"]), "XML cannot hold"),
        (one_branch_a_level([1, "1"]), "both text and a number"),
        (one_branch_a_level(["a", "b"], ""), "feature_names"),
    ],
)
def test_what_cannot_be_expressed_is_refused(model, cause):
    with pytest.raises(InputError, match=f"^PMML cannot express this model: .*{cause}.*$"):
        export_pmml(model)


def test_a_forest_of_one_class_is_refused():
    with pytest.raises(ValueError, match="only one class"):
        export_pmml(RandomForestClassifier(2).fit([[0], [1]], ["no", "no"]))
