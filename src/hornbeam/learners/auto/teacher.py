"""The forest that AutoTree learns from, and the extra rows that it labels."""

from math import isqrt

import numpy as np

from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import GINI, SQUARED_ERROR
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.grid import Grid
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import leaves_after_cut
from hornbeam.runtime.threads import map_on_threads

_NEIGHBOURHOOD = 20  # Rows are neighbours in a teacher's largest node that has at most this many.
_TREES_FOR_NEIGHBOURS = 8
_ROWS_SCREENED = 5000
_SWAPPED = 0.5
_JITTER = 0.5
# Whether cuts are random, and the share of the columns that a node draws, where that is more than their root.
_KINDS = {
    GINI: ((False, 0.0), (True, 0.0), (False, 0.33), (True, 0.5)),
    SQUARED_ERROR: ((False, 0.33), (True, 0.5), (False, 0.66), (True, 1.0)),
}


def grow_teacher(sample: Sample, n_trees: int, rows_a_tree: int, seed: int, threads: int) -> list[Tree]:
    n_rows, n_columns = len(sample.rows), len(sample.table.columns)
    criterion = GINI if sample.target.ndim == 1 else SQUARED_ERROR

    def grow_kind(kind: int) -> list[Tree]:
        random_cuts, share = _KINDS[criterion][kind]
        random = np.random.default_rng([seed, kind])
        drawn = max(isqrt(n_columns), round(share * n_columns))
        rules = GrowthLimits(criterion, columns_drawn=drawn, random_cuts=random_cuts)

        def draw() -> Sample:
            if random_cuts and n_rows <= rows_a_tree:
                return sample
            return sample.scaled(np.bincount(random.integers(n_rows, size=min(n_rows, rows_a_tree)), minlength=n_rows))

        samples = ((draw(), int(random.integers(2**62))) for _ in range(-(-n_trees // len(_KINDS[criterion]))))
        return grow_each(sample, samples, rules)

    kinds = map_on_threads(grow_kind, range(len(_KINDS[criterion])), threads)
    return [tree for trees in zip(*kinds, strict=True) for tree in trees]


def useful_columns(sample: Sample, count: int, n_trees: int, seed: int, threads: int) -> np.ndarray:
    """The columns that gain most in a small forest."""
    gains = np.zeros(len(sample.table.columns) + 1)
    for tree in grow_teacher(sample, n_trees, _ROWS_SCREENED, seed, threads):
        gains += np.bincount(tree.tests.column + 1, tree.drop_in(tree.cost), len(gains))
    return np.sort(np.argsort(-gains[1:], kind="stable")[:count])


def invent_rows(
    grid: Grid, codes: np.ndarray, sample: Sample, teacher: list[Tree], count: int, random: np.random.Generator
) -> np.ndarray:
    """Codes of rows that each mix a real row with a neighbour."""
    values, limits = grid.as_values(codes), sample.weights_or_ones.cumsum()
    sources = random.permutation(np.searchsorted(limits, (np.arange(count) + 0.5) / count * limits[-1]))
    parts = []
    for tree, own in zip(teacher, np.array_split(sources, min(_TREES_FOR_NEIGHBOURS, len(teacher))), strict=False):
        groups = leaves_after_cut(tree, tree.n_rows > _NEIGHBOURHOOD)[Predictor([tree]).ends(values)[0]]
        order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        home = groups[own]
        neighbours = order[(sizes.cumsum() - sizes)[home] + random.integers(sizes[home])]
        parts.append(_mixed(grid, codes[own], codes[neighbours], random))
    return np.concatenate(parts)


def _mixed(grid: Grid, own: np.ndarray, other: np.ndarray, random: np.random.Generator) -> np.ndarray:
    mixed = np.where(random.random(own.shape, np.float32) < _SWAPPED, other, own)
    (ordered,) = (~grid.is_category).nonzero()
    own, other, base, missing = own[:, ordered], other[:, ordered], mixed[:, ordered], grid.n_codes[ordered]
    gap = (own.astype(np.float32) - other) * ((own != missing) & (other != missing))
    moved = np.rint(base + gap * _JITTER * random.standard_normal(gap.shape, np.float32))
    mixed[:, ordered] = np.where(base == missing, base, moved.clip(0, missing - 1))
    return mixed
