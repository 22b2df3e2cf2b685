"""The functions that `export_python` copies into its result, beside the whole of `level_index`.

They may use only these imports and constants.
"""

import datetime
import decimal
import re
import zoneinfo
from typing import Any

from hornbeam.data.reading.level_index import LevelIndex, spelt_value

MISSING = float("nan")  # It is neither above nor below any threshold.


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def read_number(value: Any) -> float:
    if isinstance(value, str):
        value = spelt_value(value) if value.strip() else MISSING
    return float(value)


def read_boolean(value: Any) -> float:
    number = read_number(value)
    if number not in (0, 1, MISSING):
        raise ValueError("it is neither true nor false")
    return number


def read_duration(value: Any) -> float:
    """In seconds."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    whole, rest = divmod(value, datetime.timedelta(seconds=1))
    return whole + (rest.microseconds * 1000 + getattr(rest, "nanoseconds", 0)) / 1e9


def date_reader(zone: str | int | None) -> Any:
    """Gives microseconds since 1970 in UTC. A time without a zone is on this zone's clock: a name, or seconds east."""
    clock = zoneinfo.ZoneInfo(zone) if isinstance(zone, str) else datetime.timezone(datetime.timedelta(0, zone or 0))

    def read_date(value: Any) -> float:
        if isinstance(value, str) and not value.strip():
            return MISSING
        if not isinstance(value, datetime.datetime):
            text = str(value).strip()
            is_date_type = isinstance(value, (str, datetime.date)) or type(value).__name__ == "datetime64"
            # fromisoformat takes any character before the time, and would read 2025-03-09+08:00 as eight o'clock.
            if not (is_date_type and re.match(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}($|[Tt ])", text)):
                raise ValueError("it is not a date")
            value = datetime.datetime.fromisoformat(text)
        if zone is None and value.utcoffset():
            raise ValueError("it has a time zone, and the training times had none")
        wall = datetime.datetime.combine(value.date(), value.time()).replace(fold=0)
        offset: Any = clock.utcoffset(wall) if value.utcoffset() is None else value.utcoffset()
        return float((wall - datetime.datetime(1970, 1, 1) - offset) // datetime.timedelta(microseconds=1))

    return read_date


def level_reader(levels: list, ordered: bool) -> Any:
    """Gives the level that a value stands for, or its position if they are ordered."""
    index = LevelIndex(levels)

    def read_level(value: Any) -> Any:
        if isinstance(value, datetime.date):
            value = re.sub(r"(T00:00)?:00$", "", value.isoformat())
        value = value.item() if hasattr(value, "item") else value
        value = value.decode() if isinstance(value, bytes) else value
        if isinstance(value, (float, decimal.Decimal)):
            value = int(value) if float(value).is_integer() else float(value)
        position = index.find(value)
        if position is None:
            return MISSING if ordered else value
        return position if ordered else levels[position]

    return read_level


def or_missing(read: Any, words: list[str], numbers: list[float]) -> Any:
    """Adds the words and numbers that stood for a missing value in the training file."""

    def read_or_missing(value: Any) -> Any:
        is_code = value.strip() in words if isinstance(value, str) else value in numbers
        if is_code:
            return MISSING
        value = read(value)
        return MISSING if isinstance(value, float) and value in numbers else value

    return read_or_missing


def read_row(row: Any, readers: dict, nan_levels: dict) -> dict:
    """`nan_levels` has the levels, such as "NA", that pandas turns into NaN when it reads a file."""
    values = {}
    for name, read in readers.items():
        value = row[name]
        if name in nan_levels and value is not None and is_missing(value):
            value = nan_levels[name]
        try:
            values[name] = MISSING if is_missing(value) else read(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} cannot hold {value!r}.") from error
    return values


def follow(found: Any, row: dict) -> tuple:
    """A test gives the next test, or the node where the row ends or is shared, with what happens there."""
    while callable(found):
        found = found(row)
    return found


def average(trees: list, row: dict, width: int) -> list[float]:
    """A node has a tuple of values, or a list of (what follows, weight, total weight) among which the row is shared."""
    sums = [0.0] * width
    for tree in trees:
        waiting = [(tree, 1.0)]
        while waiting:
            start, share = waiting.pop()
            _, found = follow(start, row)
            if isinstance(found, list):
                waiting += [(part, share * weight / total) for part, weight, total in found]
            else:
                sums = [sums[at] + share * value for at, value in enumerate(found)]
    return [total / len(trees) for total in sums]


def with_exact_ties(shares: list[float], slack: float) -> list[float]:
    """Shares that miss the largest by mere rounding become equal to it, so that the first of them wins."""
    largest = max(shares)
    return [largest if share >= largest * slack else share for share in shares]


def cheapest(shares: list[float], costs: list[list[float]], slack: float) -> int:
    """The first column of `costs` that has the least expected cost."""
    expected = [sum(share * costs[true][said] for true, share in enumerate(shares)) for said in range(len(costs[0]))]
    return next((said for said, cost in enumerate(expected) if cost <= min(expected) * slack), 0)
