"""A partition as its worker keeps it, and the tasks that read it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam.data.encoding import encode
from hornbeam.data.labels import encode_labels, label_positions
from hornbeam.distributed.kernels import (
    HIGHEST,
    LOWEST,
    Paths,
    RoutedRows,
    Wanted,
    add_rows,
    draw_counts,
    draw_places,
    find_ends,
    rank_values,
)
from hornbeam.distributed.survey import Survey, partition_weights
from hornbeam.distributed.tasks import in_partition
from hornbeam.errors import InputError
from hornbeam.growing.records import NONE
from hornbeam.learners.targets import number_target
from hornbeam.learners.training import weight_exponent
from hornbeam.model.criteria import SUMS
from hornbeam.runtime.jit import read_only

_NO_LABELS, _NO_FLOATS = np.empty(0, np.uint16), np.empty(0)


class Ranked(NamedTuple):
    """Rows in two bytes a cell."""

    ranks: np.ndarray  # uint16 (rows, columns)
    target: np.ndarray  # uint16 class codes, or float64 numbers
    weights: np.ndarray | None
    first_row: int  # in the whole table


def class_codes(y: Any, classes: np.ndarray, name: str) -> np.ndarray:
    """One past the last class stands for any other."""
    labels, codes = encode_labels(y, name)
    positions = label_positions(labels, classes)
    return np.where(positions < 0, len(classes), positions).astype(np.uint16)[codes]


def rank_partition(number: int, X: Any, y: Any, sample_weight: Any, survey: Survey) -> Ranked:
    n_rows, first_row = len(X), survey.first_rows[number]
    if n_rows != survey.sizes[number]:
        raise InputError(_changed(number))
    ranks, column_ranks = np.empty((n_rows, len(survey.bins)), np.uint16), np.empty(n_rows, np.int64)
    if not n_rows:
        return Ranked(ranks, _NO_FLOATS if survey.classes is None else _NO_LABELS, None, first_row)
    with in_partition(number):
        for position, (values, bins) in enumerate(zip(encode(survey.schema, X), survey.bins, strict=True)):
            padded = np.full(1 << max(len(bins.points) - 1, 0).bit_length(), np.inf)
            padded[: len(bins.points)] = bins.points
            rank_values(read_only(np.ascontiguousarray(values, float)), padded, len(bins.points), column_ranks)
            ranks[:, position] = column_ranks
        weights = partition_weights(sample_weight, n_rows)
        # Copies, since a view would keep the whole partition alive.
        target = number_target([y])[:, 0].copy() if survey.classes is None else class_codes(y, survey.classes, "y")
    if survey.classes is not None and target.max() == len(survey.classes):
        raise InputError(_changed(number))
    weights = None if weights is None else np.ldexp(weights, -weight_exponent(survey.heaviest or 1.0))
    return Ranked(ranks, target, weights, first_row)


def _changed(number: int) -> str:
    return f"Partition {number} changed between two readings. Give random steps a seed, or call X.persist() first."


class Share(NamedTuple):
    """Rows picked at random, whatever the partitions: those whose place, a number in [0, 1), lies in a range."""

    seed: int
    low: float
    high: float

    def holds(self, first_row: int, n_rows: int) -> np.ndarray:
        places = np.empty(n_rows)
        draw_places(np.uint64(self.seed), first_row, places)
        return (self.low <= places) & (places < self.high)


@dataclass(frozen=True, eq=False)
class Weighing:
    """What each row weighs for one tree. A row without weight is as if it were not there."""

    without: tuple[Share, ...] = ()
    class_factors: np.ndarray | None = None
    draws: tuple[int, float] | None = None  # a bootstrap's seed, and its draws for a unit of weight

    def scaled(self, factors: np.ndarray) -> Self:
        return replace(self, class_factors=factors if self.class_factors is None else self.class_factors * factors)

    def includes(self, first_row: int, n_rows: int) -> np.ndarray:
        included = np.ones(n_rows, bool)
        for share in self.without:
            included &= ~share.holds(first_row, n_rows)
        return included

    def of(self, part: Ranked) -> np.ndarray | None:
        n_rows = len(part.target)
        if not self.without and self.class_factors is None and self.draws is None:
            return part.weights
        weights = self.includes(part.first_row, n_rows) * (1.0 if part.weights is None else part.weights)
        if self.class_factors is not None:
            weights *= self.class_factors[part.target]
        if self.draws is not None:
            weights *= self.draws[1]
            draw_counts(np.uint64(self.draws[0]), part.first_row, weights)
        return weights


def count_classes(part: Ranked, weighing: Weighing, width: int) -> np.ndarray:
    """For each class: its rows, with or without weight; and its weight."""
    rows = np.bincount(part.target, weighing.includes(part.first_row, len(part.target)), width)
    return np.array([rows, np.bincount(part.target, weighing.of(part), width)], float)


class Pass(NamedTuple):
    """One reading of every partition, for some nodes of a level."""

    weighing: Weighing
    paths: Paths
    wanted: Wanted
    n_classes: int  # 0 for a numeric target
    are_counts: bool  # whether histograms hold only counts of classes, since every row weighs 1 or is drawn whole times


class Sums(NamedTuple):
    summaries: np.ndarray  # float64 by summary
    histograms: np.ndarray  # (sets, bins, width)


def _ends(part: Ranked, paths: Paths) -> np.ndarray:
    ends = np.zeros(len(part.target), np.uint32)
    find_ends(Paths(read_only(paths.steps), read_only(paths.branches), paths.depth), read_only(part.ranks), ends)
    return ends


def add_up(part: Ranked, reading: Pass) -> Sums | None:
    if not len(part.target):
        return None
    wanted, n_classes, weights = reading.wanted, reading.n_classes, reading.weighing.of(part)
    summaries = np.zeros((len(wanted.set), SUMS + n_classes if n_classes else HIGHEST + 1))
    if not n_classes:
        summaries[:, LOWEST], summaries[:, HIGHEST] = np.inf, -np.inf
    n_sets, n_bins = int(wanted.set.max()) + 1, int(wanted.start[-1])
    counts = np.zeros((n_sets if reading.are_counts else 0, n_bins, n_classes), np.int32)
    totals = np.zeros((0 if reading.are_counts else n_sets, n_bins, SUMS + max(n_classes, 1)))
    rows = RoutedRows(
        ranks=read_only(part.ranks),
        ends=_ends(part, reading.paths),
        labels=read_only(part.target if n_classes else _NO_LABELS),
        numbers=read_only(_NO_FLOATS if n_classes else part.target),
        weights=read_only(_NO_FLOATS if weights is None else weights),
    )
    add_rows(Wanted(*map(read_only, wanted)), rows, summaries, counts, totals)
    return Sums(summaries, counts if reading.are_counts else totals)


def merge_class_sums(first: Sums, second: Sums) -> Sums:
    return Sums(first.summaries + second.summaries, first.histograms + second.histograms)


def merge_number_sums(first: Sums, second: Sums) -> Sums:
    summaries = first.summaries.copy()
    summaries[:, :LOWEST] += second.summaries[:, :LOWEST]
    summaries[:, LOWEST] = np.minimum(summaries[:, LOWEST], second.summaries[:, LOWEST])
    summaries[:, HIGHEST] = np.maximum(summaries[:, HIGHEST], second.summaries[:, HIGHEST])
    return Sums(summaries, first.histograms + second.histograms)


class Picked(NamedTuple):
    """Some nodes' rows, in the table's order."""

    ranks: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    nodes: np.ndarray


def pick_rows(part: Ranked, weighing: Weighing, paths: Paths, job_of: np.ndarray) -> list[Picked]:
    """For each job, the rows of the nodes that `job_of` gives it."""
    ends, weights = _ends(part, paths), weighing.of(part)
    weights = np.ones(len(ends)) if weights is None else weights
    jobs = np.where(weights > 0, job_of[ends], NONE)
    rows = np.flatnonzero(jobs != NONE)
    rows = rows[np.argsort(jobs[rows], kind="stable")]
    by_job = np.split(rows, np.bincount(jobs[rows], minlength=job_of.max() + 1).cumsum()[:-1])
    return [Picked(part.ranks[own], part.target[own], weights[own], ends[own]) for own in by_job]
