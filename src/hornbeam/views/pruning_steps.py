"""Each decision of pruning, with its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.errors import InputError
from hornbeam.language import in_language, tr, tr_later, tr_plural
from hornbeam.metrics.results import json_value
from hornbeam.model.model import Model, model_of
from hornbeam.model.tree import FORCED, KEPT, PRUNED, RAISED, PruningRecord, TestKind, Tree
from hornbeam.model.view import TreeView
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.edits import conditions_to
from hornbeam.views.wording import Wording, percentage, rounded_number

if TYPE_CHECKING:
    import polars as pl

_LEVELS_SHOWN = 4
_DECISIONS = {KEPT: "keep", PRUNED: "prune", RAISED: "raise", FORCED: "forced"}
_PRE_DECISIONS = _DECISIONS | {KEPT: "split", PRUNED: "stop"}
_WORDS = {
    "keep": tr_later("keep"),
    "prune": tr_later("prune"),
    "raise": tr_later("raise the largest branch"),
    "forced": tr_later("keep, as forced"),
    "split": tr_later("split"),
    "stop": tr_later("stop"),
}
_INTRODUCTIONS = {
    "pre_validation": tr_later(
        "Pre-pruning, from the root down. The figures are the whole tree's {measure} before and after each split, "
        "which is made only if that improves."
    ),
    "reduced_error": tr_later(
        "Reduced-error pruning, from the leaves up. The figures are the whole tree's {measure} before and after a "
        "node becomes a leaf, which it does unless that gets worse."
    ),
    "pessimistic": tr_later(
        "Pessimistic pruning, from the leaves up. The figures are a node's {measure} before and after it is pruned, "
        "which it is unless that adds more than 0.1."
    ),
    "cost_complexity": tr_later(
        "Cost-complexity pruning, weakest links first. The figures are the {measure} before and after each step, as a "
        "share of a single leaf's training loss."
    ),
}
_MEASURES = {
    "accuracy": tr_later("accuracy on the held-out rows"),
    "loss": tr_later("mean loss on the held-out rows"),
    "training_loss": tr_later("training loss"),
    "estimated_errors": tr_later("estimated errors"),
}


@dataclass(frozen=True)
class PruningStep:
    """One decision.

    Attributes
    ----------
    node : int or None
        The node's number in the fitted tree, or None if it is no longer there.
    rule : str
        The conditions that lead to the node, or for cost-complexity pruning the leaves before and after.
    column : str or None
        The column that the node tests.
    before, after : float
        The figure without and with the change that was weighed.
    decision : str
        "split" or "stop" in pre-pruning, and otherwise "keep", "prune" or "raise". A forced split is "forced".
    """

    node: int | None
    rule: str
    column: str | None
    before: float
    after: float
    decision: str


@dataclass(frozen=True, repr=False)
class PruningSteps(Sequence[PruningStep]):
    """A list of `PruningStep`, in the order of the decisions. It prints as a table.

    Attributes
    ----------
    method : str or None
        "pre_validation", "reduced_error", "pessimistic" or "cost_complexity". None if the model has no steps.
    measure : str or None
        What the figures are: "accuracy" or "loss" on held-out rows, "training_loss" or "estimated_errors".
    unlisted : int
        The number of decisions that are left out, since they lie deep in a large tree.
    """

    method: str | None = None
    measure: str | None = None
    steps: tuple[PruningStep, ...] = ()
    unlisted: int = 0
    language: str | None = None

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, position: Any) -> Any:
        return self.steps[position]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with one entry in "steps" for each decision."""
        steps = [{name: json_value(value) for name, value in asdict(step).items()} for step in self]
        return {"method": self.method, "measure": self.measure, "steps": steps, "unlisted": self.unlisted}

    def to_frame(self) -> "pl.DataFrame":
        """The steps as a Polars DataFrame."""
        import polars as pl

        schema = {"node": int, "rule": str, "column": str, "before": float, "after": float, "decision": str}
        return pl.DataFrame(list(map(asdict, self)), schema)

    def __repr__(self) -> str:
        with in_language(self.language):
            if self.method is None or self.measure is None:
                return tr("This model has no record of pruning.")
            lines = [tr(_INTRODUCTIONS[self.method], measure=tr(_MEASURES[self.measure])), self._table()]
            if self.unlisted:
                lines.append(
                    tr_plural(
                        "{count} deeper node is not listed.", "{count} deeper nodes are not listed.", self.unlisted
                    )
                )
            return "\n".join(lines)

    def _table(self) -> str:
        write = percentage if self.measure == "accuracy" else rounded_number
        rows = [[tr("node"), tr("rule"), tr("test"), tr("decision"), tr("before"), tr("after")]]
        for step in self:
            node, words = "-" if step.node is None else str(step.node), (step.rule, step.column or "")
            rows.append(
                [node, *map(printable, words), tr(_WORDS[step.decision]), write(step.before), write(step.after)]
            )
        return aligned(rows, left=4)


