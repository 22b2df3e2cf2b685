"""The automatic `level_penalty`, which keeps a category of many levels from winning by chance.

A split can sort k levels of pure noise so as to gain nearly k rows' share of the node's impurity. The search therefore
takes a penalty for each level from the gain. One that is high enough to stop noise would also stop weak real effects,
so a column whose levels clearly differ over the whole sample pays less.
"""

from collections.abc import Callable

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.training import level_counts

_FEW_LEVELS = 10  # These gain too little by chance to need a penalty.
_PENALTY, _PENALTY_IF_INFORMATIVE = 1.5, 1.0
_STANDARD_ERRORS = 6
_MOST_CLASSES = 16  # More are pooled for the test, to bound its memory.
_ROWS, _SQUARES, _SUMS = range(3)


def level_penalties(n_levels: np.ndarray, sums_of: Callable[[int], np.ndarray]) -> tuple[float, ...]:
    """A penalty for each column, or none if no column needs one. `sums_of` gives a column's `level_sums`."""
    if n_levels.max() <= _FEW_LEVELS:
        return ()
    penalties = np.zeros(len(n_levels))
    for column in np.flatnonzero(n_levels > _FEW_LEVELS):
        penalties[column] = _PENALTY_IF_INFORMATIVE if _levels_differ(sums_of(int(column))) else _PENALTY
    return tuple(penalties.tolist())


def penalties_of(sample: Sample) -> tuple[float, ...]:
    n_levels = level_counts(sample.table)

    def sums_of(column: int) -> np.ndarray:
        target = sample.target[sample.rows]
        if target.ndim == 2:
            target = (target - target.min()) / (np.ptp(target) or 1.0)
        return level_sums(sample.table.ranks[column][sample.rows], n_levels[column], target)

    return level_penalties(n_levels, sums_of)


def level_sums(levels: np.ndarray, n_levels: int, target: np.ndarray) -> np.ndarray:
    """For each level and for missing values: the rows, their sum of squares, and their sum in each class or output.

    `target` holds class codes, or numbers from 0 to 1 as (rows, outputs). The sums of two sets of rows can be added.
    """
    rows = np.bincount(levels, minlength=n_levels + 1)
    if target.ndim == 1:
        cells = levels.astype(np.intp) * _MOST_CLASSES + target % _MOST_CLASSES
        by_class = np.bincount(cells, minlength=len(rows) * _MOST_CLASSES).reshape(len(rows), -1)
        return np.column_stack((rows, rows, by_class)).astype(float)
    sums = [np.bincount(levels, values, len(rows)) for values in ((target**2).sum(axis=1), *target.T)]
    return np.column_stack((rows, *sums))


def _levels_differ(sums: np.ndarray) -> bool:
    """A one-way analysis of variance, whose statistic is about chi-squared if the levels do not differ."""
    sums = sums[sums[:, _ROWS] > 0]
    total, degrees = sums.sum(axis=0), len(sums) - 1
    of_mean = (total[_SUMS:] ** 2).sum() / total[_ROWS]
    between_levels = (sums[:, _SUMS:] ** 2 / sums[:, [_ROWS]]).sum() - of_mean
    variance = (total[_SQUARES] - of_mean) / total[_ROWS]
    return bool(between_levels > variance * (degrees + _STANDARD_ERRORS * np.sqrt(2 * degrees)))
