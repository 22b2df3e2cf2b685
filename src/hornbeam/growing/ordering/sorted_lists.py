"""A node's rows in one column, as entries.

A column with many values has a sorted list, which is made once and partitioned with the nodes, so that no node sorts
it again (Shafer, Agrawal and Mehta, "SPRINT: a scalable parallel classifier for data mining", 1996). Any other column
is gathered when it is needed: from a copy in single bytes if its ranks fit, since that stays in the cache, or else
from the table.
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT
from hornbeam.growing.ordering.sparse_columns import SparseSlots, forget_slots, gather_sparse, note_slots
from hornbeam.growing.records import NONE, Problem, Record, Scratch, Slots
from hornbeam.runtime.jit import at, inlined, routine, wide


@inlined
def fill_lists(problem: Problem, slots: Slots, spare: np.ndarray, first: int, last: int) -> None:
    """Make the lists and byte copies of the columns `first..last - 1`."""
    rows = slots.row
    counts = spare.view(np.uint32)
    if first == 0:
        forget_slots(slots.sparse)
        note_slots(slots.sparse, rows, 0, len(rows))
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
        if n_values == len(rows) == len(ranks):  # With no ties and no row left out, a rank is a place.
            for slot in range(len(rows)):
                rank = ranks[rows[slot]]
                entries[rank] = (wide(rank) << KEY_SHIFT) | slot
            continue
        # A counting sort.
        for rank in range(n_values + 1):
            counts[rank] = 0
        for slot in range(len(rows)):
            counts[ranks[rows[slot]]] += 1
        before = 0
        for rank in range(n_values + 1):
            size = wide(counts[rank])
            counts[rank] = before
            before += size
        for slot in range(len(rows)):
            rank = ranks[rows[slot]]
            place = counts[rank]
            counts[rank] = place + 1
            entries[place] = (wide(rank) << KEY_SHIFT) | slot


@routine
def _gather(ranks: np.ndarray, rows: np.ndarray, node: Record, omits: bool, entries: np.ndarray) -> tuple[int, int]:
    start, n = node.start, node.n_rows
    if not omits:  # With a loop of its own, no store waits for the load before it, which saves a third of the time.
        for i in range(n):
            entries[i] = (wide(ranks[rows[at(start + i)]]) << KEY_SHIFT) | (start + i)
        return n, NONE
    omitted = wide(ranks[rows[at(start + (n >> 1))]])
    n_entries = 0
    for i in range(n):
        rank = wide(ranks[rows[at(start + i)]])
        entries[at(n_entries)] = (rank << KEY_SHIFT) | (start + i)
        n_entries += rank != omitted
    return n_entries, omitted


@inlined
def gather_entries(
    problem: Problem, slots: Slots, sparse: SparseSlots | None, scratch: Scratch, column: int, omits: bool
) -> tuple[int, int]:
    """Gather the rows of `scratch.terms`. Returns the number of entries, and the rank that was omitted, or NONE.

    That is a sparse table's zero, or else one row's rank, which is most likely the commonest.
    """
    terms = scratch.terms[0]
    if sparse is not None:
        return gather_sparse(sparse, slots.row, terms, column, omits, scratch)
    if slots.bytes_of[at(column)] != NONE:
        return _gather(slots.bytes[at(slots.bytes_of[at(column)])], slots.row, terms, omits, scratch.entries)
    return _gather(problem.ranks[at(column)], slots.row, terms, omits, scratch.entries)
