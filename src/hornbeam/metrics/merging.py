"""Scores of rows that are never all in one place: each partition is tallied in bounded room, and tallies merge."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hornbeam.data.labels import encode_labels, label_positions
from hornbeam.data.weights import row_weights
from hornbeam.language import tr
from hornbeam.metrics.counts import Counts, count
from hornbeam.metrics.evaluation import Ranking, are_amounts, class_evaluation, starts_with_fractions
from hornbeam.metrics.inputs import distinct_labels, united
from hornbeam.metrics.probabilities import named_columns, read_probabilities
from hornbeam.metrics.regression import CONSTANT_NOTE, ONE_ROW_NOTE, ZEROS_NOTE, read_outputs
from hornbeam.metrics.results import ClassificationEvaluation, RegressionEvaluation
from hornbeam.metrics.roc import Curve

# A class with more distinct probabilities has them rounded down to steps of one in this many.
MAX_STEPS = 1 << 16
_MAX_LABELS = 1 << 16


@dataclass(frozen=True)
class Labels:
    """What tells classes from amounts: the distinct true and predicted values, or None if they cannot be classes."""

    distinct: tuple[np.ndarray, np.ndarray] | None
    n_rows: int

    @classmethod
    def of(cls, y_true: Any, y_pred: Any) -> Self:
        """From one partition's labels."""
        if starts_with_fractions(y_pred) or starts_with_fractions(y_true):
            return cls(None, len(y_true))
        return cls((encode_labels(y_true, "y_true")[0], encode_labels(y_pred, "y_pred")[0]), len(y_true))

    def merge(self, other: Self) -> Self:
        """Those of both partitions."""
        both = type(self)(None, self.n_rows + other.n_rows)
        if self.distinct is None or other.distinct is None:
            return both
        true, predicted = (united(*pair, "y_true") for pair in zip(self.distinct, other.distinct, strict=True))
        return (
            both if len(true) > _MAX_LABELS and true.dtype.kind in "iuf" else replace(both, distinct=(true, predicted))
        )

    @property
    def are_amounts(self) -> bool:
        """Whether the labels are numbers to predict, and not classes."""
        return self.distinct is None or are_amounts(*self.distinct, self.n_rows)


@dataclass(frozen=True)
class NumberTally:
    """Means over the rows' weight, with an entry for each output."""

    n_rows: int
    weight: float
    pivot: Any = 0.0  # a true value, from which the mean is measured so that an offset costs no digits
    mean: Any = 0.0
    variance: Any = 0.0
    mse: Any = 0.0
    mae: Any = 0.0
    mape: Any = 0.0

    @classmethod
    def of(cls, y_true: Any, y_pred: Any, weights: np.ndarray | None) -> Self:
        """From one partition's rows."""
        if weights is not None and not weights.any():
            return cls(len(weights), 0.0)
        outputs = read_outputs(y_true, y_pred, weights)
        means = [(*output.moments(), output.mse(), output.mae(), output.mape()) for output in outputs.each]
        return cls(outputs.n_rows, outputs.n_rows if weights is None else float(weights.sum()), *np.array(means).T)

    def merge(self, other: Self) -> Self:
        """The tally of both partitions' rows."""
        n_rows, weight = self.n_rows + other.n_rows, self.weight + other.weight
        if not (self.weight and other.weight):
            return replace(self if self.weight else other, n_rows=n_rows)
        own, share = self.weight / weight, other.weight / weight
        shift = other.pivot - self.pivot + other.mean - self.mean
        variance = own * self.variance + share * other.variance + own * share * shift * shift
        errors = (own * getattr(self, name) + share * getattr(other, name) for name in ("mse", "mae", "mape"))
        return type(self)(n_rows, weight, self.pivot, self.mean + share * shift, variance, *errors)

    def evaluation(self) -> RegressionEvaluation:
        """The scores of all the rows that were tallied."""
        row_weights([self.weight], 1)
        varies, notes = self.variance > 0, []
        r2 = np.where(varies, 1 - self.mse / np.where(varies, self.variance, 1), self.mse == 0).mean()
        if self.n_rows < 2:
            r2, notes = np.nan, [tr(ONE_ROW_NOTE)]
        elif not varies.all():
            notes = [tr(CONSTANT_NOTE, exact=1, inexact=0)]
        mse, rmse, mae, mape = (float(scores.mean()) for scores in (self.mse, np.sqrt(self.mse), self.mae, self.mape))
        if np.isnan(mape):
            notes.append(tr(ZEROS_NOTE))
        return RegressionEvaluation(self.n_rows, mse, rmse, mae, float(r2), mape, tuple(notes))


