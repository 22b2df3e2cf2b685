"""The random choices at a node: which columns to search, and with `splitter="random"` which threshold.

Columns are drawn as in Breiman, "Random forests" (2001), by a Fisher-Yates shuffle that stops early and is undone
afterwards, so a node pays only for the columns that it draws. A random threshold is uniform between the node's lowest
and highest value, as in Geurts, Ernst and Wehenkel, "Extremely randomized trees" (2006), and needs no sorting.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.randomness import next_random
from hornbeam.growing.records import NONE, Scratch
from hornbeam.runtime.jit import at, inlined, wide

# A random threshold puts the rows in these bins.
_BELOW, _ABOVE, _MISSING = range(RANDOM_BINS := 3)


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
def bin_at_random(draws: Draws, scratch: Scratch, column: int, n: int, omitted_rank: int, missing_rank: int) -> int:
    """Draw a threshold, and replace the ranks of `scratch.entries[:n]` by bins. Returns the omitted rank's bin."""
    entries = scratch.entries
    values = draws.values[draws.value_start[at(column)] :]
    lowest = missing_rank if omitted_rank == NONE else omitted_rank
    highest = omitted_rank
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        lowest = min(lowest, rank)
        highest = max(highest, NONE if rank == missing_rank else rank)
    threshold = draw_threshold(draws, values[at(lowest)], values[at(highest)])
    low_rank = lowest
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        is_below = values[at(rank)] <= threshold  # A missing value is NaN, and never is.
        low_rank = max(low_rank, rank * is_below)
        position = _ABOVE - wide(is_below) + wide(rank == missing_rank)  # No branch to mispredict.
        entries[i] = (position << KEY_SHIFT) | (entries[i] & LOWER_HALF)
    omitted_bin = NONE
    if omitted_rank != NONE:
        omitted_bin = _BELOW if values[omitted_rank] <= threshold else _ABOVE
    if omitted_bin == _BELOW:
        low_rank = max(low_rank, omitted_rank)
    scratch.bin_ranks[_BELOW] = low_rank
    scratch.bin_ranks[_ABOVE] = low_rank + 1
    scratch.bin_ranks[_MISSING] = missing_rank
    return omitted_bin
