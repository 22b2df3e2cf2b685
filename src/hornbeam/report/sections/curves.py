"""How well the probabilities rank the scored rows: four curves, and a step of the cut-off for each probability."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from hornbeam.analysis.cutoffs import roundest_cutoff
from hornbeam.analysis.event import find_event
from hornbeam.language import tr
from hornbeam.metrics.roc import Curve, threshold_curve
from hornbeam.metrics.tables import number
from hornbeam.model.outcome import Classes
from hornbeam.report.charts import Axis, Chart
from hornbeam.report.subject import Subject
from hornbeam.views.segments.table import Segments
from hornbeam.views.wording import exact_number, percentage
from hornbeam.workflow.assessment.rows import ScoredRows

_MOST_CLASSES = 30
_POINTS_DRAWN = 80
_MOST_STEPS, _STEPS_OF_OTHER_CLASSES = 2000, 150
_FIRST_SHARE = 0.01  # The lift of fewer rows is mostly noise.


@dataclass(frozen=True)
class ClassCurves:
    """One class against the rest."""

    name: str
    charts: list[tuple[str, Markup, str]]  # heading, chart and caption
    steps: dict[str, Any]  # for scripts/cutoff.js


def class_curves(subject: Subject, rows: ScoredRows, segments: Segments | None) -> list[ClassCurves]:
    """For the event, and then the largest classes."""
    codes, weights, width = rows.truth.codes(), rows.truth.weights, subject.model.width
    largest = np.argsort(-np.bincount(codes, weights, width)[:width], kind="stable")[:_MOST_CLASSES].tolist()
    found: list[ClassCurves] = []
    for position in dict.fromkeys(largest if subject.event is None else [subject.event, *largest]):
        curve = threshold_curve(codes == position, rows.values[:, position], weights)
        if not (curve.tp[-1] and curve.fp[-1]):
            continue
        training = segments if segments is not None and segments.event == position else None
        charts = [_gains(curve, training), _lift(curve, training), _roc(curve), _precision_recall(curve)]
        steps = _steps(subject, rows, position, curve, _STEPS_OF_OTHER_CLASSES if found else _MOST_STEPS)
        found.append(ClassCurves(subject.classes[position], charts, steps))
    return found


def _spread(curve: Curve, most: int) -> np.ndarray:
    """Every step of the curve, or about `most` that are evenly spread along the ROC curve."""
    if len(curve.tp) <= most:
        return np.arange(len(curve.tp))
    length = curve.tp / curve.tp[-1] + curve.fp / curve.fp[-1]
    return np.unique(length.searchsorted(np.linspace(0, 2, most)))


def _training_gains(training: Segments | None) -> tuple[np.ndarray, np.ndarray] | None:
    if training is None or not np.isfinite(training["capture"]).all():
        return None
    return np.append(0, training["cumulative_share"]), np.append(0, training["capture"])


def _gains(curve: Curve, training: Segments | None) -> tuple[str, Markup, str]:
    chart = Chart(Axis(tr("Share of rows flagged"), 0, 1, is_share=True), Axis(tr("Capture"), 0, 1, is_share=True))
    chart.line([0, 1], [0, 1], "chance")
    if gains := _training_gains(training):
        shares = np.linspace(0, 1, _POINTS_DRAWN) if len(gains[0]) > _POINTS_DRAWN else gains[0]
        chart.line(shares, np.interp(shares, *gains), "second")
    kept = _spread(curve, _POINTS_DRAWN)
    chart.line(curve.called[kept] / curve.called[-1], curve.tp[kept] / curve.tp[-1], "main")
    chart.dot(0, 0, "marker")
    caption = tr("The top fifth of the rows holds {share} of the events.", share=percentage(curve.capture(0.2)))
    return tr("Cumulative gains"), chart.svg(), caption


def _lift(curve: Curve, training: Segments | None) -> tuple[str, Markup, str]:
    shares = np.geomspace(_FIRST_SHARE, 1, _POINTS_DRAWN // 2)
    lines = {"main": curve.events_among_top(shares * curve.called[-1]) / curve.tp[-1] / shares}
    if gains := _training_gains(training):
        lines = {"second": np.interp(shares, *gains) / shares} | lines
    highest = 1.08 * max(float(lifts.max()) for lifts in lines.values())
    chart = Chart(Axis(tr("Share of rows flagged"), 0, 1, is_share=True), Axis(tr("Lift"), 0, highest))
    chart.line([0, 1], [1, 1], "chance")
    for style, lifts in lines.items():
        chart.line(shares, lifts, style)
    chart.dot(0, 0, "marker")
    caption = tr("The top tenth has {lift} times the overall rate.", lift=f"{10 * curve.capture(0.1):.2f}")
    return tr("Cumulative lift"), chart.svg(), caption


def _roc(curve: Curve) -> tuple[str, Markup, str]:
    chart = Chart(Axis(tr("False positive rate"), 0, 1, is_share=True), Axis(tr("Recall"), 0, 1, is_share=True))
    kept = _spread(curve, _POINTS_DRAWN)
    chart.line([0, 1], [0, 1], "chance")
    chart.line(curve.fp[kept] / curve.fp[-1], curve.tp[kept] / curve.tp[-1], "main")
    chart.dot(0, 0, "marker")
    return tr("ROC curve"), chart.svg(), tr("The area under it is {area}.", area=number(curve.area()))


def _precision_recall(curve: Curve) -> tuple[str, Markup, str]:
    chart = Chart(Axis(tr("Recall"), 0, 1, is_share=True), Axis(tr("Precision"), 0, 1, is_share=True))
    kept = _spread(curve, _POINTS_DRAWN // 2)
    recall, called = curve.tp[kept] / curve.tp[-1], curve.called[kept]
    precision = np.divide(curve.tp[kept], called, out=np.ones(len(kept)), where=called > 0)
    chart.line([0, 1], [precision[-1]] * 2, "chance")
    chart.line(recall.repeat(2)[1:-1], precision.repeat(2)[2:], "main")
    chart.dot(0, 0, "marker")
    caption = tr("Average precision is {score}.", score=number(curve.average_precision()))
    return tr("Precision and recall"), chart.svg(), caption


def _steps(subject: Subject, rows: ScoredRows, position: int, curve: Curve, most: int) -> dict[str, Any]:
    """Step 0 flags no row, and each later one flags the rows of one more probability."""
    thresholds = [*curve.thresholds.tolist(), -math.inf]
    own_cutoff = _own_cutoff(subject, position)
    if own_cutoff is None:
        assert rows.truth.classes is not None
        is_flagged = rows.predictions == rows.truth.classes[position]
        flagged = is_flagged.sum() if rows.truth.weights is None else rows.truth.weights[is_flagged].sum()
        own = int(np.abs(curve.called - flagged).argmin())
    else:
        own = int(np.count_nonzero(curve.thresholds >= own_cutoff)) - 1

    def cutoff(step: int) -> str | None:
        below, lowest_flagged = thresholds[step + 1], min(thresholds[step], 1.0)
        preferred = 0.5 if own_cutoff is None else own_cutoff
        if below < preferred <= lowest_flagged:
            return exact_number(preferred)
        return exact_number(roundest_cutoff(below, lowest_flagged)) if below < lowest_flagged else None

    kept = np.union1d(_spread(curve, most), [own]).tolist()
    return {
        "tp": curve.tp[kept].tolist(),
        "fp": curve.fp[kept].tolist(),
        "cutoffs": [cutoff(step) for step in kept],
        "own": kept.index(own),
        # Among more classes, the answer depends on more than this class's probability.
        "isExact": own_cutoff is not None or subject.model.width == 2,
        "isThinned": len(kept) < len(curve.tp),
        "positive": None if position == find_event(subject.model) else subject.classes[position],
    }


def _own_cutoff(subject: Subject, position: int) -> float | None:
    outcome = subject.model.outcome
    return outcome.cutoff if isinstance(outcome, Classes) and outcome.event == position else None
