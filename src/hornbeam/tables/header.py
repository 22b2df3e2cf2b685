"""Which of a file's first rows is the header, and whether it has one."""

from collections import Counter
from collections.abc import Sequence

from hornbeam.data.reading.date_text import read_date, read_duration
from hornbeam.data.reading.level_index import fold, spelt_value
from hornbeam.data.reading.missing_words import MISSING_WORDS
from hornbeam.data.reading.number_text import read_number
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import InputError
from hornbeam.tables.layout import Row

_COLUMNS_COMPARED = 100  # half from each end
_ROWS_TO_SHOW_RANGE = 5


def find_header(head: Sequence[Row], header: bool | None, schema: Schema | None) -> tuple[int, bool]:
    """The position of the table's first row, and whether that row is a header. Cells have no padding.

    `header` is what the user said, and `schema` is that of the model which the rows are for.
    """
    filled = [position for position, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError("it is empty.")
    if header is False:
        return filled[0], False
    start = _below_titles(head, filled)
    if header or (schema and not set(map(fold, head[start])).isdisjoint(map(fold, schema.names))):
        return start, True
    below = [row for row in head[start + 1 :] if len(row) == len(head[start]) and any(row)]
    if _is_like_the_others(head[start], below) or (schema and _fits_model(head[start], schema)):
        while start and len(head[start - 1]) == len(head[start]) and any(map(_is_value, head[start - 1])):
            start -= 1  # A row with many missing values looks like a title.
        return start, False
    return start, True


def _below_titles(head: Sequence[Row], filled: list[int]) -> int:
    """The first row that is not a title or export details."""
    sizes = [sum(map(bool, row)) for row in head]
    width = Counter(len(head[position]) for position in reversed(filled)).most_common(1)[0][0]
    most = max(sizes[position] for position in filled if len(head[position]) == width)

    def names_all_but_an_index(position: int) -> bool:
        return sizes[position] == most - 1 and len(head[position]) == width and not head[position][0]

    start = next(p for p in filled if 2 * sizes[p] > most or names_all_but_an_index(p))
    if sizes[start] < most:
        # Export details and group names can be nearly as wide as the header, and a header can lack a name.
        fuller = next(p for p in filled if p > start and sizes[p] >= most)
        if _only_words(head[fuller]) and (not sizes[fuller - 1] or _has_numbers_below(head, fuller)):
            start = fuller
    is_data = start > 0 and sizes[start - 1] and looks_like_data(head[start], head[start + 1 :])
    return start - 1 if is_data else start


def looks_like_data(row: Row, below: Sequence[Sequence[object]]) -> bool:
    """Whether a would-be header has numbers other than years, or mostly cells that come again in their column."""
    if any(map(_is_data_number, row)):
        return True
    columns = zip(row, *(other for other in below if len(other) == len(row)), strict=True)
    return 2 * sum(bool(name) and name in cells for name, *cells in columns) > len(row)


def _is_data_number(cell: str) -> bool:
    """A number that is not a year, since years do name columns."""
    number = spelt_value(cell)
    return number is not None and not 1900 <= number <= 2100


def _only_words(row: Row) -> bool:
    return all(any(map(str.isalpha, cell)) for cell in row if cell)


def _has_numbers_below(head: Sequence[Row], position: int) -> bool:
    columns = zip(
        head[position], *(row for row in head[position + 1 :] if len(row) == len(head[position])), strict=True
    )
    return any(
        fold(name) not in MISSING_WORDS and any(below) and not any(map(str.isalpha, "".join(below)))
        for name, *below in columns
    )


def _is_like_the_others(first: Row, below: Sequence[Row]) -> bool:
    """Whether the first row is data. Each column votes, but one word above numbers or dates makes it a header."""
    if _are_column_numbers(first):
        return False
    if not below:
        return any(map(_is_data_number, first))
    others = [row for row in below if row != first] or below  # Joined files repeat their header.
    positions = range(len(first))
    if len(first) > _COLUMNS_COMPARED:
        positions = range(-_COLUMNS_COMPARED // 2, _COLUMNS_COMPARED // 2)
    value_votes: list[bool] = []
    word_votes: list[bool] = []
    for position in positions:
        cell = first[position]
        cells = [row[position] for row in others if row[position].lower() not in MISSING_WORDS]
        if cell.lower() in MISSING_WORDS or not cells:
            continue
        if 2 * sum(map(_is_value, cells[:20])) > len(cells[:20]) and cell not in cells:
            if not _is_value(cell):
                return False
            value_votes.append(_is_in_range(cell, cells))
        elif cell in cells:
            if len(set(cells)) > 1 or len(cells) == len(others):  # Else it may be a name that also serves as a tick.
                (value_votes if _is_value(cell) else word_votes).append(True)
        elif 4 * len(set(cells)) <= len(cells):
            word_votes.append(False)
    votes = value_votes + word_votes
    if any(value_votes):
        return 2 * sum(votes) > len(votes)
    return all(votes) and 2 * len(votes) > len(positions) > 1


def _are_column_numbers(row: Row) -> bool:
    """Whether the row's numbers count up from 0 or 1, as pandas' default names do."""
    numbers = [value for value in map(spelt_value, row) if value is not None]
    counts_up = any(numbers == list(range(start, start + len(numbers))) for start in (0, 1))
    return counts_up and len(numbers) > 2 and all(isinstance(number, int) for number in numbers)


def _is_value(cell: str) -> bool:
    """Whether the cell is a number, truth value, date or time."""
    if spelt_value(cell) is not None:
        return True
    return any(map(str.isdigit, cell)) and bool(read_number(cell) or read_date(cell) or read_duration(cell))


def _is_in_range(cell: str, cells: Sequence[str]) -> bool:
    """Whether a value is like those below it, rather than a year, month or wavelength that names them."""
    number = spelt_value(cell)
    numbers = [value for value in map(spelt_value, cells) if value is not None]
    if number is None or not numbers:
        return bool(read_number(cell)) == any(map(read_number, cells[:20]))
    low, high = min(numbers), max(numbers)
    if not _is_data_number(cell) and isinstance(number, int):
        return low >= 1800 and high <= 2200
    return len(numbers) < _ROWS_TO_SHOW_RANGE or low - 3 * (high - low) <= number <= high + 3 * (high - low)


def _fits_model(row: Row, schema: Schema) -> bool:
    """Whether most cells of the row are values or levels of the model's columns, taken by position."""

    def fits(cell: str, column: Column) -> bool:
        return column.level_index.find(cell) is not None if column.levels else _is_value(cell)

    if len(row) - len(schema.columns) not in (0, 1) or _are_column_numbers(row):
        return False
    cells = zip(row, schema.columns, strict=False)
    votes = [fits(*pair) for pair in cells if pair[0].lower() not in MISSING_WORDS and pair[1].kind != Kind.IDENTIFIER]
    return 2 * sum(votes) > len(votes)