def pruning_steps(model: Any, *, language: str | None = None) -> PruningSteps:
    """List each decision of pruning, with the held-out score or estimated errors before and after it.

    Parameters
    ----------
    model : fitted estimator or search
        A single tree. One that was not pruned, or has been edited since, has no steps.
    language : {"en", "zh"}, default=None
        The language in which the table prints.

    Returns
    -------
    PruningSteps
        A list of steps with `node`, `rule`, `column`, `before`, `after` and `decision`. It prints as a table, and has
        `to_dict()` and `to_frame()`.
    """
    fitted = model_of(model)
    if fitted.algorithm == "forest":
        raise InputError("pruning_steps needs a single tree, but this model is a forest.")
    record, method, table = fitted.trees[0].pruning, str(fitted.settings.get("prune")), fitted.findings.pruning
    with in_language(language):
        if record is not None and method in _INTRODUCTIONS:
            measure = "accuracy" if fitted.classes is not None and fitted.costs is None else "loss"
            measure = "estimated_errors" if method == "pessimistic" else measure
            steps = tuple(_node_steps(fitted, record, method, measure))
            return PruningSteps(method, measure, steps, record.n_decisions - len(steps), language)
        if table is not None and {"leaves", "training_loss", "chosen"} <= table.keys():
            measure = "loss" if "held_out_loss" in table else "training_loss"
            return PruningSteps("cost_complexity", measure, tuple(_path_steps(table)), 0, language)
    return PruningSteps(language=language)


def _node_steps(model: Model, record: PruningRecord, method: str, measure: str) -> Iterator[PruningStep]:
    view, wording = TreeView(replace(model, trees=(record.grown,))), Wording(model, max_levels=_LEVELS_SHOWN)
    numbers = _numbers_after_pruning(record, model.trees[0])
    words = _PRE_DECISIONS if method == "pre_validation" else _DECISIONS
    before, after = (1 - record.before, 1 - record.after) if measure == "accuracy" else (record.before, record.after)
    for step, node in enumerate(record.nodes.tolist()):
        yield PruningStep(
            node=numbers.get(node),
            rule=conditions_to(view, wording, node) or tr("all rows"),
            column=model.schema.names[record.grown.tests.column[node]],
            before=float(before[step]),
            after=float(after[step]),
            decision=words[int(record.decisions[step])],
        )


def _numbers_after_pruning(record: PruningRecord, final: Tree) -> dict[int, int]:
    """The nodes of the grown tree that are still where they were. A test of levels may have gained empty branches."""
    grown, numbers = record.grown, {0: 0}
    for node in np.sort(record.nodes[np.isin(record.decisions, (KEPT, FORCED))]).tolist():
        if node not in numbers or not final.n_children[numbers[node]]:
            continue
        own, branches = numbers[node], np.arange(grown.n_children[node])
        if grown.tests.kind(node) is TestKind.LEVEL_SET and final.n_children[own] > len(branches):
            branches = np.searchsorted(_levels_at(final, own), _levels_at(grown, node))
        for place, branch in enumerate(branches.tolist()):
            numbers[int(grown.first_child[node]) + place] = int(final.first_child[own]) + branch
    return numbers


def _levels_at(tree: Tree, node: int) -> np.ndarray:
    return tree.tests.levels[tree.tests.level_start[node] : tree.tests.level_start[node + 1]]


def _path_steps(table: dict[str, list[Any]]) -> Iterator[PruningStep]:
    """The table starts with the smallest tree."""
    leaves, losses = table["leaves"], table.get("held_out_loss", table["training_loss"])
    for row in range(len(leaves) - 1, 0, -1):
        rule = tr("from {before} leaves to {after}", before=leaves[row], after=leaves[row - 1])
        decision = "prune" if any(table["chosen"][:row]) else "keep"
        yield PruningStep(None, rule, None, losses[row], losses[row - 1], decision)
