"""Finding the best place to split a sequence of rows, or of bins.

Each scan moves the sequence, from its start, onto the totals in `left`, as in Breiman, Friedman, Olshen and Stone,
"Classification and Regression Trees" (1984). Scans of rows are fast because an upper bound on the gain lets them skip
most thresholds without scoring them. The best threshold is never skipped. A later split replaces an earlier one only
if it is better by more than the tolerance.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.node_totals import add_rows
from hornbeam.growing.records import NO_GAIN, Record, Scratch, Slots
from hornbeam.model.criteria import GINI, ROWS, SQUARED_ERROR, SUMS, WEIGHT, node_cost, side_costs
from hornbeam.runtime.jit import at, inlined, routine

_BLOCK = 16
_ROUNDING_ALLOWED = 1e-10
# A leap covers this share of the rows that would close the distance to the gain to beat, at the mean cost a row.
_LEAP_SHARE = 0.6


class Found(NamedTuple):
    """The best split of a sequence."""

    n_left: int  # items before the split; 0 if no split beat the gain to beat
    gain: float
    left_weight: float


NOT_FOUND = Found(0, NO_GAIN, 0.0)


@inlined
def is_in_bounds(terms: Record, left: float, right: float) -> bool:
    """Whether two sides' answers respect the monotonic constraint."""
    is_between = terms.lower <= min(left, right) and max(left, right) <= terms.upper
    return is_between and (right - left) * terms.direction >= 0.0


@inlined
def is_allowed(terms: Record, left: np.ndarray, total: np.ndarray) -> bool:
    """Whether both sides of a split are large enough, and within any bounds."""
    right_weight = total[WEIGHT] - left[WEIGHT]
    if min(left[ROWS], total[ROWS] - left[ROWS]) < terms.min_rows or min(left[WEIGHT], right_weight) < terms.min_weight:
        return False
    if terms.direction == 0.0:
        return True
    last = at(terms.width - 1)
    return is_in_bounds(terms, left[last] / left[WEIGHT], (total[last] - left[last]) / right_weight)


@inlined
def carries_one_number(terms: Record) -> bool:
    """Whether `scan_moments` applies: to one target under squared error, or to two classes under Gini."""
    if terms.criterion == GINI:
        return terms.width == SUMS + 2 and not terms.has_vectors
    return terms.criterion == SQUARED_ERROR and terms.width == SUMS + 1


@inlined
def gain_factor(terms: Record, weight: float) -> float:
    """For rows that carry one number, a split gains this times m^2 / (a b).

    The sides have the weights a and b, and m is the left side's moment about the mean. Two classes count as 0 and 1,
    and their Gini impurity is twice their variance.
    """
    return 2.0 * weight if terms.criterion == GINI else weight


@inlined
def is_hopeless(
    needed: float, weight: float, left: float, added: float, moment: float, net: float, gross: float
) -> bool:
    """Whether m^2 / (a b) stays below `needed` while rows of weight `added` join the left side, in whatever order.

    The moment m moves no further than the sum of their positive or of their negative moments, which follow from the
    `net` and `gross` sums; and the product of the sides' weights is least at the start or at the end.
    """
    reach = abs(moment + net / 2) + gross / 2
    after = left + added
    return reach * reach < needed * min(left * (weight - left), after * (weight - after))


