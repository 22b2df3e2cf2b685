"""C4.5's pessimistic pruning with subtree raising, which has to send the training rows down again.

It follows Quinlan, "C4.5" (1993), and Weka's J48. The rows are sorted in place as the walk goes down, so each node
finds its own rows side by side, and the walk keeps a stack of branch cursors in place of recursion.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.model.fractional_rows import (
    BRANCH_CURSOR,
    BY_LEVEL,
    FractionalRows,
    add_branch,
    add_slots,
    enter_branch,
    make_fractional_rows,
    next_branch,
    sort_by_branch,
)
from hornbeam.model.multiway_nodes import nodes_from_tree, tree_from_nodes
from hornbeam.model.tree import KEPT, PRUNED, RAISED, Tree
from hornbeam.pruning.bottom_up import PESSIMISTIC_SLACK, normal_deviate, pessimistic_errors
from hornbeam.pruning.records import with_record
from hornbeam.runtime.jit import kernel, longer, routine
from hornbeam.runtime.threads import checkpoint

_NONE = -1
_EQUAL = 1e-6
_ROWS_BETWEEN_CHECKPOINTS = 1 << 23
_PROGRESS = np.dtype([(name, np.int64) for name in ("n_nodes", "depth", "room_needed", "budget")], align=True)
_STEP = np.dtype([("decision", np.int64), ("before", np.float64), ("after", np.float64)], align=True)


class _Work(NamedTuple):
    confidence: float
    deviate: float
    has_missing: bool  # in any column that is tested
    progress: np.ndarray  # one _PROGRESS
    cursors: np.ndarray  # BRANCH_CURSOR: the pruning walk's from the root down, then those of a replay
    leaf: np.ndarray  # class weights
    nodes: np.ndarray  # MULTIWAY_NODE
    class_weights: np.ndarray
    steps: np.ndarray  # _STEP: the first decision about each node of the grown tree


@routine
def _charge_as_leaf(class_weights: np.ndarray, confidence: float, deviate: float) -> float:
    weight = majority = 0.0
    for class_weight in class_weights:
        weight, majority = weight + class_weight, max(majority, class_weight)
    return pessimistic_errors(weight, weight - majority, confidence, deviate)


@routine
def _child_with_key(nodes: np.ndarray, parent: int, key: int) -> int:
    first, size = nodes[parent].first_child, nodes[parent].n_children
    while size > 1:
        half = size >> 1
        first += half if nodes[first + half].key <= key else 0
        size -= half
    return first if nodes[first].key == key else _NONE


@routine
def _replay(
    fractional: FractionalRows, work: _Work, original: int, start: int, end: int, target: int, adding: bool
) -> tuple[float, int]:
    """Send rows through the tests under `original`. Returns the charge of the leaves, and the number of nodes.

    Unless `target` is _NONE, that node becomes the root of a copy which describes these rows. With
    `adding`, the rows join those that the leaves have, and only the rise in the charge is returned.
    """
    nodes, progress = work.nodes, work.progress[0]
    depth = base = progress.depth
    charge, n_nodes = 0.0, 0
    while True:
        is_leaf = original == _NONE or nodes[original].n_children == 0  # A level that is new here gets a leaf.
        progress.budget -= end - start + 8
        if is_leaf or target != _NONE:
            class_weights = work.leaf if target == _NONE else work.class_weights[target]
            for k in range(len(class_weights)):
                class_weights[k] = work.class_weights[original, k] if adding and original != _NONE else 0.0
            if depth == base:
                add_slots(fractional, start, end, class_weights)
            else:
                add_branch(fractional, work.cursors[depth - 1], class_weights)
            if is_leaf:
                charge += _charge_as_leaf(class_weights, work.confidence, work.deviate)
            charge -= nodes[original].charge if adding and original != _NONE else 0.0
        cursor = work.cursors[depth]
        if not is_leaf:
            if depth > base:
                enter_branch(fractional, work.cursors[depth - 1])
            sort_by_branch(fractional, cursor, nodes[original].column, nodes[original].low_rank, start, end)
            cursor.node = target
            cursor.original = original
            n_nodes += cursor.n_branches
            depth += 1
        if target != _NONE:
            copy = nodes[target]
            copy.n_rows = end - start
            copy.n_children = 0
            if not is_leaf:
                copy.column = cursor.column
                copy.low_rank = nodes[original].low_rank
                copy.threshold = nodes[original].threshold
                copy.first_child = progress.n_nodes
                copy.n_children = cursor.n_branches
                copy.missing_seen = cursor.n_missing > 0
                progress.n_nodes += cursor.n_branches

        while depth > base and not next_branch(fractional, work.cursors[depth - 1]):
            depth -= 1
        if depth == base:
            return charge, n_nodes
        cursor = work.cursors[depth - 1]
        original = _child_with_key(nodes, cursor.original, cursor.key)
        start, end = cursor.branch_start, cursor.branch_end
        if cursor.node != _NONE:
            target = nodes[cursor.node].first_child + cursor.branch
            nodes[target].key = cursor.key


@routine
def _charge_if_raised(fractional: FractionalRows, work: _Work, cursor: Any, heaviest: int) -> float:
    """Where no row is shared, the heaviest child's own rows stay where they are, and only the others need sending."""
    if work.has_missing or cursor.branch > cursor.n_branches:  # On a second visit, the rows are no longer in order.
        return _replay(fractional, work, heaviest, cursor.start, cursor.end, _NONE, False)[0]
    child, rows, weights, first = work.nodes[heaviest], fractional.row, fractional.weight, cursor.start
    for sibling in range(work.nodes[cursor.node].first_child, heaviest):
        first += work.nodes[sibling].n_rows
    for slot in range(first, cursor.end - child.n_rows):
        other = slot + child.n_rows
        rows[slot], rows[other] = rows[other], rows[slot]
        weights[slot], weights[other] = weights[other], weights[slot]
    return child.charge + _replay(fractional, work, heaviest, cursor.start, cursor.end - child.n_rows, _NONE, True)[0]


