"""Every score at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import FEW_WHOLE_NUMBERS, encode_labels, label_positions, listed, numeric_target
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.metrics.classification import undefined_note
from hornbeam.metrics.counts import Counts, Outcomes, count, mean_of_defined
from hornbeam.metrics.inputs import check_choice, checked_beta, distinct_labels, has_fractions, united
from hornbeam.metrics.positive import choose_positive, with_second_class
from hornbeam.metrics.probabilities import Probabilities, read_probabilities
from hornbeam.metrics.regression import read_outputs
from hornbeam.metrics.results import ClassificationEvaluation, RegressionEvaluation, Scores
from hornbeam.metrics.roc import threshold_curve

_Encoded = tuple[np.ndarray, np.ndarray]
_BETAS = {"precision": 0.0, "recall": np.inf, "f1": 1.0, "f2": 2.0, "f0_5": 0.5}


class Ranking(NamedTuple):
    """What probabilities add to the scores."""

    log_loss: float
    columns: np.ndarray  # by class: its column of the probabilities, or -1
    area: Callable[[int], float]  # ROC AUC of the class at a position


def evaluate(
    y_true: Any,
    y_pred: Any,
    *,
    proba: Any = None,
    classes: Any = None,
    sample_weight: Any = None,
    positive: Any = None,
    beta: float | None = None,
    task: str | None = None,
    pos_label: Any = None,
) -> Any:
    """All scores, as a `ClassificationEvaluation` or a `RegressionEvaluation`: print it, or call `to_dict`.

    `proba` adds ROC AUC and log loss; `classes` names its columns, like a model's `classes_`. `positive`
    (or `pos_label`) gets the headline scores: of two classes, by default 1, true, yes or 是, else the rarer.
    `beta` adds one more F score. `task` is "classification" or "regression", and by default inferred.
    """
    options = checked_options(task, proba, classes, positive, beta, pos_label)
    inferred = task is None and all(value is None for value in options.values())
    if task == "regression" or (inferred and (starts_with_fractions(y_pred) or starts_with_fractions(y_true))):
        return _evaluate_numbers(y_true, y_pred, sample_weight)
    true, predicted = encode_labels(y_true, "y_true"), encode_labels(y_pred, "y_pred")
    if inferred and are_amounts(true[0], predicted[0], len(true[1])):
        return _evaluate_numbers(y_true, y_pred, sample_weight)
    return _evaluate_classes(true, predicted, sample_weight, **options)


def checked_options(
    task: Any, proba: Any = None, classes: Any = None, positive: Any = None, beta: Any = None, pos_label: Any = None
) -> dict[str, Any]:
    """The options of `evaluate` that concern classes."""
    check_choice("task", task, ("classification", "regression", None))
    if positive is not None and pos_label is not None:
        raise SettingError("positive and pos_label are one setting: give only one of them.")
    positive = pos_label if positive is None else positive
    options = {"proba": proba, "classes": classes, "positive": positive, "beta": beta}
    given = [name for name, value in options.items() if value is not None]
    if task == "regression" and given:
        raise SettingError(f"{given[0]} applies to classification, but the task is regression.")
    return options


def starts_with_fractions(y: Any) -> bool:
    """A glance that spares most regressions the sort that encoding takes."""
    try:
        head = np.asarray(y.head(64) if hasattr(y, "head") else y[:64])
    except (TypeError, ValueError, KeyError):
        return False
    return head.dtype.kind == "f" and has_fractions(head[np.isfinite(head)])


def are_amounts(classes: np.ndarray, predicted: np.ndarray, n_rows: int) -> bool:
    try:
        numeric_target(classes[:1]), numeric_target(predicted[:1])
    except InputError:
        return False
    if has_fractions(classes) or has_fractions(predicted):
        return True
    # Many whole numbers are still classes if they repeat and come back as integers, as no regressor's do.
    return len(classes) > FEW_WHOLE_NUMBERS and (predicted.dtype.kind == "f" or 2 * len(classes) > n_rows)


def _evaluate_numbers(y_true: Any, y_pred: Any, sample_weight: Any) -> RegressionEvaluation:
    outputs = read_outputs(y_true, y_pred, sample_weight)
    r2, note = outputs.r2()
    errors = [(output.mse(), output.rmse(), output.mae()) for output in outputs.each]
    mse, rmse, mae, mean_r2 = (sum(scores) / len(scores) for scores in (*zip(*errors, strict=True), r2))
    notes = [note] if note else []
    if len(errors) > 1:
        notes.append(f"Each score is the mean over {len(errors):,} outputs.")
    return RegressionEvaluation(outputs.n_rows, mse, rmse, mae, mean_r2, tuple(notes))


def _evaluate_classes(
    true: _Encoded,
    predicted: _Encoded,
    sample_weight: Any,
    proba: Any,
    classes: Any,
    positive: Any,
    beta: Any,
) -> ClassificationEvaluation:
    true_classes, codes = true
    weights = row_weights(sample_weight, len(codes))

    def ranking(counts: Counts, named: np.ndarray | None, asked: int | None, notes: list[str]) -> Ranking:
        probabilities = read_probabilities(proba, len(codes), "proba")
        probabilities, named = named_columns(probabilities, named, true_classes, counts.classes, asked, notes)
        columns = label_positions(counts.classes, named)
        true_positions = label_positions(true_classes, counts.classes).take(codes)

        def area(position: int) -> float:
            return threshold_curve(
                true_positions == position, probabilities.table[:, columns[position]], weights
            ).area()

        return Ranking(probabilities.log_loss(columns.take(true_positions), weights), columns, area)

    seen = count(true, predicted, weights)
    return class_evaluation(seen, len(codes), None if proba is None else ranking, classes, positive, beta)


def class_evaluation(
    seen: Counts, n_rows: int, ranking: Callable[..., Ranking] | None, classes: Any, positive: Any, beta: Any
) -> ClassificationEvaluation:
    """`ranking` judges the probabilities, given the counts, the named classes, the positive's place and the notes."""
    betas = _BETAS if beta is None else {**_BETAS, "fbeta": checked_beta(beta)}
    named = None if classes is None else distinct_labels(classes, "classes")
    known = seen.classes if named is None else united(seen.classes, named, "classes")
    counts = seen.with_classes(with_second_class(known, positive))
    outcomes = counts.outcomes(np.arange(len(counts.classes)))
    position, reason = choose_positive(counts.classes, outcomes.support, positive)
    # Averages are over the classes in the rows, so naming the model's other classes does not lower them.
    occurring = label_positions(seen.classes, counts.classes)

    notes: list[str] = []
    by_class = {name: outcomes.fbeta(value) for name, value in betas.items()}
    for name in ("precision", "recall", "f1"):
        if (undefined := np.isnan(by_class[name])).any():
            notes.append(undefined_note(betas[name], counts.classes[undefined]))
    by_class = {name: np.where(np.isnan(scores), 0.0, scores) for name, scores in by_class.items()}
    if len(occurring) < len(counts.classes):
        notes.append(f"The averages leave out {listed(np.delete(counts.classes, occurring))}: in no row.")
    loss = None
    if ranking is not None:
        ranked = ranking(counts, named, None if positive is None else position, notes)
        loss, by_class["roc_auc"] = ranked.log_loss, _areas(counts, outcomes, ranked, notes)

    def averaged(average_weights: np.ndarray | None) -> Scores:
        means: dict[str, Any] = {
            name: mean_of_defined(scores[occurring], average_weights) for name, scores in by_class.items()
        }
        return Scores(**means, support=outcomes.support.sum().item())

    pooled = counts.outcomes(occurring).pooled()
    return ClassificationEvaluation(
        counts=counts,
        n_rows=n_rows,
        by_class=by_class | _amounts(outcomes),
        micro=Scores.at({name: pooled.fbeta(value) for name, value in betas.items()} | _amounts(pooled), 0),
        macro=averaged(None),
        weighted=averaged(outcomes.support[occurring]),
        positive_position=position,
        positive_reason=reason,
        beta=betas.get("fbeta"),
        log_loss=loss,
        notes=tuple(notes),
    )


