"""The ways in which hornbeam refuses, and the one way in which it warns."""

from collections.abc import Iterable
from difflib import get_close_matches


class HornbeamError(Exception):
    """Base of every refusal."""


class InputError(HornbeamError, ValueError):
    """A table, label, weight or file that cannot be used."""


class InputTypeError(InputError, TypeError):
    """Input of a type that cannot be used."""


class SettingError(InputError, TypeError):
    """An unknown setting, or a value that a setting does not take."""


class ModelFileError(InputError):
    """A model file that is damaged, foreign or too new."""


class HornbeamWarning(UserWarning):
    """A result that is defined, but may surprise."""


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty if none is near."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
