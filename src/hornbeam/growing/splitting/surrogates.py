"""Surrogate splits: the tests on other columns that best mimic a node's own.

The rules are rpart's (Therneau and Atkinson, "An introduction to recursive partitioning using the RPART routines").
The search reuses the engine's sorted lists and histograms, with each row's branch as the class to tell apart.
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.columns import BINNED, CONSTANT, Ordering, order_column
from hornbeam.growing.ordering.partition import UNDECIDED, route_rows
from hornbeam.growing.records import NONE, Problem, Record, Scratch, Slots, Store
from hornbeam.model.criteria import GINI, ROWS, SUMS, WEIGHT, beats, tie_tolerance
from hornbeam.runtime.jit import at, inlined, routine, wide

MAX_SURROGATES = 5
SURROGATES_A_SPLIT = MAX_SURROGATES + 1  # with room for the one being tried
SURROGATE_WIDTH = SUMS + 3

_GO_LEFT, _GO_RIGHT = SUMS, SUMS + 1


@inlined
def _has_two_rows(rows: float, weight: float, decided: float) -> bool:
    """Whether a side has two rows that the node's own test decides. Weights stand in for their count."""
    return decided > 0.0 and rows * decided >= 1.999 * weight


@inlined
def _mimic_by_threshold(slots: Slots, scratch: Scratch, ordering: Ordering, surrogate: Record, to_beat: float) -> float:
    """Fill in the best threshold. Returns the weight that it sends the node's way, or 0 if none beats `to_beat`."""
    terms, known = scratch.terms[0], scratch.known
    entries = ordering.entries
    is_binned = ordering.form == BINNED
    decided = known[_GO_LEFT] + known[_GO_RIGHT]
    to_beat = max(to_beat, max(known[_GO_LEFT], known[_GO_RIGHT]) + terms.tolerance)
    agreeing = rows = weight = go_left = go_right = 0.0
    for i in range(ordering.n_known - 1):
        if is_binned:
            totals = scratch.histogram[i * SURROGATE_WIDTH :]
            rows += totals[ROWS]
            weight += totals[WEIGHT]
            go_left += totals[_GO_LEFT]
            go_right += totals[_GO_RIGHT]
        else:
            slot = entries[i] & LOWER_HALF
            row_weight = slots.weight[slot] if terms.weighted else 1.0
            rows += 1.0
            weight += row_weight
            go_left += row_weight * wide(slots.label[slot] == 0)  # No branch to mispredict.
            go_right += row_weight * wide(slots.label[slot] == 1)
        alike = go_left + known[_GO_RIGHT] - go_right
        if max(alike, decided - alike) <= to_beat:
            continue
        is_boundary = is_binned or entries[i] >> KEY_SHIFT != entries[i + 1] >> KEY_SHIFT
        has_right = _has_two_rows(known[ROWS] - rows, known[WEIGHT] - weight, decided - go_left - go_right)
        if is_boundary and has_right and _has_two_rows(rows, weight, go_left + go_right):
            agreeing = max(alike, decided - alike)
            surrogate.flipped = alike < decided - alike
            surrogate.low_rank = scratch.bin_ranks[i] if is_binned else entries[i] >> KEY_SHIFT
            to_beat = agreeing + terms.tolerance
    return agreeing


@inlined
def _mimic_by_levels(scratch: Scratch, n: int, majority: int, surrogate: Record, levels: np.ndarray) -> float:
    """Each level goes where most of its rows went. Returns the weight that agrees, or 0 if a side is too small."""
    tolerance = scratch.terms[0].tolerance
    agreeing = left_rows = right_rows = 0.0
    for i in range(n):
        totals = scratch.histogram[i * SURROGATE_WIDTH :]
        decided = totals[_GO_LEFT] + totals[_GO_RIGHT]
        if decided <= tolerance:
            continue
        lead = totals[_GO_RIGHT] - totals[_GO_LEFT]
        branch = wide(lead > 0.0) if abs(lead) > tolerance else majority
        agreeing += totals[_GO_LEFT + branch]
        if branch == 0:
            left_rows += totals[ROWS] * decided / totals[WEIGHT]
        else:
            right_rows += totals[ROWS] * decided / totals[WEIGHT]
        levels[surrogate.level_start + surrogate.n_levels] = (scratch.bin_ranks[i] << KEY_SHIFT) | branch
        surrogate.n_levels += 1
    return agreeing if _has_two_rows(min(left_rows, right_rows), 1.0, 1.0) else 0.0


