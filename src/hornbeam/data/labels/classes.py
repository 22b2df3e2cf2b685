"""Labels as sorted classes, and each row's position among them."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np

from hornbeam.data.labels.checks import check_finite, described, first_row, refusal_of, refuse_unusable
from hornbeam.data.labels.vectors import (
    as_array,
    as_vector,
    compact_labels,
    library_of,
    only_column,
    without_dictionary,
)
from hornbeam.data.reading.forks import polars_would_hang
from hornbeam.errors import InputError, InputTypeError

# From this many rows on, the shortcuts around a full sort repay their fixed cost.
_MANY_ROWS = 2048


def encode_labels(y: Any, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, in the type they came in, and each row's position among them as int32."""
    y = only_column(y, name)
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
    classes, codes = _encode_array(as_vector(y, name), name)
    return compact_labels(classes), codes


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


def _factorized_series(y: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """Distinct values and codes of a text or category series without missing values, by its own library's hashing."""
    library = library_of(y)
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

        text = without_dictionary(y)
        if not text.null_count:
            distinct = text.unique()
            return np.asarray(distinct), np.asarray(pc.index_in(text, distinct))
    return None


def _encode_array(values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    kind = values.dtype.kind
    if kind in "OT":
        classes, codes = _encode_objects(values.tolist(), name)
        return classes.astype(values.dtype, copy=False), codes
    if kind == "V":
        raise InputTypeError(f"{name} holds records; a label is a number, text, a boolean or a date.")
    if kind in "fmM":
        check_finite(values, name)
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
            sampled = classes
            classes = np.union1d(classes, values[missed])
            codes = classes.searchsorted(sampled).take(codes, mode="clip")
            codes[missed] = classes.searchsorted(values[missed])
    return classes, codes.astype(np.int32)


def _encode_objects(items: list[Any] | tuple[Any, ...], name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        distinct = set(items)
    except TypeError:
        row = first_row(items, lambda item: type(item).__hash__ is None)
        raise InputTypeError(f"{name} needs one label a row; row {row} is {described(items[row])}.") from None
    if any(map(refusal_of, distinct)):
        refuse_unusable(items, name)
    try:
        ordered = sorted(distinct)
    except TypeError:
        row = first_row(items, lambda item: not _comparable(items[0], item))
        raise InputTypeError(
            f"{name} mixes labels that have no common order, such as text and numbers: "
            f"row 0 is {described(items[0])} and row {row} is {described(items[row])}."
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
