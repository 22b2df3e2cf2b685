"""Proof that a model keeps the promises of tree.py, on which kernels rely without checking bounds.

Every check raises InputError with a clause that names the fault.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import InputError
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes, SeveralClassTargets
from hornbeam.model.stack import NODE_ARRAYS, SURROGATE_ARRAYS, Branching, Stack, groups_of, stacked
from hornbeam.model.tree import AS_MISSING, SHARES, STOP, Surrogates, TestKind, Tests, Tree
from hornbeam.runtime.threads import count_threads, map_on_threads

Result = TypeVar("Result")

MAX_TREES = 100_000
_SHARE_SUM_TOLERANCE = 1e-6


def require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(fault)


def validate_model(model: Model) -> None:
    map_checked_stacks(model, lambda position, stack: None)


def map_checked_stacks(model: Model, function: Callable[[int, Stack], Result]) -> list[Result]:
    """Checks a whole model, and calls `function` on each stack of its trees while that is at hand."""
    check_tree_count(len(model.trees))
    require(model.trees[0].value.ndim == 2, "the values are not a row for each node")
    width = model.trees[0].value.shape[1]
    check_answers(model, width)
    for tree in model.trees:
        _check_layout(tree, width)
    check_real_rows(model)
    checker = NodeChecker(model.schema, classifies=isinstance(model.outcome, Classes))
    groups = list(groups_of(model.trees))

    def visit(position: int) -> Result:
        stack = stacked(groups[position])
        check_branching(stack.branching)
        checker.check(stack)
        return function(position, stack)

    return map_on_threads(visit, range(len(groups)), count_threads(None))


def check_tree_count(n_trees: int) -> None:
    require(0 < n_trees <= MAX_TREES, f"it has {n_trees:,} trees, and a model has 1 to {MAX_TREES:,}")


def check_answers(model: Model, width: int) -> None:
    """The classes and costs, against the width of the trees' values."""
    require(width > 0, "the nodes have no values")
    outcome = model.outcome
    if isinstance(outcome, SeveralClassTargets):
        sizes = [len(labels) for labels in outcome.label_sets if labels.ndim == 1]
        require(len(sizes) > 1 and all(sizes) and sum(sizes) == width, "the targets do not match the values")
    if not isinstance(outcome, Classes):
        return
    require(outcome.labels.shape == (width,), "the classes do not match the nodes' values")
    require(len(set(outcome.labels.tolist())) == width, "a class is repeated")
    if outcome.costs is not None:
        _check_array("costs", outcome.costs, np.float64, (width, width))
        require(np.isfinite(outcome.costs).all(), "a cost is not finite")
    if outcome.event is not None:
        require(type(outcome.event) is int and 0 <= outcome.event < width, "its event is none of its classes")
    if outcome.cutoff is not None:
        require(outcome.event is not None and width > 1, "it has a cut-off but no event and other class")
        require(isinstance(outcome.cutoff, float) and 0 <= outcome.cutoff <= 1, "its cut-off is no probability")


def check_real_rows(model: Model) -> None:
    n_classes, largest = model.width if model.classifies else 1, np.finfo(float).max
    for tree in model.trees:
        if tree.counts is not None:
            cells, rows, own_classes = tree.counts
            _check_array("cells", cells, np.int64, rows.shape[:1])
            _check_array("rows", rows, np.float64, cells.shape)
            are_in_order = len(cells) and (cells[1:] > cells[:-1]).all()
            are_in_tree = own_classes == n_classes and _within(cells, 0, tree.n_nodes * n_classes - 1)
            require(are_in_order and are_in_tree, "its row counts do not match the nodes")
            require(_within(rows, 0, 2**53), "a row count is negative or too large")
        if tree.moments is not None:
            for array in tree.moments:
                _check_array("moments", array, np.float64, (tree.n_nodes,))
            has_mean = _within(tree.moments.mean, -largest, largest)
            require(has_mean and _within(tree.moments.sd, 0, np.inf), "a node's mean or spread is not a number")
    if (weights := model.findings.class_weights) is not None:
        require(
            weights.shape == model.trees[0].value.shape and _within(weights, 0, largest),
            "its class weights are damaged",
        )


