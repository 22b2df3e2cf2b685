"""Columns of Python objects and NumPy values, sorted into numbers, times and coded values."""

import reprlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from itertools import count
from numbers import Complex, Real
from typing import Any

import numpy as np

from hornbeam.data.reading.cells import CellError, Cells, CellTypeError, Coded, Numbers, Times
from hornbeam.data.reading.dates import EPOCH, MICROSECOND, UTC_EPOCH, name_of_zone, to_microseconds, to_seconds
from hornbeam.data.reading.matching import Level

_NOT_A_TIME = np.iinfo(np.int64).min
_MANY_ROWS = 2000


class Family(Enum):
    MISSING = auto()
    BOOLEAN = auto()
    NUMBER = auto()
    TEXT = auto()
    INSTANT = auto()
    DURATION = auto()
    COMPLEX = auto()
    OTHER = auto()


# In order: a timedelta64 is also an integer, and so is a bool.
_FAMILY_OF_BASE: tuple[tuple[Any, Family], ...] = (
    (str | bytes, Family.TEXT),
    (bool | np.bool_, Family.BOOLEAN),
    (timedelta | time | np.timedelta64, Family.DURATION),
    (date | np.datetime64, Family.INSTANT),
    (Real | Decimal, Family.NUMBER),
    (Complex, Family.COMPLEX),
)
# By name, so that their libraries need not be imported.
_FAMILY_OF_NAME = {
    **dict.fromkeys(("NoneType", "NAType", "NaTType", "MaskedConstant"), Family.MISSING),
    **dict.fromkeys(("Interval", "Period", "UUID"), Family.TEXT),
}


def _family_of(cell_type: type) -> Family:
    bases = (family for base, family in _FAMILY_OF_BASE if issubclass(cell_type, base))
    return _FAMILY_OF_NAME.get(cell_type.__name__) or next(bases, Family.OTHER)


family_of: Callable[[type], Family] = lru_cache(maxsize=256)(_family_of)


def from_numpy(array: np.ndarray) -> Cells:
    """A 1-D array of any dtype, masked or not."""
    kind = array.dtype.kind
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        missing = np.ma.getmaskarray(array)
        if kind in "biuf":
            return Numbers(np.asarray(array.data), missing)
        if kind in "mM":
            return from_numpy(np.where(missing, array.dtype.type("NaT"), array.data))
        return from_objects(array.tolist())
    if kind in "biuf":
        return Numbers(array)
    if is_long_text(array) and shares_objects(array):
        return _from_shared_objects(array)
    if kind not in "mM":
        return from_objects(array.tolist())
    if kind == "m" and np.datetime_data(array.dtype)[0] in "YM":
        raise CellError("holds durations in months or years, which have no fixed length.")
    return Times(array.astype(array.dtype.newbyteorder("="), copy=False))


def is_long_text(array: np.ndarray) -> bool:
    """Whether an array of objects is long and seems to be text, so that a faster reader is worth trying."""
    return array.dtype.kind == "O" and len(array) >= _MANY_ROWS and str in map(type, array[:100])


def shares_objects(array: np.ndarray) -> bool:
    return len(set(map(id, array[:_MANY_ROWS]))) < _MANY_ROWS // 2


def _from_shared_objects(array: np.ndarray) -> Cells:
    """Text whose rows mostly share a few string objects, as file readers leave it: each is read once."""
    addresses = np.frombuffer(array.tobytes(), np.uintp)
    slots = (addresses * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(48)).view(np.int64)
    row_of_slot = np.zeros(2**16, np.intp)
    rows = np.arange(len(array))
    row_of_slot[slots] = rows
    # Each row's stand-in holds the same object: the one in its slot, or itself after a collision.
    stand_ins = row_of_slot.take(slots)
    np.copyto(stand_ins, rows, where=addresses.take(stand_ins) != addresses)
    kept = np.flatnonzero(stand_ins == rows)
    try:
        coded = as_coded(from_objects(array[kept].tolist()))
    except CellError:
        return from_objects(array.tolist())  # fails again, with the right row number
    rows[kept] = coded.codes
    return replace(coded, codes=rows.take(stand_ins))


def from_objects(values: Sequence[Any]) -> Cells:
    types = set(map(type, values))
    if types == {float}:
        return Numbers(np.array(values, np.float64))
    if types == {str}:
        return _factorize(values)
    families = set(map(family_of, types))
    if Family.OTHER in families or Family.COMPLEX in families:
        raise _unusable(values)
    if Family.TEXT in families:
        # The masked constant cannot be hashed.
        is_masked = any(issubclass(cell_type, np.ndarray) for cell_type in types)
        coded = _factorize(_with_none(values) if is_masked else values)
        has_nan = any(isinstance(value, float) and value != value for value in coded.values)
        return Coded(coded.codes, _with_none(coded.values), may_be_from_pandas=has_nan)

    has_nan = float in types
    if types != {int}:
        values = _with_none(values)
        types = set(map(type, values)) - {type(None)}
        families = set(map(family_of, types))
    if families == {Family.INSTANT}:
        return _from_instants(values)
    if families == {Family.DURATION}:
        return Times(_from_nanoseconds([None if value is None else _length(value) for value in values], "m"))
    if families and families <= {Family.BOOLEAN, Family.NUMBER}:
        return _from_numbers(values, types)
    return replace(_factorize(values), may_be_from_pandas=has_nan)


