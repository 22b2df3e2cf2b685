"""Tools that were written for scikit-learn's trees give right answers for ours, or an error."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, inspection, tree
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.errors import HornbeamWarning, InputError

TREES = [DecisionTreeClassifier, DecisionTreeRegressor, hornbeam.ExtraTreeClassifier, hornbeam.ExtraTreeRegressor]
AUTO = [hornbeam.AutoTreeClassifier, hornbeam.AutoTreeRegressor]
FORESTS = [hornbeam.RandomForestClassifier, hornbeam.RandomForestRegressor]
FORESTS += [hornbeam.ExtraTreesClassifier, hornbeam.ExtraTreesRegressor]
NAMES = ["a", "b", "c"]


def imported(name):
    """eli5 0.16 and skl2onnx 1.20 import a class that scikit-learn 1.10 removed. The lowest versions test them."""
    try:
        return pytest.importorskip(name, exc_type=ModuleNotFoundError)
    except ImportError as error:
        if "PassiveAggressive" in str(error):
            pytest.xfail(f"{name} cannot be imported beside this scikit-learn")
        raise


def table(seed, gaps=0.1, dtype=float):
    """Tenths, which float32 does not hold exactly. Rows outside a node often lie right on its threshold."""
    random = np.random.default_rng(seed)
    X = random.integers(1, 60, (300, 3)) / 10
    y = X[:, 0] + np.sin(X[:, 1]) + random.normal(0, 0.5, 300)
    return np.where(random.random(X.shape) < gaps, np.nan, X).astype(dtype), y


@pytest.fixture
def fit(tmp_path):
    def saved_and_loaded(kind, X, y, **settings):
        model = kind(max_depth=5, random_state=0, **settings | ({"n_estimators": 5} if kind in FORESTS else {}))
        hornbeam.save(model.fit(X, np.digitize(y, [2, 4]) if is_classifier(model) else y), tmp_path / "model")
        return hornbeam.load(tmp_path / "model")

    return saved_and_loaded


def answers(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def by_shap(model, X):
    explained = pytest.importorskip("shap").TreeExplainer(model)(X)
    return explained.base_values + explained.values.sum(axis=1)


def by_treelite(model, X):
    treelite = pytest.importorskip("treelite")
    return treelite.gtil.predict(treelite.sklearn.import_model(model), X).squeeze()


def onnx_outputs(model, X, dtype=np.float32, **options):
    X = X.astype(dtype)
    options = {"zipmap": False, **options} if is_classifier(model) else options
    converted = imported("skl2onnx").to_onnx(model, X[:1], options=options or None)
    return pytest.importorskip("onnxruntime").InferenceSession(converted.SerializeToString()).run(None, {"X": X})


def by_skl2onnx(model, X):
    return onnx_outputs(model, X)[-1].squeeze()


def by_eli5(model, X):
    explain = imported("eli5").explain_prediction
    weights = [[target.feature_weights for target in explain(model, row).targets] for row in X]
    return np.squeeze([[sum(each.weight for each in own.pos + own.neg) for own in row] for row in weights])


def by_dtreeviz(model, X, y):
    return pytest.importorskip("dtreeviz").model(model, X, y, feature_names=NAMES, target_name="y")


def by_plot_tree(model):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    pytest.importorskip("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
    return [box.get_text() for box in tree.plot_tree(model, ax=figure.subplots())]


@pytest.mark.filterwarnings("error::hornbeam.errors.HornbeamWarning")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("tool", "kind"),
    [(tool, kind) for tool in (by_shap, by_skl2onnx) for kind in TREES + FORESTS]
    + [(by_treelite, kind) for kind in FORESTS],  # It takes no single tree, not even scikit-learn's.
)
def test_tools_that_route_rows_give_the_models_answers(fit, tool, kind, dtype):
    model, (rows, _) = fit(kind, *table(0, dtype=dtype)), table(1, dtype=dtype)
    np.testing.assert_allclose(tool(model, rows), answers(model, rows), atol=1e-5)


@pytest.mark.parametrize("kind", AUTO)
@pytest.mark.parametrize("tool", [by_shap, by_skl2onnx])
def test_a_value_on_one_of_autotrees_round_thresholds_goes_left(fit, tool, kind):
    model, (rows, _) = fit(kind, *table(0)), table(1)
    np.testing.assert_allclose(tool(model, rows), answers(model, rows), atol=1e-5)


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, hornbeam.RandomForestRegressor])
def test_shap_gives_our_shap_values(fit, kind):
    X, y = table(0)
    model = fit(kind, X, y)
    theirs = pytest.importorskip("shap").TreeExplainer(model).shap_values(X)
    np.testing.assert_allclose(theirs, hornbeam.shap_values(model, X), atol=1e-9)


@pytest.mark.parametrize("kind", TREES + AUTO + FORESTS)
def test_eli5(fit, kind):
    X, y = table(0)
    model = fit(kind, X, y)
    np.testing.assert_allclose(by_eli5(model, X[:20]), answers(model, X[:20]), atol=1e-9)
    listed = imported("eli5").explain_weights(model, feature_names=NAMES).feature_importances.importances
    assert {each.feature: each.weight for each in listed} == dict(zip(NAMES, model.feature_importances_, strict=True))


@pytest.mark.parametrize("kind", TREES + AUTO)
def test_dtreeviz(fit, kind):
    X, y = table(0, gaps=0)
    model = fit(kind, X, y)
    viz = by_dtreeviz(model, X, np.digitize(y, [2, 4]) if is_classifier(model) else y)
    leaves, counts = viz.shadow_tree.get_leaf_sample_counts()
    assert dict(zip(leaves, counts, strict=True)) == pd.Series(model.apply(X)).value_counts().to_dict()
    assert [viz.shadow_tree.predict(row) for row in X] == pytest.approx(model.predict(X))
    assert model.tree_.n_node_samples[leaves].tolist() == counts.tolist()


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_drawings_are_those_of_scikit_learns_own_tree(name):
    X, y = table(0, gaps=0, dtype=np.float32)
    y = np.where(y > 3, "high", "low") if "Class" in name else y
    ours, theirs = (getattr(home, name)(max_depth=2, min_samples_leaf=30).fit(X, y) for home in (hornbeam, tree))
    assert tree.export_text(ours, show_weights=True) == tree.export_text(theirs, show_weights=True)
    assert by_plot_tree(ours) == by_plot_tree(theirs)
    labels = [sorted(re.findall(r'\[label="(.*)', tree.export_graphviz(each, filled=True))) for each in (ours, theirs)]
    assert labels[0] == labels[1] != []


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, hornbeam.RandomForestRegressor])
def test_skl2onnx_finds_the_leaves_of_rows_with_missing_values(fit, kind):
    X, y = table(0)
    model = fit(kind, X, y)
    assert onnx_outputs(model, X, decision_leaf=True)[-1].squeeze().tolist() == model.apply(X).tolist()


@pytest.mark.parametrize("kind", FORESTS[:2])
def test_skl2onnx_with_float64_input_and_a_test_for_missing(fit, kind):
    X, y = table(0)
    model = fit(kind, X, y + 9 * np.isnan(X[:, 2]))
    assert any(np.isinf(member.tree_.threshold).any() for member in model)
    np.testing.assert_allclose(onnx_outputs(model, X, np.float64)[-1].squeeze(), answers(model, X), atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(with_mean=False, with_std=False), DecisionTreeRegressor(max_depth=4)),
        ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=4), 3, random_state=0),
        hornbeam.RandomForestRegressor(3, max_depth=4, random_state=0),
    ],
)
def test_skl2onnx_takes_our_trees_inside_others(model):
    X, y = table(0, dtype=np.float32)
    np.testing.assert_allclose(by_skl2onnx(model.fit(X, y), X), model.predict(X), atol=1e-5)


@pytest.mark.parametrize("imports", ["import skl2onnx; {}", "{}; assert 'skl2onnx' not in sys.modules"])
def test_skl2onnx_may_be_imported_before_or_after(imports):
    imported("skl2onnx")
    ours = "from hornbeam import DecisionTreeRegressor as Tree"
    script = f"import sys; {imports.format(ours)}; import skl2onnx; print(skl2onnx.get_model_alias(Tree))"
    assert "Hornbeam" in subprocess.check_output([sys.executable, "-c", script], text=True)


def inexpressible(case, kind=DecisionTreeClassifier):
    X, y = table(0)
    X[:, 2], y = X[:, 0] + 1, (y > 3).astype(int)
    match case:
        case "categories":
            return kind(max_depth=3, categorical_features=[0, 2]).fit(X.round(), y)
        case "dates":
            return kind(max_depth=3).fit({name: (y * 9).astype("M8[D]") for name in NAMES}, y)
        case "surrogate":
            return kind(max_depth=3, missing="surrogate").fit(X, y)
        case "shares":
            return hornbeam.C45Classifier(max_depth=3).fit(X, y)
        case "cost matrix":
            return kind(max_depth=3, cost_matrix=[[0, 1], [9, 0]]).fit(X, y)
        case "cut-off":
            return hornbeam.with_cutoff(kind(max_depth=3).fit(X, y), 0.1)


@pytest.mark.parametrize("case", ["categories", "dates", "surrogate", "shares", "cost matrix", "cut-off"])
@pytest.mark.parametrize(
    "tool",
    [
        lambda model, X: tree.export_text(model),
        lambda model, X: tree.export_graphviz(model),
        lambda model, X: by_plot_tree(model),
        lambda model, X: imported("eli5").explain_weights(model),
        lambda model, X: by_dtreeviz(model, X, X[:, 0] > 3).explain_prediction_path(X[0]),
        by_shap,
        by_skl2onnx,
    ],
    ids=["export_text", "export_graphviz", "plot_tree", "eli5", "dtreeviz", "shap", "skl2onnx"],
)
def test_what_the_arrays_cannot_express_is_refused_by_every_tool(case, tool):
    model = inexpressible(case)
    with pytest.raises(InputError, match=f"{case}.*hornbeam.plot_tree"):
        tool(model, table(0, gaps=0)[0])
    assert model.tree_.node_count == len(model.tree_.children_left) == 2 * model.get_n_leaves() - 1


@pytest.mark.parametrize("case", ["categories", "cut-off"])
@pytest.mark.parametrize("tool", [by_shap, by_treelite, by_skl2onnx, by_eli5])
def test_a_forest_is_refused_likewise(case, tool):
    with pytest.raises(InputError, match=f"{case}.*hornbeam.shap_values"):
        tool(inexpressible(case, hornbeam.RandomForestClassifier), table(0)[0][:2])


def test_more_than_two_branches_are_refused():
    with pytest.raises(AttributeError, match=r"more branches.*hornbeam\.export_text"):
        tree.export_text(hornbeam.ID3Classifier().fit({"x": list("abc")}, [0, 1, 2]))


def test_a_number_that_stands_for_missing_is_refused(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n" + "1,low\n5,high\n-999,high\n" * 9)
    model = hornbeam.fit(tmp_path / "rows.csv", na="-999", algorithm="cart", cv=0).model
    with pytest.raises(InputError, match="-999 in column 'x'"):
        tree.export_text(model)


def test_what_float32_merges_is_drawn_but_not_routed():
    X = 1_800_000_000 + np.arange(4.0)[:, None]
    model = DecisionTreeRegressor().fit(X, [0, 0, 1, 1])
    assert "<= 1800000001.50" in tree.export_text(model)
    for tool in (by_shap, by_skl2onnx):
        with pytest.raises(InputError, match=r"float32.*hornbeam\.to_sklearn"):
            tool(model, X)


def test_finer_values_than_float32_holds_bring_a_warning():
    X = np.random.default_rng(0).random((50, 1))
    model = DecisionTreeRegressor().fit(X, X[:, 0])
    with pytest.warns(HornbeamWarning, match="float32"):
        np.testing.assert_allclose(by_shap(model, X), X[:, 0])


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, hornbeam.RandomForestRegressor])
def test_partial_dependence_is_scikit_learns_on_the_same_trees(fit, kind):
    X, y = table(0, gaps=0, dtype=np.float32)
    model = fit(kind, X, y)
    ours, theirs = (inspection.partial_dependence(each, X, [1, 0]) for each in (model, hornbeam.to_sklearn(model)))
    np.testing.assert_allclose(ours["average"], theirs["average"])


@pytest.mark.parametrize("column", ["city", "size"])
def test_partial_dependence_with_categories_and_surrogates(column):
    X = pd.DataFrame({"city": list("abc") * 8, "size": np.repeat([1.0, 2.0], 12)})
    model = DecisionTreeRegressor(missing="surrogate").fit(X, 10 * (X["city"] == "b") + X["size"])
    found = inspection.partial_dependence(model, X, [column], categorical_features=["city"])["average"][0]
    assert found == pytest.approx([1.5, 11.5, 1.5] if column == "city" else [13 / 3, 16 / 3])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_skl2onnx_with_its_default_options_gives_labels_and_a_dict_for_each_row(dtype):
    X, y = table(0, dtype=dtype)
    model = hornbeam.RandomForestClassifier(3, random_state=0).fit(X, np.where(y > 3, "high", "low"))
    converted = imported("skl2onnx").to_onnx(model, X[:1]).SerializeToString()
    labels, shares = pytest.importorskip("onnxruntime").InferenceSession(converted).run(None, {"X": X})
    assert labels.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(pd.DataFrame(shares)[model.classes_], model.predict_proba(X), atol=1e-5)
