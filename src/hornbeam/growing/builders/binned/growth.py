"""Greedy growth on binned rows, pruned at a given alpha as it goes.

The lookahead grows hundreds of subtrees, so growth reads nothing but histograms. Only the smaller child's is added up
from rows, and the larger child's comes by sibling subtraction (Ke and others, "LightGBM", 2017). The main builder
cannot serve here: it counts made-up rows toward a leaf's least size, and cannot be given the root's column.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.binned.candidates import partition
from hornbeam.growing.builders.binned.records import LEAF, NODE, BinnedLimits, BinnedRows, Candidate
from hornbeam.growing.builders.binned.splitting import NO_GAIN, ScanBuffers, split_column, tolerance_at
from hornbeam.growing.records import Record
from hornbeam.model.criteria import ENTROPY, NO_LOG_TABLE, ROWS, WEIGHT, beats, node_cost
from hornbeam.runtime.jit import at, kernel, routine
from hornbeam.runtime.threads import checkpoint

# A branch stops once its splits fall short by this many alphas: one split may gain nothing, as in XOR, but not two.
_PATIENCE = 1.9
_MOST_LEAVES = 1 << 17

_TASK = np.dtype(
    [
        ("node", np.int64),
        ("start", np.int64),  # its rows are rows[start:end]
        ("end", np.int64),
        ("depth", np.int64),
        ("histogram", np.int64),
        ("shortfall", np.float64),  # by how much the splits above it have failed to gain their alphas
        ("is_split", np.bool_),  # its children are above it on the stack, or done
    ],
    align=True,
)


class _Workspace(NamedTuple):
    rows: np.ndarray
    spare_rows: np.ndarray
    histograms: np.ndarray  # (depth of smaller children, cells * width)
    stack: np.ndarray  # _TASK
    root_gains: np.ndarray  # by column
    buffers: ScanBuffers


class Grown(NamedTuple):
    tree: Candidate
    root_gains: np.ndarray  # of the root's best split by each column that was tried
    work: int  # about how many additions it took


@routine
def _fill_histogram(data: BinnedRows, rows: np.ndarray, histogram: np.ndarray) -> None:
    width, first_cell = data.totals.shape[1], data.first_cell
    for cell in range(len(histogram)):
        histogram[cell] = 0.0
    for place in range(len(rows)):
        bins, totals = data.bins[at(rows[place])], data.totals[at(rows[place])]
        if width <= 4:
            # A number or two classes: each cell is visited once, with the row's totals held in registers.
            count, weight, first = totals[0], totals[1], totals[2]
            second = totals[3] if width == 4 else 0.0
            for column in range(len(bins)):
                cell = width * (first_cell[column] + bins[column])
                histogram[at(cell)] += count
                histogram[at(cell + 1)] += weight
                histogram[at(cell + 2)] += first
                histogram[at(cell + width - 1)] += second
            continue
        for k in range(width):
            amount = totals[k]
            if amount != 0.0:  # Of many classes, a row has few.
                for column in range(len(bins)):
                    histogram[at(width * (first_cell[column] + bins[column]) + k)] += amount


@routine
def _open_node(
    data: BinnedRows, limits: BinnedLimits, space: _Workspace, tree: Candidate, task: Record, only: int, alpha: float
) -> float:
    """Give a node its cost and its best split, by the column `only` unless that is LEAF. Returns the split's gain."""
    node, histogram, total = tree.nodes[task.node], space.histograms[task.histogram], space.buffers.total
    width = len(total)
    for k in range(width):
        total[k] = 0.0
        for cell in range(data.first_cell[1]):
            total[k] += histogram[at(cell * width + k)]
    node.column = LEAF
    node.cost = node_cost(data.criterion, width, total, space.buffers.n_log_n)
    node.subtree_cost = node.cost + alpha
    best = NO_GAIN
    if task.depth >= limits.max_depth or total[ROWS] < 2 * limits.min_rows:
        return best
    if data.criterion == ENTROPY and node.cost <= alpha:
        return best
    tolerance = tolerance_at(node.cost, total[WEIGHT])
    branches = tree.branches[task.node]
    for column in range(len(space.root_gains)):
        if only != LEAF and column != only:
            continue
        gain, penalty = split_column(data, limits, space.buffers, histogram, column, best, tolerance, branches)
        if task.node == 0:
            space.root_gains[column] = gain
        if beats(gain, best, tolerance):
            best = gain
            node.column = column
            node.penalty = penalty
    return best


