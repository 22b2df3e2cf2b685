"""What each node of a tree would lose on rows that it did not learn from."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.jit import at, kernel
from hornbeam.model.model import decide
from hornbeam.model.prediction import Predictor
from hornbeam.model.tree import Tree


class HeldOut(NamedTuple):
    columns: Columns
    target: np.ndarray  # class codes, where one past the last is a class that training lacks; or (rows, outputs)
    weights: np.ndarray


class NodeLosses(NamedTuple):
    """By node, two sums over rows: weight times loss, and weight times squared loss."""

    as_leaf: np.ndarray  # over the rows that reach the node
    ending: np.ndarray  # over those that go no further


@kernel
def _add_to_ancestors(parent: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(parent) - 1, 0, -1):
        for k in range(sums.shape[1]):
            sums[parent[node], k] += sums[node, k]


@kernel
def _squared_errors(
    parent: np.ndarray,
    means: np.ndarray,
    ends: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(ends)):
        node = ends[row]
        while node >= 0:
            loss = 0.0
            for k in range(means.shape[1]):
                loss += (target[row, k] - means[at(node), k]) ** 2 / means.shape[1]
            for part in range(1 + (node == ends[row])):
                sums[part, at(node), 0] += weights[row] * loss
                sums[part, at(node), 1] += weights[row] * loss * loss
            node = parent[at(node)]


def class_losses(shares: np.ndarray, weights: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """The two sums for nodes that answer by `shares` and receive `weights` of each class, and of unknown ones."""
    answers = decide(shares, costs)
    if costs is None:
        wrong = weights.sum(axis=1, where=np.arange(weights.shape[1]) != answers[:, None])
        return np.column_stack((wrong, wrong))
    losses = np.vstack((costs, costs.max(axis=0)))[: weights.shape[1]].T[answers]
    return np.column_stack(((weights * losses).sum(axis=1), (weights * losses**2).sum(axis=1)))


def node_losses(tree: Tree, held_out: HeldOut, costs: np.ndarray | None, unit: float = 1.0) -> NodeLosses:
    """Misclassification costs, or squared errors of a target that is measured in `unit`."""
    predictor = Predictor([tree])
    if held_out.target.ndim == 2:
        sums = np.zeros((2, tree.n_nodes, 2))
        ends = predictor.ends(held_out.columns)[0]
        _squared_errors(tree.parent, tree.value / unit, ends, held_out.target / unit, held_out.weights, sums)
        return NodeLosses(*sums)
    weights = predictor.class_weights_by_end(*held_out, tree.value.shape[1] + 1)
    ending = class_losses(tree.value, weights, costs)
    _add_to_ancestors(tree.parent, weights)
    return NodeLosses(class_losses(tree.value, weights, costs), ending)


def losses_by_step(tree: Tree, losses: NodeLosses, steps_split: np.ndarray, n_steps: int) -> np.ndarray:
    """The two sums for each of some nested subtrees, largest first, given in how many each node is split."""
    steps_present = steps_split[tree.parent]
    steps_present[0] = n_steps
    sums = np.empty((n_steps, 2))
    for k in range(2):
        as_leaf, ending = losses.as_leaf[:, k], losses.ending[:, k]
        turning = steps_split < steps_present  # The others are never a leaf, and would only add rounding.
        change = np.bincount(steps_split, as_leaf * turning - ending, n_steps + 1)
        change -= np.bincount(steps_present, as_leaf * turning, n_steps + 1)
        sums[:, k] = ending.sum() + change[:-1].cumsum()
    return np.maximum(sums, 0.0)
