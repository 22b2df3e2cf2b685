"""Training tables: every container gives the same schema and numbers, and bad ones are refused."""

import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from dateutil.tz import gettz
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from hornbeam.data import limits
from hornbeam.data.encoding import encode, learn_schema
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.errors import InputError, InputTypeError, SettingError

NAN = np.nan
PARIS = ZoneInfo("Europe/Paris")


def chunked(frame):
    return pa.concat_tables([frame[:1].to_arrow(), frame[1:].to_arrow()])


CONTAINERS = {
    "polars": lambda frame: frame,
    "lazy": lambda frame: frame.lazy(),
    "narwhals": nw.from_native,
    "arrow": lambda frame: frame.to_arrow(),
    "arrow views": lambda frame: frame.to_arrow(compat_level=pl.CompatLevel.newest()),
    "arrow chunks": chunked,
    "arrow batch": lambda frame: frame.to_arrow().combine_chunks().to_batches()[0],
    "pandas": lambda frame: frame.to_pandas(),
    "pandas nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "pandas arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas object": lambda frame: frame.to_pandas().astype(object),
    "dicts": lambda frame: frame.to_dicts(),
    "columns": lambda frame: frame.to_dict(as_series=False),
    "series": lambda frame: frame.to_dict(),
}
TEXT = Column("c", Kind.CATEGORY, ("Elm", "ash", "樹"))
NUMBER = Column("c", Kind.NUMBER)
DURATION = Column("c", Kind.NUMBER, is_duration=True)
CASES = {
    "integers": (pl.Series([3, -1, 2**40]), NUMBER, [3, -1, 2**40]),
    "floats": (pl.Series([0.5, 1e-9, 2], dtype=pl.Float64), NUMBER, [0.5, 1e-9, 2]),
    "decimals": (pl.Series([Decimal("0.1"), Decimal("2.3")]), NUMBER, [0.1, 2.3]),
    "booleans": (pl.Series([True, False]), Column("c", Kind.BOOLEAN), [1, 0]),
    "text": (pl.Series(["樹", "ash", "Elm"]), TEXT, [2, 1, 0]),
    "categorical": (pl.Series(["樹", "ash", "Elm"], dtype=pl.Categorical), TEXT, [2, 1, 0]),
    "dates": (pl.Series([date(1970, 1, 2), date(1969, 12, 31)]), Column("c", Kind.DATE), [864e8, -864e8]),
    "nanoseconds": (
        pl.Series([1000, -5000]).cast(pl.Datetime("ns")),
        Column("c", Kind.DATE, has_time=True),
        [1, -5],
    ),
    "zoned midnights": (
        pl.Series([datetime(1970, 1, 1, tzinfo=PARIS), datetime(1970, 1, 2, tzinfo=PARIS)]),
        Column("c", Kind.DATE, zone="Europe/Paris"),
        [-36e8, 828e8],
    ),
    "durations": (pl.Series([timedelta(days=1), timedelta(seconds=-1.5)]), DURATION, [86400, -1.5]),
    "times of day": (pl.Series([time(1), time(0, 0, 2)]), DURATION, [3600, 2]),
}


def learn_one(X, **options):
    schema, columns = learn_schema(X, **options)
    return schema.columns[0], columns[0]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("case", CASES)
def test_every_container_reads_every_type_alike(case, container):
    series, column, expected = CASES[case]
    for gaps, repeats in [(0, 1), (1, 1), (0, 20), (1, 700)]:
        cells = pl.concat([series.clone().extend_constant(None, gaps)] * repeats, rechunk=True)
        X = CONTAINERS[container](pl.DataFrame({"c": cells}))
        schema, columns = learn_schema(X)
        assert schema == Schema((column,), named=True)
        assert_array_equal(columns[0], (expected + [NAN] * gaps) * repeats)
        assert_array_equal(encode(schema, X)[0], columns[0])


