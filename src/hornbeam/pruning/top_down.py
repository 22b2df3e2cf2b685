"""Pre-pruning on held-out rows: a node is split only if its children, as leaves, lose less than it does.

The tests do not depend on the held-out rows, so judging a grown tree from the root gives the tree that stopping early
would. docs/worked-example.md works through an example.
"""

import numpy as np

from hornbeam.model.tree import KEPT, PRUNED, TIE_TOLERANCE, Tree
from hornbeam.pruning.held_out import NodeLosses
from hornbeam.pruning.records import running_losses, with_record
from hornbeam.pruning.subtrees import prune_to


def prune_from_root(tree: Tree, losses: NodeLosses) -> Tree:
    as_leaf = losses.as_leaf[:, 0]
    as_split = losses.ending[:, 0] + np.bincount(tree.parent[1:], as_leaf[1:], tree.n_nodes)
    is_judged = tree.n_children > 0
    splits = is_judged & (as_leaf > as_split * (1 + TIE_TOLERANCE))
    if tree.forced is not None:
        splits |= tree.forced
    for nodes in tree.levels()[1:]:
        is_judged[nodes] &= splits[tree.parent[nodes]]
        splits[nodes] &= is_judged[nodes]
    (nodes,) = np.nonzero(is_judged)
    before, after = running_losses(losses, as_leaf[0], (as_split - as_leaf)[nodes], splits[nodes])
    return with_record(prune_to(tree, splits), tree, nodes, before, after, np.where(splits[nodes], KEPT, PRUNED))
