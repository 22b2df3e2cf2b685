"""hornbeam show"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import check_output, say, writing
from hornbeam.cli.options import ModelPath
from hornbeam.errors import SettingError


def show(
    model_path: ModelPath,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the tree to a .txt file.")] = None,
    max_leaves: Annotated[int | None, Option(metavar="N", help="Fold the tree to so many ends.")] = None,
    max_depth: Annotated[int | None, Option(metavar="N", help="Fold what lies deeper.")] = None,
    tree: Annotated[int, Option(metavar="N", help="Which tree of a forest, from 0.")] = 0,
    pruning: Annotated[bool, Option("--pruning", help="Add the table of size against loss.")] = False,
) -> None:
    """Print a saved model's whole tree."""
    check_output(out, [model_path])
    if out is not None and out.suffix.lower() not in ("", ".txt"):
        raise SettingError(f"show cannot write a {out.suffix} file. It writes .txt.")

    from hornbeam.cli.model_text import pruning_text, tree_text
    from hornbeam.files.atomic import atomic_write
    from hornbeam.files.model_file import read_model

    model = read_model(model_path)
    text = tree_text(model, max_leaves, max_depth, tree)
    if pruning:
        text += "\n\n" + (pruning_text(model) or "This model was not pruned by cost-complexity.")
    if out is None:
        say(text)
        return
    with writing(), atomic_write(out) as stream:
        stream.write(f"{text}\n".encode())
