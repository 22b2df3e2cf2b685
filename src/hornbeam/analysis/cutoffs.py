"""The cut-off: the probability from which a row is called an event."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from hornbeam.analysis.event import needed_event
from hornbeam.errors import InputError, SettingError
from hornbeam.metrics.roc import threshold_curve
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.tree import TIE_TOLERANCE

_FORMS = "a probability from 0 to 1, or a rule: top=10%, recall=0.8 or f1"


def with_probability_cutoff(model: Model, cutoff: Any, positive: Any = None) -> Model:
    """The model that answers the event exactly where its probability is at least `cutoff`. None removes a cut-off."""
    if cutoff is not None and (isinstance(cutoff, bool) or not isinstance(cutoff, Real) or not 0 <= float(cutoff) <= 1):
        raise SettingError(f"The cut-off must be a probability from 0 to 1, not {cutoff!r}.")
    event = needed_event(model, positive, "A cut-off")
    if model.width < 2:
        raise InputError("A cut-off needs two classes, and the model has only one.")
    assert isinstance(model.outcome, Classes)
    outcome = replace(model.outcome, event=event, cutoff=None if cutoff is None else float(cutoff))
    recipe = model.recipe and replace(model.recipe, cutoff=None)  # No rule chose this one.
    return replace(model, outcome=outcome, recipe=recipe)


@dataclass(frozen=True)
class CutoffRule:
    """How to choose a cut-off: as given, by the share of rows to act on, by the recall to reach, or by the best F1."""

    kind: Literal["probability", "top", "recall", "f1"]
    amount: float = 0.0

    @classmethod
    def parse(cls, given: object) -> Self:
        name, _, text = str(given).strip().lower().rpartition("=")
        if (name, text) == ("", "f1"):
            return cls("f1")
        kinds: dict[str, Any] = {"": "probability", "top": "top", "recall": "recall"}
        try:
            amount = float(Decimal(text[:-1]) / 100) if text.endswith(("%", "％")) else float(text)
            rule = cls(kinds[name.strip()], amount)
        except (ArithmeticError, KeyError, ValueError):
            rule = None
        if rule is None or not 0 <= rule.amount <= 1 or (name and not rule.amount):
            raise SettingError(f"The cut-off must be {_FORMS}; not {str(given)!r}.")
        return rule

    def __str__(self) -> str:
        if self.kind == "top":
            return f"top={(Decimal(repr(self.amount)) * 100).normalize():f}%"
        return {"probability": repr(self.amount), "recall": f"recall={self.amount!r}", "f1": "f1"}[self.kind]

    @property
    def needs_truth(self) -> bool:
        """Whether the rule looks at the rows' classes, which must then be rows that the model did not learn from."""
        return self.kind in ("recall", "f1")

    def choose(self, probability: np.ndarray, is_event: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The cut-off for rows with these probabilities of the event. Rows of equal probability stay together."""
        if self.kind == "probability":
            return self.amount
        # Step 0 of the curve flags no row, and each later one flags the rows of one more probability.
        curve = threshold_curve(is_event, probability, weights)
        flagged = curve.called
        caught = curve.events_among_top(flagged)
        if self.needs_truth and not caught[-1]:
            raise InputError(f"The cut-off {self} cannot be chosen: the held-out rows have no event.")
        if self.kind == "top":
            step = max(int(flagged.searchsorted(self.amount * flagged[-1] * (1 + TIE_TOLERANCE), "right")) - 1, 1)
        elif self.kind == "recall":
            step = int(caught.searchsorted(self.amount * caught[-1] * (1 - TIE_TOLERANCE)))
        else:
            step = int((caught / (flagged + caught[-1])).argmax())
        below = curve.thresholds[step + 1] if step + 1 < len(flagged) else -math.inf
        return roundest_cutoff(float(below), float(curve.thresholds[step]))


def roundest_cutoff(below: float, lowest_flagged: float) -> float:
    """The number with the fewest decimals that is above `below` and at most `lowest_flagged`."""
    for decimals in range(2, 18):
        cutoff = float(Decimal(repr(lowest_flagged)).quantize(Decimal(10) ** -decimals, ROUND_FLOOR))
        if cutoff > below:
            return cutoff
    return lowest_flagged
