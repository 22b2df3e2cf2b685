"""The report in headless Chromium, which loads only the files that these tests write."""

import itertools
import json
import shutil
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

import hornbeam as hb
from hornbeam.data.reading.dates import MICROSECOND, to_datetime, wall_clock_to_utc
from hornbeam.data.schema import Column, Kind
from hornbeam.views.pictures.selection import nodes_reached
from tests.random_trees import AWKWARD_TEXT, DAY, build_model, chain, leaf, models, split

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

# Each row is its fields' values by column position. A list in place of a value picks the option with that text.
ENTER_ROWS = """rows => rows.map(row => {
    const form = document.getElementById("fields");
    for (const control of form.elements) {
        const value = row[control.name];
        control.value = Array.isArray(value) ? [...control.options].find(o => o.text === value[0]).value : value;
    }
    form.dispatchEvent(new Event("input"));
    const answer = document.getElementById("answer");
    const lit = [...document.querySelectorAll("[data-node].lit")].map(card => Number(card.dataset.node));
    return {...answer.dataset, text: answer.firstChild.textContent, lit};
})"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Writes a report and opens it. No page may raise an error or ask for anything but itself."""
    from playwright.sync_api import sync_playwright

    folder, numbers, complaints = tmp_path_factory.mktemp("reports"), itertools.count(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        page = browser.new_context(offline=True, viewport={"width": 1360, "height": 900}).new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(folder.as_uri()) or complaints.append(request.url))

        def open_report(model, X=None, y=None, **options):
            path = folder / f"{next(numbers)}.html"
            hb.write_report(model, X, y, path, **options)
            page.goto(path.as_uri())
            page.wait_for_selector("#answer strong")
            assert not complaints
            return page

        yield open_report
        browser.close()
    assert not complaints


def mixed_table(n_rows, seed, kinds=("ash", "elm", "O'Neil", "</script>", "树")):
    random = np.random.default_rng(seed)

    def with_gaps(values):
        return [None if random.random() < 0.15 else value for value in values]

    size, kind, days = random.integers(0, 40, n_rows) / 4, random.choice(kinds, n_rows), random.integers(0, 90, n_rows)
    grade, flag = random.integers(0, 3, n_rows), random.random(n_rows) < 0.5
    table = {
        "size": with_gaps(size.tolist()),
        "near size": with_gaps((size + random.normal(size=n_rows)).tolist()),
        "kind": with_gaps(kind.tolist()),
        "day": with_gaps([date(2024, 1, 1) + timedelta(int(day)) for day in days]),
        "grade": pl.Series(
            with_gaps([("low", "mid", "high")[g] for g in grade]), dtype=pl.Enum(["low", "mid", "high"])
        ),
        "flag": with_gaps(flag.tolist()),
    }
    return pl.DataFrame(table), size / 3 + 2 * (kind == "elm") + days / 30 + grade + flag + random.normal(size=n_rows)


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
    new, _ = mixed_table(150, 1, kinds=("ash", "elm", "</script>", "树", "yew"))
    new = new.with_columns(pl.col("size") + pl.int_range(pl.len()) % 2 / 8)  # Half of them lie on thresholds.
    answers = page.evaluate(ENTER_ROWS, [[as_entered(*cell) for cell in row.items()] for row in new.to_dicts()])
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


@settings(max_examples=30)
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
    answers = opened(model).evaluate(ENTER_ROWS, [[text for text, _ in row] for row in rows])
    columns = np.array([[value for _, value in row] for row in rows], float).T
    values = model.predictor.values(columns)
    assert [json.loads(answer["values"]) for answer in answers] == values.tolist()
    if model.classes is not None:
        assert [int(answer["choice"]) for answer in answers] == model.decide(values).tolist()
    for at, answer in enumerate(answers):
        assert set(answer["lit"]) == nodes_reached(replace(model, trees=model.trees[:1]), columns[:, at : at + 1])


@pytest.mark.parametrize("zone", ["America/New_York", "+08:00", "UTC"])
def test_times_are_read_in_the_columns_zone_even_when_its_clocks_change(opened, zone):
    instants = [datetime(2024, *day, hour, 15, tzinfo=UTC) for day in ((3, 10), (11, 3)) for hour in range(10)]
    node = leaf(1, len(instants))
    for at, instant in reversed(list(enumerate(instants))):
        node = split(0, instant.timestamp() * 1e6, leaf(1, at), node)
    model = build_model(node, columns=[Column("t", Kind.DATE, zone=zone, has_time=True)])
    clocks = [datetime(2024, *day, hour, 30) for day in ((3, 10), (11, 3)) for hour in range(14)]
    answers = opened(model).evaluate(ENTER_ROWS, [[clock.isoformat()] for clock in clocks])
    expected = model.predictor.values(model.encode({"t": clocks}))
    assert [json.loads(answer["values"]) for answer in answers] == expected.tolist()


