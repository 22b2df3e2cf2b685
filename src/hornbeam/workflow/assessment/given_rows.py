"""Assessing a model on rows of unknown origin, and claiming no more of them than can be known."""

from dataclasses import replace

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.labels import encode_labels, numeric_target
from hornbeam.data.matrix import count_rows
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.language import as_paragraph, tr
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.training import check_length, prepare
from hornbeam.model.model import Model
from hornbeam.model.view import check_count
from hornbeam.views.wording import rows_text
from hornbeam.workflow.assessment.assessing import Assessment, cross_validate
from hornbeam.workflow.assessment.rows import HeldOutRows, Truth
from hornbeam.workflow.assessment.scores import score_rows
from hornbeam.workflow.options import Scoring


def assess_given_rows(
    model: Model, X: object, y: object, sample_weight: object, held_out: bool | None, cv: int | None, scoring: Scoring
) -> Assessment:
    """The arguments are those of `write_report`."""
    if (X is None) != (y is None):
        raise InputError("X and y must be given together, or both be None for a report without scores.")
    if held_out not in (None, True, False):
        raise SettingError(f"held_out must be True, False or None, not {held_out!r}.")
    if cv is not None and (held_out or X is None):
        raise SettingError("cv fits the model anew on X and y, so they must be its training rows, not held-out ones.")
    if X is None:
        return Assessment()
    columns = model.encode(X)
    weights = row_weights(sample_weight, count_rows(columns))
    try:
        training = prepare(X, y, classify=model.classifies, sample_weight=weights, schema=model.schema)
    except InputError:
        if cv is not None:
            raise
        training = None  # Rows can be scored that could not be learnt from, such as those that hold infinity.
    name = tr("the training rows") if held_out is False else tr("the rows given for this report")
    if cv is not None and training is not None:
        check_count("cv", cv, 2)
        if not np.array_equal(np.asarray(training.classes), np.asarray(model.classes)):
            raise InputError("cv needs the training rows, but the classes in y are not the model's.")
        found = cross_validate(model, settings_of(model), training.with_repeats(), cv, scoring)
        return replace(found, training_name=name)

    answers = numeric_target(y) if model.classes is None else np.take(*encode_labels(y))
    check_length(answers, "y", count_rows(columns))
    rows = HeldOutRows(columns, Truth(answers, model.classes, weights))
    origin, caution = _origin(rows_text(len(rows)), held_out, _arrive_as_in_training(model, columns))
    scores = replace(score_rows(model, rows, origin, scoring), caution=caution)
    return Assessment(scores, None, None if caution else rows, training, name)


def _origin(rows: str, held_out: bool | None, is_training: bool) -> tuple[str, str | None]:
    """Which rows the scores come from, and why they may flatter."""
    flatters = tr("A model scores better on rows that it learnt from than it will on new ones.")
    if held_out is False:
        return tr("{rows} that the model was trained on", rows=rows), flatters
    if is_training and held_out:
        return tr(
            "{rows} that were said to be held out, but match the training rows in number at every node", rows=rows
        ), flatters
    if is_training:
        return tr("{rows} that match the training rows in number at every node", rows=rows), flatters
    if held_out:
        return tr("{rows} that were held out from training, according to the report's author", rows=rows), None
    unknown = tr("It is not known whether the model was trained on them.")
    return tr("{rows} given for this report", rows=rows), as_paragraph([unknown, flatters])


def _arrive_as_in_training(model: Model, columns: Columns) -> bool:
    """Whether as many rows reach each leaf as did in training. Forests and fractional rows keep no such count."""
    tree = model.trees[0]
    if len(model.trees) > 1 or tree.n_nodes == 1 or count_rows(columns) != tree.n_rows[0]:
        return False
    is_leaf = tree.n_children == 0
    arrivals = np.bincount(model.predictor.ends(columns)[0], minlength=tree.n_nodes)
    return np.array_equal(arrivals[is_leaf], tree.n_rows[is_leaf])
