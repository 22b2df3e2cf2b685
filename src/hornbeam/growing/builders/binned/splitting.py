"""The best split of one column, from a node's histogram.

A scan costs as much as the column has bins, however many rows the node holds, as in Ke and others, "LightGBM" (2017).
A set of levels is charged for the bits that it takes to name it, so that a column of many levels cannot win by chance:
the minimum description length principle, as in Quinlan and Rivest, "Inferring decision trees" (1989).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.binned.records import BinnedLimits, BinnedRows
from hornbeam.growing.splitting.level_order import keys_by_main_axis, sort_by_key
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT, beats, node_cost, side_costs, tie_tolerance
from hornbeam.runtime.jit import at, inlined, routine

NO_GAIN = -np.inf
# A threshold is a choice among about 2**5 and is not charged, so a set of levels gets as many bits for nothing.
FREE_BITS = 5


class ScanBuffers(NamedTuple):
    total: np.ndarray  # the totals of the node that is being split
    left: np.ndarray
    axis: np.ndarray
    order: np.ndarray  # the bins that hold rows, in the order of the scan
    keys: np.ndarray  # by bin
    n_log_n: np.ndarray  # empty, since soft labels are not whole numbers


@inlined
def tolerance_at(cost: float, weight: float) -> float:
    """The tie tolerance. A squared error leaves out the sum of squares, for which the weight stands in."""
    return tie_tolerance(abs(cost) + weight)


@routine
def _order_levels(cells: np.ndarray, n_bins: int, n_used: int, buffers: ScanBuffers) -> None:
    total, keys = buffers.total, buffers.keys
    width = len(total)
    if width > SUMS + 2:
        keys_by_main_axis(cells, n_bins, width, total, buffers.axis, keys)
    # Among many levels the small ones have the most extreme means, by chance. So each is pulled toward the node's mean
    # by a level of the average size, and a short list takes the levels with the most evidence.
    pull = total[WEIGHT] / n_used if n_used > 2 * FREE_BITS else 0.0
    for place in range(n_used):
        level = buffers.order[place]
        weight = cells[level * width + WEIGHT]
        if width <= SUMS + 2:
            keys[level] = cells[level * width + width - 1] / weight - total[width - 1] / total[WEIGHT]
        keys[level] *= weight / (weight + pull)
    sort_by_key(buffers.order, n_used, keys)


@routine
def _scan(
    criterion: int, cells: np.ndarray, n_used: int, buffers: ScanBuffers, min_rows: int, direction: int, bit_cost: float
) -> tuple[float, int, float]:
    """The best gain from dividing the order in two, net of its penalty; the bins on the left; and that penalty."""
    total, left = buffers.total, buffers.left
    width = len(total)
    cost = node_cost(criterion, width, total, buffers.n_log_n)
    tolerance = tolerance_at(cost, total[WEIGHT])
    best, best_count, best_penalty = NO_GAIN, 0, 0.0
    bits = 0.0  # log2 of the number of ways to choose `count` levels
    for k in range(width):
        left[k] = 0.0
    for count in range(1, n_used):
        start = buffers.order[count - 1] * width
        for k in range(width):
            left[k] += cells[at(start + k)]
        if bit_cost > 0.0:
            bits += np.log2((n_used - count + 1) / count)
        if total[ROWS] - left[ROWS] < min_rows:
            break
        if left[ROWS] < min_rows:
            continue
        if direction * (total[width - 1] * left[WEIGHT] - left[width - 1] * total[WEIGHT]) < 0.0:
            continue
        left_cost, right_cost = side_costs(criterion, width, left, total, buffers.n_log_n)
        penalty = bit_cost * max(bits - FREE_BITS, 0.0)
        gain = cost - left_cost - right_cost - penalty
        if beats(gain, best, tolerance):
            best, best_count, best_penalty = gain, count, penalty
    return best, best_count, best_penalty


@routine
def split_column(
    data: BinnedRows,
    limits: BinnedLimits,
    buffers: ScanBuffers,
    histogram: np.ndarray,
    column: int,
    to_beat: float,
    tolerance: float,
    branches: np.ndarray,
) -> tuple[float, float]:
    """The gain and the penalty of a column's best split. If it beats `to_beat`, it is written to `branches`."""
    width, order = len(buffers.total), buffers.order
    n_bins = data.first_cell[column + 1] - data.first_cell[column]
    cells = histogram[data.first_cell[column] * width : data.first_cell[column + 1] * width]
    missing = n_bins - 1
    n_used = 0
    for one in range(n_bins):
        if cells[at(one * width + WEIGHT)] > 0.0:
            order[n_used] = one
            n_used += 1
    best, best_penalty = NO_GAIN, 0.0
    if n_used < 2:
        return best, best_penalty

    n_orders, bit_cost = 1, 0.0
    if data.is_category[column]:
        _order_levels(cells, n_bins, n_used, buffers)
        bit_cost = limits.level_cost
    elif order[n_used - 1] == missing:
        n_orders = 2  # Missing values are tried after the highest bin, and then before the lowest.
    for turn in range(n_orders):
        if turn == 1:
            for place in range(n_used - 1, 0, -1):
                order[place] = order[place - 1]
            order[0] = missing
        direction = limits.directions[column]
        gain, n_left, penalty = _scan(data.criterion, cells, n_used, buffers, limits.min_rows, direction, bit_cost)
        # Missing values alone belong on branch 1, where the first order has tried them.
        if not beats(gain, best, tolerance) or (turn == 1 and n_left == 1):
            continue
        best, best_penalty = gain, penalty
        if beats(gain, to_beat, tolerance):
            for one in range(n_bins):
                branches[one] = one > order[n_left - 1]
            for place in range(n_used):
                branches[order[place]] = place >= n_left
    return best, best_penalty
