import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    explain,
)
from hornbeam.analysis.explaining.explanation import Cause, trace
from hornbeam.data.schema import Column, Kind
from hornbeam.model.tree import AS_MISSING, SHARES
from hornbeam.runtime.terminal import printable
from tests.model.test_prediction import ask, encoded_rows
from tests.naive import random_table, random_target
from tests.random_trees import build_model, chain, leaf, models, split

TREES = Column("tree", Kind.CATEGORY, ("ash", "elm", "yew"))


@settings(max_examples=150, deadline=None)
@given(models(), st.integers(0, 1000))
def test_a_trace_ends_where_prediction_does_and_names_the_true_cause(model, seed):
    rows = encoded_rows(model, np.random.default_rng(seed), 12)
    scale = max(np.abs(tree.value).max() for tree in model.trees)
    for row, expected in zip(rows, model.predictor.values(rows.T), strict=True):
        answers = []
        for number, tree in enumerate(model.trees):
            steps, ends = trace(model, row, number)
            answers.append(sum(share * tree.value[node] for node, share in ends.items()))
            for step in steps:
                own = ask(tree.tests, step.node, row)
                if step.cause is Cause.VALUE:
                    assert own == step.branch
                elif step.cause is Cause.UNLISTED:
                    assert own is None and step.branch == tree.unlisted[step.node]
                elif step.cause is Cause.SURROGATE:
                    test = tree.surrogates.start[step.node] + step.surrogate
                    assert ask(tree.surrogates.tests, test, row) ^ int(tree.surrogates.flipped[test]) == step.branch
                else:
                    assert own in (None, AS_MISSING)
                    assert tree.missing[step.node] == (SHARES if step.cause is Cause.SHARED else step.branch)
        np.testing.assert_allclose(np.mean(answers, axis=0), expected, atol=1e-12 * scale)


def cells_for(column):
    if column.kind is Kind.DATE:
        return [None, datetime(1969, 7, 20), datetime(2025, 3, 9, 12, 30)]
    if column.levels:
        return [None, *column.levels, "never met" if isinstance(column.levels[0], str) else 99]
    return [None, True, False] if column.kind is Kind.BOOLEAN else [None, -np.inf, -2.0, 0.5, 1e300]


@settings(max_examples=100, deadline=None)
@given(models(), st.randoms(use_true_random=False))
def test_any_model_is_explained_as_it_predicts(model, random):
    X = {column.name: random.choices(cells_for(column), k=5) for column in model.schema.columns}
    for explanation, expected in zip(explain(model, X), model.predict(model.encode(X)), strict=True):
        assert np.array_equal(explanation.prediction, expected)
        assert all(printable(line) == line for line in str(explanation).split("\n"))
        fields = json.loads(json.dumps(explanation.to_dict(), allow_nan=False))
        assert len(model.trees) > 1 or sum(end["share"] for end in fields["ends"]) == pytest.approx(1)


def test_a_deep_tree():
    (explanation,) = explain(build_model(chain(1500)), [[1499]])
    assert explanation.prediction == "yes" and len(explanation.to_dict()["steps"]) == 1500
    assert "x = 1499" in str(explanation)


def test_a_shared_row_shows_its_largest_parts():
    levels = Column("x", Kind.CATEGORY, tuple("abcdefghijkl"))
    root = split(0, {at: at for at in range(12)}, *(leaf(at + 1, 0) for at in range(12)), missing=SHARES)
    (explanation,) = explain(build_model(root, columns=[levels]), [[None]])
    assert [end["share"] for end in explanation.to_dict()["ends"]] == pytest.approx(np.arange(12, 0, -1) / 78)
    assert "2 more, together 3.8%" in str(explanation) and "x = a" not in str(explanation)


