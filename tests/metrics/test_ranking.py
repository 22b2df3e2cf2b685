import json
import tracemalloc
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn import metrics as reference

from hornbeam import metrics
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.metrics import evaluate, lift_table
from hornbeam.metrics.merging import ClassTally, NumberTally

pytestmark = pytest.mark.filterwarnings("error")
seeds = st.integers(0, 10**6)


def tied(seed, n_rows=60):
    """Rows with few distinct probabilities, as a tree gives them."""
    random = np.random.default_rng(seed)
    proba = random.choice(random.random(5), n_rows)
    return (
        np.append([0, 1], random.random(n_rows - 2) < proba[2:]),
        proba,
        random.integers(0, 4, n_rows) + np.eye(n_rows)[:2].sum(0),
    )


@given(seeds, st.booleans())
def test_scores_equal_those_of_scikit_learn_and_scipy(seed, weighted):
    y, proba, weights = tied(seed)
    options = {"sample_weight": weights if weighted else None}
    repeats = weights.astype(int) if weighted else 1
    rows, scores = y.repeat(repeats), proba.repeat(repeats)
    ks = (
        ks_2samp(scores[rows == 1], scores[rows == 0], method="asymp").statistic if min(np.bincount(rows)) > 1 else None
    )
    both = np.column_stack([1 - proba, proba])
    result = evaluate(y, y, proba=both, **options)
    for given_scores in (proba, both):
        assert metrics.ks_score(y, given_scores, **options) == pytest.approx(result.ks)
        for name, found in (("average_precision_score", result.average_precision), ("brier_score_loss", result.brier)):
            expected = getattr(reference, name)(y, proba, **options)
            assert [getattr(metrics, name)(y, given_scores, **options), found] == pytest.approx([expected] * 2)
    assert ks is None or result.ks == pytest.approx(ks)
    words = np.where(y, "bad", "good")
    for name in ("average_precision_score", "brier_score_loss"):
        expected = getattr(reference, name)(words, proba, pos_label="bad", **options)
        for given_scores in (proba, both[:, ::-1]):
            assert getattr(metrics, name)(words, given_scores, pos_label="bad", **options) == pytest.approx(expected)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_more_classes_equal_scikit_learn(average):
    random = np.random.default_rng(0)
    y, proba, weights = random.integers(0, 4, 80), random.dirichlet(np.ones(4), 80), random.random(80)
    options = {"average": average, "sample_weight": weights}
    expected = reference.average_precision_score(y, proba, **options)
    assert metrics.average_precision_score(y, proba, **options) == pytest.approx(expected)
    assert metrics.brier_score_loss(y, proba) == pytest.approx(((proba - np.eye(4)[y]) ** 2).sum(axis=1).mean())
    assert evaluate(y, y, proba=proba).ks is None
    assert evaluate(y, y, proba=proba, positive=2).ks == metrics.ks_score(y == 2, proba[:, 2])


@pytest.mark.parametrize("y", [[0, 0], [1, 1], [1, 2], [-1, 1], [5, 5], [True, False]])
def test_brier_takes_the_positive_class_that_scikit_learn_takes(y):
    assert metrics.brier_score_loss(y, [0.1, 0.7]) == pytest.approx(reference.brier_score_loss(y, [0.1, 0.7]))


def test_scores_that_are_undefined_say_so():
    with pytest.warns(HornbeamWarning, match="KS is NaN"):
        assert np.isnan(metrics.ks_score([0, 0], [0.1, 0.2]))
    with pytest.warns(HornbeamWarning, match="no positive rows"):
        assert metrics.average_precision_score([0, 0], [0.1, 0.2]) == 0
    assert evaluate([0, 0], [0, 0], proba=[0.1, 0.2]).to_dict()["top_tenth_capture"] is None
    with pytest.warns(HornbeamWarning, match="zeros"):
        found = metrics.mean_absolute_percentage_error([0, 2], [1, 1])
    assert found == reference.mean_absolute_percentage_error([0, 2], [1, 1])
    result = evaluate([0, 2.5], [1, 1])
    assert result.to_dict()["mape"] is None and "zeros" in str(result)


@pytest.mark.parametrize("scale", [1, 1e-170, -1e150])
def test_percentage_error_does_not_depend_on_the_unit(scale):
    true, predicted = np.array([1, 2, 4.0]) * scale, np.array([1.5, 2, 3]) * scale
    assert metrics.mean_absolute_percentage_error(true, predicted) == pytest.approx(0.25)
    assert evaluate(true, predicted, task="regression", sample_weight=[2, 1, 1]).mape == pytest.approx(1.25 / 4)


