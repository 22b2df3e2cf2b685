"""Kernels that take rows down trees.

A block of rows goes down one level at a time, and a row's next node is computed, not branched to. The processor can
then work on many rows at once, and has nothing to mispredict. This is the vectorised predication of Asadi, Lin and
de Vries, "Runtime optimizations for tree-based machine learning models" (2014).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.model.tree import AS_MISSING, SHARES, STOP, Surrogates, Tests
from hornbeam.runtime.jit import at, inlined, kernel, routine, wide

# All that the usual step needs, in a quarter of a cache line.
STEP = np.dtype([("threshold", np.float64), ("child", np.uint32), ("code", np.uint32)])

# A code is a column above these flags. A step at a leaf, or at a node that is to be answered in full, leads back to
# the same node.
_MISSING_LEFT, _LEAF, _IN_FULL = 1, 2, 4
_FLAG_BITS = 3

# A test on levels has a mask: one byte for each level's branch, and a last byte that serves all later levels.
MASK = np.dtype([("start", np.int64), ("last", np.float64)])
_MAX_LAST = 255

_UNLISTED = -4
_ROWS_POLLED = 8
_CELLS_LOOKED_THROUGH = 24  # for each row and tree; more would take longer than the simpler steps save
_NODE, _ORIGIN, _ROW = range(3)
BLOCK = 128


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    steps: np.ndarray  # STEP
    masks: np.ndarray  # uint8; empty if no node has one
    mask_of: np.ndarray  # MASK by node, if there are masks. Zeros lead to byte 0, which is always 0
    first_child: np.ndarray
    roots: np.ndarray
    tests: Tests
    missing: np.ndarray
    unlisted: np.ndarray
    surrogates: Surrogates  # with an empty `start` if there are none


def mask_bytes(tests: Tests) -> int:
    """Room for every mask that `fill_steps` may write."""
    if not len(tests.levels):
        return 0
    highest = tests.levels[tests.level_start[1:][np.diff(tests.level_start) > 0] - 1]
    return 1 + int((highest[highest < _MAX_LAST] + 2).sum())


@kernel
def fill_steps(routes: Routes, n_children: np.ndarray) -> None:
    tests, surrogate_start = routes.tests, routes.surrogates.start
    next_child, next_mask, tree = 0, 1, 0
    for node in range(len(n_children)):
        if tree < len(routes.roots) and node == routes.roots[tree]:
            tree += 1
            next_child = node + 1
        routes.first_child[node] = next_child
        next_child += n_children[node]
        step = routes.steps[node]
        step.child = node
        step.threshold = np.inf
        step.code = _MISSING_LEFT | (_IN_FULL if n_children[node] else _LEAF)
        has_surrogates = len(surrogate_start) > 0 and surrogate_start[node] < surrogate_start[node + 1]
        if n_children[node] != 2 or routes.missing[node] < 0 or has_surrogates:
            continue
        if np.isnan(tests.threshold[node]):
            start, end = tests.level_start[node], tests.level_start[node + 1]
            if routes.unlisted[node] < 0 or start == end or tests.levels[end - 1] >= _MAX_LAST:
                continue
            last = wide(tests.levels[end - 1]) + 1
            for level in range(last + 1):
                routes.masks[next_mask + level] = routes.unlisted[node]
            for i in range(start, end):
                routes.masks[next_mask + tests.levels[i]] = tests.level_branch[i]
            routes.mask_of[node].start = next_mask
            routes.mask_of[node].last = last
            next_mask += last + 1
        else:
            step.threshold = tests.threshold[node]
        step.child = routes.first_child[node]
        step.code = (tests.column[node] << _FLAG_BITS) | (0 if routes.missing[node] else _MISSING_LEFT)


@inlined
def _ask(tests: Tests, test: int, value: float) -> int:
    """A test's branch for a value: AS_MISSING if there is none, _UNLISTED for a level that it does not list."""
    if np.isnan(value):
        return AS_MISSING
    if not np.isnan(tests.threshold[at(test)]):
        return wide(value > tests.threshold[at(test)])
    first = tests.level_start[at(test)]
    size = tests.level_start[at(test + 1)] - first
    while size > 1:
        half = size >> 1
        first += half * (tests.levels[at(first + half)] <= value)
        size -= half
    return wide(tests.level_branch[at(first)]) if size and tests.levels[at(first)] == value else _UNLISTED