def as_level(value: Any) -> Level | None:
    """A value as the plain Python value that stands for it among levels."""
    if value is None or type(value) in (str, int, bool):
        return value
    family = family_of(type(value))
    if family is Family.BOOLEAN:
        return bool(value)
    if family is Family.NUMBER:
        if value != value:
            return None
        return int(value) if abs(value) != np.inf and value == int(value) else float(value)
    if family is Family.TEXT:
        return _as_text(value)
    return None if family is Family.MISSING else as_coded(from_objects([value])).values[0]


def as_coded(cells: Cells) -> Coded:
    """Any column as coded values. Instants become ISO 8601 text, and durations seconds."""
    if isinstance(cells, Coded):
        return cells
    present = cells.present()
    if isinstance(cells, Numbers) and len(present) >= _MANY_ROWS and (coded := _as_own_codes(cells, present)):
        return coded
    distinct, inverse = np.unique(cells.values[present], return_inverse=True)
    codes = np.full(len(present), -1)
    codes[present] = inverse
    if isinstance(cells, Numbers):
        return Coded(codes, distinct.tolist())
    if cells.are_durations:
        return Coded(codes, to_seconds(distinct).tolist())
    instants = to_microseconds(distinct).view("M8[us]")
    if cells.zone is None:
        return Coded(codes, np.datetime_as_string(instants, "auto").tolist())
    return Coded(codes, np.datetime_as_string(instants, "auto", "UTC").tolist())


def _as_own_codes(cells: Numbers, present: np.ndarray) -> Coded | None:
    """Small whole numbers, which need no sorting; None for any others."""
    values = np.where(present, cells.values, np.int8(-1))
    if values.dtype.kind not in "if" or not values.min() >= -1 or not values.max() < _MANY_ROWS:
        return None
    codes = values.astype(np.intp)
    if (codes != values).any() or ((codes >= 0) != present).any():
        return None
    return Coded(codes, range(codes.max() + 1), declared=True)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # the characters, whatever a subclass prints
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError:
        raise CellError(f"holds {reprlib.repr(value)}, which is not UTF-8. Decode it first.") from None


def _with_none(values: Sequence[Any]) -> list[Any]:
    """The values with None for every spelling of missing."""
    missing_types = {cell_type for cell_type in set(map(type, values)) if family_of(cell_type) is Family.MISSING}
    return [None if type(value) in missing_types or value != value else value for value in values]


def _factorize(values: Sequence[Any]) -> Coded:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    return Coded(np.fromiter(map(code_of.__getitem__, values), np.intp, len(values)), list(code_of))


def _from_numbers(values: Sequence[Any], types: set[type]) -> Numbers:
    missing = None
    if None in values:
        missing = np.array([value is None for value in values])
        values = [False if value is None else value for value in values]
    if types <= {bool, np.bool_}:
        return Numbers(np.array(values, bool), missing)
    array = np.array(values)
    # Beside floats, NumPy has already rounded large integers.
    if array.dtype.kind == "f" and not (np.abs(array) < np.float64(2**53)).all():
        array = np.array([as_level(value) for value in values], object)
    return Numbers(array, missing)


def _from_instants(values: Sequence[Any]) -> Times:
    zones = {id(zone := getattr(value, "tzinfo", None)): zone for value in values if value is not None}
    names = {None if zone is None else name_of_zone(zone) for zone in zones.values()}
    if None in names and len(names) > 1:
        raise CellError("mixes times that have a zone with times that have none.")
    ticks = [None if value is None else _since_epoch(value) for value in values]
    instants = _from_nanoseconds(ticks, "M")
    return Times(instants, names.pop()) if len(names) == 1 else Times(instants, "UTC", mixed_zones=True)


def _since_epoch(value: Any) -> int:
    """In nanoseconds."""
    if isinstance(value, np.datetime64):
        return _length(value - np.datetime64(0, "D"))
    if not isinstance(value, datetime):
        return _length(value - EPOCH.date())
    if hasattr(value, "to_datetime64"):
        return _since_epoch(value.to_datetime64())
    return _length(value - EPOCH if value.tzinfo is None else value - UTC_EPOCH)


def _length(value: Any) -> int:
    """A duration, or a time of day since midnight, in nanoseconds."""
    if isinstance(value, np.timedelta64):
        from_numpy(np.array([value]))  # refuses months and years
        whole, rest = divmod(value, np.timedelta64(1, "s"))
        return int(whole) * 10**9 + int(rest // np.timedelta64(1, "ns"))
    if isinstance(value, time):
        value = datetime.combine(EPOCH, value, UTC) - UTC_EPOCH
    return int(value // MICROSECOND) * 1000 + getattr(value, "nanoseconds", 0)


def _from_nanoseconds(ticks: list[int | None], kind: str) -> np.ndarray:
    unit, size = ("ns", 1) if any(tick and tick % 1000 for tick in ticks) else ("us", 1000)
    try:
        counts = np.array([_NOT_A_TIME if tick is None else tick // size for tick in ticks], np.int64)
    except OverflowError:
        raise CellError(f"holds a time that is too far off to count in {unit}.") from None
    return counts.view(f"{kind}8[{unit}]")


def _unusable(values: Sequence[Any]) -> CellError:
    row, value = next(
        (row, value) for row, value in enumerate(values) if family_of(type(value)) in (Family.OTHER, Family.COMPLEX)
    )
    found = f"holds {reprlib.repr(value)} in row {row}"
    if family_of(type(value)) is Family.COMPLEX:
        return CellError(f"{found}. Complex data not supported.")
    return CellTypeError(
        f"{found}: each cell of the argument must be a string, a number, a boolean or a date, "
        f"not {type(value).__name__}."
    )
