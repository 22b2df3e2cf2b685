"""Estimators in and out of model files."""

from os import PathLike
from typing import Any

from hornbeam.errors import ModelFileError
from hornbeam.estimators.auto import AutoTreeClassifier, AutoTreeRegressor
from hornbeam.estimators.base import Estimator
from hornbeam.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.estimators.forest import RandomForestClassifier, RandomForestRegressor
from hornbeam.estimators.multiway import C45Classifier, ID3Classifier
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


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to a model file. An earlier file there stays whole unless this succeeds."""
    write_model(model_of(model), path)


def load(path: str | PathLike[str]) -> Any:
    """The estimator that was saved. The file is checked throughout, and nothing in it is run."""
    return estimator_of(read_model(path))


def estimator_of(model: Model) -> Estimator:
    for estimator in _ESTIMATORS:
        if (estimator.learner.algorithm, estimator.learner.classifies) == (
            model.algorithm,
            model.classifies,
        ):
            try:
                fitted = estimator(**from_plain(model.settings))
            except (KeyError, TypeError, ValueError) as error:
                raise ModelFileError(f"The model's settings are damaged, or from a newer hornbeam: {error}") from None
            fitted.model_ = model
            return fitted
    raise ModelFileError(f"The model's algorithm, {model.algorithm!r}, is unknown to this version of hornbeam.")
