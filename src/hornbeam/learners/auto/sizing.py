"""How large the tree is to be."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.records import LEAF, MOMENT, QUANTUM, TIE, WEIGHT, Draft, Pool, risk_of
from hornbeam.learners.auto.refitting import unit_losses
from hornbeam.learners.auto.tidying import Tidy, node_sums
from hornbeam.runtime.jit import kernel

_STEPS_AN_OCTAVE = 3
_DOUBT_OF_CLASSES, _DOUBT_OF_NUMBERS = 0.008, 0.016
_SMOOTHED = 2  # steps on either side
# A fold has fewer rows and a weaker teacher than the final tree, which so bears a price this many steps lower.
_SHIFT = 2
_LOWEST_PRICE, _MOST_ROWS_PRICED = 0.03, 1 << 15


class Path(NamedTuple):
    """By price of a leaf: the subtree whose risk plus price is least."""

    leaves: np.ndarray
    risk: np.ndarray
    held_out_risk: np.ndarray


def prices_for(sample: Sample) -> np.ndarray:
    """Prices of a leaf, from a fraction of what one row weighs up to one that no split pays."""
    risk = 1.0
    if sample.target.ndim == 1:
        weights = np.bincount(sample.target[sample.rows], sample.weights)
        risk = risk_of(np.append(0, weights / weights.sum()), True)
    lowest = max(risk, QUANTUM) * _LOWEST_PRICE / min(len(sample.rows), _MOST_ROWS_PRICED)
    return lowest * 2.0 ** np.arange(0, np.log2(4 / lowest), 1 / _STEPS_AN_OCTAVE)


def path_of(pool: Pool, tree: Tidy, prices: np.ndarray, held_out: Pool | None = None) -> Path:
    nodes = tree.draft.nodes
    losses = np.zeros(len(nodes))
    if held_out is not None:
        losses = (unit_losses(held_out, tree.sums) * node_sums(held_out, tree.draft)).sum(axis=1)
    as_leaves = np.column_stack((np.ones(len(nodes)), nodes["risk"], losses))
    totals = np.empty((len(prices), 3))
    _cut_at_each(nodes, as_leaves, prices, np.empty_like(as_leaves), totals)
    return Path(totals[:, 0], totals[:, 1] + _base_risk(pool), totals[:, 2] + (_base_risk(held_out) if held_out else 0))


def _base_risk(pool: Pool) -> float:
    """The squares that the risk of a number leaves out."""
    return 0.0 if pool.classifies else float((pool.sums[:, MOMENT] ** 2 / pool.sums[:, WEIGHT]).sum())


@kernel
def _cut_at_each(
    nodes: np.ndarray, as_leaves: np.ndarray, prices: np.ndarray, best: np.ndarray, totals: np.ndarray
) -> None:
    for step in range(len(prices)):
        for index in range(len(nodes) - 1, -1, -1):
            node, is_split = nodes[index], False
            if node.column != LEAF:
                for k in range(3):
                    best[index, k] = best[node.child, k] + best[node.child + 1, k]
                is_split = best[index, 1] + prices[step] * (best[index, 0] - 1) < node.risk
            for k in range(0 if is_split else 3):
                best[index, k] = as_leaves[index, k]
        for k in range(3):
            totals[step, k] = best[0, k]


def best_price(prices: np.ndarray, path: Path, trials: list[Path], classifies: bool) -> float:
    """The price at which the folds lose least, where a tree twice as large has to lose a little less."""
    loss = np.mean([trial.held_out_risk for trial in trials], axis=0) if trials else path.risk
    loss = np.maximum(loss, TIE)
    # The curve is rough, and its neighbouring points tell about each other.
    loss = np.convolve(np.pad(loss, _SMOOTHED, "edge"), np.ones(2 * _SMOOTHED + 1), "valid")
    loss = np.append(loss[_SHIFT:], loss[-1:].repeat(_SHIFT))
    doubt = _DOUBT_OF_CLASSES if classifies else _DOUBT_OF_NUMBERS
    # By the root, the same gain counts for more where little loss is left.
    step = np.argmin(2 * np.sqrt(loss / loss[-1]) + doubt * np.log(path.leaves))
    return float(np.median(prices[path.leaves == path.leaves[step]]))


def best_subtree(tree: Tidy, n_leaves: int) -> Draft:
    """The subtree of least risk that has at most so many leaves, by dynamic programming."""
    nodes = tree.draft.nodes.copy()
    risks: dict[int, np.ndarray] = {}  # by node, for 1, 2, ... leaves
    firsts: dict[int, np.ndarray] = {}  # likewise: how many of them the first child gets
    for index in range(len(nodes) - 1, -1, -1):
        risks[index] = nodes["risk"][index : index + 1]
        if nodes["column"][index] == LEAF:
            continue
        first, second = (risks.pop(int(nodes["child"][index]) + branch) for branch in range(2))
        short, long = sorted((first, second), key=len)
        risk, given = np.full(len(first) + len(second), np.inf), np.zeros(len(first) + len(second), np.int32)
        risk[0] = risks[index][0]
        for count in range(1, len(short) + 1):
            (better,) = (short[count - 1] + long < risk[count : count + len(long)]).nonzero()
            risk[count + better] = short[count - 1] + long[better]
            given[count + better] = count if short is first else better + 1
        risks[index], firsts[index] = risk[:n_leaves], given[:n_leaves]
    waiting = [(0, int(risks[0].argmin()) + 1)]
    while waiting:
        index, count = waiting.pop()
        if count == 1:
            nodes["column"][index] = LEAF
        else:
            child, share = int(nodes["child"][index]), int(firsts[index][count - 1])
            waiting += [(child, share), (child + 1, count - share)]
    return Draft(nodes, tree.draft.branches)
