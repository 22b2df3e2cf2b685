"""Which columns name or count the rows instead of describing them.

A split on such a column fits the order in which the table was written, and says nothing about a new row. Values
alone cannot tell a row number from a measurement that was taken at 1, 2, 3, ..., so the column's name decides too.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hornbeam.data.inference import are_identifiers
from hornbeam.data.ranking import RankedTable
from hornbeam.data.schema import Column, Kind, Schema

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|unnamed: 0|#|no\.?|nr\.?|index|idx|row[ _]?(no|num|number|names)?|rownames)"
    r"|.*[a-z]I[dD]|.*(编号|序号|編號|序號|行号)"
)
# RID and CUSTID are identifiers, but BID and "amount paid" are not, so these names need values that look like one.
_POSSIBLE_IDENTIFIER_NAME = re.compile(r"(?i:.*id|id[ _.-].*|.*(key|serial)|case|obs|record|sample)|.*[号號]")
_MEASUREMENT_NAME = re.compile(r"(?i:[txz]_?\d*|age|dose|time|(hour|week|month|year)s?)|年龄|剂量|时间|月份")
_FEWEST_ROWS = 3
_FEWEST_ROWS_TO_SHOW_COUNTING = 10


def is_identifier_number(name: str | None, values: np.ndarray, row_numbers: np.ndarray | None = None) -> bool:
    """Whether a column of numbers is an ID or a row counter.

    `name` is None for a column of a file that has no header, and a missing value is NaN. `row_numbers` are the
    rows' positions in their file: a counter may skip a value where a row was left out.
    """
    if len(values) < _FEWEST_ROWS:
        return False
    if name is not None and _IDENTIFIER_NAME.fullmatch(name):
        present = values[values == values]
        return _are_whole(present) and _hardly_repeat(len(values), len(present), len(np.unique(present)))
    if name is not None and _MEASUREMENT_NAME.fullmatch(name):
        return False
    if name is not None and _POSSIBLE_IDENTIFIER_NAME.fullmatch(name) and _fill_their_range(values):
        return True
    return _counts_rows(values, row_numbers)


def is_identifier_text(name: str, n_rows: int, n_present: int, n_distinct: int) -> bool:
    """Whether a column of text is an ID. In a short table any text may fail to repeat, so there the name must agree."""
    if n_rows >= _FEWEST_ROWS and _IDENTIFIER_NAME.fullmatch(name):
        return _hardly_repeat(n_rows, n_present, n_distinct)
    return are_identifiers(n_rows, n_present, n_distinct)


def find_identifiers(schema: Schema, table: RankedTable, kept: Collection[int] = ()) -> tuple[int, ...]:
    """The positions of the identifiers that a ranked table still has among its features, apart from the `kept` ones.

    There are none if nothing else would be left to learn from, and none in a table without names, where
    `np.arange(n)` is far more often a measurement than a row number.
    """
    if not schema.named:
        return ()
    found = tuple(
        position
        for position, column in enumerate(schema.columns)
        if position not in kept and _is_identifier(column, table, position)
    )
    return found if len(found) + len(schema.identifiers) < len(schema.columns) else ()


def without_identifiers(schema: Schema, table: RankedTable, positions: Collection[int]) -> tuple[Schema, RankedTable]:
    """The schema and the table with these columns left out: no tree tests them, and prediction does not need them."""
    if not positions:
        return schema, table
    columns = list(schema.columns)
    records = table.columns.copy()
    ranks = table.ranks.copy()
    for position in positions:
        columns[position] = Column(columns[position].name, Kind.IDENTIFIER)
        records[position] = 0
        records["n_values"][position] = 1
        records["is_left_out"][position] = True
        ranks[position] = 0
    return replace(schema, columns=tuple(columns)), replace(table, columns=records, ranks=ranks)


def _is_identifier(column: Column, table: RankedTable, position: int) -> bool:
    if column.kind is Kind.NUMBER and not column.is_duration:
        return is_identifier_number(column.name, table.values[position])
    if column.kind is Kind.CATEGORY:
        n_present = int(np.count_nonzero(table.ranks[position] < len(column.levels)))
        return is_identifier_text(column.name, table.n_rows, n_present, len(column.levels))
    return False


def _hardly_repeat(n_rows: int, n_present: int, n_distinct: int) -> bool:
    return n_distinct == n_rows or are_identifiers(n_rows, n_present, n_distinct)


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool((np.isfinite(values) & (values == np.floor(values))).all())


def _fill_their_range(values: np.ndarray) -> bool:
    """Whether whole numbers never repeat and leave few gaps, as a counter does after shuffling or sampling."""
    if not _are_whole(values):
        return False
    span = int(values.max()) - int(values.min()) + 1
    widest = 2 * len(values) if len(values) >= _FEWEST_ROWS_TO_SHOW_COUNTING else len(values)
    return span <= widest and len(np.unique(values)) == len(values)


def _counts_rows(values: np.ndarray, row_numbers: np.ndarray | None) -> bool:
    """Whether the values count the rows in order, from 0 or 1."""
    if len(values) < _FEWEST_ROWS_TO_SHOW_COUNTING or values[0] not in (0, 1) or not _are_whole(values):
        return False
    steps = np.diff(values.astype(np.float64))
    longest_steps = 1 if row_numbers is None else np.diff(row_numbers)
    return bool(((steps >= 1) & (steps <= longest_steps)).all())
