"""Dates and times as people write them: 2025-03-09, 9/3/25, 9 Mar 2025, 2025年3月9日 下午2:30."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

DATE_ORDERS = ("dmy", "mdy", "ymd")
CENTURY_TURN = 50  # a two-digit year below this is in the 2000s

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {"sept": 9} | {name[:end]: n for n, name in enumerate(_MONTHS, 1) for end in (3, None)}
_MONTH = rf"(?P<m>{'|'.join(_MONTH_NUMBERS)})\.?"
_DAY = "(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = "(?P<y>[0-9]{4}|[0-9]{2})"

# These leave no doubt about the order. A month without a day stands for its first.
_PLAIN_FORMS = (
    r"^(?P<y>[0-9]{4})[-/.] ?(?P<m>[0-9]{1,2})[-/.] ?(?P<d>[0-9]{1,2})\.?$",
    rf"^{_YEAR} ?[年년] ?(?P<m>[0-9]{{1,2}}) ?[月월](?: ?(?P<d>[0-9]{{1,2}}) ?[日号號일]?)?$",
    rf"^{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}$",
    rf"^{_MONTH}[-/ ](?:{_DAY}(?:, ?|[-/ ]))?(?P<y>[0-9]{{4}})$",
    rf"^{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<y>[0-9]{{2}})$",
    rf"^(?P<y>[0-9]{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?$",
    r"^(?P<y>(?:19|20)[0-9]{2})[-/](?P<m>[0-9]{2})(?P<d>)$",
    r"^(?P<y>(?:19|20)[0-9]{2})(?P<m>[0-9]{2})(?P<d>[0-9]{2})$",
)
_ORDERED_FORMS = {
    "dmy": rf"^(?P<d>[0-9]{{1,2}})[-/.] ?(?P<m>[0-9]{{1,2}})[-/.] ?{_YEAR}$",
    "mdy": rf"^(?P<m>[0-9]{{1,2}})[-/.] ?(?P<d>[0-9]{{1,2}})[-/.] ?{_YEAR}$",
    "ymd": r"^(?P<y>[0-9]{2})[-/.](?P<m>[0-9]{1,2})[-/.](?P<d>[0-9]{1,2})$",
}
_ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?$"
_SHORT_YEAR = r"^(?:[0-9]{1,2}[-/. ]?[0-9a-zA-Z]{1,9}[-/. ][0-9]{2}(?:$|[ T])|[0-9]{2}年)"
_VERSION = r"^(?:[0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{2}$"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?(?:星期|周)[一二三四五六日天]"
_CLOCK = (
    r"(?:^|[ t]|, |\b)(?P<before>[上下]午 ?)?(?P<hour>[0-9]{1,2})[:时](?P<minute>[0-5][0-9])分?"
    r"(?::?(?P<second>[0-5][0-9](?:[.,][0-9]+)?)秒?)? ?(?P<after>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-][0-9]{2}(?::?[0-9]{2})?)?$"
)
_DURATION = r"^(?P<hour>[0-9]{1,6}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?P<after>[ap]m)?$"


def date_readings(text: "pl.Series") -> dict[str, "pl.Series"]:
    """The cells read in each order of day, month and year, with null where that fails."""
    if text.count() and text.str.contains(_ISO_TIME).all():
        return {
            "": text.str.replace("T", " ", literal=True).str.to_datetime(
                "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
            )
        }
    distinct = text.unique()
    readings = _distinct_readings(distinct)
    return {order: text.replace_strict(distinct, read, return_dtype=read.dtype) for order, read in readings.items()}


def _distinct_readings(text: "pl.Series") -> dict[str, "pl.Series"]:
    import polars as pl

    text = text.str.normalize("NFKC").str.to_lowercase().str.replace(_WEEKDAY, "")
    has_clock = text.str.contains("[:时]").any()
    day_text = text.str.replace("([日号])([^ ])", "${1} ${2}") if has_clock else text
    clock = day_text.str.extract_groups(_CLOCK).struct.unnest() if has_clock else None
    day_text = day_text.str.replace(_CLOCK, "").str.strip_chars() if has_clock else text

    distinct = day_text.filter(~day_text.str.contains(_VERSION)).unique()
    plain = pl.Series([None] * len(distinct), dtype=pl.Date)
    for form in _PLAIN_FORMS:
        if plain.has_nulls() and distinct.str.contains(form).any():
            plain = plain.fill_null(_days(distinct, form))
    days = {"": plain}
    if plain.has_nulls() and distinct.str.contains(_ORDERED_FORMS["dmy"]).any():
        days = {order: plain.fill_null(_days(distinct, form)) for order, form in _ORDERED_FORMS.items()}
    readings = {order: day_text.replace_strict(distinct, read, default=None) for order, read in days.items()}
    return readings if clock is None else {order: _at_times(read, clock) for order, read in readings.items()}


def duration_readings(text: "pl.Series") -> dict[str, "pl.Series"]:
    """Hours, minutes and perhaps seconds: a time of day or a length of time."""
    return {"": _since_midnight(text.str.to_lowercase().str.extract_groups(_DURATION).struct.unnest())}


def short_years(text: "pl.Series") -> "pl.Series":
    """Which dates leave the century out."""
    return text.str.contains(_SHORT_YEAR)


def _days(text: "pl.Series", form: str) -> "pl.Series":
    import polars as pl

    year, month, day = pl.col("y"), pl.col("m"), pl.col("d")
    century = pl.when(year.str.len_bytes() == 4).then(pl.lit("")).when(year < str(CENTURY_TURN)).then(pl.lit("20"))
    month = month.replace({name: str(number) for name, number in _MONTH_NUMBERS.items()})
    iso = century.otherwise(pl.lit("19")) + year + "-" + month + "-" + day.fill_null("1").replace("", "1")
    return text.str.extract_groups(form).struct.unnest().select(iso.str.to_date("%Y-%m-%d", strict=False)).to_series()


def _since_midnight(clock: "pl.DataFrame") -> "pl.Series":
    import polars as pl

    half, hour = pl.coalesce(pl.col("^(before|after)$")), pl.col("hour").cast(int)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.str.contains("pm|下").cast(int))
    seconds = pl.col("second").str.replace(",", ".").cast(float).fill_null(0)
    microseconds = (hour * 60 + pl.col("minute").cast(int)) * 60_000_000 + (seconds * 1e6 + 1e-4).cast(int)
    return clock.select(microseconds.cast(pl.Duration("us"))).to_series()


def _at_times(days: "pl.Series", clock: "pl.DataFrame") -> "pl.Series":
    """The days with their times. If most have a zone those without one are unread, and the reverse."""
    import polars as pl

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
