"""How much work a table gets. That depends on its shape and on the size of the tree, and never on the clock."""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.learners.auto.problem import Problem
from hornbeam.learners.auto.teaching.forest import TREES_A_ROUND

MOST_COLUMNS = 128

_TEACHER_CELLS = 3_200_000
_ROUNDS = (2, 8)
_ROWS_A_TREE = 30_000
_ROWS_A_TREE_OF_AN_EDIT = 5000
_MADE_UP_CELLS = 400_000
_MADE_UP_ROWS = (8000, 24_000)
_MOST_MADE_UP_A_ROW = 200
_MOST_MADE_UP = 200_000
_ROWS_A_GUIDE_LEAF = 48
_GUIDE_LEAVES = (32, 1024)
# A tree of few leaves gains nothing from more rows than these for each leaf. Fewer leaves count as _FEW_LEAVES.
_FEW_LEAVES = 64
_TEACHER_ROWS_A_LEAF = 200
_ROWS_A_LEAF = 1000
_FOLD_SHARE = 0.3  # of the made-up rows


class Effort(NamedTuple):
    guide_leaves: int
    n_trees: int
    rows_a_tree: int
    n_made_up: int

    @classmethod
    def of(cls, problem: Problem, max_leaves: int) -> Self:
        n_rows, n_columns = problem.n_rows, min(len(problem.positions), MOST_COLUMNS)
        n_leaves = max(max_leaves, _FEW_LEAVES)
        n_rounds = int(np.clip(_TEACHER_CELLS // (n_rows * n_columns * TREES_A_ROUND), *_ROUNDS))
        for_small = min(int(np.clip(_MADE_UP_CELLS // n_columns, *_MADE_UP_ROWS)), _MOST_MADE_UP_A_ROW * n_rows)
        n_made_up = max(for_small, n_rows * (2 if problem.sample.target.ndim == 1 else 4))
        return cls(
            guide_leaves=min(int(np.clip(n_rows // _ROWS_A_GUIDE_LEAF, *_GUIDE_LEAVES)), 2 * n_leaves),
            n_trees=n_rounds * TREES_A_ROUND,
            rows_a_tree=min(_ROWS_A_TREE, _TEACHER_ROWS_A_LEAF * n_leaves),
            n_made_up=max(min(n_made_up, _MOST_MADE_UP, _ROWS_A_LEAF * n_leaves - n_rows), 0),
        )

    def for_edit(self) -> Self:
        return self.for_fold()._replace(rows_a_tree=_ROWS_A_TREE_OF_AN_EDIT)

    def for_fold(self) -> Self:
        return self._replace(n_trees=TREES_A_ROUND, n_made_up=int(self.n_made_up * _FOLD_SHARE))
