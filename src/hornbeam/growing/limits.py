"""The criterion and the limits by which a tree grows."""

from dataclasses import dataclass

UNLIMITED = 1 << 40


@dataclass(frozen=True)
class GrowthLimits:
    """How to grow, in absolute terms. Kernels read these from a LIMITS record."""

    criterion: int  # a code of model/criteria.py
    max_depth: int = UNLIMITED
    min_rows_split: int = 2
    min_rows_leaf: int = 1
    min_weight_leaf: float = 0.0
    min_gain: float = 0.0
    min_cost: float = 0.0  # a node that costs less would be pruned, so it is not split
    min_errors: float = 0.0  # likewise for the weight outside its largest class
    max_leaves: int = 0  # 0 for no limit; otherwise the best split anywhere is made first
    columns_drawn: int = 0  # 0 to search every column, in order
    redraws_constants: bool = False  # a column with one value in the node does not count as drawn
    level_penalties: tuple[float, ...] = ()  # by column, or none if no column has one
    by_ratio: bool = False  # columns compete on gain over split information
    known_only: bool = False  # rows that lack a value stay out of its gain, and follow surrogates
    all_surrogates: bool = True  # also at nodes where no row lacks the value
    random_splits: bool = False  # each column offers one threshold, drawn at random
    directions: tuple[int, ...] = ()  # monotonic constraints by column, or none if no column has one

    @property
    def has_draws(self) -> bool:
        return self.columns_drawn > 0 or self.random_splits
