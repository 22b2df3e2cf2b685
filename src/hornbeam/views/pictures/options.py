"""The options that every kind of picture takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from hornbeam.errors import SettingError, did_you_mean
from hornbeam.model.view import check_count

# A tree that is only a little too large for a slide is better whole than folded.
ENDS_ON_A_SLIDE, LEAVES_DRAWN_WHOLE = 16, 24


@dataclass(frozen=True, kw_only=True)
class Options:
    """They are described in `export_svg`."""

    feature_names: Iterable | None = None
    class_names: Iterable | None = None
    max_depth: int | None = None
    max_leaves: int | Literal["auto"] | None = "auto"
    tree: int = 0
    node: int = 0
    row: Any = None
    positive: Any = None
    title: str | None = None
    legend: bool = True
    rotate: bool = False
    label: str = "all"
    filled: bool = True
    rounded: bool = True
    impurity: bool = False
    node_ids: bool = False
    proportion: bool = False
    precision: int | None = None
    language: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """The options from a caller's keywords. An unknown one is refused."""
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise SettingError(f"A picture has no option {name!r}.{did_you_mean(name, known)}")
        return cls(**given)

    def __post_init__(self) -> None:
        check_count("node", self.node, 0)
        for name in ("precision", "max_depth"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 0)
        if self.max_leaves not in (None, "auto"):
            check_count("max_leaves", self.max_leaves, 1)
        if self.label not in ("all", "root", "none"):
            raise SettingError(f"label must be 'all', 'root' or 'none', not {self.label!r}.")

    @property
    def folds_by_itself(self) -> bool:
        """Whether the caller left the picture's size to us."""
        return self.max_leaves == "auto" and self.max_depth is None

    def most_ends(self, n_leaves: int) -> int | None:
        """The limit on leaves and folded subtrees together, or None for no limit."""
        if self.max_leaves == "auto":
            return ENDS_ON_A_SLIDE if self.folds_by_itself and n_leaves > LEAVES_DRAWN_WHOLE else None
        return self.max_leaves
