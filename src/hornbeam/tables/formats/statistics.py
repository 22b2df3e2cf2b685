"""The files of SPSS, Stata and SAS as a sheet."""

import codecs
import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.data.reading.frames import with_listed_levels
from hornbeam.data.reading.level_index import fold
from hornbeam.data.reading.objects import as_level
from hornbeam.data.schema import Schema
from hornbeam.tables.formats.readstat import Labels, read_content, read_content_apart
from hornbeam.tables.formats.typed import damaged, require_extra, typed_sheet, whole_if_possible
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.sources import Format, encoding_of, source_name

# Each format's name, and pyreadstat's function for it.
STATISTICS_FORMATS = {
    Format.SPSS: ("SPSS", "read_sav"),
    Format.STATA: ("Stata", "read_dta"),
    Format.SAS: ("SAS", "read_sas7bdat"),
    Format.SAS_TRANSPORT: ("SAS transport", "read_xport"),
}
# Starting a process takes longer than reading most files, so it is kept for the formats whose readers may crash.
_READ_APART = (Format.SPSS, Format.SAS)
_TRANSPORT_RECORD_BYTES = 80
_NO_DECLARED_ENCODING = re.compile(rb"[h-s]|<stata_dta><header><release>117|HEADER")  # Stata before 14, and transport


def read_statistics_file(
    data: bytes, path: Path, file_format: Format, encoding: str | None, schema: Schema | None, notify: Notify
) -> Sheet:
    """Declared missing values become null, and codes become their value labels if they did in training."""
    format_name, function = STATISTICS_FORMATS[file_format]
    require_extra("pyreadstat", format_name, "stats")
    if file_format is Format.SAS_TRANSPORT and len(data) % _TRANSPORT_RECORD_BYTES:
        raise damaged(format_name, "it ends within a record")
    catalog = _sas_catalog(path) if file_format in (Format.SAS, Format.SAS_TRANSPORT) else None
    read = partial(read_content_apart if file_format in _READ_APART else read_content, function, data, catalog)
    must_detect = encoding is None and _NO_DECLARED_ENCODING.match(data)
    try:
        values, labels, measures = read("latin1" if must_detect else encoding)  # Latin-1 keeps every byte.
        if must_detect and (found := encoding_of(_text_of(values, labels), source_name(path), schema, notify)):
            values, labels, measures = read(codecs.lookup(found).name)
        columns = [pl.Series(name, cells, strict=False) for name, cells in values.items()]
    except (ValueError, MemoryError) as error:
        raise damaged(format_name, error) from None
    trained = schema.columns if schema else ()
    had_labels = {fold(column.name): any(isinstance(level, str) for level in column.levels) for column in trained}
    columns = [
        _labelled(column, labels.get(column.name, {}), measures.get(column.name), had_labels.get(fold(column.name)))
        for column in columns
    ]
    return typed_sheet(columns, source_name(path))


def _text_of(values: Mapping[str, list[Any]], labels: Mapping[str, Labels]) -> bytes:
    """The bytes of all the text that was read as Latin-1."""
    texts = [cells for cells in values.values() if cells and isinstance(cells[0], str)]
    words = dict.fromkeys(chain(values, *texts, *(column.values() for column in labels.values())))
    return "\n".join(filter(None, words)).encode("latin1")


def _sas_catalog(path: Path) -> str | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((str(candidate) for candidate in candidates if candidate.is_file()), None)


def _labelled(column: pl.Series, labels: Labels, measure: str | None, had_labels: bool | None) -> pl.Series:
    """A column with only a few labels, such as an age with "90 or more", stays numbers."""
    is_text = column.dtype == pl.String
    # Stata and SAS also label their missing values .a to .z.
    labels = {code: label for code, label in labels.items() if isinstance(code, str) == is_text}
    if not labels or had_labels is False or column.dtype.is_temporal():
        return whole_if_possible(column)
    values = [value for value in column.unique().drop_nulls() if value != ""]
    n_needed = len(values) / 2 if measure == "nominal" else len(values)
    if not (had_labels or is_text) and sum(value in labels for value in values) < n_needed:
        return whole_if_possible(column)
    names = {code: labels.get(code, "").strip() or str(as_level(code)) for code in sorted({*values, *labels})}
    n_uses = Counter(names.values())
    names = {code: name if n_uses[name] == 1 else f"{name} ({as_level(code)})" for code, name in names.items()}
    text = column.replace_strict(values, [names[value] for value in values], default=None, return_dtype=pl.String)
    levels = list(names.values())
    return text.cast(pl.Enum(levels)) if measure == "ordinal" else with_listed_levels(text, levels)
