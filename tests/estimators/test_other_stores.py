"""Saving with skops and with MLflow, as docs/scikit-learn.md shows it."""

import numpy as np
import pandas as pd
import pytest

import hornbeam

TABLE = pd.DataFrame({"city": ["北京", "Graz", None, "Lyon"] * 10, "age": np.r_[np.nan, 1:40]})
CHURNED = np.where((TABLE["city"] == "Graz") | (TABLE["age"] > 30), "yes", "no")
KINDS = [hornbeam.DecisionTreeClassifier, hornbeam.RandomForestClassifier, hornbeam.AutoTreeClassifier]


def our_types(model):
    """The types that skops asks its user to trust. All must be ours, so that a user can judge the list."""
    skops = pytest.importorskip("skops.io")
    names = skops.get_untrusted_types(data=skops.dumps(model))
    assert [name for name in names if not name.startswith("hornbeam.")] == []
    return names


@pytest.mark.parametrize("kind", [*KINDS, hornbeam.C45Classifier])
def test_skops(kind):
    skops, model = pytest.importorskip("skops.io"), kind().fit(TABLE, CHURNED)
    expected = model.predict_proba(TABLE)
    loaded = skops.loads(skops.dumps(model), trusted=our_types(model))
    np.testing.assert_array_equal(loaded.predict_proba(TABLE), expected)
    assert loaded.predict(TABLE).tolist() == model.predict(TABLE).tolist()


@pytest.mark.parametrize("form", ["skops", "cloudpickle"])
@pytest.mark.parametrize("kind", KINDS[:2])
def test_mlflow(kind, form, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "runs").as_uri())
    monkeypatch.chdir(tmp_path)
    mlflow, model = pytest.importorskip("mlflow"), kind().fit(TABLE, CHURNED)
    options = {"skops_trusted_types": our_types(model)} if form == "skops" else {}
    mlflow.sklearn.save_model(model, "model", serialization_format=form, pip_requirements=[], **options)
    assert type(mlflow.sklearn.load_model("model")) is kind
    assert mlflow.pyfunc.load_model("model").predict(TABLE).tolist() == model.predict(TABLE).tolist()