@routine
def _skip_blocks(
    entries: np.ndarray,
    moments: np.ndarray,
    weights: np.ndarray,
    span: tuple[int, int],
    node: tuple[float, float],
    left: tuple[float, float],
    needed: float,
) -> tuple[int, float, float]:
    """Move whole blocks of the `span` to the left side, up to the first that may hold a winner.

    `node` is a weight and a mean, and `left` a weight and a moment. Returns the place reached, and the new `left`.
    Empty `weights` are all 1.
    """
    (block, end), (weight, mean), (left_weight, moment) = span, node, left
    while block + _BLOCK <= end:
        net = gross = added = 0.0
        for i in range(0, _BLOCK, 2):  # In pairs, which halves the chain of additions.
            one, other = entries[at(block + i)] & LOWER_HALF, entries[at(block + i + 1)] & LOWER_HALF
            net += moments[one] + moments[other]
            gross += abs(moments[one]) + abs(moments[other])
            added += weights[one] + weights[other] if len(weights) else 2.0
        net -= mean * added
        hopeless = is_hopeless(needed, weight, left_weight, added, moment, net, gross + abs(mean) * added)
        if not hopeless and entries[at(block)] >> KEY_SHIFT != entries[at(block + _BLOCK)] >> KEY_SHIFT:
            break
        moment += net
        left_weight += added
        block += _BLOCK
    return block, left_weight, moment


@inlined
def scan_moments(
    terms: Record,
    slots: Slots,
    entries: np.ndarray,
    n: int,
    left: np.ndarray,
    total: np.ndarray,
    origin: tuple[float, float],
    to_beat: float,
) -> Found:
    """Scan sorted rows that carry one number, skipping the blocks of rows that `is_hopeless` rules out.

    `origin` is the moment of `left` about the mean of `total`, and that mean as the slots' moments measure it.
    """
    moment, mean = origin
    weight, left_weight = total[WEIGHT], left[WEIGHT]
    factor = gain_factor(terms, weight)
    needed = max(to_beat / factor, -1.0)
    least_right_weight = max(weight * 1e-16, 1e-300)  # Rounding may leave nothing of it.
    first = terms.min_rows - int(left[ROWS])
    end = min(n, int(total[ROWS] - left[ROWS]) - terms.min_rows)
    weighted, weights, moments = terms.weighted, slots.weight, slots.moment
    found = NOT_FOUND
    block = 0
    while block < end:
        if block and block + _BLOCK <= end:
            block, left_weight, moment = _skip_blocks(
                entries, moments, weights, (block, end), (weight, mean), (left_weight, moment), needed
            )
        for i in range(block, min(block + _BLOCK, end)):
            entry = entries[at(i)]
            row_weight = weights[entry & LOWER_HALF] if weighted else 1.0
            left_weight += row_weight
            moment += moments[entry & LOWER_HALF] - mean * row_weight
            right_weight = weight - left_weight
            if moment * moment > needed * (left_weight * right_weight):
                if i + 1 < first or entry >> KEY_SHIFT == entries[at(i + 1)] >> KEY_SHIFT:
                    continue
                if terms.direction != 0.0:
                    answer = total[terms.width - 1] / weight
                    if not is_in_bounds(terms, answer + moment / left_weight, answer - moment / right_weight):
                        continue
                gain = factor * moment * moment / (left_weight * max(right_weight, least_right_weight))
                if gain > to_beat and min(left_weight, right_weight) >= terms.min_weight:
                    found = Found(i + 1, gain, left_weight)
                    to_beat = gain + terms.tolerance
                    needed = to_beat / factor
        block += _BLOCK
    return found


