"""The table of tree size against held-out loss, and the choice of a size from it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.held_out import HeldOut, NodeLosses, losses_by_step

_SAME_LOSS = 1 + 1e-9
# A model keeps this many rows of its table: the smallest trees, a spread of the others, and the one chosen.
_MAX_ROWS_KEPT = 1000


@dataclass(frozen=True, eq=False)
class Curve:
    """One step for each subtree on a tree's cost-complexity path, largest first."""

    complexity: Complexity
    prices: np.ndarray
    risks: np.ndarray
    leaves: np.ndarray
    loss: np.ndarray | None = None  # mean held-out loss, in squares of `unit` for a number
    standard_error: np.ndarray | None = None

    @classmethod
    def of(cls, complexity: Complexity, lowest_price: float) -> Self:
        return cls(complexity, *complexity.path(lowest_price))

    @property
    def unit(self) -> float:
        """A scale for a numeric target, on which the fourth powers of errors neither overflow nor vanish."""
        return float(np.sqrt(self.complexity.risk[0])) or 1.0

    def losses_of(self, complexity: Complexity, losses: NodeLosses, held_out: HeldOut) -> np.ndarray:
        """For each step: the weight, weighted loss and weighted squared loss of some tree's held-out rows.

        A step holds for a range of prices, and the tree is cut at their geometric mean, as Breiman did.
        """
        roots = np.sqrt(self.prices)
        typical = np.append(roots[:-1] * roots[1:], np.inf)
        sums = losses_by_step(complexity.tree, losses, complexity.steps_split(typical), len(typical))
        if held_out.target.ndim == 2:
            return np.column_stack((np.full(len(sums), held_out.weights.sum()), sums))
        return np.column_stack((np.full(len(sums), held_out.weights.sum()), sums / [self.unit**2, self.unit**4]))

    def tested(self, results: list[np.ndarray]) -> Self:
        """The curve with the losses that `losses_of` gave for each set of held-out rows."""
        weight, loss, squares = np.sum(results, axis=0).T
        weight = np.maximum(weight, 1e-300)
        spread = np.sqrt(np.maximum(squares - loss * (loss / weight), 0.0))
        return replace(self, loss=loss / weight, standard_error=spread / weight)

    @property
    def least_loss(self) -> float:
        assert self.loss is not None
        return float(self.loss.min())

    def best_step(self, standard_errors: float) -> int:
        """The smallest tree whose loss is within so many standard errors of the least."""
        assert self.loss is not None and self.standard_error is not None
        best = np.flatnonzero(self.loss <= self.least_loss * _SAME_LOSS)[-1]
        limit = (self.loss[best] + standard_errors * self.standard_error[best]) * _SAME_LOSS
        return int(np.flatnonzero(self.loss <= limit)[-1])

    def to_plain(self, price_name: str, chosen: int) -> dict[str, Any]:
        """The table's columns, smallest tree first. As in rpart, losses and `cp` are shares of the root's risk."""
        n_steps = len(self.prices)
        steps = np.arange(n_steps)[::-1]
        if n_steps > _MAX_ROWS_KEPT:
            half = _MAX_ROWS_KEPT // 2
            spread = np.geomspace(half, n_steps - 1, half - 1).round().astype(int)
            steps = steps[np.unique([*range(half), *spread, n_steps - 1 - chosen])]
        root_risk = self.unit**2
        table = {
            price_name: self.prices / root_risk if price_name == "cp" else self.prices,
            "leaves": self.leaves,
            "training_loss": self.risks / root_risk,
            "held_out_loss": self.loss,
            "standard_error": self.standard_error,
            "chosen": np.arange(n_steps) == chosen,
        }
        return {name: column[steps].tolist() for name, column in table.items() if column is not None}
