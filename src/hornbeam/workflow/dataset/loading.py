"""A training table, read, typed and prepared as its columns' roles say."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hornbeam.data.file_notes import with_file_notes
from hornbeam.data.identifiers import is_identifier_number, is_identifier_text
from hornbeam.data.inference import are_identifiers
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.learners.targets import check_class_count
from hornbeam.learners.training import Training, prepare
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.targets import are_classes, labels_as_written, regression_reason
from hornbeam.workflow.dataset.roles import ColumnRoles, find_roles
from hornbeam.workflow.dataset.row_checks import refuse_infinity, refuse_missing, rows_with_target, weights_in
from hornbeam.workflow.dataset.sources import open_sheet
from hornbeam.workflow.dataset.summary import Summary
from hornbeam.workflow.files import Source, is_path
from hornbeam.workflow.options import Roles


@dataclass(frozen=True)
class Dataset:
    training: Training
    summary: Summary

    @property
    def roles(self) -> ColumnRoles:
        return self.summary.roles


def load_dataset(source: Source, reading: FileOptions, asked: Roles, threads: int, notify: Notify) -> Dataset:
    text_target = asked.target if asked.task == "classification" else None
    as_text = [*asked.categorical, *asked.ordered, *filter(None, (asked.group, text_target))]
    sheet = open_sheet(source, reading, notify, as_text, asked.like)
    roles = find_roles(sheet, asked)
    y, classify, reason = _read_target(ColumnTyper(sheet, reading, notify), sheet, roles, is_path(source), notify)
    n_without_target = y.null_count()
    sheet, y = rows_with_target(sheet, y, notify)

    typer = ColumnTyper(sheet, reading, notify)
    X = typer.inferred(roles.features, roles.categorical, roles.ordered)
    id_numbers = find_id_numbers(X, sheet, roles)
    identifiers = {*id_numbers, *(column.name for column in X if _is_id_text(column, roles))}
    times = None
    if roles.time is not None:
        times = _read_times(sheet, (X if roles.time in X else typer.inferred([roles.time]))[roles.time])
        # No later row can fall below a threshold on the time, so it is a feature only if nothing else is.
        if roles.time in X and not roles.is_kept(roles.time) and X.width > len(identifiers) + 1:
            X = X.select(column for column in X if column.name != roles.time)
    # A constant stands in for each identifier, which spares listing and ranking its values.
    X = X.with_columns(pl.lit(False).alias(name) for name in identifiers)
    for column in X:
        refuse_infinity(sheet, column)
    training = prepare(
        X,
        y,
        classify=classify,
        sample_weight=None if roles.weight is None else weights_in(typer, sheet, roles.weight),
        categorical_features=forced_categories(X, roles),
        groups=None if roles.group is None else refuse_missing(sheet, typer.levels(roles.group), "--group"),
        times=times,
        threads=threads,
    )
    columns = tuple(
        Column(column.name, Kind.IDENTIFIER) if column.name in identifiers else typer.with_decisions(column)
        for column in training.schema.columns
    )
    schema = replace(
        training.schema,
        columns=columns,
        file_options=reading.remembered or (asked.like.file_options if asked.like else ()),
    )
    training = replace(training, schema=with_file_notes(schema, source, training.table.values)).with_repeats()
    refuse_only_identifiers(training.schema, sheet.source)
    summary = Summary(
        source=sheet.source,
        n_rows=training.n_rows,
        n_without_target=n_without_target,
        roles=roles,
        task_reason=reason,
        classes=training.classes,
        schema=training.schema,
        id_numbers=id_numbers,
        repeats=training.folding.repeats,
    )
    return Dataset(training, summary)


def find_id_numbers(X: pl.DataFrame, sheet: Sheet, roles: ColumnRoles) -> tuple[str, ...]:
    """The features that are IDs or row counters, or none if they are all that there is to learn from."""
    found = tuple(
        column.name
        for column in X
        if column.dtype.is_numeric()
        and column.name != roles.time
        and not roles.is_kept(column.name)
        and is_identifier_number(column.name if sheet.has_names else None, _as_array(column), sheet.rows)
    )
    return found if len(found) < X.width else ()


def forced_categories(X: pl.DataFrame, roles: ColumnRoles) -> list[str]:
    """The features that must be categories. Text that the user keeps is among them, or it might be left out again."""
    return [
        column.name
        for column in X
        if column.name in roles.categorical
        or (column.name in roles.used and column.dtype in (pl.String, pl.Categorical))
    ]


def refuse_only_identifiers(schema: Schema, source: str) -> None:
    if len(schema.identifiers) == len(schema.columns):
        raise InputError(f"Every column of {source} but the target is an identifier. --use COLUMN keeps one.")


def task_reason(task: str | None, classify: bool, values: pl.Series) -> str:
    if task is not None:
        return tr("as asked")
    if reason := regression_reason(values):
        return reason
    return tr("it holds a few whole numbers") if values.dtype.is_numeric() else tr("it is not numbers")


def _read_target(
    typer: ColumnTyper, sheet: Sheet, roles: ColumnRoles, is_file: bool, notify: Notify
) -> tuple[pl.Series, bool, str]:
    """The labels or numbers, with null for missing; whether they are classes; and why."""
    name = roles.target
    task = roles.task
    if task == "regression":
        values = typer.numbers(name, "regression needs numbers")
    else:
        values = typer.target(name, is_text=task is not None)
    classify = are_classes(values) if task is None else task == "classification"
    reason = task_reason(task, classify, values)
    if not classify:
        return values, False, reason
    n_classes = values.drop_nulls().n_unique()
    remedy = "use --task regression; if it is the wrong column, --target"
    check_class_count(n_classes, len(values), f"The target {name!r}", remedy)
    if task is None and are_identifiers(len(values), values.count(), n_classes):
        raise InputError(
            f"The target {name!r} hardly repeats: {n_classes:,} values in {values.count():,} rows. "
            "Name another column with --target, or insist with --task classification."
        )
    declared = sheet.frame[name].dtype
    if (sheet.is_typed or not is_file) and (declared == pl.Boolean or declared.is_integer()):
        return values, True, reason
    return labels_as_written(sheet.text(name).set(values.is_null(), None), notify), True, reason


def _as_array(numbers: pl.Series) -> np.ndarray:
    """With NaN for missing. NumPy has no type for a Decimal or a 128-bit integer, so those become floats."""
    is_wide = numbers.dtype.is_decimal() or numbers.dtype in (pl.Int128, pl.UInt128)
    return (numbers.cast(float) if is_wide else numbers).to_numpy()


def _is_id_text(values: pl.Series, roles: ColumnRoles) -> bool:
    if values.dtype not in (pl.String, pl.Categorical) or roles.is_kept(values.name):
        return False
    return is_identifier_text(values.name, len(values), values.count(), values.drop_nulls().n_unique())


def _read_times(sheet: Sheet, values: pl.Series) -> pl.Series:
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        raise InputError(f"{sheet.cell(values.name, 0)}, but --time needs dates or numbers.")
    return refuse_missing(sheet, values, "--time").to_physical()
