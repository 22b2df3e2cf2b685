"""What every export needs to know about a model's columns and labels."""

import math
from collections.abc import Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.reading.missing_words import SPREADSHEET_ERRORS
from hornbeam.data.reading.objects import as_level
from hornbeam.data.schema import Column, Kind, Level
from hornbeam.errors import InputError
from hornbeam.model.conditions import LevelSet, Threshold
from hornbeam.model.model import Model
from hornbeam.model.tree import SHARES, Tests

_PLAIN: tuple[tuple[Any, Any], ...] = (
    (bool, bool),
    (int, int),
    (float, float),
    (str, lambda label: "".join(str.__str__(label))),  # str() of an enum's member would give its name.
    (bytes, bytes),
    (Decimal | date | time | timedelta, lambda label: label),
)


def refusal(target: str, reason: str) -> InputError:
    return InputError(f"{target} cannot express this model: {reason}.")


def refuse_equal_texts(texts: Iterable[str], target: str, owner: str) -> None:
    """For a target that holds levels or classes as text, and so cannot tell 1 from "1"."""
    texts = list(texts)
    if len(set(texts)) < len(texts):
        raise refusal(target, f"{owner} has one value as both text and a number")


def levels_meeting(condition: LevelSet | Threshold) -> tuple[Level, ...]:
    """The levels that meet a condition on a category or an ordered column."""
    if isinstance(condition, LevelSet):
        return condition.levels
    first_above = math.floor(condition.threshold) + 1
    return condition.column.levels[first_above:] if condition.is_above else condition.column.levels[:first_above]


def spellings_seen(column: Column) -> dict[Level, list[Level]]:
    """Each level, with itself and then the other spellings of it that the training file held."""
    spellings = {level: [level] for level in column.levels}
    for variant in column.variants:
        spellings[column.levels[column.level_index.find(variant) or 0]].append(variant)
    return spellings


def all_tests(model: Model) -> list[Tests]:
    return [tree.tests for tree in model.trees] + [tree.surrogates.tests for tree in model.trees if tree.surrogates]


def tested_positions(model: Model) -> list[int]:
    """The columns that some test or surrogate reads."""
    positions = np.unique(np.concatenate([tests.column for tests in all_tests(model)]))
    return positions[positions >= 0].tolist()


def missing_words(column: Column) -> list[str]:
    """The text that the training file made missing in a column, such as "?"."""
    words = list(column.missing)
    if words and column.levels:
        words += SPREADSHEET_ERRORS
    return list(dict.fromkeys(words))


def missing_numbers(column: Column) -> list[float]:
    """The numbers that it made missing, such as -999."""
    numbers = numbers_among(column.missing)
    if column.kind is Kind.NUMBER:
        return numbers
    return [number for number in numbers if column.levels and str(as_level(number)) in column.missing]


def shares_rows(model: Model) -> bool:
    """Whether a row may go down several branches of one tree."""
    return any(SHARES in tree.missing for tree in model.trees)


def plain_labels(model: Model, target: str) -> list[Any]:
    """The classes as values of the standard library's types; none in regression."""
    return [] if model.classes is None else [_plain(label, target) for label in model.classes]


def _plain(label: Any, target: str) -> Any:
    if hasattr(label, "to_numpy") and not getattr(label, "tzinfo", None):
        label = label.to_numpy()  # pandas' Timestamp and Timedelta
    if isinstance(label, np.datetime64 | np.timedelta64) and isinstance(label.item(), int):
        coarse = label.astype(f"{label.dtype.kind}8[us]")
        if coarse != label:
            raise refusal(target, f"its class {label} is finer than a microsecond")
        label = coarse
    if isinstance(label, np.generic):
        label = label.item()
    for kind, convert in _PLAIN:
        if isinstance(label, kind):
            return convert(label)
    raise refusal(target, f"its class {label!r} is a {type(label).__name__}. Use text, numbers or dates as classes")


def unused_prefix(stem: str, names: list[str]) -> str:
    """The stem, lengthened until no name starts with it in any letter case."""
    while any(name.lower().startswith(stem) for name in names):
        stem = f"_{stem}"
    return stem
