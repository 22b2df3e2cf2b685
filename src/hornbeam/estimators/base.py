"""What every estimator shares: scikit-learn's protocol around a learner's settings and a Model."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metadata_routing import UNUSED

from hornbeam import distributed, metrics
from hornbeam.data.encoding import Columns
from hornbeam.data.labels import as_array, check_index
from hornbeam.data.schema import Kind
from hornbeam.errors import HornbeamError
from hornbeam.estimators.docstrings import complete_docstring
from hornbeam.estimators.interop.dependence import partial_dependence
from hornbeam.learners.settings import Settings
from hornbeam.learners.targets import target_columns
from hornbeam.learners.training import Training, prepare
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(estimator: Class) -> Class:
    """Write an estimator's `__init__` from its annotated attributes, and complete its docstring."""
    dataclass(eq=False, repr=False, kw_only=True)(estimator)
    complete_docstring(estimator)
    return estimator


def listed_categories(settings: Settings, X: Any) -> Any:
    """`categorical_features`, with "from_dtype" as the positions of the columns that it stands for."""
    if not isinstance(settings.categorical_features, str):
        return settings.categorical_features
    import narwhals as nw

    frame = nw.from_native(X._meta if distributed.is_dask(X) else X, pass_through=True)
    dtypes = frame.schema.dtypes() if isinstance(frame, nw.DataFrame) else []
    return [position for position, dtype in enumerate(dtypes) if dtype in (nw.Categorical, nw.Enum)] or None


class NotFittedError(HornbeamError, exceptions.NotFittedError):
    """An estimator was asked for what only `fit` gives it."""


