"""Encoded columns in the one form that kernels read, and ways to pick from them."""

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.sparse import SparseColumns


def flat_cells(columns: Columns) -> tuple[np.ndarray, int, int]:
    """Floats and two steps, such that row r of column c is `flat[r * row_step + c * column_step]`.

    A slice of a float64 matrix is not copied, whatever its order. The result is always read-only, since Numba
    would compile once for each value of that flag.
    """
    block = np.asarray(columns, dtype=np.float64)
    flags = block.flags
    if not flags.aligned or min(block.strides) < 0:
        return flat_cells(block.copy())
    if flags.f_contiguous:
        flat = block.ravel("F")
        row_step = block.shape[0]
        column_step = 1
    elif flags.c_contiguous:
        flat = block.ravel()
        row_step = 1
        column_step = block.shape[1]
    else:
        column_step = block.strides[0] // 8
        row_step = block.strides[1] // 8
        reach = (block.shape[0] - 1) * column_step + (block.shape[1] - 1) * row_step + 1
        flat = np.lib.stride_tricks.as_strided(block, (reach,), (8,))
    flat.setflags(write=False)
    return flat, row_step, column_step


def count_rows(columns: Columns) -> int:
    return columns.n_rows if isinstance(columns, SparseColumns) else len(columns[0])


def take_rows(columns: Columns, rows: np.ndarray | slice) -> Columns:
    if isinstance(columns, np.ndarray):
        return columns.T[rows].T
    if isinstance(columns, SparseColumns):
        return columns.take_rows(rows)
    return [column[rows] for column in columns]


def values_at(columns: Columns, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each i, the value of column `positions[i]` in the row or rows `rows[..., i]`, as a float."""
    if isinstance(columns, np.ndarray):
        return columns[positions, rows].astype(np.float64, copy=False)
    if isinstance(columns, SparseColumns):
        return columns.values_at(positions, rows)
    values = np.empty(rows.shape)
    order = np.argsort(positions, kind="stable")
    start = 0
    for position, end in enumerate(np.bincount(positions).cumsum().tolist()):
        if end > start:
            group = order[start:end]
            values[..., group] = columns[position][rows[..., group]]
        start = end
    return values
