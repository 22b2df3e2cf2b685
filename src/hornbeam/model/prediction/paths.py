"""The nodes that rows pass on their way down a tree."""

import numpy as np

from hornbeam.model.stack import starts_of
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import at, kernel


@kernel
def _climb(parent: np.ndarray, ends: np.ndarray, starts: np.ndarray, nodes: np.ndarray) -> None:
    for row in range(len(ends)):
        node = ends[row]
        for place in range(starts[row + 1] - 1, starts[row] - 1, -1):
            nodes[at(place)] = node
            node = parent[at(node)]


def paths_to(tree: Tree, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`starts` and `nodes`, such that `nodes[starts[i] : starts[i + 1]]` leads from the root to `ends[i]`."""
    starts = starts_of(tree.node_depth[ends] + 1)
    nodes = np.empty(starts[-1], np.int64)
    _climb(tree.parent, ends, starts, nodes)
    return starts, nodes
