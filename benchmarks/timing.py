"""Timing calls and printing tables."""

import gc
import time
from statistics import geometric_mean

from hornbeam.runtime.terminal import aligned


def best_time(call, repeats=3, least_seconds=0.3):
    """The shortest of at least `repeats` runs after a warm-up, and the result. Quick calls are run more often.

    With `repeats` of 0, the first run of a slow call is the only one.
    """
    start = time.perf_counter()
    result = call()
    if not repeats and (first := time.perf_counter() - start) > 0.5:
        return first, result
    gc.collect()
    times = []
    while len(times) < repeats or sum(times) < least_seconds:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def race(ours, theirs):
    """Both calls' times, and their ratio, as text."""
    own, other = best_time(ours, least_seconds=0.1)[0], best_time(theirs, 0, least_seconds=0.1)[0]
    return [duration(own), duration(other), times(other / own)]


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def times(ratio):
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def mean_ratio(ratios):
    return times(geometric_mean(ratios))


def print_table(title, header, rows, left=1):
    print(f"\n{title}\n{aligned([header, *[[str(cell) for cell in row] for row in rows]], left=left)}", flush=True)
