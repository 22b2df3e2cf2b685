import math
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.data.schema import Column, Kind
from hornbeam.errors import SettingError
from hornbeam.model.conditions import IsMissing, LevelSet
from hornbeam.model.view import TreeView
from tests.random_trees import DAY, build_model, chain, leaf, mean_leaf, models, split


def meets(condition, value):
    """Whether a value, as users write it, meets the condition as users read it."""
    if isinstance(condition, LevelSet):
        return value in condition.levels
    if isinstance(condition, IsMissing):
        return not condition.is_missing
    column, bound = condition.column, condition.bound
    if column.kind is Kind.ORDERED:
        value, bound = column.levels.index(value), column.levels.index(bound)
    return (value > bound) == condition.is_above


def encoded_values(column, threshold):
    if column.kind is Kind.DATE:
        step = 1 if column.has_time else DAY
        return [(int(min(threshold, 2**52) // step) + offset) * step for offset in (-1, 0, 1)]
    if column.kind is Kind.NUMBER:
        return [math.nextafter(threshold, -math.inf), threshold, math.nextafter(threshold, math.inf)]
    return range(len(column.levels) or 2)


def decoded(column, code):
    if column.kind is Kind.DATE:
        return column.datetime_at(code) if column.has_time else date(1970, 1, 1) + timedelta(code // DAY)
    return column.levels[code] if column.levels else code


def assert_same_routes(conditions, tests, index, flipped=False):
    column, threshold = conditions[0].column, tests.threshold[index]
    span = slice(tests.level_start[index], tests.level_start[index + 1])
    listed = dict(zip(tests.levels[span], tests.level_branch[span], strict=True))
    assert conditions[0].position == tests.column[index]
    for code in encoded_values(column, threshold):
        branch = listed.get(code) if np.isnan(threshold) else int(code > threshold)
        value = decoded(column, code)
        met = [at for at, condition in enumerate(conditions) if meets(condition, value)]
        assert met == ([] if branch is None else [branch ^ flipped])


@given(models(max_trees=1))
def test_conditions_send_values_where_the_arrays_do(model):
    tree = model.trees[0]
    for node in (visit.node for visit in TreeView(model).walk() if visit.node.branches):
        conditions = [branch.condition for branch in node.branches]
        assert_same_routes(conditions, tree.tests, node.index)
        for at, condition in enumerate(conditions):
            assert condition.missing == (tree.missing[node.index] == at)
            assert getattr(condition, "unlisted", False) == (tree.unlisted[node.index] == at)
        for rank, surrogate in enumerate(node.surrogates):
            at = tree.surrogates.start[node.index] + rank
            assert_same_routes(surrogate.conditions, tree.surrogates.tests, at, tree.surrogates.flipped[at])


@given(models(max_trees=1), st.none() | st.integers(0, 3), st.none() | st.integers(1, 9))
def test_a_folded_walk_keeps_its_limits_and_accounts_for_every_leaf(model, max_depth, max_leaves):
    view = TreeView(model)
    visits = list(view.walk(max_depth=max_depth, max_leaves=max_leaves))
    ends = [visit.node.index for visit in visits if visit.folded or not visit.node.branches]
    assert sum(map(view.count_leaves, ends)) == view.tree.n_leaves
    assert len(ends) <= (max_leaves or math.inf)
    assert max_depth is None or max(visit.depth for visit in visits) <= max_depth
    for visit in visits[1:]:
        assert visit.depth == view.tree.node_depth[visit.node.index]
        assert visit.parent.branches[visit.branch].child == visit.node.index


def test_the_heaviest_node_opens_first():
    light, heavy = (split(0, 1, leaf(rows, 0), leaf(0, rows)) for rows in (1, 5))
    visits = TreeView(build_model(split(0, 0, light, heavy))).walk(max_leaves=3)
    assert [(v.node.index, v.folded) for v in visits] == [(0, 0), (1, 1), (2, 0), (5, 0), (6, 0)]


def test_a_subtree_of_a_deep_tree():
    view = TreeView(build_model(chain(1500)))
    assert max(visit.depth for visit in view.walk(2)) == 1499
    assert view.count_leaves(2) == 1500


def test_answers():
    costly = build_model(leaf(3, 1), costs=np.array([[0.0, 1], [9, 0]]))
    assert TreeView(costly).node(0).answer == "yes"
    node = TreeView(build_model(mean_leaf(2.5, 7, variance=9), classes=None)).node(0)
    assert (node.answer, node.spread, node.rows, node.choice) == (2.5, 3, 7, None)


@pytest.mark.parametrize(("has_time", "bound"), [(False, date(1969, 12, 31)), (True, datetime(1969, 12, 31, 12))])
def test_dates_before_1970_round_down(has_time, bound):
    columns = [Column("day", Kind.DATE, has_time=has_time)]
    view = TreeView(build_model(split(0, -DAY / 2 + 0.5, leaf(1, 0), leaf(0, 1)), columns=columns))
    assert view.node(0).branches[0].condition.bound == bound


@pytest.mark.parametrize("tree", [-1, 1, 0.0, None])
def test_a_tree_that_is_not_there(tree):
    with pytest.raises(SettingError, match="from 0 to 0"):
        TreeView(build_model(leaf(1, 1)), tree)
