"""The columns that matter: by impurity, and by shuffling held-out rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam.language import tr, tr_plural, translated
from hornbeam.model.importance import impurity_importances
from hornbeam.report.subject import Subject
from hornbeam.views.wording import percentage
from hornbeam.workflow.assessment.importance import Importance

_COLUMNS_LISTED = 15


def importance_tables(subject: Subject, shuffled: Importance | None) -> list[dict[str, Any]]:
    caption = tr("Share of the fall in impurity, on the training rows. It favours columns with many values.")
    tables = [_ranked(subject, tr("Columns that matter"), caption, impurity_importances(subject.model), percentage)]
    if shuffled is not None:
        found = shuffled.importances
        score = {"r2": "R²", "roc_auc": "ROC AUC", "accuracy": tr("accuracy")}.get(found.scoring, found.scoring)
        caption = tr(
            "Fall in {score} when the column is shuffled: {rows}.", score=score, rows=translated(shuffled.description)
        )
        title = tr("Columns that matter on new rows")
        tables.append(_ranked(subject, title, caption, found.importances_mean, "{:.4f}".format))
    return [table for table in tables if table["bars"]]


def _ranked(
    subject: Subject, title: str, caption: str, amounts: np.ndarray, write: Callable[[float], str]
) -> dict[str, Any]:
    order = [at for at in np.argsort(-amounts, kind="stable") if amounts[at] > 0]
    bars = [
        (subject.columns[at], write(amounts[at]), amounts[at] / amounts[order[0]]) for at in order[:_COLUMNS_LISTED]
    ]
    notes, schema = [caption], subject.model.schema
    if n_smaller := len(order) - len(bars):
        notes.append(tr_plural("{count} more column matters less.", "{count} more columns matter less.", n_smaller))
    if (n_idle := len(schema.columns) - len(schema.identifiers) - len(order)) > 0:
        notes.append(tr_plural("{count} other column adds nothing.", "{count} other columns add nothing.", n_idle))
    return {"title": title, "bars": bars, "notes": notes}