def test_typing_in_a_very_deep_tree_shows_the_whole_path(opened):
    page = opened(build_model(chain(1500)))
    page.get_by_label("x", exact=True).fill("1499")
    assert page.inner_text("#answer strong") == "yes"
    assert page.locator("#path li").count() == 1501
    assert "not drawn" in page.inner_text("#tree")


def test_half_a_number_gets_no_answer(opened):
    page = opened(build_model(chain(2)))
    page.get_by_label("x", exact=True).press_sequentially("1e")
    assert page.inner_text("#answer") == "x cannot be read yet."


def test_folding_opening_and_zooming(opened):
    page = opened(build_model(chain(30)))

    def visible():
        return {int(card.get_attribute("data-node")) for card in page.locator("[data-node]:visible").all()}

    assert visible() == set(range(23))
    page.click("[data-node='2']:visible .toggle")
    assert visible() == {0, 1, 2}
    page.click("[data-node='2']:visible .toggle")
    page.click("[data-node='22']:visible .toggle")
    assert min(visible()) == 22
    assert page.inner_text("#node h2").startswith("Node 22 · 20 rows")
    page.get_by_role("button", name="whole tree").click()
    width = page.locator("#viewer svg:visible").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#viewer svg:visible").bounding_box()["width"] == pytest.approx(1.25 * width, abs=1)


def test_a_node_shows_its_distribution_and_rival_splits(opened):
    X = pl.DataFrame({"good": [1, 2, 3, 4, 5, 6], "fair": [1, 2, 4, 3, 5, 6]})
    y = ["a"] * 3 + ["b"] * 3
    page = opened(hb.DecisionTreeClassifier().fit(X, y), X, y)
    rivals = [row.split() for row in page.locator(".rivals tr").all_inner_texts()]
    assert rivals == [["good", "<=", "3.5", "0.5"], ["fair", "<=", "2.5", "0.25"]]
    page.click("[data-node='2']")
    assert page.locator("#node tr").inner_text().split() == ["b", "3", "(100%)"]


def test_the_slider_counts_as_scikit_learn_does(opened):
    (X, y), (new, truth) = mixed_table(400, 0), mixed_table(300, 1)
    truth, weights = truth > 6, np.arange(300) % 3 + 1
    forest = hb.RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y > 6)
    page = opened(forest, new, truth, held_out=True, sample_weight=weights)
    scores = forest.predict_proba(new)[:, 1]
    for step in (0, 30, 50, 100):
        page.fill("#threshold", str(step))
        tn, fp, fn, tp = reference.confusion_matrix(truth, scores >= step / 100, sample_weight=weights).ravel()
        assert page.locator("#outcomes td").all_inner_texts()[3:] == [f"{count:.0f}" for count in (tp, fp, fn, tn)]
    captions = " ".join(page.locator("#curves figcaption:visible").all_inner_texts())
    for score in (reference.roc_auc_score, reference.average_precision_score):
        assert f"{score(truth, scores, sample_weight=weights):.4f}" in captions
    page.select_option("#curve-class", "false")
    assert page.locator("#curves figure:visible").first.get_attribute("data-curve") == "1"


@pytest.mark.parametrize(
    "name", [*AWKWARD_TEXT[:9], "<!--<script>", "<img src=x onerror=console.log(1)>", "{{ 7 * 7 }}"]
)
def test_names_levels_and_labels_stay_text(opened, name):
    X, y = {name: [name, "~"] * 3}, pl.Series(name, [name, "~"] * 3)
    page = opened(hb.DecisionTreeClassifier().fit(X, y), X, y)
    page.select_option("#fields select", label=name)
    assert page.title() == f"Decision tree for {name}"
    for selector in ("#answer strong", "#fields span", ".rivals th", ".importances th"):
        assert page.inner_text(selector) == name
    for selector in ("#matrix th", "#by-class th", "#curve-class option"):
        assert name in page.locator(selector).all_text_contents()


@pytest.mark.parametrize("font", ["inherit", "DejaVu Sans"])
def test_real_fonts_stay_inside_the_cards(opened, font):
    names = ["WM@%" * 30, "申请人过去五年是否有不良信用记录" * 3, "Жёсткость шаров ЩЮШ щюжш"]
    root = split(0, 1.0, split(1, 1.0, leaf(1, 0), leaf(0, 1)), split(2, 1.0, leaf(1, 0), leaf(0, 10**9)))
    spilt = opened(build_model(root, columns=names, classes=names[:2])).evaluate(
        """font => [...document.querySelectorAll("[data-node] > text")].filter(text => {
            text.style.fontFamily = font;
            const [own, card] = [text, text.parentNode.querySelector(".body")].map(part => part.getBBox());
            return own.y > card.y - 5 && (own.x < card.x || own.x + own.width > card.x + card.width);
        }).map(text => text.textContent)""",
        font,
    )
    assert spilt == []
