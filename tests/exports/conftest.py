import pytest

from tests.exports.engines import database, run_onnx, run_python

DIALECTS = ["sqlite", "duckdb", "postgresql"]


@pytest.fixture(scope="session", params=DIALECTS)
def db(request):
    with database(request.param) as opened:
        yield opened


@pytest.fixture(scope="session", params=["python", "onnx", *DIALECTS])
def run(request):
    """Each export in turn, as a function from a model and rows to answers."""
    if request.param in DIALECTS:
        with database(request.param) as opened:
            yield opened
    else:
        yield {"python": run_python, "onnx": run_onnx}[request.param]
