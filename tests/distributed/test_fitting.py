import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification

import hornbeam
from hornbeam import DecisionTreeClassifier as Classifier
from hornbeam import DecisionTreeRegressor as Regressor
from hornbeam import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from hornbeam.errors import InputError, SettingError
from tests.partitioned import assert_same_trees, features, few_valued, parted

pytestmark = pytest.mark.usefixtures("client")
growth = pytest.importorskip("hornbeam.distributed.growth")

FRAME = few_valued()


def fitted(estimator, frame, weighted=False, **options):
    target = "label" if is_classifier(estimator) else "amount"
    return clone(estimator).fit(features(frame), frame[target], frame["weight"] if weighted else None, **options)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        Classifier(),
        Classifier(max_depth=6, criterion="entropy", class_weight="balanced"),
        Classifier(criterion="gain_ratio", min_samples_leaf=0.01, categorical_features=["count"]),
        Classifier(max_features=3, random_state=4, min_samples_split=30),
        Classifier(max_leaf_nodes=25, class_weight={"low": 0, "high": 2, "middle": 1}),
        Classifier(cp=0.003, level_penalty=1.0),
        Classifier(prune="pessimistic", cost_matrix=[[0, 1, 1], [4, 0, 1], [1, 2, 0]]),
        Regressor(),
        Regressor(max_depth=5, min_weight_fraction_leaf=0.02),
        Regressor(ccp_alpha=0.002, min_impurity_decrease=0.001),
        Regressor(cp=0.004, max_leaf_nodes=12),
        RandomForestClassifier(3, bootstrap=False, random_state=1, class_weight="balanced", min_samples_leaf=4),
        RandomForestRegressor(2, bootstrap=False, random_state=1, max_features=0.5, ccp_alpha=0.001),
    ],
    ids=repr,
)
def test_few_values_give_the_tree_that_memory_gives(estimator, weighted):
    assert_same_trees(fitted(estimator, parted(FRAME), weighted), fitted(estimator, FRAME, weighted))


@pytest.mark.parametrize("cuts", [(), (1, 2, 2, 2999), range(0, 3001, 150)])
def test_any_partitions_and_passes_give_that_tree(cuts, monkeypatch):
    monkeypatch.setattr(growth, "PASS_BYTES", 20_000)
    for estimator in (Classifier(max_depth=7), Regressor(max_depth=4)):
        assert_same_trees(fitted(estimator, parted(FRAME, cuts)), fitted(estimator, FRAME))


@pytest.mark.parametrize(
    "change", [lambda y: y + 1e12, lambda y: y * 1e-140, lambda y: y + 1e100 * (FRAME["count"] > 30)]
)
def test_offsets_and_scales_of_the_target_cost_no_digits(change):
    frame = FRAME.assign(amount=change(FRAME["amount"]))
    assert_same_trees(fitted(Regressor(max_depth=4), parted(frame)), fitted(Regressor(max_depth=4), frame))


@pytest.mark.parametrize("prune", ["validation", "pre_validation", "reduced_error"])
@pytest.mark.parametrize("estimator", [Classifier(class_weight="balanced"), Regressor()], ids=repr)
def test_given_validation_rows_prune_as_in_memory(estimator, prune):
    other, estimator = few_valued(seed=1), clone(estimator).set_params(prune=prune)

    def held(frame):
        target = "label" if is_classifier(estimator) else "amount"
        return {"X_val": features(frame), "y_val": frame[target], "sample_weight_val": frame["weight"]}

    expected = fitted(estimator, FRAME, **held(other))
    for frame in (other, parted(other, (100,))):
        assert_same_trees(fitted(estimator, parted(FRAME), **held(frame)), expected)


