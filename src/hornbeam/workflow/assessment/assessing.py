"""Choosing the rows that a model is judged on: a test table, a forest's out-of-bag rows, or folds."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from hornbeam.analysis.out_of_bag import bag_members
from hornbeam.data.folds import Fold
from hornbeam.errors import InputError
from hornbeam.language import tr, tr_plural
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.runtime.progress import map_counted
from hornbeam.runtime.threads import count_threads
from hornbeam.tables.layout import Notify
from hornbeam.views.segments.table import Segments
from hornbeam.views.wording import rows_text
from hornbeam.workflow.assessment.folds import USUAL_FOLDS, fold_model_words, is_large, why_no_folds
from hornbeam.workflow.assessment.importance import Importance, measure_importance
from hornbeam.workflow.assessment.rows import HeldOutRows
from hornbeam.workflow.assessment.scores import ScoreKeeper, Scores, score_rows
from hornbeam.workflow.dataset.loading import Dataset
from hornbeam.workflow.dataset.new_rows import LabelledTable
from hornbeam.workflow.dataset.roles import ColumnRoles
from hornbeam.workflow.options import FitOptions, Scoring

# A plain bootstrap leaves each row out of 37% of the bags. Weights can put a whole class in nearly every bag.
_LEAST_SHARE_OUT_OF_BAG = 0.2


@dataclass(frozen=True)
class Assessment:
    """All that is known of how well a model does. The terminal, the JSON and the report are drawn from it."""

    scores: Scores | None = None
    importance: Importance | None = None
    test_rows: HeldOutRows | None = None  # rows of another table, which the model never saw
    training: Training | None = None  # the rows for rival splits and histograms
    training_name: str = field(default_factory=lambda: tr("the training rows"))
    segments: Segments | None = None  # a single tree's, beside the test rows if there are any
    warnings: tuple[str, ...] = ()  # notices about the result, such as a leak

    def with_importance(self, model: Model) -> "Assessment":
        """With importances from the test rows, if it has none yet. A tree's are measured only when they are shown."""
        if self.importance is None and self.test_rows is not None:
            with suppress(InputError):
                importance = measure_importance(model, self.test_rows, tr("held out"), 0, count_threads(None))
                return replace(self, importance=importance)
        return self


def assess(
    model: Model, settings: Settings, dataset: Dataset, test: LabelledTable | None, options: FitOptions, notify: Notify
) -> Assessment:
    """The scores of a model that `settings` fitted on the whole dataset, and a forest's importances."""
    training, cv, scoring = dataset.training, options.cv, options.scoring
    wants_importance = isinstance(settings, ForestSettings) and cv != 0
    out_of_bag = _out_of_bag_rows(model, settings, dataset) if wants_importance else None
    test_rows = None if test is None else HeldOutRows.of_table(test, model)
    scores = importance = None
    if test is not None and test_rows is not None:
        scores = score_rows(model, test_rows, table_origin(len(test_rows), test.source), scoring, settings.threads)
    elif cv is None and out_of_bag is not None:
        origin = tr("out-of-bag rows: each row was predicted by the trees that did not draw it")
        if n_drawn := training.n_rows - len(out_of_bag):
            origin = tr_plural(
                "{origin}, which leaves out {count} row that every tree drew",
                "{origin}, which leaves out {count} rows that every tree drew",
                n_drawn,
                origin=origin,
            )
        scores = score_rows(model, out_of_bag, origin, scoring, settings.threads)
    elif cv != 0:
        try:
            shuffle = wants_importance and out_of_bag is None
            once = cv is None and settings.algorithm == "auto" and is_large(training)
            n_folds, roles = cv or USUAL_FOLDS, dataset.roles
            found = cross_validate(model, settings, training, n_folds, scoring, roles, shuffle=shuffle, once=once)
            scores, importance = found.scores, found.importance
            if shuffle and importance is None:
                notify(tr("No importances: the folds are too small for them, or shuffling would take too long."))
        except InputError as error:
            reason = why_no_folds(dataset, error)
            notify(tr("No scores, since the table cannot be split into folds. {reason}", reason=reason))
    unseen, origin = (test_rows, tr("held out")) if out_of_bag is None else (out_of_bag, tr("out of bag"))
    if wants_importance and unseen is not None:
        try:
            importance = measure_importance(model, unseen, origin, settings.draw_seed(when_unset=0), settings.threads)
        except InputError as error:
            notify(tr("No importances. {reason}", reason=str(error)))
    return Assessment(scores, importance, test_rows, training)


