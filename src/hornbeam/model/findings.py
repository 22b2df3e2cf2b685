"""What a fit measured or chose on its way to a model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class SizeTable:
    """AutoTree's held-out scores against its size. Scores are keyed by name, such as "log_loss" or "r2"."""

    leaves: list[int]  # ascending
    scores: dict[str, list[float]]  # one for each entry of `leaves`
    teacher: dict[str, float]  # the forest's scores on the same rows
    chosen: int  # the position in `leaves` of the size that was taken


@dataclass(frozen=True, eq=False)
class Findings:
    pruning: dict[str, list[Any]] | None = None  # the columns of the table of alpha, leaves and loss
    sizes: SizeTable | None = None
    level_penalty: float | None = None
    alpha: float | None = None  # after an edit, what is left of `pruning`: see `chosen_alpha`
    oob_score: float | None = None
    # Each node's weight in each class, which an AutoTree in a version 1 file has in place of row counts.
    class_weights: np.ndarray | None = None
    unknown: Mapping[str, Any] = field(default_factory=dict)  # a file's entries that this version does not use

    @property
    def chosen_alpha(self) -> float | None:
        """The `ccp_alpha` or `cp` in the row of the pruning table that was taken."""
        if self.pruning is None:
            return self.alpha
        alphas, chosen = self.pruning.get("ccp_alpha", self.pruning.get("cp", [])), self.pruning.get("chosen", [])
        return next((float(alpha) for alpha, is_chosen in zip(alphas, chosen, strict=False) if is_chosen), None)

    def to_plain(self) -> dict[str, Any]:
        """As JSON values, without those that the fit did not produce."""
        known = {
            "pruning": self.pruning,
            "sizes": self.sizes and asdict(self.sizes),
            "level_penalty": self.level_penalty,
            "alpha": self.alpha,
            "oob_score": self.oob_score,
            "class_weights": None if self.class_weights is None else self.class_weights.tolist(),
        }
        return {name: found for name, found in known.items() if found is not None} | dict(self.unknown)