@given(st.lists(st.none() | st.text("aA é\0樹", max_size=2), min_size=1, max_size=40), st.sampled_from([1, 2000]))
def test_text_is_coded_as_a_sorted_list_would(values, repeats):
    values = values * repeats
    levels = sorted(set(values) - {None})
    frame = pl.DataFrame({"c": values}, schema={"c": pl.String})
    for X in (frame, frame.to_pandas(), np.array(values, object)[:, None]):
        column, codes = learn_one(X)
        assert column.levels == tuple(levels)
        assert_array_equal(codes, [NAN if value is None else levels.index(value) for value in values])


@pytest.mark.parametrize("n_shared", [0, 2000])
def test_long_columns_of_string_objects_keep_their_rows(n_shared):
    numbers = np.random.default_rng(0).integers(0, 20_000, 60_000)
    cells = ["first"] * n_shared + [f"v\0{number}" for number in numbers]
    column, codes = learn_one(pd.DataFrame({"c": cells}, dtype=object))
    assert [column.levels[code] for code in codes] == cells
    with pytest.raises(InputError, match=f"7 in row {len(cells)}"):
        learn_schema(pd.DataFrame({"c": [*cells, 7]}, dtype=object))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1", "?"])
def test_numeric_arrays_and_frames_are_not_copied(dtype):
    X = np.ones((4, 3), dtype)
    schema, columns = learn_schema(X)
    assert (schema.names, schema.named) == (("x0", "x1", "x2"), False)
    frame = pd.DataFrame(X, columns=list("abc"), copy=False)
    for result in (columns, encode(schema, X), learn_schema(frame)[1]):
        assert np.shares_memory(result[1], X)


@pytest.mark.parametrize("dtype", ["f2", ">f8", ">i4", np.longdouble, object])
def test_other_dtypes_become_native(dtype):
    X = np.array([[1], [2]], dtype)
    schema, columns = learn_schema(X)
    for result in (columns[0], encode(schema, X)[0]):
        assert result.tolist() == [1, 2]
        assert result.dtype in (np.float64, np.int64)


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [([7, 8], Kind.NUMBER, 7), (["a", "b"], Kind.CATEGORY, 0), (np.array([1, 2], "M8[s]"), Kind.DATE, 1e6)],
)
def test_masked_cells_are_missing(cells, kind, first):
    X = np.ma.array(cells, mask=[False, True])[:, None]
    for form in (X, list(X)):
        column, values = learn_one(form)
        assert column.kind is kind
        assert_array_equal(values, [first, NAN])


