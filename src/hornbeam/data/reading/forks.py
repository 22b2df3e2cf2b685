"""Whether Polars can run in this process.

A fork copies Polars' thread pool without its threads, so work that the child gives to the pool waits for ever.
"""

import os
import sys
from pathlib import Path

from hornbeam.errors import HornbeamError

_pool_had_started = False  # at the last fork
_pool_is_lost = False


def polars_would_hang() -> bool:
    return _pool_is_lost


def require_polars(job: str) -> None:
    """Refuses a job that would hang."""
    if _pool_is_lost:
        raise HornbeamError(
            f"{job} needs Polars, which cannot run in a process that was forked after Polars had been used. "
            'Start workers with the "spawn" method, as in multiprocessing.get_context("spawn"), or do this before '
            "the fork."
        )


def _has_pool_started() -> bool:
    if "polars" not in sys.modules:
        return False
    try:
        names = [(thread / "comm").read_text() for thread in Path("/proc/self/task").iterdir()]
    except OSError:  # Only Linux lists its threads, and one may end while they are read.
        return True
    return any(name.startswith(("polars-0", "async-executor", "tokio")) for name in names)


def _before_fork() -> None:
    global _pool_had_started
    _pool_had_started = _has_pool_started()


def _after_fork_in_child() -> None:
    global _pool_is_lost
    _pool_is_lost = _pool_is_lost or _pool_had_started


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork_in_child)
