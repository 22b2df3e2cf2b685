import datetime as dt
import json
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from sklearn import metrics as reference

from hornbeam.errors import InputError
from hornbeam.metrics import evaluate

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.UndefinedMetricWarning")


def as_json(result):
    document = result.to_dict()
    assert repr(json.loads(json.dumps(document, allow_nan=False))) == repr(document)
    return document


@given(st.integers(0, 10**6), st.integers(2, 5), st.booleans())
def test_every_score_equals_scikit_learn(seed, n_classes, weighted):
    rng = np.random.default_rng(seed)
    true = np.append(np.arange(n_classes), rng.integers(0, n_classes, 12))
    proba = rng.dirichlet(np.ones(n_classes), len(true))
    predicted = proba.argmax(axis=1)
    weights = {"sample_weight": rng.uniform(0.1, 2, len(true)) if weighted else None}
    columns = rng.permutation(n_classes)
    found = as_json(evaluate(true, predicted, proba=proba[:, columns], classes=columns, beta=3, **weights))

    for key, beta in {"precision": 0, "recall": np.inf, "f1": 1, "f2": 2, "f0.5": 0.5, "fbeta": 3}.items():
        each = reference.fbeta_score(true, predicted, beta=beta, average=None, **weights)
        assert [scores[key] for scores in found["per_class"].values()] == pytest.approx(each)
        assert found[key] == pytest.approx(each[1] if n_classes == 2 else each.mean())
        for average in ("micro", "macro", "weighted"):
            expected = reference.fbeta_score(true, predicted, beta=beta, average=average, **weights)
            assert found[average][key] == pytest.approx(expected)
    outcomes = [[[c["tn"], c["fp"]], [c["fn"], c["tp"]]] for c in found["per_class"].values()]
    assert np.array(outcomes) == pytest.approx(reference.multilabel_confusion_matrix(true, predicted, **weights))
    np.testing.assert_allclose(found["confusion_matrix"], reference.confusion_matrix(true, predicted, **weights))
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(true, predicted, **weights))
    assert found["log_loss"] == pytest.approx(reference.log_loss(true, proba, **weights))
    scores = proba[:, 1] if n_classes == 2 else proba
    assert found["roc_auc"] == pytest.approx(reference.roc_auc_score(true, scores, multi_class="ovr", **weights))


@pytest.mark.parametrize(
    ("true", "asked", "positive"),
    [
        ([1, 1, 0], None, 1),
        ([1, 1, 2], None, 1),
        ([True, True, False], None, True),
        (["Yes", "Yes", "No"], None, "Yes"),
        (["是", "是", "否"], None, "是"),
        (["bad", "good", "good"], None, "bad"),
        (["a", "b"], None, "b"),
        ([0, 0], None, 1),
        (["a", "a"], None, None),
        (["a", "a"], "b", "b"),
        ([0, 1, 2], None, None),
        ([0, 1, 2], 0, 0),
        ([0.0, 1.0], "0", 0.0),
        ([True, False], "false", False),
        ([dt.date(2026, 1, 1), dt.date(2026, 1, 2)], "2026-01-01", "2026-01-01"),
        (np.array([0, 1, 1], dtype="M8[ns]"), None, "1970-01-01T00:00:00.000000000"),
    ],
)
def test_the_positive_class_is_chosen_and_named(true, asked, positive):
    result = evaluate(true, true, positive=asked)
    assert repr(as_json(result)["positive"]) == repr(positive)
    ending = " (" if asked is None else "."
    assert (f"Positive class: {positive}{ending}" in str(result)) == (positive is not None)


