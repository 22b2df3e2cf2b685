import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.data.labels import encode_labels, label_positions, numeric_target, target_name
from hornbeam.errors import InputError

CONTAINERS = {
    "list": list,
    "column list": lambda v: [[item] for item in v],
    "objects": lambda v: np.array(v, dtype=object),
    "pandas": pd.Series,
    "pandas nullable": lambda v: pd.Series(pd.array(v)),
    "pandas category": lambda v: pd.Series(v, dtype="category"),
    "pandas frame": lambda v: pd.DataFrame({"t": v}),
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"t": v}),
    "arrow": pa.array,
    "arrow chunks": lambda v: pa.chunked_array([pa.array(v)[:1], pa.array(v)[1:]]),
    "arrow dictionary": lambda v: pa.chunked_array([pa.array(v).dictionary_encode()]),
    "arrow table": lambda v: pa.table({"t": v}),
}
each_container = pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)


def assert_as_unique(y, reference):
    classes, codes = encode_labels(y)
    expected, inverse = np.unique(reference, return_inverse=True)
    assert (classes.dtype, codes.dtype) == (expected.dtype, np.int32)
    np.testing.assert_array_equal(classes, expected)
    np.testing.assert_array_equal(codes, inverse.ravel())


@each_container
@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize("values", [["是", "b", "B", "b"], [7, -2, 7], [True, False, True], [0.5, -1.0, 0.5]])
def test_labels_come_back_as_given(container, repeats, values):
    y = container(values * repeats)
    assert_as_unique(y, np.asarray(y["t"] if isinstance(y, pl.DataFrame) else y))


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["z", "unused", "a"])])
def test_categories_sort_by_value_and_unused_ones_are_dropped(dtype):
    classes, codes = encode_labels(pl.Series(["z", "a"] * 2000, dtype=dtype))
    assert (classes.tolist(), codes[:2].tolist()) == (["a", "z"], [1, 0])


@given(st.sampled_from(["i1", "u1", "i4", "i8", "u8"]), st.data())
def test_integers_at_the_ends_of_their_range(dtype, data):
    limits = np.iinfo(dtype)
    near = [st.integers(limits.min, limits.min + 3), st.integers(limits.max - 3, limits.max)]
    y = np.array(data.draw(st.lists(data.draw(st.sampled_from([*near, st.one_of(near)])), min_size=1)), dtype)
    assert_as_unique(y, y)
    assert_as_unique(np.tile(y, 300), np.tile(y, 300))


@pytest.mark.parametrize("dtype", ["U6", "S6", "f4", "M8[ns]", "m8[D]", "T"])
@pytest.mark.parametrize("n_classes", [3, 5000])
def test_classes_that_a_sample_misses_are_found(dtype, n_classes):
    numbers = np.random.default_rng(0).integers(0, n_classes, 10_000) * 2 + 2
    numbers[[1, 2, 3]] = 0, 3, 99_999
    assert_as_unique(numbers.astype(dtype), numbers.astype(dtype))


@each_container
@pytest.mark.parametrize("value", ["a", 1, 1.5, True, dt.datetime(2026, 1, 1)])
@pytest.mark.parametrize("row", [2, 3000])
def test_a_gap_is_refused_with_its_row(container, value, row):
    for read in (encode_labels, numeric_target):
        with pytest.raises(InputError, match=f"Input y contains NaN.*row {row}"):
            read(container([value] * row + [None, value]))


@pytest.mark.parametrize("read", [encode_labels, numeric_target])
@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "requires y to be passed, but the target y is None"),
        ([], "no rows"),
        (pd.Series([], dtype="str"), "no rows"),
        ("abc", "1d array"),
        ([[1, 2], [3]], "differ in length"),
        (np.ones((3, 2)), r"\(3, 2\)"),
        (pl.DataFrame({"a": [1], "b": [2]}), r"\(1, 2\)"),
        ([1.0, np.inf], "infinity, first at row 1"),
        (np.array([1, -np.inf], dtype=object), "infinity, first at row 1"),
        (["a", np.nan], "NaN.*row 1"),
        ([np.nan, "a"], "NaN.*row 0"),
        (np.ma.array([1, 2], mask=[0, 1]), "NaN.*row 1"),
        ([1, 2j], "Complex data not supported.*row 1"),
        (np.array([1, 2j], dtype=object), "Complex data not supported.*row 1"),
        ([1, 2, "1"], "row 2 is the text '1'"),
        (pd.Series([1, [2]]), "row 1 is the list"),
    ],
)
def test_refusals_name_the_cause(read, y, cause):
    with pytest.raises(InputError, match=cause):
        read(y)


@each_container
def test_numeric_targets_are_contiguous_floats(container):
    numbers = numeric_target(container([3, 1, 2]))
    assert (numbers.dtype, numbers.flags.c_contiguous, numbers.tolist()) == (np.float64, True, [3, 1, 2])
    assert numeric_target(container([Decimal("1.5")])).tolist() == [1.5]
    with pytest.raises(InputError, match="price must hold numbers, but row 0 is the text '3'"):
        numeric_target(container(["3", "1"]), "price")


def test_labels_match_by_value():
    assert label_positions([True, 0.0, "1", 5], np.array([0, 1])).tolist() == [1, 0, -1, -1]
    days = np.array(["2026-01-01", "2026-01-02"], dtype="M8[ns]")
    wanted = [dt.date(2026, 1, 2), pd.Timestamp("2026-01-01"), np.datetime64("2026-01-02")]
    assert label_positions(wanted, days).tolist() == [1, 0, 1]


def test_target_name():
    named = [pd.Series([1], name="t"), pl.Series("t", [1]), pd.DataFrame({"t": [1]}), pa.table({"t": [1]})]
    assert [target_name(y) for y in named] == ["t"] * 4
    assert [target_name(y) for y in ([1], np.ones(1), pd.Series([1]), pl.Series([1]))] == [None] * 4
