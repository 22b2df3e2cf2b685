import sqlite3
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from hornbeam import DecisionTreeClassifier, RandomForestRegressor, export_sql
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError, SettingError
from hornbeam.model.tree import SHARES
from tests.exports.engines import database, predictions
from tests.random_trees import build_model, chain, leaf, split

pytestmark = pytest.mark.filterwarnings("ignore:This model gives every row")

STUMP = split(0, 0.1, leaf(2, 0), leaf(0, 1))


def trees_of(*levels):
    root = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 2))
    return build_model(root, columns=[Column("c", Kind.CATEGORY, levels)])


def test_the_only_column_is_prediction_and_equal_rows_stay_apart(db):
    db.load({"x": [None, None, 1.0, 1.0], "prediction": list("abcd")})
    for root in (STUMP, leaf(1, 0), split(0, 0.1, leaf(2, 0), leaf(0, 1), missing=SHARES)):
        model = build_model(root)
        names, found = db.result(f"SELECT * FROM ({export_sql(model, dialect=db.dialect)}) AS scored")
        assert names == ["prediction"]
        assert [row[0] for row in found] == predictions(model, {"x": [None, None, 1.0, 1.0]})


def test_other_names_for_the_table_and_columns(db):
    db.load({"id": [7], "width": [1.0]})
    name = 'hb_input"`s'
    if db.dialect == "spark":
        table = ("global_temp", name)
        db.execute(f"CREATE GLOBAL TEMPORARY VIEW {db.quoted(name)} AS SELECT * FROM data")
    else:
        table = ("public" if db.dialect == "postgresql" else "main", name)
        db.execute(f"CREATE TABLE {db.quoted(name)} AS SELECT * FROM data")
    for model in (build_model(STUMP), build_model(STUMP, STUMP)):
        query = export_sql(model, table, db.dialect, keep=["id", "width"], feature_names={"x": "width"})
        assert db.query(query) == [(7, 1.0, "yes")]


def test_the_case_of_an_ordinary_tree_can_be_pasted_alone(db):
    columns = ["age", Column("town", Kind.CATEGORY, ("Leeds", "York", "北京"), missing=("", "?"))]
    root = split(0, 25.5, split(1, {0: 0, 1: 1, 2: 1}, leaf(9, 0), leaf(0, 2)), leaf(0, 3))
    model = build_model(root, columns=columns)
    rows = {"age": [20.0, 20.0, 20.0, 20.0, 30.0, None], "town": ["Leeds", "york ", "北京", "?", None, "York"]}
    db.load(rows)
    query = export_sql(model, dialect=db.dialect)
    assert query.count("SELECT") == (2 if db.dialect == "sqlite" else 1)
    case = query[query.rindex("SELECT") + len("SELECT") : query.rindex(" AS ", 0, query.rindex("prediction"))]
    assert len(case) < 300
    assert [row[0] for row in db.query(f"SELECT {case} FROM data")] == predictions(model, rows)


def test_an_absent_column_is_an_error(db):
    with pytest.raises(Exception, match=r"(?i)column"):
        db(build_model(STUMP), {"y": [1.0]})


def test_single_precision_and_decimal_columns(db):
    model, single = build_model(STUMP), float(np.float32(0.1))
    assert db(model, {"x": [single]}, {"x": "FLOAT" if db.dialect == "mysql" else "REAL"}) == ["yes"]
    # This is above the threshold in decimal, and equal to it as a float64.
    third = build_model(split(0, 1 / 3, leaf(2, 0), leaf(0, 1)))
    if db.dialect != "sqlite":
        assert db(third, {"x": ["0.33333333333333332"]}, {"x": "DECIMAL(20, 17)"}) == ["no"]
    assert db(model, {"x": [0.1, 0.11]}, {"x": "DECIMAL(9, 2)"}) == ["no", "yes"]


def test_levels_may_differ_in_case_and_spaces_if_only_one_fits(db):
    rows = {"c": ["ash", " ASH ", "Ash", "elm", "1.0", "Ash ", "ásh"]}
    for levels in (("ash", "elm"), ("ASH", "ash"), ("1", "elm"), ("Ash", "Ash "), ("ash", "ásh")):
        assert db(trees_of(*levels), rows) == predictions(trees_of(*levels), rows)


def test_a_columns_collation_merges_no_levels(db):
    types = {"postgresql": 'TEXT COLLATE "POSIX"', "mysql": "TEXT CHARSET gbk", "spark": "STRING COLLATE UTF8_LCASE"}
    kind = {"c": types.get(db.dialect, "TEXT COLLATE NOCASE")}
    for levels in (("A", "a"), ("e", "é"), ("北京", "北京 ")):
        assert db(trees_of(*levels), {"c": levels}, kind) == ["no", "yes"]


