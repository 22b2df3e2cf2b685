"""A node's rows in a column of a sparse table.

Only the stored cells are read, and the rows that hold 0 become one bin by subtraction. This is the sparsity-aware
search of Chen and Guestrin, "XGBoost: a scalable tree boosting system" (2016).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import NONE, Record, Scratch
from hornbeam.runtime.jit import at, inlined, wide

_CELLS_PER_LOOK_UP = 16


class SparseSlots(NamedTuple):
    """The table's `SparseRanks`, and the way from its rows to one tree's slots."""

    start: np.ndarray
    cells: np.ndarray
    zero_rank: int
    slot_of: np.ndarray  # int32 by table row, or NONE


@inlined
def forget_slots(sparse: SparseSlots | None) -> None:
    if sparse is not None:
        for row in range(len(sparse.slot_of)):
            sparse.slot_of[row] = NONE


@inlined
def note_slots(sparse: SparseSlots | None, rows: np.ndarray, start: int, n: int) -> None:
    if sparse is not None:
        for i in range(n):
            sparse.slot_of[rows[at(start + i)]] = start + i


@inlined
def gather_sparse(
    sparse: SparseSlots, rows: np.ndarray, node: Record, column: int, omits: bool, scratch: Scratch
) -> tuple[int, int]:
    """Look each stored cell up among the node's rows, or each row among the cells, whichever is less work."""
    start, n = node.start, node.n_rows
    stored = sparse.cells[sparse.start[at(column)] : sparse.start[at(column + 1)]]
    found = scratch.entries if omits else scratch.spare
    n_found = 0
    if len(stored) < _CELLS_PER_LOOK_UP * n:
        for i in range(len(stored)):
            slot = wide(sparse.slot_of[stored[i] & LOWER_HALF])
            found[at(n_found)] = (stored[i] & ~LOWER_HALF) | slot
            n_found += (start <= slot) & (slot < start + n)
    else:
        for slot in range(start, start + n):
            row = wide(rows[at(slot)])
            place = 0
            span = len(stored)
            while span > 1:
                half = span >> 1
                place += half if (stored[at(place + half)] & LOWER_HALF) <= row else 0
                span -= half
            found[at(n_found)] = (stored[at(place)] & ~LOWER_HALF) | slot
            n_found += (stored[at(place)] & LOWER_HALF) == row
    if omits:
        return n_found, sparse.zero_rank
    entries = scratch.entries
    for i in range(n):
        entries[i] = (sparse.zero_rank << KEY_SHIFT) | (start + i)
    for i in range(n_found):
        entries[at((found[i] & LOWER_HALF) - start)] = found[i]
    return n, NONE
