"""`split_node`, `prune_node`, `grow_node` and `refresh`, on every learner."""

import warnings
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import hornbeam as hb
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.errors import HornbeamWarning
from tests.random_trees import exact_content
from tests.steering.loans import answers, assert_monotonic_in_debt, assert_ordinary, column_at, loans, reaches, tree_of
from tests.storage.saved import write_version_1

X, BAD, LOSS = loans()
CLASSIC = {
    "cart": DecisionTreeClassifier(max_depth=4),
    "leaf budget": DecisionTreeClassifier(max_leaf_nodes=12, min_samples_leaf=0.02, criterion="entropy"),
    "surrogates": DecisionTreeClassifier(cp=0.004, missing="surrogate"),
    "class weights": DecisionTreeClassifier(class_weight="balanced", min_impurity_decrease=0.004),
    "costs": DecisionTreeClassifier(max_depth=4, cost_matrix=[[0, 3], [1, 0]]),
    "cross-validated": DecisionTreeRegressor(prune="cv", cv=3),
    "medians": DecisionTreeRegressor(max_depth=4, criterion="absolute_error"),
    "poisson": DecisionTreeRegressor(max_depth=4, criterion="poisson"),
    "monotonic": DecisionTreeRegressor(max_depth=4, monotonic_cst={"debt": 1}),
    "id3": hb.ID3Classifier(max_depth=4, min_weight_fraction_leaf=0.02),
    "id3 by gini": hb.ID3Classifier(criterion="gini", min_impurity_decrease=0.004),
    "c45": hb.C45Classifier(),
}
# With a fixed root, the edits below suit an AutoTree whatever else it finds.
MODELS = CLASSIC | {
    "auto": hb.AutoTreeClassifier(class_weight="balanced", forced_splits=[("debt", 0.5)]),
    "auto number": hb.AutoTreeRegressor(forced_splits=[("debt", 0.5)]),
}


@cache
def fitted(name):
    y = BAD if hasattr(MODELS[name], "predict_proba") else LOSS
    return clone(MODELS[name]).fit(X, y), y


def inner_node(model):
    return int(np.flatnonzero(tree_of(model).n_children)[1])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "edit",
    [
        lambda model, y, node: hb.split_node(model, X, y, node, "age", 45),
        lambda model, y, node: hb.split_node(model, X, y, node, "region", ["north", "east"]),
        lambda model, y, node: hb.split_node(model, X, y, node, "region"),
        lambda model, y, node: hb.split_node(model, X, y, node, "applied"),
        lambda model, y, node: hb.prune_node(model, node),
        lambda model, y, node: hb.grow_node(model, X, y, node, max_leaf_nodes=5),
    ],
    ids=["at a number", "at levels", "best of a category", "best of a date", "prune", "grow"],
)
def test_an_edit_gives_an_ordinary_model_and_touches_only_its_node(name, edit, tmp_path):
    model, y = fitted(name)
    node, untouched = inner_node(model), exact_content(model.model_)
    edited = edit(model, y, node)
    assert exact_content(model.model_) == untouched and type(edited) is type(model)
    assert [made.node for made in edited.model_.edits] == [node]
    assert_ordinary(edited, X, y, tmp_path)
    whole = X.drop_nulls()
    others = whole.filter(~reaches(model, whole, node))
    assert np.array_equal(answers(edited, others), answers(model, others))


@pytest.mark.parametrize("name", ["cart", "surrogates", "class weights", "costs", "cross-validated", "medians"])
def test_new_leaves_answer_as_their_rows_do(name):
    model, y = fitted(name)
    edited = hb.split_node(model, X, y, 2, "age", 40)
    first, ends = tree_of(edited).first_child[2], edited.apply(X)
    assert (X["age"].filter(ends == first).max(), X["age"].filter(ends == first + 1).min()) == (40, 41)
    for leaf in (first, first + 1):
        if y is LOSS:
            expected = (np.median if name == "medians" else np.mean)(y[ends == leaf])
        else:
            weights = np.where(y == "bad", 1 / np.mean(y == "bad"), 1 / np.mean(y == "good"))[ends == leaf]
            expected = np.average(y[ends == leaf] == "good", weights=weights if name == "class weights" else None)
        assert answers(edited, X)[ends == leaf] == pytest.approx(expected)


