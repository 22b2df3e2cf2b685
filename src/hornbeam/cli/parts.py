"""Parquet files as one table in partitions, and what the options say about its columns."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from distributed import KilledWorker
from pyarrow import parquet

from hornbeam.cli.console import notice
from hornbeam.cli.options import Reading
from hornbeam.data.labels import FEW_WHOLE_NUMBERS, encode_labels, label_positions
from hornbeam.errors import HornbeamError, InputError, SettingError
from hornbeam.tables.layout import Sheet
from hornbeam.tables.sources import source_name
from hornbeam.tables.targets import known_labels, label_names
from hornbeam.views.wording import counted

_ROW_LABELS = ("__index_level_0__", "__null_dask_index__")
_PARTITION_SIZE = "64MiB"
_HEAD_ROWS = 10_000


@dataclass(frozen=True)
class Parts:
    frame: Any  # a Dask DataFrame
    files: list[Path]
    head: Sheet  # the first rows, by which columns are found and judged

    def with_target(self, name: str) -> tuple["Parts", int, pl.Series]:
        """The rows that have a target; how many have none; and enough distinct targets to tell the task."""
        glances = self.frame[[name]].map_partitions(_glance, meta=(None, object)).compute().tolist()
        n_rows, n_without = (sum(glance[position] for glance in glances) for position in range(2))
        if n_rows == n_without:
            raise InputError(f"The target {name!r} has no values in {self.head.source}. Name another with --target.")
        parts = self
        if n_without:
            notice(f"Left out {counted(n_without, 'row', 'rows')} of {self.head.source}: no value of {name!r}.")
            parts = replace(self, frame=self.frame.map_partitions(_having, name, meta=self.frame._meta))
        return parts, n_without, pl.Series([value for glance in glances for value in glance[2]], strict=False)

    def truth(self, name: str, classes: np.ndarray | None) -> Any:
        column = self.frame[name]
        if classes is None:
            return column
        return column.map_partitions(_as_classes, classes, meta=column._meta, enforce_metadata=False)


def _present(values: pd.Series) -> np.ndarray:
    return (values == values).to_numpy(bool, na_value=False)  # Arrow tells NaN from null; both are gaps.


def _glance(frame: pd.DataFrame) -> pd.Series:
    values = frame.iloc[:, 0][_present(frame.iloc[:, 0])]
    return pd.Series([(len(frame), len(frame) - len(values), values.unique()[: FEW_WHOLE_NUMBERS + 1].tolist())])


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


def open_parts(path: Path, reading: Reading) -> Parts:
    """A Parquet file, the Parquet files in a folder, or those that match a pattern."""
    for field in fields(reading):
        if getattr(reading, field.name) != field.default:
            raise SettingError(f"--{field.name.replace('_', '-')} has no use with --cluster, which reads Parquet.")
    source = source_name(path)
    if path.is_dir():
        found = list(path.glob("*.parquet"))
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise InputError(f"Cannot read {source}: there are no such Parquet files.")
    files = sorted(found, key=lambda file: dd.io.parquet.utils.natural_sort_key(str(file)))
    head, names = None, None
    for file in files:
        try:
            with parquet.ParquetFile(file) as opened:
                names, own = names or opened.schema_arrow.names, opened.schema_arrow.names
                head = head or next(opened.iter_batches(_HEAD_ROWS), None)
        except pa.ArrowException:
            raise InputError(f"Cannot read {source_name(file)}: --cluster reads only whole Parquet files.") from None
        if own != names:
            raise InputError(f"{source_name(file)} does not have the columns of {source_name(files[0])}.")
    if head is None:
        raise InputError(f"Cannot read {source}: it has no rows.")
    first = pl.DataFrame(head).drop(_ROW_LABELS, strict=False)
    frame = dd.read_parquet(
        [str(file.resolve()) for file in files],
        columns=first.columns,
        index=False,
        dtype_backend="pyarrow",
        split_row_groups="adaptive",
        blocksize=_PARTITION_SIZE,
        dataset={"partitioning": None},
    )
    return Parts(frame, files, Sheet(source, first, np.arange(1, first.height + 1), is_typed=True))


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
