"""When one fold is enough, and what groups and times do to folds, in words."""

from dataclasses import replace

import numpy as np

from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.training import Training
from hornbeam.tables.layout import Notify
from hornbeam.views.wording import percentage
from hornbeam.workflow.dataset.loading import Dataset
from hornbeam.workflow.dataset.roles import ColumnRoles

USUAL_FOLDS = 5

_ONE_TIME = "There is only 1 time."
_LEAST_SHARE_KEPT = 0.5
_LARGE_ROWS = 50_000
_LARGE_EVENTS = 1000


def is_large(training: Training) -> bool:
    """Whether one fold holds so many rows, and so many outside the commonest class, that its scores are steady."""
    rows = training.folding.weighty(training.all_rows())
    if training.classes is None or len(rows) < _LARGE_ROWS:
        return len(rows) >= _LARGE_ROWS
    return len(rows) - int(np.bincount(training.target[rows]).max()) >= _LARGE_EVENTS


def fold_model_words(roles: ColumnRoles | None) -> str:
    """The kind of model that predicts a held-out row."""
    words = tr("a model that never saw it")
    if roles and roles.time:
        words = tr("a model of rows with an earlier {column}", column=roles.time)
    if roles and roles.group:
        words = tr("{model}, and that saw no row with the same {column}", model=words, column=roles.group)
    return words


def why_no_folds(dataset: Dataset, error: object) -> str:
    """Why folds failed. The learners' own `error` does not say which option to drop."""
    times = dataset.training.folding.times
    if not dataset.roles.group or times is None or not times.any():
        return str(error)
    return tr(
        "With both --group and --time, a fold learns only from earlier rows with another {column}, "
        "and there are too few. To predict later rows of the same groups, give only --time.",
        column=dataset.roles.group,
    )


def check_folds(dataset: Dataset, settings: Settings, notify: Notify, search_folds: int | None = None) -> None:
    """With both groups and times, refuse a choice that would have no rows to go by, and warn of thin folds."""
    if not (dataset.roles.group and dataset.roles.time):
        return
    folding, rows = dataset.training.folding, dataset.training.all_rows()
    if search_folds and not folding.folds(rows, search_folds):
        raise InputError(f"A search needs folds. {why_no_folds(dataset, _ONE_TIME)}")
    folds = folding.folds(rows, USUAL_FOLDS)
    try:
        if settings.algorithm == "auto" and not folds:
            raise InputError(_ONE_TIME)
        if isinstance(settings, TreeSettings):
            if settings.prune in ("validation", "reduced_error", "pre_validation"):
                folding.hold_out(rows, settings.validation_fraction)
            elif settings.prune in ("cv", "cv_1se") and not folding.folds(rows, settings.cv):
                raise InputError(_ONE_TIME)
    except InputError as error:
        raise InputError(f"The tree's size cannot be chosen. {why_no_folds(dataset, error)}") from None
    n_kept = sum(len(learnt) for learnt, _ in folds)
    n_earlier = sum(len(learnt) for learnt, _ in replace(folding, groups=None).folds(rows, USUAL_FOLDS))
    if 0 < n_kept < _LEAST_SHARE_KEPT * n_earlier:
        notify(
            tr(
                "With both --group and --time, folds learn from only {share} of the earlier rows, since the others "
                "share their {column} with a tested row. Expect low scores and a small tree.",
                share=percentage(n_kept / n_earlier),
                column=dataset.roles.group,
            )
        )
