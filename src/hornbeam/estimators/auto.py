"""AutoTree, as scikit-learn estimators."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from hornbeam.data.encoding import chosen_positions
from hornbeam.data.identifiers import find_identifiers, without_identifiers
from hornbeam.errors import HornbeamWarning
from hornbeam.estimators.base import Classifier, Regressor, listed_categories, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.auto.settings import AutoClassification, AutoRegression
from hornbeam.learners.directions import directions_of
from hornbeam.learners.settings import Settings
from hornbeam.learners.steering.forced_splits import read_forced_splits
from hornbeam.learners.training import Training


@parameters
class _AutoTree(SingleTree):
    """What AutoTree's two estimators share.

    Parameters
    ----------
    size : {"compact", "best"}
        "compact" is the smallest tree that keeps nearly all the held-out gain, with at most 32 leaves for each class,
        or 64 for a number. "best" is the most accurate tree of any size.
    max_leaf_nodes : int or None
        The most leaves that the tree may have. It replaces the cap of a compact tree. The tree is smaller if more
        leaves would not help.
    min_samples_leaf : int, float or None
        The fewest training rows in a leaf, as a count or a share. None takes a size that grows with the number of rows
        and with the target's noise.
    monotonic_cst : list of int, dict or None
        For each column, or by column name: 1 if the answer may only rise with the column, -1 if it may only fall, and
        0 if it is free. With two classes, the answer is the probability of the second.
    forced_splits : list or None
        Splits that the tree must start with, such as `[("age", 25), "region"]`: the first is the root's test, the
        second that of each of its children, and so on. Give a column with a number, a date or a list of levels, or a
        column alone for its best test. They are never pruned or merged away.
    random_state : int, numpy.random.Generator or None
        Another seed gives another tree, about as good. None is the seed 0, so every run gives the same tree.
    """

    size: str = "compact"
    max_leaf_nodes: int | None = None
    min_samples_leaf: float | None = None
    monotonic_cst: Any = None
    forced_splits: Any = None

    # It chooses its own size, so these are not parameters here.
    prune: ClassVar[None] = None  # type: ignore[misc]
    ccp_alpha: ClassVar[float] = 0.0  # type: ignore[misc]
    cp: ClassVar[None] = None  # type: ignore[misc]
    cv: ClassVar[None] = None  # type: ignore[misc]
    validation_fraction: ClassVar[float] = 0.0  # type: ignore[misc]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, *, groups: Any = None) -> Self:  # type: ignore[override]
        """Learn the tree. A column that names or counts the rows is left out, with a warning.

        Parameters
        ----------
        X : array-like or table of shape (n_rows, n_columns)
            An array, a list of rows, or a pandas, Polars or Arrow table.
        y : array-like of shape (n_rows,)
            The target.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row. Only their ratios matter.
        check_input : bool, default=True
            Ignored.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value stay together in the folds that choose the size, and in the teacher's bags.
        """
        return super().fit(X, y, sample_weight, groups=groups)

    def _prepare(self, settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Training:
        training = super()._prepare(settings, X, y, sample_weight, groups)
        names = training.schema.names
        kept = chosen_positions(listed_categories(settings, X), names)
        kept |= {split.position for split in read_forced_splits(self.forced_splits, training.schema)}
        if self.monotonic_cst is not None:
            kept |= set(np.flatnonzero(directions_of(self.monotonic_cst, training)).tolist())
        found = find_identifiers(training.schema, training.table, kept)
        if found:
            listed = ", ".join(repr(names[position]) for position in found)
            warnings.warn(
                f"Left out, as a row number or an identifier: {listed}. "
                "To split on such a column, give it another name.",
                HornbeamWarning,
                stacklevel=4,
            )
        schema, table = without_identifiers(training.schema, training.table, found)
        return replace(training, schema=schema, table=table)

    @property
    def size_table_(self) -> dict[str, np.ndarray]:
        """Held-out scores against `leaves`, by column. The last row is the teacher's, and has NaN for its leaves."""
        sizes = self._model.findings.sizes
        if sizes is None:
            raise AttributeError(
                "There is no size_table_, since this tree had no teacher: the table has under 20 rows, too many "
                "classes, or nothing that varies."
            )
        scores = {name: np.array([*column, sizes.teacher[name]]) for name, column in sizes.scores.items()}
        is_chosen = np.arange(len(sizes.leaves) + 1) == sizes.chosen
        return {"leaves": np.array([*sizes.leaves, np.nan]), **scores, "chosen": is_chosen}

    @property
    def cost_complexity_pruning_path(self) -> NoReturn:
        raise AttributeError("AutoTree has no ccp_alpha to choose. Set its size with size or max_leaf_nodes.")


@parameters
class AutoTreeClassifier(Classifier, _AutoTree):
    """One readable tree of class probabilities, which learns from a forest and chooses its own size.

    There is nothing to tune. Growth, pruning and the choice of size follow the log loss, so the tree ranks the risk of
    a rare event even where no leaf would predict it.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        The cost of missing each class. It moves the class that `predict` answers, and changes neither the tree nor
        `predict_proba`.
    """

    learner: ClassVar = AutoClassification

    class_weight: Any = None


@parameters
class AutoTreeRegressor(Regressor, _AutoTree):
    """One readable tree for a number, which learns from a forest and chooses its own size.

    There is nothing to tune. Growth, pruning and the choice of size follow the squared error.
    """

    learner: ClassVar = AutoRegression
