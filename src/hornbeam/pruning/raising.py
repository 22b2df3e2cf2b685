"""C4.5's pessimistic pruning with subtree raising, which has to send the training rows down again."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.model.fractional_rows import BY_LEVEL, TURN, Hand, deal, make_hand, pass_turn
from hornbeam.model.multiway_nodes import keyed_from_tree, tree_from_keyed
from hornbeam.model.tree import KEPT, PRUNED, RAISED, Tree
from hornbeam.pruning.bottom_up import PESSIMISTIC_SLACK, normal_deviate, pessimistic_errors
from hornbeam.pruning.records import with_record
from hornbeam.runtime.jit import at, kernel, longer, read_only, routine
from hornbeam.runtime.threads import checkpoint

_NONE = -1
_EQUAL = 1e-6
_ROWS_BETWEEN_CHECKPOINTS = 1 << 23
_N_NODES, _DEPTH, _ROOM_NEEDED, _BUDGET = range(4)
_STEP = np.dtype([("decision", np.int64), ("before", np.float64), ("after", np.float64)], align=True)


class _Work(NamedTuple):
    labels: np.ndarray
    confidence: float
    deviate: float
    has_gaps: bool  # in any column that is tested
    counts: np.ndarray
    turns: np.ndarray  # TURN: the pruning walk's from the root down, then those of a replay
    leaf: np.ndarray  # class weights
    nodes: np.ndarray  # KEYED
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
        first += half * (nodes[first + half].key <= key)
        size -= half
    return first if nodes[first].key == key else _NONE


@routine
def _replay(hand: Hand, work: _Work, model: int, start: int, end: int, target: int, adding: bool) -> tuple[float, int]:
    """Send rows through the tests under `model`. Returns the charge of the leaves, and the number of nodes.

    Unless `target` is _NONE, that node becomes the root of a copy which describes these rows. With
    `adding`, the rows join those that the leaves have, and only the rise in the charge is returned.
    """
    nodes, counts = work.nodes, work.counts
    depth = base = counts[_DEPTH]
    charge, n_nodes = 0.0, 0
    while True:
        is_leaf = model == _NONE or nodes[model].n_children == 0  # A level that is new here gets a leaf.
        counts[_BUDGET] -= end - start + 8
        if is_leaf or target != _NONE:
            class_weights = work.leaf if target == _NONE else work.class_weights[target]
            for k in range(len(class_weights)):
                class_weights[k] = work.class_weights[model, k] if adding and model != _NONE else 0.0
            for slot in range(start, end):
                class_weights[at(work.labels[hand.row[at(slot)]])] += hand.weight[at(slot)]
            charge += is_leaf * _charge_as_leaf(class_weights, work.confidence, work.deviate)
            charge -= nodes[model].charge if adding and model != _NONE else 0.0
        turn = work.turns[depth]
        if not is_leaf:
            deal(hand, turn, nodes[model].column, nodes[model].low_rank, start, end)
            turn.node, turn.model = target, model
            n_nodes += turn.n_branches
            depth += 1
        if target != _NONE:
            copy = nodes[target]
            copy.n_rows, copy.n_children = end - start, 0
            if not is_leaf:
                copy.column, copy.low_rank, copy.threshold = turn.column, nodes[model].low_rank, nodes[model].threshold
                copy.first_child, copy.n_children, copy.missing_seen = (
                    counts[_N_NODES],
                    turn.n_branches,
                    turn.n_shared > 0,
                )
                counts[_N_NODES] += turn.n_branches

        while depth > base and not pass_turn(hand, work.turns[depth - 1]):
            depth -= 1
        if depth == base:
            return charge, n_nodes
        turn = work.turns[depth - 1]
        model, start, end = _child_with_key(nodes, turn.model, turn.key), turn.branch_start, turn.branch_end
        if turn.node != _NONE:
            target = nodes[turn.node].first_child + turn.branch
            nodes[target].key = turn.key


@routine
def _charge_if_raised(hand: Hand, work: _Work, turn: Any, heaviest: int) -> float:
    """Where no row is shared, the heaviest child's own rows stay where they are, and only the others need sending."""
    if work.has_gaps or turn.branch > turn.n_branches:  # On a second visit, the rows are no longer in order.
        return _replay(hand, work, heaviest, turn.start, turn.end, _NONE, False)[0]
    child, rows, weights, first = work.nodes[heaviest], hand.row, hand.weight, turn.start
    for sibling in range(work.nodes[turn.node].first_child, heaviest):
        first += work.nodes[sibling].n_rows
    for slot in range(first, turn.end - child.n_rows):
        other = slot + child.n_rows
        rows[slot], rows[other], weights[slot], weights[other] = rows[other], rows[slot], weights[other], weights[slot]
    return child.charge + _replay(hand, work, heaviest, turn.start, turn.end - child.n_rows, _NONE, True)[0]


