"""hornbeam gains"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.console import notice, say, say_json, working
from hornbeam.cli.options import AsJson, ColumnUses, Data, Reading, Roles, with_option_groups
from hornbeam.errors import SettingError

if TYPE_CHECKING:
    from hornbeam.views.split_table import SplitTable


@with_option_groups
def gains(
    data: Data,
    *,
    uses: ColumnUses,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="A saved tree. Its branches' node numbers are listed.")
    ] = None,
    node: Annotated[int, Option(metavar="N", help="Use the rows that reach this node of it; 0 is the root.")] = 0,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Show each column's gain, and what ID3, C4.5 and CART choose."""
    if model is None and node:
        raise SettingError("--node needs a saved tree: give it with --model.")
    with working():
        table = _at_root(data, reading, uses) if model is None else _at_node(data, reading, uses, model, node)
    if as_json:
        say_json(table.to_dict())
    else:
        say(table)


def _at_root(data: Path, reading: Reading, uses: ColumnUses) -> "SplitTable":
    from hornbeam.analysis.splits import compare_splits
    from hornbeam.cli.summary import summary_lines
    from hornbeam.cli.training_data import load_training
    from hornbeam.runtime.threads import count_threads
    from hornbeam.views.split_table import SplitTable

    table = load_training(data, reading, Roles(**vars(uses)), count_threads(None))
    for line in summary_lines(table):
        notice(line)
    return SplitTable(compare_splits(table.training), table.training.schema)


def _at_node(data: Path, reading: Reading, uses: ColumnUses, path: Path, node: int) -> "SplitTable":
    from hornbeam.cli.new_rows import labelled_rows
    from hornbeam.storage.model_file import read_model
    from hornbeam.views.split_table import split_table

    for name, value in vars(uses).items():
        if value and name not in ("target", "weight"):
            raise SettingError(f"--{name} has no meaning with --model, which has settled the task and the columns.")
    model = read_model(path)
    if len(model.trees) > 1:
        raise SettingError(f"--model takes a single tree, but {str(path)!r} is a forest.")
    rows = labelled_rows(data, reading, model, uses.target, uses.weight)
    return split_table(rows.frame, rows.answers(model.classes)[1], model=model, node=node, sample_weight=rows.weights)
