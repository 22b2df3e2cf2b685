"""What one fit of AutoTree learns from, and what is asked of its tree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.objective import Objective
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.learners.training import Training
from hornbeam.model.criteria import ENTROPY, SQUARED_ERROR

_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class Request:
    """What the settings ask of a tree."""

    objective: Objective
    is_compact: bool
    max_leaves: int
    max_depth: int
    min_rows: int | None  # None lets the table decide
    directions: tuple[int, ...]
    forced_splits: tuple[ForcedSplit, ...] = ()
    alpha: float | None = None  # what a leaf must gain for each row, if that is known and no folds are to choose it


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows of a fit, in units that no scale of the weights or the target changes. A *place* is an index in them."""

    schema: Schema
    sample: Sample  # its mean weight is 1, and a number has mean 0 and variance 1
    units: np.ndarray  # by place: rows of one group, or copies of one row, share a code and stay in one bag
    copies: float  # how often a row is there, on average; copies are no further evidence
    positions: np.ndarray  # of the columns that vary
    seed: int
    centre: float  # a number is `centre + scale * standardised`
    scale: float

    @classmethod
    def of(cls, training: Training, sample: Sample, seed: int) -> Self | None:
        """None if there is nothing to learn, because the target or every column is constant."""
        table, target = sample.table, sample.target[sample.rows]
        ranks = table.ranks if len(sample.rows) == table.n_rows else table.ranks[:, sample.rows]
        positions = np.flatnonzero((ranks.min(axis=1) < ranks.max(axis=1)) & ~table.columns["is_left_out"])
        if target.min() == target.max() or not len(positions):
            return None
        repeats, groups = training.folding.repeats, training.folding.groups
        codes = repeats if groups is None else groups
        copies = 1.0 if repeats is None else len(target) / len(np.unique(repeats[sample.rows]))
        units = sample.rows if codes is None else codes[sample.rows]
        standard, centre, scale = _standardised(sample)
        return cls(training.schema, standard, units, copies, positions, seed, centre, scale)

    @property
    def n_rows(self) -> int:
        return len(self.sample.rows)

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.n_rows == self.sample.table.n_rows else np.searchsorted(self.sample.rows, rows)

    def part(self, places: np.ndarray) -> Sample:
        return rows_at(self.sample, places)


def rows_at(sample: Sample, places: np.ndarray) -> Sample:
    return replace(sample, rows=sample.rows[places], weights=None if sample.weights is None else sample.weights[places])


def criterion_of(sample: Sample) -> int:
    return ENTROPY if sample.target.ndim == 1 else SQUARED_ERROR


def labels_of(sample: Sample) -> np.ndarray:
    """The targets as a model's values: for classes, a 1 in the row's own class."""
    target = sample.target[sample.rows]
    return np.eye(sample.width)[target] if target.ndim == 1 else target


def thinned(sample: Sample, most: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The places of about `most` rows, and weights with which they stand for all. A rare class keeps its rows."""
    n_rows = len(sample.rows)
    if n_rows <= most:
        return np.arange(n_rows), sample.weights_or_ones
    chances = np.full(n_rows, most / n_rows)
    if sample.target.ndim == 1:
        classes = sample.target[sample.rows]
        chances = (most / (2 * sample.width * np.bincount(classes).clip(1))).clip(most / n_rows, 1.0)[classes]
    (places,) = np.nonzero(random.random(n_rows) < chances)
    return places, sample.weights_or_ones[places] * (most / n_rows) / chances[places]


def _standardised(sample: Sample) -> tuple[Sample, float, float]:
    if sample.weights is not None:
        # Rounding to single precision drops the last digits, which a common factor on the weights would change.
        relative = (sample.weights / sample.weights.max()).astype(np.float32).astype(np.float64)
        weights = np.maximum(relative / relative.mean(), _LEAST_WEIGHT)
        sample = replace(sample, weights=None if relative.min() == 1 else weights)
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
