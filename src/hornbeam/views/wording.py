"""How numbers, names and conditions are put into words."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import assert_never

import numpy as np

from hornbeam.data.schema import Column, Kind, Level
from hornbeam.language import joined, tr, tr_plural
from hornbeam.language.messages import count_text
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, levels_of
from hornbeam.model.model import Model
from hornbeam.model.naming import renamed
from hornbeam.model.view import check_count
from hornbeam.runtime.terminal import printable

# Text that could be taken for the words and marks around it, or that has spaces which cannot be seen.
_NEEDS_QUOTES = re.compile(r'[,{}"<>=:|]|^$|^[ (]| $|  |[^\S ]|[\u200b\ufeff]|\.\.\.| (or|in|is|not)( |$)')


def exact_number(number: float) -> str:
    """The shortest decimal that reads back as the same float."""
    return repr(number + 0.0).removesuffix(".0")


def rounded_number(number: float, decimals: int | None = None, scale: float = 0) -> str:
    """By default four digits, and more where those would hide differences of the size of `scale`."""
    if decimals is not None:
        return f"{number:z.{decimals}f}"
    if number == 0 or not math.isfinite(number):
        return exact_number(number)
    magnitude = math.floor(math.log10(abs(number)))
    finest = math.floor(math.log10(scale)) - 2 if 0 < scale < math.inf else magnitude
    last_digit = min(magnitude - 3, finest, 0 if magnitude < 16 else magnitude)
    rounded = float(f"{number:.{min(magnitude - last_digit, 16)}e}")
    return exact_number(rounded if math.isfinite(rounded) else number)


def percentage(share: float, decimals: int | None = None) -> str:
    """Only all is 100%, and only none is 0%."""
    places = 1 if decimals is None else decimals
    text, step = f"{100 * share:.{places}f}", 10.0**-places
    if float(text) == 100 and share < 1:
        return f">{100 - step:.{places}f}%"
    if float(text) == 0 and share > 0:
        return f"<{step:.{places}f}%"
    return f"{text.removesuffix('.0') if decimals is None else text}%"


def row_count(count: float) -> str:
    """With decimals only where some rows count in part."""
    return count_text(count)


def rows_text(count: float) -> str:
    """Such as "620 rows"."""
    return tr_plural("{count} row", "{count} rows", count)


def or_missing(condition: str) -> str:
    """The words of a condition that missing values meet too."""
    return tr("{condition} or missing", condition=condition)


def in_seconds(value: str) -> str:
    """A value of a column of durations, with its unit."""
    return tr("{number} s", number=value)


def tree_heading(tree: int, n_trees: int) -> str:
    """The sentence that says which tree of a forest follows."""
    return tr("Tree {tree} of {trees}, counting from 0.", tree=tree, trees=n_trees)


def spelled(value: object, *, quote_text: bool = False) -> str:
    """A name, level, label or bound. Different values of one type never look alike."""
    if isinstance(value, float):
        return exact_number(float(value))
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, date | np.datetime64):
        return str(value)
    text = str(value)
    if (quote_text and isinstance(value, str)) or _NEEDS_QUOTES.search(text) or printable(text) != text:
        return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    return text


class Wording:
    """The words for one model's columns, classes and conditions.

    New names come as a sequence in the model's order, or as a mapping from the old ones.
    """

    def __init__(
        self,
        model: Model,
        feature_names: Iterable | None = None,
        class_names: Iterable | None = None,
        max_levels: int | None = None,
    ) -> None:
        if max_levels is not None:
            check_count("max_levels", max_levels, 1)
        self.max_levels = max_levels
        self.columns = list(map(spelled, renamed(model.schema.names, feature_names, "feature_names")))
        labels = model.classes
        self.classes = [] if labels is None else list(map(spelled, renamed(list(labels), class_names, "class_names")))
        self._mixed: dict[int, bool] = {}
        self._levels: dict[tuple[int, Level], str] = {}  # by the column's position and the level
        self._comma = joined(["", ""]).strip()

    def chance_of(self, position: int) -> str:
        """What stands before a class's probability: its name, or "P(1) =" for a name that would read as a number."""
        name = self.classes[position]
        return f"P({name}) =" if re.search(r"[\d%]$", name) else name

    def levels(self, condition: Condition) -> list[str]:
        """The condition's levels. Those past `max_levels` give way to their count."""
        levels = levels_of(condition)
        shown = [self._level(condition, level) for level in levels[: self.max_levels]]
        if hidden := len(levels) - len(shown):
            shown.append(more_levels(hidden))
        return shown

    def condition(self, condition: Condition) -> str:
        """The whole of it, apart from the ways of missing values and unlisted levels."""
        return f"{self.columns[condition.position]} {self.answer(condition)}"

    def answer(self, condition: Condition) -> str:
        """The part after the column's name."""
        match condition:
            case Threshold() if condition.column.kind is Kind.BOOLEAN:
                return f"= {spelled(condition.is_above)}"
            case Threshold():
                return f"{condition.operator} {self.bound(condition)}"
            case LevelSet():
                return among(self.levels(condition))
            case IsMissing():
                return tr("is missing") if condition.is_missing else tr("is not missing")
            case _:
                assert_never(condition)

    def bound(self, condition: Threshold) -> str:
        """The threshold in its column's terms."""
        value = self._value(condition, condition.bound)
        return in_seconds(value) if condition.column.is_duration else value

    def _level(self, condition: Condition, level: Level) -> str:
        key = condition.position, level
        if key not in self._levels:
            self._levels[key] = self._value(condition, level)
        return self._levels[key]

    def _value(self, condition: Condition, value: Level | date) -> str:
        if condition.position not in self._mixed:
            self._mixed[condition.position] = _mixes_text_and_numbers(condition.column)
        looks_like_a_list = isinstance(value, str) and self._comma in value
        return spelled(value, quote_text=looks_like_a_list or self._mixed[condition.position])


def among(levels: list[str], *, negated: bool = False) -> str:
    """What follows a column's name to say that its value is one of these levels, or none of them."""
    if len(levels) == 1:
        return f"!= {levels[0]}" if negated else f"= {levels[0]}"
    braced = "{" + joined(levels) + "}"
    return tr("not in {levels}", levels=braced) if negated else tr("in {levels}", levels=braced)


def more_levels(count: int) -> str:
    """The last entry of a list that was shortened."""
    return tr("... {count} more", count=f"{count:,}")


def _mixes_text_and_numbers(column: Column) -> bool:
    return len({isinstance(level, str) for level in column.levels}) > 1
