"""Scoring a grid of settings on folds, growing once for all the points that differ only in what can be cut later."""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam.analysis.scoring import Scorer
from hornbeam.data.encoding import Columns
from hornbeam.data.folds import Fold
from hornbeam.data.matrix import count_rows, take_rows
from hornbeam.growing.limits import UNLIMITED
from hornbeam.learners.cart import count_of
from hornbeam.learners.forest import Bags, ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.learners.training import Training
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import Tree
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.subtrees import cut, leaves_after_cut
from hornbeam.runtime.progress import has_executor, map_portable
from hornbeam.runtime.threads import checkpoint

# For each point: its position among the points, and its class shares or outputs for the rows asked about.
_Answers = Iterator[tuple[int, np.ndarray]]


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
    families = _grouped(range(len(points)), lambda position: _growth_key(points[position]))
    n_parts = 1 + with_training_scores
    jobs = [(family, fold) for family in families for fold in range(len(folds))]
    # A forest's trees keep every thread busy by themselves.
    outer, inner = (1, threads) if isinstance(points[0], ForestSettings) and not has_executor() else (threads, 1)

    def run(job: tuple[list[int], int]) -> tuple[np.ndarray, np.ndarray]:
        family, fold = job
        scores, seconds = np.empty((n_parts, len(scorers), len(family))), np.zeros((2, len(family)))
        start = time.perf_counter()
        parts = folds[fold][::-1][:n_parts]
        columns = take_rows(training.table.values, np.concatenate(parts))
        truths = [
            (training.target[rows], None if training.weights is None else training.weights[rows]) for rows in parts
        ]
        for member, values in _answers(
            [points[position] for position in family], training, folds[fold][0], columns, inner
        ):
            checkpoint()
            position, answered = family[member], time.perf_counter()
            costs = points[position].costs(training)
            for part, (target, weights) in enumerate(truths):
                own = values[len(parts[0]) :] if part else values[: len(parts[0])]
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


def _grouped(items: Any, key: Callable[[Any], Any]) -> list[list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _cuttable(settings: Settings) -> tuple[str, ...]:
    """The settings that can be applied to a grown tree with the result that growing under them would have."""
    # Under a leaf budget, a limit at one node decides which others are split.
    limits = () if getattr(settings, "max_leaf_nodes", None) else ("max_depth", "min_samples_split")
    if isinstance(settings, ForestSettings):
        return (*limits, "ccp_alpha", "n_estimators")
    if isinstance(settings, TreeSettings) and settings.prune in (None, "pessimistic"):
        return (*limits, "ccp_alpha", "cp", "confidence", "subtree_raising", "prune")
    return ()


def _growth_key(settings: Settings) -> tuple[Any, ...]:
    cuttable = _cuttable(settings)
    values = (value for name, value in vars(settings).items() if name not in cuttable)
    return cuttable, *(
        (type(value), value) if isinstance(value, str | float | int) or _is_directions(value) else id(value)
        for value in values
    )


def _is_directions(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, int) for item in value)


def _limits(settings: Any, n_rows: int) -> tuple[int, int]:
    return settings.max_depth or UNLIMITED, count_of(getattr(settings, "min_samples_split", 2), n_rows)


def _loosest(family: Sequence[Any], n_rows: int) -> Any:
    """Settings whose trees hold those of the whole family. A random generator is copied, as `clone` would."""
    depths, sizes = zip(*(_limits(settings, n_rows) for settings in family), strict=True)
    loose = {"max_depth": max(depths), "min_samples_split": max(min(sizes), 2), "ccp_alpha": 0.0, "cp": None}
    first = family[0]
    changed = {name: value for name, value in loose.items() if name in _cuttable(first) and name in vars(first)}
    return replace(first, random_state=deepcopy(first.random_state), **changed)


def _limited(tree: Tree, limits: tuple[int, int]) -> Tree:
    return cut(tree, (tree.node_depth < limits[0]) & (tree.n_rows >= limits[1]))


class _Cuts:
    """One tree's answers at any price of a leaf. The rows go down it once."""

    def __init__(self, complexity: Complexity, columns: Columns) -> None:
        self._complexity, self._columns = complexity, columns
        predictor = Predictor([complexity.tree])
        self._ends = predictor.ends(columns)[0] if predictor.ends_at_one_node else None

    def values(self, price: float | None) -> np.ndarray:
        tree = self._complexity.tree
        if self._ends is None:
            return Predictor([tree if price is None else self._complexity.pruned_at(price)]).values(self._columns)
        ends = self._ends if price is None else leaves_after_cut(tree, self._complexity.splits_at(price))[self._ends]
        return tree.value.take(ends, axis=0)


def _answers(family: list[Settings], training: Training, rows: np.ndarray, columns: Columns, threads: int) -> _Answers:
    if not _cuttable(family[0]):
        values = deepcopy(family[0]).fit(training, rows, threads).predictor.values(columns)
        return ((member, values) for member in range(len(family)))
    answers = _forest_answers if isinstance(family[0], ForestSettings) else _tree_answers
    return answers(family, training, rows, columns, threads)


def _tree_answers(family: list[Any], training: Training, rows: np.ndarray, columns: Columns, threads: int) -> _Answers:
    sample, costs = family[0].sample(training, rows), family[0].costs(training)
    prices = [settings.lowest_price(sample, costs) for settings in family]
    loosest = _loosest(family, len(sample.rows))
    grown = loosest.grow(sample, threads, loosest.growth_seed(), min(prices))
    for members in _grouped(
        range(len(family)), lambda at: (_limits(family[at], len(sample.rows)), family[at].cp is None)
    ):
        first = family[members[0]]
        tree = first.after_limit(_limited(grown, _limits(first, len(sample.rows))))
        complexity = first.complexity(tree, costs)
        cuts = _Cuts(complexity, columns)
        for member in members:
            settings, price = family[member], prices[member] if prices[member] or first.cp is not None else None
            if settings.prune is None:
                yield member, cuts.values(price)
            else:
                pruned = settings.prune_by_estimate(tree if price is None else complexity.pruned_at(price), sample)
                yield member, Predictor([pruned]).values(columns)


def _forest_answers(
    family: list[Any], training: Training, rows: np.ndarray, columns: Columns, threads: int
) -> _Answers:
    n_rows = len(family[0].sample(training, rows).rows)
    loosest = _loosest(family, n_rows)
    bags = Bags(loosest, training, rows, loosest.draw_seed())
    trees = loosest.grow(bags, range(max(settings.n_estimators for settings in family)), threads)
    for members in _grouped(range(len(family)), lambda at: _limits(family[at], n_rows)):
        limits = _limits(family[members[0]], n_rows)
        sums = {family[member].ccp_alpha: np.zeros((count_rows(columns), training.width)) for member in members}
        for count in range(1, max(family[member].n_estimators for member in members) + 1):
            checkpoint()
            tree = _limited(trees[count - 1], limits)
            cuts = _Cuts(Complexity(tree, tree.cost), columns)
            for price, summed in sums.items():
                summed += cuts.values(price or None)
            for member in members:
                if family[member].n_estimators == count:
                    yield member, sums[family[member].ccp_alpha] / count