def test_a_column_alone_gets_the_test_of_the_split_table():
    model, y = fitted("cart")
    for column in X.columns:
        edited = hb.split_node(model, X, y, 1, column)
        tree = tree_of(edited)
        gain = tree.drop_in(tree.cost)[1] * tree.weight[0] / tree.weight[1]
        assert gain == pytest.approx(hb.split_table(X, y, model=model, node=1)[column].cart_gain)


@pytest.mark.parametrize("name", [name for name in CLASSIC if name not in ("monotonic", "c45")])
def test_growing_undoes_pruning(name):
    model, y = fitted(name)
    for node in np.flatnonzero(tree_of(model).n_children)[:4]:
        regrown = hb.grow_node(hb.prune_node(model, node), X, y, node)
        assert hb.export_text(regrown) == hb.export_text(model)
        assert regrown.feature_importances_ == pytest.approx(model.feature_importances_)


def test_growing_c45_from_its_root_is_fitting_it():
    model, y = fitted("c45")
    assert hb.export_text(hb.grow_node(hb.prune_node(model, 0), X, y, 0)) == hb.export_text(model)


@pytest.mark.parametrize("prune", ["pre_validation", "reduced_error"])
def test_growing_holds_rows_out_as_the_fit_did(prune):
    model = DecisionTreeClassifier(prune=prune).fit(X, BAD)
    assert np.array_equal(hb.grow_node(hb.prune_node(model, 0), X, BAD, 0).apply(X), model.apply(X))


def test_a_number_of_leaves_lifts_the_models_limits():
    model = DecisionTreeClassifier(max_depth=1).fit(X, BAD)
    with pytest.warns(HornbeamWarning, match="own limits and pruning allow no further split"):
        assert hb.grow_node(model, X, BAD, 2).model_.edits == ()
    rows = reaches(model, X, 2)
    own = DecisionTreeClassifier(max_leaf_nodes=4).fit(X.filter(rows), BAD[rows])
    assert answers(hb.grow_node(model, X, BAD, 2, 4), X)[rows] == pytest.approx(answers(own, X)[rows])


@pytest.mark.parametrize("name", CLASSIC)
def test_a_refresh_on_the_training_rows_changes_nothing(name):
    model, y = fitted(name)
    with warnings.catch_warnings(action="ignore"):  # A multiway tree has empty branches.
        old, new = tree_of(model), tree_of(hb.refresh(model, X, y))
    for figure in ("value", "weight", "impurity"):
        assert getattr(new, figure) == pytest.approx(getattr(old, figure))


@pytest.mark.filterwarnings("ignore:.* no rows")
@pytest.mark.parametrize("name", MODELS)
def test_a_refresh_keeps_the_tests_and_takes_the_new_rows(name, tmp_path):
    model, y = fitted(name)
    rows, bad, loss = loans(2000, seed=1)
    later = np.where(bad == "bad", "good", "bad") if y is BAD else loss + 2
    refreshed = hb.refresh(model, rows, later)
    assert np.array_equal(refreshed.apply(rows), model.apply(rows))
    truth = later == "good" if y is BAD else later
    assert np.mean((answers(refreshed, rows) - truth) ** 2) < 0.9 * np.mean((answers(model, rows) - truth) ** 2)
    assert_ordinary(refreshed, rows, later, tmp_path)


