"""From a learner's settings and a table in partitions to an ordinary Model."""

from dataclasses import replace
from itertools import count
from numbers import Integral
from operator import add
from typing import Any

import numpy as np

from hornbeam.data.encoding import encode
from hornbeam.data.matrix import take_rows
from hornbeam.data.weights import class_weights
from hornbeam.distributed import is_dask
from hornbeam.distributed.growth import Growth, NoRowsError
from hornbeam.distributed.partition import Share, Weighing, class_codes, count_classes, rank_partition
from hornbeam.distributed.refusals import check_settings
from hornbeam.distributed.survey import Survey, partition_weights, take_survey
from hornbeam.distributed.tasks import aligned, each, in_partition, kept, merged, shared
from hornbeam.errors import InputError, SettingError
from hornbeam.growing.limits import GrowthLimits
from hornbeam.learners.cart import CartSettings, altered_priors, unweighted
from hornbeam.learners.forest import ForestSettings, tree_seed
from hornbeam.learners.settings import Settings
from hornbeam.learners.targets import number_target
from hornbeam.learners.training import check_length
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.bottom_up import prune_pessimistic, prune_reduced_error
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.curve import Curve, Trial
from hornbeam.pruning.held_out import HeldOut, Loss, NodeLosses, node_losses
from hornbeam.runtime.progress import map_counted

_BY_VALIDATION = ("validation", "reduced_error")
# While the driver searches one tree's totals, the workers add up another's.
_TREES_AT_ONCE = 3
_TOO_FEW = "No rows can be held out: there are too few."


def fit_partitions(
    settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any = None, validation: Any = None
) -> Model:
    """`validation` is X, y and the weights of held-out rows, in partitions or in memory."""
    check_settings(settings)
    if groups is not None:
        raise SettingError("groups cannot be honoured on Dask. Hold whole groups out yourself, as X_val and y_val.")
    if validation is not None and (prune := vars(settings)["prune"]) not in _BY_VALIDATION:
        raise SettingError(f"X_val and y_val serve only prune='validation' and 'reduced_error', not {prune!r}.")
    parts = aligned(X=X, y=y, sample_weight=sample_weight)
    survey = take_survey(parts, settings.classifies, settings.categorical_features, vars(settings)["max_bins"])
    return Partitions(parts, survey).fit(settings, validation=validation)


