"""One fit of AutoTree: folds choose the number of leaves, and a search finds a good tree of that size."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.growing.builders.binned.candidates import route
from hornbeam.growing.builders.binned.growth import grow
from hornbeam.growing.builders.binned.lookahead import extended, look_ahead
from hornbeam.growing.builders.binned.records import BinnedLimits, BinnedRows, Candidate
from hornbeam.growing.builders.binned.refitting import refit
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.distillation import Distillation, Problem, binned_rows
from hornbeam.learners.auto.sizing import PruningPath, Trial, choose_size, node_values
from hornbeam.learners.auto.teacher import labels_of
from hornbeam.learners.auto.translation import as_tree
from hornbeam.model.criteria import ENTROPY
from hornbeam.model.tree import Tree
from hornbeam.runtime.progress import map_counted

_ROWS_IN_FOLDS = 20_000  # As many folds are used as together learn from about this many rows.
_LOWEST_ALPHA = 0.05  # in the costs of an average row
_MOST_ROWS_COUNTED = 1 << 15  # Beyond this the lowest alpha grows with the table, which bounds the size of the tree.
_LEVEL_COST = 0.5
_REFIT_PASSES = 2
_ALPHAS_A_BIT = 0.02  # A threshold that is one bit rounder may lose this much of what a leaf must gain.
_NOISY_LEAF_DIVISOR = 4


@dataclass(frozen=True)
class Request:
    """What the settings ask of a tree."""

    is_compact: bool
    max_leaves: int
    max_depth: int
    min_rows: int | None  # None lets the table decide
    directions: tuple[int, ...]

    def limits(self, binning: Binning, data: BinnedRows, n_rows: int, noise: float) -> BinnedLimits:
        directions = [self.directions[column.position] if self.directions else 0 for column in binning.columns]
        # Under normal errors, a bit of log likelihood is 2 ln 2 times their variance.
        bit = 1.0 if data.criterion == ENTROPY else 2 * np.log(2) * noise
        min_rows = self.min_rows or default_min_rows(n_rows, noise)
        return BinnedLimits(self.max_depth, min_rows, np.array(directions, np.int64), float(_LEVEL_COST * bit))


def default_min_rows(n_rows: int, noise: float) -> int:
    """The least size of a leaf. The noisier the target, the more rows it takes to trust a rate."""
    return max(1, int(n_rows**0.5 * noise / _NOISY_LEAF_DIVISOR), int(n_rows**0.5 / 40))


def learn(problem: Problem, request: Request, folds: list[Fold], threads: int) -> tuple[Tree, list[Trial]]:
    """A tree that answers with the means of the distillation set, and the folds' trees that chose its size."""
    n_rows = len(problem.sample.rows)
    main = Distillation.of(problem, np.arange(n_rows), threads)
    limits = request.limits(main.binning, main.data, n_rows, main.teacher.noise)
    used = folds[-max(_ROWS_IN_FOLDS // n_rows, 1) :]
    attempt = partial(_try_fold, problem, request, main, threads if len(used) == 1 else 1)
    results = map_counted("Choosing the size", attempt, used, threads)
    path = _greedy_path(main.data, limits, n_rows)
    n = path.tree.n_leaves
    real = np.sum([trial.gains(rows, n) for trial, rows, _ in results], axis=0)
    soft = np.sum([trial.gains(rows, n) for trial, _, rows in results], axis=0)
    n_leaves = min(choose_size(real, soft, request.is_compact), request.max_leaves)
    return as_tree(main.binning, main.data, _search(main.binning, main.data, limits, path, n_leaves, threads)), [
        r[0] for r in results
    ]


def learn_without_teacher(problem: Problem, request: Request, threads: int) -> Tree:
    """For a table too small for folds, such as a textbook's: a small tree that fits the real rows."""
    sample, places = problem.sample, np.arange(len(problem.sample.rows))
    binning = Binning.of(problem.schema, sample, problem.positions, sample.rows, threads)
    data = binned_rows(binning, places, sample, labels_of(sample), 1.0)
    limits = request.limits(binning, data, len(places), 0.0)
    path = PruningPath.of(look_ahead(data, limits, 0.5, threads))
    return as_tree(binning, data, path.subtree(request.max_leaves))


def _greedy_path(data: BinnedRows, limits: BinnedLimits, n_rows: int) -> PruningPath:
    rows = np.arange(len(data.bins))
    row_cost = 1.0
    if data.criterion == ENTROPY:
        row_cost = grow(data, limits._replace(max_depth=0), rows, 1.0).tree.cost / n_rows
    alpha = _LOWEST_ALPHA * row_cost * max(n_rows / _MOST_ROWS_COUNTED, 1.0)
    return PruningPath.of(grow(data, limits, rows, alpha).tree)


def _try_fold(
    problem: Problem, request: Request, main: Distillation, threads: int, fold: Fold
) -> tuple[Trial, BinnedRows, BinnedRows]:
    """A fold has its own columns, bins and teacher, since each of them would carry the held-out rows' targets."""
    training, test = (np.searchsorted(problem.sample.rows, rows) for rows in fold)
    own = Distillation.of(problem, training, threads, main)
    limits = request.limits(own.binning, own.data, len(training), main.teacher.noise)
    path = _greedy_path(own.data, limits, len(training))
    held_out = problem.part(test)
    real = binned_rows(own.binning, test, held_out, labels_of(held_out), 1.0)
    soft = binned_rows(own.binning, test, held_out, main.teacher.out_of_bag[test], 1.0)
    values = node_values(route(own.data, path.tree)[1])
    answers = own.teacher.answers(own.binning.as_values(real.bins), threads)
    return Trial(path, values, held_out, route(real, path.tree)[0], answers), real, soft


def _search(
    binning: Binning, data: BinnedRows, limits: BinnedLimits, greedy: PruningPath, n_leaves: int, threads: int
) -> Candidate:
    """A tree of at most so many leaves that beats the greedy one, with thresholds as round as it can afford."""
    tree = greedy.subtree(n_leaves)
    if n_leaves == 1:
        return tree
    alpha = float(greedy.alphas[n_leaves - 2]) * 0.99
    rival = PruningPath.of(extended(data, limits, look_ahead(data, limits, alpha, threads), alpha / 2)).subtree(
        n_leaves
    )
    tree = min(tree, rival, key=lambda one: one.cost + alpha / 2 * one.n_leaves)
    for _ in range(_REFIT_PASSES):
        tree = refit(data, limits, tree)
    return refit(data, limits, tree, min(_ALPHAS_A_BIT * alpha, limits.level_cost) * binning.fineness())
