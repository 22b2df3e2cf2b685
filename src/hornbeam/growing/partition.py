"""Sorted lists: making them once, and keeping them sorted as a node's rows are parted."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import NONE, Problem, Record, Slots
from hornbeam.jit import at, routine, wide

UNDECIDED = 2


@routine
def fill_lists(problem: Problem, slots: Slots, counts: np.ndarray, first: int, last: int) -> None:
    """Sort every slot by its rank, for the listed columns among `first..last - 1`."""
    rows = slots.row
    for column in range(first, last):
        if slots.list_of[column] == NONE:
            continue
        ranks, entries = problem.ranks[column], slots.lists[slots.list_of[column]]
        n_values = problem.columns[column].n_values
        if n_values == len(ranks) and n_values == len(rows):  # No ties and no row left out: a rank is a place.
            for slot in range(len(rows)):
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
def route_rows(problem: Problem, slots: Slots, node: Record, levels: np.ndarray, branch_of: np.ndarray) -> None:
    """Write each row's branch, or UNDECIDED if it lacks the value, to `slots.moved`."""
    ranks, missing_rank = problem.ranks[node.column], problem.columns[node.column].n_values
    start, low, high = node.start, node.low, node.high
    for i in range(node.n_levels):
        entry = levels[at(node.level_start + i)]
        branch_of[at(entry >> KEY_SHIFT)] = entry & 1
    by_level = node.n_levels > 0
    low_row = high_row = NONE
    n_missing = 0
    for i in range(node.n_rows):
        row = wide(slots.row[at(start + i)])
        rank = wide(ranks[at(row)])
        branch = branch_of[at(rank)] if by_level else wide(rank > low)
        slots.moved[at(start + i)] = UNDECIDED if rank == missing_rank else branch
        n_missing += rank == missing_rank
        low_row = max(low_row, row if rank == low else NONE)
        high_row = max(high_row, row if rank == high else NONE)
    node.low, node.high = low_row, NONE if high == missing_rank else high_row
    node.missing_seen = n_missing > 0


@routine
def move_rows(slots: Slots, node: Record, weighted: bool, spare: np.ndarray) -> int:
    """Turn the branches in `slots.moved` into new slots, and move the rows there. Returns the left side's size."""
    start, n = wide(node.start), node.n_rows
    undecided = wide(node.missing_branch)
    n_right = 0
    for i in range(n):
        branch = wide(slots.moved[at(start + i)])
        branch = undecided if branch == UNDECIDED else branch
        slots.moved[at(start + i)] = branch
        n_right += branch
    next_left, next_right = 0, n - n_right
    for i in range(n):
        branch = wide(slots.moved[at(start + i)])
        place = next_left + (next_right - next_left) * branch
        next_left += 1 - branch
        next_right += branch
        slots.moved[at(start + i)] = start + place
        spare[at(place)] = slots.row[at(start + i)]
    for i in range(n):
        slots.row[at(start + i)] = spare[i]
    if weighted:
        weights = spare.view(np.float64)
        for i in range(n):
            weights[at(slots.moved[at(start + i)] - start)] = slots.weight[at(start + i)]
        for i in range(n):
            slots.weight[at(start + i)] = weights[i]
    return n - n_right


@routine
def part_lists(
    lists: np.ndarray, moved: np.ndarray, node: Record, n_left: int, spare: np.ndarray, first: int, last: int
) -> None:
    """Part the node's entries in the lists `first..last - 1`, keeping their order and renaming their slots."""
    start, n = wide(node.start), wide(node.n_rows)
    middle = start + n_left
    for listed in range(first, last):
        entries = lists[at(listed)]
        if entries[at(start)] >> KEY_SHIFT == entries[at(start + n - 1)] >> KEY_SHIFT:
            continue  # It is constant in every node below, where only that is read from it.
        n_right = 0
        for i in range(n):
            entry = entries[at(start + i)]
            slot = wide(moved[entry & LOWER_HALF])
            entry = entry & ~LOWER_HALF | slot
            # Writing to both sides and advancing one has no branch to mispredict.
            entries[at(start + i - n_right)] = entry
            spare[at(n_right)] = entry
            n_right += slot >= middle
        for i in range(n_right):
            entries[at(middle + i)] = spare[i]
