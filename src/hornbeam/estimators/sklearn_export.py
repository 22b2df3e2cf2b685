"""A fitted scikit-learn estimator with a model's own trees, for tools that read only those."""

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn import tree as their_trees
from sklearn.model_selection import FixedThresholdClassifier

from hornbeam.estimators.interop.refusals import check_decision, check_tests, has_cutoff, refusal
from hornbeam.estimators.interop.single_precision import general_thresholds, thresholds_for_rows, warn_of_rounding
from hornbeam.estimators.interop.tree_arrays import their_tree, widths_of
from hornbeam.model.model import Model, model_of
from hornbeam.model.outcome import Classes
from hornbeam.model.tree import Tree


def to_sklearn(model: object, X: Any = None) -> Any:
    """Convert a model to scikit-learn's own fitted tree or forest, with the same nodes in the same order.

    The copy works where hornbeam is not installed. scikit-learn rounds its input to float32, so it cannot tell a
    threshold from a value that differs from it only after about the seventh digit.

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
        return [thresholds_for_rows(model, tree, columns) for tree in model.trees]
    thresholds = [general_thresholds(model, tree) for tree in model.trees]
    warn_of_rounding(model, stacklevel=3)
    return thresholds


def _check_kind(model: Model) -> None:
    check_tests(model)
    if len({labels.dtype.kind for labels in model.label_sets}) > 1:
        raise refusal("it predicts one array for all targets, and their classes are of different types")
    if not has_cutoff(model):
        check_decision(model)
    elif model.width != 2:
        raise refusal("it has a cut-off only for two classes")


def _described(estimator: Any, model: Model) -> Any:
    estimator.n_features_in_ = len(model.schema.columns)
    estimator.is_categorical_ = None
    widths = widths_of(model)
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
        is_gini = model.settings.get("criterion") == "gini"
        member = their_trees.DecisionTreeClassifier(criterion="gini" if is_gini else "entropy")
    member = _described(member, model)
    member.max_features_ = member.n_features_in_
    member.tree_ = their_tree(model, tree, thresholds)
    return member
