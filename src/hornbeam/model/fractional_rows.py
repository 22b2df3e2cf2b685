"""Dealing training rows out to a node's branches, where a row that lacks the value goes down all of them in part.

No row is copied, so memory stays linear however many cells are missing. The rows that lack the value are shared:
they sit just before the branch whose turn it is, with their weights scaled to its share, and move on with the turn.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF, N_BUCKETS, sort_entries
from hornbeam.runtime.jit import at, routine, wide

BY_LEVEL = -1

# A node whose rows have been dealt.
TURN = np.dtype(
    [
        ("node", np.int64),
        ("model", np.int64),  # a node that this one is a copy of
        ("column", np.int64),
        ("start", np.int64),
        ("end", np.int64),
        ("n_shared", np.int64),
        ("known_weight", np.float64),
        ("n_branches", np.int64),
        # The branch whose turn it is:
        ("branch", np.int64),
        ("key", np.int64),  # its level, or 0 and 1 for the sides of a threshold
        ("branch_start", np.int64),
        ("branch_end", np.int64),
        ("share", np.float64),
    ],
    align=True,
)


class Hand(NamedTuple):
    """The rows, by slot, with the table's ranks and room to sort them."""

    ranks: np.ndarray
    columns: np.ndarray
    row: np.ndarray
    weight: np.ndarray
    entries: np.ndarray  # int64: the key of a row that has not had its turn
    spare: np.ndarray
    buckets: np.ndarray


def make_hand(ranks: np.ndarray, columns: np.ndarray, row: np.ndarray, weight: np.ndarray) -> Hand:
    n = len(row)
    return Hand(
        ranks, columns, row, weight, np.empty(n, np.int64), np.empty(n, np.int64), np.empty(N_BUCKETS, np.uint32)
    )


@routine
def deal(hand: Hand, turn: Any, column: int, low_rank: int, start: int, end: int) -> None:
    """Sort the slots `start..end - 1` by branch. The test is `rank <= low_rank`, or BY_LEVEL."""
    ranks, missing_rank, n = hand.ranks[column], hand.columns[column].n_values, end - start
    rows, weights, entries = hand.row[start:end], hand.weight[start:end], hand.entries[start:end]
    for i in range(n):
        rank = wide(ranks[rows[i]])
        key = rank if low_rank == BY_LEVEL else wide(rank > low_rank)
        entries[i] = (key + 1) * wide(rank != missing_rank) << KEY_SHIFT | i
    sort_entries(entries, n, 0, missing_rank if low_rank == BY_LEVEL else 2, hand.spare, hand.buckets)
    for i in range(n):
        hand.spare[i] = rows[entries[i] & LOWER_HALF]
    for i in range(n):
        rows[i] = hand.spare[i]
    moved = hand.spare.view(np.float64)
    for i in range(n):
        moved[i] = weights[entries[i] & LOWER_HALF]
    n_shared = n_branches = previous = 0
    known_weight = 0.0
    for i in range(n):
        weights[i] = moved[i]
        key = entries[i] >> KEY_SHIFT
        n_shared += key == 0
        n_branches += key != previous
        known_weight += moved[i] * wide(key != 0)
        previous = key
    turn.column, turn.start, turn.end, turn.branch, turn.branch_end = column, start, end, -1, start + n_shared
    turn.n_shared, turn.known_weight, turn.n_branches = n_shared, known_weight, n_branches


@routine
def pass_turn(hand: Hand, turn: Any) -> bool:
    """Give the turn to the next branch. False after the last, when the node's rows have their weights back."""
    rows, weights = hand.row, hand.weight
    if turn.branch >= 0 and turn.n_shared:
        ranks, missing_rank = hand.ranks[turn.column], hand.columns[turn.column].n_values
        shared = turn.branch_end
        for slot in range(turn.branch_end - 1, turn.branch_start - 1, -1):
            row, weight = rows[at(slot)], weights[at(slot)]
            if ranks[row] == missing_rank:
                shared -= 1
                rows[at(slot)], weights[at(slot)] = rows[at(shared)], weights[at(shared)]
                rows[at(shared)], weights[at(shared)] = row, weight / turn.share
    first = slot = turn.branch_end
    if first == turn.end:
        return False
    key, weight = hand.entries[first] >> KEY_SHIFT, 0.0
    while slot < turn.end and hand.entries[at(slot)] >> KEY_SHIFT == key:
        weight += weights[at(slot)]
        slot += 1
    turn.branch, turn.key, turn.share = turn.branch + 1, key - 1, weight / turn.known_weight
    turn.branch_start, turn.branch_end = first - turn.n_shared, slot
    for slot in range(turn.branch_start, first):
        weights[at(slot)] = max(weights[at(slot)] * turn.share, 1e-300)
    return True