@routine
def _enter(fractional: FractionalRows, work: _Work, current: int, start: int, end: int) -> None:
    node = work.nodes[current]
    node.charge = _charge_as_leaf(work.class_weights[current], work.confidence, work.deviate)
    if node.n_children:
        cursor = work.cursors[work.progress[0].depth]
        sort_by_branch(fractional, cursor, node.column, node.low_rank, start, end)
        cursor.node = current
        work.progress[0].depth += 1


@kernel
def _advance(fractional: FractionalRows, work: _Work) -> bool:
    """Prune from the leaves up. False if it must be called again, perhaps with more room."""
    nodes, progress = work.nodes, work.progress[0]
    if progress.depth == 0:
        _enter(fractional, work, 0, 0, len(fractional.row))
    while progress.depth:
        if progress.budget <= 0:
            return False
        cursor = work.cursors[progress.depth - 1]
        node = nodes[cursor.node]
        if cursor.branch < cursor.n_branches and next_branch(fractional, cursor):
            child = node.first_child + cursor.branch
            if nodes[child].n_children:
                enter_branch(fractional, cursor)
            _enter(fractional, work, child, cursor.branch_start, cursor.branch_end)
            continue
        cursor.branch = max(cursor.branch + 1, cursor.n_branches)

        as_split, heaviest, most = 0.0, _NONE, 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            weight = 0.0
            for class_weight in work.class_weights[child]:
                weight += class_weight
            as_split += nodes[child].charge
            if weight > most - _EQUAL:
                heaviest, most = child, weight
        as_leaf = node.charge
        as_raised = _charge_if_raised(fractional, work, cursor, heaviest)
        slack = PESSIMISTIC_SLACK + _EQUAL
        decision = KEPT if as_raised > as_split + slack else RAISED
        if as_leaf <= min(as_split, as_raised) + slack:
            decision = PRUNED
        if cursor.node < len(work.steps) and work.steps[cursor.node].decision == _NONE:
            step = work.steps[cursor.node]
            step.decision = decision
            step.before = as_split
            step.after = as_raised if decision == RAISED else as_leaf
        if decision == PRUNED:
            node.n_children = 0
        elif decision == KEPT:
            node.charge = as_split
        else:
            progress.room_needed = (
                progress.n_nodes + _replay(fractional, work, heaviest, cursor.start, cursor.end, _NONE, False)[1]
            )
            if progress.room_needed > len(nodes):
                return False
            _replay(fractional, work, heaviest, cursor.start, cursor.end, cursor.node, False)
            progress.depth -= 1
            _enter(fractional, work, cursor.node, cursor.start, cursor.end)
            continue
        progress.depth -= 1
    return True


def prune_and_raise(
    tree: Tree, table: RankedTable, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray, confidence: float
) -> Tree:
    """Prune a tree with one branch a level, given the rows and weights that it grew from."""
    nodes, class_weights = nodes_from_tree(tree)
    (tests,) = ((tree.n_children > 0) & (nodes["low_rank"] != BY_LEVEL)).nonzero()
    for column in np.unique(tree.tests.column[tests]):
        same = tests[tree.tests.column[tests] == column]
        ranks_within = np.searchsorted(table.values_by_rank(column), tree.tests.threshold[same], side="right")
        nodes["low_rank"][same] = ranks_within - 1
    fractional = make_fractional_rows(
        table, labels, class_weights.shape[1], rows.astype(np.uint32), weights.astype(np.float64)
    )
    work = _Work(
        confidence=float(confidence),
        deviate=normal_deviate(confidence),
        has_missing=bool(table.columns["has_missing"][tree.tests.column[tree.n_children > 0]].any()),
        progress=np.zeros(1, _PROGRESS),
        cursors=np.empty(tree.depth + 2, BRANCH_CURSOR),
        leaf=np.empty(class_weights.shape[1]),
        nodes=nodes,
        class_weights=class_weights,
        steps=np.zeros(tree.n_nodes, _STEP),
    )
    work.steps["decision"] = _NONE
    progress = work.progress[0]
    progress["n_nodes"] = tree.n_nodes
    progress["budget"] = _ROWS_BETWEEN_CHECKPOINTS
    while not _advance(fractional, work):
        checkpoint()
        progress["budget"] = _ROWS_BETWEEN_CHECKPOINTS
        if progress["room_needed"] > len(work.nodes):
            size = 2 * progress["room_needed"]
            work = work._replace(nodes=longer(work.nodes, size), class_weights=longer(work.class_weights, size))
    pruned = tree_from_nodes(work.nodes[: progress["n_nodes"]], work.class_weights)
    judged = np.flatnonzero(tree.n_children)[::-1]
    return with_record(pruned, tree, judged, *(work.steps[name][judged] for name in ("before", "after", "decision")))
