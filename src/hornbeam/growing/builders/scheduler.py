"""Several threads on one tree.

The lead worker takes the largest nodes, and idle workers help it with shares of their columns. Smaller subtrees become
tasks for whichever worker is free. What is computed depends on the nodes' sizes alone, never on who does it, so any
number of threads grows the same tree.
"""

import threading
from bisect import insort
from collections.abc import Callable
from functools import partial

import numpy as np

from hornbeam.growing.builders.assembly import Graft
from hornbeam.growing.builders.steps import ACCEPT, CHOOSE, DONE, FILL, PARTITION, PAUSED, SEARCH, Task
from hornbeam.growing.builders.worker import CELLS_BETWEEN_CHECKPOINTS, SubtreeTask, Worker
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.records import NO_SPLIT, Split
from hornbeam.model.criteria import beats, tie_tolerance
from hornbeam.runtime.threads import AbandonedError, even_ranges, map_on_threads

# Sizes of work, in cells: a node's rows times the table's columns.
SHARED_NODE_CELLS = 1 << 18
SUBTREE_CELLS = 1 << 14
_CELLS_PER_SHARE = 1 << 20
_CELLS_BETWEEN_RELEASES = 1 << 18


class Scheduler:
    def __init__(self, workers: list[Worker], limits: GrowthLimits) -> None:
        self._workers, self._limits = workers, limits
        self._cells_a_row = workers[0].cells_a_row
        self._grafts: list[Graft] = []
        self._changed = threading.Condition()
        self._subtrees: list[tuple[SubtreeTask, int]] = []  # smallest first, each with the worker that released it
        self._shares: list[Callable[[Worker], None]] = []  # ranges of columns that wait for a thread
        self._n_open_shares = 0
        self._n_busy = 1  # The lead holds the root.
        self._failed = False

    def grow(self) -> list[Graft]:
        map_on_threads(self._work, range(len(self._workers)), len(self._workers))
        return self._grafts

    def _work(self, position: int) -> None:
        try:
            if position == 0:
                self._lead()
            while self._take_next(position):
                pass
        except BaseException:
            with self._changed:
                self._failed = True
                self._changed.notify_all()
            raise

    def _lead(self) -> None:
        lead, limits = self._workers[0], self._limits
        shared_rows = max(
            SHARED_NODE_CELLS // self._cells_a_row, len(lead.slots.row) // (64 if limits.max_leaves else 3)
        )
        releases_subtrees = len(self._workers) > 1 and not limits.max_leaves
        # With subtrees to release, stop at every node, so as to keep only the large ones.
        budget = lead.budget_for(0 if releases_subtrees else CELLS_BETWEEN_CHECKPOINTS)
        # Draws, and a sparse table's bounds, are made for all of a node's columns at once.
        shares_search = not limits.has_draws and lead.slots.sparse is None
        step, node = FILL, 0
        while step != DONE:
            split = NO_SPLIT
            if step == SEARCH and shares_search:
                split = self._search_in_shares(node)
                step = ACCEPT
            elif step in (FILL, PARTITION):
                self._run_in_shares(step, node)
                step = CHOOSE
            elif step == PAUSED:
                step = CHOOSE
            if step == CHOOSE and releases_subtrees:
                self._add_subtrees(0, lead.release(keep=0, smallest=0, largest=shared_rows - 1))
            step, node = lead.run(Task(step, node, split, shared_rows=shared_rows, budget=budget))
        self._finish_task()

    def _search_in_shares(self, node: int) -> Split:
        lead = self._workers[0]
        tolerance = tie_tolerance(lead.store.active["cost"][0])
        best = NO_SPLIT
        for split, levels in self._run_in_shares(SEARCH, node):
            if beats(split.score, best.score, tolerance):
                best = split
                lead.scratch.best_levels[: len(levels)] = levels
        return best

    def _run_in_shares(self, step: int, node: int) -> list[tuple[Split, np.ndarray]]:
        """Take one step of a large node by ranges of columns. Returns each range's split and levels, if it searched."""
        lead = self._workers[0]
        cells = int(lead.store.nodes["n_rows"][node]) * self._cells_a_row
        n_items = len(lead.slots.lists) if step == PARTITION else len(lead.problem.columns)
        shares = even_ranges(n_items, 2 * (1 + cells // _CELLS_PER_SHARE)) if n_items else []
        found: dict[tuple[int, int], tuple[Split, np.ndarray]] = {}

        def take(share: tuple[int, int], helper: Worker) -> None:
            split = lead.advance(Task(step, node, share=share), helper)[2]
            found[share] = split, helper.scratch.best_levels[: split.within.n_levels].copy()

        with self._changed:
            self._shares = [partial(take, share) for share in shares]
            self._n_open_shares = len(shares)
            self._changed.notify_all()
        while self._take_share(lead):
            pass
        with self._changed:
            self._changed.wait_for(lambda: not self._n_open_shares or self._failed)
        if self._failed:
            raise AbandonedError
        return [found[share] for share in shares]

    def _take_share(self, helper: Worker) -> bool:
        with self._changed:
            if not self._shares:
                return False
            share = self._shares.pop()
        share(helper)
        with self._changed:
            self._n_open_shares -= 1
            if not self._n_open_shares:
                self._changed.notify_all()
        return True

    def _take_next(self, position: int) -> bool:
        """Grow the largest waiting subtree, or else help the lead. False once all is done."""
        worker, subtree = self._workers[position], None
        with self._changed:
            self._changed.wait_for(lambda: self._subtrees or self._shares or not self._n_busy or self._failed)
            if self._failed or not (self._subtrees or self._n_busy):
                return False
            if self._subtrees:
                subtree, owner = self._subtrees.pop()
                self._n_busy += 1
        if subtree is None:
            self._take_share(worker)
            return True
        self._grafts.append(Graft(owner, subtree.node, position, worker.take_over(subtree)))
        while worker.run(Task(CHOOSE, budget=worker.budget_for(_CELLS_BETWEEN_RELEASES)))[0] != DONE:
            if not self._subtrees and self._n_busy < len(self._workers):
                smallest = SUBTREE_CELLS // self._cells_a_row
                self._add_subtrees(position, worker.release(keep=1, smallest=smallest, largest=UNLIMITED))
        self._finish_task()
        return True

    def _add_subtrees(self, position: int, subtrees: list[SubtreeTask]) -> None:
        with self._changed:
            for subtree in subtrees:
                insort(self._subtrees, (subtree, position), key=lambda pair: pair[0].n_rows)
            self._changed.notify_all()

    def _finish_task(self) -> None:
        with self._changed:
            self._n_busy -= 1
            self._changed.notify_all()
