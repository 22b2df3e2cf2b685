"""Greedy growth on a pool, pruned as it goes. The search calls it often, so it reads only totals by code."""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.splitting.subsets import sort_by_key
from hornbeam.learners.auto.records import (
    LEAF,
    MOMENT,
    NODE,
    REAL,
    TIE,
    WEIGHT,
    Draft,
    Pool,
    make_leaf,
    part,
    risk_of,
    split_if_it_pays,
    weight_of,
)
from hornbeam.runtime.jit import at, inlined, kernel, routine
from hornbeam.runtime.threads import checkpoint

# A branch stops once its splits are in debt by this many prices: one may gain nothing, as in XOR, but not two.
_PATIENCE = 1.9
_NO_SPLIT = -np.inf
_TOTAL, _LEFT, _RIGHT = range(3)
_LEADING_CLASSES = 3  # With more than two classes, levels are ordered by their share of each of the heaviest.
_MOST_LEAVES = 1 << 17


class _Desk(NamedTuple):
    pages: np.ndarray  # (pages, cells, width): the sums of a node's rows by column and code
    flat_pages: np.ndarray  # the same, as (pages, cells * width)
    sides: np.ndarray  # (3, width)
    order: np.ndarray  # codes
    keys: np.ndarray
    spare: np.ndarray  # rows
    waiting: np.ndarray  # nodes; ~node once its children are done


@routine
def _fill(pool: Pool, rows: np.ndarray, cells: np.ndarray) -> None:
    width, first_cell = pool.sums.shape[1], pool.first_cell
    for cell in range(len(cells)):
        cells[cell] = 0.0
    for i in range(len(rows)):
        codes, sums = pool.codes[at(rows[i])], pool.sums[at(rows[i])]
        if width == 3:
            real, first, second = sums[0], sums[1], sums[2]
            for column in range(len(codes)):
                cell = 3 * (first_cell[column] + codes[column])
                cells[at(cell)] += real
                cells[at(cell + 1)] += first
                cells[at(cell + 2)] += second
            continue
        for k in range(width):
            amount = sums[k]
            if amount != 0.0:  # Of many classes, a row has few.
                for column in range(len(codes)):
                    cells[at(width * (first_cell[column] + codes[column]) + k)] += amount


@inlined
def _purity(sums: np.ndarray, classifies: bool) -> float:
    """Minus the entropy or the squared error, but for a constant."""
    if not classifies:
        return sums[MOMENT] ** 2 / sums[WEIGHT]
    weight = purity = 0.0
    for k in range(WEIGHT, len(sums)):
        if sums[k] > 0.0:
            weight, purity = weight + sums[k], purity + sums[k] * np.log(sums[k])
    return purity - weight * np.log(weight)


@routine
def _scan(cells: np.ndarray, order: np.ndarray, n: int, sides: np.ndarray, classifies: bool) -> tuple[float, int]:
    """The best purity from cutting `order[:n]` with real rows on both sides, and the codes before the cut."""
    total, left, right = sides[_TOTAL], sides[_LEFT], sides[_RIGHT]
    best, n_left = _NO_SPLIT, 0
    for k in range(len(total)):
        left[k] = 0.0
    for i in range(n - 1):
        for k in range(len(total)):
            left[k] += cells[at(order[i]), k]
            right[k] = total[k] - left[k]
        if left[REAL] > 0.0 and right[REAL] > 0.0:
            purity = _purity(left, classifies) + _purity(right, classifies)
            if purity > best + TIE:
                best, n_left = purity, i + 1
    return best, n_left


@routine
def _split_column(pool: Pool, desk: _Desk, page: int, column: int, bar: float, branches: np.ndarray) -> float:
    """The purity of a column's best split. If that is above the `bar`, it is written to `branches`."""
    cells = desk.pages[page, pool.first_cell[column] : pool.first_cell[column + 1]]
    order, total, classifies, missing = desk.order, desk.sides[_TOTAL], pool.classifies, len(cells) - 1
    n = 0
    for code in range(len(cells)):
        order[n] = code
        n += weight_of(cells[code], classifies) > 0.0
    if n < 2:
        return _NO_SPLIT
    is_category = pool.is_category[column]
    n_orders = 1 + (order[n - 1] == missing)
    if is_category:
        n_orders = _LEADING_CLASSES if len(total) > 3 and n > 2 else 1
    best, leading = _NO_SPLIT, MOMENT
    for turn in range(n_orders):
        if is_category:
            if len(total) > 3:
                leading = _by_weight(total, turn)
            for i in range(n):
                desk.keys[order[i]] = cells[order[i], leading] / weight_of(cells[order[i]], classifies)
            sort_by_key(order, n, desk.keys)
        elif turn:
            for i in range(n - 1, 0, -1):
                order[i] = order[i - 1]
            order[0] = missing
        purity, n_left = _scan(cells, order, n, desk.sides, classifies)
        if purity > max(best, bar) + TIE:
            last = order[n_left - 1] if order[n_left - 1] != missing else -1
            for code in range(len(cells)):
                branches[code] = code > last
            for i in range(n):
                branches[order[i]] = i >= n_left
        best = max(best, purity)
    return best


