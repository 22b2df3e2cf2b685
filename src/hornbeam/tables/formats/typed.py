"""Formats that declare their columns' types: Parquet, JSON Lines, ARFF, SPSS, Stata and SAS."""

import importlib
import io
import re
from collections.abc import Mapping
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
import polars as pl

from hornbeam.data.reading.objects import as_level
from hornbeam.errors import InputError
from hornbeam.language import tr
from hornbeam.tables.layout import Notify, Sheet, column_names, without_padding
from hornbeam.tables.sources import Format

_POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
# Each format's name, and pyreadstat's function for it.
STATISTICS_FORMATS = {
    Format.SPSS: ("SPSS", "read_sav"),
    Format.STATA: ("Stata", "read_dta"),
    Format.SAS: ("SAS", "read_sas7bdat"),
    Format.SAS_TRANSPORT: ("SAS transport", "read_xport"),
}
_ARFF_DATE = re.compile(r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""", re.IGNORECASE | re.MULTILINE)


def read_parquet(data: bytes, source: str, notify: Notify) -> Sheet:
    try:
        frame = pl.read_parquet(io.BytesIO(data))
        if pl.Categorical in frame.dtypes:
            frame = _with_orders(frame, data, source, notify)
    except _POLARS_ERRORS as error:
        raise _damaged("Parquet", error) from None
    return _typed_sheet(frame.drop("__index_level_0__", strict=False), source)  # pandas' row labels


def read_json_lines(data: bytes, source: str) -> Sheet:
    """JSON has no type for dates, so its text is typed as that of a CSV file is."""
    try:
        frame = pl.read_ndjson(io.BytesIO(data), infer_schema_length=None)
    except _POLARS_ERRORS as error:
        raise _damaged("JSON Lines", error) from None
    return _typed_sheet(frame, source, untyped=[name for name, dtype in frame.schema.items() if dtype == pl.String])


def read_arff(data: bytes, source: str) -> Sheet:
    """A nominal attribute stays text even if its levels are numbers."""
    arff = _library("arff", "an ARFF", "arff")
    text = data.decode()
    declared_dates = _ARFF_DATE.findall(text)
    try:
        # liac-arff refuses the type "date", so dates are read as text, and typed later.
        content = arff.loads(_ARFF_DATE.sub(r"\1string", text))
        rows = content["data"]
        columns = [
            _arff_column(name, kind, [row[position] for row in rows])
            for position, (name, kind) in enumerate(content["attributes"])
        ]
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        raise _damaged("ARFF", error) from None
    dates = [line.split(maxsplit=1)[1].strip().strip("'\"") for line in declared_dates]
    return _typed_sheet(pl.DataFrame(columns), source, untyped=dates)


def read_statistics_file(data: bytes, source: str, file_format: Format, encoding: str | None) -> Sheet:
    """Declared missing values become null, and a column whose values all have labels becomes those labels."""
    name, reader = STATISTICS_FORMATS[file_format]
    pyreadstat = _library("pyreadstat", f"a {name}" if name == "Stata" else f"an {name}", "stats")
    try:
        frame, metadata = getattr(pyreadstat, reader)(io.BytesIO(data), encoding=encoding, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError, *_POLARS_ERRORS) as error:
        raise _damaged(name, error) from None
    labels, measures = metadata.variable_value_labels, metadata.variable_measure
    columns = [_labelled(column, labels.get(column.name, {}), measures.get(column.name)) for column in frame]
    return _typed_sheet(pl.DataFrame(columns), source)


def _typed_sheet(frame: pl.DataFrame, source: str, untyped: list[str] | None = None) -> Sheet:
    if frame.is_empty():
        raise InputError("it has no rows.")
    names = dict(zip(frame.columns, column_names(frame.columns, frame.width), strict=True))
    frame.columns = list(names.values())
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String), pl.selectors.float().fill_nan(None))
    rows = np.arange(1, frame.height + 1)
    to_type = frozenset(names[name] for name in untyped or () if name in names)
    return Sheet(source, without_padding(frame), rows, is_typed=True, untyped=to_type)


def _with_orders(frame: pl.DataFrame, data: bytes, source: str, notify: Notify) -> pl.DataFrame:
    """With the ordered categoricals of pandas and R as Enums. Polars drops their order, and pyarrow keeps it."""
    if find_spec("pyarrow") is None:
        if '"ordered": true' in pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", ""):
            notify(
                tr(
                    "{source} has ordered categories, which are read as unordered. To keep them: pip install pyarrow",
                    source=source,
                )
            )
        return frame
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        ordered = file.read([field.name for field in file.schema_arrow if getattr(field.type, "ordered", False)])
    except ArrowException as error:
        raise _damaged("Parquet", error) from None
    for name, column in zip(ordered.column_names, ordered.columns, strict=True):
        levels = column.combine_chunks().dictionary.to_pylist()
        if all(isinstance(level, str) for level in levels):
            frame = frame.with_columns(frame[name].cast(pl.String).cast(pl.Enum(levels)))
    return frame


def _arff_column(name: str, kind: str | list[str], cells: list[Any]) -> pl.Series:
    if kind in ("NUMERIC", "REAL", "INTEGER"):
        return _whole_if_possible(pl.Series(name, cells, pl.Float64, strict=False))
    return pl.Series(name, cells, pl.String)


def _labelled(column: pl.Series, labels: Mapping[Any, str], measure: str | None) -> pl.Series:
    """A column with only some values labelled, such as an age with "90 or more", stays numbers unless it is nominal."""
    if not labels:
        return _whole_if_possible(column)
    values = column.drop_nulls().unique().to_list()
    if measure not in ("nominal", "ordinal") and not all(value in labels for value in values):
        return _whole_if_possible(column)
    codes = sorted({*values, *labels}, key=lambda code: (isinstance(code, str), code))
    names = {code: labels.get(code) or str(as_level(code)) for code in codes}
    text = column.replace_strict(values, [names[value] for value in values], default=None, return_dtype=pl.String)
    return text.cast(pl.Enum(list(dict.fromkeys(names.values())))) if measure == "ordinal" else text


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """These formats store whole numbers as floats, which would make labels such as 1.0."""
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column


def _library(module: str, kind_of_file: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"it is {kind_of_file} file, which needs an extra: pip install 'hornbeam[{extra}]'") from None


def _damaged(format_name: str, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0][:200]
    return InputError(f"it is a damaged or truncated {format_name} file ({reason}).")
