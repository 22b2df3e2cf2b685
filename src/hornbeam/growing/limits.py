"""The criterion and the limits by which a tree grows."""

from dataclasses import dataclass

UNLIMITED = 1 << 40


@dataclass(frozen=True)
class GrowthLimits:
    """How to grow, in absolute terms. The fields are those of RULES."""

    criterion: int
    max_depth: int = UNLIMITED
    min_rows_split: int = 2
    min_rows_leaf: int = 1
    min_weight_leaf: float = 0.0
    min_gain: float = 0.0
    min_cost: float = 0.0
    min_errors: float = 0.0
    max_leaves: int = 0
    columns_drawn: int = 0
    level_penalty: float = 0.0
    by_ratio: bool = False
    known_only: bool = False
    all_surrogates: bool = True
    random_cuts: bool = False
    directions: tuple[int, ...] = ()  # by column, or none if no column has one

    @property
    def has_draws(self) -> bool:
        return self.columns_drawn > 0 or self.random_cuts
