"""Pruning in one pass from the leaves: a subtree goes if a leaf in its place is charged no more.

Children come after their parents, so one backward loop visits every subtree before its root. Reduced-error and
pessimistic pruning follow Quinlan, "Simplifying Decision Trees" (1987) and "C4.5" (1993), chapter 4.
"""

from statistics import NormalDist

import numpy as np

from hornbeam.model.tree import KEPT, PRUNED, TIE_TOLERANCE, Tree
from hornbeam.pruning.held_out import NodeLosses, class_losses
from hornbeam.pruning.records import running_losses, with_record
from hornbeam.pruning.subtrees import ends_after_pruning, prune_to
from hornbeam.runtime.jit import kernel, routine

# C4.5 prefers the smaller tree unless the larger is ahead by a tenth of a row.
PESSIMISTIC_SLACK = 0.1
_COLLAPSE_SLACK = 1e-3


@kernel
def _worth_splitting(
    parent: np.ndarray, as_leaf: np.ndarray, as_split: np.ndarray, slack: float, forced: np.ndarray, splits: np.ndarray
) -> None:
    """`as_split` starts as what each node is charged apart from its children, and `splits` as the inner nodes."""
    for node in range(len(parent) - 1, -1, -1):
        splits[node] &= forced[node] or as_leaf[node] > as_split[node] * (1 + TIE_TOLERANCE) + slack
        if node > 0:
            as_split[parent[node]] += as_split[node] if splits[node] else as_leaf[node]


def _judged(tree: Tree, as_leaf: np.ndarray, own_charge: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """For each node: whether its split is worth keeping, and its charge with that split and the best tree below."""
    splits, as_split = tree.n_children > 0, own_charge.copy()
    forced = np.zeros(tree.n_nodes, bool) if tree.forced is None else tree.forced
    _worth_splitting(tree.parent, np.ascontiguousarray(as_leaf), as_split, slack, forced, splits)
    return splits, as_split


def _pruned(tree: Tree, splits: np.ndarray) -> Tree:
    """The tree with the marked splits, except those below a node that becomes a leaf."""
    return prune_to(tree, splits & (ends_after_pruning(tree, splits) == np.arange(tree.n_nodes)))


def prune_reduced_error(tree: Tree, losses: NodeLosses) -> Tree:
    """The smallest subtree that has the least loss on held-out rows."""
    as_leaf = losses.as_leaf[:, 0]
    splits, as_split = _judged(tree, as_leaf, losses.ending[:, 0], 0.0)
    nodes = np.flatnonzero(tree.n_children)[::-1]
    before, after = running_losses(losses, losses.ending[:, 0].sum(), (as_leaf - as_split)[nodes], ~splits[nodes])
    return with_record(_pruned(tree, splits), tree, nodes, before, after, np.where(splits[nodes], KEPT, PRUNED))


def normal_deviate(confidence: float) -> float:
    return NormalDist().inv_cdf(1 - confidence)


@routine
def pessimistic_errors(weight: float, errors: float, confidence: float, deviate: float) -> float:
    """The upper confidence limit of a leaf's errors, as C4.5 estimates it."""
    if weight <= 0.0:
        return 0.0
    # The normal approximation starts at one error. Below it, interpolate from the exact limit for none.
    counted = max(errors, 1.0)
    if counted + 0.5 >= weight:
        limit = max(weight, counted)
    else:
        rate, spread = (counted + 0.5) / weight, deviate * deviate / weight
        root = deviate * np.sqrt(rate * (1 - rate) / weight + spread / (4 * weight))
        limit = weight * (rate + spread / 2 + root) / (1 + spread)
    if errors >= 1.0:
        return limit
    for_none = weight * (1 - confidence ** (1 / weight))
    return for_none + errors * (limit - for_none)


@kernel
def _charge_leaves(
    weight: np.ndarray, errors: np.ndarray, confidence: float, deviate: float, charges: np.ndarray
) -> None:
    for node in range(len(weight)):
        charges[node] = pessimistic_errors(weight[node], errors[node], confidence, deviate)


def _training_errors(tree: Tree) -> np.ndarray:
    """The other classes' weight is summed, since subtracting that of one very heavy class would lose it."""
    return tree.weight * class_losses(tree.value, tree.value, None)[:, 0]


def collapse(tree: Tree) -> Tree:
    """Remove the subtrees that make no fewer training errors than a leaf would."""
    return _pruned(tree, _judged(tree, _training_errors(tree), np.zeros(tree.n_nodes), _COLLAPSE_SLACK)[0])


def prune_pessimistic(tree: Tree, confidence: float, row_weight: float) -> Tree:
    """C4.5's pruning by estimated errors, without subtree raising. A weight of `row_weight` counts as one row."""
    charges = np.empty(tree.n_nodes)
    rows, errors = tree.weight / row_weight, _training_errors(tree) / row_weight
    _charge_leaves(rows, errors, float(confidence), normal_deviate(confidence), charges)
    splits, as_split = _judged(tree, charges, np.zeros(tree.n_nodes), PESSIMISTIC_SLACK)
    nodes = np.flatnonzero(tree.n_children)[::-1]
    decisions = np.where(splits[nodes], KEPT, PRUNED)
    return with_record(_pruned(tree, splits), tree, nodes, as_split[nodes], charges[nodes], decisions)
