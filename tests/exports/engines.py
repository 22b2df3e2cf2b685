"""The programs that run exports. Each takes a model and rows, as lists by column name, and gives its answers."""

import math
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from hornbeam import export_onnx, export_python, export_sql
from hornbeam.data.encoding import encode
from hornbeam.data.reading.dates import zone_named
from hornbeam.data.schema import Kind
from hornbeam.exports.values import all_tests
from hornbeam.model.model import model_of
from tests.exports import servers

required = pytest.importorskip


def _type_of(values):
    present = [value for value in values if value is not None]
    sample = next((value for value in present if isinstance(value, float)), present[0] if present else None)
    if isinstance(sample, datetime):
        return "TIMESTAMPTZ" if sample.tzinfo else "TIMESTAMP"
    types = {bool: "BOOLEAN", int: "BIGINT", str: "TEXT", date: "DATE", timedelta: "INTERVAL"}
    return types.get(type(sample), "DOUBLE PRECISION")


class Database:
    """SQLite or DuckDB. The others override what their drivers do differently."""

    quote = '"'

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def load(self, rows, types=None):
        """Make the table `data`. `types` overrides the SQL type of some columns."""
        types = {name: self._type(_type_of(rows[name])) for name in rows} | (types or {})
        self.execute("DROP TABLE IF EXISTS data")
        self.execute(f"CREATE TABLE data ({', '.join(f'{self.quoted(name)} {types[name]}' for name in rows)})")
        self._insert([list(map(self._stored, record)) for record in zip(*rows.values(), strict=True)])

    def _type(self, standard):
        return standard

    def _stored(self, value):
        if self.dialect == "sqlite" and isinstance(value, date | timedelta):
            return str(value) if isinstance(value, date) else value.total_seconds()
        return value

    def _insert(self, records):
        marks = f"({', '.join('?' * len(records[0]))})"
        for first in range(0, len(records), 100):
            batch = records[first : first + 100]
            cells = [cell for record in batch for cell in record]
            self.connection.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(batch))}", cells)

    def execute(self, text, *parameters):
        return self.connection.execute(text, *parameters)

    def result(self, text, *parameters):
        """The names of a query's columns, and its rows."""
        cursor = self.execute(text, *parameters)
        return [entry[0] for entry in cursor.description], list(cursor.fetchall())

    def query(self, text):
        return self.result(text)[1]

    def __call__(self, model, rows, types=None, **options):
        query = export_sql(model, dialect=self.dialect, keep=["key"], **options)
        keys = range(len(next(iter(rows.values()))))
        self.load({"key": keys, **self.storable(model, rows)}, types)
        answers = self.query(query)
        if self.dialect == "postgresql":  # It stores a short row wherever there is room.
            answers.sort()
        assert [answer[0] for answer in answers] == list(keys)
        return [answer[1] if len(answer) == 2 else list(answer[1:]) for answer in answers]

    def storable(self, model, rows):
        """The nearest rows that the database can hold."""
        return rows


class PostgreSQL(Database):
    def _insert(self, records):
        with self.connection.cursor().copy("COPY data FROM STDIN") as copy:
            for record in records:
                copy.write_row(record)


class MySQL(Database):
    quote = "`"

    def _type(self, standard):
        return {"TIMESTAMP": "DATETIME(6)", "INTERVAL": "TIME(6)"}.get(standard, standard)

    def storable(self, model, rows):
        """It has no NaN, infinity or zones, so times are stored on the clock of the training column."""
        zones = {column.name: column.zone for column in model_of(model).schema.columns}

        def stored(value, zone):
            if isinstance(value, float) and not math.isfinite(value):
                return None if math.isnan(value) else math.nextafter(value, 0)
            if getattr(value, "tzinfo", None):
                return value.astimezone(zone_named(zone)).replace(tzinfo=None, fold=0)
            return value

        return {name: [stored(value, zones.get(name)) for value in values] for name, values in rows.items()}

    def _insert(self, records):
        self.connection.cursor().executemany(
            f"INSERT INTO data VALUES ({', '.join(['%s'] * len(records[0]))})", records
        )

    def execute(self, text, *parameters):
        cursor = self.connection.cursor()
        cursor.execute(text, *parameters)
        return cursor


