"""The best two-way split of one node, as in Breiman and others, "Classification and Regression Trees" (1984).

Each column is asked only for a split that beats the best so far. The scans use that gain to skip thresholds, so later
columns cost much less than the first. Of two columns that tie, the one searched first wins.
"""

import numpy as np

from hornbeam.growing.ordering.columns import CONSTANT, UNSORTED, Ordering, order_column, without_missing
from hornbeam.growing.ordering.screening import screen_threshold
from hornbeam.growing.ordering.subtraction import Histograms
from hornbeam.growing.records import (
    NO_GAIN,
    NO_SPLIT,
    ColumnSplit,
    Problem,
    Record,
    Scratch,
    Slots,
    Split,
)
from hornbeam.growing.splitting.draws import Draws, draw_column, draw_number, put_columns_back
from hornbeam.growing.splitting.medians import Medians, search_by_medians
from hornbeam.growing.splitting.monotonic import direction_of
from hornbeam.growing.splitting.sparse_bounds import close_bounds, is_ruled_out, open_bounds
from hornbeam.growing.splitting.subsets import draw_keys, keep_levels, search_subsets, split_of_subset
from hornbeam.growing.splitting.thresholds import best_threshold
from hornbeam.model.criteria import WEIGHT, beats, split_information, tie_tolerance
from hornbeam.runtime.jit import at, inlined


@inlined
def set_terms(problem: Problem, active: Record, terms: Record) -> None:
    limits = problem.limits[0]
    terms.start = active.start
    terms.n_rows = active.n_rows
    terms.criterion = limits.criterion
    terms.width = active.width
    terms.tolerance = tie_tolerance(active.cost)
    terms.min_rows = limits.min_rows_leaf
    terms.min_weight = limits.min_weight_leaf
    terms.direction = 0.0
    terms.lower = active.lower
    terms.upper = active.upper
    terms.classifies = limits.classifies
    terms.weighted = limits.weighted
    terms.has_vectors = len(problem.labels) == 0


@inlined
def _level_penalty(problem: Problem, active: Record, column: int, n_levels: int) -> float:
    """By chance alone, each level beyond two gains about one row's share of the cost."""
    if len(problem.level_penalties) == 0 or not problem.columns[at(column)].is_category:
        return 0.0
    return problem.level_penalties[at(column)] * max(n_levels - 2, 0) * active.cost / active.n_rows


@inlined
def _search_column(
    problem: Problem,
    slots: Slots | None,
    scratch: Scratch,
    draws: Draws,
    medians: Medians | None,
    active: Record,
    total: np.ndarray,
    column: int,
    ordering: Ordering,
    to_beat: float,
) -> ColumnSplit:
    if medians is not None and slots is not None:
        return search_by_medians(problem, slots, scratch, draws, active, column, ordering, to_beat)
    record = problem.columns[at(column)]
    if record.is_category:
        has_keys = problem.limits[0].random_splits
        if has_keys:
            draw_keys(draws, ordering.n_items, scratch.subsets.keys)
        divided = total if ordering.n_known < ordering.n_items else scratch.known
        found = search_subsets(scratch, ordering.n_items, divided, problem.n_log_n, has_keys, to_beat)
        return split_of_subset(scratch, ordering, found, record.n_values)
    if slots is not None and ordering.form == UNSORTED:
        return screen_threshold(problem, slots, scratch, draws.screening, total, column, to_beat)
    return best_threshold(problem, slots, scratch, total, ordering, to_beat)


@inlined
def search_columns(
    problem: Problem,
    slots: Slots | None,
    scratch: Scratch,
    histograms: Histograms,
    draws: Draws,
    active: Record,
    total: np.ndarray,
    columns: tuple[int, int],
) -> Split:
    """The best split among a range of columns. Without `slots`, every column must have a histogram."""
    limits, terms = problem.limits[0], scratch.terms[0]
    set_terms(problem, active, terms)
    tolerance = terms.tolerance
    draws.state[0] = active.seed
    open_bounds(scratch.sparse_bounds, limits, slots, terms, total)
    best = NO_SPLIT
    position, last = columns
    n_varying = 0
    while position < last:
        column = position
        if limits.columns_drawn:
            # As in scikit-learn, drawing goes on until some column can split the node.
            if n_varying and (n_varying if limits.redraws_constants else position) >= limits.columns_drawn:
                break
            column = draw_column(draws, position)
            draw_number(draws)  # Unused, but without it a seed would grow another forest than it has so far.
        position += 1
        if is_ruled_out(scratch.sparse_bounds, slots, terms, total, column, best.score):
            continue
        terms.direction = direction_of(problem.directions, column)
        ordering = order_column(problem, slots, scratch, histograms, draws, total, column)
        if ordering.form == CONSTANT:
            continue
        n_varying += 1
        missing_seen = ordering.n_known < ordering.n_items
        if limits.known_only:
            ordering = without_missing(ordering)

        penalty = _level_penalty(problem, active, column, ordering.n_items)
        to_beat = NO_GAIN if limits.by_ratio else best.score + penalty + tolerance
        split = _search_column(
            problem, slots, scratch, draws, scratch.medians, active, total, column, ordering, to_beat
        )
        if split.gain == NO_GAIN:
            continue
        score = split.gain - penalty
        if limits.by_ratio:
            divided_weight = scratch.known[WEIGHT] if limits.known_only else total[WEIGHT]
            information = split_information(total[WEIGHT], divided_weight, split.left_weight, problem.n_log_n)
            score *= active.cost / max(information, tolerance)  # The factor puts it on the tolerance's scale.
            if not beats(score, best.score, tolerance):
                continue
        best = Split(column, score, missing_seen, split)
        keep_levels(scratch, split.n_levels)
        if not limits.by_ratio and not beats(active.cost, score, tolerance):
            break  # Both sides are pure.
    close_bounds(scratch.sparse_bounds, slots, terms)
    if limits.columns_drawn:
        put_columns_back(draws, position)
    return best


@inlined
def gains_enough(limits: Record, active: Record, split: Split) -> bool:
    gain = split.within.gain
    return gain != NO_GAIN and (gain + tie_tolerance(active.cost)) * active.cost_unit >= limits.min_gain
