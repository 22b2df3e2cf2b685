from itertools import count

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import C45Classifier, ID3Classifier
from hornbeam.growing.builders import multiway
from hornbeam.model import fractional_rows, multiway_nodes
from hornbeam.model.validation import validate_model
from hornbeam.pruning import raising
from hornbeam.runtime import jit
from tests import naive


def shares_by_node(tree, matrix):
    """How much of each training row is at each node, by the rule that a row without a value is shared out."""
    shares = np.zeros((tree.n_nodes, len(matrix)))
    shares[0] = 1
    for node in np.flatnonzero(tree.n_children):
        values, span = matrix[:, tree.tests.column[node]], slice(*tree.tests.level_start[node : node + 2])
        sides = [values == level for level in tree.tests.levels[span]]
        sides = sides or [values <= tree.tests.threshold[node], values > tree.tests.threshold[node]]
        known = np.array([shares[node] @ side for side in sides])
        for branch, side in enumerate(sides):
            shares[tree.first_child[node] + branch] = shares[node] * (
                side + np.isnan(values) * known[branch] / known.sum()
            )
    return shares


def table_with_gaps(seed, n_rows=150):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, n_rows, 5, missing=0.3)
    return frame, matrix, kinds, naive.random_target(random, matrix, 3)


@pytest.mark.parametrize("estimator", [ID3Classifier(), C45Classifier(), C45Classifier(confidence=0.05)], ids=repr)
@given(seed=st.integers(0, 10**6))
def test_every_node_holds_the_rows_that_reach_it(estimator, seed):
    frame, _, _, y = table_with_gaps(seed)
    model = estimator.fit(frame, y).model_
    validate_model(model)
    columns = np.column_stack(model.encode(frame)).astype(float)
    tree = model.trees[0]
    shares = shares_by_node(tree, columns)
    np.testing.assert_allclose(tree.value * tree.weight[:, None], shares @ np.eye(3)[y], atol=1e-9)
    np.testing.assert_array_equal(tree.n_rows, np.count_nonzero(shares, axis=1))
    leaves = tree.n_children == 0
    np.testing.assert_allclose(estimator.predict_proba(frame), shares[leaves].T @ tree.value[leaves], atol=1e-9)


@given(seed=st.integers(0, 10**6), criterion=st.sampled_from(["gain", "gain_ratio"]))
def test_id3_takes_the_best_column(seed, criterion):
    frame, matrix, kinds, y = table_with_gaps(seed, 60)
    merits = []
    for values, is_category in zip(matrix.T, kinds, strict=True):
        known, distinct = ~np.isnan(values), np.unique(values[~np.isnan(values)])
        tests = [np.searchsorted(distinct, values[known])] if is_category else [values[known] > cut for cut in distinct]
        costs = [
            sum(naive.cost(y[known][test == side], np.ones(np.sum(test == side)), "entropy") for side in set(test))
            for test in tests
        ]
        best = tests[np.argmax(np.array(costs) <= min(costs) + 1e-9)]
        gain = naive.cost(y[known], np.ones(known.sum()), "entropy") - min(costs)
        information = naive.cost(np.append(best + 1, np.zeros((~known).sum(), int)), np.ones(60), "entropy")
        merits.append(gain if criterion == "gain" else gain / max(information, 1e-9))
    root = ID3Classifier(criterion=criterion, max_depth=1).fit(frame, y).model_.trees[0].tests.column[0]
    assert merits[root] == pytest.approx(max(merits))


@given(seed=st.integers(0, 10**6))
def test_c45_reads_weights_as_repeats_and_scales_small_ones_up(seed):
    frame, _, _, y = table_with_gaps(seed, 80)
    repeats = np.random.default_rng(seed).integers(0, 4, 80)
    rows = np.repeat(np.arange(80), repeats)
    repeated = C45Classifier().fit(frame[rows], y[rows]).predict_proba(frame)
    np.testing.assert_allclose(C45Classifier().fit(frame, y, repeats).predict_proba(frame), repeated, atol=1e-9)
    plain, normalised = (C45Classifier().fit(frame, y, weight).predict_proba(frame) for weight in (None, 1 / 80))
    np.testing.assert_allclose(normalised, plain, atol=1e-9)


def test_an_empty_branch_and_an_unseen_level_answer_as_their_parent(monkeypatch):
    frame = pl.DataFrame({"a": list("xxxyyyyy"), "b": list("ppqpqqrr")})
    y = [0, 0, 1, 2, 2, 2, 2, 2]
    new = pl.DataFrame({"a": ["x", "x"], "b": ["r", "never"]})
    full = ID3Classifier().fit(frame, y)
    monkeypatch.setattr(multiway_nodes, "MAX_EMPTY_BRANCHES", 0)
    lean = ID3Classifier().fit(frame, y)
    assert (full.get_n_leaves(), lean.get_n_leaves()) == (4, 3)
    for fitted in (full, lean):
        np.testing.assert_allclose(fitted.predict_proba(new), [[2 / 3, 1 / 3, 0]] * 2)


@pytest.mark.parametrize(
    ("estimator", "rows_a_level", "columns"),
    [
        (ID3Classifier(min_samples_leaf=2), 2, ["level", "noise"]),
        (ID3Classifier(), 5, ["level"]),
        (C45Classifier(), 5, ["level"]),
    ],
    ids=["too light", "no column left", "pruning"],
)
def test_leaves_do_not_each_visit_the_rows_that_lack_the_value(estimator, rows_a_level, columns, monkeypatch):
    """The kernels run as Python, so that their visits to slots can be counted."""
    n_levels = 200
    levels = np.arange(n_levels * rows_a_level) % n_levels
    names = [f"level {level}" for level in levels] + [None] * (len(levels) // 2)
    y = np.append(levels, np.arange(len(levels) // 2)) % 2
    frame = pl.DataFrame({"level": names, "noise": np.arange(len(y)) % 3}, {"level": pl.Categorical, "noise": int})
    for module in (multiway, raising):
        monkeypatch.setattr(module, "_advance", jit._interpreted(getattr(module._advance, "py_func", module._advance)))
    visits = count()
    monkeypatch.setattr(fractional_rows, "at", lambda slot: (next(visits), int(slot))[1])
    assert estimator.fit(frame[columns], y).get_n_leaves() == n_levels
    assert len(y) < next(visits) < 20 * len(y)


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("seed", range(5))
def test_under_balanced_weights_a_row_without_values_takes_the_first_class(estimator, seed):
    random = np.random.default_rng(seed)
    X = np.where(random.random((300, 3)) < 0.1, np.nan, random.random((300, 3)))
    y = np.digitize(np.nan_to_num(X[:, 0]) + random.normal(0, 0.2, 300), [0.2, 0.8])
    tree, row = estimator(class_weight="balanced").fit(X, y), np.full((1, 3), np.nan)
    assert tree.predict(row) == 0
    assert len(set(tree.predict_proba(row)[0])) == 1
