from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

from hornbeam import cli, load, read_table
from tests.corpus import corpus_index, data_path

IRIS = Path(cli.__file__).with_name("iris.csv")
STEP = "x,y\n" + "".join(f"{x / 2},{'high' if x > 14 else 'low'}\n" for x in range(30))


def table(**columns):
    return pl.DataFrame(columns).write_csv()


def test_the_demo_fits_fishers_measurements(hornbeam):
    assert (read_table(IRIS)[:, :4].to_numpy() == load_iris().data).all()
    out = hornbeam("demo").out
    assert "petal length <= 2.45: setosa" in out and "5-fold" in out and "Fisher" in out


def test_fit_says_what_it_understood_and_writes_only_when_asked(hornbeam):
    outcome = hornbeam("fit t.csv", t=STEP + "3,\n")
    assert "x <= 7: low" in outcome.out and "never saw it" in outcome.out
    for words in ("30 rows", "Target: y", "classification", "Numbers: x", "row 32", "--out"):
        assert words in outcome.err
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_scores_come_from_unseen_rows(hornbeam):
    random = np.random.default_rng(0)
    noise = table(x=random.normal(size=400), y=random.integers(0, 2, 400))
    assert hornbeam("fit t.csv --json --set prune=none --out m", t=noise).json["scores"]["accuracy"] < 0.6
    assert hornbeam("evaluate m t.csv --json").json["accuracy"] == 1
    assert hornbeam("fit t.csv --json").json["leaves"] < 20
    assert hornbeam("fit t.csv --json --cv 0").json["scores"] is None
    tested = hornbeam("fit t.csv --json --test u.csv", t=STEP, u="y,x\nLOW,1\nlow,12\nhigh,13\nnew,1\n").json
    assert tested["scores"]["accuracy"] == 0.5 and "u.csv" in tested["scores_from"]


def test_groups_and_times_shape_the_folds(hornbeam):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 6)
    repeats = table(who=who, x=random.normal(size=60)[who], y=random.integers(0, 2, 60)[who])
    assert hornbeam("fit t.csv --json --ignore who", t=repeats).json["scores"]["accuracy"] > 0.95
    grouped = hornbeam("fit t.csv --json --group who").json
    assert grouped["scores"]["accuracy"] < 0.7 and "who" not in grouped["columns"]
    trend = table(day=range(120), y=np.arange(120) + 0.5)
    timed = hornbeam("fit t.csv --json --time day", t=trend).json["scores"]
    assert timed["n_rows"] == 100 and timed["mae"] > 9


@pytest.mark.parametrize(
    ("labels", "options", "task"),
    [
        (range(20), "", "classification"),
        (range(21), "", "regression"),
        ([0.5, 1.5], "", "regression"),
        ([0.5, 1.5], "--task classification", "classification"),
        (range(21), "--categorical y", "classification"),
        ([0, 1], "--task regression", "regression"),
    ],
)
def test_the_task(hornbeam, labels, options, task):
    y = [*labels] * 3
    assert hornbeam(f"fit t.csv --json {options}", t=table(x=[v + 0.5 for v in y], y=y)).json["task"] == task


@pytest.mark.parametrize("rows", ["1,a", "1,a\n2,b", "1,a\n2,a\n3,a", "1,a\n2,a\n3,a\n4,b\n5,c", "1,0.5", ",a\n,b"])
def test_tiny_tables_fit(hornbeam, rows):
    assert hornbeam("fit t.csv --json --out m", t=f"x,y\n{rows}\n").json["rows"] == len(rows.split())
    assert len(hornbeam("predict m t.csv").predictions) == len(rows.split())


@pytest.mark.parametrize(
    ("options", "algorithm", "line"),
    [
        ("", "auto", "Algorithm: auto"),
        ("--set max_depth=2", "auto", "Algorithm: auto"),
        ("--set max_depth=2 --set min_samples_split=5", "cart", "cart, since min_samples_split"),
    ],
)
def test_the_default_is_autotree_unless_a_setting_is_carts(hornbeam, options, algorithm, line):
    outcome = hornbeam(f"fit --json --cv 0 {options}", IRIS)
    assert outcome.json["algorithm"] == algorithm and line in outcome.err


