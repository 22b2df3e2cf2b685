"""SQLite, in which any column can hold text, and dates always do."""

import math
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from hornbeam.exports.sql.dialects.standard import Dialect


class SQLite(Dialect):
    title = "SQLite"
    double = "REAL"
    character = "char"
    nan = None
    has_typed_columns = False
    bad_name = r"\x00"  # The empty name is allowed.
    largest, smallest = "max", "min"
    fence = " LIMIT -1 OFFSET 0"
    max_nesting = 10  # Before version 3.46 the parser's stack holds 100 entries, and a CASE takes six.

    def real(self, number: float) -> str:
        """SQLite can misread a decimal by a bit, so one that is long or near a rounding boundary becomes a ratio."""
        if math.isinf(number):
            return "-9e999" if number < 0 else "9e999"
        short = Decimal(repr(number))
        _, digits, exponent = short.normalize().as_tuple()
        is_small = len(digits) <= 15 and abs(int(exponent)) <= 22
        # Beside a power of two, the next float is half as far on one side.
        margin = math.ulp(number) * (0.24 if abs(math.frexp(number)[0]) == 0.5 else 0.48)
        if is_small and abs(Fraction(short) - Fraction(number)) <= margin:
            return repr(number)
        fraction, power = math.frexp(number)
        n_steps, rest = divmod(abs(power - 53), 62)
        factors = [2**62] * n_steps + [2**rest]
        operator = " * " if power > 53 else " / "
        return f"({operator.join([f'{int(fraction * 2**53)} * 1.0', *map(str, factors)])})"

    def bound(self, number: float) -> str:
        return str(int(number)) if number.is_integer() and abs(number) < 2**53 else self.real(number)

    def label(self, label: Any) -> str:
        if isinstance(label, int):
            if not -(2**63) <= label < 2**63:
                raise self.refusal(f"{label} does not fit in its 64-bit integers")
            return str(int(label))
        if isinstance(label, timedelta):
            return self.real(label.total_seconds())
        return self.text(str(label)) if isinstance(label, date | time | Decimal) else super().label(label)

    def binary(self, digits: str) -> str:
        return f"X'{digits}'"

    def exactly(self, text: str) -> str:
        return f"{text} COLLATE BINARY"

    def read_number(self, column: str) -> str:
        """Any column can hold text, and a cast would make 0 of it."""
        return (
            f"CASE WHEN typeof({column}) <> 'text' OR CAST({column} AS REAL) = trim({column}) "
            f"THEN CAST({column} AS REAL) WHEN lower(trim({column})) IN ('true', 'false') "
            f"THEN lower(trim({column})) = 'true' ELSE {self._blank_or_error(column, 'a number')} END"
        )

    def read_duration(self, column: str) -> str:
        return self.read_number(column)

    def microseconds(self, column: str) -> str:
        """The date functions round to milliseconds, so the fraction is read apart."""
        after = f"substr({column}, 21)"
        zone = f"ltrim({after}, '0123456789')"
        fraction = f"substr(substr({after}, 1, length({after}) - length({zone})) || '000000', 1, 6)"
        return (
            f"coalesce(CASE WHEN substr({column}, 20, 1) = '.' "
            f"THEN strftime('%s', substr({column}, 1, 19) || {zone}) * 1000000 + {fraction} "
            f"WHEN {column} LIKE '____-__-__%' THEN strftime('%s', {column}) * 1000000 END, "
            f"{self._blank_or_error(column, 'an ISO 8601 date')})"
        )

    def has_zone(self, column: str) -> str:
        return f"substr({column}, 11) GLOB '*[-+Zz]*'"

    def _blank_or_error(self, column: str, wanted: str) -> str:
        """A bad JSON path is the one error that a query can raise in its own words."""
        return f"CASE WHEN trim({column}) <> '' THEN json_extract('0', 'not {wanted}: ' || {column}) END"