@routine
def scan_squares(
    terms: Record, slots: Slots, entries: np.ndarray, n: int, left: np.ndarray, total: np.ndarray, to_beat: float
) -> Found:
    """Scan sorted rows of several classes under Gini.

    The gain is that of `scan_moments` summed over the classes, and sum((left - a share)^2) expands into two sums
    that a row updates in one step. The expansion loses digits, so it only picks the splits to score in full.
    """
    width, weighted = terms.width, terms.weighted
    weight, left_weight, rows_before = total[WEIGHT], left[WEIGHT], left[ROWS]
    squares = products = total_squares = 0.0
    for k in range(SUMS, width):
        squares += left[k] * left[k]
        products += left[k] * total[k]
        total_squares += total[k] * total[k]
    cost = weight - total_squares / weight
    share_squares = total_squares / (weight * weight) + _ROUNDING_ALLOWED
    needed = max(to_beat / weight, -1.0)
    twice_inverse = 2.0 / weight
    found = NOT_FOUND
    for i in range(min(n, int(total[ROWS] - rows_before) - terms.min_rows)):
        slot = entries[i] & LOWER_HALF
        cell = at(SUMS + slots.label[slot])
        row_weight = slots.weight[slot] if weighted else 1.0
        before = left[cell]
        left[cell] = before + row_weight
        squares += row_weight * (2.0 * before + row_weight)
        products += row_weight * total[cell]
        left_weight += row_weight
        hurdle = products * twice_inverse - left_weight * share_squares + needed * (weight - left_weight)
        if squares > left_weight * hurdle:
            left[ROWS] = rows_before + i + 1
            left[WEIGHT] = left_weight
            if entries[i] >> KEY_SHIFT != entries[i + 1] >> KEY_SHIFT and is_allowed(terms, left, total):
                left_cost, right_cost = side_costs(GINI, width, left, total, total[:0])  # Gini takes no logarithms.
                gain = cost - (left_cost + right_cost)
                if gain > to_beat:
                    found = Found(i + 1, gain, left_weight)
                    to_beat = gain + terms.tolerance
                    needed = to_beat / weight
    return found


@inlined
def scan_rows(
    slots: Slots, scratch: Scratch, entries: np.ndarray, n: int, total: np.ndarray, n_log_n: np.ndarray, to_beat: float
) -> Found:
    """Scan sorted rows under any criterion. With classes, it leaps over stretches that cannot hold a winner.

    A side's cost in classes never falls as rows join it. So no split between two others costs less than the left
    side of the first plus the right side of the second, and if that is too much they need no look.
    """
    terms, left, trial = scratch.terms[0], scratch.left, scratch.trial
    width, criterion = terms.width, terms.criterion
    cost = node_cost(criterion, width, total, n_log_n)
    rows_per_cost = _LEAP_SHARE * total[ROWS] / max(cost, 1e-300)
    end = min(n, int(total[ROWS] - left[ROWS]) - terms.min_rows)
    left_cost = 0.0
    position = leap = 0
    found = NOT_FOUND
    while position < end:
        landing = min(position + 1 + leap, end)
        rank = entries[at(landing - 1)] >> KEY_SHIFT
        while landing < n and entries[at(landing)] >> KEY_SHIFT == rank:
            landing += 1
        for k in range(width):
            trial[k] = left[k]
        add_rows(terms, slots, entries, position, landing, trial)
        trial_cost, right_cost = side_costs(criterion, width, trial, total, n_log_n)
        skips_a_threshold = entries[at(position)] >> KEY_SHIFT != rank
        if skips_a_threshold and cost - left_cost - right_cost > to_beat - terms.tolerance:
            leap //= 3
            continue
        left, trial = trial, left
        position = landing
        left_cost = trial_cost
        gain = cost - (left_cost + right_cost)
        if gain > to_beat and is_allowed(terms, left, total):
            found = Found(position, gain, left[WEIGHT])
            to_beat = gain + terms.tolerance
        if terms.classifies:
            leap = int(min(max((to_beat - gain) * rows_per_cost, 0.0), n))
    return found


@routine
def scan_bins(
    terms: Record,
    cells: np.ndarray,
    order: np.ndarray,
    left: np.ndarray,
    total: np.ndarray,
    n_log_n: np.ndarray,
    to_beat: float,
) -> Found:
    """Scan the bins of a histogram that `order` lists."""
    width, criterion = terms.width, terms.criterion
    cost = node_cost(criterion, width, total, n_log_n)
    found = NOT_FOUND
    for i in range(len(order)):
        place = order[i] * width
        for k in range(width):
            left[k] += cells[at(place + k)]
        if is_allowed(terms, left, total):
            left_cost, right_cost = side_costs(criterion, width, left, total, n_log_n)
            gain = cost - (left_cost + right_cost)
            if gain > to_beat:
                found = Found(i + 1, gain, left[WEIGHT])
                to_beat = gain + terms.tolerance
    return found
