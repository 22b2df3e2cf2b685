"""What a column holds, in bounded room: found for each partition, merged, and turned into levels or cut points."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hornbeam.data.inference import are_identifiers, learn_column
from hornbeam.data.reading.cells import CellError, Cells, Coded
from hornbeam.data.reading.objects import as_level
from hornbeam.data.schema import Column, Kind
from hornbeam.growing.builders.assembly import midpoints, through_the_day

MAX_RANK = 2**16 - 1  # Ranks take 16 bits, and the one after a column's last value means missing.

_SAMPLED_PER_BIN, _MIN_SAMPLED = 16, 1 << 14
_POINTS_PER_BIN, _MIN_POINTS = 4, 1 << 12
_CAPPING_ROUNDS = 8


class Bins(NamedTuple):
    """How a column's values become ranks."""

    points: np.ndarray  # if exact, the value of each rank; otherwise the highest of each, ending in infinity
    is_exact: bool


LEFT_OUT = Bins(np.zeros(1), True)


def _group_ends(counts: np.ndarray, n_groups: int) -> np.ndarray:
    """The last positions of at most `n_groups` runs of about equal count. A common value uses up only one."""
    if len(counts) <= n_groups:
        return np.arange(len(counts))
    for _ in range(_CAPPING_ROUNDS):
        counts = np.minimum(counts, counts.sum() / n_groups)
    running = counts.cumsum()
    return np.union1d(running.searchsorted(running[-1] * np.arange(1, n_groups) / n_groups), [len(counts) - 1])


