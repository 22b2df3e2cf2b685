"""How long jobs tell whoever is watching how far they are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from hornbeam.threads import Job, Result, map_on_threads

# Called with what is being done, the parts done, and all its parts; from any thread.
Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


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
