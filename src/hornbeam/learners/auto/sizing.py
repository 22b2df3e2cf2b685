"""How large the tree is to be: each fold grows a greedy tree, and scores its subtrees on the held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hornbeam import metrics
from hornbeam.growing.builders.binned.candidates import route
from hornbeam.growing.builders.binned.records import BinnedRows
from hornbeam.growing.builders.binned.refitting import unit_losses
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.greedy import GreedyTree, PruningPath, Segment, cost_of_a_bit
from hornbeam.learners.auto.objective import FEW_LEAVES
from hornbeam.learners.auto.problem import Problem, Request, criterion_of, labels_of
from hornbeam.learners.auto.teaching.distillation import binned_rows
from hornbeam.learners.auto.teaching.teacher import Teacher
from hornbeam.model.findings import SizeTable

_LEAST_PROBABILITY = 1e-3  # in the size table, so that no one row decides a log loss
# By chance, held-out rows favour a tree by this many bits at most one time in eight. The teacher's out-of-bag gain,
# counted in the variances of a row, is the second witness. It sees all the rows, where the folds may see only a fifth.
_EVIDENCE_BITS = 3.0
_EVIDENCE_ROWS = 15.0
_CHANCE_BITS = 0.7  # Sizes whose held-out gains differ by less are equally good.
_SIMPLE_LEAVES = 4
_SIMPLE_SHARE = 0.98
_SIMPLE_BITS = 15.0
_SIZES_COMPARED = 256
_ALL_THE_GAIN = 0.998
_NEARLY_ALL_THE_GAIN = 0.9
_GROWTH_BEYOND_FOLDS = 0.75  # The whole fit has more rows and a better teacher than a fold, and so can use more leaves.


@dataclass(frozen=True, eq=False)
class Trial:
    """The greedy tree of one segment of one fold, and how it does on the held-out rows."""

    path: PruningPath
    values: np.ndarray  # each node's answer
    held_out: Sample
    ends: np.ndarray  # each held-out row's leaf
    teacher_answers: np.ndarray
    # By node: what it would lose as a leaf on the rows' targets, and on the main teacher's less noisy answers to them.
    real_losses: np.ndarray
    soft_losses: np.ndarray

    @classmethod
    def of(
        cls, problem: Problem, request: Request, segment: Segment, places: np.ndarray, own: Teacher, main: Teacher
    ) -> Self:
        """The fold's `own` teacher has not learnt from the held-out rows at `places`."""
        tree, held_out = segment.path.tree, problem.part(places)
        values = request.objective.answers(route(segment.data, tree)[1])

        def losses_on(rows: BinnedRows) -> np.ndarray:
            return (unit_losses(rows.criterion, values) * route(rows, tree)[1]).sum(axis=1)

        real = binned_rows(own.binning, places, held_out, labels_of(held_out))
        # A teacher that serves the fold too would only praise the imitation of its own errors.
        soft = real if own is main else binned_rows(own.binning, places, held_out, main.out_of_bag[places])
        ends = route(real, tree)[0]
        return cls(segment.path, values, held_out, ends, own.out_of_bag[places], losses_on(real), losses_on(soft))

    def gains(self, losses: np.ndarray, most_leaves: int) -> np.ndarray:
        """For 1, 2, ... leaves: how much less the tree loses than its root does."""
        (splits,) = np.nonzero(self.path.sizes <= most_leaves)
        first = self.path.tree.nodes["child"][splits]
        gains = losses[splits] - losses[first] - losses[first + 1]
        return np.bincount(self.path.sizes[splits] - 1, gains, most_leaves).cumsum()

    def answers(self, n_leaves: int) -> np.ndarray:
        parent = self.path.tree.parent
        stand_in = np.where(self.path.sizes[parent] <= n_leaves, np.arange(len(parent)), parent).clip(0)
        while not np.array_equal(higher := stand_in[stand_in], stand_in):
            stand_in = higher
        return self.values[stand_in[self.ends]]


def _bit_of_evidence(problem: Problem, teacher: Teacher) -> float:
    return cost_of_a_bit(criterion_of(problem.sample), teacher.noise) * problem.copies


