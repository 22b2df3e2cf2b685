"""The scores of a model's answers, and the words that say which rows they come from."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.reading.matching import LevelIndex
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.language import as_paragraph, tr
from hornbeam.metrics import ClassificationEvaluation, RegressionEvaluation, evaluate
from hornbeam.metrics.inputs import checked_beta
from hornbeam.metrics.merging import ClassTally
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.runtime.terminal import printable
from hornbeam.tables.targets import label_names
from hornbeam.workflow.assessment.rows import HeldOutRows, ScoredRows
from hornbeam.workflow.dataset.summary import listed
from hornbeam.workflow.options import Scoring

Evaluation = ClassificationEvaluation | RegressionEvaluation

_MOST_VALUES_KEPT = 1 << 25  # 256 MB
_VALUES_IN_A_BLOCK = 1 << 23


@dataclass(frozen=True)
class Scores:
    origin: str  # completes "Scores from ..."
    evaluation: Evaluation
    rows: ScoredRows | None = None  # None if they were too many to keep, or are on a cluster
    is_weighted: bool = False
    caution: str | None = None  # why the scores may flatter

    def __str__(self) -> str:
        origin = tr("Scores from {origin}.", origin=printable(self.origin))
        return f"{as_paragraph([origin, self.caution]) if self.caution else origin}\n{self.evaluation}"


def score_fields(scores: Scores | None) -> dict[str, object]:
    if scores is None:
        return {"scores_from": None, "scores": None}
    return {"scores_from": scores.origin, "scores": scores.evaluation.to_dict()}


def event_label(classes: np.ndarray | None, scoring: Scoring, model: Model | None = None) -> object:
    """The class that gets the headline scores: the one asked for, or else the one that the model remembers.

    This refuses options that do not suit the classes, so it is also called before the work.
    """
    if classes is None:
        if scoring.positive is not None or scoring.beta is not None:
            raise SettingError("--positive and --beta apply to classification, but the task is regression.")
        return None
    if scoring.beta is not None:
        checked_beta(scoring.beta)
    if scoring.positive is None:
        event = model.outcome.event if model is not None and isinstance(model.outcome, Classes) else None
        return None if event is None else classes[event]
    names = label_names(classes)
    position = LevelIndex(names).find(scoring.positive)
    if position is None:
        hint = did_you_mean(scoring.positive, names) or f" They are {listed(names, 10)}."
        raise SettingError(f"The positive class {scoring.positive!r} is not among the classes.{hint}")
    return classes[position]


class ScoreKeeper:
    """Collects the answers of one or more models to held-out rows, and scores them together.

    The probabilities of very many rows and classes would fill the memory, so those are tallied a block at a time.
    """

    def __init__(self, model: Model, rows: HeldOutRows, scoring: Scoring) -> None:
        """`rows` are all that may be added."""
        self._positive = event_label(rows.truth.classes, scoring, model)
        self._beta = scoring.beta
        self._is_weighted = rows.truth.weights is not None
        self._keeps_rows = not model.classifies or len(rows) * model.width <= _MOST_VALUES_KEPT
        self._parts: list[ScoredRows] = []
        self._tally: ClassTally | None = None

    def add(self, model: Model, rows: HeldOutRows, threads: int | None) -> None:
        if self._keeps_rows:
            self._parts.append(ScoredRows.of(model, rows, threads))
            return
        step = max(_VALUES_IN_A_BLOCK // model.width, 1)
        for start in range(0, len(rows), step):
            part = ScoredRows.of(model, rows.take(slice(start, start + step)), threads)
            truth = part.truth
            tally = ClassTally.of(
                truth.answers, part.predictions, truth.weights, part.values, truth.classes, self._positive
            )
            self._tally = tally if self._tally is None else self._tally.merge(tally)

    def scores(self, origin: str) -> Scores:
        if self._tally is not None:
            tallied = self._tally.evaluation(self._tally.named, self._positive, self._beta)
            return Scores(origin, tallied, None, self._is_weighted)
        rows = ScoredRows.joined(self._parts)
        return Scores(origin, _evaluation(rows, self._positive, self._beta), rows, self._is_weighted)


def rescored(scores: Scores, model: Model, scoring: Scoring) -> Scores:
    """The scores of the same probabilities, when this model's cut-off decides. The rows must have been kept."""
    assert scores.rows is not None and scores.rows.truth.classes is not None
    classes = scores.rows.truth.classes
    rows = replace(scores.rows, predictions=classes.take(model.decide(scores.rows.values)))
    return replace(scores, rows=rows, evaluation=_evaluation(rows, event_label(classes, scoring, model), scoring.beta))


def _evaluation(rows: ScoredRows, positive: object, beta: float | None) -> Evaluation:
    classes = rows.truth.classes
    return evaluate(
        rows.truth.answers,
        rows.predictions,
        proba=None if classes is None else rows.values,
        classes=classes,
        sample_weight=rows.truth.weights,
        positive=positive,
        beta=beta,
        task="regression" if classes is None else "classification",
    )


def score_rows(model: Model, rows: HeldOutRows, origin: str, scoring: Scoring, threads: int | None = None) -> Scores:
    keeper = ScoreKeeper(model, rows, scoring)
    keeper.add(model, rows, threads)
    return keeper.scores(origin)
