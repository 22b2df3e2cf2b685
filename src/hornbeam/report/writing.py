"""The report on a fitted model and a table, which says no more of that table than can be known."""

import os
from typing import Any

import numpy as np

from hornbeam.analysis.cross_validation import predict_out_of_fold
from hornbeam.data.encoding import Columns
from hornbeam.data.labels import numeric_target
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.training import Training, check_length, prepare
from hornbeam.metrics import evaluate
from hornbeam.model.model import Model, model_of
from hornbeam.model.view import check_count
from hornbeam.report.findings import Shuffled, shuffle_held_out
from hornbeam.report.page import Scored, write_page
from hornbeam.report.scores import Answered
from hornbeam.views.wording import counted

_FLATTERS = "A model scores better on rows that it learnt from than it will on new ones."


def write_report(
    model: Any,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    held_out: bool | None = None,
    cv: int | None = None,
    sample_weight: Any = None,
    positive: Any = None,
    beta: float | None = None,
    title: str | None = None,
    tree: int = 0,
) -> None:
    """Write one HTML file that works offline: the tree, its scores on `X` and `y`, and a form that predicts.

    Args:
        model: a fitted estimator or search.
        X, y: the rows to score. The file holds only counts of them. With None for both, it has no scores.
        held_out: True if the model never saw these rows, False if it did. Unless told, the report warns that
            its scores may flatter.
        cv: score by so many folds, fitting the model's settings anew in each. For `X` and `y` that were the
            training rows, this gives honest scores.
        sample_weight, positive, beta: as in `evaluate`.
        title: the page's heading.
        tree: which tree of a forest to draw.
    """
    fitted = model_of(model)
    if (X is None) != (y is None):
        raise InputError("X and y must be given together, or both be None for a report without scores.")
    if held_out not in (None, True, False):
        raise SettingError(f"held_out must be True, False or None, not {held_out!r}.")
    if cv is not None and (held_out or X is None):
        raise SettingError("cv fits the model anew on X and y, so they must be its training rows, not held-out ones.")
    if cv is not None:
        check_count("cv", cv, 2)
    if X is None:
        write_page(fitted, path, title=title, tree=tree)
        return
    columns = fitted.encode(X)
    n_rows = len(columns[0])
    truth = numeric_target(y) if fitted.classes is None else y
    weights = row_weights(sample_weight, n_rows)
    is_training = _arrives_as_in_training(fitted, columns)
    table = _ranked(fitted, X, y, weights, needed=cv is not None)
    if table is not None and cv is not None:
        origin, caution, rows = _cross_validated(fitted, table, cv)
    else:
        origin, caution = _origin(counted(n_rows, "row", "rows"), held_out, is_training)
        values = fitted.predictor.values(columns, None)
        rows = Answered(truth, values, fitted.classes, weights)
        check_length(truth, "y", n_rows)
    evaluation = evaluate(
        rows.truth,
        fitted.answers(rows.values),
        proba=None if fitted.classes is None else rows.values,
        classes=fitted.classes,
        sample_weight=rows.weights,
        positive=positive,
        beta=beta,
        task="regression" if fitted.classes is None else "classification",
    )
    table_words = "the training rows" if held_out is False else "the rows given for this report"
    scored = Scored(origin, evaluation, rows, caution)
    shuffled = shuffle_held_out(fitted, columns, rows) if held_out and not caution else None
    write_page(fitted, path, scored, table, shuffled=shuffled, table_words=table_words, title=title, tree=tree)


def write_fit_report(
    model: Model,
    path: str | os.PathLike[str],
    training: Training,
    scores: Any,
    test_rows: Any,
    shuffled: Shuffled | None,
) -> None:
    """The report of `hornbeam fit`, from the honest `scores` that it has already. `test_rows` are those of --test."""
    scored = None
    if scores is not None:
        rows = Answered(scores.truth, scores.values, scores.classes, scores.weights)
        scored = Scored(scores.origin, scores.evaluation, rows)
        if shuffled is None and test_rows is not None:
            shuffled = shuffle_held_out(model, model.encode(test_rows), rows)
    write_page(model, path, scored, training, shuffled=shuffled)


def _origin(rows: str, held_out: bool | None, is_training: bool) -> tuple[str, str | None]:
    if held_out is False:
        return f"{rows} that the model was trained on", _FLATTERS
    if is_training:
        said = "were said to be held out, but " if held_out else ""
        return f"{rows} that {said}match the training rows in number at every node", _FLATTERS
    if held_out:
        return f"{rows} that were held out from training, according to the report's author", None
    return f"{rows} given for this report", f"It is not known whether the model was trained on them. {_FLATTERS}"


def _arrives_as_in_training(model: Model, columns: Columns) -> bool:
    """Whether as many rows reach each node as did in training. Forests and shared-out rows keep no such count."""
    tree = model.trees[0]
    if len(model.trees) > 1 or tree.n_nodes == 1 or len(columns[0]) != tree.n_rows[0]:
        return False
    leaves = tree.n_children == 0
    return np.array_equal(
        np.bincount(model.predictor.ends(columns)[0], minlength=tree.n_nodes)[leaves], tree.n_rows[leaves]
    )


def _ranked(model: Model, X: Any, y: Any, weights: np.ndarray | None, *, needed: bool) -> Training | None:
    try:
        return prepare(X, y, classify=model.classes is not None, sample_weight=weights, schema=model.schema)
    except InputError:  # Rows can be scored that could not be learnt from, such as those that hold infinity.
        if needed:
            raise
        return None


def _cross_validated(model: Model, table: Training, cv: int) -> tuple[str, None, Answered]:
    if model.classes is not None and not np.array_equal(table.classes, model.classes):  # type: ignore[arg-type]
        raise InputError("cv needs the training rows, but the classes in y are not the model's.")
    settings = settings_of(model)
    held = predict_out_of_fold(settings, table, cv, settings.threads)
    truth = table.target[held.rows]
    truth = truth[:, 0] if model.classes is None else model.classes.take(truth)
    weights = None if table.weights is None else table.weights[held.rows]
    origin = f"{held.n_folds}-fold cross-validation: each row was predicted by a model that never saw it"
    return origin, None, Answered(truth, held.values, model.classes, weights)
