"""A grid search as a learner, so that it can itself be cross-validated; and its results as a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.analysis.scoring import Scorer, against_classes
from hornbeam.analysis.search import ranks_of, score_grid
from hornbeam.cli.scores import Scores
from hornbeam.cli.settings import as_typed
from hornbeam.errors import InputError
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.pruning.held_out import HeldOut
from hornbeam.runtime.terminal import aligned
from hornbeam.views.wording import rounded_number


@dataclass(frozen=True, kw_only=True)
class Search(Settings):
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

    def score_of(self, held: Scores, costs: np.ndarray | None) -> float | None:
        """The search's own metric on other rows; None if it is undefined there."""
        weights = None if held.weights is None else np.asarray(held.weights, float)
        try:
            if held.classes is None:
                score = self.scorer.score(np.asarray(held.truth, float)[:, None], held.values, weights, None)
            else:
                score = self.scorer.score(*against_classes(held.truth, held.values, weights, held.classes, costs))
        except InputError:  # A test file with a third class, for a score of two.
            return None
        return score if np.isfinite(score) else None


def ranked_results(points: list[dict[str, Any]], scores: np.ndarray) -> list[dict[str, Any]]:
    means = scores.mean(axis=1)
    ranks = ranks_of(means)
    return [
        {
            "rank": int(ranks[at]),
            "settings": points[at],
            "mean": float(means[at]),
            "std": float(scores[at].std()),
            "folds": scores[at].tolist(),
        }
        for at in np.argsort(ranks, kind="stable")
    ]


def results_text(results: list[dict[str, Any]], score_name: str, most: int) -> str:
    rows = [
        [entry["rank"], *map(as_typed, entry["settings"].values()), score_text(entry["mean"]), score_text(entry["std"])]
        for entry in results[:most]
    ]
    table = aligned([["rank", *results[0]["settings"], score_name, "std"], *rows], left=0)
    return table + f"\n... and {len(results) - most:,} more. --top N shows more." * (len(results) > most)


def score_text(score: float) -> str:
    """Four decimals, unless the score is in the units of a small or large target."""
    return rounded_number(score, 4 if not score or 1e-3 <= abs(score) < 10 else None)
