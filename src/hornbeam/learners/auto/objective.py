"""The proper score by which trees are compared, and how much of it a compact tree may give up.

Every tree grows by log loss or squared error. But a user wants different things of different targets:

- A rare event must be ranked, among the many safe rows too. Its rows weigh more, by the square root of the classes'
  ratio. That is still a log loss, of the same odds times a constant, and the leaves' answers do not carry it.
- Other classes must be told apart. Their trees are pruned by the Brier score, which spends no leaves on telling
  0.1% from 1%.
"""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.growing.builders.binned.candidates import route
from hornbeam.growing.builders.binned.records import BinnedRows, Candidate
from hornbeam.growing.sample import Sample
from hornbeam.model.criteria import SUMS, WEIGHT

_EVENT_SHARE = 1 / 3  # The smaller of two classes is an event if it has less of the weight than this.
_BRIER_A_BIT = 0.35  # what a split gains in the Brier score for each bit, near even odds
FEW_LEAVES = 8  # So many cost a reader little.
# A compact tree must gain this share of the whole gain for its leaves to grow by the factor e.
_PRICE_FOR_TWO_CLASSES = 0.125
_PRICE_FOR_MORE_CLASSES = 0.068
_PRICE_FOR_NUMBERS = 0.05
# The segments of a rare event are read one by one. So each must gain this share, and they stop at about a screen.
_PRICE_OF_A_SEGMENT = 0.003
_USUAL_SEGMENTS = 24


def _class_shares(sample: Sample) -> np.ndarray:
    return np.bincount(sample.target[sample.rows], sample.weights, sample.width) / sample.total_weight


def has_rare_event(sample: Sample) -> bool:
    """For a target of classes."""
    return sample.width == 2 and bool(0 < _class_shares(sample).min() < _EVENT_SHARE)


class Objective(NamedTuple):
    class_factors: np.ndarray | None  # on the weights of each class, for a rare event
    by_brier: bool
    price: float
    real_share: float  # the least share of the distillation set's weight that real rows have
    own_share: float  # the least share of a real row's label that its own target has

    @classmethod
    def of(cls, sample: Sample) -> Self:
        if sample.target.ndim == 2:
            return cls(None, by_brier=False, price=_PRICE_FOR_NUMBERS, real_share=0.2, own_share=0.2)
        if not has_rare_event(sample):
            price = _PRICE_FOR_MORE_CLASSES if sample.width > 2 else _PRICE_FOR_TWO_CLASSES
            return cls(None, by_brier=True, price=price, real_share=0.3, own_share=0.2)
        shares = _class_shares(sample)
        roots = np.sqrt(shares.astype(np.float32).astype(np.float64))  # The last digits depend on the weights' scale.
        # Under this divisor a split of pure noise gains as many bits as it would without the factors.
        factors = 1 / roots / ((roots[::-1] / roots).sum() / roots.sum())
        return cls(factors, by_brier=False, price=_PRICE_OF_A_SEGMENT, real_share=0.2, own_share=0.05)

    def compact_size(self, gains: np.ndarray) -> int:
        """The number of leaves whose gain exceeds their price by most. `gains` are for 1, 2, ... leaves."""
        leaves = np.arange(1, len(gains) + 1)
        if self.class_factors is not None:
            return min(int(np.argmax(gains - self.price * gains[-1] * leaves)) + 1, _USUAL_SEGMENTS)
        return int(np.argmax(gains - self.price * gains[-1] * np.log(leaves + FEW_LEAVES))) + 1

    def answers(self, totals: np.ndarray) -> np.ndarray:
        """The true shares or means of nodes with these totals."""
        if self.class_factors is None:
            return totals[:, SUMS:] / totals[:, WEIGHT, None]
        weights = totals[:, SUMS:] / self.class_factors
        return weights / weights.sum(axis=1, keepdims=True)

    def for_pruning(self, data: BinnedRows, tree: Candidate) -> Candidate:
        """The tree with the costs that it is pruned by."""
        if not self.by_brier:
            return tree
        totals, nodes = route(data, tree)[1], tree.nodes.copy()
        nodes["cost"] = totals[:, WEIGHT] - (totals[:, SUMS:] ** 2).sum(axis=1) / totals[:, WEIGHT]
        nodes["penalty"] *= _BRIER_A_BIT
        return tree._replace(nodes=nodes)
