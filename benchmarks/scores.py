"""Time hornbeam's scores beside scikit-learn's: python benchmarks/scores.py [ROWS ...]"""

import sys
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
from sklearn import metrics as theirs

from hornbeam import metrics as ours
from hornbeam.terminal import aligned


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
    for n_rows in map(int, sys.argv[1:] or [1000, 1_000_000]):
        rows = [[f"{n_rows:,} rows", "input", "hornbeam ms", "scikit-learn ms", "ratio"]]
        for name, kind, arguments, options in calls(n_rows):
            runs = [partial(getattr(library, name), *arguments, **options) for library in (ours, theirs)]
            own, other = (min(repeat(run, number=1, repeat=3 if n_rows > 10_000 else 30)) for run in runs)
            rows.append([name, kind, f"{own * 1e3:.3f}", f"{other * 1e3:.3f}", f"{other / own:.1f}"])
        print(aligned(rows, left=2), end="\n\n")


if __name__ == "__main__":
    main()
