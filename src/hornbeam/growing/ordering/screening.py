"""The best threshold of gathered rows that carry one number, sorting only the rows near a possible winner.

The rows are summed in *blocks* of neighbouring ranks. The splits between blocks show what gain is within reach, and
an upper bound on the gain then rules out most blocks whole. The best threshold is never skipped. This serves forests,
which would otherwise sort each drawn column at each node, or keep lists of columns that they mostly do not read.
Alsabti, Ranka and Singh, "CLOUDS: a decision tree classifier for large datasets" (1998), screen in the same way, by an
estimate instead of a bound.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF, bit_length, sort_entries
from hornbeam.growing.records import NO_COLUMN_SPLIT, NONE, ColumnSplit, Record, Scratch, Slots
from hornbeam.growing.splitting.scans import gain_factor, is_hopeless, scan_moments
from hornbeam.model.criteria import ROWS, WEIGHT
from hornbeam.runtime.jit import at, inlined

MIN_ROWS_SCREENED = 64
_MAX_BLOCK_BITS = 9
_ROWS_PER_BLOCK_BITS = 4

# `net` sums the rows' moments, and `gross` their absolute values.
BLOCK = np.dtype([(name, np.float64) for name in ("rows", "weight", "net", "gross")], align=True)


class Screening(NamedTuple):
    """One thread's buffers."""

    span: np.ndarray  # int64: the lowest and the highest rank of the entries
    blocks: np.ndarray  # BLOCK
    is_open: np.ndarray  # bool by block: whether it may hold a winner


def make_screening() -> Screening:
    n_blocks = (1 << _MAX_BLOCK_BITS) + 1
    return Screening(np.empty(2, np.int64), np.empty(n_blocks, BLOCK), np.empty(n_blocks, bool))


@inlined
def _gain_within_reach(terms: Record, blocks: np.ndarray, n_blocks: int, weight: float) -> float:
    """A little less than the best gain of a split between two blocks, so that a scan will find that split too."""
    least_weight = max(terms.min_weight, 1e-9 * weight)
    reached = rows = left_weight = moment = 0.0
    for position in range(n_blocks):
        block = blocks[position]
        rows += block.rows
        left_weight += block.weight
        moment += block.net
        has_rows = min(rows, terms.n_rows - rows) >= terms.min_rows
        is_allowed = has_rows & (min(left_weight, weight - left_weight) > least_weight)
        reached = max(reached, moment * moment / (left_weight * (weight - left_weight)) if is_allowed else 0.0)
    return gain_factor(terms, weight) * reached * (1 - 1e-6) - 2 * terms.tolerance


@inlined
def screen_threshold(
    slots: Slots, scratch: Scratch, screening: Screening, total: np.ndarray, to_beat: float
) -> ColumnSplit:
    """Search the unsorted `scratch.entries`."""
    terms = scratch.terms[0]
    entries, n, weighted = scratch.entries, terms.n_rows, terms.weighted
    blocks, is_open = screening.blocks, screening.is_open
    lowest, highest = screening.span[0], screening.span[1]
    block_bits = min(bit_length(n) - _ROWS_PER_BLOCK_BITS, _MAX_BLOCK_BITS)
    shift = KEY_SHIFT + max(0, bit_length(highest - lowest) - block_bits)
    base = lowest << KEY_SHIFT
    n_blocks = (((highest << KEY_SHIFT) - base) >> shift) + 1
    for position in range(n_blocks + 1):
        block = blocks[position]
        block.rows = block.weight = block.net = block.gross = 0.0
    for i in range(n):
        slot = entries[i] & LOWER_HALF
        block = blocks[at((entries[i] - base) >> shift)]
        row_weight = slots.weight[slot] if weighted else 1.0
        moment = slots.moment[slot]
        block.rows += 1.0
        block.weight += row_weight
        block.net += moment
        block.gross += abs(moment)

    weight = total[WEIGHT]
    to_beat = max(to_beat, _gain_within_reach(terms, blocks, n_blocks, weight))
    needed = to_beat / gain_factor(terms, weight)
    left_weight = moment = 0.0
    n_open = 0
    for position in range(n_blocks):
        block = blocks[position]
        is_open[position] = not is_hopeless(needed, weight, left_weight, block.weight, moment, block.net, block.gross)
        n_open += is_open[position]
        left_weight += block.weight
        moment += block.net
    if n_open == 0:
        return NO_COLUMN_SPLIT

    n_kept = 0
    for i in range(n):
        entry = entries[i]
        entries[at(n_kept)] = entry
        n_kept += is_open[at((entry - base) >> shift)]
    sort_entries(entries, n_kept, lowest, highest, scratch.spare, scratch.buckets)
    entries[n_kept] = (highest + 1) << KEY_SHIFT  # A scan looks one entry ahead.
    return _scan_open_blocks(slots, scratch, screening, n_blocks, total, to_beat)


@inlined
def _scan_open_blocks(
    slots: Slots, scratch: Scratch, screening: Screening, n_blocks: int, total: np.ndarray, to_beat: float
) -> ColumnSplit:
    """Scan each run of open blocks, whose sorted entries are all that is left in `scratch.entries`."""
    terms, left = scratch.terms[0], scratch.left
    best = NO_COLUMN_SPLIT
    rows = left_weight = moment = moment_before_run = 0.0
    run_start = run_length = 0
    screening.is_open[n_blocks] = False  # This empty block ends the last run.
    for position in range(n_blocks + 1):
        block = screening.blocks[position]
        if screening.is_open[position]:
            if run_length == 0:
                left[ROWS] = rows
                left[WEIGHT] = left_weight
                moment_before_run = moment
            run_length += int(block.rows)
        elif run_length:
            run = scratch.entries[run_start:]
            found = scan_moments(terms, slots, run, run_length, left, total, (moment_before_run, 0.0), to_beat)
            if found.n_left:
                low_rank = run[found.n_left - 1] >> KEY_SHIFT
                best = ColumnSplit(found.gain, found.left_weight, low_rank, low_rank + 1, NONE, 0)
                to_beat = found.gain + terms.tolerance
            run_start += run_length
            run_length = 0
        rows += block.rows
        left_weight += block.weight
        moment += block.net
    return best
