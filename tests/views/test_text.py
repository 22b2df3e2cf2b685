import re
from dataclasses import replace
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given

from hornbeam import DecisionTreeClassifier
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import HornbeamError
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.runtime.terminal import printable
from hornbeam.views.text import export_text
from tests.random_trees import DAY, build_model, chain, leaf, mean_leaf, models, split, tree_of

IRIS = build_model(
    split(0, 2.45, leaf(50, 0, 0), split(1, 1.75, leaf(0, 49, 5), leaf(0, 1, 45))),
    columns=["petal length", "petal width"],
    classes=["setosa", "versicolor", "virginica"],
)
KIND = Column("kind", Kind.CATEGORY, ("ash", "elm", "oak"))


def assert_text(text, expected):
    assert text == dedent(expected).lstrip("\n")


def stump(column, test, **rules):
    return build_model(split(0, test, leaf(3, 0), leaf(0, 2), **rules), columns=[column, "z"])


def conditions(model, **options):
    return [line[5:].rpartition(": ")[0] for line in export_text(model, **options).splitlines() if "|-" in line]


def test_a_small_tree():
    expected = """
        |--- petal length <= 2.45: setosa (100%; 50 of 50 rows)
        |--- petal length > 2.45 (100 rows)
        |   |--- petal width <= 1.75: versicolor (90.7%; 49 of 54 rows)
        |   |--- petal width > 1.75: virginica (97.8%; 45 of 46 rows)

        At every test, a missing value takes the branch with the most rows.
    """
    assert_text(export_text(IRIS), expected)


@pytest.mark.parametrize("limit", [{"max_depth": 1}, {"max_leaves": 2}])
def test_folding_and_scikit_learns_arguments(limit):
    options = {"feature_names": np.array(["l", "w"]), "class_names": list("abc"), "spacing": 1, "decimals": 0}
    expected = """
        |- l <= 2.45: a (100%; 50 of 50 rows) [a: 50, b: 0, c: 0]
        |- l > 2.45: b (50%; 50 of 100 rows) [a: 0, b: 50, c: 50] ... 2 leaves folded

        Folded: 2 of 3 leaves, in 1 subtree.
        At every test, a missing value takes the branch with the most rows.
    """
    assert_text(export_text(IRIS, show_weights=True, **options, **limit), expected)


def test_a_single_leaf_and_a_forest():
    forest = build_model(leaf(1, 0), leaf(1, 3))
    assert export_text(forest, tree=1) == "Tree 1 of 2, counting from 0.\nall rows: yes (yes 75%; 3 of 4 rows)\n"


def test_regression_means_are_told_apart():
    model = build_model(split(0, 1, mean_leaf(1e9, 2), mean_leaf(1e9 + 0.5, 1, 0.04)), classes=None)
    assert export_text(model).splitlines()[:2] == [
        "|--- x <= 1: 1000000000 (sd 0, 2 rows)",
        "|--- x > 1: 1000000000.5 (sd 0.2, 1 row)",
    ]


@pytest.mark.parametrize(
    ("column", "test", "expected"),
    [
        ("x", 0.002, ["x <= 0.002", "x > 0.002"]),
        ("x", 1 + 2**-52, ["x <= 1.0000000000000002", "x > 1.0000000000000002"]),
        ("R&D <5", 1800000002, ['"R&D <5" <= 1800000002', '"R&D <5" > 1800000002']),
        (Column("b", Kind.BOOLEAN), 0.5, ["b = false", "b = true"]),
        (Column("size", Kind.ORDERED, ("S", "M", "L")), 1.0, ["size <= M", "size > M"]),
        (Column("day", Kind.DATE), 1.5 * DAY, ["day <= 1970-01-02", "day > 1970-01-02"]),
        (
            Column("t", Kind.DATE, zone="Asia/Shanghai", has_time=True),
            1e6,
            ["t <= 1970-01-01 08:00:01+08:00", "t > 1970-01-01 08:00:01+08:00"],
        ),
        (Column("wait", Kind.NUMBER, is_duration=True), 90, ["wait <= 90 s", "wait > 90 s"]),
        (Column("樹", Kind.CATEGORY, ("", "a,b", "O'Neil")), {0: 0, 1: 0, 2: 1}, ['樹 in {"", "a,b"}', "樹 = O'Neil"]),
        (Column("c", Kind.CATEGORY, (1, "1")), {0: 0, 1: 1}, ["c = 1", 'c = "1"']),
    ],
)
def test_conditions_are_exact_whatever_the_decimals(column, test, expected):
    assert conditions(stump(column, test), decimals=0) == expected


def test_a_learnt_way_for_missing_values_is_on_its_branch_and_needs_no_closing_line():
    model = stump("x", 5, seen=True)
    assert export_text(model).splitlines() == [
        "all rows (yes 40%; 2 of 5 rows)",
        "|--- x <= 5 or missing: no (yes 0%; 0 of 3 rows)",
        "|--- x > 5: yes (yes 100%; 2 of 2 rows)",
    ]
    assert conditions(stump("x", np.inf, missing=1, seen=True)) == ["x is not missing", "x is missing"]


def test_a_way_that_breaks_the_common_rule_is_shown():
    tied = split(0, 1, leaf(1, 0), leaf(0, 1), missing=1)
    odd = split(1, {0: 0, 1: 1}, leaf(5, 0), leaf(0, 1), missing=1, unlisted=1)
    expected = """
        all rows (yes 25%; 2 of 8 rows)
        |--- x <= 2 (yes 50%; 1 of 2 rows)
        |   |--- x <= 1: no (yes 0%; 0 of 1 row)
        |   |--- x > 1: yes (yes 100%; 1 of 1 row)
        |--- x > 2 (yes 16.7%; 1 of 6 rows)
        |   |--- kind = ash: no (yes 0%; 0 of 5 rows)
        |   |--- kind = elm or unlisted or missing: yes (yes 100%; 1 of 1 row)

        Where not shown, a missing value takes the branch with the most rows (the last, in a tie).
    """
    assert_text(export_text(build_model(split(0, 2, tied, odd), columns=["x", KIND])), expected)


