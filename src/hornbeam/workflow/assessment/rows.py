"""Rows whose true answers are known, before and after a model has answered them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.labels import encode_labels, label_positions
from hornbeam.data.matrix import take_rows
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.workflow.dataset.new_rows import LabelledTable


@dataclass(frozen=True, eq=False)
class Truth:
    """The true answers of some rows."""

    answers: np.ndarray  # labels or numbers
    classes: np.ndarray | None  # the model's, in the type of the labels
    weights: np.ndarray | None

    def codes(self) -> np.ndarray:
        """Each row's class as a position in `classes`. One past them stands for any class that the model lacks."""
        assert self.classes is not None
        labels, codes = encode_labels(self.answers)
        positions = label_positions(labels, self.classes)
        return np.where(positions < 0, len(self.classes), positions)[codes]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, answers=self.answers[rows], weights=None if self.weights is None else self.weights[rows])


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """Encoded rows to score a model on."""

    columns: Columns
    truth: Truth
    members: np.ndarray | None = None  # (trees, rows): a row is not answered by the trees that learnt from it

    @classmethod
    def of_training(cls, training: Training, members: np.ndarray | None = None) -> Self:
        answers = training.target[:, 0] if training.classes is None else training.classes.take(training.target)
        return cls(training.table.values, Truth(answers, training.classes, training.weights), members)

    @classmethod
    def of_table(cls, table: LabelledTable, model: Model) -> Self:
        return cls(model.encode(table.frame), Truth(table.truth, table.classes, table.weights))

    def __len__(self) -> int:
        return len(self.truth.answers)

    def take(self, rows: np.ndarray | slice) -> Self:
        members = None if self.members is None else self.members[:, rows]
        return type(self)(take_rows(self.columns, rows), self.truth.take(rows), members)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    truth: Truth
    values: np.ndarray  # each row's class probabilities, or its predicted number as one column
    predictions: np.ndarray  # labels or numbers, each decided by the model that gave the row's values

    @classmethod
    def of(cls, model: Model, rows: HeldOutRows, threads: int | None) -> Self:
        values = model.predictor.values(rows.columns, threads, without=rows.members)
        classes = rows.truth.classes
        return cls(rows.truth, values, model.answers(values) if classes is None else classes.take(model.decide(values)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        weights = [part.truth.weights for part in parts if part.truth.weights is not None]
        truth = Truth(
            np.concatenate([part.truth.answers for part in parts]),
            parts[0].truth.classes,
            np.concatenate(weights) if weights else None,
        )
        values = np.concatenate([part.values for part in parts])
        return cls(truth, values, np.concatenate([part.predictions for part in parts]))
