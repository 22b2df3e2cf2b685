"""A stack of trees as the named arrays of the model file."""

from typing import Any

import numpy as np

from hornbeam.model.stack import SURROGATE_ARRAYS, Branching, Stack, starts_of
from hornbeam.model.tree import STOP, Surrogates, Tests, Tree
from hornbeam.model.validation import check_branching, require
from hornbeam.storage.packing import ArrayReader, ArrayWriter, field
from hornbeam.storage.stored_numbers import read_numbers, write_numbers


def write_stack(arrays: ArrayWriter, prefix: str, stack: Stack, *, classifies: bool) -> dict[str, Any]:
    """Stores a validated stack's arrays, and returns its entry for the header."""
    nodes, inner, leaves = stack.nodes, stack.branching.inner, stack.branching.leaves
    arrays.put(f"{prefix}inner", nodes.n_children != 0)
    arrays.put(f"{prefix}n_children", nodes.n_children[inner])
    arrays.put(f"{prefix}missing", nodes.missing[inner])
    arrays.put(f"{prefix}unlisted", nodes.unlisted[inner])
    arrays.put(f"{prefix}missing_seen", nodes.missing_seen)
    arrays.put(f"{prefix}n_rows", nodes.n_rows)
    arrays.put(f"{prefix}leaf_threshold", nodes.tests.threshold[leaves])
    _write_tests(arrays, prefix, nodes.tests, inner)
    if surrogates := nodes.surrogates:
        arrays.put(f"{prefix}n_surrogates", _counts(surrogates.start, inner))
        _write_tests(arrays, f"{prefix}surrogate/", surrogates.tests, np.arange(len(surrogates.flipped)))
        for name in SURROGATE_ARRAYS:
            arrays.put(f"{prefix}surrogate/{name}", getattr(surrogates, name))
    method = write_numbers(arrays, prefix, stack, classifies=classifies)
    return {"sizes": stack.branching.sizes.tolist(), "numbers": method}


def read_stack(arrays: ArrayReader, prefix: str, entry: object, width: int) -> Stack:
    """A stack whose layout and branching are sound. What its nodes hold is still to be checked."""
    sizes = field(entry, "sizes", list)
    require(sizes and all(type(size) is int and size > 0 for size in sizes), "a tree has no nodes")
    is_inner = arrays.get(f"{prefix}inner", np.bool_, sum(sizes))
    n_nodes, inner = len(is_inner), np.flatnonzero(is_inner)

    def at_inner(name: str, at_leaf: int) -> np.ndarray:
        return _spread(arrays.get(prefix + name, np.int32, len(inner)), inner, n_nodes, at_leaf)

    branching = Branching(np.array(sizes, np.int64), at_inner("n_children", 0))
    check_branching(branching)
    require(len(branching.inner) == len(inner), "a test has no branches")
    tests = _read_tests(arrays, prefix, inner, n_nodes)
    tests.threshold[branching.leaves] = arrays.get(f"{prefix}leaf_threshold", np.float64, n_nodes - len(inner))
    numbers = read_numbers(arrays, prefix, field(entry, "numbers", str), branching, width)
    nodes = Tree(
        n_children=branching.n_children,
        tests=tests,
        missing=at_inner("missing", STOP),
        unlisted=at_inner("unlisted", STOP),
        missing_seen=arrays.get(f"{prefix}missing_seen", np.bool_, n_nodes),
        n_rows=arrays.get(f"{prefix}n_rows", np.int64, n_nodes),
        surrogates=_read_surrogates(arrays, prefix, inner, n_nodes),
        **numbers._asdict(),
    )
    return Stack(branching, nodes)


def _write_tests(arrays: ArrayWriter, prefix: str, tests: Tests, used: np.ndarray) -> None:
    arrays.put(f"{prefix}column", tests.column[used])
    arrays.put(f"{prefix}threshold", tests.threshold[used])
    arrays.put(f"{prefix}n_levels", _counts(tests.level_start, used))
    arrays.put(f"{prefix}levels", tests.levels)
    arrays.put(f"{prefix}level_branch", tests.level_branch)


def _read_tests(arrays: ArrayReader, prefix: str, used: np.ndarray, count: int) -> Tests:
    level_start = _read_starts(arrays, f"{prefix}n_levels", used, count)
    return Tests(
        _spread(arrays.get(f"{prefix}column", np.int32, len(used)), used, count, -1),
        _spread(arrays.get(f"{prefix}threshold", np.float64, len(used)), used, count, 0),
        level_start,
        arrays.get(f"{prefix}levels", np.int32, int(level_start[-1])),
        arrays.get(f"{prefix}level_branch", np.int32, int(level_start[-1])),
    )


def _read_surrogates(arrays: ArrayReader, prefix: str, inner: np.ndarray, n_nodes: int) -> Surrogates | None:
    if f"{prefix}n_surrogates" not in arrays:
        return None
    start = _read_starts(arrays, f"{prefix}n_surrogates", inner, n_nodes)
    count, prefix = int(start[-1]), f"{prefix}surrogate/"
    # These come first, to prove that the file holds `count` entries before anything that long is made.
    own = {name: arrays.get(prefix + name, dtype, count) for name, dtype in SURROGATE_ARRAYS.items()}
    return Surrogates(start, _read_tests(arrays, prefix, np.arange(count), count), **own)


def _counts(starts: np.ndarray, used: np.ndarray) -> np.ndarray:
    return np.diff(starts)[used] if starts[-1] else np.zeros(len(used), np.int32)


def _read_starts(arrays: ArrayReader, name: str, used: np.ndarray, count: int) -> np.ndarray:
    counts = arrays.get(name, np.int32, len(used))
    require((counts >= 0).all(), f"the array {name!r} holds a negative count")
    return starts_of(_spread(counts, used, count, 0))


def _spread(entries: np.ndarray, positions: np.ndarray, length: int, elsewhere: int) -> np.ndarray:
    array = np.full(length, elsewhere, entries.dtype)
    if (entries.view(f"i{entries.itemsize}") != elsewhere).any():
        array[positions] = entries
    return array
