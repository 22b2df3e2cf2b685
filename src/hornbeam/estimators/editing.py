"""Editing a fitted tree from Python. Each function returns a new estimator, and leaves the given one as it is."""

import warnings
from typing import Any

from hornbeam.analysis.editing.sites import rows_for
from hornbeam.distributed import refuse_dask
from hornbeam.errors import HornbeamWarning
from hornbeam.estimators.saving import estimator_of
from hornbeam.learners.training import Training
from hornbeam.model.model import Model, model_of
from hornbeam.workflow.editing import edits


def split_node(model: Any, X: Any, y: Any, node: int, column: Any, at: Any = None, *, sample_weight: Any = None) -> Any:
    """Replace whatever lies under a node by one test, whose branches become leaves.

    Parameters
    ----------
    model : fitted estimator or search
        A single tree. It is not changed.
    X, y : table and array-like
        The training rows, all of them. The new leaves are estimated from those that reach the node.
    node : int
        The node's number, as `apply`, `segments` and `export_text(model, node_ids=True)` give it.
    column : str or int
        The name or position of the column to test.
    at : number, date, level or list of levels, default=None
        Values up to this number or date, or with these levels, take the first branch. None finds the best test.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row, as in `fit`.

    Returns
    -------
    estimator
        A fitted estimator of the same kind. Nodes after `node` may have other numbers in it.
    """
    fitted, notices = model_of(model), list[str]()
    training = _rows(fitted, X, y, sample_weight)
    return _finished(edits.split_node(fitted, training, node, column, at, notices.append), notices)


def prune_node(model: Any, node: int) -> Any:
    """Make a node a leaf, which drops the rules under it.

    Parameters
    ----------
    model : fitted estimator or search
        A single tree. It is not changed.
    node : int
        The node's number, as `export_text(model, node_ids=True)` gives it.

    Returns
    -------
    estimator
        A fitted estimator of the same kind. Nodes after `node` may have other numbers in it.
    """
    notices: list[str] = []
    return _finished(edits.prune_node(model_of(model), node, notices.append), notices)


def grow_node(
    model: Any, X: Any, y: Any, node: int, max_leaf_nodes: int | None = None, *, sample_weight: Any = None
) -> Any:
    """Grow below a node with the model's own learner and settings. Anything that was under the node is replaced.

    Parameters
    ----------
    model : fitted estimator or search
        A single tree. It is not changed.
    X, y : table and array-like
        The training rows, all of them. The subtree learns from those that reach the node.
    node : int
        The node's number, as `apply`, `segments` and `export_text(model, node_ids=True)` give it.
    max_leaf_nodes : int, default=None
        The most leaves below the node. It takes the place of the model's `max_depth`, `max_leaf_nodes` and pruning.
        With None, those hold for the tree as a whole, and may leave the node a leaf.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row, as in `fit`.

    Returns
    -------
    estimator
        A fitted estimator of the same kind. Nodes after `node` may have other numbers in it.
    """
    fitted, notices = model_of(model), list[str]()
    training = _rows(fitted, X, y, sample_weight)
    return _finished(edits.grow_node(fitted, training, node, max_leaf_nodes, notices.append), notices)


def refresh(model: Any, X: Any, y: Any, *, sample_weight: Any = None) -> Any:
    """Keep a tree's tests, and estimate and count its nodes anew from other rows.

    A leaf that none of the rows reaches keeps its estimate, with a warning.

    Parameters
    ----------
    model : fitted estimator or search
        A single tree. It is not changed.
    X, y : table and array-like
        The rows to estimate from, such as the latest month's.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.

    Returns
    -------
    estimator
        A fitted estimator of the same kind, with the same node numbers.
    """
    fitted, notices = model_of(model), list[str]()
    return _finished(edits.refresh(fitted, _rows(fitted, X, y, sample_weight), notices.append), notices)


def _rows(model: Model, X: Any, y: Any, sample_weight: Any) -> Training:
    refuse_dask(X)
    return rows_for(model, X, y, sample_weight)


def _finished(edited: Model, notices: list[str]) -> Any:
    for notice in notices:
        warnings.warn(notice, HornbeamWarning, stacklevel=3)
    return estimator_of(edited)
