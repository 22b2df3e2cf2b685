"""Where long jobs run, and how they tell whoever is watching how far they are."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple

from hornbeam.runtime.threads import Job, Result, map_on_threads

# Called with what is being done, the parts done, and all its parts; from any thread.
Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Executor(NamedTuple):
    """Other processes, to which portable jobs go in place of this one's threads."""

    results: Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]  # of a function for each job, in order
    n_places: int  # the jobs that it runs at once


_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)


@contextmanager
def executed_by(executor: Executor | None) -> Iterator[None]:
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)


def has_executor() -> bool:
    return _executor.get() is not None


def count_places(threads: int) -> int:
    """How many portable jobs run at once."""
    executor = _executor.get()
    return threads if executor is None else executor.n_places


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def map_counted(task: str, function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """`map_on_threads`, reporting each finished job. Jobs within those jobs go unreported."""
    watcher = _watcher.get()
    if watcher is None:
        return map_on_threads(function, jobs, threads)
    done: list[None] = []

    def counted(job: Job) -> Result:
        result = function(job)
        done.append(None)
        watcher(task, len(done), len(jobs))
        return result

    watcher(task, 0, len(jobs))
    with watched_by(None):
        return map_on_threads(counted, jobs, threads)


def map_portable(task: str, function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """`map_counted` for jobs that do nothing but return their result, and so may run on the executor."""
    executor = _executor.get()
    if executor is None:
        return map_counted(task, function, jobs, threads)
    results = executor.results(function, jobs)
    return map_counted(task, lambda _: next(results), jobs, 1)


def printed_if(verbose: int) -> AbstractContextManager[None]:
    """For `verbose` estimators: a line on standard error for each tenth of a job."""

    def print_tenths(task: str, done: int, total: int) -> None:
        if done * 10 // max(total, 1) != (done - 1) * 10 // max(total, 1):
            print(f"{task}: {done} of {total}", file=sys.stderr)

    return watched_by(print_tenths) if verbose else nullcontext()
