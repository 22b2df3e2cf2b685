"""PostgreSQL."""

from hornbeam.exports.sql.dialects.standard import Dialect


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    double = "DOUBLE PRECISION"
    nan = "'NaN'::float8"
    fence = " OFFSET 0"
    unsafe_in_text = "%"  # Drivers take it for a placeholder.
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
