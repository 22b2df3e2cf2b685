import itertools
import shutil

import pytest

import hornbeam as hb
from tests.report.browsers import chromium, firefox

BROWSERS = {"chromium": chromium, "firefox-esr": firefox}


@pytest.fixture(scope="package", params=BROWSERS)
def opened(request, tmp_path_factory):
    """Writes a report, opens it in each browser, and gives that browser."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    folder, numbers = tmp_path_factory.mktemp("reports"), itertools.count()
    with BROWSERS[request.param](folder) as browser:

        def open_report(model, X=None, y=None, width=1280, **options):
            path = folder / f"{next(numbers)}.html"
            hb.write_report(model, X, y, path, **options)
            browser.open(path, width)
            return browser

        yield open_report
        browser.check()
