"""A column of text as dates or durations. It gives what `date_text` gives for each cell."""

import polars as pl

from hornbeam.data.reading.date_text import CLOCK, DATE_ORDERS, DAY_BEFORE_CLOCK, DURATION, WEEKDAY, read_day

_ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?$"
_SHORT_YEAR = r"^(?:[0-9]{1,2}[-/. ]?[0-9a-zA-Z]{1,9}[-/. ][0-9]{2}(?:$|[ T])|[0-9]{2}年)"


def date_readings(text: pl.Series) -> dict[str, pl.Series]:
    """The cells read in each order of day, month and year, with null where that fails."""
    if text.count() and text.str.contains(_ISO_TIME).all():
        spaced = text.str.replace("T", " ", literal=True)
        return {"": spaced.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)}
    distinct = text.unique()
    readings = _distinct_readings(distinct)
    return {order: text.replace_strict(distinct, read, return_dtype=read.dtype) for order, read in readings.items()}


def _distinct_readings(text: pl.Series) -> dict[str, pl.Series]:
    text = text.str.normalize("NFKC").str.to_lowercase().str.replace(WEEKDAY, "")
    clock = None
    if text.str.contains("[:时]").any():
        text = text.str.replace(DAY_BEFORE_CLOCK, "${1} ${2}")
        clock = text.str.extract_groups(CLOCK).struct.unnest()
        text = text.str.replace(CLOCK, "").str.strip_chars()

    distinct = text.drop_nulls().unique()  # Even a long column has few different days.
    days = [read_day(cell) for cell in distinct]
    # Where every cell ends in one digit, as in 10.2.3, they are versions or codes, not year-first dates.
    may_be_ordered = distinct.str.contains("[0-9]{2}$").any()
    order_matters = may_be_ordered and any(len(set(map(day.get, DATE_ORDERS))) > 1 for day in days)
    readings = {}
    for order in DATE_ORDERS if order_matters else ("",):
        in_order = pl.Series([day.get(order or "dmy") for day in days], dtype=pl.Date)
        dates = text.replace_strict(distinct, in_order, default=None, return_dtype=pl.Date)
        readings[order] = dates if clock is None else _at_times(dates, clock)
    return readings


def duration_readings(text: pl.Series) -> dict[str, pl.Series]:
    """Hours, minutes and perhaps seconds: a time of day or a length of time."""
    clock = text.str.to_lowercase().str.extract_groups(DURATION).struct.unnest()
    lengths = _since_midnight(clock)
    return {"": lengths.zip_with(clock["sign"].is_null(), -lengths)}


def short_years(text: pl.Series) -> pl.Series:
    """Which dates leave the century out."""
    return text.str.contains(_SHORT_YEAR)


def _since_midnight(clock: pl.DataFrame) -> pl.Series:
    half = pl.coalesce(pl.col("^(before|after)$"))
    hour = pl.col("hour").cast(int)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.str.contains("pm|下").cast(int))
    seconds = pl.col("second").str.replace(",", ".").cast(float).fill_null(0)
    microseconds = (hour * 60 + pl.col("minute").cast(int)) * 60_000_000 + (seconds * 1e6 + 1e-4).cast(int)
    return clock.select(microseconds.cast(pl.Duration("us"))).to_series()


def _at_times(days: pl.Series, clock: pl.DataFrame) -> pl.Series:
    """The days with their times. If most have a zone those without one are unread, and the reverse."""
    times = days.cast(pl.Datetime("us")) + _since_midnight(clock).fill_null(strategy="zero")
    zones = clock["zone"]
    is_zoned = 2 * zones.count() > times.count()
    times = times.set((zones.is_null() == is_zoned) | (clock["hour"].cast(int) > 24).fill_null(False), None)
    if not is_zoned:
        return times
    digits = zones.str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(int)
    minutes = (digits // 100 * 60 + digits % 100) * (1 - 2 * zones.str.contains("-").cast(int))
    times = (times - (minutes * 60_000_000).cast(pl.Duration("us"))).dt.replace_time_zone("UTC")
    offsets = minutes.drop_nulls().unique().to_list()
    if len(offsets) == 1 and offsets[0] and offsets[0] in range(-12 * 60, 14 * 60 + 1, 60):
        return times.dt.convert_time_zone(f"Etc/GMT{-offsets[0] // 60:+}")  # These names have the sign reversed.
    return times
