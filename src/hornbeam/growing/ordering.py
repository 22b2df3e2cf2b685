"""A node's rows in one column, as entries of rank and slot.

A column with many values has a sorted list, made once and parted with the nodes. Any other is gathered when it is
needed: from a copy in single bytes if its ranks fit, since that stays in the cache, or else from the table.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT
from hornbeam.growing.records import NONE, Problem, Slots
from hornbeam.jit import at, inlined, routine, wide


@routine
def fill_lists(problem: Problem, slots: Slots, counts: np.ndarray, first: int, last: int) -> None:
    """Make the lists and byte copies of the columns `first..last - 1`."""
    rows = slots.row
    for column in range(first, last):
        ranks = problem.ranks[column]
        if slots.bytes_of[column] != NONE:
            copy = slots.bytes[slots.bytes_of[column]]
            for row in range(len(ranks)):
                copy[row] = ranks[row]
        if slots.list_of[column] == NONE:
            continue
        entries = slots.lists[slots.list_of[column]]
        n_values = problem.columns[column].n_values
        if n_values == len(rows) == len(ranks):
            for slot in range(len(rows)):  # With no ties and no row left out, a rank is a place.
                rank = ranks[rows[slot]]
                entries[rank] = wide(rank) << KEY_SHIFT | slot
            continue
        for rank in range(n_values + 1):
            counts[rank] = 0
        for slot in range(len(rows)):
            counts[ranks[rows[slot]]] += 1
        before = 0
        for rank in range(n_values + 1):
            size = counts[rank]
            counts[rank] = before
            before += size
        for slot in range(len(rows)):
            rank = ranks[rows[slot]]
            place = counts[rank]
            counts[rank] = place + 1
            entries[place] = wide(rank) << KEY_SHIFT | slot


@routine
def _gather(
    ranks: np.ndarray, rows: np.ndarray, start: int, n: int, thin: bool, entries: np.ndarray
) -> tuple[int, int]:
    omitted = wide(ranks[rows[at(start + (n >> 1))]]) if thin else NONE
    kept = 0
    for i in range(n):
        rank = wide(ranks[rows[at(start + i)]])
        entries[at(kept)] = rank << KEY_SHIFT | (start + i)
        kept += rank != omitted
    return kept, omitted


@inlined
def gather_entries(
    ranks: np.ndarray, slots: Slots, column: int, start: int, n: int, thin: bool, entries: np.ndarray
) -> tuple[int, int]:
    """Gather in slot order. Returns the number of entries, and the rank that `thin` left out, or NONE.

    That is one row's rank, so it is most likely the commonest, and in a constant column nothing is left.
    """
    if slots.bytes_of[at(column)] != NONE:
        return _gather(slots.bytes[at(slots.bytes_of[at(column)])], slots.row, start, n, thin, entries)
    return _gather(ranks[at(column)], slots.row, start, n, thin, entries)
