"""One thread's part of a tree: its buffers, its nodes, and the calls of the kernel."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.steps import CHOOSE, DONE, FILL, FULL, NODES_A_SPLIT, advance
from hornbeam.growing.builders.workspace import Layout, make_ledger, make_scratch, make_store, with_room
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.records import ABSOLUTE_ERROR, NODE, NONE, WAITING, Problem, Slots, Store
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.medians import make_medians, target_ranks
from hornbeam.runtime.threads import checkpoint

# A cell is one row of a node in one column.
CELLS_BETWEEN_CHECKPOINTS = 1 << 23

_ROOT = np.zeros((), NODE)
_ROOT["lower"], _ROOT["upper"] = -np.inf, np.inf


class Offer(NamedTuple):
    """A waiting node that another grower may take, with its page of the ledger if it has one."""

    n_rows: int
    node: int
    record: np.ndarray
    owner: np.ndarray
    page: np.ndarray


class Grower:
    """One thread's part of a tree."""

    def __init__(self, problem: Problem, slots: Slots, sample: Sample, rules: GrowthLimits, layout: Layout) -> None:
        self.problem, self.slots, self.scratch = problem, slots, make_scratch(sample, rules, layout)
        self.ledger = make_ledger(sample, rules, layout)
        self._options = rules.known_only or None, rules.has_draws or None
        self.medians = (
            None if rules.criterion != ABSOLUTE_ERROR else make_medians(target_ranks(sample.target), len(slots.row))
        )
        self._levels_a_split = layout.most_levels
        if rules.known_only:
            self._levels_a_split += int(problem.columns["n_values"].sum(where=problem.columns["is_category"]))
        room = min(2 * len(slots.row), 256 + (1 << 16) // sample.width) + NODES_A_SPLIT
        self.store: Store = make_store(sample.width, room, 16 * self._levels_a_split)
        self.progress = self.store.progress[0]

    def advance(
        self, hands: "Grower", step: int, node: int, first: int, last: int, shared_rows: int, budget: int
    ) -> tuple[int, int]:
        """Call the kernel on this grower's nodes, with the buffers of the one whose `hands` do the work."""
        state = self.problem, self.slots, hands.scratch, self.store, self.ledger, *self._options, hands.medians
        return advance(*state, step, node, first, last, shared_rows, budget, self._levels_a_split)

    def plant(self, n_rows: int, seed: int) -> int:
        """Start a tree on the first slots."""
        root = _ROOT.copy()
        root["n_rows"], root["seed"] = n_rows, seed
        self.progress["n_leaves"] = self.progress["n_candidates"] = 0
        return self.add_root(root)

    def grow_alone(self) -> None:
        step = FILL
        while self.run(step, 0, UNLIMITED, CELLS_BETWEEN_CHECKPOINTS)[0] != DONE:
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
            step, node = self.advance(self, step, node, 0, 0, shared_rows, budget)
            if step != FULL:
                return step, node
            step, self.store = CHOOSE, with_room(self.store, NODES_A_SPLIT, self._levels_a_split)

    def give_up(self, keep: int, smallest: int, largest: int) -> list[Offer]:
        """Remove the waiting nodes whose rows are within the bounds, except for the top `keep` of the stack."""
        stack = self.store.queues[WAITING]
        waiting = stack[: self.progress["n_waiting"]].tolist()
        sizes = self.store.nodes["n_rows"]
        taken = [node for node in waiting[: len(waiting) - keep] if smallest <= sizes[node] <= largest]
        if taken:
            stack[: len(waiting) - len(taken)] = [node for node in waiting if node not in taken]
            self.progress["n_waiting"] -= len(taken)
        offers = []
        for node in taken:
            (page,) = (self.ledger.owners["node"] == node).nonzero()
            record = self.store.nodes[node].copy()
            offers.append(Offer(int(sizes[node]), node, record, self.ledger.owners[page], self.ledger.pages[page]))
            self.ledger.owners["node"][page] = NONE
        return offers

    def take_over(self, offer: Offer) -> int:
        """Adopt a node, when none of its own is waiting."""
        root = self.add_root(offer.record)
        if len(offer.owner):
            self.ledger.owners[:1], self.ledger.pages[:1] = offer.owner, offer.page
            self.ledger.owners["node"][0] = root
        return root
