"""Encoded rows taken down trees in ONNX, in float64 throughout.

ONNX's own tree operator serves two-way thresholds, though only to find the leaf, since its answers are float32.
It has no surrogates or shared rows, so other models, and very deep ones, become a table of states and a loop of
standard operators.
"""

import math
from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from hornbeam.exports.onnx.graph import Graph, typed
from hornbeam.exports.outline import last_child_first, shared_parts
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, Threshold, levels_of
from hornbeam.model.model import Model
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import Node, TreeView

_EXACT_IN_FLOAT32 = 2**24
# onnxruntime reads the tree operator by recursion, and a deep tree would overflow its stack.
_DEEPEST_FOR_OPERATOR = 1000
_NONE = -1


def summed_values(graph: Graph, model: Model, cells: str, slots: dict[int, int]) -> str:
    """Each row's values, added over the trees. `cells` has a row for each, and `slots` says where its columns are."""
    views = [TreeView(model, tree) for tree in range(len(model.trees))]
    trees = [[view.node(index) for index in range(view.tree.n_nodes)] for view in views]
    is_plain = all(_is_plain(node) for nodes in trees for node in nodes if node.branches)
    is_shallow = max(tree.depth for tree in model.trees) <= _DEEPEST_FOR_OPERATOR
    if is_plain and is_shallow and sum(map(len, trees)) < _EXACT_IN_FLOAT32:
        return _by_tree_operator(graph, trees, cells, slots)
    return _by_loop(graph, _States(trees, slots), cells, len(slots))


def _is_plain(node: Node) -> bool:
    return not isinstance(node.branches[0].condition, LevelSet) and node.missing >= 0 and not node.surrogates


def _threshold(condition: Condition | None) -> float:
    """Every value that is present lies at or below infinity, which therefore serves a test for missing values."""
    return condition.threshold if isinstance(condition, Threshold) else math.inf


def _by_tree_operator(graph: Graph, trees: list[list[Node]], cells: str, slots: dict[int, int]) -> str:
    nodes = [(tree, node) for tree, members in enumerate(trees) for node in members]
    leaves = [(tree, node) for tree, node in nodes if not node.branches]
    asked = [node.branches[0].condition if node.branches else None for _, node in nodes]
    ends = graph(
        "TreeEnsembleRegressor",
        cells,
        n_targets=len(trees),
        nodes_treeids=[tree for tree, _ in nodes],
        nodes_nodeids=[node.index for _, node in nodes],
        nodes_modes=["BRANCH_LEQ" if condition else "LEAF" for condition in asked],
        nodes_featureids=[slots[condition.position] if condition else 0 for condition in asked],
        nodes_values_as_tensor=np.array([_threshold(condition) for condition in asked]),
        nodes_truenodeids=[node.branches[0].child if node.branches else 0 for _, node in nodes],
        nodes_falsenodeids=[node.branches[1].child if node.branches else 0 for _, node in nodes],
        nodes_missing_value_tracks_true=[int(node.missing == 0) for _, node in nodes],
        target_treeids=[tree for tree, _ in leaves],
        target_nodeids=[node.index for _, node in leaves],
        target_ids=[tree for tree, _ in leaves],
        target_weights_as_tensor=np.arange(len(leaves), dtype=float),
    )
    by_tree = graph("Gather", [node.values for _, node in leaves], graph.cast(ends, np.int64))
    return graph("Gather", graph("CumSum", by_tree, 1), -1, axis=1)  # ReduceSum may add in any order.


@dataclass(frozen=True)
class _State:
    """Where a part of a row goes next. Its share is multiplied by `weight` and divided by `total` on the way."""

    low: int
    high: int  # also for a level that the table does not list
    missing: int
    slot: int = 0
    threshold: float = math.inf
    weight: float = 1.0
    total: float = 1.0
    sibling: int = _NONE  # a copy of the part, with its share as it was, goes here


