"""The best split of a node whose rows are elsewhere, from their histograms alone.

It runs the search that growth in memory does, with the same limits, ties and random draws, so equal histograms give
equal splits. distributed/ grows its trees with it.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.data.ranking.sorting import KEY_SHIFT
from hornbeam.growing.builders.workspace import make_draws, make_problem, make_scratch
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.ordering.node_totals import LEAST_IMPURITY
from hornbeam.growing.ordering.subtraction import OWNER, READING, Histograms
from hornbeam.growing.records import ACTIVE, NO_SPLIT, NONE, Problem, Scratch, Split, one_record
from hornbeam.growing.splitting.draws import Draws
from hornbeam.growing.splitting.search import gains_enough, search_columns
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT, criterion_with_code, node_cost
from hornbeam.runtime.jit import kernel


class HistogramSplit(NamedTuple):
    column: int
    gain: float
    low_rank: int
    high_rank: int  # NONE if the test only asks whether the value is missing
    missing_branch: int
    missing_seen: bool
    levels: np.ndarray  # as in Scratch.best_levels
    branches: np.ndarray  # uint8 by rank
    sides: np.ndarray  # each branch's totals


@kernel
def _search(
    problem: Problem,
    scratch: Scratch,
    histograms: Histograms,
    draws: Draws,
    active: np.ndarray,
    total: np.ndarray,
) -> Split:
    split = search_columns(problem, None, scratch, histograms, draws, active[0], total, (0, len(problem.columns)))
    return split if gains_enough(problem.limits[0], active[0], split) else NO_SPLIT


class HistogramSplitter:
    """Searches histograms given as (bins, totals). Column c has the bins `start[c] : start[c + 1]`, one a rank."""

    def __init__(self, table: RankedTable, width: int, weighted: bool, limits: GrowthLimits) -> None:
        n_ranks = table.columns["n_values"] + 1
        self.start = np.append(0, n_ranks.cumsum())
        self._criterion = criterion_with_code(limits.criterion)
        no_rows = np.empty(0, np.int32) if self._criterion.classifies else np.empty((0, 1))
        self._problem = make_problem(table, no_rows, limits, weighted, n_targets=1)
        n_bins, n_totals = int(n_ranks.max()), SUMS + width
        self._scratch = make_scratch(self._problem, n_totals, n_entries=0, n_bins=n_bins, n_cells=n_bins * n_totals)
        self._draws = make_draws(table, limits)

    def class_cost(self, total: np.ndarray) -> float:
        """The cost of totals that have a sum for every class."""
        if np.count_nonzero(total[SUMS:]) < 2:
            return 0.0
        cost = node_cost(self._criterion.code, len(total), total, self._problem.n_log_n)
        return max(cost, LEAST_IMPURITY * total[WEIGHT])

    def best_split(
        self, bins: np.ndarray, total: np.ndarray, cost: float, cost_unit: float, seed: int
    ) -> HistogramSplit | None:
        """The best split that the limits allow, of a node with these totals. `cost_unit` undoes the target's scale."""
        # As in memory, only the node's own classes have sums, and a number is measured from its mean.
        if self._criterion.classifies:
            own_cells, shift = np.flatnonzero(total), 0.0
            own_total = total[own_cells]
        else:
            own_cells, shift = np.arange(len(total)), total[SUMS] / total[WEIGHT]
            own_total = np.append(total[:SUMS], 0.0)
        histograms = Histograms(
            sets=np.require(bins, requirements=("C", "W")).reshape(1, -1),
            owners=np.empty(0, OWNER),
            start=self.start * len(total),
            start_by_copy=self.start[:0],
            reading=one_record(READING, set=0, shift=shift, scale=1.0),
            source_cell=np.resize(own_cells, len(total)),
            min_rows=0,
        )
        active = one_record(ACTIVE, n_rows=total[ROWS], seed=seed, width=len(own_total), cost=cost, cost_unit=cost_unit)
        split = _search(self._problem, self._scratch, histograms, self._draws, active, own_total)
        if split.column == NONE:
            return None
        return self._described(split, bins[self.start[split.column] : self.start[split.column + 1]], cost_unit)

    def _described(self, split: Split, bins: np.ndarray, cost_unit: float) -> HistogramSplit:
        within, missing_rank = split.within, len(bins) - 1
        levels = self._scratch.best_levels[: within.n_levels].copy()
        branches = np.zeros(len(bins), np.uint8)
        if len(levels):
            branches[levels >> KEY_SHIFT] = levels & 1
        else:
            branches[within.high_rank :] = 1
        branches[missing_rank] = within.missing_branch == 1
        return HistogramSplit(
            column=split.column,
            gain=within.gain * cost_unit,
            low_rank=within.low_rank,
            high_rank=NONE if within.high_rank == missing_rank else within.high_rank,
            missing_branch=within.missing_branch,
            missing_seen=split.missing_seen,
            levels=levels,
            branches=branches,
            sides=np.array([bins[branches == branch].sum(axis=0) for branch in range(2)]),
        )
