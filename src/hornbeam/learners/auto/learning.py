"""One fit of AutoTree: folds choose the number of leaves, and a search finds a good tree of that size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.growing.builders.binned.lookahead import extended, look_ahead
from hornbeam.growing.builders.binned.records import Candidate
from hornbeam.growing.builders.binned.refitting import refit
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.greedy import GreedyTree, Segment, pruning_paths
from hornbeam.learners.auto.objective import Objective
from hornbeam.learners.auto.problem import Problem, Request, labels_of, thinned
from hornbeam.learners.auto.sizing import Trial, choose_size, simple_size
from hornbeam.learners.auto.teaching.distillation import Distillation, binned_rows, soft_labels
from hornbeam.learners.auto.teaching.effort import Effort
from hornbeam.learners.auto.teaching.teacher import Teacher
from hornbeam.learners.auto.translation import as_tree
from hornbeam.model.tree import Tree
from hornbeam.runtime.progress import map_counted

_ROWS_IN_FOLDS = 20_000  # As many folds are used as together learn from about this many rows.
_ROWS_FOR_ONE_TEACHER = 40_000  # A fold of so many rows has a teacher that is good enough for the whole fit.
_ROWS_OF_AN_EDIT = 10_000
_SIMPLE_TRUST = 0.8
_TEXTBOOK_ALPHA = 0.5
_JUST_BELOW = 0.99  # At its own alpha, a split is pruned.
_LARGEST_VARIANCE = 1e300
_REFIT_PASSES = 2
# A threshold that is one bit rounder may lose this much of what a leaf must gain, up to what a bit of levels costs.
_ALPHAS_A_BIT = 0.06
_BITS_FOR_REUSE = 4.0  # A threshold that the tree already has counts as this much rounder than the roundest.


class Learnt(NamedTuple):
    tree: Tree  # it answers with the means of the distillation set
    trials: list[Trial]  # the folds' trees that chose its size
    alpha: float | None = None  # what its weakest leaf gains for each row, in the target's own unit


def learn(problem: Problem, request: Request, folds: list[Fold], threads: int) -> Learnt:
    """Without folds, as in an edit, the tree takes the leaves that the request allows, from a lighter teacher."""
    effort, everything = Effort.of(problem, request.max_leaves), np.arange(problem.n_rows)
    if not folds:
        effort = effort.for_edit()
    folds = folds[-max(_ROWS_IN_FOLDS // problem.n_rows, 1) :]
    folds = [(problem.places_of(learnt), problem.places_of(held_out)) for learnt, held_out in folds]
    has_one_teacher = len(folds) == 1 and len(folds[0][0]) >= _ROWS_FOR_ONE_TEACHER
    teacher = Teacher.of(problem, folds[0][0] if has_one_teacher else everything, effort, threads)

    def grow_greedy(own: Teacher, places: np.ndarray, n_made_up: int, threads: int) -> GreedyTree:
        learnt = Distillation.of(problem, request, own, places, n_made_up, threads)
        return GreedyTree.of(problem, request, own.binning, learnt, places, teacher.noise)

    def try_fold(fold: Fold) -> list[Trial]:
        """A fold has its own columns, bins and teacher, since each of them would carry the held-out rows' targets."""
        learnt, held_out = fold
        less, own_threads = effort.for_fold(), threads if len(folds) == 1 else 1
        own = teacher if has_one_teacher else Teacher.of(problem, learnt, less, own_threads, teacher.leaf_size)
        greedy = grow_greedy(own, learnt, less.n_made_up, own_threads)
        nodes = greedy.node_of[held_out]
        return [Trial.of(problem, request, one, held_out[nodes == one.node], own, teacher) for one in greedy.segments]

    trials = [trial for own in map_counted("Choosing the size", try_fold, folds, threads) for trial in own]
    if trials and (size := simple_size(problem, request, teacher, trials)):
        # A few strong splits are placed better by the targets than by the teacher, which blurs them.
        objective = request.objective._replace(real_share=_SIMPLE_TRUST, own_share=_SIMPLE_TRUST)
        request = replace(request, objective=objective, max_leaves=min(size, request.max_leaves))
    greedy = grow_greedy(teacher, everything, effort.n_made_up, threads)
    alphas, n_forced = greedy.growth_alphas(), len(greedy.segments)
    by_row = alphas / problem.n_rows * min(problem.scale * problem.scale, _LARGEST_VARIANCE)
    n_leaves = min(greedy.n_leaves, request.max_leaves)
    if trials:
        n_leaves = choose_size(problem, request, teacher, trials, greedy)
    elif request.alpha is not None:
        n_leaves = min(n_leaves, n_forced + int(np.count_nonzero(by_row >= request.alpha)))
    if n_leaves <= n_forced:
        candidates = [segment.path.subtree(n_leaves) for segment in greedy.segments]
        return Learnt(_joined(problem, request, teacher.binning, greedy, candidates), trials)
    weakest = n_leaves - n_forced - 1
    alpha = float(alphas[weakest]) * _JUST_BELOW
    candidates = [_search(request, teacher.binning, one, n_leaves, alpha, threads) for one in greedy.segments]
    tree = _joined(problem, request, teacher.binning, greedy, candidates)
    return Learnt(tree, trials, float(by_row[weakest]) * _JUST_BELOW)


