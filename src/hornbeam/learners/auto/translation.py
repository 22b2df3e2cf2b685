"""From a draft, in codes, to the tests of a Tree, in the table's values."""

import numpy as np

from hornbeam.growing.builders.assembly import thresholds_between
from hornbeam.growing.records import NONE
from hornbeam.learners.auto.grid import Grid
from hornbeam.learners.auto.records import LEAF, REAL, WEIGHT, Draft, Pool
from hornbeam.learners.auto.tidying import Tidy, node_sums, tidy
from hornbeam.model.stack import starts_of
from hornbeam.model.tree import STOP, Tests, Tree
from hornbeam.runtime.jit import at, kernel

_BY_ANY_ROW, _BY_REAL_ROW = 1, 3


@kernel
def _mark_codes(pool: Pool, draft: Draft, seen: np.ndarray) -> None:
    """Mark, at each node, the codes of its column that arrive there."""
    for row in range(len(pool.codes)):
        index, mark = 0, _BY_REAL_ROW if pool.sums[row, REAL] else _BY_ANY_ROW
        while draft.nodes[at(index)].column != LEAF:
            code = pool.codes[row, at(draft.nodes[at(index)].column)]
            seen[at(index), code] |= mark
            index = draft.nodes[at(index)].child + draft.branches[at(index), code]


def as_tree(grid: Grid, pool: Pool, found: Tidy) -> Tree:
    """A tree that parts the pool as the draft does, with the pool's values and the real rows' weights."""
    draft, sums = tidy(pool, _missing_second(grid, pool, found.draft), 0.0)
    nodes, branches = draft
    n_nodes, n_real = len(nodes), len(grid.codes)
    real = node_sums(pool._replace(codes=pool.codes[:n_real], sums=pool.sums[:n_real]), draft)
    weight = real[:, WEIGHT:].sum(axis=1) if pool.classifies else real[:, WEIGHT]
    seen = np.zeros_like(branches)
    _mark_codes(pool, draft, seen)
    column, missing, unlisted = (np.full(n_nodes, fill, np.int32) for fill in (NONE, STOP, STOP))
    missing_seen, borders, n_levels = np.zeros(n_nodes, bool), np.full((2, n_nodes), NONE), np.zeros(n_nodes, np.int64)
    levels, level_branches = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for index in np.flatnonzero(nodes["column"] != LEAF).tolist():
        coding, child = grid.codings[nodes["column"][index]], nodes["child"][index]
        marks, branch = seen[index, : coding.n_codes + 1], branches[index]
        # What training never saw here follows the greater weight, as in CART.
        heavier = int(weight[child] <= weight[child + 1])
        column[index], missing_seen[index] = coding.position, marks[-1] == _BY_REAL_ROW
        missing[index] = branch[coding.n_codes] if marks[-1] else heavier
        if coding.is_category:
            (listed,) = marks[coding.highest].nonzero()
            levels.append(coding.lowest[listed].astype(np.int32))
            level_branches.append(branch[coding.highest[listed]].astype(np.int32))
            unlisted[index], n_levels[index] = heavier, len(listed)
        else:
            (codes,) = marks[:-1].nonzero()
            n_low = np.count_nonzero(branch[codes] == 0)
            borders[0, index] = coding.highest[codes[n_low - 1]]
            borders[1, index] = coding.lowest[codes[n_low]] if n_low < len(codes) else NONE
    threshold = thresholds_between(grid.table, column, borders)
    moments = sums[:, WEIGHT if pool.classifies else -1 :]
    return Tree(
        n_children=(2 * (nodes["column"] != LEAF)).astype(np.int32),
        tests=Tests(column, threshold, starts_of(n_levels), np.concatenate(levels), np.concatenate(level_branches)),
        missing=missing,
        unlisted=unlisted,
        missing_seen=missing_seen,
        value=moments / (moments.sum(axis=1) if pool.classifies else sums[:, WEIGHT])[:, None],
        weight=weight,
        n_rows=sums[:, REAL].astype(np.int64),
        impurity=np.zeros(n_nodes),
    )


def _missing_second(grid: Grid, pool: Pool, draft: Draft) -> Draft:
    """The draft with "is missing" on branch 1 wherever that is all a test asks, as a Tree requires."""
    nodes, branches = draft.nodes.copy(), draft.branches.copy()
    seen = np.zeros_like(branches)
    _mark_codes(pool, draft, seen)
    for index in np.flatnonzero(nodes["column"] != LEAF)[::-1].tolist():
        coding, child = grid.codings[nodes["column"][index]], nodes["child"][index]
        if not coding.is_category and branches[index, seen[index, : coding.n_codes].nonzero()[0]].all():
            branches[index] ^= 1
            for part in (nodes, branches):
                part[[child, child + 1]] = part[[child + 1, child]]
    return Draft(nodes, branches)