def test_fractional_rows_and_an_empty_branch():
    children = leaf(2.5, 0.25, rows=4), leaf(0, 2.25, rows=3), leaf(0, 0)
    root = split(0, {0: 0, 1: 1, 2: 2}, *children, missing=SHARES, unlisted=AS_MISSING, seen=True)
    expected = """
        all rows (yes 50%; 2.5 of 5 rows)
        | (a missing kind is shared among the branches by weight)
        |--- kind = ash: no (yes 9.1%; 0.25 of 2.75 rows)
        |--- kind = elm: yes (yes 100%; 2.25 of 2.25 rows)
        |--- kind = oak: no (yes 50%; no rows)

        Where not shown, an unlisted level counts as missing.
    """
    assert_text(export_text(build_model(replace(tree_of(root), is_unweighted=True), columns=[KIND])), expected)


def test_stopping():
    assert "| (a missing x gives no (yes 40%; 2 of 5 rows))" in export_text(stump("x", 1, missing=STOP, seen=True))
    text = export_text(stump(KIND, {0: 0, 1: 1}, missing=STOP, unlisted=STOP))
    assert "At every test, a missing value or an unlisted level stops at the test" in text


def test_surrogates_come_before_the_missing_branch():
    expected = """
        all rows (yes 40%; 2 of 5 rows)
        | (a missing x goes by z, or failing that takes the first branch)
        | (surrogate: first branch if z > 7, second if z <= 7; 95% agree)
        |--- x <= 1: no (yes 0%; 0 of 3 rows)
        |--- x > 1: yes (yes 100%; 2 of 2 rows)
    """
    surrogates = [(1, 7, True)]
    assert_text(export_text(stump("x", 1, seen=True, surrogates=surrogates), show_surrogates=True), expected)
    assert "follows the test's surrogates" in export_text(stump("x", 1, surrogates=surrogates))


def test_a_long_list_is_complete_below_the_tree():
    levels = tuple(f"town {code}" for code in range(200))
    model = stump(Column("town", Kind.CATEGORY, levels), {code: int(code == 199) for code in range(200)}, unlisted=1)
    assert conditions(model) == [
        "town in {town 0, town 1, town 2, ... 196 more in list 1}",
        "town = town 199 or unlisted",
    ]
    text = export_text(model)
    assert tuple(item.strip() for item in text.partition("List 1:")[2].split(",")) == levels[:199]
    assert max(map(len, text.splitlines())) <= 100


def test_a_branch_for_all_but_a_few_levels_names_the_few():
    column = Column("c", Kind.CATEGORY, tuple("abcdefghij"))
    assert conditions(stump(column, {code: int(code > 7) for code in range(10)})) == ["c not in {i, j}", "c in {i, j}"]
    assert conditions(stump(column, {code: int(code > 8) for code in range(10)})) == ["c != j", "c = j"]


def test_classes_are_renamed_by_label():
    text = export_text(stump("x", 1), class_names={"yes": "是"}, feature_names={"x": "樹高"})
    assert text.splitlines()[1:3] == [
        "|--- 樹高 <= 1: no (是 0%; 0 of 3 rows)",
        "|--- 樹高 > 1: 是 (是 100%; 2 of 2 rows)",
    ]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([0.001, 0.003], "ab", ["x0 <= 0.002: a", "x0 > 0.002: b"]),
        ([1, 2, 8, 9, np.nan], "aabba", ["x0 <= 5 or missing: a", "x0 > 5: b"]),
        ([5, 5, np.nan, np.nan], "aabb", ["x0 is not missing: a", "x0 is missing: b"]),
        ([1, 2], "ba", ["x0 <= 1.5: b", "x0 > 1.5: a"]),
    ],
)
def test_fitted_trees(x, y, expected):
    text = export_text(DecisionTreeClassifier().fit(np.c_[x], list(y)))
    assert [line[5:].partition(" (")[0] for line in text.splitlines()[1:3]] == expected


def test_depth_1500():
    lines = export_text(build_model(chain(1500))).splitlines()
    assert lines[3000] == "|   " * 1499 + "|--- x > 1499.5: no (yes 0%; 0 of 1 row)"


@given(models())
def test_any_model_gives_a_printable_line_for_each_branch(model):
    lines = export_text(model, show_surrogates=True, show_weights=True).split("\n")
    assert all(line == printable(line) for line in lines)
    assert sum(line.lstrip("| ").startswith("--- ") for line in lines) == model.trees[0].n_nodes - 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"feature_names": ["a"]}, "feature_names has 1 name, but needs 2"),
        ({"feature_names": "ab"}, "must be a list"),
        ({"class_names": {"setsoa": "s"}}, "Did you mean 'setosa'"),
        ({"max_depth": -1}, "max_depth"),
        ({"max_leaves": 0}, "max_leaves"),
        ({"spacing": 0}, "spacing"),
        ({"spacing": None}, "spacing"),
        ({"decimals": 1.5}, "decimals"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(HornbeamError, match=cause):
        export_text(IRIS, **options)


def test_node_numbers_are_those_of_apply():
    X = {"x": [1, 2, 3]}
    model = DecisionTreeClassifier().fit(X, list("abc"))
    text = export_text(model, node_ids=True)
    assert text.startswith("[0] all rows (3 rows)\n")
    for node, label in zip(model.apply(X), "abc", strict=True):
        assert re.search(rf"--- \[{node}\] .*: {label} ", text)
