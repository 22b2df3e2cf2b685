"""Why a split wins: every column's best test at one node, as the engine scores it."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from hornbeam.analysis.explaining.impurity import cost_of
from hornbeam.data.encoding import Columns
from hornbeam.data.ranking import RankedTable
from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import SettingError
from hornbeam.growing.builders.binary import grow_binary
from hornbeam.growing.builders.multiway import score_root, thresholds_in
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import NONE
from hornbeam.growing.sample import Sample
from hornbeam.growing.splitting.multiway_search import GAIN
from hornbeam.learners.catalog import settings_of
from hornbeam.learners.multiway import C45Settings, Id3Settings
from hornbeam.learners.training import Training
from hornbeam.model.conditions import Condition, Ways, conditions_of
from hornbeam.model.criteria import ENTROPY, GINI, SQUARED_ERROR
from hornbeam.model.fractional_rows import BY_LEVEL
from hornbeam.model.model import Model
from hornbeam.model.prediction.predictor import Predictor
from hornbeam.model.tree import SHARES, STOP, Tests, Tree
from hornbeam.pruning.subtrees import prune_to


@dataclass(frozen=True)
class ColumnSplits:
    """One column's tests. A column that cannot part the rows has none, and None for their amounts.

    With classes, `test` is the one of most information gain, with a branch for each level. Its amounts are over the
    rows that have a value, and its gains are scaled by their share. With a numeric target, it is CART's test.
    """

    column: str
    test: tuple[Condition, ...] = ()
    children_impurity: float | None = None  # the weighted mean of the branches' entropy, or of their variance
    gain: float | None = None  # the fall in that impurity
    split_information: float | None = None
    gain_ratio: float | None = None
    gini_gain: float | None = None
    sse_gain: float | None = None
    c45_ratio: float | None = None  # the ratio that C4.5 sees, after its limits and its charge for thresholds
    cart_test: tuple[Condition, ...] = ()  # the best of two branches, missing values included
    cart_gain: float | None = None  # its fall in Gini or variance


@dataclass(frozen=True)
class NodeSplits:
    n_rows: int
    weight: float
    impurities: dict[str, float]  # "entropy" and "gini", or "variance" and "sse"
    columns: tuple[ColumnSplits, ...]  # all but identifiers
    winners: dict[str, str | None]  # the column that each algorithm picks by default, and that "tree" has here


def compare_splits(training: Training, model: Model | None = None, node: int = 0) -> NodeSplits:
    """At the root; or at a `node` of a single tree, given a table that was prepared with the model's schema."""
    whole = (Id3Settings() if model is None else settings_of(model)).sample(training, training.all_rows())
    sample = whole if model is None else whole.scaled(_shares_reaching(model, node, training)[whole.rows])
    if not len(sample.rows):
        raise SettingError(f"None of these rows reaches node {node}.")
    names = training.schema.names
    positions = [at for at, column in enumerate(training.schema.columns) if column.kind is not Kind.IDENTIFIER]
    stump_rules = GrowthLimits(SQUARED_ERROR if training.classes is None else GINI, max_depth=1)
    stump = grow_binary(sample, stump_rules)
    columns = [_cart_split(training, sample, position, stump_rules) for position in positions]
    weight, impurity = float(stump.weight[0]), float(stump.impurity[0])
    winners = {}

    if training.classes is None:
        impurities = {"variance": impurity, "sse": impurity * weight}
        columns = [_as_own_test(column, impurity, weight) for column in columns]
    else:
        impurities = {"entropy": cost_of(stump.value[0], ENTROPY), "gini": impurity}
        scores, winners["id3"] = score_root(sample, Id3Settings().limits(whole))
        c45_whole, c45_sample = (part.scaled(np.full(len(part.rows), 1 / whole.row_weight)) for part in (whole, sample))
        c45_scores, winners["c45"] = score_root(c45_sample, C45Settings().limits(c45_whole))
        columns = [
            _with_class_scores(column, training, sample, position, scores[position], c45_scores[position])
            for column, position in zip(columns, positions, strict=True)
        ]
    winners["cart"] = int(stump.tests.column[0])
    if model is not None:
        winners["tree"] = int(model.trees[0].tests.column[node])
    named = {algorithm: None if position == NONE else names[position] for algorithm, position in winners.items()}
    return NodeSplits(len(sample.rows), weight, impurities, tuple(columns), named)


