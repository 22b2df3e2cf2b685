"""The best threshold of unsorted rows that carry one number, sorting only the rows near a possible winner.

The rows are summed in *blocks* of neighbouring ranks. The splits between blocks show what gain is within reach, and
an upper bound on the gain then rules out most blocks whole. The best threshold is never skipped. This serves forests,
which would otherwise sort each drawn column at each node, or keep lists of columns that they mostly do not read.
Alsabti, Ranka and Singh, "CLOUDS: a decision tree classifier for large datasets" (1998), screen in the same way, by an
estimate instead of a bound.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, bit_length, sort_entries
from hornbeam.growing.records import NO_COLUMN_SPLIT, NONE, ColumnSplit, Problem, Record, Scratch, Slots
from hornbeam.growing.splitting.scans import carries_one_number, gain_factor, is_hopeless, scan_moments
from hornbeam.model.criteria import ROWS, WEIGHT
from hornbeam.runtime.jit import at, inlined, routine, wide
from hornbeam.runtime.vectors import add_four

_MIN_ROWS = 32
_MAX_BLOCK_BITS = 10
_ROWS_PER_BLOCK_BITS = 3

# Beside its ROWS and WEIGHT, a block has the sum of its rows' moments, and that of their absolute values.
_NET, _GROSS = 2, 3


class Screening(NamedTuple):
    """One thread's buffers."""

    blocks: np.ndarray  # float64 (blocks, 4)
    is_open: np.ndarray  # bool by block: whether it may hold a winner
    places: np.ndarray  # int64 by open block: where its next entry goes


def make_screening() -> Screening:
    n_blocks = 1 << _MAX_BLOCK_BITS
    return Screening(np.empty((n_blocks, 4)), np.empty(n_blocks, bool), np.empty(n_blocks, np.int64))


@inlined
def suits_screening(terms: Record, column: Record) -> bool:
    is_plain = terms.direction == 0.0 and not (column.is_category or column.has_missing)
    return terms.n_rows >= _MIN_ROWS and is_plain and carries_one_number(terms)


@routine
def _gather_ranks(table_ranks: np.ndarray, rows: np.ndarray, ranks: np.ndarray) -> tuple[int, int]:
    """Fill `ranks`, counted from the lowest of them. Returns that one's rank in the table, and the highest count."""
    for i in range(len(ranks)):
        ranks[i] = table_ranks[rows[i]]
    lowest = highest = ranks[0]
    for i in range(len(ranks)):
        lowest, highest = min(lowest, ranks[i]), max(highest, ranks[i])
    for i in range(len(ranks)):
        ranks[i] -= lowest
    return wide(lowest), wide(highest) - wide(lowest)


@routine
def _sum_blocks(ranks: np.ndarray, shift: int, weights: np.ndarray, moments: np.ndarray, blocks: np.ndarray) -> None:
    """A rank's block is what is left of it after the `shift`. Empty `weights` are all 1."""
    for position in range(len(blocks)):
        for k in range(4):
            blocks[position, k] = 0.0
    for i in range(len(ranks)):
        moment = moments[i]
        add_four(blocks, wide(ranks[i]) >> shift, (1.0, weights[i] if len(weights) else 1.0, moment, abs(moment)))


@inlined
def _gain_within_reach(terms: Record, blocks: np.ndarray, weight: float) -> float:
    """A little less than the best gain of a split between two blocks, so that a scan will find that split too."""
    least_weight = max(terms.min_weight, 1e-9 * weight)
    reached = rows = left_weight = moment = 0.0
    for position in range(len(blocks)):
        rows += blocks[position, ROWS]
        left_weight += blocks[position, WEIGHT]
        moment += blocks[position, _NET]
        has_rows = min(rows, terms.n_rows - rows) >= terms.min_rows
        is_allowed = has_rows & (min(left_weight, weight - left_weight) > least_weight)
        reached = max(reached, moment * moment / (left_weight * (weight - left_weight)) if is_allowed else 0.0)
    return gain_factor(terms, weight) * reached * (1 - 1e-6) - 2 * terms.tolerance


