"""Whole hornbeam processes beside scripts that use pandas and scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hornbeam.runtime.terminal import aligned

# Run apart, because a child's peak memory starts from its parent's.
MAKE = """
import sys, polars as pl
from sklearn.datasets import make_classification
X, y = make_classification(int(sys.argv[1]), 20, n_informative=12, flip_y=0.03, random_state=0)
table = pl.DataFrame(X).with_columns(label=y)
table.write_csv("large.csv", float_precision=6)
table.head(150).write_csv("small.csv", float_precision=6)
"""
FIT = """
import pickle, sys, pandas
from sklearn.tree import DecisionTreeClassifier
table = pandas.read_csv(sys.argv[1])
tree = DecisionTreeClassifier(max_depth=8).fit(table.iloc[:, :-1], table.iloc[:, -1])
with open("model.pickle", "wb") as stream:
    pickle.dump(tree, stream)
"""
PREDICT = """
import pickle, sys, pandas
with open("model.pickle", "rb") as stream:
    tree = pickle.load(stream)
table = pandas.read_csv(sys.argv[1])
pandas.DataFrame({"prediction": tree.predict(table.iloc[:, :-1])}).to_csv("theirs.csv", index=False)
"""
DEPTH_8 = "--algorithm cart --set max_depth=8 --set prune=none --cv 0"


def measure(arguments, folder):
    """The seconds and peak megabytes of the fastest of up to five runs."""
    runs = []
    # An installed package comes with its bytecode, so a checkout gets to keep its own too.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 6:
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        runs.append((time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6))
    return min(runs)


def main(n_rows=1_000_000):
    jobs = [
        ("fit, 150 rows, with scores: auto", "fit small.csv", FIT, "small.csv"),
        ("fit, 150 rows, with scores: cart", "fit small.csv --algorithm cart", FIT, "small.csv"),
        (f"fit, {n_rows:,} x 20, depth 8", f"fit large.csv {DEPTH_8} --out model", FIT, "large.csv"),
        (f"predict, {n_rows:,} x 20", "predict model large.csv --out ours.csv", PREDICT, "large.csv"),
    ]
    rows = [["whole process", "file MB", "hornbeam s", "script s", "ratio", "hornbeam MB", "script MB"]]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", MAKE, str(n_rows)], cwd=folder, check=True)
        for algorithm in ("auto", "cart"):  # This compiles the kernels, if need be.
            measure(["-m", "hornbeam", "fit", "small.csv", "--algorithm", algorithm], folder)
        for name, command, script, data in jobs:
            own, own_memory = measure(["-m", "hornbeam", *command.split()], folder)
            other, other_memory = measure(["-c", script, data], folder)
            size = Path(folder, data).stat().st_size / 1e6
            times = f"{own:.2f}", f"{other:.2f}", f"{other / own:.1f}"
            rows.append([name, f"{size:.0f}", *times, f"{own_memory:.0f}", f"{other_memory:.0f}"])
    print(aligned(rows))
