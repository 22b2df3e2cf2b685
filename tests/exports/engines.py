"""The programs that run exports. Each takes a model and rows, as lists by column name, and gives its answers."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from hornbeam import export_onnx, export_python, export_sql
from hornbeam.data.encoding import encode
from hornbeam.data.schema import Kind
from hornbeam.exports.values import all_tests
from hornbeam.model.model import model_of

required = pytest.importorskip


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _type_of(values):
    present = [value for value in values if value is not None]
    sample = next((value for value in present if isinstance(value, float)), present[0] if present else None)
    if isinstance(sample, datetime):
        return "TIMESTAMPTZ" if sample.tzinfo else "TIMESTAMP"
    types = {bool: "BOOLEAN", int: "BIGINT", str: "TEXT", date: "DATE", timedelta: "INTERVAL"}
    return types.get(type(sample), "DOUBLE PRECISION")


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, rows, types=None):
        columns = ", ".join(f"{quoted(name)} {(types or {}).get(name) or _type_of(rows[name])}" for name in rows)
        self.connection.execute("DROP TABLE IF EXISTS data")
        self.connection.execute(f"CREATE TABLE data ({columns})")
        records = [list(map(self._stored, record)) for record in zip(*rows.values(), strict=True)]
        if self.dialect == "postgresql":
            with self.connection.cursor().copy("COPY data FROM STDIN") as copy:
                for record in records:
                    copy.write_row(record)
            return
        marks = f"({', '.join('?' * len(rows))})"
        for first in range(0, len(records), 100):
            batch = records[first : first + 100]
            cells = [cell for record in batch for cell in record]
            self.connection.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(batch))}", cells)

    def _stored(self, value):
        if self.dialect == "sqlite" and isinstance(value, date | timedelta):
            return str(value) if isinstance(value, date) else value.total_seconds()
        return value

    def query(self, text):
        return self.connection.execute(text).fetchall()

    def __call__(self, model, rows, types=None, **options):
        query = export_sql(model, dialect=self.dialect, keep=["key"], **options)
        keys = range(len(next(iter(rows.values()))))
        self.load({"key": keys, **rows}, types)
        answers = self.query(query)
        if self.dialect == "postgresql":  # It stores a short row wherever there is room.
            answers.sort()
        assert [answer[0] for answer in answers] == list(keys)
        return [answer[1] if len(answer) == 2 else list(answer[1:]) for answer in answers]


@contextmanager
def database(dialect):
    opened = {
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "duckdb": lambda: pytest.importorskip("duckdb").connect(config={"autoinstall_known_extensions": False}),
        "postgresql": _postgresql,
    }
    with opened[dialect]() as connection:
        yield Database(dialect, connection)


@contextmanager
def _postgresql():
    """A server of our own, which listens only on a Unix socket in a temporary folder."""
    psycopg = pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(found or pytest.skip("PostgreSQL is not installed")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-c listen_addresses= -c fsync=off -k {folder} -p 5432"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            with psycopg.connect(host=folder, port=5432, user="test", dbname="postgres", autocommit=True) as connection:
                connection.execute("SET jit = off")
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode", "immediate")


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
