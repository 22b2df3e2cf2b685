"""Parting a node's rows between its two children. The larger child takes the first slots."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.sorted_lists import gather_entries
from hornbeam.growing.records import GROUP_BRANCH, NONE, Problem, Record, Scratch, Slots
from hornbeam.runtime.jit import at, routine, wide

UNDECIDED = 2
# With one child this many times the other, a branch is predicted well enough to beat doing without.
_LOPSIDED = 24


@routine
def route_rows(
    problem: Problem, slots: Slots, scratch: Scratch, node: Record, levels: np.ndarray, lists_some: bool
) -> None:
    """Write each row's branch to `slots.mark`, or UNDECIDED if the test has none for it.

    That is so for a missing value without a side and, if the test only `lists_some` of the levels, for the others.
    """
    column, start, n, low = wide(node.column), wide(node.start), wide(node.n_rows), wide(node.low)
    missing_rank = problem.columns[column].n_values
    entries, mark, branch_of = scratch.entries, slots.mark, scratch.levels[GROUP_BRANCH]
    if slots.list_of[column] != NONE:
        entries = slots.lists[slots.list_of[column]][start:]
    else:
        gather_entries(problem, slots, column, start, n, False, entries)

    if node.n_levels:
        for i in range(n if lists_some else 0):
            branch_of[at(entries[i] >> KEY_SHIFT)] = UNDECIDED
        for i in range(node.n_levels):
            entry = levels[at(node.level_start + i)]
            branch_of[at(entry >> KEY_SHIFT)] = entry & 1
        for i in range(n):
            mark[entries[i] & LOWER_HALF] = branch_of[at(entries[i] >> KEY_SHIFT)]
    else:
        low_row = high_row = NONE
        last_left = missing_rank - 1 if node.high == missing_rank else low
        for i in range(n):
            mark[entries[i] & LOWER_HALF] = entries[i] >> KEY_SHIFT > last_left
        for i in range(n):
            rank = entries[i] >> KEY_SHIFT
            if rank == low and low_row == NONE:
                low_row = wide(slots.row[entries[i] & LOWER_HALF])
            elif rank == node.high and high_row == NONE:
                high_row = wide(slots.row[entries[i] & LOWER_HALF])
            if min(low_row, high_row) != NONE:
                break
        node.low, node.high = low_row, NONE if node.high == missing_rank else high_row
    for i in range(n if node.missing_seen else 0):
        if entries[i] >> KEY_SHIFT == missing_rank:
            mark[entries[i] & LOWER_HALF] = UNDECIDED if node.missing_branch == NONE else node.missing_branch


@routine
def move_rows(slots: Slots, node: Record, weighted: bool, spare: np.ndarray) -> tuple[int, int]:
    """Swap the rows that sit in the other child's slots. Returns the larger child's branch and size.

    Afterwards `slots.moved` has each old slot's new one, and `slots.mark` is 0 where the larger child's row stayed.
    """
    start, n = wide(node.start), wide(node.n_rows)
    mark, moved = slots.mark[start:], slots.moved[start:]
    n_right = 0
    for i in range(n):
        n_right += mark[i]
        moved[i] = start + i
    larger = wide(2 * n_right > n)
    n_larger = max(n_right, n - n_right)
    strays = spare.view(np.uint32)
    n_strays = 0
    for i in range(n):
        is_smaller = wide(mark[i]) ^ larger
        is_behind = wide(i >= n_larger)
        strays[at(n_strays)] = start + i
        n_strays += is_smaller ^ is_behind
        mark[i] = is_smaller | is_behind
    for i in range(n_strays >> 1):
        one, other = strays[i], strays[at((n_strays >> 1) + i)]
        slots.moved[one], slots.moved[other] = other, one
        slots.row[one], slots.row[other] = slots.row[other], slots.row[one]
        if len(slots.slot_of):
            slots.slot_of[slots.row[one]], slots.slot_of[slots.row[other]] = one, other
        if weighted:
            slots.weight[one], slots.weight[other] = slots.weight[other], slots.weight[one]
    return larger, n_larger


@routine
def part_lists(slots: Slots, node: Record, n_larger: int, spare: np.ndarray, first: int, last: int) -> None:
    """Part the node's entries in the lists `first..last - 1`, keeping their order and renaming their slots."""
    start, n = wide(node.start), wide(node.n_rows)
    middle = start + n_larger
    mark, moved = slots.mark, slots.moved
    for listed in range(first, last):
        entries = slots.lists[at(listed)][start:]
        if entries[0] >> KEY_SHIFT == entries[at(n - 1)] >> KEY_SHIFT:
            continue  # It is constant in every node below, where only that is read from it.
        n_smaller = 0
        if (n - n_larger) * _LOPSIDED < n_larger:
            for i in range(n):
                entry = entries[i]
                if mark[entry & LOWER_HALF]:
                    slot = wide(moved[entry & LOWER_HALF])
                    entry = entry & ~LOWER_HALF | slot
                    if slot >= middle:
                        spare[at(n_smaller)] = entry
                        n_smaller += 1
                        continue
                entries[at(i - n_smaller)] = entry
        else:
            for i in range(n):
                entry = entries[i]
                slot = wide(moved[entry & LOWER_HALF])
                entry = entry & ~LOWER_HALF | slot
                # Writing to both sides and advancing one has no branch to mispredict.
                entries[at(i - n_smaller)] = entry
                spare[at(n_smaller)] = entry
                n_smaller += slot >= middle
        for i in range(n_smaller):
            entries[at(n_larger + i)] = spare[i]
