"""Spark SQL. Only durations and times in a zone use anything that Hive lacks."""

from datetime import time
from typing import Any

from hornbeam.exports.sql.dialects.standard import Dialect


class Spark(Dialect):
    title = "Spark"
    text_type = "STRING"
    quote = "`"
    nan = "double('NaN')"
    max_steps = 60  # The time to plan a query grows much faster than its steps.
    has_recursion = False
    has_date_literals = True
    unsafe_in_text = "$%;"  # ${name} is a variable, % a driver's placeholder, and ; ends a statement in Hive's shell.
    bad_name = r"^\Z|\$\{"

    def identity(self, name: str) -> bytes:
        return super().identity(name.lower())

    def quoted(self, text: str) -> str:
        """Two quotes in a row would be two literals, which Spark joins."""
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def by_code(self, mark: str) -> str:
        return f"'\\u{ord(mark):04x}'"

    def joined(self, texts: list[str]) -> str:
        return "'" + "".join(text[1:-1] for text in texts) + "'"

    def label(self, label: Any) -> str:
        is_text = isinstance(label, time) or getattr(label, "tzinfo", None)
        return self.text(str(label)) if is_text else super().label(label)

    def exactly(self, text: str) -> str:
        """The cast to STRING has already dropped the column's collation."""
        return text

    def duration_microseconds(self, column: str) -> str:
        return f"CAST({column} AS DECIMAL(25, 6)) * 1000000"

    def microseconds(self, column: str) -> str:
        on_its_clock = f"timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({column} AS TIMESTAMP_NTZ))"
        return f"IF({self.has_zone(column)}, unix_micros(CAST({column} AS TIMESTAMP)), {on_its_clock})"

    def has_zone(self, column: str) -> str:
        return f"typeof({column}) = 'timestamp'"
