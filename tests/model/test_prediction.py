"""The prediction kernels against a walk that follows the rules of Tree one row at a time."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import DecisionTreeRegressor
from hornbeam.data.schema import Kind
from hornbeam.model.tree import AS_MISSING, SHARES
from tests.random_trees import models


def ask(tests, test, row):
    value = row[tests.column[test]]
    if np.isnan(value):
        return AS_MISSING
    if not np.isnan(tests.threshold[test]):
        return int(value > tests.threshold[test])
    span = slice(*tests.level_start[test : test + 2])
    return dict(zip(tests.levels[span], tests.level_branch[span], strict=True)).get(value)


def walk(tree, row, node=0):
    if not tree.n_children[node]:
        return tree.value[node]
    branch = ask(tree.tests, node, row)
    branch = tree.unlisted[node] if branch is None else branch
    if branch == AS_MISSING:
        stand_ins = range(*tree.surrogates.start[node : node + 2]) if tree.surrogates else ()
        answers = [(ask(tree.surrogates.tests, i, row), tree.surrogates.flipped[i]) for i in stand_ins]
        branch = next((answer ^ int(flip) for answer, flip in answers if answer in (0, 1)), tree.missing[node])
    children = np.flatnonzero(tree.parent == node)
    if branch == SHARES and tree.weight[children].any():
        return np.average([walk(tree, row, child) for child in children], axis=0, weights=tree.weight[children])
    return tree.value[node] if branch < 0 else walk(tree, row, children[branch])


def encoded_rows(model, random, n_rows):
    """Values on and beside every threshold, every level, an unseen one, and gaps."""
    thresholds = np.concatenate([tree.tests.threshold for tree in model.trees])
    with np.errstate(over="ignore"):
        numbers = [*thresholds, *np.nextafter(thresholds, np.inf), -np.inf, 0.0, np.nan]
    pools = [
        [*range(len(column.levels) + 1), np.nan] if column.kind is Kind.CATEGORY else numbers
        for column in model.schema.columns
    ]
    return np.column_stack([random.choice(pool, n_rows) for pool in pools])


@settings(max_examples=200)
@given(models(), st.integers(0, 1000), st.sampled_from([0, 29, 30]))
def test_any_model(model, seed, n_complete):
    rows = encoded_rows(model, np.random.default_rng(seed), 30)
    rows[:n_complete][np.isnan(rows[:n_complete])] = 0.0  # Without any gap, prediction takes simpler steps.
    expected = [np.mean([walk(tree, row) for tree in model.trees], axis=0) for row in rows]
    scale = max(np.abs(tree.value).max() for tree in model.trees)
    for columns in (rows.T, list(rows.T), np.asfortranarray(rows).T):
        np.testing.assert_allclose(model.predictor.values(columns), expected, atol=1e-12 * scale)


@pytest.mark.parametrize("n_levels", [3, 255, 256, 3000])
def test_any_number_of_levels_rows_and_threads(n_levels):
    random = np.random.default_rng(n_levels)
    codes = random.permutation(np.arange(60_000) % n_levels)
    frame = pl.DataFrame({"town": codes.astype(str), "side": random.integers(0, 2, len(codes))})
    y = random.normal(size=n_levels)[codes] + frame["side"].to_numpy()
    for n_jobs in (1, 3):
        np.testing.assert_array_equal(DecisionTreeRegressor(n_jobs=n_jobs).fit(frame, y).predict(frame), y)
