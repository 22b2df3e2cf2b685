"""Sibling subtraction: whole nodes' histograms, kept for the columns with few values.

When a node splits, only the smaller child's rows are read. The larger child's histograms are what is left of its
parent's, as in Ke and others, "LightGBM" (2017). A *set* is one node's histograms of all those columns, end to end,
with a cell for every class of the problem.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.ordering.histograms import derive_weights
from hornbeam.growing.records import NONE, Problem, Record, Scratch, Slots, Store
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined, routine, wide

# Subtraction keeps the rounding of the node at which a set was started. Start anew once that would show.
_MAX_COST_RATIO = 1e3
COLUMNS_TOGETHER = 4

OWNER = np.dtype(
    [
        ("node", np.int64),  # NONE if the set is free
        ("pivot", np.float64),  # what targets are measured from
        ("cost", np.float64),  # of the node at which the set was started
    ],
    align=True,
)

# How the search reads the active node's set.
READING = np.dtype(
    [
        ("node", np.int64),
        ("set", np.int64),  # NONE if the node has none
        ("shift", np.float64),  # from the set's pivot to the node's mean
        ("scale", np.float64),
    ],
    align=True,
)


class Histograms(NamedTuple):
    sets: np.ndarray  # float64 (sets, cells); there are none where subtraction would not pay
    owners: np.ndarray  # OWNER by set
    start: np.ndarray  # int64 by column: its first cell in a set, or NONE
    start_by_copy: np.ndarray  # the same by byte copy, and then that of a spare histogram
    reading: np.ndarray  # one READING
    source_cell: np.ndarray  # int64: for each cell of the active node's totals, the cell of a bin that it comes from
    min_rows: int  # of a node that repays a set


@inlined
def _add(cells: np.ndarray, place: int, cell: int, amount: float, weight: float, n_sums: int) -> None:
    cells[at(place + cell)] += amount
    if n_sums > 1:
        cells[at(place + ROWS)] += 1.0
    if n_sums > 2:
        cells[at(place + WEIGHT)] += weight


@routine
def _fill_set(problem: Problem, slots: Slots, histograms: Histograms, node: Record, position: int) -> None:
    width = len(histograms.source_cell)
    weighted = problem.limits[0].weighted
    has_labels = len(problem.labels) > 0
    n_sums = 1 + wide(weighted) + wide(not has_labels)  # A row adds to as few cells as it can, and the rest follow.
    cells = histograms.sets[position]
    n_cells = histograms.start_by_copy[-1]
    pivot = histograms.owners[position].pivot
    rows, weights = slots.row[node.start :], slots.weight[node.start :]
    for place in range(n_cells):
        cells[place] = 0.0
    # Adding to one cell over and over is slow, so take four columns in turn. The last may go to the spare histogram.
    last = len(slots.bytes) - 1
    for first in range(0, last + 1, COLUMNS_TOGETHER):
        one, two = slots.bytes[first], slots.bytes[min(first + 1, last)]
        three, four = slots.bytes[min(first + 2, last)], slots.bytes[min(first + 3, last)]
        starts = histograms.start_by_copy[first:]
        for i in range(node.n_rows):
            row = rows[i]
            weight = weights[i] if weighted else 1.0
            cell = SUMS + problem.labels[row] if has_labels else SUMS
            amount = weight if has_labels else weight * (problem.vectors[row, 0] - pivot)
            _add(cells, starts[0] + one[row] * width, cell, amount, weight, n_sums)
            _add(cells, starts[1] + two[row] * width, cell, amount, weight, n_sums)
            _add(cells, starts[2] + three[row] * width, cell, amount, weight, n_sums)
            _add(cells, starts[3] + four[row] * width, cell, amount, weight, n_sums)
    if has_labels:
        derive_weights(cells, n_cells, width, weighted)
    elif not weighted:
        for place in range(0, n_cells, width):
            cells[at(place + WEIGHT)] = cells[at(place + ROWS)]


@inlined
def _set_of(owners: np.ndarray, node: int) -> int:
    """For NONE, a free set."""
    for position in range(len(owners)):
        if owners[position].node == node:
            return position
    return NONE


@inlined
def open_histograms(
    problem: Problem, slots: Slots, histograms: Histograms, store: Store, current: int, is_searched: bool
) -> None:
    """Make the active node's set ready to read, if it repays one. The set is marked free, but stays intact."""
    active, reading = store.active[0], histograms.reading[0]
    reading.node = current
    reading.set = NONE
    position = _set_of(histograms.owners, current)
    is_new = position == NONE
    if is_new:
        position = _set_of(histograms.owners, NONE)
    if position == NONE:
        return
    owner = histograms.owners[position]
    owner.node = NONE
    if not is_searched or active.n_rows < histograms.min_rows:
        return
    value = store.values[current]
    cost = active.cost * active.cost_unit
    is_number = len(problem.labels) == 0
    if is_new or (is_number and owner.cost >= _MAX_COST_RATIO * cost):
        owner.pivot = value[0]
        owner.cost = cost
        _fill_set(problem, slots, histograms, store.nodes[current], position)
    reading.set = position
    reading.shift = active.centre_from_pivot + (active.pivot - owner.pivot) if is_number else 0.0
    reading.scale = active.scale
    cell = SUMS
    for k in range(len(value)):
        if is_number or value[k] > 0.0:
            histograms.source_cell[cell] = SUMS + k
            cell += 1


@inlined
def subtract_sibling(
    problem: Problem, slots: Slots, histograms: Histograms, nodes: np.ndarray, larger: int, smaller: int
) -> None:
    """Make the sets of the active node's two children from its own, if another set is free."""
    owners, sets = histograms.owners, histograms.sets
    own = histograms.reading[0].set
    owners[own].node = larger
    other = _set_of(owners, NONE)
    if other == NONE:
        owners[own].node = NONE
        return
    owners[other] = owners[own]
    owners[other].node = smaller
    _fill_set(problem, slots, histograms, nodes[smaller], other)
    for cell in range(histograms.start_by_copy[-1]):
        sets[own, cell] -= sets[other, cell]


@inlined
def read_histogram(histograms: Histograms, column: int, n_ranks: int, scratch: Scratch) -> int:
    """Copy a column's bins that have rows to `scratch`, in the active node's terms. Returns their number."""
    reading = histograms.reading[0]
    source = histograms.sets[reading.set][histograms.start[column] :]
    source_width = len(histograms.source_cell)
    cells, width = scratch.histogram, scratch.terms[0].width
    n_bins = 0
    for rank in range(n_ranks):
        origin = rank * source_width
        if source[at(origin + ROWS)] > 0.0:
            place = n_bins * width
            weight = source[at(origin + WEIGHT)]
            cells[at(place + ROWS)] = source[at(origin + ROWS)]
            cells[at(place + WEIGHT)] = weight
            for k in range(SUMS, width):
                amount = source[at(origin + histograms.source_cell[k])]
                cells[at(place + k)] = (amount - reading.shift * weight) * reading.scale
            scratch.bin_ranks[at(n_bins)] = rank
            n_bins += 1
    return n_bins