def test_a_validation_share_prunes_well_whatever_the_partitions():
    estimator, test = Classifier(prune="validation"), few_valued(seed=2)
    pruned, whole = fitted(estimator, parted(FRAME)), fitted(Classifier(), FRAME)
    assert_same_trees(pruned, fitted(estimator, parted(FRAME, (1500,))))
    assert pruned.model_.trees[0].n_rows[0] == pytest.approx(2250, abs=80)
    assert pruned.get_n_leaves() < whole.get_n_leaves() / 2
    assert pruned.score(features(test), test["label"]) > whole.score(features(test), test["label"])


def test_a_bootstrap_forest_scores_as_in_memory_whatever_the_partitions():
    estimator, test = RandomForestRegressor(12, random_state=0, max_samples=0.5, min_samples_leaf=5), few_valued(seed=2)
    forest, local = fitted(estimator, parted(FRAME), True), fitted(estimator, FRAME, True)
    assert_same_trees(forest, fitted(estimator, parted(FRAME, (1500,)), True))
    drawn = [tree.weight[0] for tree in forest.model_.trees]
    assert len(set(drawn)) > 6
    assert np.mean(drawn) == pytest.approx(local.model_.trees[0].weight[0], rel=0.03)
    scores = [each.score(features(test), test["amount"]) for each in (forest, local)]
    assert scores[0] == pytest.approx(scores[1], abs=0.015)


def test_continuous_columns_lose_little_and_their_thresholds_part_the_training_rows(tmp_path):
    X, y = make_classification(160_000, 10, n_informative=6, flip_y=0.03, random_state=0)
    X[::17, 2] = np.nan
    train, test = (frame := pd.DataFrame(X).add_prefix("x").assign(y=y))[:80_000], frame[80_000:]
    partitions = parted(train, (30_000, 70_000))
    for depth in (8, 12):
        tree = Classifier(max_depth=depth).fit(partitions.drop(columns="y"), partitions["y"])
        exact = Classifier(max_depth=depth).fit(train.drop(columns="y"), train["y"])
        assert tree.score(test, test["y"]) > exact.score(test, test["y"]) - 0.003
        nodes = tree.model_.trees[0]
        ends = np.bincount(tree.apply(train), minlength=nodes.n_nodes)
        np.testing.assert_array_equal(ends, nodes.n_rows * (nodes.n_children == 0))
    hornbeam.save(tree, tmp_path / "m.hornbeam")
    np.testing.assert_array_equal(hornbeam.load(tmp_path / "m.hornbeam").predict(test), tree.predict(test))


def test_max_bins_is_the_most_values_that_stay_exact():
    frame = pd.DataFrame({"x": np.arange(3000) % 100})
    partitions = parted(frame)
    leaves = [Regressor(max_bins=n).fit(partitions, partitions["x"]).get_n_leaves() for n in (100, 99, 10)]
    assert leaves == [100, 99, 10]


