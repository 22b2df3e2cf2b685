"""Questions about a column of levels, which SQL asks of the values as they stand in the table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from hornbeam.data.reading.level_index import fold
from hornbeam.data.schema import Column, Kind, Level
from hornbeam.exports.sql.dialects import Dialect
from hornbeam.exports.values import missing_words, refuse_equal_texts, spellings_seen


def has_text_levels(column: Column) -> bool:
    return any(isinstance(level, str) for level in column.levels)


class NumberLevels:
    """Levels that are numbers or booleans. `value` is NULL where it is missing."""

    def __init__(self, column: Column, dialect: Dialect, value: str) -> None:
        self._column = column
        self._dialect = dialect
        self._value = value

    def among(self, levels: Sequence[Level]) -> str:
        return _is_in(self._value, map(self._literal, levels))

    def outside(self, levels: Sequence[Level]) -> str:
        """The value is present, and is none of the levels."""
        return _is_not_in(self._value, map(self._literal, levels)) if levels else f"{self._value} IS NOT NULL"

    def is_missing(self) -> str:
        """In an ordered column, so is a level that training never saw."""
        unseen = f" OR {self.outside(self._column.levels)}" if self._column.kind is Kind.ORDERED else ""
        return f"{self._value} IS NULL{unseen}"

    def _literal(self, level: Level) -> str:
        return self._dialect.bound(level) if isinstance(level, float) else self._dialect.label(int(level))


class TextLevels:
    """Levels that are text. As in prediction, letter case and surrounding spaces count only where two levels need them.

    `text` is the column, and `lowered` is the same trimmed and in lower case.
    """

    def __init__(self, column: Column, dialect: Dialect, text: str, lowered: str) -> None:
        refuse_equal_texts(map(str, column.levels), dialect.title, f"column {column.name!r}")
        self._column = column
        self._dialect = dialect
        self._text = text
        self._lowered = lowered
        self._loose = _loose_spellings(column)
        self._exact = {
            level: [str(seen) for seen in spellings if _surely_lowered(str(seen)) not in self._loose[level]]
            for level, spellings in spellings_seen(column).items()
        }
        self._words = [dialect.text(word) for word in missing_words(column)]

    def among(self, levels: Sequence[Level]) -> str:
        return " OR ".join(_is_in(*pair) for pair in self._comparisons(levels))

    def outside(self, levels: Sequence[Level]) -> str:
        """The value is present, and is none of the levels."""
        comparisons = self._comparisons(levels)
        if self._words:
            comparisons.append((self._dialect.exactly(f"trim({self._text})"), self._words))
        return " AND ".join(_is_not_in(*pair) for pair in comparisons) or f"{self._text} IS NOT NULL"

    def is_missing(self) -> str:
        """In an ordered column, so is a level that training never saw."""
        questions = [f"{self._text} IS NULL"]
        if self._column.kind is Kind.ORDERED:
            questions.append(f"NOT ({self.among(self._column.levels)})")
        elif self._words:
            questions.append(_is_in(self._dialect.exactly(f"trim({self._text})"), self._words))
        return " OR ".join(questions)

    def _comparisons(self, levels: Sequence[Level]) -> list[tuple[str, list[str]]]:
        """Each form of the column, with the literals that stand for one of the levels in that form."""
        exact = [text for level in levels for text in self._exact[level]]
        loose = [text for level in levels for text in self._loose[level]]
        return [
            (self._dialect.exactly(form), [self._dialect.text(text) for text in texts])
            for form, texts in ((self._text, exact), (self._lowered, loose))
            if texts
        ]


def _is_in(value: str, literals: Iterable[str]) -> str:
    first, *others = literals
    return f"{value} IN ({', '.join([first, *others])})" if others else f"{value} = {first}"


def _is_not_in(value: str, literals: Iterable[str]) -> str:
    first, *others = literals
    return f"{value} NOT IN ({', '.join([first, *others])})" if others else f"{value} <> {first}"


def _surely_lowered(text: str) -> str | None:
    """What lower(trim(text)) gives in every database. None where they differ, as some know only ASCII's letters."""
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    return lowered.strip(" ") if lowered == text.lower() else None


def _loose_spellings(column: Column) -> dict[Level, list[str]]:
    """For each level, the trimmed lower-case texts that stand for it and for nothing else."""
    # Some databases lower the dotted capital I to a plain i.
    owners: dict[str, set[Level | None]] = defaultdict(set)
    for level in column.levels:
        for text in (str(level), str(level).replace("İ", "i")):
            owners[fold(text)].add(level)
    for word in missing_words(column):
        owners[fold(word)].add(None)

    folded = [fold(level) for level in column.levels if isinstance(level, str)]
    wholes = [text.removesuffix(".0") for text in folded if re.fullmatch(r"[+-]?[0-9]+(\.0)?", text)]
    spellings: dict[Level, list[str]] = {level: [] for level in column.levels}
    for text in dict.fromkeys([*folded, *wholes, *(f"{whole}.0" for whole in wholes)]):
        # A spelling that is itself a level is tried with a space, so that only the loose match can find it.
        position = column.level_index.find(f"{text}\u2003")
        if position is not None and owners[text] <= {column.levels[position]}:
            spellings[column.levels[position]].append(text)
    return spellings
