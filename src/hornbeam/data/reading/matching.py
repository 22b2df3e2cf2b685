"""Finding column names that arrive spelt a little differently from training."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hornbeam.data.reading.level_index import Level, LevelIndex, fold, spelt_value, unique_positions
from hornbeam.errors import InputError, did_you_mean

__all__ = ["Level", "LevelIndex", "fold", "match_names", "numbers_among", "spelt_value"]


def numbers_among(words: Iterable[str]) -> list[float]:
    """The numbers that some of the words spell."""
    return [float(number) for word in words if (number := spelt_value(word)) is not None]


def match_names(wanted: Sequence[str], given: Sequence[str], optional: frozenset[str], table: str = "X") -> list[int]:
    """Where each wanted name is among the given ones; -1 for an optional one, which is not looked for."""
    exact = unique_positions(given)
    found = [-1 if name in optional else exact.get(name) for name in wanted]
    if None not in found:
        return found  # type: ignore[return-value]

    known = set(wanted)
    spare: dict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(given):
        if name not in known:
            spare[fold(name)].append(position)
    unmatched = unique_positions(None if name in exact else fold(name) for name in wanted)
    absent = []
    for index, name in enumerate(wanted):
        if found[index] is not None:
            continue
        if name in exact:
            raise InputError(f"{table} has more than one column named {name!r}.")
        candidates = spare[fold(name)]
        if len(candidates) > 1:
            spellings = " and ".join(repr(given[position]) for position in candidates[:2])
            raise InputError(f"{table} has no column {name!r}, and both {spellings} could be it. Rename one.")
        if candidates and unmatched[fold(name)] is not None:
            found[index] = candidates[0]
        else:
            absent.append(name)
    if absent:
        listed = ", ".join(map(repr, absent[:5])) + (f" and {len(absent) - 5:,} more" if absent[5:] else "")
        raise InputError(
            f"{table} lacks the column{'s' if absent[1:] else ''} {listed}, which the model was trained with."
            + did_you_mean(absent[0], (name for name in given if name not in known))
        )
    return found  # type: ignore[return-value]
