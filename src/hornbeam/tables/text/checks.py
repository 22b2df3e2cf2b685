"""Checks of a column that reads as numbers or dates, whose messages name the cell."""

import polars as pl

from hornbeam.data.reading.date_text import CENTURY_TURN
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.text.dates import short_years
from hornbeam.tables.text.numbers import currencies, large_integers, percent_cells
from hornbeam.tables.text.readings import Readings

_FEW_VALUES = 20


def holds_values(sheet: Sheet, name: str, readings: Readings, notify: Notify) -> bool:
    """Whether a column of mostly values is meant so. A few words in it are mistakes, and many are levels."""
    n_words = readings.n_unread
    n_values = readings.values.count()
    if not n_words:
        return True
    n_distinct = readings.values.drop_nulls().n_unique()
    is_varied = n_distinct > min(_FEW_VALUES, n_values / 2)
    what = "numbers" if readings.values.dtype.is_numeric() else "dates or times"
    position = readings.first_unread
    start = sheet.cell(name, position)
    if readings.is_mixed:
        raise InputError(f"{start}, which is not written as its other {what} are. Write them all in one way.")
    if 100 * n_words <= n_values or (n_words == 1 and n_values >= 4) or (is_varied and 10 * n_words <= n_values):
        raise InputError(
            f"{start}, among {what}. Correct it, or pass --na {readings.text[position][:40]!r} if it means "
            f"missing, or --categorical {name!r} if the column is text."
        )
    notify(
        tr(
            "Column {column} of {source} holds {value} in row {row}, beside numbers or dates, so it is read as "
            "categories. If such words mean missing, pass --na.",
            **sheet.place(name, position),
        )
    )
    return False


def check_units(sheet: Sheet, name: str, text: pl.Series, values: pl.Series, notify: Notify) -> bool:
    """Refuses numbers in mixed units, and says what century was assumed. Returns whether they are percentages."""
    if values.dtype in (pl.Date, pl.Datetime) and (is_short := short_years(text)).any():
        notify(
            tr(
                "Column {column} of {source} holds {value} in row {row}: "
                "two-digit years are read as {first} to {last}.",
                first=1900 + CENTURY_TURN,
                last=1999 + CENTURY_TURN,
                **sheet.place(name, is_short.arg_true()[0]),
            )
        )
    if not values.dtype.is_numeric() or not text.str.contains("[^0-9.,eE+-]").any():
        return False
    is_percent = percent_cells(text)
    if is_percent.any() and len(bare := (~is_percent & (values != 0)).arg_true()):
        raise InputError(f"{sheet.cell(name, bare[0])}, among percentages. Give every cell the sign.")
    if currencies(text.str.replace_all("[0-9]+", "").unique()).drop_nulls().n_unique() > 1:
        signs = currencies(text)
        first = signs.drop_nulls()[0]
        others = (signs != first).arg_true()
        raise InputError(f"{sheet.cell(name, others[0])}, among amounts in {first}. Use one currency.")
    return is_percent.any()


def check_large_integers(sheet: Sheet, name: str, values: pl.Series, notify: Notify) -> None:
    """Refuses two whole numbers that have become one float, as training does in a column of integers."""
    wholes = large_integers(sheet.frame[name], values)
    seen: dict[float, int] = {}
    for position, whole in wholes.items():
        if (other := seen.setdefault(float(whole), whole)) != whole:
            raise InputError(
                f"{sheet.cell(name, position)}, and also {other}, which are too close to be told apart. "
                f"Subtract a common offset, or pass --categorical {name!r}."
            )
    for position, whole in wholes.items():
        if float(whole) != whole:
            notify(
                tr(
                    "Column {column} of {source} holds {value} in row {row}, "
                    "which has too many digits and is rounded to {number}.",
                    number=int(float(whole)),
                    **sheet.place(name, position),
                )
            )
            return
