"""Instants and durations as numbers, and time zones by name."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

EPOCH = datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000  # in microseconds

# Two days inside Python's years 1 to 9999, which leaves room for any zone's offset.
_EARLIEST = (datetime.min - EPOCH) // MICROSECOND + 2 * DAY
_LATEST = (datetime.max - EPOCH) // MICROSECOND - 2 * DAY
_OFFSET = re.compile(r"([+-])([0-9]{2}):?([0-5][0-9])")
_FIXED_ZONE = re.compile(r"Etc/GMT([+-]1?[0-9])")


def zone_named(name: str) -> tzinfo:
    """The zone for an IANA name or an offset such as +08:00. Raises ValueError if there is none."""
    if name in ("UTC", "Etc/UTC"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-span if offset[1] == "-" else span)
    if fixed := _FIXED_ZONE.fullmatch(name):  # Polars' name for an offset, whose sign is reversed
        return timezone(timedelta(hours=-int(fixed[1])))
    try:
        return ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise ValueError(f"unknown time zone {name!r}") from None


def name_of_zone(zone: tzinfo) -> str:
    """The name of a zoneinfo, pytz, dateutil or fixed zone; UTC for one that has no name."""
    _, _, file_name = getattr(zone, "_filename", "").partition("zoneinfo/")
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None) or file_name:
        return str(name)
    minutes = (zone.utcoffset(None) or timedelta()) // timedelta(minutes=1)
    hours, past = divmod(abs(minutes), 60)
    return f"{'-' if minutes < 0 else '+'}{hours:02}:{past:02}" if minutes else "UTC"


def to_datetime(microseconds: float, zone: str | None) -> datetime:
    """The instant in the zone, or naive if there is none; held to the years that Python can show."""
    if zone is None:
        first, last = _EARLIEST - 2 * DAY, _LATEST + 2 * DAY
        return EPOCH + int(min(max(microseconds, first), last) // 1) * MICROSECOND
    return (UTC_EPOCH + _within_range(microseconds)).astimezone(zone_named(zone))


def to_microseconds(instants: np.ndarray) -> np.ndarray:
    """A datetime64 array as int64 microseconds, rounded down, with 0 for NaT."""
    return np.where(np.isnat(instants), 0, instants.astype("M8[us]", copy=False).view(np.int64))


def to_seconds(durations: np.ndarray) -> np.ndarray:
    """A timedelta64 array as float64 seconds, the same from every unit, with NaN for NaT."""
    second = np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(durations, second)
        return whole + rest / second


def utc_to_wall_clock(microseconds: np.ndarray, zone: str) -> np.ndarray:
    info = zone_named(zone)
    return microseconds + _offsets(microseconds, lambda since: (UTC_EPOCH + since).astimezone(info))


def wall_clock_to_utc(microseconds: np.ndarray, zone: str) -> np.ndarray:
    """A time that the clocks repeat or skip takes the offset from before the change."""
    info = zone_named(zone)
    return microseconds - _offsets(microseconds, lambda since: (EPOCH + since).replace(tzinfo=info))


def _within_range(microseconds: float) -> timedelta:
    return int(min(max(microseconds, _EARLIEST), _LATEST) // 1) * MICROSECOND


def _offsets(microseconds: np.ndarray, locate: Callable[[timedelta], datetime]) -> np.ndarray:
    """The zone's offset at each time, looked up by the day except on days when the clocks change."""

    def look_up(times: np.ndarray) -> np.ndarray:
        spans = (locate(_within_range(time)).utcoffset() or timedelta() for time in times.tolist())
        return np.array([span // MICROSECOND for span in spans], np.int64)

    days, day_of_row = np.unique(microseconds // DAY, return_inverse=True)
    at_start = look_up(days * DAY)
    offsets = at_start[day_of_row]
    changing = (at_start != look_up(days * DAY + DAY - 1))[day_of_row]
    offsets[changing] = look_up(microseconds[changing])
    return offsets
