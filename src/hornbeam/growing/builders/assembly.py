"""From the nodes that threads have grown, in ranks, to one Tree, in values."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.matrix import values_at
from hornbeam.data.ranking import RankedTable
from hornbeam.data.reading.dates import DAY
from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import NODE, NONE, Store
from hornbeam.model.stack import places_in_runs, starts_of
from hornbeam.model.tree import AS_MISSING, STOP, Surrogates, Tests, Tree
from hornbeam.runtime.jit import kernel

_POWERS_OF_TEN = 10.0 ** np.arange(23)  # those that a float holds exactly


class Graft(NamedTuple):
    """A node of one store whose subtree grew from a root in another."""

    store: int
    node: int
    grown_in: int
    root: int


@kernel
def _lay_out(
    nodes: np.ndarray,
    level_entries: np.ndarray,
    grown_as: np.ndarray,
    roots: np.ndarray,
    order: np.ndarray,
    integers: np.ndarray,
    floats: np.ndarray,
    counts: np.ndarray,
    missing_seen: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Copy the nodes, tree by tree and breadth first, to the arrays that `assemble` names."""
    counts[1, 0] = n_placed = n_trees = 0
    for position in range(len(order)):
        if position == n_placed:
            order[position] = grown_as[roots[n_trees]]
            n_placed, n_trees = n_placed + 1, n_trees + 1
        node = nodes[order[position]]
        for branch in range(node.n_children):
            order[n_placed + branch] = grown_as[node.first_child + branch]
        column, missing, unlisted, low, high, n_levels = NONE, STOP, STOP, NONE, NONE, 0
        if node.n_children:
            # What training never saw here follows the greater weight.
            heavier = 0 if nodes[order[n_placed]].weight > nodes[order[n_placed + 1]].weight * (1 + 1e-12) else 1
            column, n_levels = node.column, node.n_levels
            missing = heavier if node.missing_branch == NONE else node.missing_branch
            if n_levels:
                unlisted = heavier
            else:
                low, high = node.low, node.high
        n_placed += node.n_children
        integers[0, position], integers[1, position] = node.n_children, column
        integers[2, position], integers[3, position] = missing, unlisted
        integers[4, position], integers[5, position] = low, high
        floats[0, position], floats[1, position] = node.weight, node.impurity
        missing_seen[position] = node.n_children > 0 and node.missing_seen
        counts[0, position] = node.n_rows
        counts[1, position + 1] = counts[1, position] + n_levels
        for i in range(n_levels):
            levels[0, counts[1, position] + i] = level_entries[node.level_start + i] >> KEY_SHIFT
            levels[1, counts[1, position] + i] = level_entries[node.level_start + i] & LOWER_HALF


@kernel
def _fill_midpoints(lows: np.ndarray, highs: np.ndarray, thresholds: np.ndarray) -> None:
    for i in range(len(lows)):
        low, high = lows[i], highs[i]
        middle, decimals = low / 2 + high / 2, 22
        while decimals and max(high, -low) * _POWERS_OF_TEN[decimals] >= 1e15:
            decimals -= 1
        short = np.rint(middle * _POWERS_OF_TEN[decimals]) / _POWERS_OF_TEN[decimals]
        if abs(short - middle) < high * 1e-6 - low * 1e-6:  # It may not move by any noticeable share of its gap.
            middle = short
        thresholds[i] = (middle if low <= middle < high else low) + 0.0


def midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Thresholds t with low <= t < high: halfway, to 15 digits if they suffice, so 0.1 and 0.2 give 0.15."""
    thresholds = np.empty(len(low))
    _fill_midpoints(np.array(low, np.float64), np.array(high, np.float64), thresholds)
    return thresholds


def through_the_day(low: np.ndarray, thresholds: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A test between the midnights `low` and `high` is shown as "up to a day", so it must hold all that day."""
    next_day = low + ((thresholds - low) // DAY + 1) * DAY
    return np.floor(np.nextafter(np.minimum(next_day, high), -np.inf))


def thresholds_between(table: RankedTable, column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Thresholds between the values of `rows[0]` and `rows[1]`. NONE in the first gives NaN, in the second infinity."""
    thresholds = np.where(rows[0] == NONE, np.nan, np.inf)
    (between,) = (rows[1] != NONE).nonzero()
    low, high = values_at(table.values, column[between], rows.take(between, axis=1))
    middle = midpoints(low, high)
    if np.count_nonzero(table.columns["is_days"]):
        (days,) = table.columns["is_days"][column[between]].nonzero()
        middle[days] = through_the_day(low[days], middle[days], high[days])
    thresholds[between] = middle
    return thresholds


def _join(stores: list[Store], grafts: list[Graft]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The stores' nodes, values and levels end to end, and for each node the one that was grown in its place."""
    sizes = [int(store.progress["n_nodes"][0]) for store in stores]
    grown_as = np.arange(sum(sizes))
    if len(stores) == 1:
        return stores[0].nodes[: sizes[0]], stores[0].values, stores[0].levels, grown_as
    starts = np.cumsum([0, *sizes])
    level_start = 0
    for store, size, start in zip(stores, sizes, starts, strict=False):
        store.nodes["first_child"][:size] += start
        store.nodes["level_start"][:size] += level_start
        level_start += len(store.levels)
    for graft in grafts:
        grown_as[starts[graft.store] + graft.node] = starts[graft.grown_in] + graft.root
    pairs = list(zip(stores, sizes, strict=True))
    nodes = np.concatenate([store.nodes[:size].view(np.uint8) for store, size in pairs]).view(NODE)
    values = np.concatenate([store.values[:size] for store, size in pairs])
    return nodes, values, np.concatenate([store.levels for store in stores]), grown_as


def _surrogates_of(table: RankedTable, nodes: np.ndarray, level_entries: np.ndarray, order: np.ndarray) -> Surrogates:
    counts = nodes["n_surrogates"][order]
    found = nodes[np.repeat(nodes["first_child"][order] + 2, counts) + places_in_runs(counts)]
    n_levels, column = found["n_levels"], found["column"].copy()
    entries = level_entries[np.repeat(found["level_start"], n_levels) + places_in_runs(n_levels)]
    threshold = thresholds_between(table, column, np.where(n_levels, NONE, [found["low"], found["high"]]))
    levels, branches = (entries >> KEY_SHIFT).astype(np.int32), (entries & LOWER_HALF).astype(np.int32)
    tests = Tests(column, threshold, starts_of(n_levels), levels, branches)
    return Surrogates(starts_of(counts), tests, found["flipped"].copy(), found["weight"].copy(), found["gain"].copy())


def assemble(
    table: RankedTable, stores: list[Store], grafts: list[Graft], roots: list[int], with_surrogates: bool
) -> Tree:
    """The trees under the `roots` of the first store, end to end."""
    nodes, values, level_entries, grown_as = _join(stores, grafts)
    n = len(nodes) - len(grafts) - sum(int(store.progress["n_surrogates"][0]) for store in stores)
    order = np.empty(n, np.int64)
    integers, floats, counts = np.empty((6, n), np.int32), np.empty((2, n)), np.empty((2, n + 1), np.int64)
    missing_seen = np.empty(n, bool)
    levels = np.empty((2, sum(int(store.progress["n_levels"][0]) for store in stores)), np.int32)
    _lay_out(
        nodes, level_entries, grown_as, np.array(roots, np.int64), order, integers, floats, counts, missing_seen, levels
    )
    column, n_levels = integers[1], counts[1, n]
    threshold = thresholds_between(table, column, integers[4:])
    return Tree(
        n_children=integers[0],
        tests=Tests(column, threshold, counts[1], levels[0, :n_levels], levels[1, :n_levels]),
        missing=integers[2],
        unlisted=np.where(integers[3] == STOP, integers[3], AS_MISSING) if with_surrogates else integers[3],
        missing_seen=missing_seen,
        value=values.take(order, axis=0),
        weight=floats[0],
        n_rows=counts[0, :n],
        impurity=floats[1],
        surrogates=_surrogates_of(table, nodes, level_entries, order) if with_surrogates else None,
    )
