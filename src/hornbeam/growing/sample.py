"""The rows that one tree learns from."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.ranking import RankedTable

_CELLS_WORTH_THREADS = 1 << 12


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that one tree learns from."""

    table: RankedTable
    target: np.ndarray  # by table row: int32 class codes, or float64 (rows, outputs)
    width: int  # the number of classes or outputs
    rows: np.ndarray  # ascending table rows
    weights: np.ndarray | None  # positive, one for each of `rows`
    n_targets: int = 1  # of classes: a row's vector holds the class shares of each, divided by this

    @property
    def total_weight(self) -> float:
        return len(self.rows) if self.weights is None else float(self.weights.sum())

    @property
    def weights_or_ones(self) -> np.ndarray:
        return np.ones(len(self.rows)) if self.weights is None else self.weights

    @property
    def row_weight(self) -> float:
        """What counts as one row where weights are read as counts: 1, or the mean weight if that is less."""
        return min(self.total_weight / len(self.rows), 1.0)

    @property
    def is_worth_threads(self) -> bool:
        """Whether a tree on it spends more time in kernels than in Python, which threads cannot share."""
        return len(self.rows) * len(self.table.columns) >= _CELLS_WORTH_THREADS

    def scaled(self, factors: np.ndarray) -> "Sample":
        """The sample with each row's weight multiplied, and without the rows that then have none."""
        weights = factors if self.weights is None else factors * self.weights
        (kept,) = (weights > 0).nonzero()
        return Sample(
            self.table,
            self.target,
            self.width,
            self.rows[kept],
            weights[kept].astype(float, copy=False),
            self.n_targets,
        )
