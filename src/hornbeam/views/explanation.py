"""Why a row got its answer."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from hornbeam.analysis.explanation import Cause, Rows, Step, trace
from hornbeam.analysis.shapley import shap_of
from hornbeam.model.conditions import Condition, Relation
from hornbeam.model.model import Model, model_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView
from hornbeam.runtime.terminal import aligned
from hornbeam.views.wording import Wording, counted, percentage, rounded_number, spelled

_ROWS_SHOWN, _PARTS_SHOWN, _COLUMNS_SHOWN, _CLASSES_SHOWN, _LEVELS_SHOWN = 5, 10, 8, 5, 4


class Explanation(ABC):
    """One row's answer and its reasons. It prints as text; `to_dict` gives all of it as strict JSON."""

    def __init__(self, model: Model, wording: Wording, rows: Rows, row: int) -> None:
        self._model, self._wording, self._rows, self.row = model, wording, rows, row
        self._cells = rows.encoded(row)
        values = model.predictor.values(self._cells[:, None])
        self._values, self._choice = values[0], 0 if model.classes is None else int(model.decide(values)[0])
        self.prediction = model.answers(values)[0]

    def to_dict(self) -> dict[str, Any]:
        return {"row": self.row, **self._answer_fields(self._values), **self._fields()}

    def __repr__(self) -> str:
        target = "" if self._model.target is None else f" for {spelled(self._model.target)}"
        return "\n".join([f"Prediction{target}: {self._answer(self._values)}", "", *self._lines()])

    @abstractmethod
    def _fields(self) -> dict[str, Any]: ...

    @abstractmethod
    def _lines(self) -> Iterator[str]: ...

    def _answer_fields(self, values: np.ndarray) -> dict[str, Any]:
        fields = {"prediction": _plain(self._model.answers(values[None])[0])}
        if self._model.classes is not None:
            fields["probabilities"] = dict(zip(map(str, self._model.classes), values.tolist(), strict=True))
        return fields

    def _answer(self, values: np.ndarray) -> str:
        if self._model.classes is None:
            return self._number(values[0])
        choice = int(self._model.decide(values[None])[0])
        by_cost = ", but of least expected cost" if values[choice] < values.max() else ""
        return f"{self._wording.classes[choice]} ({percentage(values[choice])}{by_cost})"

    def _number(self, number: float) -> str:
        return rounded_number(float(number), scale=math.sqrt(max(self._model.trees[0].impurity[0], 0)))

    def _cell_fields(self, position: int) -> dict[str, Any]:
        return {
            "column": self._model.schema.names[position],
            "value": _plain(self._rows.value(self.row, position)),
            "unseen": self._rows.unseen_level(self.row, position) is not None,
        }

    def _cell(self, position: int) -> str:
        name, value = self._wording.columns[position], self._rows.value(self.row, position)
        if value is None:
            return f"{name} is missing"
        unit = " s" if self._model.schema.columns[position].is_duration else ""
        unseen = "" if self._rows.unseen_level(self.row, position) is None else " (unseen)"
        return f"{name} = {spelled(value)}{unit}{unseen}"


class TreeExplanation(Explanation):
    @cached_property
    def _way(self) -> tuple[list[tuple[Step, Node]], list[tuple[float, Node]]]:
        """Each step with the node that it starts from, and each end with its part of the row, largest first."""
        steps, ends = trace(self._model, self._cells)
        view = TreeView(self._model)
        nodes = {index: view.node(index) for index in {*ends, *(step.node for step in steps)}}
        parts = sorted(((share, nodes[index]) for index, share in ends.items()), key=lambda part: -part[0])
        return [(step, nodes[step.node]) for step in steps], parts

    def _source(self, end: Node) -> int:
        """The node whose training rows give an end its answer: for an empty branch, the one above."""
        return end.index if end.weight else int(self._model.trees[0].parent[end.index])

    def _fields(self) -> dict[str, Any]:
        steps, parts = self._way
        tree = self._model.trees[0]
        ends = [
            {"node": end.index, "share": share, **self._answer_fields(np.array(end.values))}
            | {"training_rows": int(tree.n_rows[self._source(end)]), "weight": float(tree.weight[self._source(end)])}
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
                        f"{(branch or node).rows:,}",
                        self._remark(step, node),
                    ]
                )
        if steps:
            yield aligned([line if len(parts) > 1 else line[:3] + line[4:] for line in table], left=6)
            yield ""
        if len(parts) == 1:
            end = parts[0][1]
            empty = "" if end.weight else f"No training row reached node {end.index}. "
            yield f"{empty}The answer rests on {self._support(end)} at node {self._source(end)}."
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

    def _support(self, end: Node) -> str:
        tree, node = self._model.trees[0], self._source(end)
        rows, weight = int(tree.n_rows[node]), float(tree.weight[node])
        weighted = "" if weight == rows else f" of weight {rounded_number(weight)}"
        return counted(rows, "training row", "training rows") + weighted

    def _condition(self, condition: Condition) -> str:
        if len(condition.levels) <= _LEVELS_SHOWN:
            return self._wording.condition(condition)
        own = self._rows.value(self.row, condition.position)
        first = tuple(sorted(condition.levels, key=lambda level: level != own)[: _LEVELS_SHOWN - 1])
        listed = self._wording.condition(replace(condition, levels=first)).removesuffix("}")
        return f"{listed}, ... {len(condition.levels) - len(first):,} more}}"

    def _remark(self, step: Step, node: Node) -> str:
        condition = node.branches[step.branch].condition
        if step.cause is Cause.VALUE or (step.branch != STOP and condition.relation is Relation.ABSENT):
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
        return f"{opening}{'no surrogate could answer; ' * bool(node.surrogates)}by the rule for missing values"


