"""The ways in which a column of text can be read as numbers, dates, durations or truth values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import polars as pl

from hornbeam.data.reading.missing_words import MISSING_WORDS
from hornbeam.data.schema import Column, Kind
from hornbeam.tables.text.dates import date_readings, duration_readings
from hornbeam.tables.text.numbers import number_readings

Reader = Callable[[pl.Series], dict[str, pl.Series]]


@dataclass(frozen=True)
class Readings:
    """Those ways to read a column that leave the fewest cells unread."""

    text: pl.Series  # with null for missing
    by_way: dict[str, pl.Series]  # by decimal mark or date order; under "" alone if the way makes no difference
    is_mixed: bool = False  # whether every cell is read in some way, but not all in the same one

    @property
    def values(self) -> pl.Series:
        return next(iter(self.by_way.values()))

    @property
    def n_unread(self) -> int:
        return self.values.null_count() - self.text.null_count()

    @property
    def first_unread(self) -> int:
        return int((self.values.is_null() & self.text.is_not_null()).arg_true()[0])

    @property
    def first_in_doubt(self) -> int:
        first, *_, last = self.by_way.values()
        return int(first.ne_missing(last).arg_max() or 0)


def truth_readings(text: pl.Series) -> dict[str, pl.Series]:
    lower = text.str.to_lowercase()
    return {"": (lower == "true").set(~lower.is_in(["true", "false"]), None)}


def reader_of(column: Column) -> Reader:
    """How to read text for a column that held numbers, truth values or dates in training."""
    if column.kind is Kind.DATE:
        return date_readings
    return duration_readings if column.is_duration else _number_or_truth_readings


def read_text(text: pl.Series, reader: Reader) -> Readings:
    """`text` has no surrounding spaces."""
    by_way = reader(text)
    fewest = min(values.null_count() for values in by_way.values())
    if fewest > text.null_count():
        present = without_words(text, MISSING_WORDS, any_case=True)
        if present.null_count() > text.null_count():
            return read_text(present, reader)
    best = {way: values for way, values in by_way.items() if values.null_count() == fewest}
    first, *others = best.values()
    if others and all(first.equals(values) for values in others):
        best = {"": first}
    if fewest == text.null_count():
        return Readings(text, best)
    unread = text.is_not_null()
    for values in by_way.values():
        unread &= values.is_null()
    return Readings(text, best, is_mixed=not unread.any())


def without_words(text: pl.Series, words: Collection[str], any_case: bool = False) -> pl.Series:
    is_word = (text.str.to_lowercase() if any_case else text).is_in(list(words))
    return text.set(is_word, None) if is_word.any() else text


def _number_or_truth_readings(text: pl.Series) -> dict[str, pl.Series]:
    readings = number_readings(text)
    if all(values.null_count() > text.null_count() for values in readings.values()):
        truths = truth_readings(text)[""]
        return {way: values.fill_null(truths.cast(values.dtype)) for way, values in readings.items()}
    return readings
