"""The best split of one node."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, sort_entries
from hornbeam.growing.impurity import x_log_x
from hornbeam.growing.ordering import gather_entries
from hornbeam.growing.randomness import next_random
from hornbeam.growing.records import (
    ABSENT,
    BEST,
    BEST_LEVELS,
    COLUMN_ORDER,
    COLUMN_SWAPS,
    CURRENT,
    GINI,
    GROUP_BRANCH,
    GROUP_ORDER,
    GROUP_RANK,
    KNOWN,
    LEFT,
    NO_GAIN,
    NONE,
    TRIAL,
    WEIGHT,
    Problem,
    Record,
    Scratch,
    Slots,
)
from hornbeam.growing.scans import carries_one_number, scan_groups, scan_moments, scan_rows, scan_squares
from hornbeam.growing.subsets import search_subsets
from hornbeam.growing.totals import pool_rows, total_by_rank
from hornbeam.jit import at, routine
from hornbeam.model.tree import TIE_TOLERANCE

# Totals for every rank beat sorting while they take no more than this many cells a row.
CELLS_PER_ROW = 2
FREE_CELLS = 32


@routine
def search_columns(
    problem: Problem, slots: Slots, scratch: Scratch, focus: Record, total: np.ndarray, first: int, last: int
) -> None:
    """Leave the best split among the columns `first..last - 1` in `scratch.cuts[BEST]`."""
    rules, best, cut = problem.rules[0], scratch.cuts[BEST], scratch.cuts[CURRENT]
    start, n, width = focus.start, focus.n_rows, focus.width
    left, known, absent = scratch.sides[LEFT], scratch.sides[KNOWN], scratch.sides[ABSENT]
    group_rank, column_order = scratch.levels[GROUP_RANK], scratch.levels[COLUMN_ORDER]
    best.column, best.score = NONE, NO_GAIN
    cut.criterion, cut.width, cut.weighted = rules.criterion, width, rules.weighted
    cut.min_rows, cut.min_weight = rules.min_rows_leaf, rules.min_weight_leaf
    cut.tolerance = TIE_TOLERANCE * focus.cost
    seed = focus.seed
    position = first
    any_varies = False

    while position < last:
        column = position
        if rules.columns_drawn:
            if position >= rules.columns_drawn and any_varies:
                break
            seed, draw = next_random(seed)
            other = position + int(draw * (last - position))
            column = column_order[other]
            column_order[other] = column_order[position]
            scratch.levels[COLUMN_SWAPS, position] = other
        position += 1

        # Put the node's rows in order: as sorted entries, or as `n_groups` totals.
        record = problem.columns[at(column)]
        missing_rank = record.n_values
        listed = slots.list_of[at(column)]
        entries = scratch.entries
        n_groups = 0
        if listed != NONE:
            entries = slots.lists[at(listed)][start:]
            if entries[0] >> KEY_SHIFT == entries[at(n - 1)] >> KEY_SHIFT:
                continue
        else:
            constant = scratch.constant_in[at(column)]
            if constant[0] <= start and start + n <= constant[1]:
                continue
            by_totals = (missing_rank + 1) * width <= CELLS_PER_ROW * n + FREE_CELLS
            n_entries, omitted = gather_entries(problem.ranks, slots, column, start, n, by_totals, entries)
            lowest = highest = entries[0] >> KEY_SHIFT
            for i in range(0 if by_totals else n):
                lowest, highest = min(lowest, entries[i] >> KEY_SHIFT), max(highest, entries[i] >> KEY_SHIFT)
            if n_entries == 0 or (lowest == highest and not by_totals):
                constant[0], constant[1] = start, start + n
                continue
            if not by_totals:
                sort_entries(entries, n, lowest, highest, scratch.spare, scratch.buckets)
            if by_totals or record.is_category:
                n_ranks = missing_rank + 1 if by_totals else 0
                n_groups = total_by_rank(
                    cut, slots, entries, n_entries, n_ranks, omitted, total, scratch.groups, group_rank
                )
        any_varies = True

        # Missing values come last. Set their totals aside.
        n_items = n_groups if n_groups else n
        n_known = n_items
        for k in range(width):
            absent[k] = 0.0
        if n_groups == 0:
            while entries[at(n_known - 1)] >> KEY_SHIFT == missing_rank:
                n_known -= 1
            if n_known < n:
                pool_rows(cut, slots, entries, n_known, n, absent)
        elif group_rank[at(n_groups - 1)] == missing_rank:
            n_known -= 1
            for k in range(width):
                absent[k] = scratch.groups[at(n_known * width + k)]
        cut.missing_seen = n_known < n_items
        shared = total
        if rules.known_only and n_known < n_items:
            for k in range(width):
                known[k] = total[k] - absent[k]
            shared, n_items = known, n_known

        # By chance alone, each level beyond two gains about one row's share of the cost.
        penalty = rules.level_penalty * max(n_items - 2, 0) * focus.cost / n if record.is_category else 0.0
        cut.bar = NO_GAIN if rules.by_ratio else best.score + penalty + cut.tolerance
        cut.missing_branch, cut.n_levels = NONE, 0
        found = 0
        if record.is_category:
            found = search_subsets(cut, scratch, n_items, shared, problem.n_log_n)
        else:
            for missing_left in range(1 + (n_known < n_items)):
                for k in range(width):
                    left[k] = absent[k] * missing_left
                if n_groups:
                    order = scratch.levels[GROUP_ORDER]
                    for group in range(n_known):
                        order[group] = group
                    size = scan_groups(cut, scratch.groups, order, n_known, left, shared, problem.n_log_n)
                elif carries_one_number(cut):
                    # Slots hold moments about the whole node's mean; totals of classes hold plain sums.
                    mean = shared[width - 1] / shared[WEIGHT]
                    moment = left[width - 1] - mean * left[WEIGHT]
                    if cut.criterion == GINI:
                        mean -= total[width - 1] / total[WEIGHT]
                    size = scan_moments(cut, slots, entries, n_known, left, shared, moment, mean)
                elif cut.criterion == GINI:
                    size = scan_squares(cut, slots, entries, n_known, left, shared, problem.n_log_n)
                else:
                    trial = scratch.sides[TRIAL]
                    size = scan_rows(cut, slots, entries, n_known, left, trial, shared, problem.n_log_n)
                if size:
                    found = size
                    cut.missing_branch = 1 - missing_left if n_known < n_items else NONE
        if not found:
            continue

        cut.score = cut.gain - penalty
        if rules.by_ratio:
            information = x_log_x(total[WEIGHT], problem.n_log_n) - x_log_x(cut.left_weight, problem.n_log_n)
            information -= x_log_x(shared[WEIGHT] - cut.left_weight, problem.n_log_n)
            information -= x_log_x(total[WEIGHT] - shared[WEIGHT], problem.n_log_n)
            cut.score *= focus.cost / max(information, cut.tolerance)  # on the scale that the tolerance has
            if cut.score <= best.score + cut.tolerance:
                continue
        cut.column = column
        if record.is_category:
            branch = scratch.levels[GROUP_BRANCH]
            for group in range(n_known):  # The first level always takes branch 0.
                scratch.levels[BEST_LEVELS, group] = group_rank[group] << KEY_SHIFT | branch[group] ^ branch[0]
            cut.n_levels = n_known
            if n_known < n_items:
                cut.missing_branch = branch[n_known] ^ branch[0]
        elif n_groups:
            cut.low_rank, cut.high_rank = group_rank[found - 1], group_rank[found]
        else:
            cut.low_rank, cut.high_rank = entries[found - 1] >> KEY_SHIFT, entries[found] >> KEY_SHIFT
        scratch.cuts[BEST] = cut
        if not rules.by_ratio and best.score + cut.tolerance >= focus.cost:
            break  # Both sides are pure.

    if rules.columns_drawn:  # The next node's draws must not depend on this one's.
        for drawn in range(position):
            other = scratch.levels[COLUMN_SWAPS, drawn]
            column_order[other] = other
