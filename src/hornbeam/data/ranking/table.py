"""The ranked table: every value replaced, once, by its place among its column's distinct values."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import Columns, learn_schema
from hornbeam.data.matrix import flat_cells
from hornbeam.data.ranking.kernels import HAS_INFINITY, SHORT_RUN, RankingBuffers, rank_columns
from hornbeam.data.ranking.sorting import KEY_SHIFT, N_BUCKETS
from hornbeam.data.schema import Kind, Schema
from hornbeam.data.sparse import SparseColumns
from hornbeam.errors import InputError
from hornbeam.runtime.threads import checkpoint, even_ranges, map_on_threads

COLUMN_RECORD = np.dtype(
    [
        ("n_values", np.int64),  # distinct values or levels; also the rank of a missing value
        ("is_category", np.bool_),
        ("has_missing", np.bool_),
        ("is_boolean", np.bool_),
        ("is_left_out", np.bool_),
        ("is_days", np.bool_),  # dates without a time of day
    ],
    align=True,
)

# Columns that need a cast are copied in batches that stay in the cache.
_BATCH_CELLS = 1 << 17
_COLUMNS_COPIED = 5
_EMPTY_COLUMNS_A_CELL = 256
_CELLS_WORTH_A_THREAD = 1 << 15


class SparseRanks(NamedTuple):
    """The cells of a sparse table that are not 0. Their ranks are among the values of the whole table."""

    start: np.ndarray  # int64: column c owns entries[start[c] : start[c + 1]]
    entries: np.ndarray  # int64: rank and row, by row
    zero_rank: int


_NOT_SPARSE = SparseRanks(np.empty(0, np.int64), np.empty(0, np.int64), 0)


@dataclass(frozen=True, eq=False)
class RankedTable:
    """What every tree grown on a table shares. A category's ranks are its codes."""

    values: Columns  # thresholds are read back from these, so sorted copies need no memory
    ranks: np.ndarray  # uint32 (columns, rows); no rows if the table is sparse
    columns: np.ndarray  # COLUMN_RECORD
    sparse: SparseRanks = _NOT_SPARSE

    @property
    def is_sparse(self) -> bool:
        return len(self.sparse.start) > 0

    @property
    def n_rows(self) -> int:
        return self.values.n_rows if isinstance(self.values, SparseColumns) else self.ranks.shape[1]

    @property
    def cells_a_row(self) -> int:
        """What reading one row in every column costs, counted in cells of a dense table."""
        if not self.is_sparse:
            return len(self.columns)
        return 1 + len(self.sparse.entries) // self.n_rows + len(self.columns) // _EMPTY_COLUMNS_A_CELL

    @cached_property
    def columns_by_row(self) -> tuple[np.ndarray, np.ndarray]:
        """For a sparse table: where each row's cells start, and the columns of the cells."""
        assert isinstance(self.values, SparseColumns)
        by_row = self.values.by_row
        return by_row.indptr.astype(np.int64), by_row.indices.astype(np.uint32)

    def values_by_rank(self, column: int) -> np.ndarray:
        """A column's distinct values, ascending."""
        values = np.empty(self.columns["n_values"][column] + 1)
        values[self.ranks[column]] = self.values[column]
        return values[:-1]

    @cached_property
    def distinct_values(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns' values by rank, end to end and each followed by NaN; and where each column's values start."""
        if isinstance(self.values, SparseColumns):
            shared = np.unique(np.append(self.values.by_column.data.astype(np.float64), [0.0, np.nan]))
            return shared, np.zeros(len(self.columns), np.int64)
        n_ranks = self.columns["n_values"] + 1
        start = n_ranks.cumsum() - n_ranks
        values = np.full(n_ranks.sum(), np.nan)
        for column, first in enumerate(start.tolist()):
            values[first:][self.ranks[column]] = self.values[column]
        return values, start


def _rank_sparse(schema: Schema, values: SparseColumns) -> RankedTable:
    matrix = values.by_column
    if len(infinite := np.isinf(matrix.data).nonzero()[0]):
        _refuse_infinity(schema, values, int(np.searchsorted(matrix.indptr, infinite[0], side="right")) - 1)
    cells = rank_table(*learn_schema(np.append(matrix.data, matrix.dtype.type(0))[:, None]), 1)
    ranks, zero_rank = cells.ranks[0, :-1], int(cells.ranks[0, -1])
    (kept,) = (ranks != zero_rank).nonzero()
    entries = (ranks[kept].astype(np.int64) << KEY_SHIFT) | matrix.indices[kept]
    sparse = SparseRanks(np.searchsorted(kept, matrix.indptr).astype(np.int64), entries, zero_rank)
    return RankedTable(values, np.empty((len(values), 0), np.uint32), cells.columns.repeat(len(values)), sparse)


def _refuse_infinity(schema: Schema, values: Columns, position: int) -> None:
    raise InputError(
        f"Column {schema.columns[position].name!r} contains infinity, first at row position "
        f"{np.isinf(values[position]).argmax()}. Replace it with a number, or with a missing value."
    )


def rank_table(schema: Schema, values: Columns, threads: int) -> RankedTable:
    if isinstance(values, SparseColumns):
        return _rank_sparse(schema, values)
    n_columns, n_rows = len(values), len(values[0])
    ranks = np.empty((n_columns, n_rows), np.uint32)
    columns = np.zeros(n_columns, COLUMN_RECORD)
    table_size = n_rows + N_BUCKETS
    for position, column in enumerate(() if schema.all_numbers else schema.columns):
        if column.kind is Kind.NUMBER:
            continue
        record = columns[position]
        record["n_values"], record["is_category"] = len(column.levels), column.kind is Kind.CATEGORY
        record["is_boolean"], record["is_left_out"] = column.kind is Kind.BOOLEAN, column.kind is Kind.IDENTIFIER
        record["is_days"] = column.kind is Kind.DATE and not column.has_time
        table_size = max(table_size, len(column.levels) + 1)

    threads = min(threads, 1 + ranks.size // _CELLS_WORTH_A_THREAD)
    is_by_rows = isinstance(values, np.ndarray) and values.strides[0] < values.strides[1]
    together = min(_COLUMNS_COPIED, -(-n_columns // threads)) if is_by_rows else 1
    n_batches = max(1, min(ranks.size // _BATCH_CELLS, n_columns // together) // threads) * threads
    batches = iter(even_ranges(n_columns, n_batches))

    def rank_batches(_: int) -> None:
        buffers = RankingBuffers(
            copies=np.empty((together, n_rows)),
            entries=np.empty(table_size, np.int64),
            spare=np.empty(n_rows, np.int64),
            buckets=np.empty(N_BUCKETS, np.uint32),
            runs=np.empty(n_rows // SHORT_RUN + 1, np.int64),
        )
        for first, last in batches:
            checkpoint()
            rank_columns(*flat_cells(values[first:last]), columns[first:last], ranks[first:last], buffers)

    map_on_threads(rank_batches, range(threads), threads)
    if columns["n_values"].min() == HAS_INFINITY:
        _refuse_infinity(schema, values, int(columns["n_values"].argmin()))
    return RankedTable(values, ranks, columns)
