"""The files of SPSS, Stata and SAS as a sheet."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl

from hornbeam.data.reading.frames import with_listed_levels
from hornbeam.data.reading.level_index import fold
from hornbeam.data.reading.objects import as_level
from hornbeam.data.schema import Schema
from hornbeam.tables.formats.typed import POLARS_ERRORS, damaged, import_reader, typed_sheet, whole_if_possible
from hornbeam.tables.layout import Notify, Sheet
from hornbeam.tables.sources import Format, encoding_of, source_name

Labels = Mapping[Any, str]  # by code

# Each format's name, and pyreadstat's function for it.
STATISTICS_FORMATS = {
    Format.SPSS: ("SPSS", "read_sav"),
    Format.STATA: ("Stata", "read_dta"),
    Format.SAS: ("SAS", "read_sas7bdat"),
    Format.SAS_TRANSPORT: ("SAS transport", "read_xport"),
}
_CONVERSION_ERRORS = (ValueError, TypeError, LookupError, OverflowError, MemoryError, *POLARS_ERRORS)
_TRANSPORT_RECORD_BYTES = 80
_NO_DECLARED_ENCODING = re.compile(rb"[h-s]|<stata_dta><header><release>117|HEADER")  # Stata before 14, and transport


def read_statistics_file(
    data: bytes, path: Path, file_format: Format, encoding: str | None, schema: Schema | None, notify: Notify
) -> Sheet:
    """Declared missing values become null, and codes become their value labels if they did in training."""
    format_name = STATISTICS_FORMATS[file_format][0]
    pyreadstat = import_reader("pyreadstat", format_name, "stats")
    if file_format is Format.SAS_TRANSPORT and len(data) % _TRANSPORT_RECORD_BYTES:
        raise damaged(format_name, "it ends within a record")
    read = partial(_read, pyreadstat, data, path, file_format)
    try:
        if encoding is None and _NO_DECLARED_ENCODING.match(data):
            frame, labels, measures = read("latin1")  # which keeps every byte
            if found := encoding_of(_text_of(frame, labels).encode("latin1"), source_name(path), schema, notify):
                frame, labels, measures = read(codecs.lookup(found).name)
        else:
            frame, labels, measures = read(encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_CONVERSION_ERRORS) as error:
        raise damaged(format_name, error) from None
    trained = schema.columns if schema else ()
    had_labels = {fold(column.name): any(isinstance(level, str) for level in column.levels) for column in trained}
    columns = [
        _labelled(column, labels.get(column.name, {}), measures.get(column.name), had_labels.get(fold(column.name)))
        for column in frame
    ]
    return typed_sheet(columns, source_name(path))


def _read(
    pyreadstat: ModuleType, data: bytes, path: Path, file_format: Format, encoding: str | None
) -> tuple[pl.DataFrame, dict[str, Labels], dict[str, str]]:
    """The values, and by column the value labels and SPSS's level of measurement."""
    read = partial(getattr(pyreadstat, STATISTICS_FORMATS[file_format][1]), encoding=encoding, output_format="polars")
    frame, metadata = read(io.BytesIO(data))
    labels = metadata.variable_value_labels
    if file_format is Format.SPSS:
        missing = read(io.BytesIO(data), metadataonly=True, user_missing=True)[1].missing_ranges
        labels = {name: _without_missing(labels[name], missing.get(name, [])) for name in labels}
    elif file_format is not Format.STATA and (catalog := _sas_catalog(path)):
        formats = pyreadstat.read_sas7bcat(str(catalog), output_format="polars")[1].value_labels
        labels = {
            name: formats.get(used.rstrip("0123456789."), {}) for name, used in metadata.variable_to_label.items()
        }
    return frame, labels, metadata.variable_measure


def _text_of(frame: pl.DataFrame, labels: Mapping[str, Labels]) -> str:
    cells = (
        cell for column in frame.select(pl.col(pl.String)) for cell in column.drop_nulls().unique(maintain_order=True)
    )
    return "\n".join([*frame.columns, *(label for column in labels.values() for label in column.values()), *cells])


def _sas_catalog(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, candidates), None)


def _without_missing(labels: Labels, ranges: list[dict[str, Any]]) -> Labels:
    """A label such as "refused" must not become the highest level of an order."""
    return {
        code: label for code, label in labels.items() if not any(span["lo"] <= code <= span["hi"] for span in ranges)
    }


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
