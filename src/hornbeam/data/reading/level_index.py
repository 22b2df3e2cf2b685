"""Finding a level that arrives spelt a little differently from training.

`export_python` copies this module whole, so it imports only the standard library.
"""

import re
import struct
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

Level = str | int | float | bool

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,300}")
_NUMBER = re.compile(r"[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)")
_TRUTHS = {"true": True, "false": False}


def fold(text: str) -> str:
    """The text without its letter case, surrounding spaces and Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


def spelt_value(text: str) -> int | float | None:
    """The number or truth value that the text plainly spells, if any."""
    text = text.strip().lower()
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) else _TRUTHS.get(text)


class LevelIndex:
    """Finds a value among a column's levels: exactly, or else by a spelling that only one level has."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self._levels = levels
        self._exact = {level: position for position, level in enumerate(levels)}

    def find(self, value: Level) -> int | None:
        position = self._exact.get(value)
        if position is not None:
            return position
        if isinstance(value, str):
            # Text is not compared with text as a number, since the codes "01" and "1" differ. But pandas
            # writes 1 as 1.0 once a column has a missing value.
            folded = fold(value)
            position = self._by_folded_text.get(folded)
            if position is None and _WHOLE_NUMBER.fullmatch(whole := folded.removesuffix(".0")):
                position = self._exact.get(f"{whole}.0" if whole == folded else whole)
            number = spelt_value(value) if position is None else None
            return position if number is None else self._exact.get(number)
        position = self._exact.get(str(value))
        return self._by_number.get(_rounded(value)) if position is None else position

    def fits_several(self, value: Level) -> bool:
        """Whether a number could be more than one level, as 1 could be "01" or "001"."""
        return not isinstance(value, str) and self._by_number.get(_rounded(value), 0) is None

    @property
    def takes_numbers(self) -> bool:
        return any(key is not None for key in self._by_number)

    @cached_property
    def _by_folded_text(self) -> dict[Hashable, int | None]:
        return unique_positions(fold(level) if isinstance(level, str) else None for level in self._levels)

    @cached_property
    def _by_number(self) -> dict[Hashable, int | None]:
        return unique_positions(
            _rounded(spelt_value(level) if isinstance(level, str) else level) for level in self._levels
        )


def _rounded(number: int | float | None) -> int | float | None:
    """A fraction at float32's precision, so that 0.1 is one level at either width."""
    return struct.unpack("f", struct.pack("f", number))[0] if isinstance(number, float) and number % 1 > 0 else number


def unique_positions(keys: Iterable[Hashable]) -> dict[Hashable, int | None]:
    """Each key's position; None for a key that repeats."""
    positions: dict[Hashable, int | None] = {}
    for position, key in enumerate(keys):
        positions[key] = None if key in positions else position
    return positions
