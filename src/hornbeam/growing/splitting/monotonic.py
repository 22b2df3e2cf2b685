"""Monotonic constraints, as scikit-learn's trees apply them.

A split on a constrained column puts a bound halfway between its children's answers, and every answer below keeps to
its side. Other columns split freely, and their children's answers are clipped. A node thus needs only two numbers, and
never looks at another leaf.
"""

import numpy as np

from hornbeam.growing.records import Problem, Record, Scratch, Slots, Store
from hornbeam.growing.splitting.medians import Medians, place_rows
from hornbeam.runtime.jit import inlined, routine, wide

_ROUNDING_ALLOWED = 1e-14


@inlined
def direction_of(directions: np.ndarray | None, column: int) -> float:
    if directions is None:
        return 0.0
    return directions[column]


@inlined
def apply_bounds(directions: np.ndarray | None, node: Record, active: Record, value: np.ndarray) -> None:
    """Give the active node its bounds, and clip its answer to them."""
    if directions is None:
        return
    centre = active.pivot + active.centre_from_pivot
    active.lower = (node.lower - centre) * active.scale - _ROUNDING_ALLOWED
    active.upper = (node.upper - centre) * active.scale + _ROUNDING_ALLOWED
    answer = min(max(value[-1], node.lower), node.upper)
    if answer != value[-1]:
        value[0] = 1.0 - answer  # The first of two classes. A number has one value, which the next line sets.
        value[-1] = answer


@routine
def _answer(
    problem: Problem, slots: Slots, scratch: Scratch, medians: Medians | None, node: Record, value: np.ndarray
) -> float:
    """The median or mean of a node that has not been opened yet."""
    start, n = wide(node.start), wide(node.n_rows)
    if medians is not None:
        place_rows(problem, slots, scratch, start, n, 1.0, value)
        return value[0]
    amount = weight = 0.0
    for slot in range(start, start + n):
        row = slots.row[slot]
        row_weight = slots.weight[slot] if problem.limits[0].weighted else 1.0
        amount += row_weight * (problem.labels[row] if len(problem.labels) else problem.vectors[row, 0])
        weight += row_weight
    return amount / weight


@inlined
def bound_children(
    directions: np.ndarray | None, problem: Problem, slots: Slots, scratch: Scratch, store: Store, node: Record
) -> None:
    if directions is None:
        return
    first = node.first_child
    for child in range(first, first + 2):
        store.nodes[child].lower = node.lower
        store.nodes[child].upper = node.upper
    direction = directions[node.column]
    if direction == 0.0:
        return
    middle = 0.0
    for child in range(first, first + 2):
        middle += _answer(problem, slots, scratch, scratch.medians, store.nodes[child], store.values[child]) / 2
    middle = min(max(middle, node.lower), node.upper)
    store.nodes[first if direction > 0.0 else first + 1].upper = middle
    store.nodes[first + 1 if direction > 0.0 else first].lower = middle
