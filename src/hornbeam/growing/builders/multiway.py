"""Growing a tree with one branch a level and fractional rows for missing values.

This is ID3 and C4.5 (Quinlan, 1986 and 1993). The tree grows depth first in one kernel, with a stack of branch cursors
in place of recursion. A fractional row is in many nodes at once, so there are no sorted lists, and each node sorts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.assembly import midpoints, through_the_day
from hornbeam.growing.builders.workspace import Workspace
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.ordering.node_totals import summarise_classes
from hornbeam.growing.ordering.sorted_lists import fill_lists
from hornbeam.growing.records import ACTIVE, NONE, Problem, Scratch, Slots, one_record
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.multiway_search import C45, C45_TOLERANCE, CONTEST, SCORE, choose_column, score_columns
from hornbeam.model.criteria import ENTROPY, SUMS, WEIGHT, tie_tolerance
from hornbeam.model.fractional_rows import (
    BRANCH_CURSOR,
    BY_LEVEL,
    FractionalRows,
    add_branch,
    add_slots,
    enter_branch,
    make_fractional_rows,
    next_branch,
    sort_by_branch,
)
from hornbeam.model.multiway_nodes import MULTIWAY_NODE, tree_from_nodes
from hornbeam.model.thresholds import holding_in_float32
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import inlined, kernel, longer
from hornbeam.runtime.threads import checkpoint

_CELLS_BETWEEN_CHECKPOINTS = 1 << 22
_MANY_LEVELS_PER_ROW = 0.3
_ROWS_A_NODE = 8  # A node's fixed work, counted against the budget.

_PROGRESS = np.dtype([("n_nodes", np.int64), ("depth", np.int64)], align=True)


@dataclass(frozen=True, eq=False)
class MultiwayLimits:
    method: int  # GAIN, GAIN_RATIO or C45
    min_weight: float
    max_depth: int = UNLIMITED
    n_classes: int = 1
    averaged: np.ndarray | None = None  # by column: whether C4.5 counts its gain in the average
    criterion: int = ENTROPY
    min_gain: float = 0.0  # of weight times impurity


def c45_limits(sample: Sample, min_weight: float, max_depth: int) -> MultiwayLimits:
    """Columns with very many levels would raise the average gain, and stay out of it unless there are no others."""
    columns, many = sample.table.columns, _MANY_LEVELS_PER_ROW * sample.total_weight - C45_TOLERANCE
    has_many = columns["is_left_out"].copy()
    for column in ((columns["is_category"] | columns["is_boolean"]) & (columns["n_values"] >= many)).nonzero()[0]:
        seen = np.unique(sample.table.ranks[column][sample.rows])
        has_many[column] = np.count_nonzero(seen < columns["n_values"][column]) >= many
    n_classes = int(np.count_nonzero(np.bincount(sample.target[sample.rows])))
    return MultiwayLimits(C45, min_weight, max_depth, n_classes, ~has_many | has_many.all())


class _Work(NamedTuple):
    contest: np.ndarray  # one CONTEST
    active: np.ndarray  # one ACTIVE
    total: np.ndarray  # the active node's totals
    shares: np.ndarray  # and the shares of its classes
    scores: np.ndarray  # SCORE by column, for the node that was searched last
    progress: np.ndarray  # one _PROGRESS; its depth is the number of cursors in use
    cursors: np.ndarray  # BRANCH_CURSOR, from the root down
    nodes: np.ndarray  # MULTIWAY_NODE
    class_weights: np.ndarray  # float64 (nodes, classes)


@inlined
def _may_split(problem: Problem, work: _Work, class_weights: np.ndarray) -> bool:
    contest = work.contest[0]
    weight = majority = 0.0
    n_classes = 0
    for class_weight in class_weights:
        weight += class_weight
        majority = max(majority, class_weight)
        n_classes += class_weight > 0.0
    if n_classes == 1 or (contest.method == C45 and weight - majority < C45_TOLERANCE):
        return False
    return weight >= 1.99 * contest.min_weight and work.progress[0].depth < problem.limits[0].max_depth


@inlined
def _open_node(
    problem: Problem, slots: Slots, scratch: Scratch, fractional: FractionalRows, work: _Work, current: int
) -> bool:
    """Weigh the classes of the active node. Returns whether it is to be searched.

    One that is not is answered without a visit to the rows that lack its parent's value.
    """
    active, depth, class_weights = work.active[0], work.progress[0].depth, work.class_weights[current]
    work.nodes[current].n_rows = active.n_rows
    work.nodes[current].n_children = 0
    for k in range(len(class_weights)):
        class_weights[k] = 0.0
    if depth:
        add_branch(fractional, work.cursors[depth - 1], class_weights)
    else:
        add_slots(fractional, active.start, active.n_rows, class_weights)
    if not _may_split(problem, work, class_weights):
        return False
    if depth:
        enter_branch(fractional, work.cursors[depth - 1])
    summarise_classes(problem, slots, active, work.total, work.shares, scratch.spare)
    return True


@inlined
def _divide_node(fractional: FractionalRows, work: _Work, current: int, column: int) -> None:
    progress, active, node, score = work.progress[0], work.active[0], work.nodes[current], work.scores[column]
    cursor = work.cursors[progress.depth]
    sort_by_branch(fractional, cursor, column, score.low_rank, active.start, active.start + active.n_rows)
    cursor.node = current
    node.column = column
    node.low_rank = score.low_rank
    node.high_rank = score.high_rank
    node.missing_seen = cursor.n_missing > 0
    node.first_child = progress.n_nodes
    node.n_children = cursor.n_branches
    progress.n_nodes += cursor.n_branches
    progress.depth += 1


@kernel
def _advance(
    problem: Problem, slots: Slots, scratch: Scratch, fractional: FractionalRows, work: _Work, budget: int
) -> bool:
    """Grow until the tree is done, which returns True, or until room or the `budget` of rows runs out."""
    contest, active, progress = work.contest[0], work.active[0], work.progress[0]
    most_branches = max(len(scratch.best_levels), 2)
    while budget > 0 and progress.n_nodes + most_branches < len(work.nodes):
        if progress.n_nodes == 0:
            fill_lists(problem, slots, scratch.spare, 0, len(problem.columns))
            progress.n_nodes = 1
            current = 0
            active.start = 0
            active.n_rows = len(slots.row)
        elif progress.depth == 0:
            return True
        else:
            cursor = work.cursors[progress.depth - 1]
            if not next_branch(fractional, cursor):
                progress.depth -= 1
                continue
            current = work.nodes[cursor.node].first_child + cursor.branch
            work.nodes[current].key = cursor.key
            active.start = cursor.branch_start
            active.n_rows = cursor.branch_end - cursor.branch_start

        budget -= _ROWS_A_NODE
        if _open_node(problem, slots, scratch, fractional, work, current):
            budget -= active.n_rows
            score_columns(problem, contest, slots, scratch, active, work.total, work.scores)
            column = choose_column(contest, work.scores, active.cost / work.total[WEIGHT])
            if column == NONE:
                continue
            gain = work.scores[column].gain * work.total[WEIGHT]
            if gain + tie_tolerance(active.cost) >= problem.limits[0].min_gain:
                _divide_node(fractional, work, current, column)
    return False


def _most_tests(columns: np.ndarray) -> int:
    """A path tests a category once at most. A node that has used them all up is a leaf without any search."""
    usable = columns[~columns["is_left_out"]]
    return len(usable) if (usable["is_category"] | usable["is_boolean"]).all() else UNLIMITED


def _grow_nodes(sample: Sample, limits: MultiwayLimits) -> _Work:
    table = sample.table
    max_depth = min(limits.max_depth, _most_tests(table.columns))
    growth_limits = GrowthLimits(limits.criterion, max_depth, min_gain=limits.min_gain)
    workspace = Workspace(replace(sample, weights=sample.weights_or_ones), growth_limits, with_lists=False)
    problem, slots, scratch = workspace.problem, workspace.slots, workspace.make_scratch()
    fractional = make_fractional_rows(table, sample.target, sample.width, slots.row, slots.weight)
    room = len(scratch.best_levels) + 256
    work = _Work(
        contest=one_record(CONTEST, method=limits.method, min_weight=limits.min_weight, n_classes=limits.n_classes),
        active=np.zeros(1, ACTIVE),
        total=np.empty(SUMS + sample.width),
        shares=np.empty(sample.width),
        scores=np.zeros(len(table.columns), SCORE),
        progress=np.zeros(1, _PROGRESS),
        cursors=np.empty(room, BRANCH_CURSOR),
        nodes=np.zeros(room, MULTIWAY_NODE),
        class_weights=np.empty((room, sample.width)),
    )
    work.scores["is_averaged"] = limits.averaged
    budget = _CELLS_BETWEEN_CHECKPOINTS // len(table.columns) + 1
    while not _advance(problem, slots, scratch, fractional, work, budget):
        checkpoint()
        if work.progress["n_nodes"][0] + room > len(work.nodes):
            size = 2 * len(work.nodes)
            work = work._replace(
                cursors=longer(work.cursors, size),
                nodes=longer(work.nodes, size),
                class_weights=longer(work.class_weights, size),
            )
    return work


def thresholds_in(sample: Sample, column: int, low_rank: np.ndarray, high_rank: np.ndarray, method: int) -> np.ndarray:
    """Midpoints. C4.5 lowers each to the largest training value that does not exceed it."""
    table = sample.table
    values = table.values_by_rank(column)
    thresholds = midpoints(values[low_rank], values[high_rank])
    if method == C45:
        seen = values[np.bincount(table.ranks[column][sample.rows], minlength=len(values) + 1)[:-1] > 0]
        thresholds = seen[np.searchsorted(seen, thresholds, side="right") - 1] + 0.0
        thresholds = holding_in_float32(thresholds, values[np.searchsorted(values, thresholds, side="right")])
    if table.columns["is_days"][column]:
        return through_the_day(values[low_rank], thresholds, values[high_rank])
    return thresholds


def grow_multiway(sample: Sample, limits: MultiwayLimits) -> Tree:
    """Grow a tree. It has a branch only for the levels that reach a node."""
    work = _grow_nodes(sample, limits)
    nodes = work.nodes[: work.progress["n_nodes"][0]]
    (tests,) = ((nodes["n_children"] > 0) & (nodes["low_rank"] != BY_LEVEL)).nonzero()
    columns = nodes["column"][tests]
    for column in np.unique(columns):
        same = tests[columns == column]
        ranks = nodes["low_rank"][same], nodes["high_rank"][same]
        nodes["threshold"][same] = thresholds_in(sample, column, *ranks, limits.method)
    return tree_from_nodes(nodes, work.class_weights)


def score_root(sample: Sample, limits: MultiwayLimits) -> tuple[np.ndarray, int]:
    """Each column's SCORE for these rows, and the winning column or NONE."""
    work = _grow_nodes(sample, replace(limits, max_depth=1))
    return work.scores, int(work.nodes["column"][0]) if work.nodes["n_children"][0] else NONE
