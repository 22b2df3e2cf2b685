import shlex

import numpy as np
import pytest

from hornbeam import DecisionTreeClassifier, load, read_table
from hornbeam.data.folds import Folding
from tests.cli.test_fit import IRIS, STEP, table


def test_the_table_is_scikit_learns_search_on_the_same_folds(hornbeam):
    from sklearn.model_selection import GridSearchCV

    found = hornbeam("tune --grid max_depth=1,2,none --grid min-samples-leaf=1,30 --json --out m", IRIS).json
    X, y = read_table(IRIS)[:, :4].to_numpy(), read_table(IRIS)[:, 4].to_numpy()
    folds = Folding(np.unique(y, return_inverse=True)[1]).folds(np.arange(150), 5)
    search = GridSearchCV(DecisionTreeClassifier(), found["grid"], cv=folds).fit(X, y)
    for entry in found["results"]:
        at = search.cv_results_["params"].index(entry["settings"])
        assert entry["mean"] == pytest.approx(search.cv_results_["mean_test_score"][at])
    assert found["best"] == search.best_params_ and load("m").max_depth == found["best"]["max_depth"]
    assert [entry["rank"] for entry in found["results"]] == sorted(search.cv_results_["rank_test_score"])


def test_on_noise_the_search_score_flatters_and_the_honest_one_does_not(hornbeam):
    scores = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        noise = table(**{f"x{at}": random.normal(size=80) for at in range(6)}, y=np.arange(80) % 2)
        found = hornbeam("tune t.csv --json", t=noise).json
        assert found["honest_score"] == found["scores"]["accuracy"] and "nested" in found["scores_from"]
        scores.append((found["search_score"], found["honest_score"]))
    searched, honest = np.mean(scores, axis=0)
    assert searched > 0.56 and honest < 0.54


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--algorithm id3",
        "--algorithm c45",
        "--grid max_depth=5,6",
        "--set ccp_alpha=0.01",
        "--algorithm forest --set n_estimators=5",
        '--grid class_weight={"setosa":2,"virginica":3},balanced',
    ],
)
def test_fit_makes_the_winner_from_the_options_printed(hornbeam, options):
    out = hornbeam(f"tune {options} --no-nested --out m", IRIS).out
    assert "too good" in out and "Honest" not in out
    best = shlex.split(out.partition("Best: ")[2].splitlines()[0])
    hornbeam("fit --cv 0 --out again", IRIS, *best)
    assert load("again").get_params() == load("m").get_params()


def test_the_usual_grid_ignores_the_scale_of_the_target(hornbeam):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = np.sin(2 * x) + random.normal(scale=0.3, size=200)
    small, large = (hornbeam("tune t.csv --json", t=table(x=x, y=y * 2.0**power)).json for power in (-30, 30))
    assert small["best"] == large["best"] and small["honest_score"] == pytest.approx(large["honest_score"])
    assert small["honest_score"] > 0.7


def test_groups_times_weights_and_test_files(hornbeam):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 6)
    repeats = table(who=who, x=random.normal(size=60)[who], y=random.integers(0, 2, 60)[who])
    assert hornbeam("tune t.csv --json --ignore who", t=repeats).json["honest_score"] > 0.95
    grouped = hornbeam("tune t.csv --json --group who").json
    assert grouped["search_score"] < 0.8 and grouped["honest_score"] < 0.7
    timed = hornbeam("tune t.csv --json --time day --scoring mae", t=table(day=range(120), y=np.arange(120) + 0.5)).json
    assert timed["search_score"] < -9 and timed["honest_score"] == pytest.approx(-timed["scores"]["mae"])
    weighted = hornbeam("tune t.csv --json --weight w", t=table(x=[1] * 40, w=[1, 9] * 20, y=[0, 1] * 20)).json
    assert (weighted["search_score"], weighted["honest_score"]) == pytest.approx((0.9, 0.9))
    line = "tune t.csv --json --test u.csv --scoring recall --positive low"
    assert hornbeam(line, t=STEP, u="x,y\n1,low\n12,low\n13,high\n").json["honest_score"] == 0.5


def test_a_fold_without_a_score_is_left_out(hornbeam):
    rare = table(x=np.arange(30) + 0.5, y=[0] * 27 + [1] * 3)
    assert hornbeam("tune t.csv --json --scoring roc_auc", t=rare).json["folds"] == 3


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--grid max_depth", STEP, "NAME=V1,V2"),
        ("--grid maxdepth=1,2", STEP, "Did you mean 'max_depth'?"),
        ("--grid max_depth=1,deep", STEP, "whole number"),
        ("--grid max_depth=1 --set max_depth=2", STEP, "both"),
        ("--grid cost_matrix=[[0,1],[2,0]]", STEP, "--set"),
        ("--scoring acuracy", STEP, "Did you mean 'accuracy'?"),
        ("--scoring r2", STEP, "no meaning"),
        (" ".join(f"--grid {name}={'2,' * 30}3" for name in ("cp", "max_depth", "cv")), STEP, "limit is 10,000"),
        ("", "x,y\n1,a\n", "only 1 sample"),
        ("", "x,y\n1,0.5\n2,1.5\n3,2\n", "undefined on every fold"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals(hornbeam, options, content, message):
    assert message in hornbeam(f"tune t.csv {options}", t=content, status=1).err.splitlines()[-1]
