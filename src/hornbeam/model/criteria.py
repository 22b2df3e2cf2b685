"""The split criteria: one row of `CRITERIA` each, and their formulas.

Growth, pruning and the views all learn about a criterion from here. docs/extending.md shows how to add one.

The formulas read *totals*, an array that describes a set of rows: their count at ROWS, their weight at WEIGHT, and from
SUMS on the weight of each class, or the weighted sum of each output. A *cost* is weight times impurity, and a *gain*
is the cost that a split removes. Gini and the squared and absolute errors follow Breiman, Friedman, Olshen and Stone,
"Classification and Regression Trees" (1984); entropy and the gain ratio follow Quinlan, "C4.5" (1993).

Kernels cannot raise a helpful error, so a formula gives NaN for a code that it does not know. NaN never wins a split.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from hornbeam.errors import InputError
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.runtime.jit import at, inlined

ROWS, WEIGHT, SUMS = range(3)

# The codes by which kernels pick a formula. Their order means nothing.
GINI, ENTROPY, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR, GAMMA = range(6)

# A side's sum may come from a subtraction, so below this share of the node's sum it cannot be told from 0.
_NEGLIGIBLE_SHARE = 1e-12


def _accept_any(target: np.ndarray) -> None:
    pass


def _check_counts(target: np.ndarray) -> None:
    if target.min() < 0:
        raise InputError("Some value(s) of y are negative which is not allowed for Poisson regression.")
    if not target.any():
        raise InputError("Sum of y is not positive which is necessary for Poisson regression.")


def _check_positive(target: np.ndarray) -> None:
    if target.min() <= 0:
        raise InputError("Some value(s) of y are 0 or negative, which is not allowed for Gamma regression.")


@dataclass(frozen=True)
class Criterion:
    """One value of the `criterion` setting."""

    name: str
    code: int
    label: str  # what outputs call a node's impurity
    classifies: bool = False
    by_ratio: bool = False  # columns compete on gain over split information
    is_centred: bool = False  # adding a constant to the target changes no cost, so nodes centre it to keep its digits
    uses_medians: bool = False  # a leaf answers a median, which totals cannot score; see growing/splitting/medians.py
    degree: int = 0  # multiplying a numeric target by s multiplies costs and losses by s ** degree
    check_target: Callable[[np.ndarray], None] = _accept_any  # raises InputError for a target that it cannot score


_ENTROPY = Criterion("entropy", ENTROPY, "entropy", classifies=True)
_SQUARED_ERROR = Criterion("squared_error", SQUARED_ERROR, "variance", is_centred=True, degree=2)

CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("gini", GINI, "gini", classifies=True),
        _ENTROPY,
        replace(_ENTROPY, name="log_loss"),
        replace(_ENTROPY, name="gain_ratio", by_ratio=True),
        _SQUARED_ERROR,
        replace(_SQUARED_ERROR, name="friedman_mse"),
        Criterion("absolute_error", ABSOLUTE_ERROR, "absolute error", is_centred=True, uses_medians=True, degree=1),
        Criterion("poisson", POISSON, "Poisson deviance", degree=1, check_target=_check_counts),
        Criterion("gamma", GAMMA, "Gamma deviance", degree=0, check_target=_check_positive),
    )
}


def criterion_names(classifies: bool) -> list[str]:
    return [name for name, criterion in CRITERIA.items() if criterion.classifies == classifies]


def criterion_with_code(code: int) -> Criterion:
    """The first row that has these formulas."""
    return next(criterion for criterion in CRITERIA.values() if criterion.code == code)


@inlined
def tie_tolerance(cost: float) -> float:
    """How far apart two gains may be, at a node of this cost, and still count as equal."""
    return TIE_TOLERANCE * cost


@inlined
def beats(gain: float, best: float, tolerance: float) -> bool:
    """The one comparison of gains: of two that tie, the one found first stays."""
    return gain > best + tolerance


NO_LOG_TABLE = np.empty(0)


@lru_cache(maxsize=2)
def n_log_n_table(size: int) -> np.ndarray:
    """n * log2(n) for the first whole numbers, which saves entropy its logarithms when rows have no weights."""
    table = np.arange(size, dtype=np.float64)
    table[1:] *= np.log2(table[1:])
    return table


@inlined
def x_log_x(x: float, n_log_n: np.ndarray) -> float:
    if x <= 0.0:
        return 0.0
    if x < len(n_log_n) and int(x) == x:
        return n_log_n[at(int(x))]
    return x * np.log2(x)


@inlined
def row_loss(code: int, true: float, answer: float) -> float:
    """What a numeric answer loses on one row. A node's impurity is the mean of this, and so is a held-out loss.

    The deviances are halved, as scikit-learn's Poisson impurity is.
    """
    if code == SQUARED_ERROR:
        return (true - answer) ** 2
    if code == ABSOLUTE_ERROR:
        return abs(true - answer)
    if code == POISSON:
        answer = max(answer, 1e-12) if true > 0.0 else answer
        excess = true / answer - 1.0 if true > 0.0 else -1.0
        return true * np.log1p(excess) - answer * excess if excess > -1.0 else answer
    if code == GAMMA:
        ratio = true / answer
        return ratio - 1.0 - np.log(ratio)
    return np.nan


@inlined
def _mean_cost(code: int, amount: float, weight: float, node_amount: float, node_weight: float) -> float:
    """The deviance of one side that answers its own mean, less its deviance if it answered the node's mean.

    Terms that cancel between the two sides are left out.
    """
    if weight <= 0.0 or node_amount <= 0.0:
        return 0.0
    if code == POISSON:
        if amount <= _NEGLIGIBLE_SHARE * node_amount:
            return np.inf  # A side whose mean is 0 would call every other count impossible.
        return -amount * np.log(amount * node_weight / (weight * node_amount))
    if code == GAMMA:
        return weight * np.log(max(amount / node_amount, _NEGLIGIBLE_SHARE) * node_weight / weight)
    return np.nan


@inlined
def side_costs(code: int, width: int, left: np.ndarray, total: np.ndarray, n_log_n: np.ndarray) -> tuple[float, float]:
    """The costs of `left` and of the rest of `total`, which are totals of `width` cells.

    With sums s and weight w, entropy costs w log w - sum(s log s) and Gini w - sum(s^2) / w. For a numeric target,
    terms that cancel from every gain are left out: squared error is Gini's formula without its first term.
    """
    left_weight = left[WEIGHT]
    right_weight = total[WEIGHT] - left_weight
    left_sum = right_sum = 0.0
    if code == ENTROPY:
        for k in range(SUMS, width):
            left_sum += x_log_x(left[k], n_log_n)
            right_sum += x_log_x(total[k] - left[k], n_log_n)
        return x_log_x(left_weight, n_log_n) - left_sum, x_log_x(right_weight, n_log_n) - right_sum
    if code == GINI or code == SQUARED_ERROR:  # noqa: SIM109 - Numba compiles `in` slowly
        for k in range(SUMS, width):
            right = total[k] - left[k]
            left_sum += left[k] * left[k]
            right_sum += right * right
        left_cost = -left_sum / left_weight if left_weight > 0.0 else 0.0
        right_cost = -right_sum / right_weight if right_weight > 0.0 else 0.0
        if code == GINI:
            return left_weight + left_cost, right_weight + right_cost
        return left_cost, right_cost
    for k in range(SUMS, width):
        left_sum += _mean_cost(code, left[k], left_weight, total[k], total[WEIGHT])
        right_sum += _mean_cost(code, total[k] - left[k], right_weight, total[k], total[WEIGHT])
    return left_sum, right_sum


@inlined
def node_cost(code: int, width: int, total: np.ndarray, n_log_n: np.ndarray) -> float:
    """The cost that a split's two `side_costs` are subtracted from. For classes, it is weight times impurity."""
    return side_costs(code, width, total, total, n_log_n)[0]


@inlined
def several_targets_terms(code: int, n_targets: int) -> tuple[float, float]:
    """For several class targets scored as one: the impurity of rows that agree in all, and the factor on the rest.

    Such rows still spread over one class of each target. What lies above that, times the factor, is the targets' mean
    impurity.
    """
    if code == ENTROPY:
        return np.log2(n_targets), 1.0
    if code == GINI:
        return 1.0 - 1.0 / n_targets, float(n_targets)
    return np.nan, np.nan


@inlined
def split_information(weight: float, known: float, left: float, n_log_n: np.ndarray) -> float:
    """The entropy cost of a two-way split's own sizes, with the rows that lack a value as a third branch."""
    branches = x_log_x(left, n_log_n) + x_log_x(known - left, n_log_n) + x_log_x(weight - known, n_log_n)
    return x_log_x(weight, n_log_n) - branches
