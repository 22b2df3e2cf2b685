"""The report as one HTML page: its sections are gathered here, and the templates lay them out."""

import os
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hornbeam.data.encoding import Columns
from hornbeam.data.labels import label_positions
from hornbeam.language import as_paragraph, current_language, in_language, tr, tr_plural, translated
from hornbeam.language.scripts import translating_script
from hornbeam.metrics import ClassificationEvaluation
from hornbeam.model.model import Model
from hornbeam.report.packing import packed_json, packed_trees
from hornbeam.report.sections import summary
from hornbeam.report.sections.curves import class_curves
from hornbeam.report.sections.form import form_of, is_too_large
from hornbeam.report.sections.importances import importance_tables
from hornbeam.report.sections.nodes import TreeSection
from hornbeam.report.sections.rivals import add_rivals
from hornbeam.report.sections.scores import class_scores, residual_charts
from hornbeam.report.sections.segments import new_rows_table, segment_table, tenths_table
from hornbeam.report.sections.size import size_chart
from hornbeam.report.subject import Subject
from hornbeam.runtime.atomic import atomic_write
from hornbeam.runtime.terminal import printable
from hornbeam.views.edits import edit_lines
from hornbeam.views.rules import export_rules
from hornbeam.views.segments.table import Segments
from hornbeam.views.segments.table import segments as segments_of
from hornbeam.workflow.assessment.assessing import Assessment
from hornbeam.workflow.assessment.scores import Scores

_MOST_RULES, _LONGEST_RULES = 1000, 500_000


def write_page(
    model: Model,
    path: str | os.PathLike[str],
    assessment: Assessment | None = None,
    *,
    positive: Any = None,
    title: str | None = None,
    tree: int = 0,
    language: str | None = None,
) -> None:
    """Without an assessment, the page shows only what the model itself holds."""
    with in_language(language):
        assessment = assessment or Assessment()
        subject = Subject(model, tree, _assessed_event(model, assessment) if positive is None else positive)
        page = _render(subject, assessment.with_importance(model), title)
    with atomic_write(path) as stream:
        stream.write(page.encode())


def has_segments(model: Model, event: int | None) -> bool:
    """Whether it is one tree, with an event or one number to rank its leaves by."""
    return len(model.trees) == 1 and (event is not None if model.classifies else model.width == 1)


def _assessed_event(model: Model, assessment: Assessment) -> Any:
    """The class that ranks the segments or has the headline scores, so that the whole page speaks of one event."""
    if assessment.segments is not None:
        return assessment.segments.positive
    scores = assessment.scores
    if scores is None or not isinstance(scores.evaluation, ClassificationEvaluation) or model.classes is None:
        return None
    position = scores.evaluation.positive_position
    if position is None:
        return None
    known = model.classes if scores.rows is None else np.asarray(scores.rows.truth.classes)
    found = int(label_positions(scores.evaluation.counts.classes[[position]], known)[0])
    return None if found < 0 else model.classes[found]


def _render(subject: Subject, assessment: Assessment, title: str | None) -> str:
    model, scores = subject.model, assessment.scores
    segments = assessment.segments
    if segments is None and has_segments(model, subject.event):
        segments = segments_of(model, positive=subject.positive)
    tree = TreeSection(subject)
    rows = None if scores is None else scores.rows
    curves = class_curves(subject, rows, segments) if rows is not None and model.classifies else []
    form = None if is_too_large(model) else form_of(subject, _known_rows(assessment))
    rules = None if subject.is_forest else _rules(subject)
    data = _tree_data(subject, tree, assessment) | {"form": form, "rules": rules, "curves": list(map(vars, curves))}
    script = _assets(files("hornbeam.report") / "scripts")
    template = _environment().get_template("page.html")
    return template.render(
        **_tables(subject, tree, scores, segments),
        language=current_language(),
        title=printable(title or summary.default_title(subject)),
        subject=subject,
        facts=summary.facts(subject),
        verdict=summary.verdict(subject, scores),
        warnings=summary.warnings_of(assessment),
        forced_splits=summary.forced_splits(model),
        edits=edit_lines(model),
        tiles=summary.tiles(scores, segments),
        scores=scores,
        tree=tree,
        curves=curves,
        shows_training_curve=segments is not None,
        residuals=residual_charts(rows) if rows is not None and not model.classifies else [],
        size=size_chart(model),
        importances=importance_tables(subject, assessment.importance),
        has_rules=rules is not None,
        has_form=form is not None,
        data={"page": packed_json(data), "trees": form and packed_trees(model)},
        style=Markup(_assets(files("hornbeam.report") / "styles")),
        script=Markup(translating_script(script) + script),
    )


def _tables(subject: Subject, tree: TreeSection, scores: Scores | None, segments: Segments | None) -> dict[str, Any]:
    """Those that do not apply are None."""
    tables: dict[str, Any] = {"new_rows": None, "classes": None}
    tables["ranking"] = tenths_table(subject, scores) if subject.is_forest else segment_table(subject, tree, segments)
    if segments is not None and segments.psi is not None:
        tables["new_rows"] = new_rows_table(subject, segments, tables["ranking"])
    if scores is not None and isinstance(scores.evaluation, ClassificationEvaluation):
        tables["classes"] = class_scores(scores.evaluation)
    return tables


def _tree_data(subject: Subject, tree: TreeSection, assessment: Assessment) -> dict[str, Any]:
    """What scripts/tree/explorer.js and scripts/tree/details.js draw."""
    training, rows_name = assessment.training, translated(assessment.training_name)
    data: dict[str, Any] = {"nodes": tree.nodes, "tree": subject.tree_number, "rowsName": rows_name}
    data["hasCounts"] = subject.figures.root.counts is not None
    if training is not None and not subject.is_forest:
        data["measure"] = add_rivals(tree, subject.model, training, rows_name)
        if not subject.model.classifies:
            data["bins"] = tree.add_histograms(training)
    return data


def _known_rows(assessment: Assessment) -> Columns | None:
    if assessment.training is not None:
        return assessment.training.table.values
    return None if assessment.test_rows is None else assessment.test_rows.columns


def _rules(subject: Subject) -> str | None:
    """None if they are too many to read."""
    if subject.view.tree.n_leaves > _MOST_RULES:
        return None
    text = export_rules(subject.model, positive=subject.positive)
    return text if len(text) <= _LONGEST_RULES else None


def _assets(folder: Traversable) -> str:
    """All scripts or styles under a folder, in the order of their names."""
    found = sorted(folder.iterdir(), key=lambda entry: entry.name)
    wanted = (entry for entry in found if entry.is_dir() or entry.name.endswith((".css", ".js")))
    return "\n".join(_assets(entry) if entry.is_dir() else entry.read_text("utf-8") for entry in wanted)


@cache
def _environment() -> Environment:
    loader = PackageLoader("hornbeam.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(tr=tr, tr_plural=tr_plural, as_paragraph=as_paragraph)
    environment.filters["readable"] = lambda text: printable(translated(text))
    return environment
