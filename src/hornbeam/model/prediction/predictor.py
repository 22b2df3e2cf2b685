"""Answers for encoded rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.matrix import count_rows, flat_cells
from hornbeam.data.sparse import SparseColumns
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.prediction.routing import (
    BLOCK,
    MASK,
    STEP,
    Routes,
    add_values,
    descend,
    fill_steps,
    mask_bytes,
    mix_shares,
)
from hornbeam.model.prediction.sparse_rows import SparseRows
from hornbeam.model.stack import stacked
from hornbeam.model.tree import SHARES, Surrogates, Tests, Tree
from hornbeam.runtime.jit import read_only
from hornbeam.runtime.threads import checkpoint, count_threads, even_ranges, map_on_threads

# A chunk's cells stay in the cache while each tree in turn reads them.
_CHUNK_CELLS = 1 << 19
_SPARSE_CHUNK_ROWS = 1 << 16
_STEPS_WORTH_A_THREAD = 1 << 12
# Beyond this many classes, a joined copy of a forest's values would outweigh the rest of it, so each tree's own serve.
_WIDEST_JOINED = 8
_SUMS_IN_CACHE = 1 << 16

_NONE_SKIPPED = np.empty((1, 0), bool)
_NO_SUMS = np.empty((0, 0))
_NO_TESTS = Tests(
    np.empty(0, np.int32), np.empty(0), np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.int32)
)
_NO_SURROGATES = Surrogates(np.empty(0, np.int64), _NO_TESTS, np.empty(0, bool), np.empty(0), np.empty(0))

_Cells = tuple[np.ndarray, int, int]


def _joined(trees: Sequence[Tree]) -> Tree:
    if len(trees) == 1:
        return trees[0]
    if any(tree.surrogates for tree in trees):
        trees = [
            replace(
                tree,
                surrogates=tree.surrogates or _NO_SURROGATES._replace(start=np.zeros(tree.n_nodes + 1, np.int64)),
            )
            for tree in trees
        ]
    return stacked(trees).nodes


class Predictor:
    """One tree or several, laid out for prediction."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._trees, self._n_trees, self._width = trees, len(trees), trees[0].value.shape[1]
        self._has_shares = any(SHARES in tree.missing for tree in trees)
        self._joins_values = self._width <= _WIDEST_JOINED or self._n_trees == 1 or self._has_shares
        if not self._joins_values:
            trees = [replace(tree, value=tree.value[:, :0]) for tree in trees]
        nodes = self.nodes = _joined(trees)
        self.routes = Routes(
            steps=np.empty(nodes.n_nodes, STEP),
            masks=np.zeros(mask_bytes(nodes.tests), np.uint8),
            mask_of=np.zeros(nodes.n_nodes if len(nodes.tests.levels) else 0, MASK),
            first_child=np.empty(nodes.n_nodes, np.int64),
            roots=np.cumsum([0, *(tree.n_nodes for tree in trees[:-1])], dtype=np.int64),
            tests=nodes.tests,
            missing=nodes.missing,
            unlisted=nodes.unlisted,
            surrogates=nodes.surrogates or _NO_SURROGATES,
        )
        fill_steps(self.routes, nodes.n_children)
        tested = np.concatenate((nodes.tests.column, self.routes.surrogates.tests.column))
        self.tested_columns: list[int] = np.bincount(tested + 1)[1:].nonzero()[0].tolist()
        self._sparse_routes: Routes | None = None
        self.ends_at_one_node = self._n_trees == 1 and not self._has_shares

    def ends(self, columns: Columns, n_jobs: int | None = 1, without: np.ndarray | None = None) -> np.ndarray:
        """The node at which each row ends in each tree, as (trees, rows). A row that is shared out ends there.

        `without` marks, as (trees, rows), the trees that a row may not ask. Those ends are negative.
        """
        ends = np.empty((self._n_trees, count_rows(columns)), np.int64)

        def fill(routes: Routes, cells: _Cells, rows: slice) -> None:
            part = ends[:, rows] if self._n_trees == 1 else ends[:, rows].copy()
            skipped = _NONE_SKIPPED if without is None else without[:, rows].copy()
            descend(routes, *cells, skipped, part, _NO_SUMS, _NO_SUMS, np.empty((3, BLOCK), np.int64))
            if self._n_trees > 1:
                ends[:, rows] = part - self.routes.roots[:, None]

        self._by_chunks(fill, columns, n_jobs)
        return ends

    def values(self, columns: Columns, n_jobs: int | None = 1, without: np.ndarray | None = None) -> np.ndarray:
        """Each row's class shares or predicted outputs, averaged over the trees.

        `without` marks, as (trees, rows), the trees that a row may not ask. A row that is left with none gets NaN.
        """
        nodes = self.nodes
        if self.ends_at_one_node and without is None:
            return nodes.value.take(self.ends(columns, n_jobs)[0], axis=0)
        sums = np.zeros((count_rows(columns), self._width))

        def fill(routes: Routes, cells: _Cells, rows: slice) -> None:
            part, skipped = sums[rows], _NONE_SKIPPED if without is None else without[:, rows].copy()
            if self._has_shares:
                self._mix(routes, cells, nodes.value, part, to_nodes=False)
                part[:] = with_exact_ties(part)  # Under balanced weights, a row that lacks every value is such a tie.
            elif not self._joins_values:
                self._add_by_tree(routes, cells, skipped, part)
            else:
                ends = np.empty((1, len(part)), np.int64)
                descend(routes, *cells, skipped, ends, nodes.value, part, np.empty((3, BLOCK), np.int64))
            if without is None:
                part /= self._n_trees
            else:
                asked = self._n_trees - np.count_nonzero(skipped, axis=0)
                part /= np.where(asked, asked, np.nan)[:, None]

        self._by_chunks(fill, columns, n_jobs)
        return sums

    def class_weights_by_end(
        self, columns: Columns, labels: np.ndarray, weights: np.ndarray | None, width: int, n_jobs: int | None = 1
    ) -> np.ndarray:
        """For a single tree: the weight of each of `width` classes that ends at each node."""
        n_nodes = self.nodes.n_nodes
        if self.ends_at_one_node:
            return np.bincount(self.ends(columns, n_jobs)[0] * width + labels, weights, n_nodes * width).reshape(
                -1, width
            )
        sums = np.zeros((n_nodes, width))

        def fill(routes: Routes, cells: _Cells, rows: slice) -> None:
            by_class = (labels[rows, None] == np.arange(width)) * (1.0 if weights is None else weights[rows, None])
            self._mix(routes, cells, by_class, sums, to_nodes=True)

        self._by_chunks(fill, columns, 1)
        return sums

    def _add_by_tree(self, routes: Routes, cells: _Cells, skipped: np.ndarray, sums: np.ndarray) -> None:
        ends = np.empty((self._n_trees, len(sums)), np.int64)
        descend(routes, *cells, skipped, ends, _NO_SUMS, _NO_SUMS, np.empty((3, BLOCK), np.int64))
        for tree, root, own in zip(self._trees, routes.roots, ends, strict=True):
            add_values(read_only(np.ascontiguousarray(tree.value)), own, root, sums)

    def _mix(self, routes: Routes, cells: _Cells, values: np.ndarray, sums: np.ndarray, to_nodes: bool) -> None:
        nodes = self.nodes
        stack = np.empty(nodes.n_nodes + 1, np.int64), np.empty(nodes.n_nodes + 1)
        mix_shares(routes, nodes.n_children, nodes.weight, *cells, values, sums, to_nodes, *stack)

    def _by_chunks(self, fill: Callable[[Routes, _Cells, slice], None], columns: Columns, n_jobs: int | None) -> None:
        n_rows = count_rows(columns)
        steps = n_rows * self._n_trees
        if isinstance(columns, SparseColumns):
            routes, sparse = self._for_sparse(columns)
            chunk_rows = _SPARSE_CHUNK_ROWS
        elif steps < _STEPS_WORTH_A_THREAD:
            fill(self.routes, self.cells(columns, slice(None), n_rows), slice(None))
            return
        else:
            chunk_rows = max(BLOCK, _CHUNK_CELLS // len(columns))
            if not self._joins_values:
                chunk_rows = max(BLOCK, min(chunk_rows, _SUMS_IN_CACHE // self._width))

        def fill_chunk(chunk: tuple[int, int]) -> None:
            checkpoint()
            if isinstance(columns, SparseColumns):
                for rows, block in sparse.blocks(*chunk):
                    fill(routes, flat_cells(block), rows)
            else:
                fill(self.routes, self.cells(columns, slice(*chunk), chunk[1] - chunk[0]), slice(*chunk))

        threads = min(count_threads(n_jobs), 1 + steps // _STEPS_WORTH_A_THREAD)
        map_on_threads(fill_chunk, even_ranges(n_rows, threads * -(-n_rows // (threads * chunk_rows))), threads)

    def _for_sparse(self, columns: SparseColumns) -> tuple[Routes, SparseRows]:
        """Routes whose tests number only the tested columns, and the rows in that form."""
        places = np.full(len(columns), len(self.tested_columns), np.uint32)
        places[self.tested_columns] = np.arange(len(self.tested_columns))
        if self._sparse_routes is None:

            def renumbered(tests: Tests) -> Tests:
                return tests._replace(column=np.where(tests.column < 0, -1, places[tests.column].astype(np.int32)))

            routes = self.routes
            surrogates = routes.surrogates._replace(tests=renumbered(routes.surrogates.tests))
            routes = routes._replace(steps=routes.steps.copy(), tests=renumbered(routes.tests), surrogates=surrogates)
            fill_steps(routes, self.nodes.n_children)
            self._sparse_routes = routes
        return self._sparse_routes, SparseRows(columns.by_row, places, len(self.tested_columns) + 1)

    def cells(self, columns: Columns, rows: slice, n_rows: int) -> _Cells:
        if isinstance(columns, np.ndarray):
            return flat_cells(columns[:, rows])
        if isinstance(columns, SparseColumns):
            return flat_cells(columns.by_row[rows].toarray().T)
        block = np.empty((len(columns), n_rows))
        block[0] = 0.0  # A leaf reads column 0 and ignores it.
        for position in self.tested_columns:
            block[position] = columns[position][rows]
        return flat_cells(block)