@parameters
class Estimator(BaseEstimator):
    """The base of every estimator. It describes the parameters that several kinds of estimator share.

    Parameters
    ----------
    max_depth : int
        The most tests on a path from the root to a leaf. None sets no limit.
    max_leaf_nodes : int
        The most leaves. The splits that gain most are made first. None sets no limit.
    min_samples_leaf : int or float
        The fewest rows in a leaf. A float is a share of all the rows.
    min_weight_fraction_leaf : float
        The smallest share of the total weight in a leaf.
    monotonic_cst : array-like or dict
        For each column, or by column name: 1 if the prediction may only rise with it, -1 if it may only fall, and 0
        for no constraint. With two classes, the prediction is the probability of the second.
    ccp_alpha : float
        The strength of cost-complexity pruning: a split stays only if it lowers the impurity by more than this for
        each leaf that it adds.
    class_weight : dict or "balanced"
        A weight for each class, as `{label: weight}`. "balanced" makes every class weigh the same in total. Weights
        move the predicted probabilities away from the real rates.
    categorical_features : list of str, int or bool, or "from_dtype"
        The names, positions or mask of further columns to treat as categories, such as numeric codes. Text and
        categorical columns need not be listed. "from_dtype" lists those of a categorical type, so that any order of
        their levels is ignored.
    random_state : int, RandomState or Generator
        The seed of whatever is drawn at random. One seed gives one model, on any number of threads.
    n_jobs : int
        The number of threads, which never changes a result. None uses every core that the process may use.
    """

    learner: ClassVar[type[Settings]]
    _warns_of_column_vector: ClassVar[bool] = True
    # It is no metadata, so scikit-learn is not to route it.
    __metadata_request__predict: ClassVar = {"check_input": UNUSED}

    categorical_features: Any = None
    random_state: Any = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table, and return the estimator.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            An array, a list of rows, or a pandas, Polars, Arrow or Dask table.
        y : array-like of shape (n_rows,)
            The target: a class or a number for each row.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row. A row of weight 0 is left out.
        """
        settings = self._settings()
        if distributed.is_dask(X):
            return self._fit_partitions(settings, X, y, sample_weight)
        self._fit_prepared(settings, self._prepare(settings, X, y, sample_weight))
        return self

    def _fit_partitions(self, settings: Settings, X: Any, *data: Any, **options: Any) -> Self:
        settings = replace(settings, categorical_features=listed_categories(settings, X))
        self.model_ = distributed.fit(settings, X, *data, **options)
        return self

    def _fit_prepared(self, settings: Settings, training: Training) -> None:
        self.model_ = settings.fit(training, training.all_rows(), settings.threads)

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The class or number for each row.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        check_input : bool, default=True
            Ignored; input is always checked.
        """
        if distributed.is_dask(X):
            return distributed.predict(self._model, X)
        return self._model.predict(self._encode(X), self.n_jobs)

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the training table."""
        return len(self._model.schema.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of those columns, if the table had names."""
        if not self._model.schema.named:
            raise AttributeError("There is no feature_names_in_, since the training table had no column names.")
        return np.array(self._model.schema.names, dtype=object)

    @property
    def is_categorical_(self) -> Any:
        """For each column, whether it holds categories, ordered or not. None if no column does."""
        mask = np.array([column.kind in (Kind.CATEGORY, Kind.ORDERED) for column in self._model.schema.columns])
        return mask if mask.any() else None

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return len(self._model.by_output(self._model.trees[0].value[:1]))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in impurity. It favours columns with many values."""
        return impurity_importances(self._model)

    @property
    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call fit first.") from None

    def _settings(self) -> Settings:
        values = vars(self)
        return self.learner(**{name: values[name] for name in self.learner.defaults()})

    def _prepare(self, settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Training:
        distributed.refuse_dask(X)
        if getattr(y, "shape", ())[1:] == (1,) and self._warns_of_column_vector:
            message = "A column-vector y was passed when a 1d array was expected. It was flattened."
            warnings.warn(message, exceptions.DataConversionWarning, stacklevel=3)
        return prepare(
            X,
            y,
            classify=settings.classifies,
            sample_weight=sample_weight,
            categorical_features=listed_categories(settings, X),
            groups=groups,
            threads=settings.threads,
            several_targets=settings.takes_several_targets,
        )

    def _encode(self, X: Any) -> Columns:
        distributed.refuse_dask(X)
        return self._model.encode(X, type(self).__name__)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.sparse = self.learner.takes_sparse
        tags.target_tags.multi_output = self.learner.takes_several_targets
        return tags


class Classifier(ClassifierMixin, Estimator):
    """The base of the estimators for classes.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}
        The measure of impurity that splits lower. "log_loss" is entropy. With "gain_ratio", columns compete on
        information gain divided by split information.
    """

    __metadata_request__predict_proba: ClassVar = {"check_input": UNUSED}

    criterion = "entropy"  # Tools ask every tree for it, also one that has no such parameter.

    @property
    def classes_(self) -> Any:
        """The class labels, sorted. Several targets give a list of arrays."""
        return list(self._model.label_sets) or self._model.classes

    @property
    def n_classes_(self) -> Any:
        """The number of classes. Several targets give a list of numbers."""
        return [len(labels) for labels in self._model.label_sets] or len(self.classes_)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """Each row's probability of each class, in the order of `classes_`. Several targets give a list of arrays.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        check_input : bool, default=True
            Ignored; input is always checked.
        """
        if distributed.is_dask(X):
            return distributed.predict(self._model, X, proba=True)
        values = self._model.predictor.values(self._encode(X), self.n_jobs)
        return self._model.by_output(values) if self._model.label_sets else values

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba(X)`.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        """
        proba = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(each) for each in proba] if isinstance(proba, list) else np.log(proba)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict(X)` against `y`. With several targets, a row is right if all are.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        y : array-like of shape (n_rows,)
            The true classes.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row.
        """
        if distributed.is_dask(X):
            return distributed.evaluate(y, self.predict(X), sample_weight=sample_weight, task="classification").accuracy
        check_index(X, y=y, sample_weight=sample_weight)
        answers = self.predict(X)
        if answers.ndim == 2:
            right = [as_array(true) == own for true, own in zip(target_columns(y), answers.T, strict=True)]
            y, answers = np.ones(len(answers), bool), np.all(right, axis=0)
        return metrics.accuracy_score(y, answers, sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.learner.takes_several_targets
        return tags


class Regressor(RegressorMixin, Estimator):
    """The base of the estimators for numbers.

    Parameters
    ----------
    criterion : {"squared_error", "friedman_mse", "absolute_error", "poisson", "gamma"}
        The loss that splits lower. A leaf predicts its mean, or its median under "absolute_error". "poisson" suits
        counts, and "gamma" positive amounts. "friedman_mse" is "squared_error".
    """

    # Tools ask every tree for these, also one that has no such parameters.
    criterion = "squared_error"
    class_weight = None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of `predict(X)` against `y`.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        y : array-like of shape (n_rows,)
            The true numbers.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row.
        """
        if distributed.is_dask(X):
            return distributed.evaluate(y, self.predict(X), sample_weight=sample_weight, task="regression").r2
        check_index(X, y=y, sample_weight=sample_weight)
        return float(metrics.r2_score(y, self.predict(X), sample_weight=sample_weight))

    def _compute_partial_dependence_recursion(self, grid: np.ndarray, target_features: np.ndarray) -> np.ndarray:
        """scikit-learn's `partial_dependence` calls this on whatever passes for one of its regression trees."""
        return partial_dependence(self._model, grid, target_features)
