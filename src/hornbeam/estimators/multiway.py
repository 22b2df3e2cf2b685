"""ID3 and C4.5, as scikit-learn classifiers."""

from typing import Any, ClassVar

from hornbeam.estimators.base import Classifier, parameters
from hornbeam.estimators.single import SingleTree
from hornbeam.learners.multiway import C45Settings, Id3Settings


@parameters
class _Multiway(Classifier, SingleTree):
    min_weight_fraction_leaf: float = 0.0
    class_weight: Any = None
    confidence: float = 0.25


@parameters
class ID3Classifier(_Multiway):
    """ID3: one branch a level, chosen by `criterion="gain"` or plain `"gain_ratio"`; unpruned unless `prune` is given.

    Numbers get threshold tests, and a row that lacks a value goes down every branch in part. An empty branch or an
    unseen level answers with its parent's distribution. A test needs two branches of `min_samples_leaf` rows.
    """

    learner: ClassVar = Id3Settings

    criterion: str = "gain"
    min_samples_leaf: int = 1


@parameters
class C45Classifier(_Multiway):
    """C4.5, by the rules of Weka's J48: `confidence` is its `-C`, `min_samples_leaf` its `-M`.

    `prune=None` is its `-U`, and `subtree_raising=False` its `-S`.
    """

    learner: ClassVar = C45Settings

    min_samples_leaf: int = 2
    prune: str | None = "pessimistic"
    subtree_raising: bool = True
