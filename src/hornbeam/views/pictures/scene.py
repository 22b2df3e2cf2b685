"""A diagram as boxes, curves and text at fixed places, in pixels from the top left."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hornbeam.views.pictures import colours
from hornbeam.views.pictures.diagram import Card, Diagram, Legend, Line
from hornbeam.views.pictures.layout import centres
from hornbeam.views.pictures.lettering import paragraph, text_width, wrapped

_MARGIN, _GAP, _PADDING, _LEADING = 18, 12, 6, 1.3
_BAR_WIDTH, _BAR_HEIGHT, _STACK = 64, 6, 3
_KEY_SIZE, _NOTE_SIZE, _TITLE_SIZE = 13, 11.5, 19
_SHADES, _SHADE_WIDTH = 24, 5
_NARROWEST, _WIDEST_NOTE = 420, 1300

Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle, placed by its top left corner."""

    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str | None = None
    thickness: float = 1
    radius: float = 0


class Text(NamedTuple):
    """A line of text, placed by its middle or its start."""

    x: float
    y: float  # the baseline
    line: Line
    centred: bool = True


class Edge(NamedTuple):
    """Straight to the second point, a cubic curve to the fifth, and straight to the sixth."""

    node: int | None
    points: tuple[Point, ...]
    colour: str
    thickness: float


class Group(NamedTuple):
    """A card and the answer that leads to it; or, with no card, the title, legend and notes."""

    card: Card | None
    boxes: list[Box]
    texts: list[Text]


@dataclass(frozen=True)
class Scene:
    """A picture that is ready to draw. Edges are drawn first."""

    width: float
    height: float
    edges: list[Edge]
    groups: list[Group]
    label: str  # what a screen reader calls the picture

    def texts(self) -> Iterator[Text]:
        """Every line of text in the picture."""
        return (text for group in self.groups for text in group.texts)


def scene_of(diagram: Diagram) -> Scene:
    """Lay out the tree, with the title above it and the legend and notes below."""
    placed = _Placement(diagram)
    width = max(placed.width, _NARROWEST)
    frame = Group(None, [], [])
    top: float = _MARGIN
    if diagram.title:
        lines = [Line(text, _TITLE_SIZE, colours.INK) for text in wrapped(diagram.title, _TITLE_SIZE, width)]
        frame.texts.extend(_stacked(lines, _MARGIN + width / 2, top))
        top += _size(lines)[1] + 14
    placed.origin = _MARGIN + (width - placed.width) / 2, top
    bottom = top + placed.height + (16 if diagram.legend or diagram.notes else 0)
    if diagram.legend:
        bottom = _add_legend(frame, diagram.legend, bottom, width) + 4
    for note in diagram.notes:
        lines = [
            Line(text, _NOTE_SIZE, colours.FAINT_INK) for text in paragraph(note, _NOTE_SIZE, min(width, _WIDEST_NOTE))
        ]
        frame.texts.extend(_stacked(lines, _MARGIN, bottom, centred=False))
        bottom += _size(lines)[1] + 2
    places = range(len(diagram.cards))
    edges = sorted(map(placed.edge, places[1:]), key=lambda edge: edge.colour == colours.LIT)
    return Scene(width + 2 * _MARGIN, bottom + _MARGIN, edges, [*map(placed.group, places), frame], diagram.label)


