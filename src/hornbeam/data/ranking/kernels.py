"""Kernels that replace a column's values by their dense ranks.

They work on keys: a float's bit pattern, negated for a negative float, orders as the float does. Whole
numbers in a short range are ranked by a table, without sorting. Others take a radix sort (Knuth, "The Art of Computer
Programming", volume 3) on just enough leading bits to tell most rows apart, and the few that tie are put right after.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF, bit_length, sort_entries
from hornbeam.runtime.jit import at, kernel, routine, wide

HAS_INFINITY = -1
SHORT_RUN = 24
_ROWS_COPIED = 128

_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52
_MISSING = _MAGNITUDE  # above every other key


class RankingBuffers(NamedTuple):
    """One thread's buffers."""

    copies: np.ndarray  # float64 (some columns, rows)
    entries: np.ndarray  # int64: the rows being sorted, or for whole numbers the table of their ranks
    spare: np.ndarray
    buckets: np.ndarray
    runs: np.ndarray  # int64: a stack of the ranges of entries that are still to be sorted


@routine
def _rank_whole_numbers(
    values: np.ndarray, lowest: float, span: int, keeps_all: bool, table: np.ndarray, ranks: np.ndarray
) -> int:
    """Ranks by table look-up, for whole numbers in `lowest..lowest + span - 1`. Place `span` is missing.

    With `keeps_all`, a number that no row holds has a rank too, as a category's levels must.
    """
    for place in range(span + 1):
        table[place] = keeps_all
    for row in range(len(ranks)):
        offset = values[row] - lowest
        ranks[row] = np.int32(offset if offset < span else span)
    if keeps_all:
        return span
    for row in range(len(ranks)):
        table[ranks[row]] = 1
    n_values = 0
    for place in range(span + 1):
        present = table[place] if place < span else 0
        table[place] = n_values
        n_values += present
    if n_values < span:
        for row in range(len(ranks)):
            ranks[row] = table[ranks[row]]
    return n_values


@routine
def _sort_by_leading_bits(keys: np.ndarray, entries: np.ndarray, spare: np.ndarray, buckets: np.ndarray) -> bool:
    """Sort entries by just enough bits of their rows' keys to tell most apart. False if all are equal."""
    n = len(entries)
    lowest, highest = _MAGNITUDE, -_MAGNITUDE
    for i in range(n):
        key = keys[entries[i] & LOWER_HALF]
        spare[i] = key
        lowest, highest = min(lowest, key), max(highest, key)
    if lowest == highest:
        return False
    width = bit_length((highest >> 1) - (lowest >> 1)) + 1  # halved, since the range may not fit 63 bits
    dropped = max(0, width - min(bit_length(n) + 10, 30))
    for i in range(n):
        leading = (spare[i] >> dropped) - (lowest >> dropped)
        entries[i] = (leading << KEY_SHIFT) | (entries[i] & LOWER_HALF)
    top = (highest >> dropped) - (lowest >> dropped)
    sort_entries(entries, n, 0, min(top, (1 << 31) - 1), spare, buckets)
    return dropped > 0


