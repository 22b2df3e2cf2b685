"""Changing where a fitted classifier draws the line between its event and the other classes."""

from typing import Any

from hornbeam.analysis.cutoffs import with_probability_cutoff
from hornbeam.estimators.saving import estimator_of
from hornbeam.model.model import model_of


def with_cutoff(model: Any, cutoff: float | None, positive: Any = None) -> Any:
    """Make a model that answers the event class wherever its probability is at least `cutoff`.

    The probabilities do not change. The cut-off is saved with the model, and `predict`, the scores, the pictures and
    every export obey it. Fitting the result again gives a model without a cut-off.

    Parameters
    ----------
    model : fitted classifier or search
        It is not changed.
    cutoff : float or None
        A probability from 0 to 1. None gives back the likeliest class.
    positive : label, default=None
        The event class. By default it is the one that the model remembers, or of two classes the one that
        `evaluate` takes. With more classes, rows below the cut-off get the likeliest of the others.

    Returns
    -------
    estimator
        A fitted estimator of the same kind.
    """
    return estimator_of(with_probability_cutoff(model_of(model), cutoff, positive))
