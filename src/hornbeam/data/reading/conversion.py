"""A column that arrives at prediction, read as the kind that it had in training."""

import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from hornbeam.data.reading.cells import CellError, Cells, Coded, Numbers, Times
from hornbeam.data.reading.date_text import read_date, read_duration
from hornbeam.data.reading.dates import to_microseconds, to_seconds, utc_to_wall_clock, wall_clock_to_utc
from hornbeam.data.reading.matching import numbers_among, spelt_value
from hornbeam.data.reading.missing_words import MISSING_WORDS, PANDAS_MISSING_WORDS, SPREADSHEET_ERRORS
from hornbeam.data.reading.number_text import read_number
from hornbeam.data.reading.objects import Family, as_coded, as_level, family_of, from_objects
from hornbeam.data.schema import Column, Kind, Level
from hornbeam.errors import HornbeamWarning

# Python takes any character between a date and its time, and so reads 2025-03-09+08:00 as eight o'clock.
_ISO_START = re.compile(r"\s*[0-9]{4}-?(?:[0-9]{2}-?[0-9]{2}|W[0-9]{2}-?[0-9]?)(?:$|[Tt\s])")


def convert_column(column: Column, cells: Cells) -> np.ndarray:
    if column.kind not in (Kind.CATEGORY, Kind.ORDERED):
        if isinstance(cells, Coded):
            cells = _with_text_read(column, cells)
        if column.kind is Kind.DATE:
            return _to_dates(column, cells)
        if column.kind is Kind.BOOLEAN:
            return _to_booleans(cells)
        numbers = _to_durations(cells) if column.is_duration else _to_numbers(cells, "numbers")
        return np.where(np.isin(numbers, numbers_among(column.missing)), np.nan, numbers) if column.missing else numbers
    coded, positions = find_levels(column, cells)
    if column.kind is Kind.ORDERED:
        positions = [None if position == len(column.levels) else position for position in positions]
    return coded.positions(positions)


def unseen_in_column(column: Column, cells: Cells) -> dict[Level, int]:
    coded, positions = find_levels(column, cells)
    unseen = [code for code, position in enumerate(positions) if position == len(column.levels)]
    if not unseen:
        return {}
    rows = np.bincount(coded.codes + 1, minlength=len(positions) + 1)[1:]
    found = Counter[Any]()
    for code in unseen:
        found[as_level(coded.values[code])] += int(rows[code])
    return dict((+found).most_common())


def find_levels(column: Column, cells: Cells) -> tuple[Coded, list[int | None]]:
    """The level of each coded value: None if it is missing, and len(levels) if it is unseen."""
    index = column.level_index
    unseen = len(column.levels)
    if unseen and not _could_be_levels(column, cells):
        # Someone else's codes for the levels, say: all would be unseen, and every answer quietly wrong.
        _refuse_any(cells, cells.present(), f"levels such as {reprlib.repr(column.levels[0])}")
    coded = as_coded(with_lost_level(column, cells))
    if len(coded.codes) < len(coded.values):
        per_row = [None if code < 0 else coded.values[code] for code in coded.codes.tolist()]
        coded = Coded(np.arange(len(per_row)), per_row)
    positions: list[int | None] = []
    for value in coded.values:
        level = as_level(value)
        if column.missing and str(level).strip() in (*column.missing, *SPREADSHEET_ERRORS):
            level = None
        position = None if level is None else index.find(level)
        if position is None and level is not None and index.fits_several(level):
            raise CellError(f"holds the number {level}, which fits several of its levels. Read the column as text.")
        positions.append(unseen if position is None and level is not None else position)
    return coded, positions


def with_lost_level(column: Column, cells: Cells) -> Cells:
    """pandas reads levels such as NA and None as NaN. This puts the level back, if NaN can mean nothing else."""
    if not (column.pandas_missing_levels and cells.may_be_from_pandas) or (is_present := cells.present()).all():
        return cells
    coded = as_coded(cells)
    if not PANDAS_MISSING_WORDS.isdisjoint(coded.used_values()):
        return cells  # Whatever read this column kept such words, so its missing values are real.
    if column.nan_level is not None:
        return Coded(np.where(is_present, coded.codes, len(coded.values)), [*coded.values, column.nan_level])
    warnings.warn(
        f"Column {column.name!r} has the level {column.pandas_missing_levels[0]!r}, which pandas reads as NaN, and "
        "the NaN here is taken as missing. To keep the two apart, read the file with hornbeam.read_table, or give "
        "pandas keep_default_na=False.",
        HornbeamWarning,
        stacklevel=2,
    )
    return cells


def _with_text_read(column: Column, cells: Coded) -> Coded:
    """The cells, with text such as "1,234.5", "9/3/2025" or "?" read as in a file. Other text stays, to be refused."""
    values = list(cells.used_values())
    texts = {code: value.strip() for code, value in enumerate(values) if isinstance(value, str)}
    plain = _iso_date if column.kind is Kind.DATE else spelt_value
    is_plain = not (column.is_duration or column.missing or column.spelling == ",")
    if not texts or (is_plain and all(plain(text) is not None for text in texts.values())):
        return cells
    readings = {}
    for code, text in texts.items():
        if text in column.missing or text.lower() in MISSING_WORDS:
            values[code] = None
        elif by_way := _read_cell(column, text):
            readings[code] = by_way
    way = _choose_way(column, readings, texts)
    for code, by_way in readings.items():
        values[code] = by_way.get(way, texts[code])
    return replace(cells, values=values)


