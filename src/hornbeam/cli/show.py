"""hornbeam show"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hornbeam.cli.console import notice, say, working, writing
from hornbeam.cli.options import ModelPath, Reading, with_language, with_option_groups
from hornbeam.errors import SettingError
from hornbeam.workflow.files import check_output
from hornbeam.workflow.saved_model.exporting import LEVELS_ON_SCREEN

_FOLDING = {"--max-leaves", "--max-depth", "--tree"}
_DRAWING = _FOLDING | {"--node", "--node-ids", "--data", "--row", "--rotate", "--title"}
_OPTIONS_OF_SUFFIX = {
    ".txt": _FOLDING | {"--pruning", "--node-ids"},
    ".svg": _DRAWING,
    ".png": _DRAWING | {"--font"},
    ".dot": _DRAWING,
    ".html": {"--tree", "--title"},
}


@with_language
@with_option_groups
def show(
    model_path: ModelPath,
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a .svg, .png, .dot, .html or .txt file.")] = None,
    max_leaves: Annotated[int | None, Option(metavar="N", help="Fold the tree to so many ends; 0 for all.")] = None,
    max_depth: Annotated[int | None, Option(metavar="N", help="Fold what lies deeper.")] = None,
    tree: Annotated[int | None, Option(metavar="N", help="Which tree of a forest, from 0.")] = None,
    pruning: Annotated[bool, Option("--pruning", help="Add the figures by which it was pruned.")] = False,
    node: Annotated[int | None, Option(metavar="N", help="Draw only this node's subtree.")] = None,
    node_ids: Annotated[bool, Option("--node-ids", help="Show each node's number.")] = False,
    data: Annotated[Path | None, Option(metavar="FILE", help="The table that holds --row.")] = None,
    row: Annotated[int | None, Option(metavar="N", help="Light up the path of this row, from 1.")] = None,
    rotate: Annotated[bool, Option("--rotate", help="Draw from left to right.")] = False,
    title: Annotated[str | None, Option(metavar="TEXT", help="A heading.")] = None,
    font: Annotated[Path | None, Option(metavar="FILE", help="A font for a PNG.")] = None,
    reading: Reading,
) -> None:
    """Print a saved model's whole tree, or write it as a picture or a report."""
    check_output(out, [model_path, data, font])
    suffix = (out.suffix.lower() if out else "") or ".txt"
    options = {
        "max_leaves": max_leaves,
        "max_depth": max_depth,
        "tree": tree,
        "node": node,
        "title": title,
        "font": font,
    }
    options |= {"node_ids": node_ids or None, "rotate": rotate or None}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    _check_options(suffix, given | {"pruning": pruning or None, "data": data, "row": row})
    if max_leaves == 0:
        given["max_leaves"] = None

    from hornbeam.runtime.atomic import atomic_write
    from hornbeam.storage.model_file import read_model

    model = read_model(model_path)
    if out is not None and suffix == ".html":
        from hornbeam.report.page import write_page

        with working(), writing():
            write_page(model, out, **given)
        return
    if out is not None and suffix != ".txt":
        from hornbeam.report.picture_files import save_picture

        if data is not None and row is not None:
            from hornbeam.workflow.dataset.new_rows import one_row

            given["row"] = one_row(data, row, reading.options, model.schema, notice)[0]
        with working(), writing():
            save_picture(model, out, **given)
        return

    from hornbeam.workflow.model_text import how_pruned, tree_text

    max_levels = LEVELS_ON_SCREEN if out is None and sys.stdout.isatty() else None
    text = tree_text(
        model,
        max_leaves=max_leaves or None,
        max_depth=max_depth,
        max_levels=max_levels,
        tree=tree or 0,
        node_ids=node_ids,
    )
    if pruning:
        text += "\n\n" + how_pruned(model)
    if out is None:
        say(text)
        return
    with writing(), atomic_write(out) as stream:
        stream.write(f"{text}\n".encode())


def _check_options(suffix: str, options: dict[str, Any]) -> None:
    if suffix not in _OPTIONS_OF_SUFFIX:
        raise SettingError(f"show cannot write a {suffix} file. It writes {', '.join(_OPTIONS_OF_SUFFIX)}.")
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is not None and flag not in _OPTIONS_OF_SUFFIX[suffix]:
            takers = " or ".join(other for other, flags in _OPTIONS_OF_SUFFIX.items() if flag in flags)
            raise SettingError(f"{flag} applies only when --out is a {takers} file.")
    if (options["data"] is None) != (options["row"] is None):
        raise SettingError("To light up a row's path, give both --data FILE and --row N.")
