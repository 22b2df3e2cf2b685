"""New rows are read as the training table was, or refused."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from hornbeam.data.encoding import count_unseen, encode, learn_schema
from hornbeam.errors import InputError

NAN = np.nan
PARIS = ZoneInfo("Europe/Paris")
DAY = [date(1970, 1, 2)]
ZONED = [datetime(1970, 1, 2, tzinfo=PARIS)]
ORDERED = pd.Series(pd.Categorical(["low", "high"], ["low", "high"], ordered=True))


def convert(trained, arriving, **options):
    return encode(learn_schema({"c": trained}, **options)[0], {"c": arriving})[0]


@pytest.mark.parametrize(
    ("trained", "arriving", "expected"),
    [
        (["ash", "ash", "elm"], ["oak", None, "elm"], [2, NAN, 1]),
        (["ash", "elm"], pd.Series(["elm"], dtype="category"), [1]),
        (["ash", "elm"], pd.Series(pd.Categorical(["elm", None], ["oak", "elm", "ash"])), [1, NAN]),
        (["EU", "NA", "None", "a,b"], ["NA", "None", NAN], [1, 2, NAN]),
        (["ash", "café"], [" ASH ", "cafe\u0301", "ａｓｈ"], [0, 1, 0]),
        (["Ash", "ash"], ["ash", "Ash", "ASH"], [1, 0, 2]),
        (["1", "2", "3+"], np.array([2.0, 1.0, 7.0, NAN]), [1, 0, 3, NAN]),
        (["007", "1", "1.0"], [7, 1], [0, 1]),
        (["007", "1"], ["7", "01"], [2, 2]),
        (["FALSE", "TRUE"], [True], [1]),
        (ORDERED, ["high", "middling"], [1, NAN]),
        ([1.5], [np.inf, True], [np.inf, 1]),
        ([1.5], [" 2.5", "", None, 3, "1e3"], [2.5, NAN, NAN, 3, 1000]),
        ([1.5], pd.Series(pd.Categorical([20], [20, "unused"])), [20]),
        ([True], [0.0, 1.0, NAN], [0, 1, NAN]),
        ([True], ["False", "true"], [0, 1]),
        (DAY, ["1970-01-02", "1970-01-01 00:00:01", None], [864e8, 1e6, NAN]),
        (DAY, [datetime(1970, 1, 2, tzinfo=UTC)], [864e8]),
        (DAY, pd.Series(DAY, dtype="category"), [864e8]),
        (ZONED, DAY, [828e8]),
        (ZONED, ["1970-01-02"], [828e8]),
        (ZONED, ["1970-01-02T08:00+08:00", "1970-01-02T00:00Z"], [864e8, 864e8]),
        ([timedelta(1)], np.array([2], "m8[h]"), [7200]),
        ([None], ["anything"], [0]),
    ],
)
def test_a_column_is_read_as_its_training_kind(trained, arriving, expected):
    assert_array_equal(convert(trained, arriving), expected)


def test_numeric_and_date_categories():
    options = {"categorical_features": ["c"]}
    assert_array_equal(convert([1, 2, 3], np.array([3.0, 1.5]), **options), [2, 3])
    assert_array_equal(convert([1, 2, 3], ["3", "2.0", "x"], **options), [2, 1, 3])
    assert_array_equal(convert(np.float32([0.1, 0.2]), [0.2], **options), [1])
    assert_array_equal(convert(DAY, np.array(["1970-01-02", "1971"], "M8[ns]"), **options), [0, 1])
    with pytest.raises(InputError, match="levels such as"):
        convert(ZONED, DAY, **options)


@pytest.mark.parametrize("trained", [[1.5], [True], ["ash"], ORDERED, DAY, ZONED, [timedelta(1)]])
@pytest.mark.parametrize("dtype", [pl.Null, pl.Float64, pl.Int8, pl.String, pl.Datetime("ms", "Asia/Tokyo")])
@pytest.mark.parametrize("n_rows", [1, 40])
def test_an_empty_column_may_have_any_type(trained, dtype, n_rows):
    assert_array_equal(convert(trained, pl.Series([None] * n_rows, dtype=dtype)), [NAN] * n_rows)


@pytest.mark.parametrize(
    ("trained", "arriving", "message"),
    [
        ([1.5], [1, "1 or 2"], "'1 or 2' in row 1, but in training it held numbers"),
        ([1.5], ["1,500"], "more than one way"),
        (["01", "001"], [1], "fits several of its levels"),
        ([1.5], DAY, "held numbers"),
        ([1.5], [timedelta(1)], "held numbers"),
        ([timedelta(1)], [3], "held durations"),
        ([True], [1, 2], "2 in row 1"),
        ([True], ["yes"], "'yes'"),
        (["ash"], [0], "levels such as 'ash'"),
        (["ash"], pd.Series([0], dtype="category"), "levels such as 'ash'"),
        (DAY, [20250309], "held dates"),
        (DAY, ["03/09/2025"], "'03/09/2025'"),
        (DAY, ZONED, "had none in training"),
        (DAY, ["2025-01-01T00:00+01:00", "2025-07-01T00:00+02:00"], "had none in training"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(trained, arriving, message):
    with pytest.raises(InputError, match=f"Column 'c' .*{message}"):
        convert(trained, arriving)


@pytest.mark.parametrize("unit", ["D", "h", "s", "ms", "us", "ns"])
def test_every_unit_gives_the_same_instants(unit):
    days = np.array(["1950-05-01", "2025-03-09", "NaT"], "M8[ns]")
    expected = learn_schema({"c": days})[1][0]
    assert_array_equal(convert(days, days.astype(f"M8[{unit}]")), expected)
    assert_array_equal(convert(days, list(days.astype(f"M8[{unit}]"))), expected)


@given(st.lists(st.integers(0, 72 * 60), min_size=1), st.sampled_from([(3, 29), (10, 25)]))
def test_naive_times_are_read_in_the_training_zone_as_the_clocks_change(minutes, start):
    times = [datetime(2025, *start) + timedelta(minutes=minute) for minute in minutes]
    assert convert(ZONED, times).tolist() == [time.replace(tzinfo=PARIS).timestamp() * 1e6 for time in times]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"extra": [[]], "size": [2], "Age": [1]}),
        pd.DataFrame([[0, 0, 2, 1]], columns=["extra", "extra", "size", "Age"]),
        pd.DataFrame([[1, 2]]),
        [pd.Series({"size": 2, "Age": 1})],
        [{"SIZE ": 2, "age": 1}],
        [{"age": 9, "Age": 1, "size": 2}],
        np.array([[1, 2]]),
        [(1, 2)],
    ],
)
def test_columns_are_found(X):
    assert_array_equal(encode(learn_schema({"Age": [0], "size": [0]})[0], X), [[1], [2]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"Age": [1], "sise": [2]}, "lacks the column 'size'.* Did you mean 'sise'"),
        ({"age": [1], "AGE": [1], "size": [2]}, "both 'age' and 'AGE'"),
        (pd.DataFrame([[1, 2, 3]], columns=["Age", "size", "size"]), "more than one column named 'size'"),
        (np.ones((2, 1)), "X has 1 features, but Tree is expecting 2 features as input"),
        (np.ones(2), "Reshape your data"),
        (np.ones((0, 2)), "no rows"),
    ],
)
def test_columns_that_are_not_found(X, message):
    with pytest.raises(InputError, match=message):
        encode(learn_schema({"Age": [0], "size": [0]})[0], X, needed=[0], owner="Tree")


def test_one_column_cannot_stand_for_two():
    schema, _ = learn_schema({"a": [0], "A": [0]})
    for X in ({"a": [1]}, {" a": [1]}):
        with pytest.raises(InputError, match="lacks"):
            encode(schema, X)


def test_frames_without_text_names():
    frame = pd.DataFrame([[1, 2]])
    assert not learn_schema(frame)[0].named
    assert_array_equal(encode(learn_schema(frame)[0], frame[[1, 0]]), [[1], [2]])
    assert_array_equal(encode(learn_schema(frame[[1, 0]])[0], frame), [[2], [1]])
    assert_array_equal(encode(learn_schema(frame.to_numpy())[0], frame[[1, 0]]), [[2], [1]])
    years = frame.set_axis([2024, 2025], axis=1)
    assert_array_equal(encode(learn_schema(years)[0], years[[2025, 2024]]), [[1], [2]])


def test_identifiers_and_unneeded_columns_are_not_read():
    schema, _ = learn_schema({"id": [f"id{row}" for row in range(50)], "a": range(50), "b": range(50)})
    assert_array_equal(encode(schema, {"a": ["junk"], "b": [5]}, needed=[2]), [[0], [0], [5]])


def test_unseen_levels_are_counted_by_row():
    schema, _ = learn_schema({"tree": ["ash", "elm"], "grade": ORDERED, "soil": ["clay", "sand"]})
    X = {"tree": ["oak", "oak", "ELM"], "grade": [None, "top", "low"], "soil": ["clay"] * 3}
    assert count_unseen(schema, X) == {"tree": 2, "grade": 1}
    assert count_unseen(schema, X, needed=[1]) == {"grade": 1}
