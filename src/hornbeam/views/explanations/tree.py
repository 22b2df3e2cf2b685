"""A row's path down one tree."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.analysis.explaining.explanation import Cause, Step, trace
from hornbeam.language import as_paragraph, tr, tr_plural, with_commas, with_semicolons
from hornbeam.model.conditions import Condition, LevelSet, is_only_for_missing
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node
from hornbeam.runtime.terminal import aligned
from hornbeam.views.explanations.base import Explanation
from hornbeam.views.figures import Figures, with_details
from hornbeam.views.wording import among, more_levels, percentage, row_count

_PARTS_SHOWN, _LEVELS_SHOWN = 10, 4


class TreeExplanation(Explanation):
    """The tests that the row passed, and the training rows behind its answer."""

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
        branch = None if step.branch == STOP else node.branches[step.branch]
        surrogate = None
        if test := _surrogate(step, node):
            surrogate = self._cell_fields(test.position) | {"test": self._wording.condition(test)}
        return {
            "node": node.index,
            **self._cell_fields(node.branches[0].condition.position),
            "branch": None if branch is None else self._wording.condition(branch.condition),
            "child": None if branch is None else branch.child,
            "training_rows": (branch or node).rows,
            "decided_by": step.cause.value,
            "surrogate": surrogate,
            "share": step.share,
        }

    def _lines(self) -> Iterator[str]:
        steps, parts = self._way
        shown = self._leading_to(parts[:_PARTS_SHOWN])
        table = [[tr("node"), tr("the row has"), tr("so it takes"), tr("part"), tr("training rows"), ""]]
        for step, node in steps:
            branch = None if step.branch == STOP else node.branches[step.branch]
            if (branch.child if branch else node.index) in shown:
                table.append(
                    [
                        f"{node.index} -> {branch.child}" if branch else str(node.index),
                        self._cell(node.branches[0].condition.position),
                        self._condition(branch.condition) if branch else tr("no branch"),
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
            sentences = [] if end.weight else [tr("No training row reached node {node}.", node=end.index)]
            source = self._source(end).index
            sentences.append(tr("The answer rests on {rows}, at node {node}.", rows=self._support(end), node=source))
            yield as_paragraph(sentences)
            return
        yield tr("The answer is the weighted mean of {count} parts:", count=f"{len(parts):,}")
        ends = [
            [end.index, percentage(share), self._answer(np.array(end.values)), self._support(end)]
            for share, end in parts[:_PARTS_SHOWN]
        ]
        yield aligned([[tr("node"), tr("part"), tr("answer"), tr("rests on")], *ends], left=4)
        if rest := parts[_PARTS_SHOWN:]:
            together = percentage(sum(share for share, _ in rest))
            yield tr("... and {count} more, together {share} of the row.", count=f"{len(rest):,}", share=together)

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
        rows = tr_plural("{count} training row", "{count} training rows", node.rows)
        shown = figures.shown_class(node)
        facts = [real] if (real := figures.real_figure(node)) else []
        if shown is not None and node.counts is not None:
            count, label = row_count(node.counts[shown]), self._wording.classes[shown]
            facts.insert(0, tr("{count} of class {label}", count=count, label=label))
        facts += figures.weight(node)
        return with_details(rows, with_commas(facts)) if facts else rows

    def _condition(self, condition: Condition) -> str:
        if not isinstance(condition, LevelSet) or len(condition.levels) <= _LEVELS_SHOWN:
            return self._wording.condition(condition)
        own = self._rows.value(self.row, condition.position)
        first = tuple(sorted(condition.levels, key=lambda level: level != own)[: _LEVELS_SHOWN - 1])
        levels = [
            *self._wording.levels(replace(condition, levels=first)),
            more_levels(len(condition.levels) - len(first)),
        ]
        return f"{self._wording.columns[condition.position]} {among(levels)}"

    def _remark(self, step: Step, node: Node) -> str:
        """Why the row takes a branch, if its value alone does not say so."""
        condition = node.branches[step.branch].condition
        if step.cause is Cause.VALUE or (step.branch != STOP and is_only_for_missing(condition)):
            return ""
        if step.cause is Cause.UNLISTED:
            return tr("by the rule for a level that this test does not list")
        clauses = []
        if self._rows.value(self.row, condition.position) is not None:
            clauses.append(tr("the level counts as missing"))
        if surrogate := _surrogate(step, node):
            test, cell = self._condition(surrogate), self._cell(surrogate.position)
            clauses.append(tr("by the surrogate {condition}, as {cell}", condition=test, cell=cell))
        elif step.cause is Cause.SHARED:
            clauses.append(tr("shared among the branches by weight"))
        elif node.surrogates:
            clauses += tr("no surrogate could answer"), tr("by the rule for missing values")
        elif node.missing_seen and step.branch != STOP:
            clauses.append(tr("the way that missing values took in training"))
        else:
            clauses.append(tr("by the rule for missing values"))
        return with_semicolons(clauses)


def _surrogate(step: Step, node: Node) -> Condition | None:
    return None if step.surrogate is None else node.surrogates[step.surrogate].conditions[step.branch]
