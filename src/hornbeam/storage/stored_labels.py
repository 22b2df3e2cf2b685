"""Class labels as JSON, so that they come back with the type that they had."""

import re
import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from hornbeam.data.labels import compact_labels
from hornbeam.data.reading.dates import MICROSECOND
from hornbeam.errors import InputError
from hornbeam.model.validation import require
from hornbeam.storage.packing import field

# Types that are plain bytes, with the same meaning on every machine.
_FIXED_TYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|[SU][1-9][0-9]{0,7}|[Mm]8\[([YMWDhm]|[munpfa]?s)\])")

# The type of a Python object, and how it becomes text and back. A subclass comes before its base.
_OBJECTS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "str": (str, str.__str__, str),
    "bool": (bool, lambda label: str(int(label)), lambda text: bool(int(text))),
    "int": (int, int.__repr__, int),
    "float": (float, float.__repr__, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda label: str(label // MICROSECOND), lambda text: int(text) * MICROSECOND),
}


def labels_to_plain(labels: np.ndarray) -> dict[str, Any]:
    if labels.dtype.kind in "OT":
        return {"type": labels.dtype.kind, "items": [_object_to_plain(label) for label in labels]}
    require(_FIXED_TYPE.fullmatch(labels.dtype.str), f"labels of type {labels.dtype} cannot be stored")
    return {"type": labels.dtype.str, "bytes": labels.tobytes().hex()}


def labels_from_plain(plain: object) -> np.ndarray:
    try:
        kind = field(plain, "type", str)
        if kind in ("O", "T"):
            return np.array([_object_from_plain(item) for item in field(plain, "items", list)], kind)
        return compact_labels(_fixed_from_plain(plain))
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError("its classes cannot be read") from error


def _fixed_from_plain(plain: object) -> np.ndarray:
    kind = field(plain, "type", str)
    require(_FIXED_TYPE.fullmatch(kind), "unknown type")
    labels = np.frombuffer(bytearray.fromhex(field(plain, "bytes", str)), kind)
    if labels.dtype.kind == "U":
        require((labels.view(f"{labels.dtype.byteorder}u4") <= sys.maxunicode).all(), "not text")
    return labels


def _object_to_plain(label: object) -> dict[str, Any]:
    if isinstance(label, np.generic) and not isinstance(label, str | bytes):
        return labels_to_plain(np.array([label]))
    for name, (kind, to_text, from_text) in _OBJECTS.items():
        if isinstance(label, kind) and from_text(to_text(label)) == label:
            return {"type": name, "text": to_text(label)}
    raise InputError(f"the label {label!r}, of type {type(label).__name__}, cannot be stored")


def _object_from_plain(plain: object) -> object:
    kind = field(plain, "type", str)
    (label,) = [_OBJECTS[kind][2](field(plain, "text", str))] if kind in _OBJECTS else _fixed_from_plain(plain)
    require(label == label, "not a label")  # A signalling NaN raises here, rather than in the user's code.
    return label
