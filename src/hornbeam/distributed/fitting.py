"""From a learner's settings and a table in partitions to an ordinary Model."""

from collections.abc import Sequence

from hornbeam.distributed import is_dask
from hornbeam.distributed.partition import Share, rank_partition
from hornbeam.distributed.refusals import check_not_turned_to_text, check_settings
from hornbeam.distributed.rows import PartitionedRows
from hornbeam.distributed.survey import Survey, take_survey
from hornbeam.distributed.tasks import PartitionList, aligned, each, kept, numbers_of, shared
from hornbeam.errors import SettingError
from hornbeam.learners.fitting.steps import fit_forest, fit_tree
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.model.model import Model

# X_val, y_val and their weights, in partitions or in memory.
HeldOutTables = tuple[object, object, object]


def fit_partitions(
    settings: Settings,
    X: object,
    y: object,
    sample_weight: object,
    groups: object = None,
    validation: HeldOutTables | None = None,
) -> Model:
    max_bins = check_settings(settings).max_bins
    if groups is not None:
        raise SettingError("groups cannot be honoured on Dask. Hold whole groups out yourself, as X_val and y_val.")
    check_not_turned_to_text(X)
    check_not_turned_to_text(y)
    partitions = aligned(X=X, y=y, sample_weight=sample_weight)
    survey = take_survey(partitions, settings.classifies, settings.categorical_features, max_bins)
    return Partitions(partitions, survey).fit(settings, validation=validation)


class Partitions:
    """A table that workers have ranked, for any number of fits."""

    def __init__(self, partitions: Sequence[PartitionList], survey: Survey) -> None:
        self.partitions, self.survey = partitions, survey
        self.ranked = kept(each(rank_partition, numbers_of(partitions[0]), *partitions, survey))

    def fit(
        self, settings: Settings, without: tuple[Share, ...] = (), validation: HeldOutTables | None = None
    ) -> Model:
        """Learn from the rows outside the shares."""
        settings = check_settings(settings)
        rows = PartitionedRows(settings, self.survey, self.partitions, self.ranked, without)
        if isinstance(settings, ForestSettings):
            return fit_forest(settings, rows, settings.draw_seed())
        if validation is None:
            return fit_tree(settings, rows)
        X, y, weights = validation
        if is_dask(X):
            return fit_tree(settings, rows, rows.validation(aligned(X_val=X, y_val=y, sample_weight_val=weights)))
        return fit_tree(settings, rows, rows.validation([[shared(table)] for table in validation]))
