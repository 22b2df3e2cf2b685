"""A scene on matplotlib's axes. Only `plot_tree` imports this, once it knows that matplotlib is there."""

from collections.abc import Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.text import Text

from hornbeam.views.pictures.fonts import Font
from hornbeam.views.pictures.scene import Box, Scene

_EDGE_CODES = [Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]
_ROUNDED_CODES = [Path.MOVETO, *[Path.LINETO, Path.CURVE3, Path.CURVE3] * 4, Path.CLOSEPOLY]


class _Scaler(Artist):
    """Drawn first, it sizes text and lines for the room that the axes have by then."""

    zorder = -1

    def __init__(self, ax: Axes, texts: list[Text], lines: list[PathCollection]) -> None:
        super().__init__()
        self._ax = ax
        self._texts = [(text, float(text.get_fontsize())) for text in texts]
        self._lines = [(collection, list(collection.get_linewidth())) for collection in lines]  # type: ignore[arg-type]
        self.set_in_layout(False)

    def rescale(self) -> None:
        (left, _), (right, _) = self._ax.transData.transform([(0, 0), (1, 0)])
        points = (right - left) * 72 / self._ax.figure.dpi
        for text, size in self._texts:
            text.set_fontsize(size * points)
        for collection, widths in self._lines:
            collection.set_linewidth([width * points for width in widths])

    def draw(self, renderer: Any) -> None:
        self.rescale()


def draw(scene: Scene, ax: Axes, fonts: Sequence[Font], room: tuple[float, float]) -> list[Text]:
    """`room` is the width and height that the axes span, in the scene's pixels."""
    ax.set_axis_off()
    ax.set_xlim((scene.width - room[0]) / 2, (scene.width + room[0]) / 2)
    ax.set_ylim((scene.height + room[1]) / 2, (scene.height - room[1]) / 2)
    ax.set_aspect("equal")
    boxes = [box for group in scene.groups for box in group.boxes]
    collections = [
        PathCollection(
            [Path(edge.points, _EDGE_CODES) for edge in scene.edges],
            facecolors="none",
            edgecolors=[edge.colour for edge in scene.edges],
            linewidths=[edge.thickness for edge in scene.edges] or 1,
            capstyle="butt",
        ),
        PathCollection(
            [_outline(box) for box in boxes],
            facecolors=[box.fill for box in boxes],
            edgecolors=[box.outline or "none" for box in boxes],
            linewidths=[box.thickness for box in boxes],
        ),
    ]
    for collection in collections:
        ax.add_collection(collection, autolim=False)
    known = {entry.name for entry in font_manager.fontManager.ttflist}
    for font in fonts:
        if font.family not in known:
            font_manager.fontManager.addfont(font.path)
    families = [font.family for font in fonts]
    texts = [
        Text(
            text.x,
            text.y,
            text.line.text,
            color=text.line.colour,
            horizontalalignment="center" if text.centred else "left",
            fontproperties=font_manager.FontProperties(family=families, size=text.line.size),
            parse_math=False,
            usetex=False,
        )
        for text in scene.texts()
    ]
    for artist in texts:
        artist.set_in_layout(False)
        ax.add_artist(artist)
    scaler = _Scaler(ax, texts, collections)
    ax.add_artist(scaler)
    ax.apply_aspect()
    scaler.rescale()
    return texts


def _outline(box: Box) -> Path:
    left, top, right, bottom, r = box.x, box.y, box.x + box.width, box.y + box.height, box.radius
    if not r:
        return Path([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], closed=True)
    points = [
        (left + r, top),
        *((right - r, top), (right, top), (right, top + r)),
        *((right, bottom - r), (right, bottom), (right - r, bottom)),
        *((left + r, bottom), (left, bottom), (left, bottom - r)),
        *((left, top + r), (left, top), (left + r, top)),
        (left + r, top),
    ]
    return Path(points, _ROUNDED_CODES)
