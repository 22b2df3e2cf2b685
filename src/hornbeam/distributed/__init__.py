"""Tables in partitions, and jobs on a cluster. Dask is imported only once a caller has brought it along."""

import inspect
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import TYPE_CHECKING, Any

from hornbeam import metrics
from hornbeam.errors import InputTypeError

if TYPE_CHECKING:
    from hornbeam.learners.settings import Settings
    from hornbeam.learners.training import Training
    from hornbeam.model.model import Model


def is_dask(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def refuse_dask(X: object) -> None:
    """For what would otherwise load every partition without a word."""
    if is_dask(X):
        raise InputTypeError("This call needs the whole table, but X is a Dask table. If it fits, pass X.compute().")


def fit(settings: "Settings", X: Any, y: Any, sample_weight: Any = None, **options: Any) -> "Model":
    from hornbeam.distributed.fitting import fit_partitions

    return fit_partitions(settings, X, y, sample_weight, **options)


def predict(model: "Model", X: Any, proba: bool = False) -> Any:
    from hornbeam.distributed.answers import predict_partitions

    return predict_partitions(model, X, proba)


@wraps(metrics.evaluate)
def evaluate(y_true: Any, y_pred: Any, **options: Any) -> Any:
    # The docstring and signature are those of `metrics.evaluate`, with the note below.
    if not (is_dask(y_true) and is_dask(y_pred)):
        return metrics.evaluate(y_true, y_pred, **options)
    from hornbeam.distributed.answers import evaluate_partitions

    return evaluate_partitions(y_true, y_pred, **options)


evaluate.__doc__ = f"""{inspect.getdoc(metrics.evaluate)}

Notes
-----
The arguments may also be Dask series and frames with the same partitions. Counts are then merged on the workers, and no
process holds all the rows. Scores that rank probabilities round them to steps of 1/65,536 if there are more distinct
ones than that.
"""
evaluate.__module__ = __name__  # Pickles find a function by its module.


def on_cluster(client: Any) -> AbstractContextManager[None]:
    """Run the forests and searches of a `with` block on a Dask cluster, for tables that are in memory.

    A forest's trees and a search's folds are spread over the workers, each of which gets a copy of the table. The
    result is the same as on one machine. Outside such a block, the current client is used only for a table that is
    large enough to be worth sending and small enough for a worker.

    Parameters
    ----------
    client : dask.distributed.Client
        The connection to the cluster.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with hornbeam.on_cluster(client):  # doctest: +SKIP
    ...     forest = hornbeam.RandomForestClassifier(1000).fit(X, y)
    """
    from hornbeam.distributed.executor import executing_on

    return executing_on(client)


def on_active_client(training: "Training", n_jobs: int | None) -> AbstractContextManager[None]:
    """`on_cluster` with Dask's current client, if there is one that suits and `n_jobs` names no number of threads."""
    if "distributed" not in sys.modules or n_jobs not in (None, -1):
        return nullcontext()
    from hornbeam.distributed.executor import suitable_client

    client = suitable_client(training)
    return nullcontext() if client is None else on_cluster(client)
