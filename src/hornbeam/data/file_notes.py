"""How a frame's file was written, carried from `read_table` to the model so that later files are read alike.

The notes are plain JSON in the frame's `attrs`, which pandas hands on to the frames that are made from it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.schema import Column, Kind, Schema

_KEY = "hornbeam"


def file_notes(schema: Schema) -> dict[str, Any]:
    """The `attrs` for a frame. The schema needs no levels."""
    return {_KEY: schema.to_plain()}


def with_file_notes(schema: Schema, X: Any, encoded_columns: Sequence[np.ndarray] | None = None) -> Schema:
    """The schema that was learnt from X, with whatever X's notes say about its columns."""
    attrs = getattr(X, "attrs", None)
    if not isinstance(attrs, dict) or _KEY not in attrs:
        return schema
    notes = Schema.from_plain(attrs[_KEY])
    noted = dict(zip(notes.names, notes.columns, strict=True))
    columns = list(schema.columns)
    for position, column in enumerate(schema.columns):
        if column.name in noted and column.kind is not Kind.IDENTIFIER:
            values = None if encoded_columns is None else encoded_columns[position]
            columns[position] = _with_note(column, noted[column.name], values)
    return replace(schema, columns=tuple(columns), file_options=notes.file_options)


def _with_note(column: Column, note: Column, values: np.ndarray | None) -> Column:
    def is_a_value(word: str) -> bool:
        """Whether the user has put the word back since the file was read, as fill_null(-999) does."""
        if column.levels:
            return column.level_index.find(word) is not None
        return values is not None and bool(np.isin(values, numbers_among([word])).any())

    column = replace(column, missing=tuple(word for word in note.missing if not is_a_value(word)))
    return replace(column, spelling=note.spelling, is_percent=note.is_percent) if column.kind is note.kind else column
