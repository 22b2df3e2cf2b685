"""What the binned kernels work on: rows, limits and candidate trees."""

from typing import NamedTuple

import numpy as np

LEAF = -1

NODE = np.dtype(
    [
        ("column", np.int64),  # or LEAF
        ("child", np.int64),  # the first of two adjacent ones
        ("cost", np.float64),  # as a leaf
        ("penalty", np.float64),  # what its split is charged for a choice among many levels
        ("subtree_cost", np.float64),  # when it was grown: its leaves' costs and alphas, and its splits' penalties
    ],
    align=True,
)


class BinnedRows(NamedTuple):
    """Rows with soft labels. Their mean weight is near 1, and a numeric target has a variance near 1."""

    bins: np.ndarray  # uint16 (rows, columns)
    # float64 (rows, width), laid out as in model/criteria.py. ROWS is 1 for a real row and 0 for a made-up one.
    totals: np.ndarray
    # Column c has the cells first_cell[c] : first_cell[c + 1] of a histogram. Its last bin is for a missing value.
    first_cell: np.ndarray
    is_category: np.ndarray
    criterion: int

    def take(self, rows: np.ndarray) -> "BinnedRows":
        return self._replace(bins=self.bins[rows], totals=self.totals[rows])


class BinnedLimits(NamedTuple):
    max_depth: int
    min_rows: int  # real rows in a leaf
    directions: np.ndarray  # int64 by column: 1 if the answer may only rise with it, -1 if only fall, or else 0
    level_cost: float  # the penalty for each bit that it takes to name a set of levels


class Candidate(NamedTuple):
    """A tree whose tests are on bins. Node 0 is the root, and children come after their parent."""

    nodes: np.ndarray  # NODE
    branches: np.ndarray  # uint8 (nodes, bins): where each bin of the node's column goes

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    @property
    def parent(self) -> np.ndarray:
        (splits,) = np.nonzero(self.nodes["column"] != LEAF)
        parent = np.full(len(self.nodes), -1)
        for branch in range(2):
            parent[self.nodes["child"][splits] + branch] = splits
        return parent

    @property
    def cost(self) -> float:
        return float(np.where(self.nodes["column"] == LEAF, self.nodes["cost"], self.nodes["penalty"]).sum())
