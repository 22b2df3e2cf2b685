"""Scores by name, as searches and importances use them: higher is better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hornbeam import metrics
from hornbeam.data.labels import encode_labels, label_positions, numeric_target
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.metrics.positive import choose_positive
from hornbeam.model.outcome import decide

Metric = Callable[..., Any]


def _root_mean_squared_error(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    return float(np.sqrt(metrics.mean_squared_error(y_true, y_pred, sample_weight=sample_weight)))


def _balanced_accuracy(y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
    return metrics.recall_score(y_true, y_pred, labels=np.unique(y_true), average="macro", sample_weight=sample_weight)


_BY_CLASS: dict[str, Metric] = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "f2": partial(metrics.fbeta_score, beta=2),
    "f0.5": partial(metrics.fbeta_score, beta=0.5),
}
_FOR_NUMBERS: dict[str, Metric] = {
    "r2": metrics.r2_score,
    "neg_mean_squared_error": metrics.mean_squared_error,
    "neg_root_mean_squared_error": _root_mean_squared_error,
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_mean_absolute_percentage_error": metrics.mean_absolute_percentage_error,
}
_NAMED: dict[str, Metric] = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": _balanced_accuracy,
    **_BY_CLASS,
    **{
        f"{name}_{average}": partial(metric, average=average)
        for name, metric in _BY_CLASS.items()
        for average in ("micro", "macro", "weighted")
    },
    "roc_auc": metrics.roc_auc_score,
    **{
        f"roc_auc_{pairs}{suffix}": partial(metrics.roc_auc_score, multi_class=pairs, average=average)
        for pairs in ("ovr", "ovo")
        for suffix, average in (("", "macro"), ("_weighted", "weighted"))
    },
    "ks": metrics.ks_score,
    "average_precision": metrics.average_precision_score,
    "neg_log_loss": metrics.log_loss,
    "neg_brier_score": metrics.brier_score_loss,
    **_FOR_NUMBERS,
}
_SHORT_NAMES = {
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "mape": "neg_mean_absolute_percentage_error",
    **{name.removeprefix("neg_"): name for name in _NAMED if name.startswith("neg_")},
}
_LOSSES = [metric for name, metric in _NAMED.items() if name.startswith("neg_")]
# The metrics of probabilities: those that rank the rows by them, and those that need their labels.
_RANKING = (metrics.roc_auc_score, metrics.ks_score, metrics.average_precision_score)
_LABELLED = (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss)
_WITH_POSITIVE = (*_BY_CLASS, "average_precision")
# The scores for two classes, and what serves for more.
_FOR_TWO_CLASSES = {name: f"{name}_macro" for name in _BY_CLASS} | dict.fromkeys(
    ("roc_auc", "ks", "average_precision"), "roc_auc_ovr"
)


def _unwrapped(metric: Metric) -> Metric:
    return metric.func if isinstance(metric, partial) else metric


@dataclass(frozen=True)
class Scorer:
    """A metric, with what it must be given. A loss is negated."""

    name: str
    metric: Metric
    by_code: bool  # a named metric takes class codes, which is quicker; one that the user set up may name labels
    positive: Any = None

    def score(
        self,
        target: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray | None,
        classes: np.ndarray | None,
        costs: np.ndarray | None = None,
    ) -> float:
        """Score rows of class shares or outputs against class codes or numbers."""
        base = _unwrapped(self.metric)
        options: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        answers = values
        if classes is not None:
            labels = np.arange(len(classes)) if self.by_code else classes
            target = labels[target]
            if base is metrics.roc_auc_score and len(classes) == 2:
                answers = values[:, 1]
            elif self.name == "average_precision":
                answers = values[:, label_positions([self.positive], classes)[0]]
            elif base in _LABELLED:
                options["labels"] = labels
            elif base not in _RANKING:
                answers = labels[decide(values, costs)]
            if self.name in _WITH_POSITIVE:
                options["pos_label"] = label_positions([self.positive], classes)[0]
        score = float(self.metric(target, answers, **options))
        return -score if base in _LOSSES else score

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """As a scikit-learn scorer, for any estimator.

        Labels come from its `predict`, since costs or a cut-off may make them differ from the likeliest class.
        """
        if not hasattr(estimator, "classes_"):
            return self.score(numeric_target(y), estimator.predict(X), sample_weight, None)
        classes, base = estimator.classes_, _unwrapped(self.metric)
        if base in _RANKING and len(classes) == 2 and not hasattr(estimator, "predict_proba"):
            values = np.outer(estimator.decision_function(X), [-1, 1])
        elif base in (*_RANKING, *_LABELLED):
            values = estimator.predict_proba(X)
        else:
            labels, codes = encode_labels(estimator.predict(X))
            values = label_positions(labels, classes)[codes, None] == np.arange(len(classes))
        return self.score(*against_classes(y, values, sample_weight, classes, None))


def against_classes(
    y: Any, values: np.ndarray, weights: Any, classes: np.ndarray, costs: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, Any, np.ndarray, np.ndarray | None]:
    """The arguments of `Scorer.score` for any labels. Those that the model lacks become classes of no probability."""
    labels, codes = encode_labels(y)
    positions = label_positions(labels, classes)
    (unknown,) = (positions < 0).nonzero()
    if len(unknown):
        positions[unknown] = len(classes) + np.arange(len(unknown))
        classes = np.concatenate((classes, labels[unknown]))
        values = np.pad(values, ((0, 0), (0, len(unknown))))
        costs = None if costs is None else np.pad(costs, (0, len(unknown)), constant_values=2 * costs.max())
    return positions[codes], values, weights, classes, costs


def is_ours(scoring: Any) -> bool:
    """Whether `scorer_for` knows a value."""
    if scoring is None or isinstance(scoring, str):
        return scoring is None or scoring in _NAMED or scoring in _SHORT_NAMES
    return getattr(_unwrapped(scoring), "__module__", "").startswith("hornbeam.metrics")


def scorer_for(scoring: Any, classes: np.ndarray | None, codes: np.ndarray, positive: Any = None) -> Scorer:
    """`scoring` is a name, a function of hornbeam.metrics or a partial of one, or None for accuracy or R²."""
    if not is_ours(scoring):
        raise SettingError(f"There is no score {scoring!r}.{did_you_mean(scoring, [*_NAMED, *_SHORT_NAMES])}")
    names = [name for name, metric in _NAMED.items() if metric is scoring]
    if callable(scoring) and not names:
        return Scorer("score", scoring, by_code=False)
    name = names[0] if names else _SHORT_NAMES.get(scoring, scoring) or ("r2" if classes is None else "accuracy")
    if (name in _FOR_NUMBERS) != (classes is None):
        raise SettingError(
            f"The score {name!r} has no meaning in {'regression' if classes is None else 'classification'}."
        )
    if classes is not None and name in _FOR_TWO_CLASSES:
        if len(classes) != 2:
            other = _FOR_TWO_CLASSES[name]
            raise SettingError(f"The score {name!r} is for two classes, and there are {len(classes)}. Try {other!r}.")
        positive = classes[choose_positive(classes, np.bincount(codes, minlength=2), positive)[0]]
    return Scorer(name, _NAMED[name], by_code=True, positive=positive)
