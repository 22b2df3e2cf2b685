"""The models that scikit-learn's arrays cannot express, and the error that says what to use instead."""

import numpy as np

from hornbeam.data.schema import Kind
from hornbeam.errors import InputError
from hornbeam.exports.values import missing_numbers, tested_positions
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.tree import SHARES, Tree

INSTEAD = "Use hornbeam.plot_tree, hornbeam.export_text, hornbeam.shap_values or hornbeam.export_onnx instead."
_COLUMN_CONTENTS = {Kind.CATEGORY: "categories", Kind.ORDERED: "ordered levels", Kind.DATE: "dates"}


def refusal(reason: str) -> InputError:
    return InputError(f"scikit-learn cannot express this model: {reason}. {INSTEAD}")


def has_cutoff(model: Model) -> bool:
    return isinstance(model.outcome, Classes) and model.outcome.cutoff is not None


def check_decision(model: Model) -> None:
    """Tools name the likeliest class as a node's answer."""
    if has_cutoff(model):
        raise refusal("it predicts the likeliest class, and has no cut-off. with_cutoff(model, None) removes that")
    if model.costs is not None:
        raise refusal("it predicts the likeliest class, and has no cost matrix")


def check_tests(model: Model) -> None:
    """Every test must compare a number, and send a missing value down one fixed branch."""
    for position in tested_positions(model):
        column = model.schema.columns[position]
        if contents := "durations" if column.is_duration else _COLUMN_CONTENTS.get(column.kind):
            raise refusal(f"its trees test only numbers, and column {column.name!r} holds {contents}")
        for number in missing_numbers(column):
            if not all(_goes_with_missing(tree, position, number) for tree in model.trees):
                raise refusal(f"it would take {number:g} in column {column.name!r} for a number, not for missing")
    for tree in model.trees:
        if tree.surrogates and len(tree.surrogates.flipped):
            raise refusal("it has no surrogate splits, so it needs a fit with missing='learn'")
        if (rules := tree.missing[tree.n_children > 0]).min(initial=0) < 0:
            rule = "shares it among the branches" if SHARES in rules else "stops it at the test"
            raise refusal(f"it sends a row with a missing value down one branch, and this model {rule}")


def _goes_with_missing(tree: Tree, column: int, number: float) -> bool:
    nodes = tree.tests.column == column
    return np.array_equal(number > tree.tests.threshold[nodes], tree.missing[nodes])
