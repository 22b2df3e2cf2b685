"""Slow, obvious versions of what the kernels do, and random tables to compare them on."""

from itertools import combinations

import numpy as np
import polars as pl


def cost(y, weights, criterion):
    """Weight times impurity."""
    total = weights.sum()
    if criterion in ("gini", "entropy", "log_loss", "gain_ratio"):
        shares = np.bincount(y, weights) / total
        shares = shares[shares > 0]
        return float(total * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)))
    mean = weights @ y / total
    formulas = {
        "squared_error": lambda: weights @ (y - mean) ** 2,
        "friedman_mse": lambda: weights @ (y - mean) ** 2,
        "absolute_error": lambda: (np.abs(y[:, None] - y) @ weights).min(),
        "poisson": lambda: weights @ (y * np.log(y / mean) - y + mean),
        "gamma": lambda: weights @ (np.log(mean / y) + y / mean - 1),
    }
    return float(formulas[criterion]())


def gain(y, weights, left, criterion):
    sides = sum(cost(y[side], weights[side], criterion) for side in (left, ~left))
    return cost(y, weights, criterion) - sides


def partitions(values, is_category):
    """Every way in which one column can part the rows, as the mask of one side."""
    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    if is_category:
        sides = [
            np.isin(values, subset) for size in range(1, len(distinct) + 1) for subset in combinations(distinct, size)
        ]
    else:
        sides = [values <= value for value in distinct]
        sides += [side | missing for side in sides if missing.any()]
    return [side for side in sides if not side.all()]


def rows_by_node(estimator, X):
    return estimator.decision_path(X).toarray().astype(bool).T


def random_table(random, n_rows, n_columns=4, max_levels=6, missing=0.15):
    """A frame of continuous, tied, skewed and categorical columns, and the same as floats with the kinds."""
    frame, matrix, kinds = {}, [], []
    for position in range(n_columns):
        style = random.integers(5)
        values = [
            random.normal(size=n_rows),
            random.integers(0, 4, n_rows),
            random.integers(-30, 30, n_rows) / 4,
            random.random(n_rows) < 0.1,
            np.minimum(random.geometric(0.25, n_rows), max_levels),
        ][style].astype(float)
        if random.random() < 0.5:
            values[random.random(n_rows) < missing] = np.nan
        text = [None if np.isnan(value) else f"level {int(value):02}" for value in values] if style == 4 else None
        frame[f"c{position}"] = pl.Series(text, dtype=pl.String) if text else pl.Series(values)
        matrix.append(values)
        kinds.append(style == 4)
    return pl.DataFrame(frame), np.column_stack(matrix), kinds


def random_target(random, matrix, n_classes=None):
    """A noisy function of the columns: classes, or a number."""
    signal = np.sin(np.nan_to_num(matrix, nan=1.5)) @ random.normal(size=matrix.shape[1])
    signal += random.normal(scale=0.4, size=len(matrix))
    if n_classes is None:
        return signal
    return np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)


def same_tree(first, second):
    arrays = [(tree.n_children, *tree.tests, tree.missing, tree.unlisted, tree.n_rows) for tree in (first, second)]
    same = all(np.array_equal(a, b, equal_nan=True) for a, b in zip(*arrays, strict=True))
    return same and np.allclose(first.value, second.value, rtol=1e-9, atol=1e-12)
