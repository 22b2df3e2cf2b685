"""fit, predict and evaluate with --cluster: no process holds the whole table."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from hornbeam.cli.console import check_output, notice
from hornbeam.cli.options import Reading, Roles, Scoring
from hornbeam.cli.parts import Parts, in_plain_words, open_parts
from hornbeam.cli.scores import Scores, check_scoring, positive_label
from hornbeam.cli.settings import SIZE_SETTINGS, settings_for
from hornbeam.cli.summary import summary_lines
from hornbeam.cli.training_data import MANY_NUMBERS, TrainingData, column_for, columns_for, numbers_rows, task_reason
from hornbeam.data.schema import Kind
from hornbeam.distributed.answers import scores_of, tally_answers
from hornbeam.distributed.fitting import Partitions
from hornbeam.distributed.partition import Share
from hornbeam.distributed.refusals import check_settings
from hornbeam.distributed.survey import take_survey
from hornbeam.distributed.tasks import aligned, computed, count_threads_at_work, each, in_partition
from hornbeam.errors import InputError, SettingError
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.settings import Settings
from hornbeam.model.model import Model
from hornbeam.tables.table_file import find_column
from hornbeam.tables.targets import are_classes
from hornbeam.views.wording import counted

_HELD_SHARE = 0.2
_SCORING_SEEDS = 1 << 32  # apart from the seeds that pick rows for pruning


class Fitted(NamedTuple):
    table: TrainingData
    model: Model
    scores: Scores | None


@in_plain_words()
def fit_parts(
    data: Path,
    reading: Reading,
    roles: Roles,
    algorithm: str,
    values: dict[str, Any],
    cv: int | None,
    test: Path | None,
    scoring: Scoring,
    out: Path | None,
) -> Fitted:
    if algorithm not in ("cart", "forest"):
        raise SettingError(f"--algorithm {algorithm} cannot be honoured with --cluster. Use cart or forest.")
    if roles.group or roles.time:
        option = "--group" if roles.group else "--time"
        raise SettingError(f"{option} cannot be honoured with --cluster. Keep such rows apart yourself, for --test.")
    if algorithm == "cart" and all(values.get(name) is None for name in SIZE_SETTINGS):
        values = {"prune": "validation"} | values
    parts, test_parts = open_parts(data, reading), test and open_parts(test, reading)
    check_output(out, [*parts.files, *(test_parts.files if test_parts else ())])
    table, columns = _surveyed(parts, roles, algorithm, values)
    survey: Any = table.training
    settings = settings_for(algorithm, values, survey.classes)
    check_scoring(scoring, survey.classes)
    for line in summary_lines(table):
        notice(line)
    partitions = Partitions(columns, survey)
    model = partitions.fit(settings)
    if test_parts:
        return Fitted(table, model, scores_on_parts(model, test_parts, None, table.weight, scoring))
    return Fitted(table, model, None if cv == 0 else _held_out_scores(partitions, settings, cv, scoring))


def _surveyed(parts: Parts, roles: Roles, algorithm: str, values: dict[str, Any]) -> tuple[TrainingData, list[Any]]:
    """What the table is, and the partitions of X, y and the weights."""
    head = parts.head
    target = column_for(head, roles.target, "target") or head.frame.columns[-1]
    weight = column_for(head, roles.weight, "weight")
    ignored, categorical, used = (
        columns_for(head, getattr(roles, role), role) for role in ("ignore", "categorical", "use")
    )
    if target in (weight, *ignored):
        raise SettingError(f"Column {target!r} is the target, so it can have no other role.")
    names = [name for name in head.frame.columns if name not in (target, weight, *ignored)]
    if not names:
        raise InputError(f"{head.source} has no column to learn from beside the target {target!r}.")
    parts, n_without, some_targets = parts.with_target(target)
    task = "classification" if target in categorical else roles.task
    classify = task == "classification" or (task is None and are_classes(some_targets))
    reason = task_reason(task, some_targets) if task or classify else MANY_NUMBERS
    asked = learner_named(algorithm, classify).named(values)
    check_settings(asked)

    frame = parts.frame
    columns = aligned(X=frame[names], y=frame[target], sample_weight=weight and frame[weight])
    as_levels = [
        name for name in names if name in categorical or (name in used and head.frame[name].dtype == pl.String)
    ]
    survey = take_survey(columns, classify, as_levels, vars(asked)["max_bins"])
    row_numbers = [name for name in names if name not in (*used, *categorical) and numbers_rows(head.frame[name], head)]
    row_numbers = [] if row_numbers == names else row_numbers
    training: Any = survey.without(row_numbers)
    if all(column.kind is Kind.IDENTIFIER for column in training.schema.columns):
        raise InputError(f"Every column of {head.source} but the target is an identifier. --use COLUMN keeps one.")
    table = TrainingData(training, head.source, reason, n_without, tuple(row_numbers), ignored, weight, None, None)
    return table, columns


def _held_out_scores(partitions: Partitions, settings: Settings, cv: int | None, scoring: Scoring) -> Scores | None:
    seed, survey = _SCORING_SEEDS + settings.draw_seed(when_unset=0), partitions.survey
    shares = [Share(seed, k / cv, (k + 1) / cv) for k in range(cv)] if cv else [Share(seed, 0.0, _HELD_SHARE)]
    positive = None if survey.classes is None else positive_label(scoring, survey.classes)
    try:
        tallies = [
            tally_answers(partitions.fit(settings, (share,)), partitions.parts, positive, share, survey.first_rows)
            for share in shares
        ]
    except InputError:
        tallies = []
    if not any(tallies):
        notice("No scores, since the table has too few rows to be parted.")
        return None
    tally = reduce(lambda first, second: first.merge(second), filter(None, tallies))
    origin = f"{cv}-fold cross-validation" if cv else f"{counted(tally.n_rows, 'row', 'rows')} held out at random"
    return _scores(f"{origin}: each row was predicted by a model that never saw it", tally, survey.classes, scoring)


@in_plain_words()
def scores_on_parts(model: Model, parts: Parts, target: str | None, weight: str | None, scoring: Scoring) -> Scores:
    if not (wanted := target or model.target):
        raise InputError("The model does not know its target's name. Give it with --target.")
    name = find_column(parts.head, wanted, "--target" if target else "The model")
    weight = column_for(parts.head, weight, "weight")
    parts = parts.with_target(name)[0]
    frame = parts.frame
    X = frame.drop(columns=name)
    columns = aligned(X=X, y=parts.truth(name, model.classes), sample_weight=weight and frame[weight])
    tally = tally_answers(model, columns, None if model.classes is None else positive_label(scoring, model.classes))
    return _scores(f"the {counted(tally.n_rows, 'row', 'rows')} of {parts.head.source}", tally, model.classes, scoring)


def _scores(origin: str, tally: Any, classes: np.ndarray | None, scoring: Scoring) -> Scores:
    positive = None if classes is None else positive_label(scoring, classes)
    return Scores(origin, scores_of(tally, classes, positive, scoring.beta), classes, None, np.empty(0), None)


def predicted_parts(model: Model, parts: Parts, kept: list[str], answers: Any) -> Iterator[tuple[pl.DataFrame, ...]]:
    """In the table's order: each partition's kept columns, and the `answers` for its encoded rows."""

    def predict(number: int, frame: pd.DataFrame, model: Model) -> tuple[pl.DataFrame, ...] | None:
        with in_partition(number):
            return (pl.from_pandas(frame[kept]), answers(model, model.encode(frame))) if len(frame) else None

    (partitions,) = aligned(X=parts.frame)
    tasks, at_once = each(predict, list(range(len(partitions))), partitions, model), 2 * count_threads_at_work()
    with in_plain_words():
        for first in range(0, len(tasks), at_once):
            yield from filter(None, computed(tasks[first : first + at_once]))
