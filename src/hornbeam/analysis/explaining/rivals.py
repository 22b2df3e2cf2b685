"""The rivals of a tree's tests: at each node, the best tests of the other columns beside the tree's own."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hornbeam.analysis.explaining.impurity import cost_of
from hornbeam.analysis.explaining.splits import arrivals, multiway_test, stump_test
from hornbeam.data.matrix import take_rows
from hornbeam.data.ranking import rank_table
from hornbeam.growing.builders.binary import grow_each
from hornbeam.growing.builders.multiway import score_root
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.multiway import C45Settings, Id3Settings
from hornbeam.learners.training import Training
from hornbeam.model.conditions import Condition
from hornbeam.model.criteria import ENTROPY, GINI, SQUARED_ERROR
from hornbeam.model.model import Model
from hornbeam.model.view import TreeView

_RIVALS = 5
# A larger table is sampled. One that is too wide for the fewest rows gets no rivals.
_CELLS_SAMPLED, _FEWEST_ROWS, _MOST_CELLS = 1_000_000, 2000, 10_000_000
# The work is counted in cells of the table. A node costs as much as this many beyond its own.
_CELLS_A_NODE, _CELLS_IN_ALL = 30_000, 25_000_000
_CELLS_A_BATCH = 100_000


class Measure(Enum):
    GINI = auto()
    INFORMATION_GAIN = auto()
    GAIN_RATIO = auto()
    VARIANCE = auto()  # the share of it that a test explains


@dataclass(frozen=True)
class Rival:
    test: tuple[Condition, ...]
    gain: float
    is_own: bool = False


@dataclass(frozen=True)
class Rivals:
    measure: Measure
    n_sampled: int | None  # None if all rows were used
    by_node: dict[int, list[Rival]]  # the highest gain first


class _Site(NamedTuple):
    """A test of the tree, with the rows that reach it."""

    node: int
    part: Sample
    own: tuple[Condition, ...]
    branches: np.ndarray  # the one that each of those rows takes; -1 if it takes no single one


def find_rivals(model: Model, training: Training) -> Rivals:
    """For the heaviest tests of a single tree, as far as a fixed amount of work goes.

    `training` was prepared with the model's schema. Raises InputError if it lacks a class that the settings name.
    """
    view, n_columns = TreeView(model), len(model.schema.columns)
    whole = settings_of(model).sample(training, training.all_rows())
    size = min(max(_CELLS_SAMPLED // n_columns, _FEWEST_ROWS), len(whole.rows))
    rivals = Rivals(_measure_of(model), size if size < len(whole.rows) else None, {})
    if size * n_columns > _MOST_CELLS:
        return rivals
    sample = _drawn(training, whole, size)
    sites = _sites(view, sample)
    if model.algorithm in ("id3", "c45"):
        found = {site.node: _multiway_rivals(model, sample, site) for site in sites}
    else:
        found = {}
        for batch in _batches(sites):
            found |= _two_way_rivals(model, sample, batch)
    for node, listed in found.items():
        rivals.by_node[node] = sorted(listed, key=lambda rival: -round(rival.gain, 12))
    return rivals


def _sites(view: TreeView, sample: Sample) -> Iterator[_Site]:
    """The heaviest tests that the sample reaches, until the work is spent."""
    tests, spent = np.flatnonzero(view.tree.n_children), 0
    for node in tests[np.argsort(-view.tree.weight[tests], kind="stable")].tolist():
        if spent > _CELLS_IN_ALL:
            return
        shares, branches = arrivals(view.tree, node, sample.table.values)
        part = sample.scaled(shares)
        spent += _CELLS_A_NODE + len(sample.rows) + len(sample.table.columns) * len(part.rows)
        if len(part.rows):
            yield _Site(node, part, view.node(node).conditions, branches[part.rows])


def _batches(sites: Iterable[_Site]) -> Iterator[list[_Site]]:
    batch, cells = [], 0
    for site in sites:
        batch.append(site)
        cells += len(site.part.rows) * len(site.part.table.columns)
        if cells >= _CELLS_A_BATCH:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _measure_of(model: Model) -> Measure:
    criterion = model.settings.get("criterion")
    if not model.classifies:
        return Measure.VARIANCE
    if model.algorithm == "c45" or criterion == "gain_ratio":
        return Measure.GAIN_RATIO
    if model.algorithm == "auto" or criterion in ("gain", "entropy", "log_loss"):
        return Measure.INFORMATION_GAIN
    return Measure.GINI


def _drawn(training: Training, whole: Sample, size: int) -> Sample:
    """So many of the rows, as a dense table of their own."""
    taken = np.sort(np.random.default_rng(0).permutation(len(whole.rows))[:size])
    rows = whole.rows[taken]
    columns = take_rows(whole.table.values, rows)
    values = np.array([columns[position] for position in range(len(columns))], float)
    table = rank_table(training.schema, values, 1)
    return Sample(table, whole.target[rows], whole.width, np.arange(size), whole.weights_or_ones[taken])


def _two_way_rivals(model: Model, whole: Sample, sites: list[_Site]) -> dict[int, list[Rival]]:
    """The engine names only the winner, so it searches again after the columns that have won are made constant.

    The nodes' rows are laid end to end in one table, since setting up a search takes longer than most searches.
    """
    measure = _measure_of(model)
    criterion = {Measure.GINI: GINI, Measure.INFORMATION_GAIN: ENTROPY, Measure.VARIANCE: SQUARED_ERROR}[measure]
    rows = np.concatenate([site.part.rows for site in sites])
    # A spare row keeps the engine from taking a column for one without ties, which it is not once it is made constant.
    with_spare = np.append(rows, rows[0])
    table = rank_table(model.schema, take_rows(whole.table.values, with_spare), 1)
    weights = np.concatenate([site.part.weights_or_ones for site in sites])
    joined = Sample(table, whole.target[with_spare], whole.width, np.arange(len(rows)), weights)
    rivals, spans, start = {}, {}, 0
    for node, part, own, branches in sites:
        gain = _variance_explained(part, branches) if measure is Measure.VARIANCE else _gain(part, branches, criterion)
        rivals[node] = [Rival(own, gain, is_own=True)]
        spans[node] = slice(start, start + len(part.rows))
        start += len(part.rows)
    for _ in range(_RIVALS):
        for node, span in spans.items():
            table.ranks[rivals[node][-1].test[0].position, span] = 0
        parts = ((replace(joined, rows=joined.rows[span], weights=weights[span]), 0) for span in spans.values())
        stumps = grow_each(joined, parts, GrowthLimits(criterion, max_depth=1))
        for node, stump in zip(list(spans), stumps, strict=True):
            if gain := float(stump.drop_in(stump.cost)[0]):
                unit = float(stump.impurity[0]) if measure is Measure.VARIANCE else 1
                rivals[node].append(Rival(stump_test(model.schema, stump, int(stump.tests.column[0])), gain / unit))
            else:
                del spans[node]
        if not spans:
            break
    return rivals


def _multiway_rivals(model: Model, whole: Sample, site: _Site) -> list[Rival]:
    """As ID3 and C4.5 score a test: on the rows that have a value, less C4.5's charge for choosing a threshold."""
    _, part, own, branches = site
    settings, position = settings_of(model), own[0].position
    assert isinstance(settings, Id3Settings | C45Settings)
    scores = score_root(part, settings.limits(whole))[0]
    branches = np.where(np.isnan(whole.table.values[position][part.rows]), -1, branches)
    is_rival = scores["is_valid"] & (np.arange(len(scores)) != position)
    gains = np.where(is_rival, scores["gain"] - scores["penalty"], 0)
    measure = _measure_of(model)
    own_gain = _gain(part, branches, GINI if measure is Measure.GINI else ENTROPY) - float(scores["penalty"][position])
    if measure is Measure.GAIN_RATIO:
        gains = np.divide(gains, scores["information"], out=np.zeros_like(gains), where=scores["information"] > 0)
        information = cost_of(np.bincount(branches + 1, part.weights_or_ones), ENTROPY) / part.total_weight
        own_gain = own_gain / information if information else 0.0
    best = [at for at in np.argsort(-gains, kind="stable")[:_RIVALS].tolist() if gains[at] > 0]
    rivals = [Rival(multiway_test(model.schema, part, at, scores[at]), float(gains[at])) for at in best]
    return [Rival(own, own_gain, is_own=True), *rivals]


def _gain(part: Sample, branches: np.ndarray, criterion: int) -> float:
    """The fall in impurity among the rows that take one branch, times their share."""
    placed = branches >= 0
    taken, branches = np.unique(branches[placed], return_inverse=True)
    cells = branches * part.width + part.target[part.rows[placed]]
    totals = np.bincount(cells, part.weights_or_ones[placed], len(taken) * part.width).reshape(-1, part.width)
    fall = cost_of(totals.sum(axis=0), criterion) - sum(cost_of(branch, criterion) for branch in totals)
    return max(fall, 0.0) / part.total_weight


def _variance_explained(part: Sample, branches: np.ndarray) -> float:
    target, weights = part.target[part.rows, 0], part.weights_or_ones
    deviations = target - np.average(target, weights=weights)
    total = float(weights @ deviations**2)
    groups = np.unique(branches, return_inverse=True)[1]
    between = np.bincount(groups, weights * deviations) ** 2 / np.bincount(groups, weights)
    return float(between.sum()) / total if total else 0.0