@dataclass(frozen=True)
class _Steps:
    """One class's distinct probabilities, ascending, with the weight of its own rows and of the others at each."""

    scores: np.ndarray
    own: np.ndarray
    others: np.ndarray
    is_rounded: bool

    @classmethod
    def of(cls, scores: np.ndarray, own: np.ndarray, others: np.ndarray, is_rounded: bool = False) -> "_Steps":
        distinct, places = np.unique(np.floor(scores * MAX_STEPS) / MAX_STEPS if is_rounded else scores, False, True)
        steps = cls(distinct, np.bincount(places, own), np.bincount(places, others), is_rounded)
        return steps if is_rounded or len(distinct) <= MAX_STEPS else cls.of(distinct, steps.own, steps.others, True)

    def merge(self, other: "_Steps") -> "_Steps":
        scores, own, others = (np.append(vars(self)[name], vars(other)[name]) for name in ("scores", "own", "others"))
        return _Steps.of(scores, own, others, self.is_rounded or other.is_rounded)

    def curve(self) -> Curve:
        tp, fp = (np.append(0, weights[::-1].cumsum()) for weights in (self.own, self.others))
        return Curve(np.append(np.inf, self.scores[::-1]), tp, fp)


@dataclass(frozen=True)
class ClassTally:
    """What the scores of classes need from a partition's rows."""

    n_rows: int
    counts: Counts | None  # None if no row has any weight
    # With probabilities:
    named: np.ndarray | None = None  # the class of each column
    steps: tuple[_Steps, ...] = ()
    loss: float = 0.0  # a sum
    brier: float = 0.0  # a sum
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, y_true: Any, y_pred: Any, weights: np.ndarray | None, proba: Any, classes: Any, positive: Any) -> Self:
        """With `proba`, the `classes` of its columns must be given."""
        labels, codes = encode_labels(y_true, "y_true")
        if weights is not None and not weights.any():
            return cls(len(codes), None)
        counts = count((labels, codes), encode_labels(y_pred, "y_pred"), weights)
        if proba is None:
            return cls(len(codes), counts)
        named, notes = distinct_labels(classes, "classes"), []  # type: ignore[var-annotated]
        asked = None if positive is None else int(label_positions([positive], named)[0])
        read, named = named_columns(read_probabilities(proba, len(codes), "proba"), named, labels, named, asked, notes)
        columns, amounts = label_positions(labels, named).take(codes), 1.0 if weights is None else weights
        steps = tuple(
            _Steps.of(scores, (columns == column) * amounts, (columns != column) * amounts)
            for column, scores in enumerate(read.table.T)
        )
        loss = read.log_loss(columns, weights, normalize=False)
        brier = read.brier(columns, weights) * float(counts.amounts.sum())
        return cls(len(codes), counts, named, steps, loss, brier, tuple(notes))

    def merge(self, other: Self) -> Self:
        """The tally of both partitions' rows."""
        n_rows = self.n_rows + other.n_rows
        if self.counts is None or other.counts is None:
            return replace(other if self.counts is None else self, n_rows=n_rows)
        steps = tuple(map(_Steps.merge, self.steps, other.steps))
        notes = tuple(dict.fromkeys((*self.notes, *other.notes)))
        loss, brier = self.loss + other.loss, self.brier + other.brier
        return type(self)(n_rows, self.counts.merge(other.counts), self.named, steps, loss, brier, notes)

    def evaluation(self, classes: Any, positive: Any, beta: Any) -> ClassificationEvaluation:
        """The scores of all the rows that were tallied."""
        row_weights([self.counts is not None], 1)
        assert self.counts is not None
        weight = float(self.counts.amounts.sum())

        def ranking(counts: Counts, named: np.ndarray | None, asked: int | None, notes: list[str]) -> Ranking:
            assert self.named is not None
            notes.extend(self.notes)
            if any(steps.is_rounded for steps in self.steps):
                notes.append(
                    tr(
                        "ROC AUC and other scores of rank are of probabilities rounded to steps of 1/{steps}.",
                        steps=f"{MAX_STEPS:,}",
                    )
                )
            columns = label_positions(counts.classes, self.named)
            return Ranking(self.loss / weight, self.brier / weight, columns, lambda at: self.steps[columns[at]].curve())

        return class_evaluation(self.counts, self.n_rows, ranking if self.steps else None, classes, positive, beta)
