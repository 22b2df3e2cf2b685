"""Surrogate splits: the tests on other columns that best mimic a node's own.

The search runs on the engine's ordering and totals, with each row's branch in the place of its class.
"""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.columns import order_column
from hornbeam.growing.ordering.partition import UNDECIDED, route_rows
from hornbeam.growing.records import (
    ABSENT,
    CURRENT,
    GINI,
    GROUP_RANK,
    KNOWN,
    LEFT,
    NONE,
    ROWS,
    SUMS,
    TRIAL,
    WEIGHT,
    Problem,
    Record,
    Scratch,
    Slots,
    Store,
)
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import at, inlined, routine, wide

MAX_SURROGATES = 5
SURROGATE_WIDTH = SUMS + 3

_GO_LEFT, _GO_RIGHT = SUMS, SUMS + 1


@inlined
def _is_enough(rows: float, weight: float, decided: float) -> bool:
    """Whether a side has two rows that the node's own test decides. Weights stand in for their count."""
    return decided > 0.0 and rows * decided >= 1.999 * weight


@routine
def _mimic_by_threshold(
    slots: Slots, scratch: Scratch, entries: np.ndarray, n: int, grouped: bool, found: Record
) -> None:
    cut, known, ranks = scratch.cuts[CURRENT], scratch.sides[KNOWN], scratch.levels[GROUP_RANK]
    decided = known[_GO_LEFT] + known[_GO_RIGHT]
    bar = max(cut.bar, max(known[_GO_LEFT], known[_GO_RIGHT]) + cut.tolerance)
    rows = weight = go_left = go_right = 0.0
    for i in range(n - 1):
        if grouped:
            group = scratch.groups[i * SURROGATE_WIDTH :]
            rows, weight = rows + group[ROWS], weight + group[WEIGHT]
            go_left, go_right = go_left + group[_GO_LEFT], go_right + group[_GO_RIGHT]
        else:
            slot = entries[i] & LOWER_HALF
            row_weight = slots.weight[slot] if cut.weighted else 1.0
            rows, weight = rows + 1.0, weight + row_weight
            go_left += row_weight * wide(slots.label[slot] == 0)
            go_right += row_weight * wide(slots.label[slot] == 1)
        alike = go_left + known[_GO_RIGHT] - go_right
        if max(alike, decided - alike) > bar:
            low, high = (ranks[i], ranks[i + 1]) if grouped else (entries[i] >> KEY_SHIFT, entries[i + 1] >> KEY_SHIFT)
            rest = _is_enough(known[ROWS] - rows, known[WEIGHT] - weight, decided - go_left - go_right)
            if low != high and rest and _is_enough(rows, weight, go_left + go_right):
                found.weight, found.flipped = max(alike, decided - alike), alike < decided - alike
                found.low, found.high = low, high
                bar = found.weight + cut.tolerance


@routine
def _mimic_by_levels(scratch: Scratch, n: int, majority: int, found: Record, levels: np.ndarray) -> None:
    """Each level goes where most of its rows went."""
    rows = scratch.sides[LEFT]
    rows[0] = rows[1] = agreeing = 0.0
    tolerance = scratch.cuts[CURRENT].tolerance
    for i in range(n):
        group = scratch.groups[i * SURROGATE_WIDTH :]
        lead, decided = group[_GO_RIGHT] - group[_GO_LEFT], group[_GO_LEFT] + group[_GO_RIGHT]
        if decided > tolerance:
            branch = wide(lead > 0.0) if abs(lead) > tolerance else majority
            agreeing += group[_GO_LEFT + branch]
            rows[branch] += group[ROWS] * decided / group[WEIGHT]
            levels[found.level_start + found.n_levels] = scratch.levels[GROUP_RANK, i] << KEY_SHIFT | branch
            found.n_levels += 1
    if _is_enough(min(rows[0], rows[1]), 1.0, 1.0):
        found.weight = agreeing


@routine
def add_surrogates(problem: Problem, slots: Slots, scratch: Scratch, store: Store, node: Record) -> None:
    """Store a routed node's surrogates after its two children, best first, and let them place its undecided rows."""
    focus, progress, cut = store.focus[0], store.progress[0], scratch.cuts[CURRENT]
    total, start, n = scratch.sides[TRIAL], wide(node.start), wide(node.n_rows)
    focus.start, focus.n_rows = start, n
    cut.criterion, cut.width, cut.weighted = GINI, SURROGATE_WIDTH, problem.rules[0].weighted
    cut.has_vectors = False
    for k in range(SURROGATE_WIDTH):
        total[k] = 0.0
    for slot in range(start, start + n):
        slots.label[slot] = slots.mark[slot]
        total[SUMS + slots.mark[slot]] += slots.weight[slot] if cut.weighted else 1.0
    decided = total[_GO_LEFT] + total[_GO_RIGHT]
    total[ROWS], total[WEIGHT] = n, decided + total[SUMS + UNDECIDED]
    cut.tolerance = TIE_TOLERANCE * decided
    majority = wide(total[_GO_RIGHT] > total[_GO_LEFT] - cut.tolerance)
    by_majority = total[_GO_LEFT + majority]

    is_needed = problem.rules[0].all_surrogates or node.missing_seen
    kept = store.nodes[progress.n_nodes + 2 :]
    n_kept = 0
    for column in range(len(problem.columns) if is_needed else 0):
        if column == node.column:
            continue
        n_items, n_known, grouped = order_column(problem, slots, scratch, None, focus, total, column, None)
        if n_items == 0:
            continue
        for k in range(SURROGATE_WIDTH):
            scratch.sides[KNOWN, k] = total[k] - scratch.sides[ABSENT, k]
        cut.bar = (kept[n_kept - 1].weight if n_kept == MAX_SURROGATES else by_majority) + cut.tolerance
        found = kept[n_kept]
        found.column, found.start, found.n_rows, found.weight, found.flipped = column, start, n, 0.0, False
        found.missing_seen, found.missing_branch = n_known < n_items, NONE
        found.level_start, found.n_levels = progress.n_levels, 0
        if problem.columns[column].is_category:
            _mimic_by_levels(scratch, n_known, majority, found, store.levels)
        else:
            listed = slots.list_of[column]
            entries = scratch.entries if listed == NONE else slots.lists[listed][start:]
            _mimic_by_threshold(slots, scratch, entries, n_known, grouped, found)
        if found.weight > cut.bar:
            progress.n_levels += found.n_levels
            kept[MAX_SURROGATES + 1] = found
            place = n_kept
            while place and kept[place - 1].weight + cut.tolerance < kept[MAX_SURROGATES + 1].weight:
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = kept[MAX_SURROGATES + 1]
            n_kept = min(n_kept + 1, MAX_SURROGATES)

    for position in range(n_kept):
        surrogate = kept[position]
        surrogate.gain = (surrogate.weight - by_majority) / (decided - by_majority)
        surrogate.weight /= decided
        if node.missing_seen or not surrogate.n_levels:  # Routing also finds the rows beside a threshold.
            route_rows(problem, slots, scratch, surrogate, store.levels, True)
        for slot in range(start, start + n * node.missing_seen):
            if slots.label[slot] == UNDECIDED and slots.mark[slot] != UNDECIDED:
                slots.label[slot] = slots.mark[slot] ^ wide(surrogate.flipped)
    for slot in range(start, start + n):
        slots.mark[at(slot)] = majority if slots.label[at(slot)] == UNDECIDED else slots.label[at(slot)]
    node.missing_branch, node.n_surrogates = majority, n_kept
    progress.n_surrogates += n_kept
