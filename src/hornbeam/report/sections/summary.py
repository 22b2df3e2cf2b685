"""The top of the page: what the model is, how good it is, and what a reader must be warned of."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.data.repeats import count_copies
from hornbeam.language import joined, tr, tr_later, tr_plural
from hornbeam.metrics import ClassificationEvaluation, RegressionEvaluation
from hornbeam.metrics.tables import number
from hornbeam.model.model import Model
from hornbeam.report.charts import grouped_number
from hornbeam.report.subject import Subject
from hornbeam.runtime.terminal import printable
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.segments.table import Segments
from hornbeam.views.segments.text import stability_sentence
from hornbeam.views.wording import percentage, row_count, spelled
from hornbeam.workflow.assessment.assessing import Assessment
from hornbeam.workflow.assessment.scores import Scores

_ALGORITHMS = {"cart": "CART", "c45": "C4.5", "id3": "ID3", "auto": "AutoTree", "forest": tr_later("Random forest")}
_STABLE = 0.1  # lenders' customary bound on the population stability index


class Tile(NamedTuple):
    name: str
    value: str
    remark: str


def default_title(subject: Subject) -> str:
    if not subject.model.target:
        return tr("Random forest") if subject.is_forest else tr("Decision tree")
    if subject.is_forest:
        return tr("Random forest for {target}", target=subject.target)
    return tr("Decision tree for {target}", target=subject.target)


def facts(subject: Subject) -> list[str]:
    model, trees = subject.model, subject.model.trees
    n_columns = len(model.schema.columns) - len(model.schema.identifiers)
    return [
        tr(_ALGORITHMS[model.algorithm]) if model.algorithm in _ALGORITHMS else printable(model.algorithm),
        tr_plural("{count} class", "{count} classes", model.width) if model.classifies else tr("regression"),
        tr_plural("{count} tree", "{count} trees", len(trees))
        if subject.is_forest
        else tr_plural("{count} training row", "{count} training rows", subject.figures.root.rows),
        tr_plural("{count} leaf", "{count} leaves", sum(tree.n_leaves for tree in trees)),
        tr("depth {depth}", depth=row_count(max(tree.depth for tree in trees))),
        tr_plural("{count} column", "{count} columns", n_columns),
    ]


def forced_splits(model: Model) -> str | None:
    """The tests that the user set at the top of the tree. A model file's settings may be any JSON."""
    splits = model.settings.get("forced_splits")
    if not splits or not isinstance(splits, list | tuple):
        return None
    names = (split[0] if isinstance(split, list | tuple) and split else split for split in splits)
    return tr("The first splits were set by hand: {splits}.", splits=joined(map(str, names)))


def verdict(subject: Subject, scores: Scores | None) -> str:
    """How good the model is against its baseline, in a sentence."""
    if scores is None:
        return tr("This report has no scores, since no rows were scored.")
    found = scores.evaluation
    if isinstance(found, RegressionEvaluation):
        error = grouped_number(found.mae)
        if not found.r2 > 0:
            return tr(
                "The model does no better than always answering the mean. Its mean error is {error}.", error=error
            )
        return tr(
            "The model explains {share} of the variation in {target}, where always answering the mean explains none, "
            "and its mean error is {error}.",
            share=percentage(found.r2, 0),
            target=subject.target,
            error=error,
        )
    if _ranks_an_event(found):
        return tr(
            "The model ranks a row with {event} above a row without it {auc} of the time, against 50% by chance, "
            "and the tenth that it ranks highest holds {capture} of all such rows.",
            event=subject.class_words(bare(spelled(found.positive))),
            auc=percentage(found.roc_auc, 0),
            capture=percentage(found.top_tenth_capture or 0, 0),
        )
    return tr(
        "The model is right on {accuracy} of the rows, against {baseline} for always answering the commonest class.",
        accuracy=percentage(found.accuracy),
        baseline=percentage(found.baseline_accuracy),
    )


def tiles(scores: Scores | None, segments: Segments | None) -> list[Tile]:
    if scores is None:
        return []
    found = scores.evaluation
    shown = _number_tiles(found) if isinstance(found, RegressionEvaluation) else _class_tiles(found)
    if segments is not None and segments.psi is not None:
        shown.append(Tile(tr("Stability index"), f"{segments.psi:.3f}", tr("under 0.1 is stable")))
    return shown


def warnings_of(assessment: Assessment) -> list[str]:
    found = [*assessment.warnings, *_about_new_rows(assessment.segments)]
    if assessment.scores is not None and assessment.scores.caution:
        found.insert(0, assessment.scores.caution)
    if assessment.training is not None and (repeats := assessment.training.folding.repeats) is not None:
        found.append(
            tr(
                "{copies} of the {rows} rows repeat an earlier row. Copies were kept together in scoring, so they do "
                "not flatter the scores, but each counts in the segments.",
                copies=row_count(count_copies(repeats)),
                rows=row_count(len(repeats)),
            )
        )
    return found


def _ranks_an_event(found: ClassificationEvaluation) -> bool:
    return found.positive_position is not None and found.roc_auc is not None and not math.isnan(found.roc_auc)


def _number_tiles(found: RegressionEvaluation) -> list[Tile]:
    return [
        Tile("R²", number(found.r2), tr("0 by always giving the mean")),
        Tile("RMSE", grouped_number(found.rmse), tr("root mean squared error")),
        Tile("MAE", grouped_number(found.mae), tr("mean absolute error")),
        Tile("MSE", grouped_number(found.mse), tr("mean squared error")),
    ]


def _class_tiles(found: ClassificationEvaluation) -> list[Tile]:
    baseline = tr("baseline {share}", share=percentage(found.baseline_accuracy))
    accuracy = Tile(tr("Accuracy"), percentage(found.accuracy), baseline)
    if not _ranks_an_event(found):
        whose = (
            tr("macro average") if found.positive is None else tr("class {name}", name=bare(spelled(found.positive)))
        )
        scores = {
            tr("Precision"): found.precision,
            tr("Recall"): found.recall,
            "F1": found.f1,
            "ROC AUC": found.roc_auc,
        }
        return [accuracy, *(Tile(name, number(score), whose) for name, score in scores.items() if score is not None)]
    precision = percentage(found.precision) if found.tp + found.fp else "–"
    return [
        Tile("ROC AUC", number(found.roc_auc), tr("0.5 by chance")),
        Tile("KS", number(found.ks), tr("0 by chance")),
        Tile(tr("Top-tenth capture"), percentage(found.top_tenth_capture or 0), tr("10% by chance")),
        accuracy,
        Tile(tr("Precision"), precision, tr("of flagged rows are events")),
        Tile(tr("Recall"), percentage(found.recall), tr("of events are flagged")),
    ]


def _about_new_rows(segments: Segments | None) -> Iterator[str]:
    if segments is None or segments.psi is None:
        return
    if segments.psi >= _STABLE:
        yield stability_sentence(segments.psi)
    if "changed" in segments.columns and (n_changed := int(segments["changed"].sum())):
        yield tr_plural(
            "In the new rows, {count} segment has changed by more than chance explains.",
            "In the new rows, {count} segments have changed by more than chance explains.",
            n_changed,
        )
