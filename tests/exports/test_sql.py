import sqlite3
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from hornbeam import DecisionTreeClassifier, export_sql
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError, SettingError
from hornbeam.model.tree import SHARES
from tests.exports.engines import database, predictions
from tests.random_trees import build_model, chain, leaf, split

STUMP = split(0, 0.1, leaf(2, 0), leaf(0, 1))


def trees_of(*levels):
    root = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 2))
    return build_model(root, columns=[Column("c", Kind.CATEGORY, levels)])


def test_the_only_column_is_prediction_and_equal_rows_stay_apart(db):
    db.load({"x": [None, None, 1.0, 1.0], "prediction": list("abcd")})
    for root in (STUMP, leaf(1, 0), split(0, 0.1, leaf(2, 0), leaf(0, 1), missing=SHARES)):
        model = build_model(root)
        result = db.connection.execute(f"SELECT * FROM ({export_sql(model, dialect=db.dialect)}) AS scored")
        assert [column[0] for column in result.description] == ["prediction"]
        assert [row[0] for row in result.fetchall()] == predictions(model, {"x": [None, None, 1.0, 1.0]})


def test_other_names_for_the_table_and_columns(db):
    db.load({"id": [7], "width": [1.0]})
    db.connection.execute('CREATE TABLE "hb_input""s" AS SELECT * FROM data')
    table = ("public" if db.dialect == "postgresql" else "main", 'hb_input"s')
    query = export_sql(build_model(STUMP), table, db.dialect, keep=["id", "width"], feature_names={"x": "width"})
    assert db.query(query) == [(7, 1.0, "yes")]


def test_an_absent_column_is_an_error(db):
    with pytest.raises(Exception, match=r"(?i)column"):
        db(build_model(STUMP), {"y": [1.0]})


def test_single_precision_and_decimal_columns(db):
    model, single = build_model(STUMP), float(np.float32(0.1))
    assert db(model, {"x": [single]}, {"x": "REAL"}) == ["yes"]
    assert db(model, {"x": [0.1, 0.11]}, {"x": "DECIMAL(9, 2)"}) == ["no", "yes"]


def test_levels_may_differ_in_case_and_spaces_if_only_one_fits(db):
    rows = {"c": ["ash", " ASH ", "Ash", "elm", "1.0"]}
    for levels in (("ash", "elm"), ("ASH", "ash"), ("1", "elm")):
        assert db(trees_of(*levels), rows) == predictions(trees_of(*levels), rows)


def test_a_columns_collation_merges_no_levels(db):
    collation = {"postgresql": '"POSIX"'}.get(db.dialect, "NOCASE")
    assert db(trees_of("A", "a"), {"c": ["A", "a"]}, {"c": f"TEXT COLLATE {collation}"}) == ["no", "yes"]


def test_nul_in_a_level(db):
    model = trees_of("a\0b", "a\0c")
    if db.dialect == "postgresql":
        with pytest.raises(InputError, match="NUL"):
            export_sql(model, dialect=db.dialect)
    else:
        assert db(model, {"c": ["a\0b", "a\0c", "a"]}) == ["no", "yes", "yes"]


def test_names_that_a_database_cannot_tell_apart(db):
    names = ["a" * 63 + "1", "a" * 63 + "2"] if db.dialect == "postgresql" else ["Size", "size"]
    with pytest.raises(InputError, match="feature_names"):
        export_sql(build_model(STUMP, columns=names), dialect=db.dialect)
    with pytest.raises(InputError, match="feature_names"):
        export_sql(build_model(STUMP, columns=["a\0"]), dialect=db.dialect)


def test_sqlite_reads_text_as_numbers_and_dates_or_stops():
    by_date = DecisionTreeClassifier().fit({"x": [datetime(2025, 1, 1), datetime(2025, 1, 1, 2)]}, ["no", "yes"])
    with database("sqlite") as db:
        assert db(build_model(STUMP), {"x": ["10", " 0.05", "", "1e3", "true"]}) == ["yes", "no", "no", "yes", "yes"]
        times = ["2025-01-01T01:00", "2025-01-01 01:00:00.000001Z", "2025-01-01T01:00:00.000000999", "2025-01-02"]
        assert db(by_date, {"x": times}) == ["no", "yes", "no", "yes"]
        for model, value in ((build_model(STUMP), "12 kg"), (by_date, "9/3/2025"), (by_date, 1735689600)):
            with pytest.raises(sqlite3.OperationalError, match=f"not a.*{value}"):
                db(model, {"x": [value]})


def test_duckdb_drops_nanoseconds():
    model = build_model(split(0, -1.0, leaf(1, 0), leaf(0, 1)), columns=[Column("x", Kind.DATE, has_time=True)])
    frame = pl.DataFrame({"x": np.array([-1, 0, -999, 999], "M8[ns]")})
    with database("duckdb") as db:
        db.connection.register("data", frame.to_arrow())
        assert [row[0] for row in db.query(export_sql(model, dialect="duckdb"))] == predictions(model, frame)


def test_size_is_linear_in_depth():
    small, large = (len(export_sql(build_model(chain(depth)))) for depth in (150, 1500))
    assert large < 11 * small


@pytest.mark.parametrize("options", [{"dialect": "mysql"}, {"table": ""}, {"table": 3}, {"keep": ["prediction"]}])
def test_bad_options(options):
    with pytest.raises(SettingError, match=next(iter(options))):
        export_sql(build_model(STUMP), **options)


def test_the_query_runs_through_a_driver_that_replaces_percent_signs(db):
    column = Column("share %s\\", Kind.CATEGORY, ("5%", "%(a)s"))
    root = split(0, {0: 0, 1: 1}, leaf(2, 0), leaf(0, 1), missing=SHARES)
    model = build_model(root, columns=[column], classes=["0%", "1%"])
    db.load({column.name: ["5%", "%(a)s", None]})
    result = db.connection.execute(export_sql(model, dialect=db.dialect, proba=True, leaf=True), ())
    assert [entry[0] for entry in result.description] == ["prediction", "proba_0%", "proba_1%", "leaf"]
    assert result.fetchall() == [("0%", 1, 0, 1), ("1%", 0, 1, 2), ("0%", 2 / 3, 1 / 3, 0)]


@pytest.mark.parametrize(
    ("classes", "options", "cause"),
    [
        (None, {"proba": True}, "predicts a number"),
        (["A", "a"], {"proba": True}, "cannot tell"),
        (["a", "b"], {"leaf": True, "keep": ["Leaf"]}, "own column"),
    ],
)
def test_result_columns_that_cannot_be_given(classes, options, cause):
    with pytest.raises(InputError, match=cause):
        export_sql(build_model(leaf(1, 2), classes=classes), **options)
