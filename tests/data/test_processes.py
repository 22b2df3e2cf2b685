"""Reading values in a forked process, and on a machine without time-zone data."""

import os
import subprocess
import sys

import pytest

FORKED = """
import multiprocessing, sys
import pandas as pd, polars as pl
import hornbeam

frame = hornbeam.read_table("t.csv")
model = hornbeam.DecisionTreeClassifier().fit(frame.drop("y"), frame["y"])
rows = [{"x": "?", "day": "9 Mar 2024", "town": "graz"}, {"x": "1,234.5", "day": "2024-09-01", "town": None}]
tables = [rows, pd.DataFrame(rows), pl.DataFrame(rows * 40), frame]
expected = [model.predict(table).tolist() for table in tables]

def child():
    assert [model.predict(table).tolist() for table in tables] == expected
    for call in (lambda: hornbeam.read_table("t.csv"), lambda: hornbeam.fit(pd.read_csv("t.csv"))):
        try:
            call()
        except hornbeam.errors.HornbeamError as error:
            print(error)

process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
process.start()
process.join(60)
sys.exit(process.exitcode != 0)
"""

ZONED = """
import sys
sys.modules["tzdata"] = None
import hornbeam

model = hornbeam.fit("t.csv", algorithm="cart", prune=None, cv=0, out="m").model
assert hornbeam.load("m").predict(hornbeam.read_table("t.csv")).tolist() == ["a", "b"]
assert hornbeam.load("m").predict([{"when": "2025-03-09T07:00:00Z"}]).tolist() == ["b"]
print(hornbeam.export_text(model))
"""


def run(script, folder, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_predicts_from_text_and_refuses_what_would_hang(tmp_path):
    towns = ("Graz", "Linz", "Wien")
    rows = (f"{n * 37 % 100}.5,2024-{n % 12 + 1:02}-15,{towns[n % 3]},{n % 5 < 2}\n" for n in range(100))
    (tmp_path / "t.csv").write_text("x,day,town,y\n" + "".join(rows))
    assert run(FORKED, tmp_path).count('get_context("spawn")') == 2


@pytest.mark.parametrize("offset", ["+08:00", "+05:30"])
def test_an_offset_needs_no_zone_data(tmp_path, offset):
    (tmp_path / "t.csv").write_text(f"when,y\n2025-03-09T08:00:00{offset},a\n2025-03-09T14:00:00{offset},b\n")
    assert "when" in run(ZONED, tmp_path, PYTHONTZPATH="")