def check_branching(branching: Branching) -> None:
    """Every node but a root has one parent, which comes before it in the same tree."""
    inner, n_children = branching.inner, branching.n_children
    require((n_children[inner] >= 2).all(), "a test has fewer than two branches")
    children = np.add.reduceat(n_children, branching.roots, dtype=np.int64)
    require((children == branching.sizes - 1).all(), "a tree's branches do not match its nodes")
    require((branching.first_child[inner] > inner).all(), "a node comes before its parent")


class NodeChecker:
    """Checks what the nodes hold, once their layout and branching are known to be sound."""

    def __init__(self, schema: Schema, *, classifies: bool) -> None:
        self._classifies = classifies
        columns = schema.columns
        # A finite threshold lies in [floor, ceiling), where both of its sides hold a value.
        floor = {Kind.BOOLEAN: 0.0, Kind.ORDERED: 0.0, Kind.CATEGORY: np.inf}
        self._floor = np.array([floor.get(column.kind, -np.finfo(float).max) for column in columns])
        self._ceiling = np.array(
            [{Kind.BOOLEAN: 1, Kind.ORDERED: len(c.levels) - 1}.get(c.kind, np.inf) for c in columns], float
        )
        self._testable = np.array([column.kind is not Kind.IDENTIFIER for column in columns], bool)
        self._n_levels = np.array([len(c.levels) if c.kind is Kind.CATEGORY else 0 for c in columns], np.int64)

    def check(self, stack: Stack) -> None:
        nodes, inner = stack.nodes, stack.branching.inner
        at_leaf = nodes.n_children == 0
        by_level = nodes.tests.level_start[1:] != nodes.tests.level_start[:-1]
        require(not (at_leaf & (by_level | (nodes.tests.column != -1))).any(), "a leaf has a test")
        self._check_tests(nodes.tests, inner, nodes.n_children)
        _check_rules(nodes, at_leaf, by_level)
        self._check_numbers(nodes)
        require((nodes.weight[stack.branching.roots] > 0).all(), "a tree has no weight")
        _check_shares_rule(stack)
        if nodes.surrogates:
            self._check_surrogates(nodes.surrogates, nodes)

    def _check_tests(self, tests: Tests, used: np.ndarray, n_branches: np.ndarray) -> None:
        column, threshold, kinds = tests.column[used].astype(np.intp), tests.threshold[used], tests.kinds[used]
        require(_within(column, 0, len(self._testable) - 1), "a test names a column that does not exist")
        require(self._testable[column].all(), "a test reads an identifier column")
        by_level = (tests.level_start[1:] != tests.level_start[:-1])[used]
        require(((kinds == TestKind.LEVEL_SET) == by_level).all(), "a test needs either a threshold or levels")
        require((by_level | (n_branches[used] == 2)).all(), "a threshold test has more than two branches")
        suits = (threshold >= self._floor[column]) & (threshold < self._ceiling[column])
        require((suits | (kinds != TestKind.THRESHOLD)).all(), "a threshold does not suit its column")
        if len(tests.levels):
            owner = np.repeat(np.arange(len(tests.column)), np.diff(tests.level_start))
            codes, branch = tests.levels, tests.level_branch
            known = (codes >= 0) & (codes < self._n_levels[tests.column[owner]])
            require(known.all(), "a test lists a level that its column does not have")
            ascending = (codes[1:] > codes[:-1]) | (owner[1:] != owner[:-1])
            require(ascending.all(), "a test's levels are out of order")
            require(((branch >= 0) & (branch < n_branches[owner])).all(), "a level leads to no branch")

    def _check_numbers(self, nodes: Tree) -> None:
        largest = np.finfo(float).max
        require(_within(nodes.weight, 0, largest), "a node's weight is negative or not finite")
        require(nodes.n_rows.min() >= 0, "a node's number of rows is negative")
        # The variance of finite targets may overflow, so infinity is legal here.
        require(_within(nodes.impurity, -largest, np.inf), "a node's impurity is not a number")
        require(_within(nodes.value, -largest, largest), "a node's value is not finite")
        if self._classifies:
            sums = np.einsum("ij->i", nodes.value)
            whole = _within(sums, 1 - _SHARE_SUM_TOLERANCE, 1 + _SHARE_SUM_TOLERANCE)
            require(whole and nodes.value.min() >= 0, "a node's class shares do not make a whole")

    def _check_surrogates(self, surrogates: Surrogates, nodes: Tree) -> None:
        needless = (nodes.n_children != 2) | (nodes.tests.kinds == TestKind.IS_MISSING)
        require(not np.diff(surrogates.start)[needless].any(), "a node that takes no surrogate has one")
        count = len(surrogates.flipped)
        self._check_tests(surrogates.tests, np.arange(count), np.full(count, 2))
        finite = np.isfinite(surrogates.agreement) & np.isfinite(surrogates.adjusted)
        require(finite.all(), "a surrogate's agreement is not finite")