@pytest.mark.parametrize("gap", [None, NAN, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")])
def test_rows_keep_their_types_beside_any_gap(gap):
    schema, columns = learn_schema([[1, "a", True, date(1970, 1, 1)], [gap] * 4])
    assert [column.kind for column in schema.columns] == ["number", "category", "boolean", "date"]
    assert_array_equal(columns, [[1, NAN], [0, NAN], [1, NAN], [0, NAN]])


def test_records_bytes_periods_and_intervals():
    schema, _ = learn_schema(np.array([(1.5, b"a")], [("size", "f8"), ("tree", "S1")]))
    assert schema.columns == (Column("size", Kind.NUMBER), Column("tree", Kind.CATEGORY, ("a",)))
    months = pd.period_range("1970-01", periods=2, freq="M")
    schema, columns = learn_schema(pd.DataFrame({"month": months, "bin": pd.cut([11, 3], [2, 10, 20])}))
    assert schema.columns[1] == Column("bin", Kind.ORDERED, ("(2, 10]", "(10, 20]"))
    assert_array_equal(columns, [[0, 31 * 864e8], [1, 0]])


def test_zones_of_objects():
    noon = datetime(2025, 1, 1, 12, tzinfo=PARIS)
    assert learn_one([[noon], [noon.astimezone(UTC)]])[0].zone == "UTC"
    assert learn_one([[datetime.fromisoformat("2025-01-01T00:00-03:30")]])[0].zone == "-03:30"
    assert learn_one([[datetime(2025, 1, 1, tzinfo=gettz("Asia/Tokyo"))]])[0].zone == "Asia/Tokyo"
    with pytest.raises(InputError, match="'x0' mixes times"):
        learn_schema([[noon], [noon.replace(tzinfo=None)]])


def test_ordered_categories_keep_their_order_and_unused_levels():
    order = ["low", "mid", "high"]
    frame = pl.DataFrame({"c": pl.Series(["high", None, "low"], dtype=pl.Enum(order))})
    ordered = pd.DataFrame({"c": pd.Categorical(["high", None, "low"], order, ordered=True)})
    for X in (
        frame,
        ordered,
        pa.table(ordered),
        pa.concat_tables([pa.table(ordered)[:1], pa.table(ordered)[1:]]),
    ):
        column, codes = learn_one(X)
        assert column == Column("c", Kind.ORDERED, tuple(order))
        assert_array_equal(codes, [2, NAN, 0])
        assert learn_one(X, categorical_features=["c"])[0] == Column("c", Kind.CATEGORY, ("high", "low"))
    assert learn_one(pd.DataFrame({"c": pd.Categorical([10, 9], [10, 5, 9])}))[0].levels == (9, 10)


@pytest.mark.parametrize(
    "X",
    [
        np.array([[2**53], [2**53 + 1]]),
        np.array([[-(2**53)], [-(2**53) - 1]]),
        np.array([[2**64 - 1], [2**64 - 2]], np.uint64),
        [[2**53, 0.5], [2**53 + 1, 0.5]],
        [[2**53], [0.5], [None], [2**53 + 1]],
        [[10**30], [10**30 + 1]],
        [[Decimal("0.1")], [Decimal("0.1000000000000000000001")]],
        pl.DataFrame({"x0": [2**53, None, 2**53 + 1]}),
        pl.DataFrame({"x0": [2**53, 2**53 + 1]}).cast(pl.Int128),
        pa.table({"x0": [2**53, None, 2**53 + 1]}),
        pd.DataFrame({"x0": pd.array([2**53, None, 2**53 + 1], "Int64")}),
        np.array([[1001], [1002]], "M8[ns]"),
        np.array([[2**60], [2**60 + 1]], "m8[ns]"),
        [[pd.Timestamp(1001)], [pd.Timestamp(1002)]],
        [[datetime(9000, 1, 1)], [datetime(9000, 1, 1, microsecond=1)]],
    ],
)
def test_values_that_float64_would_merge_are_refused(X):
    with pytest.raises(InputError, match=r"'x0' holds .* too close"):
        learn_schema(X)


def test_large_values_that_stay_distinct_pass():
    assert learn_one(np.array([[2**60], [2**60], [2**61]]))[1].tolist() == [2**60, 2**60, 2**61]
    assert learn_one(np.array([[1001], [-1]], "M8[ns]"))[1].tolist() == [1, -1]
    assert learn_one([[2**53 + 1], [2**53]], categorical_features=[0])[0].levels == (2**53, 2**53 + 1)


@pytest.mark.parametrize(
    ("n_rows", "n_distinct", "n_missing", "kind"),
    [
        (49, 49, 0, Kind.CATEGORY),
        (50, 45, 0, Kind.CATEGORY),
        (50, 46, 0, Kind.IDENTIFIER),
        (100, 100, 500, Kind.IDENTIFIER),
        (3000, 2990, 0, Kind.IDENTIFIER),
    ],
)
def test_identifiers(n_rows, n_distinct, n_missing, kind):
    cells = [f"id{row % n_distinct}" for row in range(n_rows)] + [None] * n_missing
    frame = pl.DataFrame({"c": cells})
    for X in (frame, frame.to_dicts(), frame.to_pandas().astype("category")):
        assert learn_one(X)[0].kind is kind
        assert len(learn_one(X, categorical_features=["c"])[0].levels) == n_distinct


@pytest.mark.parametrize("choice", [["b"], [" B"], [1], [-1], [False, True], np.array([False, True]), {"b"}])
def test_categorical_features(choice):
    schema, columns = learn_schema(pd.DataFrame({"a": [1, 2, 3], "b": [10, NAN, 9]}), choice)
    assert schema.columns == (Column("a", Kind.NUMBER), Column("b", Kind.CATEGORY, (9, 10)))
    assert_array_equal(columns[1], [1, NAN, 0])


@pytest.mark.parametrize("cells", [[5, 0, 2], [5, NAN, 2], [5, -1, 2], [0.5, 1, 2], [True, False], [NAN]])
def test_long_numeric_categories(cells):
    column, codes = learn_one(np.array(cells * 2000)[:, None], categorical_features=[0])
    levels = sorted(cell for cell in cells if cell == cell)
    assert column.levels == tuple(levels)
    assert_array_equal(codes, [levels.index(cell) if cell == cell else NAN for cell in cells] * 2000)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (["colur"], "Did you mean 'colour'"),
        ([2], "position 2"),
        ([True], "mask of 1"),
        ([0.5], "neither"),
        ("colour", "must be a list"),
    ],
)
def test_bad_categorical_features(choice, message):
    with pytest.raises(SettingError, match=message):
        learn_schema({"colour": [1], "size": [2]}, choice)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([], InputError, "no rows"),
        (pl.DataFrame(schema={"a": pl.String}), InputError, "no rows"),
        (
            np.empty((12, 0)),
            InputError,
            r"0 feature\(s\) \(shape=\(12, 0\)\) while a minimum of 1 is required",
        ),
        ([[], []], InputError, "no columns"),
        ([1, 2], InputError, "Reshape your data"),
        (["ash", "elm"], InputError, "Reshape your data"),
        (pd.Series([1, 2]), InputError, "Reshape your data"),
        (np.ones((2, 2, 2)), InputError, "2 dimensions"),
        ([[1, 2], [3]], InputError, "Row 1 of X has 1 cells"),
        ({"a": [1], "b": [1, 2]}, InputError, "'b' has 2 rows"),
        ({"a": 1}, InputError, "single row"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), InputError, "more than one column named 'a'"),
        (np.array([[1j]]), InputError, "Complex data not supported"),
        (scipy.sparse.eye_array(2, dtype=complex), InputError, "sparse"),
        ([[{"a": 1}]], InputTypeError, "argument must be .* string.* number"),
        (pl.DataFrame({"a": [[1]]}), InputTypeError, "'a' holds"),
        (np.array([["a"]] * 3000 + [[{}]], object), InputTypeError, "row 3000"),
        ([[1], [2], ["oops"]], InputError, "'oops' in row 2"),
        ([[10**400]], InputError, "too large"),
        (np.array([[1]], "m8[M]"), InputError, "no fixed length"),
        (pd.DataFrame({"a": pd.Categorical([np.inf])}), InputError, "infinity"),
        ("data.csv", InputTypeError, "not str"),
        (None, InputTypeError, "not NoneType"),
        (np.broadcast_to(0.0, (2**31, 1)), InputError, "limit is 2,147,483,647"),
        (np.broadcast_to(0.0, (1, 1_000_001)), InputError, "limit is 1,000,000"),
    ],
)
def test_refusals(X, error, message):
    with pytest.raises(error, match=message):
        learn_schema(X)


def test_too_many_levels(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LEVELS", 2)
    with pytest.raises(InputError, match="'x0' has 3 levels"):
        learn_schema([["a"], ["b"], ["c"]])


def test_arrays_need_no_frame_library():
    script = (
        "import sys, numpy; from hornbeam.data.encoding import learn_schema;"
        "learn_schema(numpy.ones((2, 2)), [0]); learn_schema([['a', 1]]);"
        "print({'pandas', 'polars', 'pyarrow', 'narwhals'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_polars_names_that_look_like_patterns():
    schema, _ = learn_schema(pl.DataFrame({"^a.*$": ["ash", None] * 20, "*": [1, None] * 20}))
    assert [(column.name, column.levels) for column in schema.columns] == [("^a.*$", ("ash",)), ("*", ())]


def test_a_nearly_empty_column_is_no_identifier():
    schema, _ = learn_schema({"c": ["yes"] + [None] * 99})
    assert schema.columns[0].levels == ("yes",)
