from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import DecisionTreeClassifier, export_svg
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import HornbeamError
from hornbeam.model.tree import SHARES, STOP
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.diagram import diagram_of
from hornbeam.views.pictures.layout import centres
from hornbeam.views.pictures.lettering import bare, text_width, wrapped
from hornbeam.views.pictures.options import Options
from hornbeam.views.pictures.scene import scene_of
from hornbeam.views.wording import spelled
from tests.random_trees import AWKWARD_TEXT, DAY, build_model, chain, leaf, mean_leaf, models, split

SVG = "{http://www.w3.org/2000/svg}"
TWO_TESTS = build_model(split(0, 2.5, leaf(50, 0), split(1, 1.75, leaf(5, 45), leaf(40, 10))), columns=["a", "b"])


def cards(model, **options):
    """The lines of text of each node: the answer that leads to it, and then its own."""
    root = ElementTree.fromstring(export_svg(model, **options))
    groups = (group for group in root.iter(f"{SVG}g") if "data-node" in group.attrib)
    return {int(group.get("data-node")): [text.text for text in group.iter(f"{SVG}text")] for group in groups}


def all_text(model, **options):
    return " ".join(text.text for text in ElementTree.fromstring(export_svg(model, **options)).iter(f"{SVG}text"))


def lit(model, row, **options):
    return {card.node for card in diagram_of(model, Options(row=row, **options)).cards if card.lit}


def test_questions_are_in_nodes_and_answers_on_edges():
    assert cards(TWO_TESTS) == {
        0: ["a", "yes 36.7%", "55 of 150 rows"],
        1: ["≤ 2.5", "yes 0%", "0 of 50 rows", "predicts no"],
        2: ["> 2.5", "b", "yes 55%", "55 of 100 rows"],
        3: ["≤ 1.75", "yes 90%", "45 of 50 rows", "predicts yes"],
        4: ["> 1.75", "yes 20%", "10 of 50 rows", "predicts no"],
    }
    assert "Predicted probability that y is yes: 0% 90%" in all_text(TWO_TESTS)


def test_more_classes_show_the_answer_or_one_class_against_the_rest():
    model = build_model(split(0, 1.0, leaf(8, 2, 0), leaf(0, 1, 4)), classes=list("abc"))
    assert cards(model) == {
        0: ["x", "15 rows"],
        1: ["≤ 1", "a", "80%", "8 of 10 rows"],
        2: ["> 1", "c", "80%", "4 of 5 rows"],
    }
    assert "y: a b c" in all_text(model)
    assert cards(model, positive="b")[2] == ["> 1", "b 20%", "1 of 5 rows", "predicts c"]


def test_every_node_is_shaded_by_the_events_probability_whichever_class_that_is():
    def fills(*leaves, **options):
        return [card.fill for card in diagram_of(build_model(split(0, 1.0, *leaves), **options), Options()).cards]

    root, low, high = fills(leaf(98, 2), leaf(70, 30))
    assert low > root > high == colours.event_shade(1)
    assert fills(leaf(2, 98), leaf(30, 70), classes=["bad", "good"]) == [root, low, high]


def test_edge_width_grows_with_rows():
    paths = ElementTree.fromstring(export_svg(TWO_TESTS)).iter(f"{SVG}path")
    widths = {int(path.get("data-edge")): float(path.get("stroke-width")) for path in paths}
    assert widths[2] > widths[1] == widths[3] == widths[4]


def test_a_small_threshold_is_exact_at_any_precision():
    model = DecisionTreeClassifier().fit([[0.001], [0.003]], [0, 1])
    assert cards(model, precision=1)[1][0] == "≤ 0.002"


def test_the_way_of_missing_values_is_shown():
    model = DecisionTreeClassifier().fit([[1], [2], [8], [9], [np.nan]], [0, 0, 1, 1, 0])
    assert cards(model)[1][:3] == ["≤ 5", "or missing", "P(1) = 0%"]
    model = DecisionTreeClassifier().fit([[5], [5], [np.nan], [np.nan]], [0, 0, 1, 1])
    assert [cards(model)[node][:2] for node in (1, 2)] == [
        ["is not missing", "P(1) = 0%"],
        ["is missing", "P(1) = 100%"],
    ]
    assert "a missing value takes the branch with the most rows" in all_text(TWO_TESTS)


@pytest.mark.parametrize(
    ("rules", "remark"),
    [
        ({"missing": SHARES}, "missing: all branches"),
        ({"missing": STOP}, "missing: answer here"),
        ({"surrogates": [(1, 0.5, False)]}, "missing: ask z"),
    ],
)
def test_a_way_that_is_no_branch_is_in_the_node(rules, remark):
    model = build_model(split(0, 1.0, leaf(3, 0), leaf(0, 2), seen=True, **rules), columns=["x", "z"])
    assert cards(model)[0][-1] == remark


