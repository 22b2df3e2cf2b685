"""The largest tables that are taken."""

from hornbeam.errors import InputError

MAX_ROWS = 2**31 - 1  # a row's number fits in 32 bits
MAX_COLUMNS = 1_000_000
MAX_LEVELS = 1_000_000  # of one column; below 2**24, so that float32 holds a level's position exactly


def check_shape(n_rows: int, n_columns: int) -> None:
    if 0 < n_rows <= MAX_ROWS and 0 < n_columns <= MAX_COLUMNS:
        return
    shape = f"(shape=({n_rows}, {n_columns})) while a minimum of 1 is required."
    if n_rows == 0:
        raise InputError(f"X has no rows: 0 sample(s) {shape}")
    if n_columns == 0:
        raise InputError(f"X has no columns: 0 feature(s) {shape}")
    if n_rows > MAX_ROWS:
        raise InputError(f"X has {n_rows:,} rows, and the limit is {MAX_ROWS:,}.")
    raise InputError(f"X has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_level_count(name: str, n_levels: int) -> None:
    if n_levels > MAX_LEVELS:
        raise InputError(f"Column {name!r} has {n_levels:,} levels, and the limit is {MAX_LEVELS:,}.")
