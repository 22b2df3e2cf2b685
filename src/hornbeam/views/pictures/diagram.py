"""What a picture shows, in words, colours and shares. Every format draws this."""

from dataclasses import dataclass
from typing import NamedTuple

from hornbeam.language import as_paragraph, in_language, tr, with_semicolons
from hornbeam.model.model import model_of
from hornbeam.model.view import Node, TreeView, Visit
from hornbeam.runtime.terminal import printable
from hornbeam.views.fallbacks import fallbacks_of
from hornbeam.views.figures import Figures, impurity_words
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.content.answers import ANSWER_SIZE, Answers
from hornbeam.views.pictures.content.captions import Captions, Legend, Scale
from hornbeam.views.pictures.content.selection import nodes_passed, select
from hornbeam.views.pictures.lettering import bare, grouped, wrapped
from hornbeam.views.pictures.options import Options
from hornbeam.views.wording import Wording, percentage, rounded_number, row_count, rows_text

_HEADING_SIZE, _DETAIL_SIZE = 15, 11.5
_HEADING_WIDTH, _HEADING_LINES = 200, 4
_THINNEST, _THICKEST = 1.2, 13.0


class Line(NamedTuple):
    """A line of text. Its size is in pixels."""

    text: str
    size: float
    colour: str


class Span(NamedTuple):
    """A stretch of a card's bar, which runs from 0 to 1."""

    start: float
    stop: float
    colour: str


class Card(NamedTuple):
    """A node, with the edge that leads to it."""

    node: int | None  # None for the card that stands for branches left out
    parent: int  # a position among the cards; -1 for the first
    depth: int
    answer: list[Line]  # on the edge
    thickness: float  # of the edge
    lines: list[Line]
    bar: list[Span]
    mark: float | None  # the mean's place on the bar
    fill: str
    outline: str
    is_end: bool
    folded: bool
    lit: bool
    whole_text: str  # with nothing wrapped or left out


@dataclass(frozen=True)
class Diagram:
    """All that a picture shows, before it is laid out."""

    cards: list[Card]  # each before its subtree
    title: str | None
    legend: Legend | None
    notes: list[str]
    rotate: bool
    rounded: bool
    label: str  # what a screen reader calls the picture


