"""`segments` on new rows, beside `predict` on the same rows."""

import numpy as np
import polars as pl

import hornbeam
from benchmarks.timing import best_time, duration, print_table, times


def table(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pl.DataFrame({f"x{position}": random.normal(size=n_rows) for position in range(10)})
    X = X.with_columns(city=pl.Series([f"city {code}" for code in range(50)]).gather(random.integers(50, size=n_rows)))
    score = X["x0"] * X["x1"] + X["x2"].abs() + (X["city"] < "city 2") + random.logistic(size=n_rows)
    return X, score.to_numpy()


def main():
    X, score = table(50_000, 0)
    rows = []
    for n_rows in (1000, 1_000_000):
        new_X, new_score = table(n_rows, 1)
        for task, estimator, y, new_y in (
            ("classes", hornbeam.DecisionTreeClassifier(max_leaf_nodes=32), score > 4, new_score > 4),
            ("a number", hornbeam.DecisionTreeRegressor(max_leaf_nodes=32), score, new_score),
        ):
            model = estimator.fit(X, y)
            predict = best_time(lambda: model.predict(new_X))[0]  # noqa: B023
            segments = best_time(lambda: hornbeam.segments(model, new_X, new_y))[0]  # noqa: B023
            rows.append([task, f"{n_rows:,}", duration(predict), duration(segments), times(segments / predict)])
    print_table("A tree of 32 leaves on a Polars frame", ["target", "rows", "predict", "segments", "ratio"], rows)
