"""Deciding how each column is read, and allocating what the kernels work in."""

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.data.ranking.sorting import N_BUCKETS
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.ordering.columns import CELLS_PER_ROW, FREE_CELLS
from hornbeam.growing.ordering.screening import make_screening
from hornbeam.growing.ordering.sparse_columns import SparseSlots
from hornbeam.growing.ordering.subtraction import COLUMNS_TOGETHER, OWNER, READING, Histograms
from hornbeam.growing.records import LIMITS, NONE, SLOT_RANGE, TERMS, Problem, Scratch, Slots, one_record
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.draws import RANDOM_BINS, Draws
from hornbeam.growing.splitting.medians import make_medians
from hornbeam.growing.splitting.sparse_bounds import SUMMARY, SparseBounds
from hornbeam.growing.splitting.subsets import make_subset_buffers
from hornbeam.growing.splitting.surrogates import SURROGATE_WIDTH
from hornbeam.model.criteria import ENTROPY, GINI, NO_LOG_TABLE, SQUARED_ERROR, SUMS, criterion_with_code, n_log_n_table
from hornbeam.runtime.jit import read_only

# A column with fewer distinct values is searched by histogram, which needs no list kept in order.
_MIN_RANKS_LISTED, _ROWS_PER_RANK = 16, 128
_RANKS_IN_A_BYTE = 256
# Every list is partitioned at every node, which costs more than sorting the drawn columns once they are this rare.
_MAX_COLUMNS_PER_DRAW = 12
_MAX_COLUMNS_PER_SCREENED_DRAW = 3
_MIN_ROWS_SUBTRACTED = 128
_MAX_LOG_TABLE = 1 << 22

_NO_LABELS = read_only(np.empty(0, np.int32))
_NO_VECTORS = read_only(np.empty((0, 1)))
_NO_FLOATS = np.empty(0)
_NO_STARTS = np.empty(0, np.int64)


def make_problem(
    table: RankedTable, target: np.ndarray, limits: GrowthLimits, weighted: bool, n_targets: int
) -> Problem:
    criterion = criterion_with_code(limits.criterion)
    # A side that weighs exactly the minimum must pass, in whatever order it was summed. Counts are exact.
    min_weight_leaf = limits.min_weight_leaf * (1 - 1e-12) if weighted else limits.min_weight_leaf
    fields = vars(limits) | {
        "min_rows_split": max(limits.min_rows_split, 2 * limits.min_rows_leaf),
        "min_weight_leaf": min_weight_leaf or -np.inf,
        "classifies": criterion.classifies,
        "is_centred": criterion.is_centred,
        "uses_medians": criterion.uses_medians,
        "degree": criterion.degree,
        "n_targets": n_targets,
        "weighted": weighted,
    }
    n_log_n = NO_LOG_TABLE
    if limits.criterion == ENTROPY:
        n_log_n = n_log_n_table(min(1 << table.n_rows.bit_length(), _MAX_LOG_TABLE))
    return Problem(
        ranks=table.ranks,
        columns=table.columns,
        labels=read_only(target) if target.ndim == 1 else _NO_LABELS,
        vectors=read_only(target) if target.ndim == 2 else _NO_VECTORS,
        n_log_n=n_log_n,
        limits=one_record(LIMITS, **fields),
        level_penalties=np.array(limits.level_penalties, np.float64),
        directions=np.array(limits.directions, np.float64) if limits.directions else None,
    )


def _largest(counts: np.ndarray) -> int:
    return int(counts[counts.argmax()]) if len(counts) else 0  # On few counts, `max` is several times slower.


def most_levels(columns: np.ndarray) -> int:
    """The levels of the largest category, counting missing as one; 0 if there is no category."""
    return _largest(columns["n_values"][columns["is_category"]] + 1)