class Describer:
    """Describes parts of one tree, with the same colour for a class in each."""

    def __init__(self, fitted: object, options: Options) -> None:
        model = model_of(fitted)
        self.view = TreeView(model, options.tree)
        with in_language(options.language):
            self.wording = Wording(model, options.feature_names, options.class_names)
        self.figures = Figures(self.view, self.wording, options.precision, options.positive)
        self._captions = Captions(self.view, self.wording, self.figures, options)
        self._root, self._event = self.figures.root, self.figures.event
        self._options, self._lit = options, nodes_passed(self.view, options.row)
        self.colours = {} if model.classes is None else colours.class_colours(self._root.values, self._event)

    def diagram(self, part: Options | None = None) -> Diagram:
        """`part` may differ from the describer's options in `node`, `max_depth` and `max_leaves`."""
        with in_language(self._options.language):
            return self._diagram(part or self._options)

    def _diagram(self, options: Options) -> Diagram:
        visits, left_out = select(self.view, options, self._lit)
        opened = (visit.node for visit in visits if visit.node.branches and not visit.folded)
        answers = Answers(self.wording, fallbacks_of(opened, weighted=self.figures.weighted))
        start = visits[0].node
        scale = Scale.of([visit.node for visit in visits], self._event)
        places = {visit.node.index: place for place, visit in enumerate(visits)}
        cards = [
            self._card(visit, places[visit.parent.index] if visit.parent else -1, start, answers, scale)
            for visit in visits
        ]
        if left_out:
            cards.append(self._rest(start, left_out))
        caption = as_paragraph(self._captions.sentences(visits, self._lit))
        notes = [note for note in (caption, *answers.notes()) if note]
        title = None if options.title is None else printable(options.title)
        legend = self._captions.legend(scale, self.colours) if options.legend else None
        return Diagram(cards, title, legend, notes, options.rotate, options.rounded, tr("A decision tree"))

    def number(self, value: float) -> str:
        """A value of the target."""
        return grouped(self.figures.number(value))

    def _card(self, visit: Visit, parent: int, start: Node, answers: Answers, scale: Scale | None) -> Card:
        node, is_end = visit.node, visit.folded or not visit.node.branches
        heading = self._headline(node) if is_end else bare(self.wording.columns[node.branches[0].condition.position])
        details = self._details(visit, is_end)
        if visit.folded:
            details.append(tr("+ {count} leaves", count=f"{self.view.count_leaves(node.index):,}"))
        elif not is_end:
            details += answers.remarks(node)
        answer, whole = [], [heading, *details]
        if visit.parent:
            extras = answers.extras(visit.parent, visit.branch)
            answer = [Line(text, ANSWER_SIZE, colours.INK) for text in answers.lines(visit.parent, visit.branch)]
            answer += [Line(text, _DETAIL_SIZE, colours.FAINT_INK) for text in extras]
            whole.insert(0, answers.sentence(visit.parent, visit.branch))
        ink = colours.INK if node.weight else colours.FAINT_INK
        lines = [
            Line(text, _HEADING_SIZE, ink) for text in wrapped(heading, _HEADING_SIZE, _HEADING_WIDTH, _HEADING_LINES)
        ]
        faint = colours.FAINT_INK if self._event is None else ink  # Grey cannot be read on the event's colour.
        for detail in details:
            lines += (Line(text, _DETAIL_SIZE, faint) for text in wrapped(detail, _DETAIL_SIZE, 170, 4))
        fill, outline = self._paint(node, scale, is_end)
        return Card(
            node=node.index,
            parent=parent,
            depth=visit.depth,
            answer=answer,
            thickness=_thickness(node.rows, start),
            lines=lines,
            bar=self._bar(node, scale) if node.weight else [],
            mark=scale.place(node.values[0]) if scale and node.weight and node.spread is not None else None,
            fill=fill if self._options.filled else colours.PAPER,
            outline=outline,
            is_end=is_end,
            folded=visit.folded,
            lit=node.index in self._lit,
            whole_text="\n".join(whole),
        )

    def _rest(self, start: Node, left_out: list[int]) -> Card:
        branches = [start.branches[at] for at in left_out]
        rows = sum(branch.rows for branch in branches)
        texts = tr("{count} more branches", count=f"{len(branches):,}"), rows_text(rows)
        return Card(
            node=None,
            parent=0,
            depth=1,
            answer=[Line("…", ANSWER_SIZE, colours.INK)],
            thickness=_thickness(rows, start),
            lines=[Line(text, _DETAIL_SIZE, colours.FAINT_INK) for text in texts],
            bar=[],
            mark=None,
            fill=colours.PAPER,
            outline=colours.OUTLINE,
            is_end=True,
            folded=True,
            lit=any(branch.child in self._lit for branch in branches),
            whole_text="\n".join(texts),
        )

    def _headline(self, node: Node) -> str:
        if node.choice is None:
            return with_semicolons(map(self.number, node.values))
        return bare(self.wording.classes[node.choice]) if self._event is None else self._probability(node)

    def _probability(self, node: Node) -> str:
        probability = self.figures.probability(node)
        if self._event is None:
            return probability
        name = self.wording.classes[self._event]
        return probability.replace(name, bare(name), 1)

    def _details(self, visit: Visit, is_end: bool) -> list[str]:
        node, options, figures = visit.node, self._options, self.figures
        named = options.label == "all" or (options.label == "root" and not visit.parent)
        has_figures = is_end or self._event is not None
        details = []
        if node.choice is not None and has_figures and node.weight and not (is_end and self._event is not None):
            details.append(self._probability(node))
        if has_figures and (real := figures.real_figure(node)):
            details.append(grouped(real))
        if is_end and node.weight and node.spread is not None:
            details.append(f"± {grouped(rounded_number(node.spread, options.precision))}")
        if not (node.rows or node.weight):
            details.append(tr("no rows"))
        elif options.proportion:
            share = percentage(node.rows / self._root.rows, options.precision)
            details.append(tr("{share} of rows", share=share) if named else share)
        elif named:
            details.append(figures.rows(node) if has_figures else rows_text(node.rows))
        else:
            details.append(row_count(node.rows))
        if node.weight and not options.proportion:
            details += figures.weight(node)
        if is_end and node.choice is not None and self._event is not None and self._captions.only_answer is None:
            details.append(tr("predicts {label}", label=bare(self.wording.classes[node.choice])))
        if options.impurity:
            name = f"{impurity_words(self.view)} " if named else ""
            details.append(name + grouped(rounded_number(node.impurity, options.precision)))
        if options.node_ids:
            details.append(tr("node {node}", node=node.index) if named else f"#{node.index}")
        return details

    def _paint(self, node: Node, scale: Scale | None, is_end: bool) -> tuple[str, str]:
        """The fill and the outline."""
        if self._event is not None and scale is not None:
            outline = colours.EVENT_INK if is_end and node.choice == self._event else colours.OUTLINE
            return colours.event_shade(scale.place(node.values[self._event])), outline
        if not (is_end and node.weight):
            return colours.PAPER, colours.OUTLINE
        if node.choice is not None:
            colour = self.colours.get(node.choice, colours.OTHER)
            return colours.mixed(colours.PAPER, colour, 0.18), colour
        if scale is None:
            return colours.TRACK, colours.OUTLINE
        fill = colours.ramp(scale.place(node.values[0]))
        return colours.mixed(colours.PAPER, fill, 0.75), colours.mixed(fill, colours.INK, 0.35)

    def _bar(self, node: Node, scale: Scale | None) -> list[Span]:
        if self._event is not None:
            return []  # The card's shade tells the probability.
        if scale is not None and node.spread is not None:
            low, high = (scale.place(node.values[0] + sign * node.spread) for sign in (-1, 1))
            return [Span(0, 1, colours.TRACK), Span(low, high, colours.FAINT_INK)]
        spans, start = [], 0.0
        for position, colour in self.colours.items():
            if share := node.values[position]:
                spans.append(Span(start, start + share, colour))
                start += share
        if self.colours and start < 1 - 1e-9:
            spans.append(Span(start, 1, colours.OTHER))
        return spans


def _thickness(rows: float, start: Node) -> float:
    return _THINNEST + (_THICKEST - _THINNEST) * min(rows / (start.rows or 1), 1)


def diagram_of(fitted: object, options: Options) -> Diagram:
    """The diagram of a fitted tree."""
    return Describer(fitted, options).diagram()