def _read_cell(column: Column, text: str) -> dict[str, Any]:
    """The cell's value under each decimal mark or date order that fits it."""
    if column.kind is Kind.DATE:
        return read_date(text)
    if column.is_duration:
        duration = read_duration(text)
        return {} if duration is None else {"": duration}
    return read_number(text)


def _choose_way(column: Column, readings: dict[int, dict[str, Any]], texts: dict[int, str]) -> str:
    """The decimal mark or date order that fits the most cells. The training file's settles a tie."""
    n_fitting = Counter(way for by_way in readings.values() for way in by_way)
    ways = [way for way, count in n_fitting.items() if count == max(n_fitting.values())]
    if column.spelling in ways:
        return column.spelling
    for code, by_way in readings.items():
        is_in_doubt = len(set(map(by_way.get, ways))) > 1
        if is_in_doubt and (column.kind is Kind.DATE or "," in texts[code]):
            raise CellError(f"holds {texts[code]!r}, which can be read in more than one way. Convert the column first.")
    return "." if "." in ways else next(iter(ways), "")


def _could_be_levels(column: Column, cells: Cells) -> bool:
    if isinstance(cells, Coded):
        are_numbers = all(family_of(type(value)) is Family.NUMBER for value in cells.values)
        return not are_numbers or column.level_index.takes_numbers
    if isinstance(cells, Numbers) or cells.are_durations:
        return column.level_index.takes_numbers
    moments = (_iso_date(level) for level in column.levels if isinstance(level, str))
    return any(moment and (moment.tzinfo is None) == (cells.zone is None) for moment in moments)


def _to_numbers(cells: Cells, trained: str) -> np.ndarray:
    if isinstance(cells, Numbers):
        return cells.reals()
    if isinstance(cells, Times):
        return _all_missing(cells, trained)
    parsed = _parse(cells, (Family.NUMBER, Family.BOOLEAN), spelt_value, trained)
    return cells.spread(_to_numbers(parsed, trained).astype(np.float64), np.nan) if parsed else _nans(cells)


def _to_booleans(cells: Cells) -> np.ndarray:
    reals = _to_numbers(cells, "true and false")
    if reals.dtype.kind != "b":
        _refuse_any(cells, (reals != 0) & (reals != 1) & (reals == reals), "true and false")
    return reals


def _to_durations(cells: Cells) -> np.ndarray:
    if isinstance(cells, Coded):
        parsed = _parse(cells, (Family.DURATION,), lambda text: None, "durations")
        return cells.spread(_to_durations(parsed), np.nan) if parsed else _nans(cells)
    if isinstance(cells, Times) and cells.are_durations:
        return to_seconds(cells.values)
    return _all_missing(cells, "durations")


def _to_dates(column: Column, cells: Cells) -> np.ndarray:
    if isinstance(cells, Coded):
        parsed = _parse(cells, (Family.INSTANT,), _iso_date, "dates, which as text must read like 2025-03-09")
        return cells.spread(_to_dates(column, parsed), np.nan) if parsed else _nans(cells)
    if isinstance(cells, Numbers) or cells.are_durations:
        return _all_missing(cells, "dates")
    microseconds = to_microseconds(cells.values)
    present = cells.present()
    if cells.zone is None and column.zone is not None:
        microseconds = wall_clock_to_utc(microseconds, column.zone)
    elif cells.zone is not None and column.zone is None:
        instants = microseconds[present]
        if cells.mixed_zones or (utc_to_wall_clock(instants, cells.zone) != instants).any():
            raise CellError(
                "has a time zone, but had none in training, so its times could be read in "
                "two ways. Convert it to the zone that the training times were in, then drop the zone."
            )
    return np.where(present, microseconds, np.nan)


def _iso_date(text: str) -> datetime | None:
    if not _ISO_START.match(text):
        return None
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        return None


def _parse(cells: Coded, families: tuple[Family, ...], from_text: Callable[[str], Any], trained: str) -> Cells | None:
    """The coded values, one entry each, as the wanted families; None if all are missing."""
    parsed = []
    for code, value in enumerate(cells.used_values()):
        if family_of(type(value)) not in families and value is not None:
            level = as_level(value)
            is_text = family_of(type(value)) is Family.TEXT
            value = from_text(str(level)) if is_text else None
            if value is None and level is not None and str(level).strip():
                _refuse_any(cells, cells.codes == code, trained)
        parsed.append(value)
    result = from_objects(parsed)
    return None if isinstance(result, Coded) else result


def _nans(cells: Cells) -> np.ndarray:
    return np.full(len(cells.codes if isinstance(cells, Coded) else cells.values), np.nan)


def _all_missing(cells: Cells, trained: str) -> np.ndarray:
    """A column of the wrong type will do if it holds nothing, since then its type means nothing."""
    _refuse_any(cells, cells.present(), trained)
    return _nans(cells)


def _refuse_any(cells: Cells, is_wrong: np.ndarray, trained: str) -> None:
    if is_wrong.any():
        row = int(is_wrong.argmax())
        value = cells.values[cells.codes[row] if isinstance(cells, Coded) else row]
        shown = reprlib.repr(value) if isinstance(value, str) else str(value)
        raise CellError(f"holds {shown} in row {row}, but in training it held {trained}.")
