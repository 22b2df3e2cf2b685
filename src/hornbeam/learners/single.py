"""The settings that every single tree shares, and the points at which CART, ID3 and C4.5 differ."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from hornbeam.data.folds import CrossValidation
from hornbeam.errors import SettingError
from hornbeam.growing.sample import Sample
from hornbeam.learners.fitting.in_memory import MemoryRows
from hornbeam.learners.fitting.memory_limit import check_memory
from hornbeam.learners.fitting.rows import Table
from hornbeam.learners.fitting.steps import fit_tree
from hornbeam.learners.settings import Settings
from hornbeam.learners.steering.regrowth import regrown
from hornbeam.learners.steering.site import Site
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.tree import Tree
from hornbeam.pruning.bottom_up import prune_pessimistic
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.curve import PruningTable
from hornbeam.pruning.held_out import HeldOut, check_validation_target, class_losses
from hornbeam.pruning.subtrees import prune_to

# At the peak of a fit, the builder's nodes, their spare room and the finished tree exist side by side.
_COPIES_OF_A_TREE = 3
_SHARES_OF_ALL_ROWS = ("min_weight_fraction_leaf", "min_impurity_decrease")


@dataclass(frozen=True, kw_only=True)
class TreeSettings(Settings):
    max_depth: int | None = None
    prune: str | None = None
    ccp_alpha: float = 0.0
    cp: float | None = None
    cv: CrossValidation = 10
    validation_fraction: float = 0.25

    # Not settings of every tree. These values hold for a learner that does not declare them.
    confidence = 0.25
    min_samples_split = cast(float, 2)
    max_leaf_nodes = cast(int | None, None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cp is not None and self.ccp_alpha:
            raise SettingError("ccp_alpha and cp both set the strength of pruning. Give only one of them.")
        if self.prune == "pessimistic" and not self.classifies:
            raise SettingError("prune='pessimistic' counts misclassified rows, so it has no meaning in regression.")

    def fit(self, training: Training, rows: np.ndarray, threads: int, validation: HeldOut | None = None) -> Model:
        def count_nodes(some: np.ndarray) -> int:
            return self.suited_to(training).grow_for_fold(self.sample(training, some), 0, self.ccp_alpha).n_nodes

        remedy = "Set min_samples_leaf or max_depth to grow a smaller tree."
        check_memory(training, rows, _COPIES_OF_A_TREE, count_nodes, remedy)
        in_memory = MemoryRows(self, training, rows, threads)
        if validation is None:
            return fit_tree(self, in_memory)
        check_validation_target(self.criterion, validation)
        return fit_tree(self, in_memory, in_memory.validation(validation))

    @abstractmethod
    def grow(self, sample: Sample, threads: int, seed: int, alpha: float, /) -> Tree:
        """The unpruned tree. It may lack splits that pruning at `alpha` would remove in any case."""

    def grow_for_fold(self, sample: Sample, seed: int, alpha: float) -> Tree:
        """A tree that only serves to judge a size."""
        return self.grow(sample, 1, seed, alpha)

    def grow_below(self, site: Site, max_depth: int | None, max_leaves: int | None, *, prunes: bool) -> Tree:
        return regrown(self, site, max_depth, max_leaves, prunes)

    def grow_part(self, site: Site, max_depth: int | None, max_leaves: int | None, alpha: float) -> Tree:
        """The unpruned subtree of a site's rows. It may have more than `max_leaves`.

        A limit that is a share of all the rows becomes the share of the site's rows that it amounts to.
        """
        shares = {name: cast(float, self.by_name().get(name, 0.0)) / site.share for name in _SHARES_OF_ALL_ROWS}
        if shares["min_weight_fraction_leaf"] > 0.5:  # No two branches can weigh as much.
            return prune_to(self.grow(site.sample, site.threads, 0, alpha), np.zeros(1, bool))
        own = self.named({**self.by_name(), **{name: share for name, share in shares.items() if share}})
        return replace(own, max_depth=max_depth).grow(site.sample, site.threads, self.growth_seed(), alpha)

    def growth_seed(self) -> int:
        return 0

    def rivals(self, table: Table) -> list[Self]:
        """Ways to grow, among which cross-validation chooses along with alpha."""
        return [self]

    @property
    def prunes_by_alpha(self) -> bool:
        """As in scikit-learn, ccp_alpha=0 prunes nothing. As in rpart, cp=0 removes the splits that gain nothing."""
        return bool(self.ccp_alpha) or self.cp is not None

    def complexity(self, tree: Tree, costs: np.ndarray | None) -> Complexity:
        """A tree's subtrees by impurity, as in scikit-learn; with `cp` by training loss, as in rpart."""
        if self.cp is None or not self.classifies:
            return Complexity(tree, tree.cost)
        return Complexity(tree, class_losses(tree.value, tree.value, costs)[:, 0] * (tree.weight / tree.weight[0]))

    def prune_by_estimate(self, tree: Tree, sample: Sample) -> Tree:
        return prune_pessimistic(tree, self.confidence, sample.row_weight)

    def after_limit(self, tree: Tree) -> Tree:
        """A grown tree that was pruned to a smaller depth, as it would have come from `grow`."""
        return tree

    def finish(self, tree: Tree, table: Table, /) -> Tree:
        """The pruned tree as it is shown and kept."""
        return tree

    def findings(self, pruning: PruningTable | None) -> Findings:
        return Findings(pruning=pruning)

    @property
    def keeps_real_rows(self) -> bool:
        """Whether a node's weight, value and variance are those of its rows, if the rows have no weights."""
        return self.class_weight is None
