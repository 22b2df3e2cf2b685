"""Ruling out the columns of a sparse table without reading them.

A wide table, such as one of word counts, has many columns with a few cells each, and to start a column's search costs
more than its cells do. But all of a column's zeros go the same way, so the other side holds only rows with a stored
cell, and can gain little more than those rows lose at present. One pass over the node's rows adds up that loss for
every column. The best split is never skipped.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.records import Problem, Record, Slots
from hornbeam.model.criteria import GINI, SQUARED_ERROR, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined

# Starting a column's search takes about as long as this many cells of the pass.
_CELLS_PER_COLUMN = 32
_COLUMNS_CLEARED_PER_CELL = 8
_LEAST_LOSS = 1e-300  # It tells a column with stored cells from one without.


class SparseBounds(NamedTuple):
    """The table's stored cells by row, and one thread's sums."""

    row_start: np.ndarray  # int64: row r has cells in the columns row_columns[row_start[r] : row_start[r + 1]]
    row_columns: np.ndarray  # uint32
    n_stored: np.ndarray  # float64 by column: its cells that are not 0
    loss: np.ndarray  # float64 by column: of the node's rows that have a cell in it; all 0 between searches
    heaviest_share: np.ndarray  # one float64: the heaviest row's share of the node's weight


@inlined
def _loss(terms: Record, slots: Slots, slot: int, total: np.ndarray, share_squares: float) -> float:
    """A row's weighted squared distance from the node's mean, or from its class shares."""
    weight = slots.weight[slot] if terms.weighted else 1.0
    if not terms.has_vectors:
        return weight * (1.0 - 2.0 * total[SUMS + slots.label[slot]] / total[WEIGHT] + share_squares)
    n_outputs = terms.width - SUMS
    squares = 0.0
    for k in range(n_outputs):
        squares += slots.moment[slot * n_outputs + k] ** 2
    return squares / weight


@inlined
def add_losses(
    bounds: SparseBounds | None, problem: Problem, slots: Slots | None, terms: Record, total: np.ndarray
) -> bool:
    """Fill `bounds.loss` if that is worth the time, and return whether it was.

    There is a bound for Gini and squared error. Otherwise a row's loss is infinite, which rules out only the columns
    without a stored cell.
    """
    if bounds is None or slots is None:
        return False
    limits = problem.limits[0]
    if _n_cells(bounds, terms) > _CELLS_PER_COLUMN * (limits.columns_drawn or len(bounds.loss)):
        return False
    has_bound = terms.criterion == (SQUARED_ERROR if terms.has_vectors else GINI)
    if limits.known_only or limits.random_splits or limits.redraws_constants:
        has_bound = False  # These change the gain, or need to see every column that varies.
    share_squares = heaviest = 0.0
    for k in range(SUMS, terms.width):
        share_squares += (total[k] / total[WEIGHT]) ** 2
    for slot in range(terms.start, terms.start + terms.n_rows):
        loss = max(_loss(terms, slots, slot, total, share_squares), _LEAST_LOSS) if has_bound else np.inf
        heaviest = max(heaviest, slots.weight[slot] if terms.weighted else 1.0)
        row = slots.row[slot]
        for cell in range(bounds.row_start[row], bounds.row_start[row + 1]):
            bounds.loss[bounds.row_columns[at(cell)]] += loss
    bounds.heaviest_share[0] = heaviest / total[WEIGHT]
    return True


@inlined
def _n_cells(bounds: SparseBounds, terms: Record) -> float:
    """About how many stored cells the node has."""
    return terms.n_rows * len(bounds.row_columns) / len(bounds.row_start)


@inlined
def is_ruled_out(bounds: SparseBounds | None, column: int, best_gain: float) -> bool:
    """Sides of weights a and b gain m^2 / a * (a + b) / b, and m^2 / a is at most the loss of the first side's rows."""
    if bounds is None:
        return False
    loss = bounds.loss[at(column)]
    if loss == 0.0:
        return True
    least_share_of_zeros = 1.0 - bounds.n_stored[at(column)] * bounds.heaviest_share[0]
    return loss <= max(best_gain, 0.0) * least_share_of_zeros


@inlined
def clear_losses(bounds: SparseBounds | None, slots: Slots | None, terms: Record) -> None:
    if bounds is None or slots is None:
        return
    if _n_cells(bounds, terms) * _COLUMNS_CLEARED_PER_CELL > len(bounds.loss):
        for column in range(len(bounds.loss)):
            bounds.loss[column] = 0.0
        return
    for slot in range(terms.start, terms.start + terms.n_rows):
        row = slots.row[slot]
        for cell in range(bounds.row_start[row], bounds.row_start[row + 1]):
            bounds.loss[bounds.row_columns[at(cell)]] = 0.0
