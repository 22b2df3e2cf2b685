"""Extremely randomized trees, as scikit-learn's."""

from typing import ClassVar

from sklearn import ensemble, tree

from hornbeam.estimators.base import parameters
from hornbeam.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.estimators.forest import RandomForestClassifier, RandomForestRegressor
from hornbeam.learners import extra_trees


@tree.ExtraTreeClassifier.register
@parameters
class ExtraTreeClassifier(DecisionTreeClassifier):
    """An extremely randomized tree for classes, which tries one random split of each column that it draws.

    It can replace scikit-learn's estimator of the same name, and is meant to be one member of an ensemble.
    """

    learner: ClassVar = extra_trees.ExtraTreeClassification

    splitter: str = "random"
    max_features: float | str | None = "sqrt"


@tree.ExtraTreeRegressor.register
@parameters
class ExtraTreeRegressor(DecisionTreeRegressor):
    """An extremely randomized tree for a number, which tries one random split of each column that it draws.

    It can replace scikit-learn's estimator of the same name, and is meant to be one member of an ensemble.
    """

    learner: ClassVar = extra_trees.ExtraTreeRegression

    splitter: str = "random"
    max_features: float | str | None = 1.0


@ensemble.ExtraTreesClassifier.register
@parameters
class ExtraTreesClassifier(RandomForestClassifier):
    """A forest of extremely randomized trees for classes. Each tree learns from all the rows, with random splits.

    It can replace scikit-learn's estimator of the same name. Its probabilities are the mean of its trees'.

    Examples
    --------
    >>> forest = ExtraTreesClassifier(random_state=0).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> forest.predict([[7]]).tolist()
    ['high']
    """

    learner: ClassVar = extra_trees.ExtraTreesClassification
    member: ClassVar = ExtraTreeClassifier

    splitter: str = "random"
    bootstrap: bool = False


@ensemble.ExtraTreesRegressor.register
@parameters
class ExtraTreesRegressor(RandomForestRegressor):
    """A forest of extremely randomized trees for a number. Each tree learns from all the rows, with random splits.

    It can replace scikit-learn's estimator of the same name. Its prediction is the mean of its trees'.
    """

    learner: ClassVar = extra_trees.ExtraTreesRegression
    member: ClassVar = ExtraTreeRegressor

    splitter: str = "random"
    bootstrap: bool = False
