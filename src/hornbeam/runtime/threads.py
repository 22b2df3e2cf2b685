"""How many cores to use, and how to run jobs on them."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib

from hornbeam.errors import SettingError

Job = TypeVar("Job")
Result = TypeVar("Result")

_MAX_THREADS = 256


def _usable_cores() -> int:
    return _count_cores(os.environ.get("LOKY_MAX_CPU_COUNT"))


@cache
def _count_cores(limit: str | None) -> int:
    """joblib heeds CPU affinity, a container's quota and the `limit`. It reads files to do so, hence the cache."""
    return int(joblib.cpu_count())


def _default_threads() -> int:
    backend, configured = joblib.parallel.get_active_backend()
    if configured is not None:  # by joblib.parallel_config
        return count_threads(configured)
    # joblib and Dask tell their worker processes their share of the cores through this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdecimal() and int(share) > 0:
        return min(int(share), _usable_cores())
    is_worker_thread = backend.nesting_level and threading.current_thread() is not threading.main_thread()
    return 1 if is_worker_thread else _usable_cores()


def count_threads(n_jobs: Any) -> int:
    """The threads that `n_jobs` asks for. As in joblib, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return _default_threads()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise SettingError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return min(int(n_jobs), _MAX_THREADS) if int(n_jobs) > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


class _Stops(threading.local):
    """The stop signals of every `map_on_threads` call that this thread works for, outermost first."""

    signals: tuple[threading.Event, ...] = ()


_stops = _Stops()


class AbandonedError(Exception):
    """Unwinds a job whose result nobody waits for."""


def checkpoint() -> None:
    """Long jobs call this between kernels, so that they end soon after Ctrl-C or an error in another job."""
    for signal in _stops.signals:
        if signal.is_set():
            raise AbandonedError


def map_on_threads(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """`[function(job) for job in jobs]`, on the calling thread and as many more as make `threads`."""
    if threads <= 1 or len(jobs) <= 1:
        return [function(job) for job in jobs]
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))
    errors: list[BaseException] = []
    stop = threading.Event()
    signals = (*_stops.signals, stop)

    def work() -> None:
        before, _stops.signals = _stops.signals, signals
        try:
            for position in waiting:
                checkpoint()
                results[position] = function(jobs[position])
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            _stops.signals = before

    # These are plain threads, since a pool refuses work once the main thread has ended and is lost in a fork.
    workers = []
    try:
        with suppress(RuntimeError):  # No more threads can be started, so those that run do all the jobs.
            for _ in range(min(threads, len(jobs)) - 1):
                worker = threading.Thread(target=work, name="hornbeam")
                worker.start()
                workers.append(worker)
        work()
        for worker in workers:
            worker.join()
    finally:
        stop.set()
    if errors:
        raise next((error for error in errors if not isinstance(error, AbandonedError)), errors[0])
    return results


def even_ranges(total: int, parts: int) -> list[tuple[int, int]]:
    """`range(total)` cut into at most `parts` ranges of nearly equal length, none of them empty."""
    parts = max(1, min(parts, total))
    return [(total * part // parts, total * (part + 1) // parts) for part in range(parts)]
