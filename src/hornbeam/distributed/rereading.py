"""Sending the partitions' rows down finished trees, for held-out losses and for real row counts.

The values are read again rather than their ranks, since a threshold may lie on either side of a value that its node
never saw.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hornbeam.data.encoding import encode
from hornbeam.data.matrix import take_rows
from hornbeam.distributed.partition import Share, Weighing, class_codes
from hornbeam.distributed.survey import Survey, partition_weights
from hornbeam.distributed.tasks import PartitionList, each, in_partition, merged, numbers_of
from hornbeam.learners.settings import count_real_rows
from hornbeam.learners.targets import number_target
from hornbeam.learners.training import check_length
from hornbeam.model.tree import Moments, RowCounts, Tree
from hornbeam.pruning.held_out import HeldOut, Loss, NodeLosses, check_validation_target, node_losses


class Selection(NamedTuple):
    """Which rows are read, and how."""

    survey: Survey
    weighing: Weighing
    held: Share | None = None  # None for all the rows that `weighing` includes
    is_other_table: bool = False  # than the one surveyed; all its rows are read

    def read(self, number: int, X: pd.DataFrame, y: pd.Series, sample_weight: pd.Series | None) -> HeldOut | None:
        """A partition's selected rows that have any weight, or None if there are none."""
        if not len(X):
            return None
        classes = self.survey.classes
        with in_partition(number):
            columns = encode(self.survey.schema, X)
            weights = partition_weights(sample_weight, len(X), "sample_weight_val")
            target = number_target([y], "y_val") if classes is None else class_codes(y, classes, "y_val").astype(int)
            check_length(target, "y_val", len(X), "X_val")
        weights = np.ones(len(X)) if weights is None else weights
        is_selected = weights > 0
        if not self.is_other_table:
            is_selected &= self.weighing.includes(self.survey.first_rows[number], len(X))
        if self.held is not None:
            is_selected &= self.held.holds(self.survey.first_rows[number], len(X))
        rows = np.flatnonzero(is_selected)
        if not len(rows):
            return None
        selected = HeldOut(take_rows(columns, rows), target[rows], weights[rows])
        return selected.weighted_by_class(self.weighing.class_factors)


def held_out_losses(
    tree: Tree, loss: Loss, partitions: Sequence[PartitionList], selection: Selection
) -> NodeLosses | None:
    """None if no selected row has any weight."""
    losses = merged(NodeLosses.merge, each(_losses, _read(partitions, selection), tree, loss))
    return losses if losses is not None and losses.weight > 0 else None


def _read(partitions: Sequence[PartitionList], selection: Selection) -> PartitionList:
    return each(Selection.read, selection, numbers_of(partitions[0]), *partitions)


def _losses(rows: HeldOut | None, tree: Tree, loss: Loss) -> NodeLosses | None:
    if rows is None:
        return None
    if loss.criterion is not None:
        check_validation_target(loss.criterion.name, rows)
    return node_losses(tree, rows, loss)


class _Counted(NamedTuple):
    """What some rows add to a tree."""

    counts: RowCounts
    moments: Moments | None
    n_rows: np.ndarray | None  # by node, with `moments`


def count_rows_in_nodes(
    trees: Sequence[Tree], partitions: Sequence[PartitionList], selection: Selection
) -> tuple[Tree, ...]:
    """The trees with each node's count of the selected rows."""
    counted = merged(_merge_trees, each(_count, _read(partitions, selection), tuple(trees), selection.survey))
    return tuple(
        replace(tree, counts=own.counts, moments=own.moments) for tree, own in zip(trees, counted, strict=True)
    )


def _count(rows: HeldOut | None, trees: tuple[Tree, ...], survey: Survey) -> list[_Counted] | None:
    if rows is None:
        return None
    counted = []
    for tree in count_real_rows(trees, survey, rows.columns, rows.target):
        assert tree.counts is not None
        n_rows = None
        if tree.moments is not None:
            n_rows = tree.add_to_ancestors(np.bincount(tree.counts.cells, tree.counts.rows, tree.n_nodes))
        counted.append(_Counted(tree.counts, tree.moments, n_rows))
    return counted


def _merge_trees(first: list[_Counted], second: list[_Counted]) -> list[_Counted]:
    return [_merge(one, other) for one, other in zip(first, second, strict=True)]


def _merge(one: _Counted, other: _Counted) -> _Counted:
    cells, place = np.unique(np.append(one.counts.cells, other.counts.cells), return_inverse=True)
    counts = one.counts._replace(cells=cells, rows=np.bincount(place, np.append(one.counts.rows, other.counts.rows)))
    if one.moments is None or other.moments is None or one.n_rows is None or other.n_rows is None:
        return _Counted(counts, None, None)
    # The law of total variance, for two groups.
    n_rows = one.n_rows + other.n_rows
    share = other.n_rows / np.maximum(n_rows, 1)
    step = other.moments.mean - one.moments.mean
    variance = (1 - share) * one.moments.sd**2 + share * other.moments.sd**2 + share * (1 - share) * step**2
    return _Counted(counts, Moments(one.moments.mean + share * step, np.sqrt(variance)), n_rows)
