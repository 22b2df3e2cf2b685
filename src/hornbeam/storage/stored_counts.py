"""The real training rows of the nodes in the model file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hornbeam.model.stack import starts_of
from hornbeam.model.tree import Moments, RowCounts, Tree
from hornbeam.model.validation import require
from hornbeam.storage.packing import ArrayReader, ArrayWriter


def write_real_rows(arrays: ArrayWriter, trees: Sequence[Tree]) -> None:
    arrays.put("real/is_unweighted", np.array([tree.is_unweighted for tree in trees], bool))
    arrays.put("real/n_cells", np.array([len(tree.counts.cells) if tree.counts else 0 for tree in trees], np.int64))
    arrays.put("real/has_moments", np.array([tree.moments is not None for tree in trees], bool))
    if counts := [tree.counts for tree in trees if tree.counts]:
        arrays.put("real/cell_step", np.concatenate([np.diff(own.cells, prepend=0) for own in counts]))
        arrays.put("real/rows", np.concatenate([own.rows for own in counts]))
    if moments := [tree.moments for tree in trees if tree.moments]:
        arrays.put("real/moments", np.concatenate(moments, axis=1))


def read_real_rows(arrays: ArrayReader, trees: Sequence[Tree], n_classes: int) -> list[Tree]:
    """The trees with what the file holds of their real rows, which is still to be checked."""
    is_unweighted = arrays.get("real/is_unweighted", np.bool_, len(trees)).tolist()
    n_cells = arrays.get("real/n_cells", np.int32, len(trees))
    require(n_cells.min() >= 0, "a tree has a negative number of row counts")
    counts: list[RowCounts | None] = [None] * len(trees)
    if n_cells.any():
        starts = starts_of(n_cells).tolist()
        steps = arrays.get("real/cell_step", np.int64, starts[-1])
        rows = arrays.get("real/rows", np.float64, starts[-1])
        counts = [RowCounts(steps[a:b].cumsum(), rows[a:b], n_classes) if b > a else None for a, b in pairwise(starts)]
    n_moments = arrays.get("real/has_moments", np.bool_, len(trees)) * [tree.n_nodes for tree in trees]
    moments: list[Moments | None] = [None] * len(trees)
    if n_moments.any():
        starts = starts_of(n_moments).tolist()
        both = arrays.get("real/moments", np.float64, 2 * starts[-1]).reshape(2, -1)
        moments = [Moments(*both[:, a:b]) if b > a else None for a, b in pairwise(starts)]
    return [
        replace(tree, is_unweighted=is_unweighted[at], counts=counts[at], moments=moments[at])
        for at, tree in enumerate(trees)
    ]
