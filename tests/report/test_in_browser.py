"""The page as its readers use it: on screens of three widths, by keyboard, and on paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

import hornbeam as hb
from tests.random_trees import AWKWARD_TEXT, build_model, chain, leaf, split
from tests.report.tables import cities, mixed_table, rare_events

pytestmark = pytest.mark.slow_program

BOX = "it.getBoundingClientRect().toJSON()"
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter(it => it.checkVisibility() && [...it.childNodes].some(part => part.nodeType === 3 && part.data.trim()))
    .map(it => parseFloat(getComputedStyle(it).fontSize) * (it.getCTM ? it.ownerSVGElement.getScreenCTM().a : 1)))"""


def shown(page):
    return page.each("#viewer [data-node]", "Number(it.dataset.node)")


def focused(page):
    return page.run("() => ({...document.activeElement.dataset})")


def is_on_screen(page, selector):
    (box,), (width, height) = page.each(selector, BOX), page.run("() => [innerWidth, innerHeight]")
    return box["left"] >= 0 and box["right"] <= width and 0 <= box["top"] < height - 20


def test_the_first_screen_has_the_verdict_the_warning_and_the_riskiest_segments(opened):
    X, y = rare_events(5000, 0)
    page = opened(hb.DecisionTreeClassifier(max_leaf_nodes=12, min_samples_leaf=100).fit(X, y), X, y, cv=3)
    assert "against 50% by chance" in page.text("#verdict")
    assert "--cutoff" in page.text(".warning")
    assert is_on_screen(page, "#segments tbody tr:nth-child(6)")


def test_a_segment_and_its_leaf_select_each_other(opened):
    X, y = rare_events(3000, 0)
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=60).fit(X, y)
    page, nodes = opened(tree), hb.segments(tree)["node"].tolist()
    hidden = next(node for node in nodes[:12] if node not in shown(page))
    page.click(f"#segments [data-segment='{hidden}'] button")
    assert page.each("#viewer [aria-current=true]", "Number(it.dataset.node)") == [hidden]
    assert is_on_screen(page, f"[data-node='{hidden}']") and is_on_screen(page, "#details h3")
    other = next(node for node in shown(page) if node in nodes and node != hidden)
    page.click(f"[data-node='{other}']")
    assert page.each("#segments [aria-current=true]", "Number(it.dataset.segment)") == [other]
    page.click("#details h3 button")
    assert is_on_screen(page, "#segments [aria-current=true]")


def test_a_segments_list_of_levels_opens(opened):
    X, y = cities()
    page = opened(hb.DecisionTreeClassifier(max_depth=1).fit(X, y))
    assert page.text("#segments li").count("市") == 1 + 4
    page.click("#segments .more")
    assert page.text("#segments li").count("市") == 1 + 30
    assert page.texts("#segments [aria-current=true]") == []


