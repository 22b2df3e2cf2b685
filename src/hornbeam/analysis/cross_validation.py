"""Answers for each row from a model that never saw it."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.folds import CrossValidation, Fold
from hornbeam.data.matrix import take_rows
from hornbeam.errors import InputError
from hornbeam.learners.settings import Settings
from hornbeam.learners.training import Training
from hornbeam.runtime.progress import map_counted


class OutOfFold(NamedTuple):
    rows: np.ndarray  # the table rows that were tested; with times, the earliest are not
    values: np.ndarray  # their class shares or predicted outputs
    n_folds: int


def predict_out_of_fold(settings: Settings, training: Training, cv: CrossValidation, threads: int) -> OutOfFold:
    """Fit anew in each fold, pruning and all, so that no choice is made on a row that it is scored on."""
    folds = training.folding.folds(training.all_rows(), cv, settings.draw_seed(when_unset=0))
    if not folds:
        raise InputError(f"Cross-validation needs folds, but {training.folding.obstacle}.")

    def predict(fold: Fold) -> np.ndarray:
        model = settings.fit(training, fold[0], threads)
        return model.predictor.values(take_rows(training.table.values, fold[1]), threads)

    values = map_counted("Scoring", predict, folds, 1)
    return OutOfFold(np.concatenate([test for _, test in folds]), np.concatenate(values), len(folds))
