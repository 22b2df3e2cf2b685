"""Segments and cut-offs, through the commands and `hornbeam.fit`."""

import io
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbeam as library

TREE = "--algorithm cart --set max_leaf_nodes=8 --set min_samples_leaf=100"


def loans(n_rows, seed):
    """No segment is even half bad, so the likeliest class is always "good"."""
    random = np.random.default_rng(seed)
    age, debt = random.integers(18, 70, n_rows), random.random(n_rows).round(2)
    risk = 0.02 + 0.15 * (age < 25) + 0.12 * (debt > 0.8) + 0.04 * (debt > 0.5)
    channel = random.choice(["app", "shop"], n_rows)
    outcome = np.where(random.random(n_rows) < risk, "bad", "good")
    return pl.DataFrame({"age": age, "debt": debt, "channel": channel, "outcome": outcome})


@pytest.fixture
def later(hornbeam):
    loans(6000, 0).write_csv("train.csv")
    table = loans(4000, 1)
    table.write_csv("later.csv")
    return table


def answers(hornbeam, line):
    return pl.read_csv(io.StringIO(hornbeam(line).out))


def test_fit_gives_the_segments_of_the_command_with_the_test_rows(hornbeam, later):
    fitted = hornbeam(f"fit train.csv {TREE} --test later.csv --out m --json").json
    listed = hornbeam("segments m later.csv --json").json
    assert fitted["segments"] == listed["segments"]
    assert listed["positive"] == "bad"
    leaves = answers(hornbeam, "predict m later.csv --leaf")["leaf"]
    for segment in listed["segments"]:
        inside = later.filter(leaves == segment["node"])
        assert (segment["new_rows"], segment["new_events"]) == (inside.height, (inside["outcome"] == "bad").sum())
    in_python = library.fit("train.csv", algorithm="cart", max_leaf_nodes=8, min_samples_leaf=100, test="later.csv")
    assert in_python.segments.to_dict() == listed


@pytest.mark.parametrize("unknown", [lambda t: t.drop("outcome"), lambda t: t.with_columns(outcome=None)])
def test_a_table_without_answers_shows_the_shift(hornbeam, later, unknown):
    hornbeam(f"fit train.csv {TREE} --cv 0 --out m")
    unknown(later.filter(pl.col("age") < 30).with_columns(channel=pl.lit("phone"))).write_csv("young.csv")
    found = hornbeam("segments m young.csv --json").json
    assert found["psi"] > 0.25
    assert "new_rate" not in found["segments"][0]
    assert list(found["unseen"]["channel"]) == ["phone"]


def test_evaluate_adds_the_stability_index(hornbeam, later):
    hornbeam(f"fit train.csv {TREE} --cv 0 --out m")
    psi = hornbeam("segments m later.csv --json").json["psi"]
    assert hornbeam("evaluate m later.csv --json").json["psi"] == psi
    assert f"Population stability index {psi:.3f}" in hornbeam("evaluate m later.csv").out


def test_segments_are_written_to_a_file(hornbeam, later):
    hornbeam(f"fit train.csv {TREE} --cv 0 --out m")
    hornbeam("segments m later.csv --out s.csv")
    assert pl.read_csv("s.csv")["new_rows"].sum() == later.height


def test_the_suggested_cutoff_does_what_the_notice_says(hornbeam, later):
    notice = hornbeam(f"fit train.csv {TREE} --test later.csv --out m").err
    assert "No row would be called an event (bad)" in notice
    cutoff, share = re.search(r"--cutoff (\S+), it would flag (\S+)%", notice).groups()
    flagged = answers(hornbeam, f"predict m later.csv --cutoff {cutoff}")["prediction"] == "bad"
    assert 100 * flagged.mean() == pytest.approx(float(share), abs=0.051)
    assert "--cutoff" not in hornbeam(f"fit train.csv {TREE} --cutoff {cutoff}").err


@pytest.mark.parametrize("learner", [TREE, "--algorithm forest --set n_estimators=40 --set min_samples_leaf=10"])
@pytest.mark.parametrize("rule", ["0.1", "top=20%", "recall=0.7", "f1"])
def test_predictions_and_scores_obey_the_saved_cutoff(hornbeam, later, learner, rule):
    scores = hornbeam(f"fit train.csv {learner} --cutoff {rule} --test later.csv --out m --json").json["scores"]
    cutoff = library.load("m").model_.outcome.cutoff
    found = answers(hornbeam, "predict m later.csv --proba")
    flagged, is_bad = found["prediction"] == "bad", later["outcome"] == "bad"
    assert (flagged == (found["proba_bad"] >= cutoff)).all()
    assert scores["accuracy"] == pytest.approx((flagged == is_bad).mean())
    if rule == "top=20%":
        assert 0.1 < flagged.mean() < 0.23
    if rule == "recall=0.7":
        assert 0.62 < flagged.filter(is_bad).mean() < 0.9
    # The test table has no part in the choice.
    by_folds = hornbeam(f"fit train.csv {learner} --cutoff {rule} --out n --json").json["scores"]
    assert library.load("n").model_.outcome.cutoff == cutoff
    assert by_folds["accuracy"] == pytest.approx(scores["accuracy"], abs=0.1)
    assert by_folds["accuracy"] < by_folds["baseline_accuracy"]


def test_one_of_many_classes_can_be_the_event(hornbeam):
    iris = Path(library.__file__).parent / "cli" / "iris.csv"
    assert hornbeam("fit --algorithm cart --out plain --json", iris).json["segments"] is None
    assert hornbeam("evaluate plain --json", iris).json["psi"] == pytest.approx(0)
    assert "--positive" in hornbeam("fit --algorithm cart --cutoff 0.3", iris, status=1).err
    hornbeam("fit --algorithm cart --positive virginica --cutoff 0.3 --out m", iris)
    assert hornbeam("segments m --json").json["positive"] == "virginica"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segments m --positive awful", "'awful' is not among the classes"),
        ("segments forest", "number of a tree"),
        ("segments m narrow.csv", "debt"),
        ("segments m later.csv --out later.csv", "also an input"),
        ("fit train.csv --cutoff 1.5", "from 0 to 1"),
        ("fit train.csv --target debt --cutoff 0.5", "regression"),
        ("predict m later.csv --cutoff -0.1", "from 0 to 1"),
        ("predict m later.csv --cutoff f1", "probability"),
        ("predict forest later.csv --leaf", "single tree"),
    ],
)
def test_bad_input_gets_one_plain_line(hornbeam, later, line, cause):
    hornbeam(f"fit train.csv {TREE} --cv 0 --out m")
    hornbeam("fit train.csv --algorithm forest --set n_estimators=2 --cv 0 --out forest")
    later.drop("debt").write_csv("narrow.csv")
    (message,) = hornbeam(line, status=1).err.splitlines()
    assert cause in message
