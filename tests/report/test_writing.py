import base64
import json
import re
import zlib
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics as reference

import hornbeam as hb
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import HornbeamError
from hornbeam.model.findings import Findings
from hornbeam.report.sections import form, nodes
from tests.random_trees import build_model, leaf, split
from tests.report.tables import rare_events

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 300, 3))
NOISE = RANDOM.integers(0, 2, 300)
FLATTERS = "scores better on rows that it learnt from"


@pytest.fixture
def report(tmp_path):
    def written(*arguments, **options):
        hb.write_report(*arguments, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return written


def words(page):
    return " ".join(unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def embedded(page):
    packed = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["page"]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def accuracy(page):
    return float(re.search(r"Accuracy ([\d.]+)%", words(page))[1])


@pytest.mark.parametrize(
    ("rows", "held_out", "origin", "is_cautious"),
    [
        (X, None, "300 rows that match the training rows", True),
        (X[::-1], None, "300 rows that match the training rows", True),
        (X, True, "300 rows that were said to be held out, but match", True),
        (X, False, "300 rows that the model was trained on", True),
        (NEW, None, "300 rows given for this report", True),
        (NEW, True, "300 rows that were held out", False),
    ],
)
def test_it_says_which_rows_the_scores_came_from(report, rows, held_out, origin, is_cautious):
    text = words(report(hb.DecisionTreeClassifier().fit(X, NOISE), rows, NOISE, held_out=held_out))
    assert f"Scores from {origin}" in text
    assert (FLATTERS in text) == is_cautious


def test_folds_give_honest_scores_on_the_training_rows(report):
    tree = hb.DecisionTreeClassifier().fit(X, NOISE)
    page = report(tree, X, NOISE, cv=5)
    assert "Scores from 5-fold cross-validation" in words(page)
    assert 40 < accuracy(page) < 60 < accuracy(report(tree, X, NOISE)) == 100


def test_scores_are_scikit_learns_even_with_a_class_that_the_model_lacks(report):
    tree = hb.DecisionTreeClassifier(max_depth=2).fit(X, np.where(X[:, 0] > 0, "a", "b"))
    truth = np.where(NEW[:, 1] > 1, "c", np.where(NEW[:, 0] > 0.3, "a", "b"))
    text, predicted = words(report(tree, NEW, truth, held_out=True)), tree.predict(NEW)
    scores = np.transpose(reference.precision_recall_fscore_support(truth, predicted, zero_division=0)[:3])
    for label, counts, own in zip("abc", reference.confusion_matrix(truth, predicted), scores, strict=True):
        assert f"{label} {' '.join(map(str, counts))}" in text
        assert f"{label} {' '.join(f'{score:.4f}' for score in own)}" in text
    assert "Columns that matter on new rows x0" in text


def test_regression_has_residuals_and_a_histogram_of_each_nodes_rows(report):
    y = X[:, 0] ** 2
    tree = hb.DecisionTreeRegressor(prune="cv").fit(X, y)
    page = report(tree, X, y)
    assert f"R² {tree.score(X, y):.4f}" in words(page)
    assert "Residuals against predictions" in words(page)
    assert f"size: {tree.get_n_leaves()} leaves" in words(page)
    assert embedded(page)["rules"] == hb.export_rules(tree)
    counts = {int(node): sum(details["histogram"]) for node, details in embedded(page)["nodes"].items()}
    assert counts == dict(enumerate(tree.model_.trees[0].n_rows.tolist()))


@pytest.mark.parametrize("classifies", [True, False])
def test_no_row_is_embedded(report, classifies):
    sizes = []
    for n_rows in (2000, 60_000):
        rows = np.random.default_rng(1).uniform(1000, 2000, (n_rows, 2))
        y = rows[:, 0] + rows[:, 1]
        table = {"a": rows[:, 0], "b": rows[:, 1], "customer": [f"secret-{at}" for at in range(n_rows)]}
        estimator, y = (hb.DecisionTreeClassifier, y > 3000) if classifies else (hb.DecisionTreeRegressor, y)
        page = report(estimator(max_depth=2).fit(table, y), table, y)
        page += json.dumps(embedded(page))
        assert "secret" not in page
        assert not any(repr(value)[:9] in page for value in [*rows[:500].ravel().tolist(), *rows[:500].sum(1).tolist()])
        sizes.append(len(page))
    assert sizes[1] < 1.05 * sizes[0]


def test_a_forest_and_a_model_without_rows_get_the_parts_that_apply(report):
    forest = hb.RandomForestClassifier(n_estimators=3, random_state=0).fit(X, NOISE)
    text = words(report(forest, NEW, NOISE, tree=2))
    assert all(part in text for part in ("Tree 2 of 3", "Confusion matrix", "Columns that matter", "Try a row"))
    assert not any(part in text for part in ("Rules", "Pruning"))
    text = words(report(hb.C45Classifier().fit(X, X[:, 0] > 0), None, None))
    assert all(part in text for part in ("no scores", "Rules", "Pruning"))


def test_a_model_too_large_for_the_form_says_so(report, monkeypatch):
    monkeypatch.setattr(form, "MAX_NUMBERS", 10)
    assert "too large to fit" in words(report(hb.DecisionTreeClassifier().fit(X, NOISE), None, None))


@pytest.mark.parametrize(
    "y", [[7.0] * 4, [0.0] * 4, [1e9, 1e9, 1e9 + 1e-6, 1e9], [1e-200, 0, 5e-200, 0], [-1e140, 1e140, 0, 1], ["a"] * 4]
)
@pytest.mark.parametrize("rows", [[[0], [1], [2], [3]], [[0], [0], [0], [0]]])
def test_extreme_targets_give_finite_charts(report, rows, y):
    estimator = hb.DecisionTreeClassifier() if y[0] == "a" else hb.DecisionTreeRegressor()
    page = report(estimator.fit(rows, y), rows, y, held_out=True)
    assert not re.search(r"\b(nan|inf)\b", page.partition("<script")[0])


def test_rows_that_could_not_be_learnt_from_are_still_scored(report):
    tree = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    assert accuracy(report(tree, [[-np.inf], [np.inf], [0]], [0, 1, 1])) == 66.7


@pytest.mark.parametrize("table", [7, {"leaves": "<b>"}, {"leaves": [0], "training_loss": [[1]], "chosen": [None]}])
def test_damaged_findings_are_passed_over(report, table):
    model = build_model(split(0, 1.0, leaf(1, 0), leaf(0, 1)), findings=Findings(pruning=table))
    assert "size: 2 leaves" in words(report(model, None, None))


@pytest.mark.parametrize(
    ("rows", "y", "options", "message"),
    [
        (X, None, {}, "given together"),
        (X, NOISE[:5], {}, "300 and 5 rows"),
        (X, NOISE, {"held_out": "yes"}, "True, False or None"),
        (X, NOISE, {"held_out": True, "cv": 5}, "must be its training rows"),
        (X, NOISE + 1, {"cv": 5}, "not the model's"),
        (X, NOISE, {"cv": 1}, "cv"),
        (X, NOISE, {"positive": 4}, "not among the classes"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(report, tmp_path, rows, y, options, message):
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(HornbeamError, match=message):
        report(hb.DecisionTreeClassifier().fit(X, NOISE), rows, y, **options)
    assert (tmp_path / "report.html").read_text() == "earlier"


def cells(page, table):
    """The text of each cell of a table of segments, by row."""
    section = re.search(rf'<section id="{table}".*?</section>', page, re.DOTALL)[0]
    rows = re.findall(r"<tr.*?</tr>", section.partition("<tbody>")[2], re.DOTALL)
    return [dict(re.findall(r'data-label="(.*?)".*?>(?:<span class="figure">)?([^<]+)<', row)) for row in rows]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_segment_shows_what_is_predicted_beside_its_real_rows(report, class_weight):
    rows, y = rare_events(3000, 0)
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=5, class_weight=class_weight).fit(rows, y)
    page, leaves = report(tree, None, None), tree.apply(rows)
    listed = list(map(int, re.findall(r'<tr data-segment="(\d+)"', page)))
    predicted = [tree.predict_proba(rows[leaves == leaf])[0, 0] for leaf in listed]
    assert sorted(listed) == sorted(set(leaves)) and predicted == sorted(predicted, reverse=True)
    for node, probability, shown in zip(listed, predicted, cells(page, "segments"), strict=True):
        is_bad = y[leaves == node] == "bad"
        assert (shown["Predicted"], shown["Observed rate"]) == (f"{probability:.1%}", f"{is_bad.mean():.1%}")
        assert (shown["Events"], shown["Rows"]) == (f"{is_bad.sum():,}", f"{len(is_bad):,}")
        card = embedded(page)["nodes"][str(node)]
        assert card["headline"] == f"bad {probability:.1%}".replace(".0%", "%")
        assert card["figures"][0] == f"{is_bad.sum():,} of {len(is_bad):,} rows"


def test_held_out_rows_stand_beside_the_training_rows(report):
    (rows, y), (new, truth) = rare_events(3000, 0), rare_events(2000, 1, shift=1.5)
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=4).fit(rows, y)
    page, table = report(tree, new, truth, held_out=True), hb.segments(tree, new, truth)
    assert [row["New rate"] for row in cells(page, "new-rows")] == [f"{rate:.1%}" for rate in table["new_rate"]]
    assert f"Population stability index {table.psi:.3f}" in page.partition("</header>")[0]
    assert 'id="new-rows"' not in report(tree, rows, y, held_out=False)


def test_the_positive_class_is_the_event_of_the_whole_page(report):
    rows, y = rare_events(3000, 0)
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=4).fit(rows, y)
    for given in ((None, None), (rows, y)):
        page = report(tree, *given, positive="good")
        assert "Segments by the rate of good" in page
        assert embedded(page)["nodes"]["0"]["headline"].startswith("good 9")


def test_every_node_of_a_large_tree_is_in_the_file_up_to_a_limit(report, monkeypatch):
    rows = RANDOM.normal(size=(4000, 3))
    tree = hb.DecisionTreeClassifier().fit(rows, RANDOM.integers(0, 2, 4000))
    assert tree.get_n_leaves() > 855
    assert len(embedded(report(tree, None, None))["nodes"]) == tree.model_.trees[0].n_nodes
    monkeypatch.setattr(nodes, "MOST_LEAVES", 50)
    assert "in the lightest subtrees are not drawn" in report(tree, None, None)


def test_a_default_tree_has_a_small_report_with_rivals_at_every_test(report):
    rows, y = rare_events(20_000, 0)
    page = report(hb.AutoTreeClassifier().fit(rows, y), rows, y)
    assert len(page.encode()) < 500_000
    assert "Score against size" in words(page)
    tests = [node for node in embedded(page)["nodes"].values() if node["children"]]
    assert tests and all(sum(rival["isOwn"] for rival in node["rivals"]) == 1 for node in tests)


def test_the_chinese_page_has_no_english_sentence(report):
    (rows, y), (new, truth) = rare_events(2000, 0), rare_events(1000, 1)
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=4).fit(rows, np.where(y == "bad", "坏", "好"))
    page = report(tree, new, np.where(truth == "bad", "坏", "好"), held_out=True, language="zh")
    assert '<html lang="zh">' in page
    assert re.findall(r"[A-Za-z]+ [a-z]+ [a-z]+", words(page) + json.dumps(embedded(page), ensure_ascii=False)) == []


def test_a_fixed_offset_is_named_by_its_hours(report):
    column = Column("t", Kind.DATE, zone="Etc/GMT-8", has_time=True)
    page = report(build_model(split(0, 0.0, leaf(1, 0), leaf(0, 1)), columns=[column]), None, None)
    assert embedded(page)["form"]["fields"][0]["unit"] == "+08:00"


def test_an_operator_in_a_name_stays_as_it_is(report):
    model = build_model(split(0, 1.0, leaf(1, 0), leaf(0, 1)), columns=['a <= "b" != c'])
    assert r'"a <= \"b\" != c" ≤ 1' in words(report(model, None, None))


def test_a_sparse_matrix_is_reported(report):
    rows = sparse.csr_array(X.clip(0))
    page = report(hb.DecisionTreeClassifier(max_depth=2).fit(rows, NOISE), rows, NOISE, cv=2)
    assert len(embedded(page)["nodes"]["0"]["rivals"]) == 3


def test_a_version_1_file_without_real_counts_says_so(report):
    model = hb.load(Path(__file__).parents[1] / "storage" / "saved" / "v1-fitted-cart-balanced.hornbeam")
    page = report(model, None, None)
    assert "no counts of real rows" in words(page)
    assert "Rows" not in cells(page, "segments")[0] and not embedded(page)["hasCounts"]


def test_forced_splits_and_edits_are_listed(report):
    tree = hb.DecisionTreeClassifier(max_depth=2, forced_splits=[("x0", 0)]).fit(X, X[:, 0] * X[:, 1] > 0)
    assert "set by hand: x0. Edits Pruned node 1" in words(report(hb.prune_node(tree, 1), None, None))
