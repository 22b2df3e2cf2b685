"""MySQL and MariaDB, which compare text without its letter case, accents and trailing spaces unless told otherwise."""

import math
from datetime import timedelta
from typing import Any

from hornbeam.exports.sql.dialects.standard import Dialect


class MySQL(Dialect):
    title = "MySQL"
    quote = "`"
    nan = None
    fence = " LIMIT 18446744073709551615"
    max_steps = 60  # A query may nest 63 deep.
    has_recursion = False  # MariaDB cuts a long recursion short, with only a warning.
    has_date_literals = True
    unsafe_in_text = "\\%"  # NO_BACKSLASH_ESCAPES changes the first, and drivers take the second for a placeholder.
    bad_name = r"^\Z|[ \t-\r]\Z|[\U00010000-\U0010ffff]"

    def identity(self, name: str) -> bytes:
        return super().identity(name.lower())

    def by_code(self, mark: str) -> str:
        return f"X'{mark.encode().hex()}'"

    def joined(self, texts: list[str]) -> str:
        return self.read_text(f"CONCAT({', '.join(texts)})")

    def real(self, number: float) -> str:
        if math.isinf(number):
            raise self.refusal("it has no infinite numbers")
        return super().real(number)

    def label(self, label: Any) -> str:
        if isinstance(label, timedelta):
            return self.real(label.total_seconds())
        return self.text(str(label)) if getattr(label, "tzinfo", None) else super().label(label)

    def read_text(self, column: str) -> str:
        return f"CONVERT({column} USING utf8mb4)"

    def exactly(self, text: str) -> str:
        """utf8mb4_bin still ignores trailing spaces, and the two databases share no collation that does not."""
        return f"CAST({text} AS BINARY)"

    def read_number(self, column: str) -> str:
        """Whatever is compared with a DOUBLE is read as one."""
        return column

    def duration_microseconds(self, column: str) -> str:
        return self.microseconds(f"TIMESTAMP('1970-01-01', {column})")

    def microseconds(self, column: str) -> str:
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column})"

    def has_zone(self, column: str) -> str:
        return "FALSE"
