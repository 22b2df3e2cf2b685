"""Sending training rows down a node's branches, where a row that lacks the value goes down all of them in part.

These are the fractional rows of Quinlan, "C4.5" (1993). No row is copied, so memory stays linear however many cells
are missing. A *branch cursor* visits the branches one at a time. The rows that lack the value sit just before the
current branch's own rows, and move on with the cursor. Their weights are scaled to a branch's share only if it is
*entered*. A leaf needs just their sum in each class, so thousands of leaves do not each pay for all of those rows.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF, N_BUCKETS, sort_entries
from hornbeam.runtime.jit import at, read_only, routine, wide

BY_LEVEL = -1

BRANCH_CURSOR = np.dtype(
    [
        ("node", np.int64),
        ("original", np.int64),  # in pruning, the node that this one is a copy of
        ("column", np.int64),
        ("start", np.int64),  # the node's slots
        ("end", np.int64),
        ("n_missing", np.int64),
        ("known_weight", np.float64),
        ("n_branches", np.int64),
        ("has_missing_weights", np.bool_),  # whether the rows' `missing_weights` are this node's
        # The current branch:
        ("branch", np.int64),  # -1 before the first
        ("key", np.int64),  # its level, or 0 and 1 for the sides of a threshold
        ("branch_start", np.int64),
        ("branch_end", np.int64),
        ("share", np.float64),
        ("is_entered", np.bool_),
    ],
    align=True,
)


class FractionalRows(NamedTuple):
    """The rows, by slot, with the table's ranks and room to sort them."""

    ranks: np.ndarray
    columns: np.ndarray
    labels: np.ndarray  # by row of the table
    row: np.ndarray
    weight: np.ndarray
    entries: np.ndarray  # int64: for a row of a branch still to come, 1 plus its key in the upper half
    spare: np.ndarray
    buckets: np.ndarray
    missing_weights: np.ndarray  # by class, of the rows that lack the value at one node


def make_fractional_rows(
    table: RankedTable, labels: np.ndarray, n_classes: int, row: np.ndarray, weight: np.ndarray
) -> FractionalRows:
    entries, spare = np.empty((2, len(row)), np.int64)
    buckets, missing_weights = np.empty(N_BUCKETS, np.uint32), np.empty(n_classes)
    return FractionalRows(
        table.ranks, table.columns, read_only(labels), row, weight, entries, spare, buckets, missing_weights
    )


@routine
def sort_by_branch(fractional: FractionalRows, cursor: Any, column: int, low_rank: int, start: int, end: int) -> None:
    """Sort the slots `start..end - 1`, missing values first, and put the cursor before the first branch.

    The test is `rank <= low_rank`, or BY_LEVEL.
    """
    ranks, missing_rank = fractional.ranks[column], fractional.columns[column].n_values
    rows, weights, entries = fractional.row[start:end], fractional.weight[start:end], fractional.entries[start:end]
    n, spare = end - start, fractional.spare
    for i in range(n):
        rank = wide(ranks[rows[i]])
        key = rank if low_rank == BY_LEVEL else wide(rank > low_rank)
        entries[i] = ((0 if rank == missing_rank else key + 1) << KEY_SHIFT) | i
    sort_entries(entries, n, 0, missing_rank if low_rank == BY_LEVEL else 2, spare, fractional.buckets)
    for i in range(n):
        spare[i] = rows[entries[i] & LOWER_HALF]
    for i in range(n):
        rows[i] = spare[i]
    sorted_weights = spare.view(np.float64)
    for i in range(n):
        sorted_weights[i] = weights[entries[i] & LOWER_HALF]
    n_missing = n_branches = previous = 0
    known_weight = 0.0
    for i in range(n):
        weights[i] = sorted_weights[i]
        key = entries[i] >> KEY_SHIFT
        if key == 0:
            n_missing += 1
        else:
            known_weight += weights[i]
        n_branches += key != previous
        previous = key
    cursor.column = column
    cursor.start = start
    cursor.end = end
    cursor.n_missing = n_missing
    cursor.known_weight = known_weight
    cursor.n_branches = n_branches
    cursor.has_missing_weights = False
    cursor.branch = -1
    cursor.branch_end = start + n_missing


@routine
def _leave_branch(fractional: FractionalRows, cursor: Any) -> None:
    """Bring the rows that lack the value to the end of the branch, with their whole weights."""
    rows, weights = fractional.row, fractional.weight
    if not cursor.is_entered:
        # They are still together, so it is enough to exchange each of the branch's own rows with the first of them.
        for slot in range(cursor.branch_start + cursor.n_missing, cursor.branch_end):
            first = slot - cursor.n_missing
            rows[first], rows[slot] = rows[slot], rows[first]
            weights[first], weights[slot] = weights[slot], weights[first]
        return
    # The subtree has shuffled the branch's rows.
    ranks, missing_rank = fractional.ranks[cursor.column], fractional.columns[cursor.column].n_values
    place = cursor.branch_end
    for slot in range(cursor.branch_end - 1, cursor.branch_start - 1, -1):
        row, weight = rows[at(slot)], weights[at(slot)]
        if ranks[row] == missing_rank:
            place -= 1
            rows[at(slot)] = rows[at(place)]
            weights[at(slot)] = weights[at(place)]
            rows[at(place)] = row
            weights[at(place)] = weight / cursor.share


@routine
def next_branch(fractional: FractionalRows, cursor: Any) -> bool:
    """Move the cursor on. False after the last branch, when the node's rows have their weights back."""
    weights, entries = fractional.weight, fractional.entries
    if cursor.branch >= 0 and cursor.n_missing:
        _leave_branch(fractional, cursor)
    first = end = cursor.branch_end
    if first == cursor.end:
        return False
    key = entries[first] >> KEY_SHIFT
    weight = 0.0
    while end < cursor.end and entries[at(end)] >> KEY_SHIFT == key:
        weight += weights[at(end)]
        end += 1
    cursor.branch += 1
    cursor.key = key - 1
    cursor.share = weight / cursor.known_weight
    cursor.branch_start = first - cursor.n_missing
    cursor.branch_end = end
    cursor.is_entered = False
    return True


@routine
def enter_branch(fractional: FractionalRows, cursor: Any) -> None:
    """Give the current branch its share of the rows that lack the value, so that its slots can be read and sorted."""
    weights = fractional.weight
    for slot in range(cursor.branch_start, cursor.branch_start + cursor.n_missing):
        weights[at(slot)] = max(weights[at(slot)] * cursor.share, 1e-300)
    cursor.is_entered = True
    cursor.has_missing_weights = False  # A node below may put its own there.


@routine
def add_slots(fractional: FractionalRows, start: int, end: int, class_weights: np.ndarray) -> None:
    for slot in range(start, end):
        class_weights[at(fractional.labels[fractional.row[at(slot)]])] += fractional.weight[at(slot)]


@routine
def add_branch(fractional: FractionalRows, cursor: Any, class_weights: np.ndarray) -> None:
    """Add the class weights of the current branch, which must not have been entered."""
    first_own, missing_weights = cursor.branch_start + cursor.n_missing, fractional.missing_weights
    add_slots(fractional, first_own, cursor.branch_end, class_weights)
    if not cursor.has_missing_weights:
        for k in range(len(missing_weights)):
            missing_weights[k] = 0.0
        add_slots(fractional, cursor.branch_start, first_own, missing_weights)
        cursor.has_missing_weights = True
    for k in range(len(missing_weights)):
        class_weights[k] += missing_weights[k] * cursor.share