class _Placement:
    """Works in distances along a level and across the levels, so that rotating only swaps the two.

    Each level has a band of answers and a band of cards. Edges bend only between levels, and so cross no text.
    """

    def __init__(self, diagram: Diagram) -> None:
        self._cards, self._rotate, self._radius = diagram.cards, diagram.rotate, 7 if diagram.rounded else 0
        cards = self._cards
        self.origin: Point = 0, 0
        self._sizes = [self._turned(*_card_size(card)) for card in cards]
        self._answers = [self._turned(*_answer_size(card)) for card in cards]
        breadths = [
            max(size[0] + 2 * _stack_depth(card), answer[0])
            for card, size, answer in zip(cards, self._sizes, self._answers, strict=True)
        ]
        self._along = centres([card.parent for card in cards], breadths, _GAP)
        n_levels = max(card.depth for card in cards) + 1
        reaches, answer_bands, card_bands = ([0.0] * n_levels for _ in range(3))
        for place, card in enumerate(cards):
            level = card.depth
            reaches[level] = max(reaches[level], abs(self._along[place] - self._along[max(card.parent, 0)]))
            answer_bands[level] = max(answer_bands[level], self._answers[place][1])
            card_bands[level] = max(card_bands[level], self._sizes[place][1] + _stack_depth(card))
        self._bends: list[Point] = []
        self._starts: list[float] = []
        across = 0.0
        for level in range(n_levels):
            bend = min(24 + 0.06 * reaches[level], 110) if level else 0
            self._bends.append((across, across + bend))
            self._starts.append(across + bend + answer_bands[level])
            across = self._starts[-1] + card_bands[level]
        along = max(centre + breadth / 2 for centre, breadth in zip(self._along, breadths, strict=True))
        self.width, self.height = self._turned(along, across)

    def edge(self, place: int) -> Edge:
        card = self._cards[place]
        source, target = self._along[card.parent], self._along[place]
        first, last = self._bends[card.depth]
        leaves = self._starts[card.depth - 1] + self._sizes[card.parent][1] - 2
        arrives = self._starts[card.depth] - self._answers[place][1]
        middle = (first + last) / 2
        points = (
            (source, leaves),
            (source, first),
            (source, middle),
            (target, middle),
            (target, last),
            (target, arrives),
        )
        colour = colours.LIT if card.lit else colours.EDGE
        thickness = max(card.thickness, 2.5) if card.lit else card.thickness
        return Edge(card.node, tuple(self._point(*point) for point in points), colour, thickness)

    def group(self, place: int) -> Group:
        card, along = self._cards[place], self._along[place]
        size, answer, start = self._sizes[place], self._answers[place], self._starts[card.depth]
        x, y = self._point(along - size[0] / 2, start)
        width, height = self._turned(*size)
        body = Box(x, y, width, height, card.fill, card.outline, 1.2, self._radius)
        boxes = [body._replace(x=x + step, y=y + step) for step in (2 * _STACK, _STACK) if card.folded]
        boxes.append(body._replace(outline=colours.LIT, thickness=2.4) if card.lit else body)
        left, top = x + (width - _BAR_WIDTH) / 2, y + height - _PADDING - _BAR_HEIGHT - 1
        boxes += (
            Box(left + span.start * _BAR_WIDTH, top, (span.stop - span.start) * _BAR_WIDTH, _BAR_HEIGHT, span.colour)
            for span in card.bar
        )
        if card.mark is not None:
            boxes.append(Box(left + card.mark * _BAR_WIDTH - 1, top - 2, 2, _BAR_HEIGHT + 4, colours.INK))
        middle, centre = self._point(along, start - answer[1] / 2)
        texts = [
            *_stacked(card.answer, middle, centre - _size(card.answer)[1] / 2),
            *_stacked(card.lines, x + width / 2, y + _PADDING - 1),
        ]
        return Group(card, boxes, texts)

    def _turned(self, one: float, other: float) -> Point:
        return (other, one) if self._rotate else (one, other)

    def _point(self, along: float, across: float) -> Point:
        x, y = self._turned(along, across)
        return self.origin[0] + x, self.origin[1] + y


def _size(lines: list[Line]) -> Point:
    width = max((text_width(line.text, line.size) for line in lines), default=0)
    return width, _LEADING * sum(line.size for line in lines)


def _card_size(card: Card) -> Point:
    width, height = _size(card.lines)
    return max(width, _BAR_WIDTH + 4) + 2 * _PADDING, height + 2 * _PADDING + (_BAR_HEIGHT + 3 if card.bar else 0)


def _stack_depth(card: Card) -> float:
    """How far the cards behind a folded one stick out."""
    return 2 * _STACK if card.folded else 0


def _answer_size(card: Card) -> Point:
    width, height = _size(card.answer)
    return (width + 6, height + 5) if card.answer else (0, 0)


def _stacked(lines: list[Line], x: float, top: float, centred: bool = True) -> Iterator[Text]:
    for line in lines:
        yield Text(x, top + line.size, line, centred)
        top += _LEADING * line.size


def _add_legend(frame: Group, legend: Legend, top: float, width: float) -> float:
    """Entries flow from left to right, and wrap. Gives the legend's bottom."""
    x: float = _MARGIN
    row = 1.6 * _KEY_SIZE

    def add(words: str, swatches: list[str], swatch_width: float = 12, after: float = 14) -> None:
        nonlocal x, top
        indent = len(swatches) * swatch_width + 5 if swatches else 0
        lines = [Line(text, _KEY_SIZE, colours.INK) for text in wrapped(words, _KEY_SIZE, width - indent, 2)]
        needed, height = _size(lines)
        if x > _MARGIN and (x + indent + needed > _MARGIN + width or len(lines) > 1):
            x, top = _MARGIN, top + row
        for at, colour in enumerate(swatches):
            frame.boxes.append(Box(x + at * swatch_width, top + 2.5, swatch_width + 0.5, 12, colour))
        frame.texts.extend(_stacked(lines, x + indent, top, centred=False))
        x, top = x + indent + needed + after, top + height - _LEADING * _KEY_SIZE

    add(legend.heading, [], after=8)
    for label, colour in legend.classes:
        add(label, [colour])
    if legend.ends:
        low, high = legend.ends
        shades = [legend.shade(step / (_SHADES - 1)) for step in range(_SHADES)]
        if x + text_width(f"{low}  {high}", _KEY_SIZE) + _SHADES * _SHADE_WIDTH > _MARGIN + width:
            x, top = _MARGIN, top + row  # The scale stays on one line with both of its ends.
        add(low, [], after=2)
        add(high, shades, _SHADE_WIDTH)
    return top + row