def _amounts(outcomes: Outcomes) -> dict[str, np.ndarray]:
    return {**outcomes._asdict(), "support": outcomes.support}


def named_columns(
    probabilities: Probabilities,
    named: np.ndarray | None,
    true_classes: np.ndarray,
    classes: np.ndarray,
    asked: int | None,
    notes: list[str],
) -> tuple[Probabilities, np.ndarray]:
    """The probabilities with a column for each of the model's classes, and those classes."""
    n_columns = probabilities.table.shape[1]
    if named is None:
        named = true_classes if len(true_classes) == n_columns > 1 else classes
    if n_columns == 1 and len(named) == 2:
        if asked is not None and label_positions(classes[[asked]], named)[0] == 0:
            named = named[::-1]
        notes.append(f"The one column of proba is taken as the probability of {listed(named[1:])}.")
        return probabilities.with_complement(), named
    if n_columns != len(named):
        raise InputError(
            f"proba has {n_columns:,} columns, but the classes are {listed(named)}. "
            "Name the class of each column with `classes`, such as the model's `classes_`."
        )
    if not probabilities.sum_to_one:
        notes.append("The rows of proba do not sum to one.")
    return probabilities, named


def _areas(counts: Counts, outcomes: Outcomes, ranked: Ranking, notes: list[str]) -> np.ndarray:
    """ROC AUC of each class against the rest."""
    present, columns = outcomes.support > 0, ranked.columns
    defined = present & (present.sum() > 1)
    # A class without a column has probability 0 in every row, and an order of all ties has area 0.5.
    areas = np.where(defined, 0.5, np.nan)
    for position in np.flatnonzero(defined & (columns >= 0)):
        areas[position] = ranked.area(int(position))
    if not defined.all():
        notes.append(
            f"ROC AUC is undefined for {listed(counts.classes[~defined])} and left out of the averages: "
            "it needs true rows both in and outside a class."
        )
    if (unknown := present & (columns < 0)).any():
        notes.append(f"The model does not know {listed(counts.classes[unknown])}: probability 0 is assumed.")
    return areas
