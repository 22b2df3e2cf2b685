"""Scores: one at a time, called as scikit-learn's are, or all at once with `evaluate`."""

from hornbeam.metrics.classification import (
    accuracy_score,
    confusion_matrix,
    f1_score,
    fbeta_score,
    precision_score,
    recall_score,
)
from hornbeam.metrics.evaluation import evaluate
from hornbeam.metrics.lift import lift_table
from hornbeam.metrics.probabilities import brier_score_loss, log_loss
from hornbeam.metrics.regression import (
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    r2_score,
)
from hornbeam.metrics.results import ClassificationEvaluation, RegressionEvaluation
from hornbeam.metrics.roc import average_precision_score, ks_score, roc_auc_score

__all__ = [
    "ClassificationEvaluation",
    "RegressionEvaluation",
    "accuracy_score",
    "average_precision_score",
    "brier_score_loss",
    "confusion_matrix",
    "evaluate",
    "f1_score",
    "fbeta_score",
    "ks_score",
    "lift_table",
    "log_loss",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
]