def test_a_setting_of_another_algorithm_names_it(hornbeam):
    assert "needs --algorithm forest" in hornbeam("fit --set n_estimators=5", IRIS, status=1).err
    assert "no setting 'cp'" in hornbeam("fit --algorithm auto --set cp=0.1", IRIS, status=1).err


def test_a_size_that_the_user_sets_is_not_pruned_further(hornbeam):
    assert hornbeam("fit --json --algorithm cart --set max_leaf_nodes=8", IRIS).json["leaves"] == 8
    for setting, prune in [("ccp_alpha=0", None), ("cp=0.01", None), ("max_depth=4", "cv"), ("prune=None", None)]:
        assert hornbeam(f"fit --json --cv 0 --algorithm cart --set {setting}", IRIS).json["settings"]["prune"] == prune


def test_weights(hornbeam):
    hornbeam("fit t.csv --weight w --out m", t="x,w,y\n1,1,0\n1,1,0\n1,6,1\n")
    assert hornbeam("predict m u.csv --proba", u="x\n1\n").predictions == ["1,0.25,0.75"]
    hornbeam("fit t.csv --ignore w --algorithm cart --out m --set", 'class_weight={"0": 1.5, "1": 1}')
    assert hornbeam("predict m u.csv --proba").predictions == ["0,0.75,0.25"]


