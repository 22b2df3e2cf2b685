"""Scores, beside scikit-learn's. It has no KS or lift table, so those stand beside what its users write."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics as theirs

from benchmarks.timing import print_table, race
from hornbeam import metrics as ours


def ks_by_roc_curve(y, score):
    false_rate, true_rate, _ = theirs.roc_curve(y, score)
    return np.abs(true_rate - false_rate).max()


def lift_by_pandas(y, score):
    ranked = pd.DataFrame({"y": y, "score": score}).sort_values("score", ascending=False)
    bins = ranked.groupby(np.arange(len(ranked)) * 10 // len(ranked))["y"].agg(["size", "sum", "mean"])
    return bins.assign(lift=bins["mean"] / y.mean(), capture=bins["sum"].cumsum() / y.sum())


STAND_INS = {"ks_score": ks_by_roc_curve, "lift_table": lift_by_pandas}


def calls(n_rows):
    rng = np.random.default_rng(0)
    true, predicted = rng.integers(0, 5, (2, n_rows))
    names = np.array(["ash", "elm", "hornbeam", "oak", "yew"])
    proba = rng.dirichlet(np.ones(5), n_rows)
    numbers = rng.normal(size=(2, n_rows))
    risk = rng.beta(1, 19, n_rows)
    events = (rng.random(n_rows) < risk).astype(int)
    rankings = {"distinct scores": (events, risk), "a tree's scores": (events, risk.round(2))}
    of_ranks = ("ks_score", "average_precision_score", "lift_table")
    return [
        ("accuracy_score", "integers", (true, predicted), {}),
        ("confusion_matrix", "integers", (true, predicted), {}),
        ("f1_score", "integers", (true, predicted), {"average": "macro"}),
        ("f1_score", "NumPy text", (names[true], names[predicted]), {"average": "macro"}),
        ("accuracy_score", "pandas text", (pd.Series(names[true]), pd.Series(names[predicted])), {}),
        ("roc_auc_score", "two classes", (true == 0, proba[:, 0]), {}),
        ("roc_auc_score", "five classes", (true, proba), {"multi_class": "ovr"}),
        *((name, kind, arguments, {}) for name in of_ranks for kind, arguments in rankings.items()),
        ("brier_score_loss", "two classes", (events, risk), {}),
        ("brier_score_loss", "five classes", (true, proba), {}),
        ("log_loss", "five classes", (true, proba), {}),
        ("mean_squared_error", "floats", numbers, {}),
        ("mean_absolute_error", "floats", numbers, {}),
        ("mean_absolute_percentage_error", "floats", numbers, {}),
        ("r2_score", "floats", numbers, {}),
    ]


def main():
    rows = []
    for n_rows in (1000, 1_000_000):
        for name, kind, arguments, options in calls(n_rows):
            functions = getattr(ours, name), STAND_INS.get(name) or getattr(theirs, name)
            runs = (partial(function, *arguments, **options) for function in functions)
            rows.append([name, kind, f"{n_rows:,}", *race(*runs)])
    print_table("Scores", ["function", "input", "rows", "hornbeam", "scikit-learn", "speed-up"], rows, left=2)
