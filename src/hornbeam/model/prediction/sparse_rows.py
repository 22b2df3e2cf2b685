"""A sparse matrix as prediction reads it: the tested columns alone, made dense a few rows at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam.runtime.jit import at, kernel, read_only

_BLOCK_CELLS = 1 << 17


@kernel
def _spread(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, places: np.ndarray, block: np.ndarray, wipe: bool
) -> None:
    for row in range(len(starts) - 1):
        for stored in range(starts[row], starts[row + 1]):
            block[row, places[at(columns[at(stored)])]] = 0.0 if wipe else values[at(stored)]


class SparseRows(NamedTuple):
    matrix: Any  # by rows
    places: np.ndarray  # uint32 by column: its place in a block. Those that no test reads share the last.
    width: int

    def blocks(self, first: int, last: int) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows `first..last - 1` as (columns, rows), in one block that is wiped and used again."""
        size = min(max(_BLOCK_CELLS // self.width, 16), last - first)
        block = np.zeros((size, self.width))
        stored = read_only(self.matrix.indices), read_only(self.matrix.data), self.places, block
        for start in range(first, last, size):
            starts = read_only(self.matrix.indptr[start : min(start + size, last) + 1])
            _spread(starts, *stored, False)
            yield slice(start, start + len(starts) - 1), block[: len(starts) - 1].T
            _spread(starts, *stored, True)
