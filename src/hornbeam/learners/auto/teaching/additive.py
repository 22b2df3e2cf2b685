"""An additive model that corrects the forest, for two classes or a number.

Risk is often a sum of small, smooth effects, which trees imitate badly. A ridge regression on a few ramps for each
column finds them. For two classes it is one Newton step of logistic regression from the forest's out-of-bag answers
(Hastie and Tibshirani, "Generalized Additive Models", 1990), and the two models' log odds are blended. For a number it
fits what the forest leaves over.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np
from threadpoolctl import ThreadpoolController

from hornbeam.growing.sample import Sample
from hornbeam.learners.auto.bins import Binning
from hornbeam.learners.auto.problem import labels_of, thinned
from hornbeam.learners.auto.teaching.forest import PARTS

_KNOTS = (-5.0, -2.0, 0.0, 2.0, 5.0)  # of the ramps, as the log odds of the share of rows below
_SLOPE, _LEVEL = 3.0, 0.7  # how freely a straight line and a level's effect may grow, beside a ramp
_MOST_TERMS = 256
_PRODUCTS = 500_000_000  # rows times terms squared
_MOST_ROWS = 25_000
_FEWEST_EVENTS = 100  # Fewer can neither fit so many terms nor tell whether they help.
_PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0)
# With classes, trees that learnt from a teacher of more than half additive model ranked new rows worse.
_SHARES_FOR_CLASSES = (0.0, 0.25, 0.5)
_SHARES_FOR_NUMBERS = (0.0, 0.25, 0.5, 0.75, 1.0)
_LEAST_PROBABILITY = 0.002
_INTERCEPT = 100.0  # a term so large that the penalty leaves it free


_BLAS_LOCK = threading.Lock()  # The limit is the whole process's, so two fits must not restore it out of order.
_thread_pools = cache(ThreadpoolController)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS threads spin while they wait for each other, which on a busy machine takes many times the work itself.

    With one thread, the last digits do not depend on the number of cores either.
    """
    with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True, eq=False)
class Additive:
    effects: np.ndarray  # (parts + 1, cells): by the rows outside each part, and then their mean
    first_cell: np.ndarray
    share: float  # of the answer
    classifies: bool

    @classmethod
    @_one_blas_thread()
    def of(
        cls, binning: Binning, sample: Sample, parts: np.ndarray, out_of_bag: np.ndarray, random: np.random.Generator
    ) -> Self | None:
        """The correction that does best on rows that it did not learn from. None if the forest does best alone."""
        classifies = sample.target.ndim == 1
        if classifies and np.bincount(sample.target[sample.rows], minlength=2).min() < _FEWEST_EVENTS:
            return None
        terms = _terms(binning, binning.bins[sample.rows])
        n_terms = sum(one.shape[1] for one in terms)
        places, weights = thinned(sample, min(_PRODUCTS // n_terms**2, _MOST_ROWS), random)
        bins, parts, forest = binning.bins[sample.rows[places]], parts[places], out_of_bag[places]
        target = labels_of(sample)[places, -1]
        if classifies:
            likely = forest[:, 1].clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            curvature = likely * (1 - likely)
            response, precision = _log_odds(likely) + (target - likely) / curvature, weights * curvature
        else:
            response, precision = target - forest[:, 0], weights

        members = [np.flatnonzero(parts == part) for part in range(PARTS)]
        designs = [np.hstack([one[bins[own, column]] for column, one in enumerate(terms)]) for own in members]
        grams = np.array([(design.T * precision[own]) @ design for design, own in zip(designs, members, strict=True)])
        sums = np.array([(precision * response)[own] @ design for design, own in zip(designs, members, strict=True)])
        best, least = None, np.inf
        for penalty in _PENALTIES:
            others = grams.sum(axis=0) - grams + penalty * np.eye(n_terms)
            slopes = np.linalg.solve(others, (sums.sum(axis=0) - sums)[:, :, None])[:, :, 0]
            scores = np.empty(len(places))
            for design, own, own_slopes in zip(designs, members, slopes, strict=True):
                scores[own] = design @ own_slopes
            model = cls(_by_cell(terms, slopes), binning.first_cell[:-1], 0.0, classifies)
            for share in _SHARES_FOR_CLASSES if classifies else _SHARES_FOR_NUMBERS:
                answers = replace(model, share=share)._blend(forest, scores)[:, -1]
                losses = -np.log(np.where(target, answers, 1 - answers)) if classifies else (answers - target) ** 2
                if (loss := (weights * losses).sum()) < least:
                    best, least = replace(model, share=share), loss
        return best if best and best.share else None

    def corrected(self, forest: np.ndarray, bins: np.ndarray, parts: np.ndarray | int = PARTS) -> np.ndarray:
        """The forest's answers to some binned rows, corrected. A training row must come with its part."""
        scores = np.zeros(len(bins))
        for column, first in enumerate(self.first_cell):
            scores += self.effects[parts, first + bins[:, column]]
        return self._blend(forest, scores)

    def _blend(self, forest: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if not self.classifies:
            return forest + self.share * scores[:, None]
        own = _log_odds(forest[:, 1].clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        likely = 1 / (1 + np.exp(-(own + self.share * (scores - own)).clip(-30, 30)))
        return np.column_stack((1 - likely, likely))


def _log_odds(shares: np.ndarray) -> np.ndarray:
    return np.log(shares / (1 - shares))


def _terms(binning: Binning, bins: np.ndarray) -> list[np.ndarray]:
    """For each column, its terms' values as (bins, terms). Of too many terms, those that vary most are kept."""
    terms, variances = [], []
    for column, (n_bins, is_category) in enumerate(zip(binning.n_bins, binning.is_category, strict=True)):
        shares = np.bincount(bins[:, column], minlength=n_bins + 1) / len(bins)
        if is_category:
            own = _LEVEL * (np.arange(n_bins + 1)[:, None] == np.argsort(-shares, kind="stable")[:_MOST_TERMS])
        else:
            own = _ramps(shares[:-1] * len(bins))
        terms.append(own)
        variances.append(shares @ (own - shares @ own) ** 2)
    least = max(np.sort(np.concatenate(variances))[::-1][_MOST_TERMS:].max(initial=0.0), 1e-12)
    terms = [own[:, variance > least] for own, variance in zip(terms, variances, strict=True)]
    terms[0] = np.column_stack((terms[0], np.full(len(terms[0]), _INTERCEPT)))
    return terms


def _ramps(counts: np.ndarray) -> np.ndarray:
    """An ordered column's terms: a straight line in its ranks, ramps that bend it, and one for a missing value."""
    below = (counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1)
    ramps = [_SLOPE * below]
    if len(counts) > 2:
        ramps += [((_log_odds(below) - low) / (high - low)).clip(0, 1) for low, high in pairwise(_KNOTS)]
    known = np.array(ramps).T
    terms = np.zeros((len(counts) + 1, len(ramps) + 1))
    terms[:-1, :-1] = known - counts @ known / max(counts.sum(), 1)
    terms[-1, -1] = 1.0
    return terms


def _by_cell(terms: list[np.ndarray], slopes: np.ndarray) -> np.ndarray:
    by_column = np.hsplit(slopes, np.cumsum([one.shape[1] for one in terms[:-1]], dtype=np.int64))
    effects = np.hstack([own @ one.T for own, one in zip(by_column, terms, strict=True)])
    return np.vstack((effects, effects.mean(axis=0)))
