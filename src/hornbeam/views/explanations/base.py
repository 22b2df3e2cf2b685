"""What the explanations of trees and forests share: the answer, and the row's own values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam.analysis.event import find_event
from hornbeam.analysis.explaining.explanation import Rows
from hornbeam.language import current_language, in_language, joined, tr, tr_later
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.view import TreeView
from hornbeam.views.figures import cutoff_words, with_details
from hornbeam.views.wording import Wording, in_seconds, percentage, rounded_number, spelled


class Subject:
    """A model and some rows, with what all their explanations share. They keep the language that is current now."""

    def __init__(self, model: Model, rows: Rows) -> None:
        self.model = model
        self.rows = rows
        self.language = current_language()
        self.wording = Wording(model)
        self.event = find_event(model)
        self.views = [TreeView(model, number) for number in range(len(model.trees))]
        # It sets the digits of a number, as in the tree's text.
        self.spread = self.views[0].node(0).spread or 0


class Explanation(ABC):
    """One row's answer and its reasons. It prints as text.

    Attributes
    ----------
    row : int
        The row's position in the table, counting from 0.
    prediction : label, float or ndarray
        What `predict` gives for the row.
    """

    def __init__(self, subject: Subject, row: int) -> None:
        model = subject.model
        self._model = model
        self._wording = subject.wording
        self._rows = subject.rows
        self._views = subject.views
        self._event = subject.event
        self._spread = subject.spread
        self._language = subject.language
        self._cells = subject.rows.encoded(row)
        values = model.predictor.values(self._cells[:, None])
        self._values = values[0]
        self._choice = 0 if model.classes is None else int(model.decide(values)[0])
        self.row = row
        self.prediction = model.answers(values)[0]

    def to_dict(self) -> dict[str, Any]:
        """All of the explanation as strict JSON, in which dates and infinity are text."""
        with in_language(self._language):
            return {"row": self.row, **self._answer_fields(self._values), **self._fields()}

    def __repr__(self) -> str:
        with in_language(self._language):
            target, answer = self._model.target, self._answer(self._values)
            if target is None:
                heading = tr("Prediction: {answer}", answer=answer)
            else:
                heading = tr("Prediction for {target}: {answer}", target=spelled(target), answer=answer)
            return "\n".join([heading, "", *self._lines()])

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
            return joined(map(self._number, values))
        choice = int(outcome.decide(values[None])[0])
        if event is None:
            details = percentage(values[choice])
        else:
            details = f"{self._wording.chance_of(event)} {percentage(values[event])}"
        if outcome.cutoff is not None:
            if choice == event:
                template = tr_later("{probability}, at least the cut-off of {cutoff}")
            else:
                template = tr_later("{probability}, below the cut-off of {cutoff}")
            details = tr(template, probability=details, cutoff=cutoff_words(outcome.cutoff))
        elif values[choice] < values.max():
            details = tr("{probability}, but of least expected cost", probability=details)
        return with_details(self._wording.classes[choice], details)

    def _number(self, number: float) -> str:
        return rounded_number(float(number), scale=self._spread)

    def _cell_fields(self, position: int) -> dict[str, Any]:
        return {
            "column": self._model.schema.names[position],
            "value": plain_value(self._rows.value(self.row, position)),
            "unseen": self._rows.unseen_level(self.row, position) is not None,
        }

    def _cell(self, position: int) -> str:
        name, value = self._wording.columns[position], self._rows.value(self.row, position)
        if value is None:
            return f"{name} {tr('is missing')}"
        is_duration = self._model.schema.columns[position].is_duration
        text = f"{name} = {in_seconds(spelled(value)) if is_duration else spelled(value)}"
        is_unseen = self._rows.unseen_level(self.row, position) is not None
        return with_details(text, tr("unseen")) if is_unseen else text


def plain_value(value: Any) -> Any:
    """As strict JSON, in which dates and infinity are text."""
    if isinstance(value, np.ndarray):
        return list(map(plain_value, value))
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else spelled(value)
