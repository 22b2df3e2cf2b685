"""Scoring a grid of settings on folds.

Points that differ only in depth, pruning or the number of trees form a family. On each fold one tree or forest is grown
for the family, under its loosest settings, and pruned to each member's.
"""

import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from hornbeam.analysis.scoring import Scorer
from hornbeam.data.encoding import Columns
from hornbeam.data.folds import Fold
from hornbeam.data.matrix import count_rows, take_rows
from hornbeam.growing.limits import UNLIMITED
from hornbeam.learners.binary import count_of
from hornbeam.learners.fitting.in_memory import MemoryRows
from hornbeam.learners.fitting.steps import lowest_alpha
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.training import Training
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.subtrees import ends_after_pruning, prune_to
from hornbeam.runtime.progress import has_executor, map_portable
from hornbeam.runtime.threads import checkpoint

# For each point: its position among the points, and its class shares or outputs for the rows asked about.
_Answers = Iterator[tuple[int, np.ndarray]]
_Prunable = TypeVar("_Prunable", TreeSettings, ForestSettings)


@dataclass(frozen=True)
class GridScores:
    test: np.ndarray  # (scorers, points, folds)
    training: np.ndarray | None
    fit_seconds: np.ndarray  # (points, folds); shared work is divided evenly
    score_seconds: np.ndarray


def ranks_of(means: np.ndarray) -> np.ndarray:
    """1 for the highest; equal means share the best of their places, and NaN comes last."""
    means = np.where(np.isnan(means), -np.inf, means)
    return (np.searchsorted(np.sort(-means), -means) + 1).astype(np.int32)


def score_grid(
    points: Sequence[Settings],
    training: Training,
    folds: Sequence[Fold],
    scorers: Sequence[Scorer],
    threads: int,
    with_training_scores: bool = False,
) -> GridScores:
    """The scores that fitting every point on every fold would give."""
    points = [settings.suited_to(training) for settings in points]
    families = _grouped(_growth_key(settings) for settings in points)
    n_parts = 2 if with_training_scores else 1
    jobs = [(family, fold) for family in families for fold in range(len(folds))]
    # A forest's trees keep every thread busy by themselves.
    outer, inner = (1, threads) if isinstance(points[0], ForestSettings) and not has_executor() else (threads, 1)

    def run(job: tuple[list[int], int]) -> tuple[np.ndarray, np.ndarray]:
        family, fold = job
        scores, seconds = np.empty((n_parts, len(scorers), len(family))), np.zeros((2, len(family)))
        start = time.perf_counter()
        learnt, tested = folds[fold]
        parts = [tested, learnt] if with_training_scores else [tested]
        columns = take_rows(training.table.values, np.concatenate(parts))
        truths = [
            (training.target[rows], None if training.weights is None else training.weights[rows]) for rows in parts
        ]
        members = [points[position] for position in family]
        for member, values in _answers(members, MemoryRows(members[0], training, learnt, inner), columns):
            checkpoint()
            position, answered = family[member], time.perf_counter()
            costs = points[position].decision_costs(training, learnt)
            for part, (target, weights) in enumerate(truths):
                own = values[len(tested) :] if part else values[: len(tested)]
                scores[part, :, member] = [
                    scorer.score(target, own, weights, training.classes, costs) for scorer in scorers
                ]
            seconds[1, member] = time.perf_counter() - answered
        seconds[0] = (time.perf_counter() - start - seconds[1].sum()) / len(family)
        return scores, seconds

    scores = np.empty((n_parts, len(scorers), len(points), len(folds)))
    seconds = np.empty((2, len(points), len(folds)))
    for (family, fold), result in zip(jobs, map_portable("Searching", run, jobs, outer), strict=True):
        scores[:, :, family, fold], seconds[:, family, fold] = result
    return GridScores(scores[0], scores[1] if with_training_scores else None, seconds[0], seconds[1])


def _grouped(keys: Iterable[Hashable]) -> list[list[int]]:
    """For each distinct key, its positions."""
    groups: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return list(groups.values())


def _applied_later(settings: Settings) -> tuple[str, ...]:
    """The settings that can be applied to a grown tree with the result that growing under them would have."""
    if isinstance(settings, ForestSettings):
        names = ["ccp_alpha", "n_estimators"]
    elif isinstance(settings, TreeSettings) and settings.prune in (None, "pessimistic"):
        names = ["ccp_alpha", "cp", "confidence", "subtree_raising"]
        if settings.class_weight is None:  # Pessimistic pruning rescales class weights.
            names.append("prune")
    else:
        return ()
    if settings.max_leaf_nodes is None:  # Under a leaf budget, a limit at one node decides which others are split.
        names += ["max_depth", "min_samples_split"]
    return tuple(names)


def _growth_key(settings: Settings) -> Hashable:
    """Equal for the members of a family."""
    later = _applied_later(settings)
    return later, *(_comparable(value) for name, value in settings.by_name().items() if name not in later)


