"""A tree as nested lists of "if this, then that", which SQL and Python both spell out.

In a shallow tree the longest question of each test comes last, where it need not be written. In a deep one the branch
that needs most nesting comes last and continues its parent's list, as `elif` does. Nesting then stays under the base-2
logarithm of the number of leaves, however deep the tree is.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from hornbeam.model.conditions import Condition, IsMissing, LevelSet, is_only_for_missing, levels_of
from hornbeam.model.model import Model
from hornbeam.model.tree import AS_MISSING, SHARES
from hornbeam.model.view import Node, TreeView

_SHALLOW = 16


class Syntax(Protocol):
    """How a language writes questions."""

    def meets(self, condition: Condition) -> str:
        """Not true of a missing value, unless that is what the condition asks."""

    def outside(self, condition: LevelSet) -> str:
        """The value is present, and is none of the condition's levels."""

    def any_of(self, questions: list[str]) -> str: ...

    def all_of(self, questions: list[str]) -> str: ...

    def first_is(self, cases: list[tuple[str, int]], otherwise: int, wanted: int) -> str:
        """The number beside the first true question is the wanted one."""


class Line(NamedTuple):
    depth: int
    question: str | None  # None on the last line of a list, which takes all remaining rows
    answer: str | None  # None if a nested list follows


# The text for a row that ends at a node, under STOP (as at a leaf) or SHARES.
Ending = Callable[[Node, int], str]
# A question, with its answer or the number of the node that follows.
_Case = tuple[str, str | int]


class Outline:
    def __init__(self, model: Model, tree: int, syntax: Syntax) -> None:
        view = TreeView(model, tree)
        self._syntax = syntax
        self._depth = view.tree.depth
        self.nodes = [view.node(index) for index in range(view.tree.n_nodes)]
        # For each node, the question that sends a row each way. Exactly one is true.
        self.ways = [_ways(node, syntax) if node.branches else {} for node in self.nodes]

    def step(self, node: Node, onward: Callable[[Node], str], ending: Ending) -> Iterator[Line]:
        """The list for one test alone."""
        ways = self.ways[node.index]
        for count, (way, question) in enumerate(ways.items(), 1):
            answer = ending(node, way) if way < 0 else onward(self.nodes[node.branches[way].child])
            yield Line(0, question if count < len(ways) else None, answer)

    def lines(self, ending: Ending, max_nesting: float = math.inf) -> Iterator[Line]:
        """The whole tree. Lists that would nest too deep are merged into the outermost, and repeat its questions."""
        cases, nesting = self._cases(ending, is_shallow=self._depth < min(max_nesting, _SHALLOW))
        # Each entry: the depth, the questions that lead here within the current list, and an answer or a node.
        waiting: list[tuple[int, list[str], str | int]] = [(0, [], _target(cases, 0))]
        while waiting:
            depth, questions, target = waiting.pop()
            question = self._syntax.all_of(questions) if questions else None
            if isinstance(target, str):
                yield Line(depth, question, target)
                continue
            if questions and nesting[target] < max_nesting:
                yield Line(depth, question, None)
                depth, questions = depth + 1, []
            *others, (_, last) = cases[target]
            waiting.append((depth, questions, last))
            waiting += [(depth, [*questions, own], onward) for own, onward in reversed(others)]

    def _cases(self, ending: Ending, is_shallow: bool) -> tuple[list[list[_Case]], list[int]]:
        """Each node's questions, with an answer or a child. A subtree with only one answer has one empty question."""
        cases: list[list[_Case]] = [[] for _ in self.nodes]
        nesting = [0] * len(self.nodes)

        def need(case: _Case) -> int:
            return 0 if isinstance(case[1], str) else nesting[case[1]]

        for node in reversed(self.nodes):
            own: list[_Case] = []
            for way, question in (self.ways[node.index] or {node.missing: ""}).items():
                if way < 0:
                    own.append((question, ending(node, way)))
                else:
                    own.append((question, _target(cases, node.branches[way].child)))
            if len({target for _, target in own}) == 1 and isinstance(own[0][1], str):
                own = [("", own[0][1])]
            else:
                own.sort(key=lambda case: (0 if is_shallow else need(case), len(case[0])))
                nesting[node.index] = max(1, need(own[-1]), *(need(case) + 1 for case in own[:-1]))
            cases[node.index] = own
        return cases, nesting


def _target(cases: list[list[_Case]], node: int) -> str | int:
    """A subtree's only answer, or else the number of its root."""
    question, answer = cases[node][0]
    return node if question else answer


def _ways(node: Node, syntax: Syntax) -> dict[int, str]:
    first = node.branches[0].condition
    column, position = first.column, first.position
    questions = {
        way: [syntax.meets(condition)]
        for way, condition in enumerate(node.conditions)
        if not isinstance(condition, LevelSet) or condition.levels
    }
    if isinstance(first, LevelSet) and not (node.surrogates and node.unlisted == AS_MISSING):
        way = node.missing if node.unlisted == AS_MISSING else node.unlisted
        others = tuple(level for at, other in enumerate(node.conditions) if at != way for level in levels_of(other))
        if others:
            questions[way] = [syntax.outside(LevelSet(column, position, others))]
        else:
            questions[way] = [syntax.meets(IsMissing(column, position, is_missing=False))]
    if node.surrogates:
        cases = [(question, way) for way, (question,) in questions.items()]
        cases += [
            (syntax.meets(condition), way)
            for surrogate in node.surrogates
            for way, condition in enumerate(surrogate.conditions)
            if not is_only_for_missing(condition)
        ]
        ways = dict.fromkeys([*(way for _, way in cases), node.missing])
        return {way: syntax.first_is(cases, node.missing, way) for way in ways}
    if not isinstance(first, IsMissing):
        questions.setdefault(node.missing, []).append(syntax.meets(IsMissing(column, position, is_missing=True)))
    return {way: syntax.any_of(either) for way, either in questions.items()}


def last_child_first(nodes: list[Node]) -> Iterator[Node]:
    """The order in which prediction adds up the parts of a shared row. Another would round differently."""
    waiting = [nodes[0]]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += [nodes[branch.child] for branch in node.branches]


def shared_parts(node: Node) -> list[tuple[int, float, float]]:
    """Each child that takes part of a shared row, its weight, and the total weight. Empty if no row is shared."""
    if node.missing != SHARES:
        return []
    total = 0.0
    for branch in node.branches:  # sum() compensates for rounding in newer Pythons, and prediction does not.
        total += branch.weight
    return [(branch.child, branch.weight, total) for branch in node.branches if branch.weight > 0]
