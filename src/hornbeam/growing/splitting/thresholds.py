"""The best threshold of one ordered column, by the fastest scan that suits its form and the criterion.

Rows that lack a value are tried on each side in turn, as in Twala, Jones and Hand, "Good methods for coping with
missing data in decision trees" (2008). That takes a second scan, but only where there are such rows.
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT
from hornbeam.growing.ordering.columns import BINNED, Ordering
from hornbeam.growing.records import NO_COLUMN_SPLIT, NONE, ColumnSplit, Problem, Scratch, Slots
from hornbeam.growing.splitting.scans import (
    NOT_FOUND,
    carries_one_number,
    scan_bins,
    scan_moments,
    scan_rows,
    scan_squares,
)
from hornbeam.model.criteria import GINI, WEIGHT
from hornbeam.runtime.jit import inlined


@inlined
def best_threshold(
    problem: Problem,
    slots: Slots | None,
    scratch: Scratch,
    total: np.ndarray,
    ordering: Ordering,
    to_beat: float,
) -> ColumnSplit:
    """Split the ordering's items. If it is `without_missing`, those rows stay out of the gain."""
    terms, left, n_log_n = scratch.terms[0], scratch.left, problem.n_log_n
    n_known, width = ordering.n_known, terms.width
    places_missing = n_known < ordering.n_items
    divided = total if places_missing else scratch.known
    best = NO_COLUMN_SPLIT
    missing_branch = 1 if places_missing else NONE
    while True:
        for k in range(width):
            left[k] = scratch.missing[k] if missing_branch == 0 else 0.0
        found = NOT_FOUND
        low_rank = high_rank = NONE
        if ordering.form == BINNED:
            for position in range(n_known):
                scratch.bin_order[position] = position
            found = scan_bins(terms, scratch.histogram, scratch.bin_order[:n_known], left, divided, n_log_n, to_beat)
            if found.n_left:
                low_rank = scratch.bin_ranks[found.n_left - 1]
                high_rank = scratch.bin_ranks[found.n_left]
        elif slots is not None:
            entries = ordering.entries
            if carries_one_number(terms):
                mean = divided[width - 1] / divided[WEIGHT]
                moment = left[width - 1] - mean * left[WEIGHT]
                if terms.classifies:  # Totals of classes are plain sums, but moments are about the node's mean.
                    mean -= total[width - 1] / total[WEIGHT]
                found = scan_moments(terms, slots, entries, n_known, left, divided, (moment, mean), to_beat)
            elif terms.criterion == GINI and not terms.has_vectors:
                found = scan_squares(terms, slots, entries, n_known, left, divided, to_beat)
            else:
                found = scan_rows(slots, scratch, entries, n_known, divided, n_log_n, to_beat)
            if found.n_left:
                low_rank = entries[found.n_left - 1] >> KEY_SHIFT
                high_rank = entries[found.n_left] >> KEY_SHIFT
        if found.n_left:
            best = ColumnSplit(found.gain, found.left_weight, low_rank, high_rank, missing_branch, 0)
            to_beat = found.gain + terms.tolerance
        if missing_branch != 1:
            return best
        missing_branch = 0
