"""How large the tree is to be: each fold grows a greedy tree, and scores its subtrees on the held-out rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hornbeam import metrics
from hornbeam.growing.builders.binned.candidates import pruned, route
from hornbeam.growing.builders.binned.records import LEAF, BinnedRows, Candidate
from hornbeam.growing.builders.binned.refitting import unit_losses
from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.teacher import labels_of
from hornbeam.model.criteria import SUMS, WEIGHT
from hornbeam.model.findings import SizeTable
from hornbeam.pruning.complexity import node_alphas

_LEAST_PROBABILITY = 1e-3  # in the size table, so that no one row decides a log loss


class PruningPath(NamedTuple):
    """A tree's splits in the reverse order of cost-complexity pruning. The first k - 1 make a tree of k leaves."""

    tree: Candidate
    splits: np.ndarray
    alphas: np.ndarray  # descending

    @classmethod
    def of(cls, tree: Candidate) -> Self:
        nodes, parent = tree.nodes, tree.parent
        is_split = nodes["column"] != LEAF
        saved = nodes["cost"] - nodes["penalty"] - np.bincount(parent[1:], nodes["cost"][1:], len(nodes))
        alphas = node_alphas(parent, np.where(is_split, saved, 0.0), is_split.astype(np.float64))
        splits = np.argsort(-alphas, kind="stable")[: tree.n_leaves - 1]
        return cls(tree, splits, alphas[splits])

    def is_split(self, n_leaves: int) -> np.ndarray:
        is_split = np.zeros(len(self.tree.nodes), bool)
        is_split[self.splits[: n_leaves - 1]] = True
        return is_split

    def subtree(self, n_leaves: int) -> Candidate:
        return pruned(self.tree, self.is_split(n_leaves))


@dataclass(frozen=True, eq=False)
class Trial:
    """One fold's greedy tree, and its held-out rows."""

    path: PruningPath
    values: np.ndarray  # each node's answer
    held_out: Sample
    ends: np.ndarray  # each held-out row's leaf
    teacher_answers: np.ndarray

    def gains(self, rows: BinnedRows, n_sizes: int) -> np.ndarray:
        """For 1, 2, ... leaves: how much less the tree loses on some rows than the root does."""
        tree, splits = self.path.tree, self.path.splits
        losses = (unit_losses(rows.criterion, self.values) * route(rows, tree)[1]).sum(axis=1)
        first = tree.nodes["child"][splits]
        gains = np.append(0.0, np.cumsum(losses[splits] - losses[first] - losses[first + 1]))
        return gains[np.minimum(np.arange(n_sizes), len(splits))]

    def answers(self, n_leaves: int) -> np.ndarray:
        parent, is_split, ends = self.path.tree.parent, self.path.is_split(n_leaves), self.ends
        while (is_pruned := (ends > 0) & ~is_split[parent[ends]]).any():
            ends = np.where(is_pruned, parent[ends], ends)
        return self.values[ends]


def node_values(totals: np.ndarray) -> np.ndarray:
    return totals[:, SUMS:] / totals[:, WEIGHT, None]


def choose_size(real: np.ndarray, soft: np.ndarray, is_compact: bool) -> int:
    g = 0.5 * (real + soft)
    if real.max() <= 0 or g.max() <= 0:
        return 1
    return int(np.argmax(g >= g.max() * (0.96 if is_compact else 0.999))) + 1


def size_table(trials: list[Trial], n_leaves: int, scale: float) -> SizeTable:
    """The folds' scores at the powers of two and at the size that was taken. `scale` is a number's own unit."""
    most = max(trial.path.tree.n_leaves for trial in trials)
    leaves = sorted({*(2**power for power in range(most.bit_length())), n_leaves})
    labels = np.vstack([labels_of(trial.held_out) for trial in trials])
    weights = np.concatenate([trial.held_out.weights_or_ones for trial in trials])
    lines = [_scores(labels, np.vstack([trial.answers(size) for trial in trials]), weights, scale) for size in leaves]
    teacher = _scores(labels, np.vstack([trial.teacher_answers for trial in trials]), weights, scale)
    return SizeTable(
        leaves, {name: [line[name] for line in lines] for name in teacher}, teacher, leaves.index(n_leaves)
    )


def _scores(labels: np.ndarray, answers: np.ndarray, weights: np.ndarray, scale: float) -> dict[str, float]:
    if labels.shape[1] == 1:
        error = np.average((labels - answers)[:, 0] ** 2, weights=weights)
        return {
            "r2": float(metrics.r2_score(labels, answers, sample_weight=weights)),
            "rmse": float(error**0.5 * scale),
        }
    of_own_class = np.maximum((labels * answers).sum(axis=1), _LEAST_PROBABILITY)
    scores = {"log_loss": float(np.average(-np.log(of_own_class), weights=weights))}
    if labels.shape[1] == 2 and labels.any(axis=0).all():
        return scores | {"roc_auc": float(metrics.roc_auc_score(labels[:, 1], answers[:, 1], sample_weight=weights))}
    return scores | {"accuracy": float(np.average(labels.argmax(axis=1) == answers.argmax(axis=1), weights=weights))}