def test_a_refresh_weighs_rows():
    model, weights = fitted("medians")[0], np.arange(len(X)) % 3 + 1
    copies = np.repeat(np.arange(len(X)), weights)
    weighted, copied = hb.refresh(model, X, LOSS, sample_weight=weights), hb.refresh(model, X[copies], LOSS[copies])
    ends = model.apply(X)
    assert weighted.predict(X) == pytest.approx([np.median(LOSS[copies][ends[copies] == end]) for end in ends])
    assert copied.predict(X) == pytest.approx(weighted.predict(X))


@pytest.mark.parametrize("name", [name for name in MODELS if name != "monotonic"])
def test_a_leaf_without_rows_keeps_its_estimate(name, tmp_path):
    model, y = fitted(name)
    is_given = reaches(model, X, 1) & (X["age"].is_not_null() & X["region"].is_not_null()).to_numpy()
    with pytest.warns(HornbeamWarning, match="got no rows and keep"):
        refreshed = hb.refresh(model, X.filter(is_given), y[is_given])
    others = X.drop_nulls().filter(reaches(model, X.drop_nulls(), 2))
    assert np.array_equal(answers(refreshed, others), answers(model, others))
    assert_ordinary(refreshed, X.filter(is_given), y[is_given], tmp_path)


@pytest.mark.parametrize("name", ["cart", "class weights", "costs", "c45", "auto"])
def test_rows_of_one_class_will_do(name):
    model, is_good = fitted(name)[0], BAD == "good"
    with warnings.catch_warnings(action="ignore", category=HornbeamWarning):
        refreshed = hb.refresh(model, X.filter(is_good), BAD[is_good])
    assert refreshed.classes_.tolist() == ["bad", "good"]
    assert set(refreshed.predict(X.filter(is_good))) == {"good"}


@pytest.mark.parametrize("name", ["cart", "c45", "cross-validated", "auto"])
def test_other_rows_than_those_of_the_fit_are_pointed_out(name, tmp_path):
    model, y = fitted(name)
    rows, bad, loss = loans(1500, seed=2)
    with pytest.warns(HornbeamWarning, match="not the rows that the model learnt from"):
        edited = hb.split_node(model, rows, bad if y is BAD else loss, 1, "age", 40)
    assert_ordinary(edited, rows, bad if y is BAD else loss, tmp_path)
    others = X.drop_nulls().filter(reaches(model, X.drop_nulls(), 2))
    assert np.array_equal(answers(edited, others), answers(model, others))


@pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor, hb.AutoTreeRegressor])
def test_monotonic_constraints_outlast_any_edits(kind):
    y, direction = (BAD, -1) if kind is DecisionTreeClassifier else (LOSS, 1)
    model, random = kind(max_depth=4, monotonic_cst={"debt": direction}).fit(X, y), np.random.default_rng(0)
    for step in range(16):
        node = random.choice(np.flatnonzero(tree_of(model).n_rows > 40)[1:])
        if step % 4 == 0:
            model = hb.split_node(model, X, y, node, random.choice(["debt", "applied"]))
        elif step % 4 == 1:
            model = hb.grow_node(model, X, y, node, 6)
        elif step % 4 == 2:
            model = hb.prune_node(model, node)
        else:
            model = hb.refresh(model, X, y if step % 8 == 7 else random.permutation(y))
        assert_monotonic_in_debt(model, X[:150], direction)


def test_the_cutoff_stays():
    model = hb.with_cutoff(fitted("cart")[0], 0.2, "bad")
    for edited in (hb.split_node(model, X, BAD, 1, "age"), hb.prune_node(model, 1), hb.refresh(model, X, BAD)):
        assert np.array_equal(edited.predict(X) == "bad", edited.predict_proba(X)[:, 0] >= 0.2)


def test_the_list_of_edits():
    model = hb.split_node(DecisionTreeClassifier(max_depth=2).fit(X, BAD), X, BAD, 0, "age", 25)
    model = hb.refresh(hb.prune_node(hb.grow_node(model, X, BAD, 2, 3), 2), X, BAD)
    assert [(edit.action, edit.rule, edit.test, edit.leaves_after) for edit in model.model_.edits] == [
        ("split", "", "age <= 25", 2),
        ("grow", "age > 25", "", 4),
        ("prune", "age > 25", "", 2),
        ("refresh", "", "", 2),
    ]
    assert model.fit(X, BAD).model_.edits == ()


