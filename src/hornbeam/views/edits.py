"""A model's edits, in words."""

from hornbeam.language import tr
from hornbeam.model.history import Edit
from hornbeam.model.model import Model


def edit_lines(model: Model) -> list[str]:
    """A sentence for each edit, oldest first."""
    return [edit_line(edit) for edit in model.edits]


def edit_line(edit: Edit) -> str:
    if edit.action == "refresh":
        return tr("Estimated the leaves anew from {rows} rows.", rows=f"{edit.rows:,}")
    values = {
        "node": edit.node,
        "rule": edit.rule or tr("all rows"),
        "before": f"{edit.leaves_before:,}",
        "after": f"{edit.leaves_after:,}",
    }
    if edit.action == "split":
        return tr("Split node {node} ({rule}) by {test}. Leaves: {before} → {after}.", test=edit.test, **values)
    if edit.action == "prune":
        return tr("Pruned node {node} ({rule}). Leaves: {before} → {after}.", **values)
    return tr("Grew node {node} ({rule}). Leaves: {before} → {after}.", **values)
