"""A row's path down one tree."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.analysis.explanation import Cause, Step, trace
from hornbeam.model.conditions import Condition, LevelSet, is_only_for_missing
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node
from hornbeam.runtime.terminal import aligned
from hornbeam.views.explanations.base import Explanation
from hornbeam.views.figures import Figures
from hornbeam.views.wording import counted, percentage, row_count

_PARTS_SHOWN, _LEVELS_SHOWN = 10, 4


class TreeExplanation(Explanation):
    @cached_property
    def _way(self) -> tuple[list[tuple[Step, Node]], list[tuple[float, Node]]]:
        """Each step with the node that it starts from, and each end with its part of the row, largest first."""
        steps, ends = trace(self._model, self._cells)
        view = self._views[0]
        nodes = {index: view.node(index) for index in {*ends, *(step.node for step in steps)}}
        parts = sorted(((share, nodes[index]) for index, share in ends.items()), key=lambda part: -part[0])
        return [(step, nodes[step.node]) for step in steps], parts

    def _source(self, end: Node) -> Node:
        """The node whose training rows give an end its answer: for an empty branch, the one above."""
        return end if end.weight else self._views[0].node(int(self._model.trees[0].parent[end.index]))

    def _fields(self) -> dict[str, Any]:
        steps, parts = self._way
        ends = [
            {"node": end.index, "share": share, **self._answer_fields(np.array(end.values))}
            | {"training_rows": self._source(end).rows, "weight": self._source(end).weight}
            for share, end in parts
        ]
        return {"steps": [self._step_fields(*pair) for pair in steps], "ends": ends}

    def _step_fields(self, step: Step, node: Node) -> dict[str, Any]:
        branch, stand_in = None if step.branch == STOP else node.branches[step.branch], _surrogate(step, node)
        return {
            "node": node.index,
            **self._cell_fields(node.branches[0].condition.position),
            "branch": branch and self._wording.condition(branch.condition),
            "child": branch and branch.child,
            "training_rows": (branch or node).rows,
            "decided_by": step.cause.value,
            "surrogate": stand_in
            and self._cell_fields(stand_in.position) | {"test": self._wording.condition(stand_in)},
            "share": step.share,
        }

    def _lines(self) -> Iterator[str]:
        steps, parts = self._way
        shown = self._leading_to(parts[:_PARTS_SHOWN])
        table = [["node", "the row has", "so it takes", "part", "training rows", ""]]
        for step, node in steps:
            branch = None if step.branch == STOP else node.branches[step.branch]
            if (branch.child if branch else node.index) in shown:
                table.append(
                    [
                        f"{node.index} -> {branch.child}" if branch else str(node.index),
                        self._cell(node.branches[0].condition.position),
                        self._condition(branch.condition) if branch else "no branch",
                        percentage(step.share),
                        row_count((branch or node).rows),
                        self._remark(step, node),
                    ]
                )
        if steps:
            yield aligned([line if len(parts) > 1 else line[:3] + line[4:] for line in table], left=6)
            yield ""
        if len(parts) == 1:
            end = parts[0][1]
            empty = "" if end.weight else f"No training row reached node {end.index}. "
            yield f"{empty}The answer rests on {self._support(end)}, at node {self._source(end).index}."
            return
        yield f"The answer is the weighted mean of {len(parts):,} parts:"
        ends = [
            [end.index, percentage(share), self._answer(np.array(end.values)), self._support(end)]
            for share, end in parts[:_PARTS_SHOWN]
        ]
        yield aligned([["node", "part", "answer", "rests on"], *ends], left=4)
        if rest := parts[_PARTS_SHOWN:]:
            yield f"... and {len(rest):,} more, together {percentage(sum(share for share, _ in rest))} of the row."

    def _leading_to(self, parts: list[tuple[float, Node]]) -> set[int]:
        nodes, parent = {-1}, self._model.trees[0].parent
        for _, end in parts:
            node = end.index
            while node not in nodes:
                nodes.add(node)
                node = int(parent[node])
        return nodes

    @cached_property
    def _figures(self) -> Figures:
        return Figures(self._views[0], self._wording)

    def _support(self, end: Node) -> str:
        node, figures = self._source(end), self._figures
        rows, focus = counted(node.rows, "training row", "training rows"), figures.focus(node)
        facts = [real] if (real := figures.real_figure(node)) else []
        if focus is not None and node.counts is not None:
            facts.insert(0, f"{row_count(node.counts[focus])} of class {self._wording.classes[focus]}")
        facts += figures.weight(node)
        return f"{rows} ({', '.join(facts)})" if facts else rows

    def _condition(self, condition: Condition) -> str:
        if not isinstance(condition, LevelSet) or len(condition.levels) <= _LEVELS_SHOWN:
            return self._wording.condition(condition)
        own = self._rows.value(self.row, condition.position)
        first = tuple(sorted(condition.levels, key=lambda level: level != own)[: _LEVELS_SHOWN - 1])
        listed = self._wording.condition(replace(condition, levels=first)).removesuffix("}")
        return f"{listed}, ... {len(condition.levels) - len(first):,} more}}"

    def _remark(self, step: Step, node: Node) -> str:
        condition = node.branches[step.branch].condition
        if step.cause is Cause.VALUE or (step.branch != STOP and is_only_for_missing(condition)):
            return ""
        if step.cause is Cause.UNLISTED:
            return "by the rule for a level that this test does not list"
        has_value = self._rows.value(self.row, condition.position) is not None
        opening = "the level counts as missing; " if has_value else ""
        if stand_in := _surrogate(step, node):
            return f"{opening}by the surrogate {self._condition(stand_in)}, as {self._cell(stand_in.position)}"
        if step.cause is Cause.SHARED:
            return f"{opening}shared among the branches by weight"
        if node.missing_seen and step.branch != STOP and not node.surrogates:
            return f"{opening}the way that missing values took in training"
        if node.surrogates:
            opening += "no surrogate could answer; "
        return f"{opening}by the rule for missing values"


def _surrogate(step: Step, node: Node) -> Condition | None:
    return None if step.surrogate is None else node.surrogates[step.surrogate].conditions[step.branch]
