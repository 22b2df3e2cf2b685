"""DuckDB."""

from hornbeam.exports.sql.dialects.standard import Dialect


class DuckDB(Dialect):
    title = "DuckDB"

    def microseconds(self, column: str) -> str:
        """epoch_us rounds nanoseconds, where prediction drops them."""
        exact = f"CAST(epoch_ns({column}) AS HUGEINT)"
        floored = f"({exact} - ({exact} % 1000 + 1000) % 1000) // 1000"
        return f"CASE WHEN typeof({column}) = 'TIMESTAMP_NS' THEN {floored} ELSE epoch_us({column}) END"

    def has_zone(self, column: str) -> str:
        return f"typeof({column}) = 'TIMESTAMP WITH TIME ZONE'"

    def ordered_sum(self, term: str, order: str) -> str:
        return f"list_reduce(list({term} ORDER BY {order}), lambda a, b: a + b)"
