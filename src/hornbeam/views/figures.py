"""The figures that describe a node, worded once for text, rules, pictures and explanations.

The headline is what the model predicts at the node. Counts and rates beside it are of the real training rows.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam.analysis.event import find_event
from hornbeam.model.outcome import Classes
from hornbeam.model.view import Node, TreeView, check_count
from hornbeam.views.wording import Wording, counted, exact_number, percentage, rounded_number, row_count


class Figures:
    def __init__(self, view: TreeView, wording: Wording, decimals: int | None = None, positive: Any = None) -> None:
        if decimals is not None:
            check_count("decimals", decimals, 0)
        self._view, self._wording, self._decimals = view, wording, decimals
        self.event = find_event(view.model, positive)
        self.root = view.node(0)
        self.weighted = not np.allclose(view.tree.weight, view.rows, rtol=1e-9, atol=0)

    def number(self, value: float) -> str:
        """A value of the target."""
        return rounded_number(value, self._decimals, self.root.spread or 0)

    def answer(self, node: Node) -> str:
        """The class, or the number of each output."""
        return ", ".join(map(self.number, node.values)) if node.choice is None else self._wording.classes[node.choice]

    def focus(self, node: Node) -> int | None:
        """The class whose figures are shown: the event, or failing that the node's answer."""
        return node.choice if self.event is None else self.event

    def probability(self, node: Node) -> str:
        """Such as "bad 23%". Without an event it is that of the node's answer, and is not named again."""
        probability = percentage(node.values[self.focus(node) or 0], self._decimals)
        return probability if self.event is None else f"{self._wording.chance_of(self.event)} {probability}"

    def real_figure(self, node: Node) -> str | None:
        """The real rows' own rate or mean, where weights have moved the prediction away from it."""
        focus = self.focus(node)
        if not (self.weighted and node.rows):
            return None
        if focus is not None and node.counts is not None:
            rate = percentage(node.counts[focus] / node.rows, self._decimals)
            return None if rate == percentage(node.values[focus], self._decimals) else f"real rate {rate}"
        if node.mean is None or self.number(node.mean) == self.number(node.values[0]):
            return None
        return f"real mean {self.number(node.mean)}"

    def rows(self, node: Node) -> str:
        """Such as "146 of 620 rows", or "620 rows" where there are no counts by class."""
        focus, rows = self.focus(node), counted(node.rows, "row", "rows")
        return rows if focus is None or node.counts is None else f"{row_count(node.counts[focus])} of {rows}"

    def weight(self, node: Node) -> list[str]:
        return [f"weight {rounded_number(node.weight, self._decimals)}"] if self.weighted else []

    def details(self, node: Node) -> str:
        """What follows the answer in brackets, such as "bad 23%; 146 of 620 rows" or "sd 2.5, 40 rows"."""
        if not (node.rows or node.weight):
            return "no rows" if self.event is None else f"{self.probability(node)}; no rows"
        real = self.real_figure(node)
        facts = [] if real is None else [real]
        if node.spread is not None:
            facts.append(f"sd {rounded_number(node.spread, self._decimals)}")
        of_rows = ", ".join([*facts, self.rows(node), *self.weight(node)])
        if node.choice is None:
            return of_rows
        return f"{self.probability(node)}{' predicted' if real else ''}; {of_rows}"

    def notes(self) -> Iterator[str]:
        """What a reader must know to understand the answers and the counts."""
        outcome = self._view.model.outcome
        if not isinstance(outcome, Classes):
            return
        if outcome.event is not None and outcome.cutoff is not None:
            event = self._wording.classes[outcome.event]
            whose = "the forest's" if len(self._view.model.trees) > 1 else "its"
            yield f"The answer is {event} where {whose} probability is at least {cutoff_words(outcome.cutoff)}."
        elif outcome.costs is not None:
            yield "The answer is the class of least expected cost."
        if self.root.counts is None:
            yield "The model was saved by an earlier version, which did not count the real rows of each class."


def cutoff_words(cutoff: float) -> str:
    return f"{exact_number(float(f'{100 * cutoff:.4g}'))}%"
