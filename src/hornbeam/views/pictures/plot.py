"""A tree drawn with matplotlib."""

import warnings
from dataclasses import replace
from importlib.util import find_spec
from numbers import Real
from typing import Any

from hornbeam.errors import HornbeamError, HornbeamWarning, SettingError
from hornbeam.views.pictures.content.answers import ANSWER_SIZE
from hornbeam.views.pictures.diagram import Describer
from hornbeam.views.pictures.fonts import FontPath, cover
from hornbeam.views.pictures.options import ENDS_ON_A_SLIDE, Options
from hornbeam.views.pictures.scene import Scene, scene_of

# In points, of the text on an edge.
_USUAL_SIZE, _SMALLEST_SIZE, _LARGEST_SIZE = 9.5, 7.0, 16.0
_LARGEST_FIGURE = 300  # inches a side


def plot_tree(
    decision_tree: object,
    *,
    ax: Any = None,
    fontsize: float | None = None,
    font: FontPath | None = None,
    **options: Any,
) -> list[Any]:
    """Draw a fitted tree with matplotlib.

    With no `ax` and no open figure, a figure is made to fit the tree. Otherwise the tree is made to fit the axes:
    unless `max_leaves` or `max_depth` is given, subtrees are folded until the text is `fontsize` points, or at
    least 7.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on.
    fontsize : float, default=None
        The size of the text on the edges, in points.
    font : str or path-like, default=None
        A font file to try before the installed ones.
    **options
        The options of `export_svg`.

    Returns
    -------
    list of matplotlib.text.Text
    """
    if find_spec("matplotlib") is None:
        raise HornbeamError("""plot_tree needs matplotlib. In hornbeam's folder: pip install ".[plot]\"""")

    from hornbeam.views.pictures.axes import draw

    if fontsize is not None and not (isinstance(fontsize, Real) and 1 <= float(fontsize) <= 1000):
        raise SettingError(f"fontsize must be a number of points from 1 to 1,000, not {fontsize!r}.")
    chosen = Options.of(options)
    describer = Describer(decision_tree, chosen)
    scene = scene_of(describer.diagram())
    ax = _axes_for(scene, fontsize or _USUAL_SIZE) if ax is None else ax
    ax.clear()
    frame = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    width, height = frame.size * 72 / ax.figure.dpi

    def size_that_fits(scene: Scene) -> float:
        return ANSWER_SIZE * min(width / scene.width, height / scene.height)

    for ends in range(ENDS_ON_A_SLIDE, 1, -1) if chosen.folds_by_itself else ():
        if size_that_fits(scene) >= 0.99 * (fontsize or _SMALLEST_SIZE):
            break
        scene = scene_of(describer.diagram(replace(chosen, max_leaves=ends)))
    found = cover((text.line.text for text in scene.texts()), font)
    if found.lacking:
        warnings.warn(found.advice, HornbeamWarning, stacklevel=2)
    pixels_a_point = ANSWER_SIZE / min(size_that_fits(scene), fontsize or _LARGEST_SIZE)
    return draw(scene, ax, found.fonts, (width * pixels_a_point, height * pixels_a_point))


def _axes_for(scene: Scene, fontsize: float) -> Any:
    from matplotlib import pyplot

    if pyplot.get_fignums():
        return pyplot.gca()
    inches = min(fontsize / ANSWER_SIZE / 72, _LARGEST_FIGURE / max(scene.width, scene.height))
    return pyplot.figure(figsize=(scene.width * inches, scene.height * inches)).add_axes((0, 0, 1, 1))
