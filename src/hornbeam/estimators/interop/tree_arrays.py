"""A fitted tree as scikit-learn's `tree_`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import _tree

from hornbeam.errors import InputError
from hornbeam.estimators.interop.refusals import INSTEAD, check_decision, check_tests
from hornbeam.estimators.interop.single_precision import general_thresholds, warn_of_rounding
from hornbeam.model.model import Model
from hornbeam.model.prediction.paths import paths_to
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import read_only

_HAS_SPLIT_KINDS = "split_kind" in _tree.NODE_DTYPE.names  # from scikit-learn 1.10


def path_matrix(tree: Tree, ends: np.ndarray) -> csr_matrix:
    starts, nodes = paths_to(tree, ends)
    return csr_matrix((np.ones(len(nodes), np.int64), nodes, starts), shape=(len(ends), tree.n_nodes))


def widths_of(model: Model) -> np.ndarray:
    """For each target, its number of classes; 1 for a number."""
    return np.array([output.shape[1] for output in model.by_output(model.trees[0].value[:1])], np.intp)


def their_tree(model: Model, tree: Tree, thresholds: np.ndarray, kind: Any = _tree.Tree) -> Any:
    """One of scikit-learn's own `Tree` objects, with the same nodes in the same order."""
    is_inner = tree.n_children > 0
    nodes = np.zeros(tree.n_nodes, _tree.NODE_DTYPE)
    nodes["left_child"] = np.where(is_inner, tree.first_child, _tree.TREE_LEAF)
    nodes["right_child"] = np.where(is_inner, tree.first_child + 1, _tree.TREE_LEAF)
    nodes["feature"] = np.where(is_inner, tree.tests.column, _tree.TREE_UNDEFINED)
    nodes["threshold"] = np.where(is_inner, thresholds, _tree.TREE_UNDEFINED)
    nodes["missing_go_to_left"] = tree.missing == 0
    nodes["impurity"] = tree.impurity
    nodes["n_node_samples"] = tree.n_rows
    nodes["weighted_n_node_samples"] = tree.weight

    n_columns, widths = len(model.schema.columns), widths_of(model)
    values = np.zeros((tree.n_nodes, len(widths), widths.max()))
    for position, output in enumerate(model.by_output(tree.value)):
        values[:, position, : output.shape[1]] = output

    shape = [n_columns, widths, len(widths)]
    if _HAS_SPLIT_KINDS:
        nodes["split_kind"] = np.where(is_inner, 0, -1)  # a test of a number, or a leaf
        shape.append(np.full(n_columns, -1, np.intp))  # No column has categories.
    made = _tree.Tree.__new__(kind, *shape)
    made.__setstate__({"max_depth": tree.depth, "node_count": tree.n_nodes, "nodes": nodes, "values": values})
    return made


def _array(name: str, check: Callable[[Any], None] = lambda arrays: None) -> Any:
    """One of the base class's arrays, read-only, since a change to it would not reach the model."""

    def read(arrays: Any) -> np.ndarray:
        check(arrays)
        return read_only(getattr(_tree.Tree, name).__get__(arrays))

    return cached_property(read)


class TreeArrays(_tree.Tree):
    """Read-only arrays by node. Nodes are numbered breadth first, as `apply` and `decision_path` number them.

    The shape and the counts are there for every tree of two-way splits. No tool can draw or explain a tree without
    `threshold` or `value`, so those raise an error for a model that they would misrepresent.
    """

    _model: Model

    @classmethod
    def of(cls, model: Model) -> Self:
        tree = model.trees[0]
        if tree.n_children.max() > 2:
            raise AttributeError(f"tree_ holds two-way splits, and this tree has a node with more branches. {INSTEAD}")
        thresholds = tree.tests.threshold
        with suppress(InputError):  # What is too fine for float32 can still be drawn.
            thresholds = general_thresholds(model, tree)
        arrays = their_tree(model, tree, thresholds, cls)
        arrays._model = replace(model)  # a copy, so that the original can be collected
        return arrays

    def _check_meaning(self) -> None:
        check_tests(self._model)
        check_decision(self._model)

    def _check_routing(self) -> None:
        """Only a tool that routes rows by itself reads where missing values go, and it may round them to float32."""
        self._check_meaning()
        general_thresholds(self._model, self._model.trees[0])
        warn_of_rounding(self._model, stacklevel=4)

    children_left = _array("children_left")
    children_right = _array("children_right")
    feature = _array("feature")
    impurity = _array("impurity")
    n_node_samples = _array("n_node_samples")
    weighted_n_node_samples = _array("weighted_n_node_samples")
    threshold = _array("threshold", _check_meaning)
    value = _array("value", _check_meaning)
    missing_go_to_left = _array("missing_go_to_left", _check_routing)

    def __getstate__(self) -> dict[str, Any]:
        """Some tools read the nodes from here. A copy or a pickle is one of scikit-learn's own trees."""
        self._check_routing()
        return super().__getstate__()

    def apply(self, X: Any) -> np.ndarray:
        return self._model.predictor.ends(self._model.encode(X))[0]

    def predict(self, X: Any) -> np.ndarray:
        """Each row's `value`; for one target, without that axis."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> csr_matrix:
        return path_matrix(self._model.trees[0], self.apply(X))
