"""The bulky data of the page, compressed for scripts/packing.js."""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hornbeam.model.model import Model
from hornbeam.model.tree import SHARES, STOP, Tests, Tree


def packed_json(data: object) -> str:
    return _packed([json.dumps(data, separators=(",", ":"), allow_nan=False).encode()], level=6)


def packed_trees(model: Model) -> dict[str, Any]:
    """The arrays of every tree as one text, and for each tree their names, types and lengths."""
    layout: list[list[tuple[str, str, int]]] = []

    def pieces() -> Iterator[bytes]:
        for tree in model.trees:
            arrays = {name: _narrowed(array) for name, array in _arrays(tree, in_forest=len(model.trees) > 1)}
            layout.append([(name, array.dtype.name, array.size) for name, array in arrays.items()])
            yield from (array.tobytes() for array in arrays.values())

    return {"packed": _packed(pieces(), level=3), "layout": layout}


def _packed(pieces: Iterable[bytes], level: int) -> str:
    packer = zlib.compressobj(level)
    return base64.b64encode(b"".join([*map(packer.compress, pieces), packer.flush()])).decode()


def _arrays(tree: Tree, in_forest: bool) -> Iterator[tuple[str, np.ndarray]]:
    """What no row can reach is blanked or left out, and so takes next to no room."""
    inner = tree.n_children > 0
    by_level = np.isnan(tree.tests.threshold)
    can_end = ~inner | (tree.missing < 0) | (by_level & (tree.unlisted == STOP))
    yield "children", tree.n_children
    yield from _test_arrays(tree.tests, "", inner)
    yield "missing", tree.missing[inner]
    yield "unlisted", tree.unlisted[inner]
    yield from _tabled("value", tree.value[can_end])
    yield "canEnd", can_end[inner]
    needs_weights = in_forest or SHARES in tree.missing  # for SHAP values, and for shared rows
    yield from _tabled("weight", tree.weight if needs_weights else np.empty(0))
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
