"""Several trees end to end, so that one array operation serves them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam.model.tree import Surrogates, Tests, Tree

# Enough nodes to hide the cost of a NumPy call, and few enough to stay in the processor's cache.
STACK_NODES = 1 << 17
_STACK_VALUES = 1 << 21

NODE_ARRAYS = {
    "n_children": np.int32,
    "missing": np.int32,
    "unlisted": np.int32,
    "missing_seen": np.bool_,
    "value": np.float64,
    "weight": np.float64,
    "n_rows": np.int64,
    "impurity": np.float64,
}
SURROGATE_ARRAYS = {"flipped": np.bool_, "agreement": np.float64, "adjusted": np.float64}


@dataclass(frozen=True, eq=False)
class Branching:
    """The shapes of some trees. Node numbers run on from one tree to the next."""

    sizes: np.ndarray  # int64: each tree's number of nodes
    n_children: np.ndarray

    @cached_property
    def inner(self) -> np.ndarray:
        return np.flatnonzero(self.n_children != 0)

    @cached_property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.n_children == 0)

    @cached_property
    def roots(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def first_child(self) -> np.ndarray:
        # Before a node's children come those of every earlier node, and every root so far.
        steps = np.zeros(len(self.n_children), np.int64)
        steps[1:] = self.n_children[:-1]
        steps[self.roots] += 1
        return np.cumsum(steps, out=steps)


@dataclass(frozen=True, eq=False)
class Stack:
    branching: Branching
    nodes: Tree  # only a holder of the joined arrays: its derived properties assume a single root

    def trees(self) -> Iterator[Tree]:
        """The trees again, as slices of the joined arrays."""
        nodes = self.nodes
        for start, stop in pairwise([*self.branching.roots.tolist(), nodes.n_nodes]):
            yield Tree(
                tests=_sliced_tests(nodes.tests, start, stop),
                surrogates=nodes.surrogates and _sliced_surrogates(nodes.surrogates, start, stop),
                **{name: getattr(nodes, name)[start:stop] for name in NODE_ARRAYS},
            )


def groups_of(trees: Sequence[Tree]) -> Iterator[Sequence[Tree]]:
    """The trees in order, a stack's worth at a time. In one group, all have surrogates or none has."""
    start = n_nodes = 0
    for position, tree in enumerate(trees):
        is_full = n_nodes >= STACK_NODES or n_nodes * tree.value.shape[1] >= _STACK_VALUES
        if is_full or (tree.surrogates is None) != (trees[start].surrogates is None):
            yield trees[start:position]
            start, n_nodes = position, 0
        n_nodes += tree.n_nodes
    yield trees[start:]


def starts_of(counts: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    if counts.any():
        np.cumsum(counts, dtype=np.int64, out=starts[1:])
    return starts


def places_in_runs(lengths: np.ndarray) -> np.ndarray:
    """0, 1, ... within each of some runs, end to end."""
    starts = starts_of(lengths)
    return np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)


def stacked(trees: Sequence[Tree]) -> Stack:
    has_surrogates = any(tree.surrogates for tree in trees)
    nodes = Tree(
        tests=_joined_tests([tree.tests for tree in trees]),
        surrogates=_joined_surrogates([_surrogates_of(tree) for tree in trees]) if has_surrogates else None,
        **{name: _joined(trees, name) for name in NODE_ARRAYS},
    )
    return Stack(Branching(np.array([tree.n_nodes for tree in trees], np.int64), nodes.n_children), nodes)


def _surrogates_of(tree: Tree) -> Surrogates:
    """A tree's surrogates, or an empty list of them for each node."""
    if tree.surrogates:
        return tree.surrogates
    arrays: dict[str, Any] = {name: np.empty(0, dtype) for name, dtype in SURROGATE_ARRAYS.items()}
    return Surrogates(start=np.zeros(tree.n_nodes + 1, np.int64), tests=_sliced_tests(tree.tests, 0, 0), **arrays)


def _joined(parts: Sequence[object], name: str) -> Any:
    return np.concatenate([getattr(part, name) for part in parts])


def _joined_starts(parts: Sequence[np.ndarray]) -> np.ndarray:
    shifts = np.cumsum([0, *(part[-1] for part in parts)])
    return np.concatenate([*(part[:-1] + shifts[at] for at, part in enumerate(parts)), shifts[-1:]])


def _joined_tests(parts: Sequence[Tests]) -> Tests:
    return Tests(
        level_start=_joined_starts([part.level_start for part in parts]),
        **{name: _joined(parts, name) for name in Tests._fields if name != "level_start"},
    )


def _joined_surrogates(parts: Sequence[Surrogates]) -> Surrogates:
    return Surrogates(
        start=_joined_starts([part.start for part in parts]),
        tests=_joined_tests([part.tests for part in parts]),
        **{name: _joined(parts, name) for name in SURROGATE_ARRAYS},
    )


def _sliced_tests(tests: Tests, start: int, stop: int) -> Tests:
    first, last = tests.level_start[start], tests.level_start[stop]
    return Tests(
        tests.column[start:stop],
        tests.threshold[start:stop],
        tests.level_start[start : stop + 1] - first,
        tests.levels[first:last],
        tests.level_branch[first:last],
    )


def _sliced_surrogates(surrogates: Surrogates, start: int, stop: int) -> Surrogates:
    first, last = surrogates.start[start], surrogates.start[stop]
    return Surrogates(
        start=surrogates.start[start : stop + 1] - first,
        tests=_sliced_tests(surrogates.tests, first, last),
        **{name: getattr(surrogates, name)[first:last] for name in SURROGATE_ARRAYS},
    )
