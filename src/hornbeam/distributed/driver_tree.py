"""The part of a tree that the driver keeps: its nodes, the paths that workers follow, and the finished Tree."""

from dataclasses import dataclass, field, replace
from heapq import heappop, heappush

import numpy as np

from hornbeam.data.ranking import RankedTable, rank_table
from hornbeam.distributed.kernels import STEP, Paths
from hornbeam.distributed.survey import Survey
from hornbeam.distributed.values import Bins
from hornbeam.growing.builders.assembly import Graft, assemble
from hornbeam.growing.builders.histogram_splitter import HistogramSplit
from hornbeam.growing.builders.store import make_store
from hornbeam.growing.randomness import child_seed
from hornbeam.growing.records import NODE, Store
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT
from hornbeam.model.tree import Tree


def table_of_ranks(survey: Survey) -> RankedTable:
    """A table whose row r has the rank r in every column, from which thresholds are read.

    A column in bins has its ranks for values, so its thresholds come out between two ranks.
    """
    values = [bins.points if bins.is_exact else np.arange(len(bins.points), dtype=float) for bins in survey.bins]
    columns = rank_table(survey.schema, np.full((len(values), 1), np.nan), 1).columns
    columns["n_values"] = [len(points) for points in values]
    columns["is_days"] &= [bins.is_exact for bins in survey.bins]
    return RankedTable(values, np.empty((len(values), 0), np.uint32), columns)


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
    split: HistogramSplit | None = None
    children: list["Node"] = field(default_factory=list)
    subtree: Store | None = None  # if a worker grew it


class DriverTree:
    def __init__(self, root: Node) -> None:
        self.nodes = [root]

    def divide(self, node: Node, split: HistogramSplit, classifies: bool) -> None:
        node.split = split
        for branch, side in enumerate(split.sides):
            seed = int(child_seed(np.array([node.seed], np.uint64), branch)[0])  # An array wraps without a warning.
            pivot = 0.0 if classifies else node.pivot + side[SUMS] / side[WEIGHT] / node.scale
            node.children.append(Node(len(self.nodes), node.depth + 1, seed, int(side[ROWS]), pivot, node.scale))
            self.nodes.append(node.children[-1])

    def paths(self, most_ranks: int) -> Paths:
        steps = np.zeros(len(self.nodes), STEP)
        steps["first_child"] = np.arange(len(steps))
        branches, start = [np.zeros(most_ranks, np.uint8)], most_ranks
        for node in self.nodes:
            if node.split is not None:
                step = steps[node.number]
                step["column"] = node.split.column
                step["first_child"] = node.children[0].number
                step["branch_start"] = start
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
        store = make_store(width, len(nodes), 0)._replace(nodes=np.zeros(len(nodes), NODE))
        subtrees: list[Store] = []
        grafts, levels = [], [store.levels]
        n_levels = 0
        for position, node in enumerate(nodes):
            if node.subtree is not None:
                subtrees.append(node.subtree._replace(nodes=node.subtree.nodes.copy()))
                grafts.append(Graft(store=0, node=position, grown_in=len(subtrees), root=0))
                continue
            store.values[position] = node.value
            record, split = store.nodes[position], node.split
            record["weight"] = node.weight
            record["impurity"] = node.impurity
            record["n_rows"] = node.n_rows
            if split is None or node.children[0] not in place:
                continue
            record["column"] = split.column
            record["low_row"] = split.low_rank  # In the table of ranks, a rank is its own row.
            record["high_row"] = split.high_rank
            record["missing_branch"] = split.missing_branch
            record["missing_seen"] = split.missing_seen
            record["first_child"] = place[node.children[0]]
            record["n_children"] = 2
            record["level_start"] = n_levels
            record["n_levels"] = len(split.levels)
            levels.append(split.levels)
            n_levels += len(split.levels)
        store.progress["n_nodes"] = len(nodes)
        store.progress["n_levels"] = n_levels
        store = store._replace(levels=np.concatenate(levels))
        return _at_cut_points(assemble(table, [store, *subtrees], grafts, [0]), bins)


def _at_cut_points(tree: Tree, bins: list[Bins]) -> Tree:
    """In a column with bins, a threshold between two ranks becomes the cut point halfway between them."""
    threshold = tree.tests.threshold.copy()
    for column in np.unique(tree.tests.column[np.isfinite(threshold)]):
        if not bins[column].is_exact:
            tests = (tree.tests.column == column) & np.isfinite(threshold)
            threshold[tests] = bins[column].points[threshold[tests].astype(np.intp)]
    return replace(tree, tests=tree.tests._replace(threshold=threshold))
