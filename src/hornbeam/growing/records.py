"""The data that the growth kernels share. docs/engine.md explains how they work together.

A tree's training rows sit in *slots*, and each node owns a range of them. Splitting a node renumbers its slots, so
whatever a small node reads lies close together, and threads on different nodes never touch the same memory.

An *entry* is a 64-bit integer with a rank in its upper half and a slot in its lower half, so that sorting entries
sorts rows. A *histogram* holds the totals of some *bins* end to end, where a bin is the rows of one rank.
model/criteria.py defines *totals*, *cost* and *gain*.

Members that may be None are the parts that few fits need. Numba compiles no code for a part that is None.
"""

from typing import Any, NamedTuple

import numpy as np

# One element of an array of the record types below. Kernels read and write its fields as attributes.
Record = Any

NO_GAIN = -1e300
NONE = -1

# `GrowthLimits` explains the fields that it shares with this record.
LIMITS = np.dtype(
    [
        ("criterion", np.int64),
        ("max_depth", np.int64),
        ("min_rows_split", np.int64),
        ("min_rows_leaf", np.int64),
        ("min_weight_leaf", np.float64),
        ("min_gain", np.float64),
        ("min_cost", np.float64),
        ("min_errors", np.float64),
        ("max_leaves", np.int64),
        ("columns_drawn", np.int64),
        ("redraws_constants", np.bool_),
        ("by_ratio", np.bool_),
        ("known_only", np.bool_),
        ("all_surrogates", np.bool_),
        ("random_splits", np.bool_),
        # From the criterion's row:
        ("classifies", np.bool_),
        ("is_centred", np.bool_),
        ("uses_medians", np.bool_),
        ("degree", np.int64),
        # From the sample:
        ("n_targets", np.int64),
        ("weighted", np.bool_),
    ],
    align=True,
)

# What a search is asked: which rows to split, how to score a split, and which splits are allowed.
TERMS = np.dtype(
    [
        ("start", np.int64),  # the first slot
        ("n_rows", np.int64),
        ("criterion", np.int64),
        ("width", np.int64),  # the length of one set of totals
        ("tolerance", np.float64),  # gains closer than this are equal
        ("min_rows", np.int64),  # on each side
        ("min_weight", np.float64),
        ("direction", np.float64),  # 1 if answers must rise with the column, -1 if they must fall, else 0
        ("lower", np.float64),  # bounds on both sides' answers under a direction, on the scale of the totals
        ("upper", np.float64),
        ("classifies", np.bool_),
        ("weighted", np.bool_),
        ("has_vectors", np.bool_),  # rows carry moments of a vector, and no label
    ],
    align=True,
)


class ColumnSplit(NamedTuple):
    """The best split of one column."""

    gain: float  # NO_GAIN if no split beat the gain to beat
    left_weight: float
    low_rank: int  # the highest rank that goes left
    high_rank: int  # unless the threshold is random, no row has a rank between these two
    missing_branch: int  # NONE if no row decided it
    n_levels: int  # 0 for a threshold


class Split(NamedTuple):
    """The best split of a node. A category's levels and their branches are in `Scratch.best_levels`."""

    column: int  # NONE if there is no split
    score: float  # what columns compete on: the gain less any penalty, or the gain ratio
    missing_seen: bool
    within: ColumnSplit


NO_COLUMN_SPLIT = ColumnSplit(NO_GAIN, 0.0, NONE, NONE, NONE, 0)
NO_SPLIT = Split(NONE, NO_GAIN, False, NO_COLUMN_SPLIT)

_TEST_FIELDS = [
    ("level_start", np.int64),  # in Store.levels
    ("n_levels", np.int32),  # 0 for a threshold
    ("column", np.int32),
    ("low_rank", np.int32),  # the highest rank that goes left
    ("low_row", np.int32),  # table rows that hold the values on both sides of the threshold
    ("high_row", np.int32),  # NONE if the test only asks whether the value is missing
    ("missing_branch", np.int8),  # NONE if no row decided it
    ("missing_seen", np.bool_),
]

NODE = np.dtype(
    [
        ("weight", np.float64),
        ("impurity", np.float64),
        ("gain", np.float64),
        ("seed", np.uint64),
        ("lower", np.float64),  # monotonic bounds on its answer: a number, or the second class's share
        ("upper", np.float64),
        *_TEST_FIELDS,
        ("n_children", np.int8),
        ("n_surrogates", np.int8),
        ("first_child", np.int32),
        ("first_surrogate", np.int32),
        ("start", np.int32),  # the first slot
        ("n_rows", np.int32),
        ("depth", np.int32),
    ],
    align=True,
)

