"""What the first run of a command costs with nothing compiled yet, beside a pandas and scikit-learn script."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files

from benchmarks.timing import duration, print_table, times

IRIS = str(files("hornbeam.cli") / "iris.csv")
SCRIPT = """
import sys, pandas, sklearn.tree
table = pandas.read_csv(sys.argv[1])
sklearn.tree.DecisionTreeClassifier().fit(table.iloc[:, :-1], table.iloc[:, -1])
"""


def seconds(arguments, folder):
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=empty_cache, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        script = min(seconds(["-c", SCRIPT, IRIS], folder) for _ in range(3))
        commands = {
            "demo": ["demo"],
            "fit --report": ["fit", IRIS, "--report", f"{folder}/report.html"],
            **{f"fit --algorithm {name}": ["fit", IRIS, "--algorithm", name] for name in ("cart", "c45")},
            "compile": ["compile"],
        }
        for number, (title, arguments) in enumerate(commands.items()):
            first, second = (seconds(["-m", "hornbeam", *arguments], f"{folder}/{number}") for _ in range(2))
            rows.append([title, duration(first), times(first / script), duration(second)])
    header = ["command", "first run", "times the script", "second run"]
    print_table(f"Whole processes on Iris; the script takes {duration(script)}", header, rows)
