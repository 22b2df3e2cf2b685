"""What the estimators of a single tree share."""

from dataclasses import replace
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import UNUSED

from hornbeam.distributed import is_dask
from hornbeam.errors import InputError
from hornbeam.estimators.base import Estimator, parameters
from hornbeam.estimators.interop.registration import stand_in
from hornbeam.estimators.interop.tree_arrays import TreeArrays, path_matrix
from hornbeam.learners.single import TreeSettings
from hornbeam.model.model import Model

# Code that walks a tree reads `tree_` at every node, so it is made once.
_ARRAYS: WeakKeyDictionary[Model, TreeArrays] = WeakKeyDictionary()


@parameters
class SingleTree(Estimator):
    """The base of the estimators that fit one tree.

    Parameters
    ----------
    prune : {"cv", "cv_1se", "validation", "reduced_error", "pre_validation", "pessimistic"} or None
        How the grown tree is pruned. "cv" keeps the subtree with the least cross-validated loss, and "cv_1se" the
        smallest within one standard error of that. "validation" and "reduced_error" judge on held-out rows.
        "pre_validation" splits a node only if that improves the score on held-out rows.
        "pessimistic" is C4.5's estimate of errors, for classes only. None prunes only by `ccp_alpha` or `cp`.
    cp : float
        rpart's complexity parameter: a split stays only if it lowers the training loss by more than this share of
        the root's loss for each leaf that it adds.
    cv : int or splitter
        The folds for `prune="cv"` and `"cv_1se"`: their number, or one of scikit-learn's splitters.
    validation_fraction : float
        The share of rows held out for `prune="validation"`, `"reduced_error"` and `"pre_validation"`, unless `fit` is
        given `X_val`.
    confidence : float
        The confidence factor of `prune="pessimistic"`, which is J48's `-C`. Smaller values prune more.
    """

    # scikit-learn's trees take no groups or held-out rows. So that those can be routed to a splitter or to another
    # step, they come here only after `set_fit_request` asks for them.
    __metadata_request__fit: ClassVar = {
        "check_input": UNUSED,
        **dict.fromkeys(("groups", "X_val", "y_val", "sample_weight_val"), False),
    }

    max_depth: int | None = None
    prune: str | None = None
    ccp_alpha: float = 0.0
    cp: float | None = None
    cv: Any = 10
    validation_fraction: float = 0.25

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        stand_in(cls, DecisionTreeClassifier, DecisionTreeRegressor)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Learn from a table, and return the estimator.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            An array, a list of rows, or a pandas, Polars, Arrow or Dask table.
        y : array-like of shape (n_rows,)
            The target: a class or a number for each row.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row. A row of weight 0 is left out.
        check_input : bool, default=True
            Ignored; input is always checked.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value, such as a customer's, stay together when rows are held out for pruning.
        X_val, y_val, sample_weight_val : array-like, default=None
            The held-out rows for `prune="validation"`, `"reduced_error"` and `"pre_validation"`.
        """
        if (X_val is None) != (y_val is None):
            raise InputError("X_val and y_val must be given together.")
        settings = self._settings()
        if is_dask(X):
            held = None if X_val is None else (X_val, y_val, sample_weight_val)
            return self._fit_partitions(settings, X, y, sample_weight, groups=groups, validation=held)
        training = self._prepare(settings, X, y, sample_weight, groups)
        validation = None if X_val is None else training.other_rows(X_val, y_val, sample_weight_val)
        self.model_ = settings.fit(training, training.all_rows(), settings.threads, validation)
        return self

    def apply(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The node at which each row ends. Nodes are numbered breadth first from the root, 0.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        check_input : bool, default=True
            Ignored; input is always checked.

        Returns
        -------
        numpy.ndarray of shape (n_rows,)
        """
        return self._model.predictor.ends(self._encode(X), self.n_jobs)[0]

    def decision_path(self, X: Any, check_input: bool = True) -> csr_matrix:
        """A matrix of rows by nodes, with 1 where the row passes the node.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The rows. A table's columns are matched by name.
        check_input : bool, default=True
            Ignored; input is always checked.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_rows, n_nodes)
        """
        return path_matrix(self._model.trees[0], self.apply(X))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted tree shows itself."""
        bundle = super()._repr_mimebundle_(**options)
        if hasattr(self, "model_") and "text/html" in bundle:
            from hornbeam.views.pictures.svg import export_svg

            svg = export_svg(self)
            bundle |= {"image/svg+xml": svg, "text/html": f'<div style="overflow: auto">{svg}</div>'}
        return bundle

    @property
    def tree_(self) -> TreeArrays:
        """The tree as scikit-learn's read-only arrays. One that would misrepresent the model raises an error."""
        model = self._model
        if model not in _ARRAYS:
            _ARRAYS[model] = TreeArrays.of(model)
        return _ARRAYS[model]

    def get_depth(self) -> int:
        """The number of tests on the longest path."""
        return self._model.trees[0].depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._model.trees[0].n_leaves

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow an unpruned tree, and list each distinct `ccp_alpha` at which it changes.

        Parameters
        ----------
        X : table or array-like of shape (n_rows, n_columns)
            The training table.
        y : array-like of shape (n_rows,)
            The target: a class or a number for each row.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row.

        Returns
        -------
        sklearn.utils.Bunch
            `ccp_alphas`, and for each the leaves' total impurity and their number: `impurities` and `n_leaves`.
        """
        settings = self._settings()
        assert isinstance(settings, TreeSettings)
        settings = replace(settings, cp=None)
        training = self._prepare(settings, X, y, sample_weight)
        settings = settings.suited_to(training)
        tree = settings.grow(
            settings.sample(training, training.all_rows()), settings.threads, settings.growth_seed(), 0.0
        )
        alphas, impurities, leaves = settings.complexity(tree, None).path()
        leaves[0] = tree.n_leaves  # An alpha of 0 prunes nothing, not even splits that gain nothing.
        return Bunch(ccp_alphas=alphas, impurities=impurities, n_leaves=leaves)

    @property
    def pruning_table_(self) -> dict[str, np.ndarray]:
        """Size against loss, smallest tree first, after a fit with `cp` or with a `prune` that chooses an alpha."""
        if self._model.findings.pruning is None:
            raise AttributeError("pruning_table_ needs cp, or prune='cv', 'cv_1se' or 'validation'.")
        return {name: np.array(column) for name, column in self._model.findings.pruning.items()}
