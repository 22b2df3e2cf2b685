"""A model's segments, beside the rows of a new table if there is one."""

from contextlib import suppress

import numpy as np

from hornbeam.analysis.event import find_event, with_event
from hornbeam.analysis.segments import NewRows, segment_statistics
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.model.model import Model
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.table_file import find_column
from hornbeam.views.segments.table import Segments, segments
from hornbeam.workflow.assessment.rows import HeldOutRows, Truth
from hornbeam.workflow.assessment.scores import event_label
from hornbeam.workflow.dataset.new_rows import LabelledTable, labelled_rows, open_with_target, typed_rows
from hornbeam.workflow.files import Source
from hornbeam.workflow.options import Scoring


def segments_if_any(model: Model, table: LabelledTable | None) -> Segments | None:
    """None for a forest, for several targets, and for more than two classes of which none is the event."""
    if len(model.trees) > 1 or model.label_sets:
        return None
    if find_event(model) is None and model.width > 1:
        return None
    return segments(model) if table is None else _beside(model, table, None)


def stability_index(model: Model, rows: HeldOutRows) -> float | None:
    """For a tree of many classes too, since the index does not depend on the event. A forest has none."""
    if len(model.trees) > 1:
        return None
    return segment_statistics(model, 0, 0 if model.classifies else None, NewRows(rows.columns, None, None)).psi


def segments_of_table(
    model: Model,
    data: Source | None,
    reading: FileOptions,
    notify: Notify,
    *,
    target: str | None = None,
    positive: str | None = None,
    tree: int | None = None,
) -> Segments:
    """All that `hornbeam segments` finds. A table without the true answers still shows how the rows have shifted."""
    if positive is not None:
        model = with_event(model, event_label(model.classes, Scoring(positive)))
    trained = segments(model, tree=tree)  # Any refusal comes before the table is read.
    if data is None:
        return trained
    sheet = open_with_target(data, reading, model, notify, target)
    if target is not None or _has_answers(sheet, model):
        return _beside(model, labelled_rows(sheet, reading, model, notify, target), tree)
    notify(tr("{table} has no true answers, so only the shift of its rows is shown.", table=sheet.source))
    return segments(model, typed_rows(sheet, reading, model.schema, notify), tree=tree)


def _has_answers(sheet: Sheet, model: Model) -> bool:
    if not sheet.has_names:
        return sheet.frame.width > len(model.schema.columns)
    with suppress(InputError):
        if model.target is not None:
            return sheet.text(find_column(sheet, model.target, "The model")).count() > 0
    return False


def _beside(model: Model, table: LabelledTable, tree: int | None) -> Segments:
    answers, classes = table.truth, model.classes
    if classes is not None and len(classes) > 1:
        codes = Truth(table.truth, table.classes, None).codes()
        # A class that the model never saw is no event.
        no_event = 1 if find_event(model) == 0 else 0
        answers = classes.take(np.where(codes < len(classes), codes, no_event))
    return segments(model, table.frame, answers, tree=tree)
