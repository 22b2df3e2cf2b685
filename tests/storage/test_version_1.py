"""Models that the release with format version 1 fitted and saved, beside what that release answered."""

import json

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.storage.model_file import read_model
from tests.random_trees import exact_content
from tests.storage.saved.write_version_1 import HERE, table

RECORDED = json.loads((HERE / "v1-fitted.json").read_text(encoding="utf-8"))
X, LABELS, _, _ = table()
CLASS_TOTALS = np.unique(LABELS, return_counts=True)[1]


def loaded(name):
    return hb.load(HERE / f"v1-fitted-{name}.hornbeam")


@pytest.mark.parametrize("name", RECORDED)
def test_it_answers_as_it_did_and_keeps_its_findings(name):
    estimator, recorded = loaded(name), RECORDED[name]
    model, findings = estimator.model_, dict(recorded["findings"])
    assert estimator.predict(X[::5]).tolist() == recorded["predict"]
    assert model.predictor.values(model.encode(X[::5])).tolist() == recorded["values"]
    assert model.seed == findings.pop("seed", None)
    assert [labels.tolist() for labels in model.label_sets] == [one["classes"] for one in findings.pop("targets", [])]
    if "class_weights" in findings:
        assert model.class_weights.tolist() == findings.pop("class_weights")
    assert {name: model.findings.to_plain()[name] for name in findings} == findings


@pytest.mark.parametrize("name", RECORDED)
def test_it_is_whole_after_saving_in_the_present_format(name, tmp_path):
    estimator = loaded(name)
    hb.save(estimator, tmp_path / "model")
    assert exact_content(read_model(tmp_path / "model")) == exact_content(estimator.model_)


@pytest.mark.parametrize("name", ["cart", "cart-costs", "c45", "auto"])
def test_real_rows_are_recovered_where_the_file_proves_them(name):
    np.testing.assert_array_equal(loaded(name).model_.real_rows()[0], CLASS_TOTALS)


@pytest.mark.parametrize("name", ["cart-balanced", "cart-weighted", "forest", "auto-weighted"])
def test_weights_and_draws_are_not_taken_for_real_rows(name):
    assert loaded(name).model_.real_rows() is None
