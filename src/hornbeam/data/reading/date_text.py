"""Dates and times as people write them: 2025-03-09, 9/3/25, 9 Mar 2025, 2025年3月9日 下午2:30.

The functions here read one cell, and need no Polars, which cannot run in a forked process.
tables/text/dates.py reads whole columns with the same patterns.
"""

import re
import unicodedata
from datetime import date, datetime, timedelta, timezone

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
_THREE_NUMBERS = re.compile(r"([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{1,2})")  # in any order
_VERSION = re.compile(r"(?:[0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{2}")  # such as 1.10.12
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?(?:星期|周)[一二三四五六日天]"
CLOCK = (
    r"(?:^|[ t]|, |\b)(?P<before>[上下]午 ?)?(?P<hour>[0-9]{1,2})[:时](?P<minute>[0-5][0-9])分?"
    r"(?::?(?P<second>[0-5][0-9](?:[.,][0-9]+)?)秒?)? ?(?P<after>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-][0-9]{2}(?::?[0-9]{2})?)?$"
)
DURATION = (
    r"^(?P<sign>[-−])?(?P<hour>[0-9]{1,6}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?P<after>[ap]m)?$"
)
DAY_BEFORE_CLOCK = "([日号])([^ ])"  # Chinese puts no space between the two
_PLAIN_PATTERNS = tuple(map(re.compile, _PLAIN_FORMS))


def read_date(text: str) -> dict[str, datetime]:
    """The cell's instant under each order of day, month and year that fits it."""
    text = re.sub(WEEKDAY, "", unicodedata.normalize("NFKC", text).lower(), count=1)
    text = re.sub(DAY_BEFORE_CLOCK, r"\1 \2", text, count=1)
    time_of_day = timedelta()
    zone = None
    try:
        if clock := re.search(CLOCK, text):
            if int(clock["hour"]) > 24:
                return {}
            text = text[: clock.start()].strip()
            time_of_day = _since_midnight(clock)
            zone = _zone(clock["zone"]) if clock["zone"] else None
        midnight = datetime.min.time()
        return {order: datetime.combine(day, midnight, zone) + time_of_day for order, day in read_day(text).items()}
    except (OverflowError, ValueError):  # a time after the year 9999, or an offset of a day or more
        return {}


def read_day(text: str) -> dict[str, date]:
    """The day under each order that fits it. The text is in lower case, and has no time of day."""
    if numbers := _THREE_NUMBERS.fullmatch(text):
        if _VERSION.fullmatch(text):
            return {}
        first, middle, last = numbers.groups()
        days = {"dmy": _day(last, middle, first), "mdy": _day(last, first, middle), "ymd": _day(first, middle, last)}
        return {order: day for order, day in days.items() if day}
    for pattern in _PLAIN_PATTERNS:
        if (found := pattern.match(text)) and (day := _day(*found.group("y", "m", "d"))):
            return dict.fromkeys(DATE_ORDERS, day)
    return {}


def read_duration(text: str) -> timedelta | None:
    """Hours, minutes and perhaps seconds: a time of day or a length of time."""
    clock = re.match(DURATION, text.lower())
    if clock is None:
        return None
    return -_since_midnight(clock) if clock["sign"] else _since_midnight(clock)


def duration_text(duration: timedelta) -> str:
    """The inverse of `read_duration`."""
    minutes, rest = divmod(abs(duration), timedelta(minutes=1))
    sign = "-" if duration < timedelta() else ""
    fraction = f".{rest.microseconds:06}".rstrip("0") if rest.microseconds else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{rest.seconds:02}{fraction}"


def _day(year: str, month: str, day: str | None) -> date | None:
    if len(year) == 1 or len(day or "") > 2:
        return None
    century = 0
    if len(year) == 2:
        century = 2000 if int(year) < CENTURY_TURN else 1900
    try:
        return date(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day or 1))
    except ValueError:
        return None


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour = int(clock["hour"])
    if half := clock.groupdict().get("before") or clock["after"]:
        hour = hour % 12 + (12 if half.startswith(("pm", "下")) else 0)
    seconds, _, fraction = (clock["second"] or "0").replace(",", ".").partition(".")
    microseconds = int(fraction[:6].ljust(6, "0"))
    return timedelta(hours=hour, minutes=int(clock["minute"]), seconds=int(seconds), microseconds=microseconds)


def _zone(text: str) -> timezone:
    digits = re.sub("[^0-9]", "", text).ljust(4, "0")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-offset if "-" in text else offset)
