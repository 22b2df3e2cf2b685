from contextlib import ExitStack
from functools import cache

import pytest

from tests.exports.engines import database, run_onnx, run_python

MYSQL = pytest.param("mysql", marks=pytest.mark.slow_program)
SPARK = pytest.param("spark", marks=pytest.mark.slow_program)
DIALECTS = ["sqlite", "duckdb", "postgresql", MYSQL, SPARK]
EXPORTS = ["python", "onnx", *DIALECTS]


@pytest.fixture(scope="session")
def opened():
    """Starts each database on its first use, and only once."""
    with ExitStack() as stack:
        yield cache(lambda dialect: stack.enter_context(database(dialect)))


@pytest.fixture(scope="session", params=DIALECTS)
def db(request, opened):
    return opened(request.param)


@pytest.fixture(scope="session", params=EXPORTS)
def run(request, opened):
    """Each export in turn, as a function from a model and rows to answers."""
    return {"python": run_python, "onnx": run_onnx}.get(request.param) or opened(request.param)
