"""The figures of a tree's nodes, measured by sending rows through its tests."""

from dataclasses import replace

import numpy as np

from hornbeam.analysis.explaining.impurity import cost_of
from hornbeam.data.matrix import take_rows
from hornbeam.growing.sample import Sample
from hornbeam.model.criteria import Criterion
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import SHARES, STOP, Tree
from hornbeam.pruning.held_out import HeldOut, Loss, node_losses
from hornbeam.pruning.subtrees import prune_to

# A test that shares rows among its branches needs their weights even if no row arrives, so they keep a trace of them.
_TRACE = 1e-12


def measured(tree: Tree, sample: Sample, criterion: Criterion) -> Tree:
    """The tree with the value, weight, rows and impurity of a sample at each node. One without rows keeps its value."""
    values = sample.table.values
    columns = values if len(sample.rows) == sample.table.n_rows else take_rows(values, sample.rows)
    rows = HeldOut(columns, sample.target[sample.rows], sample.weights_or_ones)
    return _of_classes(tree, rows, criterion) if criterion.classifies else _of_numbers(tree, rows, criterion)


def _of_classes(tree: Tree, rows: HeldOut, criterion: Criterion) -> Tree:
    routed = _with_branch_shares(tree, rows)
    predictor = Predictor([routed])
    class_weights = tree.add_to_ancestors(predictor.class_weights_by_end(*rows, tree.value.shape[1]))
    n_rows = tree.add_to_ancestors(predictor.class_weights_by_end(rows.columns, np.zeros_like(rows.target), None, 1))
    weight = class_weights.sum(axis=1)
    has_rows = weight > 0
    value = tree.value.copy()
    value[has_rows] = class_weights[has_rows] / weight[has_rows, None]
    impurity = np.zeros(tree.n_nodes)
    (mixed,) = np.nonzero(np.count_nonzero(class_weights, axis=1) > 1)
    impurity[mixed] = [cost_of(value[node], criterion.code) for node in mixed]
    weight += _traces(tree, weight)
    return replace(tree, value=value, weight=weight, n_rows=np.ceil(n_rows[:, 0]).astype(np.int64), impurity=impurity)


def _with_branch_shares(tree: Tree, rows: HeldOut) -> Tree:
    """The tree with weights that share a row among branches as the rows that have a value are shared.

    Each level's shares depend on those above it, so they are found from the root down.
    """
    tested = np.unique(tree.tests.column[tree.missing == SHARES])
    incomplete = [column for column in tested if np.isnan(rows.columns[column]).any()]
    weight, no_classes = tree.weight.copy(), np.zeros_like(rows.target)
    for depth in np.unique(tree.node_depth[np.isin(tree.tests.column, incomplete)]):
        stopping = replace(tree, missing=np.where(tree.node_depth == depth, STOP, tree.missing), weight=weight)
        top = prune_to(stopping, tree.node_depth <= depth)
        known = Predictor([top]).class_weights_by_end(rows.columns, no_classes, rows.weights, 1)[:, 0]
        (children,) = np.nonzero(tree.node_depth == depth + 1)
        parents = tree.parent[children]
        children = children[np.bincount(parents, known[children])[parents] > 0]
        weight[children] = known[children]
    return replace(tree, weight=weight)


def _traces(tree: Tree, weight: np.ndarray) -> np.ndarray:
    is_stranded = (tree.missing == SHARES) & (np.bincount(tree.parent[1:], weight[1:], tree.n_nodes) == 0)
    (children,) = np.nonzero(np.append(False, is_stranded[tree.parent[1:]]))
    traces = np.zeros(tree.n_nodes)
    traces[children] = tree.weight[children] * (_TRACE * weight[0] / tree.weight[0])
    return traces


def _of_numbers(tree: Tree, rows: HeldOut, criterion: Criterion) -> Tree:
    criterion.check_target(rows.target)
    ends = Predictor([tree]).ends(rows.columns)[0]
    n_rows = tree.add_to_ancestors(np.bincount(ends, minlength=tree.n_nodes))
    weight = tree.add_to_ancestors(np.bincount(ends, rows.weights, tree.n_nodes))
    has_rows = n_rows > 0
    value = tree.value.copy()
    for output, target in enumerate(rows.target.T):
        if criterion.uses_medians:
            answers = _medians(tree, ends, target, rows.weights)
        else:
            lowest = target.min()  # Sums above it keep their digits, whatever the target's offset.
            sums = tree.add_to_ancestors(np.bincount(ends, rows.weights * (target - lowest), tree.n_nodes))
            answers = lowest + sums / np.where(has_rows, weight, 1.0)
        value[has_rows, output] = answers[has_rows]
    tree = replace(tree, value=value, weight=weight, n_rows=n_rows)
    losses = node_losses(tree, rows, Loss.of_numbers(criterion.name, rows.target.min(), rows.target.max()))
    return replace(tree, impurity=losses.as_leaf[:, 0] / np.where(has_rows, weight, 1.0) * losses.unit)


def _medians(tree: Tree, ends: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each node's weighted median. Where exactly half the weight lies on each side, it is midway between two rows."""
    by_target = np.argsort(target)
    node, target, weights = ends[by_target], target[by_target], weights[by_target]
    medians = np.zeros(tree.n_nodes)
    for depth in range(tree.depth, -1, -1):
        (rows,) = np.nonzero(tree.node_depth[node] == depth)
        rows = rows[np.argsort(node[rows], kind="stable")]
        nodes, first, sizes = np.unique(node[rows], return_index=True, return_counts=True)
        running = np.append(0.0, weights[rows].cumsum())
        middle = running[first] / 2 + running[first + sizes] / 2
        slack = 1e-9 * (middle - running[first])
        lower, upper = running[1:].searchsorted([middle - slack, middle + slack]).clip(first, first + sizes - 1)
        medians[nodes] = target[rows[lower]] / 2 + target[rows[upper]] / 2
        node[rows] = tree.parent[node[rows]]
    return medians
