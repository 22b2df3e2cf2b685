"""Scores as plain-text tables that stay readable with any number of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.language import joined, tr, tr_context, translated
from hornbeam.metrics.counts import Counts
from hornbeam.runtime.terminal import aligned, printable

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 30
_LISTED_MISTAKES = 10
_HEADING_CHARACTERS = 70
_LABELS_IN_A_NOTE = 8
_F_SCORES = {"f1": "F1", "f2": "F2", "f0_5": "F0.5"}
_OUTCOMES = ("tp", "tn", "fp", "fn")


def score_names(beta: float | None = None) -> dict[str, str]:
    """What tables call each score. "fbeta" is left out if another F score has that beta."""
    names = {"precision": tr("precision"), "recall": tr("recall"), **_F_SCORES}
    if beta is not None and f"F{beta:g}" not in _F_SCORES.values():
        names["fbeta"] = f"F{beta:g}"
    return names | {
        "roc_auc": "ROC AUC",
        "accuracy": tr("accuracy"),
        "baseline_accuracy": tr("baseline accuracy"),
        "ks": "KS",
        "top_tenth_capture": tr("capture in top 10%"),
        "average_precision": tr("average precision"),
        "brier": tr("Brier score"),
        "log_loss": tr("log loss"),
    }


def label_list(labels: np.ndarray) -> str:
    """The first few classes, for a note."""
    names = [str(label) for label in labels[:_LABELS_IN_A_NOTE]]
    return joined([*names, "..."] if len(labels) > len(names) else names)


def number(score: float | None) -> str:
    """A score with four decimals."""
    if score is None:
        return ""
    if np.isnan(score):
        return tr("n/a")
    return f"{score:.4f}" if abs(score) < 1e6 else f"{score:.4g}"


def with_notes(parts: list[str], notes: Sequence[str]) -> str:
    """The parts with blank lines between them, and then the notes in the current language."""
    noted = "\n".join(tr("Note: {note}", note=printable(translated(note))) for note in notes)
    return "\n\n".join([*parts, noted] if noted else parts)


def score_row(scores: dict[str, float | None], beta: float | None) -> str:
    """A table of one line, without the scores that are None. It is empty if all are."""
    headings, cells = score_names(beta), []
    for name, score in scores.items():
        if score is not None and name in headings:
            cells.append((headings[name], number(score)))
        elif score is not None and name in _OUTCOMES:
            cells.append((name.upper(), amount(score)))
    return aligned(list(zip(*cells, strict=True)), left=0) if cells else ""


def confusion_table(counts: Counts, classes: list[Any], positive: int | None = None) -> str:
    """True classes down and predicted ones across. With two classes, each cell is named as TP, FN, FP or TN."""
    if len(classes) > _MATRIX_CLASSES:
        return _commonest_mistakes(counts, classes)
    names = headings = [str(label) for label in classes]
    if sum(map(len, names)) > _HEADING_CHARACTERS:
        headings = [f"({place})" for place in range(1, len(names) + 1)]
        names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    matrix = counts.matrix(np.arange(len(classes))).tolist()
    rows = [[name, *map(amount, amounts)] for name, amounts in zip(names, matrix, strict=True)]
    if len(classes) == 2 and positive is not None:
        for true, predicted in np.ndindex(2, 2):
            outcome = ("T" if true == predicted else "F") + ("P" if predicted == positive else "N")
            rows[true][1 + predicted] += f" {outcome}"
    return aligned([[tr("true \\ predicted"), *headings], *rows])


def class_table(
    classes: list[Any],
    by_class: dict[str, np.ndarray],
    averages: dict[str, dict[str, Any]],
    beta: float | None,
) -> str:
    """The scores of the largest classes, and then the averages under their names."""
    headings = {name: heading for name, heading in score_names(beta).items() if name in by_class}

    def row(label: Any, scores: dict[str, Any]) -> list[Any]:
        return [label, *(number(scores[name]) for name in headings), amount(scores["support"])]

    largest = np.sort(np.argsort(-by_class["support"], kind="stable")[:_LISTED_CLASSES])
    rows = [row(classes[k], {name: values[k] for name, values in by_class.items()}) for k in largest]
    if len(classes) > len(largest):
        rows.append([tr("({count} more)", count=f"{len(classes) - len(largest):,}")])
    if averages:
        rows += [[], *(row(name, scores) for name, scores in averages.items())]
    return aligned([[tr("class"), *headings.values(), tr_context("the rows of a class", "support")], *rows])


def _commonest_mistakes(counts: Counts, classes: list[Any]) -> str:
    mistakes = np.flatnonzero((counts.true != counts.predicted) & (counts.amounts > 0))
    if not len(mistakes):
        return tr("No row is misclassified.")
    cells = mistakes[np.argsort(-counts.amounts[mistakes], kind="stable")[:_LISTED_MISTAKES]]
    rows = [[classes[counts.true[c]], classes[counts.predicted[c]], amount(counts.amounts[c])] for c in cells]
    headings = [tr_context("heading of classes", "true"), tr("predicted"), tr("count")]
    return tr("Commonest mistakes:") + "\n" + aligned([headings, *rows], left=2)


def amount(value: float) -> str:
    """A count or an error, with separators and up to six digits."""
    return f"{value:,.0f}" if 1e5 <= value < 1e15 else f"{value:,.6g}"
