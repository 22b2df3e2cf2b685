"""The scores in detail: the confusion matrix and each class's scores, or the residuals. Rows enter only as counts."""

from typing import Any

import numpy as np
from markupsafe import Markup

from hornbeam.language import tr
from hornbeam.metrics import ClassificationEvaluation
from hornbeam.metrics.tables import amount, confusion_table, number
from hornbeam.report.charts import Axis, Chart, bin_edges, bins_of
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.wording import spelled
from hornbeam.workflow.assessment.rows import ScoredRows

_MATRIX_CLASSES, _LISTED_CLASSES = 30, 100
_COLUMNS_IN_A_BLOCK = 15  # of the confusion matrix, so that each block fits on paper


def class_scores(evaluation: ClassificationEvaluation) -> dict[str, Any]:
    names = [bare(spelled(label)) for label in evaluation.classes]
    by_class = evaluation.by_class
    headings = {"precision": tr("Precision"), "recall": tr("Recall"), "f1": "F1", "roc_auc": "ROC AUC"}
    if evaluation.beta is not None:
        headings["fbeta"] = f"F{evaluation.beta:g}"
    largest = np.sort(np.argsort(-by_class["support"], kind="stable")[:_LISTED_CLASSES])
    averages = {
        tr("Micro average"): evaluation.micro,
        tr("Macro average"): evaluation.macro,
        tr("Weighted average"): evaluation.weighted,
    }

    def row(name: str, scores: dict[str, Any]) -> list[str]:
        return [name, *(number(scores.get(score)) for score in headings), amount(scores["support"])]

    others = {tr("Log loss"): evaluation.log_loss, tr("Brier score"): evaluation.brier}
    return {
        "headings": [tr("Class"), *headings.values(), tr("Rows")],
        "classes": [row(names[at], {name: values[at] for name, values in by_class.items()}) for at in largest],
        "n_left_out": len(names) - len(largest),
        "averages": [row(name, vars(scores)) for name, scores in averages.items()] if len(names) > 2 else [],
        "others": {name: number(score) for name, score in others.items() if score is not None},
        "matrix": _matrix(evaluation, names) if len(names) <= _MATRIX_CLASSES else None,
        "mistakes": confusion_table(evaluation.counts, evaluation.classes) if len(names) > _MATRIX_CLASSES else None,
    }


def _matrix(evaluation: ClassificationEvaluation, names: list[str]) -> dict[str, Any]:
    rows = evaluation.confusion_matrix.tolist()
    cells = [[(amount(cell), round(cell / (sum(row) or 1), 2), cell > 0) for cell in row] for row in rows]
    widest = max(len(text) for row in cells for text, _, _ in row)
    most = min(_COLUMNS_IN_A_BLOCK, 60 // (widest + 1))
    blocks = np.array_split(np.arange(len(names)), -(-len(names) // most))
    is_numbered = len(names) > 3 and sum(map(len, names)) > 40
    return {"names": names, "cells": cells, "blocks": [block.tolist() for block in blocks], "is_numbered": is_numbered}


def residual_charts(rows: ScoredRows) -> list[tuple[str, Markup, str]]:
    """Each has a heading, a chart and a caption."""
    predicted, weights = rows.values[:, 0], rows.truth.weights
    residuals = rows.truth.answers - predicted
    across, up = bin_edges(predicted, 50), bin_edges(np.append(residuals, 0), 40)
    columns, levels = bins_of(predicted, across), bins_of(residuals, up)
    cells = np.bincount(columns * len(up) + levels, weights, len(across) * len(up)).reshape(len(across), len(up))
    residual_axis = Axis(tr("True minus predicted"), up[0], up[-1])
    cloud = Chart(Axis(tr("Predicted"), across[0], across[-1]), residual_axis)
    for x, y in zip(*cells.nonzero(), strict=True):
        cloud.block(across[x : x + 2], up[y : y + 2], 0.14 + 0.86 * (cells[x, y] / cells.max()) ** 0.5)
    cloud.line(across[[0, -1]], [0, 0], "chance")
    shares = cells.sum(axis=0) / cells.sum()
    histogram = Chart(residual_axis, Axis(tr("Share"), 0, 1.05 * shares.max(), is_share=True))
    for y in shares.nonzero()[0]:
        histogram.block(up[y : y + 2], [0, shares[y]])
    return [
        (tr("Residuals against predictions"), cloud.svg(), tr("Darker cells hold more rows.")),
        (tr("Residuals"), histogram.svg(), tr("Above 0, the prediction was too low.")),
    ]
