"""The greedy tree of a distillation set, with its subtrees of every size.

Forced splits divide the rows into *segments*, and each segment grows a candidate tree of its own. These compete for
the leaves. Without forced splits there is one segment.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hornbeam.growing.builders.binned.candidates import pruned
from hornbeam.growing.builders.binned.growth import grow
from hornbeam.growing.builders.binned.records import LEAF, BinnedLimits, BinnedRows, Candidate
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.problem import Problem, Request
from hornbeam.learners.auto.teaching.distillation import Distillation
from hornbeam.learners.steering.forced_top import ForcedTop, forced_top
from hornbeam.learners.steering.stumps import ends_of
from hornbeam.model.criteria import ENTROPY, SUMS
from hornbeam.pruning.complexity import node_alphas

_LOWEST_ALPHA = 0.05  # in the costs of an average row
_MOST_ROWS_COUNTED = 1 << 15  # Beyond this the lowest alpha grows with the table, which bounds the size of the tree.
_SPLITS_A_LEAF = 50  # Under a cap on leaves, a split must gain what one of this many times more would.
_LEVEL_COST = 0.5  # in bits of likelihood, for each bit that it takes to name a set of levels
_FEW_LEAVES = 64
# The least leaf, as factors on the square root of the rows times the noise, and on the cube root of a class's rows.
_LEAST_COMPACT_LEAF = (0.25, 0.5)
_LEAST_BEST_LEAF = (0.1, 0.2)


def default_min_rows(n_rows: int, width: int, noise: float, is_compact: bool) -> int:
    """The least size of a leaf. The noisier the target, the more rows it takes to trust a rate."""
    if_noisy, if_clean = _LEAST_COMPACT_LEAF if is_compact else _LEAST_BEST_LEAF
    return max(1, int(if_noisy * n_rows**0.5 * noise), int(if_clean * (n_rows / max(width, 2)) ** (1 / 3)))


def cost_of_a_bit(criterion: int, noise: float) -> float:
    """One bit of log likelihood as a cost. Under normal errors it is 2 ln 2 times their variance."""
    return 1.0 if criterion == ENTROPY else float(2 * np.log(2) * noise)


class PruningPath(NamedTuple):
    """A candidate's nested subtrees, in the order of cost-complexity pruning."""

    tree: Candidate
    alphas: np.ndarray  # by node
    sizes: np.ndarray  # by node: it is split once all the segments together have this many leaves

    def subtree(self, n_leaves: int) -> Candidate:
        return pruned(self.tree, self.sizes <= n_leaves)


def pruning_paths(trees: list[Candidate]) -> list[PruningPath]:
    """The paths of the trees of all segments."""
    by_tree = []
    for tree in trees:
        nodes, parent = tree.nodes, tree.parent
        is_split = nodes["column"] != LEAF
        saved = nodes["cost"] - nodes["penalty"] - np.bincount(parent[1:], nodes["cost"][1:], len(nodes))
        by_tree.append(node_alphas(parent, np.where(is_split, saved, 0.0), is_split.astype(np.float64)))
    alphas = np.concatenate(by_tree)
    ranks = np.argsort(np.argsort(-alphas, kind="stable"))
    sizes = np.where(alphas > -np.inf, len(trees) + 1 + ranks, UNLIMITED + 1)
    sizes_by_tree = np.split(sizes, np.cumsum([len(own) for own in by_tree])[:-1])
    return [PruningPath(*own) for own in zip(trees, by_tree, sizes_by_tree, strict=True)]


class Segment(NamedTuple):
    node: int  # a leaf of the forced splits
    data: BinnedRows
    limits: BinnedLimits
    grown: Candidate  # with the costs that it grew by
    path: PruningPath


@dataclass(frozen=True, eq=False)
class GreedyTree:
    top: ForcedTop | None
    node_of: np.ndarray  # by place: the segment's node
    segments: list[Segment]

    @classmethod
    def of(
        cls,
        problem: Problem,
        request: Request,
        binning: Binning,
        learnt: Distillation,
        places: np.ndarray,
        noise: float,
    ) -> Self:
        """`places` are those of the real rows among the `learnt` ones."""
        data = learnt.data
        min_rows = request.min_rows or default_min_rows(len(places), problem.sample.width, noise, request.is_compact)
        directions = [request.directions[column.position] if request.directions else 0 for column in binning.columns]
        level_cost = _LEVEL_COST * cost_of_a_bit(data.criterion, noise)
        limits = BinnedLimits(request.max_depth, min_rows, np.array(directions, np.int64), level_cost)

        top, node_of, parts = None, np.zeros(problem.n_rows, np.int64), [(0, data, limits)]
        if request.forced_splits:
            guide = GrowthLimits(data.criterion, min_rows_leaf=min_rows, directions=request.directions)
            top = forced_top(request.forced_splits, problem.part(places), guide)
            node_of = ends_of(top.tree, problem.sample)
            depths = np.maximum(request.max_depth - top.tree.node_depth, 0).tolist()
            parts = [
                (node, data.take(node_of[learnt.sources] == node), limits._replace(max_depth=depths[node]))
                for node in top.samples
            ]
        alpha = _lowest_alpha(data, len(places), noise, request.max_leaves)
        trees = [grow(rows, own_limits, np.arange(len(rows.bins)), alpha).tree for _, rows, own_limits in parts]
        paths = pruning_paths(
            [request.objective.for_pruning(part[1], tree) for part, tree in zip(parts, trees, strict=True)]
        )
        return cls(
            top, node_of, [Segment(*part, tree, path) for part, tree, path in zip(parts, trees, paths, strict=True)]
        )

    @property
    def n_leaves(self) -> int:
        return sum(segment.path.tree.n_leaves for segment in self.segments)

    def gains(self) -> np.ndarray:
        """For 1, 2, ... leaves: what the tree gains on its own distillation set."""
        return np.append(np.zeros(len(self.segments)), _descending([one.path for one in self.segments]).cumsum())

    def growth_alphas(self) -> np.ndarray:
        """What each further leaf gains in the costs that the tree grew by, in descending order."""
        return _descending(pruning_paths([segment.grown for segment in self.segments]))


def _descending(paths: list[PruningPath]) -> np.ndarray:
    alphas = np.concatenate([path.alphas for path in paths])
    return np.sort(alphas[alphas > -np.inf])[::-1]


def _lowest_alpha(data: BinnedRows, n_rows: int, noise: float, max_leaves: int) -> float:
    row_cost = 1.0
    if data.criterion == ENTROPY:
        sums = np.einsum("rk->k", data.totals[:, SUMS:]).clip(1e-300)
        row_cost = max(float(-(sums * np.log2(sums / sums.sum())).sum()), 1.0) / n_rows
    under_cap = n_rows * min(noise, 1 - noise) / (_SPLITS_A_LEAF * max(max_leaves, _FEW_LEAVES))
    return row_cost * max(_LOWEST_ALPHA * max(n_rows / _MOST_ROWS_COUNTED, 1.0), under_cap)
