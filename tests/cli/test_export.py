import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hornbeam import export_pmml, export_sql, load
from tests.exports.engines import required


@pytest.fixture
def export(hornbeam):
    hornbeam(
        "fit t.csv --algorithm cart --cv 0 --set prune=none --out m", t="樹高,y\n" + "1,低\n2,低\n8,高\n9,高\n" * 3
    )
    return lambda options, **others: hornbeam(f"export m {options}", **others)


def test_each_format(export):
    assert "樹高 > 5" in export("--to rules").out
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE trees AS SELECT 7 AS id, 8 AS 樹高")
        assert connection.execute(export("--to sql --table main.trees --keep id").out).fetchall() == [(7, "高")]
    assert export("--out tree.py").out == ""
    assert runpy.run_path("tree.py")["predict"]({"樹高": 2}) == "低"
    runtime = required("onnxruntime")
    export("--to onnx --out tree.bin")
    assert runtime.InferenceSession("tree.bin").run(None, {"X": [[9.0]]})[0].tolist() == ["高"]


def test_pmml_and_other_dialects(export):
    export("--out tree.pmml")
    assert Path("tree.pmml").read_text(encoding="utf-8") == export("--to pmml").out == export_pmml(load("m"))
    for dialect in ("mysql", "spark"):
        assert export(f"--to sql --dialect {dialect}").out == export_sql(load("m"), dialect=dialect)


def test_probabilities_leaves_and_the_cutoff(hornbeam):
    rows = "x,y\n" + "1,good\n" * 19 + "1,bad\n" + "2,good\n" * 15 + "2,bad\n" * 5
    fit = "fit t.csv --algorithm cart --cv 0 --set prune=none --positive bad"
    hornbeam(f"{fit} --out plain", t=rows)
    for kind in ("sql", "python", "pmml"):
        result = hornbeam(f"export plain --to {kind}")
        assert "same prediction" in result.out
        assert "same prediction" in result.err
    hornbeam(f"{fit} --cutoff 0.2 --out m")
    result = hornbeam("export m --to sql --proba --leaf")
    assert not result.err
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE data AS SELECT 1 AS x UNION ALL SELECT 2")
        assert connection.execute(result.out).fetchall() == [("good", 0.05, 0.95, 1), ("bad", 0.25, 0.75, 2)]


@pytest.mark.parametrize(
    ("options", "message"),
    [("", "--to rules"), ("--to python --dialect duckdb", "only to --to sql"), ("--to sql --out m", "also an input")],
)
def test_refusals(export, options, message):
    before = Path("m").read_bytes()
    assert message in export(options, status=1).err
    assert Path("m").read_bytes() == before
