"""Extremely randomized trees: CART and forests that try one random split of each drawn column.

See Geurts, Ernst and Wehenkel, "Extremely randomized trees" (2006). They differ from CART and random forests only in
their defaults, so they keep those algorithms' names.
"""

from dataclasses import dataclass, replace
from typing import Any

from hornbeam.learners.cart import CartClassification, CartRegression
from hornbeam.learners.forest import ForestClassification, ForestRegression
from hornbeam.learners.settings import Settings
from hornbeam.model.model import Model

# The key among a model's settings that tells which estimator it came from.
EXTRA_TREES = "extra_trees"


class ExtraTrees(Settings):
    def model(self, *arguments: Any, **options: Any) -> Model:
        model = super().model(*arguments, **options)
        return replace(model, settings={**model.settings, EXTRA_TREES: True})


@dataclass(frozen=True, kw_only=True)
class ExtraTreeClassification(ExtraTrees, CartClassification):
    splitter: str = "random"
    max_features: float | str | None = "sqrt"


@dataclass(frozen=True, kw_only=True)
class ExtraTreeRegression(ExtraTrees, CartRegression):
    splitter: str = "random"
    max_features: float | str | None = 1.0


@dataclass(frozen=True, kw_only=True)
class ExtraTreesClassification(ExtraTrees, ForestClassification):
    splitter: str = "random"
    bootstrap: bool = False


@dataclass(frozen=True, kw_only=True)
class ExtraTreesRegression(ExtraTrees, ForestRegression):
    splitter: str = "random"
    bootstrap: bool = False
