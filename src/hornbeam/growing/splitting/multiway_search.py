"""Scoring every column at one node, and choosing among them, as ID3 and C4.5 do."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.columns import best_threshold, order_column
from hornbeam.growing.records import (
    ABSENT,
    CURRENT,
    ENTROPY,
    KNOWN,
    NO_GAIN,
    NONE,
    WEIGHT,
    Problem,
    Record,
    Scratch,
    Slots,
)
from hornbeam.growing.splitting.criteria import side_costs, split_information, x_log_x
from hornbeam.model.fractional_rows import BY_LEVEL
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import at, routine

# How columns compete.
GAIN, GAIN_RATIO, C45 = range(3)

# C4.5's constants. Weights, gains and ratios within the first count as equal.
C45_TOLERANCE = 1e-6
_BELOW_AVERAGE_ALLOWED = 1e-3
_SIDE_SHARE_PER_CLASS, _MAX_SIDE_WEIGHT = 0.1, 25.0

CONTEST = np.dtype(
    [
        ("method", np.int64),
        ("min_weight", np.float64),  # that two branches must have
        ("n_classes", np.int64),
    ],
    align=True,
)

# A column's best test at a node. Amounts are in bits a row.
SCORE = np.dtype(
    [
        ("is_valid", np.bool_),
        ("is_averaged", np.bool_),
        ("gain", np.float64),  # on the rows that have a value, times their share
        ("penalty", np.float64),  # C4.5's charge for choosing among thresholds
        ("information", np.float64),
        ("low_rank", np.int64),
        ("high_rank", np.int64),
    ],
    align=True,
)


@routine
def _count_thresholds(slots: Slots, scratch: Scratch, n: int, grouped: bool) -> int:
    cut, entries = scratch.cuts[CURRENT], scratch.entries
    weight, count = 0.0, 0
    most = scratch.sides[KNOWN, WEIGHT] - cut.min_weight
    for i in range(n - 1):
        weight += scratch.groups[at(i * cut.width + WEIGHT)] if grouped else slots.weight[entries[i] & LOWER_HALF]
        is_boundary = grouped or entries[i] >> KEY_SHIFT != entries[i + 1] >> KEY_SHIFT
        count += is_boundary and cut.min_weight <= weight <= most
    return count


@routine
def score_columns(
    problem: Problem,
    contest: Record,
    slots: Slots,
    scratch: Scratch,
    focus: Record,
    total: np.ndarray,
    scores: np.ndarray,
) -> None:
    cut, known, n_log_n = scratch.cuts[CURRENT], scratch.sides[KNOWN], problem.n_log_n
    weight, width, is_c45 = total[WEIGHT], focus.width, contest.method == C45
    cut.criterion, cut.width, cut.weighted, cut.min_rows = ENTROPY, width, True, 1
    cut.tolerance = C45_TOLERANCE * weight if is_c45 else TIE_TOLERANCE * focus.cost
    slack = C45_TOLERANCE if is_c45 else contest.min_weight * 1e-9
    for column in range(len(scores)):
        score, record = scores[column], problem.columns[column]
        score.is_valid, score.penalty = False, 0.0
        scratch.constant_in[column, 1] = 0  # Shared rows move between ranges, so nothing is known of this one.
        n_items, n_known, grouped = order_column(problem, slots, scratch, None, focus, total, column, None)
        if n_items == 0:
            continue
        for k in range(width):
            known[k] = total[k] - scratch.sides[ABSENT, k]
        cut.min_weight, cut.bar = contest.min_weight - slack, NO_GAIN

        if record.is_category:
            gain = side_costs(ENTROPY, width, known, known, n_log_n)[0]
            information = x_log_x(weight, n_log_n) - x_log_x(weight - known[WEIGHT], n_log_n)
            n_large = 0
            for group in range(n_known):
                level = scratch.groups[group * width :]
                gain -= side_costs(ENTROPY, width, level, level, n_log_n)[0]
                information -= x_log_x(level[WEIGHT], n_log_n)
                n_large += level[WEIGHT] >= cut.min_weight
            score.is_valid, score.low_rank = n_large >= 2, BY_LEVEL
        else:
            is_quantity = is_c45 and not record.is_boolean
            side_weight = _SIDE_SHARE_PER_CLASS * known[WEIGHT] / contest.n_classes
            if is_quantity and side_weight > contest.min_weight + slack:
                cut.min_weight = min(side_weight, _MAX_SIDE_WEIGHT) - slack
            if not best_threshold(slots, scratch, focus, total, known, column, n_known, grouped, False, n_log_n):
                continue
            gain = cut.gain
            information = split_information(weight, known[WEIGHT], cut.left_weight, n_log_n)
            score.low_rank, score.high_rank = cut.low_rank, cut.high_rank
            if is_quantity:
                score.penalty = np.log2(max(_count_thresholds(slots, scratch, n_known, grouped), 1)) / weight
            score.is_valid = not is_quantity or gain / weight - score.penalty > C45_TOLERANCE
        score.gain, score.information = max(gain, 0.0) / weight, information / weight


@routine
def choose_column(contest: Record, scores: np.ndarray, entropy: float) -> int:
    """The winner, or NONE if no test gains anything."""
    floor, tolerance = NO_GAIN, TIE_TOLERANCE * entropy
    if contest.method == C45:
        # The ratio favours tiny branches, so only tests of at least average gain compete.
        tolerance, summed, count = C45_TOLERANCE, 0.0, 0
        for score in scores:
            if score.is_valid and score.is_averaged:
                summed += score.gain - score.penalty
                count += 1
        floor = summed / count - _BELOW_AVERAGE_ALLOWED if count else np.inf
    winner, best = NONE, 0.0
    for position in range(len(scores)):
        score = scores[position]
        gain = score.gain - score.penalty
        if score.is_valid and gain >= floor and gain > TIE_TOLERANCE * entropy and score.information > 0.0:
            merit = gain if contest.method == GAIN else gain / score.information
            if merit > best + tolerance:
                winner, best = position, merit
    return winner
