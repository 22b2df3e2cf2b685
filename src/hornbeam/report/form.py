"""The report's form: its fields, and the trees in the shape that assets/predict.js reads."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.data.reading.matching import numbers_among
from hornbeam.data.schema import Column, Kind
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.model.tree import SHARES, STOP, TIE_TOLERANCE, Tests, Tree
from hornbeam.views.pictures.colours import OTHER, class_colours
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.wording import Wording, rounded_number, spelled

# A node takes about as much room as four numbers, beside its values.
MAX_NUMBERS = 30_000_000
_LEVELS_OFFERED = 1000


def is_too_large(model: Model) -> bool:
    return sum(tree.value.size + 4 * tree.n_nodes + len(tree.tests.levels) for tree in model.trees) > MAX_NUMBERS


def form_of(model: Model, wording: Wording, columns: Columns | None) -> dict[str, Any]:
    """With `columns`, each field starts at its column's median or commonest level."""
    tests = [tree.tests for tree in model.trees] + [tree.surrogates.tests for tree in model.trees if tree.surrogates]
    tested = np.flatnonzero(np.bincount(np.concatenate([test.column for test in tests]) + 1)[1:]).tolist()
    shares = impurity_importances(model)
    fields = [
        {"position": at, "name": bare(wording.columns[at]), **_field(model.schema.columns[at], at, tests)}
        | {"start": "" if columns is None else _typical(model.schema.columns[at], np.asarray(columns[at], float))}
        for at in sorted(tested, key=lambda at: -shares[at])
    ]
    palette = {} if model.classes is None else class_colours(model.trees[0].value[0].tolist())
    layout: list[dict[str, tuple[str, int]]] = []
    packed: list[bytes] = []
    packer = zlib.compressobj(3)
    for tree in model.trees:
        arrays = {name: _narrowed(array) for name, array in _arrays(tree)}
        layout.append({name: (array.dtype.name, array.size) for name, array in arrays.items()})
        packed += (packer.compress(array.tobytes()) for array in arrays.values())
    return {
        "fields": fields,
        "classes": [(bare(name), palette.get(at, OTHER)) for at, name in enumerate(wording.classes)],
        "costs": None if model.costs is None else model.costs.tolist(),
        "tolerance": TIE_TOLERANCE,
        "width": model.trees[0].value.shape[1],
        "layout": [list(arrays.items()) for arrays in layout],
        "packed": base64.b64encode(b"".join([*packed, packer.flush()])).decode(),
    }


def _field(column: Column, position: int, tests: list[Tests]) -> dict[str, Any]:
    if column.kind is Kind.NUMBER:
        unit = "seconds" if column.is_duration else "1 is 100%" if column.is_percent else ""
        gaps = [float(number) for number in numbers_among(column.missing) if np.isfinite(number)]
        return {"input": "number", "unit": unit, "gaps": gaps}
    if column.kind is Kind.DATE:
        return {"input": "datetime-local" if column.has_time else "date", "unit": column.zone, "zone": column.zone}
    if column.kind is Kind.BOOLEAN:
        return {"options": [(0, "false"), (1, "true")]}
    codes: Any = range(len(column.levels))
    if column.kind is Kind.CATEGORY and len(codes) > _LEVELS_OFFERED:
        listed = (test.levels[np.repeat(test.column, np.diff(test.level_start)) == position] for test in tests)
        codes = np.unique(np.concatenate(list(listed))).tolist()
    mixed = len({isinstance(level, str) for level in column.levels}) > 1
    options = [(code, bare(spelled(column.levels[code], quote_text=mixed))) for code in codes]
    return {"options": options + [(len(column.levels), "(any other)")] * (column.kind is Kind.CATEGORY)}


def _typical(column: Column, values: np.ndarray) -> str:
    values = values[np.isfinite(values)]
    if not len(values):
        return ""
    if column.kind not in (Kind.NUMBER, Kind.DATE):
        return str(np.bincount(values.astype(np.int64)).argmax())
    median = float(np.quantile(values, 0.5, method="lower"))
    if column.kind is Kind.NUMBER:
        return rounded_number(median)
    day = column.datetime_at(median).date().isoformat()
    return f"{day}T00:00" if column.has_time else day


def _arrays(tree: Tree) -> Iterator[tuple[str, np.ndarray]]:
    """What no row can reach is blanked or left out, and so takes next to no room."""
    inner = tree.n_children > 0
    has_shares = SHARES in tree.missing
    by_level = np.isnan(tree.tests.threshold)
    can_end = ~inner | (tree.missing < 0) | (by_level & (tree.unlisted == STOP))
    yield "children", tree.n_children
    yield from _test_arrays(tree.tests, "", inner)
    yield "missing", tree.missing[inner]
    yield "unlisted", tree.unlisted[inner]
    yield from _tabled("value", tree.value[can_end])
    yield "canEnd", can_end[inner]
    yield "weight", tree.weight if has_shares else np.empty(0)
    if (stand_ins := tree.surrogates) is not None:
        yield "surrogates", np.diff(stand_ins.start)[inner]
        yield "flipped", stand_ins.flipped
        yield from _test_arrays(stand_ins.tests, "surrogate.", slice(None))


def _test_arrays(tests: Tests, prefix: str, kept: np.ndarray | slice) -> Iterator[tuple[str, np.ndarray]]:
    yield f"{prefix}column", tests.column[kept]
    yield from _tabled(f"{prefix}threshold", tests.threshold[kept])
    yield f"{prefix}listed", np.diff(tests.level_start)[kept]
    yield f"{prefix}levels", tests.levels
    yield f"{prefix}branches", tests.level_branch


def _tabled(name: str, numbers: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Floats repeat, and their positions in a table are much shorter than they are."""
    table, positions = np.unique(numbers.ravel(), return_inverse=True)
    yield f"{name}.table", table
    yield name, positions


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f":
        return array.astype("<f8")
    largest = int(array.max(initial=0))
    return array.astype("<i1" if largest < 2**7 else "<i2" if largest < 2**15 else "<i4")
