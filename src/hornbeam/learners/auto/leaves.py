"""What a finished tree answers: its real rows' means, steadied by the teacher and by each node's parent."""

from dataclasses import replace

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.monotonic import range_by_node, with_monotonic_values
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import prune_to

_PRIOR_ROWS = 1000.0  # The answers that a tree comes with count as this many rows.
_MOST_ERRORS = 1.5  # They move no answer further than this many standard errors from its rows' own mean.
_PARENT_ROWS = 0.5  # A parent's probabilities count as this many rows in each child, so that none is 0.
_ROWS_THAT_BOUND = 3  # Fewer say too little about the range of a leaf.


def estimate_leaves(tree: Tree, sample: Sample, ends: np.ndarray, directions: tuple[int, ...] = ()) -> Tree:
    """The tree with the weights and impurities of a sample's rows, which end at `ends`, and with its final answers.

    Splits that would tell nothing are removed: those whose rows have one target, or whose leaves have one answer.
    """
    observed, low, high = _observed(tree, sample, ends)
    value = _steadied(observed, tree.value, low, high, sample)
    tree = prune_to(replace(observed, value=value, missing=_missing_branches(observed)), low < high)
    if not directions:
        return tree
    tree = with_monotonic_values(tree, directions)
    (leaves,) = np.nonzero(tree.n_children == 0)
    low, high = range_by_node(tree, leaves, tree.value[leaves, -1])
    return prune_to(tree, low < high)


def steadied_values(tree: Tree, sample: Sample, ends: np.ndarray) -> np.ndarray:
    """The answers alone, for every node. One without rows keeps its own."""
    with np.errstate(divide="ignore", invalid="ignore"):
        observed, low, high = _observed(tree, sample, ends)
        return np.where(observed.n_rows[:, None] > 0, _steadied(observed, tree.value, low, high, sample), tree.value)


def _missing_branches(tree: Tree) -> np.ndarray:
    """Where no training row lacked the value, a missing value follows the greater weight, as in CART."""
    (unseen,) = np.nonzero((tree.n_children > 0) & ~tree.missing_seen)
    missing, first = tree.missing.copy(), tree.first_child[unseen]
    missing[unseen] = tree.weight[first] <= tree.weight[first + 1]
    return missing


def _observed(tree: Tree, sample: Sample, ends: np.ndarray) -> tuple[Tree, np.ndarray, np.ndarray]:
    """The tree with the plain figures of the rows, and each node's least and greatest target."""
    low, high = range_by_node(tree, ends, sample.target[sample.rows].reshape(len(ends)))
    n_rows = tree.add_to_ancestors(np.bincount(ends, minlength=tree.n_nodes))
    weight = tree.add_to_ancestors(np.bincount(ends, sample.weights_or_ones, tree.n_nodes))
    tree = replace(tree, n_rows=n_rows, weight=weight, is_unweighted=False)
    if sample.target.ndim == 1:
        value, impurity = _class_shares(tree, sample, ends)
    else:
        value, impurity = _mean_and_variance(tree, sample, ends, low, high)
    return replace(tree, value=value, impurity=impurity), low, high


def _steadied(observed: Tree, prior: np.ndarray, low: np.ndarray, high: np.ndarray, sample: Sample) -> np.ndarray:
    """The observed values, pulled toward the prior. It matters less the more rows a node has.

    The pull is limited, so that no answer is at odds with the rows that are shown beside it: Efron and Morris,
    "Limiting the risk of Bayes and empirical Bayes estimators" (1971).
    """
    n_rows, shift = observed.n_rows, prior - observed.value
    pull = _PRIOR_ROWS / (n_rows + _PRIOR_ROWS)
    pull[0] = 0.0
    if sample.target.ndim == 2:
        value = observed.value + pull[:, None] * shift
        return np.where(n_rows[:, None] >= _ROWS_THAT_BOUND, value.clip(low[:, None], high[:, None]), value)
    value = observed.value + np.minimum(pull, _reach(observed.value, shift, n_rows))[:, None] * shift
    for level in observed.levels()[1:]:
        doubt = _PARENT_ROWS / (n_rows[level] + _PARENT_ROWS)
        value[level] += doubt[:, None] * (value[observed.parent[level]] - value[level])
    return with_exact_ties(value)


def _reach(shares: np.ndarray, shift: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    """By node: how much of the shift keeps every class's share within its Wilson interval."""
    spread = (_MOST_ERRORS**2 / n_rows)[:, None]
    half_width = np.sqrt(spread * shares * (1 - shares) + spread**2 / 4)
    bound = (shares + spread / 2 + np.sign(shift) * half_width) / (1 + spread)
    return np.divide(np.abs(bound - shares), np.abs(shift), out=np.ones_like(shift), where=shift != 0).min(axis=1)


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
    mean = np.where(low <= high, np.bincount(ends, parts * target, tree.n_nodes).clip(low, high), 0.0)
    variance = np.bincount(ends, parts * (target - mean[ends]) ** 2, tree.n_nodes)
    for level in reversed(tree.levels()[1:]):
        first, second = level[::2], level[1::2]
        parent = tree.parent[first]
        share = np.nan_to_num(tree.weight[second] / tree.weight[parent])
        distance = mean[second] - mean[first]
        mean[parent] = mean[first] + share * distance
        variance[parent] = (1 - share) * (variance[first] + share * distance**2) + share * variance[second]
    return mean[:, None], variance
