"""Choosing each test anew for the subtrees that ended up below it.

This is Carreira-Perpiñán and Tavallali, "Alternating optimization of decision trees" (2018). With the leaves' answers
fixed, a row's *regret* is what it loses on branch 1 more than on branch 0. The best test puts the least regret on
branch 1, so one histogram of a single number finds it, with no logarithm in the scan.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.binned.candidates import leaf_of, partition, route
from hornbeam.growing.builders.binned.records import LEAF, BinnedLimits, BinnedRows, Candidate
from hornbeam.growing.builders.binned.splitting import FREE_BITS
from hornbeam.model.criteria import ENTROPY, ROWS, SUMS, WEIGHT, beats, tie_tolerance
from hornbeam.runtime.jit import at, kernel, routine, wide
from hornbeam.runtime.threads import checkpoint

_LEAST_SHARE = 1e-4  # A leaf may take in a class that it lacks, at a finite loss.
_DEEPEST_REFITTED = 32  # A pass takes time with the square of the rows' mean depth.


class _Workspace(NamedTuple):
    losses: np.ndarray  # (nodes, width): what one unit of each of a row's totals loses, if the row ends there
    means: np.ndarray  # by node: the mean target, or the share of the last class
    leaf_rows: np.ndarray  # by leaf: its real rows
    threshold_costs: np.ndarray  # by cell: the charge for a threshold just below that bin
    reuse_gain: float  # a threshold that a higher node has taken is charged minus this
    rows: np.ndarray
    spare_rows: np.ndarray
    spans: np.ndarray  # (nodes, 2): where a node's rows start and end
    leaves: np.ndarray  # (rows, 2): the leaf that each of the node's rows would reach by each branch
    regrets: np.ndarray  # by cell
    proposal: np.ndarray  # the branches of the best test so far


@routine
def _best_test(data: BinnedRows, space: _Workspace, column: int, least: float, tolerance: float) -> float:
    """The least regret of a test on this column. If that is below `least`, the test is written to the proposal."""
    first = data.first_cell[column]
    regrets = space.regrets[first : data.first_cell[column + 1]]
    missing = len(regrets) - 1
    best, first_high = np.inf, missing
    if data.is_category[column]:
        if missing > FREE_BITS + 1:
            return best  # To place each of many levels by its own regret would fit noise.
        best = 0.0
        for one in range(missing):
            best += min(regrets[one], 0.0)
    else:
        above = 0.0
        for one in range(missing - 1, 0, -1):
            above += regrets[one]
            if beats(best, above + space.threshold_costs[first + one], tolerance):
                best, first_high = above + space.threshold_costs[first + one], one
    best += min(regrets[missing], 0.0)
    if beats(least, best, tolerance):
        for one in range(len(regrets)):
            is_free = data.is_category[column] or one == missing
            space.proposal[one] = regrets[one] < 0.0 if is_free else one >= first_high
    return best


@routine
def _fill_regrets(data: BinnedRows, space: _Workspace, tree: Candidate, index: int, rows: np.ndarray) -> float:
    """Add up the regrets of a node's rows by cell. Returns the regret of its present test."""
    node, branches = tree.nodes[index], tree.branches[index]
    for cell in range(len(space.regrets)):
        space.regrets[cell] = 0.0
    present = 0.0
    for place in range(len(rows)):
        bins, totals = data.bins[at(rows[place])], data.totals[at(rows[place])]
        for branch in range(2):
            space.leaves[place, branch] = leaf_of(tree, node.child + branch, bins)
        first, second = space.losses[at(space.leaves[place, 0])], space.losses[at(space.leaves[place, 1])]
        regret = 0.0
        for k in range(WEIGHT, len(totals)):
            regret += totals[k] * (second[k] - first[k])
        present += regret * branches[bins[at(node.column)]]
        for column in range(len(bins)):
            space.regrets[at(data.first_cell[column] + bins[column])] += regret
    for one in range(1, data.first_cell[node.column + 1] - data.first_cell[node.column] - 1):
        if branches[one] > branches[one - 1]:
            present += space.threshold_costs[data.first_cell[node.column] + one]
    return present + node.penalty