def test_a_branch_that_lists_no_level_is_for_missing_values():
    column = Column("kind", Kind.CATEGORY, ("ash", "elm"))
    model = build_model(split(0, {0: 0, 1: 0}, leaf(3, 0), leaf(0, 2), missing=1, seen=True), columns=[column])
    assert [cards(model)[node][:2] for node in (1, 2)] == [["ash, elm", "yes 0%"], ["is missing", "yes 100%"]]


@pytest.mark.parametrize("labels", [["yes", "no"], ["no", "yes"]])
def test_labels_stay_with_their_leaves(labels):
    shown = cards(DecisionTreeClassifier().fit([[0], [1]], labels))
    assert [shown[1][-1], shown[2][-1]] == [f"predicts {label}" for label in labels]


def test_dates_are_dates():
    model = build_model(split(0, 19_782.5 * DAY, leaf(3, 0), leaf(0, 2)), columns=[Column("day", Kind.DATE)])
    assert cards(model)[1][0] == "≤ 2024-02-29"


@pytest.mark.parametrize("name", AWKWARD_TEXT[:9])
def test_names_levels_and_labels_are_literal(name):
    column = Column(name, Kind.CATEGORY, (name, "z"))
    model = build_model(split(0, {0: 0, 1: 1}, leaf(3, 0), leaf(0, 2)), columns=[column], classes=[name, "z"], event=0)
    shown = cards(model)
    assert [shown[0][0], shown[1][0], shown[1][-1]] == [name, name, f"predicts {name}"]
    assert shown[1][1] in (f"{name} 100%", f"P({name}) = 100%")


def test_different_names_never_look_alike():
    assert len({bare(spelled(name)) for name in AWKWARD_TEXT}) == len(AWKWARD_TEXT)


def test_characters_that_xml_forbids_are_spelled():
    assert "a\\uffff" in all_text(TWO_TESTS, feature_names=["a\uffff", "b\x00"], title="\x07")


def test_regression_leaves_share_one_scale():
    model = build_model(split(0, 1.0, mean_leaf(10_000, 5, 4e6), mean_leaf(30_000, 5, 1e6)), classes=None)
    assert cards(model)[1][1:] == ["10,000", "± 2,000", "5 rows"]
    _, low, high = diagram_of(model, Options()).cards
    spreads = [card.bar[1].stop - card.bar[1].start for card in (low, high)]
    assert spreads[0] == pytest.approx(2 * spreads[1])
    assert high.mark - low.mark == pytest.approx(5 * spreads[0])


def test_no_two_classes_share_a_colour():
    given_colours = colours.class_colours([0.01] * 11 + [0.1] * 8)
    assert len(set(given_colours.values())) == len(given_colours) == 9
    assert set(range(11, 19)) <= set(given_colours)


def test_a_large_tree_is_folded_and_can_be_drawn_whole():
    model = build_model(chain(1500))
    assert len(cards(model)) == 31
    assert "1,486 of 1,501 leaves are folded" in all_text(model)
    assert len(cards(model, max_leaves=None)) == 3001
    assert len(cards(model, max_depth=40)) == 81


def test_folding_keeps_the_tests_that_matter():
    dull, telling = split(0, 0.0, leaf(500, 1), leaf(500, 2)), split(0, 2.0, leaf(20, 0), leaf(0, 20))
    assert set(cards(build_model(split(0, 1.0, dull, telling)), max_leaves=3)) == {0, 1, 2, 5, 6}


def test_a_subtree():
    assert set(cards(TWO_TESTS, node=2)) == {2, 3, 4}
    assert "last test was a > 2.5" in all_text(TWO_TESTS, node=2)


def test_the_lightest_of_very_many_branches_share_a_card():
    column = Column("city", Kind.CATEGORY, tuple(f"c{at:03}" for at in range(300)))
    model = build_model(
        split(0, {at: at for at in range(300)}, *(leaf(at + 1, 0) for at in range(300))), columns=[column]
    )
    assert set(cards(model)) == {0, *range(286, 301)}
    assert "285 more branches" in all_text(model)
    assert lit(model, ["c000"]) == {0, 1}


def test_a_long_list_of_levels_moves_to_a_note():
    column = Column("city", Kind.CATEGORY, tuple(f"city{at:02}" for at in range(80)))
    model = build_model(split(0, {at: at % 2 for at in range(80)}, leaf(3, 0), leaf(0, 9)), columns=[column])
    assert cards(model)[2][0] == "any other"
    assert f"List 1: {', '.join(column.levels[::2])}" in all_text(model)


