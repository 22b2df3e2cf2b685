"""Adding up a node's rows: its totals, its answer, its cost, and what each slot carries into the search.

The work that every column's search would repeat is done here once. Classes are renumbered so that totals have cells
only for those in the node, and numeric targets are centred and scaled, so that neither a large offset nor a tiny
spread loses digits. The variance is the two-pass one of Chan, Golub and LeVeque, "Algorithms for computing the sample
variance" (1983).
"""

import numpy as np

from hornbeam.data.ranking.sorting import LOWER_HALF
from hornbeam.growing.records import Problem, Record, Slots
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT, node_cost, row_loss, several_targets_terms
from hornbeam.runtime.jit import at, inlined

# Rounding must not pass off a mixed node as pure, so its impurity is at least this.
LEAST_IMPURITY = 1e-16


@inlined
def summarise_classes(
    problem: Problem, slots: Slots, active: Record, total: np.ndarray, value: np.ndarray, spare: np.ndarray
) -> None:
    """Fill the active node, its totals, its class shares in `value`, and its slots' labels and moments."""
    limits = problem.limits[0]
    start, n, weighted = active.start, active.n_rows, limits.weighted
    labels, rows, slot_labels, weights = problem.labels, slots.row, slots.label, slots.weight
    n_classes = len(value)
    counts = spare
    for k in range(n_classes):
        value[k] = 0.0
        counts[k] = 0
    for i in range(n):
        slot_labels[at(start + i)] = labels[rows[at(start + i)]]
    # Adding a float to one place in memory over and over is slow, so use registers or integers where possible.
    if n_classes == 2:
        first_weight = second_weight = 0.0
        for i in range(n):
            row_weight = weights[at(start + i)] if weighted else 1.0
            in_second = row_weight * slot_labels[at(start + i)]
            first_weight += row_weight - in_second
            second_weight += in_second
        value[0] = first_weight
        value[1] = second_weight
    elif weighted:
        for i in range(n):
            value[slot_labels[at(start + i)]] += weights[at(start + i)]
    else:
        for i in range(n):
            counts[slot_labels[at(start + i)]] += 1

    number_in_node = spare[n_classes:]
    width = SUMS
    weight = 0.0
    for k in range(n_classes):
        value[k] += counts[k]
        number_in_node[k] = width - SUMS
        if value[k] > 0.0:
            total[width] = value[k]
            weight += value[k]
            width += 1
    for k in range(n_classes):
        value[k] /= weight
    total[ROWS] = n
    total[WEIGHT] = weight
    active.width = width
    active.scale = active.cost_unit = 1.0
    active.pivot = active.centre_from_pivot = active.cost = 0.0
    if width == SUMS + 1:
        return
    active.cost = max(node_cost(limits.criterion, width, total, problem.n_log_n), LEAST_IMPURITY * weight)
    if width - SUMS < n_classes:
        for i in range(n):
            slot_labels[at(start + i)] = number_in_node[slot_labels[at(start + i)]]
    if width == SUMS + 2:  # Only two classes have moments.
        second_share = total[SUMS + 1] / weight
        for i in range(n):
            slot = at(start + i)
            slots.moment[slot] = (slot_labels[slot] - second_share) * (weights[slot] if weighted else 1.0)


@inlined
def summarise_vectors(problem: Problem, slots: Slots, active: Record, total: np.ndarray, value: np.ndarray) -> None:
    """Fill the active node, its totals, its means in `value`, and its slots' moments."""
    limits = problem.limits[0]
    start, n, weighted = active.start, active.n_rows, limits.weighted
    vectors, rows, weights, moments = problem.vectors, slots.row, slots.weight, slots.moment
    n_outputs = len(value)
    spread = weight = 0.0
    for k in range(n_outputs):
        pivot = vectors[rows[start], k]
        moment = weight = 0.0
        for i in range(n):
            slot = at(start + i)
            distance = vectors[rows[slot], k] - pivot
            moments[at((start + i) * n_outputs + k)] = distance
            row_weight = weights[slot] if weighted else 1.0
            moment += row_weight * distance
            weight += row_weight
            spread = max(spread, abs(distance))
        total[SUMS + k] = moment / weight
        value[k] = pivot + moment / weight
        active.pivot = pivot
        active.centre_from_pivot = moment / weight
    total[ROWS] = n
    total[WEIGHT] = weight
    active.width = SUMS + n_outputs
    active.scale = 1.0 if limits.classifies else 1.0 / max(spread, 1e-300)
    active.cost_unit = 1.0 / n_outputs
    for _ in range(limits.degree):
        active.cost_unit *= spread
    if spread == 0.0:
        active.cost = 0.0
    elif limits.is_centred:
        active.cost = _centre_moments(slots, active, total, weighted)
    else:
        active.cost = max(_plain_moments(problem, slots, active, total, value), LEAST_IMPURITY * weight)


@inlined
def _centre_moments(slots: Slots, active: Record, total: np.ndarray, weighted: bool) -> float:
    """Turn the distances from the pivot that `summarise_vectors` left into moments. Returns the squared error."""
    start, scale, n_outputs = active.start, active.scale, active.width - SUMS
    weights, moments = slots.weight, slots.moment
    squares = 0.0
    for k in range(n_outputs):
        mean = total[SUMS + k]
        residue = 0.0
        for i in range(active.n_rows):
            place = at((start + i) * n_outputs + k)
            distance = (moments[place] - mean) * scale
            moment = distance * (weights[at(start + i)] if weighted else 1.0)
            moments[place] = moment
            squares += moment * distance
            residue += moment
        total[SUMS + k] = residue
    return squares


@inlined
def _plain_moments(problem: Problem, slots: Slots, active: Record, total: np.ndarray, value: np.ndarray) -> float:
    """Measure targets from 0, as the deviances and the shares of several class targets need. Returns the cost."""
    limits = problem.limits[0]
    scale, n_outputs = active.scale, len(value)
    active.pivot = active.centre_from_pivot = 0.0
    cost = 0.0
    for k in range(n_outputs):
        value[k] = max(value[k], 0.0)
        total[SUMS + k] = 0.0
        for slot in range(active.start, active.start + active.n_rows):
            weight = slots.weight[slot] if limits.weighted else 1.0
            target = problem.vectors[slots.row[slot], k] * scale
            slots.moment[slot * n_outputs + k] = weight * target
            total[SUMS + k] += weight * target
            if not limits.classifies:
                cost += weight * row_loss(limits.criterion, target, value[k] * scale)
    if limits.classifies:
        least_impurity, active.cost_unit = several_targets_terms(limits.criterion, limits.n_targets)
        return node_cost(limits.criterion, active.width, total, problem.n_log_n) - total[WEIGHT] * least_impurity
    return cost


@inlined
def add_rows(terms: Record, slots: Slots, entries: np.ndarray, first: int, last: int, totals: np.ndarray) -> None:
    """Add the rows of `entries[first:last]` to one set of totals."""
    n_outputs, weighted, has_vectors = terms.width - SUMS, terms.weighted, terms.has_vectors
    weight = 0.0
    for i in range(last - first):
        slot = entries[at(first + i)] & LOWER_HALF
        row_weight = slots.weight[slot] if weighted else 1.0
        weight += row_weight
        if has_vectors:
            for k in range(n_outputs):
                totals[SUMS + k] += slots.moment[at(slot * n_outputs + k)]
        else:
            totals[at(SUMS + slots.label[slot])] += row_weight
    totals[ROWS] += last - first
    totals[WEIGHT] += weight
