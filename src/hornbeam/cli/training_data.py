"""A training file, read, typed and prepared as the options say."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from hornbeam.cli.console import notice
from hornbeam.cli.options import Reading, Roles
from hornbeam.cli.row_checks import refuse_infinity, rows_with_target, weights_in, without_gaps
from hornbeam.data.inference import are_identifiers
from hornbeam.data.labels import FEW_WHOLE_NUMBERS
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError, SettingError
from hornbeam.learners.targets import check_class_count
from hornbeam.learners.training import Training, prepare
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.layout import Sheet
from hornbeam.tables.table_file import find_column, read_sheet
from hornbeam.tables.targets import are_classes, labels_as_written

_NUMBERING_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|unnamed: 0|#|no\.?|nr\.?|index|idx|row[ _]?(no|num|number|names)?|rownames)"
    r"|.*[a-z]I[dD]|.*(编号|序号|編號|序號|行号)"
)
_ROWS_TO_SHOW_NUMBERING = 20
MANY_NUMBERS = f"it holds fractions or more than {FEW_WHOLE_NUMBERS} numbers"


@dataclass(frozen=True)
class TrainingData:
    training: Training
    source: str
    task_reason: str
    rows_without_target: int
    row_numbers: tuple[str, ...]  # identifiers that are not text
    ignored: tuple[str, ...]
    weight: str | None
    group: str | None
    time: str | None


def load_training(path: Path, reading: Reading, roles: Roles, threads: int) -> TrainingData:
    options = reading.options
    spelt = [
        *(roles.categorical or ()),
        *filter(None, (roles.group, roles.target if roles.task == "classification" else None)),
    ]
    sheet = read_sheet(path, options, notice, as_text=[part for name in spelt for part in (name, *name.split(","))])
    named = {role: column_for(sheet, getattr(roles, role), role) for role in ("target", "weight", "group", "time")}
    target = named["target"] or sheet.frame.columns[-1]
    weight, group, time = named["weight"], named["group"], named["time"]
    ignored, categorical, used = (
        columns_for(sheet, getattr(roles, role), role) for role in ("ignore", "categorical", "use")
    )
    if target in (weight, group, time, *ignored):
        raise SettingError(
            f"Column {target!r} is the target, so it can have no other role. Name another with --target."
        )
    names = [name for name in sheet.frame.columns if name not in (target, weight, *ignored)]
    names = [name for name in names if name != group or name in used]
    if not names:
        hint = " If it has several, give its --separator." if sheet.frame.width == 1 else ""
        raise InputError(f"{sheet.source} has no column to learn from beside the target {target!r}.{hint}")

    task = "classification" if target in categorical else roles.task
    y, reason = _target(ColumnTyper(sheet, options, notice), sheet, target, task)
    n_without = y.null_count()
    sheet, y = rows_with_target(sheet, y)

    typer = ColumnTyper(sheet, options, notice)
    X = typer.inferred(names, categorical)
    row_numbers = [name for name in names if name not in (time, *used, *categorical) and numbers_rows(X[name], sheet)]
    if len(row_numbers) == len(names):
        row_numbers = []
    left_out = [*row_numbers, *(name for name in names if name not in (*used, *categorical) and _names_rows(X[name]))]
    X = X.with_columns(pl.lit(False).alias(name) for name in left_out)
    for column in X:
        refuse_infinity(sheet, column)
    weights = None if weight is None else weights_in(typer, sheet, weight)
    groups = None if group is None else without_gaps(sheet, typer.levels(group), "--group")
    times = (
        None
        if time is None
        else _times(sheet, X[time] if time in names and time not in left_out else typer.inferred([time])[time])
    )
    as_levels = [name for name in names if name in categorical or (name in used and X[name].dtype == pl.String)]
    training = prepare(
        X,
        y,
        classify=reason != MANY_NUMBERS and task != "regression",
        sample_weight=weights,
        categorical_features=as_levels,
        groups=groups,
        times=times,
        threads=threads,
    )
    columns = tuple(
        Column(column.name, Kind.IDENTIFIER) if column.name in left_out else typer.with_decisions(column)
        for column in training.schema.columns
    )
    if all(column.kind is Kind.IDENTIFIER for column in columns):
        raise InputError(f"Every column of {sheet.source} but the target is an identifier. --use COLUMN keeps one.")
    training = replace(training, schema=replace(training.schema, columns=columns))
    return TrainingData(training, sheet.source, reason, n_without, tuple(row_numbers), ignored, weight, group, time)


def column_for(sheet: Sheet, name: str | None, role: str) -> str | None:
    return None if name is None else find_column(sheet, name, f"--{role}")


def columns_for(sheet: Sheet, entries: list[str] | None, role: str) -> tuple[str, ...]:
    """The columns of a repeatable option, where an entry that is not a name may list several with commas."""
    names = (name for entry in entries or () for name in ([entry] if entry in sheet.frame else entry.split(",")))
    return tuple(dict.fromkeys(find_column(sheet, name, f"--{role}") for name in names))


def _target(typer: ColumnTyper, sheet: Sheet, name: str, task: str | None) -> tuple[pl.Series, str]:
    """The labels or numbers, with null for missing, and the reason for the task."""
    if task == "regression":
        return typer.numbers(name, "regression needs numbers"), "as asked"
    values = typer.target(name, is_text=task is not None)
    if task is None and not are_classes(values):
        return values, MANY_NUMBERS
    n_classes = values.drop_nulls().n_unique()
    remedy = "use --task regression; if it is the wrong column, --target"
    check_class_count(n_classes, len(values), f"The target {name!r}", remedy)
    if task is None and are_identifiers(len(values), values.count(), n_classes):
        raise InputError(
            f"The target {name!r} hardly repeats: {n_classes:,} values in {values.count():,} rows. "
            "Name another column with --target, or insist with --task classification."
        )
    reason = task_reason(task, values)
    if sheet.is_typed and (values.dtype == pl.Boolean or values.dtype.is_integer()):
        return values, reason
    return labels_as_written(sheet.text(name).set(values.is_null(), None)), reason


def task_reason(task: str | None, labels: pl.Series) -> str:
    if task:
        return "as asked"
    return "it holds a few whole numbers" if labels.dtype.is_numeric() else "it is not numbers"


def numbers_rows(values: pl.Series, sheet: Sheet) -> bool:
    """Whether a column counts the rows from 0 or 1, or is named as an ID and hardly repeats."""
    if not values.dtype.is_numeric() or len(values) < 3 or (values[0] or 0) % 1:
        return False
    if values.dtype.is_float() and (values % 1 != 0).any():
        return False
    if _NUMBERING_NAME.fullmatch(values.name):
        n_distinct = values.n_unique()
        return n_distinct == len(values) or are_identifiers(len(values), values.count(), n_distinct)
    if len(values) < _ROWS_TO_SHOW_NUMBERING or values.has_nulls() or not 0 <= values[0] <= 1:
        return False
    steps = np.diff(values.to_numpy())
    return bool(((steps >= 1) & (steps <= np.diff(sheet.rows))).all())


def _names_rows(values: pl.Series) -> bool:
    """Whether text hardly repeats. The learner would find the same, but only after listing every value."""
    return values.dtype == pl.String and are_identifiers(len(values), values.count(), values.drop_nulls().n_unique())


def _times(sheet: Sheet, values: pl.Series) -> pl.Series:
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        raise InputError(f"{sheet.cell(values.name, 0)}, but --time needs dates or numbers.")
    return without_gaps(sheet, values, "--time").to_physical()
