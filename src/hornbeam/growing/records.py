"""The data that the growing kernels share.

A tree's training rows sit in *slots*, and each node owns a range of them. Splitting a node renumbers its slots, so
whatever a small node reads lies close together, and threads on different nodes never touch the same memory.

*Totals* describe a set of rows: their count, their weight, then a sum for each class or output.
A *cost* is weight times impurity, and a *gain* is the cost that a split removes.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.ranking import SparseRanks
from hornbeam.model.criteria import ABSOLUTE_ERROR, ENTROPY, GINI, POISSON, ROWS, SQUARED_ERROR, SUMS, WEIGHT  # noqa: F401

# One element of an array of the record types below. Kernels read and write its fields as attributes.
Record = Any

NO_GAIN = -1e300
NONE = -1

RULES = np.dtype(
    [
        ("criterion", np.int64),
        ("max_depth", np.int64),
        ("min_rows_split", np.int64),
        ("min_rows_leaf", np.int64),
        ("min_weight_leaf", np.float64),
        ("min_gain", np.float64),
        ("min_cost", np.float64),  # a node that costs less would be pruned, so it is not split
        ("min_errors", np.float64),  # likewise for the weight outside its largest class
        ("max_leaves", np.int64),  # 0 for no limit; otherwise the best split anywhere is made first
        ("columns_drawn", np.int64),  # 0 to search every column, in order
        ("level_penalty", np.float64),
        ("by_ratio", np.bool_),  # columns compete on gain over split information
        ("known_only", np.bool_),  # rows that lack a value stay out of its gain, and follow surrogates
        ("all_surrogates", np.bool_),  # also at nodes where no row lacks the value
        ("random_cuts", np.bool_),
        ("n_targets", np.int64),  # of classes: a row's vector holds the class shares of each, divided by this
        ("weighted", np.bool_),
        ("bounded", np.bool_),  # some column has a direction
    ],
    align=True,
)

CUT = np.dtype(
    [
        ("column", np.int64),  # NONE until a split is found
        ("score", np.float64),  # what columns compete on
        ("gain", np.float64),
        ("left_weight", np.float64),
        ("low_rank", np.int64),  # the ranks on both sides of a threshold
        ("high_rank", np.int64),
        ("missing_branch", np.int64),  # NONE if no row decided it
        ("n_levels", np.int64),  # 0 for a threshold
        ("missing_seen", np.bool_),
        # The terms of the search for it:
        ("bar", np.float64),  # the gain to beat, tolerance included
        ("tolerance", np.float64),
        ("min_rows", np.int64),
        ("min_weight", np.float64),
        ("criterion", np.int64),
        ("width", np.int64),  # the length of a row of totals
        ("direction", np.float64),  # 1 if answers must rise with the column, -1 if they must fall, else 0
        ("lower", np.float64),  # bounds on both sides' answers, in the terms of the totals
        ("upper", np.float64),
        ("bounded", np.bool_),
        ("weighted", np.bool_),
        ("has_vectors", np.bool_),
    ],
    align=True,
)

NODE = np.dtype(
    [
        ("weight", np.float64),
        ("impurity", np.float64),
        ("gain", np.float64),
        ("seed", np.uint64),
        ("lower", np.float64),  # monotonic bounds on its answer: a number, or the second class's share
        ("upper", np.float64),
        ("level_start", np.int64),
        ("start", np.int32),
        ("n_rows", np.int32),
        ("depth", np.int32),
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("column", np.int32),
        ("low", np.int32),  # the ranks beside the threshold; once the node is split, rows that hold them
        ("high", np.int32),  # NONE, once split, if the test parts known values from missing ones
        ("n_levels", np.int32),
        ("missing_branch", np.int8),
        ("missing_seen", np.bool_),
        ("n_surrogates", np.int8),  # they follow the two children
        ("flipped", np.bool_),  # for a surrogate, whose weight is its agreement and whose gain is that adjusted
    ],
    align=True,
)

# The node that is being searched. Only its own classes have totals, so deep nodes have short ones.
FOCUS = np.dtype(
    [
        ("start", np.int64),
        ("n_rows", np.int64),
        ("seed", np.uint64),
        ("width", np.int64),
        ("cost", np.float64),
        ("cost_unit", np.float64),  # targets are scaled to the node's range; this undoes it for a cost
        ("scale", np.float64),
        ("first", np.float64),  # a single target's mean in two parts, since their sum would be rounded
        ("mean_from_first", np.float64),
        ("lower", np.float64),  # the node's bounds, in the terms of the totals
        ("upper", np.float64),
        ("node", np.int64),
        ("page", np.int64),  # its totals in the Ledger, or NONE
    ],
    align=True,
)

PROGRESS = np.dtype(
    [(name, np.int64) for name in ("n_nodes", "n_levels", "n_waiting", "n_candidates", "n_leaves", "n_surrogates")],
    align=True,
)


class Problem(NamedTuple):
    """What is learnt from, by table row. Rows carry a class code or a vector, and the other is empty."""

    ranks: np.ndarray  # uint32 (columns, rows)
    columns: np.ndarray  # COLUMN_RECORD
    labels: np.ndarray  # int32
    vectors: np.ndarray  # float64 (rows, outputs)
    n_log_n: np.ndarray  # float64: n * log2(n) for the first whole numbers
    rules: np.ndarray  # one RULES
    directions: np.ndarray  # float64 by column, if the rules are bounded
    sparse: SparseRanks


class Slots(NamedTuple):
    """One tree's rows, by slot."""

    row: np.ndarray  # uint32
    weight: np.ndarray  # float64; empty if every weight is 1
    label: np.ndarray  # uint16: the class, numbered within the node
    moment: np.ndarray  # float64 (slots * outputs): weight times the target; centred for squared error
    mark: np.ndarray  # uint8: the branch that a split gives the row
    moved: np.ndarray  # uint32: the slot that it sends this one to
    lists: np.ndarray  # int64 (listed columns, slots): entries of rank and slot, sorted within each node
    slot_of: np.ndarray  # int64 by table row, or NONE; empty unless the table is sparse
    list_of: np.ndarray  # int64 by column: its list, or NONE
    bytes: np.ndarray  # uint8 (copied columns, table rows): ranks
    bytes_of: np.ndarray  # int64 by column: its copy, or NONE


