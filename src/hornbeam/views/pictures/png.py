"""A scene as PNG."""

import math
from numbers import Real
from typing import Any

from hornbeam.errors import InputError, SettingError
from hornbeam.views.pictures.diagram import diagram_of
from hornbeam.views.pictures.fonts import FontPath, cover
from hornbeam.views.pictures.options import Options
from hornbeam.views.pictures.scene import scene_of
from hornbeam.views.pictures.svg import svg_of

MAX_PIXELS = 200_000_000
_PIXELS_FOR_SHARPNESS = 12_000_000


def export_png(
    decision_tree: object, *, scale: float | None = None, font: FontPath | None = None, **options: Any
) -> bytes:
    """Draw a fitted tree, and give the bytes of a PNG file.

    Text that no font can draw is refused, with the name of a font to install.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    scale : float, default=None
        The number of pixels for each of the SVG's. By default it is 2, falling to 1 for a very large picture.
    font : str or path-like, default=None
        A font file to try before the installed ones.
    **options
        The options of `export_svg`.

    Returns
    -------
    bytes
    """
    from resvg_py import svg_to_bytes

    if scale is not None and not (isinstance(scale, Real) and 0.1 <= float(scale) < math.inf):
        raise SettingError(f"scale must be a number, at least 0.1, not {scale!r}.")
    scene = scene_of(diagram_of(decision_tree, Options.of(options)))
    scale = scale or min(max(math.sqrt(_PIXELS_FOR_SHARPNESS / (scene.width * scene.height)), 1), 2)
    width, height = scene.width * scale, scene.height * scale
    if width * height > MAX_PIXELS:
        raise InputError(
            f"The picture would have {width:,.0f} by {height:,.0f} pixels, and the limit is {MAX_PIXELS:,} in all. "
            "Fold it to fewer leaves, lower the scale, or write SVG."
        )
    found = cover((text.line.text for text in scene.texts()), font)
    if found.lacking:
        raise InputError(found.advice)
    return svg_to_bytes(
        svg_of(scene, ", ".join(f"'{font.family}'" for font in found.fonts)),
        zoom=float(scale),
        skip_system_fonts=True,
        font_files=[str(font.path) for font in found.fonts],
    )
