"""A list, array, series or frame of one column as a NumPy vector."""

from typing import Any, NoReturn

import numpy as np

from hornbeam.data.labels.checks import (
    check_finite,
    described,
    first_row,
    is_number_type,
    refuse_complex,
    refuse_missing,
    refuse_unusable,
)
from hornbeam.errors import InputError, InputTypeError

_LONG_LABEL = 32  # characters


def target_name(y: Any) -> str | None:
    """The name of a series, or of a frame's only column."""
    if _is_frame(y):
        names = y.column_names if library_of(y) == "pyarrow" else y.columns
        name = names[0] if len(names) == 1 else None
    else:
        name = getattr(y, "name", None)
    return None if name is None else str(name) or None


def numeric_target(y: Any, name: str = "y") -> np.ndarray:
    """Finite numbers as a contiguous float64 vector, which may share memory with `y`."""
    values = as_vector(only_column(y, name), name)
    if values.dtype.kind not in "biuf":
        items = values.tolist() if values.dtype.kind == "O" else values
        if not all(is_number_type(kind) for kind in set(map(type, items))):
            refuse_unusable(items, name)
            row = first_row(items, lambda item: not is_number_type(type(item)))
            raise InputError(f"{name} must hold numbers, but row {row} is {described(items[row])}.")
    try:
        numbers = np.ascontiguousarray(values, dtype=np.float64)
    except OverflowError:
        raise InputError(f"Input {name} contains a value too large for float64.") from None
    if values.dtype.kind not in "biu":
        check_finite(numbers, name)
    return numbers


def compact_labels(labels: np.ndarray) -> np.ndarray:
    """Long text as objects. NumPy's own text gives every row, and so every prediction, the room of the longest."""
    is_long = labels.dtype.kind in "US" and labels.itemsize > _LONG_LABEL * np.dtype((labels.dtype.kind, 1)).itemsize
    return labels.astype(object) if is_long else labels


def as_array(y: Any) -> np.ndarray:
    """`np.asarray`, but with long text as objects; see `compact_labels`."""
    if library_of(y) == "polars" and str(getattr(y, "dtype", "")).startswith(("String", "Categorical", "Enum")):
        y = y.to_list()
    if isinstance(y, list | tuple) and len(y):
        first_cells = y[0] if isinstance(y[0], list | tuple) else y[:1]
        if any(isinstance(cell, str | bytes) for cell in first_cells):
            objects = np.array(y, dtype=object)
            if any(len(cell) > _LONG_LABEL for cell in objects.flat if isinstance(cell, str | bytes)):
                return objects
    return np.asarray(y)


def library_of(y: Any) -> str:
    """Where the type of `y` comes from. A subclass of a frame counts as the frame."""
    libraries = (base.__module__.partition(".")[0] for base in type(y).__mro__)
    return next((library for library in libraries if library in ("pandas", "polars", "pyarrow")), "")


def only_column(y: Any, name: str) -> Any:
    if y is None:
        raise InputError(f"This call requires {name} to be passed, but the target {name} is None.")
    if not _is_frame(y):
        return y
    if not hasattr(y, "shape"):
        raise InputTypeError(f"{name} is a lazy frame: collect it first.")
    if y.shape[1] != 1:
        _refuse_shape(y.shape, name)
    return y.iloc[:, 0] if library_of(y) == "pandas" else y[target_name(y) or ""]


def without_dictionary(y: Any) -> Any:
    # Arrow's own conversion of a chunked dictionary array turns nulls into some other level.
    return y.cast(y.type.value_type) if hasattr(getattr(y, "type", None), "index_type") else y


def as_vector(y: Any, name: str) -> np.ndarray:
    if isinstance(y, np.ma.MaskedArray) and np.ma.is_masked(y):
        refuse_missing(int(np.nonzero(np.atleast_1d(y.mask))[0][0]), name)
    library = library_of(y)
    try:
        values = as_array(y.array if library == "pandas" and hasattr(y, "array") else without_dictionary(y))
    except ValueError:
        raise InputError(f"{name} should be a 1d array, but its rows differ in length.") from None
    if values.ndim == 0:
        raise InputTypeError(f"{name} should be a 1d array, one value a row, not {type(y).__name__}.")
    if values.dtype.kind in "US" and isinstance(y, list | tuple):
        # NumPy has turned any numbers and NaNs among the text into text.
        objects = np.array(y, dtype=object)
        if not all(isinstance(item, str | bytes) for item in objects.flat):
            values = objects
    if len(values) == 0:
        raise InputError(f"{name} has no rows.")
    if values.shape[1:] not in ((), (1,)):
        _refuse_shape(values.shape, name)
    if values.dtype.kind == "c":
        refuse_complex(int(np.argmax(values.imag != 0)), name)
    return values.reshape(-1)


def _is_frame(y: Any) -> bool:
    return library_of(y) in ("pandas", "polars", "pyarrow") and hasattr(type(y), "columns")


def _refuse_shape(shape: tuple[int, ...], name: str) -> NoReturn:
    raise InputError(f"{name} should be a 1d array or a single column, but its shape is {shape}.")
