"""Fitting from Parquet on two workers of 1 GB each, beside Spark MLlib if pyspark is installed.

It writes 3.4 GB to a temporary folder.
"""

import os
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import polars as pl

from benchmarks.timing import duration, print_table, times
from hornbeam import DecisionTreeClassifier
from hornbeam.distributed.connecting import local_client
from hornbeam.distributed.growth import Growth

DEPTH, BINS = 8, 1024
FILE_ROWS = 250_000
SIZES = 2_000_000, 5_000_000, 10_000_000, 20_000_000
COMPARED = 5_000_000
COLUMNS = [f"x{position}" for position in range(20)]


def write_part(path, seed):
    """Twenty normal float64 columns, of which eight decide between two classes, with noise."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((len(COLUMNS), FILE_ROWS))
    signal = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + np.abs(x[4]) - 0.8 + 0.3 * x[5:8].sum(axis=0)
    label = (signal + 0.5 * random.standard_normal(FILE_ROWS) > 0).astype(np.int64)
    pl.DataFrame(dict(zip(COLUMNS, x, strict=True)) | {"y": label}).write_parquet(path, compression="uncompressed")


def files_for(folder, n_rows):
    paths = [Path(folder, f"part-{number}.parquet") for number in range(n_rows // FILE_ROWS)]
    for seed, path in enumerate(paths, 1):
        if not path.exists():
            write_part(path, seed)
    return list(map(str, paths))


def fit(files):
    start, frame = time.perf_counter(), dd.read_parquet(files)
    tree = DecisionTreeClassifier(max_depth=DEPTH, max_bins=BINS).fit(frame[COLUMNS], frame["y"])
    return time.perf_counter() - start, tree


def ours(files, test):
    seconds, tree = fit(files)
    rows = pl.read_parquet(test)
    return seconds, tree.get_n_leaves(), tree.score(rows, rows["y"])


def spark(files, test):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "6g"}
    settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        session.sparkContext.setLogLevel("ERROR")

        def read(paths):
            return VectorAssembler(inputCols=COLUMNS, outputCol="features").transform(session.read.parquet(*paths))

        learner = DecisionTreeClassifier(labelCol="y", maxDepth=DEPTH, maxBins=BINS, seed=0)
        learner.fit(read(files[:1]))
        start = time.perf_counter()
        tree = learner.fit(read(files))
        seconds = time.perf_counter() - start
        right = tree.transform(read([test])).filter("prediction = y").count()
        return seconds, (tree.numNodes + 1) // 2, right / FILE_ROWS


def print_scaling(folder, test):
    rows = []
    for n_rows in SIZES:
        seconds, leaves, score = ours(files_for(folder, n_rows), test)
        rows.append([f"{n_rows:,}", duration(seconds), duration(seconds / n_rows * 1e6), leaves, f"{score:.4f}"])
    print_table(f"Depth {DEPTH} on two workers of 1 GB", ["rows", "fit", "a million rows", "leaves", "accuracy"], rows)


def print_levels(client, files):
    read, rows = Growth._read, []

    def sent():
        return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())

    def measured(self, batch, inherited):
        n_pages = sum(self._may_split(node) and node not in inherited for node in batch)
        before, start = sent(), time.perf_counter()
        read(self, batch, inherited)
        seconds, amounts = time.perf_counter() - start, (n_pages * self.page_bytes, sent() - before)
        if self.rules.max_depth:
            rows.append([batch[0].depth, len(batch), *(f"{size / 1e6:.2f} MB" for size in amounts), duration(seconds)])

    with patch.object(Growth, "_read", measured):
        seconds = fit(files)[0]
    title = f"Each level, of {duration(seconds)} in all for {len(files)} partitions"
    print_table(title, ["depth", "nodes", "totals of a partition", "sent by workers", "time"], rows)


def main(tables=("scaling", "levels", "spark")):
    with TemporaryDirectory() as folder:
        write_part(test := str(Path(folder, "test.parquet")), 0)
        files = files_for(folder, COMPARED)
        with local_client(n_workers=2, memory_limit="1GB") as client:
            fit(files[:2])
            results = {"hornbeam": ours(files, test)}
            if "levels" in tables:
                print_levels(client, files)
            if "scaling" in tables:
                print_scaling(folder, test)
        if "spark" in tables and find_spec("pyspark"):
            results["Spark MLlib"] = spark(files, test)
    rows = [
        [name, duration(seconds), times(seconds / results["hornbeam"][0]), leaves, f"{score:.4f}"]
        for name, (seconds, leaves, score) in results.items()
    ]
    print_table(f"{COMPARED:,} rows, depth {DEPTH}, {BINS:,} bins", ["", "fit", "ratio", "leaves", "accuracy"], rows)
