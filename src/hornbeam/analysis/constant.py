"""Whether a model gives every row the same answer, as a tree for a rare event does without a cut-off."""

import warnings

import numpy as np

from hornbeam.errors import HornbeamWarning
from hornbeam.language import tr_later
from hornbeam.model.model import Model
from hornbeam.model.tree import STOP, TestKind, Tree


def constant_notice(model: Model) -> str | None:
    """A sentence for a model that gives every row the same answer. It holds no user's text, so it suits a comment."""
    lowest, highest = np.zeros(model.width), np.zeros(model.width)
    answers: set[int] = set()
    for tree in model.trees:
        values = tree.value[_can_end(tree)]
        lowest += values.min(axis=0)
        highest += values.max(axis=0)
        answers.update(model.decide(values).tolist() if model.classifies else ())
    if np.array_equal(lowest, highest):
        return tr_later("This model gives every row the same prediction.")
    if model.classifies and model.width == 2:
        # Trees may disagree and yet never outvote the rest. These are the mean's two extremes.
        extremes = np.array([[lowest[0], highest[1]], [highest[0], lowest[1]]]) / len(model.trees)
        answers = set(model.decide(extremes).tolist())
    if len(answers) != 1:
        return None
    return tr_later(
        "This model gives every row the same prediction. Its probabilities differ: use those, or choose a cut-off."
    )


def warn_if_constant(model: Model) -> None:
    if notice := constant_notice(model):
        warnings.warn(notice, HornbeamWarning, stacklevel=3)


def _can_end(tree: Tree) -> np.ndarray:
    """The leaves, and the tests at which a row may stop."""
    return (tree.missing == STOP) | ((tree.tests.kinds == TestKind.LEVEL_SET) & (tree.unlisted == STOP))
