"""A saved model's scores on a table that has the true answers."""

from dataclasses import dataclass, replace
from pathlib import Path

from hornbeam.analysis.event import with_event
from hornbeam.model.model import Model
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify
from hornbeam.views.segments.text import stability_sentence
from hornbeam.workflow.assessment.assessing import Assessment, table_origin
from hornbeam.workflow.assessment.rows import HeldOutRows
from hornbeam.workflow.assessment.scores import Scores, event_label, score_rows
from hornbeam.workflow.dataset.new_rows import labelled_table
from hornbeam.workflow.new_model.decision import missed_events_notice
from hornbeam.workflow.options import Scoring
from hornbeam.workflow.saved_model.segments import segments_if_any, stability_index


@dataclass(frozen=True)
class Evaluated:
    model: Model  # as it is to be shown, with the event that was asked for
    scores: Scores
    assessment: Assessment
    psi: float | None = None  # None for a forest, and on a cluster

    def __str__(self) -> str:
        return str(self.scores) if self.psi is None else f"{self.scores}\n\n{stability_sentence(self.psi)}"

    def to_dict(self) -> dict[str, object]:
        return self.scores.evaluation.to_dict() | {"psi": self.psi}


def evaluate_table(
    model: Model,
    data: Path,
    reading: FileOptions,
    scoring: Scoring,
    notify: Notify,
    *,
    target: str | None = None,
    weight: str | None = None,
    cluster: str | None = None,
) -> Evaluated:
    """All that `hornbeam evaluate` finds. The model answers as it was saved, whichever class is called positive."""
    positive = event_label(model.classes, scoring)
    shown = model if positive is None else with_event(model, positive)
    if cluster is not None:
        from hornbeam.distributed.connecting import connected

        with connected(cluster):
            from hornbeam.workflow.cluster.fitting import score_partitions
            from hornbeam.workflow.cluster.parquet_files import open_parquet_files

            scores = score_partitions(model, open_parquet_files(data, reading), target, weight, scoring, notify)
        return Evaluated(shown, scores, Assessment(scores))

    table = labelled_table(data, reading, model, notify, target, weight)
    rows = HeldOutRows.of_table(table, model)
    scores = score_rows(model, rows, table_origin(len(rows), table.source), scoring)
    assessment = Assessment(scores, test_rows=rows, segments=segments_if_any(shown, table))
    if missed := missed_events_notice(model, assessment):
        assessment = replace(assessment, warnings=(missed,))
    psi = stability_index(model, rows) if assessment.segments is None else assessment.segments.psi
    return Evaluated(shown, scores, assessment, psi)
