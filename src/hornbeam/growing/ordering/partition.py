"""Partitioning a node's rows and sorted lists between its two children.

The larger child takes the first slots, and only the rows that sit in the other child's slots move. Each list is
partitioned in one stable pass, which keeps it sorted, as in SPRINT (Shafer, Agrawal and Mehta, 1996).
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.sorted_lists import gather_entries
from hornbeam.growing.ordering.sparse_columns import note_slot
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
    """Swap the rows that sit in the other child's slots, and fill `slots.new_slot`.

    Returns the larger child's branch and size.
    """
    start, n = wide(node.start), wide(node.n_rows)
    branch, new_slot = slots.branch[start:], slots.new_slot[start:]
    n_right = 0
    for i in range(n):
        n_right += wide(branch[i])
        new_slot[i] = start + i
    larger = wide(2 * n_right > n)
    n_larger = max(n_right, n - n_right)
    strays = spare.view(np.uint32)
    n_strays = 0
    for i in range(n):
        strays[at(n_strays)] = start + i
        n_strays += (branch[i] == larger) != (i < n_larger)
    n_pairs = n_strays >> 1
    rows, weights = slots.row, slots.weight
    for i in range(n_pairs):
        one, other = strays[i], strays[at(n_pairs + i)]
        slots.new_slot[one] = other
        slots.new_slot[other] = one
        rows[one], rows[other] = rows[other], rows[one]
        note_slot(slots.sparse, rows[one], one)
        note_slot(slots.sparse, rows[other], other)
        if weighted:
            weights[one], weights[other] = weights[other], weights[one]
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
                # Writing to both sides and advancing one has no branch to mispredict.
                entries[at(i - n_smaller)] = entry
                spare[at(n_smaller)] = entry
                n_smaller += slot >= middle
        for i in range(n_smaller):
            entries[at(n_larger + i)] = spare[i]
