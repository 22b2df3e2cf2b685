"""One thread's part of a tree: its buffers, its nodes, and the calls of the kernel."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.steps import CHOOSE, DONE, FILL, FULL, Task, advance
from hornbeam.growing.builders.store import make_store, with_room
from hornbeam.growing.builders.workspace import Workspace
from hornbeam.growing.records import NODE, NONE, Split, one_record
from hornbeam.runtime.threads import checkpoint

# A cell is one row of a node in one column.
CELLS_BETWEEN_CHECKPOINTS = 1 << 23
_CELLS_TO_MOVE_A_ROW = 4

_ROOT = one_record(NODE, lower=-np.inf, upper=np.inf)[0]


class SubtreeTask(NamedTuple):
    """A waiting node that another worker may take, with its histograms if it has any."""

    n_rows: int
    node: int
    record: np.ndarray
    histogram_owner: np.ndarray
    histogram_set: np.ndarray


class Worker:
    def __init__(self, workspace: Workspace) -> None:
        self.problem, self.slots = workspace.problem, workspace.slots
        self.scratch = workspace.make_scratch()
        self.histograms = workspace.make_histograms()
        self.draws = workspace.make_draws()
        self.cells_a_row = workspace.sample.table.cells_a_row
        self._share_drawn = workspace.limits.columns_drawn / len(self.problem.columns) or 1.0
        width = workspace.sample.width
        n_nodes = min(2 * len(self.slots.row), 256 + (1 << 16) // width) + 2
        self.store = make_store(width, n_nodes, workspace.levels_a_split, workspace.limits.known_only)
        self.progress = self.store.progress[0]

    def advance(self, task: Task, helper: "Worker") -> tuple[int, int, Split]:
        """Call the kernel on this worker's nodes, with the buffers of the `helper` whose thread does the work."""
        return advance(self.problem, self.slots, helper.scratch, self.histograms, helper.draws, self.store, task)

    def run(self, task: Task) -> tuple[int, int]:
        """Call the kernel, and give the store more room as needed. Returns the step that is due, and its node."""
        checkpoint()
        while True:
            step, node, _ = self.advance(task, self)
            if step != FULL:
                return step, node
            self.store = with_room(self.store)
            task = task._replace(step=CHOOSE)

    def budget_for(self, cells: int) -> int:
        """The rows whose search reads about so many cells."""
        return int(cells / (self.cells_a_row * self._share_drawn + _CELLS_TO_MOVE_A_ROW)) + 1

    def start_tree(self, n_rows: int, seed: int) -> int:
        """Add a root that owns the first slots, and return its number."""
        self.progress["n_leaves"] = self.progress["n_candidates"] = 0
        root = self._add_root(_ROOT)
        record = self.store.nodes[root]
        record["n_rows"] = n_rows
        record["seed"] = seed
        return root

    def grow_alone(self) -> None:
        step = FILL
        while self.run(Task(step, budget=self.budget_for(CELLS_BETWEEN_CHECKPOINTS)))[0] != DONE:
            step = CHOOSE

    def _add_root(self, node: np.ndarray) -> int:
        self.store = with_room(self.store)
        position = int(self.progress["n_nodes"])
        self.store.nodes[position] = node
        self.store.waiting[self.progress["n_waiting"]] = position
        self.progress["n_nodes"] += 1
        self.progress["n_waiting"] += 1
        self.progress["n_leaves"] += 1
        return position

    def release(self, keep: int, smallest: int, largest: int) -> list[SubtreeTask]:
        """Remove the waiting nodes whose rows are within the bounds, except for the top `keep` of the stack."""
        waiting = self.store.waiting[: self.progress["n_waiting"]].tolist()
        sizes = self.store.nodes["n_rows"]
        released = [node for node in waiting[: len(waiting) - keep] if smallest <= sizes[node] <= largest]
        if released:
            self.store.waiting[: len(waiting) - len(released)] = [node for node in waiting if node not in released]
            self.progress["n_waiting"] -= len(released)
        owners, sets = self.histograms.owners, self.histograms.sets
        tasks = []
        for node in released:
            (own,) = (owners["node"] == node).nonzero()
            tasks.append(SubtreeTask(int(sizes[node]), node, self.store.nodes[node].copy(), owners[own], sets[own]))
            owners["node"][own] = NONE
        return tasks

    def take_over(self, task: SubtreeTask) -> int:
        """Adopt a node, when none of this worker's own is waiting. Returns its new number."""
        root = self._add_root(task.record)
        if len(task.histogram_owner):
            self.histograms.owners[:1] = task.histogram_owner
            self.histograms.owners["node"][0] = root
            self.histograms.sets[:1] = task.histogram_set
        return root
