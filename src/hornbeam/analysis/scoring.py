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
from hornbeam.model.model import model_of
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
    "neg_log_loss": metrics.log_loss,
    **_FOR_NUMBERS,
}
_SHORT_NAMES = {
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    **{name.removeprefix("neg_"): name for name in _NAMED if name.startswith("neg_")},
}
_LOSSES = (metrics.log_loss, metrics.mean_squared_error, metrics.mean_absolute_error, _root_mean_squared_error)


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
        base = getattr(self.metric, "func", self.metric)
        options: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        answers = values
        if classes is not None:
            labels = np.arange(len(classes)) if self.by_code else classes
            target = labels[target]
            if base is metrics.roc_auc_score and len(classes) == 2:
                answers = values[:, 1]
            elif base in (metrics.roc_auc_score, metrics.log_loss):
                options["labels"] = labels
            else:
                answers = labels[decide(values, costs)]
            if self.name in _BY_CLASS:
                options["pos_label"] = label_positions([self.positive], classes)[0]
        return float(self.metric(target, answers, **options)) * (-1 if base in _LOSSES else 1)

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """As a scikit-learn scorer."""
        if not hasattr(estimator, "predict_proba"):
            return self.score(numeric_target(y), estimator.predict(X), sample_weight, None)
        costs = model_of(estimator).costs if hasattr(estimator, "model_") else None
        return self.score(*against_classes(y, estimator.predict_proba(X), sample_weight, estimator.classes_, costs))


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
    return getattr(getattr(scoring, "func", scoring), "__module__", "").startswith("hornbeam.metrics")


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
    if classes is not None and (name in _BY_CLASS or name == "roc_auc"):
        if len(classes) != 2:
            other = f"{name}_macro" if name in _BY_CLASS else "roc_auc_ovr"
            raise SettingError(f"The score {name!r} is for two classes, and there are {len(classes)}. Try {other!r}.")
        positive = classes[choose_positive(classes, np.bincount(codes, minlength=2), positive)[0]]
    return Scorer(name, _NAMED[name], by_code=True, positive=positive)
