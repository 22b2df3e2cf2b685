"""Scores of a model on rows that it never saw."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.analysis.cross_validation import predict_out_of_fold
from hornbeam.cli.console import notice
from hornbeam.cli.new_rows import Labelled
from hornbeam.cli.options import Scoring
from hornbeam.cli.training_data import TrainingData
from hornbeam.data.matching import LevelIndex
from hornbeam.errors import InputError, SettingError, did_you_mean
from hornbeam.files.targets import label_names
from hornbeam.learners.settings import Settings
from hornbeam.metrics import evaluate
from hornbeam.model.model import Model
from hornbeam.terminal import printable
from hornbeam.views.wording import counted


class Scores(NamedTuple):
    origin: str  # which rows they come from
    evaluation: Any

    def __str__(self) -> str:
        return f"Scores from {printable(self.origin)}.\n{self.evaluation}"


def check_scoring(scoring: Scoring, classes: np.ndarray | None) -> None:
    """Refuses before the work what would be refused after it."""
    if classes is None and (scoring.positive is not None or scoring.beta is not None):
        raise SettingError("--positive and --beta apply to classification, but the task is regression.")
    if classes is not None:
        _positive(scoring, classes)


def scores_on(model: Model, rows: Labelled, scoring: Scoring, threads: int | None = None) -> Scores:
    values = model.predictor.values(rows.columns, threads)
    truth: Any = rows.truth
    classes = model.classes
    if classes is not None:
        names = label_names(classes)
        codes = truth.replace_strict(names, range(len(names)), default=None, return_dtype=int)
        # Beside labels that the model never saw, its own are compared as text.
        classes, truth = (np.array(names, object), truth) if codes.has_nulls() else (classes, classes.take(codes))
    evaluation = _evaluated(model, classes, truth, values, rows.weights, scoring)
    return Scores(f"the {counted(len(values), 'row', 'rows')} of {rows.source}", evaluation)


def cross_validated(
    model: Model, settings: Settings, data: TrainingData, folds: int, scoring: Scoring
) -> Scores | None:
    """Each row is scored by a model that was grown and pruned without it. None if the table is too small for that."""
    training = data.training
    try:
        held = predict_out_of_fold(settings, training, folds, settings.threads)
    except InputError as error:
        both = "With both --group and --time, a fold learns only from earlier rows of other groups."
        notice(f"No scores, since the table cannot be parted. {both if data.group and data.time else error}")
        return None
    truth = training.target[held.rows]
    truth = truth[:, 0] if model.classes is None else model.classes.take(truth)
    weights = None if training.weights is None else training.weights[held.rows]
    origin = f"{held.n_folds}-fold cross-validation: each row was predicted by a model "
    origin += f"of rows with an earlier {data.time}" if data.time else "that never saw it"
    origin += f", nor any row with the same {data.group}" if data.group else ""
    return Scores(origin, _evaluated(model, model.classes, truth, held.values, weights, scoring))


def _evaluated(
    model: Model, classes: np.ndarray | None, truth: Any, values: np.ndarray, weights: Any, scoring: Scoring
) -> Any:
    if classes is None:
        return evaluate(truth, model.answers(values), sample_weight=weights, task="regression")
    return evaluate(
        truth,
        classes.take(model.decide(values)),
        proba=values,
        classes=classes,
        sample_weight=weights,
        positive=_positive(scoring, classes),
        beta=scoring.beta,
    )


def _positive(scoring: Scoring, classes: np.ndarray) -> Any:
    if scoring.positive is None:
        return None
    names = label_names(classes)
    position = LevelIndex(names).find(scoring.positive)
    if position is None:
        hint = did_you_mean(scoring.positive, names) or f" They are {', '.join(names[:10])}."
        raise SettingError(f"--positive names {scoring.positive!r}, which is not one of the classes.{hint}")
    return classes[position]
