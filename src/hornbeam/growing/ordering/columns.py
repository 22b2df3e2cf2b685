"""Putting one node's rows in the order of one column, in whichever form is least work.

A sorted list or a kept histogram needs no work at all. Otherwise the rows are gathered, and are added up into a
histogram if the column has few values for the node's size, or else sorted. Wright and Ziegler, "ranger" (2017), choose
between two searches by the same ratio.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, sort_entries
from hornbeam.growing.ordering.histograms import drop_empty_bins, fill_histogram, fill_omitted_bin, number_bins
from hornbeam.growing.ordering.node_totals import add_rows
from hornbeam.growing.ordering.screening import suits_screening
from hornbeam.growing.ordering.sorted_lists import gather_entries
from hornbeam.growing.ordering.subtraction import Histograms, read_histogram
from hornbeam.growing.records import NONE, Problem, Scratch, Slots
from hornbeam.growing.splitting.draws import RANDOM_BINS, Draws, bin_around, draw_low_rank
from hornbeam.runtime.jit import at, inlined

# A bin for every rank beats sorting while the histogram takes no more than this many cells a row.
CELLS_PER_ROW = 2
FREE_CELLS = 32

# The forms of an ordering.
CONSTANT = 0  # The column has one value here, and there are no items.
SORTED = 1  # The items are entries.
BINNED = 2  # The items are the bins of `scratch.histogram`.
UNSORTED = 3  # The items are the rows themselves, none with a missing value, left for screening.


class Ordering(NamedTuple):
    """A sequence of items, with missing values last."""

    form: int
    n_items: int
    n_known: int
    entries: np.ndarray  # in the column's list if it has one, and otherwise in `scratch.entries`


@inlined
def order_column(
    problem: Problem,
    slots: Slots | None,
    scratch: Scratch,
    histograms: Histograms | None,
    draws: Draws | None,
    total: np.ndarray,
    column: int,
) -> Ordering:
    """Order the rows of `scratch.terms`, whose totals are `total`, and fill `scratch.missing` and `scratch.known`.

    Without `slots`, every column must have a histogram. Without `draws`, the form is never UNSORTED.
    """
    terms = scratch.terms[0]
    width = terms.width
    missing_rank = problem.columns[at(column)].n_values
    form, n_items = CONSTANT, 0
    entries = scratch.entries
    if histograms is not None and histograms.reading[0].set != NONE and histograms.start[at(column)] != NONE:
        n_items = read_histogram(histograms, column, missing_rank + 1, scratch)
        form = BINNED if n_items > 1 else CONSTANT
    elif slots is not None:
        if slots.list_of[at(column)] == NONE:
            form, n_items = _order_gathered(problem, slots, scratch, draws, total, column)
        else:
            entries = slots.lists[at(slots.list_of[at(column)])][terms.start :]
            n_items = terms.n_rows
            form = CONSTANT if entries[0] >> KEY_SHIFT == entries[at(n_items - 1)] >> KEY_SHIFT else SORTED
    if form == CONSTANT:
        return Ordering(CONSTANT, 0, 0, entries)

    n_known = n_items
    if form == BINNED and scratch.bin_ranks[at(n_items - 1)] == missing_rank:
        n_known -= 1
    for k in range(width):
        scratch.missing[k] = scratch.histogram[at(n_known * width + k)] if n_known < n_items else 0.0
    if slots is not None and form == SORTED:
        while entries[at(n_known - 1)] >> KEY_SHIFT == missing_rank:
            n_known -= 1
        if n_known < n_items:
            add_rows(terms, slots, entries, n_known, n_items, scratch.missing)
    for k in range(width):
        scratch.known[k] = total[k] - scratch.missing[k]
    return Ordering(form, n_items, n_known, entries)


@inlined
def without_missing(ordering: Ordering) -> Ordering:
    return Ordering(ordering.form, ordering.n_known, ordering.n_known, ordering.entries)


@inlined
def _highest_known(entries: np.ndarray, n: int, missing_rank: int) -> int:
    highest = 0
    for i in range(n):
        rank = entries[i] >> KEY_SHIFT
        highest = max(highest, 0 if rank == missing_rank else rank)
    return highest


@inlined
def _varies(ranks: np.ndarray, rows: np.ndarray, n: int) -> bool:
    i = 1
    while i < n and ranks[rows[at(i)]] == ranks[rows[0]]:
        i += 1
    return i < n


@inlined
def _order_gathered(
    problem: Problem, slots: Slots, scratch: Scratch, draws: Draws | None, total: np.ndarray, column: int
) -> tuple[int, int]:
    """The form and the number of items, for a column without a list."""
    terms, limits, record = scratch.terms[0], problem.limits[0], problem.columns[at(column)]
    start, n, width = terms.start, terms.n_rows, terms.width
    constant_in = scratch.constant_in[at(column)]
    if constant_in.start <= start and start + n <= constant_in.end:
        return CONSTANT, 0

    missing_rank = record.n_values
    needs_rows = limits.uses_medians
    is_random = draws is not None and limits.random_splits and not (record.is_category or needs_rows)
    bins_every_rank = (missing_rank + 1) * width <= CELLS_PER_ROW * n + FREE_CELLS and not (is_random or needs_rows)
    omits = bins_every_rank or (slots.sparse is not None and not needs_rows)
    if draws is not None and not (omits or is_random) and suits_screening(terms, record):
        return UNSORTED if _varies(problem.ranks[at(column)], slots.row[start:], n) else CONSTANT, n
    entries = scratch.entries
    n_entries, omitted_rank = gather_entries(problem, slots, slots.sparse, scratch, column, omits)
    lowest = highest = entries[0] >> KEY_SHIFT
    if n_entries == n or not bins_every_rank:
        for i in range(n_entries):
            lowest = min(lowest, entries[i] >> KEY_SHIFT)
            highest = max(highest, entries[i] >> KEY_SHIFT)
    if n_entries == 0 or (n_entries == n and lowest == highest):
        constant_in.start = start
        constant_in.end = start + n
        return CONSTANT, 0
    if n_entries == n:
        omitted_rank = NONE

    if draws is not None and is_random:
        n_bins = RANDOM_BINS
        common_rank = omitted_rank
        if omitted_rank == NONE:
            common_rank = entries[0] >> KEY_SHIFT
        else:
            entries[n_entries] = omitted_rank << KEY_SHIFT  # One entry stands for the omitted rows, and is dropped.
            n_entries += 1
            lowest = min(lowest, omitted_rank)
            highest = max(highest, omitted_rank)
        if highest == missing_rank:
            highest = _highest_known(entries, n_entries, missing_rank)
        low_rank = draw_low_rank(draws, column, entries, n_entries, lowest, highest)
        n_entries, omitted_bin = bin_around(scratch, n_entries, low_rank, missing_rank, common_rank)
    elif bins_every_rank:
        n_bins = missing_rank + 1
        omitted_bin = omitted_rank
        for rank in range(n_bins):
            scratch.bin_ranks[rank] = rank
    else:
        sort_entries(entries, n_entries, lowest, highest, scratch.spare, scratch.buckets)
        if needs_rows or not (omits or record.is_category):
            return SORTED, n
        n_bins, omitted_bin = number_bins(entries, n_entries, omitted_rank, scratch.bin_ranks)
    fill_histogram(terms, slots, entries, n_entries, n_bins, scratch.histogram)
    if omitted_bin != NONE:
        fill_omitted_bin(scratch.histogram, n_bins, width, omitted_bin, total)
    return BINNED, drop_empty_bins(scratch.histogram, n_bins, width, scratch.bin_ranks)
