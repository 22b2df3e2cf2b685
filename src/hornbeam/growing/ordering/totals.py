"""Adding rows up: for a whole node, and for each rank of a column within it."""

import numpy as np

from hornbeam.data.sorting import KEY_SHIFT, LOWER_HALF
from hornbeam.growing.records import (
    ABSOLUTE_ERROR,
    ENTROPY,
    NONE,
    POISSON,
    ROWS,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Record,
    Slots,
)
from hornbeam.growing.splitting.criteria import side_costs
from hornbeam.runtime.jit import at, inlined, routine


@routine
def summarise_classes(
    rules: Record,
    labels: np.ndarray,
    n_log_n: np.ndarray,
    slots: Slots,
    focus: Record,
    total: np.ndarray,
    value: np.ndarray,
    renumbered: np.ndarray,
) -> None:
    """Fill the focus, its totals, its class shares in `value`, and its slots' labels and moments."""
    start, n = focus.start, focus.n_rows
    for k in range(len(value)):
        value[k] = 0.0
        renumbered[k] = 0
    first = second = 0.0
    for i in range(n):
        slot = at(start + i)
        label = slots.label[slot] = labels[slots.row[slot]]
        row_weight = slots.weight[slot] if rules.weighted else 1.0
        if len(value) == 2:  # Adding to one place in memory over and over is slow.
            first, second = first + row_weight * (1 - label), second + row_weight * label
        elif rules.weighted:
            value[at(label)] += row_weight
        else:
            renumbered[at(label)] += 1
    if len(value) == 2:
        value[0], value[1] = first, second
    width, weight = SUMS, 0.0
    for k in range(len(value)):
        value[k] += renumbered[k]
        renumbered[k] = width - SUMS
        if value[k] > 0.0:
            total[width] = value[k]
            weight += value[k]
            width += 1
    for k in range(len(value)):
        value[k] /= weight
    total[ROWS], total[WEIGHT] = n, weight
    focus.width, focus.cost, focus.cost_unit, focus.scale = width, 0.0, 1.0, 1.0
    if width == SUMS + 1:
        return
    # Rounding must not pass off a mixed node as pure.
    focus.cost = max(side_costs(rules.criterion, width, total, total, n_log_n)[0], 1e-16 * weight)
    share = total[SUMS + 1] / weight
    for i in range(n):
        slot = at(start + i)
        label = renumbered[at(slots.label[slot])]
        slots.label[slot] = label
        slots.moment[slot] = (label - share) * (slots.weight[slot] if rules.weighted else 1.0)


@routine
def summarise_vectors(
    rules: Record,
    vectors: np.ndarray,
    n_log_n: np.ndarray,
    slots: Slots,
    focus: Record,
    total: np.ndarray,
    value: np.ndarray,
) -> None:
    """Fill the focus, its totals, its means in `value`, and its slots' moments.

    Targets are centred and scaled within the node, so that neither a large offset nor a tiny spread loses digits.
    """
    start, n, outputs = focus.start, focus.n_rows, len(value)
    spread = weight = 0.0
    for k in range(outputs):
        pivot = vectors[slots.row[start], k]
        moment = weight = 0.0
        for i in range(n):
            slot = at(start + i)
            distance = vectors[slots.row[slot], k] - pivot
            slots.moment[at((start + i) * outputs + k)] = distance
            row_weight = slots.weight[slot] if rules.weighted else 1.0
            moment += row_weight * distance
            weight += row_weight
            spread = max(spread, abs(distance))
        total[SUMS + k] = moment / weight
        value[k] = pivot + moment / weight
        focus.first, focus.mean_from_first = pivot, moment / weight
    total[ROWS], total[WEIGHT] = n, weight
    focus.width, focus.cost, focus.cost_unit = SUMS + outputs, 0.0, spread * spread / outputs
    scale = focus.scale = 1.0 / max(spread, 1e-300)
    if spread == 0.0:
        return
    if rules.criterion != SQUARED_ERROR and rules.criterion != ABSOLUTE_ERROR:
        _summarise_amounts(rules, vectors, n_log_n, slots, focus, total, value)
        return
    cost = 0.0
    for k in range(outputs):
        mean = total[SUMS + k]
        residue = 0.0
        for i in range(n):
            place = at((start + i) * outputs + k)
            distance = (slots.moment[place] - mean) * scale
            moment = distance * (slots.weight[at(start + i)] if rules.weighted else 1.0)
            slots.moment[place] = moment
            cost += moment * distance
            residue += moment
        total[SUMS + k] = residue
    focus.cost = cost


