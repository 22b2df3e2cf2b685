"""C4.5 beside Weka's J48, and CART with surrogates and ten-fold pruning beside rpart. Both peers are optional."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.scaling import allocated_peak
from benchmarks.timing import best_time, duration, print_table, times
from benchmarks.workloads import corpus_tables, data_file, synthetic_classes
from hornbeam import C45Classifier, DecisionTreeClassifier

WEKA = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
RPART = """
library(rpart)
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1], na.strings = "", stringsAsFactors = TRUE)
fit <- function() {
  tree <- rpart(y ~ ., table, cp = as.numeric(arguments[2]), xval = 10)
  prune(tree, tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
}
seconds <- replicate(2, system.time(tree <<- fit())[["elapsed"]])
cat(min(seconds), sum(tree$frame$var == "<leaf>"))
"""


def tables():
    yield from ((name, X, y) for name, _, X, y in corpus_tables() if name in ("adult", "letter"))
    if path := data_file("large", "covertype-50k.parquet"):
        table = pl.read_parquet(path)
        yield "covertype-50k", table.drop("cover_type"), table["cover_type"].to_numpy()


def plainly_named(X, y):
    """The table with names and levels that need no quoting."""
    table = X.with_columns(pl.Series("y", y).cast(pl.String))
    return table.with_columns(("v" + pl.col(pl.String).rank("dense").cast(pl.String)).name.keep())


def j48(table, folder):
    """The shorter of two builds as Weka times them, so without starting Java or reading the file; and its leaves."""
    if not WEKA.exists() or not shutil.which("java"):
        return None
    kinds = [
        "numeric" if column.dtype != pl.String else f"{{{','.join(column.drop_nulls().unique().sort())}}}"
        for column in table
    ]
    header = "@relation table\n" + "".join(f"@attribute x{at} {kind}\n" for at, kind in enumerate(kinds)) + "@data\n"
    path = folder / "table.arff"
    path.write_text(header + table.write_csv(include_header=False, null_value="?"))
    command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-t", path, "-no-cv"]
    outputs = [subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2)]
    seconds = min(float(re.search(r"build model: ([\d.]+)", output)[1]) for output in outputs)
    return seconds, int(re.search(r"Number of Leaves\s*:\s*(\d+)", outputs[0])[1])


def rpart(table, folder, cp):
    if not shutil.which("Rscript"):
        return None
    table.write_csv(folder / "table.csv")
    (folder / "fit.R").write_text(RPART)
    command = ["Rscript", folder / "fit.R", folder / "table.csv", str(cp)]
    seconds, leaves = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return float(seconds), int(leaves)


def memory_with_gaps():
    rows = []
    for n_rows in (20_000, 200_000):
        workload = synthetic_classes("gaps", n_rows)
        X = np.where(np.random.default_rng(0).random(workload.X.shape) < 0.3, np.nan, workload.X)
        fit = partial(C45Classifier().fit, X, workload.y)
        rows.append([f"{n_rows:,}", duration(best_time(fit, 1)[0]), f"{allocated_peak(fit) / X.nbytes:.2f}x"])
    print_table("C4.5 with 30% of cells missing", ["rows", "time", "extra memory / input"], rows)


def main():
    cart = partial(
        DecisionTreeClassifier, min_samples_split=20, min_samples_leaf=7, max_depth=30, missing="surrogate", prune="cv"
    )
    races = [("C4.5 and J48", C45Classifier(), j48)]
    races += [(f"CART and rpart, cp={cp}", cart(cp=cp), partial(rpart, cp=cp)) for cp in (0.01, 0)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, X, y in tables():
            for title, estimator, peer in races:
                seconds, fitted = best_time(partial(estimator.fit, X, y))
                theirs = peer(plainly_named(X, y), Path(folder))
                compared = [duration(theirs[0]), theirs[1], times(theirs[0] / seconds)] if theirs else ["not installed"]
                rows.append([title, name, duration(seconds), fitted.get_n_leaves(), *compared])
    print_table(
        "Classic trees", ["programs", "table", "hornbeam", "leaves", "peer", "leaves", "speed-up"], sorted(rows), left=2
    )
    memory_with_gaps()
