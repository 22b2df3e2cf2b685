"""AutoTree, as scikit-learn estimators."""

from typing import Any, ClassVar, NoReturn, Self

from hornbeam.estimators.base import Classifier, Regressor, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.auto.settings import AutoClassification, AutoRegression


@parameters
class _AutoTree(SingleTree):
    max_leaf_nodes: int | None = None

    # It chooses its own size, so these are not parameters here.
    prune: ClassVar[None] = None  # type: ignore[misc]
    ccp_alpha: ClassVar[float] = 0.0  # type: ignore[misc]
    cp: ClassVar[None] = None  # type: ignore[misc]
    cv: ClassVar[None] = None  # type: ignore[misc]
    validation_fraction: ClassVar[float] = 0.0  # type: ignore[misc]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, *, groups: Any = None) -> Self:  # type: ignore[override]
        """Learn from an array, a list of rows, or a pandas, Polars or Arrow table.

        Rows with the same value in `groups` stay together in the folds that choose the size.
        """
        return super().fit(X, y, sample_weight, groups=groups)

    @property
    def cost_complexity_pruning_path(self) -> NoReturn:
        raise AttributeError("AutoTree has no ccp_alpha to choose. Limit its size with max_leaf_nodes.")


@parameters
class AutoTreeClassifier(Classifier, _AutoTree):
    """One ordinary tree for classes, which learns from a forest and chooses its own size. There is nothing to tune.

    - `max_leaf_nodes`, `max_depth`: limits, within which it looks for the best tree.
    - `class_weight`: `"balanced"` or a dict by class.
    - `categorical_features`: names or positions of further columns to treat as categories.
    - `random_state`: another seed gives another tree, about as good. `None` is the seed 0.
    - `n_jobs`: threads, which do not change the result; by default every core that the process may use.
    """

    learner: ClassVar = AutoClassification

    class_weight: Any = None


@parameters
class AutoTreeRegressor(Regressor, _AutoTree):
    """AutoTree for a number. The parameters are those of AutoTreeClassifier, without `class_weight`."""

    learner: ClassVar = AutoRegression
