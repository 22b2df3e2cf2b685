"""A target column as labels, which come back as they were written, or as numbers."""

import unicodedata

import numpy as np
import polars as pl

from hornbeam.data.labels import FEW_WHOLE_NUMBERS, why_not_classes
from hornbeam.data.reading.level_index import Level, LevelIndex, spelt_value
from hornbeam.data.reading.objects import as_level
from hornbeam.tables.layout import Notify
from hornbeam.tables.text.levels import merge_spellings


def regression_reason(values: pl.Series) -> str | None:
    """Why a target is a quantity; None if it holds classes."""
    if not values.dtype.is_numeric() or not values.count():
        return None
    distinct = values.drop_nulls().unique().head(FEW_WHOLE_NUMBERS + 1)
    return why_not_classes(distinct.cast(float).to_numpy(), values.count())


def are_classes(values: pl.Series) -> bool:
    return regression_reason(values) is None


def labels_as_written(text: pl.Series, notify: Notify) -> pl.Series:
    """Integers, whole floats or booleans if those print as the very same text, and otherwise the text."""
    text = merge_spellings(text, notify)[0]
    spellings = text.drop_nulls().value_counts(sort=True, name=f"{text.name} count").to_series().to_list()
    commonest: dict[object, str] = {}
    merged = {label: commonest.setdefault(_meaning(label), label) for label in spellings}
    if len(commonest) < len(spellings):
        text = text.replace(merged)
    labels = set(commonest.values())
    if labels <= {"True", "False"}:
        return text == "True"
    for kind in (int, float):
        values = pl.Series(list(labels)).cast(kind, strict=False)
        if set(map(str, values)) == labels and not values.has_nulls() and (values % 1 == 0).all():
            return text.cast(kind)
    return text


def known_labels(values: pl.Series, classes: np.ndarray) -> tuple[pl.Series, list[str]]:
    """True labels spelt as the model spells its classes, as text; and those that it does not know."""
    names = label_names(classes)
    by_value = LevelIndex([level for label in classes if (level := as_level(label)) is not None])
    by_name = LevelIndex(names)
    spelt: dict[Level, str] = {}
    unknown = []
    for label in values.drop_nulls().unique().sort():
        position = by_name.find(str(label))
        position = by_value.find(str(label)) if position is None else position
        if position is None and (meaning := _meaning(str(label))) != label and not isinstance(meaning, str):
            position = by_value.find(meaning)
        if position is None:
            unknown.append(str(label))
        spelt[label] = str(label) if position is None else names[position]
    return values.replace_strict(spelt, return_dtype=pl.String), unknown


def label_names(classes: np.ndarray) -> list[str]:
    return [str(label) for label in classes]


def _meaning(label: str) -> Level:
    """What makes two spellings one label: 1 and 1.0, TRUE and true, é in one character or two; but not 01 and 1."""
    value = spelt_value(label)
    if value is None or value % 1 != 0 or (label.startswith("0") and label[1:2].isdigit()):
        return unicodedata.normalize("NFC", label)
    return value
