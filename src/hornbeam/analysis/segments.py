"""The figures of a tree's segments: in the training rows, and in new rows beside them."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.matrix import count_rows
from hornbeam.model.model import Model
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.stack import starts_of

Figures = dict[str, np.ndarray]

_Z_95 = NormalDist().inv_cdf(0.975)
# The chance that a table without any shift has some segment marked as changed.
_FALSE_ALARM = 0.05
# A tree picks the splits that look most extreme in training, so a segment's rate drifts back toward its parent's on new
# rows although nothing changed. A drift of up to this many standard errors of the training rate is put down to that.
_REGRESSION_TO_THE_MEAN = 1.5
_EMPTY_SEGMENT_ROWS = 0.5  # keeps the stability index finite
_FEWEST_ROWS_FOR_A_SPREAD = 5
_PERCENTILES, _PERCENTILE_SHARES = ("new_p10", "new_median", "new_p90"), np.array([0.1, 0.5, 0.9])


@dataclass(frozen=True, eq=False)
class NewRows:
    columns: Columns
    target: np.ndarray | None  # whether each row is an event, or its number
    weights: np.ndarray | None


@dataclass(frozen=True, eq=False)
class SegmentStatistics:
    figures: Figures  # the table's columns, riskiest segment first; NaN where a segment has no rows to tell
    psi: float | None
    are_real: bool  # False if the model has only weights, as one from a version 1 file may


def segment_statistics(model: Model, tree: int, event: int | None, new: NewRows | None = None) -> SegmentStatistics:
    """`event` is the position of a class, or None for a model of one number."""
    own = model.trees[tree]
    training, are_real = _training_figures(model, tree, event)
    later = {} if new is None else _new_figures(model, tree, event, new)
    # New rows stop at a test that has no branch for them, and that node is then a segment of its own.
    is_segment = (own.n_children == 0) | (later.get("new_rows", 0) > 0)
    observed = training["mean" if event is None else "rate"]
    estimate = own.value[:, event or 0]
    nodes = np.lexsort((-training["rows"], -np.nan_to_num(observed, nan=-np.inf), -estimate))
    nodes = nodes[is_segment[nodes]]
    is_leaf = own.n_children[nodes] == 0
    figures = {"node": nodes, "estimate": estimate[nodes]}
    for name, column in training.items():
        figures[name] = np.where(is_leaf, column[nodes], 0 if name in ("rows", "events") else np.nan)
    figures |= {name: column[nodes] for name, column in later.items()}
    with np.errstate(divide="ignore", invalid="ignore"):
        _add_shares(figures, event is not None)
        if new is not None and new.target is not None:
            figures["changed"] = _changed(figures, observed[np.maximum(own.parent[nodes], 0)])
    figures.pop("new_sd", None)
    psi = None if new is None else stability_index(figures["rows"], figures["new_rows"])
    return SegmentStatistics(figures, psi, are_real)


def _training_figures(model: Model, tree: int, event: int | None) -> tuple[Figures, bool]:
    """By node."""
    own, counts = model.trees[tree], model.real_rows(tree)
    are_real = counts is not None
    if counts is None:
        counts = model.findings.class_weights
    if counts is None:
        counts = own.weight[:, None] * (1 if event is None else own.value)
    rows = counts.sum(axis=1)
    if event is not None:
        rate = np.divide(counts[:, event], rows, out=np.full(len(rows), np.nan), where=rows > 0)
        return {"rows": rows, "events": counts[:, event], "rate": rate}, are_real
    if own.moments is not None:
        return {"rows": rows, "mean": own.moments.mean, "sd": own.moments.sd}, are_real
    sd = np.sqrt(np.maximum(own.impurity, 0)) if model.impurity_is_variance else np.full(len(rows), np.nan)
    return {"rows": rows, "mean": own.value[:, 0], "sd": sd}, are_real


def _new_figures(model: Model, tree: int, event: int | None, new: NewRows) -> Figures:
    """By the node at which the rows end."""
    predictor = model.predictor if len(model.trees) == 1 else Predictor([model.trees[tree]])
    if event is None and new.target is not None:
        return _new_numbers(predictor.ends(new.columns, None)[0], model.trees[tree].n_nodes, new.target, new.weights)
    is_event = np.zeros(count_rows(new.columns), bool) if new.target is None else new.target
    counts = predictor.class_weights_by_end(new.columns, is_event, new.weights, 2, None).astype(np.float64)
    rows = {"new_rows": counts.sum(axis=1)}
    return rows if new.target is None else rows | {"new_events": counts[:, 1]}


def _new_numbers(ends: np.ndarray, n_nodes: int, target: np.ndarray, weights: np.ndarray | None) -> Figures:
    figures = {name: np.full(n_nodes, np.nan) for name in ("new_mean", "new_sd", *_PERCENTILES)}
    order = np.argsort(ends.astype(np.min_scalar_type(n_nodes)), kind="stable")  # NumPy sorts short types by radix.
    if weights is not None:
        order = order[weights[order] > 0]
        ends, weights = ends[order], weights[order]
    target = target[order]
    sizes, rows = np.bincount(ends, minlength=n_nodes), np.bincount(ends, weights, n_nodes).astype(np.float64)
    nodes = np.flatnonzero(sizes)
    starts = starts_of(sizes[nodes])

    def means(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values if weights is None else values * weights, starts[:-1]) / rows[nodes]

    figures["new_mean"][nodes] = mean = means(target)
    figures["new_sd"][nodes] = np.sqrt(means((target - mean.repeat(sizes[nodes])) ** 2))
    percentiles = [
        _percentiles(target[start:stop], None if weights is None else weights[start:stop])
        for start, stop in pairwise(starts.tolist())
    ]
    for name, column in zip(_PERCENTILES, np.transpose(percentiles), strict=True):
        figures[name][nodes] = column
    return {"new_rows": rows} | figures


def _percentiles(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """As NumPy's, between neighbouring rows. A weight, which is positive, counts as that many rows."""
    if weights is None:
        values = np.sort(values)
        return np.interp(_PERCENTILE_SHARES * (len(values) - 1), np.arange(len(values)), values)
    order = np.argsort(values)
    weights = weights[order] / min(weights[order].min(), 1)
    last = weights.cumsum() - 1
    places = np.column_stack((last - (weights - 1), last)).ravel()
    return np.interp(_PERCENTILE_SHARES * last[-1], places, values[order].repeat(2))