@routine
def _by_weight(total: np.ndarray, place: int) -> int:
    """The class that has `place` classes before it, heaviest first."""
    for k in range(WEIGHT, len(total)):
        before = 0
        for other in range(WEIGHT, len(total)):
            before += total[other] > total[k] or (total[other] == total[k] and other < k)
        if before == place:
            return k
    return WEIGHT


@routine
def _add_up(pool: Pool, page: np.ndarray, branches: np.ndarray, column: int, sums: np.ndarray) -> None:
    """The sums of the rows on branch 0."""
    first = pool.first_cell[column]
    for k in range(len(sums)):
        sums[k] = 0.0
    for code in range(pool.first_cell[column + 1] - first):
        if branches[code] == 0:
            for k in range(len(sums)):
                sums[k] += page[at(first + code), k]


@kernel
def _grow(
    pool: Pool,
    desk: _Desk,
    draft: Draft,
    rows: np.ndarray,
    purities: np.ndarray,
    first_column: int,
    price: float,
    max_depth: int,
) -> tuple[int, int]:
    nodes, total, left, right = draft.nodes, desk.sides[_TOTAL], desk.sides[_LEFT], desk.sides[_RIGHT]
    root = nodes[0]
    root.start, root.end, root.depth, root.page, root.debt = 0, len(rows), 0, 0, 0.0
    _fill(pool, rows, desk.flat_pages[0])
    desk.waiting[0], n_waiting, n_nodes, work = 0, 1, 1, len(rows)
    while n_waiting:
        n_waiting -= 1
        index = desk.waiting[n_waiting]
        if index < 0:
            node = nodes[~index]
            if not split_if_it_pays(node, node.column, nodes[node.child], nodes[node.child + 1]):
                node.column, n_nodes = LEAF, node.child
            continue
        node, branches = nodes[index], draft.branches[index]
        page = desk.pages[node.page]
        for code in range(pool.first_cell[1]):
            branches[code] = 0
        _add_up(pool, page, branches, 0, total)
        make_leaf(pool, node, total, price)
        if node.depth >= max_depth or total[REAL] < 2 or n_nodes + 2 > len(nodes):
            continue
        if pool.classifies and node.risk <= price:
            continue
        best, column = _NO_SPLIT, LEAF
        for candidate in range(len(purities)):
            if index == 0 and first_column != LEAF and candidate != first_column:
                continue
            purity = _split_column(pool, desk, node.page, candidate, best, branches)
            if index == 0:
                purities[candidate] = purity
            if purity > best + TIE:
                best, column = purity, candidate
        if column == LEAF:
            continue
        _add_up(pool, page, branches, column, left)
        for k in range(len(total)):
            right[k] = total[k] - left[k]
        gain = node.risk - risk_of(left, pool.classifies) - risk_of(right, pool.classifies)
        debt = max(node.debt + price - gain, 0.0)
        if debt > _PATIENCE * price:
            continue
        middle = node.start + part(pool.codes, column, branches, rows[node.start : node.end], desk.spare)
        node.column, node.child = column, n_nodes
        smaller = np.int64(2 * middle > node.start + node.end)
        for branch in range(2):
            child = nodes[n_nodes + branch]
            child.start, child.end = (middle, node.end) if branch else (node.start, middle)
            child.depth, child.page, child.debt = node.depth + 1, node.page + (branch == smaller), debt
        # The smaller child goes first, on the next page, and the larger keeps what is left of this one.
        child = nodes[n_nodes + smaller]
        _fill(pool, rows[child.start : child.end], desk.flat_pages[child.page])
        cells, taken = desk.flat_pages[node.page], desk.flat_pages[child.page]
        for cell in range(len(cells)):
            cells[cell] -= taken[cell]
        desk.waiting[n_waiting], desk.waiting[n_waiting + 1] = ~index, n_nodes + 1 - smaller
        desk.waiting[n_waiting + 2] = n_nodes + smaller
        n_waiting, n_nodes = n_waiting + 3, n_nodes + 2
        work += child.end - child.start + (node.end - node.start) // len(purities) + 8 * len(page) // len(purities)
    return n_nodes, work


class Grown(NamedTuple):
    draft: Draft
    purities: np.ndarray  # of the best split of the root by each column that was tried
    work: int  # in sums added


def grow(pool: Pool, rows: np.ndarray, price: float, max_depth: int, first_column: int = LEAF) -> Grown:
    """The greedy tree on some rows, without the splits that do not pay the `price` of a leaf."""
    checkpoint()
    n_columns, width, most_codes = pool.codes.shape[1], pool.sums.shape[1], int(np.diff(pool.first_cell).max())
    room = 2 * min(len(rows), _MOST_LEAVES)
    pages = np.empty((len(rows).bit_length() + 1, pool.first_cell[-1], width))
    desk = _Desk(
        pages,
        pages.reshape(len(pages), -1),
        np.empty((3, width)),
        np.empty(most_codes + 1, np.int64),
        np.empty(most_codes),
        np.empty(len(rows), np.int64),
        np.empty(2 * room + 3, np.int64),
    )
    draft = Draft(np.empty(room, NODE), np.empty((room, most_codes), np.uint8))
    purities = np.full(n_columns, _NO_SPLIT)
    n_nodes, work = _grow(pool, desk, draft, rows.copy(), purities, first_column, price, max_depth)
    return Grown(
        Draft(draft.nodes[:n_nodes].copy(), draft.branches[:n_nodes].copy()), purities, work * n_columns * min(width, 8)
    )
