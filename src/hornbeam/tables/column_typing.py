"""The typing step: a sheet's text becomes numbers, dates, truth values or levels."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import polars as pl

from hornbeam.data.reading.date_text import CENTURY_TURN, DATE_ORDERS, date_readings, duration_readings, short_years
from hornbeam.data.reading.matching import fold, numbers_among, spelt_value
from hornbeam.data.reading.number_text import (
    DECIMAL_MARKS,
    SURE_DECIMAL,
    are_codes,
    currencies,
    number_readings,
    percent_cells,
)
from hornbeam.data.reading.readings import (
    MISSING_WORDS,
    SPREADSHEET_ERRORS,
    Readings,
    read_text,
    reader_of,
    truth_readings,
    without_words,
)
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet

_MISSING_TEXT = ("?",)
_FEW_VALUES = 20
_SAMPLE_CELLS = 2000  # enough to rule out a kind, which spares reading a long column in vain
_MAX_LEVELS_COMPARED = 10_000


class ColumnTyper:
    """Types the columns of one sheet, and remembers what it decided."""

    def __init__(self, sheet: Sheet, options: FileOptions, notify: Notify) -> None:
        self._sheet, self._options, self._notify = sheet, options, notify
        self._ways = dict(sheet.decimals)  # each column's decimal mark or date order, if it has one
        self._percents: set[str] = set()

    def inferred(self, names: Iterable[str], as_text: Collection[str] = ()) -> pl.DataFrame:
        """The columns, each as the kind that its cells suggest."""
        return self._settled({name: self._infer(name, name in as_text) for name in names}, {})

    def as_trained(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """The columns that the keys name, each read as the model's column and under its name."""
        frame = self._settled({name: self._read_as(name, column) for name, column in columns.items()}, columns)
        for name, column in columns.items():
            if column.is_percent and name not in self._percents and (frame[name].cast(float).abs() > 1).any():
                self._notify(f"Column {name!r} held percentages in training. Without the sign, 12% is written 0.12.")
        return pl.DataFrame([frame[name].alias(column.name) for name, column in columns.items()])

    def with_decisions(self, column: Column) -> Column:
        """A column that was learnt from `inferred`, with what later files need to know of its spelling."""
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            return replace(column, missing=("", *(_MISSING_TEXT if self._options.na is None else self._options.na)))
        if column.kind is Kind.IDENTIFIER:
            return column
        ways = DATE_ORDERS if column.kind is Kind.DATE else DECIMAL_MARKS
        way = self._ways.get(column.name) or self._way_of_file(ways)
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

    def _infer(self, name: str, as_text: bool) -> pl.Series | Readings:
        cells, na = self._sheet.frame[name], self._options.na or ()
        if cells.dtype != pl.String and (self._sheet.is_typed or not as_text):
            return _without_numbers(cells, na)
        if not as_text and not self._sheet.is_typed:
            if (plain := self._plain_numbers(cells)) is not None:
                return _without_numbers(plain, na)
            if readings := self._values_in(name, na):
                return readings
        levels = self.levels(name)
        distinct = levels.unique().drop_nulls()
        if not distinct.str.normalize("NFC").equals(distinct):
            levels, distinct = levels.str.normalize("NFC"), distinct.str.normalize("NFC").unique()
        if len(distinct) <= _MAX_LEVELS_COMPARED:
            self._report_lookalikes(name, sorted(distinct))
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
        if reals.count() < text.count() or not any(cell and SURE_DECIMAL.search(cell) for cell in text[:_FEW_VALUES]):
            return None
        if text.str.contains("^0[0-9]|[nN]").any():  # Perhaps a code, or NaN.
            return None
        self._ways[text.name] = "."
        return reals

    def _values_in(self, name: str, na: Collection[str]) -> Readings | None:
        """The column as numbers, dates, durations or truth values; None if it is text."""
        text = without_words(self._sheet.frame[name], na) if na else self._sheet.frame[name]
        if not text.str.contains(r"\d").any():
            if not text.str.contains("^(?i:true|false)$").any():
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
                return readings if self._are_values(name, readings) else None
        return None

    def _are_values(self, name: str, readings: Readings) -> bool:
        """Whether a column of mostly values is meant so. A few words in it are mistakes, and many are levels."""
        n_words, n_values = readings.n_unread, readings.values.count()
        if not n_words:
            return True
        n_distinct = readings.values.drop_nulls().n_unique()
        is_varied = n_distinct > min(_FEW_VALUES, n_values / 2)
        what = "numbers" if readings.values.dtype.is_numeric() else "dates or times"
        position = readings.first_unread
        start = self._sheet.cell(name, position)
        if readings.is_mixed:
            raise InputError(f"{start}, which is not written as its other {what} are. Write them all in one way.")
        if 100 * n_words <= n_values or (n_words == 1 and n_values >= 4) or (is_varied and 10 * n_words <= n_values):
            raise InputError(
                f"{start}, among {what}. Correct it, or pass --na {readings.text[position][:40]!r} if it means "
                f"missing, or --categorical {name!r} if the column is text."
            )
        self._notify(f"{start}, beside {what}, so it is read as categories. If such words mean missing, pass --na.")
        return False

    def _read_as(self, name: str, column: Column, why: str | None = None) -> pl.Series | Readings:
        cells, na = self._sheet.frame[name], self._options.na
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            if cells.dtype != pl.String and self._sheet.is_typed:
                return cells
            if na is None and not column.missing:
                # The model was fitted on a frame, whose reader took these for missing unless they are levels.
                words = (word for word in self._sheet.text(name).unique().drop_nulls() if fold(word) in MISSING_WORDS)
                na = tuple(word for word in words if column.level_index.find(word) is None)
            return self.levels(name, (*column.missing, *(na or ())))
        missing = (*column.missing, *(na or ()))
        if cells.dtype not in (pl.String, pl.Enum):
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
                values = entry.by_way[self._ways.get(name, "")]
                self._check_units(name, entry.text, values)
                entry = _without_numbers(
                    values, (*(self._options.na or ()), *(trained[name].missing if trained else ()))
                )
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
        start, has_point = self._sheet.cell(name, position), "." in readings.text[position]
        if are_numbers and has_point and self._sheet.separator == ",":
            return "."
        if trained and trained.spelling in ways:
            return trained.spelling
        if are_numbers:
            if self._sheet.separator == ";" or not (has_point or self._sheet.separator == ","):
                raise InputError(f"{start}, which could be a fraction or thousands. Pass --decimal . or --decimal ,")
            self._notify(f"{start}, read as {readings.by_way['.'][position]}. If that is wrong, pass --decimal ,")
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

    def _check_units(self, name: str, text: pl.Series, values: pl.Series) -> None:
        """Refuses numbers in mixed units, and says what century was assumed."""
        if values.dtype in (pl.Date, pl.Datetime) and (is_short := short_years(text)).any():
            years = f"{1900 + CENTURY_TURN} to {1999 + CENTURY_TURN}"
            self._notify(f"{self._sheet.cell(name, is_short.arg_true()[0])}: two-digit years are read as {years}.")
        if not values.dtype.is_numeric() or not text.str.contains("[^0-9.,eE+-]").any():
            return
        if (is_percent := percent_cells(text)).any():
            self._percents.add(name)
            if len(bare := (~is_percent & (values != 0)).arg_true()):
                raise InputError(f"{self._sheet.cell(name, bare[0])}, among percentages. Give every cell the sign.")
        signs = currencies(text)
        if signs.count() and len(others := (signs != (first := signs.drop_nulls()[0])).arg_true()):
            raise InputError(f"{self._sheet.cell(name, others[0])}, among amounts in {first}. Use one currency.")

    def _report_lookalikes(self, name: str, levels: list[str]) -> None:
        seen: dict[str, str] = {}
        for level in levels:
            if (other := seen.setdefault(fold(level).rstrip(".。") or level, level)) != level:
                self._notify(f"Column {name!r} has both {other!r} and {level!r}, which count as different levels.")
                return


def _without_numbers(values: pl.Series, missing: Collection[str]) -> pl.Series:
    """With null for stand-ins such as -999, however the cell spells them."""
    if not values.dtype.is_numeric() or not (numbers := numbers_among(missing)):
        return values
    return values.set(values.cast(float).is_in(numbers), None)
