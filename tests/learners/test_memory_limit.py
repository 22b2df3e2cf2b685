import numpy as np
import pytest

from hornbeam import C45Classifier, DecisionTreeClassifier, RandomForestClassifier, TreeSearchCV
from hornbeam.errors import InputError
from hornbeam.learners.fitting import memory_limit

X = np.random.default_rng(0).random((8000, 3))
NOISE = np.random.default_rng(1).integers(500, size=8000)


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(memory_limit, "free_memory", lambda: 60_000_000)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize(
    ("estimator", "remedy"),
    [
        (RandomForestClassifier(), "n_estimators"),
        (TreeSearchCV(RandomForestClassifier(), {"max_depth": [2, None]}, cv=2), "n_estimators"),
        (DecisionTreeClassifier(), "min_samples_leaf"),
        (C45Classifier(min_samples_leaf=1), "min_samples_leaf"),
    ],
    ids=repr,
)
def test_what_cannot_fit_is_refused_with_a_remedy(estimator, remedy):
    with pytest.raises(InputError, match=f"0.06 GB is free.*500 classes.*{remedy}"):
        estimator.fit(X, NOISE)


@pytest.mark.usefixtures("little_memory")
def test_the_remedies_work_and_easy_tables_need_none():
    assert len(RandomForestClassifier(10, min_samples_leaf=100).fit(X, NOISE)) == 10
    assert len(RandomForestClassifier(10, max_samples=100).fit(X, NOISE)) == 10
    assert DecisionTreeClassifier(max_depth=8).fit(X, NOISE).get_depth() == 8
    assert DecisionTreeClassifier().fit(X, (X[:, 0] * 500).astype(int)).get_n_leaves() == 500


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/memory.max": "5000", "job/step/memory.max": "max"}),
        ("4:memory:/not/mounted", {"memory/memory.limit_in_bytes": "5000"}),
    ],
)
def test_a_containers_limit_counts(line, files, tmp_path, monkeypatch):
    for name, text in {**files, "own": f"3:cpu,cpuacct:/\n{line}\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_limit.free_memory() > 0
    monkeypatch.setattr(memory_limit, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory_limit, "_OWN_CGROUPS", tmp_path / "own")
    assert memory_limit.free_memory() == 0


def test_a_limit_on_address_space_counts(monkeypatch):
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):
        pytest.skip("This system has no such limit.")
    limit = psutil.Process().memory_info().vms + 10**8
    monkeypatch.setattr(psutil.Process, "rlimit", lambda self, resource: (limit, limit))
    assert memory_limit.free_memory() == pytest.approx(10**8, rel=0.2)


def test_no_room_for_growth_itself(monkeypatch):
    monkeypatch.setattr(memory_limit, "free_memory", lambda: 10_000)
    with pytest.raises(InputError, match="fewer rows or columns"):
        RandomForestClassifier(max_depth=1).fit(X, NOISE % 2)