def arrivals(tree: Tree, node: int, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """How much of each row reaches a node, and the branch that it takes there; -1 if it takes no single one."""
    numbers = np.arange(tree.n_nodes)
    is_child = tree.parent == node
    # The tree is made to predict both: 1 for arriving, and the number of the branch counted from 1.
    marks = np.column_stack((is_child | (numbers == node), is_child * (numbers - tree.first_child[node] + 1)))
    missing = np.where((numbers == node) & (tree.missing == SHARES), STOP, tree.missing).astype(np.int32)
    marked = replace(tree, value=marks.astype(float), missing=missing, counts=None, moments=None)
    path = [node, *(ancestor for ancestor, _ in tree.path_to(node))]
    shares, branches = Predictor([prune_to(marked, np.isin(numbers, path))]).values(columns).T
    return shares, np.rint(branches / np.where(shares > 0, shares, 1)).astype(np.int64) - 1


def stump_test(schema: Schema, stump: Tree, position: int) -> tuple[Condition, ...]:
    """The test at the root of a tree of two-way splits, as one of the column at `position`."""
    ways = Ways(2, int(stump.missing[0])) if stump.missing_seen[0] else Ways()
    return conditions_of(schema, stump.tests._replace(column=np.array([position])), 0, ways)


def multiway_test(schema: Schema, sample: Sample, position: int, score: np.void) -> tuple[Condition, ...]:
    """The test that a column's score from `score_root` stands for."""
    if score["low_rank"] == BY_LEVEL:
        levels = np.unique(sample.table.ranks[position][sample.rows])
        levels = levels[levels < sample.table.columns["n_values"][position]]
        threshold, n_branches = np.array([np.nan]), len(levels)
    else:
        levels, n_branches = np.empty(0, int), 2
        threshold = thresholds_in(sample, position, np.array([score["low_rank"]]), np.array([score["high_rank"]]), GAIN)
    tests = Tests(np.array([position]), threshold, np.array([0, len(levels)]), levels, np.arange(len(levels)))
    return conditions_of(schema, tests, 0, Ways(n_branches))


def _shares_reaching(model: Model, node: int, training: Training) -> np.ndarray:
    if len(model.trees) > 1:
        raise SettingError("A node belongs to one tree. Of a forest, give one of its estimators_.")
    tree = model.trees[0]
    if not isinstance(node, Integral) or not 0 <= node < tree.n_nodes:
        raise SettingError(f"node must be a whole number from 0 to {tree.n_nodes - 1}, not {node!r}.")
    return arrivals(tree, node, training.table.values)[0]


def _cart_split(training: Training, sample: Sample, position: int, rules: GrowthLimits) -> ColumnSplits:
    table, only = sample.table, slice(position, position + 1)
    stump = grow_binary(
        replace(sample, table=RankedTable([table.values[position]], table.ranks[only], table.columns[only])), rules
    )
    splits = ColumnSplits(training.schema.names[position])
    if not stump.n_children[0]:
        return splits
    test = stump_test(training.schema, stump, position)
    return replace(splits, cart_test=test, cart_gain=float(stump.drop_in(stump.cost)[0]))


def _as_own_test(column: ColumnSplits, variance: float, weight: float) -> ColumnSplits:
    if column.cart_gain is None:
        return column
    gain = column.cart_gain
    return replace(column, test=column.cart_test, children_impurity=variance - gain, gain=gain, sse_gain=gain * weight)


def _with_class_scores(
    column: ColumnSplits, training: Training, sample: Sample, position: int, score: np.void, c45_score: np.void
) -> ColumnSplits:
    if not score["is_valid"]:
        return column
    ranks = sample.table.ranks[position][sample.rows]
    known = ranks < sample.table.columns["n_values"][position]
    test = multiway_test(training.schema, sample, position, score)
    if score["low_rank"] == BY_LEVEL:
        branches = np.unique(ranks[known], return_inverse=True)[1]
    else:
        branches = ranks[known] > score["low_rank"]
    cells = branches * sample.width + sample.target[sample.rows[known]]
    totals = np.bincount(cells, sample.weights_or_ones[known], len(test) * sample.width).reshape(len(test), -1)
    gini_gain = cost_of(totals.sum(axis=0), GINI) - sum(cost_of(branch, GINI) for branch in totals)
    c45_gain = c45_score["gain"] - c45_score["penalty"]
    return replace(
        column,
        test=test,
        children_impurity=sum(cost_of(branch, ENTROPY) for branch in totals) / float(totals.sum()),
        gain=float(score["gain"]),
        split_information=float(score["information"]),
        gain_ratio=_ratio(score["gain"], score["information"]),
        gini_gain=max(gini_gain, 0.0) / sample.total_weight,
        c45_ratio=_ratio(c45_gain, c45_score["information"]) if c45_score["is_valid"] else None,
    )


def _ratio(gain: float, information: float) -> float | None:
    """None where very uneven weights round the split information to 0."""
    return float(gain / information) if information > 0 else None