def test_identifiers_are_judged_on_the_whole_table():
    rows = np.arange(150_000)
    frame = pd.DataFrame({"id": rows.astype(str), "repeats": (rows % 50_000).astype(str), "y": rows % 2})
    partitions = parted(frame, (50_000, 100_000))
    tree = Classifier(max_depth=1).fit(partitions[["id", "repeats"]], partitions["y"])
    assert tree.model_.schema.identifiers == {"id"}
    with pytest.raises(InputError, match=r"'id' has about 1[45]\d,\d+ levels"):
        Classifier(categorical_features=["id"]).fit(partitions[["id"]], partitions["y"])


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    expected, read, killed = fitted(Regressor(), parted(FRAME), True), growth.Growth._read, []

    def read_after_a_kill(self, batch, inherited):
        if batch[0].depth == 2 and not killed:
            address = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            killed.append(client.run(psutil.os.getpid, workers=[address])[address])
            psutil.Process(killed[0]).kill()
        read(self, batch, inherited)

    psutil = pytest.importorskip("psutil")
    monkeypatch.setattr(growth.Growth, "_read", read_after_a_kill)
    found = fitted(Regressor(), parted(FRAME), True)
    client.wait_for_workers(2)
    assert len(killed) == 1
    assert_same_trees(found, expected)
    np.testing.assert_array_equal(found.model_.trees[0].value, expected.model_.trees[0].value)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (Classifier(prune="cv"), "prune='cv'"),
        (Classifier(missing="surrogate"), "missing="),
        (Classifier(splitter="random"), "splitter="),
        (Regressor(criterion="absolute_error"), "criterion="),
        (Regressor(criterion="gamma"), "criterion="),
        (ExtraTreesClassifier(2), "splitter="),
        (Regressor(monotonic_cst=[1] * 9), "monotonic_cst="),
        (RandomForestClassifier(oob_score=True), "oob_score="),
        (RandomForestClassifier(warm_start=True), "warm_start="),
        (RandomForestClassifier(class_weight="balanced_subsample"), "class_weight="),
        (hornbeam.C45Classifier(), "c45"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(estimator, named):
    with pytest.raises(SettingError, match=named):
        fitted(estimator, parted(FRAME))


def test_bad_tables_are_refused():
    partitions = parted(FRAME)
    X, y = features(partitions), partitions["label"]
    late = FRAME.index == 1000
    mixed = FRAME.assign(count=FRAME["count"].astype(object).where(FRAME.index < 2100, "many"))
    for message, call in {
        "y must be too": lambda: Classifier().fit(X, FRAME["label"]),
        "6 partitions, but y has 2": lambda: Classifier().fit(X, parted(FRAME[1:], (5,))["label"]),
        "no rows": lambda: fitted(Classifier(), parted(FRAME[:0], (0,))),
        "groups": lambda: Classifier().fit(X, y, groups=y),
        "partition 4: Column 'price' contains inf": lambda: fitted(
            Classifier(), parted(FRAME.assign(price=FRAME["price"].mask(late, np.inf)))
        ),
        "partition 4: .* missing": lambda: fitted(Classifier(), parted(FRAME.assign(label=FRAME["label"].mask(late)))),
        "zero throughout": lambda: fitted(Classifier(), parted(FRAME.assign(weight=0)), True),
        "X.compute": lambda: hornbeam.TreeSearchCV(Classifier(), {"max_depth": [1]}).fit(X, y),
    }.items():
        with pytest.raises(InputError, match=message):
            call()
    with (
        pytest.importorskip("dask").config.set({"dataframe.convert-string": False}),
        pytest.raises(InputError, match="'count' holds numbers in one partition and text"),
    ):
        fitted(Classifier(), parted(mixed))


def test_dask_arrays_fit_too():
    import dask.array as da

    X, y = FRAME[["count", "price"]].to_numpy(), FRAME["amount"].to_numpy()
    tree = Regressor(max_depth=3).fit(da.from_array(X, (1000, 1)), da.from_array(y, 1000))
    np.testing.assert_allclose(tree.predict(X), Regressor(max_depth=3).fit(X, y).predict(X))


@pytest.mark.parametrize("n_rows", [1, 2, 9])
def test_a_handful_of_rows(n_rows):
    frame = FRAME[:n_rows]
    for estimator in (Classifier(), Regressor()):
        assert_same_trees(fitted(estimator, parted(frame, (1,))), fitted(estimator, frame))
    forest = fitted(RandomForestRegressor(6, max_samples=1, random_state=0), parted(frame, (1,)))
    assert all(tree.n_rows[0] for tree in forest.model_.trees)


@pytest.mark.interpreted
def test_a_chain_of_splits_without_a_client():
    frame = pd.DataFrame({"x": np.arange(120), "y": np.arange(120) % 2})
    partitions = parted(frame, (50,))
    with pytest.importorskip("dask").config.set(scheduler="threads"):
        tree = Classifier().fit(partitions[["x"]], partitions["y"])
    assert tree.get_depth() == 119
    assert_same_trees(tree, Classifier().fit(frame[["x"]], frame["y"]))
