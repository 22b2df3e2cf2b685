"""A table of new rows, read as a model's training table was."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.data.encoding import count_unseen
from hornbeam.data.reading.matching import match_names
from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr, tr_plural
from hornbeam.model.model import Model
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.table_file import find_column
from hornbeam.tables.targets import known_labels, label_names
from hornbeam.workflow.dataset.row_checks import rows_with_target, weights_in
from hornbeam.workflow.dataset.sources import open_sheet
from hornbeam.workflow.dataset.summary import listed
from hornbeam.workflow.files import Source

_NAMES_LISTED = 10


class LabelledTable(NamedTuple):
    """New rows with their true answers."""

    source: str
    frame: pl.DataFrame  # from `typed_rows`
    truth: np.ndarray  # numbers or labels
    classes: np.ndarray | None  # the model's, in the type of `truth`: text, if that has labels that the model lacks
    weights: np.ndarray | None


def open_rows(
    source: Source, reading: FileOptions, schema: Schema, as_text: Sequence[str] | None, notify: Notify
) -> Sheet:
    """The table's cells. `as_text` names more columns whose spelling matters; None means all."""
    return open_sheet(source, reading, notify, as_text, schema, frame_name="the test table")


def typed_rows(
    sheet: Sheet, reading: FileOptions, schema: Schema, notify: Notify, target: str | None = None
) -> pl.DataFrame:
    """The model's columns, under its names and in its order."""
    sources = _sources(sheet, schema, target, notify)
    frame = ColumnTyper(sheet, reading, notify).as_trained({name: schema.columns[at] for at, name in sources.items()})
    frame = frame.with_columns(pl.lit(None).alias(name) for name in schema.identifiers)
    return frame.select(map(pl.selectors.by_name, schema.names))


def note_unseen_levels(frame: pl.DataFrame, schema: Schema, notify: Notify) -> None:
    if unseen := count_unseen(schema, frame):
        columns = [
            tr_plural("{column} ({count} row)", "{column} ({count} rows)", count, column=name)
            for name, count in unseen.items()
        ]
        notify(tr("Unseen levels, which training never met: {columns}.", columns=listed(columns, _NAMES_LISTED)))


def one_row(
    source: Source, row: int, reading: FileOptions, schema: Schema, notify: Notify
) -> tuple[pl.DataFrame, Sheet]:
    """The row with this number, counted from 1, and the sheet that it is in."""
    sheet = open_rows(source, reading, schema, [], notify)
    if not 1 <= row <= sheet.frame.height:
        raise SettingError(
            f"--row counts from 1 to {sheet.frame.height:,}, the rows of data in {sheet.source}; not {row}."
        )
    # The whole table is typed, as for prediction: other rows may settle how this one's dates and numbers are written.
    return typed_rows(sheet, reading, schema, notify).slice(row - 1, 1), sheet


def labelled_table(
    source: Source,
    reading: FileOptions,
    model: Model,
    notify: Notify,
    target: str | None = None,
    weight: str | None = None,
) -> LabelledTable:
    sheet = open_with_target(source, reading, model, notify, target)
    table = labelled_rows(sheet, reading, model, notify, target, weight)
    note_unseen_levels(table.frame, model.schema, notify)
    return table


def open_with_target(source: Source, reading: FileOptions, model: Model, notify: Notify, target: str | None) -> Sheet:
    wanted = target or model.target
    return open_rows(source, reading, model.schema, [wanted] if wanted and model.classifies else [], notify)


def labelled_rows(
    sheet: Sheet, reading: FileOptions, model: Model, notify: Notify, target: str | None, weight: str | None = None
) -> LabelledTable:
    name = _target_column(sheet, model, target)
    typer = ColumnTyper(sheet, reading, notify)
    classes = model.classes
    if classes is None:
        truth = typer.numbers(name, "the model predicts numbers")
    else:
        truth, unknown = known_labels(typer.levels(name), classes)
        if unknown:
            notify(
                tr(
                    "{source} has classes that the model never saw: {classes}.",
                    source=sheet.source,
                    classes=listed(unknown, _NAMES_LISTED),
                )
            )
    sheet, truth = rows_with_target(sheet, truth, notify)
    weights = None
    if weight is not None:
        typer = ColumnTyper(sheet, reading, notify)
        weights = weights_in(typer, sheet, find_column(sheet, weight, "--weight")).to_numpy()
    frame = typed_rows(sheet, reading, model.schema, notify, name)
    if classes is None:
        return LabelledTable(sheet.source, frame, truth.to_numpy(), None, weights)
    names = label_names(classes)
    codes = truth.replace_strict(names, range(len(names)), default=None, return_dtype=pl.Int64)
    if codes.has_nulls():
        return LabelledTable(sheet.source, frame, truth.to_numpy(), np.array(names, object), weights)
    return LabelledTable(sheet.source, frame, classes.take(codes), classes, weights)


def _target_column(sheet: Sheet, model: Model, asked: str | None) -> str:
    if asked:
        return find_column(sheet, asked, "--target")
    if model.target and (sheet.has_names or model.target in sheet.frame.columns):
        return find_column(sheet, model.target, "The model")
    last = sheet.frame.columns[-1]
    if sheet.has_names and last in model.schema.names:
        raise InputError("The model does not know its target's name. Give it with --target.")
    return last


def _sources(sheet: Sheet, schema: Schema, target: str | None, notify: Notify) -> dict[int, str]:
    """The table's column for each of the model's that is not an identifier."""
    names = [name for name in sheet.frame.columns if name != target]
    needed = [position for position, column in enumerate(schema.columns) if column.kind is not Kind.IDENTIFIER]
    if (schema.named and sheet.has_names) or {schema.names[position] for position in needed} <= set(names):
        found = match_names(schema.names, names, schema.identifiers, sheet.source)
        return {position: names[found[position]] for position in needed}
    n_columns = len(schema.columns)
    if len(names) == n_columns + 1 and target is None:
        notify(
            tr(
                "Columns go by position, since names are lacking. The last of {source} is taken for the target.",
                source=sheet.source,
            )
        )
    elif len(names) != n_columns:
        raise InputError(
            f"Columns go by position, since names are lacking, but {sheet.source} has {len(names):,} "
            f"and the model {n_columns:,}."
        )
    return {position: names[position] for position in needed}
