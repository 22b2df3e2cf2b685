"""A diagram in Graphviz's language, which does its own layout."""

from collections.abc import Iterator
from functools import lru_cache

from hornbeam.views.pictures import colours
from hornbeam.views.pictures.diagram import Card, Diagram, Line, Span
from hornbeam.views.pictures.lettering import paragraph
from hornbeam.views.pictures.svg import xml_text

_BAR_WIDTH = 64
_TABLE = '<table border="0" cellspacing="0" cellpadding="{}">{}</table>'


def dot_of(diagram: Diagram, *, leaves_parallel: bool, special_characters: bool, fontname: str) -> str:
    """The diagram as DOT text. The options are those of `export_graphviz`."""
    font = 'fontname="{}"'.format(fontname.replace("\\", "").replace('"', ""))
    style = "filled,rounded" if diagram.rounded else "filled"
    statements = [
        f"graph [{font}, ordering=out, nodesep=0.2, ranksep=0.3, rankdir={'LR' if diagram.rotate else 'TB'}]",
        f'node [{font}, shape=box, style="{style}", margin="0.08,0.04"]',
        f"edge [{font}, arrowhead=none]",
    ]
    names = ["rest" if card.node is None else str(card.node) for card in diagram.cards]
    for name, card in zip(names, diagram.cards, strict=True):
        statements.append(f"{name} [{_node(card)}]")
        if card.parent >= 0:
            statements.append(f"{names[card.parent]} -> {name} [{_edge(card, special_characters)}]")
    if leaves_parallel:
        ends = (name for name, card in zip(names, diagram.cards, strict=True) if card.is_end)
        statements.append(f"{{rank=same; {'; '.join(ends)}}}")
    if caption := "".join(_caption(diagram)):
        statements.append(f"graph [labeljust=l, label=<{_TABLE.format(1, caption)}>]")
    return "digraph Tree {\n" + "".join(f"  {statement};\n" for statement in statements) + "}\n"


def _node(card: Card) -> str:
    rows = "".join(map(_row, card.lines))
    if card.bar:
        rows += f"<tr><td>{_bar(card)}</td></tr>"
    outline = f'color="{colours.LIT}", penwidth=2.4' if card.lit else f'color="{card.outline}"'
    stacked = ", peripheries=2" if card.folded else ""
    return f'label=<{_TABLE.format(1, rows)}>, fillcolor="{card.fill}", {outline}{stacked}'


def _edge(card: Card, special_characters: bool) -> str:
    lines = card.answer
    if not special_characters and lines[0].text.startswith("≤ "):
        lines = [lines[0]._replace(text=f"<={lines[0].text[1:]}"), *lines[1:]]
    label = _TABLE.format(1, "".join(map(_row, lines)))
    return f'label=<{label}>, color="{colours.LIT if card.lit else colours.EDGE}", penwidth={card.thickness:.1f}'


def _bar(card: Card) -> str:
    spans = card.bar
    if card.mark is not None:  # Cells cannot overlap, so the track is drawn on each side of the spread.
        track, spread = spans
        start = min(spread.start, 1 - 2 / _BAR_WIDTH)
        stop = max(spread.stop, start + 2 / _BAR_WIDTH)
        spans = [track._replace(stop=start), Span(start, stop, spread.colour), track._replace(start=stop)]
    widths = [round(span.stop * _BAR_WIDTH) - round(span.start * _BAR_WIDTH) for span in spans]
    cells = "".join(_swatch(span.colour, width) for span, width in zip(spans, widths, strict=True) if width)
    return _TABLE.format(0, f"<tr>{cells}</tr>").replace(
        "<table", f'<table fixedsize="true" width="{_BAR_WIDTH}" height="6"'
    )


def _caption(diagram: Diagram) -> Iterator[str]:
    if diagram.title:
        yield _row(Line(diagram.title, 19, colours.INK), "left")
    if legend := diagram.legend:
        parts = [(f"{legend.heading} ", colours.INK)]
        for label, colour in legend.classes:
            parts += ("  ■ ", colour), (label, colours.INK)
        if legend.ends:
            ramp = (("■", legend.shade(step / 7)) for step in range(8))
            parts += (f"{legend.ends[0]} ", colours.INK), *ramp, (f" {legend.ends[1]}", colours.INK)
        yield f'<tr><td align="left">{"".join(_text(Line(text, 13, colour)) for text, colour in parts)}</td></tr>'
    for note in diagram.notes:
        yield from (_row(Line(text, 11.5, colours.FAINT_INK), "left") for text in paragraph(note, 11.5, 600))


def _swatch(colour: str, width: int) -> str:
    return f'<td bgcolor="{colour}" width="{width}" height="6" fixedsize="true"></td>'


@lru_cache(maxsize=1024)  # Most cards repeat the names and figures of others.
def _row(line: Line, align: str = "center") -> str:
    return f'<tr><td align="{align}">{_text(line)}</td></tr>'


def _text(line: Line) -> str:
    # Graphviz expands \N and its like even here, and one backslash escapes another.
    text = xml_text(line.text).replace("\\", "\\\\") or " "
    return f'<font point-size="{line.size:.0f}" color="{line.colour}">{text}</font>'
