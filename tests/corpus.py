"""The public tables that are kept outside the repository, in the folder that HORNBEAM_DATA names."""

import gzip
import json
import os
from pathlib import Path

import polars as pl
import pytest


def data_path(*parts):
    """A path inside the data folder. Skips the test if there is no such folder."""
    if not os.environ.get("HORNBEAM_DATA"):
        pytest.skip("HORNBEAM_DATA is not set")
    return Path(os.environ["HORNBEAM_DATA"], *parts)


def corpus_index():
    return json.loads(data_path("corpus", "index.json").read_text(encoding="utf-8"))


def corpus_table(name):
    return read_corpus_table(data_path("corpus"), corpus_index()[name])


def read_corpus_table(folder, entry):
    """The features and the target of a table, typed as its entry in the index says."""
    text = pl.read_csv(folder / entry["file"], infer_schema=False)
    nominal = {*entry["categorical"], *([entry["target"]] if entry["task"] == "classification" else [])}
    table = text.cast({column: pl.Float64 for column in text.columns if column not in nominal})
    return table.drop(entry["target"]), table[entry["target"]].to_numpy()


def recorded_results(name):
    """What Weka and rpart gave on a table; None if they were not run on it."""
    for path in data_path("corpus", "expected").glob(f"{name}.json*"):
        return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    return None
