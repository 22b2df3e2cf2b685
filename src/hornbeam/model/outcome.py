"""What a model predicts, and how the values of its nodes become answers."""

from dataclasses import dataclass

import numpy as np

from hornbeam.model.tree import TIE_TOLERANCE


def decide(shares: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """For each row of class shares, the likeliest class, or the one of least expected cost. Ties go to the first."""
    if costs is None:
        return shares.argmax(axis=1)
    expected = shares @ costs
    return (expected <= expected.min(axis=1, keepdims=True) * (1 + TIE_TOLERANCE)).argmax(axis=1)


def with_exact_ties(shares: np.ndarray) -> np.ndarray:
    """Class shares in which those that miss the largest by mere rounding equal it, so that the first of them wins."""
    largest = shares.max(axis=1, keepdims=True)
    return np.where(shares >= largest * (1 - TIE_TOLERANCE), largest, shares)


@dataclass(frozen=True)
class Numbers:
    """One number, or several. A node has a value for each."""

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        return np.hsplit(values, values.shape[1])

    def answers(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if values.shape[1] == 1 else values


@dataclass(frozen=True, eq=False)
class Classes:
    """One target of classes. A node's values are the shares of the classes."""

    labels: np.ndarray  # sorted
    costs: np.ndarray | None = None  # float64, true class by predicted class
    event: int | None = None  # the position of the class whose rate is shown, if the user chose one
    cutoff: float | None = None  # the event is the answer exactly where its probability is at least this

    def decide(self, shares: np.ndarray) -> np.ndarray:
        """The position in `labels` that each row of class shares stands for."""
        if self.cutoff is None or self.event is None:
            return decide(shares, self.costs)
        # Below the cut-off, the other classes compete as they would without one.
        others = np.delete(np.arange(shares.shape[1]), self.event)
        runner_up = decide(shares[:, others], None) if self.costs is None else decide(shares, self.costs[:, others])
        return np.where(shares[:, self.event] >= self.cutoff, self.event, others[runner_up])

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        return [values]

    def answers(self, values: np.ndarray) -> np.ndarray:
        return self.labels.take(self.decide(values))


@dataclass(frozen=True, eq=False)
class SeveralClassTargets:
    """Several targets of classes. A node's values run through the classes of each, and add up to 1 over them all."""

    label_sets: tuple[np.ndarray, ...]

    def by_output(self, values: np.ndarray) -> list[np.ndarray]:
        parts = np.hsplit(values, np.cumsum([len(labels) for labels in self.label_sets[:-1]]))
        return [part / part.sum(axis=1, keepdims=True) for part in parts]

    def answers(self, values: np.ndarray) -> np.ndarray:
        pairs = zip(self.label_sets, self.by_output(values), strict=True)
        answers = [labels[shares.argmax(axis=1)] for labels, shares in pairs]
        are_alike = len({labels.dtype.kind for labels in self.label_sets}) == 1
        return np.column_stack(answers if are_alike else [labels.astype(object) for labels in answers])


Outcome = Numbers | Classes | SeveralClassTargets
