"""Every score at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.labels import FEW_WHOLE_NUMBERS, encode_labels, label_positions, numeric_target
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr
from hornbeam.metrics.classification import undefined_note
from hornbeam.metrics.counts import Counts, Outcomes, count, mean_of_defined
from hornbeam.metrics.inputs import check_choice, checked_beta, distinct_labels, has_fractions, united
from hornbeam.metrics.positive import choose_positive, with_second_class
from hornbeam.metrics.probabilities import named_columns, read_probabilities
from hornbeam.metrics.regression import ZEROS_NOTE, read_outputs
from hornbeam.metrics.results import ClassificationEvaluation, RegressionEvaluation, Scores
from hornbeam.metrics.roc import Curve, threshold_curve
from hornbeam.metrics.tables import label_list

_Encoded = tuple[np.ndarray, np.ndarray]
_BETAS = {"precision": 0.0, "recall": np.inf, "f1": 1.0, "f2": 2.0, "f0_5": 0.5}


class Ranking(NamedTuple):
    """What probabilities add to the scores."""

    log_loss: float
    brier: float
    columns: np.ndarray  # by class: its column of the probabilities, or -1
    curve: Callable[[int], Curve]  # of the class at a position, which must have a column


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
    """Compute all the scores of a classification or a regression at once.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        The true and the predicted classes or numbers.
    proba : array-like of shape (n_rows, n_classes) or (n_rows,), default=None
        Predicted probabilities. They add ROC AUC, KS, the capture in the top tenth, average precision, the Brier
        score and log loss. A single column is that of `positive` if it is given, and otherwise of the second class.
    classes : array-like, default=None
        The class of each column of `proba`, such as `model.classes_`. By default, the sorted classes.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row. Counts become sums of weights.
    positive, pos_label : label, default=None
        Two names for the class that gets the headline scores. Of two classes it is by default 1, true, yes or 是,
        and failing those the rarer.
    beta : float, default=None
        Adds the F score with this beta.
    task : {"classification", "regression"}, default=None
        By default it is inferred from the values.

    Returns
    -------
    ClassificationEvaluation or RegressionEvaluation
        It prints as tables, has each score as an attribute, and has `to_dict()`.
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
    """Whether these distinct true and predicted values are numbers to predict, and not classes."""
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
    errors = [(output.mse(), output.rmse(), output.mae(), output.mape()) for output in outputs.each]
    mse, rmse, mae, mape, mean_r2 = (sum(scores) / len(scores) for scores in (*zip(*errors, strict=True), r2))
    notes = [note] if note else []
    if np.isnan(mape):
        notes.append(tr(ZEROS_NOTE))
    if len(errors) > 1:
        notes.append(tr("Each score is the mean over {count} outputs.", count=f"{len(errors):,}"))
    return RegressionEvaluation(outputs.n_rows, mse, rmse, mae, mean_r2, mape, tuple(notes))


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

        def curve(position: int) -> Curve:
            return threshold_curve(true_positions == position, probabilities.table[:, columns[position]], weights)

        true_columns = columns.take(true_positions)
        log_loss, brier = probabilities.log_loss(true_columns, weights), probabilities.brier(true_columns, weights)
        return Ranking(log_loss, brier, columns, curve)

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
        absent = label_list(np.delete(counts.classes, occurring))
        notes.append(tr("The averages leave out the classes that are in no row: {classes}.", classes=absent))
    of_probabilities: dict[str, float] = {}
    if ranking is not None:
        ranked = ranking(counts, named, None if positive is None else position, notes)
        by_class["roc_auc"], of_probabilities = _ranking_scores(counts, outcomes, ranked, position, notes)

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
        notes=tuple(notes),
        **of_probabilities,
    )


def _amounts(outcomes: Outcomes) -> dict[str, np.ndarray]:
    return {**outcomes._asdict(), "support": outcomes.support}


def _ranking_scores(
    counts: Counts, outcomes: Outcomes, ranked: Ranking, positive: int | None, notes: list[str]
) -> tuple[np.ndarray, dict[str, float]]:
    """ROC AUC of each class against the rest, and the other scores of the probabilities by name."""
    present, columns = outcomes.support > 0, ranked.columns
    defined = present & (present.sum() > 1)
    areas, scores = np.full(len(defined), np.nan), {"log_loss": ranked.log_loss, "brier": ranked.brier}
    if positive is not None:
        scores.update(ks=np.nan, average_precision=np.nan, top_tenth_capture=np.nan)
    for position in np.flatnonzero(defined).tolist():
        if columns[position] >= 0:
            curve = ranked.curve(position)
        else:  # A class without a column has probability 0 in every row, so all rows tie.
            others = outcomes.tn[position] + outcomes.fp[position]
            curve = Curve(np.array([np.inf, 0]), np.array([0, outcomes.support[position]]), np.array([0, others]))
        areas[position] = curve.area()
        if position == positive:
            scores.update(ks=curve.ks(), average_precision=curve.average_precision())
            scores.update(top_tenth_capture=curve.capture(0.1))
    if not defined.all():
        notes.append(
            tr(
                "ROC AUC is undefined for {classes} and left out of the averages: it needs true rows both in and "
                "outside a class.",
                classes=label_list(counts.classes[~defined]),
            )
        )
    if (unknown := present & (columns < 0)).any():
        names = label_list(counts.classes[unknown])
        notes.append(tr("The model does not know {classes}: probability 0 is assumed.", classes=names))
    return areas, scores
