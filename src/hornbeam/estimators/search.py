"""A grid search that shares its work."""

import time
from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, GroupKFold, ParameterGrid, check_cv
from sklearn.utils.metadata_routing import MetadataRequest

from hornbeam.analysis.scoring import Scorer, is_ours, scorer_for
from hornbeam.analysis.search import GridScores, ranks_of, score_grid
from hornbeam.data.folds import Fold
from hornbeam.data.inference import are_identifiers
from hornbeam.data.labels import check_index, encode_labels
from hornbeam.data.schema import Kind
from hornbeam.distributed import on_active_client
from hornbeam.errors import SettingError
from hornbeam.estimators.base import Estimator
from hornbeam.learners.settings import Settings
from hornbeam.learners.targets import target_columns
from hornbeam.learners.training import Training
from hornbeam.runtime.progress import printed_if


class _RoutedScorer(Scorer):
    def get_metadata_routing(self) -> MetadataRequest:
        """As for scikit-learn's named scorers, weights that nobody has asked for or declined are an error."""
        request = MetadataRequest(owner=self.name)
        request.score.add_request(param="sample_weight", alias=None)
        return request


class TreeSearchCV(GridSearchCV):
    """A grid search with cross-validation that gives GridSearchCV's results in less time.

    The table is ranked once. On each fold, one tree or forest is grown for all the points that differ only in
    `max_depth`, `min_samples_split`, the strength of pruning or `n_estimators`, and is then pruned to each of them.
    Pipelines, other estimators and other scorers work too, by plain refitting.

    Parameters
    ----------
    estimator : estimator
        The tree, forest or pipeline to tune.
    param_grid : dict or list of dict
        The values to try for each parameter.
    cv : int, splitter or list of folds, default=5
        The number of folds, one of scikit-learn's splitters, or pairs of training and test positions.
    scoring : str, callable, list or dict, default=None
        A scorer's name such as "roc_auc", a function of `hornbeam.metrics`, a scikit-learn scorer, or several of
        these. The default is accuracy for classes and R² for numbers. Losses are negated, so higher is better.
    n_jobs : int, default=None
        The number of threads. By default it is the estimator's.
    refit : bool, str or callable, default=True
        Whether to fit the best point on all the rows. With several scores, the name of the one that decides. A function
        gets `cv_results_` and returns the position of the best point.
    verbose : int, default=0
        Above 0, progress is printed.
    pre_dispatch : int or str, default="2*n_jobs"
        As in GridSearchCV. It only matters where every point is refitted.
    error_score : float or "raise", default=numpy.nan
        The score of a fit that fails, where every point is refitted. Otherwise a bad setting is refused before any fit.
    return_train_score : bool, default=False
        Whether `cv_results_` also has the scores on the training rows.

    Attributes
    ----------
    best_params_ : dict
        The settings of the best point.
    best_estimator_ : estimator
        That point, fitted on all the rows.
    best_score_ : float
        Its mean score over the folds. As the best of many tries it flatters the winner, so judge that on other rows.
    best_index_ : int
        Its position in `cv_results_`.
    cv_results_ : dict of numpy.ndarray
        Every point's settings, scores, rank and times, under GridSearchCV's keys.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from hornbeam import DecisionTreeClassifier, TreeSearchCV
    >>> search = TreeSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}).fit(*load_iris(return_X_y=True))
    >>> search.best_params_
    {'max_depth': 2}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        cv: Any = 5,
        scoring: Any = None,
        *,
        n_jobs: int | None = None,
        refit: Any = True,
        verbose: int = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every point of the grid on every fold, and fit the best on all the rows.

        Parameters
        ----------
        X : table
            The features, in any form that the estimator takes, except a Dask table.
        y : array-like
            The target.
        **params : dict
            `groups` keeps rows with the same value in one fold, even if `cv` is a number. `sample_weight` weighs both
            the fits and the scores. With scikit-learn's metadata routing on, each goes only where it is requested.

        Returns
        -------
        TreeSearchCV
            The fitted search.
        """
        estimator, grid = self.estimator, list(ParameterGrid(self.param_grid))
        is_shared = (
            isinstance(estimator, Estimator)
            and all(map(is_ours, self._scorings.values()))
            and len(target_columns(y)) == 1
        )
        if (
            not is_shared
            or params.keys() - {"groups", "sample_weight"}
            or (params and get_config()["enable_metadata_routing"])
            or any("categorical_features" in p for p in grid)
        ):
            return self._fit_each(X, y, params, self.cv)
        own = dict(estimator._settings().by_name())
        points = [estimator.learner.named(own | point) for point in grid]
        training = estimator._prepare(points[0], X, y, params.get("sample_weight"), params.get("groups"))
        cv = (
            self.cv
            if self._folds_are_groups(params)
            else check_cv(self.cv, training.target, classifier=is_classifier(estimator))
        )
        folds = training.folding.folds(training.all_rows(), cv)
        if not folds:
            raise SettingError("The search needs folds, but there is only 1 group.")
        if _folds_may_read_columns_differently(training, folds):
            return self._fit_each(X, y, params, folds)
        self._fit_shared(grid, points, training, folds)
        return self

    @property
    def _is_multimetric(self) -> bool:
        return isinstance(self.scoring, dict | list | tuple | set)

    @property
    def _scorings(self) -> dict[str, Any]:
        if isinstance(self.scoring, dict):
            return self.scoring
        return {name: name for name in self.scoring} if self._is_multimetric else {"score": self.scoring}

    def _folds_are_groups(self, params: dict[str, Any]) -> bool:
        return isinstance(self.cv, Integral) and int(self.cv) > 1 and params.get("groups") is not None

    def _fit_each(self, X: Any, y: Any, params: dict[str, Any], cv: Any) -> Self:
        check_index(X, y=y, **params)
        is_single = len(target_columns(y)) == 1
        classes, codes = encode_labels(y) if is_single and is_classifier(self.estimator) else (None, np.empty(0, int))
        scorers = {
            name: _RoutedScorer(**vars(scorer_for(scoring, classes, codes)))
            if is_single and scoring is not None and is_ours(scoring)
            else scoring
            for name, scoring in self._scorings.items()
        }
        options = self.get_params(deep=False) | {"scoring": scorers if self._is_multimetric else scorers["score"]}
        options["cv"] = GroupKFold(cv) if cv is self.cv and self._folds_are_groups(params) else cv
        fitted = GridSearchCV(**options).fit(X, y, **params)
        self.__dict__.update({name: value for name, value in vars(fitted).items() if name.endswith("_")})
        return self

    def _fit_shared(
        self, grid: list[dict[str, Any]], points: list[Settings], training: Training, folds: list[Fold]
    ) -> None:
        scorers = {
            name: scorer_for(scoring, training.classes, training.target) for name, scoring in self._scorings.items()
        }
        judge = self.refit if self._is_multimetric else "score"
        if self.refit and not callable(self.refit) and judge not in scorers:
            raise SettingError(f"With several scores, refit must be one of {list(scorers)}, a function, or False.")
        threads = (points[0] if self.n_jobs is None else points[0].named({"n_jobs": self.n_jobs})).threads
        with printed_if(self.verbose), on_active_client(training, self.n_jobs or points[0].n_jobs):
            scores = score_grid(points, training, folds, list(scorers.values()), threads, self.return_train_score)
        self.cv_results_ = _results(grid, scores, scorers)
        self.multimetric_, self.n_splits_ = self._is_multimetric, len(folds)
        self.scorer_ = scorers if self._is_multimetric else scorers["score"]
        if callable(self.refit):
            self.best_index_ = self.refit(self.cv_results_)
        elif judge:
            self.best_index_ = self.cv_results_[f"rank_test_{judge}"].argmin()
            self.best_score_ = self.cv_results_[f"mean_test_{judge}"][self.best_index_]
        else:
            return
        self.best_params_ = grid[self.best_index_]
        if self.refit:
            start = time.perf_counter()
            self.best_estimator_ = clone(self.estimator).set_params(**deepcopy(self.best_params_))
            self.best_estimator_._fit_prepared(self.best_estimator_._settings(), training)
            self.refit_time_ = time.perf_counter() - start
            if training.schema.named:
                self.feature_names_in_ = self.best_estimator_.feature_names_in_


