"""Putting a category's levels in an order along which to search for a two-way split.

For a number or two classes, the best subset of levels is a prefix of their order by mean (Breiman and others, 1984), so
one scan replaces a search of every subset. For more classes, the order along the first principal component of the class
shares is a good guess (Coppersmith, Hong and Hosking, "Partitioning nominal attributes in decision trees", 1999).

A `histogram` holds the totals of `n` levels end to end, each of `width` cells.
"""

import numpy as np

from hornbeam.model.criteria import SUMS, WEIGHT
from hornbeam.runtime.jit import at, routine

_POWER_ITERATIONS = 8


@routine
def keys_by_mean(histogram: np.ndarray, n: int, width: int, keys: np.ndarray) -> None:
    """Give each level its mean target, or its share of the last class."""
    for level in range(n):
        start = level * width
        keys[level] = histogram[at(start + width - 1)] / max(histogram[at(start + WEIGHT)], 1e-300)


@routine
def keys_by_main_axis(
    histogram: np.ndarray, n: int, width: int, total: np.ndarray, axis: np.ndarray, keys: np.ndarray
) -> None:
    """Give each level its place along the first principal component. `axis` is a buffer of `width` cells."""
    for k in range(SUMS, width):
        axis[k] = 1.0 / (k * k)  # unequal, since shares do not vary along an axis that weighs classes alike
    for _ in range(_POWER_ITERATIONS):
        for level in range(n):
            keys[level] = 0.0
            for k in range(SUMS, width):
                share = histogram[at(level * width + k)] / max(histogram[at(level * width + WEIGHT)], 1e-300)
                keys[level] += axis[k] * (share - total[k] / total[WEIGHT])
        length = 1e-300
        for k in range(SUMS, width):
            axis[k] = 0.0
            for level in range(n):
                axis[k] += keys[level] * histogram[at(level * width + k)]
            length += abs(axis[k])
        for k in range(SUMS, width):
            axis[k] /= length


@routine
def sort_by_key(order: np.ndarray, n: int, keys: np.ndarray) -> None:
    """Sort the positions `order[:n]` by their keys, and equal keys by position.

    This is Shell's sort, which needs no buffer and compiles in a fraction of the time of `np.argsort`.
    """
    gap = 1
    while gap * 5 < n:
        gap = gap * 9 // 4 + 2
    while gap:
        for i in range(gap, n):
            item = order[at(i)]
            key = keys[at(item)]
            j = i
            while j >= gap:
                other = order[at(j - gap)]
                if keys[at(other)] < key or (keys[at(other)] == key and other < item):
                    break
                order[at(j)] = other
                j -= gap
            order[at(j)] = item
        gap = 1 if 1 < gap < 5 else gap * 4 // 9
