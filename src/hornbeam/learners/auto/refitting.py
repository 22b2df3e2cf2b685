"""Choosing each test anew for the subtrees that ended up below it (tree alternating optimisation)."""

import numpy as np

from hornbeam.learners.auto.records import LEAF, TIE, WEIGHT, Draft, Pool, leaf_of, part
from hornbeam.runtime.jit import at, kernel, routine
from hornbeam.runtime.threads import checkpoint


@routine
def _improve_test(pool: Pool, regrets: np.ndarray, column: int, least: float, branches: np.ndarray) -> int:
    """Find the test that puts the least total of `regrets` on branch 1. It has to beat the present one."""
    for candidate in range(len(pool.is_category)):
        cells = regrets[pool.first_cell[candidate] : pool.first_cell[candidate + 1]]
        missing = len(cells) - 1
        best, first_high = 0.0, missing
        if pool.is_category[candidate]:
            for code in range(missing):
                best += min(cells[code], 0.0)
        else:
            running = 0.0
            for code in range(missing - 1, 0, -1):
                running += cells[code]
                if running < best - TIE:
                    best, first_high = running, code
        best += min(cells[missing], 0.0)
        if best < least - TIE:
            for code in range(len(cells)):
                if code < missing and not pool.is_category[candidate]:
                    branches[code] = code >= first_high
                elif cells[code] != 0.0 or candidate != column:
                    branches[code] = cells[code] < 0.0
            column, least = candidate, best
    return column


@kernel
def _refit(
    pool: Pool, draft: Draft, losses: np.ndarray, rows: np.ndarray, spare: np.ndarray, regrets: np.ndarray
) -> None:
    nodes = draft.nodes
    nodes[0].start, nodes[0].end = 0, len(rows)
    for index in range(len(nodes)):
        node, branches = nodes[index], draft.branches[index]
        if node.column == LEAF:
            continue
        for cell in range(len(regrets)):
            regrets[cell] = 0.0
        own, present = rows[node.start : node.end], 0.0
        for i in range(len(own)):
            codes, sums = pool.codes[at(own[i])], pool.sums[at(own[i])]
            first, second = leaf_of(draft, node.child, codes), leaf_of(draft, node.child + 1, codes)
            regret = 0.0
            for k in range(WEIGHT, len(sums)):
                regret += sums[k] * (losses[at(second), k] - losses[at(first), k])
            present += regret * branches[codes[at(node.column)]]
            for column in range(len(codes)):
                regrets[at(pool.first_cell[column] + codes[column])] += regret
        node.column = _improve_test(pool, regrets, node.column, present, branches)
        middle = node.start + part(pool.codes, node.column, branches, own, spare)
        nodes[node.child].start, nodes[node.child].end = node.start, middle
        nodes[node.child + 1].start, nodes[node.child + 1].end = middle, node.end


def refit(pool: Pool, draft: Draft, sums: np.ndarray) -> Draft:
    """One pass from the root down over a tidy draft, whose nodes have these `sums`. The risk cannot rise."""
    checkpoint()
    draft, rows = Draft(draft.nodes.copy(), draft.branches.copy()), np.arange(len(pool.codes))
    _refit(pool, draft, unit_losses(pool, sums), rows, np.empty_like(rows), np.empty(pool.first_cell[-1]))
    return draft


def unit_losses(pool: Pool, sums: np.ndarray) -> np.ndarray:
    """By node: what one unit of each of a row's sums adds to the risk, if the row ends there."""
    losses = np.zeros_like(sums)
    if pool.classifies:
        shares = sums[:, WEIGHT:] / sums[:, WEIGHT:].sum(axis=1, keepdims=True)
        losses[:, WEIGHT:] = 2 + (shares**2).sum(axis=1, keepdims=True) - 2 * shares
        losses[np.arange(len(sums)), WEIGHT + shares.argmax(axis=1)] -= 1
    else:
        mean = sums[:, -1] / sums[:, WEIGHT]
        losses[:, WEIGHT], losses[:, -1] = mean**2, -2 * mean
    return losses