def _within(numbers: np.ndarray, least: Any, most: Any) -> bool:
    """False if any is NaN."""
    return numbers.size == 0 or bool(least <= numbers.min() and numbers.max() <= most)


def _check_rules(nodes: Tree, at_leaf: np.ndarray, by_level: np.ndarray) -> None:
    missing, unlisted, n_children = nodes.missing, nodes.unlisted, nodes.n_children
    known = ((missing >= 0) & (missing < n_children)) | (missing == STOP) | ((missing == SHARES) & ~at_leaf)
    require(known.all(), "a node has an unknown rule for missing values")
    contrary = (nodes.tests.kinds == TestKind.IS_MISSING) & (missing != 1)
    require(not contrary.any(), "a test for missing values sends them the wrong way")
    known = ((unlisted >= 0) & (unlisted < n_children)) | (unlisted == AS_MISSING)
    require(((known & by_level) | (unlisted == STOP)).all(), "a node has an unknown rule for unlisted levels")


def _check_shares_rule(stack: Stack) -> None:
    nodes = stack.nodes
    sharing = np.flatnonzero(nodes.missing == SHARES)
    if len(sharing):
        first = stack.branching.first_child[sharing]
        bounds = np.column_stack((first, first + nodes.n_children[sharing])).ravel()
        with np.errstate(over="ignore"):
            totals = np.add.reduceat(np.append(nodes.weight, 0), bounds)[::2]
        require(((totals > 0) & (totals < np.inf)).all(), "a node shares rows among branches of no weight")


def _check_layout(tree: Tree, width: int) -> None:
    n_nodes = tree.n_nodes
    require(n_nodes > 0, "a tree has no nodes")
    for name, dtype in NODE_ARRAYS.items():
        _check_array(name, getattr(tree, name), dtype, (n_nodes, width) if name == "value" else (n_nodes,))
    _check_tests_layout(tree.tests, n_nodes)
    if tree.surrogates:
        count = _checked_total("start", tree.surrogates.start, n_nodes)
        for name, dtype in SURROGATE_ARRAYS.items():
            _check_array(name, getattr(tree.surrogates, name), dtype, (count,))
        _check_tests_layout(tree.surrogates.tests, count)


def _check_tests_layout(tests: Tests, count: int) -> None:
    _check_array("column", tests.column, np.int32, (count,))
    _check_array("threshold", tests.threshold, np.float64, (count,))
    n_levels = _checked_total("level_start", tests.level_start, count)
    _check_array("levels", tests.levels, np.int32, (n_levels,))
    _check_array("level_branch", tests.level_branch, np.int32, (n_levels,))


def _checked_total(name: str, starts: np.ndarray, count: int) -> int:
    _check_array(name, starts, np.int64, (count + 1,))
    require(starts[0] == 0 and (starts[1:] >= starts[:-1]).all(), f"{name} does not rise from 0")
    return int(starts[-1])


def _check_array(name: str, array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype or array.shape != shape:
        raise InputError(f"{name} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
