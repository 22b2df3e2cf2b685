"""Every view comes out in the language that it is asked for, and says the same in each."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len

import hornbeam
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import SettingError
from hornbeam.language import in_language
from hornbeam.views.pictures.lettering import paragraph
from tests.random_trees import build_model, leaf, split

# What Chinese textbooks and lenders write in Latin letters too.
ABBREVIATIONS = {"ROC", "AUC", "KS", "PSI", "SHAP", "ID", "CART", "TP", "TN", "FP", "FN", "Brier"}


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    age, city = (
        random.integers(18, 60, 600),
        random.choice([a + b for a in "东南西北新安" for b in "山河江阳州城"], 600),
    )
    score = random.normal(650 + 2 * age, 20).round()
    risk = (age < 30) + np.char.endswith(city, "山") + random.normal(0, 0.4, 600)
    score[random.random(600) < 0.1] = np.nan
    X = pl.DataFrame({"年龄": age, "城市": city, "征信分": score})
    targets = {"two": np.where(risk > 0.9, "坏", "好"), "three": np.array(list("甲乙丙"))[risk.clip(0, 2).astype(int)]}
    return X, targets | {"number": risk}


MODELS = {
    "weights": (hornbeam.DecisionTreeClassifier(max_leaf_nodes=8, class_weight="balanced"), "two"),
    "surrogates": (hornbeam.DecisionTreeClassifier(max_leaf_nodes=8, missing="surrogate"), "three"),
    "shared rows": (hornbeam.C45Classifier(), "two"),
    "number": (hornbeam.DecisionTreeRegressor(max_leaf_nodes=8), "number"),
    "forest": (hornbeam.RandomForestClassifier(2, max_leaf_nodes=4, random_state=0), "two"),
}


def words_in(xml):
    return "\n".join(ElementTree.fromstring(xml).itertext())


def figures_in(text):
    """Apart from the count of the levels that do not fit on a picture's edge, which depends on their width."""
    return set(
        re.findall(r"\d+(?:[.,]\d+)*", re.sub(r"\+ \d+ more \(list.*|另有 \d+ 个（见列表.*|(List|列表) \d+", "", text))
    )


def views(model, X, y, language):
    positive = y[0] if model.model_.classifies else None
    yield hornbeam.export_text(model, show_surrogates=True, show_weights=True, max_leaves=6, language=language)
    yield hornbeam.export_rules(model, language=language)
    yield words_in(hornbeam.export_svg(model, impurity=True, node_ids=True, max_leaves=6, language=language))
    yield "\n".join(re.findall(r">([^<>]+)</font>", hornbeam.export_graphviz(model, language=language)))
    yield str(hornbeam.segments(model, X, y, positive, tree=0, language=language))
    yield str(hornbeam.explain(model, X.filter(pl.col("征信分").is_nan()), language=language))
    yield str(hornbeam.split_table(X, y, language=language))


@pytest.mark.parametrize("name", MODELS)
def test_no_english_is_left(loans, name):
    (X, targets), (model, target) = loans, MODELS[name]
    y = targets[target]
    for text in views(model.fit(X, y), X, y, "zh"):
        assert set(re.findall(r"(?<!&)\b[A-Za-z]{2,}", text, re.ASCII)) <= ABBREVIATIONS, text


@pytest.mark.parametrize("name", MODELS)
def test_both_languages_give_the_same_figures(loans, name):
    (X, targets), (model, target) = loans, MODELS[name]
    y = targets[target]
    model.fit(X, y)
    for english, chinese in zip(views(model, X, y, "en"), views(model, X, y, "zh"), strict=True):
        assert figures_in(english) == figures_in(chinese)


def test_the_words_of_a_small_tree():
    model = hornbeam.DecisionTreeClassifier().fit({"年龄": [20, 22, None, 40, 50]}, list("坏坏好好好"))
    assert hornbeam.export_text(model, node_ids=True, language="zh").splitlines() == [
        "[0] 全部样本（坏 40%；2 / 5 个样本）",
        "|--- [1] 年龄 <= 31：坏（坏 100%；2 / 2 个样本）",
        "|--- [2] 年龄 > 31 或缺失：好（坏 0%；0 / 3 个样本）",
    ]
    rule = "如果 年龄 <= 31，则 坏（坏 100%；2 / 2 个样本；支持度 40%；节点 1）"
    assert hornbeam.export_rules(model, language="zh").splitlines()[0] == rule


