"""Threads, files and exports change no answer, in any bit."""

import pickle

import pytest
from numpy.testing import assert_array_equal

import hornbeam
from tests.exports.engines import database, run_onnx, run_python
from tests.properties.combinations import answers, combination, each_combination, trees_of


def assert_same_model(first, second, X):
    assert_array_equal(answers(first, X), answers(second, X))
    assert_array_equal(first.predict(X), second.predict(X))
    assert_array_equal(first.apply(X), second.apply(X))
    assert_array_equal(first.feature_importances_, second.feature_importances_)


@each_combination(cart=8, c45=2, id3=2, forest=4, auto=2)
def test_any_number_of_threads(learner, seed):
    # Threads share the columns of one CART node only from about 50,000 rows of five columns.
    case = combination(learner, seed, n_rows={"cart": 80_000, "auto": 1000}.get(learner, 5000))
    assert_same_model(case.fit(n_jobs=1), case.fit(n_jobs=2 + seed % 3), case.X)


@each_combination(cart=30, c45=10, id3=10, forest=10, auto=4)
def test_after_saving_and_loading(learner, seed, tmp_path):
    case = combination(learner, seed)
    fitted = case.fit()
    hornbeam.save(fitted, tmp_path / "model.hornbeam")
    for copy in (hornbeam.load(tmp_path / "model.hornbeam"), pickle.loads(pickle.dumps(fitted))):
        assert_same_model(fitted, copy, case.new_rows)
        assert copy.get_params() == fitted.get_params()
        assert hornbeam.export_text(trees_of(copy)[-1]) == hornbeam.export_text(trees_of(fitted)[-1])


@pytest.fixture(scope="module", params=["python", "onnx", "sqlite", "duckdb"])
def run_export(request):
    if request.param in ("python", "onnx"):
        yield {"python": run_python, "onnx": run_onnx}[request.param]
    else:
        with database(request.param) as opened:
            yield opened


@each_combination(cart=15, c45=4, id3=4, forest=5, auto=2)
def test_in_the_exports(learner, seed, run_export):
    case = combination(learner, seed)
    fitted, rows = case.fit(), case.new_rows[100:]
    assert run_export(fitted, rows.to_dict(as_series=False)) == fitted.predict(rows).tolist()
