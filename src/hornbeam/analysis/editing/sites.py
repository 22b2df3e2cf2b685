"""From a model, a node and a user's rows to the Site of an edit."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.analysis.explaining.splits import arrivals
from hornbeam.data.labels import label_positions, listed
from hornbeam.errors import InputError, SettingError
from hornbeam.learners.auto.settings import AutoSettings
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.settings import Settings
from hornbeam.learners.steering.site import Site
from hornbeam.learners.training import Training, prepare
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree


def check_editable(model: Model) -> None:
    if model.algorithm == "forest":
        raise InputError("A forest cannot be edited, since it averages many trees. Fit a single tree to edit.")
    if model.label_sets:
        raise InputError("A model of several targets of classes cannot be edited. Fit one for each.")


def checked_node(tree: Tree, node: object) -> int:
    if isinstance(node, bool) or not isinstance(node, Integral) or not 0 <= int(node) < tree.n_nodes:
        raise SettingError(f"There is no node {node}: the nodes of this tree are numbered 0 to {tree.n_nodes - 1}.")
    return int(node)


def learner_of(model: Model) -> Settings:
    """The model's settings, weighting the rows as its leaves were weighted."""
    settings = settings_of(model)
    if isinstance(settings, AutoSettings) and model.costs is not None:
        return settings.unweighted_by_class()
    return settings


def rows_for(model: Model, X: Any, y: Any, sample_weight: Any = None) -> Training:
    """A table in the model's columns and classes. It need not hold every class."""
    check_editable(model)
    training = prepare(
        X,
        y,
        classify=model.classifies,
        sample_weight=sample_weight,
        threads=settings_of(model).threads,
        schema=model.schema,
        several_targets=not model.classifies,
    )
    if model.classes is None or training.classes is None:
        if training.width != model.width:
            raise InputError(f"The model predicts {model.width} numbers for each row, but y has {training.width}.")
        return training
    positions = label_positions(training.classes, model.classes)
    if positions.min() < 0:
        unknown = listed(training.classes[positions < 0])
        raise InputError(f"The target holds {unknown}, but the model's classes are {listed(model.classes)}.")
    return replace(training, classes=model.classes, target=positions.astype(np.int32)[training.target])


def site_at(model: Model, node: int, training: Training, settings: Settings) -> Site:
    whole = settings.sample(training, training.all_rows())
    sample = whole
    if node:
        shares = arrivals(model.trees[0], node, training.table.values)[0][whole.rows]
        is_whole = (shares == 0) | (shares == 1)
        sample = whole.scaled(shares)
        if whole.weights is None and is_whole.all():
            sample = replace(sample, weights=None)
    if not len(sample.rows):
        raise InputError(f"None of these rows reaches node {node}.")
    return Site(model, node, training, whole, sample, settings.threads)
