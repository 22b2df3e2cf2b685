"""How a model came to be, beyond its learner's settings: the options of its fit, and the edits made since."""

from dataclasses import dataclass

EDIT_ACTIONS = ("split", "prune", "grow", "refresh")


@dataclass(frozen=True)
class Recipe:
    """The options of `hornbeam fit` that a later fit can take over, and that the columns of a model do not tell."""

    weight: str | None = None
    group: str | None = None
    time: str | None = None
    na: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    cutoff: str | None = None  # the rule, such as "top=10%", of which the model's cut-off is the result


@dataclass(frozen=True)
class Edit:
    """One change to a fitted tree."""

    action: str  # one of EDIT_ACTIONS
    node: int  # its number before the edit; 0 for a refresh
    rule: str  # the conditions that lead to the node; empty for the root
    test: str  # for a split, the condition of its first branch
    rows: int  # the real rows at the node
    leaves_before: int  # of the whole tree
    leaves_after: int
