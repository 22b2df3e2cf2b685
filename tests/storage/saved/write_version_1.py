"""Wrote the files `v1-fitted-*`. Run it with the source of commit 3b8fdb2 on PYTHONPATH, never with a later one."""

import json
from pathlib import Path

import numpy as np
import polars as pl

import hornbeam as hb

HERE = Path(__file__).parent


def table():
    """Rows that need no random generator, so that they are the same under every NumPy."""
    row = np.arange(120)
    X = pl.DataFrame(
        {
            "age": [None if at % 11 == 0 else 18.0 + at * 37 % 50 for at in row.tolist()],
            "城市": np.array(["东", "南", "西", "北"])[row * 7 % 13 % 4],
            "debt": row * 53 % 101 / 100,
        }
    )
    bad = (row * 53 % 101 > 70) ^ (row % 9 == 0) | (row * 7 % 13 % 4 == 2) & (row % 2 == 0)
    return X, np.where(bad, "bad", "good"), 3 * X["debt"].to_numpy() + row % 5 / 4, 1.0 + row % 3


def fits():
    """Each file's name, with its estimator, target and weights."""
    _, labels, numbers, weights = table()
    both = np.column_stack((labels, np.where(numbers > 2, "high", "low")))
    return {
        "cart": (hb.DecisionTreeClassifier(prune="cv"), labels, None),
        "cart-balanced": (hb.DecisionTreeClassifier(max_depth=3, class_weight="balanced"), labels, None),
        "cart-costs": (hb.DecisionTreeClassifier(max_depth=3, cost_matrix=[[0, 4], [1, 0]]), labels, None),
        "cart-weighted": (hb.DecisionTreeClassifier(max_depth=3), labels, weights),
        "cart-number": (hb.DecisionTreeRegressor(max_depth=3, level_penalty=1), numbers, None),
        "cart-two-targets": (hb.DecisionTreeClassifier(max_depth=3), both, None),
        "c45": (hb.C45Classifier(prune=None), labels, None),
        "forest": (hb.RandomForestClassifier(20, max_depth=2, oob_score=True, random_state=0), labels, None),
        "auto": (hb.AutoTreeClassifier(), labels, None),
        "auto-weighted": (hb.AutoTreeClassifier(), labels, weights),
        "auto-number": (hb.AutoTreeRegressor(max_leaf_nodes=6), numbers, None),
    }


if __name__ == "__main__":
    X, recorded = table()[0], {}
    for name, (estimator, y, weights) in fits().items():
        hb.save(estimator.fit(X, y, weights), HERE / f"v1-fitted-{name}.hornbeam")
        recorded[name] = {"predict": estimator.predict(X[::5]).tolist(), "findings": dict(estimator.model_.findings)}
        recorded[name]["values"] = estimator.model_.predictor.values(estimator.model_.encode(X[::5])).tolist()
    (HERE / "v1-fitted.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n", encoding="utf-8")
