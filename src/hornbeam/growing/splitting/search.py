"""The best two-way split of one node."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT
from hornbeam.growing.ordering.columns import UNSORTED, best_threshold, order_column
from hornbeam.growing.ordering.screening import screen_threshold
from hornbeam.growing.randomness import next_random
from hornbeam.growing.records import (
    ABSENT,
    BEST,
    BEST_LEVELS,
    COLUMN_ORDER,
    COLUMN_SWAPS,
    CURRENT,
    GROUP_BRANCH,
    GROUP_RANK,
    KNOWN,
    NO_GAIN,
    NONE,
    WEIGHT,
    Ledger,
    Problem,
    Record,
    Scratch,
    Slots,
)
from hornbeam.growing.splitting.criteria import split_information
from hornbeam.growing.splitting.medians import Medians, median_subsets, median_threshold, place_rows
from hornbeam.growing.splitting.subsets import search_subsets
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import at, routine


@routine
def search_columns(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    ledger: Ledger | None,
    focus: Record,
    total: np.ndarray,
    first: int,
    last: int,
    draws: bool | None,
    medians: Medians | None = None,
) -> None:
    """Leave the best split among the columns `first..last - 1` in `scratch.cuts[BEST]`."""
    rules, best, cut = problem.rules[0], scratch.cuts[BEST], scratch.cuts[CURRENT]
    column_order, n_log_n = scratch.levels[COLUMN_ORDER], problem.n_log_n
    best.column, best.score = NONE, NO_GAIN
    cut.criterion, cut.width, cut.weighted = rules.criterion, focus.width, rules.weighted
    cut.min_rows, cut.min_weight = rules.min_rows_leaf, rules.min_weight_leaf
    cut.tolerance = TIE_TOLERANCE * focus.cost
    cut.has_vectors, cut.bounded, cut.direction = len(problem.labels) == 0, False, 0.0
    cut.lower, cut.upper = focus.lower, focus.upper
    if medians is not None and medians.node[0] != focus.start << KEY_SHIFT | focus.n_rows:
        place_rows(problem, slots, scratch, medians, focus, total[:0])
    seed = focus.seed
    position = first
    any_varies = False

    while position < last:
        column = position
        if rules.columns_drawn:
            if position >= rules.columns_drawn and any_varies:
                break
            seed, pick = next_random(seed)
            other = position + int(pick * (last - position))
            column = column_order[other]
            column_order[other] = column_order[position]
            scratch.levels[COLUMN_SWAPS, position] = other
        position += 1
        if rules.bounded:  # As in scikit-learn, other columns split freely, and their children's answers are clipped.
            cut.direction = problem.directions[column]
            cut.bounded = cut.direction != 0.0
        if draws is None:
            n_items, n_known, grouped = order_column(problem, slots, scratch, ledger, focus, total, column, None)
        else:
            seed, draw = next_random(seed)
            n_items, n_known, grouped = order_column(problem, slots, scratch, ledger, focus, total, column, draw)
        if n_items == 0:
            continue
        any_varies = True
        is_unsorted = n_known == UNSORTED
        n_known = n_items if is_unsorted else n_known

        cut.missing_seen, cut.missing_branch, cut.n_levels = n_known < n_items, NONE, 0
        parted = total
        if rules.known_only and n_known < n_items:
            parted, n_items = scratch.sides[KNOWN], n_known
            for k in range(focus.width):
                parted[k] = total[k] - scratch.sides[ABSENT, k]
        is_category = problem.columns[at(column)].is_category
        # By chance alone, each level beyond two gains about one row's share of the cost.
        penalty = rules.level_penalty * max(n_items - 2, 0) * focus.cost / focus.n_rows if is_category else 0.0
        cut.bar = NO_GAIN if rules.by_ratio else best.score + penalty + cut.tolerance
        found = False
        if medians is not None:
            seed, pick = next_random(seed)
            pick = pick if rules.random_cuts else -1.0
            if is_category:
                found, n_items = median_subsets(slots, scratch, medians, focus, pick)
                n_known = n_items - cut.missing_seen
            else:
                listed = slots.list_of[column]
                entries = scratch.entries if listed == NONE else slots.lists[listed][focus.start :]
                found = median_threshold(slots, scratch, medians, focus, entries, n_known, pick)
        elif is_category:
            found = search_subsets(cut, scratch, n_items, parted, n_log_n, rules.random_cuts, seed)
        elif not is_unsorted:
            places_missing = n_known < n_items
            found = best_threshold(
                slots, scratch, focus, total, parted, column, n_known, grouped, places_missing, n_log_n
            )
        elif draws is not None:
            found = screen_threshold(cut, slots, scratch, n_items, total)
        if not found:
            continue

        cut.column, cut.score = column, cut.gain - penalty
        if rules.by_ratio:
            information = split_information(total[WEIGHT], parted[WEIGHT], cut.left_weight, n_log_n)
            cut.score *= focus.cost / max(information, cut.tolerance)  # on the scale that the tolerance has
            if cut.score <= best.score + cut.tolerance:
                continue
        if is_category:
            branch, parts_levels = scratch.levels[GROUP_BRANCH], False
            for group in range(n_known):  # The first level always takes branch 0.
                rank = scratch.levels[GROUP_RANK, group]
                scratch.levels[BEST_LEVELS, group] = rank << KEY_SHIFT | branch[group] ^ branch[0]
                parts_levels |= branch[group] != branch[0]
            # With every level on one side, the test only asks whether the value is missing.
            cut.n_levels = n_known * parts_levels
            cut.low_rank, cut.high_rank = scratch.levels[GROUP_RANK, 0], problem.columns[column].n_values
            if n_known < n_items:
                cut.missing_branch = branch[n_known] ^ branch[0]
        scratch.cuts[BEST] = cut
        if not rules.by_ratio and best.score + cut.tolerance >= focus.cost:
            break  # Both sides are pure.

    if rules.columns_drawn:  # The next node's draws must not depend on this one's.
        for drawn in range(position):
            other = scratch.levels[COLUMN_SWAPS, drawn]
            column_order[other] = other
