"""Each column as a few bins. All of AutoTree's search is done on these, and only its result is in values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.ranking import COLUMN_RECORD, RankedTable
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.problem import Problem, criterion_of
from hornbeam.learners.auto.rounding import roundest

_VALUES_KEPT_APART = 64
_STEPS_BY_ROWS, _STEPS_BY_VALUES = 40, 20
_ROUND_STEPS = 5  # at least, between the quartiles
_FEW_LEVELS = 32
_ROWS_OF_A_COMMON_LEVEL = 4
_MOST_LEVELS = 2047


class ColumnBins(NamedTuple):
    """What one column's bins stand for. The bin after the last is for a missing value."""

    position: int  # in the table
    n_bins: int
    edges: np.ndarray  # of an ordered column: bin i holds the values up to edges[i]
    fineness: np.ndarray  # of each edge, in bits
    level_bins: np.ndarray | None  # of a category: by level, its bin, or -1 if no row has it


@dataclass(frozen=True, eq=False)
class Binning:
    columns: list[ColumnBins]
    bins: np.ndarray  # uint16 (rows, columns)

    @classmethod
    def of(cls, problem: Problem, sample: Sample, positions: np.ndarray, guide_leaves: int, threads: int) -> Self:
        """Bins for a problem's rows. Only the targets of the `sample`, a part of those rows, are looked at."""
        table, rows, schema = sample.table, problem.sample.rows, problem.schema
        guide = _Guide(_narrowed(sample, positions), guide_leaves, threads)
        columns, bins = [], np.empty((len(rows), len(positions)), np.uint16)
        for place, position in enumerate(positions.tolist()):
            ranks = table.ranks[position, rows]
            counts = np.bincount(ranks, minlength=table.columns["n_values"][position] + 1)[:-1]
            bin_of_rank = np.empty(len(counts) + 1, np.int64)
            if table.columns["is_category"][position]:
                bin_of_rank[:-1] = _level_bins(counts)
                column = ColumnBins(
                    position, int(bin_of_rank[:-1].max()) + 1, np.empty(0), np.empty(0), bin_of_rank[:-1]
                )
            else:
                (present,) = counts.nonzero()
                values = np.empty(len(counts) + 1)
                values[ranks] = table.values[position][rows]
                values = values[present]
                marks = values
                if len(values) > _VALUES_KEPT_APART and not guide.cuts_most_gaps(place, len(values)):
                    marks = values[np.union1d(_even_steps(counts[present]), guide.neighbours(place, values))]
                edges, fineness = roundest(schema.columns[position], marks[:-1], marks[1:])
                bin_of_rank[present] = np.searchsorted(edges, values)
                column = ColumnBins(position, len(marks), edges, fineness, None)
            bin_of_rank[-1] = column.n_bins
            columns.append(column)
            bins[:, place] = bin_of_rank[ranks]
        return cls(columns, bins)

    @cached_property
    def n_bins(self) -> np.ndarray:
        return np.array([column.n_bins for column in self.columns], np.int64)

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.array([column.level_bins is not None for column in self.columns], bool)

    @cached_property
    def first_cell(self) -> np.ndarray:
        return np.append(0, (self.n_bins + 1).cumsum())

    def fineness(self) -> np.ndarray:
        """By cell of a histogram: how fine the edge below that bin is."""
        bits = np.zeros(self.first_cell[-1])
        for first, column in zip(self.first_cell, self.columns, strict=False):
            bits[first + 1 : first + 1 + len(column.fineness)] = column.fineness - column.fineness.min(initial=np.inf)
        return bits

    def as_values(self, bins: np.ndarray) -> np.ndarray:
        """Binned rows as the columns that a tree grown on `ranked` reads."""
        return np.where(bins == self.n_bins.astype(np.uint16), np.float32(np.nan), bins).T

    def ranked(self) -> RankedTable:
        """The binned rows as a table of their own."""
        values = self.as_values(self.bins)
        columns = np.zeros(len(self.columns), COLUMN_RECORD)
        columns["n_values"] = self.n_bins
        columns["is_category"] = self.is_category
        columns["has_missing"] = np.isnan(values).any(axis=1)
        return RankedTable(values, self.bins.T.astype(np.uint32, order="C"), columns)


class _Guide:
    """A tree on the exact values. Each of its thresholds gets an edge, so that a sharp step is not blurred."""

    def __init__(self, sample: Sample, n_leaves: int, threads: int) -> None:
        self._sample = sample
        self._n_leaves = n_leaves
        self._threads = threads

    @cached_property
    def _tests(self) -> tuple[np.ndarray, np.ndarray]:
        penalties = (1.0,) * len(self._sample.table.columns)
        limits = GrowthLimits(criterion_of(self._sample), max_leaves=self._n_leaves, level_penalties=penalties)
        return grow_binary(self._sample, limits, threads=self._threads).tests[:2]

    def cuts_most_gaps(self, position: int, n_values: int) -> bool:
        """If so, the target may change at any value of the column, and the guide has run out of leaves for the rest."""
        columns, thresholds = self._tests
        return 2 * len(np.unique(thresholds[columns == position])) > n_values

    def neighbours(self, position: int, values: np.ndarray) -> np.ndarray:
        """The places, among a column's ascending values, of those on either side of each threshold.

        Each threshold comes with the nearest round one, which the tree takes if the score cannot tell them apart.
        """
        columns, thresholds = self._tests
        exact = thresholds[columns == position]
        with np.errstate(all="ignore"):  # What overflows falls beyond the values.
            step = 10.0 ** np.floor(np.log10((values[len(values) * 3 // 4] - values[len(values) // 4]) / _ROUND_STEPS))
            above = np.searchsorted(values, np.append(exact, np.rint(exact / step) * step), side="right")
        above = above[(above > 0) & (above < len(values))]
        return np.append(above - 1, above)


def _narrowed(sample: Sample, positions: np.ndarray) -> Sample:
    table = sample.table
    if len(positions) == len(table.columns):
        return sample
    values = [table.values[position] for position in positions.tolist()]
    return replace(sample, table=RankedTable(values, table.ranks[positions], table.columns[positions]))


def _even_steps(counts: np.ndarray) -> np.ndarray:
    """Places at even steps in rows, and also in distinct values, since one value may hold most rows."""
    by_rows = np.searchsorted(counts.cumsum(), np.linspace(0, counts.sum(), _STEPS_BY_ROWS))
    return np.union1d(by_rows, np.linspace(0, len(counts) - 1, _STEPS_BY_VALUES).astype(np.int64))


def _level_bins(counts: np.ndarray) -> np.ndarray:
    """A bin for each level. Where they are many, the rare ones share the last bin."""
    is_apart = counts > 0
    if np.count_nonzero(counts) > _FEW_LEVELS:
        is_apart = counts >= _ROWS_OF_A_COMMON_LEVEL
        is_apart[np.argsort(-counts, kind="stable")[_MOST_LEVELS:]] = False
    return np.where(is_apart, is_apart.cumsum() - 1, np.where(counts > 0, is_apart.sum(), -1))
