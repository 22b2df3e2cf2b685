"""Random tables with every kind of column, and random combinations of each learner's settings."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import hornbeam

LEARNERS = ["cart", "c45", "id3", "forest", "auto"]
SIZES = ["XS", "S", "M", "L", "XL"]
CITIES = ["Graz", "O'Neil", "北京", "a, b", 'say "hi"', "100%"]

# Each kind of column, as its cell for a number in [0, 1).
KINDS = {
    "number": lambda share: share * 7 - 3,
    "count": lambda share: int(share**2 * 9),
    "flag": lambda share: share > 0.7,
    "city": lambda share: CITIES[int(share * len(CITIES))],
    "product": lambda share: f"product {int(share * 15)}",
    "size": lambda share: SIZES[int(share * len(SIZES))],
    "day": lambda share: date(2024, 1, 1) + timedelta(days=int(share * 90)),
    "moment": lambda share: datetime(2024, 3, 1, tzinfo=UTC) + timedelta(seconds=int(share * 1e6)),
    "wait": lambda share: timedelta(seconds=int(share * 5000)),
}


def pick(random, *options):
    return options[random.integers(len(options))]


def some_of(random, **choices):
    """A value for about half of the settings."""
    return {name: pick(random, *options) for name, options in choices.items() if random.random() < 0.5}


def mixed_table(random, n_rows, n_classes):
    """A number and four other columns, some with missing values, and a noisy target: classes, or with 0 a number."""
    columns, signal = [], random.normal(scale=0.5, size=n_rows)
    for kind in ["number", *map(str, random.choice(list(KINDS)[1:], 4, replace=False))]:
        shares, is_missing = random.random(n_rows), random.random(n_rows) < pick(random, 0, 0, 0.15)
        cells = [None if gone else KINDS[kind](share) for share, gone in zip(shares.tolist(), is_missing, strict=True)]
        columns.append(pl.Series(kind, cells, pl.Enum(SIZES) if kind == "size" else None))
        signal += np.where(is_missing, 0.5, np.sin(shares * random.uniform(2, 9))) * random.uniform(0.3, 1)
    if not n_classes:
        return pl.DataFrame(columns), np.exp(signal / 2)  # Some criteria need a positive target.
    bounds = np.quantile(signal, (np.arange(1, n_classes) + 0.3) / n_classes)
    return pl.DataFrame(columns), np.array(["no", "yes", "也许"])[np.searchsorted(bounds, signal)]


def _binary_settings(random, classifies):
    criteria = ("gini", "entropy", "gain_ratio") if classifies else ("squared_error", "absolute_error", "poisson")
    return some_of(
        random,
        criterion=criteria,
        splitter=("best", "random"),
        max_depth=(2, 4, 7),
        max_leaf_nodes=(5, 12, 30),
        min_samples_split=(8, 0.1),
        min_samples_leaf=(3, 9, 0.04),
        min_weight_fraction_leaf=(0.01, 0.06),
        min_impurity_decrease=(0.001, 0.004),
        max_features=(2, 0.8),
        level_penalty=(0, 1),
    )


def _pruning(random, classifies):
    methods = ["cv", "cv_1se", "validation", "pre_validation", "reduced_error", *["pessimistic"] * classifies]
    price = pick(random, {}, {}, {"ccp_alpha": 0.003}, {"cp": 0.01})
    return some_of(random, prune=methods) | price | {"cv": 3}


def _cart(random, n_classes):
    settings = _binary_settings(random, n_classes > 0) | _pruning(random, n_classes > 0)
    if settings.get("criterion") != "absolute_error" and random.random() < 0.4:
        settings["missing"] = "surrogate"
    elif n_classes < 3 and random.random() < 0.3:
        settings["monotonic_cst"] = {"number": pick(random, 1, -1)}
    if n_classes and random.random() < 0.25:
        settings["cost_matrix"] = (random.integers(1, 5, (n_classes, n_classes)) * (1 - np.eye(n_classes))).tolist()
    return (hornbeam.DecisionTreeClassifier if n_classes else hornbeam.DecisionTreeRegressor)(**settings)


def _multiway_settings(random):
    limits = some_of(random, max_depth=(2, 4), min_samples_leaf=(2, 6), min_weight_fraction_leaf=(0.01, 0.05))
    return limits | _pruning(random, classifies=True)


def _c45(random, _):
    own = some_of(random, subtree_raising=(False,), confidence=(0.1, 0.4))
    return hornbeam.C45Classifier(**_multiway_settings(random), **own)


def _id3(random, _):
    return hornbeam.ID3Classifier(**_multiway_settings(random), criterion=pick(random, "gain", "gain_ratio"))


def _forest(random, n_classes):
    settings = _binary_settings(random, n_classes > 0) | some_of(random, ccp_alpha=(0.003,))
    settings |= pick(random, {}, {"bootstrap": False}, {"max_samples": 150})
    return (hornbeam.RandomForestClassifier if n_classes else hornbeam.RandomForestRegressor)(4, **settings)


def _auto(random, n_classes):
    settings = some_of(random, max_depth=(2, 4), max_leaf_nodes=(4, 9))
    return (hornbeam.AutoTreeClassifier if n_classes else hornbeam.AutoTreeRegressor)(**settings)


@dataclass
class Combination:
    estimator: Any
    X: pl.DataFrame
    y: np.ndarray
    weights: np.ndarray | None

    def fit(self, **settings):
        return clone(self.estimator).set_params(**settings).fit(self.X, self.y, sample_weight=self.weights)

    @property
    def new_rows(self):
        """The table's cells in new combinations, with missing values in every column and an unseen level."""
        random, columns = np.random.default_rng(0), []
        for column in self.X:
            cells = column[random.integers(len(column), size=150)].scatter(range(len(columns), 150, 7), None)
            columns.append(cells.scatter([20, 41], "never seen") if column.dtype == pl.String else cells)
        return pl.concat([self.X.head(150), pl.DataFrame(columns)])


def combination(learner, seed, n_rows=240):
    random = np.random.default_rng([LEARNERS.index(learner), seed])
    n_classes = pick(random, 2, 3) if learner in ("c45", "id3") else (2, 0, 3, 0, 2)[seed % 5]
    estimator = {"cart": _cart, "c45": _c45, "id3": _id3, "forest": _forest, "auto": _auto}[learner](random, n_classes)
    estimator.set_params(random_state=seed, n_jobs=1)
    if n_classes:
        estimator.set_params(class_weight=pick(random, None, None, "balanced", {"no": 1, "yes": 3}))
    weights = pick(random, None, random.integers(0, 4, n_rows).astype(float), random.uniform(0.2, 3, n_rows))
    return Combination(estimator, *mixed_table(random, n_rows, n_classes), weights)


def each_combination(**counts):
    """Runs a test on so many seeds for each learner."""
    cases = [(learner, seed) for learner, count in counts.items() for seed in range(count)]
    return pytest.mark.parametrize(("learner", "seed"), cases)


def answers(fitted, X):
    """Class probabilities, or predicted numbers."""
    return fitted.predict_proba(X) if hasattr(fitted, "predict_proba") else fitted.predict(X)


def trees_of(fitted):
    return getattr(fitted, "estimators_", [fitted])
