"""Answers for a forest's training rows from the trees that did not draw them."""

from typing import NamedTuple

import numpy as np

from hornbeam.errors import SettingError
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.fitting.bags import Bags
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model


class OutOfBag(NamedTuple):
    rows: np.ndarray  # the table rows that some tree did not draw
    values: np.ndarray  # their class shares or predicted outputs
    n_trees: int


def bag_members(model: Model, training: Training) -> np.ndarray:
    """Whether each tree learnt from each row of the table that the forest was fitted on."""
    settings = settings_of(model)
    if not isinstance(settings, ForestSettings) or not settings.bootstrap:
        raise SettingError("Only a forest with bootstrap=True has out-of-bag rows.")
    assert model.seed is not None
    return Bags(settings, training, training.all_rows(), model.seed).members(model.trees, len(training.target))


def predict_out_of_bag(model: Model, training: Training, threads: int) -> OutOfBag:
    """Rows that every tree drew have no such answer, and are left out."""
    values = model.predictor.values(training.table.values, threads, without=bag_members(model, training))
    (rows,) = (~np.isnan(values[:, 0])).nonzero()
    return OutOfBag(rows, values[rows], len(model.trees))
