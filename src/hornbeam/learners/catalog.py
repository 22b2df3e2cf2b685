"""The learners, by the names that the command line and the model file use."""

from hornbeam.errors import SettingError, did_you_mean
from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.multiway import C45Settings, Id3Settings
from hornbeam.learners.settings import Settings

_LEARNERS: tuple[type[Settings], ...] = (CartClassification, CartRegression, Id3Settings, C45Settings)


def learner_named(algorithm: str, classify: bool) -> type[Settings]:
    for learner in _LEARNERS:
        if (learner.algorithm, learner.classifies) == (algorithm, classify):
            return learner
    names = {learner.algorithm for learner in _LEARNERS}
    if algorithm in names:
        raise SettingError(f"{algorithm} predicts classes, not numbers. For regression, use cart.")
    raise SettingError(f"There is no algorithm {algorithm!r}.{did_you_mean(algorithm, names)}")
