"""The scale of a picture's colours, and the legend and notes that explain the picture."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hornbeam.language import tr, tr_context, tr_plural
from hornbeam.model.view import Node, TreeView, Visit
from hornbeam.runtime.terminal import printable
from hornbeam.views.figures import Figures
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.lettering import bare, grouped, wrapped
from hornbeam.views.pictures.options import Options
from hornbeam.views.wording import Wording, percentage, tree_heading


class Scale(NamedTuple):
    """What the colours of one picture span: the event's probability, or a number. The bars of a number share it."""

    low: float
    high: float

    @classmethod
    def of(cls, nodes: list[Node], event: int | None) -> "Scale | None":
        """The scale for these nodes, or None if they are coloured by class or not at all."""
        if event is not None:  # A rare event would be pale everywhere on a scale that ran to 100%.
            highest = max(node.values[event] for node in nodes)
            step = 20 if highest > 0.05 else 100
            return cls(0, max(math.ceil(highest * step - 1e-9), 1) / step)
        if nodes[0].choice is not None or len(nodes[0].values) > 1:
            return None
        ends = [node.values[0] + sign * (node.spread or 0) for node in nodes for sign in (-1, 1)]
        return cls(min(ends), max(ends))

    def place(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0) if self.high > self.low else 0.5


class Legend(NamedTuple):
    """A colour for each class, or a scale."""

    heading: str
    classes: list[tuple[str, str]]  # label and colour
    ends: tuple[str, str] | None  # of the scale
    shade: Callable[[float], str] = colours.ramp  # the colour at a place on the scale


class Captions:
    """What stands below the pictures of one tree."""

    def __init__(self, view: TreeView, wording: Wording, figures: Figures, options: Options) -> None:
        self._view, self._wording, self._figures, self._options = view, wording, figures, options
        # The class that every node answers, as is usual for a rare event. One note then says it for all the cards.
        self.only_answer: int | None = None
        if figures.event is not None and options.legend:
            answers = set(view.model.decide(view.tree.value).tolist())
            self.only_answer = answers.pop() if len(answers) == 1 else None

    def legend(self, scale: Scale | None, class_colours: dict[int, str]) -> Legend | None:
        """None if the picture has no colours to explain."""
        event, names = self._figures.event, self._wording.classes
        unnamed = tr("class") if class_colours else tr_context("what a model of a number predicts", "value")
        target = printable(self._view.model.target or unnamed)
        if scale is not None and event is not None:
            if self._view.model.target:
                heading = tr("Predicted probability that {target} is {event}:", target=target, event=bare(names[event]))
            else:
                heading = tr("Predicted probability of {event}:", event=bare(names[event]))
            return Legend(heading, [], (percentage(scale.low), percentage(scale.high)), colours.event_shade)
        heading = tr("{target}:", target=target)
        if scale is not None:
            low, high = (grouped(self._figures.number(end)) for end in scale)
            return Legend(heading, [], (low, high))
        if not class_colours:
            return None
        classes = [(bare(names[position]), colour) for position, colour in class_colours.items()]
        if others := len(names) - len(classes):
            classes.append((tr_plural("{count} rarer class", "{count} rarer classes", others), colours.OTHER))
        return Legend(heading, classes, None)

    def sentences(self, visits: list[Visit], lit: frozenset[int]) -> Iterator[str]:
        """What part of the model a picture of these nodes shows, and how to read it."""
        start, figures = visits[0].node, self._figures
        yield from self._extent(visits)
        if lit:
            yield tr("The dark line is the row's path.") if start.index in lit else tr("The row passes elsewhere.")
        if self._options.legend and len(visits) > 1:
            yield tr("Edge width shows rows.")
        if self._options.legend and start.spread is not None:
            yield tr("Bars show the prediction ± one standard deviation, on the legend's scale.")
        if self._options.legend and figures.event is not None and start.counts is not None:
            event = self._wording.classes[figures.event]
            yield tr("Counts are the training rows of class {event}, out of all that reach the node.", event=event)
        if any(figures.real_figure(visit.node) for visit in visits):
            yield tr("A card's first figure is predicted. Weights or draws have moved it from the real one.")
        if self.only_answer is not None:
            yield tr("Every leaf predicts {label}.", label=self._wording.classes[self.only_answer])
        yield from figures.notes()

    def _extent(self, visits: list[Visit]) -> Iterator[str]:
        view, start = self._view, visits[0].node
        if len(view.model.trees) > 1:
            yield tree_heading(self._options.tree, len(view.model.trees))
        if start.index:
            parent = view.node(int(view.tree.parent[start.index]))
            condition = next(branch.condition for branch in parent.branches if branch.child == start.index)
            words = " ".join(wrapped(self._wording.condition(condition), 1, 60, 2))
            yield tr("The subtree of node {node}, whose last test was {condition}.", node=start.index, condition=words)
        total = view.count_leaves(start.index)
        folded = total - sum(not visit.node.branches for visit in visits)
        if folded == total:
            yield tr("All {total} leaves are folded into the stacked cards.", total=f"{total:,}")
        elif folded:
            yield tr(
                "{count} of {total} leaves are folded into the stacked cards.", count=f"{folded:,}", total=f"{total:,}"
            )
