"""Parquet files as one table in partitions."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from distributed import KilledWorker
from pyarrow import dataset as ds
from pyarrow import parquet

from hornbeam.data.labels import FEW_WHOLE_NUMBERS, encode_labels, label_positions
from hornbeam.errors import HornbeamError, InputError, SettingError
from hornbeam.language import tr
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.sources import source_name
from hornbeam.tables.targets import known_labels, label_names
from hornbeam.views.wording import rows_text
from hornbeam.workflow.files import Source, is_path

_ROW_LABELS = ("__index_level_0__", "__null_dask_index__")
_PARTITION_SIZE = "64MiB"
_HEAD_ROWS = 10_000


@dataclass(frozen=True)
class ParquetFiles:
    frame: dd.DataFrame
    files: list[Path]
    head: Sheet  # the first rows, by which columns are found and judged

    def with_target(self, name: str, notify: Notify) -> tuple["ParquetFiles", int, pl.Series]:
        """The rows that have a target; how many have none; and enough targets to tell the task."""
        glances = self.frame[[name]].map_partitions(_glance, meta=(None, object)).compute().tolist()
        n_rows = sum(glance[0] for glance in glances)
        n_without = sum(glance[1] for glance in glances)
        if n_rows == n_without:
            raise InputError(f"The target {name!r} has no values in {self.head.source}. Name another with --target.")
        table = self
        if n_without:
            rows, source = rows_text(n_without), self.head.source
            notify(tr("Left out {rows} of {source}: no value of {name!r}.", rows=rows, source=source, name=name))
            table = replace(self, frame=self.frame.map_partitions(_having, name, meta=self.frame._meta))
        return table, n_without, pl.Series([value for glance in glances for value in glance[2]], strict=False)

    def truth(self, name: str, classes: np.ndarray | None) -> dd.Series:
        column = self.frame[name]
        if classes is None:
            return column
        return column.map_partitions(_as_classes, classes, meta=column._meta, enforce_metadata=False)


def _present(values: pd.Series) -> np.ndarray:
    return (values == values).to_numpy(bool, na_value=False)  # Arrow tells NaN from null; both are missing.


def _glance(frame: pd.DataFrame) -> pd.Series:
    """A partition's rows, those without a target, and a sample of targets that shows how they repeat."""
    values = frame.iloc[:, 0][_present(frame.iloc[:, 0])]
    counts = values.value_counts().head(FEW_WHOLE_NUMBERS + 1)
    sample = counts.index.repeat(np.minimum(counts.to_numpy(int), FEW_WHOLE_NUMBERS)).tolist()
    return pd.Series([(len(frame), len(frame) - len(values), sample)])


def _having(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    return frame[_present(frame[name])]


def _as_classes(truth: pd.Series, classes: np.ndarray) -> pd.Series:
    """True labels as the model spells its classes, which a file of another format may have given another type."""
    if not len(truth):
        return truth
    labels, codes = encode_labels(truth, "y_true")
    if label_positions(labels, classes).min() >= 0:
        return truth
    spelt = known_labels(pl.Series(label_names(labels)), classes)[0]
    known = dict(zip(label_names(classes), classes.tolist(), strict=True))
    others = spelt if isinstance(classes[0], str) else labels.tolist()
    return pd.Series([known.get(name, other) for name, other in zip(spelt, others, strict=True)]).take(codes)


def open_parquet_files(data: Source, reading: FileOptions) -> ParquetFiles:
    """A Parquet file, those in a folder and below it, or those that match a pattern."""
    if reading.given:
        raise SettingError(f"{reading.given[0]} has no use with --cluster, which reads Parquet.")
    if not is_path(data):
        raise SettingError("A cluster reads Parquet files. For a Dask frame, call an estimator's fit.")
    source = source_name(data)
    files, base = _find_files(Path(data))
    if not files:
        raise InputError(f"Cannot read {source}: there are no such Parquet files.")
    _check_alike(files)
    paths = [str(file.absolute()) for file in files]
    # Spark and Hive write a column's values into the names of folders, such as year=2025, and not into the files.
    dataset = ds.dataset(paths, partitioning="hive", partition_base_dir=str(base.absolute()))
    in_folders = {part.partition("=")[0] for part in files[0].parent.relative_to(base).parts if "=" in part}
    fields = [field for field in dataset.schema if field.name in map(unquote, in_folders)]
    first = pl.DataFrame(dataset.head(_HEAD_ROWS, fragment_readahead=1, batch_readahead=1))
    # The folders' columns come first, so that the last column, which is the default target, is the files' own.
    order = dict.fromkeys([*(field.name for field in fields), *first.columns])
    first = first[[name for name in order if name not in _ROW_LABELS]]
    if first.is_empty():
        raise InputError(f"Cannot read {source}: it has no rows.")
    frame = dd.read_parquet(
        paths,
        columns=first.columns,
        index=False,
        dtype_backend="pyarrow",
        split_row_groups="adaptive",
        blocksize=_PARTITION_SIZE,
        dataset={"partitioning": {"flavor": "hive", "schema": pa.schema(fields)} if fields else None},
    )
    return ParquetFiles(frame, files, Sheet(source, first, np.arange(1, first.height + 1), is_typed=True))


def _find_files(path: Path) -> tuple[list[Path], Path]:
    """The files in natural order, and the folder below which the names of folders may hold columns."""
    if path.is_file():
        return [path], path.parent
    if path.is_dir():
        base, matches = path, list(path.rglob("*.parquet"))
    else:
        base = Path(*takewhile(lambda part: glob.escape(part) == part, path.parts))
        matches = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    found = [file for file in matches if file.is_file() and not _is_hidden(file.relative_to(base))]
    return sorted(found, key=lambda file: dd.io.parquet.utils.natural_sort_key(str(file))), base


def _is_hidden(path: Path) -> bool:
    """Writers keep logs and unfinished work under names that start with a dot or an underscore."""
    return any(part.startswith((".", "_")) and part != ".." and "=" not in part for part in path.parts)


def _check_alike(files: list[Path]) -> None:
    first_names = None
    for file in files:
        try:
            names = parquet.read_schema(file).names
        except pa.ArrowException:
            raise InputError(f"Cannot read {source_name(file)}: --cluster reads only whole Parquet files.") from None
        first_names = first_names or names
        if names != first_names:
            raise InputError(f"{source_name(file)} does not have the columns of {source_name(files[0])}.")


@contextmanager
def in_plain_words() -> Iterator[None]:
    """What goes wrong on a worker arrives as the exception of some library."""
    try:
        yield
    except KilledWorker:
        raise HornbeamError(
            "Workers died again and again on one task, most likely for lack of memory. "
            "Use smaller row groups, or workers with more memory."
        ) from None
    except pa.ArrowException as error:
        raise InputError(f"A Parquet file is damaged, or unlike the first: {str(error).splitlines()[0]}") from None
