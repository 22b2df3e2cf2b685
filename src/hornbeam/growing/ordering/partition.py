"""Partitioning a node's rows and sorted lists between its two children.

Each takes one stable pass. That keeps the lists sorted, as in SPRINT (Shafer, Agrawal and Mehta, 1996), and the rows in
the table's order, so that gathering them reads memory forwards. The larger child takes the first slots, and so only
the smaller one needs a buffer.
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.sorted_lists import gather_entries
from hornbeam.growing.ordering.sparse_columns import note_slots
from hornbeam.growing.records import NONE, Problem, Record, Scratch, Slots
from hornbeam.runtime.jit import at, inlined, wide

UNDECIDED = 2
# With one child this many times the other, a branch is predicted well enough to beat doing without.
_LOPSIDED = 24
_NO_ENTRY = (1 << 63) - 1


@inlined
def route_rows(problem: Problem, slots: Slots, scratch: Scratch, test: Record, levels: np.ndarray) -> None:
    """Write the branch of each row of `scratch.terms`, and note in the test the rows beside its threshold.

    The branch is UNDECIDED for a missing value that has no side, and for a level that the test does not list.
    """
    terms = scratch.terms[0]
    column, n = wide(test.column), terms.n_rows
    missing_rank = problem.columns[column].n_values
    if slots.list_of[column] == NONE:
        gather_entries(problem, slots, slots.sparse, scratch, column, False)
        entries = scratch.entries
    else:
        entries = slots.lists[slots.list_of[column]][terms.start :]
    branch = slots.branch

    if test.n_levels:
        branch_of_level = scratch.spare.view(np.uint8)
        for i in range(n):
            branch_of_level[at(entries[i] >> KEY_SHIFT)] = UNDECIDED
        for i in range(test.n_levels):
            level = levels[at(test.level_start + i)]
            branch_of_level[at(level >> KEY_SHIFT)] = level & 1
        for i in range(n):
            branch[entries[i] & LOWER_HALF] = branch_of_level[at(entries[i] >> KEY_SHIFT)]
    else:
        first_right = (wide(test.low_rank) + 1) << KEY_SHIFT
        for i in range(n):
            branch[entries[i] & LOWER_HALF] = entries[i] >= first_right
        below, above = 0, _NO_ENTRY
        for i in range(n):
            below = max(below, entries[i] if entries[i] < first_right else 0)
            above = min(above, _NO_ENTRY if entries[i] < first_right else entries[i])
        test.low_row = slots.row[below & LOWER_HALF]
        test.high_row = NONE if above >> KEY_SHIFT == missing_rank else wide(slots.row[above & LOWER_HALF])
    if test.missing_seen:
        missing_branch = UNDECIDED if test.missing_branch == NONE else test.missing_branch
        for i in range(n):
            if entries[i] >> KEY_SHIFT == missing_rank:
                branch[entries[i] & LOWER_HALF] = missing_branch


@inlined
def move_rows(slots: Slots, node: Record, weighted: bool, spare: np.ndarray) -> tuple[int, int]:
    """Move the rows to their children's slots, and fill `slots.new_slot`. Returns the larger one's branch and size."""
    start, n = wide(node.start), wide(node.n_rows)
    branch, new_slot = slots.branch[start:], slots.new_slot[start:]
    n_right = 0
    for i in range(n):
        n_right += wide(branch[i])
    larger = wide(2 * n_right > n)
    n_larger = max(n_right, n - n_right)
    rows, weights = slots.row[start:], slots.weight[start:]
    spare_weights = spare.view(np.float64)
    spare_rows = spare[n - n_larger + 1 :].view(np.uint32)
    n_smaller = 0
    for i in range(n):
        # Writing to both sides and advancing one has no branch to mispredict.
        rows[at(i - n_smaller)] = spare_rows[at(n_smaller)] = rows[i]
        if weighted:
            weights[at(i - n_smaller)] = spare_weights[at(n_smaller)] = weights[i]
        is_smaller = wide(branch[i]) ^ larger
        new_slot[i] = start + i - n_smaller + is_smaller * (n_larger + 2 * n_smaller - i)
        n_smaller += is_smaller
    for i in range(n_smaller):
        rows[at(n_larger + i)] = spare_rows[i]
        if weighted:
            weights[at(n_larger + i)] = spare_weights[i]
    note_slots(slots.sparse, slots.row, start, n)
    return larger, n_larger


@inlined
def partition_lists(slots: Slots, node: Record, n_larger: int, spare: np.ndarray, first: int, last: int) -> None:
    """Partition the node's entries in the lists `first..last - 1`, keeping their order and renaming their slots."""
    start, n = wide(node.start), wide(node.n_rows)
    middle = start + n_larger
    new_slot = slots.new_slot
    for listed in range(first, last):
        entries = slots.lists[at(listed)][start:]
        if entries[0] >> KEY_SHIFT == entries[at(n - 1)] >> KEY_SHIFT:
            continue  # It is constant in every node below, where only that is read from it.
        n_smaller = 0
        if (n - n_larger) * _LOPSIDED < n_larger:
            for i in range(n):
                slot = wide(new_slot[entries[i] & LOWER_HALF])
                entry = (entries[i] & ~LOWER_HALF) | slot
                if slot < middle:
                    entries[at(i - n_smaller)] = entry
                else:
                    spare[at(n_smaller)] = entry
                    n_smaller += 1
        else:
            for i in range(n):
                slot = wide(new_slot[entries[i] & LOWER_HALF])
                entry = (entries[i] & ~LOWER_HALF) | slot
                entries[at(i - n_smaller)] = entry
                spare[at(n_smaller)] = entry
                n_smaller += slot >= middle
        for i in range(n_smaller):
            entries[at(n_larger + i)] = spare[i]
