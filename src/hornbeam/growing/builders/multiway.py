"""Growing a tree with one branch a level and fractional rows for missing values."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.growing.builders.assembly import midpoints, through_the_day
from hornbeam.growing.builders.workspace import make_problem, make_scratch, make_slots, plan_layout
from hornbeam.growing.limits import UNLIMITED, GrowthLimits
from hornbeam.growing.ordering.sorted_lists import fill_lists
from hornbeam.growing.ordering.totals import summarise_classes
from hornbeam.growing.records import ENTROPY, FOCUS, GROUP_BRANCH, NONE, SUMS, WEIGHT, Problem, Scratch, Slots
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.multiway_search import C45, C45_TOLERANCE, CONTEST, SCORE, choose_column, score_columns
from hornbeam.model.fractional_rows import BY_LEVEL, TURN, Hand, deal, make_hand, pass_turn
from hornbeam.model.multiway_nodes import KEYED, tree_from_keyed
from hornbeam.model.tree import Tree
from hornbeam.runtime.jit import kernel, longer
from hornbeam.runtime.threads import checkpoint

_CELLS_BETWEEN_CHECKPOINTS = 1 << 22
_MANY_LEVELS_PER_ROW = 0.3
_N_NODES, _DEPTH = range(2)


@dataclass(frozen=True, eq=False)
class MultiwayRules:
    method: int  # GAIN, GAIN_RATIO or C45
    min_weight: float
    max_depth: int = UNLIMITED
    n_classes: int = 1
    averaged: np.ndarray | None = None  # by column: whether C4.5 counts its gain in the average


def c45_rules(sample: Sample, min_weight: float, max_depth: int) -> MultiwayRules:
    """Columns with very many levels would raise the average gain, and stay out of it unless there are no others."""
    columns, many = sample.table.columns, _MANY_LEVELS_PER_ROW * sample.total_weight - C45_TOLERANCE
    has_many = columns["is_left_out"].copy()
    for column in ((columns["is_category"] | columns["is_boolean"]) & (columns["n_values"] >= many)).nonzero()[0]:
        seen = np.unique(sample.table.ranks[column][sample.rows])
        has_many[column] = np.count_nonzero(seen < columns["n_values"][column]) >= many
    n_classes = int(np.count_nonzero(np.bincount(sample.target[sample.rows])))
    return MultiwayRules(C45, min_weight, max_depth, n_classes, ~has_many | has_many.all())


class _Work(NamedTuple):
    contest: np.ndarray  # one CONTEST
    focus: np.ndarray  # one FOCUS
    total: np.ndarray
    scores: np.ndarray  # SCORE by column, for the node that was searched last
    counts: np.ndarray  # _N_NODES, and _DEPTH: the number of turns in use
    turns: np.ndarray  # TURN, from the root down
    nodes: np.ndarray  # KEYED
    class_weights: np.ndarray


@kernel
def _advance(problem: Problem, slots: Slots, scratch: Scratch, hand: Hand, work: _Work, budget: int) -> bool:
    """Grow until the tree is done, which returns True, or until room or the `budget` of rows runs out."""
    rules, contest, focus, counts = problem.rules[0], work.contest[0], work.focus[0], work.counts
    while budget > 0 and counts[_N_NODES] + len(scratch.level_keys) + 2 < len(work.nodes):
        current, key, focus.start, focus.n_rows = 0, 0, 0, len(slots.row)
        if counts[_N_NODES] == 0:
            counts[_N_NODES] = 1
            fill_lists(problem, slots, scratch.buckets, 0, len(problem.columns))
        elif counts[_DEPTH] == 0:
            return True
        else:
            turn = work.turns[counts[_DEPTH] - 1]
            if not pass_turn(hand, turn):
                counts[_DEPTH] -= 1
                continue
            current, key = work.nodes[turn.node].first_child + turn.branch, turn.key
            focus.start, focus.n_rows = turn.branch_start, turn.branch_end - turn.branch_start

        node, shares = work.nodes[current], work.class_weights[current]
        node.key, node.n_rows, node.n_children = key, focus.n_rows, 0
        renumbered = scratch.levels[GROUP_BRANCH]
        summarise_classes(rules, problem.labels, problem.n_log_n, slots, focus, work.total, shares, renumbered)
        weight, majority = work.total[WEIGHT], 0.0
        for k in range(len(shares)):
            shares[k] *= weight
            majority = max(majority, shares[k])
        budget -= focus.n_rows + 8
        is_pure = focus.cost == 0.0 or (contest.method == C45 and weight - majority < C45_TOLERANCE)
        if is_pure or weight < 1.99 * contest.min_weight or counts[_DEPTH] >= rules.max_depth:
            continue
        score_columns(problem, contest, slots, scratch, focus, work.total, work.scores)
        column = choose_column(contest, work.scores, focus.cost / weight)
        if column != NONE:
            turn, score = work.turns[counts[_DEPTH]], work.scores[column]
            deal(hand, turn, column, score.low_rank, focus.start, focus.start + focus.n_rows)
            turn.node, node.column, node.low_rank, node.high_rank = current, column, score.low_rank, score.high_rank
            node.first_child, node.n_children, node.missing_seen = counts[_N_NODES], turn.n_branches, turn.n_shared > 0
            counts[_N_NODES] += turn.n_branches
            counts[_DEPTH] += 1
    return False


def _grow_keyed(sample: Sample, rules: MultiwayRules) -> _Work:
    table = sample.table
    sample = replace(sample, weights=sample.weights_or_ones)
    engine_rules = GrowthLimits(ENTROPY, rules.max_depth)
    layout = plan_layout(sample, engine_rules, with_lists=False)
    problem, slots = make_problem(sample, engine_rules), make_slots(sample, engine_rules, layout)
    scratch = make_scratch(sample, engine_rules, layout)
    hand = make_hand(table.ranks, table.columns, slots.row, slots.weight)
    room = len(scratch.level_keys) + 256
    work = _Work(
        contest=np.array([(rules.method, rules.min_weight, rules.n_classes)], CONTEST),
        focus=np.zeros(1, FOCUS),
        total=np.empty(SUMS + sample.width),
        scores=np.zeros(len(table.columns), SCORE),
        counts=np.zeros(2, np.int64),
        turns=np.empty(room, TURN),
        nodes=np.zeros(room, KEYED),
        class_weights=np.empty((room, sample.width)),
    )
    work.scores["is_averaged"] = rules.averaged
    while not _advance(problem, slots, scratch, hand, work, _CELLS_BETWEEN_CHECKPOINTS // len(table.columns) + 1):
        checkpoint()
        if work.counts[_N_NODES] + room > len(work.nodes):
            grown = {name: longer(getattr(work, name), 2 * len(work.nodes)) for name in _Work._fields[-3:]}
            work = work._replace(**grown)
    return work


def thresholds_in(sample: Sample, column: int, low_rank: np.ndarray, high_rank: np.ndarray, method: int) -> np.ndarray:
    """Midpoints. C4.5 lowers each to the largest training value that does not exceed it."""
    table = sample.table
    values = table.values_by_rank(column)
    thresholds = midpoints(values[low_rank], values[high_rank])
    if method == C45:
        seen = values[np.bincount(table.ranks[column][sample.rows], minlength=len(values) + 1)[:-1] > 0]
        thresholds = seen[np.searchsorted(seen, thresholds, side="right") - 1] + 0.0
    if table.columns["is_days"][column]:
        return through_the_day(values[low_rank], thresholds, values[high_rank])
    return thresholds


def grow_multiway(sample: Sample, rules: MultiwayRules) -> Tree:
    """Grow a tree. It has a branch only for the levels that reach a node."""
    work = _grow_keyed(sample, rules)
    nodes = work.nodes[: work.counts[_N_NODES]]
    (tests,) = ((nodes["n_children"] > 0) & (nodes["low_rank"] != BY_LEVEL)).nonzero()
    columns = nodes["column"][tests]
    for column in np.unique(columns):
        same = tests[columns == column]
        ranks = nodes["low_rank"][same], nodes["high_rank"][same]
        nodes["threshold"][same] = thresholds_in(sample, column, *ranks, rules.method)
    return tree_from_keyed(nodes, work.class_weights)


def score_root(sample: Sample, rules: MultiwayRules) -> tuple[np.ndarray, int]:
    """Each column's SCORE for these rows, and the winning column or NONE."""
    work = _grow_keyed(sample, replace(rules, max_depth=1))
    return work.scores, int(work.nodes["column"][0]) if work.nodes["n_children"][0] else NONE
