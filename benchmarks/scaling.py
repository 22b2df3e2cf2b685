"""Time and memory of one tree as the table grows tenfold."""

import tracemalloc
from functools import partial

from benchmarks.timing import best_time, duration, print_table
from benchmarks.workloads import synthetic_classes, synthetic_numbers
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor


def allocated_peak(call):
    """The most that a call has allocated at once. Kernels allocate nothing, so NumPy's count is the whole."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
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
