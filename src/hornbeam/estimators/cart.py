"""CART, as scikit-learn's decision trees."""

from typing import Any, ClassVar

from hornbeam.estimators.base import Classifier, Estimator, Regressor, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.cart import BinaryGrowth, CartClassification, CartRegression


@parameters
class BinarySplits(Estimator):
    """The parameters that a tree of two-way splits has, alone or in a forest.

    Parameters
    ----------
    min_samples_split : int or float
        The fewest rows that a node needs to be split. A float is a share of all the rows.
    min_impurity_decrease : float
        A split must lower the impurity, weighted by its node's share of the rows, by at least this much.
    max_features : int, float, "sqrt" or "log2"
        How many columns are drawn at random and searched at each node: a count, a share, or that function of the
        number of columns. None searches all.
    splitter : {"best", "random"}
        "best" tries every threshold of a column. "random" tries one, at a random row of the node.
    level_penalty : float
        A handicap for categories with many levels, which gain by chance. For each level beyond two, this many rows'
        share of the node's impurity is taken from the gain. None leaves the choice to the learner.
    max_bins : int
        For a Dask DataFrame only: a column with more distinct values than this is split only at quantiles.
    """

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
    """The parameters of CART for classes and for numbers.

    Parameters
    ----------
    missing : {"learn", "surrogate"}
        "learn" tries the rows with a missing value on each side of a split, and keeps the better. "surrogate" routes
        them by tests on other columns, as rpart does.
    forced_splits : list
        Splits that the tree must start with, such as `[("age", 25), "region"]`: the first is the root's test, the
        second that of each of its children, and so on. Give a column with a number, a date or a list of levels, or a
        column alone for its best test. Pruning never removes them.
    """

    _warns_of_column_vector: ClassVar[bool] = False

    missing: str = "learn"
    forced_splits: Any = None

    @property
    def max_features_(self) -> int:
        """The number of columns that were searched at each node."""
        return BinaryGrowth(max_features=self._model.settings.get("max_features")).columns_searched(self.n_features_in_)

    @property
    def level_penalty_(self) -> float:
        """The `level_penalty` that was given, or that cross-validation chose."""
        return self._model.findings.level_penalty or 0.0


@parameters
class DecisionTreeClassifier(Classifier, _Cart):
    """A CART tree for classes, with exact splits on numbers, text, categories, dates and missing values.

    It can replace scikit-learn's estimator of the same name.

    Parameters
    ----------
    cost_matrix : array-like of shape (n_classes, n_classes)
        The cost of each mistake, true class by predicted class. A leaf then predicts the class of least expected cost.

    Examples
    --------
    >>> tree = DecisionTreeClassifier(max_depth=2).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> tree.predict([[7]]).tolist()
    ['high']
    """

    learner: ClassVar = CartClassification

    criterion: str = "gini"
    class_weight: Any = None
    cost_matrix: Any = None
    confidence: float = 0.25


@parameters
class DecisionTreeRegressor(Regressor, _Cart):
    """A CART tree for a number, with exact splits on numbers, text, categories, dates and missing values.

    It can replace scikit-learn's estimator of the same name.

    Examples
    --------
    >>> tree = DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 12, 30, 34])
    >>> tree.predict([[7]]).tolist()
    [32.0]
    """

    learner: ClassVar = CartRegression

    criterion: str = "squared_error"
