"""What kind a training column is, and its encoding."""

import math
import reprlib
from collections import Counter

import numpy as np

from hornbeam.data.limits import check_level_count
from hornbeam.data.reading.cells import CellError, Cells, Coded, Numbers, Times
from hornbeam.data.reading.dates import DAY, to_microseconds, to_seconds, utc_to_wall_clock, zone_named
from hornbeam.data.reading.objects import Family, as_coded, as_level, family_of
from hornbeam.data.schema import Column, Kind

IDENTIFIER_MIN_ROWS = 50
IDENTIFIER_MIN_VALUES = 10  # a nearly empty column has had no chance to repeat
IDENTIFIER_DISTINCT_PERCENT = 90


def learn_column(name: str, cells: Cells, as_category: bool) -> tuple[Column, np.ndarray | None]:
    """The column and its encoded values; None for an identifier's."""
    if as_category or isinstance(cells, Coded):
        return _learn_levels(name, as_coded(cells), as_category)
    if isinstance(cells, Times):
        return _learn_times(name, cells)
    reals = cells.reals()
    if may_round(cells.values):
        _refuse_merging(cells, reals, "Subtract a common offset, or name it in categorical_features.")
    return Column(name, Kind.BOOLEAN if cells.values.dtype.kind == "b" else Kind.NUMBER), reals


def are_identifiers(n_rows: int, n_present: int, n_distinct: int) -> bool:
    """Whether a column's values hardly repeat."""
    is_long = n_rows >= IDENTIFIER_MIN_ROWS and n_present >= IDENTIFIER_MIN_VALUES
    return is_long and 100 * n_distinct > IDENTIFIER_DISTINCT_PERCENT * n_present


def may_round(values: np.ndarray) -> bool:
    """Whether float64 might not hold all of these numbers exactly."""
    dtype = values.dtype
    if dtype.kind == "f":
        return dtype.itemsize > 8
    if dtype.kind == "O":
        return True
    if dtype.itemsize < 8:
        return False
    # One pass settles the common case of small numbers with no sign.
    if 0 <= np.bitwise_or.reduce(values, axis=None) < 2**53:
        return False
    return bool(values.min() < -(2**53) or values.max() > 2**53)


def _refuse_merging(cells: Numbers | Times, encoded: np.ndarray, advice: str) -> None:
    present = cells.present()
    exact = cells.values[present]
    order = np.argsort(exact)
    exact = exact[order]
    rounded = encoded[present][order].astype(np.float64)
    merged = np.flatnonzero((rounded[1:] == rounded[:-1]) & (exact[1:] != exact[:-1]))
    if len(merged):
        low, high = exact[merged[0]], exact[merged[0] + 1]
        raise CellError(f"holds {low!s} and {high!s}, which are too close to be told apart. {advice}")


def _learn_times(name: str, cells: Times) -> tuple[Column, np.ndarray]:
    present = cells.present()
    advice = "Round the column to a coarser unit, or pass it as a number counted from a nearby start."
    if cells.are_durations:
        seconds = to_seconds(cells.values)
        if np.abs(cells.values[present].view(np.int64)).max(initial=0) > 2**51:
            _refuse_merging(cells, seconds, advice)
        return Column(name, Kind.NUMBER, is_duration=True), seconds

    microseconds = to_microseconds(cells.values)
    encoded = np.where(present, microseconds, np.nan)
    if may_round(microseconds) or _has_fractions_of_microseconds(cells.values[present]):
        _refuse_merging(cells, encoded, advice)
    wall_clock = microseconds[present]
    if cells.zone is not None:
        try:
            zone_named(cells.zone)
        except ValueError:
            raise CellError(f"has the unknown time zone {cells.zone!r}.") from None
        # A few rows usually show a time of day, which saves looking up every day's offset.
        few = utc_to_wall_clock(wall_clock[:16], cells.zone)
        wall_clock = few if (few % DAY).any() else utc_to_wall_clock(wall_clock, cells.zone)
    return Column(name, Kind.DATE, zone=cells.zone, has_time=bool((wall_clock % DAY).any())), encoded


def _has_fractions_of_microseconds(instants: np.ndarray) -> bool:
    is_finer = np.datetime_data(instants.dtype)[0] in ("ns", "ps", "fs", "as")
    return is_finer and bool((instants.astype("M8[us]") != instants).any())


def _learn_levels(name: str, cells: Coded, as_category: bool) -> tuple[Column, np.ndarray | None]:
    ordered = cells.ordered and not as_category
    values = cells.values if ordered else cells.used_values()
    if not (as_category or cells.declared):
        _refuse_mixture(cells)
    per_value = [as_level(value) for value in values]
    levels = [level for level in dict.fromkeys(per_value) if level is not None]
    if not (ordered or as_category) and _is_identifier(cells, len(levels)):
        return Column(name, Kind.IDENTIFIER), None
    check_level_count(name, len(levels))
    if math.inf in levels or -math.inf in levels:
        raise CellError("holds infinity, which cannot be used in training.")
    if not (ordered or cells.keeps_order):
        levels.sort(key=lambda level: (isinstance(level, str), level))
    position_of = {level: position for position, level in enumerate(levels)}
    codes = cells.positions([None if level is None else position_of[level] for level in per_value])
    return Column(name, Kind.ORDERED if ordered else Kind.CATEGORY, tuple(levels)), codes


def _is_identifier(cells: Coded, n_levels: int) -> bool:
    if len(cells.codes) < IDENTIFIER_MIN_ROWS or _families(cells) != {Family.TEXT}:
        return False
    n_present = np.count_nonzero(cells.present() if None in cells.values else cells.codes >= 0)
    return are_identifiers(len(cells.codes), int(n_present), n_levels)


def _families(cells: Coded) -> set[Family]:
    return set(map(family_of, set(map(type, cells.values)))) - {Family.MISSING}


def _refuse_mixture(cells: Coded) -> None:
    """A stray word must not turn a column of numbers into categories unnoticed."""
    if len(_families(cells)) < 2:
        return
    families = [family_of(type(value)) for value in cells.values]
    rows_of_family: Counter[Family] = Counter()
    for family, count in zip(families, cells.counts().tolist(), strict=True):
        rows_of_family[family] += count
    del rows_of_family[Family.MISSING]
    ranking = rows_of_family.most_common()
    usual = families.index(ranking[0][0])
    stray = families.index(ranking[-1][0])
    raise CellError(
        f"holds {reprlib.repr(cells.values[stray])} in row {np.argmax(cells.codes == stray)}, among values "
        f"such as {reprlib.repr(cells.values[usual])}. "
        "Correct it, or name the column in categorical_features."
    )
