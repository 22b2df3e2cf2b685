"""Allocating what the kernels work in."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.sorting import N_BUCKETS
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.ordering.columns import CELLS_PER_ROW, FREE_CELLS
from hornbeam.growing.ordering.screening import BIN_CELLS
from hornbeam.growing.records import (
    ABSOLUTE_ERROR,
    COLUMN_ORDER,
    CUT,
    ENTROPY,
    FOCUS,
    GINI,
    N_LEVEL_ROWS,
    N_SIDES,
    NODE,
    NONE,
    OWNER,
    PROGRESS,
    RULES,
    SQUARED_ERROR,
    SUMS,
    Ledger,
    Problem,
    Scratch,
    Slots,
    Store,
)
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.criteria import n_log_n_table
from hornbeam.growing.splitting.surrogates import SURROGATE_WIDTH
from hornbeam.runtime.jit import longer, read_only

# A column with fewer distinct values is searched by totals, which need no list kept in order.
_MIN_RANKS_LISTED, _MAX_RANKS_UNLISTED, _ROWS_PER_RANK = 16, 256, 128
# Every list is parted at every node, which costs more than sorting the drawn columns once they are this rare.
_MAX_COLUMNS_PER_DRAW = 12
_MAX_COLUMNS_PER_SCREENED_DRAW = 3
_MAX_KNAPSACK_CELLS = 1 << 24
_MIN_ROWS_PAGED = 128
_MAX_LOG_TABLE = 1 << 22

_NO_LABELS = read_only(np.empty(0, np.int32))
_NO_VECTORS = read_only(np.empty((0, 1)))
_NO_FLOATS = np.empty(0)
_NO_STARTS = np.empty(0, np.int64)
_NO_LEDGER = Ledger(np.empty((0, 0)), _NO_STARTS, _NO_STARTS, np.empty(0, OWNER), np.empty((0, 0)), UNLIMITED)


def make_problem(sample: Sample, rules: GrowthLimits) -> Problem:
    record = (
        rules.criterion,
        rules.max_depth,
        max(rules.min_rows_split, 2 * rules.min_rows_leaf),
        rules.min_rows_leaf,
        # A side that weighs exactly the minimum must pass, in whatever order it was summed. Counts are exact.
        rules.min_weight_leaf * (1 - 1e-12 * (sample.weights is not None)) if rules.min_weight_leaf else -np.inf,
        rules.min_gain,
        rules.min_cost,
        rules.min_errors,
        rules.max_leaves,
        rules.columns_drawn,
        rules.level_penalty,
        rules.by_ratio,
        rules.known_only,
        rules.all_surrogates,
        rules.random_cuts,
        sample.n_targets,
        sample.weights is not None,
        bool(rules.directions),
    )
    target = read_only(sample.target)
    labels, vectors = (target, _NO_VECTORS) if target.ndim == 1 else (_NO_LABELS, target)
    n_log_n = _NO_FLOATS
    if rules.criterion == ENTROPY:
        n_log_n = n_log_n_table(min(1 << sample.table.n_rows.bit_length(), _MAX_LOG_TABLE))
    return Problem(
        sample.table.ranks,
        sample.table.columns,
        labels,
        vectors,
        n_log_n,
        np.array([record], RULES),
        np.array(rules.directions, np.float64),
        sample.table.sparse,
    )


class Layout(NamedTuple):
    """Where each column's ranks are read from, and the sizes that follow."""

    listed: np.ndarray  # bool by column
    copied: np.ndarray  # bool by column
    most_levels: int  # of a category, counting missing as one
    most_ranks: int  # of a column without a list; 0 if there is none


