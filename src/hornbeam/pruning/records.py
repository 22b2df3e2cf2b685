"""Keeping the decisions of pruning, for `pruning_steps`."""

from dataclasses import replace

import numpy as np

from hornbeam.model.tree import FORCED, PruningRecord, Tree
from hornbeam.pruning.held_out import NodeLosses
from hornbeam.pruning.subtrees import prune_to

# A record goes into the model file, so of a larger tree it keeps only the nodes that are nearest the root.
MAX_NODES_RECORDED = 1000


def with_record(
    pruned: Tree, grown: Tree, nodes: np.ndarray, before: np.ndarray, after: np.ndarray, decisions: np.ndarray
) -> Tree:
    """The pruned tree with the figures and decisions for these nodes of the grown one, in the order they were made."""
    if grown.forced is not None:
        decisions = np.where(grown.forced[nodes], FORCED, decisions)
        grown = replace(grown, forced=None)
    n_decisions = len(nodes)
    if grown.n_nodes > MAX_NODES_RECORDED:
        is_recorded = grown.first_child + grown.n_children <= MAX_NODES_RECORDED
        grown = prune_to(grown, is_recorded)
        nodes, before, after, decisions = (column[is_recorded[nodes]] for column in (nodes, before, after, decisions))
    return replace(pruned, pruning=PruningRecord(grown, nodes, before, after, decisions, n_decisions))


def running_losses(
    losses: NodeLosses, start: float, changes: np.ndarray, is_made: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The whole tree's mean loss before and after each of some changes to its summed loss, not all of them made."""
    made = np.where(is_made, changes, 0.0)
    before = start + (made.cumsum() - made)
    scale = losses.unit / (losses.weight or 1.0)
    return np.maximum(before, 0.0) * scale, np.maximum(before + changes, 0.0) * scale
