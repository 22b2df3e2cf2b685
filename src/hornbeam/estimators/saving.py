"""Estimators in and out of model files."""

import warnings
from os import PathLike
from typing import Any

from hornbeam.errors import HornbeamWarning, ModelFileError
from hornbeam.estimators.auto import AutoTreeClassifier, AutoTreeRegressor
from hornbeam.estimators.base import Estimator
from hornbeam.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.estimators.extra_trees import (
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
)
from hornbeam.estimators.forest import RandomForestClassifier, RandomForestRegressor
from hornbeam.estimators.multiway import C45Classifier, ID3Classifier
from hornbeam.learners.extra_trees import EXTRA_TREES
from hornbeam.learners.settings import from_plain
from hornbeam.model.model import Model, model_of
from hornbeam.storage.model_file import read_model, write_model

_ESTIMATORS: tuple[type[Estimator], ...] = (
    AutoTreeClassifier,
    AutoTreeRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    C45Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
_EXTRA_TREES = (ExtraTreeClassifier, ExtraTreeRegressor, ExtraTreesClassifier, ExtraTreesRegressor)


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model to a file. An earlier file there stays whole unless this succeeds.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    path : str or path-like
        The file to write. The usual suffix is ".hornbeam".
    """
    write_model(model_of(model), path)


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or the command line wrote. The file is checked, and nothing in it is run.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    estimator
        A fitted estimator of the class that was saved.
    """
    return estimator_of(read_model(path))


def estimator_of(model: Model) -> Estimator:
    kinds = _EXTRA_TREES if EXTRA_TREES in model.settings else _ESTIMATORS
    by_task = {(kind.learner.algorithm, kind.learner.classifies): kind for kind in kinds}
    estimator = by_task.get((model.algorithm, model.classifies))
    if estimator is None:
        raise ModelFileError(f"The model's algorithm, {model.algorithm!r}, is unknown to this version of hornbeam.")
    # Settings only steer a fit. One that a later version added cannot change what the saved trees predict.
    known = {name: value for name, value in model.settings.items() if name in estimator.learner.defaults()}
    if unknown := sorted(model.settings.keys() - {*known, EXTRA_TREES}):
        message = f"This version of hornbeam lacks the settings {unknown}. The model is whole; a new fit ignores them."
        warnings.warn(message, HornbeamWarning, stacklevel=3)
    try:
        fitted = estimator(**from_plain(known))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelFileError(f"The model's settings are damaged: {error}") from None
    fitted.model_ = model
    return fitted
