"""The distillation set: the real rows, and made-up rows near them, with labels that the teacher has softened.

Breiman and Shang, "Born again trees" (1996), grow a tree on made-up rows that a forest labels. The rows are mixed from
neighbours as in Buciluă, Caruana and Niculescu-Mizil, "Model compression" (2006).
"""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.growing.builders.binned.records import BinnedRows
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.objective import Objective
from hornbeam.learners.auto.problem import Problem, Request, criterion_of, labels_of
from hornbeam.learners.auto.teaching.teacher import Teacher
from hornbeam.model.criteria import ENTROPY
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.pruning.subtrees import ends_after_pruning

_OWN_SHARE_A_NOISE = 1.5  # how fast the noise lowers the share of a label that is the row's own target
_NEIGHBOURHOOD = 20  # Rows are neighbours in a teacher's largest node that has at most this many.
_TREES_FOR_NEIGHBOURS = 8
_SWAPPED = 0.5
_JITTER = 0.5
# Sums of whole multiples of this are exact, so a histogram's empty bins stay empty after a subtraction.
_QUANTUM = 2.0**-24
_FEWEST_QUANTA = 4096


class Distillation(NamedTuple):
    data: BinnedRows  # the real rows, and then the made-up ones
    sources: np.ndarray  # for each row, the place of the real row that it is, or that it was made from

    @classmethod
    def of(
        cls, problem: Problem, request: Request, teacher: Teacher, places: np.ndarray, n_made_up: int, threads: int
    ) -> Self:
        """The set for the rows at `places`."""
        sample, binning, factors = problem.part(places), teacher.binning, request.objective.class_factors
        real_share = max(request.objective.real_share, len(places) / (len(places) + n_made_up))
        labels = soft_labels(request.objective, teacher, sample, places)
        real = binned_rows(binning, places, sample, labels, real_share, factors)
        if not n_made_up:
            return cls(real, places)

        random = np.random.default_rng(problem.seed)
        sources, neighbours = _pairs(teacher, real.bins, sample, n_made_up, random)
        made_up = _mixed(binning, real.bins[sources], real.bins[neighbours], random)
        for column, own in enumerate(binning.columns):
            # A made-up row must fall on its source's side of every forced split.
            if any(own.position == split.position for split in request.forced_splits):
                made_up[:, column] = real.bins[sources, column]
        weights = np.full(n_made_up, (1 - real_share) * len(places) / n_made_up)
        totals = _totals(0, teacher.answers(made_up, threads), weights, real.criterion, factors)
        data = real._replace(bins=np.vstack((real.bins, made_up)), totals=np.vstack((real.totals, totals)))
        return cls(data, np.append(places, places[sources]))


def soft_labels(objective: Objective, teacher: Teacher, sample: Sample, places: np.ndarray) -> np.ndarray:
    """A row's own target is mostly noise on a noisy table, but on a clean one it knows the exceptions."""
    own_share = max(1 - _OWN_SHARE_A_NOISE * teacher.noise, objective.own_share)
    return own_share * labels_of(sample) + (1 - own_share) * teacher.out_of_bag[places]


def binned_rows(
    binning: Binning,
    places: np.ndarray,
    sample: Sample,
    labels: np.ndarray,
    scale: float = 1.0,
    class_factors: np.ndarray | None = None,
) -> BinnedRows:
    """The real rows at these `places`, which the `sample` holds, with their weights multiplied by `scale`."""
    totals = _totals(1, labels, sample.weights_or_ones * scale, criterion_of(sample), class_factors)
    return BinnedRows(binning.bins[places], totals, binning.first_cell, binning.is_category, criterion_of(sample))


def _totals(
    count: int, labels: np.ndarray, weights: np.ndarray, criterion: int, factors: np.ndarray | None
) -> np.ndarray:
    if factors is not None:
        labels = labels * factors
    quanta = np.maximum(np.rint(weights / _QUANTUM), _FEWEST_QUANTA)
    sums = np.rint(labels * quanta[:, None]) * _QUANTUM
    weights = np.einsum("rk->r", sums) if criterion == ENTROPY else quanta * _QUANTUM
    return np.column_stack((np.full(len(sums), count), weights, sums))


def _pairs(
    teacher: Teacher, bins: np.ndarray, sample: Sample, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Real rows, drawn by their weights, and a neighbour of each."""
    running = sample.weights_or_ones.cumsum()
    sources = random.permutation(np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1]))
    trees = teacher.trees[:: len(teacher.trees) // _TREES_FOR_NEIGHBOURS]
    all_ends = Predictor(trees).ends(teacher.binning.as_values(bins))
    neighbours = []
    for tree, ends, own in zip(trees, all_ends, np.array_split(sources, len(trees)), strict=True):
        nodes = ends_after_pruning(tree, tree.n_rows > _NEIGHBOURHOOD)[ends]
        order, sizes = np.argsort(nodes, kind="stable"), np.bincount(nodes)
        home = nodes[own]
        neighbours.append(order[(sizes.cumsum() - sizes)[home] + random.integers(sizes[home])])
    return sources, np.concatenate(neighbours)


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
