"""Fitting and scoring on a table in partitions."""

from functools import reduce

from hornbeam.distributed.answers import scores_of, tally_answers
from hornbeam.distributed.fitting import Partitions
from hornbeam.distributed.partition import Share
from hornbeam.distributed.refusals import check_settings
from hornbeam.distributed.survey import take_survey
from hornbeam.distributed.tasks import aligned
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.settings import Settings
from hornbeam.model.model import Model
from hornbeam.tables.layout import Notify
from hornbeam.tables.table_file import find_column
from hornbeam.tables.targets import are_classes
from hornbeam.views.wording import rows_text
from hornbeam.workflow.assessment.assessing import Assessment, table_origin
from hornbeam.workflow.assessment.folds import fold_model_words
from hornbeam.workflow.assessment.scores import Scores, event_label
from hornbeam.workflow.cluster.parquet_files import ParquetFiles, in_plain_words, open_parquet_files
from hornbeam.workflow.dataset.loading import find_id_numbers, forced_categories, refuse_only_identifiers, task_reason
from hornbeam.workflow.dataset.roles import find_roles, optional_column
from hornbeam.workflow.dataset.summary import Summary
from hornbeam.workflow.files import Source, check_output
from hornbeam.workflow.new_model.decision import check_decision, with_asked_decision
from hornbeam.workflow.new_model.settings import settings_for, with_default_pruning
from hornbeam.workflow.options import FitOptions, Scoring
from hornbeam.workflow.saved_model.segments import segments_if_any

_PRUNING = "validation"
_HELD_OUT_SHARE = 0.2
_SCORING_SEEDS = 1 << 32  # apart from the seeds that pick rows for pruning


@in_plain_words()
def fit_partitions(data: Source, options: FitOptions, notify: Notify) -> tuple[Model, Summary, Assessment]:
    algorithm = options.algorithm or "cart"
    if algorithm not in ("cart", "forest"):
        raise SettingError(f"--algorithm {algorithm} cannot be honoured with --cluster. Use cart or forest.")
    if options.roles.group or options.roles.time:
        option = "--group" if options.roles.group else "--time"
        raise SettingError(f"{option} cannot be honoured with --cluster. Keep such rows apart yourself, for --test.")
    if options.roles.ordered:
        raise SettingError("--ordered has no use with --cluster. Store the column as an ordered categorical.")
    table = open_parquet_files(data, options.reading)
    test = None if options.test is None else open_parquet_files(options.test, options.reading)
    check_output(options.out, table.files if test is None else table.files + test.files)
    partitions, summary = _survey(table, algorithm, options, notify)
    settings = settings_for(algorithm, options.settings, summary.classes, _PRUNING)
    check_decision(summary.classes, options)
    for line in summary.lines():
        notify(line)
    model = with_asked_decision(partitions.fit(settings), options)
    scores = None
    if test is not None:
        scores = score_partitions(model, test, None, summary.roles.weight, options.scoring, notify)
    elif options.cv != 0:
        scores = _held_out_scores(partitions, settings, options)
        if scores is None:
            notify(tr("No scores, since the table has too few rows to hold some out."))
    return model, summary, Assessment(scores, segments=segments_if_any(model, None))


@in_plain_words()
def score_partitions(
    model: Model, table: ParquetFiles, target: str | None, weight: str | None, scoring: Scoring, notify: Notify
) -> Scores:
    if not (wanted := target or model.target):
        raise InputError("The model does not know its target's name. Give it with --target.")
    name = find_column(table.head, wanted, "--target" if target else "The model")
    weight = optional_column(table.head, weight, "--weight")
    table = table.with_target(name, notify)[0]
    weights = None if weight is None else table.frame[weight]
    parts = aligned(X=table.frame.drop(columns=name), y=table.truth(name, model.classes), sample_weight=weights)
    positive = event_label(model.classes, scoring, model)
    tally = tally_answers(model, parts, positive)
    evaluation = scores_of(tally, model.classes, positive, scoring.beta)
    return Scores(table_origin(evaluation.n_rows, table.head.source), evaluation)


def _survey(table: ParquetFiles, algorithm: str, options: FitOptions, notify: Notify) -> tuple[Partitions, Summary]:
    """The partitions of the features, the target and the weights, and what they hold."""
    head = table.head
    roles = find_roles(head, options.roles)
    table, n_without_target, some_targets = table.with_target(roles.target, notify)
    classify = are_classes(some_targets) if roles.task is None else roles.task == "classification"
    asked = learner_named(algorithm, classify).named(with_default_pruning(algorithm, options.settings, _PRUNING))
    check_settings(asked)
    frame, first_rows = table.frame, head.frame[list(roles.features)]
    weights = None if roles.weight is None else frame[roles.weight]
    parts = aligned(X=frame[list(roles.features)], y=frame[roles.target], sample_weight=weights)
    id_numbers = find_id_numbers(first_rows, head, roles)
    survey = take_survey(parts, classify, forced_categories(first_rows, roles), vars(asked)["max_bins"])
    survey = survey.without(list(id_numbers))
    refuse_only_identifiers(survey.schema, head.source)
    summary = Summary(
        source=head.source,
        n_rows=survey.n_rows,
        n_without_target=n_without_target,
        roles=roles,
        task_reason=task_reason(roles.task, classify, some_targets),
        classes=survey.classes,
        schema=survey.schema,
        id_numbers=id_numbers,
    )
    return Partitions(parts, survey), summary


def _held_out_scores(partitions: Partitions, settings: Settings, options: FitOptions) -> Scores | None:
    seed, survey, cv = _SCORING_SEEDS + settings.draw_seed(when_unset=0), partitions.survey, options.cv
    positive = event_label(survey.classes, options.scoring)
    shares = [Share(seed, k / cv, (k + 1) / cv) for k in range(cv)] if cv else [Share(seed, 0.0, _HELD_OUT_SHARE)]
    try:
        tallies = []
        for share in shares:
            model = with_asked_decision(partitions.fit(settings, (share,)), options)
            tallies.append(tally_answers(model, partitions.partitions, positive, share, survey.first_rows))
    except InputError:
        return None
    if not any(tallies):
        return None
    tally = reduce(lambda first, second: first.merge(second), filter(None, tallies))
    by = fold_model_words(None)
    if cv:
        origin = tr("{count}-fold cross-validation: each row was predicted by {model}", count=cv, model=by)
    else:
        origin = tr(
            "{rows} held out at random: each row was predicted by {model}", rows=rows_text(tally.n_rows), model=by
        )
    return Scores(origin, scores_of(tally, survey.classes, positive, options.scoring.beta))
