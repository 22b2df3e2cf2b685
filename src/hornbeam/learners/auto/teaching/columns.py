"""Which columns of a wide table AutoTree works with."""

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.problem import rows_at, thinned
from hornbeam.learners.auto.teaching.effort import MOST_COLUMNS
from hornbeam.learners.auto.teaching.forest import TREES_A_ROUND, grow_forest
from hornbeam.runtime.threads import even_ranges

_ROWS_SCREENED = 5000
_MOST_FOR_A_FOREST = 2000  # Among more columns a forest is slow, and seldom finds those that only work together.
_RANGES = (4, 16)  # of a column's ranks
_ROWS_A_RANGE = 50
_CELLS_AT_ONCE = 1 << 18


def useful_columns(sample: Sample, units: np.ndarray, positions: np.ndarray, seed: int, threads: int) -> np.ndarray:
    """Of too many columns, those that gain most: in a small forest, or among very many, each on its own."""
    if len(positions) <= MOST_COLUMNS:
        return positions
    if len(positions) > _MOST_FOR_A_FOREST:
        gains = _gains_alone(sample, seed)
    else:
        gains = np.zeros(len(sample.table.columns) + 1)
        for tree in grow_forest(sample, units, 2 * TREES_A_ROUND, 1, _ROWS_SCREENED, seed, threads)[0]:
            np.add.at(gains, tree.tests.column, tree.drop_in(tree.cost))
    return np.sort(positions[np.argsort(-gains[positions], kind="stable")[:MOST_COLUMNS]])


def _gains_alone(sample: Sample, seed: int) -> np.ndarray:
    """By column: the target's sum of squares between a few ranges of its ranks, plus a constant."""
    places, weights = thinned(sample, _ROWS_SCREENED, np.random.default_rng(seed))
    table, rows = sample.table, rows_at(sample, places).rows
    n_ranges, target = int(np.clip(len(rows) // _ROWS_A_RANGE, *_RANGES)), sample.target[rows]
    classes, amounts = (target, weights) if target.ndim == 1 else (0, weights * target[:, 0])
    gains = np.empty(len(table.columns))
    for start, stop in even_ranges(len(gains), len(gains) * len(rows) // _CELLS_AT_ONCE):
        count, n_values = stop - start, table.columns["n_values"][start:stop, None].astype(np.int64)
        cells = table.ranks[start:stop, rows].astype(np.int64) * n_ranges // (n_values + 1)
        cells += n_ranges * np.arange(count)[:, None]
        weight = np.bincount(cells.ravel(), np.tile(weights, count), count * n_ranges)
        sums = np.bincount(
            (cells * sample.width + classes).ravel(), np.tile(amounts, count), weight.size * sample.width
        )
        squares = np.einsum("ck->c", sums.reshape(-1, sample.width) ** 2) / np.where(weight > 0, weight, 1.0)
        gains[start:stop] = squares.reshape(count, -1).sum(axis=1)
    return gains
