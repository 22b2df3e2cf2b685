"""A model's scores before and after its edits, side by side."""

from dataclasses import dataclass

import numpy as np

from hornbeam.language import tr
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.workflow.assessment.assessing import table_origin
from hornbeam.workflow.assessment.rows import HeldOutRows
from hornbeam.workflow.assessment.scores import Scores, score_rows
from hornbeam.workflow.dataset.new_rows import LabelledTable
from hornbeam.workflow.model_text import score_heading, score_text
from hornbeam.workflow.options import Scoring

_SHOWN = ("roc_auc", "ks", "log_loss", "accuracy", "precision", "recall", "r2", "rmse", "mae")


@dataclass(frozen=True)
class Comparison:
    before: Scores
    after: Scores
    is_learnt_from: bool  # whether the model is known to have learnt from the rows

    def __str__(self) -> str:
        before, after = self.before.evaluation.to_dict(), self.after.evaluation.to_dict()
        names = [name for name in _SHOWN if before.get(name) is not None or after.get(name) is not None]
        rows = [["", *map(score_heading, names)]]
        for label, scores in ((tr("before"), before), (tr("after"), after)):
            rows.append([label, *(score_text(scores.get(name)) for name in names)])
        origin = printable(self.after.origin)
        heading = tr("Scores from {origin}.", origin=origin)
        if self.is_learnt_from:
            heading = tr(
                "Scores from {origin}. These are training rows, which the model learnt from, so the scores flatter it "
                "and favour more leaves. Give other rows with --test.",
                origin=origin,
            )
        return f"{heading}\n{aligned(rows, left=1)}"

    def to_dict(self) -> dict[str, object]:
        return {
            "from": self.after.origin,
            "training_rows": self.is_learnt_from,
            "before": self.before.evaluation.to_dict(),
            "after": self.after.evaluation.to_dict(),
        }


def compared(before: Model, after: Model, table: LabelledTable, is_learnt_from: bool) -> Comparison:
    """Rows that the edits did not use may still be those of the fit, which their counts betray."""
    origin = table_origin(len(table.truth), table.source)
    scores = []
    for model in (before, after):
        rows = HeldOutRows.of_table(table, model)
        is_learnt_from = is_learnt_from or _are_counted_in(model, rows)
        scores.append(score_rows(model, rows, origin, Scoring()))
    return Comparison(scores[0], scores[1], is_learnt_from)


def _are_counted_in(model: Model, rows: HeldOutRows) -> bool:
    """Whether as many of these rows reach each node as the model counts there."""
    tree, counts = model.trees[0], model.real_rows()
    weights = None if rows.truth.weights is None else rows.truth.weights > 0
    ending = model.predictor.class_weights_by_end(rows.columns, np.zeros(len(rows), np.int32), weights, 1)
    return np.allclose(tree.add_to_ancestors(ending)[:, 0], tree.n_rows if counts is None else counts.sum(axis=1))
