"""Dividing rows into those to learn from and those to test on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from hornbeam.errors import InputError, SettingError

Fold = tuple[np.ndarray, np.ndarray]


@runtime_checkable
class Splitter(Protocol):
    """One of scikit-learn's cross-validators."""

    def split(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Iterable[Fold]: ...


CrossValidation = int | Splitter | Iterable[Fold]


@dataclass(frozen=True, eq=False)
class Folding:
    """What folds must respect. Each array has one entry for each row of the table."""

    strata: np.ndarray | None = None  # class codes, which are spread evenly
    groups: np.ndarray | None = None  # codes of groups, which stay in one fold
    times: np.ndarray | None = None  # a row is tested only on a model of earlier rows
    weights: np.ndarray | None = None  # a row without weight is in no fold
    repeats: np.ndarray | None = None  # from `find_repeats`: a row is never tested on a model of its copies

    def folds(self, rows: np.ndarray, cv: CrossValidation, seed: int = 0) -> list[Fold]:
        """Pairs of training and test rows, drawn from `rows`.

        `cv` is a number of folds, a scikit-learn splitter, or pairs of positions in `rows`. A number gives fewer
        folds if there are fewer rows, groups or times, and none if there is only one.
        """
        if not isinstance(cv, int | np.integer):
            return self._given_folds(rows, cv)
        rows = self.weighty(rows)
        if self.times is not None:
            period = _periods(self.times[rows], int(cv) + 1)
            folds = [self._apart(rows[period < k], rows[period == k]) for k in range(1, period.max() + 1)]
            return [fold for fold in folds if len(fold[0])]
        place = self._shuffled_places(rows, seed)
        fold = place % int(cv)
        if not place.any():
            return []
        return [self._without_copies(rows[fold != k], rows[fold == k]) for k in range(fold.max() + 1)]

    def hold_out(self, rows: np.ndarray, fraction: float, seed: int = 0) -> Fold:
        """Training rows, and about `fraction` of the rows or groups to test on: the latest, if there are times."""
        rows = self.weighty(rows)
        if self.times is not None:
            times = self.times[rows]
            start = np.sort(times)[min(int(len(rows) * (1 - fraction)), len(rows) - 1)]
            held = times >= start if start > times.min() else times > start
            fold = self._apart(rows[~held], rows[held])
        else:
            place = self._shuffled_places(rows, seed)
            n_places = int(place.max()) + 1
            n_held = min(max(round(n_places * fraction), 1), n_places - 1)
            # These are n_held evenly spaced places.
            held = (place + 1) * n_held // n_places > place * n_held // n_places
            fold = self._without_copies(rows[~held], rows[held])
        if not len(fold[0]) or not len(fold[1]):
            raise InputError(f"No rows can be held out: {self.obstacle}.")
        return fold

    @property
    def obstacle(self) -> str:
        """Why there are no folds, when there are none."""
        if self.times is not None and self.groups is not None:
            return "no rows are both earlier than the others and of other groups"
        if self.times is not None:
            return "there is only 1 time"
        return "there is only 1 sample" if self.groups is None else "there is only 1 group"

    def weighty(self, rows: np.ndarray) -> np.ndarray:
        """The rows that have any weight."""
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    def _shuffled_places(self, rows: np.ndarray, seed: int) -> np.ndarray:
        """Each row's place in a random order from which evenly spaced picks are a fair sample."""
        random = np.random.default_rng(seed)
        units = self.repeats if self.groups is None else self.groups
        if units is None:
            members = np.arange(len(rows))
            first = rows
            order = random.permutation(len(rows))
        else:
            _, starts, members, sizes = np.unique(
                units[rows], return_index=True, return_inverse=True, return_counts=True
            )
            first = rows[starts]
            order = random.permutation(len(sizes))
            order = order[np.argsort(sizes[order], kind="stable")]
        if self.strata is not None and self.groups is None:
            order = order[np.argsort(self.strata[first[order]], kind="stable")]
        place = np.empty(len(order), np.int64)
        place[order] = np.arange(len(order))
        return place[members]

    def _apart(self, training: np.ndarray, test: np.ndarray) -> Fold:
        """The fold without the training rows that share a group with a test row, or repeat one."""
        if self.groups is not None:
            training = training[~np.isin(self.groups[training], self.groups[test])]
        return self._without_copies(training, test)

    def _without_copies(self, training: np.ndarray, test: np.ndarray) -> Fold:
        """Where groups or times decide the folds, copies can fall on both sides. Those in training are dropped.

        If that would leave nothing to learn from, every group or period holds the same rows, as new ones will.
        """
        if self.repeats is None:
            return training, test
        unseen = training[~np.isin(self.repeats[training], self.repeats[test])]
        return unseen if len(unseen) else training, test

    def _given_folds(self, rows: np.ndarray, cv: Splitter | Iterable[Fold]) -> list[Fold]:
        if isinstance(cv, Splitter):
            labels = np.zeros(len(rows)) if self.strata is None else self.strata[rows]
            cv = cv.split(np.empty((len(rows), 0)), labels, None if self.groups is None else self.groups[rows])
        try:
            folds = [(self.weighty(np.sort(rows[training])), rows[test]) for training, test in cv]
        except (IndexError, TypeError, ValueError) as error:
            raise SettingError(f"cv cannot divide these {len(rows):,} rows: {error}") from error
        if not folds or not all(len(training) and len(test) for training, test in folds):
            raise SettingError("cv must give at least one fold, each with training rows and test rows.")
        return folds


def _periods(times: np.ndarray, count: int) -> np.ndarray:
    """Each row's period, of at most `count` of about equal size. Equal times share a period."""
    earlier = np.searchsorted(np.sort(times), times)
    period = np.unique(earlier * count // len(times), return_inverse=True)[1]
    return period if period.any() else (earlier > 0).astype(np.intp)
