"""The random choices at a node: which columns to search, and with `splitter="random"` which threshold.

Columns are drawn as in Breiman, "Random forests" (2001), by a Fisher-Yates shuffle that stops early and is undone
afterwards, so a node pays only for the columns that it draws. A random threshold is uniform between the node's lowest
and highest value, as in Geurts, Ernst and Wehenkel, "Extremely randomized trees" (2006), and needs no sorting.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.randomness import next_random
from hornbeam.growing.records import Scratch
from hornbeam.runtime.jit import at, inlined, wide

# A random threshold puts the rows in these bins.
_BELOW, _ABOVE, _MISSING = range(RANDOM_BINS := 3)
# Up to here, looking up each row's value takes less time than a binary search, whose steps wait for each other.
_MOST_ROWS_COMPARED = 32


class Draws(NamedTuple):
    """One thread's buffers."""

    state: np.ndarray  # one uint64: the generator's
    columns: np.ndarray  # int64: from the next position on, those not yet drawn; ascending between nodes
    swaps: np.ndarray  # int64 by position: the place in `columns` that its draw changed
    values: np.ndarray  # float64: RankedTable.distinct_values, if thresholds are random
    value_start: np.ndarray
    screening: Any  # Screening


@inlined
def draw_number(draws: Draws) -> float:
    """A number in [0, 1)."""
    draws.state[0], number = next_random(draws.state[0])
    return number


@inlined
def draw_column(draws: Draws, position: int) -> int:
    place = position + int(draw_number(draws) * (len(draws.columns) - position))
    column = draws.columns[at(place)]
    draws.columns[at(place)] = draws.columns[at(position)]
    draws.swaps[at(position)] = place
    return column


@inlined
def put_columns_back(draws: Draws, n_drawn: int) -> None:
    """The next node's draws must not depend on this one's."""
    for position in range(n_drawn):
        place = draws.swaps[position]
        draws.columns[at(place)] = place


@inlined
def draw_threshold(draws: Draws, low: float, high: float) -> float:
    """A value from `low` up to, but not including, `high`."""
    share = draw_number(draws)
    threshold = low * (1.0 - share) + high * share
    return threshold if low <= threshold < high else low


@inlined
def draw_low_rank(draws: Draws, column: int, entries: np.ndarray, n: int, lowest: int, highest: int) -> int:
    """Draw a threshold between two ranks' values. Returns a rank that divides the entries and those two as it does."""
    values = draws.values[draws.value_start[at(column)] :]
    threshold = draw_threshold(draws, values[at(lowest)], values[at(highest)])
    low_rank = lowest
    if n <= _MOST_ROWS_COMPARED:
        for i in range(n):
            rank = entries[i] >> KEY_SHIFT
            low_rank = max(low_rank, rank if values[at(rank)] <= threshold else 0)  # A missing value is NaN.
        return low_rank
    span = highest - lowest
    while span > 1:
        half = span >> 1
        low_rank += half if values[at(low_rank + half)] <= threshold else 0
        span -= half
    return low_rank


@inlined
def bin_around(scratch: Scratch, n: int, low_rank: int, missing_rank: int, common_rank: int) -> tuple[int, int]:
    """Replace the ranks of `scratch.entries[:n]` by bins, and omit the entries in the bin of `common_rank`.

    Returns the number of entries left, and the omitted bin. A random threshold mostly has few rows on one side.
    """
    entries = scratch.entries
    omitted_bin = wide(common_rank > low_rank) + wide(common_rank == missing_rank)
    n_kept = 0
    for i in range(n):
        entry = entries[i]
        position = wide(entry >> KEY_SHIFT > low_rank) + wide(entry >> KEY_SHIFT == missing_rank)
        entries[at(n_kept)] = (position << KEY_SHIFT) | (entry & LOWER_HALF)
        n_kept += position != omitted_bin
    scratch.bin_ranks[_BELOW] = low_rank  # Each bin stands under the highest rank that it may hold.
    scratch.bin_ranks[_ABOVE] = missing_rank - 1
    scratch.bin_ranks[_MISSING] = missing_rank
    return n_kept, omitted_bin
