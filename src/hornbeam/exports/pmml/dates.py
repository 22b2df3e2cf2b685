"""Dates, which a document takes as ISO 8601 text, since not every scorer can read PMML's own date types.

Two fields are derived from the text: the day as the number YYYYMMDD, and the time of day as hhmmss.ffffff. One float64
could not hold both. A column that was trained in a time zone takes UTC, marked as such.
"""

from datetime import time
from typing import NamedTuple

from hornbeam.data.reading.dates import to_datetime
from hornbeam.data.schema import Column
from hornbeam.exports.pmml.markup import Xml, apply, constant, derived_field, field

_ISO = r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(\.\d{1,6})?\d*)?)?"
_UTC = r"(?:Z|\+00:00)"


class DateFields(NamedTuple):
    day: str
    clock: str


def derived_from_date(column: Column, name: str, fields: DateFields) -> list[Xml]:
    # Other text matches the second alternative, and leaves nothing that a scorer could take for a day.
    pattern = f"^(?:{_ISO}{_UTC if column.zone else ''}|.+)$"

    def rewritten(replacement: str) -> Xml:
        return apply("replace", field(name), constant(pattern), constant(replacement))

    # Without seconds the digits are hhmm, and the exponent makes them hhmm00.
    has_seconds = apply("matches", field(name), constant(r"^.{16}:.*$"))
    day, clock = rewritten("$1$2$3"), apply("if", has_seconds, rewritten("0$4$5$6$7"), rewritten("0$4$5e2"))
    is_present = apply("isNotMissing", field(name))
    return [
        derived_field(fields.day, apply("if", is_present, day)),
        derived_field(fields.clock, apply("if", is_present, clock)),
    ]


def day_and_clock(microseconds: float) -> tuple[int, float | None]:
    """A threshold in the derived fields' terms. It has no time of day if it holds the whole day."""
    moment = to_datetime(microseconds, None)
    day = moment.year * 10_000 + moment.month * 100 + moment.day
    return day, None if moment.time() == time.max else float(f"{moment:%H%M%S.%f}")
