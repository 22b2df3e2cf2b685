"""Growing one tree on ranked partitions, a level at a time.

Workers add up each large node's histograms, and the driver searches them. Deep down, a node's histograms would
outweigh its rows, so the rows go to one worker instead, which grows the rest of that subtree.
"""

from collections.abc import Iterator
from typing import Any

import dask
import numpy as np

from hornbeam.distributed.driver_tree import DriverTree, Node, table_of_ranks
from hornbeam.distributed.kernels import HIGHEST, LOWEST, SQUARES, Wanted
from hornbeam.distributed.partition import Pass, Weighing, add_up, merge_class_sums, merge_number_sums, pick_rows
from hornbeam.distributed.subtrees import SubtreeRoot, SubtreeSettings, grow_subtrees
from hornbeam.distributed.survey import Survey
from hornbeam.distributed.tasks import computed, count_threads_at_work, each, merged, shared
from hornbeam.errors import InputError
from hornbeam.growing.builders.histogram_splitter import HistogramSplitter
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.records import NONE
from hornbeam.model.criteria import ROWS, SUMS, WEIGHT
from hornbeam.model.tree import Tree
from hornbeam.runtime.threads import checkpoint

PASS_BYTES = 1 << 24  # of the totals that one task returns, unless a single node's are more
MAX_NODE_BYTES = 1 << 28
# Subtrees are gathered if a tree may be deeper than this, or its last level may take more passes than this.
_SHALLOW_DEPTH, _FEW_PASSES = 10, 4
_GATHERED_CELLS = 1 << 22  # in one job
_GATHERED_PART = 4  # No job holds more than one in so many of the rows.
_JOBS_A_THREAD = 8
_KEPT_BYTES = 1 << 26  # of parents' totals, for subtraction


class NoRowsError(Exception):
    """No row has any weight."""