def test_a_level_that_holds_the_list_comma_is_quoted():
    trade = Column("行业", Kind.CATEGORY, ("农、林", "金融", "制造"))
    model = build_model(split(0, {0: 0, 1: 0, 2: 1}, leaf(1, 0), leaf(0, 1)), columns=[trade])
    assert '行业 属于 {"农、林"、金融}' in hornbeam.export_text(model, language="zh")
    assert "行业 in {农、林, 金融}" in hornbeam.export_text(model)


def test_segments_keep_their_language_and_line_up(loans, tmp_path):
    X, targets = loans
    model = hornbeam.DecisionTreeClassifier(max_leaf_nodes=4).fit(X, targets["two"])
    table = hornbeam.segments(model, language="zh")
    heading, *lines = str(table).splitlines()[1:10]
    assert "坏样本率" in heading and "提升度" in heading
    assert {cell_len(line) for line in lines[::2]} == {cell_len(heading)}
    assert " 且 " in table.to_frame()["rule"][0] and table.columns == hornbeam.segments(model).columns
    table.save(tmp_path / "segments.xlsx")
    with ZipFile(tmp_path / "segments.xlsx") as book:
        words = words_in(book.read("xl/sharedStrings.xml"))
    assert "坏样本率" in words and not re.search("[A-Za-z]{2}", words)


def test_scores_follow_the_language_in_which_they_are_printed():
    scores = hornbeam.evaluate([0, 0, 1], [0, 0, 0], proba=[0.1, 0.2, 0.4], classes=[0, 1])
    with in_language("zh"):
        assert set(re.findall("[A-Za-z]{2,}", str(scores))) <= ABBREVIATIONS | {"proba"}
    assert "never predicted" in str(scores)
    assert "提升度" in str(hornbeam.lift_table([0, 0, 1], [0.1, 0.2, 0.4], language="zh"))


def test_drawn_pictures(loans, tmp_path):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, targets = loans
    model = hornbeam.DecisionTreeClassifier(max_depth=1).fit(X, targets["two"])
    assert any("个样本" in text.get_text() for text in hornbeam.plot_tree(model, language="zh"))
    pyplot.close("all")
    hornbeam.save_picture(model, tmp_path / "tree.png", language="zh")
    assert (
        (tmp_path / "tree.png").read_bytes() == hornbeam.export_png(model, language="zh") != hornbeam.export_png(model)
    )


@pytest.mark.parametrize("width", range(40, 200, 7))
def test_lines_break_beside_punctuation_as_chinese_requires(width):
    text = "共 3 棵树，这是第 0 棵（从 0 开始编号）。取值为 APP、线下门店、12。"
    lines = paragraph(text, 10, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert not any(line[0] in "，。、）" or line[-1] == "（" for line in lines)


@pytest.mark.parametrize("view", ["export_text", "export_rules", "export_svg", "export_graphviz", "segments"])
def test_an_unknown_language_is_refused_at_once(view):
    with pytest.raises(SettingError, match="There is no language 'xx'"):
        getattr(hornbeam, view)(build_model(leaf(1, 0)), language="xx")


def test_rules_say_in_chinese_that_the_answer_is_constant():
    model = hornbeam.DecisionTreeClassifier().fit({"年龄": [1, 1, 1, 2, 2, 2]}, list("好好好好好坏"))
    assert "相同的预测" in hornbeam.export_rules(model, language="zh").splitlines()[-1]


def test_the_notices_of_an_english_fit_appear_in_a_chinese_report(loans, tmp_path):
    X, targets = loans
    table = X.with_columns(催收=targets["two"] == "坏", 结果=targets["two"])
    result = hornbeam.fit(pl.concat([table, table]), "结果", algorithm="cart")
    assert any("it is a leak" in notice for notice in result.notices)
    result.write_report(tmp_path / "report.html", language="zh")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "数据泄漏" in page and "与前面的行重复" in page and "it is a leak" not in page
