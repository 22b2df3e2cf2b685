"""Monotonic constraints. A split on a constrained column puts a bound between its children's answers, and every
answer below keeps to its side.
"""

import numpy as np

from hornbeam.growing.records import Problem, Record, Scratch, Slots, Store
from hornbeam.growing.splitting.medians import Medians, place_rows
from hornbeam.runtime.jit import routine


@routine
def apply_bounds(node: Record, focus: Record, value: np.ndarray, has_labels: bool) -> None:
    """Give the focus its node's bounds, and clip its answer to them."""
    origin, scale = (0.0, 1.0) if has_labels else (focus.first + focus.mean_from_first, focus.scale)
    focus.lower, focus.upper = (node.lower - origin) * scale - 1e-14, (node.upper - origin) * scale + 1e-14
    answer = min(max(value[-1], node.lower), node.upper)
    if answer != value[-1]:
        value[0], value[-1] = 1.0 - answer, answer


@routine
def bound_children(
    problem: Problem, slots: Slots, scratch: Scratch, medians: Medians | None, store: Store, node: Record
) -> None:
    direction, middle = problem.directions[node.column], 0.0
    for position in range(node.first_child, node.first_child + 2 * (direction != 0.0)):
        child, focus = store.nodes[position], store.focus[0]
        if medians is not None:
            focus.start, focus.n_rows = child.start, child.n_rows
            place_rows(problem, slots, scratch, medians, focus, store.values[position])
            middle += store.values[position, 0] / 2
            medians.node[0] = 0
            continue
        amount = weight = 0.0
        for slot in range(child.start, child.start + child.n_rows):
            row, row_weight = slots.row[slot], slots.weight[slot] if problem.rules[0].weighted else 1.0
            amount += row_weight * (problem.labels[row] if len(problem.labels) else problem.vectors[row, 0])
            weight += row_weight
        middle += amount / weight / 2
    middle = min(max(middle, node.lower), node.upper)
    for branch in range(2):
        child, side = store.nodes[node.first_child + branch], direction * (2 * branch - 1)
        child.lower, child.upper = middle if side > 0 else node.lower, middle if side < 0 else node.upper
