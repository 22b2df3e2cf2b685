"""A node's rows in one column, as entries of rank and slot.

A column with many values has a sorted list, made once and parted with the nodes. Any other is gathered when it is
needed: from a copy in single bytes if its ranks fit, since that stays in the cache, or else from the table.
"""

import numpy as np

from hornbeam.data.ranking import SparseRanks
from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import NONE, Problem, Slots
from hornbeam.runtime.jit import at, inlined, routine, wide

_CELLS_PER_LOOK_UP = 16


@routine
def fill_lists(problem: Problem, slots: Slots, counts: np.ndarray, first: int, last: int) -> None:
    """Make the lists and byte copies of the columns `first..last - 1`."""
    rows = slots.row
    if len(slots.slot_of) and first == 0:
        for row in range(len(slots.slot_of)):
            slots.slot_of[row] = NONE
        for slot in range(len(rows)):
            slots.slot_of[rows[slot]] = slot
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
def _gather_sparse(
    sparse: SparseRanks, slots: Slots, column: int, start: int, n: int, thin: bool, entries: np.ndarray
) -> tuple[int, int]:
    """Look each stored cell up among the node's rows, or each row among the cells, whichever is less work."""
    stored, kept = sparse.entries[sparse.start[at(column)] : sparse.start[at(column + 1)]], 0
    if len(stored) < _CELLS_PER_LOOK_UP * n:
        for entry in stored:
            slot = slots.slot_of[entry & LOWER_HALF]
            entries[at(kept)] = entry & ~LOWER_HALF | slot & LOWER_HALF
            kept += at(slot - start) < at(n)
    else:
        for slot in range(start, start + n):
            row, first, size = wide(slots.row[at(slot)]), 0, len(stored)
            while size > 1:
                first += (size >> 1) * (stored[at(first + (size >> 1))] & LOWER_HALF <= row)
                size -= size >> 1
            entries[at(kept)] = stored[at(first)] & ~LOWER_HALF | slot
            kept += stored[at(first)] & LOWER_HALF == row
    if thin:
        return kept, sparse.zero_rank
    # Set the entries aside in the second half of the buffer, and lay them over a column of zeros.
    for i in range(kept):
        entries[at(n + i)] = entries[i]
    for i in range(n):
        entries[i] = sparse.zero_rank << KEY_SHIFT | (start + i)
    for i in range(kept):
        entries[at((entries[at(n + i)] & LOWER_HALF) - start)] = entries[at(n + i)]
    return n, NONE


@inlined
def gather_entries(
    problem: Problem, slots: Slots, column: int, start: int, n: int, thin: bool, entries: np.ndarray
) -> tuple[int, int]:
    """Returns the number of entries, and the rank that `thin` left out, or NONE.

    That is a sparse table's zero, or else one row's rank, which is most likely the commonest.
    """
    if len(slots.slot_of):
        return _gather_sparse(problem.sparse, slots, column, start, n, thin, entries)
    if slots.bytes_of[at(column)] != NONE:
        return _gather(slots.bytes[at(slots.bytes_of[at(column)])], slots.row, start, n, thin, entries)
    return _gather(problem.ranks[at(column)], slots.row, start, n, thin, entries)
