"""What each node of a tree would lose on rows that it did not learn from.

Each row goes down the tree once. Its loss is added to every node on its way, so that any subtree's loss follows from
sums over nodes, with no more predictions. This is how rpart cross-validates its cp table.
"""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.model.criteria import CRITERIA, Criterion, row_loss
from hornbeam.model.outcome import decide
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import at, kernel


class HeldOut(NamedTuple):
    columns: Columns
    target: np.ndarray  # class codes, where one past the last is a class that training lacks; or (rows, outputs)
    weights: np.ndarray

    def weighted_by_class(self, factors: np.ndarray | None) -> Self:
        if factors is None:
            return self
        return self._replace(weights=self.weights * np.append(factors, 1.0)[self.target])


class NodeLosses(NamedTuple):
    """By node, two sums over rows: weight times loss, and weight times squared loss."""

    as_leaf: np.ndarray  # over the rows that reach the node
    ending: np.ndarray  # over those that go no further
    weight: float  # of all the rows
    n_rows: int  # with any weight
    unit: float  # what a loss of 1 stands for

    def merge(self, other: Self) -> Self:
        """The losses on both sets of rows."""
        return self._replace(
            as_leaf=self.as_leaf + other.as_leaf,
            ending=self.ending + other.ending,
            weight=self.weight + other.weight,
            n_rows=self.n_rows + other.n_rows,
        )


class Loss(NamedTuple):
    """What a wrong answer costs: by the table of `costs` for classes, and by the `criterion` for numbers."""

    costs: np.ndarray | None = None
    criterion: Criterion | None = None
    scale: float = 1.0  # of a numeric target: one on which the squares of losses neither overflow nor vanish

    @classmethod
    def of_numbers(cls, criterion: str, lowest: float, highest: float) -> Self:
        return cls(None, CRITERIA[criterion], highest - lowest or abs(highest) or 1.0)


@kernel
def _add_to_ancestors(parent: np.ndarray, sums: np.ndarray) -> None:
    """`Tree.add_to_ancestors`, compiled, since that takes a NumPy call for each level of every fold's tree."""
    for node in range(len(parent) - 1, 0, -1):
        for k in range(sums.shape[1]):
            sums[parent[node], k] += sums[node, k]


@kernel
def _add_number_losses(
    parent: np.ndarray,
    answers: np.ndarray,
    ends: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    criterion: int,
    as_leaf: np.ndarray,
    ending: np.ndarray,
) -> None:
    n_outputs = answers.shape[1]
    for row in range(len(ends)):
        node = ends[row]
        while node >= 0 and weights[row] > 0.0:
            loss = 0.0
            for k in range(n_outputs):
                loss += row_loss(criterion, target[row, k], answers[at(node), k]) / n_outputs
            as_leaf[at(node), 0] += weights[row] * loss
            as_leaf[at(node), 1] += weights[row] * loss * loss
            if node == ends[row]:
                ending[at(node), 0] += weights[row] * loss
                ending[at(node), 1] += weights[row] * loss * loss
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
    predictor, criterion = Predictor([tree]), loss.criterion
    weight, n_rows = float(held_out.weights.sum()), int(np.count_nonzero(held_out.weights))
    if criterion is None:
        weights = predictor.class_weights_by_end(*held_out, tree.value.shape[1] + 1)
        ending = class_losses(tree.value, weights, loss.costs)
        _add_to_ancestors(tree.parent, weights)
        return NodeLosses(class_losses(tree.value, weights, loss.costs), ending, weight, n_rows, 1.0)
    as_leaf, ending = np.zeros((2, tree.n_nodes, 2))
    ends = predictor.ends(held_out.columns)[0]
    answers, target = tree.value / loss.scale, held_out.target / loss.scale
    _add_number_losses(tree.parent, answers, ends, target, held_out.weights, criterion.code, as_leaf, ending)
    return NodeLosses(as_leaf, ending, weight, n_rows, loss.scale**criterion.degree)


def check_validation_target(criterion: str, held_out: HeldOut) -> None:
    """Refuse numbers that the criterion cannot score. Unlike a training target, they may all be 0."""
    if held_out.target.ndim == 2:
        CRITERIA[criterion].check_target(np.append(held_out.target[held_out.weights > 0], 1.0))
