"""A tree's figures: counts from the real rows alone, and answers that also heed the teacher."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hornbeam.data.matrix import take_rows
from hornbeam.growing.sample import Sample
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import cut

_PARENT_ROWS = 1.0  # A parent's probabilities count as this many rows in each child.
_LEAD = 1e-6
_ROWS_THAT_BOUND = 3  # Fewer say too little about the range of a leaf.


def _levels(tree: Tree) -> list[np.ndarray]:
    """The nodes at each depth below the root."""
    starts = np.searchsorted(tree.node_depth, np.arange(1, tree.depth + 2))
    return [np.arange(*bounds) for bounds in pairwise(starts)]


def _passed_up(tree: Tree, amounts: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
    """Leaves' amounts, combined into their ancestors in place."""
    for level in reversed(_levels(tree)):
        amounts[tree.parent[level[::2]]] = combine(amounts[level[::2]], amounts[level[1::2]])
    return amounts


def _ends(tree: Tree, sample: Sample) -> np.ndarray:
    values = sample.table.values
    return Predictor([tree]).ends(
        values if len(sample.rows) == sample.table.n_rows else take_rows(values, sample.rows)
    )[0]


def _merged(tree: Tree, answers: np.ndarray) -> tuple[Tree, np.ndarray]:
    """The tree without the splits under which all leaves give one answer, and which nodes it keeps."""
    splits = _passed_up(tree, answers.copy(), np.minimum) < _passed_up(tree, answers.copy(), np.maximum)
    return cut(tree, splits), np.append(True, splits[tree.parent[1:]])


def finish_classes(tree: Tree, sample: Sample) -> tuple[Tree, np.ndarray]:
    """The tree with smoothed probabilities, and each node's real weight in each class."""
    cells = _ends(tree, sample) * sample.width + sample.target[sample.rows]
    counts = np.bincount(cells, sample.weights_or_ones, tree.n_nodes * sample.width).reshape(tree.n_nodes, -1)
    weight = _passed_up(tree, counts).sum(axis=1)
    shares, value = counts / weight[:, None], tree.value.copy()
    value[0] = shares[0]
    for level in _levels(tree):
        doubt = (_PARENT_ROWS / (tree.n_rows[level] + _PARENT_ROWS))[:, None]
        value[level] += doubt * (value[tree.parent[level]] - value[level])
    impurity = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1) + 0.0
    tree = replace(tree, value=_not_outvoted(value, shares), weight=weight, impurity=impurity)
    while True:  # A merged node may answer otherwise than its leaves did, where their own rows were tied.
        tree, kept = _merged(tree, tree.value.argmax(axis=1))
        counts = counts[kept]
        if kept.all():
            return tree, counts


def _not_outvoted(value: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Probabilities, moved toward the real majority just far enough for it to lead."""
    nodes = np.arange(len(value))
    winner = np.where(shares == shares.max(axis=1, keepdims=True), value, -1).argmax(axis=1)
    behind = value.max(axis=1) - value[nodes, winner]
    value[nodes, winner] += np.where(value.argmax(axis=1) == winner, 0, behind + _LEAD)
    return value / value.sum(axis=1, keepdims=True)


def finish_numbers(tree: Tree, sample: Sample) -> Tree:
    """The tree with the variance of each node's real rows, and answers within their range."""
    ends, target, weights = _ends(tree, sample), sample.target[sample.rows, 0], sample.weights_or_ones
    low, high = np.full(tree.n_nodes, np.inf), np.full(tree.n_nodes, -np.inf)
    np.minimum.at(low, ends, target)
    np.maximum.at(high, ends, target)
    low, high = _passed_up(tree, low, np.minimum), _passed_up(tree, high, np.maximum)
    weight = _passed_up(tree, np.bincount(ends, weights, tree.n_nodes))
    parts = weights / weight[ends]
    mean = np.bincount(ends, parts * target, tree.n_nodes).clip(low, high)
    variance = np.bincount(ends, parts * (target - mean[ends]) ** 2, tree.n_nodes)
    for level in reversed(_levels(tree)):
        first, second, parent = level[::2], level[1::2], tree.parent[level[::2]]
        share, gap = weight[second] / weight[parent], mean[second] - mean[first]
        mean[parent] = mean[first] + share * gap
        variance[parent] = (1 - share) * (variance[first] + share * gap**2) + share * variance[second]
    value = np.where(tree.n_rows >= _ROWS_THAT_BOUND, tree.value[:, 0].clip(low, high), tree.value[:, 0])
    value[0] = mean[0]
    tree = replace(tree, value=value[:, None], weight=weight, impurity=variance)
    return _merged(tree, value)[0]
