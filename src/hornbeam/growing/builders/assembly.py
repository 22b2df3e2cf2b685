"""From the nodes that threads have grown, in ranks, to one Tree, in values.

Growth never reads a value. It notes the two rows beside each threshold, and only their values are looked up here.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hornbeam.data.matrix import values_at
from hornbeam.data.ranking import RankedTable
from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.data.reading.dates import DAY
from hornbeam.growing.builders.store import trimmed
from hornbeam.growing.randomness import next_random, scramble
from hornbeam.growing.records import NONE, Store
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


class _TreeArrays(NamedTuple):
    """A Tree's arrays by node, as `_lay_out` fills them."""

    source: np.ndarray  # int64: the node's number in the joined store
    n_children: np.ndarray
    column: np.ndarray
    rows_beside: np.ndarray  # int32 (2, nodes): NODE's low_row and high_row; NONE where there is no threshold
    missing: np.ndarray
    unlisted: np.ndarray
    missing_seen: np.ndarray
    weight: np.ndarray
    impurity: np.ndarray
    n_rows: np.ndarray
    level_start: np.ndarray


@kernel
def _lay_out(nodes: np.ndarray, grown_as: np.ndarray, roots: np.ndarray, tree: _TreeArrays) -> None:
    """Copy the nodes, tree by tree and breadth first."""
    source = tree.source
    tree.level_start[0] = n_placed = n_trees = 0
    for position in range(len(source)):
        if position == n_placed:
            source[position] = grown_as[roots[n_trees]]
            n_placed += 1
            n_trees += 1
        node = nodes[source[position]]
        column = low_row = high_row = NONE
        missing = unlisted = STOP
        n_levels = 0
        if node.n_children:
            left = source[n_placed] = grown_as[node.first_child]
            right = source[n_placed + 1] = grown_as[node.first_child + 1]
            n_placed += 2
            # What training never saw here follows the greater weight.
            heavier = 0 if nodes[left].weight > nodes[right].weight * (1 + 1e-12) else 1
            column = node.column
            missing = heavier if node.missing_branch == NONE else node.missing_branch
            n_levels = node.n_levels
            if n_levels:
                unlisted = heavier
            else:
                low_row = node.low_row
                high_row = node.high_row
        tree.n_children[position] = node.n_children
        tree.column[position] = column
        tree.rows_beside[0, position] = low_row
        tree.rows_beside[1, position] = high_row
        tree.missing[position] = missing
        tree.unlisted[position] = unlisted
        tree.missing_seen[position] = node.n_children > 0 and node.missing_seen
        tree.weight[position] = node.weight
        tree.impurity[position] = node.impurity
        tree.n_rows[position] = node.n_rows
        tree.level_start[position + 1] = tree.level_start[position] + n_levels


@kernel
def _fill_midpoints(lows: np.ndarray, highs: np.ndarray, thresholds: np.ndarray) -> None:
    for i in range(len(lows)):
        low, high = lows[i], highs[i]
        middle = low / 2 + high / 2
        decimals = len(_POWERS_OF_TEN) - 1
        while decimals and max(high, -low) * _POWERS_OF_TEN[decimals] >= 1e15:
            decimals -= 1
        short = np.rint(middle * _POWERS_OF_TEN[decimals]) / _POWERS_OF_TEN[decimals]
        if abs(short - middle) < high * 1e-6 - low * 1e-6:  # It may not move by any noticeable share of its gap.
            middle = short
        thresholds[i] = (middle if low <= middle < high else low) + 0.0  # Adding 0 turns -0 into 0.


def midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Thresholds t with low <= t < high: halfway, to 15 digits if they suffice, so 0.1 and 0.2 give 0.15."""
    thresholds = np.empty(len(low))
    _fill_midpoints(np.array(low, np.float64), np.array(high, np.float64), thresholds)
    return thresholds


def through_the_day(low: np.ndarray, thresholds: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A test between the midnights `low` and `high` is shown as "up to a day", so it must hold all that day."""
    next_day = low + ((thresholds - low) // DAY + 1) * DAY
    return np.floor(np.nextafter(np.minimum(next_day, high), -np.inf))


def thresholds_between(
    table: RankedTable, column: np.ndarray, rows: np.ndarray, shares: np.ndarray | None = None
) -> np.ndarray:
    """Thresholds between the values of `rows[0]` and `rows[1]`: halfway, or at these shares of the way.

    NONE in the first gives NaN, and in the second infinity.
    """
    thresholds = np.where(rows[0] == NONE, np.nan, np.inf)
    (between,) = (rows[1] != NONE).nonzero()
    low, high = values_at(table.values, column[between], rows.take(between, axis=1))
    if shares is None:
        inside = midpoints(low, high)
    else:
        inside = low * (1 - shares[between]) + high * shares[between]
        inside = np.where((low <= inside) & (inside < high), inside, low) + 0.0
    if np.count_nonzero(table.columns["is_days"]):
        (days,) = table.columns["is_days"][column[between]].nonzero()
        inside[days] = through_the_day(low[days], inside[days], high[days])
    thresholds[between] = inside
    return thresholds


def _joined_records(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)  # Bytes copy much faster.


def _join(stores: list[Store], grafts: list[Graft]) -> tuple[Store, np.ndarray]:
    """The stores end to end, and for each node the one that was grown in its place."""
    stores = [trimmed(store) for store in stores]
    starts = [0, *accumulate(len(store.nodes) for store in stores)]
    grown_as = np.arange(starts[-1])
    if len(stores) == 1:
        return stores[0], grown_as
    for graft in grafts:
        grown_as[starts[graft.store] + graft.node] = starts[graft.grown_in] + graft.root
    n_levels = n_surrogates = 0
    for store, start in zip(stores, starts, strict=False):
        store.nodes["first_child"] += start
        store.nodes["level_start"] += n_levels
        if store.surrogates is not None:
            store.nodes["first_surrogate"] += n_surrogates
            store.surrogates["level_start"] += n_levels
            n_surrogates += len(store.surrogates)
        n_levels += len(store.levels)
    joined = stores[0]._replace(
        nodes=_joined_records([store.nodes for store in stores]),
        values=np.concatenate([store.values for store in stores]),
        levels=np.concatenate([store.levels for store in stores]),
    )
    if joined.surrogates is not None:
        joined = joined._replace(surrogates=_joined_records([store.surrogates for store in stores]))
    return joined, grown_as


def _levels_in_runs(levels: np.ndarray, first: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels and the branches of some tests, end to end."""
    picked = levels[np.repeat(first, lengths) + places_in_runs(lengths)]
    return (picked >> KEY_SHIFT).astype(np.int32), (picked & LOWER_HALF).astype(np.int32)


def _surrogates_of(table: RankedTable, store: Store, source: np.ndarray) -> Surrogates:
    counts = store.nodes["n_surrogates"][source]
    found = store.surrogates[np.repeat(store.nodes["first_surrogate"][source], counts) + places_in_runs(counts)]
    n_levels, column = found["n_levels"], found["column"].copy()
    threshold = thresholds_between(table, column, np.where(n_levels, NONE, [found["low_row"], found["high_row"]]))
    levels, branches = _levels_in_runs(store.levels, found["level_start"], n_levels)
    return Surrogates(
        start=starts_of(counts),
        tests=Tests(column, threshold, starts_of(n_levels), levels, branches),
        flipped=found["flipped"].copy(),
        agreement=found["agreement"].copy(),
        adjusted=found["adjusted"].copy(),
    )


def assemble(
    table: RankedTable, stores: list[Store], grafts: list[Graft], roots: list[int], at_random: bool = False
) -> Tree:
    """The trees under the `roots` of the first store, end to end. Thresholds lie halfway, or anywhere `at_random`."""
    store, grown_as = _join(stores, grafts)
    n = len(store.nodes) - len(grafts)
    arrays = _TreeArrays(
        source=np.empty(n, np.int64),
        n_children=np.empty(n, np.int32),
        column=np.empty(n, np.int32),
        rows_beside=np.empty((2, n), np.int32),
        missing=np.empty(n, np.int32),
        unlisted=np.empty(n, np.int32),
        missing_seen=np.empty(n, bool),
        weight=np.empty(n),
        impurity=np.empty(n),
        n_rows=np.empty(n, np.int64),
        level_start=np.empty(n + 1, np.int64),
    )
    _lay_out(store.nodes, grown_as, np.array(roots, np.int64), arrays)
    source, unlisted = arrays.source, arrays.unlisted
    # A uniform threshold is also uniform between the two values that it fell between, so it can be drawn anew.
    shares = next_random(scramble(store.nodes["seed"][source]))[1] if at_random else None
    threshold = thresholds_between(table, arrays.column, arrays.rows_beside, shares)
    levels = branches = np.empty(0, np.int32)
    if arrays.level_start[-1]:
        (tests,) = (unlisted != STOP).nonzero()
        first = store.nodes["level_start"][source[tests]]
        levels, branches = _levels_in_runs(store.levels, first, np.diff(arrays.level_start)[tests])
    has_surrogates = store.surrogates is not None
    return Tree(
        n_children=arrays.n_children,
        tests=Tests(arrays.column, threshold, arrays.level_start, levels, branches),
        missing=arrays.missing,
        unlisted=np.where(unlisted == STOP, unlisted, AS_MISSING) if has_surrogates else unlisted,
        missing_seen=arrays.missing_seen,
        value=store.values.take(source, axis=0),
        weight=arrays.weight,
        n_rows=arrays.n_rows,
        impurity=arrays.impurity,
        surrogates=_surrogates_of(table, store, source) if has_surrogates else None,
    )