def simple_size(problem: Problem, request: Request, teacher: Teacher, trials: list[Trial]) -> int | None:
    """The size of a compact tree, if very few leaves clearly tell all that the held-out targets show."""
    real = np.sum([trial.gains(trial.real_losses, _SIZES_COMPARED) for trial in trials], axis=0)
    size = int(np.argmax(real >= _SIMPLE_SHARE * real.max())) + 1
    is_clear = real.max() >= _SIMPLE_BITS * _bit_of_evidence(problem, teacher)
    return size if request.is_compact and is_clear and size <= _SIMPLE_LEAVES else None


def choose_size(problem: Problem, request: Request, teacher: Teacher, trials: list[Trial], greedy: GreedyTree) -> int:
    """The number of leaves.

    The folds say whether any split beats chance, and from what size more leaves stop helping. They also give the size
    that a compact tree must reach. Their curve is too rough to do more, so between those bounds the size follows the
    gain on the distillation set, which is smooth.
    """
    most = min(greedy.n_leaves, request.max_leaves)
    real = np.sum([trial.gains(trial.real_losses, most) for trial in trials], axis=0)
    held_out = (real + np.sum([trial.gains(trial.soft_losses, most) for trial in trials], axis=0)) / 2
    bit = _bit_of_evidence(problem, teacher)
    explained_rows = (1 - teacher.noise) * problem.n_rows / problem.copies
    if held_out.max() <= 0 or (real.max() <= _EVIDENCE_BITS * bit and explained_rows < _EVIDENCE_ROWS):
        return 1

    def keeping(share: float) -> int:
        return int(np.argmax(held_out >= min(share * held_out.max(), held_out.max() - _CHANCE_BITS * bit))) + 1

    enough = keeping(_ALL_THE_GAIN)
    most = min(most, enough + int(enough * _GROWTH_BEYOND_FOLDS))
    if enough <= (FEW_LEAVES if request.objective.class_factors is None else _SIMPLE_LEAVES):
        return enough
    if not request.is_compact:
        return most
    return max(request.objective.compact_size(greedy.gains()[:most]), keeping(_NEARLY_ALL_THE_GAIN))


def size_table(trials: list[Trial], chosen: int, scale: float) -> SizeTable:
    """The folds' scores at the powers of two and at the size that was taken. `scale` is a number's own unit."""
    sizes = np.concatenate([trial.path.sizes[trial.path.alphas > -np.inf] for trial in trials])
    fewest, most = int(sizes.min(initial=chosen + 1)) - 1, int(sizes.max(initial=chosen))
    leaves = sorted({*(max(2**power, fewest) for power in range(most.bit_length())), chosen})
    labels = np.vstack([labels_of(trial.held_out) for trial in trials])
    weights = np.concatenate([trial.held_out.weights_or_ones for trial in trials])
    lines = [_scores(labels, np.vstack([trial.answers(size) for trial in trials]), weights, scale) for size in leaves]
    teacher = _scores(labels, np.vstack([trial.teacher_answers for trial in trials]), weights, scale)
    return SizeTable(leaves, {name: [line[name] for line in lines] for name in teacher}, teacher, leaves.index(chosen))


def _scores(labels: np.ndarray, answers: np.ndarray, weights: np.ndarray, scale: float) -> dict[str, float]:
    if labels.shape[1] == 1:
        error = np.average((labels - answers)[:, 0] ** 2, weights=weights)
        r2 = metrics.r2_score(labels, answers, sample_weight=weights) if np.ptp(labels) else 0.0
        return {"r2": float(r2), "rmse": float(error**0.5 * scale)}
    of_own_class = np.maximum(np.einsum("rk,rk->r", labels, answers), _LEAST_PROBABILITY)
    scores = {"log_loss": float(np.average(-np.log(of_own_class), weights=weights))}
    if labels.shape[1] == 2 and labels.any(axis=0).all():
        return scores | {"roc_auc": float(metrics.roc_auc_score(labels[:, 1], answers[:, 1], sample_weight=weights))}
    return scores | {"accuracy": float(np.average(labels.argmax(axis=1) == answers.argmax(axis=1), weights=weights))}