def _add_shares(figures: Figures, classifies: bool) -> None:
    rows = figures["rows"]
    figures["share"] = rows / rows.sum()
    if classifies:
        events = figures["events"]
        figures["rate_low"], figures["rate_high"] = wilson_interval(events, rows)
        figures["lift"] = figures["rate"] / (events.sum() / rows.sum())
        figures["cumulative_share"] = rows.cumsum() / rows.cumsum()[-1]
        figures["capture"] = events.cumsum() / events.cumsum()[-1]
    if "new_rows" in figures:
        figures["new_share"] = figures["new_rows"] / figures["new_rows"].sum()
    if "new_events" in figures:
        figures["new_rate"] = figures["new_events"] / figures["new_rows"]
        figures["new_lift"] = figures["new_rate"] / (figures["new_events"].sum() / figures["new_rows"].sum())


def wilson_interval(events: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% score interval of a rate (Wilson, 1927), which stays useful with few events or none."""
    rate, z_squared = events / rows, _Z_95**2
    centre = (events + z_squared / 2) / (rows + z_squared)
    reach = _Z_95 * np.sqrt(np.maximum(events * (1 - rate), 0) + z_squared / 4) / (rows + z_squared)
    return np.clip(centre - reach, 0, rate), np.clip(centre + reach, rate, 1)


def stability_index(rows: np.ndarray, new_rows: np.ndarray) -> float:
    """The population stability index: the sum over segments of (new share - share) * ln(new share / share)."""
    occupied = (rows > 0) | (new_rows > 0)
    shares = []
    for counts in (rows[occupied], new_rows[occupied]):
        least = _EMPTY_SEGMENT_ROWS * min(counts[counts > 0].min(), 1)
        shares.append(np.where(counts > 0, counts, least) / counts.sum())
    before, after = shares
    return float(((after - before) * np.log(after / before)).sum())


def _changed(figures: Figures, parent_value: np.ndarray) -> np.ndarray:
    """Whether each segment's rate or mean moved by more than chance explains, with Bonferroni's correction."""
    rows, new_rows = figures["rows"], figures["new_rows"]
    if "events" in figures:
        # After Anscombe's transform, a rate's variance depends on its number of rows alone.
        before = np.arcsin(np.sqrt((figures["events"] + 3 / 8) / (rows + 3 / 4)))
        after = np.arcsin(np.sqrt((figures["new_events"] + 3 / 8) / (new_rows + 3 / 4)))
        parent_value = np.arcsin(np.sqrt(parent_value))
        variance, new_variance = 1 / (4 * rows + 2), 1 / (4 * new_rows + 2)
        is_tested = (rows > 0) & (new_rows > 0)
    else:
        before, after = figures["mean"], figures["new_mean"]
        spread = np.fmax(figures["sd"], figures["new_sd"])  # Growth also picks rows that happen to lie close together.
        variance, new_variance = spread**2 / (rows - 1), spread**2 / (new_rows - 1)
        is_tested = np.minimum(rows, new_rows) >= _FEWEST_ROWS_FOR_A_SPREAD
    drift = _REGRESSION_TO_THE_MEAN * np.sqrt(variance)
    drifted = before + np.clip(parent_value - before, -drift, drift)
    moved = np.abs(after - np.clip(after, np.minimum(before, drifted), np.maximum(before, drifted)))
    critical = NormalDist().inv_cdf(1 - _FALSE_ALARM / 2 / max(int(is_tested.sum()), 1))
    # Without the second test, a constant target would be marked for a rounding error in its mean.
    return is_tested & (moved > critical * np.sqrt(variance + new_variance)) & ~np.isclose(after, before, 1e-14, 0)
