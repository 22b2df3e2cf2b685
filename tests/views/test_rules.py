import numpy as np
from hypothesis import given

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, export_rules
from hornbeam.data.schema import Column, Kind
from hornbeam.model.conditions import IsMissing, LevelSet
from hornbeam.model.tree import AS_MISSING, SHARES, STOP
from hornbeam.model.view import TreeView
from hornbeam.views.merged_conditions import Rules
from tests.exports.engines import telling_rows
from tests.random_trees import build_model, chain, leaf, models, split

TREES = Column("tree", Kind.CATEGORY, ("ash", "elm", "fir", "oak", "yew"))


def test_conditions_merge_and_say_where_missing_values_go():
    model = DecisionTreeClassifier().fit({"x": [1, 3, 4, 6, 7, 8, None]}, list("abbccca"))
    assert export_rules(model) == (
        "IF (x <= 2 or missing) THEN a (confidence 100%; 2 of 2 rows; support 28.6%; node 3)\n"
        "IF 2 < x <= 5 THEN b (confidence 100%; 2 of 2 rows; support 28.6%; node 4)\n"
        "IF x > 5 THEN c (confidence 100%; 3 of 3 rows; support 42.9%; node 2)\n"
    )


def test_a_number_and_a_lone_leaf():
    model = DecisionTreeRegressor().fit({"x": [1, 1]}, [1, 3])
    assert export_rules(model).splitlines()[0] == "IF true THEN 2 (sd 1, 2 rows; support 100%; node 0)"


def premises(model, **options):
    return [line.partition(" THEN")[0] for line in export_rules(model, **options).splitlines()]


def test_level_sets_intersect():
    inner = split(0, {1: 0, 2: 1, 3: 1, 4: 0}, leaf(1, 0), leaf(0, 1), missing=0, unlisted=1, seen=True)
    root = split(0, {0: 0, 1: 1, 2: 1, 3: 1, 4: 1}, leaf(1, 0), inner, missing=1, unlisted=1)
    assert premises(build_model(root, columns=[TREES]), feature_names=["樹"]) == [
        "IF 樹 = ash",
        "IF (樹 in {elm, yew} or missing)",
        "IF 樹 in {fir, oak}",
        "",
        "Where no rule says otherwise, a level that training never saw takes the branch with the most rows "
        "(the last, in a tie).",
    ]
    root = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 1), missing=0, unlisted=1, seen=True)
    assert premises(build_model(root, columns=[TREES])) == ["IF (tree = ash or missing)", "IF tree != ash"]


def test_one_note_covers_the_columns_that_had_no_missing_values():
    inner = split(1, 1.0, leaf(3, 0), leaf(0, 1), surrogates=[(0, 7.0, False)])
    assert premises(build_model(split(0, 2.0, leaf(1, 0), inner, seen=True), columns=["x", "z"])) == [
        "IF x <= 2",
        "IF (x > 2 or missing) AND z <= 1",
        "IF (x > 2 or missing) AND z > 1",
        "",
        "No training row lacked z at a test. There, a missing value follows the test's surrogates, or failing those "
        "takes the branch with the most rows.",
    ]


def test_surrogates():
    inner = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 1), unlisted=AS_MISSING, seen=True, surrogates=[(1, 7.0, False)])
    root = split(1, 2.0, leaf(3, 0), inner, seen=True, surrogates=[(0, {0: 0, 2: 1}, True)])
    assert premises(build_model(root, columns=[TREES, "x"])) == [
        "IF (x <= 2 or missing and S1 = left)",
        "IF (x > 2 or missing and S1 = right) AND (tree = ash or S2 = left)",
        "IF (x > 2 or missing and S1 = right) AND (tree = elm or S2 = right)",
        "",
        "Surrogates, of which the first that applies decides:",
        "  S1, where x is missing: left if tree = fir; right if tree = ash; else left",
        "  S2, where tree is missing or not in {ash, elm}: left if x <= 7; right if x > 7; else left",
    ]


