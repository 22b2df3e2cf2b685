"""What the first run of a command costs, with nothing compiled yet."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files

from benchmarks.timing import duration, print_table

IRIS = str(files("hornbeam.cli") / "iris.csv")


def seconds(arguments, cache):
    start = time.perf_counter()
    command = [sys.executable, "-m", "hornbeam", *arguments]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    rows = []
    fits = {f"fit --algorithm {name}": ["fit", IRIS, "--algorithm", name] for name in ("auto", "c45", "forest")}
    for title, arguments in ({"demo": ["demo"]} | fits).items():
        with tempfile.TemporaryDirectory() as cache:
            rows.append([title, *(duration(seconds(arguments, cache)) for _ in range(2))])
    print_table("Whole processes on Iris", ["command", "first run", "second run"], rows)
