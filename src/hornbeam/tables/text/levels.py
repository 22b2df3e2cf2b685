"""The levels of a text column: one level for its several spellings, and an order if the user gives one."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from hornbeam.data.inference import are_identifiers
from hornbeam.data.reading.level_index import LevelIndex, fold
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr, tr_plural
from hornbeam.tables.layout import Notify, Sheet

_SHORT_CODE = 2  # characters. In codes such as Aa and aa, letter case is the meaning.
_MAX_LEVELS_COMPARED = 10_000


def merge_spellings(text: pl.Series, notify: Notify) -> tuple[pl.Series, tuple[str, ...]]:
    """The column with Graz, GRAZ and Ｇｒａｚ as the commonest of them; and the spellings that were replaced."""
    distinct = text.unique().drop_nulls()
    if not distinct.str.normalize("NFC").equals(distinct):
        text = text.str.normalize("NFC")
        distinct = text.unique().drop_nulls()
    if are_identifiers(len(text), text.count(), len(distinct)):
        return text, ()
    # Polars finds the few candidates quickly, by a looser test than `fold`.
    loose = distinct.str.normalize("NFKC").str.to_lowercase().str.to_uppercase()
    replacements = _commonest_spellings(text, distinct.filter(loose.is_duplicated()))
    if replacements:
        variant, level = next(iter(replacements.items()))
        notify(
            tr_plural(
                "Column {column} spells a level in two ways: {variant} is read as {level}.",
                "Column {column} has {count} other spellings of its levels, such as {variant}, "
                "which is read as {level}.",
                len(replacements),
                column=repr(text.name),
                variant=repr(variant),
                level=repr(level),
            )
        )
        text = text.replace(replacements)
    if len(distinct) <= _MAX_LEVELS_COMPARED:
        _report_lookalikes(text.name, sorted(set(distinct) - set(replacements)), notify)
    return text, tuple(replacements)


def in_order(sheet: Sheet, text: pl.Series, order: Sequence[str]) -> pl.Series:
    """The column as an Enum of these levels. A cell that is none of them is refused."""
    levels = [] if isinstance(order, str) else list(map(str, order))
    if len(levels) < 2 or len(set(levels)) < len(levels):
        raise SettingError(f"The order of {text.name!r} must list two or more levels, each once, not {order!r}.")
    index = LevelIndex(levels)
    positions = {cell: index.find(cell) for cell in text.unique(maintain_order=True).drop_nulls()}
    spelt = {cell: levels[position] for cell, position in positions.items() if position is not None}
    for cell in positions:
        if cell not in spelt:
            raise InputError(
                f"{sheet.cell(text.name, (text == cell).arg_true()[0])}, which its order does not list. "
                "Add it to --ordered, or pass --na if it means missing."
            )
    return text.replace(spelt).cast(pl.Enum(levels))


def _commonest_spellings(text: pl.Series, candidates: pl.Series) -> dict[str, str]:
    """For each rarer spelling of a level, the commonest. The first in sorted order wins a tie."""
    if candidates.is_empty():
        return {}
    counts = dict(text.filter(text.is_in(candidates.to_list())).alias("level").value_counts().rows())
    has_yes = text.str.contains("^(?i:yes)$").any()  # Then "no" is a word, not a code.
    spellings = defaultdict(list)
    for level in sorted(counts, key=lambda level: (-counts[level], level)):
        key = fold(level)
        if len(key) <= _SHORT_CODE and not (key == "no" and has_yes):
            key = unicodedata.normalize("NFKC", level)
        spellings[key].append(level)
    index_of_kept = LevelIndex([first for first, *_ in spellings.values()])
    # Prediction must find the level from the variant, which it cannot for Ａ if both A and a are levels.
    return {
        variant: first
        for first, *variants in spellings.values()
        for variant in variants
        if index_of_kept.find(variant) is not None
    }


def _report_lookalikes(name: str, levels: list[str], notify: Notify) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        if (other := seen.setdefault(fold(level).rstrip(".。") or level, level)) != level:
            notify(
                tr(
                    "Column {column} has both {first} and {second}, which count as different levels.",
                    column=repr(name),
                    first=repr(other),
                    second=repr(level),
                )
            )
            return
