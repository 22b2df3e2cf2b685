"""Looking for a better tree than the greedy one.

Each of a node's best few splits is judged by the greedy subtree that grows below it: a rollout, as in Bertsekas,
Tsitsiklis and Wu, "Rollout algorithms for combinatorial optimization" (1997).
"""

import heapq
from functools import partial

import numpy as np

from hornbeam.growing.builders.binned.candidates import grafted, pruned, rows_by_branch
from hornbeam.growing.builders.binned.growth import grow
from hornbeam.growing.builders.binned.records import LEAF, BinnedLimits, BinnedRows, Candidate
from hornbeam.growing.builders.binned.splitting import NO_GAIN
from hornbeam.runtime.threads import map_on_threads

_RIVALS = 3
_MARGIN = 0.5  # in alphas: a rival that wins by less is mostly fitting noise
# Work is counted in additions, so that the result does not depend on the clock.
_WORK = 6e7
_WORK_A_CALL = 50_000
_WORK_WORTH_THREADS = 200_000


def look_ahead(data: BinnedRows, limits: BinnedLimits, alpha: float, threads: int) -> Candidate:
    """A tree that costs no more than the greedy one at this alpha. The largest nodes are reconsidered first."""
    rows = np.arange(len(data.bins))
    tree = grow(data, limits, rows, alpha).tree
    waiting = [(0, 0, 0, rows)]
    work = 0
    while waiting and work < _WORK:
        _, node, depth, rows = heapq.heappop(waiting)
        below = limits._replace(max_depth=limits.max_depth - depth)
        stump = grow(data, below._replace(max_depth=min(below.max_depth, 1)), rows, alpha)
        # The subtree of the best column is the one that the node has already.
        columns = np.argsort(-stump.root_gains, kind="stable")[1 : 1 + _RIVALS]
        rivals = map_on_threads(
            partial(grow, data, below, rows, alpha),
            columns[stump.root_gains[columns] > NO_GAIN].tolist(),
            threads if stump.work > _WORK_WORTH_THREADS else 1,
        )
        work += sum(grown.work + _WORK_A_CALL for grown in (stump, *rivals))
        best = min((rival.tree for rival in rivals), key=lambda rival: rival.nodes["subtree_cost"][0], default=None)
        if best is not None and best.nodes["subtree_cost"][0] < tree.nodes["subtree_cost"][node] - _MARGIN * alpha:
            tree = grafted(tree, {node: best})
        if tree.nodes["column"][node] != LEAF:
            for branch, own in enumerate(rows_by_branch(data, tree, node, rows)):
                heapq.heappush(waiting, (-len(own), int(tree.nodes["child"][node]) + branch, depth + 1, own))
    return pruned(tree, tree.nodes["column"] != LEAF)


def extended(data: BinnedRows, limits: BinnedLimits, tree: Candidate, alpha: float) -> Candidate:
    """The tree with each leaf grown further, at a lower alpha."""
    waiting = [(0, 0, np.arange(len(data.bins)))]
    subtrees = {}
    while waiting:
        node, depth, rows = waiting.pop()
        if tree.nodes["column"][node] == LEAF:
            subtrees[node] = grow(data, limits._replace(max_depth=limits.max_depth - depth), rows, alpha).tree
        else:
            for branch, own in enumerate(rows_by_branch(data, tree, node, rows)):
                waiting.append((int(tree.nodes["child"][node]) + branch, depth + 1, own))
    tree = grafted(tree, subtrees)
    return pruned(tree, tree.nodes["column"] != LEAF)