# model/tree.py's `Surrogates` explains the last three.
SURROGATE = np.dtype(
    [*_TEST_FIELDS, ("flipped", np.bool_), ("agreement", np.float64), ("adjusted", np.float64)], align=True
)

# The active node is the one being searched. Only its own classes have totals, so deep nodes have short ones.
ACTIVE = np.dtype(
    [
        ("start", np.int64),
        ("n_rows", np.int64),
        ("seed", np.uint64),
        ("width", np.int64),
        ("cost", np.float64),
        ("scale", np.float64),  # what numeric targets are multiplied by, so that the node's range is about 1
        ("cost_unit", np.float64),  # what undoes that for a cost
        ("pivot", np.float64),  # a single target is measured from the sum of these two, which would be rounded
        ("centre_from_pivot", np.float64),
        ("lower", np.float64),  # the node's bounds, on the scale of the totals
        ("upper", np.float64),
    ],
    align=True,
)

_COUNTS = "n_nodes", "n_levels", "n_surrogates", "n_waiting", "n_candidates", "n_leaves"
PROGRESS = np.dtype([(name, np.int64) for name in _COUNTS], align=True)

SLOT_RANGE = np.dtype([("start", np.int64), ("end", np.int64)], align=True)


def one_record(dtype: np.dtype, **fields: object) -> np.ndarray:
    """An array of one record, which is how a kernel takes a record that it may change. Other fields are 0."""
    return np.array([tuple([fields.get(name, 0) for name in dtype.names or ()])], dtype)


class Problem(NamedTuple):
    """What is learnt from, by table row. Rows carry a class code or a vector, and the other array is empty."""

    ranks: np.ndarray  # uint32 (columns, rows)
    columns: np.ndarray  # COLUMN_RECORD
    labels: np.ndarray  # int32
    vectors: np.ndarray  # float64 (rows, outputs)
    n_log_n: np.ndarray  # float64: n * log2(n) for the first whole numbers
    limits: np.ndarray  # one LIMITS
    level_penalties: np.ndarray  # float64 by column, or empty
    directions: Any  # float64 by column, or None


class Slots(NamedTuple):
    """One tree's rows, by slot."""

    row: np.ndarray  # uint32
    weight: np.ndarray  # float64; empty if every weight is 1
    label: np.ndarray  # uint16: the class that the current search tells apart, numbered within the node
    moment: np.ndarray  # float64 (slots * outputs): weight times the scaled target, centred if the criterion is
    branch: np.ndarray  # uint8: where a split sends the row
    new_slot: np.ndarray  # uint32: where the row sits after the split
    lists: np.ndarray  # int64 (listed columns, slots): entries, sorted within each node
    list_of: np.ndarray  # int64 by column: its list, or NONE
    bytes: np.ndarray  # uint8 (copied columns, table rows): ranks
    bytes_of: np.ndarray  # int64 by column: its copy, or NONE
    sparse: Any  # SparseSlots, or None


class Scratch(NamedTuple):
    """One thread's buffers."""

    terms: np.ndarray  # one TERMS
    entries: np.ndarray  # int64: the node's rows in a column that has no list
    spare: np.ndarray  # int64: for use within one routine; it carries nothing from one to the next
    buckets: np.ndarray  # uint32, for sorting
    histogram: np.ndarray  # float64: that of the column being searched
    bin_ranks: np.ndarray  # int64: the rank of each of its bins
    bin_order: np.ndarray  # int64: its bins, in the order in which they are scanned
    left: np.ndarray  # float64 totals: of the left side during a scan
    trial: np.ndarray  # of a left side that a scan may not keep
    known: np.ndarray  # of the rows that have a value in the column
    missing: np.ndarray  # of those that lack one
    best_levels: np.ndarray  # int64: the best split's levels, each in the upper half above its branch
    constant_in: np.ndarray  # SLOT_RANGE by column: slots in which the column is known to have one value
    subsets: Any  # SubsetBuffers
    medians: Any  # Medians, or None
    sparse_bounds: Any  # SparseBounds, or None


class Store(NamedTuple):
    """The nodes that one thread has made, and those that wait."""

    nodes: np.ndarray  # NODE
    values: np.ndarray  # float64 (nodes, classes or outputs)
    levels: np.ndarray  # int64: as in Scratch.best_levels
    levels_a_split: int  # the room that one split may need there
    surrogates: Any  # SURROGATE, or None
    waiting: np.ndarray  # int64: a stack of the nodes to search
    candidates: np.ndarray  # int64: under a limit on leaves, a heap of the nodes to split
    progress: np.ndarray  # one PROGRESS
    active: np.ndarray  # one ACTIVE
    total: np.ndarray  # float64: the active node's totals
