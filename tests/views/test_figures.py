"""One figure, one meaning: every view gives what the model predicts, beside counts of the real rows."""

import re
from dataclasses import replace

import numpy as np
import pytest

import hornbeam
from hornbeam import DecisionTreeClassifier, explain, export_rules, export_svg, export_text, with_cutoff
from hornbeam.errors import InputError
from hornbeam.model.real_rows import with_row_counts
from hornbeam.model.tree import RowCounts
from hornbeam.views.wording import percentage
from tests.random_trees import build_model, leaf, split, tree_of

# 4 of 200 rows are bad where x is 0, and 15 of 50 where it is 1.
X = np.repeat([[0], [1]], [200, 50], axis=0)
y = np.repeat(["bad", "good", "bad", "good"], [4, 196, 15, 35])


def picture(model, **options):
    """The SVG, with its lines of text joined."""
    return re.sub(r"</text><text[^>]*>", " ", export_svg(model, **options))


VIEWS = [export_text, export_rules, picture]


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("DecisionTreeClassifier", {}),
        ("DecisionTreeClassifier", {"class_weight": "balanced"}),
        ("DecisionTreeClassifier", {"cost_matrix": [[0, 9], [1, 0]]}),
        ("ID3Classifier", {"class_weight": {"bad": 5, "good": 1}}),
        ("RandomForestClassifier", {"n_estimators": 1, "random_state": 0}),
    ],
)
def test_the_headline_is_the_prediction_and_the_counts_are_real(learner, settings):
    model = getattr(hornbeam, learner)(**settings).fit(X, y)
    headline = f"bad {percentage(model.predict_proba([[1]])[0, 0])}"
    for view in VIEWS:
        assert re.search(rf"{headline}[^|]*?15 of 50 rows", view(model)), view
    explanation = str(explain(model, [[1]])[0])
    assert headline in explanation and "50 training rows (15 of class bad" in explanation
    if "class_weight" in settings:
        assert all("real rate 30%" in text for text in [explanation, *(view(model) for view in VIEWS)])
        assert f"{headline} predicted" in export_text(model)


@pytest.mark.parametrize("view", VIEWS)
def test_a_smoothed_leaf_shows_its_prediction_and_not_its_own_share(view):
    counts = RowCounts.of(np.array([[0, 0], [6, 0], [0, 3]]), 2)
    tree = replace(tree_of(split(0, 1.0, leaf(5, 1), leaf(1, 2))), is_unweighted=False, counts=counts)
    assert re.search(r"yes 66.7%;? 3 of 3 rows", view(build_model(tree)))


def test_a_weighted_mean_stands_beside_the_real_one():
    model = hornbeam.DecisionTreeRegressor().fit([[0], [0]], [0, 10], sample_weight=[1, 9])
    assert export_text(model) == "all rows: 9 (real mean 5, sd 5, 2 rows, weight 10)\n"
    assert "real mean 5" in export_svg(model) and "real mean 5" in str(explain(model, [[0]]))


def test_every_view_obeys_the_cutoff_and_names_it():
    model = hornbeam.with_cutoff(hornbeam.DecisionTreeClassifier().fit(X, y), 0.25)
    assert "x0 > 0.5: bad (bad 30%; 15 of 50 rows)" in export_text(model)
    assert "THEN bad (bad 30%" in export_rules(model) and "predicts bad" in export_svg(model)
    assert all("bad where its probability is at least 25%" in view(model) for view in VIEWS)
    assert "bad (bad 30%, at least the cut-off of 25%)" in str(explain(model, [[1]]))


@pytest.mark.parametrize("view", VIEWS)
def test_another_event_can_be_shown(view):
    model = hornbeam.DecisionTreeClassifier().fit(X, y)
    assert "good 70%" in view(model, positive="good") and "35 of 50 rows" in view(model, positive="good")
    with pytest.raises(InputError, match="not among the classes"):
        view(model, positive="ugly")


@pytest.mark.parametrize("view", VIEWS)
def test_a_model_without_real_counts_shows_what_it_has_and_says_so(view):
    tree = replace(tree_of(split(0, 1.0, leaf(9, 1, rows=7), leaf(1, 3, rows=2))), is_unweighted=False)
    text = view(build_model(tree))
    assert "yes 75%" in text and "2 rows" in text and " of 2 rows" not in text and "earlier version" in text


@pytest.mark.parametrize(
    ("learner", "settings", "name"),
    [
        ("DecisionTreeRegressor", {}, "variance"),
        ("DecisionTreeRegressor", {"criterion": "absolute_error"}, "absolute error"),
        ("DecisionTreeRegressor", {"criterion": "poisson"}, "Poisson deviance"),
        ("DecisionTreeClassifier", {"criterion": "gain_ratio"}, "entropy"),
        ("ID3Classifier", {}, "entropy"),
        ("C45Classifier", {}, "entropy"),
    ],
)
def test_impurity_has_its_criterions_name(learner, settings, name):
    model = getattr(hornbeam, learner)(**settings).fit(X, 1 + (y == "bad"))
    assert re.search(rf">{name} \d", export_svg(model, impurity=True))


def test_smoothed_probabilities_are_said_to_be_estimates():
    model = DecisionTreeClassifier().fit({"x": [1, 1, 2, 2]}, list("aabb")).model_
    (tree,) = model.trees
    counted = with_row_counts([tree], model.encode({"x": [1, 1, 2, 2]}), np.array([[0], [0], [1], [1]]), 2)[0]
    smoothed = replace(model, trees=(replace(counted, value=0.8 * tree.value + 0.1),))
    for view in (export_text, export_rules, export_svg):
        assert "estimates" in view(smoothed) and "estimates" not in view(model)
    assert "b 90%; 2 of 2 rows" in export_text(smoothed)


def test_one_note_stands_for_an_answer_that_every_leaf_gives():
    model = DecisionTreeClassifier().fit({"x": [1, 1, 1, 2, 2, 2]}, list("aaaaab"))
    assert export_svg(model).count("predicts") == 1
    assert export_svg(with_cutoff(model, 0.2)).count(">predicts") == 2
