"""The life of a node: it waits, is opened, is searched, has its split accepted, and is divided.

Nodes are taken depth first, so a subtree's rows stay in the cache until it is done. Under a limit on leaves, searched
nodes wait in a heap and the one that gains most is divided first, as in Friedman, Hastie and Tibshirani, "Additive
logistic regression" (2000).
"""

import numpy as np

from hornbeam.growing.ordering.node_totals import summarise_classes, summarise_vectors
from hornbeam.growing.ordering.partition import move_rows, route_rows
from hornbeam.growing.ordering.subtraction import Histograms, open_histograms, subtract_sibling
from hornbeam.growing.randomness import child_seed
from hornbeam.growing.records import NONE, Problem, Record, Scratch, Slots, Split, Store
from hornbeam.growing.splitting.medians import summarise_medians
from hornbeam.growing.splitting.monotonic import apply_bounds, bound_children
from hornbeam.growing.splitting.search import gains_enough
from hornbeam.growing.splitting.surrogates import add_surrogates
from hornbeam.model.criteria import SUMS, WEIGHT
from hornbeam.runtime.jit import inlined


@inlined
def _may_split(limits: Record, node: Record) -> bool:
    return node.depth < limits.max_depth and node.n_rows >= limits.min_rows_split


@inlined
def _is_worth_searching(limits: Record, progress: Record, active: Record, total: np.ndarray) -> bool:
    if limits.max_leaves and progress.n_leaves >= limits.max_leaves:
        return False
    if limits.min_errors:
        majority = 0.0
        for k in range(SUMS, active.width):
            majority = max(majority, total[k])
        if total[WEIGHT] - majority < limits.min_errors:
            return False
    return active.cost > 0.0 and active.cost * active.cost_unit >= limits.min_cost


@inlined
def _push_candidate(nodes: np.ndarray, heap: np.ndarray, progress: Record, node: int) -> None:
    place = progress.n_candidates
    progress.n_candidates += 1
    while place and nodes[heap[(place - 1) >> 1]].gain < nodes[node].gain:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = node


@inlined
def pop_candidate(nodes: np.ndarray, heap: np.ndarray, progress: Record) -> int:
    progress.n_candidates -= 1
    size = progress.n_candidates
    best, last = heap[0], heap[size]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and nodes[heap[child + 1]].gain > nodes[heap[child]].gain:
            child += 1
        if nodes[heap[child]].gain <= nodes[last].gain:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return best


@inlined
def open_node(
    problem: Problem, slots: Slots, scratch: Scratch, histograms: Histograms, store: Store, current: int
) -> bool:
    """Make a node the active one, and find its answer and impurity. Returns whether it is to be searched."""
    limits, active, total = problem.limits[0], store.active[0], store.total
    node, value = store.nodes[current], store.values[current]
    active.start = node.start
    active.n_rows = node.n_rows
    active.seed = node.seed
    if len(problem.labels):
        summarise_classes(problem, slots, active, total, value, scratch.spare)
    else:
        summarise_vectors(problem, slots, active, total, value)
        summarise_medians(scratch.medians, problem, slots, scratch, active, value)
    node.weight = total[WEIGHT]
    node.impurity = active.cost / node.weight * active.cost_unit
    is_searched = _may_split(limits, node) and _is_worth_searching(limits, store.progress[0], active, total)
    open_histograms(problem, slots, histograms, store, current, is_searched)
    apply_bounds(problem.directions, node, active, value)
    return is_searched


@inlined
def accept_split(limits: Record, store: Store, current: int, split: Split, levels: np.ndarray) -> bool:
    """Give the active node its split, if that gains enough. Returns whether it is to be divided at once."""
    active, progress, node = store.active[0], store.progress[0], store.nodes[current]
    if not gains_enough(limits, active, split):
        return False
    node.gain = split.within.gain * active.cost_unit
    node.column = split.column
    node.low_rank = split.within.low_rank
    node.missing_branch = split.within.missing_branch
    node.missing_seen = split.missing_seen
    node.level_start = progress.n_levels
    node.n_levels = split.within.n_levels
    for i in range(node.n_levels):
        store.levels[progress.n_levels + i] = levels[i]
    progress.n_levels += node.n_levels
    if limits.max_leaves:
        _push_candidate(store.nodes, store.candidates, progress, current)
        return False
    return True


@inlined
def divide_node(
    problem: Problem, slots: Slots, scratch: Scratch, histograms: Histograms, store: Store, current: int
) -> bool:
    """Send a node's rows to two new children. Returns whether either may split, and so needs the sorted lists."""
    limits, progress, terms = problem.limits[0], store.progress[0], scratch.terms[0]
    nodes = store.nodes
    node = nodes[current]
    terms.start = node.start
    terms.n_rows = node.n_rows
    route_rows(problem, slots, scratch, node, store.levels)
    add_surrogates(store.surrogates, problem, slots, scratch, store, node)
    larger_branch, n_larger = move_rows(slots, node, limits.weighted, scratch.spare)

    first = progress.n_nodes
    node.first_child = first
    node.n_children = 2
    for branch in range(2):
        child = nodes[first + branch]
        child.start = node.start if branch == larger_branch else node.start + n_larger
        child.n_rows = n_larger if branch == larger_branch else node.n_rows - n_larger
        child.depth = node.depth + 1
        child.seed = child_seed(node.seed, branch)
        child.n_children = child.n_surrogates = 0
    bound_children(problem.directions, problem, slots, scratch, store, node)
    # The smaller child is grown first, which keeps the stack short and leaves larger tasks to share.
    larger = first + larger_branch
    smaller = first + 1 - larger_branch
    store.waiting[progress.n_waiting] = larger
    store.waiting[progress.n_waiting + 1] = smaller
    progress.n_waiting += 2
    progress.n_nodes += 2
    progress.n_leaves += 1

    if not _may_split(limits, nodes[larger]):
        return False
    reading = histograms.reading[0]
    if n_larger >= histograms.min_rows and reading.node == current and reading.set != NONE:
        subtract_sibling(problem, slots, histograms, nodes, larger, smaller)
    return True
