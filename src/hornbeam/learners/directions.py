"""`monotonic_cst`, checked against a table."""

from collections.abc import Iterable, Mapping

from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.learners.fitting.rows import Table

# -1, 0 or 1 for each column, or for the columns that are named.
Constraints = Iterable[int] | Mapping[str, int]


def directions_of(constraints: Constraints, table: Table) -> tuple[int, ...]:
    """-1, 0 or 1 for each column; nothing if all are 0."""
    if table.classes is None and table.width > 1:
        raise SettingError("Monotonicity constraints are not supported with multiple outputs.")
    if table.width > 2:
        raise SettingError("Monotonicity constraints are not supported with multiclass classification.")
    return directions_by_column(constraints, table.schema)


def directions_by_column(constraints: Constraints, schema: Schema) -> tuple[int, ...]:
    names = schema.names
    if isinstance(constraints, Mapping):
        for name in constraints:
            if name not in names:
                raise SettingError(f"monotonic_cst names {name!r}, which is not a column.{did_you_mean(name, names)}")
        constraints = [constraints.get(name, 0) for name in names]
    directions = list(constraints)
    if len(directions) != len(names):
        raise SettingError(f"monotonic_cst has shape {len(directions)} but the input data X has {len(names)} features.")
    for direction, column in zip(directions, schema.columns, strict=True):
        if direction not in (-1, 0, 1):
            raise SettingError(f"monotonic_cst must be None or an array-like of -1, 0 or 1, but got {direction}.")
        if direction and column.kind is Kind.CATEGORY:
            raise SettingError(f"monotonic_cst constrains {column.name!r}, a category whose levels have no order.")
    return tuple(map(int, directions)) if any(directions) else ()