def test_identifiers_are_left_out_aloud_and_can_be_kept(hornbeam):
    n = np.arange(60)
    people = table(day=n + 1, user_id=n[::-1] * 7, name=[f"p{i}" for i in n], year=n + 1950, y=n // 30)
    outcome = hornbeam("fit t.csv --json --out m", t=people)
    assert list(outcome.json["columns"].values()) == ["identifier"] * 3 + ["number"]
    assert "day, user_id. --use COLUMN" in outcome.err
    assert hornbeam("predict m u.csv", u="year\n2001\n").predictions == ["1"]
    kept = hornbeam("fit t.csv --json --use day,name --categorical year").json["columns"]
    assert list(kept.values()) == ["number", "identifier", "category", "category"]
    assert hornbeam("fit t.csv --json", t=table(x=n, y=n // 30)).json["leaves"] == 2


def test_a_large_tree_is_folded_until_shown(hornbeam):
    zigzag = table(x=np.arange(100) + 0.5, y=np.arange(100) // 2 % 2)
    assert "folded" in hornbeam("fit t.csv --set prune=none --out m", t=zigzag).out
    shown = hornbeam("show m").out
    assert shown.count(" of 2 rows)") == load("m").get_n_leaves() == 50
    hornbeam("show m --out tree.txt")
    assert Path("tree.txt").read_text() == shown
    hornbeam("fit t.csv --algorithm cart --out m", t=STEP)
    assert "held out loss" in hornbeam("show m --pruning").out


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--target speceis", IRIS.read_text(), "Did you mean 'species'?"),
        ("--set maxdepth=3", STEP, "Did you mean 'max_depth'?"),
        ("--set max_depth", STEP, "NAME=VALUE"),
        ("--set max_depth=deep", STEP, "whole number"),
        ("--algorithm kart", STEP, "Did you mean 'cart'?"),
        ("--positive hihg", STEP, "Did you mean 'high'?"),
        ("--beta -1", STEP, "beta"),
        ("--cv 1", STEP, "--cv"),
        ("--ignore y", STEP, "is the target"),
        ("--task regression", STEP, "'low' in row 2, but regression needs numbers"),
        ("--out t.csv", STEP, "also an input"),
        ("--out absent/m", STEP, "folder does not exist"),
        ("--test absent.csv", STEP, "'absent.csv': No such file"),
        ("--encoding klingon", STEP, "no encoding 'klingon'"),
        ("", STEP + "inf,low\n", "'inf' in row 32"),
        ("", "x,y\n1,0.5\n2,inf\n", "'inf' in row 3"),
        ("", "x,y\n1,\n", "has no values"),
        ("", "y\n1\n", "no column to learn from"),
        ("--weight w", "x,w,y\n1,1,a\n2,-1,b\n", "'-1' in row 3"),
        ("--group g", "x,g,y\n1,a,a\n2,,b\n", "nothing in row 3"),
        ("--time x", "x,y\nearly,a\nlate,b\n", "dates or numbers"),
        ("", table(x=range(60), y=[f"p{i}" for i in range(60)]), "hardly repeats"),
        ("--task classification", table(x=range(100_000), y=range(100_000)), "100,000 classes"),
        (
            "--task classification",
            table(x=range(100_000), y=np.arange(100_000) % 5000),
            "5,000 classes in 100,000 rows",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_a_refusal_is_one_line_that_names_the_cause(hornbeam, options, content, message):
    outcome = hornbeam(f"fit t.csv {options}", t=content, status=1)
    assert message in outcome.err.splitlines()[-1] and not outcome.out
    assert Path("t.csv").read_text() == content


def test_names_do_nothing_to_the_terminal(hornbeam):
    content = STEP.replace("x,y", "\x1b[2Jx,[bold]y\x07").replace("low", "\x1b]0;low")
    outcomes = [hornbeam("fit t.csv --out m", t=content), hornbeam("show m"), hornbeam("evaluate m t.csv")]
    text = "".join(outcome.out + outcome.err for outcome in [*outcomes, hornbeam("fit t.csv --target z", status=1)])
    assert "\x1b" not in text and "\x07" not in text and "[bold]y" in text


def test_every_table_of_the_corpus_fits(hornbeam):
    for entry in corpus_index().values():
        fitted = hornbeam("fit --json --cv 0", data_path("corpus", entry["file"])).json
        assert fitted["rows"] == entry["rows"]
        assert fitted["task"] == entry["task"] or "wine-quality" in entry["file"]  # Its scores are 7 whole numbers.
        assert "identifier" not in fitted["columns"].values()


def test_every_saved_file_gives_the_clean_files_tree_and_answers(hornbeam):
    clean = data_path("saved-files", "clean.csv")
    tree, answers = hornbeam("fit", clean).out, None
    paths = sorted(data_path("saved-files").glob("*.[ct][sx][vt]"))
    for path in paths:
        assert hornbeam("fit --out m", path).out == tree
        answers = answers or hornbeam("predict m", clean).out
        assert {hornbeam("predict m", other).out for other in paths} == {answers}


@pytest.mark.parametrize("names", ["性别，年龄", "性别、年龄", "性别, 年龄,"])
def test_a_list_of_columns_may_have_chinese_commas(hornbeam, names):
    content = "性别,年龄,收入，万元,y\n男,30,1,a\n女,40,2,b\n"
    assert hornbeam("fit t.csv --json --ignore", names, t=content).json["ignored"] == ["性别", "年龄"]
    assert hornbeam("fit t.csv --json --ignore 收入，万元").json["ignored"] == ["收入，万元"]


def test_a_short_counter_is_left_out_and_a_sorted_measurement_is_not(hornbeam):
    n = np.arange(14)
    fitted = hornbeam("fit t.csv --json", t=table(RID=n + 1, x=n, colour=n % 3, y=n > 6)).json
    assert fitted["columns"] == {"RID": "identifier", "x": "number", "colour": "number"}
    assert any("RID. --use" in notice for notice in fitted["notices"])


def test_long_lists_of_levels_are_shortened_by_fit_and_whole_in_a_file(hornbeam):
    n = np.arange(3000)
    cities = table(city=[f"city {row % 300}" for row in n], y=n % 2)
    assert len(hornbeam("fit t.csv --set prune=none --set level_penalty=0 --cv 0 --out m", t=cities).out) < 1200
    hornbeam("show m --out tree.txt")
    assert Path("tree.txt").read_text().count("city ") >= 150


def test_a_tree_of_32_leaves_is_printed_whole(hornbeam):
    zigzag = table(x=np.arange(64) + 0.5, y=np.arange(64) // 2 % 2)
    out = hornbeam("fit t.csv --set prune=none --cv 0", t=zigzag).out
    assert "32 leaves" in out and "folded" not in out


def test_cart_does_not_split_on_a_column_of_many_levels_by_chance(hornbeam):
    random = np.random.default_rng(0)
    x = random.random(6000).round(3)
    risks = table(x=x, city=random.integers(0, 120, 6000), y=random.random(6000) < 0.03 + 0.1 * x)
    line = "fit t.csv --categorical city --algorithm cart --set max_leaf_nodes=6 --set min_samples_leaf=100 --json"
    assert hornbeam(line, t=risks).json["importances"]["city"] == 0
    assert hornbeam(f"{line} --set level_penalty=0").json["importances"]["city"] > 0.3
