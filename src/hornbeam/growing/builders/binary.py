"""Growing trees of two-way splits."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hornbeam.growing.builders.assembly import Graft, assemble
from hornbeam.growing.builders.scheduler import SHARED_NODE_CELLS, SUBTREE_CELLS, Scheduler
from hornbeam.growing.builders.worker import Worker
from hornbeam.growing.builders.workspace import Workspace
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import Store
from hornbeam.growing.sample import Sample
from hornbeam.model.stack import Branching, Stack
from hornbeam.model.tree import Tree


def grow_binary(sample: Sample, limits: GrowthLimits, seed: int = 0, threads: int = 1) -> Tree:
    """Grow a tree. The result does not depend on `threads`."""
    stores, grafts = grow_nodes(sample, limits, seed, threads)  # The lists are freed before the Tree is made.
    return assemble(sample.table, stores, grafts, [0], limits.random_splits)


def grow_each(whole: Sample, samples: Iterable[tuple[Sample, int]], limits: GrowthLimits) -> list[Tree]:
    """Grow a tree from each part of `whole` and its seed, on one thread.

    They share one workspace and one assembly, which on a small table would take longer than the growing.
    """
    worker = Worker(Workspace(replace(whole, weights=whole.weights_or_ones), limits))
    slots = worker.slots
    roots = []
    for sample, seed in samples:
        n_rows = len(sample.rows)
        slots.row[:n_rows] = sample.rows
        slots.weight[:n_rows] = sample.weights_or_ones
        worker.slots = slots._replace(row=slots.row[:n_rows])
        worker.scratch.constant_in["end"] = 0
        roots.append(worker.start_tree(n_rows, seed))
        worker.grow_alone()
    nodes = assemble(whole.table, [worker.store], [], roots, limits.random_splits)
    return list(Stack(Branching(np.diff([*roots, nodes.n_nodes]), nodes.n_children), nodes).trees())


def grow_nodes(sample: Sample, limits: GrowthLimits, seed: int, threads: int) -> tuple[list[Store], list[Graft]]:
    """Each thread's nodes, and how they join. The root is the first node of the first store."""
    n_rows, cells_a_row = len(sample.rows), sample.table.cells_a_row
    threads = min(threads, 1 + n_rows * cells_a_row // (4 * SUBTREE_CELLS))
    workspace = Workspace(sample, limits)
    workers = [Worker(workspace) for _ in range(threads)]
    workers[0].start_tree(n_rows, seed)
    grafts = []
    if threads > 1 or n_rows >= SHARED_NODE_CELLS // cells_a_row:
        grafts = Scheduler(workers, limits).grow()
    else:
        workers[0].grow_alone()
    return [worker.store for worker in workers], grafts
