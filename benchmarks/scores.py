"""Scores."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics as theirs

from benchmarks.timing import print_table, race
from hornbeam import metrics as ours


def calls(n_rows):
    rng = np.random.default_rng(0)
    true, predicted = rng.integers(0, 5, (2, n_rows))
    names = np.array(["ash", "elm", "hornbeam", "oak", "yew"])
    proba = rng.dirichlet(np.ones(5), n_rows)
    numbers = rng.normal(size=(2, n_rows))
    return [
        ("accuracy_score", "integers", (true, predicted), {}),
        ("confusion_matrix", "integers", (true, predicted), {}),
        ("f1_score", "integers", (true, predicted), {"average": "macro"}),
        ("f1_score", "NumPy text", (names[true], names[predicted]), {"average": "macro"}),
        ("accuracy_score", "pandas text", (pd.Series(names[true]), pd.Series(names[predicted])), {}),
        ("roc_auc_score", "two classes", (true == 0, proba[:, 0]), {}),
        ("roc_auc_score", "five classes", (true, proba), {"multi_class": "ovr"}),
        ("log_loss", "five classes", (true, proba), {}),
        ("mean_squared_error", "floats", numbers, {}),
        ("mean_absolute_error", "floats", numbers, {}),
        ("r2_score", "floats", numbers, {}),
    ]


def main():
    rows = []
    for n_rows in (1000, 1_000_000):
        for name, kind, arguments, options in calls(n_rows):
            runs = (partial(getattr(library, name), *arguments, **options) for library in (ours, theirs))
            rows.append([name, kind, f"{n_rows:,}", *race(*runs)])
    print_table("Scores", ["function", "input", "rows", "hornbeam", "scikit-learn", "speed-up"], rows, left=2)
