"""A file's table as a Sheet: its column names, and its rows without empty ones, units or a total."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from hornbeam.data.limits import MAX_COLUMNS
from hornbeam.data.reading.level_index import LevelIndex, fold
from hornbeam.errors import InputError, SettingError, did_you_mean
from hornbeam.language import tr, tr_plural

Row = Sequence[str]
Notify = Callable[[str], None]

HEAD_ROWS = 100  # the header is looked for among this many rows
PADDING = " \t\n\r\0\x1a\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"

_MANY_ROWS = 10_000
_SUMMED_ROWS = 5  # fewer might add up by chance
_TOTALS = frozenset(("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "합계"))
_TOTALS |= {"合计", "总计", "总和", "汇总", "合計", "總計", "総計"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's table. Its text has no padding, and an empty cell is null."""

    source: str  # what messages call the file
    frame: pl.DataFrame
    rows: np.ndarray = field(repr=False)  # each row's number, as a spreadsheet would show it
    separator: str | None = None
    has_names: bool = True
    decimals: Mapping[str, str] = field(default_factory=dict)  # the decimal marks of text that came as floats
    is_typed: bool = False  # whether the file declares its types, so that text is meant as text
    untyped: frozenset[str] = frozenset()  # in such a file, the text columns that are still to be typed
    needs_bom: bool = False  # whether a CSV file for the same user should start with a byte-order mark

    def where(self, is_kept: pl.Series) -> "Sheet":
        return self if is_kept.all() else replace(self, frame=self.frame.filter(is_kept), rows=self.rows[is_kept])

    def text(self, name: str) -> pl.Series:
        column = self.frame[name]
        if column.dtype.is_float():
            return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return column.cast(pl.String)

    def place(self, name: str, position: int) -> dict[str, object]:
        """The placeholders `column`, `source`, `value` and `row` for a message about one cell."""
        value = self.frame[name][position]
        shown = "nothing" if value is None else repr(str(value)[:40])
        return {"column": repr(name), "source": self.source, "value": shown, "row": int(self.rows[position])}

    def cell(self, name: str, position: int) -> str:
        """The start of an error about one cell."""
        return "Column {column} of {source} holds {value} in row {row}".format_map(self.place(name, position))


def column_names(header: Row | None, width: int) -> list[str]:
    """As in pandas, a column without a name is called "Unnamed: 3"."""
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if header is None:
        return [f"x{position}" for position in range(width)]
    given = [*header[:width], *[""] * (width - len(header))]
    names = [unicodedata.normalize("NFC", name) or f"Unnamed: {position}" for position, name in enumerate(given)]
    # Polars would take these for patterns. With a space they are literal, and still match at prediction.
    names = [f"{name} " if name == "*" or (name[0], name[-1]) == ("^", "$") else name for name in names]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"its header has the name {name!r} more than once. Rename one, or pass --no-header if that row is data."
        )
    return names


def is_unnamed(name: str) -> bool:
    return name.startswith("Unnamed: ")


