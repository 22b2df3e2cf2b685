"""The event: the class whose rate is shown, and whose probability a cut-off applies to."""

from dataclasses import replace
from typing import Any

from hornbeam.data.labels import listed
from hornbeam.errors import InputError
from hornbeam.metrics.positive import choose_positive
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes


def find_event(model: Model, positive: Any = None) -> int | None:
    """The event's position: `positive`, or the one that the model remembers, or the usual one of two classes."""
    classes = model.classes
    if classes is None:
        if positive is not None:
            raise InputError(f"The model predicts a number, so it has no class {positive!r}.")
        return None
    assert isinstance(model.outcome, Classes)
    if positive is None and model.outcome.event is not None:
        return model.outcome.event
    tree = model.trees[0]
    support = tree.value[0] if tree.counts is None else tree.counts.totals()
    return choose_positive(classes, support, positive)[0]


def needed_event(model: Model, positive: Any, purpose: str) -> int:
    """As `find_event`, with a refusal that names the `purpose` if there is none."""
    event = find_event(model, positive)
    if event is not None:
        return event
    if model.classes is None:
        raise InputError(f"{purpose} needs a model of classes, and this one predicts a number.")
    raise InputError(f"{purpose} needs an event. Name the positive class, one of {listed(model.classes)}.")


def with_event(model: Model, positive: Any) -> Model:
    """The model that remembers this class as its event. A cut-off that was set for another class is dropped."""
    event = find_event(model, positive)
    if not isinstance(model.outcome, Classes) or event == model.outcome.event:
        return model
    return replace(model, outcome=replace(model.outcome, event=event, cutoff=None))
