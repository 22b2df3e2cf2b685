"""The distillation set: the real rows, and made-up rows near them, with labels that the teacher has softened.

Breiman and Shang, "Born again trees" (1996), grow a tree on made-up rows that a forest labels. The rows are mixed from
neighbours as in Buciluă, Caruana and Niculescu-Mizil, "Model compression" (2006).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.growing.builders.binned.records import BinnedRows
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.teacher import TREES_A_ROUND, Teacher, best_leaf_size, grow_forest, labels_of
from hornbeam.model.criteria import ENTROPY, SQUARED_ERROR
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.pruning.subtrees import leaves_after_cut

# How much work a table gets depends on its shape alone, never on the clock.
_MOST_COLUMNS = 128
_ROWS_SCREENED = 5000
_TEACHER_CELLS = 3_200_000
_ROUNDS = (2, 8)
_MADE_UP_CELLS = 400_000
_MADE_UP_ROWS = (8000, 24_000)
_MOST_MADE_UP_A_ROW = 200
_MOST_MADE_UP = 200_000
_FOLD_SHARE = 0.3  # of the made-up rows

_REAL_SHARE_OF_CLASSES = 0.3
_REAL_SHARE_OF_NUMBERS = 0.2
_LEAST_OWN_SHARE = 0.2
_OWN = 1.5
_NEIGHBOURHOOD = 20  # Rows are neighbours in a teacher's largest node that has at most this many.
_TREES_FOR_NEIGHBOURS = 8
_SWAPPED = 0.5
_JITTER = 0.5
# Sums of whole multiples of this are exact, so a histogram's empty bins stay empty after a subtraction.
_QUANTUM = 2.0**-24
_FEWEST_QUANTA = 256


@dataclass(frozen=True, eq=False)
class Problem:
    """What one fit learns from. The sample's mean weight is 1, and a number is standardised."""

    schema: Schema
    sample: Sample
    units: np.ndarray  # by row of the sample: rows of one unit stay in one bag
    positions: np.ndarray  # of the columns that vary
    seed: int

    def part(self, places: np.ndarray) -> Sample:
        weights = self.sample.weights
        return replace(self.sample, rows=self.sample.rows[places], weights=None if weights is None else weights[places])


@dataclass(frozen=True, eq=False)
class Distillation:
    binning: Binning  # of all the problem's rows
    data: BinnedRows  # the real rows that it learns from, and then the made-up ones
    teacher: Teacher
    leaf_size: int  # the teacher's

    @classmethod
    def of(cls, problem: Problem, places: np.ndarray, threads: int, main: Self | None = None) -> Self:
        """The set for some of a problem's rows. The others get bins, but their targets are not looked at.

        A fold passes the `main` set. It takes only the teacher's leaf size from that, and does less work.
        """
        sample, units, seed = problem.part(places), problem.units[places], problem.seed
        positions = _useful_columns(sample, units, problem.positions, seed, threads)
        binning = Binning.of(problem.schema, sample, positions, problem.sample.rows, threads)
        binned = replace(sample, table=binning.ranked(), target=sample.target[problem.sample.rows], rows=places)
        n_rounds, n_made_up = _effort(len(places), len(positions), sample.target.ndim == 1)
        if main is not None:
            n_rounds, n_made_up = 1, int(n_made_up * _FOLD_SHARE)
        leaf_size = (
            best_leaf_size(binned, units, n_rounds * TREES_A_ROUND, seed, threads) if main is None else main.leaf_size
        )
        teacher = Teacher.of(binned, units, n_rounds * TREES_A_ROUND, leaf_size, seed, threads)

        # A row's own target is mostly noise on a noisy table, but on a clean one it knows the exceptions.
        own_share = max(1 - _OWN * teacher.noise, _LEAST_OWN_SHARE)
        labels = own_share * labels_of(sample) + (1 - own_share) * teacher.out_of_bag
        least = _REAL_SHARE_OF_CLASSES if sample.target.ndim == 1 else _REAL_SHARE_OF_NUMBERS
        real_share = max(least, len(places) / (len(places) + n_made_up))
        real = binned_rows(binning, places, sample, labels, real_share)
        made_up = _make_up_rows(binning, real.bins, sample, teacher, n_made_up, np.random.default_rng(seed))
        weights = np.full(n_made_up, (1 - real_share) * len(places) / n_made_up)
        totals = _totals(0, teacher.answers(binning.as_values(made_up), threads), weights, real.criterion)
        data = real._replace(bins=np.vstack((real.bins, made_up)), totals=np.vstack((real.totals, totals)))
        return cls(binning, data, teacher, leaf_size)


