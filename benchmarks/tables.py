"""Reading each format of table file beside pandas, and predicting from each kind of frame.

pandas leaves dates as text and codes as numbers unless it is told otherwise, so it does somewhat less. It has no
reader for ARFF, where SciPy's stands in.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
from scipy.io import arff

import hornbeam
from benchmarks.timing import best_time, duration, print_table, times

REGIONS = ["north", "south", "east", "west"]


def table(n_rows, n_numbers=8):
    """Measurements with some missing, a count, a region and a label."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(n_numbers, n_rows)).round(6)
    label = np.where(numbers[0] + rng.normal(size=n_rows) > 0, "yes", "no")
    numbers[-1, ::20] = np.nan
    others = {"visits": rng.poisson(4, n_rows), "region": rng.choice(REGIONS, n_rows), "y": label}
    return pl.DataFrame({f"x{position}": values for position, values in enumerate(numbers)} | others).fill_nan(None)


def write_arff(frame, path):
    kinds = dict.fromkeys(frame.columns, "numeric") | {"region": f"{{{','.join(REGIONS)}}}", "y": "{yes,no}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path.write_text(f"@relation table\n{header}@data\n{frame.write_csv(include_header=False, null_value='?')}")


def through_pyreadstat(write):
    return lambda frame, path: write(frame.to_pandas(), str(path))


# Each format's writer, its peer's reader, and the rows of its large file.
FORMATS = {
    "CSV": (pl.DataFrame.write_csv, pd.read_csv, 1_000_000),
    "Parquet": (pl.DataFrame.write_parquet, pd.read_parquet, 1_000_000),
    "JSON Lines": (pl.DataFrame.write_ndjson, partial(pd.read_json, lines=True), 200_000),
    "Excel": (pl.DataFrame.write_excel, partial(pd.read_excel, engine="calamine"), 20_000),
    "ARFF": (write_arff, lambda path: pd.DataFrame(arff.loadarff(path)[0]), 100_000),
    "SPSS": (through_pyreadstat(pyreadstat.write_sav), pd.read_spss, 100_000),
    "Stata": (through_pyreadstat(pyreadstat.write_dta), pd.read_stata, 100_000),
    "SAS transport": (
        through_pyreadstat(partial(pyreadstat.write_xport, file_format_version=5)),
        partial(pd.read_sas, format="xport", encoding="utf-8"),
        100_000,
    ),
}


def reading(path):
    cases = [(name, table(n_rows)) for name, (_, _, many) in FORMATS.items() for n_rows in (1000, many)]
    rows = []
    for name, frame in [*cases, ("CSV", table(100, 5000))]:
        write, peer, _ = FORMATS[name]
        write(frame, path)
        ours, read = best_time(partial(hornbeam.read_table, path))
        theirs, _ = best_time(partial(peer, path))
        assert read.shape == frame.shape
        shape = f"{frame.height:,} x {frame.width:,}"
        rows.append([name, shape, duration(ours), duration(theirs), times(theirs / ours)])
    print_table("Reading a file", ["format", "table", "read_table", "pandas", "speed-up"], rows)


def predicting():
    training = table(10_000)
    model = hornbeam.DecisionTreeClassifier(max_depth=8).fit(training.drop("y"), training["y"])
    rows = []
    for n_rows in (1, 1000, 1_000_000):
        X = table(n_rows).drop("y")
        seconds = [best_time(partial(model.predict, frame))[0] for frame in (X, X.to_pandas(), X.to_arrow())]
        rows.append([f"{n_rows:,}", *map(duration, seconds)])
    print_table("Predicting from a frame with a text column", ["rows", "Polars", "pandas", "Arrow"], rows)


def main():
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        reading(Path(folder, "table.data"))
    predicting()
