"""Each column as a few small codes. All of AutoTree's work is done on these, and only its result is in values."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.ranking import COLUMN_RECORD, RankedTable
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import GINI, SQUARED_ERROR
from hornbeam.growing.sample import Sample

_FEWEST_CODES, _MOST_CODES, _ROWS_PER_CODE = 64, 2048, 24
_QUANTILES = 32
_MOST_LEVELS = 254


class Coding(NamedTuple):
    """What one column's codes stand for. The code after the last stands for a missing value."""

    position: int  # in the table
    is_category: bool
    n_codes: int
    lowest: np.ndarray  # by code: a table row with its least value; for a category, each level that occurs
    highest: np.ndarray  # by code: a table row with its greatest value; for a category, each such level's code


@dataclass(frozen=True, eq=False)
class Grid:
    """The codings of the columns that vary among some rows."""

    table: RankedTable
    codings: list[Coding]
    codes: np.ndarray  # uint16 (those rows, codings)

    @classmethod
    def of(cls, rows: np.ndarray, sample: Sample, threads: int) -> Self:
        """Codes for some rows of a table, with borders where they matter to the target of a sample of those."""
        table = sample.table
        most = min(max(len(rows) // _ROWS_PER_CODE, _FEWEST_CODES), _MOST_CODES)
        guide = _Guide(sample, most, threads)
        codings, columns = [], []
        for position in np.flatnonzero(~table.columns["is_left_out"]).tolist():
            ranks = table.ranks[position, rows]
            counts = np.bincount(ranks, minlength=table.columns["n_values"][position] + 1)
            if np.count_nonzero(counts) < 2:
                continue
            (present,) = counts[:-1].nonzero()
            if table.columns["is_category"][position]:
                code = _level_codes(counts[present], max(most, _MOST_LEVELS))
                coding = Coding(position, True, int(code.max()) + 1, present, code)
            else:
                row_of = np.empty(len(counts), np.int64)
                row_of[ranks] = rows
                holders = row_of[present]
                starts = np.arange(len(present))
                if len(present) > most:
                    starts = np.union1d(_quantile_starts(counts[present]), guide.starts(position, holders))
                sizes = np.diff(starts, append=len(present))
                code = np.repeat(np.arange(len(starts)), sizes)
                coding = Coding(position, False, len(starts), holders[starts], holders[starts + sizes - 1])
            code_of = np.full(len(counts), coding.n_codes, np.uint16)
            code_of[present] = code
            codings.append(coding)
            columns.append(code_of[ranks])
        return cls(table, codings, np.array(columns, np.uint16).reshape(-1, len(rows)).T.copy())

    @cached_property
    def n_codes(self) -> np.ndarray:
        return np.array([coding.n_codes for coding in self.codings], np.int64)

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.array([coding.is_category for coding in self.codings], bool)

    def as_values(self, codes: np.ndarray) -> np.ndarray:
        """Coded rows as the columns that a tree grown on `ranked` reads."""
        return np.where(codes == self.n_codes.astype(np.uint16), np.float32(np.nan), codes).T

    def ranked(self) -> RankedTable:
        """The coded rows as a table of their own."""
        values = self.as_values(self.codes)
        columns = np.zeros(len(self.codings), COLUMN_RECORD)
        columns["n_values"], columns["is_category"] = self.n_codes, self.is_category
        columns["has_missing"] = np.isnan(values).any(axis=1)
        return RankedTable(values, self.codes.T.astype(np.uint32, order="C"), columns)

    def narrowed(self, kept: np.ndarray) -> "Grid":
        return Grid(self.table, [self.codings[at] for at in kept], self.codes.take(kept, axis=1))


class _Guide:
    """A tree on the exact values. Its thresholds become borders of codes, so that a sharp step is not blurred."""

    def __init__(self, sample: Sample, n_leaves: int, threads: int) -> None:
        self._sample, self._n_leaves, self._threads = sample, n_leaves, threads

    @cached_property
    def _tests(self) -> tuple[np.ndarray, np.ndarray]:
        rules = GrowthLimits(GINI if self._sample.target.ndim == 1 else SQUARED_ERROR, max_leaves=self._n_leaves)
        return grow_binary(self._sample, rules, threads=self._threads).tests[:2]

    def starts(self, position: int, holders: np.ndarray) -> np.ndarray:
        """Where codes should start among a column's distinct values, which the rows `holders` have."""
        columns, thresholds = self._tests
        values = np.asarray(self._sample.table.values[position][holders], np.float64)
        starts = np.searchsorted(values, thresholds[columns == position], side="right")
        return starts[starts < len(holders)]


def _quantile_starts(counts: np.ndarray) -> np.ndarray:
    """Even steps in rows, and also in distinct values, since one value may hold most rows."""
    steps = np.arange(_QUANTILES) / _QUANTILES
    by_rows = np.searchsorted(counts.cumsum(), steps * counts.sum(), side="right")
    return np.union1d(by_rows, ((steps + 0.5 / _QUANTILES) * len(counts)).astype(np.int64))


def _level_codes(counts: np.ndarray, most: int) -> np.ndarray:
    """A code for each of the commonest levels, and one for all the others."""
    is_common = np.zeros(len(counts), bool)
    is_common[np.argsort(-counts, kind="stable")[: most - 1]] = True
    return np.where(is_common, is_common.cumsum() - 1, is_common.sum())