@pytest.mark.parametrize("width", [390, 820, 1280])
@pytest.mark.parametrize("estimator", [hb.DecisionTreeClassifier(max_leaf_nodes=12), hb.C45Classifier()], ids=repr)
def test_a_wide_tree_can_be_read_at_any_width(opened, estimator, width):
    X, y = cities()
    page = opened(estimator.fit(X, y), X, y, width=width)
    assert page.run("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.run(SMALLEST_TEXT) >= 11
    assert all(min(box["width"], box["height"]) >= 23.99 for box in page.each("button, select, input, summary", BOX))
    (viewer,), boxes = page.each("#viewer", BOX), page.each("#viewer .box, #viewer .list .node", BOX)
    assert shown(page)[0] == 0 and len(boxes) >= 3
    for at, box in enumerate(boxes):
        assert viewer["left"] <= box["left"] and box["right"] <= viewer["right"]
        for other in boxes[:at]:
            sides = box["left"] >= other["right"] - 0.5, box["right"] <= other["left"] + 0.5
            assert any((*sides, box["top"] >= other["bottom"] - 0.5, box["bottom"] <= other["top"] + 0.5))
    assert bool(page.texts("#viewer .list")) == (width == 390 or isinstance(estimator, hb.C45Classifier))
    for node in (0, shown(page)[-1]):
        page.click(f"[data-node='{node}']")
        page.run("() => document.querySelector('#viewer [aria-current=true]').scrollIntoView({block: 'center'})")
        assert is_on_screen(page, "#details h3")


@pytest.mark.parametrize("width", [390, 1280])
def test_every_node_can_be_reached_by_opening_nodes(opened, width):
    random = np.random.default_rng(0)
    forest = hb.RandomForestClassifier(n_estimators=2, random_state=0)
    forest.fit(random.normal(size=(350, 3)), random.integers(0, 2, 350))
    # Opens a folded node if it shows one that is not done, and otherwise climbs the trail.
    reached = opened(forest, tree=1, width=width).run(
        """() => {
            const seen = new Set(), done = new Set();
            const each = selector => [...document.querySelectorAll(selector)];
            for (let step = 0; step < 2000; step++) {
                each("[data-node]").forEach(it => seen.add(it.dataset.node));
                const folded = each("[data-toggle][aria-expanded=false]").find(it => !done.has(it.dataset.toggle));
                const open = each("[data-toggle][aria-expanded=true]").at(-1);
                if (folded) folded.click();
                else if (open) done.add(open.dataset.toggle) && open.click();
                else if (done.has("0")) return seen.size;
                else each("#trail .link").at(-2).click();
            }
        }"""
    )
    assert reached == forest.model_.trees[1].n_nodes > 100


def test_the_keyboard_opens_and_folds_and_keeps_its_focus(opened):
    page = opened(build_model(chain(30)))
    folded = max(shown(page))
    page.run("node => document.querySelector(`[data-node='${node}']`).focus()", folded)
    page.press("Enter")
    assert focused(page) == {"node": str(folded)} and shown(page)[0] == folded
    assert page.each(":focus", "getComputedStyle(it).outlineStyle") == ["solid"]
    assert page.texts("#trail li") == ["Whole tree", *(f"x > {x + 0.5}" for x in range(folded // 2))]
    page.press("Tab")
    page.press("Space")
    assert focused(page) == {"toggle": str(folded)} and shown(page) == [folded]
    page.press("Enter")
    assert shown(page) == [folded, folded + 1, folded + 2]
    page.click("#trail .link")
    assert focused(page) == {"node": "0"} and shown(page)[0] == 0


def test_zooming_never_makes_the_text_too_small(opened):
    page = opened(build_model(chain(4)))

    def width():
        return page.each("#viewer .cards", BOX)[0]["width"]

    before = width()
    page.click("#zoom-in")
    assert width() == pytest.approx(1.25 * before, abs=1)
    for _ in range(4):
        page.click("#zoom-out")
    assert width() == pytest.approx(before * 11 / 12, abs=1)
    page.click("#zoom-fit")
    assert width() == before


def test_a_node_shows_its_distribution_and_rival_splits(opened):
    X = pl.DataFrame({"good": [1, 2, 3, 4, 5, 6], "fair": [1, 2, 4, 3, 5, 6]})
    y = ["a"] * 3 + ["b"] * 3
    page = opened(hb.DecisionTreeClassifier().fit(X, y), X, y)
    assert page.texts(".rivals tr") == ["good ≤ 3.5 0.5", "fair ≤ 2.5 0.25"]
    assert page.texts(".rivals .own th") == ["good ≤ 3.5"]
    page.click("[data-node='2']")
    assert page.texts("#details tr") == ["b 3 (100%)"]


@pytest.mark.parametrize("cutoff", [None, 0.05])
def test_the_slider_has_a_step_for_each_probability_and_starts_at_the_models_own(opened, cutoff):
    (X, y), (new, truth) = rare_events(3000, 0), rare_events(900, 1)
    tree, weights = hb.DecisionTreeClassifier(max_leaf_nodes=8, min_samples_leaf=30).fit(X, y), np.arange(900) % 3 + 1
    tree = tree if cutoff is None else hb.with_cutoff(tree, cutoff)
    page, scores = opened(tree, new, truth, held_out=True, sample_weight=weights), tree.predict_proba(new)[:, 0]

    def check_counts(model):
        flagged = model.predict(new) == "bad"
        tn, fp, fn, tp = reference.confusion_matrix(truth == "bad", flagged, sample_weight=weights).ravel()
        assert page.texts("#outcomes td")[5:] == [f"{count:,.0f}" for count in (tp, fp, fn, tn)]
        return flagged.sum()

    check_counts(tree)
    assert page.text("#cutoff code") == f"--cutoff {cutoff or 0.5}"
    flagged = []
    for step in range(int(*page.each("#threshold", "it.max")) + 1):
        page.set("#threshold", step)
        flagged.append(check_counts(hb.with_cutoff(tree, float(page.text("#cutoff code").split()[-1]))))
    assert flagged == [0, *((scores >= score).sum() for score in np.unique(scores)[::-1])]
    captions = " ".join(page.texts("#curves figcaption"))
    for score in (reference.roc_auc_score, reference.average_precision_score):
        assert f"{score(truth == 'bad', scores, sample_weight=weights):.4f}" in captions
    page.set("#curve-class", "good")
    assert f"{reference.average_precision_score(truth == 'good', 1 - scores, sample_weight=weights):.4f}" in page.text(
        "#curves"
    )
    assert page.text("#cutoff code").startswith("--positive good --cutoff")


@pytest.mark.parametrize("name", [*AWKWARD_TEXT[:9], "<!--<script>", "<img src=x onerror=f()>", "{{ 7 * 7 }}{name}"])
def test_names_levels_and_labels_stay_text(opened, name):
    X, y = {name: [name, "~"] * 3}, pl.Series(name, [name, "~"] * 3)
    page = opened(hb.DecisionTreeClassifier().fit(X, y), X, y)
    options = page.run("() => [...document.querySelectorAll('#fields option')].map(it => [it.text, it.value])")
    page.set("#fields select", dict(options)[name])
    assert page.run("() => document.title") == f"Decision tree for {name}"
    for selector in (
        "#answer strong",
        "#fields span",
        "#viewer .tests",
        ".importances th",
        "#matrix th",
        "#by-class th",
    ):
        assert name in page.each(selector, "it.textContent")
    assert page.run("() => document.querySelectorAll('img, script').length") == 2


def test_long_names_stay_inside_the_cards(opened):
    names = ["WM@%" * 30, "申请人过去五年是否有不良信用记录" * 3, "Жёсткость шаров ЩЮШ щюжш"]
    root = split(0, 1.0, split(1, 1.0, leaf(1, 0), leaf(0, 1)), split(2, 1.0, leaf(1, 0), leaf(0, 10**9)))
    page = opened(build_model(root, columns=names, classes=names[:2]))
    assert set(page.each("#viewer .node", "it.scrollWidth <= it.clientWidth")) == {True}
    assert page.run("() => document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.skipif(not shutil.which("pdftohtml"), reason="poppler is not installed")
def test_on_paper_all_text_is_of_eight_points_and_inside_the_margins(opened, tmp_path):
    X, y = mixed_table(900, 0)
    y = np.array([f"class number {at}" for at in range(26)])[np.argsort(np.argsort(y)) * 26 // 900]
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=30).fit(X, y)
    (tmp_path / "report.pdf").write_bytes(opened(tree, X, y).pdf())
    command = ["pdftohtml", "-xml", "-stdout", "-i", "-zoom", "3", tmp_path / "report.pdf"]
    pages = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    assert min(int(font.get("size")) for font in pages.iter("fontspec")) >= 3 * 8
    assert max(int(text.get("left")) + int(text.get("width")) for text in pages.iter("text")) <= 3 * (595 - 25)
    printed = " ".join("".join(text.itertext()) for text in pages.iter("text"))
    assert {int(rank) for rank in re.findall(r"segment\s+(\d+)", printed)} == set(range(1, 31))
    assert printed.count("26. class") == 2  # The confusion matrix is in two blocks.
    assert not any(hint in printed for hint in ("Choose a node", "Try a row", "Show more"))