def _effort(n_rows: int, n_columns: int, classifies: bool) -> tuple[int, int]:
    """The rounds of the teacher's trees, and the number of made-up rows."""
    n_rounds = int(np.clip(_TEACHER_CELLS // (n_rows * n_columns * TREES_A_ROUND), *_ROUNDS))
    for_small = min(int(np.clip(_MADE_UP_CELLS // n_columns, *_MADE_UP_ROWS)), _MOST_MADE_UP_A_ROW * n_rows)
    return n_rounds, min(max(for_small, n_rows * (2 if classifies else 4)), _MOST_MADE_UP)


def _useful_columns(sample: Sample, units: np.ndarray, positions: np.ndarray, seed: int, threads: int) -> np.ndarray:
    """Of too many columns, those that gain most in a small forest."""
    if len(positions) <= _MOST_COLUMNS:
        return positions
    gains = np.zeros(len(sample.table.columns) + 1)
    for tree in grow_forest(sample, units, 2 * TREES_A_ROUND, 1, _ROWS_SCREENED, seed, threads)[0]:
        np.add.at(gains, tree.tests.column, tree.drop_in(tree.cost))
    return np.sort(positions[np.argsort(-gains[positions], kind="stable")[:_MOST_COLUMNS]])


def binned_rows(binning: Binning, places: np.ndarray, sample: Sample, labels: np.ndarray, scale: float) -> BinnedRows:
    """The real rows at these `places`, which the `sample` holds, with their weights multiplied by `scale`."""
    criterion = ENTROPY if sample.target.ndim == 1 else SQUARED_ERROR
    totals = _totals(1, labels, sample.weights_or_ones * scale, criterion)
    return BinnedRows(binning.bins[places], totals, binning.first_cell, binning.is_category, criterion)


def _totals(count: int, labels: np.ndarray, weights: np.ndarray, criterion: int) -> np.ndarray:
    quanta = np.maximum(np.rint(weights / _QUANTUM), _FEWEST_QUANTA)
    sums = np.rint(labels * quanta[:, None]) * _QUANTUM
    weights = sums.sum(axis=1) if criterion == ENTROPY else quanta * _QUANTUM
    return np.column_stack((np.full(len(sums), count), weights, sums))


def _make_up_rows(
    binning: Binning, bins: np.ndarray, sample: Sample, teacher: Teacher, count: int, random: np.random.Generator
) -> np.ndarray:
    """The bins of rows that each mix a real row, drawn by its weight, with a neighbour."""
    running = sample.weights_or_ones.cumsum()
    sources = random.permutation(np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1]))
    trees = teacher.trees[:: len(teacher.trees) // _TREES_FOR_NEIGHBOURS]
    all_ends = Predictor(trees).ends(binning.as_values(bins))
    neighbours = []
    for tree, ends, own in zip(trees, all_ends, np.array_split(sources, len(trees)), strict=True):
        nodes = leaves_after_cut(tree, tree.n_rows > _NEIGHBOURHOOD)[ends]
        order, sizes = np.argsort(nodes, kind="stable"), np.bincount(nodes)
        home = nodes[own]
        neighbours.append(order[(sizes.cumsum() - sizes)[home] + random.integers(sizes[home])])
    return _mixed(binning, bins[sources], bins[np.concatenate(neighbours)], random)


def _mixed(binning: Binning, own: np.ndarray, other: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each cell comes from one row or the other. An ordered one then moves by about half the distance between them."""
    mixed = np.where(random.random(own.shape, np.float32) < _SWAPPED, other, own)
    missing = binning.n_bins.astype(np.uint16)
    can_move = (own != other) & (own != missing) & (other != missing) & ~binning.is_category
    cells = np.flatnonzero(can_move)
    distance = own.ravel()[cells].astype(np.float32) - other.ravel()[cells]
    moved = np.rint(mixed.ravel()[cells] + distance * _JITTER * random.standard_normal(len(cells), np.float32))
    np.put(mixed, cells, moved.clip(0, binning.n_bins[cells % len(missing)] - 1))
    return mixed
