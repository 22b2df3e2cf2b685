"""The table of tree size against held-out loss, and the choice of a size from it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam.pruning.complexity import Complexity, steps_split
from hornbeam.pruning.held_out import NodeLosses, class_losses

PruningTable = dict[str, list[Any]]  # columns by name

_SAME_LOSS = 1 + 1e-9
# A model keeps this many rows of its table: the smallest trees, a spread of the others, and the one chosen.
_MAX_ROWS_KEPT = 1000


class Trial(NamedTuple):
    """How one tree's loss on held-out rows changes as alpha rises. It keeps no more of the tree."""

    unpruned: np.ndarray  # the two sums of NodeLosses
    alphas: np.ndarray  # at which each split goes
    changes: np.ndarray  # (splits, 2): what its going adds to the sums
    weight: float
    n_rows: int
    unit: float

    @classmethod
    def of(cls, complexity: Complexity, losses: NodeLosses) -> Self:
        tree = complexity.tree
        splits = np.isfinite(complexity.alpha)  # those that some alpha prunes
        children = [np.bincount(tree.parent[1:], sums[1:], tree.n_nodes) for sums in losses.as_leaf.T]
        changes = (losses.as_leaf - losses.ending - np.column_stack(children))[splits]
        return cls(
            losses.ending.sum(axis=0), complexity.alpha[splits], changes, losses.weight, losses.n_rows, losses.unit
        )

    def losses_at(self, alphas: np.ndarray) -> np.ndarray:
        """The two sums, as (2, alphas), for ascending alphas."""
        steps = steps_split(self.alphas, alphas)
        added = [np.bincount(steps, change, len(alphas) + 1)[:-1].cumsum() for change in self.changes.T]
        return np.maximum(self.unpruned[:, None] + added, 0.0)


@dataclass(frozen=True, eq=False)
class Curve:
    """One step for each subtree on a tree's cost-complexity path, largest first."""

    complexity: Complexity
    alphas: np.ndarray
    risks: np.ndarray
    leaves: np.ndarray
    loss: np.ndarray | None = None  # mean held-out loss, as a share of the root's loss in training
    standard_error: np.ndarray | None = None

    @classmethod
    def of(cls, complexity: Complexity, lowest_alpha: float) -> Self:
        return cls(complexity, *complexity.path(lowest_alpha))

    @property
    def _root_risk(self) -> float:
        return float(self.complexity.risk[0]) or 1.0

    def tested(self, trials: list[Trial], costs: np.ndarray | None, classifies: bool) -> Self:
        """The curve with the trials' losses.

        A step holds for a range of alphas, and each trial's tree is pruned at their geometric mean, as Breiman did.
        """
        roots = np.sqrt(self.alphas)
        typical = np.append(roots[:-1] * roots[1:], np.inf)
        loss, squares = np.sum([trial.losses_at(typical) for trial in trials], axis=0)
        weight = max(sum(trial.weight for trial in trials), 1e-300)
        # The standard error counts rows, so the scale of the weights does not change it.
        mean_weight = weight / max(sum(trial.n_rows for trial in trials), 1)
        spread = np.sqrt(np.maximum(squares - loss * (loss / weight), 0.0) * mean_weight)
        root = self.complexity.tree.value[:1]
        root_loss = float(class_losses(root, root, costs)[0, 0]) if classifies else self._root_risk
        scale = trials[0].unit / (root_loss or 1.0) / weight
        return replace(self, loss=loss * scale, standard_error=spread * scale)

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

    def to_plain(self, alpha_name: str, chosen: int) -> PruningTable:
        """The table's columns, smallest tree first. As in rpart, losses and `cp` are shares of the root's risk."""
        n_steps = len(self.alphas)
        steps = np.arange(n_steps)[::-1]
        if n_steps > _MAX_ROWS_KEPT:
            half = _MAX_ROWS_KEPT // 2
            spread = np.geomspace(half, n_steps - 1, half - 1).round().astype(int)
            steps = steps[np.unique([*range(half), *spread, n_steps - 1 - chosen])]
        root_risk = self._root_risk
        table = {
            alpha_name: self.alphas / root_risk if alpha_name == "cp" else self.alphas,
            "leaves": self.leaves,
            "training_loss": self.risks / root_risk,
            "held_out_loss": self.loss,
            "standard_error": self.standard_error,
            "chosen": np.arange(n_steps) == chosen,
        }
        return {name: column[steps].tolist() for name, column in table.items() if column is not None}