class Scratch(NamedTuple):
    """One thread's buffers."""

    entries: np.ndarray  # int64 by slot
    spare: np.ndarray  # int64 by slot
    buckets: np.ndarray  # uint32, for sorting
    groups: np.ndarray  # float64: totals for each rank, end to end
    sides: np.ndarray  # float64: rows of totals named by the constants below
    levels: np.ndarray  # int64: rows named by the constants below, one entry for each group or column
    level_keys: np.ndarray  # float64 by group
    cuts: np.ndarray  # CUT: BEST, then CURRENT
    constant_in: np.ndarray  # int64 (columns, 2): a range of slots in which the column has one value


LEFT, TRIAL, KNOWN, ABSENT = range(N_SIDES := 4)
GROUP_RANK, GROUP_ORDER, GROUP_BRANCH, BEST_LEVELS, COLUMN_ORDER, COLUMN_SWAPS = range(N_LEVEL_ROWS := 6)
BEST, CURRENT = range(2)


OWNER = np.dtype(
    [
        ("node", np.int64),  # whose totals a page holds; NONE if it is free
        ("pivot", np.float64),  # what targets are measured from
        ("cost", np.float64),  # of the node at which the page was started
    ],
    align=True,
)


class Ledger(NamedTuple):
    """Whole nodes' totals by rank, with a sum for every class of the problem."""

    pages: np.ndarray  # float64 (pages, cells); none if there is no ledger
    start: np.ndarray  # int64 by column: its first cell, or NONE
    start_by_copy: np.ndarray  # the same by byte copy, and then that of a spare place
    owners: np.ndarray  # OWNER by page
    reading: np.ndarray  # float64 (2, totals): for each of the focus's sums, its SOURCE and SHIFT for a unit of weight
    min_rows: int  # of a node that repays a page


SOURCE, SHIFT = range(2)


class Store(NamedTuple):
    """The nodes that one thread has made, and those that wait."""

    nodes: np.ndarray  # NODE
    values: np.ndarray  # float64 (nodes, classes or outputs)
    levels: np.ndarray  # int64: entries of level and branch
    queues: np.ndarray  # int64 (2, nodes): WAITING, a stack of nodes to search; CANDIDATES, a heap to split
    progress: np.ndarray  # one PROGRESS
    focus: np.ndarray  # one FOCUS
    total: np.ndarray  # float64: the focus's totals


WAITING, CANDIDATES = range(2)