def table_origin(n_rows: int, source: str) -> str:
    return tr("the {rows} of {source}", rows=rows_text(n_rows), source=source)


def cross_validate(
    model: Model,
    settings: Settings,
    training: Training,
    n_folds: int,
    scoring: Scoring,
    roles: ColumnRoles | None = None,
    *,
    shuffle: bool = False,
    once: bool = False,
) -> Assessment:
    """Fit anew in each fold, pruning and all, so that no choice is made on a row that it is scored on.

    With `shuffle`, importances are measured too. With `once`, only the last fold is used, which holds the latest rows
    if there are times. Raises InputError if the table has no folds.
    """
    seed, threads = settings.draw_seed(when_unset=0), settings.threads
    folds = training.folding.folds(training.all_rows(), n_folds, seed)
    if not folds:
        raise InputError(f"Cross-validation needs folds, but {training.folding.obstacle}.")
    if once:
        folds = folds[-1:]
    rows = HeldOutRows.of_training(training)
    keeper = ScoreKeeper(model, rows, scoring)
    importances = []
    # The folds' trees may split where the model does not, and so call rows events when the model calls none.
    is_constant = model.classifies and not shuffle and all(tree.n_leaves == 1 for tree in model.trees)

    def test(fold: Fold) -> None:
        learnt, tested = fold[0], rows.take(fold[1])
        fold_model = model if is_constant else settings.fit(training, learnt, threads)
        if isinstance(model.outcome, Classes) and isinstance(fold_model.outcome, Classes):
            decision = replace(fold_model.outcome, event=model.outcome.event, cutoff=model.outcome.cutoff)
            fold_model = replace(fold_model, outcome=decision)
        keeper.add(fold_model, tested, threads)
        if shuffle:
            with suppress(InputError):  # One fold may lack the rare class.
                importances.append(measure_importance(fold_model, tested, "", seed, threads, len(folds)))

    map_counted("Scoring", test, folds, 1)
    by = fold_model_words(roles)
    if once and not is_constant:
        origin = tr(
            "one held-out part of {rows}, which is enough on so large a table (--cv 5 uses all rows): "
            "each row was predicted by {model}",
            rows=rows_text(len(folds[0][1])),
            model=by,
        )
    elif is_constant:
        origin = tr_plural(
            "the test rows of {count} fold, to which the model's single leaf gives one and the same answer",
            "the test rows of {count} folds, to which the model's single leaf gives one and the same answer",
            len(folds),
        )
    else:
        origin = tr("{count}-fold cross-validation: each row was predicted by {model}", count=len(folds), model=by)
    importance = None
    if importances:
        importance = Importance.of_folds(importances, tr("in folds: each row was predicted by {model}", model=by))
    return Assessment(keeper.scores(origin), importance, training=training)


def _out_of_bag_rows(model: Model, settings: Settings, dataset: Dataset) -> HeldOutRows | None:
    """The rows that some tree did not draw, or None where they would mislead.

    They flatter trees that drew later rows, or other rows of their group. And they say too little about a class that
    is in nearly every bag.
    """
    if not isinstance(settings, ForestSettings) or not settings.bootstrap or dataset.roles.group or dataset.roles.time:
        return None
    training = dataset.training
    members = bag_members(model, training)
    share_out = 1 - members.mean(axis=0)
    weights = np.ones(training.n_rows) if training.weights is None else training.weights
    classes = np.zeros(training.n_rows, np.intp) if training.classes is None else training.target
    if (np.bincount(classes, weights * share_out) < _LEAST_SHARE_OUT_OF_BAG * np.bincount(classes, weights)).any():
        return None
    rows = HeldOutRows.of_training(training, members)
    return rows if share_out.all() else rows.take(np.flatnonzero(share_out))
