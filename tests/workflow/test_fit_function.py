"""hornbeam.fit gives what the command gives, from a file or from any frame."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam
from hornbeam.cli.main import run
from hornbeam.errors import HornbeamError


@pytest.fixture
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, n = np.random.default_rng(0), 600
    debt = random.random(n).round(3)
    bad = random.random(n) < np.where(debt > 0.6, 0.6, 0.1)
    table = {
        "RID": np.arange(n) + 1,
        "name": [f"p{row}" for row in range(n)],
        "applied": [date(2025, 1, 1) + timedelta(row // 3) for row in range(n)],
        "debt": debt,
        "rate": [f"{rate}%" for rate in random.integers(1, 20, n)],
        "city": random.choice(["Graz", "Linz", "?", ""], n),
        "calls": random.poisson(np.where(bad, 6, 0.02)),
        "bad": np.where(bad, "yes", "no"),
    }
    pd.DataFrame(table).to_csv("loans.csv", index=False)
    return "loans.csv"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--time applied --ignore calls,rate", {"time": "applied", "ignore": ["calls", "rate"]}),
        ("--set max_depth=2 --set cp=0.01 --positive no", {"max_depth": 2, "set": "cp=0.01", "positive": "no"}),
        ("--algorithm forest --set n_estimators=9", {"algorithm": "forest", "set": {"n_estimators": 9}}),
        ("--algorithm c45 --test loans.csv --use RID", {"algorithm": "c45", "test": "loans.csv", "use": "RID"}),
    ],
)
def test_it_equals_the_command(loans, tmp_path, capsys, flags, options):
    assert run(["fit", loans, "--json", "--out", "m", "--report", "r.html", *flags.split()]) == 0
    printed, errors = capsys.readouterr()
    heard = []
    result = hornbeam.fit(loans, out="n", notify=heard.append, **options)
    assert json.loads(json.dumps(result.to_dict())) | {"model": "m"} == json.loads(printed)
    assert all(notice in errors for notice in result.notices)
    result.write_report("s.html")
    assert (tmp_path / "s.html").read_bytes() == (tmp_path / "r.html").read_bytes()
    assert heard == result.notices and capsys.readouterr() == ("", "")
    assert (tmp_path / "n").read_bytes() == (tmp_path / "m").read_bytes()
    assert result.scores.to_dict() == json.loads(printed)["scores"]


@pytest.mark.parametrize(
    "reader",
    [
        pd.read_csv,
        lambda path: pd.read_csv(path, dtype=str),
        lambda path: pd.read_csv(path, parse_dates=["applied"]).convert_dtypes(),
        pl.read_csv,
        lambda path: pl.read_csv(path, try_parse_dates=True).to_arrow(),
        hornbeam.read_table,
    ],
)
def test_a_frame_gives_what_its_file_gives(loans, reader):
    options = {"time": "applied", "ignore": "calls", "algorithm": "cart", "max_leaf_nodes": 8}
    frame = reader(loans)
    expected, found = hornbeam.fit(loans, "bad", **options), hornbeam.fit(frame, "bad", **options)
    assert hornbeam.export_text(found.model) == hornbeam.export_text(expected.model)
    assert found.scores.to_dict() == expected.scores.to_dict()
    assert found.notices[1:] == expected.notices[1:]
    tested = hornbeam.fit(frame, "bad", test=frame, **options)
    assert tested.scores.accuracy == np.mean(found.model.predict(frame) == pd.read_csv(loans)["bad"])


def test_a_frame_keeps_the_types_that_it_declares():
    sizes = ["S", "M", "L", None] * 10
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(sizes, ["S", "M", "L"], ordered=True),
            "store": pd.Categorical([1, 2, 3, 4, 5] * 8),
            "member": [True, None, False, True] * 10,
            "price": [Decimal("1.5"), Decimal(2)] * 20,
            "seen": [datetime(2025, 1, 1 + row % 9, 8, tzinfo=ZoneInfo("Asia/Shanghai")) for row in range(40)],
            "wait": pd.to_timedelta(np.arange(40) % 7, "h"),
            "large": [size == "L" for size in sizes],
        }
    )
    result = hornbeam.fit(frame, prune=None, cv=0)
    assert list(result.to_dict()["columns"].values()) == ["ordered", "category", "boolean", "number", "date", "number"]
    assert result.model.predict(frame).tolist() == frame["large"].tolist()
    assert result.scores is None and "Tree for large" in repr(result)


def test_an_array_has_its_target_last():
    table = np.column_stack([np.random.default_rng(0).random(50), np.arange(50) % 2])
    table[:, 0] += table[:, 1]
    assert hornbeam.fit(table, algorithm="cart").model.predict(table[:, :1]).tolist() == table[:, 1].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "bda"}, "Did you mean 'bad'"),
        ({"max_dept": 3}, "Did you mean 'max_depth'"),
        ({"task": "ranking"}, "classification or regression"),
        ({"cv": 2.5}, "number of folds"),
        ({"n_jobs": "all"}, "n_jobs"),
        ({"out": "loans.csv"}, "also an input"),
        ({"positive": 7}, "not among the classes"),
        ({"categorical_features": ["city"]}, "--categorical"),
    ],
)
def test_refusals(loans, options, message):
    with pytest.raises(HornbeamError, match=message):
        hornbeam.fit(loans, **options)
