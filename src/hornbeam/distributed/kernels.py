"""What a worker does for each row of a partition: rank it, draw it, send it down the tree, and add it up."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.randomness import next_random, scramble
from hornbeam.growing.records import NONE, ROWS, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined, kernel

# For a numeric target, a node's summary has these after its totals.
SQUARES, LOWEST, HIGHEST = range(SUMS + 1, SUMS + 4)
_TOGETHER = 256


class Paths(NamedTuple):
    """The tree so far, in ranks. A leaf leads to itself."""

    steps: np.ndarray  # uint32 (nodes, 3): the column, the first child, and where its branches start
    branches: np.ndarray  # uint8: for each test, the branch of each rank
    depth: int


class Wanted(NamedTuple):
    """What one pass adds up."""

    slot: np.ndarray  # int64 by node: its row of the summaries, or NONE
    page: np.ndarray  # int64 by slot: its page of totals by rank, or NONE
    pivot: np.ndarray  # float64 by slot: what a numeric target is measured from
    scale: np.ndarray  # float64 by slot: and what it is then multiplied by
    start: np.ndarray  # int64 by column: its first line of a page; then the number of lines


@kernel
def rank_values(values: np.ndarray, points: np.ndarray, missing_rank: int, ranks: np.ndarray) -> None:
    """Count the points below each value. Infinity pads the points to a power of two."""
    for first in range(0, len(values), _TOGETHER):
        block, found = values[first : first + _TOGETHER], ranks[first : first + _TOGETHER]
        for i in range(len(block)):
            found[i] = 0
        step = len(points) >> 1
        while step:  # One halving for the whole block, so that no comparison waits for the one before.
            for i in range(len(block)):
                found[i] += step * (points[at(found[i] + step - 1)] < block[i])
            step >>= 1
        for i in range(len(block)):
            if block[i] != block[i]:
                found[i] = missing_rank


@inlined
def _state_of(seed: np.uint64, row: int) -> np.uint64:
    return scramble(scramble(seed) ^ scramble(np.uint64(row + 1)))


@kernel
def draw_places(seed: np.uint64, first_row: int, places: np.ndarray) -> None:
    """A number in [0, 1) for each row, which depends only on the seed and the row's place in the whole table."""
    for i in range(len(places)):
        places[i] = next_random(_state_of(seed, first_row + i))[1]


@kernel
def draw_counts(seed: np.uint64, first_row: int, means: np.ndarray) -> None:
    """Replace each row's mean by a Poisson count: how often a bootstrap draws it."""
    for i in range(len(means)):
        state, left, count = _state_of(seed, first_row + i), means[i], 0.0
        while left > 0.0:
            state, draw = next_random(state)
            left += np.log(1.0 - draw)
            count += left > 0.0
        means[i] = count


@kernel
def find_ends(paths: Paths, ranks: np.ndarray, ends: np.ndarray) -> None:
    """Move each row from the node in `ends` down to a leaf."""
    steps, branches = paths.steps, paths.branches
    for first in range(0, len(ends), _TOGETHER):
        block, nodes = ranks[first : first + _TOGETHER], ends[first : first + _TOGETHER]
        for _ in range(paths.depth):
            for i in range(len(nodes)):
                node = nodes[i]
                nodes[i] = steps[node, 1] + branches[at(steps[node, 2] + block[i, steps[node, 0]])]


@kernel
def add_rows(
    wanted: Wanted,
    ranks: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    summaries: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Rows have `labels` or `numbers`. Pages are (pages, lines, width): either `counts` of classes or `totals`."""
    start, n_columns = wanted.start, ranks.shape[1]
    for i in range(len(ends)):
        slot, weight = wanted.slot[ends[i]], weights[i] if len(weights) else 1.0
        if slot == NONE or weight == 0.0:
            continue
        summary, page, row = summaries[at(slot)], wanted.page[at(slot)], ranks[i]
        if len(labels):
            cell, amount = SUMS + labels[i], weight
        else:
            distance = (numbers[i] - wanted.pivot[at(slot)]) * wanted.scale[at(slot)]
            cell, amount = SUMS, weight * distance
            summary[SQUARES] += amount * distance
            summary[LOWEST], summary[HIGHEST] = min(summary[LOWEST], numbers[i]), max(summary[HIGHEST], numbers[i])
        summary[ROWS] += 1.0
        summary[WEIGHT] += weight
        summary[at(cell)] += amount
        if page == NONE:
            continue
        if len(counts):
            tallies, label = counts[at(page)], at(cell - SUMS)
            for column in range(n_columns):
                tallies[at(start[column] + row[column]), label] += 1
        else:
            lines = totals[at(page)]
            for column in range(n_columns):
                line = at(start[column] + row[column])
                lines[line, ROWS] += 1.0
                lines[line, WEIGHT] += weight
                lines[line, at(cell)] += amount
