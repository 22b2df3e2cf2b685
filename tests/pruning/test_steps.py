"""Pre-pruning and the steps of pruning, against trees that are pruned and scored one node at a time."""

import json

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.pruning.bottom_up import normal_deviate, pessimistic_errors
from hornbeam.pruning.records import MAX_NODES_RECORDED
from tests.steering.loans import loans, tree_of

pytestmark = pytest.mark.interpreted

X, BAD, LOSS = loans(150, missing=0)
X_VAL, BAD_VAL, LOSS_VAL = loans(120, seed=1, missing=0)
KINDS = [hb.DecisionTreeClassifier, hb.DecisionTreeRegressor, hb.ID3Classifier]


def fit(kind, **settings):
    y, y_val = (LOSS, LOSS_VAL) if kind is hb.DecisionTreeRegressor else (BAD, BAD_VAL)
    held = {"X_val": X_VAL, "y_val": y_val} if settings.get("prune") else {}
    return kind(max_depth=4, **settings).fit(X, y, **held)


def figure(model):
    if isinstance(model, hb.DecisionTreeRegressor):
        return np.mean((model.predict(X_VAL) - LOSS_VAL) ** 2)
    return model.score(X_VAL, BAD_VAL)


def gain(kind, before, after):
    return round(before - after if kind is hb.DecisionTreeRegressor else after - before, 9)


def with_splits(full, splits):
    """Pruning the last node first leaves the numbers of the others alone."""
    for node in np.flatnonzero(tree_of(full).n_children)[::-1]:
        if node not in splits:
            full = hb.prune_node(full, node)
    return full


@pytest.mark.parametrize("kind", KINDS)
def test_pre_pruning_splits_only_where_held_out_rows_gain(kind):
    full, splits, expected = fit(kind), set(), []
    for node in np.flatnonzero(tree_of(full).n_children):
        if node == 0 or tree_of(full).parent[node] in splits:
            before, after = figure(with_splits(full, splits)), figure(with_splits(full, splits | {node}))
            expected.append(
                (pytest.approx(before), pytest.approx(after), "split" if gain(kind, before, after) > 0 else "stop")
            )
            if gain(kind, before, after) > 0:
                splits.add(node)
    pruned = fit(kind, prune="pre_validation")
    assert [(step.before, step.after, step.decision) for step in hb.pruning_steps(pruned)] == expected
    assert hb.export_text(pruned) == hb.export_text(with_splits(full, splits))


@pytest.mark.parametrize("kind", KINDS)
def test_the_steps_of_reduced_error_pruning(kind):
    model, expected = fit(kind), []
    for node in np.flatnonzero(tree_of(model).n_children)[::-1]:
        smaller = hb.prune_node(model, node)
        before, after = figure(model), figure(smaller)
        expected.append(
            (pytest.approx(before), pytest.approx(after), "keep" if gain(kind, before, after) < 0 else "prune")
        )
        if gain(kind, before, after) >= 0:
            model = smaller
    pruned = fit(kind, prune="reduced_error")
    steps = hb.pruning_steps(pruned)
    assert [(step.before, step.after, step.decision) for step in steps] == expected
    assert hb.export_text(pruned) == hb.export_text(model)
    kept = {step.node: step.column for step in steps if step.decision == "keep" and step.node is not None}
    assert kept == {node: X.columns[column] for node, column in enumerate(tree_of(pruned).tests.column) if column >= 0}


@pytest.mark.parametrize("raising", [False, True])
def test_the_estimated_errors_of_c45(raising):
    model = hb.C45Classifier(subtree_raising=raising).fit(X, BAD)
    counts, steps = model.model_.real_rows(), hb.pruning_steps(model)
    errors = np.array([pessimistic_errors(own.sum(), own.min(), 0.25, normal_deviate(0.25)) for own in counts])
    assert steps.measure == "estimated_errors" and (steps[-1].node, steps[-1].decision) == (0, "keep")
    assert (steps[-1].before, steps[-1].after) == pytest.approx(
        (errors[tree_of(model).n_children == 0].sum(), errors[0])
    )
    assert all((step.decision == "keep") == (step.after > step.before + 0.1) for step in steps)


def test_a_raised_branch_is_listed():
    rows, y, _ = loans(400, seed=3)
    raised = [step for step in hb.pruning_steps(hb.C45Classifier().fit(rows, y)) if step.decision == "raise"]
    assert raised and all(step.after <= step.before + 0.1001 for step in raised)


def test_a_forced_split_is_listed_as_such():
    model = fit(hb.DecisionTreeClassifier, prune="pre_validation", forced_splits=["owner"])
    assert [(step.node, step.column, step.decision) for step in hb.pruning_steps(model)[:1]] == [(0, "owner", "forced")]


def test_cost_complexity_steps_lead_to_the_chosen_size():
    model = fit(hb.DecisionTreeRegressor, prune="validation")
    last = [step for step in hb.pruning_steps(model) if step.decision == "prune"][-1]
    assert (
        last.rule.endswith(f" to {model.get_n_leaves()}") and last.after == model.pruning_table_["held_out_loss"].min()
    )


def test_the_steps_are_saved_and_an_edit_ends_them(tmp_path):
    model = fit(hb.ID3Classifier, prune="reduced_error")
    hb.save(model, tmp_path / "model.hornbeam")
    steps = hb.pruning_steps(hb.load(tmp_path / "model.hornbeam"))
    assert steps == hb.pruning_steps(model)
    assert json.loads(json.dumps(steps.to_dict()))["steps"] == steps.to_frame().to_dicts()
    for other in (hb.prune_node(model, 0), fit(hb.ID3Classifier)):
        assert len(hb.pruning_steps(other)) == 0 and "no record" in str(hb.pruning_steps(other))


def test_a_large_tree_keeps_the_steps_at_its_top():
    numbers = np.random.default_rng(0).normal(size=(900, 2))
    model = hb.DecisionTreeRegressor(prune="reduced_error").fit(numbers[:, :1], numbers[:, 1])
    steps = hb.pruning_steps(model)
    assert len(steps) <= MAX_NODES_RECORDED / 2 and len(steps) + steps.unlisted == 675 - 1
    assert steps[-1].node == 0 and "not listed" in str(steps)