def _folds_may_read_columns_differently(training: Training, folds: list[Fold]) -> bool:
    """Whether a fit on some fold alone might differ from the whole in which columns it takes for identifiers."""
    for ranks, column in zip(training.table.ranks, training.schema.columns, strict=True):
        for rows, _ in folds if column.kind in (Kind.CATEGORY, Kind.IDENTIFIER) else ():
            if column.kind is Kind.IDENTIFIER:
                differs = not are_identifiers(len(rows), len(rows), len(rows))
            else:
                counts = np.bincount(ranks[rows], minlength=len(column.levels))[: len(column.levels)]
                differs = are_identifiers(len(rows), int(counts.sum()), int(np.count_nonzero(counts)))
            if differs:
                return True
    return False


def _results(grid: list[dict[str, Any]], scores: GridScores, scorers: dict[str, Scorer]) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for name, seconds in (("fit_time", scores.fit_seconds), ("score_time", scores.score_seconds)):
        results |= {f"mean_{name}": seconds.mean(axis=1), f"std_{name}": seconds.std(axis=1)}
    for name in sorted({name for point in grid for name in point}):
        given = [point[name] for point in grid if name in point]
        is_plain = all(isinstance(value, int | float | np.number) for value in given)
        column = results[f"param_{name}"] = np.ma.masked_all(len(grid), np.array(given).dtype if is_plain else object)
        for position, point in enumerate(grid):
            if name in point:
                column[position] = point[name]
    results["params"] = grid
    for position, name in enumerate(scorers):
        for part, table in (("test", scores.test), ("train", scores.training)):
            if table is not None:
                results |= {f"split{fold}_{part}_{name}": column for fold, column in enumerate(table[position].T)}
                results[f"mean_{part}_{name}"] = table[position].mean(axis=1)
                results[f"std_{part}_{name}"] = table[position].std(axis=1)
        results[f"rank_test_{name}"] = ranks_of(results[f"mean_test_{name}"])
    return results
