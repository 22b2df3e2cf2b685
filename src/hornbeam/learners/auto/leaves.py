"""What a finished tree answers: its real rows' means, steadied by the teacher and by each node's parent."""

from dataclasses import replace

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.monotonic import monotonic_values
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import cut

_PRIOR_ROWS = 1000.0  # The answers that a tree comes with count as this many rows.
_PARENT_ROWS = 0.5  # A parent's probabilities count as this many rows in each child, so that none is 0.
_ROWS_THAT_BOUND = 3  # Fewer say too little about the range of a leaf.


def estimate_leaves(tree: Tree, sample: Sample, ends: np.ndarray, directions: tuple[int, ...] = ()) -> Tree:
    """The tree with the weights and impurities of a sample's rows, which end at `ends`, and with its final answers.

    Every leaf needs a row. The tree's own values serve as a prior, which matters less the more rows a node has.
    Splits that would tell nothing are removed: those whose rows have one target, or whose leaves have one answer.
    """
    target = sample.target[sample.rows].reshape(len(ends))
    low, high = _range_by_node(tree, ends, target)
    n_rows = tree.add_to_ancestors(np.bincount(ends, minlength=tree.n_nodes))
    weight = tree.add_to_ancestors(np.bincount(ends, sample.weights_or_ones, tree.n_nodes))
    tree = replace(tree, n_rows=n_rows, weight=weight, is_unweighted=False)
    if sample.target.ndim == 1:
        observed, impurity = _class_shares(tree, sample, ends)
    else:
        observed, impurity = _mean_and_variance(tree, sample, ends, low, high)
    value = observed + (_PRIOR_ROWS / (n_rows + _PRIOR_ROWS))[:, None] * (tree.value - observed)
    value[0] = observed[0]
    if sample.target.ndim == 1:
        for level in tree.levels()[1:]:
            doubt = _PARENT_ROWS / (n_rows[level] + _PARENT_ROWS)
            value[level] += doubt[:, None] * (value[tree.parent[level]] - value[level])
        value = with_exact_ties(value)
    else:
        value[:, 0] = np.where(n_rows >= _ROWS_THAT_BOUND, value[:, 0].clip(low, high), value[:, 0])
    tree = cut(replace(tree, value=value, impurity=impurity), low < high)
    return _monotonic(tree, directions, sample.target.ndim == 1) if directions else tree


def _monotonic(tree: Tree, directions: tuple[int, ...], classifies: bool) -> Tree:
    """The tree with leaves that obey the directions, and with those merged that then answer alike."""
    (leaves,) = np.nonzero(tree.n_children == 0)
    low, high = _range_by_node(tree, leaves, monotonic_values(tree, directions))
    answers = tree.value[:, -1].clip(low, high)
    value = np.column_stack((1 - answers, answers)) if classifies and tree.value.shape[1] == 2 else answers[:, None]
    return cut(replace(tree, value=value), low < high)


def _range_by_node(tree: Tree, ends: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full(tree.n_nodes, np.inf), np.full(tree.n_nodes, -np.inf)
    for bound, combine in ((low, np.minimum), (high, np.maximum)):
        combine.at(bound, ends, numbers.astype(np.float64))
        for level in reversed(tree.levels()[1:]):
            combine.at(bound, tree.parent[level], bound[level])
    return low, high


def _class_shares(tree: Tree, sample: Sample, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's observed shares, and their entropy."""
    cells = ends * sample.width + sample.target[sample.rows]
    weights = np.bincount(cells, sample.weights_or_ones, tree.n_nodes * sample.width).reshape(tree.n_nodes, -1)
    shares = tree.add_to_ancestors(weights) / tree.weight[:, None]
    return shares, np.maximum(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1), 0.0)


def _mean_and_variance(
    tree: Tree, sample: Sample, ends: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Siblings are pooled by the law of total variance, which loses no digits to the target's offset."""
    target, parts = sample.target[sample.rows, 0], sample.weights_or_ones / tree.weight[ends]
    mean = np.bincount(ends, parts * target, tree.n_nodes).clip(low, high)
    variance = np.bincount(ends, parts * (target - mean[ends]) ** 2, tree.n_nodes)
    for level in reversed(tree.levels()[1:]):
        first, second = level[::2], level[1::2]
        parent = tree.parent[first]
        share, distance = tree.weight[second] / tree.weight[parent], mean[second] - mean[first]
        mean[parent] = mean[first] + share * distance
        variance[parent] = (1 - share) * (variance[first] + share * distance**2) + share * variance[second]
    return mean[:, None], variance