@pytest.mark.parametrize(
    "name", [name for name in write_version_1.fits() if name not in ("forest", "cart-two-targets")]
)
def test_a_file_of_version_1(name, tmp_path):
    model, rows = hb.load(write_version_1.HERE / f"v1-fitted-{name}.hornbeam"), write_version_1.table()[0]
    _, y, weights = write_version_1.fits()[name]
    with warnings.catch_warnings(action="ignore", category=HornbeamWarning):
        hb.save(hb.prune_node(model, 1), tmp_path / "pruned.hornbeam")
        edited = hb.split_node(hb.load(tmp_path / "pruned.hornbeam"), rows, y, 1, "age", 40, sample_weight=weights)
        edited = hb.grow_node(edited, rows, y, 2, 3, sample_weight=weights)
        refreshed = hb.refresh(edited, rows, y, sample_weight=weights)
    for each in (edited, refreshed):
        assert column_at(each, 1) == "age"
        assert_ordinary(each, rows, y, tmp_path)


def test_refusals():
    model, forest = fitted("cart")[0], hb.RandomForestClassifier(1, max_depth=2).fit(X, BAD)
    last = tree_of(model).n_nodes - 1
    for message, edit in {
        f"no node 99: the nodes of this tree are numbered 0 to {last}": lambda: hb.prune_node(model, 99),
        "no node -1": lambda: hb.grow_node(model, X, BAD, -1),
        "no node 1.5": lambda: hb.split_node(model, X, BAD, 1.5, "age"),
        "no column 'height'": lambda: hb.split_node(model, X, BAD, 1, "height"),
        "holds numbers": lambda: hb.split_node(model, X, BAD, 1, "age", "old"),
        "At node 1, the split on 'debt' at 0.99 leaves one side": lambda: hb.split_node(model, X, BAD, 1, "debt", 0.99),
        "finds no test": lambda: hb.split_node(model, X.with_columns(age=30), BAD, 1, "age"),
        "None of these rows reaches node 1": lambda: hb.grow_node(model, X.with_columns(debt=1.0), BAD, 1),
        "max_leaf_nodes must be": lambda: hb.grow_node(model, X, BAD, 1, 1),
        "holds \\['late'\\], but the model's classes": lambda: hb.refresh(model, X, np.where(X["owner"], "late", BAD)),
        "lacks the column 'age'": lambda: hb.refresh(model, X.drop("age"), BAD),
        "A forest cannot be edited": lambda: hb.prune_node(forest, 0),
        "A forest cannot": lambda: hb.refresh(forest, X, BAD),
        "not fitted": lambda: hb.prune_node(DecisionTreeClassifier(), 0),
    }.items():
        with pytest.raises(hb.HornbeamError, match=message):
            edit()
    with pytest.warns(HornbeamWarning, match="is a leaf already"):
        assert hb.prune_node(model, last).get_n_leaves() == model.get_n_leaves()


def test_a_level_that_is_new_in_the_rows_of_an_edit(tmp_path):
    rows = X.with_columns(region=pl.col("region").replace("west", "abroad"))
    for name in ("cart", "surrogates", "id3"):
        with warnings.catch_warnings(action="ignore", category=HornbeamWarning):
            edited = hb.grow_node(hb.split_node(fitted(name)[0], rows, BAD, 0, "region", "north"), rows, BAD, 2, 6)
        assert tree_of(edited).n_nodes > 3 and reaches(edited, rows, 2)[rows["region"].eq_missing("abroad")].all()
        assert hb.segments(edited, rows)["new_rows"].sum() == pytest.approx(len(rows))
