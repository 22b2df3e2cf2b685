"""The kernel that grows two-way trees, by taking nodes through the steps of nodes.py.

A whole tree grows without a return to Python, which would cost more than a small node does. One kernel serves every
use, since each further entry point would compile the whole engine again.
"""

from typing import NamedTuple

from hornbeam.growing.builders.nodes import accept_split, divide_node, open_node, pop_candidate
from hornbeam.growing.limits import UNLIMITED
from hornbeam.growing.ordering.partition import partition_lists
from hornbeam.growing.ordering.sorted_lists import fill_lists
from hornbeam.growing.ordering.subtraction import Histograms
from hornbeam.growing.records import NO_SPLIT, Problem, Record, Scratch, Slots, Split, Store
from hornbeam.growing.splitting.draws import Draws
from hornbeam.growing.splitting.search import search_columns
from hornbeam.runtime.jit import inlined, kernel, wide

# The steps. FILL, SEARCH and PARTITION work through columns or lists, so threads can share them.
FILL, CHOOSE, OPEN, SEARCH, ACCEPT, DIVIDE, PARTITION = range(7)
# Why the kernel stopped: no node is left, the store needs more room, or the budget is spent.
DONE, FULL, PAUSED = range(7, 10)

_ROWS_A_NODE = 8  # A node's fixed work, counted against the budget.


class Task(NamedTuple):
    """Where the kernel starts, and when it must stop."""

    step: int
    node: int = 0
    split: Split = NO_SPLIT  # for ACCEPT
    share: tuple[int, int] = (0, 0)  # if not empty, take just this step, on this range of columns or lists
    shared_rows: int = UNLIMITED  # stop before a SEARCH or PARTITION of this many rows
    budget: int = UNLIMITED  # pause after opening this many rows


@inlined
def _choose_node(limits: Record, store: Store, budget: int) -> tuple[int, int]:
    """The next step, and its node."""
    progress = store.progress[0]
    if progress.n_nodes + 2 > len(store.nodes) or progress.n_levels + store.levels_a_split > len(store.levels):
        return FULL, 0
    if progress.n_waiting:
        if budget <= 0:
            return PAUSED, 0
        progress.n_waiting -= 1
        return OPEN, store.waiting[progress.n_waiting]
    if progress.n_candidates and progress.n_leaves < limits.max_leaves:
        return DIVIDE, pop_candidate(store.nodes, store.candidates, progress)
    return DONE, 0


@kernel
def advance(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    histograms: Histograms,
    draws: Draws,
    store: Store,
    task: Task,
) -> tuple[int, int, Split]:
    """Grow until the task says to stop. Returns the step that is due, its node, and the last search's split."""
    limits, nodes = problem.limits[0], store.nodes
    step, current, split, budget = task.step, task.node, task.split, task.budget
    is_share = task.share[1] > 0
    columns = task.share if is_share else (0, len(problem.columns))
    lists = task.share if is_share else (0, len(slots.lists))
    while True:
        node = nodes[current]
        if step == FILL:
            fill_lists(problem, slots, scratch.spare, columns[0], columns[1])
            step = CHOOSE
        elif step == CHOOSE:
            step, current = _choose_node(limits, store, budget)
        elif step == OPEN:
            budget -= wide(node.n_rows) + _ROWS_A_NODE
            step = SEARCH if open_node(problem, slots, scratch, histograms, store, current) else CHOOSE
        elif step == SEARCH:
            split = search_columns(problem, slots, scratch, histograms, draws, store.active[0], store.total, columns)
            step = ACCEPT
        elif step == ACCEPT:
            step = DIVIDE if accept_split(limits, store, current, split, scratch.best_levels) else CHOOSE
        elif step == DIVIDE:
            step = PARTITION if divide_node(problem, slots, scratch, histograms, store, current) else CHOOSE
        elif step == PARTITION:
            n_larger = wide(max(nodes[node.first_child].n_rows, nodes[node.first_child + 1].n_rows))
            partition_lists(slots, node, n_larger, scratch.spare, lists[0], lists[1])
            step = CHOOSE
        else:
            return step, current, split
        if is_share or (node.n_rows >= task.shared_rows and (step == SEARCH or step == PARTITION)):  # noqa: SIM109
            return step, current, split
