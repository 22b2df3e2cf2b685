"""The form reads a row and answers it as `predict` does."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.data.reading.dates import MICROSECOND, to_datetime, wall_clock_to_utc
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import InputError
from hornbeam.model.tree import STOP
from hornbeam.model.view import TreeView
from hornbeam.views.pictures.content.selection import nodes_reached
from tests.random_trees import DAY, build_model, chain, leaf, mean_leaf, models, split
from tests.report.tables import cities, mixed_table

pytestmark = pytest.mark.slow_program

# Each row is its fields' values by column position. A list in place of a value picks the option with that text.
ENTER_ROWS = """rows => rows.map(row => {
    const form = document.getElementById("fields");
    for (const control of form.elements) {
        const value = row[control.name];
        control.value = Array.isArray(value) ? [...control.options].find(o => o.text === value[0]).value : value;
    }
    form.dispatchEvent(new Event("input"));
    const answer = document.getElementById("answer");
    const message = form.querySelector(".message")?.textContent;
    const lit = [...document.querySelectorAll("[data-node].lit")].map(card => Number(card.dataset.node));
    const shown = [...document.querySelectorAll("[data-node]")].map(card => Number(card.dataset.node));
    return {...answer.dataset, text: answer.querySelector("strong")?.textContent ?? null, message, lit, shown};
})"""


def as_entered(name, value):
    if value is None:
        return ""
    if name in ("kind", "grade", "flag"):
        return [{"yew": "(any other)", True: "true", False: "false"}.get(value, value)]
    return str(value)


ESTIMATORS = [
    hb.DecisionTreeClassifier(),
    hb.DecisionTreeClassifier(missing="surrogate", min_samples_leaf=3),
    hb.DecisionTreeClassifier(max_depth=4, cost_matrix=[[0, 1, 1], [1, 0, 1], [6, 6, 0]]),
    hb.DecisionTreeRegressor(missing="surrogate", prune="cv"),
    hb.ID3Classifier(),
    hb.C45Classifier(),
    hb.RandomForestClassifier(n_estimators=12, random_state=0),
    hb.RandomForestRegressor(n_estimators=12, random_state=0),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_form_answers_as_predict_does(opened, estimator):
    X, y = mixed_table(400, 0)
    classifies = hasattr(estimator, "predict_proba")
    y = np.array(["a", "b", "c"])[np.digitize(y, [4, 6])] if classifies else y
    page = opened(estimator.fit(X, y), X, y)
    new, _ = mixed_table(30, 1, kinds=("ash", "elm", "</script>", "树", "yew"))
    new = new.with_columns(pl.col("size") + pl.int_range(pl.len()) % 2 / 8)  # Half of them lie on thresholds.
    answers = page.run(ENTER_ROWS, [[as_entered(*cell) for cell in row.items()] for row in new.to_dicts()])
    values = [json.loads(answer["values"]) for answer in answers]
    if classifies:
        assert [answer["text"] for answer in answers] == estimator.predict(new).tolist()
        assert values == estimator.predict_proba(new).tolist()
    else:
        assert [value for (value,) in values] == estimator.predict(new).tolist()


def drawn_cell(draw, column, thresholds):
    """What is typed into a column's field, and what the model reads it as."""
    if column.kind is Kind.IDENTIFIER or draw(st.integers(0, 3)) == 3:
        return "", np.nan
    near = draw(st.sampled_from(thresholds or [0.0]))
    if column.kind is Kind.NUMBER:
        value = draw(st.sampled_from([near, float(np.nextafter(near, 0)), near / 2 + 1]))
        return repr(value), value
    if column.kind is Kind.DATE:
        step = 1000 if column.has_time else DAY
        clock = to_datetime(near + draw(st.integers(-1, 1)) * step, column.zone).replace(tzinfo=None)
        since = (clock - datetime(1970, 1, 1)) // MICROSECOND // step * step
        text = to_datetime(since, None).isoformat(timespec="milliseconds")[: None if column.has_time else 10]
        return text, wall_clock_to_utc(np.array([since]), column.zone)[0] if column.zone else since
    n_codes = 2 if column.kind is Kind.BOOLEAN else len(column.levels) + (column.kind is Kind.CATEGORY)
    code = draw(st.integers(0, n_codes - 1))
    return str(code), code