def test_rows_that_meet_no_rule():
    inner = split(1, 1.0, leaf(1, 0), leaf(0, 3), missing=STOP)
    text = export_rules(build_model(split(0, 2.0, leaf(6, 0), inner, missing=STOP), columns=["x", "z"]))
    assert text.endswith(
        "  x > 2: yes (yes 75%; 3 of 4 rows; support 40%; node 2)\n"
        "  true: no (yes 30%; 3 of 10 rows; support 100%; node 0)\n"
    )
    assert "shared among" in export_rules(build_model(split(0, 2.0, leaf(6, 0), leaf(0, 1), missing=SHARES)))


def test_depth_1500_and_forests():
    lines = export_rules(build_model(chain(1500))).splitlines()
    assert lines.index("") == 1501
    assert lines[700].startswith("IF 699.5 < x <= 700.5 THEN no")
    forest = build_model(chain(1), chain(2))
    assert (export_rules(forest).count("IF "), export_rules(forest, tree=1).count("IF ")) == (5, 3)


def meets(condition, code):
    if np.isnan(code):
        return False
    if isinstance(condition, IsMissing):
        return not condition.is_missing
    if isinstance(condition, LevelSet):
        return level_of(condition.column, code) in condition.levels
    return (code > condition.threshold) == condition.is_above


def level_of(column, code):
    return bool(code) if column.kind is Kind.BOOLEAN else (*column.levels, None)[int(code)]


def first_met(node, tests, row):
    met = (way for test in tests for way, condition in enumerate(test) if meets(condition, row[condition.position]))
    return next(met, node.missing)


def holds(view, rule, row):
    for span in rule.spans.values():
        if np.isnan(code := row[span.asked.position]):
            nodes = [(view.node(index), way) for index, way in span.surrogates]
            fits = span.missing and all(first_met(n, [s.conditions for s in n.surrogates], row) == w for n, w in nodes)
        else:
            fits = span.present and all(meets(bound, code) for bound in (span.above, span.at_most) if bound)
            if span.among is not None or span.excluded:
                level = level_of(span.asked.column, code)
                fits &= level not in span.excluded and (span.among is None or level in span.among)
        if not fits:
            return False
    return all(
        first_met(node, [[b.condition for b in node.branches], *(s.conditions for s in node.surrogates)], row) == way
        for node, way in rule.unmerged
    )


@given(models(max_trees=1, max_depth=4))
def test_a_row_meets_the_rules_of_its_own_path_and_no_others(model):
    view, columns = TreeView(model), model.encode(telling_rows(model))
    rules = list(Rules(view))
    for row, end in zip(np.array(list(columns), float).T, model.predictor.ends(columns)[0], strict=True):
        path = [end]
        while path[-1]:
            path.append(view.tree.parent[path[-1]])
        assert [rule.node.index for rule in rules if holds(view, rule, row)] == path[::-1]
    assert sum(line.startswith("IF ") for line in export_rules(model).splitlines()) == view.tree.n_leaves


def test_one_note_covers_unseen_levels_that_go_the_usual_way():
    sex = Column("sex", Kind.CATEGORY, ("f", "m"))
    heavier = split(0, {0: 0, 1: 1}, leaf(1, 0), leaf(0, 3), missing=0, unlisted=1, seen=True)
    assert premises(build_model(heavier, columns=[sex])) == [
        "IF (sex = f or missing)",
        "IF sex = m",
        "",
        "Where no rule says otherwise, a level that training never saw takes the branch with the most rows.",
    ]
    lighter = split(0, {0: 0, 1: 1}, leaf(3, 0), leaf(0, 1), missing=0, unlisted=1, seen=True)
    assert premises(build_model(lighter, columns=[sex])) == ["IF (sex = f or missing)", "IF (sex = m or unseen)"]
