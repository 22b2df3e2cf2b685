"""Scores of a model on rows that it never saw."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.analysis.cross_validation import OutOfFold, predict_out_of_fold
from hornbeam.analysis.out_of_bag import predict_out_of_bag
from hornbeam.cli.console import notice
from hornbeam.cli.new_rows import Labelled
from hornbeam.cli.options import Scoring
from hornbeam.cli.parting import unseeing_model, why_unparted
from hornbeam.cli.training_data import TrainingData
from hornbeam.data.reading.matching import LevelIndex
from hornbeam.errors import InputError, SettingError, did_you_mean
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.metrics import evaluate
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import printable
from hornbeam.tables.targets import label_names
from hornbeam.views.wording import counted


class Scores(NamedTuple):
    origin: str  # which rows they come from
    evaluation: Any
    # What was scored.
    classes: np.ndarray | None
    truth: Any
    values: np.ndarray
    weights: Any

    def __str__(self) -> str:
        return f"Scores from {printable(self.origin)}.\n{self.evaluation}"


def score_fields(scores: Scores | None) -> dict[str, Any]:
    return {"scores_from": scores and scores.origin, "scores": scores and scores.evaluation.to_dict()}


def check_scoring(scoring: Scoring, classes: np.ndarray | None) -> None:
    """Refuses before the work what would be refused after it."""
    if classes is None and (scoring.positive is not None or scoring.beta is not None):
        raise SettingError("--positive and --beta apply to classification, but the task is regression.")
    if classes is not None:
        positive_label(scoring, classes)


def scores_on(model: Model, rows: Labelled, scoring: Scoring, threads: int | None = None) -> Scores:
    values = model.predictor.values(model.encode(rows.frame), threads)
    origin = f"the {counted(len(values), 'row', 'rows')} of {rows.source}"
    return _scores(origin, model, *rows.answers(model.classes), values, rows.weights, scoring)


def cross_validated(
    model: Model, settings: Settings, data: TrainingData, folds: int, scoring: Scoring
) -> Scores | None:
    """Each row is scored by a model that was grown and pruned without it. None if the table is too small for that."""
    try:
        held = predict_out_of_fold(settings, data.training, folds, settings.threads)
    except InputError as error:
        notice(f"No scores, since the table cannot be parted. {why_unparted(data, error)}")
        return None
    origin = f"{held.n_folds}-fold cross-validation: each row was predicted by {unseeing_model(data)}"
    return _held_scores(origin, model, data.training, held, scoring)


def out_of_bag_scores(model: Model, training: Training, scoring: Scoring, threads: int) -> Scores | None:
    held = predict_out_of_bag(model, training, threads)
    if not len(held.rows) or (training.weights is not None and not training.weights[held.rows].any()):
        notice("No scores, since every tree drew every row.")
        return None
    origin = "out-of-bag rows: each row was predicted by the trees that did not draw it"
    if n_drawn := len(training.target) - len(held.rows):
        origin += f", which leaves out {counted(n_drawn, 'row', 'rows')} that every tree drew"
    return _held_scores(origin, model, training, held, scoring)


def _held_scores(origin: str, model: Model, training: Training, held: OutOfFold, scoring: Scoring) -> Scores:
    truth = training.target[held.rows]
    truth = truth[:, 0] if model.classes is None else model.classes.take(truth)
    weights = None if training.weights is None else training.weights[held.rows]
    return _scores(origin, model, model.classes, truth, held.values, weights, scoring)


def _scores(
    origin: str,
    model: Model,
    classes: np.ndarray | None,
    truth: Any,
    values: np.ndarray,
    weights: Any,
    scoring: Scoring,
) -> Scores:
    if classes is None:
        evaluation = evaluate(truth, model.answers(values), sample_weight=weights, task="regression")
    else:
        evaluation = evaluate(
            truth,
            classes.take(model.decide(values)),
            proba=values,
            classes=classes,
            sample_weight=weights,
            positive=positive_label(scoring, classes),
            beta=scoring.beta,
        )
    return Scores(origin, evaluation, classes, truth, values, weights)


def positive_label(scoring: Scoring, classes: np.ndarray) -> Any:
    if scoring.positive is None:
        return None
    names = label_names(classes)
    position = LevelIndex(names).find(scoring.positive)
    if position is None:
        hint = did_you_mean(scoring.positive, names) or f" They are {', '.join(names[:10])}."
        raise SettingError(f"--positive names {scoring.positive!r}, which is not one of the classes.{hint}")
    return classes[position]