@settings(max_examples=12)
@given(models(), st.data())
def test_the_form_follows_every_rule_that_a_model_can_have(opened, model, data):
    tests = [tree.tests for tree in model.trees] + [tree.surrogates.tests for tree in model.trees if tree.surrogates]
    thresholds = [
        [t for test in tests for t in test.threshold[test.column == at].tolist() if np.isfinite(t)]
        for at in range(len(model.schema.columns))
    ]
    rows = [
        [drawn_cell(data.draw, *pair) for pair in zip(model.schema.columns, thresholds, strict=True)] for _ in range(8)
    ]
    answers = opened(model).run(ENTER_ROWS, [[text for text, _ in row] for row in rows])
    columns = np.array([[value for _, value in row] for row in rows], float).T
    values = model.predictor.values(columns)
    assert [json.loads(answer["values"]) for answer in answers] == values.tolist()
    if model.classes is not None:
        assert [int(answer["choice"]) for answer in answers] == model.decide(values).tolist()
    for at, answer in enumerate(answers):
        reached = nodes_reached(replace(model, trees=model.trees[:1]), columns[:, at : at + 1])
        assert set(answer["lit"]) == reached & set(answer["shown"]) != set()


@pytest.mark.parametrize("zone", ["America/New_York", "+08:00", "UTC"])
def test_times_are_read_in_the_columns_zone_even_when_its_clocks_change(opened, zone):
    instants = [datetime(2024, *day, hour, 15, tzinfo=UTC) for day in ((3, 10), (11, 3)) for hour in range(10)]
    node = leaf(1, len(instants))
    for at, instant in reversed(list(enumerate(instants))):
        node = split(0, instant.timestamp() * 1e6, leaf(1, at), node)
    model = build_model(node, columns=[Column("t", Kind.DATE, zone=zone, has_time=True)])
    clocks = [datetime(2024, *day, hour, 30) for day in ((3, 10), (11, 3)) for hour in range(14)]
    answers = opened(model).run(ENTER_ROWS, [[clock.isoformat()] for clock in clocks])
    expected = model.predictor.values(model.encode({"t": clocks}))
    assert [json.loads(answer["values"]) for answer in answers] == expected.tolist()


@pytest.mark.parametrize("costs", [None, [[0, 1, 1], [1, 0, 1], [6, 6, 0]]])
def test_the_form_obeys_the_cutoff(opened, costs):
    X, y = mixed_table(400, 0)
    tree = hb.DecisionTreeClassifier(min_samples_leaf=25, cost_matrix=costs)
    tree.fit(X, np.array(["a", "b", "c"])[np.digitize(y, [4, 6])])
    decided, new = hb.with_cutoff(tree, 0.2, "a"), X.head(40)
    assert (decided.predict(new) != tree.predict(new)).any()
    rows = [[as_entered(*cell) for cell in row.items()] for row in new.to_dicts()]
    answers = opened(decided, positive="b").run(ENTER_ROWS, rows)
    assert [answer["text"] for answer in answers] == decided.predict(new).tolist()


TYPED = [
    *(
        "abc",
        "3 or 4",
        "250,50",
        "10%",
        "1.1 %",
        "0:10:00",
        "2:30",
        "2023-05-17",
        "1e",
        "-",
        "12",
        "-.5",
        "1e3",
        "１２",
    ),
    *("1,234", "1.234", "1,234.5", "1.234,5", "1,234,567", "1 2", "0x10", "1e999", "-999", "0.25", "2023-02-30"),
    *("2023/5/7", "2023年5月17日", "5/7/2023", "2023-05-17 08:30", "2023-05-17 08:30:01.000001+08:00", "0:00:01.1"),
    *("2023-05-17T00:30:00Z", "2023-05-17 25:00", "20230517", "0000-01-01", "１２"),
]