def plan_layout(sample: Sample, rules: GrowthLimits, with_lists: bool = True) -> Layout:
    columns = sample.table.columns
    n_ranks, is_category = columns["n_values"] + 1, columns["is_category"]
    columns_per_draw = len(columns) / (rules.columns_drawn or len(columns))
    are_drawn_often = columns_per_draw <= _MAX_COLUMNS_PER_DRAW and rules.max_depth > 0 and not sample.table.is_sparse
    most_unlisted = min(_MAX_RANKS_UNLISTED, max(len(sample.rows) // _ROWS_PER_RANK, _MIN_RANKS_LISTED))
    listed = (n_ranks > most_unlisted) & ~is_category & (with_lists and are_drawn_often and not rules.random_cuts)
    carries_one_number = (rules.criterion, sample.width) == (
        (GINI, 2) if sample.target.ndim == 1 else (SQUARED_ERROR, 1)
    )
    if carries_one_number and not rules.directions and columns_per_draw > _MAX_COLUMNS_PER_SCREENED_DRAW:
        listed &= columns["has_missing"]
    if rules.criterion == ABSOLUTE_ERROR:
        listed = ~is_category & are_drawn_often
    copied = (n_ranks <= 256) & ~listed & are_drawn_often
    return Layout(listed, copied, _largest(n_ranks[is_category]), _largest(n_ranks[~listed]))


def _largest(counts: np.ndarray) -> int:
    return int(counts[counts.argmax()]) if len(counts) else 0


def _numbered(chosen: np.ndarray) -> tuple[np.ndarray, int]:
    """Each chosen column's position among them, NONE for the others; and their number."""
    (columns,), positions = chosen.nonzero(), np.empty(len(chosen), np.int64)
    positions.fill(NONE)
    positions[columns] = np.arange(len(columns))
    return positions, len(columns)


def make_slots(sample: Sample, rules: GrowthLimits, layout: Layout) -> Slots:
    n = len(sample.rows)
    has_labels = sample.target.ndim == 1
    (list_of, n_lists), (bytes_of, n_copies) = _numbered(layout.listed), _numbered(layout.copied)
    return Slots(
        row=sample.rows.astype(np.uint32),
        weight=_NO_FLOATS if sample.weights is None else sample.weights.astype(np.float64),
        label=np.empty(n if has_labels or rules.known_only else 0, np.uint16),
        moment=np.empty(n if has_labels else n * sample.width),
        mark=np.empty(n, np.uint8),
        moved=np.empty(n, np.uint32),
        lists=np.empty((n_lists, n), np.int64),
        slot_of=np.empty(sample.table.n_rows * sample.table.is_sparse, np.int64),
        list_of=list_of,
        bytes=np.empty((n_copies, sample.table.n_rows), np.uint8),
        bytes_of=bytes_of,
    )


def make_scratch(sample: Sample, rules: GrowthLimits, layout: Layout) -> Scratch:
    n_columns, n, width = len(layout.listed), len(sample.rows), max(SUMS + sample.width, SURROGATE_WIDTH)
    n_levels, n_ranks = max(layout.most_levels + 1, 3), layout.most_ranks
    n_groups = max(n_levels, min(n_ranks, max(256, CELLS_PER_ROW * n + FREE_CELLS)))
    n_whole = min(n_ranks, n + 3) if sample.table.is_sparse else min(n_levels, n + 3)  # groups of a sorted column
    knapsack = min(rules.min_rows_leaf * (width + n_levels), _MAX_KNAPSACK_CELLS)
    cells = max(n_whole * width + knapsack, min(n_ranks * width, CELLS_PER_ROW * n + FREE_CELLS))
    levels = np.empty((N_LEVEL_ROWS, max(n_groups, n_columns, width)), np.int64)
    levels[COLUMN_ORDER, :n_columns] = np.arange(n_columns)
    n_gathered = n + 3 if n_ranks or rules.criterion == ABSOLUTE_ERROR else 0
    return Scratch(
        entries=np.empty(n_gathered * (1 + sample.table.is_sparse), np.int64),
        # Room for a smaller child or for counts by rank; to sort what is gathered; and to screen it as well.
        spare=np.empty(max(n_gathered * (1 + rules.has_draws), sample.table.n_rows // 2 + 1), np.int64),
        buckets=np.empty(N_BUCKETS, np.uint32),
        groups=np.empty(max(cells, BIN_CELLS, min(n_ranks, n, 256) * width)),
        sides=np.empty((N_SIDES, width)),
        levels=levels,
        level_keys=np.empty(n_levels),
        cuts=np.zeros(2, CUT),
        constant_in=np.zeros((n_columns, 2), np.int64),
    )


def _sum_exactly(weights: np.ndarray) -> bool:
    return weights.sum() < 2**53 and bool((weights == np.floor(weights)).all())


def make_ledger(sample: Sample, rules: GrowthLimits, layout: Layout) -> Ledger:
    """A ledger for the columns with a byte copy; without pages where subtraction would not pay or not be exact."""
    width, n_copies = SUMS + sample.width, np.count_nonzero(layout.copied)
    has_one_sum = sample.target.ndim == 1 or (rules.criterion, sample.width) == (SQUARED_ERROR, 1)
    is_mostly_read = not rules.random_cuts and 2 * (rules.columns_drawn or UNLIMITED) >= len(layout.copied)
    if not n_copies or not is_mostly_read or len(sample.rows) < _MIN_ROWS_PAGED or not has_one_sum:
        return _NO_LEDGER
    cells = (sample.table.columns["n_values"] + 1) * layout.copied * width
    start, n_cells = cells.cumsum() - cells, int(cells.sum())
    min_rows = max(_MIN_ROWS_PAGED, n_cells // int(n_copies))
    if len(sample.rows) < 4 * min_rows or (sample.weights is not None and not _sum_exactly(sample.weights)):
        return _NO_LEDGER
    n_pages = (len(sample.rows) // min_rows).bit_length() + 2
    owners = np.zeros(n_pages, OWNER)
    owners["node"] = NONE
    return Ledger(
        pages=np.zeros((n_pages, n_cells + 256 * width)),
        start=np.where(layout.copied, start, NONE),
        start_by_copy=np.append(start[layout.copied], [n_cells] * 4),
        owners=owners,
        reading=np.empty((2, width)),
        min_rows=min_rows,
    )


def make_store(width: int, n_nodes: int, n_levels: int) -> Store:
    return Store(
        nodes=np.empty(n_nodes, NODE),
        values=np.empty((n_nodes, width)),
        levels=np.empty(n_levels, np.int64),
        queues=np.empty((2, n_nodes), np.int64),
        progress=np.zeros(1, PROGRESS),
        focus=np.zeros(1, FOCUS),
        total=np.empty(SUMS + width),
    )


def with_room(store: Store, n_nodes: int, n_levels: int) -> Store:
    """The store, with room for that many more nodes and levels."""
    progress = store.progress[0]
    if progress["n_nodes"] + n_nodes > len(store.nodes):
        size = (len(store.nodes) + n_nodes) * 3 // 2
        queues = np.empty((2, size), np.int64)
        used = max(progress["n_waiting"], progress["n_candidates"])
        queues[:, :used] = store.queues[:, :used]
        store = store._replace(nodes=longer(store.nodes, size), values=longer(store.values, size), queues=queues)
    if progress["n_levels"] + n_levels > len(store.levels):
        store = store._replace(levels=longer(store.levels, 2 * (len(store.levels) + n_levels)))
    return store
