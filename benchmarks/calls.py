"""Everything else that a user can call, beside its counterpart in scikit-learn."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import ensemble, tree

import hornbeam
from benchmarks.timing import print_table, race
from benchmarks.workloads import ordinal_codes

RANDOM = np.random.default_rng(0)


def table(n_rows, n_columns):
    X = RANDOM.normal(size=(n_rows, n_columns))
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + RANDOM.normal(scale=0.5, size=n_rows)


def classes(y, count):
    return np.searchsorted(np.quantile(y, np.arange(1, count) / count), y)


def pair(task, kind="DecisionTree", **settings):
    theirs = (
        getattr(tree, kind + task) if kind == "DecisionTree" else partial(getattr(ensemble, kind + task), n_jobs=-1)
    )
    return getattr(hornbeam, kind + task)(**settings), theirs(**settings)


def fit(task, X, y, weights=None, their_X=None, **settings):
    ours, theirs = pair(task, **settings)
    return partial(ours.fit, X, y, weights), partial(theirs.fit, X if their_X is None else their_X, y, weights)


def fits(n_rows, n_columns):
    X, y = table(n_rows, n_columns)
    two, weights = classes(y, 2), RANDOM.lognormal(size=n_rows)
    codes = RANDOM.integers(0, min(n_rows // 10, 1000), (n_rows, 4))
    by_level = RANDOM.normal(size=1000)[codes].sum(axis=1) + y
    levels = pd.DataFrame(codes, columns=list("abcd")).astype("category")
    several = np.column_stack((y, X[:, 0] - y, np.abs(y)))
    yield "Gini", fit("Classifier", X, two)
    yield "entropy", fit("Classifier", X, two, criterion="entropy")
    yield "entropy, weights", fit("Classifier", X, two, weights, criterion="entropy")
    yield "squared error, weights", fit("Regressor", X, y, weights)
    yield "absolute error", fit("Regressor", X, y, criterion="absolute_error")
    yield "Poisson", fit("Regressor", X, RANDOM.poisson(np.exp(y / 3)), criterion="poisson")
    yield "20% missing", fit("Classifier", np.where(RANDOM.random(X.shape) < 0.2, np.nan, X), two)
    yield "50 classes", fit("Classifier", X, classes(y, 50))
    yield "50 classes, entropy", fit("Classifier", X, classes(y, 50), criterion="entropy")
    yield "many levels", fit("Regressor", levels, by_level, their_X=ordinal_codes(levels))
    yield "many levels, 5 classes", fit("Classifier", levels, classes(by_level, 5), their_X=ordinal_codes(levels))
    yield "best first, 30 leaves", fit("Classifier", X, two, max_leaf_nodes=30)
    yield "stump", fit("Classifier", X, two, max_depth=1)
    yield "3 outputs", fit("Regressor", X, several)
    yield "3 targets of classes", fit("Classifier", X, (several > 0.5).astype(int))
    yield "monotonic", fit("Regressor", X, y, monotonic_cst=[0, 0, 0, 1] + [0] * (n_columns - 4))
    yield "random cuts", fit("Classifier", X, two, splitter="random")
    yield "sqrt of the columns", fit("Classifier", X, two, max_features="sqrt")
    yield "ccp_alpha", fit("Regressor", X, y, ccp_alpha=0.001, min_samples_leaf=5)
    yield (
        "pandas, text labels",
        fit("Classifier", pd.DataFrame(X).add_prefix("x"), pd.Series(two).map({0: "no", 1: "yes"})),
    )
    yield "Polars", fit("Classifier", pl.DataFrame(X), two)
    yield "pruning path", [partial(one.cost_complexity_pruning_path, X, two) for one in pair("Classifier")]


def awkward_fits():
    X, y = table(50_000, 8)
    rows = np.arange(5000)
    yield "sorted columns", fit("Regressor", np.sort(X, axis=0), np.sort(y))
    yield "constant columns", fit("Regressor", X * (np.arange(8) == 0), y, min_samples_leaf=5)
    yield "heavily tied", fit("Classifier", X.round(), classes(y, 2))
    yield "alternating, 5,000 rows", fit("Classifier", rows[:, None], rows % 2)
    words = sparse.random_array((10_000, 20_000), density=0.003, rng=0, format="csc")
    topic = words[:, :2000].sum(axis=1) > words[:, 2000:4000].sum(axis=1)
    yield "sparse, 10,000 x 20,000", fit("Classifier", words, topic)
    yield "sparse, depth 10", fit("Classifier", words, topic, max_depth=10)
    yield "sparse, forest of 10", fit("Classifier", words, topic, kind="RandomForest", n_estimators=10)
    by_row = words.tocsr()
    yield (
        "sparse, predict",
        [partial(one.fit(words, topic).predict, by_row) for one in pair("Classifier", max_depth=100)],
    )


def uses(folder):
    X, y = table(50_000, 12)
    for kind, settings in (("DecisionTree", {}), ("RandomForest", {"n_estimators": 20})):
        title = "tree" if kind == "DecisionTree" else "forest"
        for form, data in (("array", X), ("pandas", pd.DataFrame(X).add_prefix("x")), ("Polars", pl.DataFrame(X))):
            models = [one.fit(data, y > 0) for one in pair("Classifier", kind, **settings)]
            yield f"{title}, one row, {form}", [partial(model.predict, data[:1]) for model in models]
        for method in ("predict_proba", "apply", "decision_path"):
            yield f"{title}, {method}", [partial(getattr(model, method), data) for model in models]
        yield f"{title}, feature_importances_", [partial(getattr, model, "feature_importances_") for model in models]
        files = folder / "ours", folder / "theirs"
        yield f"{title}, save", (partial(hornbeam.save, models[0], files[0]), partial(joblib.dump, models[1], files[1]))
        yield f"{title}, load", (partial(hornbeam.load, files[0]), partial(joblib.load, files[1]))
        yield f"{title}, pickle", [partial(pickle.dumps, model) for model in models]


def main():
    header = ["hornbeam", "scikit-learn", "speed-up"]
    small, large = ({name: race(*calls) for name, calls in fits(*shape)} for shape in ((150, 5), (30_000, 12)))
    rows = [[name, *small[name], *large[name]] for name in small]
    print_table("Fits of 150 x 5, then of 30,000 x 12", ["fit", *header, *header], rows)
    print_table("Awkward tables", ["fit", *header], [[name, *race(*calls)] for name, calls in awkward_fits()])
    with tempfile.TemporaryDirectory() as folder:
        rows = [[name, *race(*calls)] for name, calls in uses(Path(folder))]
    print_table("Models of 50,000 x 12; files beside joblib's", ["call", *header], rows)
