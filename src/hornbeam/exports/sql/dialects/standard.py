"""How standard SQL writes names and values. Each dialect overrides what its database does differently."""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, ClassVar

from hornbeam.data.reading.dates import MICROSECOND
from hornbeam.errors import InputError
from hornbeam.exports.values import refusal
from hornbeam.runtime.terminal import printable


class Dialect:
    title: ClassVar[str]
    double = "DOUBLE"
    text_type = "TEXT"
    quote = '"'  # around a name
    character = "chr"
    largest, smallest = "greatest", "least"
    nan: ClassVar[str | None] = "CAST('NaN' AS DOUBLE)"  # None if a column cannot hold it
    fence = ""  # keeps the planner from copying a step's expressions into every place that reads them
    max_nesting = 100
    max_steps = math.inf
    has_recursion = True
    has_typed_columns = True  # so that a number can be compared as it stands
    has_date_literals = False  # whether a date column without a zone is compared with a TIMESTAMP literal
    advice = ""
    unsafe_in_text = ""  # characters that a driver or a setting may change even inside quotes
    bad_name = r"^\Z"  # a pattern; by default the empty name

    def refusal(self, reason: str) -> InputError:
        return refusal(self.title, reason)

    def name(self, name: str) -> str:
        if re.search(r"[\x00\ud800-\udfff]", name) or re.search(self.bad_name, name):
            raise self.refusal(f"nothing there can be named {name!r}. Give other names with feature_names")
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def identity(self, name: str) -> bytes:
        """What two names must differ in."""
        return name.encode(errors="surrogatepass").lower()

    def text(self, text: str) -> str:
        if re.search(r"[\ud800-\udfff]", text):
            raise self.refusal(f"the text {text!r} is not valid Unicode")
        unsafe = [mark for mark in set(text) if printable(mark) != mark or mark in self.unsafe_in_text]
        if not unsafe:
            return self.quoted(text)
        parts = re.split(f"([{re.escape(''.join(unsafe))}])", text)
        return self.joined([self.by_code(part) if part in unsafe else self.quoted(part) for part in parts if part])

    def by_code(self, mark: str) -> str:
        return f"{self.character}({ord(mark)})"

    def joined(self, texts: list[str]) -> str:
        return f"({' || '.join(texts)})"

    def quoted(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def real(self, number: float) -> str:
        """Exactly this float64, and of that type. Without an exponent, a literal would be a DECIMAL."""
        text = repr(number)
        if math.isinf(number):
            return f"CAST('{'-' if number < 0 else ''}Infinity' AS {self.double})"
        return text if "e" in text else text.removesuffix(".0") + "e0"

    def bound(self, number: float) -> str:
        """Exactly this number, when compared with a float64."""
        return self.real(number)

    def label(self, label: Any) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, float):
            return self.real(label)
        if isinstance(label, int):
            return str(label).upper()
        if isinstance(label, Decimal):
            return f"{label:f}"
        if isinstance(label, bytes):
            return self.binary(label.hex())
        if isinstance(label, timedelta):
            return f"INTERVAL '{label // MICROSECOND} microseconds'"
        kind = {datetime: "TIMESTAMP", time: "TIME", date: "DATE"}
        keyword = next(word for python_type, word in kind.items() if isinstance(label, python_type))
        return f"{keyword}TZ '{label}'" if getattr(label, "tzinfo", None) else f"{keyword} '{label}'"

    def binary(self, digits: str) -> str:
        return f"unhex('{digits}')"

    def read_text(self, column: str) -> str:
        return f"CAST({column} AS {self.text_type})"

    def exactly(self, text: str) -> str:
        """Text that equals only the very same text, whatever the column's collation."""
        return f'{text} COLLATE "C"'

    def read_number(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS {self.double}), 'NaN')"

    def read_boolean(self, column: str) -> str:
        return self.read_number(column)

    def read_duration(self, column: str) -> str:
        """Whole seconds plus the rest, which is how prediction rounds."""
        count = f"CAST({self.duration_microseconds(column)} AS {self.double})"
        return f"floor({count} / 1000000) + ({count} - floor({count} / 1000000) * 1000000) / 1000000"

    def duration_microseconds(self, column: str) -> str:
        return self.microseconds(column)

    def microseconds(self, column: str) -> str:
        """Since 1970: in UTC if the value has a zone, or else on its own clock."""
        raise NotImplementedError

    def has_zone(self, column: str) -> str:
        raise NotImplementedError

    def ordered_sum(self, term: str, order: str) -> str | None:
        """An aggregate that adds one term after another, with no compensation; None if there is none."""
        return None
