"""A fitted scikit-learn estimator with a model's own trees, for tools that read only those."""

import warnings
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn import tree as their_trees
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import _tree

from hornbeam.data.schema import Kind
from hornbeam.errors import HornbeamWarning
from hornbeam.estimators.tree_arrays import values_by_output
from hornbeam.exports.single_precision import (
    general_thresholds,
    is_finer_than_float32,
    plain_thresholds,
    thresholds_for_rows,
)
from hornbeam.exports.values import refusal, tested_positions
from hornbeam.model.model import Model, model_of
from hornbeam.model.outcome import Classes
from hornbeam.model.tree import SHARES, Tree

_TARGET = "scikit-learn"
_COLUMN_CONTENTS = {Kind.CATEGORY: "categories", Kind.ORDERED: "ordered levels", Kind.DATE: "dates"}


def to_sklearn(model: object, X: Any = None) -> Any:
    """Convert a model to scikit-learn's own fitted tree or forest, with the same nodes in the same order.

    It serves tools that read only those, such as shap and dtreeviz. scikit-learn rounds its input to float32, so it
    cannot tell a threshold from a value that differs from it only after about the seventh digit.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search that tests only numbers and booleans.
    X : table or array-like, default=None
        If given, the export takes each of these rows down the same paths as the model, or is refused.

    Returns
    -------
    estimator
        One of scikit-learn's decision trees or random forests. A model with a cut-off gives a
        `FixedThresholdClassifier`, whose `estimator_` is that tree or forest.
    """
    model = model_of(model)
    _check_kind(model)
    members = [_member(model, *pair) for pair in zip(model.trees, _thresholds(model, X), strict=True)]
    exported = members[0]
    if len(members) > 1 or model.algorithm == "forest":
        forest = ensemble.RandomForestClassifier if model.classifies else ensemble.RandomForestRegressor
        exported = _described(forest(n_estimators=len(members), criterion=exported.criterion), model)
        exported.estimators_, exported.estimator_ = members, type(members[0])()
    if model.label_sets:  # It predicts in the type of the first target, which must hold the longest label of any.
        exported.classes_ = [labels.astype(np.result_type(*model.label_sets)) for labels in model.label_sets]
    elif model.classes is not None:
        exported.classes_ = model.classes.copy()
    if model.schema.named:
        exported.feature_names_in_ = np.array(model.schema.names, object)
    outcome = model.outcome
    if isinstance(outcome, Classes) and outcome.cutoff is not None:
        wrapper = FixedThresholdClassifier(exported, threshold=outcome.cutoff, pos_label=outcome.labels[outcome.event])
        wrapper.estimator_ = exported
        return wrapper
    return exported


def _thresholds(model: Model, X: Any) -> list[np.ndarray]:
    if X is not None:
        columns = model.encode(X)
        return [thresholds_for_rows(model, tree, _TARGET, columns) for tree in model.trees]
    thresholds = [general_thresholds(model, tree, _TARGET) for tree in model.trees]
    if any(is_finer_than_float32(plain_thresholds(tree)).any() for tree in model.trees):
        warnings.warn(
            "scikit-learn rounds its input to float32, so a value that matches a threshold to about seven digits "
            "may take the other branch. Call to_sklearn(model, X) for an export that is exact on X.",
            HornbeamWarning,
            stacklevel=3,
        )
    return thresholds


def _check_kind(model: Model) -> None:
    for position in tested_positions(model):
        column = model.schema.columns[position]
        if contents := "durations" if column.is_duration else _COLUMN_CONTENTS.get(column.kind):
            raise refusal(_TARGET, f"its trees test only numbers, and column {column.name!r} holds {contents}")
    if len({labels.dtype.kind for labels in model.label_sets}) > 1:
        raise refusal(_TARGET, "it predicts one array for all targets, and their classes are of different types")
    has_cutoff = isinstance(model.outcome, Classes) and model.outcome.cutoff is not None
    if has_cutoff and model.width != 2:
        raise refusal(_TARGET, "it has a cut-off only for two classes")
    if model.costs is not None and not has_cutoff:
        raise refusal(_TARGET, "it predicts the likeliest class, and has no cost matrix")
    for tree in model.trees:
        if tree.surrogates and len(tree.surrogates.flipped):
            raise refusal(_TARGET, "it has no surrogate splits. Fit with missing='learn'")
        if (rules := tree.missing[tree.n_children > 0]).min(initial=0) < 0:
            rule = "shares it among the branches" if SHARES in rules else "stops it at the test"
            raise refusal(_TARGET, f"it sends a row with a missing value down one branch, and this model {rule}")


def _widths(model: Model) -> np.ndarray:
    """For each target, its number of classes; 1 for a number."""
    return np.array([output.shape[1] for output in model.by_output(model.trees[0].value[:1])], np.intp)


def _described(estimator: Any, model: Model) -> Any:
    estimator.n_features_in_ = len(model.schema.columns)
    widths = _widths(model)
    estimator.n_outputs_ = len(widths)
    if model.classifies:
        codes = [np.arange(width, dtype=float) for width in widths]  # as a forest's members have them
        estimator.n_classes_ = widths if len(widths) > 1 else widths[0]
        estimator.classes_ = codes if len(widths) > 1 else codes[0]
    return estimator


def _member(model: Model, tree: Tree, thresholds: np.ndarray) -> Any:
    if not model.classifies:
        member = their_trees.DecisionTreeRegressor()
    else:
        is_gini = model.settings.get("criterion", "gini") == "gini" and model.algorithm not in ("id3", "c45", "auto")
        member = their_trees.DecisionTreeClassifier(criterion="gini" if is_gini else "entropy")
    member = _described(member, model)
    member.max_features_ = member.n_features_in_
    is_inner = tree.n_children > 0
    nodes = np.zeros(tree.n_nodes, _tree.NODE_DTYPE)
    nodes["left_child"] = np.where(is_inner, tree.first_child, _tree.TREE_LEAF)
    nodes["right_child"] = np.where(is_inner, tree.first_child + 1, _tree.TREE_LEAF)
    nodes["feature"] = np.where(is_inner, tree.tests.column, _tree.TREE_UNDEFINED)
    nodes["threshold"] = np.where(is_inner, thresholds, _tree.TREE_UNDEFINED)
    nodes["missing_go_to_left"] = tree.missing == 0
    nodes["impurity"], nodes["n_node_samples"] = tree.impurity, tree.n_rows
    nodes["weighted_n_node_samples"] = tree.weight
    values = np.ascontiguousarray(values_by_output(model, tree))
    member.tree_ = _tree.Tree(member.n_features_in_, _widths(model), member.n_outputs_)
    member.tree_.__setstate__({"max_depth": tree.depth, "node_count": tree.n_nodes, "nodes": nodes, "values": values})
    return member