@pytest.mark.parametrize(
    ("true", "predicted", "task"),
    [
        ([1, 2, 3], [1.0, 2.0, 2.0], "classification"),
        ([1, 2, 3], [1, 2, 2.5], "regression"),
        ([1] * 100 + [0.5], [1] * 101, "regression"),
        (pd.Series([0.5, 1]), pl.Series([1, 2]), "regression"),
        (list(range(26)) * 3, list(range(26)) * 3, "classification"),
        (list(range(26)) * 3, np.arange(78.0), "regression"),
        (range(26), range(26), "regression"),
        (list(map(str, range(26))), list(map(str, range(26))), "classification"),
    ],
)
def test_the_task_is_inferred(true, predicted, task):
    assert as_json(evaluate(true, predicted))["task"] == task


def test_classes_absent_from_the_rows_or_unknown_to_the_model():
    proba = [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.5, 0.25, 0.25]]
    result = evaluate(["a", "b", "new"], ["a", "b", "a"], proba=proba, classes=["a", "b", "rare"])
    found = as_json(result)
    assert [scores["roc_auc"] for scores in found["per_class"].values()] == [0.75, 1, 0.5, None]
    assert (result.roc_auc, result.recall) == (0.75, 2 / 3)
    assert result.log_loss == pytest.approx(54 * np.log(2) / 3)
    for phrase in ("Precision is 0/0", "does not know new:", "undefined for rare and"):
        assert phrase in str(result) and phrase in " ".join(found["notes"])
    assert evaluate(["a", "b"], ["a", "a"], proba=[[1], [1]], classes=["a"]).roc_auc == 0.5


def test_one_column_of_probabilities_is_the_second_class_or_the_one_asked_for():
    true = ["bad", "good", "good"]
    assert evaluate(true, true, proba=[0.1, 0.8, 0.9]).roc_auc == 1
    assert evaluate(true, true, proba=[0.9, 0.2, 0.1], pos_label="bad").roc_auc == 1


def test_light_rows_survive_beside_heavy_ones():
    result = evaluate([1, 0, 0, 1], [1, 0, 1, 0], sample_weight=[1e20, 1, 1e20, 3])
    assert (result.tp, result.tn, result.fp, result.fn) == (1e20, 1, 1e20, 3)


def test_tables_line_up_and_labels_stay_text():
    text = str(evaluate(["好瓜", "坏瓜", "a\x1b[2J\n"], ["好瓜", "好瓜", "a\x1b[2J\n"]))
    assert "\x1b" not in text
    for table in text.split("\n\n")[1:4]:
        assert len({cell_len(line) for line in table.split("\n")}) == 1


def test_very_many_classes_stay_short_and_small():
    true = np.arange(5000)
    tracemalloc.start()
    result = evaluate(true, np.roll(true, 1), task="classification")
    text, found = str(result), result.to_dict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2
    assert text.count("\n") < 60 and "4,970 more" in text
    assert found["confusion_matrix"] is None and found["confusion_cells"][0] == [0, 4999, 1]


def test_regression():
    result = evaluate([1, 2, 3, 6], [1.5, 2, 3, 4.5])
    assert (result.mse, result.rmse, result.mae) == (0.625, 0.625**0.5, 0.5)
    assert as_json(result)["r2"] == pytest.approx(1 - 2.5 / 14) and "0.8214" in str(result)
    single = as_json(evaluate([0.5], [1e200]))
    assert (single["r2"], single["mse"], single["rmse"]) == (None, None, 1e200)
    assert "single row" in single["notes"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"positive": 7}, "7 is not among"),
        ({"task": "regression", "beta": 2}, "beta applies to classification"),
        ({"task": "ranking"}, "task must be"),
        ({"proba": np.ones((2, 3)) / 3}, "3 columns"),
        ({"classes": ["a", "b"]}, "different types"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate([0, 1], [0, 1], **options)


def test_two_classes_name_their_outcomes_once_in_the_matrix():
    text = str(evaluate(list("aaaaaabbbb"), list("aaaabbabbb"), positive="a"))
    rows = [line.split() for line in text.splitlines()]
    assert ["a", "4", "TP", "2", "FN"] in rows and ["b", "1", "FP", "3", "TN"] in rows
    assert text.count("TP") == 1
