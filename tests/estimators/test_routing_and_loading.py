from dataclasses import replace

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate

import hornbeam
from hornbeam.errors import HornbeamWarning

X = np.random.default_rng(0).random((60, 3))
y, groups = X[:, 0] > 0.5, np.arange(60) // 5


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "C45Classifier", "RandomForestClassifier"])
def test_groups_can_be_routed_to_the_splitter_alone(name):
    model = getattr(hornbeam, name)(random_state=0)
    expected = cross_validate(model, X, y, cv=GroupKFold(3), groups=groups)["test_score"]
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(model, X, y, cv=GroupKFold(3), params={"groups": groups})["test_score"]
    assert found.tolist() == expected.tolist()


def test_groups_reach_a_tree_that_asks_for_them():
    with sklearn.config_context(enable_metadata_routing=True):
        model = hornbeam.DecisionTreeClassifier(prune="cv")
        assert not model.get_metadata_routing().consumes("fit", ["groups", "X_val"])
        assert model.set_fit_request(groups=True).get_metadata_routing().consumes("fit", ["groups"]) == {"groups"}


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "RandomForestClassifier"])
def test_a_setting_from_a_later_version_does_not_stop_loading(name, tmp_path):
    fitted = getattr(hornbeam, name)(max_depth=2).fit(X, y)
    settings = {**fitted.model_.settings, "new_idea": {"depth": 2}, "criterion": "new_criterion"}
    hornbeam.save(replace(fitted.model_, settings=settings), tmp_path / "m")
    with pytest.warns(HornbeamWarning, match="new_idea"):
        loaded = hornbeam.load(tmp_path / "m")
    assert loaded.max_depth == 2
    assert loaded.predict_proba(X).tolist() == fitted.predict_proba(X).tolist()
    assert "<svg" in hornbeam.export_svg(loaded, impurity=True)