@routine
def _rank_by_sorting(keys: np.ndarray, smallest_magnitude: int, buffers: RankingBuffers, ranks: np.ndarray) -> int:
    entries, spare, buckets, runs = buffers.entries, buffers.spare, buffers.buckets, buffers.runs
    n_known = 0
    for row in range(len(ranks)):
        # Closing the gap around zero spends the leading bits on magnitudes that occur.
        magnitude = keys[row] & _MAGNITUDE
        closed = max(magnitude - smallest_magnitude + 1, 0)
        keys[row] = _MISSING if magnitude > _INFINITY else -closed if keys[row] < 0 else closed
    for row in range(len(ranks)):
        entries[at(n_known)] = row
        n_known += keys[row] != _MISSING

    runs[0] = n_known
    n_runs = 1
    while n_runs:
        n_runs -= 1
        start, end = runs[n_runs] >> KEY_SHIFT, runs[n_runs] & LOWER_HALF
        part = entries[start:end]
        if not _sort_by_leading_bits(keys, part, spare, buckets):
            continue
        # Entries that share their leading bits are put right by insertion, or queued if they are many.
        i = 1
        while i < len(part):
            entry = part[at(i)]
            leading = entry >> KEY_SHIFT
            if part[at(i - 1)] >> KEY_SHIFT == leading:
                if i + SHORT_RUN < len(part) and part[at(i + SHORT_RUN)] >> KEY_SHIFT == leading:
                    first = i - 1
                    while i < len(part) and part[at(i)] >> KEY_SHIFT == leading:
                        i += 1
                    runs[n_runs] = ((start + first) << KEY_SHIFT) | (start + i)
                    n_runs += 1
                    continue
                key = keys[entry & LOWER_HALF]
                j = i
                while j and part[at(j - 1)] >> KEY_SHIFT == leading and keys[part[at(j - 1)] & LOWER_HALF] > key:
                    part[at(j)] = part[at(j - 1)]
                    j -= 1
                part[at(j)] = entry
            i += 1

    n_values = previous = 0
    for i in range(n_known):
        entry = entries[i]
        if i and (entry ^ previous) >> KEY_SHIFT == 0:
            n_values -= keys[entry & LOWER_HALF] == keys[previous & LOWER_HALF]
        ranks[entry & LOWER_HALF] = n_values
        n_values += 1
        previous = entry
    if n_known < len(ranks):
        for row in range(len(ranks)):
            if keys[row] == _MISSING:
                ranks[row] = n_values
    return n_values


@kernel
def rank_columns(
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    columns: np.ndarray,
    ranks: np.ndarray,
    buffers: RankingBuffers,
) -> None:
    """Fill `ranks` and the records in `columns` from `cells[row * row_step + column * column_step]`."""
    copies = buffers.copies
    n = ranks.shape[1]
    for position in range(len(columns)):
        if position % len(copies) == 0:
            # Neighbours in a row share a cache line, so copy them together.
            for block in range(0, n, _ROWS_COPIED):
                for copy in range(min(len(copies), len(columns) - position)):
                    origin = block * row_step + (position + copy) * column_step
                    for row in range(min(_ROWS_COPIED, n - block)):
                        copies[copy, at(block + row)] = cells[at(origin + row * row_step)]
        column, values = columns[position], copies[position % len(copies)]
        keys = values.view(np.int64)
        lowest = smallest_magnitude = _MAGNITUDE
        highest = -_MAGNITUDE
        n_fractions = n_missing = 0
        for row in range(n):
            magnitude = keys[row] & _MAGNITUDE
            key = -magnitude if keys[row] < 0 else magnitude
            lowest = min(lowest, key if magnitude <= _INFINITY else _MAGNITUDE)
            highest = max(highest, key if magnitude <= _INFINITY else -_MAGNITUDE)
            smallest_magnitude = min(smallest_magnitude, magnitude if magnitude else _MAGNITUDE)
            n_fractions += np.floor(values[row]) < values[row]
            n_missing += magnitude > _INFINITY
        column.has_missing = n_missing > 0
        if lowest == -_INFINITY or highest == _INFINITY:
            column.n_values = HAS_INFINITY
            continue
        least = wide(abs(lowest)).view(np.float64) * (-1.0 if lowest < 0 else 1.0)
        most = wide(abs(highest)).view(np.float64) * (-1.0 if highest < 0 else 1.0)
        span = most - least + 1 if lowest <= highest else 0.0
        if column.is_category:
            least, span = 0.0, float(column.n_values)
        if column.is_category or (n_fractions == 0 and span < len(buffers.entries)):
            column.n_values = _rank_whole_numbers(
                values, least, int(span), column.is_category, buffers.entries, ranks[position]
            )
        else:
            column.n_values = _rank_by_sorting(keys, smallest_magnitude, buffers, ranks[position])