@inlined
def branch_in_full(routes: Routes, node: int, cells: np.ndarray, origin: int, column_step: int) -> int:
    """The branch, STOP or SHARES for the row whose cells begin at `origin`."""
    branch = _ask(routes.tests, node, cells[at(origin + routes.tests.column[at(node)] * column_step)])
    if branch == _UNLISTED:
        branch = routes.unlisted[at(node)]
    if branch != AS_MISSING:
        return branch
    surrogates = routes.surrogates
    if len(surrogates.start):
        for i in range(surrogates.start[node], surrogates.start[node + 1]):
            branch = _ask(surrogates.tests, i, cells[at(origin + surrogates.tests.column[i] * column_step)])
            if branch >= 0:
                return branch ^ surrogates.flipped[i]
    return routes.missing[at(node)]


@inlined
def _take_step(
    routes: Routes,
    cells: np.ndarray,
    column_step: int,
    moving: np.ndarray,
    n_moving: int,
    has_masks: bool,
    may_lack: bool,
) -> None:
    """Move each row down one level."""
    steps, masks, mask_of = routes.steps, routes.masks, routes.mask_of
    nodes, origins = moving[_NODE], moving[_ORIGIN]
    for i in range(n_moving):
        node = at(nodes[i])
        step = steps[node]
        value = cells[at(origins[i] + (step.code >> _FLAG_BITS) * column_step)]
        branch = wide(not value <= step.threshold)  # This takes one instruction less than `>`, and sends NaN right.
        if has_masks:  # Both kinds of test are done, and the one that is not the node's gives 0.
            mask = mask_of[node]
            level = value if value > 0.0 else 0.0
            branch |= masks[at(mask.start + wide(level if level < mask.last else mask.last))]
        if may_lack:
            branch -= wide(np.isnan(value)) & step.code
        nodes[i] = step.child + branch


@inlined
def _may_lack_values(cells: np.ndarray, n_walks: int) -> bool:
    """False only if no cell is NaN."""
    if len(cells) > _CELLS_LOOKED_THROUGH * n_walks:
        return True
    n_missing = 0
    for i in range(len(cells)):
        n_missing += np.isnan(cells[i])
    return n_missing > 0


@inlined
def _half_have_stopped(steps: np.ndarray, nodes: np.ndarray, n_moving: int) -> bool:
    """Judged by the first few rows."""
    n_polled, n_stopped = min(n_moving, _ROWS_POLLED), 0
    for i in range(n_polled):
        n_stopped += (steps[at(nodes[i])].code & (_LEAF | _IN_FULL)) != 0
    return 2 * n_stopped >= n_polled


