"""Growth limits hold together, under every kind of pruning and weighting."""

from math import ceil

import numpy as np
import polars as pl

from tests.properties.combinations import answers, combination, each_combination, trees_of

ROUNDING = 1e-9


@each_combination(cart=60, c45=20, id3=20, forest=20, auto=6)
def test_depth_and_leaves(learner, seed):
    case = combination(learner, seed)
    limits = {"max_depth": 2 + seed % 3}
    if learner not in ("c45", "id3"):
        limits["max_leaf_nodes"] = 3 + seed % 7
    for tree in trees_of(case.fit(**limits)):
        assert tree.get_depth() <= limits["max_depth"]
        assert tree.get_n_leaves() <= limits.get("max_leaf_nodes", np.inf)


def as_count(limit, n_rows):
    return limit if isinstance(limit, int) else ceil(limit * n_rows)


@each_combination(cart=100, forest=30)
def test_sizes_of_nodes(learner, seed):
    fitted = combination(learner, seed).fit()
    for tree in (member.tree_ for member in trees_of(fitted)):
        rows, weight, is_split = tree.n_node_samples, tree.weighted_n_node_samples, tree.children_left >= 0
        left, right = tree.children_left[is_split], tree.children_right[is_split]
        assert (rows[is_split] == rows[left] + rows[right]).all()
        assert (rows[is_split] >= as_count(fitted.min_samples_split, rows[0])).all()
        assert rows.min() >= as_count(fitted.min_samples_leaf, rows[0])
        if getattr(fitted, "cost_matrix", None) is None:  # With costs, the limit is on weights times costs.
            assert weight.min() >= fitted.min_weight_fraction_leaf * weight[0] * (1 - ROUNDING)


@each_combination(cart=60)
def test_training_rows_reach_the_leaves_that_counted_them(learner, seed):
    case = combination(learner, seed)
    fitted = case.fit(prune=None)
    ends = fitted.apply(case.X if case.weights is None else case.X.filter(case.weights > 0))
    is_leaf = fitted.tree_.children_left < 0
    assert (np.bincount(ends, minlength=len(is_leaf)) == fitted.tree_.n_node_samples * is_leaf).all()


@each_combination(c45=20, id3=20)
def test_two_branches_of_each_test_have_the_least_rows(learner, seed):
    case = combination(learner, seed)
    case.X, case.weights = case.X.fill_null(strategy="forward").fill_null(strategy="backward"), None
    fitted = case.fit(prune="pessimistic", min_samples_leaf=5, class_weight=None, ccp_alpha=0, cp=None)
    paths = fitted.decision_path(case.X).toarray().astype(bool)
    rows = paths.sum(axis=0)
    # Nodes are numbered breadth first, so a node's parent is the one before it on any path.
    parents = {node: np.flatnonzero(paths[paths[:, node].argmax(), :node])[-1] for node in np.flatnonzero(rows)[1:]}
    for parent in set(parents.values()):
        assert sum(rows[node] >= 5 for node in parents if parents[node] == parent) >= 2


@each_combination(cart=40, forest=15)
def test_monotonic_constraint(learner, seed):
    case, direction = combination(learner, seed), (1, -1)[seed % 2]
    settings = {"missing": "learn"} if learner == "cart" else {}
    if case.y.dtype != float:
        case.y = np.where(case.y == "no", "no", "yes")
        if getattr(case.estimator, "cost_matrix", None):
            settings["cost_matrix"] = [[0, 1], [3, 0]]
    fitted = case.fit(monotonic_cst={"number": direction}, **settings)
    rows, steps = case.new_rows[::5], np.linspace(-3, 4, 15)
    swept = pl.concat([rows.with_columns(number=pl.lit(step)) for step in steps])
    last_output = answers(fitted, swept).reshape(len(steps), len(rows), -1)[:, :, -1]
    assert (np.diff(last_output, axis=0) * direction >= -ROUNDING).all()
