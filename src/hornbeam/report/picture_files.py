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
    """A fitted tree in Graphviz's DOT language, which is also written to `out_file` if that is given.

    It takes the options of `export_svg`, but folds nothing unless asked. The others are scikit-learn's.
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
    """Write a picture of a fitted tree as .svg, .png or .dot, with the options of that format's export."""
    exports: dict[str, Any] = {".svg": export_svg, ".png": export_png, ".dot": export_graphviz}
    suffix = Path(path).suffix.lower()
    if suffix not in exports:
        raise SettingError(f"A picture's name must end in .svg, .png or .dot, but it is {os.fspath(path)!r}.")
    picture = exports[suffix](decision_tree, **options)
    with atomic_write(path) as stream:
        stream.write(picture if isinstance(picture, bytes) else picture.encode())
