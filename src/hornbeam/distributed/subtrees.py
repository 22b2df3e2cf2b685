"""Growing the subtrees of small nodes in a worker's memory, from the rows that were gathered for them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.data.ranking import rank_table
from hornbeam.data.schema import Schema
from hornbeam.distributed.partition import Picked
from hornbeam.growing.builders.binary import grow_nodes
from hornbeam.growing.builders.store import trimmed
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import NONE, Store
from hornbeam.growing.sample import Sample


class SubtreeRoot(NamedTuple):
    """A node whose rows are few enough for one worker to grow its whole subtree."""

    node: int
    depth: int
    seed: int


class SubtreeSettings(NamedTuple):
    """What growing a subtree needs beside its rows."""

    schema: Schema
    missing_ranks: np.ndarray  # by column
    width: int
    weighted: bool
    limits: GrowthLimits


def grow_subtrees(settings: SubtreeSettings, roots: list[SubtreeRoot], *pieces: Picked) -> list[Store]:
    """Each subtree's nodes. The rows beside their thresholds are those of the driver's `table_of_ranks`."""
    rows = Picked(*map(np.concatenate, zip(*pieces, strict=True)))
    stores = []
    for root in roots:
        own = np.flatnonzero(rows.nodes == root.node)
        ranks, target = rows.ranks[own], rows.target[own]
        table = rank_table(settings.schema, np.where(ranks == settings.missing_ranks, np.nan, ranks).T, 1)
        target = target[:, None] if target.dtype.kind == "f" else target.astype(np.int32)
        weights = rows.weights[own] if settings.weighted else None
        sample = Sample(table, target, settings.width, np.arange(len(own)), weights)
        limits = replace(settings.limits, max_depth=settings.limits.max_depth - root.depth)
        store = trimmed(grow_nodes(sample, limits, root.seed, threads=1)[0][0])
        nodes = store.nodes
        for side in ("low_row", "high_row"):
            (tests,) = ((nodes["n_children"] > 0) & (nodes["n_levels"] == 0) & (nodes[side] != NONE)).nonzero()
            nodes[side][tests] = ranks[nodes[side][tests], nodes["column"][tests]]
        stores.append(store)
    return stores
