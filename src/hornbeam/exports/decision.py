"""How an export turns probabilities into a class."""

from typing import NamedTuple

import numpy as np

from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes


class Decision(NamedTuple):
    """The event wins where its probability is at least the cut-off. Otherwise the best of the candidates does."""

    cutoff: tuple[int, float] | None  # the event's position among the classes, and its cut-off
    candidates: list[int]  # positions among the classes; a tie goes to the first
    costs: np.ndarray | None  # true class by candidate. The best has the least expected cost, or else is the likeliest


def decision_of(model: Model) -> Decision:
    outcome = model.outcome
    assert isinstance(outcome, Classes)
    if outcome.event is None or outcome.cutoff is None:
        return Decision(None, list(range(model.width)), outcome.costs)
    others = [position for position in range(model.width) if position != outcome.event]
    return Decision(
        (outcome.event, float(outcome.cutoff)), others, None if outcome.costs is None else outcome.costs[:, others]
    )
