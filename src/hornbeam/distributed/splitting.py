"""The engine's own search, on totals that workers have added up or on rows that they have gathered."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking import RankedTable, rank_table
from hornbeam.data.schema import Schema
from hornbeam.data.sorting import KEY_SHIFT
from hornbeam.distributed.partition import Picked
from hornbeam.distributed.survey import Survey
from hornbeam.growing.builders.worker import Grower
from hornbeam.growing.builders.workspace import make_ledger, make_problem, make_scratch, make_slots, plan_layout
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import (
    BEST,
    BEST_LEVELS,
    FOCUS,
    NONE,
    ROWS,
    SHIFT,
    SOURCE,
    SUMS,
    WEIGHT,
    Ledger,
    Problem,
    Scratch,
    Slots,
    Store,
)
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.criteria import side_costs
from hornbeam.growing.splitting.search import search_columns
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import kernel


def table_of_ranks(survey: Survey) -> RankedTable:
    """A table whose row r has the rank r in every column, from which thresholds are read.

    A column in bins has its ranks for values, so its thresholds come out between two ranks.
    """
    values = [bins.points if bins.is_exact else np.arange(len(bins.points), dtype=float) for bins in survey.bins]
    columns = rank_table(survey.schema, np.full((len(values), 1), np.nan), 1).columns
    columns["n_values"] = [len(points) for points in values]
    columns["is_days"] &= [bins.is_exact for bins in survey.bins]
    return RankedTable(values, np.empty((len(values), 0), np.uint32), columns)


class Split(NamedTuple):
    column: int
    gain: float
    low: int
    high: int  # NONE if the test parts known values from missing ones
    missing_branch: int
    missing_seen: bool
    levels: np.ndarray  # entries of level and branch
    branches: np.ndarray  # uint8 by rank
    sides: np.ndarray  # each branch's totals


@kernel
def _search(
    problem: Problem,
    slots: Slots,
    scratch: Scratch,
    ledger: Ledger,
    focus: np.ndarray,
    total: np.ndarray,
    first: int,
    draws: bool | None,
) -> None:
    search_columns(problem, slots, scratch, ledger, focus[0], total, first, len(problem.columns), draws)


class Searcher:
    """Searches nodes by their pages: for each column and rank, a line of totals."""

    def __init__(self, table: RankedTable, width: int, classifies: bool, weighted: bool, rules: GrowthLimits) -> None:
        self.start = np.concatenate(([0], (table.columns["n_values"] + 1).cumsum()))
        # Buffers are sized by a sample's rows. These are enough for the totals of every rank.
        n_rows = int(np.diff(self.start).max()) * (SUMS + width)
        target = np.empty(0, np.int32) if classifies else np.empty((0, 1))
        sample = Sample(table, target, width, np.zeros(n_rows, np.int8), np.ones(n_rows) if weighted else None)
        layout = plan_layout(sample, rules, with_lists=False)
        layout = layout._replace(copied=layout.listed)
        self._rules, self._classifies = rules, classifies
        self._problem, self._slots = make_problem(sample, rules), make_slots(sample, rules, layout)
        self._scratch = make_scratch(sample, rules, layout)
        self._ledger = make_ledger(sample, rules, layout)._replace(
            start=self.start[:-1] * (SUMS + width), reading=np.zeros((2, SUMS + width))
        )

    def class_cost(self, total: np.ndarray) -> float:
        """The cost of totals that have a sum for every class."""
        if np.count_nonzero(total[SUMS:]) < 2:
            return 0.0
        cost = side_costs(self._rules.criterion, len(total), total, total, self._problem.n_log_n)[0]
        return max(cost, 1e-16 * total[WEIGHT])  # Rounding must not pass off a mixed node as pure.

    def best(self, page: np.ndarray, total: np.ndarray, cost: float, cost_unit: float, seed: int) -> Split | None:
        if page.dtype.kind == "i":
            rows = np.einsum("ij->i", page)
            page = np.column_stack((rows, rows, page)).astype(float)
        # As in memory, only the node's own classes have sums, and numbers are measured from its mean.
        sources = SUMS + np.flatnonzero(total[SUMS:]) if self._classifies else np.array([SUMS])
        own = total[[ROWS, WEIGHT, *sources]]
        self._ledger.reading[SOURCE, SUMS : len(own)] = sources
        if not self._classifies:
            self._ledger.reading[SHIFT, SUMS], own[SUMS] = total[SUMS] / total[WEIGHT], 0.0
        focus = np.zeros(1, FOCUS)
        focus["n_rows"], focus["seed"], focus["width"] = total[ROWS], seed, len(own)
        focus["cost"], focus["cost_unit"], focus["scale"] = cost, cost_unit, 1.0
        ledger = self._ledger._replace(pages=np.require(page, requirements=("C", "W")).reshape(1, -1))
        _search(self._problem, self._slots, self._scratch, ledger, focus, own, 0, self._rules.has_draws or None)
        cut = self._scratch.cuts[BEST]
        if cut["column"] == NONE or (cut["gain"] + TIE_TOLERANCE * cost) * cost_unit < self._rules.min_gain:
            return None
        return self._split(cut, page[self.start[cut["column"]] : self.start[cut["column"] + 1]], cost_unit)

    def _split(self, cut: np.void, lines: np.ndarray, cost_unit: float) -> Split:
        missing_rank, low, high = len(lines) - 1, int(cut["low_rank"]), int(cut["high_rank"])
        levels = self._scratch.levels[BEST_LEVELS, : cut["n_levels"]].copy()
        branches = np.zeros(len(lines), np.uint8)
        if len(levels):
            branches[levels >> KEY_SHIFT] = levels & 1
        else:
            branches[high:] = 1
        missing_branch = int(cut["missing_branch"])
        branches[missing_rank] = missing_branch == 1
        sides = np.array([lines[branches == branch].sum(axis=0) for branch in range(2)])
        high, gain = NONE if high == missing_rank else high, float(cut["gain"]) * cost_unit
        return Split(int(cut["column"]), gain, low, high, missing_branch, cut["missing_seen"], levels, branches, sides)


class Seedling(NamedTuple):
    """A node whose rows are few enough for one worker to grow its whole subtree."""

    node: int
    depth: int
    seed: int


class Nursery(NamedTuple):
    """What growing a subtree needs beside its rows."""

    schema: Schema
    missing_ranks: np.ndarray  # by column
    width: int
    weighted: bool
    rules: GrowthLimits


def grow_subtrees(nursery: Nursery, seedlings: list[Seedling], *pieces: Picked) -> list[Store]:
    """Each subtree's nodes, with ranks beside their thresholds."""
    rows = Picked(*map(np.concatenate, zip(*pieces, strict=True)))
    stores = []
    for seedling in seedlings:
        own = np.flatnonzero(rows.nodes == seedling.node)
        ranks, target = rows.ranks[own], rows.target[own]
        table = rank_table(nursery.schema, np.where(ranks == nursery.missing_ranks, np.nan, ranks).T, 1)
        target = target[:, None] if target.dtype.kind == "f" else target.astype(np.int32)
        weights = rows.weights[own] if nursery.weighted else None
        sample = Sample(table, target, nursery.width, np.arange(len(own)), weights)
        rules = replace(nursery.rules, max_depth=nursery.rules.max_depth - seedling.depth)
        layout = plan_layout(sample, rules)
        grower = Grower(make_problem(sample, rules), make_slots(sample, rules, layout), sample, rules, layout)
        grower.plant(len(own), seedling.seed)
        grower.grow_alone()
        stores.append(_in_ranks(grower.store, ranks))
    return stores


def _in_ranks(store: Store, ranks: np.ndarray) -> Store:
    """The store without its spare room, and with ranks in place of the rows that hold them."""
    n_nodes, n_levels = store.progress["n_nodes"][0], store.progress["n_levels"][0]
    nodes = store.nodes[:n_nodes]
    for side in ("low", "high"):
        (tests,) = ((nodes["n_children"] > 0) & (nodes["n_levels"] == 0) & (nodes[side] != NONE)).nonzero()
        nodes[side][tests] = ranks[nodes[side][tests], nodes["column"][tests]]
    return store._replace(
        nodes=nodes, values=store.values[:n_nodes], levels=store.levels[:n_levels], queues=store.queues[:, :0]
    )