def test_surrogates_missing_values_and_unlisted_levels_are_named():
    root = split(0, {0: 0, 1: 1}, leaf(5, 0), leaf(0, 3), surrogates=[(1, 2.5, True)])
    X = {"tree": ["elm", None, None, "yew", "oak"], "age": [0, 1, None, 1, 1]}
    found = explain(build_model(root, columns=[TREES, "age"]), X)
    steps = [row["steps"][0] for row in found.to_dict()["rows"]]
    assert [step["decided_by"] for step in steps] == ["value", "surrogate", "missing", "unlisted", "unlisted"]
    assert [step["value"] for step in steps] == X["tree"] and [step["unseen"] for step in steps] == [0, 0, 0, 0, 1]
    assert "by the surrogate age <= 2.5, as age = 1" in str(found[1]) and "3 training rows" in str(found[1])
    assert "tree = oak (unseen)" in str(found[-1])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([date(2025, 1, 1), date(2025, 3, 9)], "x = 2025-03-09 "),
        ([datetime(2025, 1, 1), datetime(2025, 3, 9, 8, 30)], "x = 2025-03-09 08:30:00"),
        ([timedelta(0), timedelta(minutes=2)], "x = 120 s"),
        ([False, True], "x = true"),
        (pd.Categorical(["low", "high"], ["low", "high"], ordered=True), "x = high"),
    ],
)
def test_values_read_as_they_were_given(values, words):
    X = pd.DataFrame({"x": values})
    assert words in str(explain(DecisionTreeClassifier().fit(X, [0, 1]), X)[1])


def test_an_empty_branch_rests_on_the_rows_above():
    X = pl.DataFrame({"a": list("pppqqqq"), "b": list("uuvuvww")})
    (explanation,) = explain(ID3Classifier().fit(X, list("yynnnnn")), {"a": ["p"], "b": ["w"]})
    assert "No training row reached" in str(explanation) and explanation.to_dict()["ends"][0]["training_rows"] == 3


@pytest.mark.parametrize("forest", [RandomForestClassifier, RandomForestRegressor])
def test_a_forests_votes_and_contributions_add_up(forest):
    random = np.random.default_rng(0)
    X, matrix, _ = random_table(random, 200)
    classifies = forest is RandomForestClassifier
    fitted = forest(n_estimators=9, random_state=0).fit(X, random_target(random, matrix, 3 if classifies else None))
    members = np.array([tree.predict(X) for tree in fitted.estimators_]).T
    for fields, answers in zip(explain(fitted, X)[:10].to_dict()["rows"], members, strict=False):
        assert fields["tree_predictions"] == pytest.approx(answers)
        total = fields["expected_value"] + sum(entry["contribution"] for entry in fields["contributions"])
        assert total == pytest.approx(max(fields["probabilities"].values()) if classifies else fields["prediction"])
        assert not classifies or [*fields["votes"].values()] == np.bincount(answers.astype(int), minlength=3).tolist()


def test_it_is_a_sequence_that_later_changes_do_not_reach():
    X = np.arange(8.0)[:, None]
    found = explain(C45Classifier().fit(X, X[:, 0] > 3), X)
    X[:] = 0
    assert len(found) == 8 and found[-1].prediction and [each.row for each in found[5:]] == [5, 6, 7]
    assert "3 more rows" in str(found)
    with pytest.raises(IndexError, match="count from 0"):
        found[8]


@pytest.mark.parametrize("learner", [DecisionTreeRegressor, RandomForestRegressor])
def test_every_output_is_explained(learner):
    X = np.arange(40.0).reshape(20, 2)
    fitted = learner(random_state=0).fit(X, np.column_stack([X[:, 0] > 9, X[:, 1] * 1000]))
    (explanation,), (expected,) = explain(fitted, X[7:8]), fitted.predict(X[7:8])
    fields = json.loads(json.dumps(explanation.to_dict()))
    assert fields["prediction"] == expected.tolist()
    shown = str(explanation).partition("\n")[0].removeprefix("Prediction: ").split(", ")
    assert list(map(float, shown)) == pytest.approx(expected, rel=1e-3)
    if learner is RandomForestRegressor:
        parts = [fields["expected_value"], *(entry["contribution"] for entry in fields["contributions"])]
        assert np.sum(parts, axis=0) == pytest.approx(expected)
