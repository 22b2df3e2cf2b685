"""Kernels that take rows down trees."""

from typing import NamedTuple

import numpy as np

from hornbeam.jit import at, inlined, kernel, routine, wide
from hornbeam.model.tree import AS_MISSING, SHARES, STOP, Surrogates, Tests

# All that the usual step needs, in a quarter of a cache line.
STEP = np.dtype([("threshold", np.float64), ("child", np.uint32), ("code", np.uint32)])

# A code is a column above these flags.
_MISSING_RIGHT, _LEAF, _BY_MASK, _IN_FULL = 1, 2, 4, 8
_FLAG_BITS = 4
# With _BY_MASK, the threshold's bits are the branches of the first levels; the last bit serves all others.
_LAST_BIT = 63
_UNLISTED = -4
BLOCK = 256


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    steps: np.ndarray  # STEP
    roots: np.ndarray
    tests: Tests
    missing: np.ndarray
    unlisted: np.ndarray
    surrogates: Surrogates  # with an empty `start` if there are none


@kernel
def fill_steps(routes: Routes, n_children: np.ndarray) -> None:
    tests = routes.tests
    next_child = tree = 0
    for node in range(len(n_children)):
        if tree < len(routes.roots) and node == routes.roots[tree]:
            tree += 1
            next_child = node + 1
        step = routes.steps[node]
        step.child, step.threshold = next_child, tests.threshold[node]
        next_child += n_children[node]
        first, last = tests.level_start[node], tests.level_start[node + 1]
        has_surrogates = (
            len(routes.surrogates.start) and routes.surrogates.start[node] < routes.surrogates.start[node + 1]
        )
        flags = wide(routes.missing[node] == 1)
        if n_children[node] == 0:
            step.child, step.threshold, step.code = node, np.inf, _LEAF
            continue
        if n_children[node] != 2 or routes.missing[node] < 0 or has_surrogates:
            flags = _IN_FULL
        elif np.isnan(step.threshold):
            if routes.unlisted[node] < 0 or (last > first and tests.levels[last - 1] >= _LAST_BIT):
                flags = _IN_FULL
            else:
                mask = -wide(routes.unlisted[node])
                for i in range(first, last):
                    mask = mask & ~(1 << tests.levels[i]) | wide(tests.level_branch[i]) << tests.levels[i]
                step.threshold = wide(mask).view(np.float64)
                flags |= _BY_MASK
        step.code = tests.column[node] << _FLAG_BITS | flags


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
def _branch_in_full(routes: Routes, node: int, cells: np.ndarray, origin: int, column_step: int) -> int:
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


@routine
def _descend_block(
    routes: Routes,
    root: int,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    n_rows: int,
    ends: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Move all rows one level at a time: their steps do not wait for each other, and none is a branch to mispredict."""
    steps = routes.steps
    for row in range(n_rows):
        moving[row] = root << 32 | row
    n_moving = n_rows
    while n_moving:
        kept = 0
        for i in range(n_moving):
            node, row = moving[i] >> 32, moving[i] & 0xFFFFFFFF
            step = steps[at(node)]
            code = wide(step.code)
            value = cells[at(row * row_step + (code >> _FLAG_BITS) * column_step)]
            branch = wide(value > step.threshold) | wide(np.isnan(value)) & code
            if code & (_BY_MASK | _IN_FULL):
                if code & _IN_FULL:
                    branch = _branch_in_full(routes, node, cells, row * row_step, column_step)
                    if branch < 0:
                        ends[row] = node
                        continue
                elif not np.isnan(value):
                    branch = np.float64(step.threshold).view(np.int64) >> int(min(value, _LAST_BIT)) & 1
            ends[row] = node
            moving[at(kept)] = (step.child + branch) << 32 | row
            kept += not code & _LEAF
        n_moving = kept


@kernel
def descend(
    routes: Routes,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    ends: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Find where each row ends in each tree, and add the `values` there to `sums`, if that has rows.

    `ends` has a row for each tree, or just one that the trees use in turn.
    """
    n_rows = ends.shape[1]
    for tree in range(len(routes.roots)):
        for first in range(0, n_rows, BLOCK):
            size = min(BLOCK, n_rows - first)
            block = ends[min(tree, len(ends) - 1)][first:]
            root = routes.roots[tree]
            _descend_block(routes, root, cells[first * row_step :], row_step, column_step, size, block, moving)
            for row in range(size if len(sums) else 0):
                for k in range(values.shape[1]):
                    sums[at(first + row), k] += values[at(block[row]), k]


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
                    branch = _branch_in_full(routes, node, cells, row * row_step, column_step)
                    if branch < 0:
                        break
                    node = routes.steps[node].child + branch
                first = wide(routes.steps[node].child)
                total = 0.0
                for child in range(first, first + n_children[node] * (branch == SHARES)):
                    total += weight[child]
                if total > 0.0:
                    for child in range(first, first + n_children[node]):
                        waiting[n_waiting], shares[n_waiting] = child, share * weight[child] / total
                        n_waiting += weight[child] > 0.0
                else:
                    source, target = (row, node) if to_nodes else (node, row)
                    for k in range(values.shape[1]):
                        sums[target, k] += share * values[source, k]
