"""How each database writes names and values, and what it calls the few functions that differ."""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar

from hornbeam.data.reading.dates import MICROSECOND
from hornbeam.errors import InputError
from hornbeam.exports.values import refusal
from hornbeam.runtime.terminal import printable


class Dialect:
    """Standard SQL, as far as two of the three agree on it."""

    title: ClassVar[str]
    double: ClassVar[str]
    character = "chr"
    binary_order: ClassVar[str]  # a collation that tells all different texts apart
    largest, smallest = "greatest", "least"
    fence = ""  # keeps the planner from copying a step's expressions into every place that reads them
    max_nesting = 100
    advice = ""
    placeholder = ""  # a character that drivers replace even inside quotes, and that is therefore spelt by its code

    def refusal(self, reason: str) -> InputError:
        return refusal(self.title, reason)

    def name(self, name: str) -> str:
        if re.search(r"[\x00\ud800-\udfff]", name) or not (name or isinstance(self, SQLite)):
            raise self.refusal(f"nothing there can be named {name!r}. Give other names with feature_names")
        return '"' + name.replace('"', '""') + '"'

    def identity(self, name: str) -> bytes:
        """What two names must differ in."""
        return name.encode(errors="surrogatepass").lower()

    def text(self, text: str) -> str:
        if re.search(r"[\ud800-\udfff]", text):
            raise self.refusal(f"the text {text!r} is not valid Unicode")
        hidden = "".join(re.escape(mark) for mark in set(text) if printable(mark) != mark or mark == self.placeholder)
        if not hidden:
            return self.quoted(text)
        parts = enumerate(re.split(f"([{hidden}])", text))
        spelt = (f"{self.character}({ord(part)})" if at % 2 else self.quoted(part) for at, part in parts if part)
        return f"({' || '.join(spelt)})"

    def quoted(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def real(self, number: float) -> str:
        """Exactly this float64, and of that type."""
        raise NotImplementedError

    def bound(self, number: float) -> str:
        """Exactly this number, when compared with a float64."""
        return self.real(number)

    def label(self, label: Any) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, float):
            return self.real(label)
        if isinstance(label, int | Decimal):
            return f"{label:f}" if isinstance(label, Decimal) else str(label).upper()
        if isinstance(label, bytes):
            return self.binary(label.hex())
        if isinstance(label, timedelta):
            return f"INTERVAL '{label // MICROSECOND} microseconds'"
        kind = "TIMESTAMP" if isinstance(label, datetime) else "TIME" if isinstance(label, time) else "DATE"
        return f"{kind}TZ '{label}'" if getattr(label, "tzinfo", None) else f"{kind} '{label}'"

    def binary(self, digits: str) -> str:
        return f"unhex('{digits}')"

    def read_number(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS {self.double}), CAST('NaN' AS {self.double}))"

    def read_boolean(self, column: str) -> str:
        return self.read_number(column)

    def read_whole_number(self, column: str) -> str:
        return column

    def read_duration(self, column: str) -> str:
        """Whole seconds plus the rest, which is how prediction rounds."""
        count = f"CAST({self.microseconds(column)} AS {self.double})"
        return f"floor({count} / 1000000) + ({count} - floor({count} / 1000000) * 1000000) / 1000000"

    def microseconds(self, column: str) -> str:
        """Since 1970: in UTC if the value has a zone, or else on its own clock."""
        raise NotImplementedError

    def has_zone(self, column: str) -> str:
        raise NotImplementedError

    def ordered_sum(self, term: str, order: str) -> str | None:
        """An aggregate that adds one term after another, with no compensation; None if there is none."""
        return None


class SQLite(Dialect):
    title, double, character, binary_order = "SQLite", "REAL", "char", "BINARY"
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
        if is_small and abs(Fraction(short) - Fraction(number)) <= 0.24 * math.ulp(number) * (1 + _is_inside(number)):
            return repr(number)
        fraction, power = math.frexp(number)
        whole, (steps, rest) = int(fraction * 2**53), divmod(abs(power - 53), 62)
        sign = " * " if power > 53 else " / "
        return f"({whole} * 1.0{f'{sign}{2**62}' * steps}{sign}{2**rest})"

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


def _is_inside(number: float) -> bool:
    """Whether the distance to the next float is the same on both sides."""
    return abs(math.frexp(number)[0]) != 0.5


class DuckDB(Dialect):
    title, double, binary_order = "DuckDB", "DOUBLE", '"C"'

    def real(self, number: float) -> str:
        """Without an exponent, a literal is a DECIMAL."""
        text = repr(number)
        return f"CAST('{text}' AS DOUBLE)" if math.isinf(number) else text if "e" in text else f"{text}e0"

    def microseconds(self, column: str) -> str:
        """epoch_us rounds nanoseconds, where prediction drops them."""
        exact = f"CAST(epoch_ns({column}) AS HUGEINT)"
        floored = f"({exact} - ({exact} % 1000 + 1000) % 1000) // 1000"
        return f"CASE WHEN typeof({column}) = 'TIMESTAMP_NS' THEN {floored} ELSE epoch_us({column}) END"

    def has_zone(self, column: str) -> str:
        return f"typeof({column}) = 'TIMESTAMP WITH TIME ZONE'"

    def ordered_sum(self, term: str, order: str) -> str:
        return f"list_reduce(list({term} ORDER BY {order}), lambda a, b: a + b)"


class PostgreSQL(Dialect):
    title, double, binary_order = "PostgreSQL", "DOUBLE PRECISION", '"C"'
    fence = " OFFSET 0"
    placeholder = "%"
    advice = "/* Run SET jit = off first. Compiling a large tree takes far longer than running it. */\n"

    def name(self, name: str) -> str:
        quoted = super().name(name)
        return "U&" + quoted.replace("\\", "\\\\").replace("%", "\\0025") if "%" in name else quoted

    def identity(self, name: str) -> bytes:
        return name.encode(errors="surrogatepass")[:63].decode(errors="ignore").encode()

    def text(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(f"its text cannot hold the NUL character in {text!r}")
        return super().text(text)

    def quoted(self, text: str) -> str:
        """What a backslash means in a plain literal depends on a setting."""
        return "E" + super().quoted(text.replace("\\", "\\\\")) if "\\" in text else super().quoted(text)

    def real(self, number: float) -> str:
        return f"'{number!r}'::float8"

    def bound(self, number: float) -> str:
        return self.real(number) if math.isinf(number) else repr(number)

    def binary(self, digits: str) -> str:
        return f"decode('{digits}', 'hex')"

    def read_boolean(self, column: str) -> str:
        return f"CAST({column} AS INTEGER)"

    def microseconds(self, column: str) -> str:
        return f"(EXTRACT(EPOCH FROM {column}) * 1000000)"

    def has_zone(self, column: str) -> str:
        return f"pg_typeof({column}) = 'timestamptz'::regtype"

    def ordered_sum(self, term: str, order: str) -> str:
        return f"sum({term} ORDER BY {order})"


DIALECTS: dict[str, Dialect] = {
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgresql": PostgreSQL(),
    "postgres": PostgreSQL(),
}
