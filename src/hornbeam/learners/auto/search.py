"""Looking for a better tree than the greedy one."""

import heapq
from dataclasses import dataclass
from functools import partial

import numpy as np

from hornbeam.learners.auto.growth import grow
from hornbeam.learners.auto.records import LEAF, REAL, TIE, Draft, Pool
from hornbeam.learners.auto.refitting import refit
from hornbeam.learners.auto.sizing import best_subtree
from hornbeam.learners.auto.tidying import Tidy, tidy
from hornbeam.runtime.threads import map_on_threads

_RIVALS = 4
_PASSES = 3
_DEEPEST_REFITTED = 32  # A pass takes time with the square of the depth.
_WORK_A_CALL = 50_000
_WORK_WORTH_THREADS = 200_000
_MARGIN = 0.5  # in prices: a rival that wins by less is mostly fitting noise
_BUDGET_PRICES = (0.7, 1.4)


@dataclass(frozen=True, eq=False)
class Search:
    pool: Pool
    max_depth: int
    effort: float  # for one lookahead, in sums added
    threads: int

    def greedy(self, price: float) -> Tidy:
        return tidy(self.pool, grow(self.pool, self._all_rows(), price, self.max_depth).draft, price)

    def improved(self, tree: Tidy, price: float) -> Tidy:
        """A tree whose risk plus the price of its leaves is no more than that of any subtree of this one."""
        return self._refitted(self._looked_ahead(tidy(self.pool, tree.draft, price).draft, price), price)

    def within(self, tree: Tidy, price: float, n_leaves: int) -> Tidy:
        """The same for a limit on the leaves, given a price at which the tree has about that many."""
        starts = [tidy(self.pool, tree.draft, price / 4)]
        starts += [self._extended(self.improved(tree, price * factor).draft, price / 4) for factor in _BUDGET_PRICES]
        rivals = [self._refitted(best_subtree(start, n_leaves), 0.0) for start in starts]
        return min(rivals, key=lambda rival: rival.cost)

    def _refitted(self, draft: Draft, price: float) -> Tidy:
        best = tidy(self.pool, draft, price)
        mean_depth = best.sums[1:, REAL].sum() / best.sums[0, REAL]
        for _ in range(_PASSES if mean_depth <= _DEEPEST_REFITTED else 0):
            before, best = best, tidy(self.pool, refit(self.pool, *best), price)
            if best.cost > before.cost - price / 20 - TIE:
                return min(before, best, key=lambda tree: tree.cost)
        return best

    def _looked_ahead(self, draft: Draft, price: float) -> Draft:
        """At each node, largest first: grow a subtree under each of the best few columns, and keep the cheapest."""
        waiting, effort = [(0, 0, 0, self._all_rows())], self.effort
        while waiting and effort > 0:
            _, index, depth, rows = heapq.heappop(waiting)
            stump = grow(self.pool, rows, price, min(self.max_depth - depth, 1))
            columns = np.argsort(-stump.purities, kind="stable")[:_RIVALS]
            rivals = map_on_threads(
                partial(grow, self.pool, rows, price, self.max_depth - depth),
                columns[stump.purities[columns] > -np.inf].tolist(),
                self.threads if stump.work > _WORK_WORTH_THREADS else 1,
            )
            effort -= sum(grown.work + _WORK_A_CALL for grown in (stump, *rivals))
            best = min((rival.draft for rival in rivals), key=lambda rival: rival.nodes["cost"][0], default=None)
            if best is not None and best.nodes["cost"][0] < draft.nodes["cost"][index] - TIE - _MARGIN * price:
                draft = _grafted(draft, {index: best})
            for child, own in self._children(draft, index, rows):
                heapq.heappush(waiting, (-len(own), child, depth + 1, own))
        return draft

    def _extended(self, draft: Draft, price: float) -> Tidy:
        """The tree with each leaf grown further, at a lower price."""
        waiting, subtrees = [(0, 0, self._all_rows())], {}
        while waiting:
            index, depth, rows = waiting.pop()
            if draft.nodes["column"][index] == LEAF:
                subtrees[index] = grow(self.pool, rows, price, self.max_depth - depth).draft
            waiting += [(child, depth + 1, own) for child, own in self._children(draft, index, rows)]
        return tidy(self.pool, _grafted(draft, subtrees), 0.0)

    def _children(self, draft: Draft, index: int, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
        node = draft.nodes[index]
        if node["column"] == LEAF:
            return []
        branch = draft.branches[index][self.pool.codes[rows, node["column"]]]
        return [(int(node["child"]) + side, rows[branch == side]) for side in range(2)]

    def _all_rows(self) -> np.ndarray:
        return np.arange(len(self.pool.codes))


def _grafted(draft: Draft, subtrees: dict[int, Draft]) -> Draft:
    """The draft with other subtrees at some of its nodes."""
    joined = Draft(*map(np.concatenate, zip(draft, *subtrees.values(), strict=True)))
    start = len(draft.nodes)
    for index, subtree in subtrees.items():
        joined.nodes["child"][start : start + len(subtree.nodes)] += start
        joined.nodes[index], joined.branches[index] = joined.nodes[start], joined.branches[start]
        start += len(subtree.nodes)
    return joined
