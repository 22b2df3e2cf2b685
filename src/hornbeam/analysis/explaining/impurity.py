"""Entropy and Gini of a set of labels, by the engine's own formulas."""

from typing import Any

import numpy as np

from hornbeam.data.labels import encode_labels
from hornbeam.data.weights import row_weights
from hornbeam.model.criteria import ENTROPY, GINI, side_costs

_NO_TABLE = np.empty(0)


def cost_of(class_weights: np.ndarray, criterion: int) -> float:
    """Weight times impurity."""
    present = class_weights[class_weights > 0]
    if len(present) < 2:
        return 0.0
    totals = np.concatenate(([0.0, present.sum()], present))
    return float(side_costs(criterion, len(totals), totals, totals, _NO_TABLE)[0])


def _impurity(y: Any, sample_weight: Any, criterion: int) -> float:
    codes = encode_labels(y)[1]
    class_weights = np.bincount(codes, row_weights(sample_weight, len(codes)))
    return cost_of(class_weights / class_weights.sum(), criterion)


def entropy(y: Any, sample_weight: Any = None) -> float:
    """The entropy of a column of labels, in bits.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels.
    sample_weight : array-like of shape (n_rows,), optional
        The rows' weights.

    Returns
    -------
    float
        It is 0 if all the labels are the same.
    """
    return _impurity(y, sample_weight, ENTROPY)


def gini(y: Any, sample_weight: Any = None) -> float:
    """The Gini impurity of a column of labels.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels.
    sample_weight : array-like of shape (n_rows,), optional
        The rows' weights.

    Returns
    -------
    float
        It is 0 if all the labels are the same.
    """
    return _impurity(y, sample_weight, GINI)
