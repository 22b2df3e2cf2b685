"""One column out of pandas, Polars or Arrow.

Each library is asked directly, because narwhals costs 8 to 30 µs a column, which is most of the time of
predicting one row. A library is looked up, never imported: whoever made the frame has imported it.
"""

import sys
from contextlib import suppress
from hashlib import sha256
from typing import Any

import numpy as np

from hornbeam.data.reading.cells import Cells, Coded, Numbers, Times
from hornbeam.data.reading.dates import name_of_zone
from hornbeam.data.reading.forks import polars_would_hang
from hornbeam.data.reading.objects import from_numpy, from_objects, is_long_text, shares_objects

_LISTED_LEVELS = "hornbeam: listed levels"  # the namespace of Polars categories whose order a file declared
_FEW_ROWS = 32  # below this, Python lists beat the libraries' hash tables, which are slow to set up


def from_pandas(array: Any) -> Cells:
    """The NumPy or extension array behind a pandas column."""
    cells = _from_pandas_array(array)
    if isinstance(cells, Coded):
        cells.may_be_from_pandas = True
    return cells


def _from_pandas_array(array: Any) -> Cells:
    if isinstance(array, np.ndarray):
        if is_long_text(array) and "pyarrow" in sys.modules and not shares_objects(array):
            # Arrow reads separate strings twice as fast as Python, and refuses a column with anything else.
            pa = sys.modules["pyarrow"]
            with suppress(TypeError, ValueError):
                return from_arrow(pa.array(array, pa.large_string(), from_pandas=True))
        return from_numpy(array)
    pd = sys.modules["pandas"]
    arrays = pd.arrays
    if isinstance(array, arrays.ArrowExtensionArray):
        return from_arrow(array.__arrow_array__())
    if isinstance(array, pd.Categorical):
        return Coded(array.codes, array.categories.tolist(), bool(array.ordered), declared=True)
    if isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        dtype = array.dtype.numpy_dtype
        return Numbers(array.to_numpy(dtype, na_value=dtype.type(0)), array.isna())
    if isinstance(array, arrays.DatetimeArray) and array.tz is not None:
        return Times(array.asi8.view(f"M8[{array.unit}]"), name_of_zone(array.tz))
    if isinstance(array, arrays.PeriodArray):
        array = array.to_timestamp()
    return from_numpy(np.asarray(array))


def from_polars(series: Any) -> Cells:
    pl = sys.modules["polars"]
    dtype = series.dtype
    if polars_would_hang():
        return _from_polars_without_threads(series)
    if dtype.is_float():
        return Numbers(series.to_numpy())
    series = series.alias("")  # Polars' own methods would take a name such as "*" for a pattern.
    if (dtype.is_integer() and type(dtype) not in (pl.Int128, pl.UInt128)) or type(dtype) is pl.Boolean:
        if not series.has_nulls():
            return Numbers(series.to_numpy())
        return Numbers(series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy())
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        return Times(series.to_numpy(), getattr(dtype, "time_zone", None))
    if isinstance(dtype, pl.Time):
        return Times(series.cast(pl.Duration("ns")).to_numpy())
    if isinstance(dtype, pl.Enum):
        return Coded(_polars_codes(series), dtype.categories.to_list(), ordered=True, declared=True)
    if isinstance(dtype, pl.Categorical) and dtype.categories.namespace() == _LISTED_LEVELS:
        return Coded(_polars_codes(series), dtype.categories.to_series().to_list(), declared=True, keeps_order=True)
    if isinstance(dtype, pl.String | pl.Categorical) and len(series) >= _FEW_ROWS:
        return _polars_text(series)
    return from_objects(series.to_list())


def with_listed_levels(text: Any, levels: list[str]) -> Any:
    """Polars text as a category whose levels a model lists in this order. An Enum would also rank them."""
    pl = sys.modules["polars"]
    # Equal lists get one type, so that their columns can be joined. Polars numbers the levels as they arrive.
    dtype = pl.Categorical(pl.Categories(sha256(repr(levels).encode()).hexdigest()[:16], _LISTED_LEVELS))
    return pl.Series(text.name, levels, dtype).append(text.cast(dtype))[len(levels) :]


def _from_polars_without_threads(series: Any) -> Cells:
    """Listing the values is slower, but leaves Polars' thread pool alone."""
    if isinstance(series.dtype, sys.modules["polars"].Enum):
        levels = series.dtype.categories.to_list()
        code_of = {level: code for code, level in enumerate(levels)}
        return Coded(np.array([code_of.get(value, -1) for value in series.to_list()]), levels, True, declared=True)
    return from_objects(series.to_list())


def _polars_text(series: Any) -> Coded:
    pl = sys.modules["polars"]
    if series.dtype == pl.String:
        # Categories of its own are numbered from 0, and leave the process's shared ones alone.
        categories = pl.Categories.random()
        series = series.cast(pl.Categorical(categories))
        return Coded(_polars_codes(series), categories.to_series().to_list())
    # The numbers are shared with other columns, so they need not be consecutive.
    distinct = series.unique().drop_nulls()
    numbers = _polars_codes(distinct)
    code_of_number = np.full(int(numbers.max(initial=0)) + 2, -1)
    code_of_number[numbers] = np.arange(len(numbers))
    return Coded(code_of_number.take(_polars_codes(series)), distinct.to_list())


def _polars_codes(series: Any) -> np.ndarray:
    codes = series.to_physical()
    return (codes.cast(int).fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def from_arrow(array: Any) -> Cells:
    """An Arrow array, chunked or not."""
    types = sys.modules["pyarrow"].types
    arrow_type = array.type
    if types.is_floating(arrow_type):
        return Numbers(array.to_numpy(zero_copy_only=False))
    if types.is_integer(arrow_type) or types.is_boolean(arrow_type):
        if not array.null_count:
            return Numbers(array.to_numpy(zero_copy_only=False))
        filled = array.fill_null(False if types.is_boolean(arrow_type) else 0)
        return Numbers(filled.to_numpy(zero_copy_only=False), array.is_null().to_numpy(zero_copy_only=False))
    if types.is_timestamp(arrow_type) or types.is_date(arrow_type) or types.is_duration(arrow_type):
        return Times(array.to_numpy(zero_copy_only=False), getattr(arrow_type, "tz", None))
    if types.is_dictionary(arrow_type):
        return _arrow_dictionary(array, declared=True)
    is_text = types.is_large_string(arrow_type) or types.is_string(arrow_type)
    if (is_text or types.is_string_view(arrow_type)) and len(array) >= _FEW_ROWS:
        return _arrow_dictionary(array.dictionary_encode(), declared=False)
    return from_objects(array.to_pylist())


def _arrow_dictionary(array: Any, declared: bool) -> Coded:
    pa = sys.modules["pyarrow"]
    ordered = array.type.ordered
    if isinstance(array, pa.ChunkedArray):
        if pa.types.is_string_view(array.type.value_type) and array.num_chunks > 1:
            # Arrow cannot join dictionaries of views.
            array = array.cast(pa.dictionary(pa.int32(), pa.large_string()))
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    codes = array.indices
    if codes.null_count or codes.type == pa.uint64():
        codes = codes.cast(pa.int64()).fill_null(-1)
    return Coded(codes.to_numpy(), array.dictionary.to_pylist(), ordered, declared)