def _surrogate(step: Step, node: Node) -> Condition | None:
    return None if step.surrogate is None else node.surrogates[step.surrogate].conditions[step.branch]


class ForestExplanation(Explanation):
    @cached_property
    def _members(self) -> tuple[np.ndarray, list[int]]:
        """Each tree's class shares or outputs, and the training rows at the nodes that gave them."""
        values, rows = [], []
        for number, tree in enumerate(self._model.trees):
            ends = trace(self._model, self._cells, number).ends
            values.append(np.array([*ends.values()]) @ tree.value[[*ends]])
            rows.append(int(tree.n_rows[[*ends]].sum()))
        return np.array(values), rows

    @cached_property
    def _contributions(self) -> tuple[float, dict[int, float]]:
        """The mean in training of the number or of the answer's probability, and SHAP values, largest first."""
        values, expected = shap_of(self._model, self._cells[:, None], 1)
        moved = {at: float(values[0, at, self._choice]) for at in self._model.predictor.tested_columns}
        return float(expected[self._choice]), dict(sorted(moved.items(), key=lambda pair: -abs(pair[1])))

    def _votes(self) -> list[int]:
        return np.bincount(self._model.decide(self._members[0]), minlength=len(self._values)).tolist()

    def _fields(self) -> dict[str, Any]:
        (values, rows), (expected, moved), classes = self._members, self._contributions, self._model.classes
        fields: dict[str, Any] = {"trees": len(rows)}
        if classes is not None:
            fields["votes"] = dict(zip(map(str, classes), self._votes(), strict=True))
        return fields | {
            "tree_predictions": list(map(_plain, self._model.answers(values))),
            "training_rows": rows,
            "expected_value": expected,
            "contributions": [self._cell_fields(at) | {"contribution": amount} for at, amount in moved.items()],
        }

    def _lines(self) -> Iterator[str]:
        (values, rows), (expected, moved) = self._members, self._contributions
        is_number = self._model.classes is None
        if is_number:
            low, high = map(self._number, (values[:, 0].min(), values[:, 0].max()))
            yield f"That is the mean of {len(rows):,} trees, which answer from {low} to {high}."
        else:
            votes = sorted(zip(self._votes(), self._wording.classes, strict=True), key=lambda pair: -pair[0])
            cast = [f"{name} {count:,}" for count, name in votes if count]
            listed = ", ".join(cast[:_CLASSES_SHOWN]) + ", ..." * (len(cast) > _CLASSES_SHOWN)
            yield f"That is the mean probability of {len(rows):,} trees. Their votes: {listed}."
        median = counted(median_low(rows), "training row", "training rows")
        yield f"A tree's answer rests on a median of {median}, from {min(rows):,} to {max(rows):,}."

        def change(amount: float) -> str:
            return "+" * (amount > 0) + self._number(amount) if is_number else f"{100 * amount:+z.1f}%"

        level = self._number if is_number else percentage
        table = [["mean in training", level(expected)]]
        table += [[self._cell(at), change(moved[at])] for at in [*moved][:_COLUMNS_SHOWN]]
        if rest := [*moved.values()][_COLUMNS_SHOWN:]:
            table.append([counted(len(rest), "other column", "other columns"), change(sum(rest))])
        what = "the answer" if is_number else f"the probability of {self._wording.classes[self._choice]}"
        yield f"\nWhat moved {what} most, by SHAP values:"
        yield aligned([*table, ["this row", level(self._values[self._choice])]])


def _plain(value: Any) -> Any:
    """As strict JSON, in which dates and infinity are text."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else spelled(value)


class Explanations(Sequence[Explanation]):
    """One explanation for each row, made when it is asked for."""

    def __init__(self, model: Model, rows: Rows, numbers: range) -> None:
        self._model, self._rows, self._numbers, self._wording = model, rows, numbers, Wording(model)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Explanations(self._model, self._rows, self._numbers[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"There is no row {index} among {len(self):,}, which count from 0.")
        kind = TreeExplanation if len(self._model.trees) == 1 else ForestExplanation
        return kind(self._model, self._wording, self._rows, self._numbers[index])

    def to_dict(self) -> dict[str, Any]:
        return {"rows": [explanation.to_dict() for explanation in self]}

    def __repr__(self) -> str:
        shown = [f"Row {explanation.row}. {explanation}" for explanation in self[:_ROWS_SHOWN]]
        rest = len(self) - len(shown)
        return "\n\n".join(shown + [f"... and {counted(rest, 'more row', 'more rows')}."] * (rest > 0))


def explain(model: Any, X: Any) -> Explanations:
    """Why each row of `X` gets its answer, as a sequence of explanations that print as text and have `to_dict`.

    For a tree: the tests that the row passed with its own values, and the training rows behind the answer.
    For a forest: the trees' votes, the rows behind them, and the columns that moved the answer most.
    """
    fitted = model_of(model)
    rows = Rows(fitted, X)
    return Explanations(fitted, rows, range(len(rows)))