@np.errstate(all="ignore")
def _round_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Cut points with no more decimals than they need, since any point in a gap serves as well."""
    middle, scale = midpoints(low, high), 10.0 ** np.clip(-np.floor(np.log10(high - low)), 0, 22)
    short = np.rint(middle * scale) / scale + 0.0
    return np.where((low < short) & (short < high), short, middle)


@dataclass(frozen=True)
class Quantiles:
    """Ascending numbers with the rows that each stands for: all the distinct ones, if there are few."""

    values: np.ndarray
    counts: np.ndarray
    max_bins: int
    is_complete: bool

    @classmethod
    def of(cls, values: np.ndarray, max_bins: int) -> Self:
        size = max(_SAMPLED_PER_BIN * max_bins, _MIN_SAMPLED)
        if len(values) > size:
            drawn = values[np.random.default_rng(0).integers(len(values), size=size)]
            distinct, counts = np.unique(drawn[drawn == drawn], return_counts=True)
            if len(distinct) > max_bins:
                return cls(distinct.astype(float), counts * (len(values) / size), max_bins, False)._thinned()
        codes, distinct = pd.factorize(values, sort=True)
        return cls(distinct.astype(float), np.bincount(codes + 1)[1:].astype(float), max_bins, True)._thinned()

    def merge(self, other: Self) -> Self:
        values, places = np.unique(np.concatenate((self.values, other.values)), return_inverse=True)
        counts = np.bincount(places, np.concatenate((self.counts, other.counts)))
        return type(self)(values, counts, self.max_bins, self.is_complete and other.is_complete)._thinned()

    def _thinned(self) -> Self:
        ends = _group_ends(self.counts, max(_POINTS_PER_BIN * self.max_bins, _MIN_POINTS))
        if len(ends) == len(self.values):
            return self
        return type(self)(self.values[ends], np.diff(self.counts.cumsum()[ends], prepend=0), self.max_bins, False)

    def bins(self, are_days: bool) -> Bins:
        if self.is_complete and len(self.values) <= self.max_bins:
            return Bins(self.values, True)
        ends = _group_ends(self.counts, self.max_bins)[:-1]
        low, high = self.values[ends], self.values[ends + 1]
        cuts = through_the_day(low, midpoints(low, high), high) if are_days else _round_between(low, high)
        return Bins(np.append(cuts, np.inf), False)


@dataclass(frozen=True)
class Levels:
    """Distinct levels. Of too many, one in 2**`halvings` is kept, by its hash, which is enough to count them."""

    levels: np.ndarray  # objects
    halvings: int = 0

    def merge(self, other: Self) -> Self:
        levels = pd.unique(np.concatenate((self.levels, other.levels)))
        return type(self)(levels, max(self.halvings, other.halvings)).thinned()

    def thinned(self) -> Self:
        if not self.halvings and len(self.levels) <= MAX_RANK:
            return self
        hashes, halvings = pd.util.hash_array(self.levels, categorize=False), self.halvings
        while np.count_nonzero(is_kept := hashes % 2**halvings == 0) > MAX_RANK:
            halvings += 1
        return type(self)(self.levels[is_kept], halvings)


@dataclass(frozen=True)
class Contents:
    """One column of some partitions."""

    column: Column  # with levels only if they are ordered
    n_present: int
    seen: Quantiles | Levels

    @classmethod
    def of(cls, name: str, cells: Cells, as_category: bool, max_bins: int) -> Self:
        column, values = learn_column(name, cells, as_category)
        if values is None:  # Only the whole table can tell whether it is an identifier.
            assert isinstance(cells, Coded)
            levels = [level for level in dict.fromkeys(map(as_level, cells.used_values())) if level is not None]
            n_present = int(np.count_nonzero(cells.present()))
            return cls(Column(name, Kind.CATEGORY), n_present, Levels(np.array(levels, object)).thinned())
        n_present = int(np.count_nonzero(values == values))
        if column.kind in (Kind.CATEGORY, Kind.ORDERED):
            seen = Levels(np.array(column.levels, object)).thinned()
            return cls(column if column.kind is Kind.ORDERED else Column(name, Kind.CATEGORY), n_present, seen)
        if (is_infinite := np.isinf(values)).any():
            raise CellError(
                f"contains infinity, first at row position {is_infinite.argmax()}. "
                "Replace it with a number, or with a missing value."
            )
        return cls(column, n_present, Quantiles.of(values, max_bins))

    def merge(self, other: Self) -> Self:
        if not (self.n_present and other.n_present):  # The type of a column of missing values means nothing.
            return other if other.n_present else self
        has_time = self.column.has_time or other.column.has_time
        column = replace(self.column, has_time=has_time)
        if column != replace(other.column, has_time=has_time):
            raise CellError(
                f"holds {self._described} in one partition and {other._described} in another. Give it one type."
            )
        return type(self)(column, self.n_present + other.n_present, self.seen.merge(other.seen))  # type: ignore[arg-type]

    @property
    def _described(self) -> str:
        column = self.column
        if column.kind is Kind.ORDERED:
            return f"the ordered levels {list(column.levels[:8])}"
        return (
            "text or categories"
            if column.kind is Kind.CATEGORY
            else column.contents + (f" in {column.zone}" if column.zone else "")
        )

    def settled(self, n_rows: int, as_category: bool) -> tuple[Column, Bins]:
        """The column as it would be learnt from the whole table, and its ranks."""
        column, seen = self.column, self.seen
        if isinstance(seen, Quantiles):
            return column, seen.bins(column.kind is Kind.DATE and not column.has_time)
        n_levels = len(seen.levels) << seen.halvings
        is_text = column.kind is Kind.CATEGORY and all(isinstance(level, str) for level in seen.levels)
        if is_text and not as_category and are_identifiers(n_rows, self.n_present, n_levels):
            return Column(column.name, Kind.IDENTIFIER), LEFT_OUT
        if seen.halvings:
            raise CellError(f"has about {n_levels:,} levels, and the limit on Dask is {MAX_RANK:,}.")
        if column.kind is Kind.CATEGORY and n_levels:
            column = learn_column(column.name, Coded(np.arange(n_levels), seen.levels.tolist()), True)[0]
        return column, Bins(np.arange(len(column.levels), dtype=float), True)