def test_a_lift_table_by_hand():
    # One leaf of 4 rows with 3 events, and one of 6 rows with 1.
    y, proba = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0], [0.75] * 4 + [1 / 6] * 6
    table = lift_table(y, proba, bins=2)
    expected = {
        "min_probability": [1 / 6, 1 / 6],
        "rows": [5, 5],
        "share": [0.5, 0.5],
        "events": [19 / 6, 5 / 6],
        "rate": [19 / 30, 5 / 30],
        "lift": [19 / 12, 5 / 12],
        "cumulative_share": [0.5, 1],
        "capture": [19 / 24, 1],
        "ks": [19 / 24 - 11 / 36, 0],
    }
    assert table.to_frame().to_dict(as_series=False) == {name: pytest.approx(row) for name, row in expected.items()}
    assert json.loads(json.dumps(table.to_dict()))["bins"][0]["rows"] == 5
    assert "79.2%" in str(table) and "share their events" in str(table)
    assert lift_table(y, proba, bins=99)["min_probability"].tolist() == proba


@given(seeds)
def test_lift_depends_neither_on_row_order_nor_on_how_the_input_is_given(seed):
    y, proba, weights = tied(seed)
    order, table = np.random.default_rng(seed).permutation(len(y)), lift_table(y, proba)
    assert lift_table(y[order], proba[order]).to_dict() == table.to_dict()
    words = np.where(y, "bad", "good")
    for same in (
        lift_table(words, proba, "bad"),
        lift_table(words, np.column_stack([1 - proba, proba]), "bad", classes=["good", "bad"]),
        lift_table(y, proba, sample_weight=np.full(len(y), 0.5)),
    ):
        assert same["lift"] == pytest.approx(table["lift"])
    assert table["capture"][0] == pytest.approx(evaluate(y, y, proba=proba).top_tenth_capture)
    assert table["ks"].max() <= metrics.ks_score(y, proba) + 1e-12
    assert lift_table(y, proba, sample_weight=weights)["events"].sum() == pytest.approx(weights @ y)


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([0, 1, 2], {}, "Name the event"),
        ([0, 0, 0], {}, "with and without"),
        ([0, 1, 1], {"positive": 7}, "7 is not among"),
        ([0, 1, 1], {"bins": 0}, "bins must be"),
        ([0, 1], {}, "has 3"),
    ],
)
def test_lift_refusals(y, options, cause):
    with pytest.raises(InputError, match=cause):
        lift_table(y, [0.1, 0.2, 0.3], **options)


@given(seeds)
def test_merged_tallies_give_the_scores_of_all_rows(seed):
    y, proba, weights = tied(seed)
    parts = [slice(0, 7), slice(7, 8), slice(8, None)]
    tallies = [ClassTally.of(y[part], y[part], weights[part], proba[part], [0, 1], None) for part in parts]
    merged = reduce(ClassTally.merge, tallies).evaluation([0, 1], None, None)
    whole = evaluate(y, y, proba=proba, sample_weight=weights)
    for name in ("ks", "average_precision", "top_tenth_capture", "brier", "baseline_accuracy"):
        assert getattr(merged, name) == pytest.approx(getattr(whole, name))
    numbers = reduce(NumberTally.merge, [NumberTally.of(proba[part], y[part], weights[part]) for part in parts])
    expected = reference.mean_absolute_percentage_error(proba, y, sample_weight=weights)
    assert numbers.evaluation().mape == pytest.approx(expected)


def test_two_classes_lead_with_the_ranking_and_have_no_averages():
    text = str(evaluate([0] * 19 + [1], [0] * 20, proba=np.arange(20) / 50))
    headings, scores = text.split("\n\n")[1].split("\n")
    assert headings.split() == ["ROC", "AUC", "KS", "capture", "in", "top", "10%", "accuracy", "baseline", "accuracy"]
    assert scores.split() == ["1.0000", "1.0000", "1.0000", "0.9500", "0.9500"]
    assert "macro" not in text and text.count("ROC AUC") == 1
    assert "macro average" in str(evaluate([0, 1, 2], [0, 1, 1]))


def test_thousands_of_classes_need_no_copy_of_the_probabilities():
    y = np.arange(2000)
    proba = np.full((2000, 2000), 1 / 2000)
    tracemalloc.start()
    result = evaluate(y, y, proba=proba)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < proba.nbytes / 4
    assert result.brier == pytest.approx(1 - 1 / 2000)
