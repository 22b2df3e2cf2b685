"""From an algorithm's name and settings as a user types them to a learner's Settings, with the workflow's defaults."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from hornbeam.data.reading.matching import LevelIndex, spelt_value
from hornbeam.errors import SettingError
from hornbeam.language import tr
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.settings import Settings
from hornbeam.runtime.threads import count_threads
from hornbeam.tables.targets import label_names

Values = Mapping[str, object]  # settings by name

_SIZE_SETTINGS = ("ccp_alpha", "cp", "max_leaf_nodes")


def parse_value(text: str) -> object:
    """None, a truth value, a number, a JSON list or object, or else the text."""
    text = text.strip()
    if text.lower() in ("none", "null"):
        return None
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    value = spelt_value(text)
    return text if value is None else value


def as_typed(value: object) -> str:
    """A setting as --set takes it."""
    if isinstance(value, str | None):
        return value or "none"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, object]:
    form = "--set takes NAME=VALUE, such as max_depth=4"
    pairs = (split_assignment(entry, form) for entry in assignments or ())
    return {name: parse_value(text) for name, text in pairs}


def with_first(values: Values, first: Sequence[object]) -> Values:
    """The settings with the splits of `--first` as `forced_splits`."""
    if first and "forced_splits" in values:
        raise SettingError("--first and the setting forced_splits are the same thing. Give only one of them.")
    return {**values, "forced_splits": list(first)} if first else values


def split_assignment(entry: str, form: str) -> tuple[str, str]:
    name, equals, text = entry.replace("＝", "=", 1).partition("=")
    if not equals:
        raise SettingError(f"{form}, not {entry!r}.")
    return name.strip().replace("-", "_"), text


def threads_for(values: Values) -> int:
    """The threads for reading a table, which is done before the learner can be known."""
    return count_threads(learner_named("cart", classify=True).named({"n_jobs": values.get("n_jobs")}).n_jobs)


def default_algorithm(values: Values) -> tuple[str, str]:
    """AutoTree, or CART for settings that only CART has; and a notice that says so."""
    name = next((name for name in values if not _has_setting("auto", name)), None)
    if name is None:
        return "auto", tr("Algorithm: auto, one tree that learns from a forest. --algorithm cart gives a classic one.")
    if not _has_setting("cart", name):
        for algorithm in ("c45", "forest"):
            if _has_setting(algorithm, name):
                raise SettingError(f"The setting {name!r} needs --algorithm {algorithm}.")
    # CART refuses a name that nobody has.
    return "cart", tr("Algorithm: cart, since {name} is a setting of CART.", name=name)


def with_default_pruning(algorithm: str, values: Values, prune: str | None) -> Values:
    """CART is pruned in this way, unless the user has chosen its pruning or its size."""
    if algorithm != "cart" or any(values.get(name) is not None for name in _SIZE_SETTINGS):
        return values
    return {"prune": prune, **values}


def settings_for(algorithm: str, values: Values, classes: np.ndarray | None, prune: str | None = "cv") -> Settings:
    """The settings, over the workflow's defaults: a fixed seed, CART's pruning and penalty, a forest's redraws."""
    if "categorical_features" in values:
        raise SettingError("Name categorical columns with --categorical, not with categorical_features.")
    if values.get("forced_splits") and algorithm in ("c45", "id3", "forest"):
        raise SettingError(f"Forced splits, which --first gives, need --algorithm auto or cart, not {algorithm}.")
    values = {"random_state": 0, **with_default_pruning(algorithm, values, prune)}
    if algorithm == "cart":
        values.setdefault("level_penalty", "auto")
    if algorithm == "forest":
        values.setdefault("redraw_constants", True)
    if classes is not None and isinstance(weights := values.get("class_weight"), dict):
        values["class_weight"] = _by_class(weights, classes)
    return learner_named(algorithm, classes is not None).named(values)


def _has_setting(algorithm: str, name: str) -> bool:
    return name in learner_named(algorithm, classify=True).defaults()


def _by_class(weights: dict[object, object], classes: np.ndarray) -> dict[object, object]:
    """The weights under the classes' own labels, since the keys of JSON are always text."""
    index, labels = LevelIndex(label_names(classes)), classes.tolist()
    positions = {name: index.find(str(name)) for name in weights}
    return {name if at is None else labels[at]: weights[name] for name, at in positions.items()}
