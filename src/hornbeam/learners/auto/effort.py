"""How much of each kind of work a table gets. It depends on the table's shape alone, never on the clock."""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.growing.workspace import Sample

_TREES, _FOLD_TREES, _EXTRA, _FOLD_EXTRA, _LOOK, _EXTRA_FACTOR = 64, 16, 8000, 3000, 3e7, 2
_FOLDED_ROWS = 8000


class Effort(NamedTuple):
    n_trees: int  # of the teacher
    rows_a_tree: int
    n_extra: int  # rows
    n_folds: int  # that are tried, of five
    lookahead: float  # in sums added

    @classmethod
    def of(cls, sample: Sample) -> Self:
        n_rows = len(sample.rows)
        cells = n_rows * len(sample.table.columns)
        return cls(
            n_trees=int(np.clip(_TREES * 50_000 // cells, _TREES // 2, _TREES)),
            rows_a_tree=30_000,
            n_extra=min(max(_EXTRA_FACTOR * n_rows, min(_EXTRA, 200 * n_rows)), 200_000),
            n_folds=int(np.clip(_FOLDED_ROWS // n_rows, 1, 5)),
            lookahead=_LOOK,
        )

    def for_fold(self) -> Self:
        return self._replace(n_trees=_FOLD_TREES, n_extra=self.n_extra * _FOLD_EXTRA // _EXTRA)
