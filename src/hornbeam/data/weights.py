"""Weights of rows and of classes."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.labels import label_positions, listed, numeric_target
from hornbeam.errors import InputError, SettingError, did_you_mean

BALANCED = ("balanced", "balanced_weights", "balanced_subsample")
# One of BALANCED, a weight for each label, or for several targets a list of those.
ClassWeight = str | Mapping[Any, float] | Sequence[Mapping[Any, float]] | None


def row_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> np.ndarray | None:
    """One finite, non-negative float64 a row, which may share memory with the input. None stays None."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight) or getattr(sample_weight, "ndim", None) == 0:
        sample_weight = np.full(n_rows, sample_weight)
    weights = numeric_target(sample_weight, name)
    if len(weights) != n_rows:
        raise InputError(f"{name} has {len(weights):,} values, but {n_rows:,} are needed.")
    if weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise InputError(f"Negative values in {name} are not allowed: row {row} is {weights[row]}.")
    _check_total(weights, name)
    return weights


def class_weights(
    class_weight: ClassWeight, classes: np.ndarray, weights: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """One factor a class, by which to multiply its rows' weights. `weights` and `rows` are each class's totals.

    Balancing gives the classes equal weights. Given `rows`, it looks at those instead, as scikit-learn's trees do.
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight in BALANCED:
        amounts = weights if rows is None else rows
        factors = np.zeros(len(classes))
        np.divide(amounts.sum(), np.count_nonzero(amounts) * amounts, out=factors, where=amounts > 0)
    elif isinstance(class_weight, Mapping):
        factors = _listed_factors(class_weight, classes)
    else:
        raise SettingError(
            f"class_weight must be 'balanced', a dict from class to weight, or None, not {class_weight!r}."
        )
    with np.errstate(over="ignore"):
        _check_total(factors * weights, "class_weight times the rows' weight")
    return factors


def _listed_factors(class_weight: Mapping[Any, Any], classes: np.ndarray) -> np.ndarray:
    positions = label_positions(class_weight, classes)
    # A fold may lack a rare class, so a spare label is a mistake only while some class goes without a weight.
    covered = np.count_nonzero(positions >= 0) == len(classes)
    factors = np.ones(len(classes))
    for position, (label, factor) in zip(positions, class_weight.items(), strict=True):
        if not isinstance(factor, Real) or not 0 <= float(factor) < np.inf:
            raise SettingError(f"class_weight for {label!r} must be a finite number from 0 up, not {factor!r}.")
        if position >= 0:
            factors[position] = factor
        elif not covered:
            hint = did_you_mean(label, classes) if isinstance(label, str) and isinstance(classes[0], str) else ""
            raise SettingError(f"class_weight names {label!r}, which is not among the classes {listed(classes)}.{hint}")
    return factors


def _check_total(weights: np.ndarray, name: str) -> None:
    with np.errstate(over="ignore"):
        total = weights.sum()
    if total == 0:
        raise InputError(f"{name} is zero throughout: at least one weight must be above zero.")
    if total == np.inf:
        raise InputError(f"The sum of {name} overflows float64: scale the weights down.")