@routine
def _descend_block(
    routes: Routes,
    root: int,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    may_lack: bool,
    n_rows: int,
    skipped: np.ndarray,
    ends: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Take steps. Whenever many rows have stopped, answer the tests that need it in full and drop finished rows."""
    steps = routes.steps
    nodes, origins, rows = moving[_NODE], moving[_ORIGIN], moving[_ROW]
    for row in range(n_rows):
        nodes[row] = root
        origins[row] = row * row_step
        rows[row] = row
    n_moving = n_rows
    if len(skipped):
        n_moving = 0
        for row in range(n_rows):
            ends[row] = -1
            origins[at(n_moving)] = row * row_step
            rows[at(n_moving)] = row
            n_moving += not skipped[row]  # Counted rather than branched on, here and below.
    while n_moving:
        # Constant flags make the compiler write a loop for each case, without the work that it does not need.
        if len(routes.masks) and may_lack:
            _take_step(routes, cells, column_step, moving, n_moving, True, True)
        elif len(routes.masks):
            _take_step(routes, cells, column_step, moving, n_moving, True, False)
        elif may_lack:
            _take_step(routes, cells, column_step, moving, n_moving, False, True)
        else:
            _take_step(routes, cells, column_step, moving, n_moving, False, False)
        if not _half_have_stopped(steps, nodes, n_moving):
            continue
        kept = 0
        for i in range(n_moving):
            node, origin, row = nodes[i], origins[i], rows[i]
            code = wide(steps[at(node)].code)
            while code & _IN_FULL:
                branch = branch_in_full(routes, node, cells, origin, column_step)
                code = _LEAF
                if branch >= 0:
                    node = routes.first_child[at(node)] + branch
                    code = wide(steps[at(node)].code)
            ends[at(row)] = node
            nodes[at(kept)] = node
            origins[at(kept)] = origin
            rows[at(kept)] = row
            kept += (code & _LEAF) == 0
        n_moving = kept


@inlined
def _add_ends(values: np.ndarray, ends: np.ndarray, has_skipped: bool, sums: np.ndarray) -> None:
    for k in range(sums.shape[1]):  # Outermost, since a loop of one or two turns costs more than its work.
        if has_skipped:
            for row in range(len(ends)):
                sums[row, k] += values[at(max(ends[row], 0)), k] * (ends[row] >= 0)
        else:
            for row in range(len(ends)):
                sums[row, k] += values[at(ends[row]), k]


@kernel
def descend(
    routes: Routes,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    skipped: np.ndarray,
    ends: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Find where each row ends in each tree, and add the `values` there to `sums`, if that has rows.

    `ends` has a row for each tree, or just one that the trees use in turn. `skipped` marks the rows that a tree
    leaves out, or is one empty row.
    """
    n_rows = ends.shape[1]
    may_lack = _may_lack_values(cells, n_rows * len(routes.roots))
    for tree in range(len(routes.roots)):
        for first in range(0, n_rows, BLOCK):
            size = min(BLOCK, n_rows - first)
            block = ends[min(tree, len(ends) - 1)][first:]
            root, left_out = routes.roots[tree], skipped[min(tree, len(skipped) - 1)][first:]
            _descend_block(
                routes, root, cells[first * row_step :], row_step, column_step, may_lack, size, left_out, block, moving
            )
            _add_ends(values, block[:size], len(left_out) > 0, sums[first:])


@kernel
def add_values(values: np.ndarray, ends: np.ndarray, root: int, sums: np.ndarray) -> None:
    """Add one tree's `values` to the `sums` of the rows that it did not skip. Its nodes are numbered from `root`."""
    for row in range(len(ends)):
        if ends[row] >= 0:
            source, target = values[at(ends[row] - root)], sums[row]
            for k in range(len(target)):
                target[k] += source[k]


@kernel
def mix_shares(
    routes: Routes,
    n_children: np.ndarray,
    weight: np.ndarray,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    values: np.ndarray,
    sums: np.ndarray,
    to_nodes: bool,
    waiting: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Follow rows that may go down several branches in part.

    Each part adds its share of its last node's `values` to its row's `sums`; or, with `to_nodes`, the reverse.
    """
    for row in range(len(values) if to_nodes else len(sums)):
        for root in routes.roots:
            waiting[0], shares[0] = root, 1.0
            n_waiting = 1
            while n_waiting:
                n_waiting -= 1
                node, share = waiting[n_waiting], shares[n_waiting]
                branch = STOP
                while n_children[node]:
                    branch = branch_in_full(routes, node, cells, row * row_step, column_step)
                    if branch < 0:
                        break
                    node = routes.first_child[node] + branch
                first = routes.first_child[node]
                total = 0.0
                if branch == SHARES:
                    for child in range(first, first + n_children[node]):
                        total += weight[child]
                if total > 0.0:
                    for child in range(first, first + n_children[node]):
                        if weight[child] > 0.0:
                            waiting[n_waiting] = child
                            shares[n_waiting] = share * weight[child] / total
                            n_waiting += 1
                else:
                    source, target = (row, node) if to_nodes else (node, row)
                    for k in range(values.shape[1]):
                        sums[target, k] += share * values[source, k]
