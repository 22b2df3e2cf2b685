"""Thresholds that a person would write: 7 rather than 7.5, and the end of March rather than the 17th."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hornbeam.data.matrix import values_at
from hornbeam.data.reading.dates import utc_to_wall_clock, wall_clock_to_utc
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.growing.sample import Sample
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.model.thresholds import holding_in_float32
from hornbeam.model.tree import TestKind, Tree

# The steps that are tried, roundest first, as a digit and a power of ten above that of the gap's width.
_DIGITS = np.array([1, 5, 1, 5, 1, 5, 1, 5, 1])
_POWERS = np.array([3, 2, 2, 1, 1, 0, 0, -1, -1])
_EXACT_POWERS = 22  # A float holds the powers of ten up to this one exactly.
_DATE_STEPS = ("Y", "3M", "M", "D", "h", "m", "s", "ms", "us")
_BITS_A_DATE_STEP = 2.0


def roundest(
    column: Column, low: np.ndarray, high: np.ndarray, near: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each gap, the roundest threshold t with low <= t < high, and how fine it is, in bits.

    Of two that are equally round, the one closer to `near` is taken, which is the middle by default.
    Only differences of fineness mean anything.
    """
    middle = low / 2 + high / 2
    if column.kind in (Kind.BOOLEAN, Kind.ORDERED):
        return middle, np.zeros(len(low))
    near = middle if near is None else near
    with np.errstate(all="ignore"):  # What overflows falls outside its gap.
        below, above, fineness = _dates_around(column, near) if column.kind is Kind.DATE else _around(near, high - low)
        fits_below, fits_above = (_lies_between(column, low, side, high) for side in (below, above))
        nearest = np.where(fits_above & (~fits_below | (above - near < near - below)), above, below)
    fits = fits_below | fits_above
    step, gap = fits.argmax(axis=0), np.arange(len(low))
    has_any = fits.any(axis=0)
    return np.where(has_any, nearest[step, gap], low) + 0.0, fineness[np.where(has_any, step, -1), gap]


def _lies_between(column: Column, low: np.ndarray, threshold: np.ndarray, high: np.ndarray) -> np.ndarray:
    """In single precision 0.3 is a little more than 0.3. Rows that hold it must not fail a test that reads <= 0.3."""
    is_between = (low <= threshold) & (threshold < high)
    if column.kind is Kind.DATE:
        return is_between
    single_low, single, single_high = (side.astype(np.float32) for side in (low, threshold, high))
    return is_between & ((single < single_high) | (single_low == single_high))


def _around(near: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By step and gap: the multiples of the step on either side of `near`, and the step's fineness."""
    power = np.floor(np.log10(width)).clip(-300, 300) + _POWERS[:, None]
    digit = _DIGITS[:, None]
    count = np.floor(near / (digit * 10.0**power))
    # 3 / 10 is the float that is written 0.3, and 3 * 0.1 is not.
    divisor = 10.0 ** (-power).clip(0, _EXACT_POWERS)
    factor = 10.0 ** np.where(power < 0, (power + _EXACT_POWERS).clip(None, 0), power)
    below, above = ((count + side) * digit * factor / divisor for side in range(2))
    return below, above, -np.log2(digit) - power * np.log2(10)


def _step_edge(clock: np.ndarray, step: str, side: int) -> np.ndarray:
    """The start of the step that holds each time, or for side 1 that of the next."""
    return (clock.astype(f"M8[{step}]") + np.array(side).astype(f"m8[{step}]")).astype("M8[us]")


def _dates_around(column: Column, near: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for the starts of years, quarters, months and so on, by the column's own clock."""
    instants = near.astype(np.int64)
    clock = (utc_to_wall_clock(instants, column.zone) if column.zone else instants).view("M8[us]")
    starts = np.array([[_step_edge(clock, step, side) for step in _DATE_STEPS] for side in (0, 1)])
    sides = starts.view(np.int64)
    if column.zone:
        sides = wall_clock_to_utc(sides.ravel(), column.zone).reshape(sides.shape)
    # A test on days is shown as "up to a day", so it holds until the last instant of the day before.
    below, above = sides.astype(np.float64) if column.has_time else np.floor(np.nextafter(sides, -np.inf))
    return below, above, np.outer(np.arange(len(_DATE_STEPS)) * _BITS_A_DATE_STEP, np.ones(len(near)))


def with_round_thresholds(
    tree: Tree, schema: Schema, sample: Sample, ends: np.ndarray, forced_splits: Sequence[ForcedSplit] = ()
) -> Tree:
    """The tree with the roundest thresholds that send the rows, which end at `ends`, the same ways.

    A threshold that the user gave stays as it is.
    """
    tests, columns, rows = tree.tests, sample.table.values, sample.rows
    has_threshold = tests.kinds == TestKind.THRESHOLD
    for split in forced_splits:
        has_threshold &= (tests.column != split.position) | (tests.threshold != split.threshold)
    low, high = np.full(tree.n_nodes, -np.inf), np.full(tree.n_nodes, np.inf)
    nodes = ends
    while nodes.any():
        rows, nodes = rows[nodes > 0], tree.parent[nodes[nodes > 0]]
        asking = nodes[has_threshold[nodes]]
        values = values_at(columns, tests.column[asking], rows[has_threshold[nodes]])
        np.maximum.at(low, asking, np.where(values <= tests.threshold[asking], values, -np.inf))
        np.minimum.at(high, asking, np.where(values > tests.threshold[asking], values, np.inf))
    # If only missing values take branch 1, that is what the test asks.
    threshold = np.where(has_threshold & (high == np.inf), np.inf, tests.threshold)
    has_gap = np.isfinite(low) & np.isfinite(high)
    for position in np.unique(tests.column[has_gap]):
        own = has_gap & (tests.column == position)
        threshold[own] = roundest(schema.columns[position], low[own], high[own], threshold[own])[0]
    is_value = has_gap & (threshold == low)
    threshold[is_value] = holding_in_float32(threshold[is_value], high[is_value])
    return replace(tree, tests=tests._replace(threshold=threshold))