@pytest.mark.parametrize(
    ("column", "needed"),
    [
        (Column("x", Kind.NUMBER, missing=("-999",)), {"12", "-.5", "1e3", "１２", "1.234", "1,234.5", "-999"}),
        (Column("x", Kind.NUMBER, spelling="."), {"1,234", "1.234"}),
        (Column("x", Kind.NUMBER, spelling=","), {"250,50", "1.234,5", "0.25"}),
        (Column("x", Kind.NUMBER, is_percent=True), {"10%", "1.1 %", "0.25"}),
        (Column("x", Kind.NUMBER, is_duration=True), {"0:10:00", "2:30"}),
        (Column("x", Kind.DATE, spelling="dmy"), {"2023-05-17", "2023/5/7", "2023年5月17日", "5/7/2023"}),
        (Column("x", Kind.DATE, zone="Etc/GMT-8", has_time=True), {"2023-05-17 08:30:01.000001+08:00", "2023-05-17"}),
    ],
    ids=["plain", "point", "comma", "percent", "duration", "day", "time"],
)
def test_text_is_read_as_predict_reads_it_or_is_refused_at_the_field(opened, column, needed):
    schema_only, read = build_model(split(0, 0.0, leaf(1, 0), leaf(0, 1)), columns=[column]), {}
    for text in TYPED:
        with suppress(InputError):
            read[text] = float(schema_only.encode({"x": [text]})[0][0])
    # Each value that is read gets a leaf of its own, which its neighbouring floats do not reach.
    node = mean_leaf(0, 1)
    values = {value for value in read.values() if np.isfinite(value)}
    for at, bound in enumerate(sorted({*values, *(np.nextafter(value, -np.inf) for value in values)}, reverse=True)):
        node = split(0, bound, mean_leaf(at + 1, 1), node, missing=STOP)
    model = build_model(node, columns=[column], classes=None)
    page, answered = opened(model), set()
    for text, answer in zip(TYPED, page.run(ENTER_ROWS, [[text] for text in TYPED]), strict=True):
        assert (answer["text"] is None) == answer["message"].startswith("Write"), text
        if answer["text"] is not None:
            assert json.loads(answer["values"]) == model.predictor.values(np.array([[read[text]]]))[0].tolist(), text
            answered.add(text)
    assert needed <= answered


def test_keys_that_make_no_number_get_a_message_and_no_answer(opened):
    page = opened(build_model(chain(2)))
    page.type("#fields input", "3 or 4")
    assert page.text("#fields .message") == "Write a number such as 1234.5."
    assert page.text("#answer") == "There is no answer until every field can be read."
    assert page.texts("#path li") == page.texts(".lit") == []


def test_the_trees_own_dates_can_be_typed(opened):
    column = Column("t", Kind.DATE, zone="America/New_York", has_time=True)
    model = build_model(split(0, 1_700_000_000_123_456.0, leaf(1, 0), leaf(0, 1)), columns=[column])
    page = opened(model)
    bound = page.texts(".edge")[1].removeprefix("≤ ")
    answers = page.run(ENTER_ROWS, [[bound], [bound.replace("456", "457")]])
    assert [answer["text"] for answer in answers] == ["no", "yes"]


def test_the_tree_follows_the_row_to_the_end_of_a_very_deep_path(opened):
    page = opened(build_model(chain(1500)))
    page.set("#fields input", "1499")
    assert page.text("#answer strong") == "yes"
    assert len(page.texts("#path li")) == 1501
    assert page.each("#viewer .lit[data-node]", "it.dataset.node")[-1] == "2999"


def test_a_shortened_list_of_levels_shows_the_rows_level_and_opens(opened):
    X, y = cities()
    tree = hb.DecisionTreeClassifier(max_depth=1).fit(X, y)
    page, levels = opened(tree, X, y), TreeView(tree.model_).node(0).conditions[0].levels
    page.run(ENTER_ROWS, [[[levels[-1]]]])
    assert page.texts("#path b") == page.texts("#viewer .edge b") == [levels[-1]]
    assert levels[-2] not in page.text("#path")
    page.click("#path .more")
    assert all(level in page.text("#path") for level in levels)


@pytest.mark.parametrize("kind", [hb.RandomForestClassifier, hb.RandomForestRegressor])
def test_a_forest_shows_the_shap_values_of_the_row(opened, kind):
    X, y = mixed_table(300, 0)
    classifies = kind is hb.RandomForestClassifier
    forest = kind(n_estimators=5, random_state=0).fit(X, y > 7 if classifies else y)
    page, expected = opened(forest), hb.shap_values(forest, X.head(4))
    for row, own in zip(X.head(4).to_dicts(), expected[:, :, 1] if classifies else expected, strict=True):
        page.run("() => document.querySelector('#contributions').replaceChildren()")
        page.run(ENTER_ROWS, [[as_entered(*cell) for cell in row.items()]])
        page.wait_for("#contributions table")
        assert json.loads(*page.each("#contributions table", "it.dataset.values")) == pytest.approx(own, abs=1e-9)
    assert "average of 5 trees" in page.text("#answer")
    page.click("#trial summary")
    assert re.search(r"\d rows? ·", page.texts("#path li")[-1])
