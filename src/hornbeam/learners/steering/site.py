"""What a learner is told about the node that is being edited."""

from dataclasses import dataclass

from hornbeam.growing.sample import Sample
from hornbeam.learners.training import Training
from hornbeam.model.model import Model


@dataclass(frozen=True, eq=False)
class Site:
    """A node of a model's tree, with the rows that the user gave for the edit. A refresh has the root as its node."""

    model: Model  # before the edit
    node: int
    training: Training  # all the rows, in the model's columns and classes
    whole: Sample  # the same, weighted as the learner weights them
    sample: Sample  # those of them that reach the node; there is at least one
    threads: int

    @property
    def share(self) -> float:
        """The node's share of the weight of all rows."""
        return self.sample.total_weight / self.whole.total_weight
