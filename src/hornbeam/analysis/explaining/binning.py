"""Bins for one numeric column, from a tree on it."""

from typing import Any

import numpy as np

from hornbeam.data.labels import is_classification
from hornbeam.data.schema import Kind
from hornbeam.errors import InputError, SettingError
from hornbeam.learners.allowed import whole
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.training import prepare


def bin_edges(
    x: Any,
    y: Any,
    max_bins: int = 8,
    *,
    task: str | None = None,
    criterion: str | None = None,
    min_samples_leaf: float = 1,
    sample_weight: Any = None,
) -> np.ndarray:
    """Find the edges of bins for one numeric column, from a tree on that column (supervised binning).

    The split that lowers the impurity most is made first. Missing values are left out.

    Parameters
    ----------
    x : array-like of shape (n_rows,)
        The numbers to divide into bins.
    y : array-like of shape (n_rows,)
        The target.
    max_bins : int, default=8
        The most bins.
    task : {"classification", "regression"}, default=None
        By default, text or at most 20 distinct whole numbers are classes.
    criterion : str, default=None
        Any criterion of CART. By default it is "entropy" for classes and "squared_error" for a number.
    min_samples_leaf : int or float, default=1
        The fewest rows in a bin. A float is a share of the rows.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.

    Returns
    -------
    ndarray
        The ascending edges. `np.digitize(x, edges, right=True)` gives each value's bin.
    """
    if not whole(2).accepts(max_bins):
        raise SettingError(f"max_bins must be a whole number from 2 up, not {max_bins!r}.")
    classify = is_classification(y, task)
    column = x.to_frame() if hasattr(x, "to_frame") else x if np.ndim(x) == 2 else np.asarray(x).reshape(-1, 1)
    training = prepare(column, y, classify=classify, sample_weight=sample_weight)
    if [column.kind for column in training.schema.columns] != [Kind.NUMBER]:
        raise InputError("x must be one column of numbers.")
    criterion = criterion or ("entropy" if classify else "squared_error")
    settings = learner_named("cart", classify).named({"criterion": criterion, "min_samples_leaf": min_samples_leaf})
    (known,) = (training.table.ranks[0] < training.table.columns["n_values"][0]).nonzero()
    if not len(settings.sample(training, known).rows):
        return np.empty(0)
    # The smallest alpha prunes the splits that gain nothing.
    settings = settings.named(vars(settings) | {"max_leaf_nodes": max_bins, "ccp_alpha": np.finfo(float).tiny})
    tree = settings.fit(training, known, 1).trees[0]
    return np.sort(tree.tests.threshold[tree.n_children > 0])
