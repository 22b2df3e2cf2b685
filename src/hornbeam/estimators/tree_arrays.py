"""A fitted tree as the arrays of scikit-learn's `tree_`."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from hornbeam.model.model import Model
from hornbeam.model.prediction.paths import paths_to
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import read_only

LEAF, UNDEFINED = -1, -2


def path_matrix(tree: Tree, ends: np.ndarray) -> csr_matrix:
    starts, nodes = paths_to(tree, ends)
    return csr_matrix((np.ones(len(nodes), np.int64), nodes, starts), shape=(len(ends), tree.n_nodes))


def values_by_output(model: Model, tree: Tree) -> np.ndarray:
    """A tree's values as (nodes, targets, classes), padded with 0. For one target it is a view, not a copy."""
    outputs = model.by_output(tree.value)
    if len(outputs) == 1:
        return tree.value[:, None, :]
    values = np.zeros((tree.n_nodes, len(outputs), max(output.shape[1] for output in outputs)))
    for position, output in enumerate(outputs):
        values[:, position, : output.shape[1]] = output
    return values


class TreeArrays:
    """Read-only arrays by node. Nodes are numbered breadth first, as `apply` and `decision_path` number them.

    A test of a category has the threshold NaN; `export_text` and `export_rules` show its levels.
    """

    def __init__(self, model: Model) -> None:
        tree = model.trees[0]
        if tree.n_children.max() > 2:
            raise AttributeError("tree_ describes two-way splits, and this tree has a node with more branches.")
        splits = tree.n_children > 0
        self.node_count = self.capacity = tree.n_nodes
        self.max_depth, self.n_leaves, self.n_features = tree.depth, tree.n_leaves, len(model.schema.columns)
        self.children_left = read_only(np.where(splits, tree.first_child, LEAF))
        self.children_right = read_only(np.where(splits, tree.first_child + 1, LEAF))
        self.feature = read_only(np.where(splits, tree.tests.column, UNDEFINED).astype(np.intp))
        self.threshold = read_only(np.where(splits, tree.tests.threshold, UNDEFINED))
        self.missing_go_to_left = read_only((tree.missing == 0).astype(np.uint8))
        self.impurity, self.n_node_samples = read_only(tree.impurity), read_only(tree.n_rows)
        self.weighted_n_node_samples = read_only(tree.weight)

        outputs = model.by_output(tree.value[:1])
        self.n_classes = read_only(np.array([output.shape[1] for output in outputs]))
        self.n_outputs, self.max_n_classes = len(outputs), int(self.n_classes.max())
        self.value = read_only(values_by_output(model, tree))
        self._model = replace(model)  # a copy, so that the original can be collected

    def compute_node_depths(self) -> np.ndarray:
        """The root's is 1."""
        return self._model.trees[0].node_depth + 1

    def apply(self, X: Any) -> np.ndarray:
        return self._model.predictor.ends(self._model.encode(X))[0]

    def predict(self, X: Any) -> np.ndarray:
        """Each row's `value`; for one target, without that axis."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> csr_matrix:
        return path_matrix(self._model.trees[0], self.apply(X))
