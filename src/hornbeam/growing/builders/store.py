"""Allocating the nodes that a thread makes. A kernel cannot allocate, so it stops when its store is full."""

import numpy as np

from hornbeam.growing.records import ACTIVE, NODE, PROGRESS, SURROGATE, Store
from hornbeam.growing.splitting.surrogates import SURROGATE_WIDTH, SURROGATES_A_SPLIT
from hornbeam.model.criteria import SUMS
from hornbeam.runtime.jit import longer


def _surrogates_for(n_nodes: int) -> int:
    return n_nodes // 2 * SURROGATES_A_SPLIT


def make_store(width: int, n_nodes: int, levels_a_split: int, has_surrogates: bool = False) -> Store:
    return Store(
        nodes=np.empty(n_nodes, NODE),
        values=np.empty((n_nodes, width)),
        levels=np.empty(16 * levels_a_split, np.int64),
        levels_a_split=levels_a_split,
        surrogates=np.empty(_surrogates_for(n_nodes), SURROGATE) if has_surrogates else None,
        waiting=np.empty(n_nodes, np.int64),
        candidates=np.empty(n_nodes, np.int64),
        progress=np.zeros(1, PROGRESS),
        active=np.zeros(1, ACTIVE),
        total=np.empty(max(SUMS + width, SURROGATE_WIDTH)),
    )


def with_room(store: Store) -> Store:
    """The store, with room for at least one more split."""
    progress = store.progress[0]
    if progress["n_nodes"] + 2 > len(store.nodes):
        size = 2 * len(store.nodes)
        store = store._replace(
            nodes=longer(store.nodes, size),
            values=longer(store.values, size),
            surrogates=None if store.surrogates is None else longer(store.surrogates, _surrogates_for(size)),
            waiting=longer(store.waiting[: progress["n_waiting"]], size),
            candidates=longer(store.candidates[: progress["n_candidates"]], size),
        )
    if progress["n_levels"] + store.levels_a_split > len(store.levels):
        store = store._replace(levels=longer(store.levels, 2 * len(store.levels)))
    return store


def trimmed(store: Store) -> Store:
    """A finished store without its spare room."""
    progress = store.progress[0]
    return store._replace(
        nodes=store.nodes[: progress["n_nodes"]],
        values=store.values[: progress["n_nodes"]],
        levels=store.levels[: progress["n_levels"]],
        surrogates=None if store.surrogates is None else store.surrogates[: progress["n_surrogates"]],
        waiting=store.waiting[:0],
        candidates=store.candidates[:0],
    )
