"""The report's scores. Rows enter only as counts."""

from typing import Any

import numpy as np

from hornbeam.data.labels import label_positions
from hornbeam.metrics import ClassificationEvaluation, RegressionEvaluation
from hornbeam.metrics.roc import Curve, threshold_curve
from hornbeam.metrics.tables import amount, confusion_table, number
from hornbeam.report.charts import Axis, Chart, bin_edges, bins_of
from hornbeam.runtime.terminal import printable
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.wording import percentage, spelled
from hornbeam.workflow.assessment.rows import ScoredRows
from hornbeam.workflow.assessment.scores import Scores

_MATRIX_CLASSES, _LISTED_CLASSES, _CURVE_POINTS = 30, 100, 250
_HEADINGS = {"precision": "precision", "recall": "recall", "f1": "F1", "roc_auc": "ROC AUC"}
_THRESHOLDS = np.arange(101) / 100


def scores_section(scores: Scores) -> dict[str, Any]:
    evaluation, rows = scores.evaluation, scores.rows
    if isinstance(evaluation, ClassificationEvaluation):
        section = _class_scores(evaluation, rows)
    else:
        assert rows is not None  # Only the rows of very many classes are not kept.
        section = _number_scores(evaluation, rows)
    return section | {
        "origin": printable(scores.origin),
        "caution": scores.caution,
        "is_weighted": scores.is_weighted,
        "notes": [printable(note) for note in evaluation.notes],
    }


def _class_scores(evaluation: ClassificationEvaluation, rows: ScoredRows | None) -> dict[str, Any]:
    names = [bare(spelled(label)) for label in evaluation.classes]
    by_class, position = evaluation.by_class, evaluation.positive_position
    headings = _HEADINGS if evaluation.beta is None else _HEADINGS | {"fbeta": f"F{evaluation.beta:g}"}
    largest = np.argsort(-by_class["support"], kind="stable")

    def row(name: str, scores: dict[str, Any]) -> list[str]:
        return [name, *(number(scores[score]) for score in headings), amount(scores["support"])]

    whose = "macro average" if position is None else f"of {names[position]}"
    baseline = percentage(by_class["support"].max() / by_class["support"].sum())
    tiles = [("accuracy", percentage(evaluation.accuracy), f"the commonest class has {baseline}")]
    tiles += [(heading, number(getattr(evaluation.headline, name)), whose) for name, heading in headings.items()]
    return {
        "tiles": tiles,
        "headings": ["class", *headings.values(), "support"],
        "classes": [
            row(names[at], {name: values[at] for name, values in by_class.items()})
            for at in np.sort(largest[:_LISTED_CLASSES])
        ],
        "classes_left_out": max(len(names) - _LISTED_CLASSES, 0),
        "averages": [
            row(f"{name} average", vars(getattr(evaluation, name))) for name in ("micro", "macro", "weighted")
        ],
        "matrix": _matrix(evaluation, names) if len(names) <= _MATRIX_CLASSES else None,
        "mistakes": len(names) > _MATRIX_CLASSES and confusion_table(evaluation.counts, evaluation.classes),
        "curves": [] if rows is None else _curves(evaluation, rows, names, largest),
        "log_loss": number(evaluation.log_loss),
    }


def _matrix(evaluation: ClassificationEvaluation, names: list[str]) -> list[dict[str, Any]]:
    matrix = evaluation.confusion_matrix
    return [
        {"name": name, "cells": [(amount(cell), cell / (sum(cells) or 1)) for cell in cells]}
        for name, cells in zip(names, matrix.tolist(), strict=True)
    ]


def _curves(
    evaluation: ClassificationEvaluation, rows: ScoredRows, names: list[str], largest: np.ndarray
) -> list[dict[str, Any]]:
    """For each of the larger classes against the rest, starting with the positive one."""
    assert rows.truth.classes is not None
    first = [] if evaluation.positive_position is None else [evaluation.positive_position]
    columns = label_positions(evaluation.counts.classes, rows.truth.classes)
    codes, weights, curves = rows.truth.codes(), rows.truth.weights, []
    for at in dict.fromkeys([*first, *largest[:_MATRIX_CLASSES].tolist()]):
        if columns[at] >= 0:
            curve = threshold_curve(codes == columns[at], rows.values[:, columns[at]], weights)
            if curve.tp[-1] and curve.fp[-1]:
                curves.append({"name": names[at], **_drawn(curve)})
    return curves


def _drawn(curve: Curve) -> dict[str, Any]:
    called = curve.tp + curve.fp
    recall, false_rate = curve.tp / curve.tp[-1], curve.fp / curve.fp[-1]
    precision = np.divide(curve.tp, called, out=np.ones(len(called)), where=called > 0)
    length = recall + false_rate
    kept = np.unique([0, *length.searchsorted(np.linspace(0, 2, _CURVE_POINTS))])
    roc = Chart(Axis("false positive rate", 0, 1), Axis("recall", 0, 1))
    roc.line([0, 1], [0, 1], "chance")
    roc.line(false_rate[kept], recall[kept], "main")
    steps = Chart(Axis("recall", 0, 1), Axis("precision", 0, 1))
    steps.line([0, 1], [precision[-1]] * 2, "chance")
    steps.line(recall[kept].repeat(2)[1:-1], precision[kept].repeat(2)[2:], "main")
    for chart in (roc, steps):
        chart.dot(0, 0, "marker")
    reached = (-curve.thresholds).searchsorted(-_THRESHOLDS, "right") - 1
    return {
        "roc": roc.svg(),
        "precision_recall": steps.svg(),
        "area": number(curve.area()),
        "average_precision": number(float(np.diff(recall) @ precision[1:])),
        "counts": {"tp": curve.tp[reached].tolist(), "fp": curve.fp[reached].tolist()},
    }


def _number_scores(evaluation: RegressionEvaluation, rows: ScoredRows) -> dict[str, Any]:
    predicted, weights = rows.values[:, 0], rows.truth.weights
    residuals = rows.truth.answers - predicted
    across, up = bin_edges(predicted, 60), bin_edges(np.append(residuals, 0), 50)
    columns, levels = bins_of(predicted, across), bins_of(residuals, up)
    cells = np.bincount(columns * len(up) + levels, weights, len(across) * len(up)).reshape(len(across), len(up))
    residual_axis = Axis("true minus predicted", up[0], up[-1])
    cloud = Chart(Axis("predicted", across[0], across[-1]), residual_axis)
    for x, y in zip(*cells.nonzero(), strict=True):
        cloud.block(across[x : x + 2], up[y : y + 2], 0.14 + 0.86 * (cells[x, y] / cells.max()) ** 0.5)
    cloud.line(across[[0, -1]], [0, 0], "chance")
    shares = 100 * cells.sum(axis=0) / cells.sum()
    histogram = Chart(residual_axis, Axis(f"% of {'rows' if weights is None else 'weight'}", 0, 1.05 * shares.max()))
    for y in shares.nonzero()[0]:
        histogram.block(up[y : y + 2], [0, shares[y]])
    return {
        "tiles": [
            ("R²", number(evaluation.r2), "0 by always giving the mean"),
            ("RMSE", amount(evaluation.rmse), "root mean squared error"),
            ("MAE", amount(evaluation.mae), "mean absolute error"),
            ("MSE", amount(evaluation.mse), "mean squared error"),
        ],
        "residuals": [cloud.svg(), histogram.svg()],
    }
