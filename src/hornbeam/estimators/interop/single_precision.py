"""Thresholds for scikit-learn and its tools, which round their input to float32.

The values that round to the same float32 as a threshold can only all go left, or all go right.
"""

import warnings
from dataclasses import replace

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.estimators.interop.refusals import refusal
from hornbeam.model.model import Model
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import TestKind, Tree

_HALVES_IN_FLOAT32 = 2**23
_DIGITS_IN_FLOAT32 = 7
_BITS_IN_MIDPOINT = 32
_RESCALE = "Subtract an offset from the column, or rescale it"


def _plain_thresholds(tree: Tree) -> np.ndarray:
    """Each node's threshold, or 0 if it has none."""
    return np.where(tree.tests.kinds == TestKind.THRESHOLD, tree.tests.threshold, 0)


def _is_finer_than_float32(thresholds: np.ndarray) -> np.ndarray:
    return np.array([float(f"{number:.{_DIGITS_IN_FLOAT32}g}") for number in thresholds.tolist()]) != thresholds


def general_thresholds(model: Model, tree: Tree) -> np.ndarray:
    """For rows that are not known. Refuses where float32 is sure or likely to merge training values."""
    exact = _plain_thresholds(tree)
    thresholds, sent_left = _first_choice(model, tree)
    is_large = np.abs(exact) >= _HALVES_IN_FLOAT32
    is_lost = _empties_a_branch(tree, sent_left)
    is_lost[is_large] |= _is_finer_than_float32(exact[is_large])
    if is_lost.any():
        advice = f"{_RESCALE}; or pass X to hornbeam.to_sklearn, for a copy that is right on those rows"
        raise _too_coarse(model, tree, int(is_lost.argmax()), advice)
    return thresholds


def warn_of_rounding(model: Model, stacklevel: int) -> None:
    """Warns if the thresholds show that the training values had more digits than float32 holds."""
    if model.settings.get("splitter") == "random":  # Its thresholds have many digits, whatever the values have.
        return
    for tree in model.trees:
        exact = _plain_thresholds(tree)
        if _is_finer_than_float32(exact[~_is_midpoint_of_float32(exact)]).any():
            warnings.warn(
                "scikit-learn and its tools round their input to float32, so a value that matches a threshold to about "
                "seven digits may take the other branch. hornbeam.to_sklearn(model, X) is a copy that is exact on X.",
                HornbeamWarning,
                stacklevel=stacklevel + 1,
            )
            return


def thresholds_for_rows(model: Model, tree: Tree, columns: Columns) -> np.ndarray:
    """Thresholds that keep each of these rows on its path once it is rounded."""
    thresholds, sent_left = _first_choice(model, tree)
    with np.errstate(over="ignore"):
        rounded = np.array([np.asarray(column, np.float32) for column in columns])
    ends, is_moved = Predictor([tree]).ends(columns)[0], np.zeros(tree.n_nodes, bool)
    while True:
        theirs = Predictor([replace(tree, tests=tree.tests._replace(threshold=thresholds))]).ends(rounded)[0]
        rows = np.flatnonzero(theirs != ends)
        if not len(rows):
            return thresholds
        nodes = _common_ancestors(tree, theirs[rows], ends[rows])
        if is_moved[nodes].any():
            first = int(is_moved[nodes].argmax())
            advice = f"Row {rows[first]} and a row on the other side would become equal. {_RESCALE}"
            raise _too_coarse(model, tree, int(nodes[first]), advice)
        values = rounded[tree.tests.column[nodes], rows]
        thresholds[nodes] = np.where(values > sent_left[nodes], values, _below(values))
        is_moved[nodes] = True


def _first_choice(model: Model, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds that send a value on the threshold left, and the last float32 that each sends left.

    One that was learnt from float32 values stays as it is, since rounding does not move such values.
    """
    exact, limits = tree.tests.threshold, np.finfo(np.float32)
    size = np.abs(_plain_thresholds(tree))
    if (is_lost := (size >= limits.max) | ((size > 0) & (size < limits.smallest_normal))).any():
        raise _too_coarse(model, tree, int(is_lost.argmax()), "Rescale the column")
    nearest = exact.astype(np.float32)
    stays = (exact < nearest) & _is_midpoint_of_float32(_plain_thresholds(tree))
    return np.where(stays, exact, np.maximum(exact, nearest)), np.where(stays, _below(nearest), nearest)


def _is_midpoint_of_float32(thresholds: np.ndarray) -> np.ndarray:
    """Such a midpoint has few more bits than float32's 24, but for its rounding to 15 digits. A decimal has 53."""
    scaled = np.ldexp(np.frexp(thresholds)[0], _BITS_IN_MIDPOINT)
    return np.abs(scaled - np.rint(scaled)) < 1e-4


def _below(singles: np.ndarray) -> np.ndarray:
    return np.nextafter(singles, np.float32(-np.inf))


def _too_coarse(model: Model, tree: Tree, node: int, advice: str) -> InputError:
    test = f"{model.schema.names[tree.tests.column[node]]!r} <= {float(tree.tests.threshold[node])}"
    return refusal(f"it compares in float32, which is too coarse for {test}. {advice}")


def _common_ancestors(tree: Tree, some: np.ndarray, others: np.ndarray) -> np.ndarray:
    while (differ := some != others).any():
        some, others = np.minimum(some, others), np.where(differ, tree.parent[np.maximum(some, others)], some)
    return some


def _empties_a_branch(tree: Tree, sent_left: np.ndarray) -> np.ndarray:
    """Tests that become the same as one above them, so that the training rows between the two change sides."""
    exact, column = tree.tests.threshold, tree.tests.column
    nodes = np.flatnonzero(tree.tests.kinds == TestKind.THRESHOLD)
    # Only a test that shares its float32 with a different threshold needs its ancestors searched.
    nodes = nodes[np.lexsort((exact[nodes], column[nodes]))]
    clashes = (sent_left[nodes[1:]] == sent_left[nodes[:-1]]) & (exact[nodes[1:]] != exact[nodes[:-1]])
    nodes = above = nodes[np.isin(sent_left[nodes], sent_left[nodes[1:][clashes]])]
    found = np.zeros(tree.n_nodes, bool)
    while len(nodes):
        nodes, above = nodes[above > 0], tree.parent[above[above > 0]]
        is_merged = (sent_left[nodes] == sent_left[above]) & (exact[nodes] != exact[above])
        found[nodes[is_merged & (column[nodes] == column[above])]] = True
    return found