def repeats_much(text: pl.Series) -> bool:
    """Whether it is quicker to find a column's distinct values and search those than to search every cell."""
    return len(text) > _MANY_ROWS and text.gather_every(len(text) // 1000).n_unique() < 200


def without_padding(frame: pl.DataFrame) -> pl.DataFrame:
    def is_padded(cells: pl.Expr) -> pl.Expr:
        return cells.str.contains(f"^[{PADDING}]|^$").any() | cells.str.contains(f"[{PADDING}]$").any()

    text = frame.select(pl.col(pl.String))
    repeating = [column.name for column in text if repeats_much(column)]
    # Looking is three times as fast as stripping, and most columns need none.
    found = text.select(is_padded(pl.col(repeating).unique()), is_padded(pl.exclude(repeating)))
    padded = [column.name for column in found if column[0]]
    return frame.with_columns(pl.col(padded).str.strip_chars(PADDING).replace("", None))


def trimmed(sheet: Sheet, notify: Notify) -> Sheet:
    """Without empty rows, empty columns that have no name, and a total row."""
    frame = without_padding(sheet.frame)
    kept = [column for column in frame if column.count() or not is_unnamed(column.name)]
    while not sheet.has_names and kept and not kept[-1].count():
        kept.pop()  # Any other would shift the positions by which these columns are known.
    if not any(column.count() for column in kept):
        raise InputError("it has a header but no rows.")
    sheet = replace(sheet, frame=pl.DataFrame(kept))
    if all(column.has_nulls() for column in kept):
        is_filled = sheet.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        end = int(is_filled.arg_true()[-1]) + 1
        if len(kept) == 1:
            is_filled = pl.int_range(len(is_filled), eager=True) < end  # There, an empty row is a missing value.
        elif len(empty := sheet.rows[:end][~is_filled[:end]]):
            notify(tr("Skipped {rows} of {source}: empty.", rows=rows_named(empty), source=sheet.source))
        sheet = sheet.where(is_filled)
    if _starts_with_units(sheet.frame):
        notify(
            tr(
                "Left out row {row} of {source}: it has only signs, as a row of units does.",
                row=sheet.rows[0],
                source=sheet.source,
            )
        )
        sheet = replace(sheet, frame=sheet.frame[1:], rows=sheet.rows[1:])
    if _ends_in_total(sheet.frame) or _ends_in_sums(sheet.frame):
        notify(tr("Left out row {row} of {source}: it is a total.", row=sheet.rows[-1], source=sheet.source))
        sheet = replace(sheet, frame=sheet.frame[:-1], rows=sheet.rows[:-1])
    return sheet


def rows_named(numbers: np.ndarray) -> str:
    """How many rows, and the numbers of the first few."""
    shown = first_few(list(map(str, numbers[:4])), 3)
    return tr_plural("{count} row (row {numbers})", "{count} rows ({numbers})", len(numbers), numbers=shown)


def first_few(items: Sequence[str], count: int) -> str:
    """The start of a list, for a message."""
    shown = ", ".join(items[:count])
    return f"{shown}, ..." if len(items) > count else shown


def _starts_with_units(frame: pl.DataFrame) -> bool:
    """Whether the first row has empty cells, and otherwise only signs such as $ or - that stand above numbers."""
    signs = {name: cell for name, cell in frame.row(0, named=True).items() if cell is not None}
    if frame.height < 3 or not 0 < len(signs) < frame.width:
        return False
    are_signs = (isinstance(cell, str) and cell != "?" and not any(map(str.isalnum, cell)) for cell in signs.values())
    return all(are_signs) and all(frame[name][1:3].str.contains("[0-9]").all() for name in signs)


def _ends_in_total(frame: pl.DataFrame) -> bool:
    """Whether the last row starts with a word for a total, and repeats no word from above, as data would."""
    last = [(name, cell) for name, cell in frame.row(-1, named=True).items() if cell is not None]
    if frame.height < 3 or frame.width < 2 or fold(str(last[0][1])).rstrip(":") not in _TOTALS:
        return False
    words = [(name, cell) for name, cell in last if isinstance(cell, str) and any(map(str.isalpha, cell))]
    return not any(cell in frame[name][:-1] for name, cell in words)


def _ends_in_sums(frame: pl.DataFrame) -> bool:
    """Whether the last row has no label, and only the sums of several numbers above."""

    def is_summed(column: pl.Series) -> bool:
        last = column[-1:].cast(float, strict=False)[0]
        if last is None:
            return False
        above = column[:-1].cast(float, strict=False)
        return (above != 0).sum() >= _SUMMED_ROWS and math.isclose(above.sum(), last, rel_tol=1e-6)

    return frame.width > 1 and all(is_summed(column) for column in frame if column[-1] is not None)


def find_column(sheet: Sheet, name: str, option: str) -> str:
    """The column that a user means by a name."""
    names = sheet.frame.columns
    position = LevelIndex(names).find(name)
    if position is None:
        hint = did_you_mean(name, names) or f" It has {first_few(list(map(repr, names)), 10)}."
        raise SettingError(f"{option} names {name!r}, which is not a column of {sheet.source}.{hint}")
    return names[position]