class _States:
    """The first states are the nodes as ends, in the order in which prediction adds them. The tests follow."""

    def __init__(self, trees: list[list[Node]], slots: dict[int, int]) -> None:
        self._slots = slots
        self.values = [node.values for nodes in trees for node in last_child_first(nodes)]
        self.states = [_State(end, end, end) for end in range(len(self.values))]
        self.by_level: dict[tuple[int, int], int] = {}  # from a state and a level's code
        self.roots: list[int] = []
        first = 0
        for nodes in trees:
            ends = {node.index: end for end, node in enumerate(last_child_first(nodes), first)}
            entries = dict(ends)
            for node in reversed(nodes):
                if node.branches:
                    entries[node.index] = self._node(node, ends[node.index], entries)
            self.roots.append(entries[0])
            first += len(nodes)

    def _add(self, state: _State) -> int:
        self.states.append(state)
        return len(self.states) - 1

    def _node(self, node: Node, end: int, entries: dict[int, int]) -> int:
        ways = {STOP: end, SHARES: _NONE} | {way: entries[branch.child] for way, branch in enumerate(node.branches)}
        for child, weight, total in shared_parts(node):
            to = entries[child]
            ways[SHARES] = self._add(_State(to, to, to, weight=weight, total=total, sibling=ways[SHARES]))
        missing = ways[node.missing]
        for surrogate in reversed(node.surrogates):
            missing = self._test(surrogate.conditions, ways, missing, missing)
        unlisted = missing if node.unlisted == AS_MISSING else ways[node.unlisted]
        return self._test(node.conditions, ways, missing, unlisted)

    def _test(self, conditions: tuple[Condition, ...], ways: dict[int, int], missing: int, unlisted: int) -> int:
        first = conditions[0]
        state = _State(unlisted, unlisted, missing, self._slots[first.position])
        match first:
            case Threshold(is_above=is_flipped) | IsMissing(is_missing=is_flipped):
                low, high = (ways[1], ways[0]) if is_flipped else (ways[0], ways[1])
                return self._add(replace(state, low=low, high=high, threshold=_threshold(first)))
            case LevelSet():
                number = self._add(state)
                for way, condition in enumerate(conditions):
                    for level in levels_of(condition):
                        self.by_level[number, first.column.level_index.find(level) or 0] = ways[way]
                return number
            case _:
                assert_never(first)


def _by_loop(graph: Graph, table: _States, cells: str, n_columns: int) -> str:
    n_rows = graph("Shape", cells, end=1)
    numbers = graph("Range", 0, graph("Squeeze", n_rows), 1)
    shape = graph("Concat", [len(table.roots)], n_rows, axis=0)
    rows, states, shares = (
        graph("Reshape", graph("Expand", start, shape), [-1])
        for start in (numbers, np.array(table.roots)[:, None], 1.0)
    )
    body = _step(Graph("", graph), table, graph("Reshape", cells, [-1]), n_columns)
    results = [graph.new_name() for _ in range(3)]
    rows, states, shares = graph.several("Loop", results, len(table.states), True, rows, states, shares, body=body)
    if any(state.sibling != _NONE for state in table.states):
        _, order = graph.several(
            "TopK", [graph.new_name(), graph.new_name()], states, graph("Shape", states), largest=0
        )
        rows, states, shares = (graph("Gather", part, order) for part in (rows, states, shares))
    terms = graph("Mul", graph("Unsqueeze", shares, [1]), graph("Gather", table.values, states))
    zeros = graph("Expand", 0.0, graph("Concat", n_rows, [len(table.values[0])], axis=0))
    targets = graph("Expand", graph("Unsqueeze", rows, [1]), graph("Shape", terms))
    return graph("ScatterElements", zeros, targets, terms, reduction="add")


def _step(graph: Graph, table: _States, cells: str, n_columns: int) -> object:
    """The loop's body, which moves every part of every row to its next state."""
    turn, going, *parts = (graph.new_name() for _ in range(5))
    rows, states, shares = parts

    def of_state(field: str) -> str:
        return graph("Gather", [getattr(state, field) for state in table.states], states)

    value = graph("Gather", cells, graph("Add", graph("Mul", rows, n_columns), of_state("slot")))
    following = graph("Where", graph("Greater", value, of_state("threshold")), of_state("high"), of_state("low"))
    if table.by_level:
        owners, codes = np.array(list(table.by_level)).T
        stride = int(codes.max()) + 2
        code = graph.cast(
            graph("Where", graph("Less", graph("Abs", value), stride - 1.0), value, stride - 1.0), np.int64
        )
        key = graph("Add", graph("Mul", states, stride), graph("Abs", code))
        listed = graph.look_up(key, owners * stride + codes, np.array(list(table.by_level.values())), _NONE)
        following = graph("Where", graph("Equal", listed, _NONE), following, listed)
    moved = [graph("Identity", rows), graph("Where", graph("IsNaN", value), of_state("missing"), following)]
    if any(state.total != 1 or state.sibling != _NONE for state in table.states):
        moved.append(graph("Div", graph("Mul", shares, of_state("weight")), of_state("total")))
        siblings = of_state("sibling")
        forks = graph("Greater", siblings, _NONE)
        copies = (graph("Compress", part, forks) for part in (rows, siblings, shares))
        moved = [graph("Concat", part, copy, axis=0) for part, copy in zip(moved, copies, strict=True)]
    else:
        moved.append(graph("Identity", shares))
    latest = graph("ReduceMax", graph("Concat", moved[1], [0], axis=0), keepdims=0)
    unfinished = graph("GreaterOrEqual", latest, len(table.values))

    def described(names: list[str]) -> list:
        return [typed(name, dtype, [None]) for name, dtype in zip(names, (np.int64, np.int64, float), strict=True)]

    inputs = [typed(turn, np.int64, []), typed(going, bool, []), *described(parts)]
    return graph.finished("step", inputs, [typed(unfinished, bool, []), *described(moved)])
