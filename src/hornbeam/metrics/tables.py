"""Scores as plain-text tables that stay readable with any number of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.metrics.counts import Counts
from hornbeam.runtime.terminal import aligned, printable

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 30
_LISTED_MISTAKES = 10
_HEADING_CHARACTERS = 70
_SCORES = {"precision": "precision", "recall": "recall", "f1": "F1", "f2": "F2", "f0_5": "F0.5"}
_OVERALL = {
    "accuracy": "accuracy",
    "baseline_accuracy": "baseline accuracy",
    "ks": "KS",
    "top_tenth_capture": "capture in top 10%",
    "average_precision": "average precision",
    "brier": "Brier score",
    "log_loss": "log loss",
}
_OUTCOMES = ("tp", "tn", "fp", "fn")


def number(score: float | None) -> str:
    if score is None:
        return ""
    if np.isnan(score):
        return "n/a"
    return f"{score:.4f}" if abs(score) < 1e6 else f"{score:.4g}"


def with_notes(parts: list[str], notes: Sequence[str]) -> str:
    noted = "\n".join(f"Note: {printable(note)}" for note in notes)
    return "\n\n".join([*parts, noted] if noted else parts)


def score_row(scores: dict[str, float | None], beta: float | None) -> str:
    """A table of one line, without the scores that are None. It is empty if all are."""
    headings, cells = _score_headings(beta) | _OVERALL, []
    for name, score in scores.items():
        if score is not None and name in headings:
            cells.append((headings[name], number(score)))
        elif score is not None and name in _OUTCOMES:
            cells.append((name.upper(), amount(score)))
    return aligned(list(zip(*cells, strict=True)), left=0) if cells else ""


def confusion_table(counts: Counts, classes: list[Any]) -> str:
    if len(classes) > _MATRIX_CLASSES:
        return _commonest_mistakes(counts, classes)
    names = headings = [str(label) for label in classes]
    if sum(map(len, names)) > _HEADING_CHARACTERS:
        headings = [f"({place})" for place in range(1, len(names) + 1)]
        names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    matrix = counts.matrix(np.arange(len(classes))).tolist()
    rows = [[name, *map(amount, amounts)] for name, amounts in zip(names, matrix, strict=True)]
    return aligned([["true \\ predicted", *headings], *rows])


def class_table(
    classes: list[Any],
    by_class: dict[str, np.ndarray],
    averages: dict[str, dict[str, Any]],
    beta: float | None,
) -> str:
    headings = {name: heading for name, heading in _score_headings(beta).items() if name in by_class}

    def row(label: Any, scores: dict[str, Any]) -> list[Any]:
        return [label, *(number(scores[name]) for name in headings), amount(scores["support"])]

    largest = np.sort(np.argsort(-by_class["support"], kind="stable")[:_LISTED_CLASSES])
    rows = [row(classes[k], {name: values[k] for name, values in by_class.items()}) for k in largest]
    if len(classes) > len(largest):
        rows.append([f"({len(classes) - len(largest):,} more)"])
    if averages:
        rows += [[], *(row(f"{name} average", scores) for name, scores in averages.items())]
    return aligned([["class", *headings.values(), "support"], *rows])


def _commonest_mistakes(counts: Counts, classes: list[Any]) -> str:
    mistakes = np.flatnonzero((counts.true != counts.predicted) & (counts.amounts > 0))
    if not len(mistakes):
        return "No row is misclassified."
    cells = mistakes[np.argsort(-counts.amounts[mistakes], kind="stable")[:_LISTED_MISTAKES]]
    rows = [[classes[counts.true[c]], classes[counts.predicted[c]], amount(counts.amounts[c])] for c in cells]
    return "Commonest mistakes:\n" + aligned([["true", "predicted", "count"], *rows], left=2)


def _score_headings(beta: float | None) -> dict[str, str]:
    chosen = {} if beta is None or f"F{beta:g}" in _SCORES.values() else {"fbeta": f"F{beta:g}"}
    return {**_SCORES, **chosen, "roc_auc": "ROC AUC"}


def amount(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= value < 1e15 else f"{value:,.6g}"
