"""The top of a tree, which the driver keeps: its nodes, the paths that workers follow, and the finished Tree."""

from dataclasses import dataclass, field, replace
from heapq import heappop, heappush

import numpy as np

from hornbeam.data.ranking import RankedTable
from hornbeam.distributed.kernels import Paths
from hornbeam.distributed.splitting import Split
from hornbeam.distributed.values import Bins
from hornbeam.growing.builders.assembly import Graft, assemble
from hornbeam.growing.builders.workspace import make_store
from hornbeam.growing.randomness import scramble
from hornbeam.growing.records import ROWS, SUMS, WEIGHT, Store
from hornbeam.model.tree import Tree


@dataclass(eq=False)
class Node:
    number: int
    depth: int
    seed: int
    n_rows: int
    # A numeric target is added up as (target - pivot) * scale, so that neither offset nor spread costs digits.
    pivot: float
    scale: float
    # Once its rows have been added up:
    value: np.ndarray | None = None
    weight: float = 0.0
    impurity: float = 0.0
    split: Split | None = None
    children: list["Node"] = field(default_factory=list)
    subtree: Store | None = None  # if a worker grew it


class Top:
    def __init__(self, root: Node) -> None:
        self.nodes = [root]

    def divide(self, node: Node, split: Split, classifies: bool) -> None:
        node.split = split
        seeds = scramble(np.uint64(node.seed) ^ np.array([1, 2], np.uint64))  # type: ignore[arg-type]
        for side, seed in zip(split.sides, np.ravel(seeds).tolist(), strict=True):
            pivot = 0.0 if classifies else node.pivot + side[SUMS] / side[WEIGHT] / node.scale
            node.children.append(Node(len(self.nodes), node.depth + 1, seed, int(side[ROWS]), pivot, node.scale))
            self.nodes.append(node.children[-1])

    def paths(self, most_ranks: int) -> Paths:
        steps = np.zeros((len(self.nodes), 3), np.uint32)
        steps[:, 1] = np.arange(len(steps))
        branches, start = [np.zeros(most_ranks, np.uint8)], most_ranks
        for node in self.nodes:
            if node.split is not None:
                steps[node.number] = node.split.column, node.children[0].number, start
                branches.append(node.split.branches)
                start += len(node.split.branches)
        return Paths(steps, np.concatenate(branches), max(node.depth for node in self.nodes))

    def reached(self, max_leaves: int) -> list[Node]:
        """The nodes of the tree, parents first and children side by side.

        Under a limit, the best split that is known anywhere is made first. Searching the nodes that this reaches, until
        all have been, gives the tree that growing one node at a time would.
        """
        if not max_leaves:
            return self.nodes
        reached, candidates, arrivals = self.nodes[:1], [], self.nodes[:1]  # type: ignore[var-annotated]
        while True:
            for node in arrivals:
                if node.split is not None:
                    heappush(candidates, (-node.split.gain, len(reached), node.n_rows, node.number))
            if not candidates or len(reached) + 1 >= 2 * max_leaves:
                return reached
            arrivals = self.nodes[heappop(candidates)[-1]].children
            reached.extend(arrivals)

    def tree(self, max_leaves: int, table: RankedTable, bins: list[Bins], width: int) -> Tree:
        nodes = self.reached(max_leaves)
        place = {node: position for position, node in enumerate(nodes)}
        store = make_store(width, len(nodes), sum(len(node.split.levels) for node in nodes if node.split))
        store.nodes.view(np.uint8).fill(0)
        stores, grafts, n_levels = [store], [], 0
        for position, node in enumerate(nodes):
            if node.subtree is not None:
                grafts.append(Graft(0, position, len(stores), 0))
                stores.append(node.subtree._replace(nodes=node.subtree.nodes.copy()))
                continue
            record, split, store.values[position] = store.nodes[position], node.split, node.value
            record["weight"], record["impurity"], record["n_rows"] = node.weight, node.impurity, node.n_rows
            if split is not None and node.children[0] in place:
                for name in ("column", "gain", "low", "high", "missing_branch", "missing_seen"):
                    record[name] = getattr(split, name)
                record["first_child"], record["n_children"] = place[node.children[0]], 2
                record["level_start"], record["n_levels"] = n_levels, len(split.levels)
                store.levels[n_levels : n_levels + len(split.levels)] = split.levels
                n_levels += len(split.levels)
        store.progress["n_nodes"], store.progress["n_levels"] = len(nodes), n_levels
        return _at_cut_points(assemble(table, stores, grafts, [0], False), bins)


def _at_cut_points(tree: Tree, bins: list[Bins]) -> Tree:
    """In a column with bins, a threshold between two ranks becomes the cut point halfway between them."""
    threshold = tree.tests.threshold.copy()
    for column in np.unique(tree.tests.column[np.isfinite(threshold)]):
        if not bins[column].is_exact:
            tests = (tree.tests.column == column) & np.isfinite(threshold)
            threshold[tests] = bins[column].points[threshold[tests].astype(np.intp)]
    return replace(tree, tests=tree.tests._replace(threshold=threshold))
