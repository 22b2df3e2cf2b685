"""The edits as a user asks for them: checked, made, put on the model's list, and with notices where they surprise."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.analysis.editing import operations
from hornbeam.analysis.editing.sites import check_editable, checked_node
from hornbeam.language import joined, tr, tr_plural
from hornbeam.learners.steering.forced_splits import read_split
from hornbeam.learners.training import Training
from hornbeam.model.history import Edit
from hornbeam.model.model import Model
from hornbeam.model.view import TreeView, check_count
from hornbeam.tables.layout import Notify
from hornbeam.views.edits import conditions_to
from hornbeam.views.wording import Wording

_LEVELS_NAMED = 8
_NODES_NAMED = 10


def split_node(model: Model, training: Training, node: object, column: Any, at: Any, notify: Notify) -> Model:
    number = checked_node(model.trees[0], node)
    edited = operations.split(model, training, number, read_split(model.schema, column, at))
    _note_other_rows(model, edited, number, notify)
    values = edited.trees[0].value
    first = int(edited.trees[0].first_child[number])
    if model.settings.get("monotonic_cst") is not None and np.array_equal(values[first], values[first + 1]):
        notify(tr("Both sides of the new split have the same estimate, since monotonic_cst allows no other."))
    return _with_edit("split", model, edited, number)


def prune_node(model: Model, node: object, notify: Notify) -> Model:
    check_editable(model)
    number = checked_node(model.trees[0], node)
    if not model.trees[0].n_children[number]:
        notify(tr("Node {node} is a leaf already. To drop its rule, prune its parent.", node=number))
        return model
    return _with_edit("prune", model, operations.prune(model, number), number)


def grow_node(model: Model, training: Training, node: object, max_leaf_nodes: int | None, notify: Notify) -> Model:
    number = checked_node(model.trees[0], node)
    if max_leaf_nodes is not None:
        check_count("max_leaf_nodes", max_leaf_nodes, 2)
    edited = operations.grow(model, training, number, max_leaf_nodes and int(max_leaf_nodes))
    if edited.trees[0].n_children[number]:
        _note_other_rows(model, edited, number, notify)
    else:
        notify(_no_growth(number, max_leaf_nodes))
    return model if edited is model else _with_edit("grow", model, edited, number)


def grow_branches(model: Model, training: Training, node: int, max_leaf_nodes: int | None, notify: Notify) -> Model:
    """Grow below each leaf of the split that was just made at a node. `max_leaf_nodes` is for each of them."""
    tree, edited = model.trees[0], model
    first = int(tree.first_child[node])
    for leaf in reversed(range(first, first + tree.n_children[node])):
        if tree.n_rows[leaf]:
            edited = operations.grow(edited, training, leaf, max_leaf_nodes)
    if edited is model:
        notify(_no_growth(node, max_leaf_nodes))
        return model
    return _with_edit("grow", model, edited, node)


def _no_growth(node: int, max_leaf_nodes: int | None) -> str:
    if max_leaf_nodes is not None:
        return tr("Nothing grew below node {node}, since no test there gains anything.", node=node)
    return tr(
        "Nothing grew below node {node}, since the model's own limits and pruning allow no further split. To grow "
        "all the same, give a number of leaves: --grow {node}:4, or max_leaf_nodes=4 in Python.",
        node=node,
    )


def refresh(model: Model, training: Training, notify: Notify) -> Model:
    edited = operations.refresh(model, training)
    tree = edited.trees[0]
    empty = np.flatnonzero((tree.n_children == 0) & (tree.n_rows == 0)).tolist()
    if empty:
        named = [*map(str, empty[:_NODES_NAMED]), *(["..."] if len(empty) > _NODES_NAMED else [])]
        notify(
            tr_plural(
                "{count} leaf got no rows and keeps its estimate: node {nodes}.",
                "{count} leaves got no rows and keep their estimates: nodes {nodes}.",
                len(empty),
                nodes=joined(named),
            )
        )
    return _with_edit("refresh", model, edited, 0)


def _note_other_rows(before: Model, after: Model, node: int, notify: Notify) -> None:
    """An edit gives the node no other number, since nodes are numbered breadth first."""
    places = [0, node]
    old, new = (model.real_rows() for model in (before, after))
    if old is not None and new is not None and not np.allclose(old[places], new[places]):
        notify(
            tr(
                "These are not the rows that the model learnt from. Every node now counts these rows, but only the "
                "new leaves are estimated from them. A refresh estimates all leaves anew."
            )
        )


def _with_edit(action: str, before: Model, after: Model, node: int) -> Model:
    view, wording = TreeView(after), Wording(after, max_levels=_LEVELS_NAMED)
    own = view.node(node)
    test = ""
    if action == "split":
        first = own.conditions[0]
        test = wording.condition(first) if len(own.branches) == 2 else wording.columns[first.position]
    rule = conditions_to(view, wording, node)
    edit = Edit(action, node, rule, test, round(own.rows), before.trees[0].n_leaves, view.tree.n_leaves)
    return replace(after, edits=(*before.edits, edit))
