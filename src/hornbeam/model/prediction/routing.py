"""Kernels that take rows down trees."""

from typing import NamedTuple

import numpy as np

from hornbeam.model.tree import AS_MISSING, SHARES, STOP, Surrogates, Tests
from hornbeam.runtime.jit import at, inlined, kernel, routine, wide

# All that the usual step needs, in a quarter of a cache line.
STEP = np.dtype([("threshold", np.float64), ("child", np.uint32), ("code", np.uint32)])

# A code is a column above these flags. A step at a leaf, or at a node marked _IN_FULL, leads back to itself.
_LEAF_FLAG_BIT, _MASK_FLAG_BIT, _FLAG_BITS = 1, 2, 4
_MISSING_RIGHT, _LEAF, _BY_MASK, _IN_FULL = 1, 1 << _LEAF_FLAG_BIT, 1 << _MASK_FLAG_BIT, 8

# With _BY_MASK, each level's branch is a byte of `Routes.masks`, and one more serves all later levels. The
# threshold is then a NaN whose spare bits say where those bytes start, and which serves the later levels.
_NAN = 0x7FF8 << 48
_LATER_BITS = 8
_MAX_LATER = (1 << _LATER_BITS) - 1
_MAX_MASK_BYTES = (1 << 40) - 1
_WHOLE = 2.0**52  # Adding this leaves a small whole number in a float's low bits.

_UNLISTED = -4
_STEPS_A_ROUND = 4
_NODE, _ORIGIN, _ROW = range(3)
BLOCK = 256


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    steps: np.ndarray  # STEP
    masks: np.ndarray  # uint8; empty if no node has one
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
    return 1 + int((highest[highest < _MAX_LATER] + 2).sum())


@kernel
def fill_steps(routes: Routes, n_children: np.ndarray) -> None:
    tests, stand_ins = routes.tests, routes.surrogates.start
    next_child, next_mask, tree = 0, 1, 0
    for node in range(len(n_children)):
        if tree < len(routes.roots) and node == routes.roots[tree]:
            tree += 1
            next_child = node + 1
        step = routes.steps[node]
        routes.first_child[node] = next_child
        step.child, step.threshold, step.code = node, np.inf, _IN_FULL if n_children[node] else _LEAF
        next_child += n_children[node]
        if (
            n_children[node] != 2
            or routes.missing[node] < 0
            or (len(stand_ins) and stand_ins[node] < stand_ins[node + 1])
        ):
            continue
        threshold, flags = tests.threshold[node], routes.missing[node] * _MISSING_RIGHT
        if np.isnan(threshold):
            first, last = tests.level_start[node], tests.level_start[node + 1]
            if routes.unlisted[node] < 0 or last == first or tests.levels[last - 1] >= _MAX_LATER:
                continue
            later = wide(tests.levels[last - 1]) + 1
            for level in range(later + 1):
                routes.masks[next_mask + level] = routes.unlisted[node]
            for i in range(first, last):
                routes.masks[next_mask + tests.levels[i]] = tests.level_branch[i]
            threshold, flags = wide(_NAN | next_mask << _LATER_BITS | later).view(np.float64), flags | _BY_MASK
            next_mask += later + 1
        step.child, step.threshold, step.code = next_child - 2, threshold, tests.column[node] << _FLAG_BITS | flags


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


@routine
def _take_steps(
    steps: np.ndarray, masks: np.ndarray, cells: np.ndarray, column_step: int, moving: np.ndarray, n: int
) -> None:
    """Move rows down some levels together: they do not wait for each other, and there is no branch to mispredict."""
    nodes, origins = moving[_NODE], moving[_ORIGIN]
    for _ in range(_STEPS_A_ROUND):
        if len(masks) == 0:
            for i in range(n):
                step = steps[at(nodes[i])]
                value = cells[at(origins[i] + (step.code >> _FLAG_BITS) * column_step)]
                nodes[i] = step.child + (wide(value > step.threshold) | wide(np.isnan(value)) & step.code)
            continue
        for i in range(n):  # Do both kinds of test. A mask is a NaN as a threshold, and byte 0 is no mask's.
            step = steps[at(nodes[i])]
            value = cells[at(origins[i] + (step.code >> _FLAG_BITS) * column_step)]
            mask = np.float64(step.threshold).view(np.int64) * (wide(step.code) >> _MASK_FLAG_BIT & 1)
            level = min(at(np.float64(value + _WHOLE).view(np.int64) & 0xFFFFFFFF), at(mask & _MAX_LATER))
            by_mask = masks[at((mask >> _LATER_BITS & _MAX_MASK_BYTES) + wide(level))]
            is_missing = wide(np.isnan(value))
            nodes[i] = step.child + (wide(value > step.threshold) | by_mask & ~is_missing | is_missing & step.code)


@routine
def _descend_block(
    routes: Routes,
    root: int,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    n_rows: int,
    skipped: np.ndarray,
    ends: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Take rounds of steps. Between rounds, answer the tests that need it in full, and drop the finished rows."""
    n_moving = 0
    for row in range(n_rows):
        moving[_NODE, at(n_moving)], moving[_ORIGIN, at(n_moving)], moving[_ROW, at(n_moving)] = (
            root,
            row * row_step,
            row,
        )
        ends[row] = -1
        n_moving += len(skipped) == 0 or not skipped[row]
    while n_moving:
        _take_steps(routes.steps, routes.masks, cells, column_step, moving, n_moving)
        kept = 0
        for i in range(n_moving):
            node, origin, row = moving[_NODE, i], moving[_ORIGIN, i], moving[_ROW, i]
            code = wide(routes.steps[at(node)].code)
            while code & _IN_FULL:
                branch = branch_in_full(routes, node, cells, origin, column_step)
                code = _LEAF
                if branch >= 0:
                    node = routes.first_child[at(node)] + branch
                    code = wide(routes.steps[at(node)].code)
            ends[at(row)] = node
            moving[_NODE, at(kept)], moving[_ORIGIN, at(kept)], moving[_ROW, at(kept)] = node, origin, row
            kept += 1 - (code >> _LEAF_FLAG_BIT & 1)
        n_moving = kept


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
    for tree in range(len(routes.roots)):
        for first in range(0, n_rows, BLOCK):
            size = min(BLOCK, n_rows - first)
            block = ends[min(tree, len(ends) - 1)][first:]
            root, left_out = routes.roots[tree], skipped[min(tree, len(skipped) - 1)][first:]
            _descend_block(
                routes, root, cells[first * row_step :], row_step, column_step, size, left_out, block, moving
            )
            for k in range(sums.shape[1]):  # Outermost, since a loop of one or two turns costs more than its work.
                for row in range(size):
                    sums[at(first + row), k] += values[at(max(block[row], 0)), k] * (block[row] >= 0)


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
