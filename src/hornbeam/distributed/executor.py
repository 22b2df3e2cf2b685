"""Spreading the trees and folds of an in-memory fit over a cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from hornbeam.errors import InputTypeError
from hornbeam.learners.training import Training
from hornbeam.runtime.progress import Executor, executed_by, has_executor

# A smaller table is done before it has been sent.
_MIN_CELLS = 10_000
# A worker holds the values and the ranks, and each of its threads a workspace.
_BYTES_A_CELL, _BYTES_A_CELL_AND_THREAD = 32, 16


def executing_on(client: Any) -> AbstractContextManager[None]:
    if not hasattr(client, "scheduler_info"):
        raise InputTypeError(f"on_cluster takes a dask.distributed.Client, not {type(client).__name__}.")

    def results(function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
        import cloudpickle

        # The function holds the table. Unlike scattered data, a task's result is made again if its workers die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
        futures = client.map(_run, list(jobs), function=sent, pure=False)
        yield from (future.result() for future in futures)

    return executed_by(Executor(results, max(1, sum(client.nthreads().values()))))


def _run(job: Any, function: Callable[[Any], Any]) -> Any:
    with executed_by(None):
        return function(job)


def suitable_client(training: Training) -> Any:
    """The current client, unless the table is too small to send or too large for a worker, or this is a worker."""
    from distributed import Client
    from distributed.worker import thread_state

    cells = training.table.n_rows * len(training.table.columns)
    if cells < _MIN_CELLS or has_executor() or hasattr(thread_state, "execution_state"):
        return None
    try:
        client = Client.current()
    except ValueError:
        return None
    if client.status != "running" or client.asynchronous:
        return None
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    has_room = (
        cells * (_BYTES_A_CELL + _BYTES_A_CELL_AND_THREAD * worker["nthreads"]) < (worker["memory_limit"] or 2**63)
        for worker in workers
    )
    return client if workers and all(has_room) else None