@pytest.mark.parametrize(
    "row",
    [
        {"b": 9, "a": 3},
        [3, 9],
        [[3, 9]],
        np.array([3.0, 9.0]),
        pd.Series({"b": 9, "a": 3}),
        pl.DataFrame({"b": [9], "a": [3]}),
    ],
)
def test_a_row_lights_its_path_even_through_folds(row):
    assert lit(TWO_TESTS, row) == lit(TWO_TESTS, row, max_depth=1) == {0, 2, 4}


def test_a_row_that_is_shared_out_lights_every_branch_that_it_takes():
    model = build_model(split(0, 1.0, leaf(3, 0), split(1, 1.0, leaf(0, 2), leaf(1, 0)), missing=SHARES), columns="ab")
    assert lit(model, [None, 0]) == {0, 1, 2, 3}


def test_scikit_learns_arguments():
    options = {"impurity": True, "node_ids": True, "proportion": True, "precision": 2, "label": "root"}
    shown = cards(
        DecisionTreeClassifier().fit([[0], [1], [2]], [0, 1, 1]), feature_names=["x"], class_names=["A", "B"], **options
    )
    assert shown[0] == ["x", "B 66.67%", "100.00% of rows", "gini 0.44", "node 0"]
    assert shown[2] == ["> 0.5", "B 100.00%", "66.67%", "predicts B", "0.00", "#2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_leafs": 3}, "Did you mean 'max_leaves'"),
        ({"max_leaves": 0}, "at least 1"),
        ({"max_depth": -1}, "at least 0"),
        ({"node": 5}, "from 0 to 4"),
        ({"tree": 1}, "from 0 to 0"),
        ({"label": "some"}, "'all', 'root' or 'none'"),
        ({"row": [[1, 2], [3, 4]]}, "one row, not 2"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(HornbeamError, match=message):
        export_svg(TWO_TESTS, **options)


def test_a_fitted_tree_shows_itself_in_a_notebook():
    tree = DecisionTreeClassifier()
    assert "image/svg+xml" not in tree._repr_mimebundle_()
    bundle = tree.fit([[0], [1]], [0, 1])._repr_mimebundle_()
    assert bundle["image/svg+xml"] == export_svg(tree)
    assert bundle["image/svg+xml"] in bundle["text/html"]


@given(st.text("aW树_ ，", max_size=200))
def test_wrapping_keeps_every_letter_within_the_width(text):
    lines = wrapped(text, 13, 100)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(text_width(line, 13) <= 100 + 1e-9 for line in lines)


@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(1, 200)), max_size=60))
def test_the_layout_keeps_its_gaps_and_centres_parents(drawn):
    parents = [-1, *(choice % (at + 1) for at, (choice, _) in enumerate(drawn))]
    breadths = [50, *(breadth for _, breadth in drawn)]
    places = centres(parents, breadths, 10)
    level = [0]
    while level:
        for one, other in pairwise(level):
            assert places[other] - places[one] >= (breadths[one] + breadths[other]) / 2 + 10 - 1e-6
        families = {node: [child for child, parent in enumerate(parents) if parent == node] for node in level}
        for node, family in families.items():
            assert not family or places[node] == pytest.approx((places[family[0]] + places[family[-1]]) / 2)
        level = [child for family in families.values() for child in family]


@given(models(), st.booleans(), st.sampled_from([None, 3]), st.sampled_from([1, 40]))
def test_nothing_overlaps_or_leaves_the_picture(model, rotate, max_leaves, repeats):
    names = [name * repeats for name in model.schema.names]
    options = {"rotate": rotate, "max_leaves": max_leaves, "feature_names": names, "title": names[0]}
    ElementTree.fromstring(export_svg(model, **options))
    scene = scene_of(diagram_of(model, Options(**options)))
    texts = []
    for text in scene.texts():
        width = text_width(text.line.text, text.line.size)
        left = text.x - width / 2 * text.centred
        texts.append((left, text.y - text.line.size, left + width, text.y + text.line.size / 4))
    bodies = [group.boxes[2 * group.card.folded] for group in scene.groups if group.card]
    boxes = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in bodies]

    def overlap(a, b):
        return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

    def inside(a, b):
        return b[0] <= a[0] and b[1] <= a[1] and a[2] <= b[2] and a[3] <= b[3]

    assert all(inside(thing, (0, 0, scene.width, scene.height)) for thing in texts + boxes)
    assert not any(overlap(*pair) for things in (texts, boxes) for pair in combinations(things, 2))
    assert all(inside(text, box) or not overlap(text, box) for text in texts for box in boxes)