class Spark(Database):
    quote = "`"

    def load(self, rows, types=None):
        arrow = pytest.importorskip("pyarrow")
        columns = [
            arrow.array(values, arrow.float64() if _type_of(values) == "DOUBLE PRECISION" else None)
            for values in (self._floats(values) for values in rows.values())
        ]
        selected = []
        for at, (name, values) in enumerate(rows.items()):
            cast = (types or {}).get(name) or {"TIMESTAMP": "TIMESTAMP_NTZ"}.get(_type_of(values))
            selected.append(f"{f'CAST(c{at} AS {cast})' if cast else f'c{at}'} AS {self.quoted(name)}")
        frame = self.connection.createDataFrame(arrow.table(columns, [f"c{at}" for at in range(len(rows))]))
        frame.selectExpr(*selected).createOrReplaceTempView("data")

    def _floats(self, values):
        is_float = _type_of(values) == "DOUBLE PRECISION"
        return [float(value) if is_float and value is not None else value for value in values]

    def execute(self, text, *parameters):
        return self.connection.sql(text)

    def result(self, text, *parameters):
        frame = self.execute(text)
        return frame.columns, [tuple(row) for row in frame.collect()]


@contextmanager
def database(dialect):
    kind, start = {
        "sqlite": (Database, lambda: closing(sqlite3.connect(":memory:"))),
        "duckdb": (Database, lambda: required("duckdb").connect(config={"autoinstall_known_extensions": False})),
        "postgresql": (PostgreSQL, servers.postgresql),
        "mysql": (MySQL, servers.mysql),
        "spark": (Spark, servers.spark),
    }[dialect]
    with start() as connection:
        yield kind(dialect, connection)


def python_module(model):
    module = {}
    exec(export_python(model), module)
    return module


def run_python(model, rows):
    predict = python_module(model)["predict"]
    return [predict(dict(zip(rows, record, strict=True))) for record in zip(*rows.values(), strict=True)]


def onnx_outputs(model, rows):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    exported, schema = export_onnx(model), model_of(model).schema
    onnx.checker.check_model(exported, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(exported.SerializeToString(), options, providers=["CPUExecutionProvider"])
    missing = session.get_modelmeta().custom_metadata_map["missing_text"]
    encoded = encode(replace(schema, columns=tuple(replace(column, missing=()) for column in schema.columns)), rows)
    if len(session.get_inputs()[0].shape) == 2:
        return session.run(None, {"X": np.column_stack(list(encoded)).astype(float)})
    feed = {}
    columns = [(at, column) for at, column in enumerate(schema.columns) if column.kind is not Kind.IDENTIFIER]
    for wanted, (at, column) in zip(session.get_inputs(), columns, strict=True):
        if wanted.type == "tensor(string)":
            values = np.array([missing if value is None else str(value) for value in rows[column.name]], object)
        else:
            values = np.array(rows[column.name] if column.levels else encoded[at], float)
        feed[wanted.name] = values
    return session.run(None, feed)


def run_onnx(model, rows):
    return onnx_outputs(model, rows)[0].tolist()


def predictions(model, rows):
    model = model_of(model)
    columns = model.encode(rows)
    if model.classes is None and model.trees[0].value.shape[1] > 1:
        return model.predictor.values(columns).tolist()
    return model.predict(columns).tolist()


def comparable(answers):
    """Some engines give dates as text."""
    return [str(answer) if isinstance(answer, date) else answer for answer in answers]


def telling_rows(model, seed=0, n_rows=60):
    """Rows that are missing, unseen, infinite, or on and beside the thresholds."""
    random, rows = np.random.default_rng(seed), {}
    tests = all_tests(model)
    for position, column in enumerate(model.schema.columns):
        cuts = [cut for each in tests for cut in each.threshold[each.column == position].tolist() if np.isfinite(cut)]
        pool = _telling_values(column, cuts, is_naive=seed % 2)
        rows[column.name] = [pool[0]] + [
            None if random.random() < 0.25 else pool[random.integers(len(pool))] for _ in range(n_rows - 1)
        ]
    return rows


def _telling_values(column, cuts, is_naive):
    if column.kind is Kind.NUMBER:
        with np.errstate(over="ignore"):
            beside = [float(np.nextafter(cut, end)) for cut in cuts for end in (-np.inf, cut, np.inf)]
        return [0.0, np.inf, -np.inf, np.nan, *beside]
    if column.kind is Kind.DATE:
        moments = [column.datetime_at(cut + step) for cut in [0, *cuts] for step in (-1, 0, 1)]
        if column.zone:
            return [moment.replace(tzinfo=None) if is_naive else moment.astimezone(UTC) for moment in moments]
        return [moment.date() for moment in moments] if is_naive else moments
    if column.levels:
        return [*column.levels, "never seen" if isinstance(column.levels[0], str) else 77]
    return [False, True]
