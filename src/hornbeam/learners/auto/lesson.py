"""What a tree learns from: the real rows, and extra ones with a teacher's answers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.effort import Effort
from hornbeam.learners.auto.grid import Grid
from hornbeam.learners.auto.records import QUANTUM, Pool
from hornbeam.learners.auto.teacher import grow_teacher, invent_rows, useful_columns
from hornbeam.model.prediction.predictor import Predictor

# The least share of the weight that real rows keep. Their noise misleads the search more in a number than in a class.
_REAL_SHARE_OF_CLASSES, _REAL_SHARE_OF_NUMBERS = 0.3, 0.15
_STRETCH = 1.04
_MOST_COLUMNS = 128


def standardised(sample: Sample) -> tuple[Sample, float, float]:
    """The sample with weights that a pool can hold, and a number scaled to variance 1; and its centre and scale."""
    if sample.weights is not None:
        sample = replace(sample, weights=np.maximum(sample.weights / sample.total_weight, QUANTUM))
    if sample.target.ndim == 1:
        return sample, 0.0, 1.0
    numbers = sample.target[sample.rows, 0]
    low, span = float(numbers.min()), float(np.ptp(numbers))
    numbers = (numbers - low) / span  # Squares of these neither overflow nor vanish.
    mean = float(np.average(numbers, weights=sample.weights))
    spread = float(np.average((numbers - mean) ** 2, weights=sample.weights)) ** 0.5
    target = np.zeros_like(sample.target)
    target[sample.rows, 0] = (numbers - mean) / spread
    return replace(sample, target=target), low + mean * span, spread * span


@dataclass(frozen=True, eq=False)
class Lesson:
    whole: Sample
    grid: Grid  # of the whole sample
    pool: Pool

    @classmethod
    def of(cls, whole: Sample, rows: np.ndarray, effort: Effort, seed: int, threads: int) -> Self:
        """The lesson in some of a sample's rows. The others get codes, but their targets are not looked at."""
        sample, places = _part(whole, rows)
        grid = Grid.of(whole.rows, sample, threads)
        coded = replace(sample, table=grid.ranked(), target=whole.target[whole.rows], rows=places)
        if len(grid.codings) > _MOST_COLUMNS:
            grid = grid.narrowed(useful_columns(coded, _MOST_COLUMNS, effort.n_trees // 2, seed, threads))
            coded = replace(coded, table=grid.ranked())
        teacher = grow_teacher(coded, effort.n_trees, effort.rows_a_tree, seed, threads)
        least = _REAL_SHARE_OF_CLASSES if sample.target.ndim == 1 else _REAL_SHARE_OF_NUMBERS
        real_share = max(least, len(rows) / (len(rows) + effort.n_extra))
        real = _real_pool(grid, sample, places, real_share)
        codes = invent_rows(grid, real.codes, coded, teacher, effort.n_extra, np.random.default_rng(seed))
        labels = _sharpened(Predictor(teacher).values(grid.as_values(codes), threads), real.classifies)
        sums = _sums(False, labels, np.full(len(codes), (1 - real_share) / len(codes)), real.classifies)
        return cls(whole, grid, real._replace(codes=np.vstack((real.codes, codes)), sums=np.vstack((real.sums, sums))))

    def held_out(self, rows: np.ndarray) -> Pool:
        return _real_pool(self.grid, *_part(self.whole, rows), 1.0)


def _sharpened(labels: np.ndarray, classifies: bool) -> np.ndarray:
    """An average of many trees is too timid: it pulls shares toward each other, and numbers toward the mean."""
    return labels**2 / (labels**2).sum(axis=1, keepdims=True) if classifies else labels * _STRETCH


def _part(whole: Sample, rows: np.ndarray) -> tuple[Sample, np.ndarray]:
    """Some of a sample's rows, and their places in it."""
    places = np.searchsorted(whole.rows, rows)
    return replace(whole, rows=rows, weights=None if whole.weights is None else whole.weights[places]), places


def _real_pool(grid: Grid, sample: Sample, places: np.ndarray, weight: float) -> Pool:
    target = sample.target[sample.rows]
    classifies = target.ndim == 1
    labels = target[:, None] == np.arange(sample.width) if classifies else target
    sums = _sums(True, labels, sample.weights_or_ones * (weight / sample.total_weight), classifies)
    return Pool(grid.codes[places], sums, np.append(0, (grid.n_codes + 1).cumsum()), grid.is_category, classifies)


def _sums(are_real: bool, labels: np.ndarray, weights: np.ndarray, classifies: bool) -> np.ndarray:
    quanta = np.ceil(weights / QUANTUM)[:, None]
    first = [np.full_like(quanta, are_real), *([] if classifies else [quanta * QUANTUM])]
    return np.hstack([*first, np.rint(labels * quanta) * QUANTUM])
