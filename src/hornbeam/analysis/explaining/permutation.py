"""Importance as the fall in a score when one column is shuffled."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.analysis.out_of_bag import bag_members
from hornbeam.analysis.scoring import Scorer, against_classes, scorer_for
from hornbeam.data.encoding import Columns
from hornbeam.data.labels import check_index
from hornbeam.data.matrix import count_rows
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr
from hornbeam.learners.allowed import whole
from hornbeam.learners.settings import seed_from
from hornbeam.learners.targets import number_target, target_columns
from hornbeam.learners.training import check_length, prepare
from hornbeam.model.model import Model, model_of
from hornbeam.runtime.progress import map_counted
from hornbeam.runtime.terminal import aligned
from hornbeam.runtime.threads import count_threads


class Importances(dict[str, Any]):
    """As scikit-learn's result, with keys that are also attributes. It prints as a ranked table."""

    def __init__(self, importances: np.ndarray, names: Sequence[str], scoring: str, baseline: float) -> None:
        super().__init__(
            importances=importances,
            importances_mean=importances.mean(axis=1),
            importances_std=importances.std(axis=1),
            feature_names=np.array(names, dtype=object),
            scoring=scoring,
            baseline=baseline,
        )

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        order = np.argsort(-self.importances_mean, kind="stable")
        rows = [
            [self.feature_names[at], f"{self.importances_mean[at]:z.4f}", f"{self.importances_std[at]:.4f}"]
            for at in order
        ]
        return aligned([[tr("column"), tr("fall in {score}", score=self.scoring), tr("std")], *rows])


def shuffle_columns(
    model: Model,
    columns: Columns,
    target: np.ndarray,
    weights: np.ndarray | None,
    scorer: Scorer,
    *,
    n_repeats: int,
    seed: int,
    threads: int,
    members: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> Importances:
    """`target` holds numbers, or codes of `classes`, which begin with the model's and by default are just those.

    With `members`, each row is answered only by the trees that did not learn from it.
    """
    matrix = np.array(columns if isinstance(columns, np.ndarray) else list(columns), dtype=np.float64, order="F")
    scored = slice(None) if members is None else ~members.all(axis=0)
    if not len(target[scored]):
        raise InputError("Every tree drew every row, so no row is out of bag. Use more trees.")
    labels = model.classes if classes is None else classes
    n_unknown = 0 if labels is None else len(labels) - model.trees[0].value.shape[1]
    costs = (
        model.costs
        if model.costs is None
        else np.pad(model.costs, (0, n_unknown), constant_values=2 * model.costs.max())
    )

    def score() -> float:
        values = model.predictor.values(matrix, threads, without=members)[scored]
        values = np.pad(values, ((0, 0), (0, n_unknown))) if n_unknown else values
        return scorer.score(target[scored], values, None if weights is None else weights[scored], labels, costs)

    baseline = score()
    importances = np.zeros((len(matrix), n_repeats))  # A column that no test reads keeps its zeros.

    def shuffle(position: int) -> None:
        random, original = np.random.default_rng([seed, position]), matrix[position].copy()
        for repeat in range(n_repeats):
            matrix[position] = random.permutation(original)
            importances[position, repeat] = baseline - score()
        matrix[position] = original

    map_counted("Shuffling columns", shuffle, model.predictor.tested_columns, 1)
    return Importances(importances, model.schema.names, scorer.name, baseline)


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    n_repeats: int = 5,
    random_state: Any = None,
    *,
    scoring: Any = None,
    sample_weight: Any = None,
    out_of_bag: bool = False,
    n_jobs: int | None = None,
) -> Importances:
    """How far the score on `X` and `y` falls when each column is shuffled.

    Give rows that the model has not seen: on its training rows, a column that only fits noise looks important.
    For a forest, `out_of_bag=True` takes the training rows instead, and asks each tree about those it did not draw.

    Parameters
    ----------
    model : fitted estimator or search
        The model to examine.
    X, y : table and target
        The rows to shuffle, and their true answers.
    n_repeats : int, default=5
        How many times each column is shuffled.
    random_state : int, optional
        The seed of the shuffles.
    scoring : str, optional
        A scorer's name, such as "roc_auc". By default it is accuracy, or R² for a number.
    sample_weight : array-like of shape (n_rows,), optional
        The rows' weights in the score.
    out_of_bag : bool, default=False
        Whether `X` and `y` are a forest's training rows.
    n_jobs : int, optional
        The number of threads; by default one for each core.

    Returns
    -------
    Importances
        It prints as a table, and has `importances`, `importances_mean` and `importances_std`, as scikit-learn's has.
    """
    fitted = model_of(model)
    if fitted.label_sets:
        raise InputError("For several targets of classes, use sklearn.inspection.permutation_importance.")
    if not whole(1).accepts(n_repeats):
        raise SettingError(f"n_repeats must be a whole number from 1 up, not {n_repeats!r}.")
    check_index(X, y=y, sample_weight=sample_weight)
    columns, classes, members = fitted.encode(X), fitted.classes, None
    if classes is None:
        target = number_target(target_columns(y))
    else:
        target, _, _, classes, _ = against_classes(y, np.empty((0, len(classes))), None, classes, None)
    check_length(target, "y", count_rows(columns))
    if out_of_bag:
        training = prepare(
            X, y, classify=classes is not None, sample_weight=sample_weight, schema=fitted.schema, several_targets=True
        )
        members = bag_members(fitted, training)
    return shuffle_columns(
        fitted,
        columns,
        target,
        row_weights(sample_weight, len(target)),
        scorer_for(scoring, classes, target),
        n_repeats=n_repeats,
        seed=seed_from(random_state),
        threads=count_threads(n_jobs),
        members=members,
        classes=classes,
    )
