"""A search over a grid of settings, and an honest score for its winner."""

import warnings
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.analysis.scoring import Scorer, against_classes, scorer_for
from hornbeam.analysis.search import ranks_of, score_grid
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.language import tr, tr_plural
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.pruning.held_out import HeldOut
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.tables.layout import Notify
from hornbeam.workflow.assessment.folds import USUAL_FOLDS, check_folds
from hornbeam.workflow.assessment.rows import ScoredRows
from hornbeam.workflow.assessment.scores import event_label
from hornbeam.workflow.dataset.loading import load_dataset
from hornbeam.workflow.files import Source
from hornbeam.workflow.model_text import score_text
from hornbeam.workflow.new_model.fitting import Fit, judged, recording, start_work, with_warnings
from hornbeam.workflow.new_model.grids import Grid, as_fit_options, point_settings, points_of, usual_grid
from hornbeam.workflow.new_model.like import with_recipe
from hornbeam.workflow.new_model.settings import Values, as_typed, threads_for
from hornbeam.workflow.options import FitOptions


class Point(NamedTuple):
    rank: int
    settings: Values
    mean: float
    std: float
    folds: list[float]


@dataclass(frozen=True)
class Tuning:
    fit: Fit  # the winner, fitted on all rows
    scorer: Scorer
    grid: Grid
    points: list[Point]  # the best first
    fit_options: str  # the options with which `hornbeam fit` makes the winner
    honest_score: float | None

    def text(self, most_points: int) -> str:
        best, name = self.points[0], self.scorer.name
        score = name
        if self.scorer.positive is not None:
            score = tr("{score} of the class {label}", score=name, label=printable(self.scorer.positive))
        folds = tr_plural("{count} fold", "{count} folds", len(best.folds))
        rows = [
            [point.rank, *map(as_typed, point.settings.values()), score_text(point.mean), score_text(point.std)]
            for point in self.points[:most_points]
        ]
        lines = [
            tr_plural(
                "Ranked {count} point by {score}, as the mean of {folds}.",
                "Ranked {count} points by {score}, as the mean of {folds}.",
                len(self.points),
                score=score,
                folds=folds,
            ),
            aligned([[tr("rank"), *best.settings, name, tr("std")], *rows], left=0),
        ]
        if len(self.points) > most_points:
            lines.append(tr("... and {count} more. --top N shows more.", count=f"{len(self.points) - most_points:,}"))
        lines += [
            "",
            tr("Best: {options}", options=printable(self.fit_options)),
            tr(
                "Its search score, {value}, is likely too good: it was picked on these very folds.",
                value=score_text(best.mean),
            ),
        ]
        if self.honest_score is not None:
            value = score_text(self.honest_score)
            lines.append(tr("Honest {score}, on rows that had no part in the choice: {value}", score=name, value=value))
        return "\n".join([*lines, "", str(self.fit)])

    def to_dict(self) -> dict[str, object]:
        fields = self.fit.to_dict()
        del fields["tree"], fields["permutation_importances"]
        return fields | {
            "scoring": self.scorer.name,
            "folds": len(self.points[0].folds),
            "grid": self.grid,
            "results": [point._asdict() for point in self.points],
            "best": self.points[0].settings,
            "search_score": self.points[0].mean,
            "honest_score": self.honest_score,
        }


@dataclass(frozen=True, kw_only=True)
class Search(Settings):
    """A grid search as a learner, so that it can itself be cross-validated."""

    points: tuple[Settings, ...]
    scorer: Scorer
    n_folds: int

    def __post_init__(self) -> None:
        """The points have checked themselves."""

    def scores(self, training: Training, rows: np.ndarray, threads: int) -> np.ndarray:
        """Points by folds. A fold on which the score is undefined, as ROC AUC is on one class, is left out."""
        folds = training.folding.folds(rows, self.n_folds, self.draw_seed(when_unset=0))
        if not folds:
            raise InputError(f"A search needs folds, but {training.folding.obstacle}.")
        scores = score_grid(self.points, training, folds, [self.scorer], threads).test[0]
        if not (is_defined := np.isfinite(scores).all(axis=0)).any():
            raise InputError(f"The score {self.scorer.name} is undefined on every fold. Try fewer folds with --cv.")
        return scores[:, is_defined]

    def winner(self, scores: np.ndarray) -> Settings:
        return self.points[int(scores.mean(axis=1).argmax())]

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        return self.winner(self.scores(training, rows, threads)).fit(training, rows, threads)


