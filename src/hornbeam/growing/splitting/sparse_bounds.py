"""Ruling out the columns of a sparse table without reading them.

A wide table, such as one of word counts, has many columns with a few cells each, and to start a column's search costs
more than its cells do. But all of a column's zeros go the same way, so the other side holds only rows with a stored
cell, and can gain little more than those rows lose at present. One pass over the node's rows adds up that loss for
every column; where few columns are drawn, each one's own cells do. The best split is never skipped.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import LOWER_HALF
from hornbeam.growing.records import Record, Slots
from hornbeam.model.criteria import GINI, SQUARED_ERROR, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined, wide

# Reading one column takes about as long as this many cells of the pass.
_CELLS_PER_COLUMN = 16
_MOST_CELLS_READ = 64  # A column with more is seldom ruled out.
_COLUMNS_CLEARED_PER_CELL = 8
_LEAST_LOSS = 1e-300  # It tells a column with stored cells from one without.


SUMMARY = np.dtype(
    [
        ("has_bound", np.bool_),  # If not, a row's loss is infinite, which rules out only columns without a cell.
        ("has_losses", np.bool_),  # whether the pass over the node's rows was made
        ("share_squares", np.float64),  # the sum of the squared class shares
        ("heaviest", np.float64),  # the greatest weight of a row, if the pass was made
    ],
    align=True,
)


class SparseBounds(NamedTuple):
    """The table's stored cells by row, and one thread's sums."""

    row_start: np.ndarray  # int64: row r has cells in the columns row_columns[row_start[r] : row_start[r + 1]]
    row_columns: np.ndarray  # uint32
    loss: np.ndarray  # float64 by column: of the node's rows that have a cell in it; all 0 between searches
    summary: np.ndarray  # one SUMMARY, of the node being searched


@inlined
def _loss(terms: Record, slots: Slots, summary: Record, total: np.ndarray, slot: int) -> tuple[float, float]:
    """A row's weighted squared distance from the node's mean, or from its class shares; and its weight."""
    weight = slots.weight[at(slot)] if terms.weighted else 1.0
    if not summary.has_bound:
        return np.inf, weight
    loss = 0.0
    if terms.has_vectors:
        n_outputs = terms.width - SUMS
        for k in range(n_outputs):
            loss += slots.moment[at(slot * n_outputs + k)] ** 2 / weight
    else:
        share = total[at(SUMS + slots.label[at(slot)])] / total[WEIGHT]
        loss = weight * (1.0 - 2.0 * share + summary.share_squares)
    return max(loss, _LEAST_LOSS), weight


@inlined
def _n_cells(bounds: SparseBounds, terms: Record) -> float:
    """About how many stored cells the node has."""
    return terms.n_rows * len(bounds.row_columns) / len(bounds.row_start)


@inlined
def open_bounds(bounds: SparseBounds | None, limits: Record, slots: Any, terms: Record, total: np.ndarray) -> None:
    """Summarise the node, and make the pass over its rows unless few columns are drawn for their number."""
    if bounds is None:
        return
    summary = bounds.summary[0]
    summary.has_bound = terms.criterion == (SQUARED_ERROR if terms.has_vectors else GINI)
    if limits.known_only or limits.random_splits or limits.redraws_constants:
        summary.has_bound = False  # These change the gain, or need to see every column that varies.
    summary.share_squares = summary.heaviest = 0.0
    for k in range(SUMS, terms.width):
        summary.share_squares += (total[k] / total[WEIGHT]) ** 2
    summary.has_losses = _n_cells(bounds, terms) <= _CELLS_PER_COLUMN * (limits.columns_drawn or len(bounds.loss))
    if not summary.has_losses:
        return
    for slot in range(terms.start, terms.start + terms.n_rows):
        loss, weight = _loss(terms, slots, summary, total, slot)
        summary.heaviest = max(summary.heaviest, weight)
        row = slots.row[slot]
        for cell in range(bounds.row_start[row], bounds.row_start[row + 1]):
            bounds.loss[bounds.row_columns[at(cell)]] += loss


@inlined
def is_ruled_out(
    bounds: SparseBounds | None, slots: Any, terms: Record, total: np.ndarray, column: int, best_gain: float
) -> bool:
    """Sides of weights a and b gain m^2 / a * (a + b) / b, and m^2 / a is at most the loss of the first side's rows."""
    if bounds is None:
        return False
    summary, sparse = bounds.summary[0], slots.sparse
    loss = bounds.loss[at(column)]
    if summary.has_losses and loss == 0.0:
        return True
    first, last = sparse.start[at(column)], sparse.start[at(column + 1)]
    stored_weight = (last - first) * summary.heaviest
    if not summary.has_losses:
        if last - first > _MOST_CELLS_READ:
            return False
        for cell in range(first, last):
            slot = wide(sparse.slot_of[sparse.cells[at(cell)] & LOWER_HALF])
            if terms.start <= slot < terms.start + terms.n_rows:
                row_loss, weight = _loss(terms, slots, summary, total, slot)
                loss += row_loss
                stored_weight += weight
    return loss <= max(best_gain, 0.0) * (1.0 - stored_weight / total[WEIGHT])


@inlined
def close_bounds(bounds: SparseBounds | None, slots: Any, terms: Record) -> None:
    if bounds is None:
        return
    if not bounds.summary[0].has_losses:
        return
    if _n_cells(bounds, terms) * _COLUMNS_CLEARED_PER_CELL > len(bounds.loss):
        for column in range(len(bounds.loss)):
            bounds.loss[column] = 0.0
        return
    for slot in range(terms.start, terms.start + terms.n_rows):
        row = slots.row[slot]
        for cell in range(bounds.row_start[row], bounds.row_start[row + 1]):
            bounds.loss[bounds.row_columns[at(cell)]] = 0.0
