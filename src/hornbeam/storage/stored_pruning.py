"""A single tree's record of pruning in the model file."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.stack import stacked
from hornbeam.model.tree import FORCED, KEPT, PruningRecord
from hornbeam.model.validation import NodeChecker, require
from hornbeam.storage.packing import ArrayReader, ArrayWriter, field
from hornbeam.storage.stored_trees import read_stack, write_stack

_PREFIX = "pruning/"


def write_pruning(arrays: ArrayWriter, model: Model) -> dict[str, Any]:
    """The header's entry, if there is a record."""
    record = model.trees[0].pruning
    if record is None:
        return {}
    stack = write_stack(arrays, _PREFIX, stacked([record.grown]), classifies=isinstance(model.outcome, Classes))
    arrays.put(f"{_PREFIX}nodes", record.nodes)
    arrays.put(f"{_PREFIX}before", record.before)
    arrays.put(f"{_PREFIX}after", record.after)
    arrays.put(f"{_PREFIX}decisions", record.decisions)
    return {"pruning": {"stack": stack, "listed": len(record.nodes), "made": record.n_decisions}}


def with_pruning(model: Model, arrays: ArrayReader, header: dict[str, Any], checker: NodeChecker) -> Model:
    if "pruning" not in header:
        return model
    entry = field(header, "pruning", dict)
    stack = read_stack(arrays, _PREFIX, field(entry, "stack", dict), model.width)
    checker.check(stack)
    listed, made = field(entry, "listed", int), field(entry, "made", int)
    require(
        len(stack.branching.sizes) == len(model.trees) == 1 and 0 <= listed <= made, "its pruning steps are damaged"
    )
    nodes, decisions = (arrays.get(_PREFIX + name, np.int64, listed) for name in ("nodes", "decisions"))
    before, after = (arrays.get(_PREFIX + name, np.float64, listed) for name in ("before", "after"))
    are_known = np.isin(nodes, stack.branching.inner) & (decisions >= KEPT) & (decisions <= FORCED)
    require((are_known & (before >= 0) & (after >= 0)).all(), "its pruning steps are damaged")
    record = PruningRecord(next(stack.trees()), nodes, before, after, decisions, made)
    return replace(model, trees=(replace(model.trees[0], pruning=record),))
