"""A fitted model: how to read a row, the trees, and what their answers mean."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.data.encoding import Columns, encode
from hornbeam.data.matrix import count_rows, take_rows
from hornbeam.data.pickling import fields_only
from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, InputTypeError
from hornbeam.model.findings import Findings
from hornbeam.model.history import Edit, Recipe
from hornbeam.model.outcome import Classes, Numbers, Outcome, SeveralClassTargets
from hornbeam.model.tree import Tree

if TYPE_CHECKING:
    from hornbeam.model.prediction.predictor import Predictor

_VALUES_AT_ONCE = 1 << 23  # 64 MB


@dataclass(frozen=True, eq=False)
class Model:
    """One tree, or a forest whose trees' values are averaged."""

    algorithm: str
    settings: Mapping[str, Any]  # the learner's settings, as plain JSON values
    schema: Schema
    target: str | None  # the target column's name, if it had one
    outcome: Outcome
    trees: tuple[Tree, ...]
    findings: Findings = field(default_factory=Findings)
    seed: int | None = None  # a forest's, from which the draws of its trees follow
    recipe: Recipe | None = None  # if it was fitted on a table by `hornbeam fit` or `hornbeam.fit`
    edits: tuple[Edit, ...] = ()  # oldest first

    @property
    def classifies(self) -> bool:
        return not isinstance(self.outcome, Numbers)

    @property
    def classes(self) -> np.ndarray | None:
        """The labels, or None for numbers. It serves code that takes one target of classes, and refuses several."""
        match self.outcome:
            case Classes(labels):
                return labels
            case Numbers():
                return None
            case SeveralClassTargets():
                raise InputError("This needs a model of one target of classes, and it has several. Fit one for each.")

    @property
    def label_sets(self) -> tuple[np.ndarray, ...]:
        """The classes of each target, if there are several targets of classes."""
        return self.outcome.label_sets if isinstance(self.outcome, SeveralClassTargets) else ()

    @property
    def costs(self) -> np.ndarray | None:
        return self.outcome.costs if isinstance(self.outcome, Classes) else None

    @property
    def width(self) -> int:
        """The number of values in a node."""
        return self.trees[0].value.shape[1]

    @property
    def impurity_is_variance(self) -> bool:
        from hornbeam.model.criteria import CRITERIA, SQUARED_ERROR  # Saving or loading a model needs no Numba.

        criterion = CRITERIA.get(str(self.settings.get("criterion", "squared_error")))
        return not self.classifies and criterion is not None and criterion.code == SQUARED_ERROR

    def real_rows(self, tree: int = 0) -> np.ndarray | None:
        """The real training rows that reach each node of a tree, as (nodes, classes); one column for numbers.

        None if the model came from a version 1 file that does not tell them.
        """
        own = self.trees[tree]
        if own.counts is not None:
            ending = np.zeros((own.n_nodes, own.counts.n_classes))
            ending.ravel()[own.counts.cells] = own.counts.rows
            return own.add_to_ancestors(ending)
        if not own.is_unweighted:
            return None
        rows = own.weight[:, None] * (own.value * max(len(self.label_sets), 1) if self.classifies else 1)
        whole = np.rint(rows)  # A share times its total may miss a whole count by a rounding error.
        return np.where(np.isclose(rows, whole, rtol=1e-9, atol=0), whole, rows)

    @property
    def class_weights(self) -> np.ndarray | None:
        """A single tree's real rows in each class, by node; or their weights, if a version 1 file has only those."""
        return self.real_rows() if self.findings.class_weights is None else self.findings.class_weights

    def decide(self, shares: np.ndarray) -> np.ndarray:
        """The position in `classes` that each row of class shares stands for, under any costs and cut-off."""
        assert isinstance(self.outcome, Classes)
        return self.outcome.decide(shares)

    @cached_property
    def predictor(self) -> "Predictor":
        from hornbeam.model.prediction.predictor import Predictor  # Showing or saving a model needs no Numba.

        return Predictor(self.trees)

    def encode(self, X: Any, owner: str = "the model") -> Columns:
        """New rows as the predictor reads them. `owner` is what an error calls the model."""
        return encode(self.schema, X, self.predictor.tested_columns, owner=owner)

    def answers(self, values: np.ndarray) -> np.ndarray:
        """The label or number that each row of values stands for."""
        return self.outcome.answers(values)

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        """For each target, its class shares or its one column of numbers."""
        return self.outcome.by_output(values)

    def predict(self, columns: Columns, n_jobs: int | None = None) -> np.ndarray:
        if self.predictor.ends_at_one_node:
            return self._node_answers.take(self.predictor.ends(columns, n_jobs)[0], axis=0)
        return np.concatenate([self.answers(values) for values in self.values_in_blocks(columns, n_jobs)])

    def values_in_blocks(self, columns: Columns, n_jobs: int | None = None) -> Iterator[np.ndarray]:
        """The values of a block of rows at a time, since those of many rows and classes would fill the memory."""
        n_rows, block = count_rows(columns), max(_VALUES_AT_ONCE // self.width, 1)
        if n_rows <= block:
            yield self.predictor.values(columns, n_jobs)
            return
        for start in range(0, n_rows, block):
            yield self.predictor.values(take_rows(columns, slice(start, start + block)), n_jobs)

    @cached_property
    def _node_answers(self) -> np.ndarray:
        return np.ascontiguousarray(self.answers(self.trees[0].value))

    __getstate__ = fields_only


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
