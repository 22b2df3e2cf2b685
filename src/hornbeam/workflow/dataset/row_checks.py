"""Checks of targets, weights and features whose messages name the file's row."""

import polars as pl

from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.tables.column_typing import ColumnTyper
from hornbeam.tables.layout import Notify, Sheet, rows_named


def rows_with_target(sheet: Sheet, y: pl.Series, notify: Notify) -> tuple[Sheet, pl.Series]:
    """The sheet and the target without the rows that have no target, which a notice names."""
    if not y.count():
        raise InputError(f"The target {y.name!r} has no values in {sheet.source}. Name another column with --target.")
    if y.has_nulls():
        rows = rows_named(sheet.rows[y.is_null()])
        notify(tr("Left out {rows} of {source}: no value of {name!r}.", rows=rows, source=sheet.source, name=y.name))
    refuse_infinity(sheet, y)
    return sheet.where(y.is_not_null()), y.drop_nulls()


def weights_in(typer: ColumnTyper, sheet: Sheet, name: str) -> pl.Series:
    """The column of weights, if each is a finite number from 0 up."""
    weights = refuse_missing(sheet, typer.numbers(name, "a weight must be a number"), "--weight")
    if len(wrong := ((weights < 0) | weights.is_infinite()).arg_true()):
        raise InputError(f"{sheet.cell(name, wrong[0])}, but a weight must be a finite number from 0 up.")
    return weights


def refuse_infinity(sheet: Sheet, values: pl.Series) -> None:
    """Refuse the first infinite value, and name its cell."""
    if values.dtype.is_float() and (is_infinite := values.is_infinite()).any():
        position = is_infinite.arg_true()[0]
        raise InputError(
            f"{sheet.cell(values.name, position)}, and infinity cannot be learnt from. "
            f"Correct it, or pass --na={sheet.text(values.name)[position]} to make it missing."
        )


def refuse_missing(sheet: Sheet, values: pl.Series, option: str) -> pl.Series:
    """The values, if none is missing."""
    if values.has_nulls():
        raise InputError(
            f"{sheet.cell(values.name, values.is_null().arg_true()[0])}, but {option} needs a value in each."
        )
    return values
