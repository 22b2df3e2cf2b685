"""The learners, by the names that the command line and the model file use."""

from hornbeam.errors import SettingError, did_you_mean
from hornbeam.learners.auto.settings import AutoClassification, AutoRegression
from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.forest import ForestClassification, ForestRegression
from hornbeam.learners.multiway import C45Settings, Id3Settings
from hornbeam.learners.settings import Settings, from_plain
from hornbeam.model.model import Model

_LEARNERS: tuple[type[Settings], ...] = (
    AutoClassification,
    AutoRegression,
    CartClassification,
    CartRegression,
    Id3Settings,
    C45Settings,
    ForestClassification,
    ForestRegression,
)


def learner_named(algorithm: str, classify: bool) -> type[Settings]:
    for learner in _LEARNERS:
        if (learner.algorithm, learner.classifies) == (algorithm, classify):
            return learner
    names = {learner.algorithm for learner in _LEARNERS}
    if algorithm in names:
        raise SettingError(f"{algorithm} predicts classes, not numbers. For regression, use auto, cart or forest.")
    raise SettingError(f"There is no algorithm {algorithm!r}.{did_you_mean(algorithm, names)}")


def settings_of(model: Model) -> Settings:
    """The settings that a model was fitted with, apart from those that it keeps only a description of."""
    left_out = ("cv", "oob_score", "extra_trees")
    values = {name: value for name, value in from_plain(model.settings).items() if name not in left_out}
    return learner_named(model.algorithm, model.classifies).named(values)
