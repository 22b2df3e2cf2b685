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
    """At most `max_bins - 1` ascending cut points; `np.digitize(x, edges, right=True)` gives each value's bin.

    The cut that most lowers entropy, or a numeric target's squared error, comes first. Missing values are left out.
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
    # The least price of a leaf removes the cuts that gain nothing.
    settings = settings.named(vars(settings) | {"max_leaf_nodes": max_bins, "ccp_alpha": np.finfo(float).tiny})
    tree = settings.fit(training, known, 1).trees[0]
    return np.sort(tree.tests.threshold[tree.n_children > 0])