def _comparable(value: object) -> Hashable:
    """Plain values are compared with their type, since 1 and 1.0 differ as settings; others by identity."""
    is_directions = isinstance(value, tuple) and all(isinstance(item, int) for item in value)
    return (type(value), value) if is_directions or isinstance(value, str | float | int) else id(value)


def _limits(settings: TreeSettings | ForestSettings, n_rows: int) -> tuple[int, int]:
    """The greatest depth, and the fewest rows that are split."""
    return settings.max_depth or UNLIMITED, count_of(settings.min_samples_split, n_rows)


def _loosest(family: Sequence[_Prunable], n_rows: int) -> _Prunable:
    """Settings whose trees hold those of the whole family. A random generator is copied, as `clone` would."""
    depths, sizes = zip(*(_limits(settings, n_rows) for settings in family), strict=True)
    loose = {"max_depth": max(depths), "min_samples_split": max(min(sizes), 2), "ccp_alpha": 0.0, "cp": None}
    first = family[0]
    changed = {name: loose[name] for name in _applied_later(first) if name in loose and name in first.defaults()}
    return replace(first, random_state=deepcopy(first.random_state), **changed)


def _limited(tree: Tree, limits: tuple[int, int]) -> Tree:
    max_depth, min_rows_split = limits
    return prune_to(tree, (tree.node_depth < max_depth) & (tree.n_rows >= min_rows_split))


class _Subtrees:
    """One tree's answers at any alpha. The rows go down it once."""

    def __init__(self, complexity: Complexity, columns: Columns) -> None:
        self._complexity, self._columns = complexity, columns
        predictor = Predictor([complexity.tree])
        self._ends = predictor.ends(columns)[0] if predictor.ends_at_one_node else None

    def values(self, alpha: float | None) -> np.ndarray:
        """The answers of the tree pruned at `alpha`, or for None of the whole tree."""
        tree = self._complexity.tree
        if self._ends is None:
            return Predictor([tree if alpha is None else self._complexity.pruned_at(alpha)]).values(self._columns)
        ends = self._ends if alpha is None else ends_after_pruning(tree, self._complexity.splits_at(alpha))[self._ends]
        return tree.value.take(ends, axis=0)


def _answers(family: Sequence[Settings], rows: MemoryRows, columns: Columns) -> _Answers:
    if forests := [settings for settings in family if isinstance(settings, ForestSettings)]:
        return _forest_answers(forests, rows, columns)
    if _applied_later(family[0]):
        return _tree_answers([settings for settings in family if isinstance(settings, TreeSettings)], rows, columns)
    values = deepcopy(family[0]).fit(rows.table, rows.rows, rows.max_threads).predictor.values(columns)
    return ((member, values) for member in range(len(family)))


def _tree_answers(family: Sequence[TreeSettings], rows: MemoryRows, columns: Columns) -> _Answers:
    def with_ties(tree: Tree) -> Tree:
        """As `fit_tree` leaves it, so that a tied leaf gives the same answer here."""
        return tree if rows.table.classes is None else replace(tree, value=with_exact_ties(tree.value))

    n_rows, costs = rows.size.n_rows, family[0].costs(rows.table)
    alphas = [lowest_alpha(settings, rows, costs) for settings in family]
    loosest = _loosest(family, n_rows)
    grown = with_ties(rows.grow_tree(loosest, loosest.growth_seed(), min(alphas)))
    for members in _grouped((_limits(settings, n_rows), settings.cp is None) for settings in family):
        first = family[members[0]]
        complexity = first.complexity(first.after_limit(_limited(grown, _limits(first, n_rows))), costs)
        subtrees = _Subtrees(complexity, columns)
        for member in members:
            settings = family[member]
            alpha = alphas[member] if settings.prunes_by_alpha else None
            if settings.prune is None:
                yield member, subtrees.values(alpha)
            else:
                tree = complexity.tree if alpha is None else complexity.pruned_at(alpha)
                yield member, Predictor([with_ties(rows.prune_by_estimate(settings, tree))]).values(columns)


def _forest_answers(family: Sequence[ForestSettings], rows: MemoryRows, columns: Columns) -> _Answers:
    n_rows = rows.size.n_rows
    loosest = _loosest(family, n_rows)
    trees = rows.grow_forest(loosest, loosest.draw_seed(), range(max(settings.n_estimators for settings in family)))
    for members in _grouped(_limits(settings, n_rows) for settings in family):
        limits = _limits(family[members[0]], n_rows)
        sums = {family[member].ccp_alpha: np.zeros((count_rows(columns), rows.table.width)) for member in members}
        for count in range(1, max(family[member].n_estimators for member in members) + 1):
            checkpoint()
            tree = _limited(trees[count - 1], limits)
            subtrees = _Subtrees(Complexity(tree, tree.cost), columns)
            for alpha, summed in sums.items():
                summed += subtrees.values(alpha or None)
            for member in members:
                if family[member].n_estimators == count:
                    yield member, sums[family[member].ccp_alpha] / count
