"""What the readers of formats that declare their columns' types have in common."""

from collections.abc import Collection
from importlib.util import find_spec

import numpy as np
import polars as pl

from hornbeam.errors import InputError
from hornbeam.tables.layout import Sheet, column_names, without_padding
from hornbeam.tables.text.numbers import EXACT_INTEGERS

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def typed_sheet(columns: list[pl.Series], source: str, untyped: Collection[str] = ()) -> Sheet:
    """`untyped` names the text columns that are still to be typed, as those of a CSV file are."""
    if not columns or columns[0].is_empty():
        raise InputError("it has no rows.")
    names = column_names([column.name for column in columns], len(columns))
    to_type = frozenset(name for name, column in zip(names, columns, strict=True) if column.name in untyped)
    frame = pl.DataFrame(list(map(pl.Series.alias, columns, names))).fill_nan(None)
    rows = np.arange(1, frame.height + 1)
    return Sheet(
        source, without_padding(frame), rows, decimals=dict.fromkeys(to_type, "."), is_typed=True, untyped=to_type
    )


def may_be_rounded(column: pl.Series) -> bool:
    """Whether floats are so large that only their text can show if a whole number was rounded."""
    return column.dtype.is_float() and (column.abs() >= EXACT_INTEGERS).any()


def whole_if_possible(column: pl.Series) -> pl.Series:
    """Some formats store whole numbers as floats, which would make labels such as 1.0."""
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < EXACT_INTEGERS)).all()
    return column.cast(pl.Int64) if is_whole else column


def require_extra(module: str, format_name: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{format_name} files need an extra: pip install 'hornbeam[{extra}]'")


def damaged(format_name: str, error: BaseException | str) -> InputError:
    reason = str(error).partition("\n")[0][:200]
    return InputError(f"it is a damaged or truncated {format_name} file ({reason}).")
