"""From --grid and --set to the settings that a search tries."""

import shlex
from collections.abc import Iterable
from itertools import product
from math import prod

import numpy as np

from hornbeam.errors import SettingError
from hornbeam.learners.settings import Settings
from hornbeam.tables.file_options import COMMAS
from hornbeam.workflow.new_model.settings import Values, as_typed, parse_value, settings_for, split_assignment

MAX_POINTS = 10_000

Grid = dict[str, list[object]]

# Simpler values come first, since a tie goes to the earlier point. None depends on the scale of a numeric target.
_CART: Grid = {
    "cp": [0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001, 0.00001, 0],
    "max_depth": [3, 5, 8, 12, None],
    "min_samples_leaf": [20, 5, 1],
}
_AUTO: Grid = {"max_leaf_nodes": [4, 8, 16, 32, None]}
_GRIDS: dict[tuple[str, bool], Grid] = {
    ("auto", True): _AUTO,
    ("auto", False): _AUTO,
    ("cart", True): _CART | {"criterion": ["gini", "entropy"]},
    ("cart", False): _CART,
    ("id3", True): {
        "prune": ["pessimistic", None],
        "max_depth": [2, 3, 5, 8, None],
        "min_samples_leaf": [5, 1],
        "criterion": ["gain", "gain_ratio"],
    },
    ("c45", True): {"confidence": [0.01, 0.05, 0.1, 0.25, 0.5], "min_samples_leaf": [20, 10, 5, 2, 1]},
    ("forest", True): {"min_samples_leaf": [10, 3, 1], "max_features": ["sqrt", 0.5]},
    ("forest", False): {"min_samples_leaf": [10, 3, 1], "max_features": [0.33, 1.0]},
}


def parse_grid(entries: Iterable[str] | None) -> Grid:
    """A name that is given twice has the values of both."""
    grid: Grid = {}
    for entry in entries or ():
        name, text = split_assignment(entry, "--grid takes NAME=V1,V2,..., such as max_depth=2,4,none")
        values, depth = [""], 0
        for character in text:
            if character in "[{":
                depth += 1
            elif character in "]}":
                depth -= 1
            if depth == 0 and COMMAS.match(character):
                values.append("")
            else:
                values[-1] += character
        grid.setdefault(name, []).extend(map(parse_value, values))
    return grid


def usual_grid(base: Settings, fixed: Values) -> Grid:
    """A grid over what `--set` has left free."""
    grid = dict(_GRIDS[base.algorithm, base.classifies])
    if "ccp_alpha" in fixed:
        grid.pop("cp", None)
    if not (grid := {name: values for name, values in grid.items() if name not in fixed}):
        raise SettingError("--set has fixed all that tune varies by default. Give --grid NAME=V1,V2,...")
    return grid


def point_settings(algorithm: str, values: Values, classes: np.ndarray | None) -> Settings:
    """Without the pruning that a fit gives CART by default: here the search chooses the size."""
    return settings_for(algorithm, values, classes, prune=None)


def as_fit_options(algorithm: str, values: Values, classes: np.ndarray | None) -> str:
    """The options with which `hornbeam fit` makes the model that `point_settings` does."""
    if settings_for(algorithm, values, classes) != point_settings(algorithm, values, classes):
        values = {**values, "prune": None}
    words = (word for name, value in values.items() for word in ("--set", f"{name}={as_typed(value)}"))
    return shlex.join(["--algorithm", algorithm, *words])


def points_of(grid: Grid, fixed: Values) -> list[Values]:
    for name in grid:
        if name in fixed:
            raise SettingError(f"{name} is in both --grid and --set. Give it in one of them.")
        if name in ("cost_matrix", "n_jobs"):
            raise SettingError(f"{name} must be the same throughout a search. Give it with --set.")
    if (size := prod(map(len, grid.values()))) > MAX_POINTS:
        raise SettingError(f"The grid has {size:,} points, and the limit is {MAX_POINTS:,}.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
