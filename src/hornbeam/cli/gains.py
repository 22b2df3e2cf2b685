"""hornbeam gains"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working
from hornbeam.cli.options import AsJson, Columns, Data, Reading, with_language, with_option_groups
from hornbeam.errors import SettingError


@with_language
@with_option_groups
def gains(
    data: Data,
    *,
    columns: Columns,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="A saved tree. Its branches' node numbers are listed.")
    ] = None,
    node: Annotated[int, Option(metavar="N", help="Use the rows that reach this node of it; 0 is the root.")] = 0,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Show each column's information gain, and what ID3, C4.5 and CART choose."""
    if model is None and node:
        raise SettingError("--node needs a saved tree: give it with --model.")

    from hornbeam.storage.model_file import read_model
    from hornbeam.workflow.saved_model.split_tables import splits_at_node, splits_at_root

    with working():
        if model is None:
            table = splits_at_root(data, reading.options, columns.roles, notice)
        else:
            table = splits_at_node(read_model(model), node, data, reading.options, columns.roles, notice)
    if as_json:
        say_json(table.to_dict())
    else:
        say(table)
