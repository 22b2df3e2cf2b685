"""A second process that compiles AutoTree's later kernels, while the first compiles the growth of its teacher.

Numba compiles on one core, and on first use. The processes share nothing but the kernel cache, so if the second one
fails or is late, the first compiles those kernels itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from hornbeam.growing.builders.assembly import midpoints
from hornbeam.growing.builders.binned.growth import grow
from hornbeam.growing.builders.binned.records import BinnedLimits, BinnedRows
from hornbeam.growing.builders.binned.refitting import refit
from hornbeam.learners.auto.greedy import pruning_paths
from hornbeam.model.criteria import SQUARED_ERROR
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import STOP, Tests, Tree
from hornbeam.runtime.jit import announcing_compilation
from hornbeam.runtime.threads import count_threads


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Start the second process once anything inside has to be compiled, if there is a core for it.

    This is for the command line. In a program that embeds Python, `sys.executable` may be no interpreter.
    """
    with ExitStack() as stack:

        def start() -> None:
            if count_threads(None) == 1:
                return
            command = [sys.executable, "-P", "-m", __name__]  # -P: import nothing from the user's folder
            silent = subprocess.DEVNULL
            with suppress(OSError):
                process = stack.enter_context(subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent))
                stack.callback(process.kill)

        with announcing_compilation(start):
            yield


def run_later_kernels() -> None:
    """Call each on two rows, with the types that a fit gives it."""
    one = np.ones(1)
    midpoints(one, one + 1)
    stop, nothing = np.full(1, STOP, np.int32), np.empty(0, np.int32)
    leaf = Tree(
        n_children=np.zeros(1, np.int32),
        tests=Tests(np.full(1, -1, np.int32), one * np.nan, np.zeros(2, np.int64), nothing, nothing),
        missing=stop,
        unlisted=stop,
        missing_seen=np.zeros(1, bool),
        value=np.ones((1, 1)),
        weight=one,
        n_rows=np.ones(1, np.int64),
        impurity=one,
    )
    Predictor([leaf]).ends(np.zeros((1, 2)))

    bins, totals = np.array([[0], [1]], np.uint16), np.array([[1.0, 1.0, -1.0], [1.0, 1.0, 1.0]])
    data = BinnedRows(bins, totals, np.array([0, 3]), np.zeros(1, bool), SQUARED_ERROR)
    limits = BinnedLimits(max_depth=1, min_rows=1, directions=np.zeros(1, np.int64), level_cost=0.0)
    stump = grow(data, limits, np.arange(2), alpha=0.1).tree
    pruning_paths([refit(data, limits, stump)])


if __name__ == "__main__":
    run_later_kernels()
