"""A file of new rows, read as a model's training table was."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.cli.console import notice
from hornbeam.cli.options import Reading
from hornbeam.cli.row_checks import rows_with_target, weights_in
from hornbeam.data.encoding import Columns, count_unseen, encode
from hornbeam.data.reading.matching import match_names
from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import InputError
from hornbeam.model.model import Model
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Sheet
from hornbeam.tables.table_file import find_column, read_sheet
from hornbeam.tables.targets import known_labels, label_names
from hornbeam.views.wording import counted


class Labelled(NamedTuple):
    source: str
    frame: pl.DataFrame  # from `typed_rows`
    truth: pl.Series  # numbers, or the labels as text
    weights: pl.Series | None

    def answers(self, classes: np.ndarray | None) -> tuple[np.ndarray | None, Any]:
        """A model's classes and the truth, in one type: text, if the truth has labels that the model never saw."""
        if classes is None:
            return None, self.truth
        names = label_names(classes)
        codes = self.truth.replace_strict(names, range(len(names)), default=None, return_dtype=pl.Int64)
        return (np.array(names, object), self.truth) if codes.has_nulls() else (classes, classes.take(codes))


def open_rows(path: Path, reading: Reading, schema: Schema, as_text: list[str] | None) -> Sheet:
    """The file's cells. `as_text` names more columns whose spelling matters; None means all."""
    levels = [column.name for column in schema.columns if column.levels]
    by_position = reading.no_header or not schema.named
    spelt = None if as_text is None or (levels and by_position) else [*levels, *as_text]
    numbers = [column.name for column in schema.columns if column.kind is Kind.NUMBER and not by_position]
    return read_sheet(path, reading.options, notice, spelt, numbers)


def typed_rows(sheet: Sheet, options: FileOptions, schema: Schema, target: str | None = None) -> pl.DataFrame:
    """The model's columns, under its names and in its order."""
    sources = _sources(sheet, schema, target)
    frame = ColumnTyper(sheet, options, notice).as_trained({name: schema.columns[at] for at, name in sources.items()})
    return frame.with_columns(pl.lit(None).alias(name) for name in schema.identifiers).select(
        map(pl.selectors.by_name, schema.names)
    )


def encoded_rows(sheet: Sheet, options: FileOptions, schema: Schema, target: str | None = None) -> Columns:
    """The rows as a predictor reads them."""
    return encode(schema, _noting_unseen(typed_rows(sheet, options, schema, target), schema))


def _noting_unseen(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    if unseen := count_unseen(schema, frame):
        listed = ", ".join(f"{name} ({counted(count, 'row', 'rows')})" for name, count in unseen.items())
        notice(f"Unseen levels, which training never met: {listed}.")
    return frame


def labelled_rows(
    path: Path, reading: Reading, model: Model, target: str | None = None, weight: str | None = None
) -> Labelled:
    """Rows with their true answers."""
    wanted = target or model.target
    sheet = open_rows(path, reading, model.schema, [wanted] if wanted and model.classes is not None else [])
    if target or (wanted and sheet.has_names) or wanted in sheet.frame.columns:
        name = find_column(sheet, str(wanted), "--target" if target else "The model")
    elif (name := sheet.frame.columns[-1]) in model.schema.names and sheet.has_names:
        raise InputError("The model does not know its target's name. Give it with --target.")
    typer = ColumnTyper(sheet, reading.options, notice)
    if model.classes is None:
        truth = typer.numbers(name, "the model predicts numbers")
    else:
        truth, unknown = known_labels(typer.levels(name), model.classes)
        if unknown:
            notice(f"{sheet.source} has classes that the model never saw: {', '.join(unknown[:6])}.")
    sheet, truth = rows_with_target(sheet, truth)
    weights = None
    if weight is not None:
        weights = weights_in(ColumnTyper(sheet, reading.options, notice), sheet, find_column(sheet, weight, "--weight"))
    frame = _noting_unseen(typed_rows(sheet, reading.options, model.schema, name), model.schema)
    return Labelled(sheet.source, frame, truth, weights)


def _sources(sheet: Sheet, schema: Schema, target: str | None) -> dict[int, str]:
    """The file's column for each of the model's that is not an identifier."""
    names = [name for name in sheet.frame.columns if name != target]
    needed = [position for position, column in enumerate(schema.columns) if column.kind is not Kind.IDENTIFIER]
    if (schema.named and sheet.has_names) or {schema.names[position] for position in needed} <= set(names):
        found = match_names(schema.names, names, schema.identifiers, sheet.source)
        return {position: names[found[position]] for position in needed}
    n_columns = len(schema.columns)
    if len(names) == n_columns + 1 and target is None:
        notice(f"Columns go by position, since names are lacking. The last of {sheet.source} is taken for the target.")
    elif len(names) != n_columns:
        raise InputError(
            f"Columns go by position, since names are lacking, but {sheet.source} has {len(names):,} "
            f"and the model {n_columns:,}."
        )
    return {position: names[position] for position in needed}
