"""How a frame's file was written, carried from `read_table` to the model so that later files are read alike.

The notes are plain JSON in the frame's `attrs`, which pandas hands on to the frames that are made from it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.schema import Column, Kind, Schema

_KEY = "hornbeam"


def file_notes(schema: Schema) -> dict[str, Any]:
    """The `attrs` for a frame. The schema needs no levels."""
    return {_KEY: schema.to_plain()}


def with_file_notes(schema: Schema, X: Any, encoded: Any) -> Schema:
    """The schema that was learnt from X, with whatever X's notes say about its `encoded` columns."""
    attrs = getattr(X, "attrs", None)
    if not isinstance(attrs, dict) or _KEY not in attrs:
        return schema
    notes = Schema.from_plain(attrs[_KEY])
    noted = dict(zip(notes.names, notes.columns, strict=True))
    columns = list(schema.columns)
    for position, column in enumerate(schema.columns):
        if column.name in noted and column.kind is not Kind.IDENTIFIER:
            columns[position] = _with_note(column, noted[column.name], encoded[position])
    return replace(schema, columns=tuple(columns), file_options=schema.file_options or notes.file_options)


def _with_note(column: Column, note: Column, values: np.ndarray) -> Column:
    def is_a_value(word: str) -> bool:
        """Whether the user has put the word back since the file was read, as fill_null(-999) does."""
        if column.levels:
            return column.level_index.find(word) is not None
        return bool(np.isin(values, numbers_among([word])).any())

    missing = (*column.missing, *(word for word in note.missing if not is_a_value(word)))
    column = replace(column, missing=tuple(dict.fromkeys(missing)))
    if column.kind is not note.kind:
        return column
    return replace(column, spelling=note.spelling or column.spelling, is_percent=note.is_percent or column.is_percent)
