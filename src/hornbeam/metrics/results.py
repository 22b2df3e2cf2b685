"""What `evaluate` returns: scores as attributes, as a table and as JSON."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hornbeam.metrics.counts import Counts
from hornbeam.metrics.tables import amount, class_table, confusion_table, headline_table, number, with_notes
from hornbeam.runtime.terminal import aligned, printable

# Past this, `to_dict` lists the occupied cells in place of the whole matrix.
_MATRIX_CLASSES = 1000


@dataclass(frozen=True)
class Scores:
    """The scores of one class against the rest, or an average of those. None marks what does not apply."""

    precision: float
    recall: float
    f1: float
    f2: float
    f0_5: float
    support: float
    fbeta: float | None = None
    roc_auc: float | None = None
    tp: float | None = None
    tn: float | None = None
    fp: float | None = None
    fn: float | None = None

    @classmethod
    def at(cls, by_class: dict[str, np.ndarray], position: int) -> "Scores":
        return cls(**{name: values[position].item() for name, values in by_class.items()})

    def to_dict(self) -> dict[str, Any]:
        return {name.replace("0_5", "0.5"): _json(value) for name, value in vars(self).items()}


def _from_headline(name: str) -> Any:
    return property(lambda self: getattr(self.headline, name), doc=f"The headline {name}.")


@dataclass(frozen=True, repr=False, eq=False)
class ClassificationEvaluation:
    """Scores of predicted classes. The headline is the positive class's, or without one the macro average."""

    task: ClassVar[str] = "classification"

    counts: Counts
    n_rows: int
    by_class: dict[str, np.ndarray]  # for each field of Scores, one value a class
    micro: Scores
    macro: Scores
    weighted: Scores
    positive_position: int | None
    positive_reason: str | None
    beta: float | None
    log_loss: float | None
    notes: tuple[str, ...]

    precision = _from_headline("precision")
    recall = _from_headline("recall")
    f1 = _from_headline("f1")
    f2 = _from_headline("f2")
    f0_5 = _from_headline("f0_5")
    fbeta = _from_headline("fbeta")
    roc_auc = _from_headline("roc_auc")
    tp = _from_headline("tp")
    tn = _from_headline("tn")
    fp = _from_headline("fp")
    fn = _from_headline("fn")

    @property
    def accuracy(self) -> float:
        return self.counts.accuracy

    @cached_property
    def classes(self) -> list[Any]:
        classes = self.counts.classes
        return list(classes) if classes.dtype.kind in "mM" else classes.tolist()

    @property
    def positive(self) -> Any:
        return None if self.positive_position is None else self.classes[self.positive_position]

    @cached_property
    def headline(self) -> Scores:
        return self.macro if self.positive_position is None else Scores.at(self.by_class, self.positive_position)

    @cached_property
    def per_class(self) -> dict[Any, Scores]:
        return {label: Scores.at(self.by_class, position) for position, label in enumerate(self.classes)}

    @cached_property
    def confusion_matrix(self) -> np.ndarray:
        """True class by predicted class, in the order of `classes`. Built on first use."""
        return self.counts.matrix(np.arange(len(self.classes)))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: plain types only, with None for what is undefined."""
        counts, dense = self.counts, len(self.classes) <= _MATRIX_CLASSES
        cells = zip(counts.true.tolist(), counts.predicted.tolist(), counts.amounts.tolist(), strict=True)
        return {
            "task": self.task,
            "n_rows": self.n_rows,
            "classes": [_json(label) for label in self.classes],
            "positive": _json(self.positive),
            "positive_reason": self.positive_reason,
            "average": "macro" if self.positive_position is None else "binary",
            "accuracy": self.accuracy,
            **self.headline.to_dict(),
            "beta": "inf" if self.beta == math.inf else self.beta,
            "log_loss": _json(self.log_loss),
            "confusion_matrix": self.confusion_matrix.tolist() if dense else None,
            **({} if dense else {"confusion_cells": [list(cell) for cell in cells]}),
            "per_class": {str(label): scores.to_dict() for label, scores in self.per_class.items()},
            **{name: scores.to_dict() for name, scores in self._averages.items()},
            "notes": list(self.notes),
        }

    @property
    def _averages(self) -> dict[str, Scores]:
        return {"micro": self.micro, "macro": self.macro, "weighted": self.weighted}

    def __repr__(self) -> str:
        title = f"Classification of {self.n_rows:,} rows. "
        if self.positive_position is not None:
            title += f"Positive class: {printable(self.positive)} ({self.positive_reason})."
        else:
            title += "Precision, recall and F are macro averages over the classes."
        headline = {"accuracy": self.accuracy, **vars(self.headline), "log_loss": self.log_loss}
        averages = {name: vars(scores) for name, scores in self._averages.items()}
        parts = [
            title,
            headline_table(headline, self.beta),
            confusion_table(self.counts, self.classes),
            class_table(self.classes, self.by_class, averages, self.beta),
        ]
        return with_notes(parts, self.notes)


@dataclass(frozen=True, repr=False)
class RegressionEvaluation:
    """Scores of predicted numbers."""

    task: ClassVar[str] = "regression"

    n_rows: int
    mse: float
    rmse: float
    mae: float
    r2: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: plain types only, with None for what is undefined or beyond float64."""
        scores = {name: _json(getattr(self, name)) for name in ("mse", "rmse", "mae", "r2")}
        return {"task": self.task, "n_rows": self.n_rows, **scores, "notes": list(self.notes)}

    def __repr__(self) -> str:
        errors = map(amount, (self.mse, self.rmse, self.mae))
        table = aligned([["MSE", "RMSE", "MAE", "R²"], [*errors, number(self.r2)]], left=0)
        return with_notes([f"Regression of {self.n_rows:,} rows.", table], self.notes)


def _json(value: Any) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
