"""Random forests, as scikit-learn's."""

import warnings
from collections.abc import Iterator
from dataclasses import field, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn import ensemble

from hornbeam.analysis.out_of_bag import predict_out_of_bag
from hornbeam.analysis.scoring import scorer_for
from hornbeam.distributed import on_active_client
from hornbeam.errors import HornbeamWarning, InputError, SettingError
from hornbeam.estimators.base import Classifier, Regressor, parameters
from hornbeam.estimators.cart import BinarySplits, DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.estimators.interop.registration import stand_in
from hornbeam.estimators.interop.tree_arrays import path_matrix
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.extra_trees import EXTRA_TREES
from hornbeam.learners.forest import Bags, ForestClassification, ForestRegression, ForestSettings, tree_seed
from hornbeam.learners.settings import Settings, from_plain
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.runtime.progress import printed_if


def _same_labels(training: Training, model: Model) -> bool:
    own: Any = training.label_sets or [training.classes]
    earlier: Any = model.label_sets or [model.classes]
    is_as_wide = training.width == model.trees[0].value.shape[1]
    return is_as_wide and all(map(np.array_equal, own, earlier))


@parameters
class _Forest(BinarySplits):
    """The parameters of forests for classes and for numbers.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    bootstrap : bool
        Whether each tree learns from rows drawn with replacement. If false, each learns from all the rows.
    max_samples : int or float
        How many rows each tree draws: a count, or a share of the rows. None draws as many as there are.
    redraw_constants : bool
        If true, a column that has one value in a node does not count towards `max_features`, and another is drawn.
        That helps on tables with many yes-or-no or one-hot columns. False is scikit-learn's rule.
    oob_score : bool or callable
        Whether to score each row by the trees that did not draw it, which gives `oob_score_`. A function of
        `(y_true, y_pred)` replaces accuracy or R².
    warm_start : bool
        If true, `fit` keeps the trees that it has and adds more, up to `n_estimators`.
    verbose : int
        Above 0, `fit` prints its progress.
    """

    member: ClassVar[type[SingleTree]]

    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    max_samples: float | None = None
    redraw_constants: bool = False
    ccp_alpha: float = 0.0
    oob_score: Any = False
    warm_start: bool = False
    verbose: int = 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        stand_in(cls, ensemble.RandomForestClassifier, ensemble.RandomForestRegressor)

    def _fit_prepared(self, settings: Settings, training: Training) -> None:
        assert isinstance(settings, ForestSettings)
        earlier = vars(self).get("model_") if self.warm_start else None
        if earlier is not None:
            self._check_warm_start(earlier, training)
        trees, seed = ((), settings.draw_seed()) if earlier is None else (earlier.trees, earlier.seed)
        with printed_if(self.verbose), on_active_client(training, self.n_jobs):
            model = settings.add_trees(trees, seed, training, training.all_rows(), settings.threads)
        values = None
        if self.oob_score:
            model, values = self._with_out_of_bag(model, training, settings.threads)
        self.model_, self._out_of_bag_values = model, values
        self._members: list[SingleTree] = []
        self._draws = Bags(settings, training, training.all_rows(), seed).draws

    def _fit_partitions(self, settings: Settings, *data: Any, **options: Any) -> Self:
        with printed_if(self.verbose):
            super()._fit_partitions(settings, *data, **options)
        for of_earlier_fit in ("_out_of_bag_values", "_members", "_draws"):
            self.__dict__.pop(of_earlier_fit, None)
        return self

    def _check_warm_start(self, earlier: Model, training: Training) -> None:
        if self.n_estimators < len(earlier.trees):
            raise SettingError(
                f"n_estimators={self.n_estimators} must be larger or equal to the {len(earlier.trees)} trees that "
                "there are, with warm_start=True."
            )
        if training.schema != earlier.schema or not _same_labels(training, earlier):
            raise InputError("warm_start needs the columns, levels and classes of the first fit.")
        if self.n_estimators == len(earlier.trees):
            warnings.warn("Warm-start fitting without increasing n_estimators does not fit new trees.", stacklevel=4)

    def _with_out_of_bag(self, model: Model, training: Training, threads: int) -> tuple[Model, np.ndarray]:
        rows, known, _ = predict_out_of_bag(model, training, threads)
        values = known
        if len(rows) < len(training.target):
            values = np.full((len(training.target), training.width), np.nan)
            values[rows] = known
            message = f"Some inputs do not have OOB scores: every tree drew {len(values) - len(rows):,} of the rows."
            warnings.warn(message, HornbeamWarning, stacklevel=4)
        target, weights = training.target[rows], None if training.weights is None else training.weights[rows]
        score = np.nan
        if len(rows) and callable(self.oob_score):
            score = self.oob_score(
                model.answers(target) if training.classes is None else training.classes[target], model.answers(known)
            )
        elif len(rows) and (weights is None or weights.any()):
            if model.label_sets:
                score = np.average((model.answers(target) == model.answers(known)).all(axis=1), weights=weights)
            else:
                score = scorer_for(None, model.classes, target).score(target, known, weights, model.classes)
        return replace(model, findings=replace(model.findings, oob_score=float(score))), values

    @property
    def oob_score_(self) -> float:
        """Accuracy or R² on the rows that some tree did not draw, each answered by those trees alone."""
        if self._model.findings.oob_score is None:
            raise AttributeError("oob_score_ needs a fit with oob_score=True.")
        return self._model.findings.oob_score

    def _out_of_bag(self) -> np.ndarray:
        values = vars(self).get("_out_of_bag_values")
        if values is None:
            raise AttributeError(
                "Out-of-bag answers need a fit with oob_score=True, and a model file does not keep them."
            )
        return values

    @property
    def estimator(self) -> SingleTree:
        """An unfitted tree of the kind that the forest grows."""
        return self.member()

    @property
    def estimator_(self) -> SingleTree:
        """An unfitted tree with the settings that the forest's trees have."""
        return self.member(**from_plain(self._member_settings()))

    @property
    def estimators_(self) -> list[SingleTree]:
        """The fitted trees, each of which can be shown and saved."""
        if not vars(self).get("_members"):
            model, settings = self._model, self._member_settings()
            if EXTRA_TREES in model.settings:
                settings[EXTRA_TREES] = True
            assert model.seed is not None
            self._members = [self.estimator_ for _ in model.trees]
            for number, (member, tree) in enumerate(zip(self._members, model.trees, strict=True)):
                member.random_state = tree_seed(model.seed, number)
                settings = settings | {"random_state": member.random_state}
                member.model_ = Model("cart", settings, model.schema, model.target, model.outcome, (tree,))
        return self._members

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The rows that each tree drew, with repeats."""
        trees, draws = self._model.trees, vars(self).get("_draws")
        if draws is None:
            raise AttributeError(
                "estimators_samples_ needs the training rows, which neither a model file nor a fit on Dask keeps. "
                "Fit again with the same random_state, or keep the forest with pickle."
            )
        return [draws.rows(number).astype(np.int32) for number in range(len(trees))]

    def _member_settings(self) -> dict[str, Any]:
        defaults = self.member.learner.defaults()
        shared = {
            name: value for name, value in self._model.settings.items() if name in defaults and name != "class_weight"
        }
        return {**defaults, **shared}

    def apply(self, X: Any) -> np.ndarray:
        """The leaf at which each row ends in each tree.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.

        Returns
        -------
        numpy.ndarray of shape (n_rows, n_estimators)
        """
        return self._model.predictor.ends(self._encode(X), self.n_jobs).T

    def decision_path(self, X: Any) -> tuple[csr_matrix, np.ndarray]:
        """The nodes that each row passes in each tree.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.

        Returns
        -------
        paths : scipy.sparse.csr_matrix of shape (n_rows, n_nodes)
            The trees' matrices side by side, with 1 where the row passes the node.
        starts : numpy.ndarray of shape (n_estimators + 1,)
            Where each tree's columns start.
        """
        trees = self._model.trees
        paths = [path_matrix(tree, ends) for tree, ends in zip(trees, self.apply(X).T, strict=True)]
        return hstack(paths, format="csr"), np.cumsum([0, *(tree.n_nodes for tree in trees)])

    def __len__(self) -> int:
        return len(self._model.trees)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, position: int) -> SingleTree:
        return self.estimators_[position]

    def __iter__(self) -> Iterator[SingleTree]:
        return iter(self.estimators_)


@parameters
class RandomForestClassifier(Classifier, _Forest):
    """A random forest of exact CART trees for classes, on numbers, text, categories, dates and missing values.

    It can replace scikit-learn's estimator of the same name. Its probabilities are the mean of its trees'.

    Parameters
    ----------
    class_weight : dict, "balanced" or "balanced_subsample"
        A weight for each class, as `{label: weight}`. "balanced" makes every class weigh the same in total, and
        "balanced_subsample" does so within each tree's draw.
    """

    learner: ClassVar = ForestClassification
    member: ClassVar = DecisionTreeClassifier

    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: Any = None

    @property
    def oob_decision_function_(self) -> np.ndarray:
        """Each training row's out-of-bag probabilities; NaN if every tree drew it."""
        values = self._out_of_bag()
        return np.stack(self._model.by_output(values), axis=2) if self._model.label_sets else values


@parameters
class RandomForestRegressor(Regressor, _Forest):
    """A random forest of exact CART trees for a number, on numbers, text, categories, dates and missing values.

    It can replace scikit-learn's estimator of the same name. Its prediction is the mean of its trees'.
    """

    learner: ClassVar = ForestRegression
    member: ClassVar = DecisionTreeRegressor

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0

    @property
    def oob_prediction_(self) -> np.ndarray:
        """Each training row's out-of-bag prediction; NaN if every tree drew it."""
        return self._model.answers(self._out_of_bag())
