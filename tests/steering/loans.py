"""A table of loans with every kind of column, and the checks that any fitted tree must pass."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.model.validation import validate_model
from tests.exports.engines import database, run_python

GRADES = ["A", "B", "C", "D"]


def loans(n_rows=600, seed=0, missing=0.1):
    """The features, whether each loan went bad, and its loss."""
    random = np.random.default_rng(seed)
    age, debt = random.integers(18, 70, n_rows), random.random(n_rows).round(3)
    region, grade = random.choice(["east", "north", "south", "west"], n_rows), random.integers(0, 4, n_rows)
    X = pl.DataFrame(
        {
            "debt": debt,
            "age": np.where(random.random(n_rows) < missing, np.nan, age),
            "years_at_work": (age - 18) // 2 + random.integers(0, 4, n_rows),
            "region": pl.Series(region).set(pl.Series(random.random(n_rows) < missing), None),
            "grade": pl.Series(np.array(GRADES)[grade], dtype=pl.Enum(GRADES)),
            "applied": [date(2025, 1, 1) + timedelta(int(day)) for day in random.integers(0, 90, n_rows)],
            "owner": random.random(n_rows) < 0.4,
        },
        nan_to_null=True,
    )
    risk = 5 * debt + 1.5 * (age < 30) + (region == "south") + 0.3 * grade + random.logistic(size=n_rows)
    return X, np.where(risk > 4.5, "bad", "good"), risk.round(2) + 12


def tree_of(model):
    return model.model_.trees[0]


def answers(model, X):
    return model.predict_proba(X)[:, -1] if hasattr(model, "classes_") else model.predict(X)


def column_at(model, node):
    position = tree_of(model).tests.column[node]
    return None if position < 0 else model.model_.schema.names[position]


def reaches(model, X, node):
    return model.decision_path(X)[:, node].toarray()[:, 0] > 0


def assert_ordinary(model, X, y, tmp_path):
    """Its counts are those of the rows, and its file, views and exports agree with it."""
    validate_model(model.model_)
    event = "bad" if hasattr(model, "classes_") else None
    table = hb.segments(model, X, y, positive=event)
    assert table["rows"].sum() == pytest.approx(len(X))
    assert table["rows"] == pytest.approx(table["new_rows"])
    own, new = ("events", "new_events") if event else ("mean", "new_mean")
    assert table[own][table["rows"] > 0] == pytest.approx(table[new][table["rows"] > 0])
    importances = model.feature_importances_
    assert importances.min() >= 0 and importances.sum() == pytest.approx(float(model.get_n_leaves() > 1))

    hb.save(model, tmp_path / "model.hornbeam")
    loaded = hb.load(tmp_path / "model.hornbeam")
    assert loaded.model_.edits == model.model_.edits
    assert np.array_equal(answers(loaded, X), answers(model, X))
    assert hb.export_text(loaded) == hb.export_text(model)
    assert hb.export_rules(model).count("IF ") == model.get_n_leaves()
    assert hb.export_svg(model).count("<text") >= 1
    if len(set(model.predict(X))) > 1:
        with database("sqlite") as run_sql:
            for run in (run_python, run_sql):
                assert run(model, X[:200].to_dict(as_series=False)) == model.predict(X[:200]).tolist()


def assert_monotonic_in_debt(model, X, direction):
    by_debt = [answers(model, X.with_columns(debt=pl.lit(debt))) for debt in np.linspace(0, 1, 41)]
    assert (direction * np.diff(by_debt, axis=0)).min() >= 0
