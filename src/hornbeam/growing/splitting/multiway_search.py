"""Scoring every column at one node, and choosing among them, as ID3 and C4.5 do.

The rules are those of Quinlan, "C4.5" (1993), with the charge for thresholds of his "Improved use of continuous
attributes in C4.5" (1996). The columns are ordered and scanned by the same routines as in two-way trees.
"""

import numpy as np

from hornbeam.data.ranking.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.ordering.columns import BINNED, CONSTANT, Ordering, order_column, without_missing
from hornbeam.growing.records import NO_GAIN, NONE, Problem, Record, Scratch, Slots
from hornbeam.growing.splitting.search import set_terms
from hornbeam.growing.splitting.thresholds import best_threshold
from hornbeam.model.criteria import WEIGHT, beats, node_cost, split_information, tie_tolerance, x_log_x
from hornbeam.model.fractional_rows import BY_LEVEL
from hornbeam.runtime.jit import at, inlined

# How columns compete.
GAIN, GAIN_RATIO, C45 = range(3)

# C4.5's constants. Weights, gains and ratios within the first count as equal.
C45_TOLERANCE = 1e-6
_BELOW_AVERAGE_ALLOWED = 1e-3
_SIDE_SHARE_PER_CLASS, _MAX_SIDE_WEIGHT = 0.1, 25.0
_NEARLY_PURE = 1e-3  # bits

CONTEST = np.dtype(
    [
        ("method", np.int64),
        ("min_weight", np.float64),  # that two branches must have
        ("n_classes", np.int64),
    ],
    align=True,
)

# A column's best test at a node. Amounts are for one row, in bits unless the criterion is Gini.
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


@inlined
def _c45_tolerance(entropy: float) -> float:
    """C4.5's own, except that it shrinks at a nearly pure node, where it would exceed every gain."""
    return C45_TOLERANCE * min(entropy / _NEARLY_PURE, 1.0)


@inlined
def _count_thresholds(slots: Slots, scratch: Scratch, ordering: Ordering) -> int:
    """How many thresholds leave enough weight on both sides."""
    terms, entries = scratch.terms[0], ordering.entries
    is_binned = ordering.form == BINNED
    most = scratch.known[WEIGHT] - terms.min_weight
    weight = 0.0
    count = 0
    for i in range(ordering.n_known - 1):
        if is_binned:
            weight += scratch.histogram[at(i * terms.width + WEIGHT)]
        else:
            weight += slots.weight[entries[i] & LOWER_HALF]
        is_boundary = is_binned or entries[i] >> KEY_SHIFT != entries[i + 1] >> KEY_SHIFT
        count += is_boundary and terms.min_weight <= weight <= most
    return count


@inlined
def _score_levels(scratch: Scratch, n_levels: int, weight: float, n_log_n: np.ndarray, score: Record) -> None:
    terms, known = scratch.terms[0], scratch.known
    gain = node_cost(terms.criterion, terms.width, known, n_log_n)
    information = x_log_x(weight, n_log_n) - x_log_x(weight - known[WEIGHT], n_log_n)
    n_large = 0
    for level in range(n_levels):
        totals = scratch.histogram[level * terms.width :]
        gain -= node_cost(terms.criterion, terms.width, totals, n_log_n)
        information -= x_log_x(totals[WEIGHT], n_log_n)
        n_large += totals[WEIGHT] >= terms.min_weight
    score.is_valid = n_large >= 2
    score.low_rank = BY_LEVEL
    score.gain = max(gain, 0.0) / weight
    score.information = information / weight


@inlined
def score_columns(
    problem: Problem,
    contest: Record,
    slots: Slots,
    scratch: Scratch,
    active: Record,
    total: np.ndarray,
    scores: np.ndarray,
) -> None:
    terms, known, weight = scratch.terms[0], scratch.known, total[WEIGHT]
    set_terms(problem, active, terms)
    is_c45 = contest.method == C45
    tolerance = _c45_tolerance(active.cost / weight)
    if is_c45:
        terms.tolerance = tolerance * weight
    slack = C45_TOLERANCE if is_c45 else contest.min_weight * 1e-9
    for column in range(len(scores)):
        score, record = scores[column], problem.columns[column]
        score.is_valid = False
        score.penalty = 0.0
        scratch.constant_in[column].end = 0  # Fractional rows move between ranges, so nothing is known of this one.
        ordering = order_column(problem, slots, scratch, None, None, total, column)
        if ordering.form == CONSTANT:
            continue
        terms.min_weight = contest.min_weight - slack
        if record.is_category:
            _score_levels(scratch, ordering.n_known, weight, problem.n_log_n, score)
            continue

        is_quantity = is_c45 and not record.is_boolean
        side_weight = _SIDE_SHARE_PER_CLASS * known[WEIGHT] / contest.n_classes
        if is_quantity and side_weight > contest.min_weight + slack:
            terms.min_weight = min(side_weight, _MAX_SIDE_WEIGHT) - slack
        split = best_threshold(problem, slots, scratch, total, without_missing(ordering), NO_GAIN)
        if split.gain == NO_GAIN:
            continue
        score.low_rank = split.low_rank
        score.high_rank = split.high_rank
        score.gain = max(split.gain, 0.0) / weight
        score.information = split_information(weight, known[WEIGHT], split.left_weight, problem.n_log_n) / weight
        if is_quantity:
            score.penalty = np.log2(max(_count_thresholds(slots, scratch, ordering), 1)) / weight
        score.is_valid = not is_quantity or score.gain - score.penalty > tolerance


@inlined
def _average_gain(scores: np.ndarray) -> float:
    """Infinity if no column counts."""
    summed = 0.0
    count = 0
    for score in scores:
        if score.is_valid and score.is_averaged:
            summed += score.gain - score.penalty
            count += 1
    return summed / count if count else np.inf


@inlined
def choose_column(contest: Record, scores: np.ndarray, impurity: float) -> int:
    """The winner, or NONE if no test gains anything."""
    least_gain = NO_GAIN
    tolerance = tie_tolerance(impurity)
    if contest.method == C45:
        # The ratio favours tiny branches, so only tests of at least average gain compete.
        least_gain = _average_gain(scores) - _BELOW_AVERAGE_ALLOWED
        tolerance = _c45_tolerance(impurity)
    winner = NONE
    best = 0.0
    for column in range(len(scores)):
        score = scores[column]
        gain = score.gain - score.penalty
        if score.is_valid and gain >= least_gain and gain > tie_tolerance(impurity) and score.information > 0.0:
            merit = gain if contest.method == GAIN else gain / score.information
            if beats(merit, best, tolerance):
                winner = column
                best = merit
    return winner
