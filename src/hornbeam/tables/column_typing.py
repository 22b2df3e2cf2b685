"""The typing step: a sheet's text becomes numbers, dates, truth values or levels.

A "way" to read a column is its decimal mark or its order of day, month and year.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from hornbeam.data.reading.date_text import DATE_ORDERS
from hornbeam.data.reading.level_index import fold, spelt_value
from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.reading.missing_words import MISSING_WORDS, SPREADSHEET_ERRORS
from hornbeam.data.reading.number_text import DECIMAL_MARKS, SURE_DECIMAL
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet, repeats_much
from hornbeam.tables.text.checks import check_large_integers, check_units, holds_values
from hornbeam.tables.text.dates import date_readings, duration_readings
from hornbeam.tables.text.levels import in_order, merge_spellings
from hornbeam.tables.text.numbers import are_codes, number_readings
from hornbeam.tables.text.readings import Readings, read_text, reader_of, truth_readings, without_words

_MISSING_TEXT = ("?",)
_FIRST_CELLS = 20
_SAMPLE_CELLS = 2000  # enough to rule out a kind, which spares reading a long column in vain


class ColumnTyper:
    """Types the columns of one sheet, and remembers what it decided."""

    def __init__(self, sheet: Sheet, options: FileOptions, notify: Notify) -> None:
        self._sheet = sheet
        self._options = options
        self._notify = notify
        self._ways = dict(sheet.decimals)  # each column's decimal mark or date order, if it has one
        self._percents: set[str] = set()
        self._variants: dict[str, tuple[str, ...]] = {}  # by column, the spellings that were merged into its levels

    def inferred(
        self, names: Iterable[str], as_text: Collection[str] = (), ordered: Mapping[str, Sequence[str]] = {}
    ) -> pl.DataFrame:
        """The columns, each as the kind that its cells suggest, unless it is named in `as_text` or `ordered`."""
        frame = self._settled({name: self._infer(name, name in as_text, ordered.get(name)) for name in names}, {})
        types_read = self._sheet.frame.schema
        for name, dtype in frame.schema.items():
            if types_read[name] == pl.String and dtype.is_float():
                check_large_integers(self._sheet, name, frame[name], self._notify)
        return frame

    def as_trained(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """The columns that the keys name, each read as the model's column and under its name."""
        frame = self._settled({name: self._read_as(name, column) for name, column in columns.items()}, columns)
        for name, column in columns.items():
            if column.is_percent and name not in self._percents and (frame[name].cast(float).abs() > 1).any():
                self._notify(
                    tr(
                        "Column {column} held percentages in training. Without the sign, 12% is written 0.12.",
                        column=repr(name),
                    )
                )
        return pl.DataFrame([frame[name].alias(column.name) for name, column in columns.items()])

    def with_decisions(self, column: Column) -> Column:
        """A column that was learnt from `inferred`, with what later files need to know of its spelling."""
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            missing = _MISSING_TEXT if self._options.na is None else self._options.na
            variants = (
                text for text in self._variants.get(column.name, ()) if column.level_index.find(text) is not None
            )
            return replace(column, missing=("", *missing), variants=tuple(variants))
        if column.kind is Kind.IDENTIFIER:
            return column
        ways = DATE_ORDERS if column.kind is Kind.DATE else DECIMAL_MARKS
        way = own if (own := self._ways.get(column.name)) in ways else self._way_of_file(ways)
        return replace(
            column,
            spelling=None if column.kind is Kind.BOOLEAN else way,
            is_percent=column.name in self._percents,
            missing=self._options.na or (),
        )

    def levels(self, name: str, missing: Collection[str] | None = None) -> pl.Series:
        """A column as text, with null for missing."""
        if missing is None:
            missing = _MISSING_TEXT if self._options.na is None else self._options.na
        return without_words(self._sheet.text(name), (*missing, *SPREADSHEET_ERRORS))

    def numbers(self, name: str, why: str) -> pl.Series:
        """A column that has to be numbers, with null for missing."""
        values = self._settled({name: self._read_as(name, Column(name, Kind.NUMBER), why)}, {})[name]
        if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
            raise InputError(f"{self._sheet.cell(name, 0)}, but {why}.")
        return values.cast(float)

    def target(self, name: str, is_text: bool) -> pl.Series:
        """A column to predict, with null for missing. Where labels are numbers, NA is missing even if `is_text`."""
        if self._sheet.frame[name].dtype != pl.String or not is_text:
            return self.inferred([name])[name]
        levels = self.levels(name)
        readings = read_text(levels, number_readings)
        return levels if readings.n_unread or not readings.values.count() or are_codes(levels) else readings.text

    def _infer(self, name: str, as_text: bool, order: Sequence[str] | None) -> pl.Series | Readings:
        cells = self._sheet.frame[name]
        na = self._options.na or ()
        if order is not None:
            return in_order(self._sheet, self.levels(name), order)
        if isinstance(cells.dtype, pl.Enum) and na:
            return self.levels(name, na).cast(pl.Enum([level for level in cells.dtype.categories if level not in na]))
        if cells.dtype == pl.Categorical:
            return cells.set(self.levels(name, na).is_null(), None) if na else cells
        is_typed = self._sheet.is_typed and name not in self._sheet.untyped
        if cells.dtype != pl.String and (is_typed or not as_text):
            return _without_numbers(cells, na)
        if not as_text and not is_typed:
            if (plain := self._plain_numbers(cells)) is not None:
                return _without_numbers(plain, na)
            if readings := self._values_in(name, na):
                return readings
        levels, self._variants[name] = merge_spellings(self.levels(name), self._notify)
        return levels

    def _plain_numbers(self, text: pl.Series) -> pl.Series | None:
        """A shortcut for the commonest columns: numbers that are neither codes nor in doubt."""
        if not text.count() or (text[0] is not None and spelt_value(text[0]) is None):
            return None
        wholes = text.cast(int, strict=False)
        if wholes.count() == text.count():
            is_short = -(10**14) < wholes.min() <= wholes.max() < 10**14  # type: ignore[operator]
            return wholes if is_short and wholes.cast(str).equals(text) else None
        reals = text.cast(float, strict=False)
        if reals.count() < text.count() or not any(cell and SURE_DECIMAL.search(cell) for cell in text[:_FIRST_CELLS]):
            return None
        if text.str.contains("^0[0-9]|[nN]").any():  # Perhaps a code, or NaN.
            return None
        self._ways[text.name] = "."
        return reals

    def _values_in(self, name: str, na: Collection[str]) -> Readings | None:
        """The column as numbers, dates, durations or truth values; None if it is text."""
        text = without_words(self._sheet.frame[name], na) if na else self._sheet.frame[name]
        searched = text.unique() if repeats_much(text) else text
        if not searched.str.contains(r"\d").any():
            if not searched.str.contains("^(?i:true|false)$").any():
                return None
            readings = read_text(text, truth_readings)
            return None if readings.n_unread else readings
        if are_codes(text):
            return None
        sample = (
            text.drop_nulls().gather_every(1 + text.count() // _SAMPLE_CELLS) if len(text) > _SAMPLE_CELLS else None
        )
        for reader in (number_readings, date_readings, duration_readings):
            if sample is not None and (tried := read_text(sample, reader)).n_unread > 9 * tried.values.count():
                continue
            readings = read_text(text, reader)
            if readings.is_mixed or readings.values.count() > readings.n_unread:
                return readings if holds_values(self._sheet, name, readings, self._notify) else None
        return None

    def _read_as(self, name: str, column: Column, why: str | None = None) -> pl.Series | Readings:
        cells = self._sheet.frame[name]
        na = self._options.na
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            if cells.dtype != pl.String and self._sheet.is_typed:
                return cells
            if na is None and "" not in column.missing:
                # The model was fitted on a frame, whose reader took these for missing unless they are levels.
                words = (word for word in self._sheet.text(name).unique().drop_nulls() if fold(word) in MISSING_WORDS)
                na = tuple(word for word in words if column.level_index.find(word) is None)
            return self.levels(name, (*column.missing, *(na or ())))
        missing = (*column.missing, *(na or ()))
        if cells.dtype not in (pl.String, pl.Enum, pl.Categorical):
            return _without_numbers(cells, missing)
        if column.contents == "numbers" and (plain := self._plain_numbers(self._sheet.text(name))) is not None:
            return _without_numbers(plain, missing)
        text = without_words(self._sheet.text(name), missing) if missing else self._sheet.text(name)
        readings = read_text(text, reader_of(column))
        if readings.n_unread:
            hint = "Write them all in one way" if readings.is_mixed else "Correct it, or pass --na if it means missing"
            why = why or f"in training it held {column.contents}"
            raise InputError(f"{self._sheet.cell(name, readings.first_unread)}, but {why}. {hint}.")
        return readings

    def _settled(self, read: Mapping[str, pl.Series | Readings], trained: Mapping[str, Column]) -> pl.DataFrame:
        """Every column read in one way. Those that allow only one come first, as evidence for the others."""
        by_name = {name: entry for name, entry in read.items() if isinstance(entry, Readings)}
        self._ways |= {
            name: way for name, entry in by_name.items() if len(entry.by_way) == 1 for way in entry.by_way if way
        }
        chosen = {
            name: self._choose(name, entry, trained.get(name))
            for name, entry in by_name.items()
            if len(entry.by_way) > 1
        }
        self._ways |= chosen
        columns = []
        for name, entry in read.items():
            if isinstance(entry, Readings):
                values = entry.by_way["" if "" in entry.by_way else self._ways[name]]
                if check_units(self._sheet, name, entry.text, values, self._notify):
                    self._percents.add(name)
                remembered = trained[name].missing if trained else ()
                entry = _without_numbers(values, (*(self._options.na or ()), *remembered))
            columns.append(entry.alias(name))
        return pl.DataFrame(columns)

    def _choose(self, name: str, readings: Readings, trained: Column | None) -> str:
        """The way to read a column that fits several."""
        ways = list(readings.by_way)
        are_numbers = ways[0] in DECIMAL_MARKS
        given = self._options.decimal if are_numbers else self._options.date_order
        if way := given if given in ways else self._way_of_file(ways):
            return way
        position = readings.first_in_doubt
        start = self._sheet.cell(name, position)
        has_point = "." in readings.text[position]
        if are_numbers and has_point and self._sheet.separator == ",":
            return "."
        if trained and trained.spelling in ways:
            return trained.spelling
        if are_numbers:
            if self._sheet.separator == ";" or not (has_point or self._sheet.separator == ","):
                raise InputError(f"{start}, which could be a fraction or thousands. Pass --decimal . or --decimal ,")
            self._notify(
                tr(
                    "Column {column} of {source} holds {value} in row {row}, read as {number}. "
                    "If that is wrong, pass --decimal ,",
                    number=readings.by_way["."][position],
                    **self._sheet.place(name, position),
                )
            )
            return "."
        # Nearly every 31/01/24 also fits year first, but days read as years scatter over more of them.
        years = {way: values.dt.year().n_unique() for way, values in readings.by_way.items()}
        if len(ways) == 2 and ways[1] == "ymd" and years["ymd"] > years[ways[0]]:
            return ways[0]
        options = " or ".join(f"--date-order {way}" for way in ways)
        raise InputError(f"{start}, and all its dates fit more than one order of day, month and year. Pass {options}.")

    def _way_of_file(self, ways: Collection[str]) -> str | None:
        """The one of these ways in which the file's columns are written, if they agree."""
        found = set(self._ways.values()).intersection(ways)
        return found.pop() if len(found) == 1 else None


def _without_numbers(values: pl.Series, missing: Collection[str]) -> pl.Series:
    """With null for stand-ins such as -999, however the cell spells them."""
    if not values.dtype.is_numeric() or not (numbers := numbers_among(missing)):
        return values
    return values.set(values.cast(float).is_in(numbers), None)