def make_scratch(problem: Problem, width: int, n_entries: int, n_bins: int, n_cells: int) -> Scratch:
    """Buffers for so many gathered rows, and for a histogram of so many bins and cells."""
    n_levels = most_levels(problem.columns)
    # Room for a smaller child's rows and weights, to sort what is gathered, for a byte a level, and for two totals.
    n_spare = max(problem.ranks.shape[1] * 3 // 4 + 3, n_entries + 2, n_levels // 8 + 1, 2 * width)
    left, trial, known, missing = np.empty((4, width))
    return Scratch(
        terms=np.zeros(1, TERMS),
        entries=np.empty(n_entries, np.int64),
        spare=np.empty(n_spare, np.int64),
        buckets=np.empty(N_BUCKETS, np.uint32),
        histogram=np.empty(n_cells),
        bin_ranks=np.empty(n_bins, np.int64),
        bin_order=np.empty(n_bins, np.int64),
        left=left,
        trial=trial,
        known=known,
        missing=missing,
        best_levels=np.empty(n_levels, np.int64),
        constant_in=np.zeros(len(problem.columns), SLOT_RANGE),
        subsets=make_subset_buffers(n_levels, width, int(problem.limits["min_rows_leaf"][0])),
        medians=None,
        sparse_bounds=None,
    )


def make_draws(table: RankedTable, limits: GrowthLimits) -> Draws:
    values, value_start = table.distinct_values if limits.random_splits else (_NO_FLOATS, _NO_STARTS)
    return Draws(
        state=np.zeros(1, np.uint64),
        columns=np.arange(len(table.columns)),
        swaps=np.empty(len(table.columns), np.int64),
        values=values,
        value_start=value_start,
        screening=make_screening(),
    )


def _numbered(chosen: np.ndarray) -> np.ndarray:
    """Each chosen column's position among them, and NONE for the others."""
    (columns,) = chosen.nonzero()
    positions = np.full(len(chosen), NONE)
    positions[columns] = np.arange(len(columns))
    return positions


def _sum_exactly(weights: np.ndarray) -> bool:
    return weights.sum() < 2**53 and bool((weights == np.floor(weights)).all())


class Workspace:
    """What the threads on one tree share, and the makers of what each has for itself."""

    def __init__(self, sample: Sample, limits: GrowthLimits, with_lists: bool = True) -> None:
        self.sample, self.limits = sample, limits
        self._uses_medians = criterion_with_code(limits.criterion).uses_medians
        self._n_ranks = sample.table.columns["n_values"] + 1
        self._is_listed, self._is_copied = self._plan_columns(with_lists)
        self.problem = make_problem(sample.table, sample.target, limits, sample.weights is not None, sample.n_targets)
        self.slots = self._make_slots()

    def _plan_columns(self, with_lists: bool) -> tuple[np.ndarray, np.ndarray]:
        """Which columns get a sorted list, and which a copy in bytes."""
        sample, limits, columns = self.sample, self.limits, self.sample.table.columns
        columns_per_draw = len(columns) / (limits.columns_drawn or len(columns))
        if columns_per_draw > _MAX_COLUMNS_PER_DRAW or limits.max_depth == 0 or sample.table.is_sparse:
            return np.zeros(len(columns), bool), np.zeros(len(columns), bool)
        is_listed = ~columns["is_category"]
        if not self._uses_medians:
            most_unlisted = min(_RANKS_IN_A_BYTE, max(len(sample.rows) // _ROWS_PER_RANK, _MIN_RANKS_LISTED))
            is_listed &= (self._n_ranks > most_unlisted) & (with_lists and not limits.random_splits)
        if sample.target.ndim == 1:
            carries_one_number = limits.criterion == GINI and sample.width == 2
        else:
            carries_one_number = limits.criterion == SQUARED_ERROR and sample.width == 1
        if carries_one_number and not limits.directions and columns_per_draw > _MAX_COLUMNS_PER_SCREENED_DRAW:
            is_listed &= columns["has_missing"]  # The others are screened.
        return is_listed, (self._n_ranks <= _RANKS_IN_A_BYTE) & ~is_listed

    def _make_slots(self) -> Slots:
        sample, table, n = self.sample, self.sample.table, len(self.sample.rows)
        has_labels = sample.target.ndim == 1
        return Slots(
            row=sample.rows.astype(np.uint32),
            weight=_NO_FLOATS if sample.weights is None else sample.weights.astype(np.float64),
            label=np.empty(n if has_labels or self.limits.known_only else 0, np.uint16),
            moment=np.empty(n if has_labels else n * sample.width),
            branch=np.empty(n, np.uint8),
            new_slot=np.empty(n, np.uint32),
            lists=np.empty((np.count_nonzero(self._is_listed), n), np.int64),
            list_of=_numbered(self._is_listed),
            bytes=np.empty((np.count_nonzero(self._is_copied), table.n_rows), np.uint8),
            bytes_of=_numbered(self._is_copied),
            sparse=SparseSlots(*table.sparse, np.empty(table.n_rows, np.int32)) if table.is_sparse else None,
        )

    @property
    def levels_a_split(self) -> int:
        """The most levels that one split may list, with its surrogates."""
        columns = self.problem.columns
        in_surrogates = int(columns["n_values"].sum(where=columns["is_category"])) if self.limits.known_only else 0
        return most_levels(columns) + in_surrogates

    def make_scratch(self) -> Scratch:
        sample, n = self.sample, len(self.sample.rows)
        width = max(SUMS + sample.width, SURROGATE_WIDTH)
        n_ranks = _largest(self._n_ranks[~self._is_listed])  # of a column that is gathered
        # A histogram has either a bin for every rank, or one for each rank that occurs among sorted entries.
        cells_of_every_rank = min(n_ranks * width, CELLS_PER_ROW * n + FREE_CELLS)
        n_sorted = min(n_ranks if sample.table.is_sparse else most_levels(self.problem.columns), n + 1)
        n_whole_bins = max(n_sorted, min(n_ranks, n, _RANKS_IN_A_BYTE), RANDOM_BINS)
        scratch = make_scratch(
            self.problem,
            width,
            n_entries=n + 1 if n_ranks or self._uses_medians else 0,
            n_bins=max(n_whole_bins, min(n_ranks, cells_of_every_rank)),
            n_cells=max(n_whole_bins * width, cells_of_every_rank),
        )
        if self._uses_medians:
            scratch = scratch._replace(medians=make_medians(sample.target, n))
        if sample.table.is_sparse:
            loss = np.zeros(len(sample.table.columns))
            bounds = SparseBounds(*sample.table.columns_by_row, loss, np.zeros(1, SUMMARY))
            scratch = scratch._replace(sparse_bounds=bounds)
        return scratch

    def make_draws(self) -> Draws:
        return make_draws(self.sample.table, self.limits)

    def make_histograms(self) -> Histograms:
        """Room for the histograms of the columns with a byte copy; none where subtraction would not pay or be exact."""
        sample, limits, is_copied = self.sample, self.limits, self._is_copied
        width, n_copies = SUMS + sample.width, len(self.slots.bytes)
        reading = one_record(READING, set=NONE)
        none = Histograms(np.empty((0, 0)), np.empty(0, OWNER), _NO_STARTS, _NO_STARTS, reading, _NO_STARTS, UNLIMITED)
        has_one_sum = sample.target.ndim == 1 or (limits.criterion == SQUARED_ERROR and sample.width == 1)
        is_mostly_read = not limits.random_splits and 2 * (limits.columns_drawn or UNLIMITED) >= len(is_copied)
        if not (n_copies and is_mostly_read and has_one_sum) or len(sample.rows) < _MIN_ROWS_SUBTRACTED:
            return none
        cells = np.where(is_copied, self._n_ranks * width, 0)
        start, n_cells = cells.cumsum() - cells, int(cells.sum())
        min_rows = max(_MIN_ROWS_SUBTRACTED, n_cells // n_copies)
        if len(sample.rows) < 4 * min_rows or (sample.weights is not None and not _sum_exactly(sample.weights)):
            return none
        n_sets = (len(sample.rows) // min_rows).bit_length() + 2
        return Histograms(
            sets=np.zeros((n_sets, n_cells + _RANKS_IN_A_BYTE * width)),
            owners=one_record(OWNER, node=NONE).repeat(n_sets),
            start=np.where(is_copied, start, NONE),
            start_by_copy=np.append(start[is_copied], [n_cells] * COLUMNS_TOGETHER),
            reading=reading,
            source_cell=np.empty(width, np.int64),
            min_rows=min_rows,
        )
