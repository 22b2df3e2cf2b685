"""Threads on one tree. The first takes the largest nodes, and idle ones help with their columns; smaller subtrees
are offered to whoever is free.

What is computed depends on the nodes' sizes alone, never on who does it, so any number of threads grows one tree.
"""

import threading
from bisect import insort
from collections.abc import Callable
from functools import partial

import numpy as np

from hornbeam.growing.builders.assembly import Graft
from hornbeam.growing.builders.steps import CHOOSE, DONE, FILL, PART, PAUSED, SEARCH, SETTLE
from hornbeam.growing.builders.worker import CELLS_BETWEEN_CHECKPOINTS, Grower, Offer
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.records import BEST, BEST_LEVELS, CURRENT
from hornbeam.runtime.threads import AbandonedError, even_ranges, map_on_threads

# Sizes of work, in cells: a node's rows times the table's columns.
SHARED_NODE_CELLS = 1 << 18
SUBTREE_CELLS = 1 << 14
_CELLS_PER_SHARE = 1 << 20
_CELLS_BETWEEN_OFFERS = 1 << 18


class Team:
    def __init__(self, growers: list[Grower], rules: GrowthLimits) -> None:
        self._growers, self._rules = growers, rules
        self._n_columns = len(growers[0].problem.ranks)
        self._grafts: list[Graft] = []
        self._changed = threading.Condition()
        self._offers: list[tuple[Offer, int]] = []  # smallest first, each with the grower that made it
        self._shares: list[Callable[[Grower], None]] = []  # ranges of columns that wait for a thread
        self._shares_open = 0
        self._busy = 1  # The first grower holds the root.
        self._failed = False

    def grow(self) -> list[Graft]:
        map_on_threads(self._work, range(len(self._growers)), len(self._growers))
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
        lead, rules = self._growers[0], self._rules
        n_rows = len(lead.slots.row)
        shared_rows = max(SHARED_NODE_CELLS // self._n_columns, n_rows // (64 if rules.max_leaves else 3))
        offers_subtrees = len(self._growers) > 1 and not rules.max_leaves
        step, node = FILL, 0
        while step != DONE:
            if step in (FILL, PART) or (step == SEARCH and not rules.has_draws):
                self._share(step, node)
                step = SETTLE if step == SEARCH else CHOOSE
            step = CHOOSE if step == PAUSED else step
            # With subtrees to offer, stop at every node, so as to keep only the large ones.
            budget = 0 if offers_subtrees else CELLS_BETWEEN_CHECKPOINTS
            if step == CHOOSE and offers_subtrees:
                self._offer(0, lead.give_up(0, 0, shared_rows - 1))
            step, node = lead.run(step, node, shared_rows, budget)
        self._finish_job()

    def _share(self, step: int, node: int) -> None:
        """Take one step of a large node by ranges of columns."""
        lead = self._growers[0]
        cells = int(lead.store.nodes["n_rows"][node]) * self._n_columns
        n_items = len(lead.slots.lists) if step == PART else self._n_columns
        parts = even_ranges(n_items, 2 * (1 + cells // _CELLS_PER_SHARE)) if n_items else []
        found: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

        def take(part: tuple[int, int], hands: Grower) -> None:
            lead.advance(hands, step, node, *part, 0, 0)
            if step == SEARCH:
                scratch = hands.scratch
                found[part] = scratch.cuts.copy(), scratch.levels[BEST_LEVELS, : scratch.cuts[BEST]["n_levels"]].copy()

        with self._changed:
            self._shares, self._shares_open = [partial(take, part) for part in parts], len(parts)
            self._changed.notify_all()
        while self._take_share(lead):
            pass
        with self._changed:
            self._changed.wait_for(lambda: not self._shares_open or self._failed)
        if self._failed:
            raise AbandonedError
        if step == SEARCH:
            cuts, levels = found[parts[0]]
            for other, other_levels in map(found.__getitem__, parts[1:]):
                if other[BEST]["score"] > cuts[BEST]["score"] + other[CURRENT]["tolerance"]:
                    cuts, levels = other, other_levels
            lead.scratch.cuts[:], lead.scratch.levels[BEST_LEVELS, : len(levels)] = cuts, levels

    def _take_share(self, hands: Grower) -> bool:
        with self._changed:
            share = self._shares.pop() if self._shares else None
        if share is not None:
            share(hands)
            with self._changed:
                self._shares_open -= 1
                if not self._shares_open:
                    self._changed.notify_all()
        return share is not None

    def _take_next(self, position: int) -> bool:
        """Grow the largest offer, or else help the first grower. False once all is done."""
        grower = self._growers[position]
        with self._changed:
            self._changed.wait_for(lambda: self._offers or self._shares or not self._busy or self._failed)
            if self._failed or not (self._offers or self._busy):
                return False
            offer, owner = self._offers.pop() if self._offers else (None, 0)
            self._busy += offer is not None
        if offer is None:
            self._take_share(grower)
            return True
        self._grafts.append(Graft(owner, offer.node, position, grower.take_over(offer)))
        while grower.run(CHOOSE, 0, UNLIMITED, _CELLS_BETWEEN_OFFERS)[0] != DONE:
            if not self._offers and self._busy < len(self._growers):
                self._offer(position, grower.give_up(1, SUBTREE_CELLS // self._n_columns, UNLIMITED))
        self._finish_job()
        return True

    def _offer(self, position: int, offers: list[Offer]) -> None:
        with self._changed:
            for offer in offers:
                insort(self._offers, (offer, position), key=lambda pair: pair[0].n_rows)
            self._changed.notify_all()

    def _finish_job(self) -> None:
        with self._changed:
            self._busy -= 1
            self._changed.notify_all()
