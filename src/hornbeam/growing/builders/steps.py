"""The life of a node, and the kernel that takes nodes through it."""

import numpy as np

from hornbeam.growing.ordering.histograms import bequeath_page, open_page
from hornbeam.growing.ordering.partition import move_rows, part_lists, route_rows
from hornbeam.growing.ordering.sorted_lists import fill_lists
from hornbeam.growing.ordering.totals import summarise_classes, summarise_vectors
from hornbeam.growing.randomness import scramble
from hornbeam.growing.records import (
    BEST,
    BEST_LEVELS,
    CANDIDATES,
    GROUP_BRANCH,
    NONE,
    SUMS,
    WAITING,
    WEIGHT,
    Ledger,
    Problem,
    Record,
    Scratch,
    Slots,
    Store,
)
from hornbeam.growing.splitting.medians import Medians, place_rows
from hornbeam.growing.splitting.monotonic import apply_bounds, bound_children
from hornbeam.growing.splitting.search import search_columns
from hornbeam.growing.splitting.surrogates import MAX_SURROGATES, add_surrogates
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import inlined, kernel, routine, wide

# The steps. FILL, SEARCH and PART take a range of columns or lists, so threads can share them.
FILL, CHOOSE, OPEN, SEARCH, SETTLE, DIVIDE, PART, DONE, FULL, PAUSED = range(10)

# Two children, and the surrogates with room to sort them.
NODES_A_SPLIT = 2 + MAX_SURROGATES + 2


@inlined
def _may_split(rules: Record, node: Record) -> bool:
    return node.depth < rules.max_depth and node.n_rows >= rules.min_rows_split


@inlined
def _is_worth_searching(rules: Record, progress: Record, focus: Record, total: np.ndarray) -> bool:
    majority = 0.0
    for k in range(SUMS, focus.width):
        majority = max(majority, total[k])
    if rules.min_errors and total[WEIGHT] - majority < rules.min_errors:
        return False
    has_leaves_left = not rules.max_leaves or progress.n_leaves < rules.max_leaves
    return focus.cost > 0.0 and focus.cost * focus.cost_unit >= rules.min_cost and has_leaves_left


@routine
def _push_candidate(nodes: np.ndarray, heap: np.ndarray, size: int, node: int) -> None:
    place = size
    while place and nodes[heap[(place - 1) >> 1]].gain < nodes[node].gain:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = node


@routine
def _pop_candidate(nodes: np.ndarray, heap: np.ndarray, size: int) -> int:
    top, last = heap[0], heap[size - 1]
    place = 0
    while 2 * place + 2 < size:
        child = 2 * place + 1
        child += child + 2 < size and nodes[heap[child + 1]].gain > nodes[heap[child]].gain
        if nodes[heap[child]].gain <= nodes[last].gain:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return top


