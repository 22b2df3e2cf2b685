"""Files that format version 1 wrote. They have to open in every later version: add to them, never replace.

Beside each is its content, written out by `described`, which shares no code with the format.
"""

import json
from pathlib import Path

import pytest

from hornbeam.storage.model_file import read_model

SAVED = Path(__file__).with_name("saved")


def described(model):
    def tests(asked):
        names = ("column", "threshold", "level_start", "levels", "level_branch")
        return {name: getattr(asked, name).tolist() for name in names}

    def tree(grown):
        names = ("n_children", "missing", "unlisted", "missing_seen", "value", "weight", "n_rows", "impurity")
        plain = {name: getattr(grown, name).tolist() for name in names} | tests(grown.tests)
        if stand_ins := grown.surrogates:
            names = ("start", "flipped", "agreement", "adjusted")
            plain["surrogates"] = {n: getattr(stand_ins, n).tolist() for n in names} | tests(stand_ins.tests)
        return plain

    classes = model.classes
    return {
        "about": [model.algorithm, model.settings, model.findings.to_plain(), model.target, model.schema.named],
        "columns": [[c.name, c.kind, c.levels, c.zone, c.has_time] for c in model.schema.columns],
        "classes": None if classes is None else [classes.dtype.str, *map(repr, classes.tolist())],
        "costs": None if model.costs is None else model.costs.tolist(),
        "trees": [tree(grown) for grown in model.trees],
    }


@pytest.mark.parametrize("name", ["v1-surrogates", "v1-multiway", "v1-regression-forest", "v1-deep"])
def test_a_saved_file_still_holds_its_model(name):
    expected = json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))
    # As text, so that NaN equals NaN and 1 differs from 1.0.
    assert json.dumps(described(read_model(SAVED / f"{name}.hornbeam"))) == json.dumps(expected)
