"""How much of each kind of work a table gets. It depends on the table's shape alone, never on the clock."""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.growing.sample import Sample

_TREES, _FOLD_TREES, _TEACHER_CELLS = (32, 128), 16, 3_200_000
_ROWS_A_TREE = 30_000
# A small table gets as many extra rows as fill _EXTRA_CELLS, and a large one a multiple of its own.
_EXTRA_ROWS, _EXTRA_CELLS, _MOST_EXTRA_A_ROW, _MOST_EXTRA = (8000, 24_000), 400_000, 200, 200_000
_FOLDED_ROWS = 8000
_LOOKAHEAD = 6e7


class Effort(NamedTuple):
    n_trees: int  # of the teacher
    rows_a_tree: int
    n_extra: int  # rows
    n_folds: int  # at most
    lookahead: float  # in sums added

    @classmethod
    def of(cls, sample: Sample) -> Self:
        n_rows, n_columns = len(sample.rows), len(sample.table.columns)
        for_small = min(int(np.clip(_EXTRA_CELLS // n_columns, *_EXTRA_ROWS)), _MOST_EXTRA_A_ROW * n_rows)
        return cls(
            n_trees=int(np.clip(_TEACHER_CELLS // (n_rows * n_columns), *_TREES)),
            rows_a_tree=_ROWS_A_TREE,
            n_extra=min(max(for_small, n_rows * (2 if sample.target.ndim == 1 else 4)), _MOST_EXTRA),
            n_folds=max(_FOLDED_ROWS // n_rows, 1),
            lookahead=_LOOKAHEAD,
        )

    def for_fold(self) -> Self:
        return self._replace(n_trees=_FOLD_TREES, n_extra=self.n_extra * 3 // 8)
