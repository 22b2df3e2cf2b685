"""A Parquet file as a sheet."""

import io
from importlib.util import find_spec

import polars as pl

from hornbeam.language import tr
from hornbeam.tables.formats.typed import POLARS_ERRORS, damaged, typed_sheet
from hornbeam.tables.layout import Notify, Sheet


def read_parquet(data: bytes, source: str, notify: Notify) -> Sheet:
    try:
        frame = pl.read_parquet(io.BytesIO(data)).drop("__index_level_0__", strict=False)  # pandas' row labels
        orders = _orders(data, source, notify) if pl.Categorical in frame.dtypes else {}
        columns = [column.cast(pl.String) if column.dtype == pl.Categorical else column for column in frame]
        columns = [column.cast(pl.Enum(orders[column.name])) if column.name in orders else column for column in columns]
    except POLARS_ERRORS as error:
        raise damaged("Parquet", error) from None
    return typed_sheet(columns, source)


def _orders(data: bytes, source: str, notify: Notify) -> dict[str, list[str]]:
    """The levels of the ordered categoricals of pandas and R. Polars drops their order, and pyarrow keeps it."""
    if find_spec("pyarrow") is None:
        if '"ordered": true' in pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", ""):
            notify(tr("{source} has ordered categories, whose order needs pyarrow: pip install pyarrow", source=source))
        return {}
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        ordered = file.read([field.name for field in file.schema_arrow if getattr(field.type, "ordered", False)])
        orders = {name: ordered[name].combine_chunks().dictionary.to_pylist() for name in ordered.column_names}
    except (ArrowException, ValueError) as error:
        raise damaged("Parquet", error) from None
    return {name: levels for name, levels in orders.items() if all(isinstance(level, str) for level in levels)}
