"""From a candidate tree, on bins, to a Tree, on the table's values."""

import numpy as np

from hornbeam.growing.builders.binned.candidates import route
from hornbeam.growing.builders.binned.records import LEAF, BinnedRows, Candidate
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.objective import Objective
from hornbeam.model.criteria import ROWS, WEIGHT
from hornbeam.model.stack import starts_of
from hornbeam.model.tree import STOP, Tests, Tree

_FEW_LEVELS = 10


def as_tree(binning: Binning, objective: Objective, data: BinnedRows, candidate: Candidate) -> Tree:
    """A tree that divides the rows as a breadth-first candidate does, and answers with the means of their labels."""
    nodes = candidate.nodes
    leaves, totals = route(data, candidate)
    is_real = data.totals[:, ROWS] > 0
    seen_real = _bins_seen(candidate, data.bins[is_real], leaves[is_real])
    seen = seen_real | _bins_seen(candidate, data.bins[~is_real], leaves[~is_real])
    column = np.full(len(nodes), LEAF, np.int32)
    threshold = np.full(len(nodes), np.nan)
    missing, unlisted = np.full((2, len(nodes)), STOP, np.int32)
    missing_seen, n_levels = np.zeros(len(nodes), bool), np.zeros(len(nodes), np.int64)
    levels, level_branches = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for node in np.flatnonzero(nodes["column"] != LEAF).tolist():
        own, child, branches = binning.columns[nodes["column"][node]], nodes["child"][node], candidate.branches[node]
        column[node] = own.position
        missing_seen[node] = seen_real[node, own.n_bins]
        missing[node] = branches[own.n_bins]
        if own.level_bins is None:
            n_low = np.count_nonzero(branches[: own.n_bins] == 0)
            threshold[node] = own.edges[n_low - 1] if n_low < own.n_bins else np.inf
            continue
        (listed,) = ((own.level_bins >= 0) & seen[node, own.level_bins]).nonzero()
        ways = branches[own.level_bins[listed]]
        levels.append(listed.astype(np.int32))
        level_branches.append(ways.astype(np.int32))
        n_levels[node] = len(listed)
        # A new level follows the most rows. Among many, it joins the longer list, which then reads as "all others".
        heavier = int(totals[child, ROWS] <= totals[child + 1, ROWS])
        unlisted[node] = int(ways.mean() > 0.5) if len(listed) > _FEW_LEVELS else heavier
    return Tree(
        n_children=np.where(nodes["column"] == LEAF, 0, 2).astype(np.int32),
        tests=Tests(column, threshold, starts_of(n_levels), np.concatenate(levels), np.concatenate(level_branches)),
        missing=missing,
        unlisted=unlisted,
        missing_seen=missing_seen,
        value=objective.answers(totals),
        weight=totals[:, WEIGHT].copy(),
        n_rows=totals[:, ROWS].astype(np.int64),
        impurity=np.zeros(len(nodes)),
    )


def _bins_seen(candidate: Candidate, bins: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """By node, the bins of its column that arrive there."""
    seen, parent = np.zeros(candidate.branches.shape, bool), candidate.parent
    rows, nodes = np.arange(len(bins)), leaves
    while nodes.any():
        rows, nodes = rows[nodes > 0], parent[nodes[nodes > 0]]
        seen[nodes, bins[rows, candidate.nodes["column"][nodes]]] = True
    return seen
