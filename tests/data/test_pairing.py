"""Targets beside their table: the order of a pandas index, and the room that long labels take."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from hornbeam import (
    AutoTreeClassifier,
    C45Classifier,
    DecisionTreeClassifier,
    RandomForestClassifier,
    load,
    permutation_importance,
    save,
    segments,
)
from hornbeam.errors import HornbeamWarning

X = pd.DataFrame({"x": np.arange(60) / 7})
Y = X["x"] > 4
SORTED_ANEW = X.sort_values("x", ascending=False)


@pytest.mark.parametrize("learner", [DecisionTreeClassifier, C45Classifier, AutoTreeClassifier, RandomForestClassifier])
def test_a_table_that_was_sorted_without_its_target(learner):
    with pytest.warns(HornbeamWarning, match="y have the same index labels"):
        learner().fit(SORTED_ANEW, Y)


def test_weights_and_scores_are_checked_too():
    with pytest.warns(HornbeamWarning, match="sample_weight have the same index labels"):
        model = DecisionTreeClassifier().fit(X, Y, sample_weight=SORTED_ANEW["x"])
    with pytest.warns(HornbeamWarning, match="index"):
        model.score(SORTED_ANEW, Y)
    for function in (segments, permutation_importance):
        with pytest.warns(HornbeamWarning, match="index"):
            function(model, SORTED_ANEW, Y)


@pytest.mark.parametrize("y", [Y[::-1], Y.to_numpy(), Y.set_axis(range(100, 160))])
def test_an_index_that_agrees_or_says_nothing(y):
    with warnings.catch_warnings(action="error"):
        DecisionTreeClassifier().fit(SORTED_ANEW, y)


@pytest.mark.parametrize("container", [list, tuple, pd.Series, pl.Series, pa.array, lambda y: [[label] for label in y]])
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_one_long_label_takes_no_room_in_every_row(container, tmp_path):
    labels = ["a", "b"] * 10_000 + ["z" * 2000]
    table, y = np.arange(len(labels))[:, None] % 2 + np.arange(len(labels))[:, None] // 20_000 * 5.0, container(labels)
    DecisionTreeClassifier().fit(table[:4], labels[:4]).predict(table)  # loads the kernels
    tracemalloc.start()
    model = DecisionTreeClassifier().fit(table, y)
    save(model, tmp_path / "m")
    answers, score = load(tmp_path / "m").predict(table), model.score(table, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answers.tolist(), score) == (labels, 1)
    assert peak < 20e6  # As NumPy's text, one copy of the labels is 160 MB.
