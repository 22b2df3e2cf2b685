"""From --algorithm and --set to a learner's settings."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from hornbeam.data.reading.matching import LevelIndex, spelt_value
from hornbeam.errors import SettingError
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.settings import Settings
from hornbeam.tables.targets import label_names

SIZE_SETTINGS = ("ccp_alpha", "cp", "max_leaf_nodes")


def parse_value(text: str) -> Any:
    """None, a truth value, a number, a JSON list or object, or else the text."""
    text = text.strip()
    if text.lower() in ("none", "null"):
        return None
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    value = spelt_value(text)
    return text if value is None else value


def as_typed(value: Any) -> str:
    """A setting as --set takes it."""
    if isinstance(value, str | None):
        return value or "none"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    pairs = (_parted(entry, "--set takes NAME=VALUE, such as max_depth=4") for entry in assignments or ())
    return {name: parse_value(text) for name, text in pairs}


def parse_grid(entries: Iterable[str] | None) -> dict[str, list[Any]]:
    """A name that is given twice has the values of both."""
    grid: dict[str, list[Any]] = {}
    for entry in entries or ():
        name, text = _parted(entry, "--grid takes NAME=V1,V2,..., such as max_depth=2,4,none")
        depths = accumulate((mark in "[{") - (mark in "]}") for mark in text)
        commas = [at for at, depth in enumerate(depths) if text[at] == "," and not depth]
        values = (parse_value(text[start + 1 : end]) for start, end in pairwise([-1, *commas, len(text)]))
        grid.setdefault(name, []).extend(values)
    return grid


def _parted(entry: str, form: str) -> tuple[str, str]:
    name, equals, text = entry.partition("=")
    if not equals:
        raise SettingError(f"{form}, not {entry!r}.")
    if (name := name.strip().replace("-", "_")) == "categorical_features":
        raise SettingError("On the command line, name categorical columns with --categorical.")
    return name, text


def default_algorithm(values: dict[str, Any]) -> tuple[str, str]:
    """AutoTree, or CART for settings that only it has; and a line that says so."""
    name = next((name for name in values if name not in learner_named("auto", classify=True).defaults()), None)
    if name is None:
        return "auto", "Algorithm: auto, one tree that learns from a forest. --algorithm cart gives a classic one."
    owners = [owner for owner in ("cart", "c45", "forest") if name in learner_named(owner, classify=True).defaults()]
    if owners and owners[0] != "cart":
        raise SettingError(f"The setting {name!r} needs --algorithm {owners[0]}.")
    return "cart", f"Algorithm: cart, since {name} is a setting of CART."  # CART refuses a name that nobody has.


def settings_for(algorithm: str, values: dict[str, Any], classes: np.ndarray | None) -> Settings:
    """The settings, over the command line's defaults: a fixed seed, and for CART a size chosen by cross-validation."""
    learner = learner_named(algorithm, classes is not None)
    defaults: dict[str, Any] = {"random_state": 0}
    if algorithm == "cart" and all(values.get(name) is None for name in SIZE_SETTINGS):
        defaults["prune"] = "cv"
    if classes is not None and isinstance(weights := values.get("class_weight"), dict):
        index, labels = LevelIndex(label_names(classes)), classes.tolist()  # JSON's keys are always text.
        by_label = {name if (at := index.find(name)) is None else labels[at]: weights[name] for name in weights}
        values = values | {"class_weight": by_label}
    return learner.named(defaults | values)
