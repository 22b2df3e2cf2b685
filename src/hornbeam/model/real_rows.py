"""Counting the real training rows of each node, where weights, draws or smoothing hide them from its values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.stack import starts_of
from hornbeam.model.tree import SHARES, Moments, RowCounts, Tree
from hornbeam.runtime.threads import even_ranges, map_on_threads

_ENDS_AT_ONCE = 1 << 20
_ENDS_WORTH_A_THREAD = 1 << 16
# Up to this many cells a row, counting into a full table is faster than sorting the rows.
_DENSE_CELLS_A_ROW = 4


def with_row_counts(
    trees: Sequence[Tree],
    columns: Columns,
    labels: np.ndarray,
    n_classes: int,
    threads: int = 1,
    bag_of: Callable[[int], np.ndarray] | None = None,
) -> tuple[Tree, ...]:
    """The trees with counts of these rows. `labels` are class codes as (rows, targets); for a number, zeros.

    If every leaf has one class, `bag_of` may give the rows that each tree grew on. The leaves have counted those
    already, which saves sending two thirds of the rows down a forest's trees.
    """
    if len(trees) == 1 and SHARES in trees[0].missing:  # Only ID3 and C4.5 share rows out, and they make no forests.
        return (replace(trees[0], counts=_count_in_parts(trees[0], columns, labels[:, 0], n_classes)),)

    def count_batch(batch: tuple[int, int]) -> list[RowCounts]:
        own, in_bag = trees[slice(*batch)], None
        if bag_of is not None:
            in_bag = np.zeros((len(own), len(labels)), bool)
            for marks, position in zip(in_bag, range(*batch), strict=True):
                marks[bag_of(position)] = True
        ends = Predictor(own).ends(columns, threads if len(trees) == 1 else 1, in_bag)
        return _count(own, ends, labels, n_classes, in_bag)

    n_ends = len(trees) * len(labels)
    batches = even_ranges(len(trees), max(min(threads, n_ends // _ENDS_WORTH_A_THREAD), n_ends // _ENDS_AT_ONCE))
    counts = [found for batch in map_on_threads(count_batch, batches, threads) for found in batch]
    return tuple(replace(tree, counts=found) for tree, found in zip(trees, counts, strict=True))


def _count(
    trees: Sequence[Tree], ends: np.ndarray, labels: np.ndarray, n_classes: int, in_bag: np.ndarray | None
) -> list[RowCounts]:
    """All trees are counted in one pass, with their cells end to end."""
    first_cell = starts_of(np.array([tree.n_nodes * n_classes for tree in trees]))
    ends *= n_classes
    ends += first_cell[:-1, None]
    cells, weights = (ends[:, :, None] + labels).ravel(), None
    if in_bag is not None:
        pieces = [cells.compress(~in_bag.ravel())]
        sizes = [np.ones(len(pieces[0]))]
        for tree, first in zip(trees, first_cell, strict=False):
            leaves = np.flatnonzero(tree.n_children == 0)
            classes = tree.value.take(leaves, axis=0).argmax(axis=1) if n_classes > 1 else 0
            pieces.append(first + leaves * n_classes + classes)
            sizes.append(tree.n_rows[leaves])
        cells, weights = np.concatenate(pieces), np.concatenate(sizes)
    if first_cell[-1] <= _DENSE_CELLS_A_ROW * ends.size * labels.shape[1]:
        cells, rows, _ = RowCounts.of(np.bincount(cells, weights), n_classes)
    else:
        cells, places = np.unique(cells, return_inverse=True)
        rows = np.bincount(places, weights).astype(np.float64, copy=False)
    starts = np.searchsorted(cells, first_cell)
    cells -= np.repeat(first_cell[:-1], np.diff(starts))
    return [RowCounts(cells[start:stop], rows[start:stop], n_classes) for start, stop in pairwise(starts.tolist())]


def _count_in_parts(tree: Tree, columns: Columns, labels: np.ndarray, n_classes: int) -> RowCounts:
    """A row that lacks a value counts in each branch by that branch's share."""
    by_end = Predictor([tree]).class_weights_by_end(columns, labels, None, n_classes)
    return RowCounts.of(by_end, n_classes)


def with_moments(tree: Tree, columns: Columns, target: np.ndarray) -> Tree:
    """The tree with the counts, mean and standard deviation of these rows, whose `target` is one number each."""
    ends = Predictor([tree]).ends(columns)[0]
    rows = np.bincount(ends, minlength=tree.n_nodes).astype(np.float64)
    counts = RowCounts.of(rows, 1)
    # Each node's own answer is near its mean, so little is lost in rounding whatever the target's offset.
    centre = tree.value[:, 0]
    mean = centre + np.bincount(ends, target - centre[ends], tree.n_nodes) / np.maximum(rows, 1)
    squares = np.bincount(ends, (target - mean[ends]) ** 2, tree.n_nodes)
    for children in reversed(tree.levels()[1:]):
        # Siblings are pooled into their parent, with any rows that ended there, by the law of total variance.
        parents, owner = np.unique(tree.parent[children], return_inverse=True)
        parts, owner = np.append(parents, children), np.append(np.arange(len(parents)), owner)
        total = np.bincount(owner, rows[parts])
        share = rows[parts] / np.maximum(total, 1)[owner]
        pooled = centre[parents] + np.bincount(owner, share * (mean[parts] - centre[parents][owner]))
        squares[parents] = np.bincount(owner, squares[parts] + rows[parts] * (mean[parts] - pooled[owner]) ** 2)
        rows[parents], mean[parents] = total, pooled
    return replace(tree, counts=counts, moments=Moments(mean, np.sqrt(squares / np.maximum(rows, 1))))