def learn_without_teacher(problem: Problem, request: Request, threads: int) -> Learnt:
    """For a table too small for folds, such as a textbook's: a small tree that fits the real rows."""
    sample, places = problem.sample, np.arange(problem.n_rows)
    request = replace(request, objective=request.objective._replace(class_factors=None))
    binning = Binning.of(problem, sample, problem.positions, problem.n_rows, threads)
    learnt = Distillation(binned_rows(binning, places, sample, labels_of(sample)), places)
    greedy = GreedyTree.of(problem, request, binning, learnt, places, 0.0)
    trees = [look_ahead(segment.data, segment.limits, _TEXTBOOK_ALPHA, threads) for segment in greedy.segments]
    candidates = [path.subtree(request.max_leaves) for path in pruning_paths(trees)]
    return Learnt(_joined(problem, request, binning, greedy, candidates), [])


def teacher_means(problem: Problem, tree: Tree, ends: np.ndarray, threads: int) -> np.ndarray:
    """For a given tree, what `learn` would give as its values, from a teacher light enough for an edit.

    The rows end at `ends`. A node that none of the teacher's rows reach keeps its value.
    """
    places, weights = thinned(problem.sample, _ROWS_OF_AN_EDIT, np.random.default_rng(problem.seed))
    sample = replace(problem.part(places), weights=weights / weights.mean())
    problem = replace(problem, sample=sample, units=problem.units[places])
    everything = np.arange(len(places))
    teacher = Teacher.of(problem, everything, Effort.of(problem, tree.n_leaves).for_edit(), threads)
    labels = soft_labels(Objective.of(sample), teacher, sample, everything)
    sums = np.zeros((tree.n_nodes, sample.width))
    np.add.at(sums, ends[places], labels * weights[:, None])
    weight = tree.add_to_ancestors(np.bincount(ends[places], weights, tree.n_nodes))[:, None]
    means = tree.add_to_ancestors(sums) / np.where(weight > 0, weight, 1.0)
    return np.where(weight > 0, means * problem.scale + problem.centre, tree.value)


def _joined(
    problem: Problem, request: Request, binning: Binning, greedy: GreedyTree, candidates: list[Candidate]
) -> Tree:
    """The forced splits, if there are any, with each segment's tree below them, in the target's own unit."""
    subtrees = {
        segment.node: as_tree(binning, request.objective, segment.data, candidate)
        for segment, candidate in zip(greedy.segments, candidates, strict=True)
    }
    tree = subtrees[0] if greedy.top is None else greedy.top.grafted(subtrees)
    return replace(tree, value=tree.value * problem.scale + problem.centre)


def _search(
    request: Request, binning: Binning, segment: Segment, total_leaves: int, alpha: float, threads: int
) -> Candidate:
    """A tree that beats the greedy one with no more leaves, and has thresholds as round as it can afford."""
    data, limits, path = segment.data, segment.limits, segment.path
    tree = path.subtree(total_leaves)
    if tree.n_leaves == 1:
        return tree
    rival = extended(data, limits, look_ahead(data, limits, alpha, threads), alpha / 2)
    rival = pruning_paths([request.objective.for_pruning(data, rival)])[0].subtree(tree.n_leaves)
    leaf_cost = path.alphas[path.sizes <= total_leaves].min() / 2
    tree = min(tree, rival, key=lambda one: one.cost + leaf_cost * one.n_leaves)
    for _ in range(_REFIT_PASSES):
        tree = refit(data, limits, tree)
    a_bit = min(_ALPHAS_A_BIT * alpha, limits.level_cost)
    return refit(data, limits, tree, a_bit * binning.fineness(), a_bit * _BITS_FOR_REUSE)
