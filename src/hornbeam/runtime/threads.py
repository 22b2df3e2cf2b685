"""How many cores to use, and one pool of threads to run kernels on them."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

from hornbeam.errors import SettingError

Job = TypeVar("Job")
Result = TypeVar("Result")

_MAX_THREADS = 256


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="hornbeam")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A forked child has none of the pool's threads.


@cache
def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:  # A container may see every core of its host, yet have time on few.
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, -(-int(quota) // int(period)))
    except (OSError, ValueError):
        return cores


def _default_threads() -> int:
    # joblib and Dask tell their worker processes their share of the cores through this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit() and int(share) > 0:
        return min(int(share), _usable_cores())
    joblib = sys.modules.get("joblib.parallel")
    in_worker_thread = joblib is not None and threading.current_thread() is not threading.main_thread()
    return 1 if joblib and in_worker_thread and joblib.get_active_backend()[0].nesting_level else _usable_cores()


def count_threads(n_jobs: Any) -> int:
    """The threads that `n_jobs` asks for. As in joblib, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return _default_threads()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise SettingError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return min(int(n_jobs), _MAX_THREADS) if int(n_jobs) > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


class _Team(threading.local):
    """The stop signals of every `map_on_threads` call that this thread works for, outermost first."""

    signals: tuple[threading.Event, ...] = ()


_team = _Team()


class AbandonedError(Exception):
    """Unwinds a job whose result nobody waits for."""


def checkpoint() -> None:
    """Long jobs call this between kernels, so that they end soon after Ctrl-C or an error in another job."""
    for signal in _team.signals:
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
    signals = (*_team.signals, stop)

    def work() -> None:
        before, _team.signals = _team.signals, signals
        try:
            for position in waiting:
                checkpoint()
                results[position] = function(jobs[position])
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            _team.signals = before

    try:
        helpers = [_pool().submit(work) for _ in range(min(threads, len(jobs)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        stop.set()
    if errors:
        raise next((error for error in errors if not isinstance(error, AbandonedError)), errors[0])
    return results


def even_ranges(total: int, parts: int) -> list[tuple[int, int]]:
    """`range(total)` cut into at most `parts` ranges of nearly equal length, none of them empty."""
    parts = max(1, min(parts, total))
    return [(total * part // parts, total * (part + 1) // parts) for part in range(parts)]
