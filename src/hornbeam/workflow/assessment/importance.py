"""Which columns matter on held-out rows: permutation importances, within a fixed amount of work."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from hornbeam.analysis.explaining.permutation import Importances, shuffle_columns
from hornbeam.analysis.scoring import scorer_for
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.language import tr, tr_plural
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import printable
from hornbeam.views.wording import rows_text
from hornbeam.workflow.assessment.rows import HeldOutRows

# Rows times columns times trees times shuffles, which is a second or two. Shuffles are given up first, and then rows.
_MAX_DESCENTS = 100_000_000
_CLASSES_WORTH_A_DESCENT = 16  # adding up so many probabilities takes about as long as going down a tree
_MOST_SHUFFLES = 5
_FEWEST_SHUFFLES = 2
_MOST_ROWS = 20_000
_ENOUGH_ROWS = 5000
_FEWEST_ROWS = 250
_COLUMNS_SHOWN = 20


@dataclass(frozen=True)
class Importance:
    importances: Importances
    n_rows: int
    origin: str  # which rows were shuffled

    @classmethod
    def of_folds(cls, folds: list[Self], origin: str) -> Self:
        """Each shuffle's fall in the score is averaged over the folds, as far as they all have it."""
        first = folds[0].importances
        n_shuffles = min(fold.importances.importances.shape[1] for fold in folds)
        sizes = [fold.n_rows for fold in folds]
        falls = np.average([fold.importances.importances[:, :n_shuffles] for fold in folds], axis=0, weights=sizes)
        baseline = float(np.average([fold.importances.baseline for fold in folds], weights=sizes))
        return cls(Importances(falls, first.feature_names, first.scoring, baseline), sum(sizes), origin)

    @property
    def description(self) -> str:
        n_shuffles = self.importances.importances.shape[1]
        return tr("{rows} {count} times, {origin}", rows=rows_text(self.n_rows), count=n_shuffles, origin=self.origin)

    def __str__(self) -> str:
        heading, *lines = repr(self.importances).split("\n")
        shown = [tr("Importance, by shuffling each column of {rows}.", rows=printable(self.description)), heading]
        shown += lines[:_COLUMNS_SHOWN]
        if len(lines) > _COLUMNS_SHOWN:
            shown.append(tr("... and {count} more. --json lists all.", count=f"{len(lines) - _COLUMNS_SHOWN:,}"))
        return "\n".join(shown)

    def to_dict(self) -> dict[str, object]:
        found = self.importances
        return {
            "from": self.description,
            "scoring": found.scoring,
            "repeats": found.importances.shape[1],
            "mean": dict(zip(found.feature_names, found.importances_mean.tolist(), strict=True)),
            "std": dict(zip(found.feature_names, found.importances_std.tolist(), strict=True)),
        }


def measure_importance(
    model: Model, rows: HeldOutRows, origin: str, seed: int, threads: int, n_folds: int = 1
) -> Importance:
    """Raises InputError if the score is undefined on these rows, or the work too much. Folds share the allowance."""
    n_columns = max(len(model.predictor.tested_columns), 1)
    descents_a_row = n_columns * len(model.trees) * (1 + model.width // _CLASSES_WORTH_A_DESCENT)
    affordable = _MAX_DESCENTS // descents_a_row // n_folds
    truth = rows.truth
    usable = np.arange(len(rows)) if truth.weights is None else np.flatnonzero(truth.weights)
    if affordable < min(_FEWEST_ROWS // n_folds, len(usable)):
        trees = tr_plural("{count} tree", "{count} trees", len(model.trees))
        raise InputError(
            f"Shuffling {n_columns:,} columns through {trees} would take too long. "
            "Use hornbeam.permutation_importance in Python."
        )
    n_shuffles = int(np.clip(affordable // min(len(usable), _ENOUGH_ROWS), _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    size = int(np.clip(affordable // n_shuffles, 1, _MOST_ROWS // n_folds + 1))

    random = np.random.default_rng(seed)
    target = truth.answers[:, None] if truth.classes is None else truth.codes()
    classes = None if truth.classes is None else np.arange(max(len(truth.classes), target.max() + 1))
    # Accuracy hardly moves when the event is rare. ROC AUC does, and it allows a sample that keeps the rare class.
    by_auc = classes is not None and len(classes) == model.width == 2
    strata = [usable]
    if by_auc and len(usable) > size:
        strata = [usable[target[usable] == code] for code in (0, 1)]
    taken = np.sort(np.concatenate([random.permutation(part)[: -(-size // len(strata))] for part in strata]))
    sample = rows.take(taken)
    try:
        with warnings.catch_warnings(action="error", category=HornbeamWarning):
            importances = shuffle_columns(
                model,
                sample.columns,
                target[taken],
                sample.truth.weights,
                scorer_for("roc_auc" if by_auc else None, classes, target),
                n_repeats=n_shuffles,
                seed=seed,
                threads=threads,
                members=sample.members,
                classes=classes,
            )
    except HornbeamWarning as warning:
        raise InputError(str(warning)) from None
    return Importance(importances, len(taken), origin)
