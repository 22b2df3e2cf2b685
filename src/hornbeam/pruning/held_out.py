"""What each node of a tree would lose on rows that it did not learn from."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.model.outcome import decide
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import at, kernel

_SQUARED, _ABSOLUTE, _DEVIANCE = range(3)


class HeldOut(NamedTuple):
    columns: Columns
    target: np.ndarray  # class codes, where one past the last is a class that training lacks; or (rows, outputs)
    weights: np.ndarray


class NodeLosses(NamedTuple):
    """By node, two sums over rows: weight times loss, and weight times squared loss."""

    as_leaf: np.ndarray  # over the rows that reach the node
    ending: np.ndarray  # over those that go no further
    weight: float  # of all the rows
    unit: float  # what a loss of 1 stands for


class Loss(NamedTuple):
    """What a wrong answer costs: by the table of `costs` for classes, and by the `kind` of error for numbers."""

    costs: np.ndarray | None
    kind: int
    scale: float  # of a numeric target: one on which the squares of losses neither overflow nor vanish

    @classmethod
    def of(cls, target: np.ndarray, criterion: str, costs: np.ndarray | None) -> "Loss":
        kind = {"absolute_error": _ABSOLUTE, "poisson": _DEVIANCE}.get(criterion, _SQUARED)
        return cls(costs, kind, 1.0 if target.ndim == 1 else float(np.ptp(target) or np.abs(target).max() or 1.0))


@kernel
def _add_to_ancestors(parent: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(parent) - 1, 0, -1):
        for k in range(sums.shape[1]):
            sums[parent[node], k] += sums[node, k]


@kernel
def _add_errors(
    parent: np.ndarray,
    means: np.ndarray,
    ends: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    kind: int,
    sums: np.ndarray,
) -> None:
    for row in range(len(ends)):
        node = ends[row]
        while node >= 0:
            loss = 0.0
            for k in range(means.shape[1]):
                true, answer = target[row, k], means[at(node), k]
                error = (true - answer) ** 2 if kind == _SQUARED else abs(true - answer)
                if kind == _DEVIANCE:
                    error = answer - true + (true * np.log(true / max(answer, 1e-12)) if true > 0.0 else 0.0)
                loss += error / means.shape[1]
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


def node_losses(tree: Tree, held_out: HeldOut, loss: Loss) -> NodeLosses:
    predictor, weight = Predictor([tree]), float(held_out.weights.sum())
    if held_out.target.ndim == 2:
        sums, ends = np.zeros((2, tree.n_nodes, 2)), predictor.ends(held_out.columns)[0]
        answers, target = tree.value / loss.scale, held_out.target / loss.scale
        _add_errors(tree.parent, answers, ends, target, held_out.weights, loss.kind, sums)
        return NodeLosses(sums[0], sums[1], weight, loss.scale**2 if loss.kind == _SQUARED else loss.scale)
    weights = predictor.class_weights_by_end(*held_out, tree.value.shape[1] + 1)
    ending = class_losses(tree.value, weights, loss.costs)
    _add_to_ancestors(tree.parent, weights)
    return NodeLosses(class_losses(tree.value, weights, loss.costs), ending, weight, 1.0)