@routine
def _summarise_amounts(
    rules: Record,
    vectors: np.ndarray,
    n_log_n: np.ndarray,
    slots: Slots,
    focus: Record,
    total: np.ndarray,
    value: np.ndarray,
) -> None:
    """For class shares and for counts, whose criteria are not the same about another origin."""
    outputs, n_targets, is_count = len(value), rules.n_targets, rules.criterion == POISSON
    scale = focus.scale if is_count else 1.0
    focus.scale, focus.cost_unit, focus.first, focus.mean_from_first, cost = scale, 1.0, 0.0, 0.0, 0.0
    for k in range(outputs):
        total[SUMS + k], value[k] = 0.0, max(value[k], 0.0)
    for slot in range(focus.start, focus.start + focus.n_rows):
        weight, vector = slots.weight[slot] if rules.weighted else 1.0, vectors[slots.row[slot]]
        for k in range(outputs):
            moment = slots.moment[at(slot * outputs + k)] = weight * vector[k] * scale
            total[SUMS + k] += moment
            if is_count:
                excess = vector[k] / value[k] - 1.0 if value[k] > 0.0 else 0.0
                cost += (moment * np.log1p(excess) if excess > -1.0 else 0.0) - weight * value[k] * scale * excess
    if is_count:
        focus.cost_unit = 1.0 / scale / outputs
    else:
        # Rows that agree in several targets still spread over one class of each. That much is no impurity.
        cost = side_costs(rules.criterion, focus.width, total, total, n_log_n)[0]
        cost -= total[WEIGHT] * (np.log2(n_targets) if rules.criterion == ENTROPY else 1.0 - 1.0 / n_targets)
        focus.cost_unit = 1.0 if rules.criterion == ENTROPY else float(n_targets)
    focus.cost = max(cost, 1e-16 * total[WEIGHT])


@inlined
def pool_rows(cut: Record, slots: Slots, entries: np.ndarray, first: int, last: int, totals: np.ndarray) -> None:
    """Add the rows of `entries[first:last]` to one set of totals."""
    outputs = cut.width - SUMS
    weighted, numbers = cut.weighted, cut.has_vectors
    weight = 0.0
    for i in range(last - first):
        slot = entries[at(first + i)] & LOWER_HALF
        row_weight = slots.weight[slot] if weighted else 1.0
        weight += row_weight
        if numbers:
            for k in range(outputs):
                totals[SUMS + k] += slots.moment[at(slot * outputs + k)]
        else:
            totals[at(SUMS + slots.label[slot])] += row_weight
    totals[ROWS] += last - first
    totals[WEIGHT] += weight


@inlined
def _add_by_rank(cut: Record, slots: Slots, entries: np.ndarray, n: int, n_ranks: int, groups: np.ndarray) -> None:
    """Without weights, a row touches as few cells as it can, and the others are derived."""
    width, weighted, outputs = cut.width, cut.weighted, cut.width - SUMS
    if not cut.has_vectors:
        for i in range(n):
            slot, place = entries[i] & LOWER_HALF, (entries[i] >> KEY_SHIFT) * width
            groups[at(place + SUMS + slots.label[slot])] += slots.weight[slot] if weighted else 1.0
            if weighted:
                groups[at(place + ROWS)] += 1.0
        for rank in range(n_ranks):
            weight = 0.0
            for k in range(SUMS, width):
                weight += groups[at(rank * width + k)]
            groups[at(rank * width + WEIGHT)] = weight
            if not weighted:
                groups[at(rank * width + ROWS)] = weight
        return
    for i in range(n):
        slot, place = entries[i] & LOWER_HALF, (entries[i] >> KEY_SHIFT) * width
        groups[at(place + ROWS)] += 1.0
        if weighted:
            groups[at(place + WEIGHT)] += slots.weight[slot]
        groups[at(place + SUMS)] += slots.moment[at(slot * outputs)]
        for k in range(1, outputs):
            groups[at(place + SUMS + k)] += slots.moment[at(slot * outputs + k)]
    for rank in range(0 if weighted else n_ranks):
        groups[at(rank * width + WEIGHT)] = groups[at(rank * width + ROWS)]


@routine
def total_by_rank(
    cut: Record,
    slots: Slots,
    entries: np.ndarray,
    n: int,
    n_ranks: int,
    omitted: int,
    total: np.ndarray,
    groups: np.ndarray,
    group_rank: np.ndarray,
) -> int:
    """Totals for each rank that occurs, in order; returns their number.

    The entries lack any rank `omitted`, which gets what is left of `total`. With `n_ranks` above 0 they are in any
    order. With 0 they are sorted, and their ranks are overwritten.
    """
    width = cut.width
    is_sorted = n_ranks == 0
    if is_sorted:
        previous, omitted_rank, omitted = -1, omitted, NONE
        for i in range(n + 1):
            rank = entries[i] >> KEY_SHIFT if i < n else omitted_rank + 1
            if previous < omitted_rank < rank:
                group_rank[at(n_ranks)], omitted = omitted_rank, n_ranks
                n_ranks += 1
            if i < n:
                n_ranks += rank != previous
                previous = rank
                group_rank[at(n_ranks - 1)] = rank
                entries[i] = (n_ranks - 1) << KEY_SHIFT | entries[i] & LOWER_HALF
    for place in range(n_ranks * width):
        groups[place] = 0.0
    _add_by_rank(cut, slots, entries, n, n_ranks, groups)
    for k in range(width if omitted != NONE else 0):
        rest = total[k]
        for rank in range(n_ranks):
            rest -= groups[at(rank * width + k)]
        groups[at(omitted * width + k)] = rest
    n_groups = 0
    for rank in range(n_ranks):
        if groups[at(rank * width + ROWS)] > 0.0:
            if n_groups < rank:
                for k in range(width):
                    groups[at(n_groups * width + k)] = groups[at(rank * width + k)]
            group_rank[at(n_groups)] = group_rank[at(rank)] if is_sorted else rank
            n_groups += 1
    return n_groups
