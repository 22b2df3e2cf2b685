import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, export_python
from hornbeam.data.schema import Column, Kind
from tests.exports.engines import predictions, python_module, run_python, telling_rows
from tests.random_trees import build_model, leaf, models, split


def test_it_runs_with_only_the_standard_library(tmp_path):
    X = {"樹高": [1, 2, 8, 9, None], "kind": list("abaab"), "day": [date(2025, 1, 1)] * 5}
    source = export_python(DecisionTreeClassifier().fit(X, [0, 0, 1, 1, 0]))
    script = tmp_path / "tree.py"
    script.write_text(source + "print(predict({'樹高': None}), predict_proba({'樹高': 9}))", encoding="utf-8")
    assert subprocess.check_output([sys.executable, "-I", "-S", script], text=True) == "0 [0.0, 1.0]\n"


@given(models().filter(lambda model: model.classes is not None))
def test_probabilities_agree_in_every_bit(model):
    rows, predict_proba = telling_rows(model), python_module(model)["predict_proba"]
    found = [predict_proba(dict(zip(rows, record, strict=True))) for record in zip(*rows.values(), strict=True)]
    assert found == model.predictor.values(model.encode(rows)).tolist()


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ([1.0, 2.0, 3.0], ["2.5", " ", True, Decimal("2.6"), np.float32(1.6), pd.NA, np.nan]),
        (["007", "Ash", "1", "elm"], [" ASH", "ｅｌｍ", "7", 7, 1.0, "1.0", b"elm", "oak", pd.NA]),
        ([False, True], ["true", 0, 1.0, np.True_, None]),
        ([date(2025, 1, 1), date(2025, 1, 2)], ["2025-01-02", np.datetime64("2025-01-01T23:59:59.999999999"), pd.NaT]),
        ([datetime(2025, 1, 1, hour, tzinfo=UTC) for hour in (0, 9)], [pd.Timestamp("2025-01-01 09:00+08:00")]),
        ([time(1), time(9)], [time(5), time(5, 0, 0, 1), timedelta(hours=6), pd.Timedelta("5h 1ns")]),
    ],
)
def test_it_reads_values_as_predict_does(trained, given):
    model = DecisionTreeRegressor().fit({"x": trained}, range(len(trained)))
    for value in given:
        assert run_python(model, {"x": [value]}) == predictions(model, {"x": [value]}), value


def test_nan_is_the_level_that_pandas_reads_as_nan():
    column = Column("x", Kind.CATEGORY, ("EU", "NA"), nan_level="NA")
    model = build_model(split(0, {0: 0, 1: 1}, leaf(2, 0), leaf(0, 1)), columns=[column])
    assert run_python(model, {"x": ["NA", np.nan, pd.NA, None]}) == ["yes", "yes", "yes", "no"]


def test_any_text_and_label():
    levels, labels = ("\0", "\ud800\n'\"\\"), np.array([b"a\0", timedelta(days=-1, microseconds=1)], object)
    root = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 1))
    model = build_model(root, columns=[Column("\0\r", Kind.CATEGORY, levels)], classes=labels)
    assert run_python(model, {"\0\r": levels}) == list(labels)


def test_an_offset_is_not_read_as_a_time():
    model = DecisionTreeRegressor().fit({"x": [date(2025, 3, 9), date(2025, 3, 10)]}, [0, 1])
    with pytest.raises(ValueError, match="Column 'x' cannot hold"):
        run_python(model, {"x": ["2025-03-09+08:00"]})


def test_errors_name_the_column():
    predict = python_module(build_model(split(0, 0.5, leaf(1, 0), leaf(0, 1))))["predict"]
    with pytest.raises(KeyError, match="x"):
        predict({})
    with pytest.raises(ValueError, match="Column 'x' cannot hold 'tall'"):
        predict({"x": "tall"})
