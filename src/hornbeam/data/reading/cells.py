"""The three forms that a column takes once it is out of its library, whichever that was."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


class CellError(Exception):
    """A column that cannot be used. The message continues "Column 'name' ...", which the catcher knows."""


class CellTypeError(CellError):
    """A column that holds a type which cannot be used."""


@dataclass(slots=True)
class Numbers:
    """Numbers or booleans, not yet rounded to float64."""

    values: np.ndarray  # of a real dtype, or objects such as Decimal
    missing: np.ndarray | None = None  # which rows are missing, beside any NaN

    @property
    def may_be_from_pandas(self) -> bool:
        return self.values.dtype.kind == "f"

    def reals(self) -> np.ndarray:
        """The values in a dtype that the engine takes, with NaN for missing, and copied only if need be."""
        values = self.values
        if self.missing is not None and self.missing.any():
            return np.where(self.missing, np.nan, _to_float64(values))
        return values if values.dtype in NATIVE_REALS else _to_float64(values)

    def present(self) -> np.ndarray:
        """Which rows are not missing."""
        present = self.values == self.values
        return present if self.missing is None else present & ~self.missing


@dataclass(slots=True)
class Times:
    """Instants or durations."""

    values: np.ndarray  # datetime64 or timedelta64 of any unit, with NaT for missing
    zone: str | None = None  # if there is one, the values are in UTC
    mixed_zones: bool = False  # whether the zone is UTC only because the cells had several

    may_be_from_pandas = False

    @property
    def are_durations(self) -> bool:
        return self.values.dtype.kind == "m"

    def present(self) -> np.ndarray:
        return ~np.isnat(self.values)


@dataclass(slots=True)
class Coded:
    """Text, categories or a mixture, as positions in a list of Python values."""

    codes: np.ndarray  # -1 for missing
    values: Sequence[Any]  # some may repeat, or be None for missing
    ordered: bool = False
    declared: bool = False  # whether the values were listed beforehand, so that some may be unused
    keeps_order: bool = False  # whether the values, though they have no ranks, are to stay in this order
    may_be_from_pandas: bool = False  # whether missing is NaN or pandas' NA, and so perhaps a word such as "None"

    def counts(self) -> np.ndarray:
        """How many rows have each value."""
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.values) + 1)[1:]

    def used_values(self) -> Sequence[Any]:
        """The values, with None for those that no row has."""
        if not self.declared:
            return self.values
        return [value if count else None for value, count in zip(self.values, self.counts(), strict=True)]

    def present(self) -> np.ndarray:
        return self.spread(np.array([value is not None for value in self.values]), False)

    def spread(self, per_value: np.ndarray, for_missing: Any) -> np.ndarray:
        """One entry a row, from one entry a value."""
        table = np.empty(len(per_value) + 1, per_value.dtype if len(per_value) else type(for_missing))
        table[:-1] = per_value
        table[-1] = for_missing
        return table.take(self.codes)

    def positions(self, per_value: Sequence[int | None]) -> np.ndarray:
        """Each row's level, from each value's: int32, or float32 with NaN if any row is missing."""
        if None in per_value or self.codes.min() < 0:
            return np.array([*per_value, None], np.float32).take(self.codes)
        return np.array(per_value, np.int32).take(self.codes)


Cells = Numbers | Times | Coded

NATIVE_REALS = frozenset(np.dtype(code) for code in "?bBhHiIlLqQfd")


def _to_float64(values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(np.float64, copy=False)
    except OverflowError:
        raise CellError("holds a number that is too large for float64.") from None
