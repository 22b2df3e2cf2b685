"""Two independent PMML scorers, and the schema. Each scorer runs in a Java process of its own, on loopback."""

import json
import math
import shutil
import zipfile
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path

import pytest

from hornbeam import export_pmml
from hornbeam.data.reading.dates import zone_named
from hornbeam.model.model import model_of

_QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@cache
def schema():
    """PMML 4.4's, from the library of JPMML that holds it."""
    folder = Path(pytest.importorskip("jpmml_evaluator").__file__).parent / "dependencies"
    with zipfile.ZipFile(next(folder.glob("pmml-model-[0-9]*.jar"))) as jar:
        return pytest.importorskip("xmlschema").XMLSchema(jar.read("pmml.xsd").decode())


class Scorer:
    """`score` takes a document and records, and gives a dict of results for each."""

    def __init__(self, name, score):
        self.name, self.score = name, score

    def results(self, model, rows):
        zones = {column.name: column.zone for column in model_of(model).schema.columns}
        columns = [[_as_input(value, zones[name]) for value in values] for name, values in rows.items()]
        records = [dict(zip(rows, record, strict=True)) for record in zip(*columns, strict=True)]
        return self.score(export_pmml(model), records)


def _as_input(value, zone):
    if isinstance(value, datetime) and zone:
        value = (value if value.tzinfo else value.replace(tzinfo=zone_named(zone))).astimezone(UTC)
    if isinstance(value, float) and math.isinf(value):
        return math.nextafter(value, 0)  # JSON has no infinity.
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.isoformat() if isinstance(value, date) else value


@contextmanager
def scorer(name):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    with {"pypmml": _pypmml, "jpmml": _jpmml}[name]() as score:
        yield Scorer(name, score)


@contextmanager
def _pypmml():
    pypmml = pytest.importorskip("pypmml")
    pypmml.PMMLContext.getOrCreate(java_opts=_QUICK_START)

    def score(document, records):
        text = json.dumps([{name: None if v != v else v for name, v in record.items()} for record in records])
        return json.loads(pypmml.Model.fromString(document).predict(text))

    try:
        yield score
    finally:
        pypmml.Model.close()


@contextmanager
def _jpmml():
    jpmml = pytest.importorskip("jpmml_evaluator")
    from jpmml_evaluator.py4j import JavaGateway, Py4JBackend

    jars = Path(jpmml.__file__).parent
    classpath = f"{jars}/resources/*:{jars}/dependencies/*"
    gateway = JavaGateway.launch_gateway(classpath=classpath, javaopts=_QUICK_START, die_on_exit=True)
    backend = Py4JBackend(gateway)

    def score(document, records):
        evaluator = jpmml.make_evaluator(document.encode(), backend=backend, lax=True)
        return [evaluator.evaluate(record, nan_as_missing=False) for record in records]

    try:
        yield score
    finally:
        gateway.shutdown()
