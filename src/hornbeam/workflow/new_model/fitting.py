"""From a table to a scored model: all that `hornbeam fit` and `hornbeam.fit` do, but for writing files."""

from dataclasses import dataclass, replace

from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.model.model import Model
from hornbeam.tables.layout import Notify
from hornbeam.views.segments.text import segments_text
from hornbeam.workflow.assessment.assessing import Assessment, assess
from hornbeam.workflow.assessment.folds import check_folds, why_no_folds
from hornbeam.workflow.assessment.rows import HeldOutRows
from hornbeam.workflow.assessment.scores import score_fields
from hornbeam.workflow.dataset.leaks import leak_notices
from hornbeam.workflow.dataset.loading import Dataset, load_dataset
from hornbeam.workflow.dataset.new_rows import LabelledTable, labelled_table
from hornbeam.workflow.dataset.summary import Summary
from hornbeam.workflow.files import Source
from hornbeam.workflow.model_text import cp_text, model_fields, short_text, sizes_text
from hornbeam.workflow.new_model.decision import check_decision, decided_and_assessed, missed_events_notice
from hornbeam.workflow.new_model.like import options_like, with_recipe
from hornbeam.workflow.new_model.one_leaf import why_one_leaf
from hornbeam.workflow.new_model.settings import default_algorithm, settings_for, threads_for
from hornbeam.workflow.options import FitOptions
from hornbeam.workflow.saved_model.segments import segments_if_any

_SEGMENTS_SHOWN = 5


@dataclass(frozen=True)
class Fit:
    model: Model
    summary: Summary
    assessment: Assessment
    progress_notices: tuple[str, ...]  # those that were sent to `notify` during the work

    @property
    def warnings(self) -> tuple[str, ...]:
        """Notices about the result, which belong after it."""
        return self.assessment.warnings

    @property
    def notices(self) -> list[str]:
        return [*self.progress_notices, *self.warnings]

    def __str__(self) -> str:
        sizes, segments = self.model.findings.sizes, self.assessment.segments
        parts = (
            short_text(self.model),
            segments_text(segments, _SEGMENTS_SHOWN) if segments is not None and len(segments) > 1 else None,
            cp_text(self.model),
            sizes and sizes_text(sizes),
            self.assessment.scores,
            self.assessment.importance,
        )
        return "\n\n".join(str(part) for part in parts if part is not None)

    def to_dict(self) -> dict[str, object]:
        importance, segments = self.assessment.importance, self.assessment.segments
        return {
            **self.summary.to_dict(),
            **model_fields(self.model),
            "tree": None if self.model.algorithm == "forest" else short_text(self.model),
            "permutation_importances": None if importance is None else importance.to_dict(),
            **score_fields(self.assessment.scores),
            "segments": None if segments is None else segments.to_dict()["segments"],
            "notices": self.notices,
        }


def fit_table(data: Source, options: FitOptions, notify: Notify) -> Fit:
    """Read the table, fit a model on all of its rows, and judge it on rows that it could not have known."""
    options.check(data)
    sent: list[str] = []
    record = recording(notify, sent)
    if options.like is not None:
        options = options_like(options, record)
    if options.cluster is None:
        model, summary, assessment = _fit_in_memory(data, options, record)
    else:
        from hornbeam.distributed.connecting import connected

        with connected(options.cluster):
            from hornbeam.workflow.cluster.fitting import fit_partitions

            model, summary, assessment = fit_partitions(data, options, record)
    model = with_recipe(model, summary.roles, options)
    return Fit(model, summary, with_warnings(assessment, model, options), tuple(sent))


def with_warnings(assessment: Assessment, model: Model, options: FitOptions) -> Assessment:
    leaks = () if assessment.training is None else leak_notices(model, assessment.training)
    others = why_one_leaf(model, assessment.training, options.settings), missed_events_notice(model, assessment)
    return replace(assessment, warnings=(*leaks, *filter(None, others)))


def recording(notify: Notify, sent: list[str]) -> Notify:
    def record(notice: str) -> None:
        sent.append(notice)
        notify(notice)

    return record


def start_work(dataset: Dataset, settings: Settings, options: FitOptions, notify: Notify) -> LabelledTable | None:
    """Say what was understood, and read the test table. What is wrong with it or the options is refused now."""
    check_decision(dataset.training.classes, options)
    for line in dataset.summary.lines():
        notify(line)
    if options.test is None:
        return None
    outline = settings.model(dataset.training, ())  # It has no trees yet, but knows its columns and classes.
    return labelled_table(options.test, options.reading, outline, notify, weight=dataset.roles.weight)


def _fit_in_memory(data: Source, options: FitOptions, notify: Notify) -> tuple[Model, Summary, Assessment]:
    algorithm, reason = (options.algorithm, None) if options.algorithm else default_algorithm(options.settings)
    dataset = load_dataset(data, options.reading, options.roles, threads_for(options.settings), notify)
    training = dataset.training
    settings = settings_for(algorithm, options.settings, training.classes)
    test = start_work(dataset, settings, options, notify)
    if reason:
        notify(reason)
    check_folds(dataset, settings, notify)
    model = settings.fit(training, training.all_rows(), settings.threads)
    model = _with_cross_validated_cp(model, settings, dataset, notify)
    model, assessment = judged(model, settings, dataset, test, options, notify)
    return model, dataset.summary, assessment


def judged(
    model: Model, settings: Settings, dataset: Dataset, test: LabelledTable | None, options: FitOptions, notify: Notify
) -> tuple[Model, Assessment]:
    """The model with the event and cut-off that were asked for, and its scores and segments."""

    def assess_under(decided: Model, asked: FitOptions) -> Assessment:
        return assess(decided, settings, dataset, None if asked.test is None else test, asked, notify)

    rows = HeldOutRows.of_training(dataset.training)
    model, assessment = decided_and_assessed(model, rows, options, assess_under, notify)
    return model, replace(assessment, segments=segments_if_any(model, test))


def _with_cross_validated_cp(model: Model, settings: Settings, dataset: Dataset, notify: Notify) -> Model:
    """The same tree. If `cp` alone sized it, its table gains the held-out losses that rpart's `printcp` shows."""
    if not isinstance(settings, TreeSettings) or settings.cp is None or settings.prune is not None:
        return model
    try:
        pruned = replace(settings, prune="cv").fit(dataset.training, dataset.training.all_rows(), settings.threads)
    except InputError as error:
        notify(tr("The cp table has no held-out loss. {reason}", reason=why_no_folds(dataset, error)))
        return model
    table = pruned.findings.pruning
    if table is None:
        return model
    chosen = [leaves == table["leaves"][-1] for leaves in table["leaves"]]
    return replace(model, findings=replace(model.findings, pruning=table | {"chosen": chosen}))
