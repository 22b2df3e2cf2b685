from dataclasses import replace
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given

from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.model.outcome import Classes, SeveralClassTargets
from hornbeam.model.tree import AS_MISSING, SHARES, RowCounts
from hornbeam.model.validation import validate_model
from tests.random_trees import build_model, leaf, models, split


def sound_model():
    """The second tree's inner nodes are 0 (levels), 1 (a number, with surrogates) and 2 (an ordered column)."""
    columns = [
        "x",
        Column("kind", Kind.CATEGORY, ("a", "b", "c")),
        Column("size", Kind.ORDERED, ("S", "L")),
        Column("id", Kind.IDENTIFIER),
        Column("flag", Kind.BOOLEAN),
    ]
    number = split(0, 2.5, leaf(1, 0), leaf(1, 2), surrogates=[(1, {0: 0, 1: 1}, False), (4, 0.5, True)])
    ordered = split(2, 0.5, leaf(4, 0), leaf(0, 2), missing=SHARES)
    return build_model(leaf(1, 1), split(1, {0: 0, 1: 1, 2: 2}, number, ordered, leaf(0, 1)), columns=columns)


@given(models())
def test_sound_models_pass(model):
    assert validate_model(model) is None


@pytest.mark.parametrize(
    ("array", "at", "value", "fault"),
    [
        ("n_children", 0, 4, "branches do not match"),
        ("n_children", 1, -2, "fewer than two"),
        ("n_children", [0, 7], [0, 3], "before its parent"),
        ("tests.column", 1, 5, "does not exist"),
        ("tests.column", 1, -1, "does not exist"),
        ("tests.column", 1, 3, "identifier"),
        ("tests.column", 1, 1, "does not suit"),
        ("tests.column", 1, 4, "does not suit"),
        ("tests.column", 0, 2, "level that its column"),
        ("tests.column", 3, 0, "leaf has a test"),
        ("tests.threshold", 0, 1, "either a threshold or levels"),
        ("tests.threshold", 1, np.nan, "either a threshold or levels"),
        ("tests.threshold", 1, -np.inf, "does not suit"),
        ("tests.threshold", 2, np.inf, "wrong way"),
        ("tests.threshold", 2, 1, "does not suit"),
        ("tests.threshold", 2, -0.5, "does not suit"),
        ("tests.level_start", 1, 9, "does not rise"),
        ("tests.level_start", 8, 4, "levels is int32"),
        ("tests.levels", 2, 3, "level that its column"),
        ("tests.levels", 0, -1, "level that its column"),
        ("tests.levels", 1, 0, "out of order"),
        ("tests.level_branch", 0, 3, "no branch"),
        ("tests.level_branch", 0, -1, "no branch"),
        ("missing", 1, 2, "rule for missing"),
        ("missing", 0, AS_MISSING, "rule for missing"),
        ("missing", 3, SHARES, "rule for missing"),
        ("unlisted", 0, 3, "rule for unlisted"),
        ("unlisted", 0, SHARES, "rule for unlisted"),
        ("unlisted", 1, 0, "rule for unlisted"),
        ("value", 3, np.nan, "not finite"),
        ("value", 3, [2, -1], "make a whole"),
        ("value", 3, 0, "make a whole"),
        ("weight", 3, -1, "weight is negative"),
        ("weight", [6, 7], 0, "branches of no weight"),
        ("weight", 0, 0, "tree has no weight"),
        ("n_rows", 3, -1, "rows is negative"),
        ("impurity", 3, np.nan, "not a number"),
        ("surrogates.start", [2, 3], 0, "takes no surrogate"),
        ("surrogates.tests.column", 1, 9, "does not exist"),
        ("surrogates.tests.level_branch", 0, 2, "no branch"),
        ("surrogates.agreement", 0, np.nan, "agreement"),
    ],
)
def test_each_broken_promise_is_named(array, at, value, fault):
    model = sound_model()
    validate_model(model)
    attrgetter(array)(model.trees[1])[at] = value
    with pytest.raises(InputError, match=fault):
        validate_model(model)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"trees": ()}, "0 trees"),
        ({"trees": (replace(sound_model().trees[0], n_rows=np.ones(1, np.int32)),)}, "n_rows is int32"),
        ({"trees": build_model(split(0, 1, leaf(1, 0), leaf(1, 0), leaf(1, 0))).trees}, "more than two"),
        ({"outcome": Classes(np.array([1, 1]))}, "repeated"),
        ({"outcome": Classes(np.arange(2), np.zeros((2, 3)))}, "costs is float64"),
        ({"outcome": Classes(np.arange(2), np.full((2, 2), np.inf))}, "cost is not finite"),
        ({"outcome": Classes(np.arange(2), event=2)}, "event is none"),
        ({"outcome": Classes(np.arange(2), cutoff=0.1)}, "no event"),
        ({"outcome": Classes(np.arange(2), event=1, cutoff=1.5)}, "no probability"),
        ({"outcome": SeveralClassTargets((np.arange(2), np.arange(2)))}, "targets do not match"),
        ({"trees": (replace(sound_model().trees[0], counts=RowCounts.of(np.ones(3), 2)),)}, "counts do not match"),
    ],
)
def test_parts_that_do_not_fit_together(change, fault):
    with pytest.raises(InputError, match=fault):
        validate_model(replace(sound_model(), **change))