@inlined
def _find_surrogates(problem: Problem, slots: Slots, scratch: Scratch, store: Store, node: Record) -> int:
    """Store the best surrogates, best first, from `node.first_surrogate` on. Returns their number."""
    progress, total, tolerance = store.progress[0], store.total, scratch.terms[0].tolerance
    decided = total[_GO_LEFT] + total[_GO_RIGHT]
    majority = wide(node.missing_branch)
    by_majority = total[_GO_LEFT + majority]
    kept = store.surrogates[node.first_surrogate :]
    tried = kept[MAX_SURROGATES]
    n_kept = 0
    for column in range(len(problem.columns)):
        if column == node.column:
            continue
        ordering = order_column(problem, slots, scratch, None, None, total, column)
        if ordering.form == CONSTANT:
            continue
        tried.column = column
        tried.flipped = False
        tried.missing_seen = ordering.n_known < ordering.n_items
        tried.missing_branch = NONE
        tried.level_start = progress.n_levels
        tried.n_levels = 0
        to_beat = (kept[n_kept - 1].agreement * decided if n_kept == MAX_SURROGATES else by_majority) + tolerance
        if problem.columns[column].is_category:
            agreeing = _mimic_by_levels(scratch, ordering.n_known, majority, tried, store.levels)
        else:
            agreeing = _mimic_by_threshold(slots, scratch, ordering, tried, to_beat)
        if agreeing <= to_beat:
            continue
        tried.agreement = agreeing / decided
        tried.adjusted = (agreeing - by_majority) / (decided - by_majority)
        progress.n_levels += tried.n_levels
        n_kept = min(n_kept + 1, MAX_SURROGATES)
        place = n_kept - 1
        while place and beats(agreeing, kept[place - 1].agreement * decided, tolerance):
            kept[place] = kept[place - 1]
            place -= 1
        kept[place] = tried
    return n_kept


@routine
def _add_surrogates(problem: Problem, slots: Slots, scratch: Scratch, store: Store, node: Record) -> None:
    terms, total, progress = scratch.terms[0], store.total, store.progress[0]
    start, end = terms.start, terms.start + terms.n_rows
    terms.criterion = GINI
    terms.width = SURROGATE_WIDTH
    terms.weighted = problem.limits[0].weighted
    terms.has_vectors = False
    for k in range(SURROGATE_WIDTH):
        total[k] = 0.0
    for slot in range(start, end):
        slots.label[slot] = slots.branch[slot]
        total[SUMS + slots.branch[slot]] += slots.weight[slot] if terms.weighted else 1.0
    decided = total[_GO_LEFT] + total[_GO_RIGHT]
    total[ROWS] = terms.n_rows
    total[WEIGHT] = decided + total[SUMS + UNDECIDED]
    terms.tolerance = tie_tolerance(decided)
    node.missing_branch = 0 if beats(total[_GO_LEFT], total[_GO_RIGHT], terms.tolerance) else 1
    node.first_surrogate = progress.n_surrogates
    if problem.limits[0].all_surrogates or node.missing_seen:
        node.n_surrogates = _find_surrogates(problem, slots, scratch, store, node)
    progress.n_surrogates += node.n_surrogates

    for position in range(node.first_surrogate, progress.n_surrogates):
        surrogate = store.surrogates[position]
        if node.missing_seen or not surrogate.n_levels:  # Routing also finds the rows beside a threshold.
            route_rows(problem, slots, scratch, surrogate, store.levels)
        if node.missing_seen:
            for slot in range(start, end):
                if slots.label[slot] == UNDECIDED and slots.branch[slot] != UNDECIDED:
                    slots.label[slot] = slots.branch[slot] ^ wide(surrogate.flipped)
    for slot in range(start, end):
        label = slots.label[at(slot)]
        slots.branch[at(slot)] = node.missing_branch if label == UNDECIDED else label


@inlined
def add_surrogates(
    surrogates: np.ndarray | None, problem: Problem, slots: Slots, scratch: Scratch, store: Store, node: Record
) -> None:
    """If the fit has surrogates, find those of a node that was just routed, and let them place its undecided rows."""
    if surrogates is not None:
        _add_surrogates(problem, slots, scratch, store, node)
