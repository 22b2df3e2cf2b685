"""Growing a tree of two-way splits: threads share the columns of the largest nodes, then whole subtrees."""

import threading
from bisect import insort
from collections.abc import Iterable
from dataclasses import replace
from queue import SimpleQueue

import numpy as np

from hornbeam.growing.assembly import Graft, assemble
from hornbeam.growing.records import BEST, BEST_LEVELS, CURRENT, NODE, WAITING, Problem, Scratch, Slots, Store
from hornbeam.growing.steps import CHOOSE, DONE, FILL, FULL, NODES_A_SPLIT, PART, PAUSED, SEARCH, SETTLE, advance
from hornbeam.growing.workspace import (
    UNLIMITED,
    Layout,
    Rules,
    Sample,
    make_problem,
    make_scratch,
    make_slots,
    make_store,
    plan_layout,
    with_room,
)
from hornbeam.model.stack import Branching, Stack
from hornbeam.model.tree import Tree
from hornbeam.threads import checkpoint, even_ranges, map_on_threads

# Sizes of work, in cells: a node's rows times the table's columns.
_SHARED_NODE_CELLS = 1 << 18
_CELLS_PER_SHARE = 1 << 20
_SUBTREE_CELLS = 1 << 14
_CELLS_BETWEEN_OFFERS = 1 << 19
_CELLS_BETWEEN_CHECKPOINTS = 1 << 23


