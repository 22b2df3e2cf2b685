"""The values that no target may hold, and the errors that name their row."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Complex, Real
from typing import Any, NoReturn

import numpy as np

from hornbeam.errors import InputError

_NUMBER_TYPES = (Real, np.bool_, Decimal)


def is_number_type(kind: type) -> bool:
    return issubclass(kind, _NUMBER_TYPES) and kind is not np.timedelta64


def first_row(items: Any, is_bad: Callable[[Any], bool]) -> int:
    return next((row for row, item in enumerate(items) if is_bad(item)), 0)


def described(item: Any) -> str:
    if isinstance(item, str):
        return f"the text {str(item)[:40]!r}"
    return f"the {type(item).__name__} {repr(str(item)[:40])[1:-1]}"


def check_finite(values: np.ndarray, name: str) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        row = int(finite.argmin())
        (refuse_missing if np.isnan(values[row]) else _refuse_infinite)(row, name)


def refusal_of(item: Any) -> Callable[[int, str], NoReturn] | None:
    """How to refuse a value that no target may hold; None for any other value."""
    if isinstance(item, str | np.ndarray):
        return None
    # pandas' NA answers every comparison with itself; NaN and NaT differ from themselves.
    if item is None or type(item).__name__ == "NAType" or item != item:
        return refuse_missing
    if is_number_type(type(item)):
        return _refuse_infinite if item in (np.inf, -np.inf) else None
    return refuse_complex if isinstance(item, Complex) and not isinstance(item, Real) else None


def refuse_unusable(items: Any, name: str) -> None:
    for row, item in enumerate(items):
        if refuse := refusal_of(item):
            refuse(row, name)


def refuse_missing(row: int, name: str) -> NoReturn:
    raise InputError(f"Input {name} contains NaN or another missing value, first at row {row}.")


def _refuse_infinite(row: int, name: str) -> NoReturn:
    raise InputError(f"Input {name} contains infinity, first at row {row}.")


def refuse_complex(row: int, name: str) -> NoReturn:
    raise InputError(f"Complex data not supported: {name} holds a complex number at row {row}.")
