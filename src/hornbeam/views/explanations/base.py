"""What the explanations of trees and forests share: the answer, and the row's own values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam.analysis.event import find_event
from hornbeam.analysis.explanation import Rows
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.view import TreeView
from hornbeam.views.figures import cutoff_words
from hornbeam.views.wording import Wording, percentage, rounded_number, spelled


class Subject:
    """A model and some rows, with what all their explanations share."""

    def __init__(self, model: Model, rows: Rows) -> None:
        self.model, self.rows, self.wording, self.event = model, rows, Wording(model), find_event(model)
        self.views = [TreeView(model, number) for number in range(len(model.trees))]


class Explanation(ABC):
    """One row's answer and its reasons. It prints as text; `to_dict` gives all of it as strict JSON."""

    def __init__(self, subject: Subject, row: int) -> None:
        model = self._model = subject.model
        self._wording, self._rows, self._views, self._event = (
            subject.wording,
            subject.rows,
            subject.views,
            subject.event,
        )
        self.row, self._cells = row, subject.rows.encoded(row)
        values = model.predictor.values(self._cells[:, None])
        self._values, self._choice = values[0], 0 if model.classes is None else int(model.decide(values)[0])
        self.prediction = model.answers(values)[0]

    def to_dict(self) -> dict[str, Any]:
        return {"row": self.row, **self._answer_fields(self._values), **self._fields()}

    def __repr__(self) -> str:
        target = "" if self._model.target is None else f" for {spelled(self._model.target)}"
        return "\n".join([f"Prediction{target}: {self._answer(self._values)}", "", *self._lines()])

    @abstractmethod
    def _fields(self) -> dict[str, Any]: ...

    @abstractmethod
    def _lines(self) -> Iterator[str]: ...

    def _answer_fields(self, values: np.ndarray) -> dict[str, Any]:
        fields = {"prediction": plain_value(self._model.answers(values[None])[0])}
        if self._model.classes is not None:
            fields["probabilities"] = dict(zip(map(str, self._model.classes), values.tolist(), strict=True))
        return fields

    def _answer(self, values: np.ndarray) -> str:
        outcome, event = self._model.outcome, self._event
        if not isinstance(outcome, Classes):
            return ", ".join(map(self._number, values))
        choice = int(outcome.decide(values[None])[0])
        if event is None:
            details = percentage(values[choice])
        else:
            details = f"{self._wording.chance_of(event)} {percentage(values[event])}"
        if outcome.cutoff is not None:
            details += f", {'at least' if choice == event else 'below'} the cut-off of {cutoff_words(outcome.cutoff)}"
        elif values[choice] < values.max():
            details += ", but of least expected cost"
        return f"{self._wording.classes[choice]} ({details})"

    def _number(self, number: float) -> str:
        return rounded_number(float(number), scale=math.sqrt(max(self._model.trees[0].impurity[0], 0)))

    def _cell_fields(self, position: int) -> dict[str, Any]:
        return {
            "column": self._model.schema.names[position],
            "value": plain_value(self._rows.value(self.row, position)),
            "unseen": self._rows.unseen_level(self.row, position) is not None,
        }

    def _cell(self, position: int) -> str:
        name, value = self._wording.columns[position], self._rows.value(self.row, position)
        if value is None:
            return f"{name} is missing"
        unit = " s" if self._model.schema.columns[position].is_duration else ""
        unseen = "" if self._rows.unseen_level(self.row, position) is None else " (unseen)"
        return f"{name} = {spelled(value)}{unit}{unseen}"


def plain_value(value: Any) -> Any:
    """As strict JSON, in which dates and infinity are text."""
    if isinstance(value, np.ndarray):
        return list(map(plain_value, value))
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else spelled(value)