class _Grower:
    """One thread's part of a tree."""

    def __init__(self, problem: Problem, slots: Slots, sample: Sample, rules: Rules, layout: Layout) -> None:
        self.problem, self.slots, self.scratch = problem, slots, make_scratch(sample, rules, layout)
        self._options = rules.known_only or None, rules.has_draws or None
        self._levels_a_split = layout.most_levels
        if rules.known_only:
            self._levels_a_split += int(problem.columns["n_values"].sum(where=problem.columns["is_category"]))
        room = min(2 * len(slots.row), 256 + (1 << 16) // sample.width) + NODES_A_SPLIT
        self.store: Store = make_store(sample.width, room, 16 * self._levels_a_split)
        self.progress = self.store.progress[0]

    def advance(
        self, scratch: Scratch, step: int, node: int, first: int, last: int, shared_rows: int, budget: int
    ) -> tuple[int, int]:
        state = self.problem, self.slots, scratch, self.store, *self._options
        return advance(*state, step, node, first, last, shared_rows, budget, self._levels_a_split)

    def plant(self, n_rows: int, seed: int) -> int:
        """Start a tree on the first slots."""
        root = np.zeros((), NODE)
        root["n_rows"], root["seed"] = n_rows, seed
        self.progress["n_leaves"] = self.progress["n_candidates"] = 0
        return self.add_root(root)

    def grow_alone(self) -> None:
        step = FILL
        while self.run(step, 0, UNLIMITED, _CELLS_BETWEEN_CHECKPOINTS)[0] != DONE:
            step = CHOOSE

    def add_root(self, node: np.ndarray) -> int:
        self.store = with_room(self.store, 1, 0)
        position = int(self.progress["n_nodes"])
        self.store.nodes[position] = node
        self.store.queues[WAITING, self.progress["n_waiting"]] = position
        self.progress["n_nodes"] += 1
        self.progress["n_waiting"] += 1
        self.progress["n_leaves"] += 1
        return position

    def run(self, step: int, node: int, shared_rows: int, cells: int) -> tuple[int, int]:
        checkpoint()
        budget = cells // len(self.problem.ranks) + 1
        while True:
            step, node = self.advance(self.scratch, step, node, 0, 0, shared_rows, budget)
            if step != FULL:
                return step, node
            step, self.store = CHOOSE, with_room(self.store, NODES_A_SPLIT, self._levels_a_split)

    def take_waiting(self, keep: int, smallest: int, largest: int) -> list[int]:
        """Remove the waiting nodes whose rows are within the bounds, except for the top `keep` of the stack."""
        stack = self.store.queues[WAITING]
        waiting = stack[: self.progress["n_waiting"]].tolist()
        sizes = self.store.nodes["n_rows"]
        taken = [node for node in waiting[: len(waiting) - keep] if smallest <= sizes[node] <= largest]
        if taken:
            stack[: len(waiting) - len(taken)] = [node for node in waiting if node not in taken]
            self.progress["n_waiting"] -= len(taken)
        return taken


class _Team:
    """The growers of one tree. The first holds the root."""

    def __init__(self, growers: list[_Grower]) -> None:
        self.growers = growers
        self.n_columns = len(growers[0].problem.ranks)
        self.grafts: list[Graft] = []
        self._offers: list[tuple[int, int, int, np.ndarray]] = []  # rows, grower, node, its record
        self._busy = 0
        self._changed = threading.Condition()
        self._idle_scratch: SimpleQueue[Scratch] = SimpleQueue()
        for grower in growers:
            self._idle_scratch.put(grower.scratch)

    def share_step(self, step: int, node: int) -> None:
        """Take one step of a large node by ranges of columns, which depend on its size but not on the threads."""
        lead = self.growers[0]
        n_items = len(lead.slots.lists) if step == PART else self.n_columns
        cells = int(lead.store.nodes["n_rows"][node]) * self.n_columns

        def take(part: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
            scratch = self._idle_scratch.get()
            try:
                lead.advance(scratch, step, node, *part, 0, 0)
                return scratch.cuts.copy(), scratch.levels[BEST_LEVELS, : scratch.cuts[BEST]["n_levels"]].copy()
            finally:
                self._idle_scratch.put(scratch)

        if n_items:
            parts = even_ranges(n_items, 2 * (1 + cells // _CELLS_PER_SHARE))
            best, *others = map_on_threads(take, parts, len(self.growers))
            if step == SEARCH:
                for other in others:
                    if other[0][BEST]["score"] > best[0][BEST]["score"] + other[0][CURRENT]["tolerance"]:
                        best = other
                lead.scratch.cuts[:] = best[0]
                lead.scratch.levels[BEST_LEVELS, : len(best[1])] = best[1]

    def offer(self, position: int, nodes: list[int]) -> None:
        records = self.growers[position].store.nodes
        with self._changed:
            for node in nodes:
                insort(self._offers, (int(records["n_rows"][node]), position, node, records[node].copy()))
            self._changed.notify_all()

    def grow_offers(self, position: int) -> None:
        """Grow offered subtrees, largest first, and offer parts of them whenever no other offer is left."""
        grower = self.growers[position]
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._offers or not self._busy)
                if not self._offers:
                    return
                _, owner, node, record = self._offers.pop()
                self._busy += 1
            try:
                self.grafts.append(Graft(owner, node, position, grower.add_root(record)))
                while grower.run(CHOOSE, 0, UNLIMITED, _CELLS_BETWEEN_OFFERS)[0] != DONE:
                    if not self._offers:
                        self.offer(position, grower.take_waiting(1, _SUBTREE_CELLS // self.n_columns, UNLIMITED))
            finally:
                with self._changed:
                    self._busy -= 1
                    self._changed.notify_all()


def grow_binary(sample: Sample, rules: Rules, seed: int = 0, threads: int = 1) -> Tree:
    """Grow a tree. The result does not depend on `threads`."""
    stores, grafts = _grow_nodes(sample, rules, seed, threads)  # The lists are freed before the Tree is made.
    return assemble(sample.table, stores, grafts, [0], rules.known_only)


def grow_each(whole: Sample, samples: Iterable[tuple[Sample, int]], rules: Rules) -> list[Tree]:
    """Grow a tree from each part of `whole` and its seed, on one thread.

    They share one workspace and one assembly, which on a small table would take longer than the growing.
    """
    whole = replace(whole, weights=whole.weights_or_ones)
    layout = plan_layout(whole, rules)
    slots = make_slots(whole, rules, layout)
    grower = _Grower(make_problem(whole, rules), slots, whole, rules, layout)
    roots = []
    for sample, seed in samples:
        n_rows = len(sample.rows)
        slots.row[:n_rows], slots.weight[:n_rows] = sample.rows, sample.weights_or_ones
        grower.slots = slots._replace(row=slots.row[:n_rows])
        grower.scratch.constant_in.fill(0)
        roots.append(grower.plant(n_rows, seed))
        grower.grow_alone()
    nodes = assemble(whole.table, [grower.store], [], roots, False)
    return list(Stack(Branching(np.diff([*roots, nodes.n_nodes]), nodes.n_children), nodes).trees())


def _grow_nodes(sample: Sample, rules: Rules, seed: int, threads: int) -> tuple[list[Store], list[Graft]]:
    n_rows, n_columns = len(sample.rows), len(sample.table.columns)
    is_large = n_rows * n_columns >= _SHARED_NODE_CELLS
    shares_subtrees = threads > 1 and n_rows * n_columns >= 4 * _SUBTREE_CELLS and not rules.max_leaves
    layout = plan_layout(sample, rules)
    problem, slots = make_problem(sample, rules), make_slots(sample, rules, layout)
    growers = [
        _Grower(problem, slots, sample, rules, layout) for _ in range(threads if is_large or shares_subtrees else 1)
    ]
    lead = growers[0]
    step, node = FILL, lead.plant(n_rows, seed)
    if not is_large and not shares_subtrees:
        lead.grow_alone()
        return [lead.store], []

    team = _Team(growers)
    shared_rows = max(_SHARED_NODE_CELLS // n_columns, n_rows // (64 if rules.max_leaves else 3))
    if is_large:
        team.share_step(FILL, node)
        step = CHOOSE
    while step != DONE:
        # While subtrees are to be shared, stop at every node to set the small ones aside.
        step, node = lead.run(step, node, shared_rows, 0 if shares_subtrees else _CELLS_BETWEEN_CHECKPOINTS)
        if step == PART or (step == SEARCH and not rules.has_draws):
            team.share_step(step, node)
            step = SETTLE if step == SEARCH else CHOOSE
        elif step == PAUSED:
            step = CHOOSE
        if step == CHOOSE and shares_subtrees:
            team.offer(0, lead.take_waiting(0, 0, shared_rows - 1))
    if shares_subtrees:
        map_on_threads(team.grow_offers, range(threads), threads)
    return [grower.store for grower in growers], team.grafts
