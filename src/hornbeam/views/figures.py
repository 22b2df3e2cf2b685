"""The figures that describe a node, worded once for text, rules, pictures and explanations.

The headline is what the model predicts at the node. Counts and rates beside it are of the real training rows.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from hornbeam.analysis.event import find_event
from hornbeam.language import joined, tr, tr_later, tr_plural, with_commas, with_semicolons
from hornbeam.model.outcome import Classes
from hornbeam.model.view import Node, TreeView, check_count
from hornbeam.views.pictures.lettering import grouped
from hornbeam.views.wording import Wording, exact_number, percentage, rounded_number, row_count, rows_text

# The labels of the criteria. One that is not listed here stays in English.
_IMPURITIES = (
    tr_later("impurity"),
    tr_later("gini"),
    tr_later("entropy"),
    tr_later("variance"),
    tr_later("absolute error"),
    tr_later("Poisson deviance"),
    tr_later("Gamma deviance"),
)

# All that a node's figures depend on. In a large tree most nodes are tiny, and have the same as many others.
figures_key = attrgetter("values", "rows", "counts", "mean", "spread", "weight")


class Figures:
    """The figures of one tree's nodes. `event` is the position of the class whose rate is shown, if there is one."""

    def __init__(self, view: TreeView, wording: Wording, decimals: int | None = None, positive: Any = None) -> None:
        if decimals is not None:
            check_count("decimals", decimals, 0)
        self._view = view
        self._wording = wording
        self._decimals = decimals
        self.event = find_event(view.model, positive)
        self.root = view.node(0)
        self._details: dict[tuple, str] = {}
        self.weighted = not np.allclose(view.tree.weight, view.rows, rtol=1e-9, atol=1e-9 * view.tree.weight[0])

    def number(self, value: float) -> str:
        """A value of the target."""
        return rounded_number(value, self._decimals, self.root.spread or 0)

    def answer(self, node: Node) -> str:
        """The class, or the number of each output."""
        return joined(map(self.number, node.values)) if node.choice is None else self._wording.classes[node.choice]

    def shown_class(self, node: Node) -> int | None:
        """The class whose figures are shown: the event, or failing that the node's answer."""
        return node.choice if self.event is None else self.event

    def probability(self, node: Node) -> str:
        """Such as "bad 23%". Without an event it is that of the node's answer, and is not named again."""
        probability = percentage(node.values[self.shown_class(node) or 0], self._decimals)
        return probability if self.event is None else f"{self._wording.chance_of(self.event)} {probability}"

    def real_figure(self, node: Node) -> str | None:
        """The real rows' own rate or mean, where weights have moved the prediction away from it."""
        shown = self.shown_class(node)
        if not (self.weighted and node.rows):
            return None
        if shown is not None and node.counts is not None:
            rate = percentage(node.counts[shown] / node.rows, self._decimals)
            is_same = rate == percentage(node.values[shown], self._decimals)
            return None if is_same else tr("real rate {rate}", rate=rate)
        if node.mean is None or self.number(node.mean) == self.number(node.values[0]):
            return None
        return tr("real mean {mean}", mean=self.number(node.mean))

    def rows(self, node: Node) -> str:
        """Such as "146 of 620 rows", or "620 rows" where there are no counts by class."""
        shown = self.shown_class(node)
        if shown is None or node.counts is None:
            return rows_text(node.rows)
        events = row_count(node.counts[shown])
        return tr_plural("{events} of {count} row", "{events} of {count} rows", node.rows, events=events)

    def weight(self, node: Node) -> list[str]:
        """The node's weight, unless each row weighed 1."""
        return (
            [tr("weight {weight}", weight=grouped(rounded_number(node.weight, self._decimals)))]
            if self.weighted
            else []
        )

    def details(self, node: Node) -> str:
        """What follows the answer in brackets, such as "bad 23%; 146 of 620 rows" or "sd 2.5, 40 rows"."""
        key = figures_key(node)
        if key not in self._details:
            self._details[key] = self._details_of(node)
        return self._details[key]

    def _details_of(self, node: Node) -> str:
        if not (node.rows or node.weight):
            return tr("no rows") if self.event is None else with_semicolons([self.probability(node), tr("no rows")])
        real = self.real_figure(node)
        facts = [] if real is None else [real]
        if node.spread is not None:
            facts.append(tr("sd {sd}", sd=rounded_number(node.spread, self._decimals)))
        of_rows = with_commas([*facts, self.rows(node), *self.weight(node)])
        if node.choice is None:
            return of_rows
        probability = self.probability(node)
        if real:
            probability = tr("{probability} predicted", probability=probability)
        return with_semicolons([probability, of_rows])

    def notes(self) -> Iterator[str]:
        """What a reader must know to understand the answers and the counts."""
        outcome = self._view.model.outcome
        if not isinstance(outcome, Classes):
            return
        if outcome.event is not None and outcome.cutoff is not None:
            if len(self._view.model.trees) > 1:
                sentence = tr_later("The answer is {event} where the forest's probability is at least {cutoff}.")
            else:
                sentence = tr_later("The answer is {event} where its probability is at least {cutoff}.")
            yield tr(sentence, event=self._wording.classes[outcome.event], cutoff=cutoff_words(outcome.cutoff))
        elif outcome.costs is not None:
            yield tr("The answer is the class of least expected cost.")
        if self.root.counts is None:
            yield tr("The model was saved by an earlier version, which did not count the real rows of each class.")
        elif self._is_smoothed():
            yield tr("The probabilities are the model's estimates, so they can differ from the rates in the counts.")

    def _is_smoothed(self) -> bool:
        """Whether something other than weights, such as AutoTree's smoothing, has moved the probabilities."""
        if (
            self.weighted
            or (counts := self._view.model.real_rows(self._view.model.trees.index(self._view.tree))) is None
        ):
            return False
        expected = self._view.tree.value * counts.sum(axis=1, keepdims=True)
        return not np.allclose(expected, counts, rtol=1e-3, atol=0)


def impurity_words(view: TreeView) -> str:
    """The name of the impurity that the tree was grown by."""
    name = view.impurity_name
    return tr(name) if name in _IMPURITIES else name


def with_details(text: str, details: str) -> str:
    """An answer or a condition, with its figures in brackets."""
    return tr("{text} ({details})", text=text, details=details)


def cutoff_words(cutoff: float) -> str:
    """A cut-off as a percentage of four digits."""
    return f"{exact_number(float(f'{100 * cutoff:.4g}'))}%"
