"""What is skipped on a developer's machine fails in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPS_TESTS = """
import pytest

@pytest.fixture
def database():
    pytest.skip("no database")

def test_by_fixture(database): ...

@pytest.mark.skipif(True, reason="no browser")
def test_by_mark(): ...

def test_by_call():
    pytest.skip("no data folder")
"""
SKIPS_MODULE = "import pytest; pytest.importorskip('no_such_package')"


@pytest.mark.parametrize(("ci", "summary"), [("", "4 skipped in"), ("true", "1 failed, 3 errors in")])
def test_every_way_to_skip(tmp_path, ci, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_tests.py").write_text(SKIPS_TESTS)
    (tmp_path / "test_module.py").write_text(SKIPS_MODULE)
    command = [sys.executable, "-m", "pytest", "--quiet", "--color=no", "--continue-on-collection-errors"]
    # The outer run's options must not reach this one: a second --quiet would drop the summary.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment |= {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert finished.stdout.splitlines()[-1].startswith(summary)
    assert finished.returncode == bool(ci)
