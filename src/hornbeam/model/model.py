"""A fitted model: how to read a row, the trees, and what their answers mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, InputTypeError
from hornbeam.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Model:
    """One tree, or a forest whose trees' values are averaged."""

    algorithm: str
    settings: Mapping[str, Any]  # the learner's settings, as plain JSON values
    schema: Schema
    target: str | None  # the target column's name, if it had one
    classes: np.ndarray | None  # sorted labels, one for each column of a tree's values; None in regression
    trees: tuple[Tree, ...]
    costs: np.ndarray | None = None  # float64, true class by predicted class
    findings: Mapping[str, Any] = field(default_factory=dict)  # what fitting measured, as plain JSON values

    def decide(self, values: np.ndarray) -> np.ndarray:
        """The position in `classes` that each row of class shares stands for; ties go to the first."""
        return values.argmax(axis=1) if self.costs is None else (values @ self.costs).argmin(axis=1)


def model_of(fitted: object) -> Model:
    """The model inside a fitted estimator or search, or the model itself."""
    fitted = getattr(fitted, "best_estimator_", fitted)
    model = getattr(fitted, "model_", fitted)
    if isinstance(model, Model):
        return model
    name = type(fitted).__name__
    if type(fitted).__module__.startswith("hornbeam."):
        raise InputError(f"This {name} is not fitted yet. Call fit first.")
    raise InputTypeError(f"Expected a fitted hornbeam model, not {type(fitted).__module__}.{name}.")
