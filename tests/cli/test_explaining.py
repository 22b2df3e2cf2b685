import numpy as np
import pytest

from tests.cli.test_fit import IRIS, STEP, table
from tests.corpus import data_path


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3", "forest"])
def test_explain_agrees_with_predict(hornbeam, algorithm):
    hornbeam(f"fit --algorithm {algorithm} --cv 0 --out m", IRIS)
    rows = "petal width,petal length,sepal width,sepal length\n0.2,1,3,5\n,,3,7\n2,6,,\n"
    predictions = hornbeam("predict m u.csv", u=rows).predictions
    for row, prediction in enumerate(predictions, 1):
        assert hornbeam(f"explain m u.csv --row {row} --json").json["prediction"] == prediction
        assert f"Prediction for species: {prediction}" in hornbeam(f"explain m u.csv --row {row}").out
    assert hornbeam("evaluate m --json", IRIS).json["accuracy"] > 0.9


def test_rows_count_from_one_and_are_read_as_the_whole_file_is(hornbeam):
    hornbeam("fit t.csv --set prune=none --out m", t="day,y\n2025-01-10,a\n2025-01-20,a\n2025-02-10,b\n")
    found = hornbeam("explain m u.csv --row 1 --json", u="day\n01/03/2025\n25/01/2025\n").json
    assert (found["row"], found["row_in_file"], found["steps"][0]["value"]) == (1, 2, "2025-03-01")
    for row in (0, 3):
        assert "counts from 1" in hornbeam(f"explain m u.csv --row {row}", status=1).err


@pytest.mark.parametrize("options", ["--algorithm id3", "--set prune=none", '--set class_weight={"1":1}'])
def test_node_numbers_lead_through_the_whole_tree(hornbeam, options):
    random = np.random.default_rng(0)
    x, kind = random.normal(size=40), random.choice(list("abc"), 40)
    fitted = hornbeam(f"fit t.csv --json --out m {options}", t=table(x=x, kind=kind, y=(x > 0) * (kind != "a") * 1))
    nodes, rows_in_leaves = [0], []
    for node in nodes:
        found = hornbeam(f"gains t.csv --model m --node {node} --json").json
        nodes += [branch["node"] for branch in found["branches"]]
        rows_in_leaves += [found["rows"]] * (not found["branches"])
    assert sum(rows_in_leaves) == 40 and len(rows_in_leaves) == fitted.json["leaves"] > 2


def test_gains_of_a_number(hornbeam):
    found = hornbeam("gains t.csv --json --target y --weight w", t="y,x,w\n0.5,1,1\n2.5,2,3\n").json
    assert found["columns"][0]["sse_gain"] == pytest.approx(3) and found["winners"] == {"cart": "x"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--node 1", "--model"),
        ("--model m --node 9", "from 0 to 2"),
        ("--model m --ignore x", "--ignore has no meaning"),
        ("--model f", "is a forest"),
    ],
)
def test_gains_refuses(hornbeam, options, message):
    hornbeam("fit t.csv --out m", t=STEP)
    hornbeam("fit t.csv --algorithm forest --cv 0 --out f")
    assert message in hornbeam(f"gains t.csv {options}", status=1).err


def test_the_watermelons(hornbeam):
    path = data_path("corpus", "watermelon-2.0.csv")
    found = hornbeam("gains --json", path).json
    assert found["entropy"] == pytest.approx(0.9975, abs=5e-5) and found["winners"]["id3"] == "纹理"
    tree = hornbeam("fit --algorithm id3 --json", path).json
    assert (tree["leaves"], tree["depth"]) == (9, 4) and "色泽 = 浅白: 是 (是 66.7%; no rows)" in tree["tree"]
