"""Which columns matter to a forest that was just fitted."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from hornbeam.analysis.out_of_bag import bag_members
from hornbeam.analysis.permutation import Importances, shuffle_columns
from hornbeam.analysis.scoring import scorer_for
from hornbeam.cli.console import notice
from hornbeam.cli.parting import unseeing_model, why_unparted
from hornbeam.cli.training_data import TrainingData
from hornbeam.data.matrix import take_rows
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.learners.forest import ForestSettings
from hornbeam.learners.settings import Settings
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import printable
from hornbeam.views.wording import counted

# Rows times trees times shuffles, which is a second or two. Shuffles are given up first, and then rows.
_MAX_DESCENTS = 100_000_000
_REPEATS, _ENOUGH_ROWS, _FEWEST_ROWS = 5, 5000, 250
_SHARE_HELD_OUT = 0.25
_COLUMNS_SHOWN = 20


class Ranking(NamedTuple):
    origin: str
    importances: Importances

    def __str__(self) -> str:
        heading, *lines = repr(self.importances).split("\n")
        more = [f"... and {len(lines) - _COLUMNS_SHOWN:,} more. --json lists all."] * (len(lines) > _COLUMNS_SHOWN)
        title = f"Importance, by shuffling each column of {printable(self.origin)}."
        return "\n".join([title, heading, *lines[:_COLUMNS_SHOWN], *more])

    def to_dict(self) -> dict[str, Any]:
        found = self.importances
        return {
            "from": self.origin,
            "scoring": found.scoring,
            "repeats": found.importances.shape[1],
            "mean": dict(zip(found.feature_names, found.importances_mean.tolist(), strict=True)),
            "std": dict(zip(found.feature_names, found.importances_std.tolist(), strict=True)),
        }


def can_use_bags(settings: Settings, data: TrainingData) -> bool:
    """An out-of-bag row would flatter trees that drew other rows of its group, or later ones."""
    return isinstance(settings, ForestSettings) and settings.bootstrap and not (data.group or data.time)


def column_ranking(model: Model, settings: Settings, data: TrainingData) -> Ranking | None:
    """Permutation importances on rows that the trees asked never saw. If there can be none, a notice says why."""
    try:
        return _ranking(model, settings, data)
    except (InputError, HornbeamWarning) as error:
        notice(f"No importances. {error}")
        return None


def _ranking(model: Model, settings: Settings, data: TrainingData) -> Ranking:
    training, seed, threads = data.training, settings.draw_seed(when_unset=0), settings.threads
    n_columns = len(model.predictor.tested_columns)
    affordable = _MAX_DESCENTS // (len(model.trees) * max(n_columns, 1))
    if affordable < min(_FEWEST_ROWS, len(training.target)):
        raise InputError(
            f"Shuffling {n_columns:,} columns through {len(model.trees):,} trees would take too long. "
            "Use hornbeam.permutation_importance in Python."
        )
    members = None
    if can_use_bags(settings, data):
        members = bag_members(model, training)
        rows = np.flatnonzero(~members.all(axis=0) & (True if training.weights is None else training.weights > 0))
    else:
        try:
            learnt, rows = training.folding.hold_out(training.all_rows(), _SHARE_HELD_OUT, seed)
        except InputError as error:
            raise InputError(why_unparted(data, error)) from None
        model = settings.fit(training, learnt, threads)
    n_repeats = int(np.clip(affordable // max(min(len(rows), _ENOUGH_ROWS), 1), 2, _REPEATS))
    if len(rows) * n_repeats > affordable:
        rows = np.sort(np.random.default_rng(seed).choice(rows, max(affordable // n_repeats, 1), replace=False))
    with warnings.catch_warnings(action="error", category=HornbeamWarning):
        importances = shuffle_columns(
            model,
            take_rows(training.table.values, rows),
            training.target[rows],
            None if training.weights is None else training.weights[rows],
            scorer_for(None, training.classes, training.target),
            n_repeats=n_repeats,
            seed=seed,
            threads=threads,
            members=None if members is None else members[:, rows],
        )
    shuffled = f"{counted(len(rows), 'row', 'rows')} {n_repeats} times"
    how = f", each row predicted by {unseeing_model(data)}" if members is None else ", out of bag"
    return Ranking(shuffled + how, importances)
