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

# Searching an empty column takes about as long as this many cells of the pass.
_CELLS_PER_COLUMN = 16
_LEAST_LOSS = 1e-300  # It tells a column with stored cells from one without.


class SparseBounds(NamedTuple):
    """The table's stored cells by row, and one thread's sums."""

    row_start: np.ndarray  # int64: row r has cells in the columns row_columns[row_start[r] : row_start[r + 1]]
    row_columns: np.ndarray  # uint32
    n_stored: np.ndarray  # float64 by column
    gain: np.ndarray  # float64 by column: the most that it can gain at this node; 0 if it has no stored cell here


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
def bound_gains(
    bounds: SparseBounds | None, problem: Problem, slots: Slots | None, terms: Record, total: np.ndarray
) -> bool:
    """Fill `bounds.gain` if that is worth the time, and return whether it was.

    With moments m about the node's mean, sides of weights a and b gain m^2 / a * (a + b) / b, and m^2 / a is at most
    the loss of the rows on that side. Under other criteria, only the columns without a stored cell are ruled out.
    """
    if bounds is None or slots is None:
        return False
    limits, gain = problem.limits[0], bounds.gain
    n_cells = terms.n_rows * len(bounds.row_columns) / len(bounds.row_start)
    if n_cells + len(gain) > _CELLS_PER_COLUMN * (limits.columns_drawn or len(gain)):
        return False
    has_bound = terms.criterion == (SQUARED_ERROR if terms.has_vectors else GINI)
    # These change the gain, or need to know every column that varies.
    has_bound &= not (limits.known_only or limits.random_cuts or limits.redraws_constants)
    share_squares = heaviest = 0.0
    for k in range(SUMS, terms.width):
        share_squares += (total[k] / total[WEIGHT]) ** 2
    for column in range(len(gain)):
        gain[column] = 0.0
    for slot in range(terms.start, terms.start + terms.n_rows):
        loss = max(_loss(terms, slots, slot, total, share_squares), _LEAST_LOSS) if has_bound else np.inf
        heaviest = max(heaviest, slots.weight[slot] if terms.weighted else 1.0)
        row = slots.row[slot]
        for cell in range(bounds.row_start[row], bounds.row_start[row + 1]):
            gain[bounds.row_columns[at(cell)]] += loss
    for column in range(len(gain)):
        least_share_of_zeros = 1.0 - bounds.n_stored[column] * heaviest / total[WEIGHT]
        if least_share_of_zeros > 0.0:
            gain[column] /= least_share_of_zeros
        else:
            gain[column] = np.inf if gain[column] else 0.0
    return True


@inlined
def is_ruled_out(bounds: SparseBounds | None, column: int, best_gain: float) -> bool:
    if bounds is None:
        return False
    return bounds.gain[at(column)] <= max(best_gain, 0.0)
