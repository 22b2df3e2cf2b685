"""What a worker does for each row of a partition: rank it, draw it, send it down the tree, and add it up.

Each is one pass over two-byte ranks, and only sums leave the worker. This follows Panda, Herbach, Basu and Bayardo,
"PLANET: massively parallel learning of tree ensembles with MapReduce" (2009). A bootstrap needs no shared state,
because each row draws its own Poisson count (Oza and Russell, "Online bagging and boosting", 2001).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.randomness import next_random, scramble
from hornbeam.growing.records import NONE
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined, kernel, wide

# For a numeric target, a node's summary has these after its totals.
SQUARES, LOWEST, HIGHEST = range(SUMS + 1, SUMS + 4)
_TOGETHER = 256

STEP = np.dtype([("column", np.uint32), ("first_child", np.uint32), ("branch_start", np.uint32)], align=True)


class Paths(NamedTuple):
    """The tree so far, in ranks. A leaf leads to itself."""

    steps: np.ndarray  # STEP by node
    branches: np.ndarray  # uint8: for each test, the branch of each rank
    depth: int


class Wanted(NamedTuple):
    """What one pass adds up."""

    summary_row: np.ndarray  # int64 by node: its summary, or NONE
    set: np.ndarray  # int64 by summary: its set of histograms, or NONE
    pivot: np.ndarray  # float64 by summary: what a numeric target is measured from
    scale: np.ndarray  # float64 by summary: and what it is then multiplied by
    start: np.ndarray  # int64 by column: its first bin in a set; then the number of bins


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
        state = _state_of(seed, first_row + i)
        left = means[i]
        count = 0.0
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
                step = steps[nodes[i]]
                nodes[i] = step.first_child + branches[at(step.branch_start + block[i, step.column])]


class RoutedRows(NamedTuple):
    """A partition's rows at their leaves. They have `labels` or `numbers`, and the other is empty."""

    ranks: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    numbers: np.ndarray
    weights: np.ndarray  # empty if every weight is 1


@kernel
def add_rows(wanted: Wanted, rows: RoutedRows, summaries: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> None:
    """Histograms are (sets, bins, width): either `counts` of classes or `totals`, and the other is empty."""
    start, n_columns = wanted.start, rows.ranks.shape[1]
    for i in range(len(rows.ends)):
        summary_row = wanted.summary_row[rows.ends[i]]
        weight = rows.weights[i] if len(rows.weights) else 1.0
        if summary_row == NONE or weight == 0.0:
            continue
        summary = summaries[at(summary_row)]
        if len(rows.labels):
            cell = SUMS + wide(rows.labels[i])
            amount = weight
        else:
            distance = (rows.numbers[i] - wanted.pivot[at(summary_row)]) * wanted.scale[at(summary_row)]
            cell = SUMS
            amount = weight * distance
            summary[SQUARES] += amount * distance
            summary[LOWEST] = min(summary[LOWEST], rows.numbers[i])
            summary[HIGHEST] = max(summary[HIGHEST], rows.numbers[i])
        summary[ROWS] += 1.0
        summary[WEIGHT] += weight
        summary[at(cell)] += amount
        own_set, ranks = wanted.set[at(summary_row)], rows.ranks[i]
        if own_set == NONE:
            continue
        if len(counts):
            class_counts = counts[at(own_set)]
            for column in range(n_columns):
                class_counts[at(start[column] + ranks[column]), at(cell - SUMS)] += 1
        else:
            bins = totals[at(own_set)]
            for column in range(n_columns):
                position = at(start[column] + ranks[column])
                bins[position, ROWS] += 1.0
                bins[position, WEIGHT] += weight
                bins[position, at(cell)] += amount
