"""Each column's best split in a table, at the root or at a node of a saved tree."""

from hornbeam.analysis.explaining.splits import compare_splits
from hornbeam.errors import SettingError
from hornbeam.model.model import Model
from hornbeam.runtime.threads import count_threads
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify
from hornbeam.views.split_table import SplitTable, split_table
from hornbeam.workflow.dataset.loading import load_dataset
from hornbeam.workflow.dataset.new_rows import labelled_table
from hornbeam.workflow.files import Source
from hornbeam.workflow.options import Roles


def splits_at_root(data: Source, reading: FileOptions, roles: Roles, notify: Notify) -> SplitTable:
    dataset = load_dataset(data, reading, roles, count_threads(None), notify)
    for line in dataset.summary.lines():
        notify(line)
    return SplitTable(compare_splits(dataset.training), dataset.training.schema)


def splits_at_node(
    model: Model, node: int, data: Source, reading: FileOptions, roles: Roles, notify: Notify
) -> SplitTable:
    for name, value in vars(roles).items():
        if value and name not in ("target", "weight"):
            raise SettingError(f"--{name} has no meaning with --model, which has settled the task and the columns.")
    if len(model.trees) > 1:
        raise SettingError("--model takes a single tree, but this model is a forest.")
    table = labelled_table(data, reading, model, notify, roles.target, roles.weight)
    return split_table(table.frame, table.truth, model=model, node=node, sample_weight=table.weights)
