"""Totals by rank for the columns with few values, handed down from a node to its children.

Only the smaller child's rows are read: the larger child's *page* of totals is what is left of its parent's.
"""

import numpy as np

from hornbeam.growing.records import (
    NONE,
    ROWS,
    SHIFT,
    SOURCE,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Ledger,
    Problem,
    Record,
    Scratch,
    Slots,
    Store,
)
from hornbeam.runtime.jit import at, inlined, routine

# Subtraction keeps the rounding of the node at which a page was started. Start anew once that would show.
_MAX_COST_RATIO = 1e3
_TOGETHER = 4


@inlined
def _enter(page: np.ndarray, place: int, cell: int, weight: float, amount: float, counts_apart: bool) -> None:
    page[at(place + cell)] += amount
    if counts_apart:
        page[at(place + ROWS)] += 1.0
        page[at(place + WEIGHT)] += weight


@routine
def _fill_page(problem: Problem, slots: Slots, ledger: Ledger, node: Record, position: int) -> None:
    width, weighted, has_labels = ledger.reading.shape[1], problem.rules[0].weighted, len(problem.labels) > 0
    page, pivot = ledger.pages[position], ledger.owners[position].pivot
    rows, counts_apart = slots.row[node.start :], weighted or not has_labels
    for place in range(ledger.start_by_copy[-1]):
        page[place] = 0.0
    # Adding to one cell over and over is slow, so take several columns in turn. The last may go to a spare place.
    for first in range(0, len(slots.bytes), _TOGETHER):
        last = len(slots.bytes) - 1
        one, two = slots.bytes[first], slots.bytes[min(first + 1, last)]
        three, four = slots.bytes[min(first + 2, last)], slots.bytes[min(first + 3, last)]
        starts = ledger.start_by_copy[first:]
        for i in range(node.n_rows):
            row, weight = rows[i], slots.weight[at(node.start + i)] if weighted else 1.0
            cell = SUMS + problem.labels[row] if has_labels else SUMS
            amount = weight if has_labels else weight * (problem.vectors[row, 0] - pivot)
            _enter(page, starts[0] + one[row] * width, cell, weight, amount, counts_apart)
            _enter(page, starts[1] + two[row] * width, cell, weight, amount, counts_apart)
            _enter(page, starts[2] + three[row] * width, cell, weight, amount, counts_apart)
            _enter(page, starts[3] + four[row] * width, cell, weight, amount, counts_apart)
    for place in range(0, 0 if counts_apart else ledger.start_by_copy[-1], width):
        count = 0.0
        for k in range(SUMS, width):
            count += page[at(place + k)]
        page[at(place + ROWS)] = page[at(place + WEIGHT)] = count


@inlined
def _page_of(owners: np.ndarray, node: int) -> int:
    """For NONE, a free page."""
    for position in range(len(owners)):
        if owners[position].node == node:
            return position
    return NONE


@routine
def open_page(problem: Problem, slots: Slots, ledger: Ledger, store: Store, current: int, is_searched: bool) -> None:
    """Make the page of the node in focus ready to read, if it repays one. It is freed, but stays intact."""
    focus, node, value = store.focus[0], store.nodes[current], store.values[current]
    position, cost = _page_of(ledger.owners, current), focus.cost * focus.cost_unit
    is_number, is_stale = problem.rules[0].criterion == SQUARED_ERROR, position == NONE
    position = _page_of(ledger.owners, NONE) if is_stale else position
    focus.node = current
    if position == NONE:
        return
    owner = ledger.owners[position]
    owner.node = NONE
    if not is_searched or node.n_rows < ledger.min_rows:
        return
    if is_stale or (is_number and owner.cost >= _MAX_COST_RATIO * cost):
        owner.pivot, owner.cost = value[0], cost
        _fill_page(problem, slots, ledger, node, position)
    focus.page, local = position, SUMS
    for k in range(len(value)):
        if is_number or value[k] > 0.0:
            ledger.reading[SOURCE, local] = SUMS + k
            ledger.reading[SHIFT, local] = focus.mean_from_first + (focus.first - owner.pivot) if is_number else 0.0
            local += 1


@routine
def bequeath_page(problem: Problem, slots: Slots, ledger: Ledger, store: Store, larger: int, smaller: int) -> None:
    """Part the page of the node in focus between its children."""
    page = store.focus[0].page
    ledger.owners[page].node = larger
    position = _page_of(ledger.owners, NONE)
    if position == NONE:
        ledger.owners[page].node = NONE
        return
    ledger.owners[position] = ledger.owners[page]
    ledger.owners[position].node = smaller
    _fill_page(problem, slots, ledger, store.nodes[smaller], position)
    for cell in range(ledger.start_by_copy[-1]):
        ledger.pages[page, cell] -= ledger.pages[position, cell]


@inlined
def read_page(ledger: Ledger, focus: Record, column: int, n_ranks: int, scratch: Scratch, ranks: np.ndarray) -> int:
    """Copy a column's totals, in the focus's terms, for the ranks that occur. Returns their number."""
    totals, stride, width = ledger.pages[focus.page][ledger.start[column] :], ledger.reading.shape[1], focus.width
    n_groups = 0
    for rank in range(n_ranks):
        if totals[at(rank * stride + ROWS)] > 0.0:
            place, weight = n_groups * width, totals[at(rank * stride + WEIGHT)]
            scratch.groups[at(place + ROWS)], scratch.groups[at(place + WEIGHT)] = (
                totals[at(rank * stride + ROWS)],
                weight,
            )
            for k in range(SUMS, width):
                amount = totals[at(rank * stride + int(ledger.reading[SOURCE, k]))]
                scratch.groups[at(place + k)] = (amount - ledger.reading[SHIFT, k] * weight) * focus.scale
            ranks[at(n_groups)] = rank
            n_groups += 1
    return n_groups
