"""A file or a frame as a Sheet, so that all that follows treats the two alike."""

from collections.abc import Collection

import numpy as np
import polars as pl

from hornbeam.data.encoding import naming_column
from hornbeam.data.reading.cells import CellError, Cells, Coded, Numbers
from hornbeam.data.reading.conversion import with_lost_level
from hornbeam.data.reading.forks import require_polars
from hornbeam.data.reading.frames import with_listed_levels
from hornbeam.data.reading.level_index import fold
from hornbeam.data.reading.objects import as_level
from hornbeam.data.reading.tables import open_table
from hornbeam.data.schema import Schema
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify, Sheet, column_names, without_padding
from hornbeam.tables.table_file import read_sheet
from hornbeam.workflow.files import Source, is_path


def open_sheet(
    source: Source,
    options: FileOptions,
    notify: Notify,
    as_text: Collection[str] | None = (),
    schema: Schema | None = None,
    frame_name: str = "the table",
) -> Sheet:
    """The arguments are those of `read_sheet`. `frame_name` is what messages call a table that is not a file."""
    if is_path(source):
        return read_sheet(source, options, notify, as_text, schema)
    require_polars("Typing the columns of a table")
    table = open_table(source)
    has_names = table.names is not None and not table.numbered
    names = column_names(table.names if table.names and has_names else None, table.n_columns)
    trained = {fold(column.name): column for column in schema.columns} if schema else {}
    columns = []
    for position, name in enumerate(names):
        try:
            cells = table.read(position)
            if column := trained.get(fold(name)):
                cells = with_lost_level(column, cells)
            columns.append(_as_series(cells).alias(name))
        except CellError as error:
            raise naming_column(name, error) from None
    # The sheet is not marked as typed: a frame's reader often leaves dates and numbers such as 12% as text.
    frame = without_padding(pl.DataFrame(columns))
    return Sheet(frame_name, frame, np.arange(1, table.n_rows + 1), has_names=has_names)


def _as_series(cells: Cells) -> pl.Series:
    if isinstance(cells, Coded):
        return _as_text(cells)
    if isinstance(cells, Numbers):
        values = cells.values if cells.values.dtype.kind in "biu" else cells.reals()
        return pl.Series(values).set(pl.Series(~cells.present()), None)
    unit = np.datetime_data(cells.values.dtype)[0]
    times = pl.Series(cells.values if unit == "ns" else cells.values.astype(f"{cells.values.dtype.kind}8[us]"))
    return times if cells.zone is None else times.dt.replace_time_zone("UTC").dt.convert_time_zone(cells.zone)


def _as_text(cells: Coded) -> pl.Series:
    """Declared categories stay categories, whatever their levels look like."""
    names = [None if level is None else str(level) for level in map(as_level, cells.values)]
    levels = pl.Series(names, dtype=pl.String)
    codes = pl.Series(cells.codes.astype(np.int64))
    text = levels.gather(codes.set(codes < 0, None))
    if cells.ordered:
        return text.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True)))
    if cells.keeps_order:
        return with_listed_levels(text, levels.to_list())
    return text.cast(pl.Categorical) if cells.declared else text
