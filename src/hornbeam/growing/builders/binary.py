"""Growing trees of two-way splits."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hornbeam.growing.builders.assembly import Graft, assemble
from hornbeam.growing.builders.scheduler import SHARED_NODE_CELLS, SUBTREE_CELLS, Team
from hornbeam.growing.builders.worker import Grower
from hornbeam.growing.builders.workspace import make_problem, make_slots, plan_layout
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import Store
from hornbeam.growing.sample import Sample
from hornbeam.model.stack import Branching, Stack
from hornbeam.model.tree import Tree


def grow_binary(sample: Sample, rules: GrowthLimits, seed: int = 0, threads: int = 1) -> Tree:
    """Grow a tree. The result does not depend on `threads`."""
    stores, grafts = _grow_nodes(sample, rules, seed, threads)  # The lists are freed before the Tree is made.
    return assemble(sample.table, stores, grafts, [0], rules.known_only)


def grow_each(whole: Sample, samples: Iterable[tuple[Sample, int]], rules: GrowthLimits) -> list[Tree]:
    """Grow a tree from each part of `whole` and its seed, on one thread.

    They share one workspace and one assembly, which on a small table would take longer than the growing.
    """
    whole = replace(whole, weights=whole.weights_or_ones)
    layout = plan_layout(whole, rules)
    slots = make_slots(whole, rules, layout)
    grower = Grower(make_problem(whole, rules), slots, whole, rules, layout)
    roots = []
    for sample, seed in samples:
        n_rows = len(sample.rows)
        slots.row[:n_rows], slots.weight[:n_rows] = sample.rows, sample.weights_or_ones
        grower.slots = slots._replace(row=slots.row[:n_rows])
        grower.scratch.constant_in.fill(0)
        roots.append(grower.plant(n_rows, seed))
        grower.grow_alone()
    nodes = assemble(whole.table, [grower.store], [], roots, False)
    return list(Stack(Branching(np.diff([*roots, nodes.n_nodes]), nodes.n_children), nodes).trees())


def _grow_nodes(sample: Sample, rules: GrowthLimits, seed: int, threads: int) -> tuple[list[Store], list[Graft]]:
    cells = len(sample.rows) * len(sample.table.columns)
    threads = min(threads, 1 + cells // (4 * SUBTREE_CELLS))
    layout = plan_layout(sample, rules)
    problem, slots = make_problem(sample, rules), make_slots(sample, rules, layout)
    growers = [Grower(problem, slots, sample, rules, layout) for _ in range(threads)]
    growers[0].plant(len(sample.rows), seed)
    grafts = []
    if threads > 1 or len(sample.rows) >= SHARED_NODE_CELLS // len(sample.table.columns):
        grafts = Team(growers, rules).grow()
    else:
        growers[0].grow_alone()
    return [grower.store for grower in growers], grafts
