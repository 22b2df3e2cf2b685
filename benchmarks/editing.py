"""Each edit on 100,000 rows, beside a new fit of the same model."""

import warnings
from functools import partial

import numpy as np
import polars as pl

import hornbeam
from benchmarks.segments import table
from benchmarks.timing import best_time, duration, print_table

N_ROWS = 100_000


def edits_of(model, X, y):
    """The root is the slowest node to edit, since all the rows reach it."""
    small = int(np.flatnonzero(model.model_.trees[0].n_rows < N_ROWS / 8)[0])
    return {
        "split root at 0": partial(hornbeam.split_node, model, X, y, 0, "x0", 0),
        "split root by city": partial(hornbeam.split_node, model, X, y, 0, "city"),
        "prune": partial(hornbeam.prune_node, model, 1),
        "grow 8 leaves at a node": partial(hornbeam.grow_node, model, X, y, small, 8),
        "regrow node 1": partial(hornbeam.grow_node, model, X, y, 1),
        "refresh": partial(hornbeam.refresh, model, X, y),
    }


def main():
    X, score = table(N_ROWS, 0)
    X = X.with_columns(x1=pl.when(pl.col("x3") < 1.3).then("x1"))  # A tenth of one column is missing.
    rows = []
    for name, estimator, y in (
        ("AutoTree", hornbeam.AutoTreeClassifier(), score > 4),
        ("AutoTree of a number", hornbeam.AutoTreeRegressor(), score),
        ("CART, 32 leaves", hornbeam.DecisionTreeClassifier(max_leaf_nodes=32, missing="surrogate"), score > 4),
        ("CART, unpruned", hornbeam.DecisionTreeClassifier(), score > 4),
        ("C4.5", hornbeam.C45Classifier(), score > 2),
    ):
        fit, model = best_time(partial(estimator.fit, X, y), repeats=1)
        edits = edits_of(model, X, y)
        with warnings.catch_warnings(action="ignore"):
            rows.append([name, duration(fit), *(duration(best_time(edit, repeats=1)[0]) for edit in edits.values())])
    print_table(f"Edits on {N_ROWS:,} rows of 11 columns, in a Polars frame", ["model", "fit", *edits], rows)
