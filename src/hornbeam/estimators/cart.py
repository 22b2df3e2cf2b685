"""CART, as scikit-learn's decision trees."""

from typing import Any, ClassVar

from hornbeam.estimators.base import Classifier, Estimator, Regressor, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.cart import BinaryGrowth, CartClassification, CartRegression


@parameters
class BinarySplits(Estimator):
    """The parameters that a tree of two-way splits has, alone or in a forest."""

    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    level_penalty: float | None = None
    max_bins: int = 1024
    monotonic_cst: Any = None


@parameters
class _Cart(BinarySplits, SingleTree):
    _warns_of_column_vector: ClassVar[bool] = False

    missing: str = "learn"

    @property
    def max_features_(self) -> int:
        return BinaryGrowth(max_features=self._model.settings["max_features"]).columns_searched(self.n_features_in_)

    @property
    def level_penalty_(self) -> float:
        """The `level_penalty` that was given, or that cross-validation chose."""
        return self._model.findings.level_penalty or 0.0


@parameters
class DecisionTreeClassifier(Classifier, _Cart):
    """A CART tree for classes, with exact splits on numbers, text, categories, dates and missing values.

    scikit-learn's parameters mean what they do there. The others:

    - `criterion`: also `"gain_ratio"`.
    - `prune`: `None`, `"cv"`, `"cv_1se"`, `"validation"`, `"reduced_error"` or `"pessimistic"`, tuned by `cv`,
      `validation_fraction` and `confidence`.
    - `cp`: rpart's complexity parameter.
    - `missing`: `"learn"` sends missing values to the better side; `"surrogate"` asks other columns.
    - `cost_matrix`: the cost of each mistake, true class by predicted class.
    - `level_penalty`: a handicap for categories with many levels; `None` is 0 unless `prune="cv"` prefers more.
    - `categorical_features`: names or positions of further columns to treat as categories.
    - `max_bins`: for a Dask DataFrame only; a column with more distinct values is cut at quantiles.
    - `n_jobs`: threads; by default every core that the process may use.
    """

    learner: ClassVar = CartClassification

    criterion: str = "gini"
    class_weight: Any = None
    cost_matrix: Any = None
    confidence: float = 0.25


@parameters
class DecisionTreeRegressor(Regressor, _Cart):
    """A CART tree for a number. The parameters are those of DecisionTreeClassifier that do not concern classes."""

    learner: ClassVar = CartRegression

    criterion: str = "squared_error"
