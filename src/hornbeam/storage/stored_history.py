"""A model's recipe and edits, as entries of the model file's header. A model that has none has no entry."""

from dataclasses import asdict
from types import NoneType
from typing import Any

from hornbeam.model.history import EDIT_ACTIONS, Edit, Recipe
from hornbeam.model.model import Model
from hornbeam.model.validation import require
from hornbeam.storage.packing import field


def write_history(model: Model) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    if model.recipe is not None:
        entries["recipe"] = asdict(model.recipe)
    if model.edits:
        entries["edits"] = [asdict(edit) for edit in model.edits]
    return entries


def read_recipe(header: dict[str, Any]) -> Recipe | None:
    if "recipe" not in header:
        return None
    entry = field(header, "recipe", dict)
    texts = {
        name: field(entry, name, str, NoneType)
        for name in ("weight", "group", "time", "decimal", "date_order", "cutoff")
    }
    na = field(entry, "na", list, NoneType)
    require(all(isinstance(word, str) for word in na or ()), "its recipe is damaged")
    return Recipe(**texts, na=None if na is None else tuple(na))


def read_edits(header: dict[str, Any]) -> tuple[Edit, ...]:
    return tuple(map(_edit, field(header, "edits", list))) if "edits" in header else ()


def _edit(entry: object) -> Edit:
    texts = {name: field(entry, name, str) for name in ("action", "rule", "test")}
    counts = {name: field(entry, name, int) for name in ("node", "rows", "leaves_before", "leaves_after")}
    require(texts["action"] in EDIT_ACTIONS and min(counts.values()) >= 0, "its list of edits is damaged")
    return Edit(**texts, **counts)
