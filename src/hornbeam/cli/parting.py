"""What --group and --time do to folds, in words."""

from dataclasses import replace

from hornbeam.cli.console import notice
from hornbeam.cli.training_data import TrainingData
from hornbeam.errors import InputError
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.views.wording import percentage

_ONE_TIME = "There is only 1 time."
_USUAL_FOLDS = 5
_LEAST_SHARE_KEPT = 0.5


def unseeing_model(data: TrainingData) -> str:
    """The kind of model that predicts a held-out row."""
    words = f"a model of rows with an earlier {data.time}" if data.time else "a model that never saw it"
    return words + (f", and that saw no row with the same {data.group}" if data.group else "")


def why_unparted(data: TrainingData, error: object) -> str:
    """Why folds failed. The learners' own `error` blames a lack of times even where groups are the cause."""
    times = data.training.folding.times
    if not data.group or times is None or not times.any():
        return str(error)
    return (
        f"With both --group and --time, a fold learns only from earlier rows with another {data.group}, "
        "and there are too few. To predict later rows of the same groups, give only --time."
    )


def check_parting(data: TrainingData, settings: Settings, search_folds: int | None = None) -> None:
    """Under both --group and --time: refuses a choice that would have no rows to go by, and warns of thin folds."""
    if not (data.group and data.time):
        return
    folding, rows = data.training.folding, data.training.all_rows()
    if search_folds and not folding.folds(rows, search_folds):
        raise InputError(f"A search needs folds. {why_unparted(data, _ONE_TIME)}")
    if settings.algorithm == "auto" and not folding.folds(rows, _USUAL_FOLDS):
        raise InputError(f"The tree's size cannot be chosen. {why_unparted(data, _ONE_TIME)}")
    if isinstance(settings, TreeSettings):
        try:
            if settings.prune in ("validation", "reduced_error"):
                folding.hold_out(rows, settings.validation_fraction)
            elif settings.prune in ("cv", "cv_1se") and not folding.folds(rows, settings.cv):
                raise InputError(_ONE_TIME)
        except InputError as error:
            raise InputError(f"The tree's size cannot be chosen. {why_unparted(data, error)}") from None
    kept, earlier = (
        sum(len(fold[0]) for fold in rule.folds(rows, _USUAL_FOLDS))
        for rule in (folding, replace(folding, groups=None))
    )
    if 0 < kept < _LEAST_SHARE_KEPT * earlier:
        notice(
            f"With both --group and --time, folds learn from only {percentage(kept / earlier)} of the earlier rows, "
            f"since the others share their {data.group} with a tested row. Expect low scores and a small tree."
        )
