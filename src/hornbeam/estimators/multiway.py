"""ID3 and C4.5, as scikit-learn classifiers."""

from typing import Any, ClassVar

from hornbeam.estimators.base import Classifier, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.multiway import C45Settings, Id3Settings


@parameters
class _Multiway(Classifier, SingleTree):
    """The parameters that ID3 and C4.5 share.

    Parameters
    ----------
    min_samples_leaf : int
        A test needs at least two branches with this many rows. This is J48's `-M`.
    """

    min_weight_fraction_leaf: float = 0.0
    class_weight: Any = None
    confidence: float = 0.25


@parameters
class ID3Classifier(_Multiway):
    """ID3: a tree with one branch for each level of a category, chosen by information gain.

    Numbers get threshold tests, and a row that lacks a value goes down every branch in part. An empty branch or an
    unseen level answers with its parent's distribution. The tree is unpruned unless `prune` is given.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio", "gini"}
        Columns compete on information gain, on that divided by split information, or on the fall in the Gini index.
    min_impurity_decrease : float
        A test is made only if its gain, weighted by its node's share of the rows, is at least this.
    """

    learner: ClassVar = Id3Settings

    criterion: str = "gain"
    min_samples_leaf: int = 1
    min_impurity_decrease: float = 0.0


@parameters
class C45Classifier(_Multiway):
    """C4.5, by the rules of Weka's J48: gain ratio, one branch for each level, and pessimistic pruning.

    A row that lacks a value goes down every branch in part. `prune=None` is J48's `-U`.

    Parameters
    ----------
    subtree_raising : bool
        Whether pessimistic pruning may replace a node by its largest branch. False is J48's `-S`.
    """

    learner: ClassVar = C45Settings

    min_samples_leaf: int = 2
    prune: str | None = "pessimistic"
    subtree_raising: bool = True