@kernel
def advance(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    store: Store,
    ledger: Ledger,
    surrogates: bool | None,
    draws: bool | None,
    medians: Medians | None,
    step: int,
    current: int,
    first: int,
    last: int,
    shared_rows: int,
    budget: int,
    levels_a_split: int,
) -> tuple[int, int]:
    """Grow from `step` at the node `current`, and return the step and node at which to go on.

    With `last` above 0 it takes one step, on that range. Otherwise it goes on until the store's nodes are DONE, the
    store is FULL, it has PAUSED after `budget` rows, or a node of `shared_rows` rows is due for SEARCH or PART.
    `surrogates` and `draws` are True or None, which Numba tells apart by type, so only fits with surrogates, or with
    random columns or cuts, wait for that code. The same goes for `medians`.
    One kernel serves all these uses because each further entry point would compile the whole engine again.
    """
    rules, progress, focus = problem.rules[0], store.progress[0], store.focus[0]
    nodes, best = store.nodes, scratch.cuts[BEST]
    one_step = last > 0
    end = last if one_step else len(problem.ranks)
    while True:
        if step == FILL:
            fill_lists(problem, slots, scratch.spare.view(np.uint32), first, end)
            step = CHOOSE
        if step == CHOOSE and not one_step:
            if progress.n_nodes + NODES_A_SPLIT > len(nodes) or progress.n_levels + levels_a_split > len(store.levels):
                return FULL, NONE
            if progress.n_waiting:
                if budget <= 0:
                    return PAUSED, NONE
                progress.n_waiting -= 1
                step, current = OPEN, store.queues[WAITING, progress.n_waiting]
            elif progress.n_candidates and progress.n_leaves < rules.max_leaves:
                step, current = DIVIDE, _pop_candidate(nodes, store.queues[CANDIDATES], progress.n_candidates)
                progress.n_candidates -= 1
            else:
                return DONE, NONE
        node = nodes[current]

        if step == OPEN:
            focus.start, focus.n_rows, focus.seed = node.start, node.n_rows, node.seed
            if len(problem.labels):
                renumbered = scratch.levels[GROUP_BRANCH]
                value = store.values[current]
                summarise_classes(rules, problem.labels, problem.n_log_n, slots, focus, store.total, value, renumbered)
            else:
                value = store.values[current]
                summarise_vectors(rules, problem.vectors, problem.n_log_n, slots, focus, store.total, value)
                if medians is not None and focus.cost > 0.0:
                    focus.cost = place_rows(problem, slots, scratch, medians, focus, value)
                    focus.cost_unit, focus.first, focus.mean_from_first = 1 / focus.scale / len(value), value[0], 0.0
            node.weight = store.total[WEIGHT]
            node.impurity = focus.cost / node.weight * focus.cost_unit
            budget -= node.n_rows + 8
            step = CHOOSE
            is_searched = _is_worth_searching(rules, progress, focus, store.total) and _may_split(rules, node)
            focus.page = NONE
            if len(ledger.pages):
                open_page(problem, slots, ledger, store, current, is_searched)
            if rules.bounded:
                apply_bounds(node, focus, value, len(problem.labels) > 0)
            if is_searched:
                step = SEARCH
                if node.n_rows >= shared_rows:
                    return step, current

        if step == SEARCH:
            search_columns(problem, slots, scratch, ledger, focus, store.total, first, end, draws, medians)
            step = SETTLE

        if step == SETTLE and not one_step:
            step = CHOOSE
            if best.column != NONE and (best.gain + TIE_TOLERANCE * focus.cost) * focus.cost_unit >= rules.min_gain:
                node.column, node.gain = best.column, best.gain * focus.cost_unit
                node.missing_branch, node.missing_seen = best.missing_branch, best.missing_seen
                node.low, node.high = best.low_rank, best.high_rank
                node.level_start, node.n_levels = progress.n_levels, best.n_levels
                for i in range(best.n_levels):
                    store.levels[progress.n_levels + i] = scratch.levels[BEST_LEVELS, i]
                progress.n_levels += best.n_levels
                if rules.max_leaves:
                    _push_candidate(nodes, store.queues[CANDIDATES], progress.n_candidates, current)
                    progress.n_candidates += 1
                else:
                    step = DIVIDE

        if step == DIVIDE:
            route_rows(problem, slots, scratch, node, store.levels, False)
            if surrogates is not None:
                add_surrogates(problem, slots, scratch, store, node)
            larger, n_larger = move_rows(slots, node, rules.weighted, scratch.spare)
            node.first_child, node.n_children = progress.n_nodes, 2
            step = CHOOSE
            for branch in range(2):
                child = nodes[progress.n_nodes + branch]
                child.start = node.start if branch == larger else node.start + n_larger
                child.n_rows = n_larger if branch == larger else node.n_rows - n_larger
                child.depth, child.n_children, child.n_surrogates = node.depth + 1, 0, 0
                child.seed = scramble(node.seed ^ np.uint64(branch + 1))
                if _may_split(rules, child):
                    step = PART
                # The smaller child is grown first, which keeps the stack short and leaves larger jobs to share.
                store.queues[WAITING, progress.n_waiting + (branch != larger)] = progress.n_nodes + branch
            if rules.bounded:
                bound_children(problem, slots, scratch, medians, store, node)
            if step == PART and n_larger >= ledger.min_rows and focus.node == current and focus.page != NONE:
                bequeath_page(problem, slots, ledger, store, progress.n_nodes + larger, progress.n_nodes + 1 - larger)
            progress.n_nodes += 2 + node.n_surrogates
            progress.n_waiting += 2
            progress.n_leaves += 1
            if step == PART and node.n_rows >= shared_rows:
                return step, current

        if step == PART:
            n_larger = wide(max(nodes[node.first_child].n_rows, nodes[node.first_child + 1].n_rows))
            part_lists(slots, node, n_larger, scratch.spare, first, last if one_step else len(slots.lists))
            step = CHOOSE
        if one_step:
            return step, current