@routine
def _push_children(data: BinnedRows, space: _Workspace, tree: Candidate, top: int, shortfall: float) -> int:
    """Divide the rows of the task at `top`, and stack its children. Returns the rows that were added up."""
    task = space.stack[top]
    node, rows = tree.nodes[task.node], space.rows[task.start : task.end]
    middle = task.start + partition(data.bins, node.column, tree.branches[task.node], rows, space.spare_rows)
    smaller = 1 if 2 * middle > task.start + task.end else 0
    # The smaller child goes first, with the next histogram. The larger one keeps what is left of its parent's.
    for branch in range(2):
        is_smaller = 1 if branch == smaller else 0
        child = space.stack[top + 1 + is_smaller]
        child.node = node.child + branch
        child.start = middle if branch else task.start
        child.end = task.end if branch else middle
        child.depth = task.depth + 1
        child.histogram = task.histogram + is_smaller
        child.shortfall = shortfall
        child.is_split = False
    child = space.stack[top + 2]
    whole, taken = space.histograms[task.histogram], space.histograms[child.histogram]
    _fill_histogram(data, space.rows[child.start : child.end], taken)
    for cell in range(len(whole)):
        whole[cell] -= taken[cell]
    return child.end - child.start


@kernel
def _grow(
    data: BinnedRows, limits: BinnedLimits, space: _Workspace, tree: Candidate, root_column: int, alpha: float
) -> tuple[int, int, int]:
    """Returns the number of nodes kept, the number of splits made, and the rows that were added up."""
    nodes = tree.nodes
    _fill_histogram(data, space.rows, space.histograms[0])
    top, n_nodes, n_splits, n_added = 0, 1, 0, len(space.rows)
    while top >= 0:
        task = space.stack[top]
        node = nodes[task.node]
        if task.is_split:
            split_cost = nodes[node.child].subtree_cost + nodes[node.child + 1].subtree_cost + node.penalty
            if beats(-split_cost, -node.subtree_cost, tolerance_at(node.cost, alpha)):
                node.subtree_cost = split_cost
            else:
                node.column = LEAF
                n_nodes = node.child
            top -= 1
            continue
        gain = _open_node(data, limits, space, tree, task, root_column if task.node == 0 else LEAF, alpha)
        shortfall = max(task.shortfall + alpha - gain, 0.0)
        if shortfall > _PATIENCE * alpha or n_nodes + 2 > len(nodes):
            node.column = LEAF
            top -= 1
            continue
        node.child = n_nodes
        task.is_split = True
        n_added += _push_children(data, space, tree, top, shortfall)
        top += 2
        n_nodes += 2
        n_splits += 1
    return n_nodes, n_splits, n_added


def grow(data: BinnedRows, limits: BinnedLimits, rows: np.ndarray, alpha: float, root_column: int = LEAF) -> Grown:
    """The greedy tree on some rows, without the subtrees that gain less than `alpha` for each leaf that they add."""
    checkpoint()
    n_columns, width = data.bins.shape[1], data.totals.shape[1]
    n_cells, most_bins = int(data.first_cell[-1]), int(np.diff(data.first_cell).max())
    room = 2 * min(len(rows) // limits.min_rows + 1, _MOST_LEAVES)
    buffers = ScanBuffers(
        total=np.empty(width),
        left=np.empty(width),
        axis=np.empty(width),
        order=np.empty(most_bins, np.int64),
        keys=np.empty(most_bins),
        n_log_n=NO_LOG_TABLE,
    )
    space = _Workspace(
        rows=rows.copy(),
        spare_rows=np.empty_like(rows),
        histograms=np.empty((len(rows).bit_length() + 1, n_cells * width)),
        stack=np.zeros(room + 2, _TASK),
        root_gains=np.full(n_columns, NO_GAIN),
        buffers=buffers,
    )
    space.stack["end"][0] = len(rows)
    tree = Candidate(np.zeros(room, NODE), np.zeros((room, most_bins), np.uint8))
    n_nodes, n_splits, n_added = _grow(data, limits, space, tree, root_column, alpha)
    work = (n_added * n_columns + 8 * n_splits * n_cells) * min(width, 8)
    return Grown(Candidate(tree.nodes[:n_nodes].copy(), tree.branches[:n_nodes].copy()), space.root_gains, work)