class Partitions:
    """A table that workers have ranked, for any number of fits."""

    def __init__(self, parts: list[list[Any]], survey: Survey) -> None:
        self.parts, self.survey, self.numbers = parts, survey, list(range(len(survey.sizes)))
        self.ranked = kept(each(rank_partition, self.numbers, *parts, survey))

    def fit(self, settings: Settings, without: tuple[Share, ...] = (), validation: Any = None) -> Model:
        """Learn from the rows outside the shares."""
        training: Any = self.survey
        if isinstance(settings, ForestSettings):
            seed = settings.draw_seed()
            return settings.model(training, self._forest(settings, Weighing(without), seed), seed=seed)
        assert isinstance(settings, CartSettings)
        costs = settings.costs(training)
        tree, findings = self._pruned(settings, without, validation, costs)
        return settings.model(training, (tree,), Findings(**settings.findings() | findings), costs)

    def _pruned(
        self, settings: CartSettings, without: tuple[Share, ...], validation: Any, costs: np.ndarray | None
    ) -> tuple[Tree, dict[str, Any]]:
        held = None
        if settings.prune in _BY_VALIDATION and validation is None:
            held = Share(settings.draw_seed(when_unset=0), 0.0, settings.validation_fraction)
        weighing = self._by_class(settings, (*without, held) if held else without)
        root = self._root(settings, weighing)
        price = settings.cp * float(settings.complexity(root, costs).risk[0]) if settings.cp else settings.ccp_alpha
        tree = self._single(settings, weighing, root, price, costs)
        if price or settings.cp is not None:
            tree = settings.complexity(tree, costs).pruned_at(price)
        if settings.prune in _BY_VALIDATION:
            extremes = np.array(self.survey.target_range)
            loss = Loss.of(extremes if settings.classifies else extremes[:, None], settings.criterion, costs)
            losses = self._losses(tree, self._by_class(settings, without), held, validation, loss)
            if settings.prune == "reduced_error":
                return prune_reduced_error(tree, losses), {}
            complexity = settings.complexity(tree, costs)
            curve = Curve.of(complexity, price).tested([Trial.of(complexity, losses)], costs, settings.classifies)
            step = curve.best_step(standard_errors=0)
            table = curve.to_plain("ccp_alpha" if settings.cp is None else "cp", step)
            return complexity.pruned_at(curve.prices[step]), {"pruning": table}
        findings = {}
        if settings.cp is not None:
            findings["pruning"] = Curve.of(settings.complexity(tree, costs), price).to_plain("cp", 0)
        if settings.prune:
            tree = prune_pessimistic(tree, vars(settings)["confidence"], _row_weight(root))
        return tree, findings

    def _single(
        self, settings: CartSettings, weighing: Weighing, root: Tree, price: float, costs: np.ndarray | None
    ) -> Tree:
        n_rows, weight = int(root.n_rows[0]), float(root.weight[0])
        rules = settings.rules(len(self.survey.bins), n_rows, weight, price if costs is None else 0.0)
        if settings.cp is not None and settings.classifies:
            rules = replace(rules, min_errors=rules.min_cost)
        if costs is None:
            return self._grow(weighing, rules, settings.growth_seed())
        factors = altered_priors(costs, root.value[0])
        return unweighted(self._grow(weighing.scaled(factors), rules, settings.growth_seed()), factors)

    def _forest(self, settings: ForestSettings, weighing: Weighing, seed: int) -> tuple[Tree, ...]:
        weighing = self._by_class(settings, weighing.without)
        root, n_columns = self._root(settings, weighing), len(self.survey.bins)
        n_rows, weight, wanted = int(root.n_rows[0]), float(root.weight[0]), settings.max_samples
        is_count = wanted is None or isinstance(wanted, Integral)
        size = (wanted or n_rows) if is_count else max(1, int((wanted or 1) * weight / _row_weight(root)))
        rules = settings.rules(n_columns, n_rows, size if settings.bootstrap else weight, settings.ccp_alpha)
        rules = replace(rules, columns_drawn=rules.columns_drawn or n_columns)

        def grow(number: int) -> Tree:
            for attempt in count():  # A draw from a handful of rows may be empty.
                draws = (seed << 32 | attempt << 17 | number, size / weight) if settings.bootstrap else None
                try:
                    tree = Growth(self.survey, self.ranked, replace(weighing, draws=draws), True, rules).grow(
                        tree_seed(seed, number)
                    )
                except NoRowsError:
                    continue
                break
            return Complexity(tree, tree.cost).pruned_at(settings.ccp_alpha) if settings.ccp_alpha else tree

        return tuple(map_counted("Growing trees", grow, range(settings.n_estimators), _TREES_AT_ONCE))

    def _grow(self, weighing: Weighing, rules: GrowthLimits, seed: int) -> Tree:
        weighted = self.survey.heaviest is not None or weighing.class_factors is not None
        return Growth(self.survey, self.ranked, weighing, weighted, rules).grow(seed)

    def _root(self, settings: CartSettings | ForestSettings, weighing: Weighing) -> Tree:
        """A tree of one node, which tells the size, weight and risk of the rows."""
        try:
            return self._grow(weighing, replace(settings.rules(1, 1, 1.0, 0.0), max_depth=0), 0)
        except NoRowsError:
            raise InputError(_TOO_FEW) from None

    def _by_class(self, settings: Settings, without: tuple[Share, ...]) -> Weighing:
        weighing, classes, class_weight = Weighing(without), self.survey.classes, vars(settings).get("class_weight")
        if class_weight is None or classes is None:
            return weighing
        rows, weights = merged(add, each(count_classes, self.ranked, weighing, len(classes)))
        if not isinstance(class_weight, str):
            return weighing.scaled(class_weights(class_weight, classes, np.arange(len(classes)), weights))
        # As in memory, a single tree balances the classes' rows, and a forest their weights.
        amounts = weights if isinstance(settings, ForestSettings) else rows
        shares = np.count_nonzero(amounts) * amounts
        return weighing.scaled(np.divide(amounts.sum(), shares, out=np.zeros(len(shares)), where=shares > 0))

    def _losses(self, tree: Tree, weighing: Weighing, held: Share | None, validation: Any, loss: Loss) -> NodeLosses:
        """Held-out rows are read again, since a threshold may lie on either side of a value that its node never saw."""
        if validation is None:
            parts = self.parts
        elif is_dask(validation[0]):
            parts = aligned(**dict(zip(("X_val", "y_val", "sample_weight_val"), validation, strict=True)))
        else:
            parts = [[shared(part)] for part in validation]
        numbers = list(range(len(parts[0])))
        losses = merged(_merge_losses, each(_lose, numbers, *parts, self.survey, weighing, held, tree, loss))
        if losses is None or not losses.weight:
            raise InputError(_TOO_FEW if validation is None else "X_val has no rows with any weight.")
        return losses


def _row_weight(root: Tree) -> float:
    return min(float(root.weight[0] / root.n_rows[0]), 1.0)


def _lose(
    number: int,
    X: Any,
    y: Any,
    sample_weight: Any,
    survey: Survey,
    weighing: Weighing,
    held: Share | None,
    tree: Tree,
    loss: Loss,
) -> NodeLosses | None:
    """The losses on a partition's `held` share, or without one on all of it."""
    if not len(X):
        return None
    with in_partition(number):
        columns, weights = encode(survey.schema, X), partition_weights(sample_weight, len(X), "sample_weight_val")
        target = number_target([y], "y_val") if survey.classes is None else class_codes(y, survey.classes, "y_val")
        check_length(target, "y_val", len(X), "X_val")
    weights = np.ones(len(X)) if weights is None else weights
    if weighing.class_factors is not None:
        weights = weights * np.append(weighing.class_factors, 1.0)[target]
    rows = np.arange(len(X))
    if held is not None:
        first_row = survey.first_rows[number]
        rows = rows[held.holds(first_row, len(X)) & weighing.includes(first_row, len(X))]
    if not len(rows):
        return None
    return node_losses(tree, HeldOut(take_rows(columns, rows), target[rows], weights[rows]), loss)


def _merge_losses(first: NodeLosses, second: NodeLosses) -> NodeLosses:
    return NodeLosses(
        first.as_leaf + second.as_leaf, first.ending + second.ending, first.weight + second.weight, first.unit
    )
