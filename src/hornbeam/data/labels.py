"""A target as it comes, checked and turned into class codes or numbers."""

from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from numbers import Complex, Real
from typing import Any, NoReturn

import numpy as np

from hornbeam.data.reading.forks import polars_would_hang
from hornbeam.errors import InputError, InputTypeError, SettingError

FEW_WHOLE_NUMBERS = 20  # A target with no more distinct values than this is taken for classes.

# From this many rows on, the shortcuts around a full sort repay their fixed cost.
_MANY_ROWS = 2048
_LONG_LABEL = 32  # characters
_NUMBER_TYPES = (Real, np.bool_, Decimal)


def target_name(y: Any) -> str | None:
    """The name of a series, or of a frame's only column."""
    if _is_frame(y):
        names = y.column_names if _library(y) == "pyarrow" else y.columns
        name = names[0] if len(names) == 1 else None
    else:
        name = getattr(y, "name", None)
    return None if name is None else str(name) or None


def encode_labels(y: Any, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, in the type they came in, and each row's position among them as int32."""
    y = _only_column(y, name)
    factorized = _factorized_series(y)
    if factorized is not None:
        distinct, codes = factorized
        try:
            classes, positions = _encode_array(distinct, name)
            return classes, positions.take(codes)
        except InputError:
            pass  # The plain way below refuses too, and can name the row.
    if isinstance(y, list | tuple) and y and isinstance(y[0], str):
        classes, codes = _encode_objects(y, name)
        return as_array(classes.tolist()), codes
    classes, codes = _encode_array(_vector(y, name), name)
    return compact_labels(classes), codes


def compact_labels(labels: np.ndarray) -> np.ndarray:
    """Long text as objects. NumPy's own text gives every row, and so every prediction, the room of the longest."""
    is_long = labels.dtype.kind in "US" and labels.itemsize > _LONG_LABEL * np.dtype((labels.dtype.kind, 1)).itemsize
    return labels.astype(object) if is_long else labels


def as_array(y: Any) -> np.ndarray:
    """`np.asarray`, but with long text as objects; see `compact_labels`."""
    if _library(y) == "polars" and str(getattr(y, "dtype", "")).startswith(("String", "Categorical", "Enum")):
        y = y.to_list()
    if isinstance(y, list | tuple) and len(y):
        first_cells = y[0] if isinstance(y[0], list | tuple) else y[:1]
        if any(isinstance(cell, str | bytes) for cell in first_cells):
            objects = np.array(y, dtype=object)
            if any(len(cell) > _LONG_LABEL for cell in objects.flat if isinstance(cell, str | bytes)):
                return objects
    return np.asarray(y)


def numeric_target(y: Any, name: str = "y") -> np.ndarray:
    """Finite numbers as a contiguous float64 vector, which may share memory with `y`."""
    values = _vector(_only_column(y, name), name)
    if values.dtype.kind not in "biuf":
        items = values.tolist() if values.dtype.kind == "O" else values
        if not all(_is_number_type(kind) for kind in set(map(type, items))):
            _refuse_unusable(items, name)
            row = _first_row(items, lambda item: not _is_number_type(type(item)))
            raise InputError(f"{name} must hold numbers, but row {row} is {_described(items[row])}.")
    try:
        numbers = np.ascontiguousarray(values, dtype=np.float64)
    except OverflowError:
        raise InputError(f"Input {name} contains a value too large for float64.") from None
    if values.dtype.kind not in "biu":
        _check_finite(numbers, name)
    return numbers


def label_positions(labels: Iterable[Any], classes: np.ndarray) -> np.ndarray:
    """Where each label stands among the classes, or -1. Labels match by value: 1, 1.0 and True are one."""
    position = {label: code for code, label in enumerate(_keys(classes))}
    return np.array([position.get(label, -1) for label in _keys(labels)], dtype=np.intp)


def listed(labels: np.ndarray) -> str:
    """The first few labels, for a message."""
    shown = [repr(label) for label in (labels.astype(str) if labels.dtype.kind in "mM" else labels)[:8].tolist()]
    return f"[{', '.join(shown)}{', ...' if len(labels) > 8 else ''}]"


def _keys(labels: Iterable[Any]) -> list[Any]:
    if isinstance(labels, np.ndarray) and labels.dtype.kind not in "mMO":
        return labels.tolist()
    # Equal dates hash alike only once they are of one type.
    return [
        np.datetime64(label) if isinstance(label, date) and not getattr(label, "tzinfo", None) else label
        for label in labels
    ]


def _library(y: Any) -> str:
    """Where the type of `y` comes from. A subclass of a frame counts as the frame."""
    libraries = (base.__module__.partition(".")[0] for base in type(y).__mro__)
    return next((library for library in libraries if library in ("pandas", "polars", "pyarrow")), "")


def _is_frame(y: Any) -> bool:
    return _library(y) in ("pandas", "polars", "pyarrow") and hasattr(type(y), "columns")


def _only_column(y: Any, name: str) -> Any:
    if y is None:
        raise InputError(f"This call requires {name} to be passed, but the target {name} is None.")
    if not _is_frame(y):
        return y
    if not hasattr(y, "shape"):
        raise InputTypeError(f"{name} is a lazy frame: collect it first.")
    if y.shape[1] != 1:
        _refuse_shape(y.shape, name)
    return y.iloc[:, 0] if _library(y) == "pandas" else y[target_name(y) or ""]


def _factorized_series(y: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """Distinct values and codes of a text or category series without missing values, by its own library's hashing."""
    library = _library(y)
    if library == "pandas" and hasattr(y, "factorize") and y.dtype.kind == "O" and y.dtype != object:
        codes, distinct = getattr(y, "array", y).factorize()
        return (np.asarray(distinct), codes) if len(codes) and codes.min() >= 0 else None
    if library not in ("polars", "pyarrow") or not hasattr(y, "unique") or len(y) < _MANY_ROWS:
        return None
    if library == "polars":
        import polars as pl

        if y.dtype in (pl.String, pl.Categorical, pl.Enum) and not y.null_count() and not polars_would_hang():
            distinct = y.unique().cast(pl.String)
            return as_array(distinct), y.cast(pl.String).cast(pl.Enum(distinct)).to_physical().to_numpy()
    elif "string" in str(y.type) and not y.type.num_fields:
        import pyarrow.compute as pc

        text = _without_dictionary(y)
        if not text.null_count:
            distinct = text.unique()
            return np.asarray(distinct), np.asarray(pc.index_in(text, distinct))
    return None


def _without_dictionary(y: Any) -> Any:
    # Arrow's own conversion of a chunked dictionary array turns nulls into some other level.
    return y.cast(y.type.value_type) if hasattr(getattr(y, "type", None), "index_type") else y


def _vector(y: Any, name: str) -> np.ndarray:
    if isinstance(y, np.ma.MaskedArray) and np.ma.is_masked(y):
        _refuse_missing(int(np.nonzero(np.atleast_1d(y.mask))[0][0]), name)
    library = _library(y)
    try:
        values = as_array(y.array if library == "pandas" and hasattr(y, "array") else _without_dictionary(y))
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
        _refuse_complex(int(np.argmax(values.imag != 0)), name)
    return values.reshape(-1)


def _encode_array(values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    kind = values.dtype.kind
    if kind in "OT":
        classes, codes = _encode_objects(values.tolist(), name)
        return classes.astype(values.dtype, copy=False), codes
    if kind == "V":
        raise InputTypeError(f"{name} holds records; a label is a number, text, a boolean or a date.")
    if kind in "fmM":
        _check_finite(values, name)
    if kind in "biu":
        low, high = int(values[values.argmin()]), int(values[values.argmax()])
        if high - low <= len(values) and high < 2**63:
            offsets = values.astype(np.int64, copy=False)
            offsets = offsets - low if low else offsets
            present = np.bincount(offsets).nonzero()[0]
            classes = (present + low).astype(values.dtype)
            if len(present) == high - low + 1:
                return classes, offsets.astype(np.int32)
            positions = np.zeros(high - low + 1, dtype=np.int32)
            positions[present] = np.arange(len(present))
            return classes, positions.take(offsets)
    return _encode_by_search(values)


def _encode_by_search(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Classes are usually few, so a sample finds nearly all, and only the rows that it misses are sorted."""
    classes = np.unique(values[:: len(values) // _MANY_ROWS + 1])
    if len(classes) > _MANY_ROWS // 4:
        classes, codes = np.unique(values, return_inverse=True)
        return classes, codes.astype(np.int32)
    codes = classes.searchsorted(values)
    if len(values) >= _MANY_ROWS:
        missed = np.flatnonzero(classes.take(codes, mode="clip") != values)
        if len(missed):
            sampled, classes = classes, np.union1d(classes, values[missed])
            codes = classes.searchsorted(sampled).take(codes, mode="clip")
            codes[missed] = classes.searchsorted(values[missed])
    return classes, codes.astype(np.int32)


def _encode_objects(items: list[Any] | tuple[Any, ...], name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        distinct = set(items)
    except TypeError:
        row = _first_row(items, lambda item: type(item).__hash__ is None)
        raise InputTypeError(f"{name} needs one label a row; row {row} is {_described(items[row])}.") from None
    if any(map(_refusal, distinct)):
        _refuse_unusable(items, name)
    try:
        ordered = sorted(distinct)
    except TypeError:
        row = _first_row(items, lambda item: not _comparable(items[0], item))
        raise InputTypeError(
            f"{name} mixes labels that have no common order, such as text and numbers: "
            f"row 0 is {_described(items[0])} and row {row} is {_described(items[row])}."
        ) from None
    position = {label: code for code, label in enumerate(ordered)}
    codes = np.fromiter(map(position.__getitem__, items), dtype=np.int32, count=len(items))
    return np.fromiter(ordered, dtype=object, count=len(ordered)), codes


def _comparable(first: Any, second: Any) -> bool:
    try:
        sorted((first, second))
    except TypeError:
        return False
    return True


def _is_number_type(kind: type) -> bool:
    return issubclass(kind, _NUMBER_TYPES) and kind is not np.timedelta64


def _first_row(items: Any, is_bad: Callable[[Any], bool]) -> int:
    return next((row for row, item in enumerate(items) if is_bad(item)), 0)


def _described(item: Any) -> str:
    if isinstance(item, str):
        return f"the text {str(item)[:40]!r}"
    return f"the {type(item).__name__} {repr(str(item)[:40])[1:-1]}"


def _check_finite(values: np.ndarray, name: str) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        row = int(finite.argmin())
        (_refuse_missing if np.isnan(values[row]) else _refuse_infinite)(row, name)


def _refusal(item: Any) -> Callable[[int, str], NoReturn] | None:
    """How to refuse a value that no target may hold; None for any other value."""
    if isinstance(item, str | np.ndarray):
        return None
    # pandas' NA answers every comparison with itself; NaN and NaT differ from themselves.
    if item is None or type(item).__name__ == "NAType" or item != item:
        return _refuse_missing
    if _is_number_type(type(item)):
        return _refuse_infinite if item in (np.inf, -np.inf) else None
    return _refuse_complex if isinstance(item, Complex) and not isinstance(item, Real) else None


def _refuse_unusable(items: Any, name: str) -> None:
    for row, item in enumerate(items):
        if refuse := _refusal(item):
            refuse(row, name)


def _refuse_missing(row: int, name: str) -> NoReturn:
    raise InputError(f"Input {name} contains NaN or another missing value, first at row {row}.")


def _refuse_infinite(row: int, name: str) -> NoReturn:
    raise InputError(f"Input {name} contains infinity, first at row {row}.")


def _refuse_complex(row: int, name: str) -> NoReturn:
    raise InputError(f"Complex data not supported: {name} holds a complex number at row {row}.")


def _refuse_shape(shape: tuple[int, ...], name: str) -> NoReturn:
    raise InputError(f"{name} should be a 1d array or a single column, but its shape is {shape}.")


def is_classification(y: Any, task: str | None = None) -> bool:
    """Whether `task` says so; without one, whether the target is text or a few whole numbers that repeat."""
    if task not in (None, "classification", "regression"):
        raise SettingError(f"task must be 'classification', 'regression' or None, not {task!r}.")
    if task is not None:
        return task == "classification"
    classes, codes = encode_labels(y)
    try:
        numbers = numeric_target(classes)
    except InputError:
        return True
    return why_not_classes(numbers, len(codes)) is None


def why_not_classes(distinct: np.ndarray, n_rows: int) -> str | None:
    """Why a target with these distinct numbers is a quantity; None if they are classes."""
    if len(distinct) > FEW_WHOLE_NUMBERS or not (np.isfinite(distinct) & (distinct == np.floor(distinct))).all():
        return f"it holds fractions or more than {FEW_WHOLE_NUMBERS} numbers"
    # In a handful of rows, even real classes may occur only once.
    if len(distinct) == n_rows > 3 or len(distinct) > max(4, n_rows / 2):
        return "its numbers hardly repeat"
    return None
