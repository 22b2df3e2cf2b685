import numpy as np
import pytest

from hornbeam import RandomForestClassifier, load, read_table
from hornbeam.workflow.assessment import importance
from tests.cli.test_fit import IRIS, STEP, table

FOREST = "fit t.csv --algorithm forest --set n_estimators=30"


def test_each_algorithm_has_its_own_pruning(hornbeam):
    for algorithm, prune in [("id3", None), ("c45", "pessimistic"), ("cart", "cv")]:
        assert hornbeam(f"fit --json --cv 0 --algorithm {algorithm}", IRIS).json["settings"]["prune"] == prune


def test_cp_shows_held_out_loss_and_only_prune_cuts_by_it(hornbeam):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    shown = hornbeam("fit t.csv --json --set cp=0.002 --out m", t=table(x=x, y=x + random.normal(size=200))).json
    cut = hornbeam("fit t.csv --json --set cp=0.002 --set prune=cv").json
    for fitted in (shown, cut):
        rows = fitted["findings"]["pruning"]
        assert rows["leaves"][rows["chosen"].index(True)] == fitted["leaves"]
    assert shown["findings"]["pruning"]["held_out_loss"] == rows["held_out_loss"]
    assert cut["leaves"] == rows["leaves"][np.argmin(rows["held_out_loss"])] < shown["leaves"]
    assert "held out loss" in hornbeam("fit t.csv --set cp=0.01").out and load("m").prune is None


def test_costs_change_the_answer(hornbeam):
    hornbeam("fit t.csv --out m --set cost_matrix=[[0,1],[5,0]]", t="x,y\n" + "1,a\n" * 3 + "1,b\n")
    assert hornbeam("predict m t.csv").predictions[0] == "b"
    assert "b (b 25%, but of least expected cost)" in hornbeam("explain m t.csv").out


def test_a_forest_is_scored_out_of_bag(hornbeam):
    found = hornbeam("fit --algorithm forest --json", IRIS).json
    iris = read_table(IRIS)
    twin = RandomForestClassifier(oob_score=True, random_state=0).fit(iris[:, :4], iris[:, 4])
    assert found["scores"]["accuracy"] == pytest.approx(twin.oob_score_) and found["tree"] is None
    out = hornbeam("fit --algorithm forest", IRIS).out
    assert "100 trees" in out and "out-of-bag" in out and "fall in accuracy" in out and "|---" not in out
    for options in ("--cv 3", "--set bootstrap=false"):
        assert "fold" in hornbeam(f"{FOREST} --json {options}", t=STEP).json["scores_from"]
    assert "rows of 't.csv'" in hornbeam(f"{FOREST} --json --test t.csv").json["scores_from"]
    assert hornbeam(f"{FOREST} --json --cv 0").json["permutation_importances"] is None


def test_groups_and_times_keep_a_forest_honest(hornbeam):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(300), 5)
    repeats = table(who=who, x=random.normal(size=300)[who], y=random.integers(0, 2, 300)[who])
    flattered, honest = (hornbeam(f"{FOREST} --json --{role} who", t=repeats).json for role in ("ignore", "group"))
    assert flattered["scores"]["accuracy"] > 0.95 and flattered["permutation_importances"]["mean"]["x"] > 0.4
    assert honest["scores"]["accuracy"] < 0.6 and honest["permutation_importances"]["mean"]["x"] < 0.15
    timed = hornbeam(f"{FOREST} --json --time day", t=table(day=range(120), y=np.arange(120) + 0.5)).json
    assert timed["scores"]["mae"] > 9 and timed["permutation_importances"]["mean"]["day"] == 0


def test_shuffling_is_bounded(hornbeam, monkeypatch):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    monkeypatch.setattr(importance, "_MAX_DESCENTS", 30 * 2 * 2 * 300)
    found = hornbeam(f"{FOREST} --json", t=table(x=x, noise=noise, y=x > 0)).json["permutation_importances"]
    assert "300 rows 2 times" in found["from"] and found["mean"]["x"] > 0.4 and abs(found["mean"]["noise"]) < 0.02
    monkeypatch.setattr(importance, "_MAX_DESCENTS", 1000)
    assert "No importances" in hornbeam(FOREST).err


@pytest.mark.parametrize("options", ["", "--set bootstrap=false", "--set n_estimators=1"])
@pytest.mark.parametrize("rows", ["1,a", "1,a\n2,b", "1,0.5", "1,0.5\n2,0.5\n3,1.5", ",a\n,b"])
def test_tiny_forests(hornbeam, rows, options):
    assert hornbeam(f"{FOREST} --json --out m {options}", t=f"x,y\n{rows}\n").json["rows"] == len(rows.split())
    assert "Prediction" in hornbeam("explain m t.csv").out


def test_groups_that_span_all_times_get_a_true_message(hornbeam):
    day = np.arange(120)
    roles, panel = "t.csv --group who --time day", table(who=day % 4, day=day, y=day % 3)
    for line in (f"fit {roles}", f"fit {roles} --set prune=validation", f"tune {roles}"):
        assert "only --time" in hornbeam(line, t=panel, status=1).err.splitlines()[-1]
    for options in ("--algorithm c45", "--algorithm forest", "--set cp=0.01"):
        outcome = hornbeam(f"fit {roles} --json {options}")
        assert outcome.json["scores"] is None and "only --time" in outcome.err and "only 1" not in outcome.err
    thin = table(who=np.where(day < 3, 9, day % 4), day=day, y=day % 3)
    assert "learn from only 5% of the earlier rows" in hornbeam(f"fit {roles}", t=thin).err
    assert hornbeam(f"fit {roles} --json", t=table(who=day // 4, day=day, y=day % 3)).json["scores"]