class Growth:
    """One tree's growth. `weighted` is whether the engine would be given weights."""

    def __init__(
        self, survey: Survey, partitions: list[Any], weighing: Weighing, weighted: bool, limits: GrowthLimits
    ) -> None:
        self.survey, self.partitions, self.weighing, self.weighted, self.limits = (
            survey,
            partitions,
            weighing,
            weighted,
            limits,
        )
        self.classifies, self.table = survey.classes is not None, table_of_ranks(survey)
        self.are_counts = self.classifies and not weighted
        self.n_ranks = self.table.columns["n_values"] + 1
        self.node_bytes = int(self.n_ranks.sum()) * (4 * survey.width if self.are_counts else 8 * (SUMS + survey.width))
        if self.node_bytes > MAX_NODE_BYTES:
            raise InputError(
                f"One node's totals would take {self.node_bytes >> 20:,} MiB, and the limit is {MAX_NODE_BYTES >> 20}. "
                "Use a lower max_bins, or fewer columns, levels or classes."
            )
        self.splitter = HistogramSplitter(self.table, survey.width, weighted, limits)
        self.nodes_a_pass = max(1, PASS_BYTES // self.node_bytes)
        self.most_gathered = 0
        is_deep = limits.max_depth > _SHALLOW_DEPTH or 2**limits.max_depth > 2 * _FEW_PASSES * self.nodes_a_pass
        if is_deep and not limits.max_leaves:
            self.most_gathered = min(_GATHERED_CELLS // len(survey.bins), survey.n_rows // _GATHERED_PART)
        # By larger child: its sibling, and its parent's counts.
        self.subtracted: dict[Node, tuple[Node, np.ndarray]] = {}

    def grow(self, seed: int) -> Tree:
        low, high = self.survey.target_range
        self.driver_tree = DriverTree(Node(0, 0, seed, self.survey.n_rows, low / 2 + high / 2, _scale_for(high - low)))
        while waiting := [
            node
            for node in self.driver_tree.reached(self.limits.max_leaves)
            if node.value is None and not self._is_gathered(node)
        ]:
            subtracted, self.subtracted = self.subtracted, {}
            for batch in self._batches(waiting, subtracted):
                checkpoint()
                self._read(batch, subtracted)
        self._grow_subtrees([node for node in self.driver_tree.nodes if self._is_gathered(node)])
        return self.driver_tree.tree(self.limits.max_leaves, self.table, self.survey.bins, self.survey.width)

    def _may_split(self, node: Node) -> bool:
        limits = self.limits
        return node.depth < limits.max_depth and node.n_rows >= max(limits.min_rows_split, 2 * limits.min_rows_leaf)

    def _is_gathered(self, node: Node) -> bool:
        return node.depth > 0 and node.n_rows <= self.most_gathered and self._may_split(node)

    def _batches(self, waiting: list[Node], subtracted: dict[Node, Any]) -> Iterator[list[Node]]:
        """Siblings stay together, since one's totals may be found from the other's."""
        larger_of = {sibling: larger for larger, (sibling, _) in subtracted.items()}
        batch: list[Node] = []
        n_sets = 0
        for node in waiting:
            if node in subtracted:
                continue
            if self._may_split(node) and n_sets == self.nodes_a_pass:
                yield batch
                batch, n_sets = [], 0
            batch += [node, larger_of[node]] if node in larger_of else [node]
            n_sets += self._may_split(node)
        yield batch

    def _read(self, batch: list[Node], subtracted: dict[Node, tuple[Node, np.ndarray]]) -> None:
        set_of = {
            node: number for number, node in enumerate(n for n in batch if self._may_split(n) and n not in subtracted)
        }
        summary_of = np.full(len(self.driver_tree.nodes), NONE)
        summary_of[[node.number for node in batch]] = range(len(batch))
        pivots, scales = np.array([[node.pivot for node in batch], [node.scale for node in batch]])
        wanted = Wanted(
            summary_of, np.array([set_of.get(node, NONE) for node in batch]), pivots, scales, self.splitter.start
        )
        paths = self.driver_tree.paths(int(self.n_ranks.max()))
        reading = Pass(self.weighing, paths, wanted, self.survey.width * self.classifies, self.are_counts)
        sums = merged(
            merge_class_sums if self.classifies else merge_number_sums, each(add_up, self.partitions, reading)
        )
        for node, summary in zip(batch, sums.summaries, strict=True):
            if not summary[ROWS]:
                raise NoRowsError
            histograms = sums.histograms[set_of[node]] if node in set_of else None
            if node in subtracted:
                sibling, counts = subtracted.pop(node)
                histograms = counts - sums.histograms[set_of[sibling]]
            self._settle(node, summary, histograms)

    def _settle(self, node: Node, summary: np.ndarray, histograms: np.ndarray | None) -> None:
        total, limits, errors = summary[: SUMS + self.survey.width], self.limits, np.inf
        node.n_rows, node.weight = int(total[ROWS]), total[WEIGHT]
        if self.classifies:
            total[WEIGHT] = node.weight = total[SUMS:].sum()
            cost, cost_unit, errors = self.splitter.class_cost(total), 1.0, node.weight - total[SUMS:].max()
            node.value = total[SUMS:] / node.weight
        elif (costs := _centred(node, summary)) is None:
            return
        else:
            cost, cost_unit = costs
        node.impurity = cost / node.weight * cost_unit
        if histograms is None or not self._may_split(node):
            return
        if cost <= 0.0 or cost * cost_unit < limits.min_cost or errors < limits.min_errors:
            return
        totals = _counts_as_totals(histograms) if self.are_counts else histograms
        if (split := self.splitter.best_split(totals, total, cost, cost_unit, node.seed)) is None:
            return
        self.driver_tree.divide(node, split, self.classifies)
        smaller, larger = sorted(node.children, key=lambda child: child.n_rows)
        # Only counts can be subtracted without rounding.
        is_subtracted = self.are_counts and self._may_split(smaller) and not self._is_gathered(smaller)
        if is_subtracted and not limits.max_leaves and len(self.subtracted) * self.node_bytes < _KEPT_BYTES:
            self.subtracted[larger] = smaller, histograms.copy()

    def _grow_subtrees(self, nodes: list[Node]) -> None:
        jobs: list[list[Node]] = []
        room = 0
        for node in nodes:
            if node.n_rows > room:
                jobs.append([])
                room = self.most_gathered
            jobs[-1].append(node)
            room -= node.n_rows
        if not jobs:
            return
        paths, at_once = self.driver_tree.paths(int(self.n_ranks.max())), _JOBS_A_THREAD * count_threads_at_work()
        settings = shared(
            SubtreeSettings(self.survey.schema, self.n_ranks - 1, self.survey.width, self.weighted, self.limits)
        )
        for first in range(0, len(jobs), at_once):
            checkpoint()
            wave, job_of = jobs[first : first + at_once], np.full(len(self.driver_tree.nodes), NONE, np.int16)
            for number, job in enumerate(wave):
                job_of[[node.number for node in job]] = number
            picked = each(pick_rows, self.partitions, self.weighing, paths, job_of)
            tasks = [
                dask.delayed(grow_subtrees)(
                    settings,
                    shared([SubtreeRoot(node.number, node.depth, node.seed) for node in job]),
                    *(pieces[number] for pieces in picked),
                )
                for number, job in enumerate(wave)
            ]
            for job, stores in zip(wave, computed(tasks), strict=True):
                for node, store in zip(job, stores, strict=True):
                    node.subtree = store


def _counts_as_totals(counts: np.ndarray) -> np.ndarray:
    rows = np.einsum("ij->i", counts)
    return np.column_stack((rows, rows, counts)).astype(float)


def _scale_for(spread: float) -> float:
    """A power of two, which multiplies without rounding."""
    return float(np.ldexp(1.0, -np.frexp(max(spread, 1e-300))[1]))


def _centred(node: Node, summary: np.ndarray) -> tuple[float, float] | None:
    """Set a node's mean, and return its cost and the unit of that.

    None if its rows were measured from too far away or on too coarse a scale: they are then read again.
    """
    low, high = summary[LOWEST], summary[HIGHEST]
    if low == high:
        node.value = np.array([low])
        return 0.0, 0.0
    offset = summary[SUMS] / summary[WEIGHT]
    mean, cost = np.clip(node.pivot + offset / node.scale, low, high), summary[SQUARES] - offset * summary[SUMS]
    scale = _scale_for(high - low)
    if (cost < summary[SQUARES] / 16 and mean != node.pivot) or scale > 1e30 * node.scale:
        node.pivot, node.scale = mean, scale
        return None
    node.value = np.array([mean])
    return cost, 1 / node.scale / node.scale