def tune_table(
    data: Source, options: FitOptions, grid: Grid, metric: str | None, nested: bool, notify: Notify
) -> Tuning:
    """An empty `grid` stands for the algorithm's usual one. On a cluster, each worker gets the whole table."""
    options.check(data)
    # A search meets many poor models, and a metric would warn of each one that never predicts some class.
    with warnings.catch_warnings(action="ignore", category=HornbeamWarning), ExitStack() as stack:
        if options.cluster is not None:
            from hornbeam.distributed import on_cluster
            from hornbeam.distributed.connecting import connected

            stack.enter_context(on_cluster(stack.enter_context(connected(options.cluster))))
        return _tune(data, options, grid, metric, nested, notify)


def _tune(data: Source, options: FitOptions, grid: Grid, metric: str | None, nested: bool, notify: Notify) -> Tuning:
    sent: list[str] = []
    notify = recording(notify, sent)
    algorithm, fixed, n_folds = options.algorithm or "cart", options.settings, options.cv or USUAL_FOLDS
    dataset = load_dataset(data, options.reading, options.roles, threads_for(fixed), notify)
    training, classes = dataset.training, dataset.training.classes
    base = point_settings(algorithm, fixed, classes)
    grid = grid or usual_grid(base, fixed)
    points = points_of(grid, fixed)
    search = Search(
        points=tuple(point_settings(algorithm, {**fixed, **point}, classes) for point in points),
        scorer=scorer_for(metric, classes, training.target, event_label(classes, options.scoring)),
        n_folds=n_folds,
        random_state=base.random_state,
        n_jobs=base.n_jobs,
    )
    test = start_work(dataset, base, options, notify)
    check_folds(dataset, base, notify, n_folds)
    by_fold = search.scores(training, training.all_rows(), base.threads)
    model = search.winner(by_fold).fit(training, training.all_rows(), base.threads)

    model, assessment = judged(model, search, dataset, test, replace(options, cv=n_folds if nested else 0), notify)
    honest_score = None
    if (scores := assessment.scores) is not None:
        if scores.rows is not None:
            honest_score = _score_of(search.scorer, scores.rows, model.costs)
        if test is None:
            origin = tr("nested {origin}, chosen by a search of its own", origin=scores.origin)
            assessment = replace(assessment, scores=replace(scores, origin=origin))
    model = with_recipe(model, dataset.roles, options)
    fit = Fit(model, dataset.summary, with_warnings(assessment, model, options), tuple(sent))
    ranked = _ranked(points, by_fold)
    best = as_fit_options(algorithm, {**fixed, **ranked[0].settings}, classes)
    return Tuning(fit, search.scorer, grid, ranked, best, honest_score)


def _score_of(scorer: Scorer, rows: ScoredRows, costs: np.ndarray | None) -> float | None:
    """The search's own metric on other rows; None if it is undefined there."""
    truth = rows.truth
    try:
        if truth.classes is None:
            score = scorer.score(truth.answers[:, None], rows.values, truth.weights, None)
        else:
            score = scorer.score(*against_classes(truth.answers, rows.values, truth.weights, truth.classes, costs))
    except InputError:  # A test table with a third class, for a score of two.
        return None
    return score if np.isfinite(score) else None


def _ranked(points: list[Values], scores: np.ndarray) -> list[Point]:
    means = scores.mean(axis=1)
    ranks = ranks_of(means)
    return [
        Point(int(ranks[at]), points[at], float(means[at]), float(scores[at].std()), scores[at].tolist())
        for at in np.argsort(ranks, kind="stable")
    ]
