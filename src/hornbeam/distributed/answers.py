"""Predictions and scores, partition by partition."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hornbeam.distributed.partition import Share
from hornbeam.distributed.survey import partition_weights
from hornbeam.distributed.tasks import PartitionList, aligned, as_frame, each, in_partition, merged, numbers_of, shared
from hornbeam.errors import InputError
from hornbeam.learners.training import check_length
from hornbeam.metrics.evaluation import checked_options
from hornbeam.metrics.merging import ClassTally, Labels, NumberTally
from hornbeam.model.model import Model


def predict_partitions(model: Model, X: Any, proba: bool) -> Any:
    """A lazy series of answers, or a frame with each class's probability, with the index and partitions of X."""
    if proba and model.label_sets:
        raise InputError("predict_proba on a Dask table needs a model of a single target.")
    X = as_frame(X)
    model.encode(pd.DataFrame(np.nan, [0], X.columns))  # An absent column is named now, not when rows are asked for.
    meta = _predict(X._meta, model, proba)
    return X.map_partitions(_predict, shared(model), proba, meta=meta, enforce_metadata=False)


def _predict(X: pd.DataFrame, model: Model, proba: bool) -> pd.DataFrame | pd.Series:
    values = model.predictor.values(model.encode(X)) if len(X) else model.trees[0].value[:0]
    if proba:
        return pd.DataFrame(values, X.index, model.classes)
    answers = model.answers(values)
    if answers.ndim == 2:
        return pd.DataFrame(answers, X.index)
    # From no rows, pandas would guess another type for text.
    return pd.Series(answers, X.index, float if model.classes is None else pd.Series(model.classes).dtype, "prediction")


def evaluate_partitions(y_true: Any, y_pred: Any, *, sample_weight: Any = None, task: Any = None, **given: Any) -> Any:
    """`metrics.evaluate`, from tallies that are merged on the workers."""
    options = checked_options(task, **given)
    proba = options.pop("proba")
    partitions = aligned(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight, proba=proba)
    if task is None and proba is None and all(value is None for value in options.values()):
        labels = merged(Labels.merge, each(_labels, numbers_of(partitions[0]), *partitions[:2]))
        task = "regression" if labels and labels.are_amounts else None
    if proba is not None and options["classes"] is None:
        if len(getattr(proba, "columns", ())) < 2:
            raise InputError("On Dask, name the classes of proba with `classes`, such as the model's `classes_`.")
        options["classes"] = proba.columns.to_numpy()
    of_numbers = task == "regression"
    tasks = each(_tally, numbers_of(partitions[0]), *partitions, (of_numbers, options["classes"], options["positive"]))
    return scores_of(merged(NumberTally.merge if of_numbers else ClassTally.merge, tasks), **options)


def tally_answers(
    model: Model,
    partitions: Sequence[PartitionList],
    positive: object,
    share: Share | None = None,
    first_rows: list[int] | None = None,
) -> Any:
    """Tally a model's answers to the partitions of X, y and the weights, or to a share of their rows."""
    if model.label_sets or (model.width > 1 and not model.classifies):
        raise InputError("Scores on a table in partitions need a model of a single target.")
    tasks = each(_tally_answers, numbers_of(partitions[0]), *partitions, first_rows, share, model, positive)
    return merged(NumberTally.merge if model.classes is None else ClassTally.merge, tasks)


def _tally_answers(
    number: int,
    X: pd.DataFrame,
    y: pd.Series,
    sample_weight: pd.Series | None,
    first_row: int,
    share: Share | None,
    model: Model,
    positive: object,
) -> ClassTally | NumberTally | None:
    if share is not None:
        held = share.holds(first_row, len(X))
        X, y, sample_weight = (None if part is None else part[held] for part in (X, y, sample_weight))
    if not len(X):
        return None
    with in_partition(number):
        values = model.predictor.values(model.encode(X))
    task = model.classes is None, model.classes, positive
    return _tally(number, y, model.answers(values), sample_weight, values, task)


def scores_of(found: ClassTally | NumberTally | None, classes: Any, positive: Any, beta: Any) -> Any:
    if found is None:
        raise InputError("y_true has no rows.")
    return found.evaluation() if isinstance(found, NumberTally) else found.evaluation(classes, positive, beta)


def _labels(number: int, y_true: pd.Series, y_pred: pd.Series) -> Labels | None:
    with in_partition(number):
        return Labels.of(y_true, y_pred) if len(y_true) or len(y_pred) else None


def _tally(
    number: int,
    y_true: pd.Series,
    y_pred: pd.Series,
    sample_weight: pd.Series | None,
    proba: object,
    task: tuple[bool, np.ndarray | None, object],
) -> ClassTally | NumberTally | None:
    if not len(y_true) and not len(y_pred):
        return None
    of_numbers, classes, positive = task
    with in_partition(number):
        check_length(y_pred, "y_pred", len(y_true), "y_true")
        weights = partition_weights(sample_weight, len(y_true))
        if of_numbers:
            return NumberTally.of(y_true, y_pred, weights)
        return ClassTally.of(y_true, y_pred, weights, proba, classes, positive)
