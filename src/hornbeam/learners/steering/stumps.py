"""One forced split of two branches, made into a tree of three nodes.

The engine does all the searching and scoring here, on a table of the split's column alone.
"""

from dataclasses import replace

import numpy as np

from hornbeam.data.matrix import take_rows
from hornbeam.data.ranking import RankedTable, rank_table
from hornbeam.data.schema import Schema
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.model.criteria import GINI
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.stack import stacked
from hornbeam.model.tree import STOP, Surrogates, TestKind, Tests, Tree


def one_column(split: ForcedSplit, sample: Sample) -> Sample:
    """The sample's rows as a table of their own, which has only the split's column."""
    values = np.asarray(sample.table.values[split.position])[sample.rows]
    table = rank_table(Schema((split.column,), named=True), [values], 1)
    return replace(sample, table=table, target=sample.target[sample.rows], rows=np.arange(len(values)))


def on_column(stump: Tree, position: int) -> Tree:
    """A stump that grew on a table of one column, for the table in which that column is at `position`."""
    column = np.where(stump.n_children > 0, position, -1).astype(np.int32)
    return replace(stump, tests=stump.tests._replace(column=column))


def ends_of(tree: Tree, sample: Sample) -> np.ndarray:
    """The node at which each of the sample's rows ends."""
    values = sample.table.values
    if len(sample.rows) < sample.table.n_rows:
        values = take_rows(values, sample.rows)
    return Predictor([tree]).ends(values)[0]


def rows_where(sample: Sample, is_kept: np.ndarray) -> Sample:
    weights = None if sample.weights is None else sample.weights[is_kept]
    return replace(sample, rows=sample.rows[is_kept], weights=weights)


def binary_stump(split: ForcedSplit, sample: Sample, limits: GrowthLimits) -> Tree | None:
    """The split with the figures of its nodes under the criterion in `limits`. None if it leaves a side empty.

    The user's wish outranks the limits. They only guide the search for a column's best test.
    """
    alone = one_column(split, sample)
    stump = _best_test(alone, limits, split.position) if split.is_column_alone else _given_test(split, alone, limits)
    if stump is None:
        return None
    if limits.known_only:
        stump = replace(stump, surrogates=_surrogates(split.position, sample, ends_of(stump, alone) - 1, stump))
    stump = on_column(stump, split.position)
    figures = _figures(alone, ends_of(stump, sample) - 1, limits.criterion)
    return replace(stump, value=figures.value, weight=figures.weight, n_rows=figures.n_rows, impurity=figures.impurity)


def _best_test(alone: Sample, limits: GrowthLimits, position: int) -> Tree | None:
    loose = GrowthLimits(limits.criterion, max_depth=1, by_ratio=limits.by_ratio, known_only=limits.known_only)
    direction = limits.directions[position : position + 1]
    strict = replace(
        loose,
        min_rows_leaf=limits.min_rows_leaf,
        min_weight_leaf=limits.min_weight_leaf,
        directions=direction if any(direction) else (),
    )
    for attempt in (strict, loose):
        stump = grow_binary(alone, attempt)
        if stump.n_children[0]:
            return stump
    return None


def given_sides(split: ForcedSplit, values: np.ndarray) -> np.ndarray | None:
    """The branch of each value, and -1 for a missing one. None if a branch gets no value."""
    is_first = np.isin(values, split.levels) if split.levels else values <= split.threshold
    sides = np.where(np.isnan(values), -1, np.where(is_first, 0, 1))
    return sides if 0 in sides and 1 in sides else None


def with_given_test(nodes: Tree, split: ForcedSplit, values: np.ndarray, missing: int) -> Tree:
    """Three nodes, of which the first asks the split's question of column 0. A level that was not named goes second."""
    levels = np.empty(0, np.int32)
    if split.levels:
        levels = np.union1d(split.levels, values[values < len(split.column.levels)]).astype(np.int32)
    tests = Tests(
        column=np.array([0, -1, -1], np.int32),
        threshold=np.array([np.nan if split.levels else split.threshold, np.nan, np.nan]),
        level_start=np.array([0, len(levels), len(levels), len(levels)], np.int64),
        levels=levels,
        level_branch=np.isin(levels, split.levels, invert=True).astype(np.int32),
    )
    return replace(
        nodes,
        n_children=np.array([2, 0, 0], np.int32),
        tests=tests,
        missing=np.array([missing, STOP, STOP], np.int32),
        unlisted=np.array([1 if split.levels else STOP, STOP, STOP], np.int32),
        missing_seen=np.array([np.isnan(values).any(), False, False]),
    )


def _given_test(split: ForcedSplit, alone: Sample, limits: GrowthLimits) -> Tree | None:
    """As in growth, missing values go to the side where they cost least, or else to the heavier one."""
    values = np.asarray(alone.table.values[0], np.float64)
    sides = given_sides(split, values)
    if sides is None:
        return None
    weights = np.bincount(sides + 1, alone.weights, 3)
    heavier = int(weights[2] >= weights[1])
    tried = (heavier, 1 - heavier) if weights[0] and not limits.known_only else (heavier,)
    figures = {side: _figures(alone, np.where(sides < 0, side, sides), limits.criterion) for side in tried}
    missing = min(tried, key=lambda side: figures[side].cost[1:].sum())
    return with_given_test(figures[missing], split, values, missing)


def _figures(alone: Sample, sides: np.ndarray, criterion: int) -> Tree:
    """Three leaves end to end: one of all the rows, and one of each side."""
    root_only = GrowthLimits(criterion, max_depth=0)
    samples = (alone, rows_where(alone, sides == 0), rows_where(alone, sides == 1))
    return stacked([grow_binary(sample, root_only) for sample in samples]).nodes


def _surrogates(position: int, sample: Sample, sides: np.ndarray, stump: Tree) -> Surrogates | None:
    """The engine finds surrogates only for its own splits, so it is given the sides as classes to separate.

    The split's column does that without error. It is put first, so that it also wins a tie.
    """
    table = sample.table
    if table.is_sparse or stump.tests.kind(0) is TestKind.IS_MISSING:
        return None
    order = np.array([position, *np.delete(np.arange(len(table.columns)), position)], np.int32)
    reordered = RankedTable([table.values[at] for at in order], table.ranks[order], table.columns[order])
    target = np.zeros(table.n_rows, np.int32)
    target[sample.rows] = sides
    is_known = table.ranks[position][sample.rows] < table.columns["n_values"][position]
    known = rows_where(Sample(reordered, target, 2, sample.rows, sample.weights), is_known)
    with_surrogates = grow_binary(known, GrowthLimits(GINI, max_depth=1, known_only=True))
    if with_surrogates.surrogates is None or with_surrogates.tests.column[0] != 0:
        return None
    found, is_mirrored = with_surrogates.surrogates, with_surrogates.value[1].argmax() == 1
    tests = found.tests._replace(column=order[found.tests.column])
    return found._replace(tests=tests, flipped=found.flipped ^ is_mirrored)
