import os

import pytest
from hypothesis import settings

# Kernels compile on first use, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "interpreted: CI also runs it under NUMBA_DISABLE_JIT=1, to measure coverage")
    config.addinivalue_line("markers", "slow_program: it starts a slow outside program, so CI runs it only once")


def _fail_if_skipped_in_ci(report):
    """CI has every data folder, program and optional package, so a skip there means that a check was lost."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"No test may be skipped when CI is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
