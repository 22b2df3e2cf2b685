"""What `evaluate` returns: scores as attributes, as a table and as JSON."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hornbeam.language import as_paragraph, tr, tr_plural, translated
from hornbeam.metrics.counts import Counts
from hornbeam.metrics.positive import AS_ASKED
from hornbeam.metrics.tables import amount, class_table, confusion_table, number, score_row, with_notes
from hornbeam.runtime.terminal import aligned, printable

# Past this, `to_dict` lists the occupied cells in place of the whole matrix.
_MATRIX_CLASSES = 1000
_OF_PROBABILITIES = ("log_loss", "brier", "ks", "average_precision", "top_tenth_capture")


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
        """The scores of the class at a position."""
        return cls(**{name: values[position].item() for name, values in by_class.items()})

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with None for what is undefined."""
        return {name.replace("0_5", "0.5"): json_value(value) for name, value in vars(self).items()}


def _from_headline(name: str) -> Any:
    return property(lambda self: getattr(self.headline, name), doc=f"The headline {name}.")


@dataclass(frozen=True, repr=False, eq=False)
class ClassificationEvaluation:
    """The scores of predicted classes, as `evaluate` gives them. It prints as tables.

    Attributes
    ----------
    accuracy, baseline_accuracy : float
        The share of rows that are right, and the share that always answering the commonest class would get right.
    precision, recall, f1, f2, f0_5, fbeta, roc_auc : float or None
        The headline scores: those of the positive class, or without one the macro averages.
    tp, tn, fp, fn : float or None
        The true and false positives and negatives of the positive class.
    log_loss, brier : float or None
        Scores of the probabilities, if they were given.
    ks, average_precision, top_tenth_capture : float or None
        How well the probabilities rank the positive class. The last is the share of its rows that lie in the tenth of
        all rows with the highest probability.
    classes : list
        The classes, sorted.
    positive, positive_reason : label and str, or None
        The class that has the headline scores, and why it was chosen.
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        The true classes down, and the predicted ones across.
    per_class : dict of Scores
        The scores of each class against the rest, by label.
    micro, macro, weighted : Scores
        Averages over the classes that occur in the rows.
    n_rows : int
        The number of rows that were scored.
    notes : tuple of str
        An explanation of each score that is undefined.
    """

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
    notes: tuple[str, ...]
    log_loss: float | None = None
    brier: float | None = None
    ks: float | None = None
    average_precision: float | None = None
    top_tenth_capture: float | None = None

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
        """The share of rows whose predicted class is the true one."""
        return self.counts.accuracy

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always answering the commonest class of these rows."""
        support = self.by_class["support"]
        return float(support.max() / support.sum())

    @cached_property
    def classes(self) -> list[Any]:
        """The classes, sorted."""
        classes = self.counts.classes
        return list(classes) if classes.dtype.kind in "mM" else classes.tolist()

    @property
    def positive(self) -> Any:
        """The class that has the headline scores, or None."""
        return None if self.positive_position is None else self.classes[self.positive_position]

    @cached_property
    def headline(self) -> Scores:
        """The scores of the positive class, or without one the macro averages."""
        return self.macro if self.positive_position is None else Scores.at(self.by_class, self.positive_position)

    @cached_property
    def per_class(self) -> dict[Any, Scores]:
        """The scores of each class against the rest, by label."""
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
            "classes": [json_value(label) for label in self.classes],
            "positive": json_value(self.positive),
            "positive_reason": self.positive_reason,
            "average": "macro" if self.positive_position is None else "binary",
            "accuracy": self.accuracy,
            "baseline_accuracy": self.baseline_accuracy,
            **self.headline.to_dict(),
            "beta": "inf" if self.beta == math.inf else self.beta,
            **{name: json_value(getattr(self, name)) for name in _OF_PROBABILITIES},
            "confusion_matrix": self.confusion_matrix.tolist() if dense else None,
            **({} if dense else {"confusion_cells": [list(cell) for cell in cells]}),
            "per_class": {str(label): scores.to_dict() for label, scores in self.per_class.items()},
            **{name: getattr(self, name).to_dict() for name in ("micro", "macro", "weighted")},
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        of_probabilities = ["average_precision", "brier", "log_loss"]
        if len(self.classes) == 2:
            # The matrix names TP, TN, FP and FN. Both classes have the same ROC AUC, and averages add nothing.
            lines = [["roc_auc", "ks", "top_tenth_capture", "accuracy", "baseline_accuracy"], of_probabilities]
            by_class = {name: scores for name, scores in self.by_class.items() if name != "roc_auc"}
            averages = {}
        else:
            lines = [
                ["accuracy", "baseline_accuracy", "precision", "recall", "f1", "f2", "f0_5", "fbeta", "roc_auc"],
                ["ks", "top_tenth_capture", *of_probabilities, "tp", "tn", "fp", "fn"],
            ]
            by_class = self.by_class
            averages = {
                tr("micro average"): vars(self.micro),
                tr("macro average"): vars(self.macro),
                tr("weighted average"): vars(self.weighted),
            }
        parts = [
            self._title(),
            *(score_row({name: getattr(self, name) for name in names}, self.beta) for names in lines),
            confusion_table(self.counts, self.classes, self.positive_position),
            class_table(self.classes, by_class, averages, self.beta),
        ]
        return with_notes([part for part in parts if part], self.notes)

    def _title(self) -> str:
        size = tr_plural("Classification of {count} row.", "Classification of {count} rows.", self.n_rows)
        if self.positive_position is None:
            return as_paragraph([size, tr("Precision, recall and F are macro averages over the classes.")])
        label = printable(self.positive)
        # The caller may have passed on the model's own event, for which the reader never asked.
        if translated(self.positive_reason) == tr(AS_ASKED):
            positive = tr("Positive class: {label}.", label=label)
        else:
            positive = tr("Positive class: {label} ({reason}).", label=label, reason=self.positive_reason)
        return as_paragraph([size, positive])


@dataclass(frozen=True, repr=False)
class RegressionEvaluation:
    """The scores of predicted numbers, as `evaluate` gives them. With several outputs, each score is their mean.

    Attributes
    ----------
    mse, rmse, mae : float
        The mean squared error, its root, and the mean absolute error.
    mape : float
        The mean absolute percentage error, as a fraction. It is NaN if a true value is 0.
    r2 : float
        The share of the variance that the predictions explain.
    n_rows : int
        The number of rows that were scored.
    notes : tuple of str
        An explanation of each score that is undefined.
    """

    task: ClassVar[str] = "regression"

    n_rows: int
    mse: float
    rmse: float
    mae: float
    r2: float
    mape: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: plain types only, with None for what is undefined or beyond float64."""
        scores = {name: json_value(getattr(self, name)) for name in ("mse", "rmse", "mae", "r2", "mape")}
        return {"task": self.task, "n_rows": self.n_rows, **scores, "notes": list(self.notes)}

    def __repr__(self) -> str:
        errors = map(amount, (self.mse, self.rmse, self.mae))
        mape = tr("n/a") if math.isnan(self.mape) else f"{amount(round(100 * self.mape, 2))}%"
        table = aligned([["MSE", "RMSE", "MAE", "MAPE", "R²"], [*errors, mape, number(self.r2)]], left=0)
        title = tr_plural("Regression of {count} row.", "Regression of {count} rows.", self.n_rows)
        return with_notes([title, table], self.notes)


def json_value(value: Any) -> Any:
    """A score or label as strict JSON."""
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
