"""SciPy's sparse matrices as columns. What is not stored is 0, and only a column or a few rows are ever made dense."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.limits import check_shape
from hornbeam.errors import InputError


def is_sparse(X: Any) -> bool:
    scipy = sys.modules.get("scipy.sparse")
    return scipy is not None and scipy.issparse(X)


class SparseColumns:
    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError(f"A sparse X must be a matrix of real numbers, not {matrix.ndim}-D {matrix.dtype}.")
        check_shape(*matrix.shape)
        if matrix.dtype.kind == "f" and matrix.dtype.itemsize not in (4, 8):
            matrix = matrix.astype(np.float64)
        self._matrix = matrix

    def _as(self, form: str) -> Any:
        matrix = self._matrix.asformat(form)
        # SciPy does not check the indexes that it is given, and neither do kernels.
        if matrix.nnz and not 0 <= matrix.indices.min() <= matrix.indices.max() < matrix.shape[form == "csr"]:
            raise InputError("The sparse X is damaged: it stores a cell outside its shape.")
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
