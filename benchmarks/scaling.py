"""Time and memory of one tree as the table grows tenfold."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.timing import best_time, duration, print_table
from benchmarks.workloads import synthetic_classes, synthetic_numbers
from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.growing.builders.multiway import grow_multiway
from hornbeam.learners.multiway import C45Settings
from hornbeam.learners.training import prepare


def allocated_peak(call):
    """The most that a call has allocated at once. Kernels allocate nothing, so NumPy's count is the whole."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows_in_all_nodes(X, y):
    """The work that C4.5 itself asks for: every row, whole or in part, in every node of the tree before pruning."""
    settings, training = C45Settings(), prepare(X, y, classify=True)
    sample = settings.sample(training, training.all_rows())
    return int(grow_multiway(sample, settings.limits(sample)).n_rows.sum())


def fractional_rows():
    rows = []
    for share in (0.0, 0.3):
        seconds, work = [], []
        for n_rows in (3000, 30_000):
            workload = synthetic_classes("missing", n_rows)
            X = np.where(np.random.default_rng(0).random(workload.X.shape) < share, np.nan, workload.X)
            seconds.append(best_time(partial(C45Classifier().fit, X, workload.y), repeats=1)[0])
            work.append(rows_in_all_nodes(X, workload.y))
        growth = f"{seconds[1] / seconds[0]:.1f}x", f"{work[1] / work[0]:.1f}x"
        rows.append([f"{share:.0%}", *map(duration, seconds), *growth])
    print_table("C4.5 on ten times the rows", ["missing", "3,000", "30,000", "growth", "of rows in all nodes"], rows)


def main():
    fractional_rows()
    rows = []
    for make in (
        partial(synthetic_classes, "deep"),
        partial(synthetic_classes, "shallow", max_depth=8),
        partial(synthetic_numbers, "regression", min_samples_leaf=5),
    ):
        seconds = []
        for n_rows in (200_000, 2_000_000):
            workload = make(n_rows)
            estimator = (DecisionTreeClassifier if workload.classify else DecisionTreeRegressor)(**workload.limits)
            fit = partial(estimator.fit, workload.X, workload.y)
            seconds.append(best_time(fit)[0])
        memory = allocated_peak(fit) / workload.X.nbytes
        rows.append([workload.name, *map(duration, seconds), f"{seconds[1] / seconds[0]:.1f}x", f"{memory:.2f}x"])
    print_table("Ten times the rows", ["workload", "200,000", "2,000,000", "growth", "extra memory / input"], rows)