@routine
def _enter(hand: Hand, work: _Work, current: int, start: int, end: int) -> None:
    node = work.nodes[current]
    node.charge = _charge_as_leaf(work.class_weights[current], work.confidence, work.deviate)
    if node.n_children:
        turn = work.turns[work.counts[_DEPTH]]
        deal(hand, turn, node.column, node.low_rank, start, end)
        turn.node = current
        work.counts[_DEPTH] += 1


@kernel
def _advance(hand: Hand, work: _Work) -> bool:
    """Prune from the leaves up. False if it must be called again, perhaps with more room."""
    nodes, counts = work.nodes, work.counts
    if counts[_DEPTH] == 0:
        _enter(hand, work, 0, 0, len(hand.row))
    while counts[_DEPTH]:
        if counts[_BUDGET] <= 0:
            return False
        turn = work.turns[counts[_DEPTH] - 1]
        node = nodes[turn.node]
        if turn.branch < turn.n_branches and pass_turn(hand, turn):
            _enter(hand, work, node.first_child + turn.branch, turn.branch_start, turn.branch_end)
            continue
        turn.branch = max(turn.branch + 1, turn.n_branches)

        as_split, heaviest, most = 0.0, _NONE, 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            weight = 0.0
            for class_weight in work.class_weights[child]:
                weight += class_weight
            as_split += nodes[child].charge
            if weight > most - _EQUAL:
                heaviest, most = child, weight
        as_leaf = node.charge
        as_raised = _charge_if_raised(hand, work, turn, heaviest)
        slack = PESSIMISTIC_SLACK + _EQUAL
        decision = KEPT if as_raised > as_split + slack else RAISED
        if as_leaf <= min(as_split, as_raised) + slack:
            decision = PRUNED
        if turn.node < len(work.steps) and work.steps[turn.node].decision == _NONE:
            step = work.steps[turn.node]
            step.decision, step.before = decision, as_split
            step.after = as_raised if decision == RAISED else as_leaf
        if decision == PRUNED:
            node.n_children = 0
        elif decision == KEPT:
            node.charge = as_split
        else:
            counts[_ROOM_NEEDED] = (
                counts[_N_NODES] + _replay(hand, work, heaviest, turn.start, turn.end, _NONE, False)[1]
            )
            if counts[_ROOM_NEEDED] > len(nodes):
                return False
            _replay(hand, work, heaviest, turn.start, turn.end, turn.node, False)
            counts[_DEPTH] -= 1
            _enter(hand, work, turn.node, turn.start, turn.end)
            continue
        counts[_DEPTH] -= 1
    return True


def prune_and_raise(
    tree: Tree, table: RankedTable, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray, confidence: float
) -> Tree:
    """Prune a tree with one branch a level, given the rows and weights that it grew from."""
    nodes, class_weights = keyed_from_tree(tree)
    (tests,) = ((tree.n_children > 0) & (nodes["low_rank"] != BY_LEVEL)).nonzero()
    for column in np.unique(tree.tests.column[tests]):
        same = tests[tree.tests.column[tests] == column]
        ranks_within = np.searchsorted(table.values_by_rank(column), tree.tests.threshold[same], side="right")
        nodes["low_rank"][same] = ranks_within - 1
    hand = make_hand(table.ranks, table.columns, rows.astype(np.uint32), weights.astype(np.float64))
    counts = np.array([tree.n_nodes, 0, 0, _ROWS_BETWEEN_CHECKPOINTS])
    has_gaps = bool(table.columns["has_missing"][tree.tests.column[tree.n_children > 0]].any())
    turns, leaf = np.empty(tree.depth + 2, TURN), np.empty(class_weights.shape[1])
    work = _Work(
        read_only(labels),
        float(confidence),
        normal_deviate(confidence),
        has_gaps,
        counts,
        turns,
        leaf,
        nodes,
        class_weights,
        np.zeros(tree.n_nodes, _STEP),
    )
    work.steps["decision"] = _NONE
    while not _advance(hand, work):
        checkpoint()
        counts[_BUDGET] = _ROWS_BETWEEN_CHECKPOINTS
        if counts[_ROOM_NEEDED] > len(work.nodes):
            size = 2 * counts[_ROOM_NEEDED]
            work = work._replace(nodes=longer(work.nodes, size), class_weights=longer(work.class_weights, size))
    pruned = tree_from_keyed(work.nodes[: counts[_N_NODES]], work.class_weights)
    judged = np.flatnonzero(tree.n_children)[::-1]
    return with_record(pruned, tree, judged, *(work.steps[name][judged] for name in ("before", "after", "decision")))