def test_levels_whose_lower_case_depends_on_the_database(db):
    for levels in (("Izmir", "İzmir"), ("ΟΔΟΣ", "Île"), ("Straße", "ＡＢ")):
        for root in (split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 2)), split(0, {0: 0, 1: 1}, leaf(2, 0), leaf(0, 1))):
            assert db(build_model(root, columns=[Column("c", Kind.CATEGORY, levels)]), {"c": levels}) == ["no", "yes"]


@pytest.mark.slow_program
@pytest.mark.parametrize("mode", ["NO_BACKSLASH_ESCAPES", "ANSI", "TRADITIONAL"])
def test_mysqls_modes_change_no_answer(opened, mode):
    db, levels = opened("mysql"), ("5%\\", "it's\n")
    model = build_model(*trees_of(*levels).trees * 2, columns=[Column("c", Kind.CATEGORY, levels)], classes=levels)
    db.load({"c": levels})
    db.execute(f"SET sql_mode = '{mode}'")
    try:
        assert db.query(export_sql(model, dialect="mysql")) == [(level,) for level in levels]
    finally:
        db.execute("SET sql_mode = DEFAULT")


@pytest.mark.slow_program
def test_spark_on_a_file_in_another_time_zone(opened, tmp_path):
    """On a file Spark compiles the query, where on a few rows in memory it only interprets it."""
    db = opened("spark")
    X = {
        "x": [1.0, 2.0, np.nan, 4.0],
        "c": ["${a}", "b;", None, "b;"],
        "t": [datetime(2025, 1, 1, h) for h in range(4)],
    }
    pl.DataFrame(X).write_parquet(tmp_path / "rows.parquet")
    db.connection.read.parquet(str(tmp_path / "rows.parquet")).createOrReplaceTempView("data")
    forest = RandomForestRegressor(6, max_features=1, random_state=0).fit(X, [1, 2, 4, 8])
    db.execute("SET TIME ZONE 'Asia/Shanghai'")
    try:
        assert [row[0] for row in db.query(export_sql(forest, dialect="spark"))] == forest.predict(X).tolist()
    finally:
        db.execute("SET TIME ZONE 'UTC'")


@pytest.mark.slow_program
def test_hives_parser_accepts_sparks_queries(opened):
    parser = opened("spark").connection._jvm.org.apache.hadoop.hive.ql.parse.ParseDriver()
    columns = ["x", Column("c", Kind.CATEGORY, ("it's", "5%\\")), Column("day", Kind.DATE)]
    below = split(1, {0: 0, 1: 1}, leaf(1, 0), split(2, 1e15, leaf(0, 2), leaf(3, 1)))
    for roots in ([below], [below, STUMP], [split(0, 0.5, below, leaf(0, 1), missing=SHARES)]):
        query = export_sql(build_model(*roots, columns=columns), dialect="spark", proba=True, leaf=True)
        assert "TOK_QUERY" in parser.parse(query).toStringTree().upper()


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


@pytest.mark.parametrize("options", [{"dialect": "oracle"}, {"table": ""}, {"table": 3}, {"keep": ["prediction"]}])
def test_bad_options(options):
    with pytest.raises(SettingError, match=next(iter(options))):
        export_sql(build_model(STUMP), **options)


def test_the_query_runs_through_a_driver_that_replaces_percent_signs(db):
    # MySQL has no other way to write a name, so there only levels and classes are safe.
    has_safe_names = db.dialect != "mysql"
    column = Column("share %s\\" if has_safe_names else "share", Kind.CATEGORY, ("5%", "%(a)s"))
    root = split(0, {0: 0, 1: 1}, leaf(2, 0), leaf(0, 1), missing=SHARES)
    model = build_model(root, columns=[column], classes=["0%", "1%"])
    db.load({column.name: ["5%", "%(a)s", None]})
    assert db.result(export_sql(model, dialect=db.dialect, leaf=True), ())[1] == [("0%", 1), ("1%", 2), ("0%", 0)]
    if has_safe_names:
        names, found = db.result(export_sql(model, dialect=db.dialect, proba=True), ())
        assert names == ["prediction", "proba_0%", "proba_1%"]
        assert found == [("0%", 1, 0), ("1%", 0, 1), ("0%", 2 / 3, 1 / 3)]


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
