"""A fitted model: how to read a row, the trees, and what their answers mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.data.encoding import Columns, encode
from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, InputTypeError
from hornbeam.model.tree import TIE_TOLERANCE, Tree

if TYPE_CHECKING:
    from hornbeam.model.prediction.predictor import Predictor

_LABEL_TYPES = {"b": bool, "i": np.int64, "u": np.uint64, "f": np.float64, "U": str, "O": object}


def decide(shares: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """For each row of class shares, the likeliest class, or the one of least expected cost. Ties go to the first."""
    if costs is None:
        return shares.argmax(axis=1)
    expected = shares @ costs
    return (expected <= expected.min(axis=1, keepdims=True) * (1 + TIE_TOLERANCE)).argmax(axis=1)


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

    @cached_property
    def label_sets(self) -> tuple[np.ndarray, ...]:
        """The classes of each of several targets. `classes` is then None, and a tree's values run through them all."""
        return tuple(np.array(one["classes"], _LABEL_TYPES[one["kind"]]) for one in self.findings.get("targets", ()))

    @cached_property
    def class_weights(self) -> np.ndarray | None:
        """Each node's training weight in each class, if the tree's values are smoothed and so do not tell it."""
        weights = self.findings.get("class_weights")
        return None if weights is None else np.array(weights, np.float64)

    @property
    def classifies(self) -> bool:
        return self.classes is not None or bool(self.label_sets)

    def decide(self, values: np.ndarray) -> np.ndarray:
        """The position in `classes` that each row of class shares stands for."""
        return decide(values, self.costs)

    @cached_property
    def predictor(self) -> "Predictor":
        from hornbeam.model.prediction.predictor import Predictor  # Showing or saving a model needs no Numba.

        return Predictor(self.trees)

    def encode(self, X: Any, owner: str = "the model") -> Columns:
        """New rows as the predictor reads them. `owner` is what an error calls the model."""
        return encode(self.schema, X, self.predictor.tested_columns, owner=owner)

    def answers(self, values: np.ndarray) -> np.ndarray:
        """The label or number that each row of values stands for."""
        if self.classes is not None:
            return self.classes.take(self.decide(values))
        if not self.label_sets:
            return values[:, 0] if values.shape[1] == 1 else values
        answers = [
            labels[shares.argmax(axis=1)]
            for labels, shares in zip(self.label_sets, self.by_output(values), strict=True)
        ]
        are_alike = len({labels.dtype.kind for labels in self.label_sets}) == 1
        return np.column_stack(answers if are_alike else [labels.astype(object) for labels in answers])

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        """For each target, its class shares or its one column of numbers."""
        if not self.label_sets:
            return [values] if self.classes is not None else np.hsplit(values, values.shape[1])
        parts = np.hsplit(values, np.cumsum([len(labels) for labels in self.label_sets[:-1]]))
        return [part / part.sum(axis=1, keepdims=True) for part in parts]

    def predict(self, columns: Columns, n_jobs: int | None = None) -> np.ndarray:
        if self.predictor.ends_at_one_node:
            return self._node_answers.take(self.predictor.ends(columns, n_jobs)[0], axis=0)
        return self.answers(self.predictor.values(columns, n_jobs))

    @cached_property
    def _node_answers(self) -> np.ndarray:
        return np.ascontiguousarray(self.answers(self.trees[0].value))

    def __getstate__(self) -> dict[str, Any]:
        """Pickles leave out what is cached."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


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
