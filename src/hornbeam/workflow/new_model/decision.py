"""The decision that a fitted model is given: its event, and the cut-off from which a row is called one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from hornbeam.analysis.cutoffs import CutoffRule, with_probability_cutoff
from hornbeam.analysis.event import find_event, with_event
from hornbeam.errors import InputError, SettingError
from hornbeam.language import tr
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.tables.layout import Notify
from hornbeam.views.wording import percentage, spelled
from hornbeam.workflow.assessment.assessing import Assessment
from hornbeam.workflow.assessment.rows import HeldOutRows, ScoredRows
from hornbeam.workflow.assessment.scores import event_label, rescored
from hornbeam.workflow.options import FitOptions

_LEAST_USEFUL_RECALL = 0.1


class _EventRows(NamedTuple):
    """Scored rows, as a cut-off sees them."""

    probabilities: np.ndarray  # of the event
    is_event: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, rows: ScoredRows, event: int) -> Self:
        return cls(rows.values[:, event], rows.truth.codes() == event, rows.truth.weights)

    def cutoff_by(self, rule: CutoffRule) -> float:
        return rule.choose(self.probabilities, self.is_event, self.weights)

    def flagged_and_caught(self, is_flagged: np.ndarray) -> tuple[float, float]:
        """The share of the rows that is flagged, and that of the events."""
        weights = np.ones(len(is_flagged)) if self.weights is None else self.weights
        events = weights * self.is_event
        return float(np.average(is_flagged, weights=weights)), float(np.average(is_flagged, weights=events))


def check_decision(classes: np.ndarray | None, options: FitOptions) -> None:
    """Refuse an event or a cut-off that does not suit the target, before any work is done."""
    positive = event_label(classes, options.scoring)
    if options.cutoff is None:
        return
    if classes is None:
        raise SettingError("--cutoff applies to classification, but the task is regression.")
    if positive is None and len(classes) > 2:
        raise SettingError(f"--cutoff needs an event. Name one of the {len(classes):,} classes with --positive.")
    if options.cluster is not None and options.cutoff.kind != "probability":
        raise SettingError(f"--cutoff {options.cutoff} cannot be honoured with --cluster. Give a probability.")


def with_asked_decision(model: Model, options: FitOptions) -> Model:
    """The model with the class that the user called positive, and with a cut-off that was given as a probability."""
    if options.scoring.positive is not None:
        model = with_event(model, event_label(model.classes, options.scoring))
    if options.cutoff is not None and options.cutoff.kind == "probability":
        model = with_probability_cutoff(model, options.cutoff.amount)
    return model


def decided_and_assessed(
    model: Model,
    training: HeldOutRows,
    options: FitOptions,
    assess: Callable[[Model, FitOptions], Assessment],
    notify: Notify,
) -> tuple[Model, Assessment]:
    """The model with the event and the cut-off that were asked for, and its assessment under them.

    The rows of the test table have no part in choosing a cut-off, so their scores stay honest.
    """
    model, rule = with_asked_decision(model, options), options.cutoff
    if rule is None or rule.kind == "probability":
        return model, assess(model, options)
    # A tree puts new rows in its leaves in the shares that it put its own. A forest knows its own rows too well.
    if not rule.needs_truth and len(model.trees) == 1:
        model = _with_chosen_cutoff(model, rule, ScoredRows.of(model, training, None), notify)
        return model, assess(model, options)

    unseen = assess(model, replace(options, test=None, cv=options.cv or None))
    if unseen.scores is None or unseen.scores.rows is None:
        raise InputError(f"The cut-off {rule} needs rows held out from this table. Give a probability instead.")
    model = _with_chosen_cutoff(model, rule, unseen.scores.rows, notify)
    if options.test is not None or options.cv == 0:
        return model, assess(model, options)
    caution = tr("The cut-off was chosen on these rows, so precision and recall may be a little too good.")
    scores = replace(rescored(unseen.scores, model, options.scoring), caution=caution)
    return model, replace(unseen, scores=scores)


def missed_events_notice(model: Model, assessment: Assessment) -> str | None:
    """A notice with a useful cut-off, if the model calls no row an event or catches hardly any."""
    if not isinstance(model.outcome, Classes) or all(tree.n_leaves == 1 for tree in model.trees):
        return None
    event = find_event(model)
    rows = None if assessment.scores is None else assessment.scores.rows
    if rows is None and assessment.training is not None and len(model.trees) == 1 and event is not None:
        rows = ScoredRows.of(model, HeldOutRows.of_training(assessment.training), None)
    if event is None or rows is None:
        return None
    events = _EventRows.of(rows, event)
    if not events.is_event.any():
        return None

    label = spelled(model.outcome.labels.tolist()[event])
    flagged, recall = events.flagged_and_caught(model.decide(rows.values) == event)
    if len(model.trees) == 1:
        tree = model.trees[0]
        if not (model.decide(tree.value[tree.n_children == 0]) == event).any():
            flagged = recall = 0.0  # The trees of the folds may have called a few.
    if not flagged:
        finding = tr("No row would be called an event ({label}), since none is likely enough to be one.", label=label)
    elif recall < _LEAST_USEFUL_RECALL and model.outcome.cutoff is None:
        finding = tr("The model catches only {recall} of the events ({label}).", recall=percentage(recall), label=label)
    else:
        return None
    cutoff = events.cutoff_by(CutoffRule("f1"))
    if cutoff <= events.probabilities.min():  # The best F1 of a poor model can be to flag every row.
        cutoff = events.cutoff_by(CutoffRule("top", 0.1))
    flagged, recall = events.flagged_and_caught(events.probabilities >= cutoff)
    return tr(
        "{finding} With --cutoff {cutoff}, it would flag {share} of the rows and catch {recall} of the events.",
        finding=finding,
        cutoff=cutoff,
        share=percentage(flagged),
        recall=percentage(recall),
    )


def _with_chosen_cutoff(model: Model, rule: CutoffRule, rows: ScoredRows, notify: Notify) -> Model:
    event = find_event(model)
    assert event is not None
    events = _EventRows.of(rows, event)
    cutoff = events.cutoff_by(rule)
    flagged = events.flagged_and_caught(events.probabilities >= cutoff)[0]
    notify(
        tr(
            "Cut-off {cutoff}, by the rule {rule}. It flags {share} of the rows that it was chosen on.",
            cutoff=cutoff,
            rule=str(rule),
            share=percentage(flagged),
        )
    )
    return with_probability_cutoff(model, cutoff)
