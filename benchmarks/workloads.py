"""The tables that speed is measured on."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from tests.corpus import read_corpus_table


@dataclass
class Workload:
    """Training and test rows. X is an array or a pandas frame."""

    name: str
    X: object
    y: np.ndarray
    X_test: object
    y_test: np.ndarray
    classify: bool = True
    limits: dict = field(default_factory=dict)

    def score(self, answers):
        """Accuracy or R² on the test rows."""
        if self.classify:
            return float(np.mean(answers == self.y_test))
        return float(1 - np.mean((answers - self.y_test) ** 2) / np.var(self.y_test))


def data_file(*parts):
    """A file of public data, or None, with a notice, if HORNBEAM_DATA does not lead to it."""
    path = Path(os.environ.get("HORNBEAM_DATA", ""), *parts)
    if not path.exists():
        print(f"Skipped: {'/'.join(parts)} is not in the folder that HORNBEAM_DATA names.", file=sys.stderr)
        return None
    return path


def ordinal_codes(X):
    """Categories as numbers, for peers that take none."""
    if not isinstance(X, pd.DataFrame):
        return X
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})


def synthetic_classes(name, n_rows, n_columns=20, n_classes=2, **limits):
    n_test = min(n_rows, 50_000)
    X, y = make_classification(
        n_rows + n_test, n_columns, n_informative=12, n_classes=n_classes, flip_y=0.03, random_state=0
    )
    X = np.ascontiguousarray(X)
    return Workload(name, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], limits=limits)


def synthetic_numbers(name, n_rows, **limits):
    X, y = make_friedman1(n_rows + min(n_rows, 50_000), 20, noise=1.0, random_state=0)
    return Workload(name, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], classify=False, limits=limits)


def public_table(name, file, target, classify, **limits):
    """A tenth of the rows is held out to score on."""
    path = data_file("large", file)
    if path is None:
        return None
    X = pd.read_parquet(path)
    y = X.pop(target).to_numpy()
    y = np.unique(y, return_inverse=True)[1] if classify else y.astype(float)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    held = np.random.default_rng(0).random(len(y)) < 0.1
    return Workload(name, X[~held], y[~held], X[held], y[held], classify, limits)


def corpus_tables():
    """Each public table's name, whether it has classes, its columns as a Polars frame, and its target."""
    path = data_file("corpus", "index.json")
    for name, entry in (json.loads(path.read_text(encoding="utf-8")) if path else {}).items():
        yield name, entry["task"] == "classification", *read_corpus_table(path.parent, entry)


def workloads():
    makers = [
        lambda: synthetic_classes("deep", 200_000),
        lambda: synthetic_classes("shallow", 200_000, max_depth=8),
        lambda: synthetic_numbers("regression", 100_000, min_samples_leaf=5),
        lambda: public_table("discrete", "covertype-50k.parquet", "cover_type", True),
        lambda: public_table("mixed", "flights.parquet", "arr_delay", False, max_depth=12),
        lambda: synthetic_classes("small", 1000),
        lambda: synthetic_classes("wide", 2000, 2000),
    ]
    return filter(None, (make() for make in makers))
