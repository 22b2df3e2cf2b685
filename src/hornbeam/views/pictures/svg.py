"""A scene as SVG. It has no style sheet, script or id, so that any number of them can share a page."""

import re
from html import escape
from typing import Any

from hornbeam.views.pictures.colours import PAPER
from hornbeam.views.pictures.diagram import diagram_of
from hornbeam.views.pictures.options import Options
from hornbeam.views.pictures.scene import Box, Edge, Group, Scene, Text, scene_of

FONT_FAMILIES = (
    "Arial, Helvetica, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', 'Noto Sans SC', "
    "sans-serif"
)
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def export_svg(decision_tree: object, **options: Any) -> str:
    """Draw a fitted tree, and give the text of an SVG file.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    **options
        Those under "Other Parameters". Every kind of picture takes them.

    Returns
    -------
    str

    Other Parameters
    ----------------
    max_leaves : int or None, default="auto"
        Fold the least telling subtrees, until the picture has at most this many ends. None draws every leaf. By
        default, and without `max_depth`, a tree of more than 24 leaves is folded to 16.
    max_depth : int, default=None
        Show this many tests on a path, and fold what lies below.
    node : int, default=0
        Draw only the subtree of the node with this number.
    node_ids : bool, default=False
        Show each node's number.
    tree : int, default=0
        Which tree of a forest.
    row : dict, list or table of one row, default=None
        Light up the path that this row takes.
    positive : label, default=None
        The event class, whose probability shades every node. By default it is the model's own, or the usual one of
        two classes.
    feature_names, class_names : list or dict, default=None
        Other names for the columns and classes, in the model's order or as a mapping from the old names.
    title : str, default=None
        A heading.
    legend : bool, default=True
        Whether to explain the colours.
    rotate : bool, default=False
        Grow from left to right, which suits tests with many branches.
    label : {"all", "root", "none"}, default="all"
        Which nodes name their figures.
    filled, rounded : bool, default=True
        Whether cards are coloured, and whether their corners are round.
    impurity : bool, default=False
        Show each node's impurity.
    proportion : bool, default=False
        Show each node's share of the rows in place of its counts.
    precision : int, default=None
        The decimal places of means, percentages and impurities. Thresholds are always exact.
    language : {"en", "zh"}, default=None
        The language of the words. By default it is English.
    """
    return svg_of(scene_of(diagram_of(decision_tree, Options.of(options))))


def svg_of(scene: Scene, font_families: str = FONT_FAMILIES) -> str:
    """The text of the scene's SVG file."""
    width, height = round(scene.width), round(scene.height)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(scene.label)}" '
            f'font-family="{escape(font_families)}" text-anchor="middle">',
            f'<rect width="{width}" height="{height}" fill="{PAPER}"/>',
            '<g fill="none">',
            *map(_edge, scene.edges),
            "</g>",
            *map(_group, scene.groups),
            "</svg>\n",
        ]
    )


def xml_text(text: str) -> str:
    """Text escaped for XML, with the characters that XML forbids spelled out."""
    return _NOT_IN_XML.sub(lambda match: f"\\u{ord(match[0]):x}", escape(text, quote=False))


def _edge(edge: Edge) -> str:
    path = "M{} L{} C{} {} {} L{}".format(*(f"{x:.1f},{y:.1f}" for x, y in edge.points))
    node = "" if edge.node is None else f' data-edge="{edge.node}"'
    return f'<path{node} d="{path}" stroke="{edge.colour}" stroke-width="{edge.thickness:.1f}"/>'


def _group(group: Group) -> str:
    card, opening = group.card, "<g>"
    if card is not None:
        node = "" if card.node is None else f' data-node="{card.node}"'
        opening = f"<g{node}><title>{xml_text(card.whole_text)}</title>"
    return "".join([opening, *map(_box, group.boxes), *map(_text, group.texts), "</g>"])


def _box(box: Box) -> str:
    outline = f' rx="{box.radius}" stroke="{box.outline}" stroke-width="{box.thickness}"' if box.outline else ""
    return (
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
        f'fill="{box.fill}"{outline}/>'
    )


def _text(text: Text) -> str:
    line = text.line
    extras = "" if text.centred else ' text-anchor="start"'
    extras += ' xml:space="preserve"' if "  " in line.text else ""
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" font-size="{line.size}" fill="{line.colour}"{extras}>'
        f"{xml_text(line.text)}</text>"
    )
