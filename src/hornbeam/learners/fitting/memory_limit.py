"""Refusing a fit that cannot fit in memory, before the work is done.

Every node keeps a float for each class or output, and a full tree on noisy rows has about two nodes a row. So with many
classes or many trees, the nodes outweigh the table. Most fits have room even for that worst case. For the others, trees
on a part of the rows show how many nodes to expect.
"""

from collections.abc import Callable
from contextlib import suppress
from math import log2
from pathlib import Path

import numpy as np

from hornbeam.errors import InputError
from hornbeam.learners.training import Training

# Measured at the peak of a fit: a node with its test and counts, each of its values, and the least that growth takes
# for a cell of a continuous column.
_NODE_BYTES, _VALUE_BYTES, _CELL_BYTES = 200, 8, 4
_FEW_VALUES = 1024
_ALWAYS_FITS = 1 << 26
_MOST_TRIAL_ROWS = 50_000
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def free_memory() -> int:
    """The bytes that this process can still take, under the machine's, a container's and `ulimit -v`'s limits."""
    import psutil  # Small fits never ask, and need not pay for the import.

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available + psutil.swap_memory().free]
    free += [limit - used.rss for limit in _cgroup_limits()]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(limit - used.vms)
    return max(min(free), 0)


def _cgroup_limits() -> list[int]:
    """The memory limits of this process's control group and of those above it, in either version of cgroups."""
    limits = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name, own = "memory.limit_in_bytes" if controllers else "memory.max", Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # A group without a limit has no such file, or says "max".
                limits.append(int((_CGROUPS / controllers / folder / name).read_text()))
    return limits


def check_memory(
    training: Training, rows: np.ndarray, n_trees: int, count_nodes: Callable[[np.ndarray], int], remedy: str
) -> None:
    """Refuse if `n_trees` trees on the rows cannot be held at once. `count_nodes` grows one on some of the rows."""
    node_bytes = _NODE_BYTES + _VALUE_BYTES * training.width
    worst_case = n_trees * 2 * len(rows) * node_bytes
    if worst_case + _CELL_BYTES * training.table.ranks.size < _ALWAYS_FITS:
        return
    n_continuous = 0 if training.table.is_sparse else int((training.table.columns["n_values"] > _FEW_VALUES).sum())
    workspace, free = _CELL_BYTES * len(rows) * n_continuous, free_memory()
    if workspace > free:
        raise _refusal(workspace, free, "Use fewer rows or columns, or fit on Dask (--cluster local).")
    if workspace + worst_case < free:
        return
    # The trial must be quick beside the fit, and must itself have room.
    n_tried = max(min(len(rows) * n_trees // 8, len(rows), _MOST_TRIAL_ROWS, free // (8 * node_bytes)), 2)
    n_nodes = _expected_nodes(training.folding.weighty(rows), n_tried, count_nodes)
    if (needed := workspace + n_trees * n_nodes * node_bytes) > free:
        values = "classes" if training.classes is not None else "outputs"
        cause = f", with a number for each of {training.width:,} {values} in every node" if training.width > 2 else ""
        raise _refusal(needed, free, f"A tree would have about {n_nodes:,} nodes{cause}. {remedy}")


def _refusal(needed: int, free: int, advice: str) -> InputError:
    return InputError(
        f"This fit needs about {needed / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB is free. {advice}"
    )


def _expected_nodes(rows: np.ndarray, n_tried: int, count_nodes: Callable[[np.ndarray], int]) -> int:
    """Nodes grow as a power of the rows: the first on noise, and less under limits. Two small trees tell which."""
    if n_tried >= len(rows):
        return count_nodes(rows)
    tried = np.random.default_rng(0).choice(rows, n_tried, replace=False)
    on_half, on_all = count_nodes(np.sort(tried[: n_tried // 2])), count_nodes(np.sort(tried))
    power = min(max(log2(on_all / on_half), 0.0), 1.0)
    return int(on_all * (len(rows) / n_tried) ** power)
