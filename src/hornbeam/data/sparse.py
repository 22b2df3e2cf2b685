"""SciPy's sparse matrices as columns. What is not stored is 0, and only a column or a few rows are ever made dense."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.limits import check_shape
from hornbeam.errors import InputError

_BLOCK_CELLS = 1 << 22


def is_sparse(X: Any) -> bool:
    scipy = sys.modules.get("scipy.sparse")
    return scipy is not None and scipy.issparse(X)


class SparseColumns:
    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError(f"A sparse X must be a matrix of real numbers, not {matrix.ndim}-D {matrix.dtype}.")
        check_shape(*matrix.shape)
        self._matrix = matrix

    def _as(self, form: str) -> Any:
        matrix = self._matrix.asformat(form)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix

    @cached_property
    def by_column(self) -> Any:
        return self._as("csc")

    @cached_property
    def by_row(self) -> Any:
        return self._as("csr")

    @property
    def n_rows(self) -> int:
        return self._matrix.shape[0]

    def __len__(self) -> int:
        return self._matrix.shape[1]

    def __getitem__(self, position: int) -> np.ndarray:
        matrix, column = self.by_column, np.zeros(self.n_rows)
        stored = slice(matrix.indptr[position], matrix.indptr[position + 1])
        column[matrix.indices[stored]] = matrix.data[stored]
        return column

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self)))

    def take_rows(self, rows: np.ndarray | slice) -> "SparseColumns":
        return SparseColumns(self.by_row[rows])

    def values_at(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not rows.size:
            return np.empty(rows.shape)
        values = self.by_column[rows.ravel(), np.broadcast_to(positions, rows.shape).ravel()]
        return np.asarray(values, dtype=np.float64).reshape(rows.shape)

    def dense_blocks(self, first: int, last: int) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows `first..last - 1`, a few at a time, in one block that is wiped and used again."""
        matrix, size = self.by_row, max(1, min(_BLOCK_CELLS // len(self), last - first))
        block = np.zeros(size * len(self))
        for start in range(first, last, size):
            bounds = matrix.indptr[start : min(start + size, last) + 1]
            n_rows, stored = len(bounds) - 1, slice(bounds[0], bounds[-1])
            places = np.repeat(np.arange(n_rows) * len(self), np.diff(bounds)) + matrix.indices[stored]
            block[places] = matrix.data[stored]
            yield slice(start, start + n_rows), block[: n_rows * len(self)].reshape(n_rows, -1).T
            block[places] = 0.0
