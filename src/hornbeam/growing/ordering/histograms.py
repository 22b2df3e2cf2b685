"""One column's histogram at one node: the totals of each rank that occurs.

A column with few values is added up in one pass and needs no sorting. Since a bin is a single rank, the splits are
exact. One rank, such as a sparse table's zero, can be left out of the pass and found by subtraction, as in Ke and
others, "LightGBM: a highly efficient gradient boosting decision tree" (2017).
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import NONE, Record, Slots
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT
from hornbeam.runtime.jit import at, inlined


@inlined
def number_bins(entries: np.ndarray, n: int, omitted_rank: int, bin_ranks: np.ndarray) -> tuple[int, int]:
    """Replace the ranks of sorted entries by bin numbers, and note each bin's rank.

    Returns the number of bins, and the bin that is kept free for the omitted rank, or NONE.
    """
    n_bins = 0
    omitted_bin = previous = NONE
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        if previous < omitted_rank < rank:
            omitted_bin = n_bins
            n_bins += 1
        n_bins += rank != previous
        previous = rank
        bin_ranks[at(n_bins - 1)] = rank
        entries[i] = ((n_bins - 1) << KEY_SHIFT) | (entries[i] & LOWER_HALF)
    if previous < omitted_rank:
        omitted_bin = n_bins
        n_bins += 1
    if omitted_bin != NONE:
        bin_ranks[omitted_bin] = omitted_rank
    return n_bins, omitted_bin


@inlined
def fill_histogram(terms: Record, slots: Slots, entries: np.ndarray, n: int, n_bins: int, cells: np.ndarray) -> None:
    """Add up entries whose upper half is their bin. A row touches as few cells as it can, and the rest are derived."""
    width, weighted = terms.width, terms.weighted
    for place in range(n_bins * width):
        cells[place] = 0.0
    if terms.has_vectors:
        n_outputs = width - SUMS
        for i in range(n):
            slot = entries[i] & LOWER_HALF
            place = (entries[i] >> KEY_SHIFT) * width
            cells[at(place + ROWS)] += 1.0
            cells[at(place + WEIGHT)] += slots.weight[slot] if weighted else 1.0
            cells[at(place + SUMS)] += slots.moment[at(slot * n_outputs)]
            for k in range(1, n_outputs):
                cells[at(place + SUMS + k)] += slots.moment[at(slot * n_outputs + k)]
        return
    for i in range(n):
        slot = entries[i] & LOWER_HALF
        place = (entries[i] >> KEY_SHIFT) * width
        cells[at(place + SUMS + slots.label[slot])] += slots.weight[slot] if weighted else 1.0
        if weighted:
            cells[at(place + ROWS)] += 1.0
    derive_weights(cells, n_bins * width, width, weighted)


@inlined
def derive_weights(cells: np.ndarray, n_cells: int, width: int, weighted: bool) -> None:
    """Each bin's weight is the sum over its classes. So is its count, unless rows are weighted."""
    for place in range(0, n_cells, width):
        weight = 0.0
        for k in range(SUMS, width):
            weight += cells[at(place + k)]
        cells[at(place + WEIGHT)] = weight
        if not weighted:
            cells[at(place + ROWS)] = weight


@inlined
def fill_omitted_bin(cells: np.ndarray, n_bins: int, width: int, omitted_bin: int, total: np.ndarray) -> None:
    """Add to one bin the rows that were omitted, which are what the bins leave of the total."""
    for k in range(width):
        rest = total[k]
        for position in range(n_bins):
            rest -= cells[at(position * width + k)]
        cells[at(omitted_bin * width + k)] += rest


@inlined
def drop_empty_bins(cells: np.ndarray, n_bins: int, width: int, bin_ranks: np.ndarray) -> int:
    """Returns the number of bins that are left."""
    n_kept = 0
    for position in range(n_bins):
        if cells[at(position * width + ROWS)] > 0.0:
            if n_kept < position:
                for k in range(width):
                    cells[at(n_kept * width + k)] = cells[at(position * width + k)]
                bin_ranks[at(n_kept)] = bin_ranks[position]
            n_kept += 1
    return n_kept