@inlined
def _open_blocks(screening: Screening, blocks: np.ndarray, weight: float, needed: float) -> int:
    """Mark the blocks that may hold a winner, and set their places end to end. Returns the number of their rows."""
    left_weight = moment = 0.0
    n_rows = 0
    for position in range(len(blocks)):
        added, net, gross = blocks[position, WEIGHT], blocks[position, _NET], blocks[position, _GROSS]
        is_open = not is_hopeless(needed, weight, left_weight, added, moment, net, gross)
        screening.is_open[position] = is_open
        screening.places[position] = n_rows
        n_rows += is_open * int(blocks[position, ROWS])
        left_weight += added
        moment += net
    return n_rows


@inlined
def screen_threshold(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    screening: Screening,
    total: np.ndarray,
    column: int,
    to_beat: float,
) -> ColumnSplit:
    """Search the rows of `scratch.terms` in a column that `suits_screening`."""
    terms, weight = scratch.terms[0], total[WEIGHT]
    start, n = terms.start, terms.n_rows
    ranks = scratch.spare.view(np.uint32)[:n]
    lowest, highest = _gather_ranks(problem.ranks[at(column)], slots.row[start:], ranks)
    shift = max(0, bit_length(highest) - min(bit_length(n) - _ROWS_PER_BLOCK_BITS, _MAX_BLOCK_BITS))
    blocks = screening.blocks[: (highest >> shift) + 1]
    _sum_blocks(ranks, shift, slots.weight[start:], slots.moment[start:], blocks)
    to_beat = max(to_beat, _gain_within_reach(terms, blocks, weight))
    if not _open_blocks(screening, blocks, weight, to_beat / gain_factor(terms, weight)):
        return NO_COLUMN_SPLIT

    entries, grouped, places = scratch.entries, scratch.spare, screening.places
    n_kept = 0
    for i in range(n):
        rank = wide(ranks[i])
        entries[at(n_kept)] = (rank << KEY_SHIFT) | (start + i)
        n_kept += screening.is_open[at(rank >> shift)]
    for i in range(n_kept):
        position = at(entries[i] >> (KEY_SHIFT + shift))
        grouped[at(places[position])] = entries[i]
        places[position] += 1
    grouped[n_kept] = (highest + 1) << KEY_SHIFT  # A scan looks one entry ahead.
    return _scan_open_blocks(slots, scratch, screening, blocks, lowest, shift, total, to_beat)


@inlined
def _scan_open_blocks(
    slots: Slots,
    scratch: Scratch,
    screening: Screening,
    blocks: np.ndarray,
    lowest: int,
    shift: int,
    total: np.ndarray,
    to_beat: float,
) -> ColumnSplit:
    """Sort and scan each open block, whose entries end at its place in `scratch.spare`."""
    terms, left = scratch.terms[0], scratch.left
    best = NO_COLUMN_SPLIT
    rows = left_weight = moment = 0.0
    for position in range(len(blocks)):
        size = int(blocks[position, ROWS])
        if screening.is_open[position] and size:
            own = scratch.spare[screening.places[position] - size :]
            sort_entries(own, size, position << shift, ((position + 1) << shift) - 1, scratch.entries, scratch.buckets)
            left[ROWS] = rows
            left[WEIGHT] = left_weight
            found = scan_moments(terms, slots, own, size, left, total, (moment, 0.0), to_beat)
            if found.n_left:
                low_rank = lowest + (own[found.n_left - 1] >> KEY_SHIFT)
                best = ColumnSplit(found.gain, found.left_weight, low_rank, low_rank + 1, NONE, 0)
                to_beat = found.gain + terms.tolerance
        rows += size
        left_weight += blocks[position, WEIGHT]
        moment += blocks[position, _NET]
    return best
