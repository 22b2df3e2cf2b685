"""The values that each setting takes. A name means the same in every learner."""

from collections.abc import Callable, Iterable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Allowed(NamedTuple):
    words: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(f"{self.words}, or {other.words}", lambda value: self.accepts(value) or other.accepts(value))


def one_of(*options: str | None) -> Allowed:
    return Allowed(", ".join(map(repr, options)), lambda value: isinstance(value, str | None) and value in options)


def whole(lowest: int, highest: float = inf) -> Allowed:
    words = f"a whole number from {lowest}" + (" up" if highest == inf else f" to {highest}")
    return Allowed(words, lambda value: _is_number(value, Integral) and lowest <= value <= highest)


def number(words: str, accepts: Callable[[Any], bool]) -> Allowed:
    return Allowed(words, lambda value: _is_number(value, Real) and accepts(value))


def share(words: str, accepts: Callable[[Any], bool]) -> Allowed:
    """A number that is not of a whole type, for settings where 1 and 1.0 differ."""
    return number(words, lambda value: not isinstance(value, Integral) and accepts(value))


def instance(words: str, kind: Any) -> Allowed:
    return Allowed(words, lambda value: isinstance(value, kind))


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


NONE = one_of(None)
BOOLEAN = instance("True or False", bool | np.bool_)
_NOT_NEGATIVE = number("a number from 0 up", lambda value: 0 <= value < inf)
_SHARE = share("a share above 0 and up to 1.0", lambda value: 0 < value <= 1)
_COLLECTION = Allowed("a list", lambda value: isinstance(value, Iterable) and not isinstance(value, str | Mapping))
_SPLITTER = Allowed("a splitter", lambda value: hasattr(value, "split") and not isinstance(value, str | bytes))

ALLOWED: Mapping[str, Allowed] = {
    "bootstrap": BOOLEAN,
    "categorical_features": one_of(None, "from_dtype") | _COLLECTION,
    "ccp_alpha": _NOT_NEGATIVE,
    "class_weight": one_of(None, "balanced", "balanced_weights")
    | instance("a dict by class (for several targets, a list of them)", Mapping | list),
    "confidence": number("a number above 0 and up to 0.5", lambda value: 0 < value <= 0.5),
    "cost_matrix": NONE | _COLLECTION,
    "cp": NONE | _NOT_NEGATIVE,
    "cv": whole(2) | _SPLITTER | instance("a list of folds", list | tuple),
    "forced_splits": NONE | instance('a list such as [("age", 25), "region"]', list | tuple),
    "level_penalty": one_of(None, "auto") | _NOT_NEGATIVE,
    "max_bins": whole(2, 2**16 - 1),
    "max_depth": NONE | whole(1),
    "max_features": one_of(None, "sqrt", "log2") | whole(1) | _SHARE,
    "max_leaf_nodes": NONE | whole(2),
    "max_samples": NONE | whole(1) | share("a share above 0", lambda value: 0 < value < inf),
    "min_impurity_decrease": _NOT_NEGATIVE,
    "min_samples_leaf": whole(1) | share("a share between 0 and 1", lambda value: 0 < value < 1),
    "min_samples_split": whole(2) | _SHARE,
    "min_weight_fraction_leaf": number("a number from 0 to 0.5", lambda value: 0 <= value <= 0.5),
    "missing": one_of("learn", "surrogate"),
    "monotonic_cst": NONE | _COLLECTION | instance("a dict by column name", Mapping),
    "n_estimators": whole(1, 100_000),
    "n_jobs": NONE | Allowed("a whole number other than 0", lambda value: _is_number(value, Integral) and value != 0),
    "oob_score": BOOLEAN | Allowed("a function", callable),
    "prune": one_of(None, "cv", "cv_1se", "validation", "pre_validation", "reduced_error", "pessimistic"),
    "random_state": NONE
    | whole(0, 2**32 - 1)
    | instance("a NumPy generator", np.random.RandomState | np.random.Generator),
    "redraw_constants": BOOLEAN,
    "splitter": one_of("best", "random"),
    "subtree_raising": BOOLEAN,
    "validation_fraction": number("a number between 0 and 1", lambda value: 0 < value < 1),
    "verbose": whole(0) | BOOLEAN,
    "warm_start": BOOLEAN,
}
