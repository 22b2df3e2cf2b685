"""Finding a column that gives the target away, such as one that is only filled in after the outcome is known.

Such a column makes excellent scores and a useless model. Only the user can know, so it is named and stays.
"""

import shlex
from collections.abc import Iterator

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.language import tr
from hornbeam.learners.training import Training
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.views.wording import percentage

_FEWEST_ROWS = 50
_MOST_ROWS = 100_000
_COLUMNS_EXAMINED = 12
_ROWS_IN_A_BIN = 10
_MOST_BINS = 500
# Where many columns each tell the target, as the sizes of a flower do, the task is simply an easy one.
_MOST_LEAKS = 3


def leak_notices(model: Model, training: Training) -> Iterator[str]:
    """A notice for each column that explains nearly all of the target alone, among those that the model uses most."""
    if training.table.is_sparse:  # It has no ranks to put into bins.
        return
    (features,) = np.nonzero([name not in training.schema.identifiers for name in training.schema.names])
    rows = training.all_rows() if training.weights is None else np.flatnonzero(training.weights)
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    target = training.target[rows]
    if len(features) < 2 or len(rows) < _FEWEST_ROWS or target.min() == target.max():
        return
    examined = features[np.argsort(-impurity_importances(model)[features], kind="stable")[:_COLUMNS_EXAMINED]]
    classifies = training.classes is not None
    if not classifies:
        target = _rows_below(target[:, 0])  # Ranks, so that a few extreme values do not decide.
    shares = {at: _share_explained(_bins(training.table, at, rows), target, classifies) for at in examined}
    least = _suspicious_share(target, training.width)
    leaks = [position for position, share in shares.items() if share >= least]
    if len(leaks) > _MOST_LEAKS or (len(leaks) > 1 and 2 * len(leaks) >= len(features)):
        return
    for position in leaks:
        name = training.schema.names[position]
        typed = name if name.isidentifier() else shlex.quote(name)
        yield tr(
            "Column {name!r} gives the target away nearly alone: it explains {share} of its variation. If it is only "
            "known after the outcome, it is a leak: leave it out with --ignore {argument}",
            name=name,
            share=percentage(shares[position], 0),
            argument=typed,
        )


def _suspicious_share(target: np.ndarray, n_classes: int) -> float:
    """For two classes, about what a ROC AUC of 0.97 to 0.99 explains, which is less for a rare event."""
    if n_classes != 2:
        return 0.95
    rarer_share = np.bincount(target).min() / len(target)
    return 0.55 + 0.5 * rarer_share


def _rows_below(values: np.ndarray) -> np.ndarray:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts)[places]


def _bins(table: RankedTable, position: int, rows: np.ndarray) -> np.ndarray:
    """A bin for each level, or bins of about equal size for numbers. Missing values have a bin of their own."""
    ranks, column = table.ranks[position][rows].astype(np.int64), table.columns[position]
    n_bins = min(len(rows) // _ROWS_IN_A_BIN, _MOST_BINS)
    if column["is_category"] or column["n_values"] <= n_bins:
        return ranks
    return np.where(ranks == column["n_values"], n_bins, _rows_below(ranks) * n_bins // len(rows))


def _share_explained(bins: np.ndarray, target: np.ndarray, classifies: bool) -> float:
    """Leave-one-out R² of answering each bin's mean. For classes, that is the Brier skill score."""
    bins = np.unique(bins, return_inverse=True)[1]
    sizes = np.bincount(bins)
    total = _squared_errors(np.zeros_like(bins), target, classifies)[0]
    # Leaving a row out of a mean of n rows multiplies its error by n / (n - 1). A row alone in its bin learns nothing.
    errors = _squared_errors(bins, target, classifies) * (sizes / np.maximum(sizes - 1, 1)) ** 2
    return 1 - errors.sum() / total - np.count_nonzero(sizes == 1) / len(bins)


def _squared_errors(bins: np.ndarray, target: np.ndarray, classifies: bool) -> np.ndarray:
    """Each bin's sum of squares about its mean. A class counts as a vector with one 1."""
    sizes = np.bincount(bins)
    if not classifies:
        return np.bincount(bins, (target - (np.bincount(bins, target) / sizes)[bins]) ** 2)
    n_classes = int(target.max()) + 1
    cells, counts = np.unique(bins * n_classes + target, return_counts=True)
    return sizes - np.bincount(cells // n_classes, counts**2) / sizes
