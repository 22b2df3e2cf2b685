"""The form that predicts: its fields, and the rules by which values become an answer."""

import re
from typing import Any

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.schema import Column, Kind
from hornbeam.exports.values import shares_rows
from hornbeam.language import tr
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.tree import TIE_TOLERANCE, Tests
from hornbeam.report.subject import Subject
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.wording import rounded_number, spelled

# A node takes about as much room as four numbers, beside its values.
MAX_NUMBERS = 30_000_000
_LEVELS_OFFERED = 1000


def is_too_large(model: Model) -> bool:
    return sum(tree.value.size + 4 * tree.n_nodes + len(tree.tests.levels) for tree in model.trees) > MAX_NUMBERS


def form_of(subject: Subject, columns: Columns | None) -> dict[str, Any]:
    """With `columns`, each field starts at its column's median or commonest level."""
    model = subject.model
    tests = [tree.tests for tree in model.trees] + [tree.surrogates.tests for tree in model.trees if tree.surrogates]
    tested = np.flatnonzero(np.bincount(np.concatenate([test.column for test in tests]) + 1)[1:]).tolist()
    shares = impurity_importances(model)
    fields = [
        {"position": at, "name": subject.columns[at], **_field(model.schema.columns[at], at, tests)}
        | {"start": "" if columns is None else _typical(model.schema.columns[at], np.asarray(columns[at], float))}
        for at in sorted(tested, key=lambda at: -shares[at])
    ]
    outcome = model.outcome
    has_cutoff = isinstance(outcome, Classes) and outcome.cutoff is not None and outcome.event is not None
    # So many Gauss-Legendre points make the SHAP values exact, as in analysis/explaining/shapley.py.
    n_points = min(max(tree.depth for tree in model.trees), len(tested)) // 2 + 1 if subject.is_forest else 1
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return {
        "fields": fields,
        "classes": [(name, subject.colour_of(at)) for at, name in enumerate(subject.classes)],
        "event": subject.event,
        "costs": None if model.costs is None else model.costs.tolist(),
        "cutoff": (outcome.event, outcome.cutoff) if isinstance(outcome, Classes) and has_cutoff else None,
        "tolerance": TIE_TOLERANCE,
        "sharesRows": shares_rows(model),
        "width": model.width,
        "quadrature": {"points": ((points + 1) / 2).tolist(), "weights": (weights / 2).tolist()},
    }


def _field(column: Column, position: int, tests: list[Tests]) -> dict[str, Any]:
    """The keys are those that scripts/form/reading.js reads."""
    text = {"spelling": column.spelling, "missingWords": column.missing}
    if column.kind is Kind.NUMBER:
        missing_numbers = [number for number in numbers_among(column.missing) if np.isfinite(number)]
        if column.is_duration:
            return text | {"kind": "duration", "unit": tr("hours:minutes:seconds"), "missingNumbers": missing_numbers}
        unit = tr("such as 10%") if column.is_percent else None
        return text | {
            "kind": "number",
            "unit": unit,
            "isPercent": column.is_percent,
            "missingNumbers": missing_numbers,
        }
    if column.kind is Kind.DATE:
        example = "2025-03-09 14:30" if column.has_time else "2025-03-09"
        unit = column.zone and _zone_label(column.zone)
        return text | {"kind": "date", "unit": unit, "zone": column.zone, "example": example}
    if column.kind is Kind.BOOLEAN:
        return {"options": [(0, spelled(False)), (1, spelled(True))]}
    codes: Any = range(len(column.levels))
    if column.kind is Kind.CATEGORY and len(codes) > _LEVELS_OFFERED:
        listed = (test.levels[np.repeat(test.column, np.diff(test.level_start)) == position] for test in tests)
        codes = np.unique(np.concatenate(list(listed))).tolist()
    mixed = len({isinstance(level, str) for level in column.levels}) > 1
    options = [(code, bare(spelled(column.levels[code], quote_text=mixed))) for code in codes]
    if column.kind is Kind.CATEGORY:
        options.append((len(column.levels), tr("(any other)")))
    return {"options": options}


def _zone_label(zone: str) -> str:
    """The names of the Etc zones have the sign reversed: Etc/GMT-8 is eight hours ahead."""
    if hours := re.fullmatch(r"Etc/GMT([+-]\d+)", zone):
        return f"{-int(hours[1]):+03}:00"
    return zone


def _typical(column: Column, values: np.ndarray) -> str:
    values = values[np.isfinite(values)]
    if not len(values):
        return ""
    if column.kind not in (Kind.NUMBER, Kind.DATE):
        return str(np.bincount(values.astype(np.int64)).argmax())
    median = float(np.quantile(values, 0.5, method="lower"))
    if column.kind is Kind.DATE:
        return column.datetime_at(median).date().isoformat()
    if column.is_duration:
        minutes, seconds = divmod(round(median), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if median >= 0 else ""
    number = f"{rounded_number(100 * median)}%" if column.is_percent else rounded_number(median)
    return number.replace(".", ",") if column.spelling == "," else number