@routine
def _move_rows(
    data: BinnedRows, space: _Workspace, tree: Candidate, index: int, rows: np.ndarray, column: int, sign: float
) -> float:
    """Count the real rows into the leaves that the proposal gives them, or with a `sign` of -1 back again.

    Returns the fewest rows that any leaf which loses some is left with.
    """
    fewest = np.inf
    for is_counted in range(2):
        for place in range(len(rows)):
            bins, count = data.bins[at(rows[place])], data.totals[at(rows[place]), ROWS]
            old, new = tree.branches[index, bins[tree.nodes[index].column]], space.proposal[bins[column]]
            if old != new and is_counted:
                fewest = min(fewest, space.leaf_rows[space.leaves[place, old]])
            elif old != new:
                space.leaf_rows[space.leaves[place, old]] -= sign * count
                space.leaf_rows[space.leaves[place, new]] += sign * count
    return fewest


@kernel
def _refit(data: BinnedRows, limits: BinnedLimits, space: _Workspace, tree: Candidate, keeps_columns: bool) -> None:
    for index in range(len(tree.nodes)):
        node, branches = tree.nodes[index], tree.branches[index]
        if node.column == LEAF:
            continue
        start, end = space.spans[index, 0], space.spans[index, 1]
        rows = space.rows[start:end]
        least = _fill_regrets(data, space, tree, index, rows)
        tolerance = tie_tolerance(abs(node.cost) + len(rows))
        rise = space.means[node.child + 1] - space.means[node.child]
        chosen = wide(LEAF)
        for column in range(len(data.is_category)):
            if (keeps_columns and column != node.column) or limits.directions[column] * rise < 0.0:
                continue
            regret = _best_test(data, space, column, least, tolerance)
            if beats(least, regret, tolerance):
                least, chosen = regret, column
        if chosen != LEAF:
            if _move_rows(data, space, tree, index, rows, chosen, 1.0) < limits.min_rows:
                _move_rows(data, space, tree, index, rows, chosen, -1.0)
            else:
                node.column = chosen
                node.penalty = 0.0
                for one in range(len(branches)):
                    branches[one] = space.proposal[one]
        first = data.first_cell[node.column]
        for one in range(1, data.first_cell[node.column + 1] - first - 1):
            if branches[one] > branches[one - 1] and not data.is_category[node.column]:
                space.threshold_costs[first + one] = -space.reuse_gain
        middle = start + partition(data.bins, node.column, branches, rows, space.spare_rows)
        for branch in range(2):
            space.spans[node.child + branch, 0] = middle if branch else start
            space.spans[node.child + branch, 1] = end if branch else middle


def unit_losses(criterion: int, values: np.ndarray) -> np.ndarray:
    """By node: what one unit of each of a row's totals loses against the node's answer.

    That is the log loss in bits, or the squared error less the row's own square.
    """
    losses = np.zeros((len(values), SUMS + values.shape[1]))
    if criterion == ENTROPY:
        losses[:, SUMS:] = -np.log2(np.maximum(values, _LEAST_SHARE))
    else:
        losses[:, WEIGHT] = values[:, 0] ** 2
        losses[:, SUMS] = -2 * values[:, 0]
    return losses


def refit(
    data: BinnedRows,
    limits: BinnedLimits,
    tree: Candidate,
    threshold_costs: np.ndarray | None = None,
    reuse_gain: float = 0.0,
) -> Candidate:
    """One pass from the root down. Every leaf keeps its least number of rows. The nodes' costs become out of date.

    With `threshold_costs`, each test keeps its column, and takes the threshold whose regret plus cost is least. One
    that a higher node has taken costs less than nothing, by `reuse_gain`.
    """
    checkpoint()
    totals = route(data, tree)[1]
    if totals[1:, ROWS].sum() > _DEEPEST_REFITTED * totals[0, ROWS]:
        return tree
    values = totals[:, SUMS:] / totals[:, WEIGHT, None]
    n_rows, n_cells = len(data.bins), data.first_cell[-1]
    space = _Workspace(
        losses=unit_losses(data.criterion, values),
        means=values[:, -1].copy(),
        leaf_rows=totals[:, ROWS].copy(),
        threshold_costs=np.zeros(n_cells) if threshold_costs is None else threshold_costs.copy(),
        reuse_gain=float(reuse_gain),
        rows=np.arange(n_rows),
        spare_rows=np.empty(n_rows, np.int64),
        spans=np.tile([0, n_rows], (len(totals), 1)),
        leaves=np.empty((n_rows, 2), np.int64),
        regrets=np.empty(n_cells),
        proposal=np.zeros(tree.branches.shape[1], np.uint8),
    )
    tree = Candidate(tree.nodes.copy(), tree.branches.copy())
    _refit(data, limits, space, tree, threshold_costs is not None)
    return tree
