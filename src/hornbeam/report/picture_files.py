"""Pictures, written to files."""

import os
from pathlib import Path
from typing import Any, TextIO

from hornbeam.errors import SettingError
from hornbeam.runtime.atomic import atomic_write
from hornbeam.views.pictures.diagram import diagram_of
from hornbeam.views.pictures.dot import dot_of
from hornbeam.views.pictures.options import Options
from hornbeam.views.pictures.png import export_png
from hornbeam.views.pictures.svg import export_svg


def export_graphviz(
    decision_tree: object,
    out_file: str | os.PathLike[str] | TextIO | None = None,
    *,
    leaves_parallel: bool = False,
    special_characters: bool = True,
    fontname: str = "helvetica",
    **options: Any,
) -> str:
    """Write a fitted tree in Graphviz's DOT language.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    out_file : str, path or open text file, optional
        Where to write the text too.
    leaves_parallel : bool, default False
        Draw all leaves at the bottom.
    special_characters : bool, default True
        If False, "≤" is written as "<=".
    fontname : str, default "helvetica"
        The font that Graphviz is asked to use.
    **options
        Those of `export_svg`. Nothing is folded unless `max_leaves` or `max_depth` asks for it.

    Returns
    -------
    str
    """
    diagram = diagram_of(decision_tree, Options.of({"max_leaves": None, **options}))
    dot = dot_of(diagram, leaves_parallel=leaves_parallel, special_characters=special_characters, fontname=fontname)
    if isinstance(out_file, str | os.PathLike):
        with atomic_write(out_file) as stream:
            stream.write(dot.encode())
    elif out_file is not None:
        out_file.write(dot)
    return dot


def save_picture(decision_tree: object, path: str | os.PathLike[str], **options: Any) -> None:
    """Write a picture of a fitted tree to a file.

    Parameters
    ----------
    decision_tree : estimator
        A fitted estimator or search.
    path : str or path
        The file to write. Its name ends in .svg, .png or .dot, which chooses the format.
    **options
        Those of that format's function: `export_svg`, `export_png` or `export_graphviz`.
    """
    exports: dict[str, Any] = {".svg": export_svg, ".png": export_png, ".dot": export_graphviz}
    suffix = Path(path).suffix.lower()
    if suffix not in exports:
        raise SettingError(f"A picture's name must end in .svg, .png or .dot, but it is {os.fspath(path)!r}.")
    picture = exports[suffix](decision_tree, **options)
    with atomic_write(path) as stream:
        stream.write(picture if isinstance(picture, bytes) else picture.encode())
