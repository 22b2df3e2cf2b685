import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.data.encoding import learn_schema
from hornbeam.data.ranking import rank_table


def check_ranks(X, threads=1):
    table = rank_table(*learn_schema(X), threads)
    for column, ranks, record in zip(X.T, table.ranks, table.columns, strict=True):
        distinct = np.unique(column[~np.isnan(column)])
        assert record["n_values"] == len(distinct)
        np.testing.assert_array_equal(ranks, np.searchsorted(distinct, column))


@given(st.lists(st.floats(allow_infinity=False) | st.integers(-5, 5).map(float), min_size=1, max_size=120))
def test_any_floats(values):
    check_ranks(np.array(values)[:, None])


@pytest.mark.parametrize("n", [45, 3000, 70_000])
def test_crowded_sorted_and_skewed_columns(n):
    random = np.random.default_rng(n)
    noise = random.normal(size=n)
    columns = [
        noise,
        np.sort(noise),
        np.round(noise, 1),
        np.where(noise > 2, 0, 1e9 + noise),
        np.where(noise > 0, np.nan, noise),
        np.where(noise > 0, 1e308, -1e308) * random.random(n),
        1 + random.integers(0, 50, n) * 2.0**-52 + (noise > 0),
        np.exp(noise * 100),
        np.round(noise * 3) * 7,
        2.0**60 + random.integers(0, 9, n) * 256,
        np.where(noise > 0, -0.0, 0.0),
        np.full(n, np.nan),
    ]
    check_ranks(np.column_stack(columns), threads=2)


def test_any_layout():
    X = np.random.default_rng(0).normal(size=(200, 12))
    for view in (np.asfortranarray(X), X[::3, ::2], X[::-1], X[:, ::-1], X.astype(np.float32), X[:1], X[:, :1]):
        check_ranks(view)
